"""Renames an MQTT topic wherever the flows hold it."""

import json
import re
from collections.abc import Iterator
from typing import Any

from flowhand.errors import Failure
from flowhand.flows.arranging.outcome import Arranged
from flowhand.flows.arranging.selection import replacing
from flowhand.flows.blueprints.origin import Origin, recorded, with_origin
from flowhand.flows.connectors.address import is_address
from flowhand.flows.connectors.spelling import tidied
from flowhand.flows.export import Node
from flowhand.flows.findings import mention, quote
from flowhand.flows.graph import CONTAINERS, DRAWINGS, Graph, home_of, id_of, text
from flowhand.flows.mqtt import Filters, filter_of, has_wildcard, is_filter
from flowhand.flows.words.edits import node_names
from flowhand.flows.words.phrasing import Say
from flowhand.redaction import PLACEHOLDER, Redactor

_PROSE = ("name", "label", "info")
_NO_TOPICS = re.compile(r"^(id|type|z|g|wires|links|scope|nodes)$|url|file|path|^command$", re.IGNORECASE)
# In code or a template, these would end the text or start an expression.
_UNSAFE = re.compile(r"""["'`\\{}\x00-\x1f\u2028\u2029]""")
_MARKUP = re.compile(r"[*_\[\]<>|~&$@]")
# What a rule compares or sets, when its subject is the message's topic.
_OPERANDS = ("v", "to", "from", "value")


class Spelling:
    """Finds one topic in nodes. One with no slash may be any word, and counts only where a topic belongs."""

    def __init__(self, old: str, new: str) -> None:
        self._old, self._new, self.is_word = old, new, "/" not in old
        either = "|".join(map(re.escape, dict.fromkeys([old, json.dumps(old)[1:-1]])))
        lead = r"""[tT]opic\\?["']?\s*(?:[!=]==?|[=:])\s*""" if self.is_word else ""
        self._quoted = re.compile(rf"""({lead}(\\?["'`]))(?:{either})(?=\2)""")
        self._whole = re.compile(rf"(\$share/[^/]+/)?{re.escape(old)}")
        loose = "".join(each if each.isalnum() else rf"\\{{0,2}}{re.escape(each)}" for each in old)
        self._word = re.compile(rf"(?<![\w/.-]){loose}(?![\w/-]|\.\w|\\_)", re.ASCII)
        starts = [re.escape(old[: found.end()]) for found in re.finditer("/", old)]
        self._start = re.compile(rf"(?<![\w/])(?:{'|'.join(starts) or '(?!)'})(?:\\?[\"'`]|\$\{{|\{{\{{)")

    def renamed(self, node: Node) -> Node:
        return {
            name: self._prose(value, name) if name in _PROSE else self._value(value, name, node, node)
            for name, value in node.items()
        }

    def acts_in(self, node: Node) -> bool:
        return any(value != node[name] for name, value in self.renamed(node).items() if name not in _PROSE)

    def may_be_in(self, node: Node) -> bool:
        """Whether a setting still has it in a longer text, or seems to put it together from parts."""
        settings = [
            value for name, value in node.items() if name not in _PROSE and not _NO_TOPICS.search(name)
        ]
        written = json.dumps(settings, ensure_ascii=False)
        return bool(self._word.search(written) or self._start.search(written))

    def _prose(self, value: Any, name: str) -> Any:
        if not isinstance(value, str) or (self.is_word and value != self._old):
            return value
        new = _MARKUP.sub(r"\\\g<0>", self._new) if name == "info" else self._new
        return self._word.sub(lambda _: new, value)

    def _value(self, value: Any, name: str, holder: Node, node: Node) -> Any:
        if _NO_TOPICS.search(name) and "topic" not in name.lower():
            return value
        if isinstance(value, list):
            return [self._value(item, name, holder, node) for item in value]
        if isinstance(value, dict):
            keys = {} if self.is_word else {self._old: self._new}
            return {keys.get(key, key): self._value(item, key, value, node) for key, item in value.items()}
        if not isinstance(value, str):
            return value
        if (whole := self._whole.fullmatch(value)) and self._is_topic(name, holder, node):
            return (whole[1] or "") + self._new
        return self._quoted.sub(lambda found: found[1] + self._new, value)

    def _is_topic(self, name: str, holder: Node, node: Node) -> bool:
        kind = holder.get(f"{name}t") or holder.get(f"{name}Type")
        if kind in ("jsonata", "msg", "flow", "global", "env"):
            return False
        subject = text(holder, "p") or text(holder, "name") or text(node, "property")
        is_operand = name in _OPERANDS and "topic" in subject.lower()
        return not self.is_word or name.lower().endswith(("topic", "topics")) or is_operand


def holders(graph: Graph, topic: str) -> list[Node]:
    """The nodes, tabs and config nodes whose settings have the topic."""
    spelling = Spelling(topic, f"{topic}/")
    return [node for node in graph.by_id.values() if spelling.acts_in(node)]


def renamed_topic(graph: Graph, old: str, new: str, say: Say) -> Arranged:
    if address := next(filter(is_address, map(tidied, (old, new))), None):
        raise Failure("invalid_request", "connectors.only_named", address=quote(address))
    if _UNSAFE.search(new) or not is_filter(new) or has_wildcard(new) > has_wildcard(old):
        raise Failure("invalid_request", "arranging.bad_topic", topic=quote(new))
    if not (found := holders(graph, old)):
        raise Failure("not_found", "arranging.no_topic", topic=quote(old))
    spelling = Spelling(old, new)
    made = {key: now for key, node in graph.by_id.items() if (now := spelling.renamed(node)) != node}
    for key, node in made.items():
        _require_still_masked(graph.by_id[key], node, say.redactor)
    nodes = replacing(graph.nodes, made)
    after = Graph(nodes)
    homes = dict.fromkeys(id_of(n) if n.get("type") in CONTAINERS else home_of(n) for n in made.values())
    unsure = [n for n in after.by_id.values() if n.get("type") not in DRAWINGS and spelling.may_be_in(n)]
    unsure = [node for node in unsure if spelling.may_be_in(say.redactor.json(node))]
    unheard = list(_wildcards(graph, old, new))
    for tab in homes:
        if origin := recorded(tab, graph):
            # Its code is derived from a wildcard's levels, and quotes a topic as it does a field.
            doubts = [*unheard, *(unsure if spelling.is_word else ())]
            if has_wildcard(old) or any(home_of(node) == tab for node in doubts):
                raise Failure("invalid_request", "arranging.rebuild", node=mention(graph.tabs[tab]))
            nodes = with_origin(nodes, tab, Origin.model_validate(spelling.renamed(origin.model_dump())))
    names = {"old": say.exact(old), "new": say.exact(new)}
    told = [
        say("arranging.renamed", nodes=node_names(found, say), **names),
        say("arranging.devices", **names),
    ]
    below = [node for node in graph.by_id.values() if text(node, "topic").startswith(f"{old}/")]
    remarks = {"wildcards": unheard, "unsure": unsure, "below": below, "taken": holders(graph, new)}
    told += [
        say(f"arranging.{k}", nodes=node_names(each, say), **names) for k, each in remarks.items() if each
    ]
    return Arranged(nodes, told, [home for home in homes if home in graph.by_id])


def _require_still_masked(node: Node, renamed: Node, redactor: Redactor) -> None:
    """A topic such as door/password may be all that tells a payload to be a secret."""
    was, now = redactor.json(node), redactor.json(renamed)
    for name, value in was.items():
        if json.dumps(value).count(PLACEHOLDER) > json.dumps(now.get(name)).count(PLACEHOLDER):
            raise Failure("invalid_request", "flows.replace.secret", node=mention(was), property=quote(name))


def _wildcards(graph: Graph, old: str, new: str) -> Iterator[Node]:
    """The subscribers whose wildcard covers only one of the two names."""
    for node in graph.by_id.values():
        if node.get("type") == "mqtt in" and has_wildcard(wanted := filter_of(node)) and wanted != old:
            (filters := Filters()).add(wanted)
            if filters.matching(old) != filters.matching(new):
                yield node
