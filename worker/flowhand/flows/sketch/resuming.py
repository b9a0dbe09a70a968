"""Recognises the function nodes of steps whose On Start code only takes up what was under way.

Anyone can write the comment that marks a step's code. So a node counts only if drawing a step gives all
of its code again, but for the numbers and times that an edit may change.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from typing import Any, get_args

from flowhand.flows.export import Node
from flowhand.flows.graph import records, text
from flowhand.flows.sketch.clock import CLOCK_TIME, WEEK
from flowhand.flows.sketch.connection import AWAY, connection_watch
from flowhand.flows.sketch.kind import Per, Setting
from flowhand.flows.sketch.scripts import MARK, SETTING
from flowhand.flows.sketch.steps import Place, Step

_DURATION = re.compile(r"^(const \w*seconds = )(?=[\d.]*[1-9])\d+(\.\d+)?(?=; // setting$)", re.MULTILINE)
_OFFSET = re.compile(r"^(const (?:time|every)_offset = )-?\d+(\.\d+)?(?=; // setting$)", re.MULTILINE)
_TIME = re.compile(rf'^(const time = )"{CLOCK_TIME}"(?=; // setting$)', re.MULTILINE)
_NUMBER = re.compile(r"^(const (?:count|first|last|by) = )-?\d+(\.\d+)?(?=; // setting$)", re.MULTILINE)
_HOUR = {"amount": 1, "unit": "hours"}
_WAITS: list[dict[str, Any]] = [
    *({"do": "timer", "again": a, "repeat": r} for a, r in product(("restart", "ignore"), (False, True))),
    *({"do": kind, "is": "on"} for kind in ("stays", "crosses", "run_time")),
    *({"do": "timer", "again": each, "repeat": True, "number": 2} for each in ("restart", "ignore")),
    {"do": "ramp", "first": 0, "last": 1},
    *({"do": kind} for kind in ("silent_for", "delay", "every")),
    *({"do": "every", "sharp": True, "offset": offset} for offset in (0, 1)),
]


def key_if_drawn(node: Node) -> str | None:
    """The context key from which such a node goes on. None for any other, which may fire or forget."""
    code, is_function = _code(node), node.get("type") == "function"
    if not (is_function and code[0].startswith(MARK) and code[1]) or code[2] or records(node, "libs"):
        return None
    if code == _code(connection_watch("")[-1]):
        return ""
    with suppress(ValueError):
        for setting, step in product(_settings(code[1]), _steps(code[1])):
            if code == _code(step.kind.draw(step, setting)[-1]):
                return setting.key
    return None


def _code(node: Node) -> list[str]:
    parts = [text(node, name) for name in ("func", "initialize", "finalize")]
    for editable in (_DURATION, _OFFSET, _TIME, _NUMBER):
        parts = [editable.sub(r"\1?", part) for part in parts]
    return parts


def _found(pattern: str, code: str) -> str:
    return found[1] if (found := re.search(pattern, code)) else ""


def _settings(on_start: str) -> Iterator[Setting]:
    sun = re.search(r"latitude = (\S+), longitude = (\S+),", on_start)
    awaited = re.findall(r'\{"topic": ("(?:[^"\\]|\\.)*"), "payload"', on_start)
    for per, is_reset in product(get_args(Per), (False, True)):
        yield Setting(
            key=_found(r'flow\.get\("(?!broker_away_until")(\w+)"\)', on_start),
            per=per,
            leads_to=frozenset(["publish"] * (AWAY in on_start)),
            topics=tuple(map(json.loads, awaited)),
            is_reset=is_reset,
            zone=_found(r'timeZone: "([\w/+-]+)"', on_start),
            place=Place(latitude=float(sun[1]), longitude=float(sun[2])) if sun else None,
        )


def _steps(on_start: str) -> Iterator[Step]:
    settings = dict(SETTING.findall(on_start))
    if not settings.keys() & {"time", "time_offset"}:
        yield from (Step.model_validate(each | _HOUR) for each in _WAITS)
        return
    week, month = (
        json.loads(_found(rf"(\[[\d, ]+\])\.includes\(new Date\(day\)\.getUTC{part}\(", on_start) or "[]")
        for part in ("Day", "Date")
    )
    days = [*(WEEK[day % 7] for day in week), *month, *["last"] * ("getUTCDate() === 1" in on_start)]
    at: dict[str, Any] = {"do": "at", "days": days}
    at |= {"time": _found(r"sun\(day\)\.(sunrise|sunset)", on_start) or "12:00"}
    at |= {name: json.loads(settings[name]) for name in ("earliest", "latest") if name in settings}
    at |= {"offset": 1} if "time_offset" in settings else {}
    yield from (Step.model_validate(at | {"late": late}) for late in (False, True))
