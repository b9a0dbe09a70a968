"""What a node makes of `msg.topic`, as far as its settings and code show."""

import re
from collections.abc import Iterable, Iterator
from enum import Enum

from flowhand.flows.check.survey import Survey
from flowhand.flows.export import Node
from flowhand.flows.graph import records, text

_KEEP_TOPIC = (
    *("junction", "link in", "link out", "change", "template", "json", "switch", "rbe", "delay", "range"),
    *("xml", "yaml", "csv"),
)
_JSONATA_TERM = re.compile(r"""\s*(?:"([^"\\]*)"|'([^'\\]*)'|([\w.$]+(?:\([\w.$]*\))?))\s*(?:&|$)""")
_MUSTACHE_TAG = re.compile(r"(\{\{\{?[\w. ]+\}?\}\})")


class Gap(Enum):
    OLD_TOPIC = 1
    UNKNOWN = 2


Pieces = list[str | Gap]


def topic_made(survey: Survey, node: Node) -> Pieces:
    """The pieces that the topic of its messages is joined from."""
    if node.get("type") == "function":
        return _of_code(survey, text(node, "func"))
    if rules := _topic_rules(node):
        return (
            _of_rule(rules[-1]) if len(rules) == 1 or rules[-1].get("tot", "str") == "str" else [Gap.UNKNOWN]
        )
    if node.get("type") == "template" and (node.get("field"), node.get("fieldType", "msg")) == (
        "topic",
        "msg",
    ):
        return _of_template(text(node, "template"))
    untouched = node.get("type") == "switch" or "topic" not in (node.get("field"), node.get("property"))
    return [Gap.OLD_TOPIC if untouched and node.get("type") in _KEEP_TOPIC else Gap.UNKNOWN]


def joined(pieces: Iterable[str | Gap], old: str, unknown: str = "#") -> str:
    """A filter that stands for every topic that can come of it. `old` may be a filter too."""
    fillings = {Gap.OLD_TOPIC: old, Gap.UNKNOWN: unknown}
    whole = "".join(fillings[piece] if isinstance(piece, Gap) else piece for piece in pieces)
    levels = []
    for level in whole.split("/"):
        levels.append("#" if "#" in level else "+" if "+" in level else level)
        if "#" in level:
            break
    return "/".join(levels)


def _of_code(survey: Survey, code: str) -> Pieces:
    script = survey.script(code)
    if (terms := script.topic_terms()) is None:
        return [Gap.UNKNOWN]
    return [term if is_text else _gap(term, "msg.topic") for term, is_text in terms]


def _of_rule(rule: Node) -> Pieces:
    if (rule.get("t"), rule.get("p")) != ("set", "topic"):
        return [Gap.UNKNOWN]
    if rule.get("tot") == "jsonata":
        return list(_of_jsonata(text(rule, "to")))
    return [text(rule, "to") if rule.get("tot", "str") == "str" else Gap.UNKNOWN]


def _of_jsonata(expression: str) -> Iterator[str | Gap]:
    if _JSONATA_TERM.sub("", expression):
        yield Gap.UNKNOWN
        return
    for double, single, path in _JSONATA_TERM.findall(expression):
        yield _gap(path.removeprefix("msg.").removeprefix("$$."), "topic") if path else double or single


def _of_template(template: str) -> Pieces:
    """Two braces escape the slashes of a topic, and three keep them."""
    parts = _MUSTACHE_TAG.split(template)
    if any("{{" in part for part in parts[::2]):
        return [Gap.UNKNOWN]
    return [_gap(part.replace(" ", ""), "{{{topic}}}") if at % 2 else part for at, part in enumerate(parts)]


def _gap(term: str, old_topic: str) -> Gap:
    return Gap.OLD_TOPIC if term == old_topic else Gap.UNKNOWN


def _topic_rules(node: Node) -> list[Node]:
    return [
        rule
        for rule in (records(node, "rules") if node.get("type") == "change" else ())
        if (rule.get("p") == "topic" and rule.get("pt", "msg") == "msg")
        or (rule.get("t") == "move" and rule.get("to") == "topic")
    ]
