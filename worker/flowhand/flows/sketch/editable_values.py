"""The settings of deployed nodes that a small model may change, each as one plain value."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from flowhand.flows.export import Node
from flowhand.flows.graph import records, text
from flowhand.flows.sketch.clock import CLOCK_TIME
from flowhand.flows.sketch.conditions import ORDERINGS
from flowhand.flows.sketch.fields import WHOLE, reference
from flowhand.flows.sketch.numbers import decimal, plain, read_number
from flowhand.flows.sketch.payloads import sending
from flowhand.flows.sketch.placeholders import fields_in, topic_value, typed_value
from flowhand.flows.sketch.scripts import MARK, SETTING, setting_lines
from flowhand.flows.sketch.steps import LONGEST_SECONDS
from flowhand.flows.sketch.switches import OPERATORS, comparison_in, field_of, retested, rule_for, switch_for

Kind = Literal["topic", "url", "field", "operator", "number", "value", "text"]

_SYMBOLS = {name: symbol for symbol, name in OPERATORS.items()}
_SECONDS = {"ms": 0.001, "milliseconds": 0.001, "min": 60, "minute": 60, "minutes": 60} | {
    **dict.fromkeys(("hr", "hour", "hours"), 3600),
    **dict.fromkeys(("day", "days"), 86400),
}
# A value's name and kind, by the property that holds it as it is.
_PLAIN: dict[str, dict[str, tuple[str, Kind]]] = {
    "mqtt in": {"topic": ("topic", "topic")},
    "mqtt out": {"topic": ("topic", "topic")},
    "http in": {"url": ("path", "text")},
    "http request": {"url": ("url", "url")},
    "template": {"template": ("message", "text")},
    "inject": {"crontab": ("cron", "text"), "payload": ("message", "text")},
    "trigger": {"op1": ("first_message", "text"), "op2": ("later_message", "text")},
}
_CODE = ("func", "initialize")
_OTHER = ("id", "type", "z", "g", "x", "y", "name", "label", "info", "outputs", "inputs")
_MOST_OTHER = 6


@dataclass(frozen=True)
class EditableValue:
    name: str
    kind: Kind
    value: object
    # The properties that give a node, as it is by now, another value.
    change: Callable[[Node, Any], Node]

    def taken(self, value: object) -> object | None:
        """The value as this setting holds it, or None if it cannot."""
        if self.kind == "number":
            return read_number(value)
        if self.kind == "operator":
            return value if value in OPERATORS else None
        return value if self.kind == "value" or isinstance(value, str) else None


def editable_values(node: Node) -> list[EditableValue]:
    kind = text(node, "type")
    plain = [
        _plain(name, value_kind, held, node)
        for held, (name, value_kind) in _PLAIN.get(kind, {}).items()
        if text(node, held) or value_kind in ("topic", "url")
    ]
    if kind in _SPECIAL:
        return [*plain, *_SPECIAL[kind](node)]
    return plain or _others(node)


def _plain(name: str, kind: Kind, held: str, node: Node) -> EditableValue:
    return EditableValue(name, kind, node.get(held, ""), lambda _, to: {held: to})


def _others(node: Node) -> list[EditableValue]:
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


def _switch(node: Node) -> Iterator[EditableValue]:
    if (field := field_of(node)) and field != "retain":
        yield EditableValue("field", "field", field, retested)
    if field and (made := comparison_in(node)):
        yield from _made_comparison(*made)
        return
    for at, rule in enumerate(records(node, "rules")):
        if text(rule, "t") in _SYMBOLS and rule.get("vt", "str") in ("str", "num"):
            yield from _comparison(at, rule)
        elif rule.get("t") == "btwn" and rule.get("vt") == rule.get("v2t") == "num":
            yield from (_end_of_band(at, rule, *end) for end in (("lower", "v"), ("upper", "v2")))


def _made_comparison(operator: str, value: object) -> Iterator[EditableValue]:
    """A step's switch is made anew, so that it still turns unknown values away."""

    def remade(node: Node, operator: str | None = None, value: object = None) -> Node:
        old_operator, old_value = comparison_in(node) or ("==", records(node, "rules")[0].get("v"))
        new = old_value if value is None else value
        has_else = len(records(node, "rules")) > 1
        return switch_for(field_of(node) or WHOLE, operator or old_operator, new, has_else=has_else)

    yield EditableValue("is", "operator", operator, remade)
    if isinstance(value, str):
        yield EditableValue("value", "value", value, lambda node, to: remade(node, value=to))
    else:
        yield EditableValue("limit", "number", value, lambda node, to: remade(node, value=to))


def _end_of_band(at: int, rule: Node, name: str, held: str) -> EditableValue:
    def move(node: Node, to: float) -> Node:
        return _with_rule(node, at, records(node, "rules")[at] | {held: plain(to)})

    return EditableValue(f"{name}{at + 1 if at else ''}", "number", _numeric(rule.get(held)), move)


def _function(node: Node) -> Iterator[EditableValue]:
    """The code that a step wrote is shown by its settings alone."""
    if not text(node, "func").startswith(MARK):
        yield EditableValue("code", "text", text(node, "func"), lambda _, to: {"func": sending(to)})
        return
    settings = dict(each for part in _CODE for each in SETTING.findall(text(node, part)))
    yield from (_setting(name, _numeric(value)) for name, value in settings.items())


def _setting(name: str, value: object) -> EditableValue:
    def rewrite(node: Node, to: Any) -> Node:
        if name.endswith("seconds") and not 0 < to <= LONGEST_SECONDS:
            raise ValueError("a timer runs for more than 0 seconds, and 24 days at most")
        if name in ("count", "decimals") and (to % 1 or to < (name == "count")):
            raise ValueError("it is a whole number")
        if name in ("time", "from", "to", "earliest", "latest") and not re.fullmatch(CLOCK_TIME, to):
            raise ValueError("it is a time such as 07:30")
        (line,) = setting_lines({name: to})
        return {
            part: SETTING.sub(lambda found: line if found[1] == name else found[0], text(node, part))
            for part in _CODE
            if name in dict(SETTING.findall(text(node, part)))
        }

    return EditableValue(name, "text" if isinstance(value, str) else "number", value, rewrite)


def _comparison(at: int, rule: Node) -> Iterator[EditableValue]:
    def compare(node: Node, to: str) -> Node:
        now = records(node, "rules")[at]
        # A text or a truth that is to be ordered has to be a number.
        limit = rule_for(to, now.get("v")) if to in ORDERINGS and now.get("vt") != "num" else {}
        return _with_rule(node, at, now | {"t": OPERATORS[to]} | limit)

    def against(node: Node, to: object) -> Node:
        now = records(node, "rules")[at]
        return _with_rule(node, at, now | rule_for(_SYMBOLS.get(now["t"], "=="), to, field_of(node) or WHOLE))

    suffix, value = str(at + 1) if at else "", rule.get("v", "")
    yield EditableValue(f"is{suffix}", "operator", _SYMBOLS[rule["t"]], compare)
    if rule.get("vt") == "num":
        yield EditableValue(f"limit{suffix}", "number", _numeric(value), against)
    else:
        yield EditableValue(f"value{suffix}", "value", value, against)


def _change(node: Node) -> Iterator[EditableValue]:
    for at, rule in enumerate(records(node, "rules")):
        if rule.get("t") == "set":
            yield _assignment(at, rule)


def _assignment(at: int, rule: Node) -> EditableValue:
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
        return EditableValue(name, "number", _numeric(rule.get("to")), assign)
    return EditableValue(name, "topic" if name == "topic" else "text", rule.get("to", ""), assign)


def _seconds(node: Node, name: str, amount: str, unit: str = "", second: str = "") -> Iterator[EditableValue]:
    def wait(_: Node, to: float) -> Node:
        if not 0 <= to <= LONGEST_SECONDS:
            raise ValueError("a timer runs for 0 seconds to 24 days")
        return {amount: decimal(to)} | ({unit: second} if unit else {})

    if isinstance(value := _numeric(node.get(amount)), int | float):
        seconds = _numeric(decimal(value * _SECONDS.get(text(node, unit), 1)))
        yield EditableValue(name, "number", seconds, wait)


def _delay(node: Node) -> Iterator[EditableValue]:
    if node.get("pauseType") == "delay":
        return _seconds(node, "seconds", "timeout", "timeoutUnits", "seconds")
    return _seconds(node, "at_most_every_seconds", "nbRateUnits", "rateUnits", "second")


def _numeric(value: object) -> object:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except ValueError:
        return value


_SPECIAL: dict[str, Callable[[Node], Iterator[EditableValue]]] = {
    "switch": _switch,
    "change": _change,
    "delay": _delay,
    "trigger": lambda node: _seconds(node, "seconds", "duration", "units", "s"),
    "inject": lambda node: _seconds(node, "every_seconds", "repeat"),
    "function": _function,
}
