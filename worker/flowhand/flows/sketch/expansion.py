"""The stock nodes that each step stands for."""

import json
import re
from collections.abc import Callable
from typing import Any

from flowhand.flows.export import Node
from flowhand.flows.sketch.fields import PLACEHOLDER, WHOLE, jsonata, literal, reference
from flowhand.flows.sketch.numbers import plain, read_number, readings
from flowhand.flows.sketch.placeholders import (
    URL_VALUES,
    Typed,
    as_json,
    content_type,
    fields_in,
    formula_code,
    is_page,
    page_value,
    topic_value,
    typed_value,
    url_values,
)
from flowhand.flows.sketch.steps import ORDERINGS, Step, limit_of
from flowhand.flows.sketch.units import conversion

OPERATORS = {">": "gt", ">=": "gte", "<": "lt", "<=": "lte", "==": "eq", "!=": "neq", "contains": "cont"}
_DAYS = {"daily": "0123456", "weekdays": "12345", "weekends": "06"} | {
    day: str(number) for number, day in enumerate(("sun", "mon", "tue", "wed", "thu", "fri", "sat"))
}
_NUMBER = re.compile(r"-?[0-9]{1,15}(\.[0-9]{1,15})?")
_SENDS = re.compile(r"\breturn\b|\bnode\.send\b")

_COUNT = "msg.payload = (context.get('count') || 0) + 1;\ncontext.set('count', msg.payload);\nreturn msg;"
# JavaScript would take an empty text, null and false for 0.
_NUMBERS_ONLY = """const value = Number(String(msg.payload).trim() || NaN);
if (!Number.isFinite(value)) return null;
"""
_AVERAGE = """const last = [...(context.get('last') || []), value].slice(-%d);
context.set('last', last);
msg.payload = last.reduce((sum, each) => sum + each) / last.length;
return msg;"""
# Headers that the flow set stay, but not those of a fetched reply.
_WITH_TYPE = '$merge([{"content-type": %s}, headers[$not($exists(`x-node-red-request-node`))]])'
# Node-RED would serve a text as a page.
_TEXT_AS_TEXT = _WITH_TYPE % '$type(payload) = "string" ? "text/plain"'
_AS_IT_IS = ("payload", "msg")


def expand(step: Step) -> list[Node]:
    """Nodes in a row, with no ids or wires. `stays` and `else` need a fork, which the compiler adds."""
    row = _ROWS[step.do](step)
    return [*row[:-1], row[-1] | {"name": step.name}] if row and step.name else row


def tested(field: str) -> Node:
    """The properties with which a switch tests the field."""
    return dict(zip(("property", "propertyType"), reference(field), strict=True))


def rule_for(operator: str, value: object, field: str = WHOLE) -> Node:
    """Raises `ValueError` for an ordering with no number, and `UnclearNumber`."""
    test = {"t": OPERATORS[operator]}
    if operator in ORDERINGS:
        return test | {"v": plain(limit_of(operator, value)), "vt": "num"}
    written = value if isinstance(value, str) else json.dumps(value)
    if operator != "contains" and written in ("true", "false"):
        return {"t": "true" if (written == "true") == (operator == "==") else "false"}
    # Quotes say that what could be two numbers is a text, such as the version "1.100".
    if (quoted := re.fullmatch(r"""(["'])(.+)\1""", written)) and len(readings(quoted[2])) > 1:
        return test | {"v": quoted[2], "vt": "str"}
    if operator == "contains" or (found := read_number(value)) is None:
        return test | dict(zip(("v", "vt"), typed_value(written), strict=True))
    if not isinstance(value, str) or _NUMBER.fullmatch(written):
        return test | {"v": plain(found), "vt": "num"}
    # "21,5" may be a number as the user writes it, or a text as the device sends it.
    either = f'$type({jsonata(field)}) = "number" ? {plain(found)} : {literal(written)}'
    return test | {"v": either, "vt": "jsonata"}


def addressed(node: Node) -> tuple[list[Node], Node]:
    """What goes before an output with placeholders in its topic or URL, and the output itself."""
    if node["type"] == "mqtt out" and any(fields_in(node["topic"])):
        return [setter("topic", *topic_value(node["topic"]))], node | {"topic": ""}
    if node["type"] == "http request" and any(fields_in(node["url"])):
        url, values = url_values(node["url"])
        return [setter(URL_VALUES, *values)], node | {"url": url}
    return [], node


def body(message: object, url: str) -> list[Node]:
    """What gives a request its body, and the content type that says how that is encoded."""
    row = [] if message in (None, "") else _payload(typed_value(message, url))
    if kind := content_type(message, url):
        row[0]["rules"].append(_rule("headers", (_WITH_TYPE % literal(kind), "jsonata")))
    return row


def is_content_type(rule: Node) -> bool:
    """Whether it is the rule that `body` adds."""
    return str(rule.get("to")).startswith(_WITH_TYPE.partition("%s")[0] + '"')


def sending(code: str) -> str:
    return code if _SENDS.search(code) else f"{code.rstrip()}\nreturn msg;"


def number(value: float) -> str:
    return f"{value:f}".rstrip("0").removesuffix(".")


def setter(name: str, to: str, kind: str, title: str = "") -> Node:
    return {"type": "change", "name": title, "rules": [_rule(name, (to, kind))]}


def _rule(name: str, value: Typed) -> Node:
    return {"t": "set", "p": name, "pt": "msg", "to": value[0], "tot": value[1]}


def _payload(value: Typed, title: str = "") -> list[Node]:
    return [] if value == _AS_IT_IS else [setter("payload", *value, title)]


def _message(message: object) -> list[Node]:
    return [] if message in (None, "") else _payload(typed_value(message))


def _publish(step: Step) -> list[Node]:
    # Left empty, `retain` would follow the incoming message's flag.
    before, out = addressed({"type": "mqtt out", "topic": step.topic, "qos": "1", "retain": "false"})
    if not (before and (message := _message(step.message))):
        return [*before, *_message(step.message), out]
    # The topic may be made of the old payload, and the payload of the old topic.
    rules = [before[0]["rules"][0] | {"p": "target"}, *message[0]["rules"], _rule("topic", ("target", "msg"))]
    return [before[0] | {"rules": rules}, out]


def _respond(step: Step) -> list[Node]:
    message, response = step.message, {"type": "http response"}
    if message in (None, "") or PLACEHOLDER.fullmatch(str(message)):
        return [*_message(message), setter("headers", _TEXT_AS_TEXT, "jsonata"), response]
    if is_page(message):
        return [*_payload(page_value(message)), response | {"headers": {"content-type": "text/html"}}]
    kind = "text/plain" if isinstance(message, str) and as_json(message) is None else "application/json"
    return [*_message(message), response | {"headers": {"content-type": kind}}]


def _function(code: str, title: str = "") -> list[Node]:
    return [{"type": "function", "name": title, "func": code, "outputs": 1}]


def _formula(formula: str, title: str) -> list[Node]:
    from flowhand.flows.sketch.formulas import with_numbers  # Loads tree-sitter.

    code = f"const value = msg.payload;\nmsg.payload = {formula_code(formula)};\nreturn msg;"
    return _function(with_numbers(code), title)


def _convert(step: Step) -> list[Node]:
    code = f"{_NUMBERS_ONLY}msg.payload = {conversion(step.source, step.to)};\nreturn msg;"
    return _function(code, f"{step.source} → {step.to}")


def _inject(**when: Any) -> list[Node]:
    return [{"type": "inject", "props": [{"p": "payload"}], "payload": "", "payloadType": "date", **when}]


def _at(step: Step) -> list[Node]:
    hour, minute = map(int, step.time.split(":"))
    days = sorted({digit for day in step.days for digit in _DAYS[day]})
    # The editor's form reads only a list of days, not a range.
    return _inject(crontab=f"{minute:02} {hour:02} * * {','.join(days) if 0 < len(days) < 7 else '*'}")


def _switch(step: Step) -> list[Node]:
    rules = [rule_for(step.operator, step.value, step.field)]
    return [{"type": "switch", **tested(step.field), "rules": rules, "outputs": 1}]


def _timer(step: Step) -> list[Node]:
    """Sends nothing at first, and the latest message when the time is up. Each topic has its own timer."""
    units = {"seconds": "s", "minutes": "min", "hours": "hr"}[step.unit]
    sends = {"op1": "", "op1type": "nul", "op2": "", "op2type": "payl", "bytopic": "topic"}
    wait = {"duration": number(step.amount), "units": units, "extend": step.do == "silent_for"}
    return [{"type": "trigger", **sends, **wait}]


def _limit(step: Step) -> list[Node]:
    rate = {"rate": "1", "nbRateUnits": number(step.amount), "rateUnits": step.unit.removesuffix("s")}
    return [{"type": "delay", "pauseType": "rate", **rate, "drop": True}]


def _request(step: Step) -> list[Node]:
    reads = step.method == "GET"
    before, request = addressed(
        {"type": "http request", "method": step.method, "url": step.url, "ret": "obj" if reads else "txt"}
    )
    return [*before, *([] if reads else body(step.message, step.url)), request]


_ROWS: dict[str, Callable[[Step], list[Node]]] = {
    "on_mqtt": lambda step: [{"type": "mqtt in", "topic": step.topic, "qos": "1"}],
    "on_http": lambda step: [
        {"type": "http in", "method": step.method.lower(), "url": f"/{step.path.lstrip('/')}"}
    ],
    "every": lambda step: _inject(repeat=number(step.seconds)),
    "at": _at,
    "if": _switch,
    "stays": lambda step: [*_switch(step), *_timer(step)],
    "silent_for": _timer,
    "only_changes": lambda step: [{"type": "rbe", "func": "rbe"}],
    "delay": lambda step: [
        {"type": "delay", "pauseType": "delay", "timeout": number(step.amount), "timeoutUnits": step.unit}
    ],
    "at_most_every": _limit,
    "take": lambda step: _payload(reference(step.field), step.field),
    "convert": _convert,
    "compute": lambda step: _formula(step.formula, step.formula[:40]),
    "count": lambda step: _function(_COUNT, "+1"),
    "average": lambda step: _function(_NUMBERS_ONLY + _AVERAGE % step.amount, f"⌀ {number(step.amount)}"),
    "code": lambda step: _function(sending(step.code)),
    "set": lambda step: _payload(typed_value(step.message)),
    "node": lambda step: [
        {name: value for name, value in step.properties.items() if name not in ("id", "z", "x", "y", "wires")}
        | {"type": step.type}
    ],
    "publish": _publish,
    "respond": _respond,
    "request": _request,
    "debug": lambda step: [*_message(step.message), {"type": "debug"}],
}
