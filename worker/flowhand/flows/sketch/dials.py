"""The settings of deployed nodes that a small model may turn, each as one plain value."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from flowhand.flows.export import Node
from flowhand.flows.graph import records, text
from flowhand.flows.sketch.expansion import OPERATORS, number, rule_for, sending, tested
from flowhand.flows.sketch.fields import WHOLE, field_at, reference
from flowhand.flows.sketch.numbers import plain, read_number
from flowhand.flows.sketch.placeholders import fields_in, topic_value, typed_value
from flowhand.flows.sketch.steps import LONGEST_SECONDS, ORDERINGS

Kind = Literal["topic", "url", "field", "operator", "number", "value", "text"]

_SYMBOLS = {name: symbol for symbol, name in OPERATORS.items()}
_SECONDS = {"ms": 0.001, "milliseconds": 0.001, "min": 60, "minute": 60, "minutes": 60} | {
    **dict.fromkeys(("hr", "hour", "hours"), 3600),
    **dict.fromkeys(("day", "days"), 86400),
}
# A dial's name and kind, by the property that holds it as it is.
_PLAIN: dict[str, dict[str, tuple[str, Kind]]] = {
    "mqtt in": {"topic": ("topic", "topic")},
    "mqtt out": {"topic": ("topic", "topic")},
    "http in": {"url": ("path", "text")},
    "http request": {"url": ("url", "url")},
    "template": {"template": ("message", "text")},
    "inject": {"crontab": ("cron", "text"), "payload": ("message", "text")},
    "trigger": {"op1": ("first_message", "text"), "op2": ("later_message", "text")},
}
_OTHER = ("id", "type", "z", "g", "x", "y", "name", "label", "info", "outputs", "inputs")
_MOST_OTHER = 6


@dataclass(frozen=True)
class Dial:
    name: str
    kind: Kind
    value: object
    # The properties that give a node, as it is by now, another value.
    turn: Callable[[Node, Any], Node]

    def taken(self, value: object) -> object | None:
        """The value as this setting holds it, or None if it cannot."""
        if self.kind == "number":
            return read_number(value)
        if self.kind == "operator":
            return value if value in OPERATORS else None
        return value if self.kind == "value" or isinstance(value, str) else None


def dials_of(node: Node) -> list[Dial]:
    kind = text(node, "type")
    plain = [
        _plain(name, dial_kind, held, node)
        for held, (name, dial_kind) in _PLAIN.get(kind, {}).items()
        if text(node, held) or dial_kind in ("topic", "url")
    ]
    if kind in _SPECIAL:
        return [*plain, *_SPECIAL[kind](node)]
    return plain or _others(node)


def _plain(name: str, kind: Kind, held: str, node: Node) -> Dial:
    return Dial(name, kind, node.get(held, ""), lambda _, to: {held: to})


def _others(node: Node) -> list[Dial]:
    """Of a contributed node, whatever is a number or a short text, and no config node's id."""
    found = [
        _plain(
            name, "topic" if name == "topic" else "text" if isinstance(value, str) else "number", name, node
        )
        for name, value in node.items()
        if name not in _OTHER and type(value) in (str, int, float) and 0 < len(str(value)) < 80
    ]
    return [] if node.get("type") in ("debug", "rbe", "http response") else found[:_MOST_OTHER]


def _with_rule(node: Node, at: int, rule: Node) -> Node:
    return {"rules": [rule if place == at else old for place, old in enumerate(records(node, "rules"))]}


def _field(switch: Node) -> str | None:
    return field_at(text(switch, "property"), text(switch, "propertyType") or "msg")


def _switch(node: Node) -> Iterator[Dial]:
    if field := _field(node):
        yield Dial("field", "field", field, lambda _, to: tested(to))
    for at, rule in enumerate(records(node, "rules")):
        if text(rule, "t") in _SYMBOLS and rule.get("vt", "str") in ("str", "num"):
            yield from _comparison(at, rule)


def _comparison(at: int, rule: Node) -> Iterator[Dial]:
    def compare(node: Node, to: str) -> Node:
        now = records(node, "rules")[at]
        # A text or a truth that is to be ordered has to be a number.
        limit = rule_for(to, now.get("v")) if to in ORDERINGS and now.get("vt") != "num" else {}
        return _with_rule(node, at, now | {"t": OPERATORS[to]} | limit)

    def against(node: Node, to: object) -> Node:
        now = records(node, "rules")[at]
        return _with_rule(node, at, now | rule_for(_SYMBOLS.get(now["t"], "=="), to, _field(node) or WHOLE))

    suffix, value = str(at + 1) if at else "", rule.get("v", "")
    yield Dial(f"is{suffix}", "operator", _SYMBOLS[rule["t"]], compare)
    if rule.get("vt") == "num":
        yield Dial(f"limit{suffix}", "number", _numeric(value), against)
    else:
        yield Dial(f"value{suffix}", "value", value, against)


def _change(node: Node) -> Iterator[Dial]:
    for at, rule in enumerate(records(node, "rules")):
        if rule.get("t") == "set":
            yield _assignment(at, rule)


def _assignment(at: int, rule: Node) -> Dial:
    kind = rule.get("tot", "str")

    def assign(node: Node, to: Any) -> Node:
        if kind == "num":
            written, new_kind = plain(to), kind
        elif kind == "str" or any(fields_in(to)):
            written, new_kind = (topic_value if name == "topic" and any(fields_in(to)) else typed_value)(to)
        elif kind == "msg" and to.startswith(("payload", WHOLE)):
            written, new_kind = reference(to)
        else:
            written, new_kind = to, kind
        return _with_rule(node, at, rule | {"to": written, "tot": new_kind})

    name = "message" if rule.get("p") == "payload" else text(rule, "p")
    name = {"jsonata": f"{name}_jsonata", "msg": f"{name}_from"}.get(str(kind), name) + (
        str(at + 1) if at else ""
    )
    if kind == "num":
        return Dial(name, "number", _numeric(rule.get("to")), assign)
    return Dial(name, "topic" if name == "topic" else "text", rule.get("to", ""), assign)


def _seconds(node: Node, name: str, amount: str, unit: str = "", second: str = "") -> Iterator[Dial]:
    def wait(_: Node, to: float) -> Node:
        if not 0 <= to <= LONGEST_SECONDS:
            raise ValueError("a timer runs for 0 seconds to 24 days")
        return {amount: number(to)} | ({unit: second} if unit else {})

    if isinstance(value := _numeric(node.get(amount)), int | float):
        seconds = _numeric(number(value * _SECONDS.get(text(node, unit), 1)))
        yield Dial(name, "number", seconds, wait)


def _delay(node: Node) -> Iterator[Dial]:
    if node.get("pauseType") == "delay":
        return _seconds(node, "seconds", "timeout", "timeoutUnits", "seconds")
    return _seconds(node, "at_most_every_seconds", "nbRateUnits", "rateUnits", "second")


def _numeric(value: object) -> object:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except ValueError:
        return value


_SPECIAL: dict[str, Callable[[Node], Iterator[Dial]]] = {
    "switch": _switch,
    "change": _change,
    "delay": _delay,
    "trigger": lambda node: _seconds(node, "seconds", "duration", "units", "s"),
    "inject": lambda node: _seconds(node, "every_seconds", "repeat"),
    "function": lambda node: iter(
        [Dial("code", "text", text(node, "func"), lambda _, to: {"func": sending(to)})]
    ),
}
