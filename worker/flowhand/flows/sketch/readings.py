"""JavaScript that reads latest values and states, and tests conditions to true, false or undefined."""

import json
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from flowhand.flows.export import Node
from flowhand.flows.mqtt import has_wildcard
from flowhand.flows.sketch.conditions import VALUELESS, Comparison, Reference, wanted
from flowhand.flows.sketch.fields import javascript
from flowhand.flows.sketch.kind import Setting
from flowhand.flows.sketch.scripts import SETTING, js, script

if TYPE_CHECKING:
    from flowhand.flows.sketch.steps import Step

_READERS = {"number": "numberIn", "text": "known", "raw": "", "truth": "truthIn", "on_off": "isOn"}
_TEXT = r'"(?:[^"\\]|\\.)*"'
_COMPARISON = re.compile(
    rf"(?P<reader>\w+)\(\(?(?:msg|(?:fresh\()?latest\((?P<topic>{_TEXT})[^)]*\)+)"
    rf"(?P<path>(?:\?\.(?:\w+|\[(?:{_TEXT}|\d+)\]))+)"
    r"(?:.*?(?:(?P<operator>[<>=!]=*) |includes\()(?P<name>(?:limit|value)\d*))?"
)


def state_key(name: str) -> str:
    return f"state_{key_part(name)}"


def key_part(name: str) -> str:
    """Node-RED takes a dot or a bracket in a context key for a path."""
    return "".join(each if each.isalnum() else f"_{ord(each):x}_" for each in name)


def value_of(source: Reference, step: "Step", setting: Setting, device: str = "msg.device") -> str:
    if source.is_current:
        return javascript(source.field)
    if source.state in setting.flags:
        return f"(stored({js(setting.flags[source.state])}) !== undefined)"
    if source.state:
        reading = f"stored({js(state_key(source.state))})"
    else:
        reading = f"latest({js(source.topic)}{f', {device}' if has_wildcard(source.topic) else ''})"
    return javascript(source.field, f"fresh({reading})" if step.stale else reading)


def staleness(step: "Step") -> dict[str, object]:
    return {"stale_seconds": step.stale} if step.stale else {}


def testing(step: "Step", setting: Setting, then: str, outputs: int) -> Node:
    """A function node that goes on with the code `then`, in which `holds` is the condition's outcome."""
    settings = staleness(step)
    holds = _Test(step, setting, settings).of(step)
    about = "tests a condition. One that cannot be told is undefined, and neither true nor false."
    return script(about, f"const holds = {holds};", then, outputs=outputs, settings=settings)


def counting(step: "Step", setting: Setting, then: list[str], numbers: dict[str, object]) -> Node:
    """Like `testing`, with `each` as the outcome of each part of the condition, and of each device."""
    settings = staleness(step) | numbers
    test = _Test(step, setting, settings)
    each = "".join(f"    {test.for_each(part)},\n" for part in step.parts or [step])
    about = "counts the conditions that hold."
    return script(about, f"const each = [\n{each}];", *then, outputs=1 + bool(numbers), settings=settings)


def comparisons_in(code: str) -> Iterator[tuple[str, tuple[str | int, ...], str, object]]:
    """The topic ("" for the current message), path, operator and value of each that `testing` wrote."""
    settings = dict(SETTING.findall(code))
    for found in _COMPARISON.finditer(code):
        steps = re.findall(rf"\?\.(?:(\w+)|\[({_TEXT}|\d+)\])", found["path"])
        path = tuple(name or json.loads(key) for name, key in steps)
        topic, reader, name = json.loads(found["topic"] or '""'), found["reader"], found["name"]
        if reader in ("isOn", "truthIn"):
            yield topic, path, "==", "on" if reader == "isOn" else True
        elif name in settings:
            yield topic, path, found["operator"] or "==", json.loads(settings[name])


class _Test:
    def __init__(self, step: "Step", setting: Setting, settings: dict[str, object]) -> None:
        self._step, self._setting, self._settings = step, setting, settings

    def of(self, condition: Comparison, indent: str = "") -> str:
        if parts := condition.parts:
            listed = "".join(f"{indent}    {self.of(part, indent + '    ')},\n" for part in parts)
            test = f"{'allOf' if getattr(condition, 'all_of', None) else 'anyOf'}([\n{listed}{indent}])"
        elif condition.devices:
            each = f"(device) => {self._comparison(condition, 'device')}"
            test = f"{condition.devices}Of(devicesOf({js(condition.topic)}).map({each}))"
        else:
            test = self._comparison(condition, "msg.device")
        return f"ifKnown({test}, (it) => !it)" if condition.negated else test

    def for_each(self, condition: Comparison) -> str:
        if not condition.devices:
            return self.of(condition, "    ")
        test = self._comparison(condition, "device")
        test = f"ifKnown({test}, (it) => !it)" if condition.negated else test
        return f"...(devicesOf({js(condition.topic)}).map((device) => {test}))"

    def _comparison(self, test: Comparison, device: str) -> str:
        found, operator = wanted(test.operator, test.value), test.operator
        value = value_of(test, self._step, self._setting, device)
        value = f"{_READERS[found.form]}({value})"
        if test.minus:
            value = f"tidy({value} - numberIn({value_of(test.minus, self._step, self._setting, device)}))"
        if isinstance(found.value, bool):
            return value if found.value else f"ifKnown({value}, (it) => !it)"
        if operator in VALUELESS:
            return f"ifKnown({value}, () => true)"
        name = self._named("value" if isinstance(found.value, str) else "limit", found.value)
        if operator == "between":
            holds = f"it >= {name} && it <= {self._named('limit', test.upper)}"
        elif operator == "contains":
            holds = f"String(it).includes({name})"
        elif isinstance(found.value, str):
            # Node-RED reads the payload 1.100 as the number 1.1, which only a loose comparison finds equal.
            holds = f'(typeof it === "number" && {name} ? it : String(it)) {operator} {name}'
        else:
            holds = f"it {operator}{'=' * (operator in ('==', '!='))} {name}"
        return f"ifKnown({value}, (it) => {holds})"

    def _named(self, stem: str, value: object) -> str:
        earlier = sum(name.startswith(stem) for name in self._settings)
        self._settings[name := f"{stem}{earlier + 1 if earlier else ''}"] = value
        return name
