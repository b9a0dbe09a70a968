"""MQTT topics, and other addresses that must match letter for letter."""

import re
import unicodedata
from collections.abc import Iterator

from flowhand.flows.check.survey import Survey
from flowhand.flows.connectors.address import SCHEMES
from flowhand.flows.connectors.spelling import is_meant_as_address
from flowhand.flows.env import variable_in
from flowhand.flows.export import Node
from flowhand.flows.graph import as_id, home_of, records, text
from flowhand.flows.mqtt import filter_of, has_wildcard, is_filter

_ANNOUNCEMENTS = ("birthTopic", "closeTopic", "willTopic")
_ADDRESSES = {
    "mqtt in": ("topic",),
    "mqtt out": ("topic", "respTopic"),
    "mqtt-broker": ("broker", *_ANNOUNCEMENTS),
    "http in": ("url",),
}
_PLACEHOLDER = re.compile(r"\$\{[^{}]+\}|\{\{[^{}]+\}\}")
# Inside a word, these shape Persian and Indic letters and join emoji.
_JOINERS = "\u200c\u200d"
# Letters and marks by their category, which are drawn as nothing.
_BLANKS = "\u034f\u115f\u1160\u2800\u3164\uffa0"


def check(survey: Survey) -> None:
    for node in survey.of_type("mqtt in"):
        if not is_filter(filter_of(node)):
            survey.error(node, "bad_topic.filter")
        elif not as_id(node.get("topic")) and not _is_dynamic(node):
            survey.loose_end(node, "bad_topic.none")
    for node in survey.of_type("mqtt out", "mqtt-broker"):
        if any(has_wildcard(text(node, name)) for name in ("topic", *_ANNOUNCEMENTS)):
            survey.error(node, "bad_topic.wildcard")
    for node in survey.of_type("mqtt in", "mqtt out"):
        if is_meant_as_address(topic := text(node, "topic")):
            survey.loose_end(node, "address_as_topic", topic=topic, list=f"({'|'.join(SCHEMES)})://")
    for node in survey.of_type(*_ADDRESSES):
        for name in () if _is_dynamic(node) else _ADDRESSES[node["type"]]:
            _address(survey, node, name)
    _topics_in_messages(survey)


def _is_dynamic(node: Node) -> bool:
    return node.get("type") == "mqtt in" and node.get("inputs") in (1, "1")


def _address(survey: Survey, node: Node, name: str) -> None:
    address = text(node, name)
    if stray := _stray(address):
        survey.loose_end(node, "stray_character", property=name, character=stray)
    elif stray := _suspect(address):
        survey.warning(node, "stray_character", property=name, character=stray)
    if _PLACEHOLDER.search(address) and not variable_in(address):
        survey.loose_end(node, "unfilled_placeholder", property=name)


def _topics_in_messages(survey: Survey) -> None:
    """Elsewhere `msg.topic` may be a subject line or a query, so only tabs that use it for MQTT count."""
    publishing = {home_of(node) for node in survey.of_type("mqtt out") if not node.get("topic")}
    hearing = {home_of(node) for node in survey.of_type("mqtt in")}
    for node in survey.of_type("inject", "change", "function", "switch"):
        if home_of(node) in (hearing if node["type"] == "switch" else publishing):
            for name, topic in _topics_of(survey, node):
                if stray := _stray(topic):
                    survey.warning(node, "stray_character", property=name, character=stray)


def _topics_of(survey: Survey, node: Node) -> Iterator[tuple[str, str]]:
    yield "topic", text(node, "topic")
    if "topic" in text(node, "func"):
        terms = survey.script(node["func"]).topic_terms() or ()
        yield "func", "".join(term if is_text else "x" for term, is_text in terms)
    for at, rule in enumerate(records(node, "rules")):
        if (rule.get("t"), rule.get("p"), rule.get("tot", "str")) == ("set", "topic", "str"):
            yield f"rules[{at}].to", text(rule, "to")
        elif node.get("property") == "topic" and rule.get("t") in ("eq", "neq"):
            yield f"rules[{at}].v", text(rule, "v")


def _stray(address: str) -> str:
    """The first character that nobody means: a space at either end, or an invisible one anywhere."""
    ends = (letter for letter in (address[:1], address[-1:]) if letter and _is_blank(letter))
    hidden = (letter for letter in address if _is_invisible(letter) and letter not in _JOINERS)
    joiners = (letter for letter in address if letter in _JOINERS)
    is_plain = address.translate(dict.fromkeys(map(ord, _JOINERS))).isascii()
    return _named(next(ends, "") or next(hidden, "") or (next(joiners, "") if is_plain else ""))


def _suspect(address: str) -> str:
    """A space beside a slash, or one that only looks like a plain space. A device's name may hold either."""
    edges = (letter for level in address.split("/") for letter in (level[:1], level[-1:]))
    odd = (letter for letter in address if letter.isspace() and letter not in " \u3000")
    return _named(next((letter for letter in edges if letter.isspace()), "") or next(odd, ""))


def _is_invisible(letter: str) -> bool:
    return unicodedata.category(letter) in ("Cc", "Cf", "Zl", "Zp") or letter in _BLANKS


def _is_blank(letter: str) -> bool:
    return letter.isspace() or _is_invisible(letter)


def _named(letter: str) -> str:
    return letter and f"U+{ord(letter):04X} {unicodedata.name(letter, '')}".strip()
