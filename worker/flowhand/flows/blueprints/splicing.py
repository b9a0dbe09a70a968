"""Puts an automation's blanks into its blueprint's steps. Only the file's own text is searched for names."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from flowhand.errors import Failure
from flowhand.flows.blueprints.blanks import Json, names_in, seconds_of, tests_in
from flowhand.flows.blueprints.blueprint import CONDITIONS, EACH_DEVICE, FOLLOWED, PER, UPDATES, is_reference
from flowhand.flows.blueprints.conditions import all_of, flat, negated
from flowhand.flows.blueprints.filled import Filled, bad_blank
from flowhand.flows.blueprints.hearing import Hearing
from flowhand.flows.blueprints.loops import looping_topic
from flowhand.flows.blueprints.results import formula_of, operand, written_out
from flowhand.flows.blueprints.turns import offs_of, turns_of
from flowhand.flows.blueprints.wiring import ALL_STARTS, TESTS, Placed, Port
from flowhand.flows.findings import quote

_DIRECTIONS = ("on", "with", "minus", "over", "given", "without", "after", "apart", "numbered")
# They hold the id of a step, or the name of a state.
_OWN_NAMES = ("id", "of", "state", "as")
_RESET = ("timer", "latch", "count", "run_time")
_SENDING = ("publish", "request", "respond", "debug", "node")


class Splicing:
    """`suffix` keeps the ids and states of the automations on one tab apart."""

    def __init__(self, filled: Filled, suffix: str) -> None:
        self._filled, self._values, self._suffix = filled, filled.values, suffix
        self._hearing = Hearing(filled, suffix)
        self._add, self._placed = self._hearing.add, self._hearing.placed
        # By the file's ids: the steps that were made, and where messages go on from.
        self._named: dict[str, tuple[list[Placed] | None, list[Port]]] = {}
        # Where the messages go that the conditions hold back.
        self._held_back: list[Port] = []
        # The blanks with actions that some message can reach.
        self._reached: set[str] = set()
        # The ids of the timers that stand for the pauses of a sequence which can be stopped.
        self._pauses: list[str] = []

    def placed(self) -> list[Placed]:
        ends: list[Port] = []
        was_start = False
        for entry in written_out(self._filled.blueprint.blanks, self._filled.blueprint.steps):
            if "after" in entry:
                ends = list(dict.fromkeys(p for name in names_in(entry, "after") for p in self._ports(name)))
            count, before = len(self._placed), ends
            if not self._is_wanted(entry) and entry.get("id") in self._named:
                continue  # Of the variants of a step, the one that is there keeps the id.
            if self._is_wanted(entry):
                ends = self._splice(entry, ends) if "use" in entry else self._step(entry, ends)
                is_start = entry.get("do") in ALL_STARTS
                ends, was_start = [*before, *ends] if is_start and was_start else ends, is_start
            made = [each for each in self._placed[count:] if (each, 0) in ends]
            self._named[str(entry.get("id"))] = (None if entry.get("use") == CONDITIONS else made), ends
        if "pause" in self._values:
            timer = {"do": "timer", "id": f"pause{self._suffix}", PER: self._values[PER]}
            self._add(timer | self._values["pausefor"], self._hearing.starts("pause"))
        self._answer_callers()
        if not any(each.step["do"] in _SENDING for each in self._placed):
            names = ", ".join(name for name in self._filled.blueprint.blanks if name not in self._values)
            raise bad_blank(self._filled.blueprint, names, "it would send nothing without one of these")
        if unreached := {*self._filled.of_type("actions")} - self._reached:
            raise bad_blank(self._filled.blueprint, min(unreached), "no test is given that leads to it")
        if topic := looping_topic(self._placed):
            raise Failure("invalid_request", "blueprints.loop", topic=quote(topic))
        return self._placed

    def _is_wanted(self, entry: Json) -> bool:
        has = self._filled.has
        return all(map(has, names_in(entry, "given"))) and not any(map(has, names_in(entry, "without")))

    def _ports(self, name: str) -> list[Port]:
        key, _, port = name.partition(":")
        if key not in self._named or not (port or "0").isdecimal():
            raise ValueError(f"after: no earlier step has the id {name}")
        made, ends = self._named[key]
        if not int(port or 0):
            return ends
        if made is None:
            return self._held_back
        # Their second output is for a reset, and is not there without one.
        reset = {each.step["of"] for each in self._placed if "of" in each.step}
        return [
            (each, int(port)) for each in made if each.step["do"] not in _RESET or each.step["id"] in reset
        ]

    def _step(self, entry: Json, feeds: list[Port]) -> list[Port]:
        """One that needs a blank which is not given ends its branch."""
        absent = [
            key for key, each in entry.items() if is_reference(each) and each.strip("$?") not in self._values
        ]
        if not all(map(self._filled.has, names_in(entry, "on"))) or any(
            entry[key][-1] != "?" for key in absent
        ):
            return []
        if "do" not in entry:
            raise ValueError("a step needs do or use")
        if entry["do"] == "else":
            forks = [each for each in self._placed if each.step["do"] in TESTS]
            return [(each, 1) for each in ([to for to, _ in feeds] if "after" in entry else forks[-1:])]
        step = {
            name: self._value(name, each)
            for name, each in entry.items()
            if name not in (*_DIRECTIONS, *absent)
        }
        names = self._with(entry)
        tests = [name for name in names if self._filled.types[name] in ("condition", "result")]
        for name in (name for name in names if name not in tests):
            step |= (
                self._values[name]
                if step["do"] == "at_most_every" and name == "limit"
                else self._merged(name)
            )
        if tests:
            test = all_of(*(self._values[name] for name in tests)) if tests[1:] else self._values[tests[0]]
            step |= flat(negated(test) if step.pop("not", False) else test)
        if "on" in entry:
            return self._hearing.following(step, entry["on"], entry)
        if step["do"] == "respond" and not any(each.step["do"] == "on_http" for each in self._placed):
            raise bad_blank(self._filled.blueprint, self._filled.of_type("starts")[0], "it takes on_http")
        is_start = step["do"] in ALL_STARTS or (
            step["do"] == "node" and entry.get("after", self._placed) == []
        )
        return self._hearing.start(step) if is_start else self._add(step, feeds)

    def _with(self, entry: Json) -> list[str]:
        followed = ["only_if"] * ("only_if" in self._filled.followed)
        names = (
            each for name in names_in(entry, "with") for each in (followed if name == FOLLOWED else [name])
        )
        return [name for name in names if name in self._filled.types]

    def _value(self, name: str, written: Any) -> Any:
        if is_reference(written):
            value, kind = self._values[blank := written.strip("$?")], self._filled.types.get(blank)
            return (
                formula_of(value)
                if kind == "arithmetic"
                else seconds_of(value)
                if kind == "duration"
                else value
            )
        if name == "formula":
            numbers = {f"${each}": operand(self._values[each]) for each in self._filled.of_type("number")}
            return re.sub(r"\$\w+", lambda found: numbers.get(found[0], found[0]), str(written))
        if name in ("all", "any", "sources") and isinstance(written, list):
            return [{key: self._value(key, part) for key, part in dict(each).items()} for each in written]
        return f"{written}{self._suffix}" if name in _OWN_NAMES else written

    def _merged(self, name: str) -> Json:
        kind, value = self._filled.types[name], self._values[name]
        if name == "limit":
            return {"limit": seconds_of(value)}
        if kind == "sequence":
            pauses = [seconds_of(each) for each in value if each["do"] == "delay"]
            if not pauses:
                raise bad_blank(self._filled.blueprint, name, "it takes a delay between its actions")
            return {"amount": sum(pauses), "unit": "seconds"}
        if kind not in ("duration", "window"):
            raise ValueError(f"with takes a condition, result, duration or window, and {name} is none")
        return dict(value)

    def _splice(self, entry: Json, feeds: list[Port]) -> list[Port]:
        name = entry["use"]
        once = entry.get("once") is True or any(map(self._filled.has, names_in(entry, "once")))
        if name == CONDITIONS:
            return self._conditions(feeds)
        if name == EACH_DEVICE:
            return self._hearing.for_each_device(self._with(entry), feeds)
        if name == UPDATES:
            has_edges = "during" in (*self._filled.followed, *self._filled.blueprint.blanks)
            return self._hearing.updates(self._with(entry), self._values.get("during") if has_edges else None)
        kind = self._filled.blueprint.takes[name].type if name in self._filled.blueprint.takes else ""
        if kind == "starts":
            return self._hearing.starts(name, once=once) if name in self._values else []
        if kind == "sources":
            return self._hearing.sources(name, feeds, entry) if name in self._values else []
        if kind == "cases":
            return self._cases(entry, once)
        if kind not in ("actions", "sequence"):
            raise ValueError(f"use takes starts, sources, actions, a sequence or cases, and {name} is none")
        actions, is_first = (
            self._values.get(name, []),
            name in self._filled.first and "unlimited" not in entry,
        )
        self._reached |= {name} if feeds else set()
        if "cycle" in entry and (name == "then" or len(actions) > 1):
            return self._cycle(entry, self._limited(feeds) if is_first else feeds)
        if "stop" in entry:
            for pause in self._pauses:
                self._add({"do": "reset", "of": pause}, feeds)
            return feeds
        if "offs" in entry:
            actions, is_first = offs_of(actions), False
        return self._actions(actions, feeds, entry, name if once else "", is_first=is_first)

    def _conditions(self, feeds: list[Port]) -> list[Port]:
        count, followed = len(self._placed), self._filled.followed
        if "only_if" in self._values and "only_if" not in followed:
            feeds = self._add({"do": "if"} | flat(self._values["only_if"]), feeds)
        if (window := self._filled.attached("during")) and "during" not in followed:
            # "Each hour from 8 to 18" means 18:00 too.
            starts = [each.step for each in _upstream(source for source, _ in feeds) if each.is_start]
            is_sharp = (
                all(each.get("sharp") for each in starts) and window.get("to") and not window.get("not")
            )
            feeds = self._add(
                {"do": "during"} | window | ({"sharp": True} if starts and is_sharp else {}), feeds
            )
        if "pause" in self._values:
            feeds = self._add({"do": "if", "state": f"pause{self._suffix}", "is": "off"}, feeds)
        feeds = feeds if self._filled.first else self._limited(feeds)
        tests = self._placed[count:]
        self._held_back = [(each, 1) for each in tests] + [
            (each, 2) for each in tests if "state" not in each.step and each.step["do"] == "if"
        ]
        return feeds

    def _limited(self, feeds: list[Port]) -> list[Port]:
        if "limit" not in self._values:
            return feeds
        return self._add({"do": "at_most_every", PER: self._values[PER]} | self._values["limit"], feeds)

    def _actions(
        self, actions: Sequence[Json], feeds: list[Port], entry: Json, outcome: str, *, is_first: bool
    ) -> list[Port]:
        """With an `outcome`, they are sent only when the last one was another."""
        if outcome:
            step = {"do": "remember", "as": f"outcome{self._suffix}", "message": outcome, "once": True}
            # The step keeps the limit itself, so that what that holds back is not taken as sent.
            step |= self._merged("limit") if is_first and "limit" in self._values else {}
            feeds = self._add(step | {PER: self._values[PER]}, feeds)
        elif is_first:
            feeds = self._limited(feeds)
        ends, actions = self._hearing.with_value(actions, feeds, entry.get("value", ""), "latest" in entry)
        for action in actions:
            step = dict(action)
            if action["do"] == "delay" and any(map(self._filled.has, names_in(entry, "stoppable"))):
                self._pauses.append(f"gap{len(self._pauses) + 1}{self._suffix}")
                step |= {"do": "timer", "id": self._pauses[-1]}
            after = self._add(step, ends)
            ends = after if action["do"] == "delay" else ends
        return feeds

    def _cases(self, entry: Json, once: bool) -> list[Port]:
        """Leaves the messages that fit no case. For events each case is tested alone, as a state is not."""
        name, as_event = entry["use"], "event" in entry
        cases = self._values[name]
        every = {"any": [test for case in cases for test in tests_in(case["when"])]}
        rest = heard = self._hearing.listeners(every, as_event=as_event)
        for at, case in enumerate(cases, 1):
            test = self._add(
                {"do": "if"} | self._hearing.tested(case["when"], every), heard if as_event else rest
            )
            passed, rest = self._conditions(test), [(each, 1) for each, _ in test]
            self._actions(case["then"], passed, {"value": name}, f"case {at}" if once else "", is_first=True)
        if as_event:
            none = {"any": [flat(case["when"]) for case in cases], "not": True}
            return self._add(
                {"do": "if"} | self._hearing.tested(none, every), heard * self._filled.has("else")
            )
        return rest

    def _cycle(self, entry: Json, feeds: list[Port]) -> list[Port]:
        """With `behind`, each message sends the turn before its own."""
        if len(turns := turns_of(self._values[name := entry["use"]])) < 2:
            raise bad_blank(
                self._filled.blueprint, name, "it takes two or more messages for a target, or else"
            )
        if len(turns) != len(turns_of(self._values["then"])):
            raise bad_blank(self._filled.blueprint, name, "it takes one message, or as many as then")
        key = ("cycle" if name == "then" else f"cycle_{name}") + self._suffix
        toggle = self._add({"do": "toggle", "id": key, "number": len(turns)}, feeds)
        for port, actions in enumerate([turns[-1], *turns[:-1]] if "behind" in entry else turns):
            for action in actions:
                self._add(dict(action), [(each, port) for each, _ in toggle])
        return []

    def _answer_callers(self) -> None:
        callers = [(each, 0) for each in self._placed if each.step["do"] == "on_http"]
        if "reply" in self._values and not callers:
            raise bad_blank(self._filled.blueprint, "reply", "only an on_http start can be answered")
        answered = _upstream(each for each in self._placed if each.step["do"] == "respond")
        waiting = [port for port in callers if port[0] not in answered]
        self._add({"do": "respond", "message": self._values.get("reply", "OK")}, waiting)


def _upstream(steps: Iterable[Placed]) -> list[Placed]:
    found = list(steps)
    for each in found:
        found += [source for source, _ in each.feeds if source not in found]
    return found
