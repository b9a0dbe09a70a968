"""The stock nodes that each step stands for."""

import json
import re
from collections.abc import Callable
from typing import Any

from flowhand.flows.export import Node
from flowhand.flows.sketch.steps import WHOLE, Step
from flowhand.flows.sketch.units import conversion

OPERATORS = {">": "gt", ">=": "gte", "<": "lt", "<=": "lte", "==": "eq", "!=": "neq", "contains": "cont"}
_DAYS = {"daily": "0123456", "weekdays": "12345", "weekends": "06"} | {
    day: str(number) for number, day in enumerate(("sun", "mon", "tue", "wed", "thu", "fri", "sat"))
}
_PLACEHOLDER = re.compile(r"\{\{ ?([\w.-]{1,200}) ?\}\}")
_NUMBER = re.compile(r"-?\d{1,15}(\.\d{1,15})?")
_SENDS = re.compile(r"\breturn\b|\bnode\.send\b")

_COUNT = "msg.payload = (context.get('count') || 0) + 1;\ncontext.set('count', msg.payload);\nreturn msg;"
_AVERAGE = """const last = [...(context.get('last') || []), Number(msg.payload)].slice(-%d);
if (Number.isNaN(last.at(-1))) return null;
context.set('last', last);
msg.payload = last.reduce((sum, each) => sum + each) / last.length;
return msg;"""


def expand(step: Step) -> list[Node]:
    """Nodes in a row, with no ids or wires. `stays` and `else` need a fork, which the compiler adds."""
    row = _ROWS[step.do](step)
    return [*row[:-1], row[-1] | {"name": step.name}] if row and step.name else row


def property_of(field: str) -> str:
    """`power`, `value.power` and `msg.payload.power` are all `payload.power`."""
    parts = [part for part in field.strip().removeprefix("msg.").split(".") if part]
    if parts == ["topic"]:
        return "topic"
    return ".".join(["payload", *(parts[1:] if parts[:1] in (["payload"], [WHOLE]) else parts)])


def rule_for(operator: str, value: object) -> Node:
    written = value if isinstance(value, str) else json.dumps(value)
    if written in ("true", "false") and operator in ("==", "!="):
        return {"t": "true" if (written == "true") == (operator == "==") else "false"}
    numeric = operator != "contains" and _NUMBER.fullmatch(written)
    return {"t": OPERATORS[operator], "v": written, "vt": "num" if numeric else "str"}


def typed_value(message: object) -> tuple[str, str]:
    """A change node's `to` and `tot` for a message, in whose text `{{field}}` is filled in."""
    written = message if isinstance(message, str) else json.dumps(message, ensure_ascii=False)
    pieces = _PLACEHOLDER.split(written)
    # Node-RED would take "${NAME}" for an environment variable.
    if len(pieces) == 1 and not written.startswith(("${", "$(")):
        return written, "str" if isinstance(message, str) else "json"
    if len(pieces) == 3 and not pieces[0] and not pieces[2]:
        return property_of(pieces[1]), "msg"
    terms = (
        _path(property_of(piece)) if at % 2 else json.dumps(piece, ensure_ascii=False)
        for at, piece in enumerate(pieces)
        if piece
    )
    return " & ".join(terms), "jsonata"


def sending(code: str) -> str:
    return code if _SENDS.search(code) else f"{code.rstrip()}\nreturn msg;"


def number(value: float) -> str:
    return f"{value:f}".rstrip("0").removesuffix(".")


def setter(name: str, to: str, kind: str, title: str = "") -> Node:
    rule = {"t": "set", "p": name, "pt": "msg", "to": to, "tot": kind}
    return {"type": "change", "name": title, "rules": [rule]}


def _path(name: str) -> str:
    return ".".join(
        part if part.isascii() and part.isidentifier() else f"`{part}`" for part in name.split(".")
    )


def _message(message: object) -> list[Node]:
    if message is None or message == "" or (typed := typed_value(message)) == ("payload", "msg"):
        return []
    return [setter("payload", *typed)]


def _function(code: str, title: str = "") -> list[Node]:
    return [{"type": "function", "name": title, "func": code, "outputs": 1}]


def _formula(formula: str, title: str) -> list[Node]:
    return _function(f"const value = msg.payload;\nmsg.payload = {formula};\nreturn msg;", title)


def _inject(**when: Any) -> list[Node]:
    return [{"type": "inject", "props": [{"p": "payload"}], "payload": "", "payloadType": "date", **when}]


def _at(step: Step) -> list[Node]:
    hour, minute = map(int, step.time.split(":"))
    days = sorted({digit for day in step.days for digit in _DAYS[day]})
    # The editor's form reads only a list of days, not a range.
    return _inject(crontab=f"{minute:02} {hour:02} * * {','.join(days) if 0 < len(days) < 7 else '*'}")


def _switch(step: Step) -> list[Node]:
    rules = [rule_for(step.operator, step.value)]
    return [{"type": "switch", "property": property_of(step.field), "rules": rules, "outputs": 1}]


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
    request = {
        "type": "http request",
        "method": step.method,
        "url": step.url,
        "ret": "obj" if reads else "txt",
    }
    return [request] if reads else [*_message(step.message), request]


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
    "take": lambda step: (
        [] if (name := property_of(step.field)) == "payload" else [setter("payload", name, "msg", step.field)]
    ),
    "convert": lambda step: _formula(conversion(step.source, step.to), f"{step.source} → {step.to}"),
    "compute": lambda step: _formula(step.formula, step.formula[:40]),
    "count": lambda step: _function(_COUNT, "+1"),
    "average": lambda step: _function(_AVERAGE % max(step.amount, 1), f"⌀ {number(step.amount)}"),
    "code": lambda step: _function(sending(step.code)),
    "set": lambda step: _message(step.message),
    "node": lambda step: [
        {name: value for name, value in step.properties.items() if name not in ("id", "z", "x", "y", "wires")}
        | {"type": step.type}
    ],
    # Left empty, `retain` would follow the incoming message's flag.
    "publish": lambda step: [
        *_message(step.message),
        {"type": "mqtt out", "topic": step.topic, "qos": "1", "retain": "false"},
    ],
    "respond": lambda step: [*_message(step.message), {"type": "http response"}],
    "request": _request,
    "debug": lambda step: [*_message(step.message), {"type": "debug"}],
}
