"""Finds the topics, URLs and fields that a text names, and keeps made-up ones out of a sketch."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal

from flowhand.errors import Failure
from flowhand.flows.connectors.address import address_in
from flowhand.flows.connectors.spelling import tidied
from flowhand.flows.connectors.systems import CONNECTORS
from flowhand.flows.export import Node
from flowhand.flows.mqtt import address_of
from flowhand.flows.sketch.fields import PLACEHOLDER, field_name
from flowhand.flows.sketch.steps import UNKNOWN, Step

# Chinese, Japanese and Korean words touch an address with no space between.
_LETTER = r"0-9A-Za-z_\u00c0-\u024f\u0370-\u052f"
_BLANK = r"\{\{[^{}\n]{1,200}\}\}"
_PART = rf"[{_LETTER}$/+#.:%?&=@~-]|{_BLANK}"
_TOKEN = re.compile(
    rf"(?i:https?)://(?:{_PART}|[,;](?=[0-9A-Za-z{{-]))+|(?:[{_LETTER}$/+#]|{_BLANK}(?=/))(?:{_PART})*"
)
_QUOTED = re.compile(r"""["'`“„«「]([^\s"'`“”«»「」]{1,100})["'`”“»」](?!\s?:)""")
_DOTTED = re.compile(r"\bpayload\.(\w[\w.]{0,100})")
_NESTING = re.compile(r"""("(?:[^"\\\n]|\\.){1,60}"|(?<!\w)'[^'"\n]{1,60}')(\s?:\s?(\{)?)?|(\})""")
_HOST = re.compile(r"(\d{1,3}(\.\d{1,3}){3}|localhost|[\w-]{1,63}\.(local|lan|home))(:\d{1,5})?")
# Written with a slash, and no topics.
_NOT_TOPICS = re.compile(r"[\d/.:-]+|on/off|and/or|true/false|yes/no|open/closed?|km/h|m/s|i/o|tcp/ip", re.I)
_ADDRESS_PROPERTIES = (
    "topic",
    "url",
    "host",
    "hostname",
    "server",
    "broker",
    "address",
    "endpoint",
    "tcpHost",
)
_NESTED = ("properties", "all", "any", "minus", "sources")
_WORD = re.compile(r"[^\W_]{3,}")
_MOST_RELATED = 6

Kind = Literal["source", "target", "url", "broker", "address", "place"]


class Unnamed(Failure):
    """The user has to be asked."""

    def __init__(self, kind: Kind) -> None:
        super().__init__("invalid_request", f"building.unnamed.{kind}")
        self.kind = kind


@dataclass(frozen=True)
class Mentions:
    topics: list[str]
    urls: list[str]
    paths: list[str]
    brokers: list[str]
    fields: list[str]

    @classmethod
    def of(cls, text: str, topic_words: Iterable[str] = ()) -> "Mentions":
        """A topic with no slash counts when it follows one of `topic_words`."""
        tokens = _tokens(text)
        plain = [token for token in tokens if "://" not in token]
        topics = [token for token in plain if "/" in token[1:] and token[0] != "/"]
        cues = set(topic_words)
        named = [token for cue, token in pairwise(plain) if cue.casefold() in cues]
        if cues & {token.casefold() for token in plain} and not topics:
            named += _QUOTED.findall(text)
        return cls(
            topics=_distinct(
                token
                for token in (*topics, *(name for name in named if len(name) > 3 or "/" in name))
                if not _NOT_TOPICS.fullmatch(token)
            ),
            urls=_distinct(token for token in tokens if token.lower().startswith(("http://", "https://"))),
            paths=_distinct(token for token in plain if token[0] == "/" and token[1:2].isalpha()),
            brokers=_distinct(
                token
                for token in tokens
                if token.startswith(("mqtt://", "mqtts://")) or _HOST.fullmatch(token)
            ),
            fields=_distinct(
                map(field_name, [*_json_fields(text), *(each.rstrip(".") for each in _DOTTED.findall(text))])
            ),
        )

    @property
    def addresses(self) -> list[str]:
        return [*self.topics, *self.urls, *self.paths, *self.brokers]

    def blanked(self, text: str) -> str:
        """The text's own words, with a space for each address."""
        for address in sorted(self.addresses, key=len, reverse=True):
            text = text.replace(address, " ")
        return text


def related_topics(request: str, topics: Iterable[str]) -> list[str]:
    """Those that share most words with the request."""
    words = set(_WORD.findall(request.casefold()))
    shared = {topic: len(words & set(_WORD.findall(topic.casefold()))) for topic in topics}
    return sorted(filter(shared.get, shared), key=lambda topic: -shared[topic])[:_MOST_RELATED]


def require_known(step: Step) -> None:
    if step.topic == UNKNOWN or any(each.topic == UNKNOWN for each in step.readings):
        raise Unnamed("target" if step.do == "publish" else "source")
    if UNKNOWN in (step.url, step.path):
        raise Unnamed("url")
    if any(step.properties.get(name) == UNKNOWN for name in _ADDRESS_PROPERTIES):
        raise Unnamed("address")


class Known:
    """All that the user has said, memory holds and the deployed flows use."""

    def __init__(self, texts: Iterable[str], deployed: Iterable[Node]) -> None:
        self._text = "\n".join(texts)
        self._words = set(_tokens(self._text))
        for node in deployed:
            names = ("id", "name", *_ADDRESS_PROPERTIES)
            self._words.update(node[name] for name in names if isinstance(node.get(name), str))
            if node.get("type") == "mqtt-broker":
                self._words.add(address_of(node))

    def __contains__(self, address: str) -> bool:
        """Part of a longer address does not count, but one with spaces or in another script may."""
        if address in self._words:
            return True
        return not _TOKEN.fullmatch(address) and address in self._text

    def has_part(self, part: str) -> bool:
        """Such as a host, which may stand in a URL or before a port."""
        pattern = re.compile(rf"(?i)(?<![0-9a-z.-]){re.escape(part)}(?![0-9a-z-]|\.[0-9a-z])")
        return any(map(pattern.search, (self._text, *self._words)))

    def vetted(self, sketch: dict[str, Any]) -> dict[str, Any]:
        """A sketch as a model wrote it, with `UNKNOWN` in place of each address that it made up."""
        steps = sketch.get("steps")
        if not isinstance(steps, list):
            return sketch
        own = {step["id"] for step in steps if isinstance(step, dict) and isinstance(step.get("id"), str)}
        return {**self._vetted(sketch, own), "steps": [self._vetted(step, own) for step in steps]}

    def step(self, step: Step) -> Step:
        return Step.model_validate(self._vetted(step.model_dump(by_alias=True, exclude_unset=True), set()))

    def _vetted(self, item: Any, own: set[str]) -> Any:
        if isinstance(item, list):
            return [self._vetted(each, own) for each in item]
        if not isinstance(item, dict):
            return item
        made_up = {
            name: UNKNOWN
            for name in _ADDRESS_PROPERTIES
            if isinstance(value := item.get(name), str) and value and value not in own
            if not self.knows(item, name, value)
        }
        inner = {name: self._vetted(item[name], own) for name in _NESTED if name in item}
        return item | made_up | inner

    def knows(self, item: dict[str, Any], name: str, value: str) -> bool:
        if address := address_in(tidied(value)):
            return all(map(self.has_part, CONNECTORS[address.scheme].given(address)))
        if name == "topic":
            # To a trigger or a dashboard widget, `topic` names a property of the message.
            if value in self or (value in ("topic", "payload") and "do" not in item):
                return True
            return "{{device}}" in value and value.replace("{{device}}", "+") in self
        if name == "url" and (blank := PLACEHOLDER.search(value)):
            # A model may add where the value goes to a URL that the user named.
            start = value[: blank.start()]
            if any(each in self._words for each in (start, start.rstrip("/"), start.partition("?")[0])):
                return True
        host = value.rpartition("://")[2].partition(":")[0]
        return value in self or (name == "broker" and host in self) or value.rstrip("/") in self


def _tokens(text: str) -> list[str]:
    return [token for found in _TOKEN.findall(text) if (token := found.rstrip(".:?"))]


def _json_fields(text: str) -> Iterator[str]:
    """The leaves of the JSON samples in a text, as dotted paths."""
    inside: list[str] = []
    for quoted, is_key, opens, closes in _NESTING.findall(PLACEHOLDER.sub("0", text)):
        key = re.sub(r"\\([\"\\/])", r"\1", quoted[1:-1])
        if closes:
            del inside[-1:]
        elif opens:
            inside.append(key)
        elif is_key:
            yield ".".join([*inside[:5], key])


def _distinct(found: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, found)))
