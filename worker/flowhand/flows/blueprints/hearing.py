"""The steps by which an automation hears its blanks' starts, conditions and sources."""

import re
from collections.abc import Sequence
from typing import Any

from flowhand.flows.blueprints.blanks import Json, seconds_of, tests_in
from flowhand.flows.blueprints.conditions import flat
from flowhand.flows.blueprints.edges import edges_of
from flowhand.flows.blueprints.filled import Filled, bad_blank
from flowhand.flows.blueprints.wiring import Placed, Port
from flowhand.flows.mqtt import has_wildcard
from flowhand.flows.sketch.fields import PLACEHOLDER, WHOLE
from flowhand.flows.sketch.placeholders import fields_in

_TEST = ("field", "is", "value", "upper")
_NUMBERED = re.compile(r"value\d+")
_WRITTEN = ("message", "topic", "url")


class Hearing:
    def __init__(self, filled: Filled, suffix: str) -> None:
        self._filled, self._values, self._suffix = filled, filled.values, suffix
        self.placed: list[Placed] = []
        # The conditions whose topics each have a field of their own, which their starts make the payload.
        self._taken: set[str] = set()
        # Whether a message may come from another topic than the one that is tested, or from the clock.
        self._is_mixed = False

    def add(self, step: Json, feeds: list[Port]) -> list[Port]:
        """Gives what feeds the next step. A step that nothing feeds is left out."""
        if not feeds:
            return []
        if "stale" in self._values and _reads_latest(step):
            step["stale"] = seconds_of(self._values["stale"])
        self.placed.append(placed := Placed(step, feeds))
        return feeds if placed.is_output else [(placed, 0)]

    def start(self, step: Json) -> list[Port]:
        """Branches that begin alike share their start."""
        if not (same := next((each for each in self.placed if each.step == step), None)):
            self.placed.append(same := Placed(dict(step)))
        return [(same, 0)]

    def starts(self, name: str, *, once: bool = False) -> list[Port]:
        ends, is_mixed = [], self._field_of(name) is None
        for at, start in enumerate(self._values[name], 1):
            own = self.start(start)
            if once and start["do"] == "on_mqtt":
                own = self._once(start, own, f"{name}{at}{self._suffix}")
            ends += (
                self.add({"do": "take", "field": field}, own)
                if is_mixed and (field := _tested(start))
                else own
            )
        return list(dict.fromkeys(ends))

    def sources(self, name: str, feeds: list[Port], entry: Json) -> list[Port]:
        """Each reading, with its field as the payload unless the entry says `whole`."""
        sources, ends = self._values[name], []
        if any(("url" in each) != ("fetch" in entry) for each in sources):
            raise bad_blank(
                self._filled.blueprint, name, f"it takes {'URLs' if 'fetch' in entry else 'topics'}"
            )
        if "whole" in entry:
            return self.listeners({"all": sources})
        if "numbered" in entry and any(map(_NUMBERED.fullmatch, _placeholders(list(self._filled.actions)))):
            return self.following({"do": "read"}, name, {})
        for source in sources:
            if "url" in source:
                own = self.add({"do": "request", "method": "GET", "url": source["url"]}, feeds)
                ends += self.add({"do": "take", "field": source["field"]}, own) if "field" in source else own
            else:
                ends += self.start({"do": "on_mqtt" if "event" in entry else "watch"} | source)
        return list(dict.fromkeys(ends))

    def updates(self, names: Sequence[str], window: Json | None) -> list[Port]:
        """Each report of those blanks' topics, and both edges of the window."""
        heard, self._is_mixed = [each for name in names for each in self._filled.heard(name)], True
        ends = self.listeners({"all": heard})
        if not window:
            return ends
        return self.for_each_device(
            names, ends + [port for edge in edges_of(window) for port in self.start(edge)]
        )

    def for_each_device(self, names: Sequence[str], feeds: list[Port]) -> list[Port]:
        """A test of a wildcard repeats a message of no device for each device. All its outcomes go on."""
        heard = (each for name in names for each in self._filled.heard(name))
        apart = [each["topic"] for each in heard if has_wildcard(each["topic"]) and "devices" not in each]
        if not apart:
            return feeds
        tests = self.add({"do": "if", "topic": apart[0], "is": "number"}, feeds)
        return [(test, port) for test, _ in tests for port in range(3)]

    def following(self, step: Json, name: str, entry: Json) -> list[Port]:
        """The step, started by each topic of the blank. With `apart`, each topic of an `any` has its own."""
        kind, value = self._filled.types[name], self._values[name]
        if kind == "sources":
            sources = list(value)
            for key, part in (("minus", "subtract"), ("over", "divide")):
                sources += [each | {part: True} for each in self._values.get(entry.get(key, ""), ())]
            if "numbered" in entry:
                sources = [each | {"as": f"value{at}"} for at, each in enumerate(sources, 1)]
            if any("url" in each for each in sources):
                raise bad_blank(self._filled.blueprint, name, "it takes topics")
            return self.add(step | {"sources": sources}, self.listeners({"all": sources}))
        if kind == "starts" and not all("is" in each for each in value):
            return self.starts(name)
        if kind == "starts":
            value = {"any": [{key: part for key, part in each.items() if key != "do"} for each in value]}
        elif kind != "condition":
            raise ValueError(f"on takes a condition, starts or sources, and {name} is none")
        groups, ends = [value], []
        if "apart" in entry and value.keys() == {"any"} and all("topic" in each for each in value["any"]):
            groups = [{"any": [t for t in value["any"] if t["topic"] == topic]} for topic in _topics(value)]
        fields = [{_tested(test) for test in tests_in(group)} for group in groups]
        if len(groups) > 1 and self._field_of(name) is None and all(len(each) == 1 for each in fields):
            self._taken.add(name)
        for at, group in enumerate(groups):
            own = step | ({"id": f"{step['id']}_{at + 1}"} if at and "id" in step else {})
            test = self.tested(group, group)
            if name in self._taken and (field := fields[at].pop()):
                test, heard = (
                    _without("field", test),
                    self.start({"do": "watch", "topic": _topics(group)[0], "field": field}),
                )
            else:
                heard = self.listeners(group)
            ends += self.add(own | test, heard)
        return ends

    def listeners(self, condition: Json, *, as_event: bool = False) -> list[Port]:
        kind = "on_mqtt" if as_event else "watch"
        return [port for topic in _topics(condition) for port in self.start({"do": kind, "topic": topic})]

    def tested(self, condition: Json, heard: Json) -> Json:
        """Where one topic is heard, its latest message is the current one, and nothing need be stored."""
        tests = list(tests_in(heard))
        is_current = len(_topics(heard)) == 1 and not any(
            "minus" in each or "devices" in each for each in tests
        )
        return flat(_without("topic", condition) if is_current else condition)

    def with_value(
        self, actions: Sequence[Json], feeds: list[Port], name: str, latest: bool
    ) -> tuple[list[Port], Sequence[Json]]:
        """The actions and what feeds them, such that {{value}} is what the blank `name` tests."""
        used = _placeholders(actions)
        if name not in self._values or not any(each == WHOLE or _NUMBERED.fullmatch(each) for each in used):
            return feeds, actions
        field, sources = "" if name in self._taken else self._field_of(name), self._sources_of(name)
        is_numbered = any(map(_NUMBERED.fullmatch, used))
        if self._filled.types[name] != "starts":
            # Of an `any`, the first source may be unknown, and reading it would stop the message.
            is_current = len(_topics({"all": sources})) == 1 or "any" in self._values[name]
            if is_numbered or self._is_mixed or not is_current or (latest and len(sources) == 1):
                wanted = sources if is_numbered else sources[:1]
                feeds, field = (
                    self.add({"do": "read", "sources": wanted}, feeds),
                    "value1" * (len(wanted) > 1),
                )
            elif field is None and len(_topics({"all": sources})) == 1:
                field = _tested(sources[0])
        return feeds, [valued(action, field) for action in actions] if field else actions

    def _once(self, start: Json, heard: list[Port], key: str) -> list[Port]:
        """The event counts again once its topic has said something else."""
        if "is" not in start:
            return self.add({"do": "only_changes"}, heard)
        first = self.add({"do": "latch", "id": key}, heard)
        other = {"do": "if", "not": True} | {name: start[name] for name in _TEST if name in start}
        self.add({"do": "reset", "of": key}, self.add(other, self.listeners({"all": [start]})))
        return first

    def _sources_of(self, name: str) -> list[Json]:
        found: list[Json] = [
            {
                key: "all" if key == "devices" else each[key]
                for key in ("topic", "field", "devices")
                if key in each
            }
            for each in self._filled.heard(name)
        ]
        return [each for at, each in enumerate(found) if each not in found[:at]]

    def _field_of(self, name: str) -> str | None:
        """The field that all of a blank's tests name, "" for the whole payload, and None if they differ."""
        items = self._values[name] if self._filled.types[name] == "starts" else self._filled.heard(name)
        fields = set(map(_tested, items))
        return fields.pop() if len(fields) == 1 else None


def _tested(item: Json) -> str:
    """A start with a field and no test has made that field the payload."""
    field = item.get("field", "") if "is" in item or "do" not in item else ""
    return "" if field == WHOLE else str(field)


def _topics(condition: Json) -> list[str]:
    parts = (each for test in tests_in(condition) for each in (test, test.get("minus", {})))
    return list(dict.fromkeys(each["topic"] for each in parts if "topic" in each))


def _without(key: str, condition: Json) -> Json:
    return {
        name: [_without(key, each) for each in part] if name in ("all", "any") else part
        for name, part in condition.items()
        if name != key
    }


def _reads_latest(step: Json) -> bool:
    if step["do"] == "read":
        return any("topic" in each for each in step.get("sources", ()))
    return step["do"] in ("if", "crosses", "stays", "how_many") and bool(_topics({"all": [step]}))


def _sends_value(action: Json) -> bool:
    is_fetch = action["do"] == "request" and action.get("method", "GET") == "GET"
    return "message" not in action and action["do"] != "delay" and not is_fetch


def _placeholders(actions: Sequence[Json]) -> set[str]:
    written = [action.get(name) for action in actions for name in _WRITTEN]
    return {*fields_in(written), *[WHOLE] * any(map(_sends_value, actions))}


def valued(action: Json, field: str) -> Json:
    def changed(part: Any) -> Any:
        if isinstance(part, dict):
            return {name: changed(each) for name, each in part.items()}
        if isinstance(part, list):
            return list(map(changed, part))
        if not isinstance(part, str):
            return part
        return PLACEHOLDER.sub(
            lambda found: f"{{{{{field}}}}}" if found["field"] == WHOLE else found[0], part
        )

    whole = action | {"message": "{{value}}"} if _sends_value(action) else action
    return {name: changed(part) if name in _WRITTEN else part for name, part in whole.items()}
