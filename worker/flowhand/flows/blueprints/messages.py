"""Finds the messages that make an automation's blanks fire or hold, and nothing else."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain, islice, product
from typing import Any

from flowhand.flows.blueprints.blanks import Json, tests_in
from flowhand.flows.blueprints.filled import Filled
from flowhand.flows.blueprints.outcomes import UNKNOWN, Unsure, candidates, outcome
from flowhand.flows.blueprints.timeline import Input
from flowhand.flows.connectors.address import is_address
from flowhand.flows.key_settings import as_text
from flowhand.flows.mqtt import Filters
from flowhand.flows.sketch.fields import inside_payload
from flowhand.flows.sketch.placeholders import fields_in

# What a wildcard stands for.
DEVICE = "example"
# A topic, and the values of its fields. "" is the whole payload.
Message = tuple[str, dict[str, Any]]

_MOST_TRIES = 2000
_NO_FIELD = re.compile(r"(value\d*|device|topic|payload)")


class Unfit(Exception):
    """The scenario cannot go on with these blanks, or from this reading or this time."""


def concrete(topic: str) -> str:
    if is_address(topic):
        return topic
    return re.sub("[+#]", DEVICE, re.sub(r"^\$share/[^/]+/", "", topic))


def field_of(source: Json) -> str:
    field = inside_payload(source.get("field", ""))
    if field is None or "[" in field:
        raise Unfit
    return field


class Messages:
    """Keeps the latest message of each topic. `only_if` is what that blank must come to throughout."""

    def __init__(self, filled: Filled, *, only_if: bool) -> None:
        self._filled, self._values = filled, filled.values
        self.latest: dict[str, dict[str, Any]] = {}
        self._side = [(self._values["only_if"], only_if)] if "only_if" in self._values else []
        heard = [(name, each) for name in filled.types for each in filled.heard(name)]
        self._own = {each["topic"] for name, each in heard if name != "only_if"}
        self._starts = [(name, each) for name, each in heard if "do" in each]
        self._tests: dict[str, dict[str, list[Json]]] = {}
        for _, each in heard:
            tests = self._tests.setdefault(each["topic"], {}).setdefault(field_of(each), [])
            tests += [each] * ("is" in each)
        written = [action.get(part) for action in filled.actions for part in ("message", "topic", "url")]
        self._shown = [
            field_of({"field": each}) for each in fields_in(written) if not _NO_FIELD.fullmatch(each)
        ]
        self._filters = Filters()
        for topic in self._tests:
            self._filters.add(topic)

    def hears(self, topic: str) -> bool:
        """The automation would hear what it sends there. A wildcard leaves out its own plain topics."""
        return any(concrete(each) == topic for each in self._tests)

    def value(self, source: Json) -> Any:
        return self.latest.get(source["topic"], {}).get(field_of(source))

    def setting_up(self) -> list[Message]:
        """Those that settle `only_if`, on topics that start nothing."""
        topics = [topic for topic in self._tests if topic not in self._own]
        if not topics:
            return []
        for messages in islice(product(*(self._choices(topic) for topic in topics)), _MOST_TRIES):
            with suppress(Unsure):
                after = dict(zip(topics, messages, strict=True))
                # It may also test a topic that starts the automation, which must then be able to settle it.
                rest = [topic for topic in self._tests if topic in self._own]
                for others in islice(product(*map(self._choices, rest)), _MOST_TRIES // 10):
                    if self._meets(self._side, dict(zip(rest, others, strict=True)) | after):
                        return list(after.items())
        raise Unfit

    def making(self, goals: list[tuple[Json, bool]], fires: Mapping[str, Json | None]) -> list[Message]:
        """The last one meets the goals, and fires that start of each blank of `fires`, or with None none."""
        wanted = [start["topic"] for start in fires.values() if start]
        tested = [each["topic"] for goal, _ in goals for test in tests_in(goal) for each in _sides(test)]
        idle = [each["topic"] for name, each in self._starts if name in fires]
        topics = list(dict.fromkeys(wanted or tested or idle))
        options = ([(topic, fields)] for topic in topics for fields in self._choices(topic))
        for messages in islice(chain(options, () if wanted else self._together(topics)), _MOST_TRIES):
            with suppress(Unsure):
                if self._does(messages, goals, {name for name, start in fires.items() if start}):
                    return messages
        raise Unfit

    def reading(self, sources: list[Json], value: float) -> list[Message]:
        """One for each topic. Each source gets a number of its own."""
        given: dict[str, dict[str, Any]] = {}
        for at, source in enumerate(sources):
            given.setdefault(source["topic"], {})[field_of(source)] = value + at
        return [self._with(topic, fields) for topic, fields in given.items()]

    def unknown(self, source: Json, goal: Json | None) -> Message:
        topic = source["topic"]
        fields = dict.fromkeys(self._tests[topic], UNKNOWN)
        with suppress(Unsure):
            is_open = goal is None or outcome(goal, self._after({topic: fields})) is None
            if is_open and not self._fired(topic, fields):
                return topic, fields
        raise Unfit

    def sent(self, message: Message, *, retained: bool = False) -> Input:
        topic, fields = message
        if len(self._filters.matching(concrete(topic))) > 1:
            raise Unfit
        self.latest[topic] = fields
        return Input("mqtt", concrete(topic), self.text(fields, topic), retained=retained)

    def text(self, fields: dict[str, Any], topic: str = "") -> str:
        """The fields that the actions show are there too."""
        named = dict.fromkeys(self._shown * (not topic or topic in self._own), fields.get("", 1)) | {
            k: v for k, v in fields.items() if k
        }
        if not named:
            return as_text(fields[""])
        if self._tests.get(topic, {}).get(""):
            raise Unfit
        payload: Json = {}
        for field, value in named.items():
            *parents, last = field.split(".")
            inner = payload
            for key in parents:
                inner = inner.setdefault(key, {})
                if not isinstance(inner, dict):
                    raise Unfit
            inner[last] = value
        return json.dumps(payload, ensure_ascii=False)

    def is_plain(self, source: Json) -> bool:
        """Its value is sent as it is, and not as an object for the sake of other fields or devices."""
        if "devices" in source and not self._filled.of_type("statistic"):
            return False
        return bool(field_of(source)) or not (
            self._shown or any(self._tests.get(source.get("topic", ""), ()))
        )

    def _with(self, topic: str, given: dict[str, Any]) -> Message:
        for fields in islice(self._choices(topic), _MOST_TRIES):
            with suppress(Unsure):
                if not self._fired(topic, fields | given) and self._meets(
                    self._side, {topic: fields | given}
                ):
                    return topic, fields | given
        raise Unfit

    def _together(self, topics: list[str]) -> Iterator[list[Message]]:
        for order in (topics, topics[::-1]) if len(topics) > 1 else ():
            choices = product(*(self._choices(topic) for topic in order))
            yield from (list(zip(order, each, strict=True)) for each in islice(choices, _MOST_TRIES // 3))

    def _does(self, messages: list[Message], goals: list[tuple[Json, bool]], fires: set[str]) -> bool:
        """Until the last message the goals stay unknown, so that only it makes the flow send."""
        after: dict[str, dict[str, Any]] = {}
        for topic, fields in messages[:-1]:
            after[topic] = fields
            if self._fired(topic, fields) or not self._meets([(goal, None) for goal, _ in goals], after):
                return False
        return self._fired(*messages[-1]) == fires and self._meets([*goals, *self._side], dict(messages))

    def _meets(self, goals: list[tuple[Json, Any]], after: dict[str, dict[str, Any]]) -> bool:
        return all(outcome(goal, self._after(after)) is holds for goal, holds in goals)

    def _after(self, messages: dict[str, dict[str, Any]]) -> Any:
        latest = self.latest | messages
        return lambda source: latest.get(source["topic"], {}).get(field_of(source))

    def _fired(self, topic: str, fields: dict[str, Any]) -> set[str]:
        after = self._after({topic: fields})
        return {
            name
            for name, start in self._starts
            if start["topic"] == topic and ("is" not in start or outcome(start, after))
        }

    def _choices(self, topic: str) -> list[dict[str, Any]]:
        fields = self._tests[topic]
        values = [
            candidates(tests, self.value) or [20 if self._is_subtracted(topic) else 1]
            for tests in fields.values()
        ]
        return [dict(zip(fields, each, strict=True)) for each in islice(product(*values), _MOST_TRIES // 10)]

    def _is_subtracted(self, topic: str) -> bool:
        tests = (test for fields in self._tests.values() for own in fields.values() for test in own)
        return any(test.get("minus", {}).get("topic") == topic for test in tests)


def _sides(test: Json) -> list[Json]:
    return [test, *([test["minus"]] if "minus" in test else [])]
