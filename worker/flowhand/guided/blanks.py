"""Fills a blueprint's blanks with a marked request's parts, and sees that none is left over."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from flowhand.flows.blueprints.blanks import Blank, Json
from flowhand.flows.blueprints.blueprint import Blueprint
from flowhand.flows.blueprints.filling import Automation
from flowhand.flows.connectors.logs import is_log
from flowhand.flows.sketch.units import QUANTITIES
from flowhand.guided.actions import Actions
from flowhand.guided.calls import takes_body, with_body
from flowhand.guided.formulas import formula_in
from flowhand.guided.marks import THINGS, Mark, Marked
from flowhand.guided.parts import Parts, joined
from flowhand.guided.questions import Question, Unfit
from flowhand.guided.roles import PLAIN_RULES, all_roles, has_result, roles_of
from flowhand.guided.sense import require_all_used, require_sense
from flowhand.guided.sequences import sequence_in
from flowhand.guided.setting import Setting
from flowhand.guided.systems.logs import with_field
from flowhand.guided.things import distinct, is_url

# What a reading is in, where the request names only the unit that it wants.
_USUAL_UNITS = {"kW": "W", "kWh": "Wh", "celsius": "fahrenheit"}
_USUAL_UNITS |= {other: one for one, other in _USUAL_UNITS.items()}


def automations_in(marked: Marked, blueprints: Mapping[str, Blueprint], setting: Setting) -> list[Automation]:
    """Raises `Question` and `Unfit`."""
    require_all_used(marked)
    if marked.kind != "several":
        only = Filler(Parts(marked, setting), blueprints[marked.kind]).automation()
        if marked.kind == "report" and any(is_log(each.get("url", "")) for each in only.blanks["read"]):
            return automations_in(replace(marked, kind="poll"), blueprints, setting)
        return [only]
    found = []
    for case in _cases(marked):
        if not (kind := next((kind for role, kind in PLAIN_RULES.items() if case.of(role)), "")):
            raise Unfit
        if kind == "held_for" and all(mark.part in THINGS for mark in case.of("when")):
            kind = "delayed"
        found.append(Filler(Parts(replace(case, kind=kind), setting), blueprints[kind]).automation())
    return found


def attached(parts: Parts, *, with_days: bool) -> Json:
    """The blanks that any blueprint takes."""
    wanted, unwanted = (parts.valued(parts.tests(role)) for role in ("if", "unless"))
    conditions = [joined(wanted, "any" if "anyif" in parts.marked.flags else "all")] if wanted else []
    conditions = conditions[0].get("all", conditions) if conditions else []
    for group in joined(unwanted, "any").get("any", [joined(unwanted, "all")]) if unwanted else ():
        conditions.append((group["all"][0] if len(group.get("all", ())) == 1 else group) | {"not": True})
    only_if = conditions[0] if len(conditions) == 1 and "any" in conditions[0] else {"all": conditions}
    found = {
        "only_if": conditions and only_if,
        "during": parts.window(with_days=with_days),
        "pause": parts.starts(["pause"]),
        "reply": parts.one("reply", "text", str),
    }
    for name in ("limit", "stale", "pausefor"):
        found[name] = parts.one(name, "duration", parts.quantities.duration)
    return {name: value for name, value in found.items() if value}


class Filler:
    def __init__(self, parts: Parts, blueprint: Blueprint) -> None:
        self._parts, self._marked, self._blueprint = parts, parts.marked, blueprint
        self._roles = roles_of(blueprint)
        # Tests that must hold beside the one that starts it.
        self._beside: list[Json] = []

    def automation(self) -> Automation:
        parts = self._parts
        if {mark.role for mark in self._marked.marks} - all_roles(self._blueprint) - {""}:
            raise Unfit
        blanks = attached(parts, with_days=not self._marked.of("at") or "during" in self._blueprint.blanks)
        for name, blank in [each for each in self._blueprint.blanks.items() if each[0] not in blanks]:
            if (value := self._value(name, blank)) in (None, []) and self._is_needed(name, blank):
                value = self._asked(name, blank)
            blanks |= {} if value in (None, []) else {name: value}
        if self._blueprint.option("cycle"):
            turns = blanks["then"]
            if "until" not in self._roles and len(turns) > len(blanks.get("else", ())) > 0:
                turns += blanks.pop("else")  # The last of three messages is no opposite.
            if len(turns) > 2 and turns[0] == turns[-1]:
                turns.pop()  # "And then low again".
        if self._beside:
            earlier = blanks.get("only_if", {"all": []})
            blanks["only_if"] = {"all": [*self._beside, *earlier.get("all", [earlier])]}
        blanks = _with_logged_field(with_body(blanks, parts, self._blueprint))
        if "if" in self._blueprint.blanks and not takes_body(self._blueprint) and "only_if" in blanks:
            blanks["if"] = blanks.pop("only_if")
        require_sense(blanks, self._blueprint)
        return Automation(blueprint=self._blueprint.id, blanks=blanks)

    def _value(self, name: str, blank: Blank) -> Any:
        marked = self._marked.without(lambda mark: self._is_anothers(mark, blank))
        parts, roles, quantities = self._parts.seeing(marked), self._roles[name], self._parts.quantities
        marks = marked.of(*roles)
        if blank.type == "flag":
            return name in self._marked.flags or None
        if not marks:
            return None
        match blank.type:
            case "starts":
                return self._starts(parts, roles)
            case "condition" | "result":
                tests = parts.tests(*roles, of_result=blank.type == "result")
                # What starts when all of some tests hold ends when any of the others does.
                how = "any" if name == "until" else self._joining
                return joined(tests if blank.or_event else parts.valued(tests), how)
            case "sources":
                return [_as_source(each) for each in self._sources(*roles)]
            case "actions":
                return self._actions().of(roles[0])
            case "cases":
                cases = [Filler(Parts(each, parts.setting), self._blueprint) for each in _cases(self._marked)]
                return [each._case() for each in cases]
            case "sequence":
                return sequence_in(parts, self._actions())
            case "formula":
                keys = distinct([mark.text for mark in marked.of("key")])
                read = partial(
                    formula_in, keys=keys, sources=len(self._sources("read")), number=quantities.number
                )
                return parts.one("formula", "formula", read)
            case "unit" if self._blueprint.blanks["unit"].default == "seconds":
                return parts.one(roles[0], "unit", quantities.time_unit)
            case "duration" | "number" | "unit":
                return parts.one(roles[0], blank.type, getattr(quantities, blank.type))
            case "arithmetic":
                if "timesfirst" in self._marked.flags:
                    marks.sort(key=lambda mark: mark.part not in ("times", "over"))
                return [{mark.part: parts.read(mark, "number", quantities.number)} for mark in marks]
        if len({mark.part for mark in marks}) > 1:
            raise Unfit
        return marks[0].part

    def _is_anothers(self, mark: Mark, blank: Blank) -> bool:
        """Two blanks may take one role: a start and a test of the result, or a time's days and a window's."""
        blanks = self._blueprint.blanks
        if mark.role == "else" and {"else", "then"} <= blanks.keys() and blanks["then"].type == "sequence":
            return bool(self._marked.of("until")) == (blank.type == "sequence")
        if mark.role == "when" and blanks.keys() & {"start", "result"} and has_result(self._blueprint):
            read = {each.text for each in self._marked.of("read")}
            topics = (each.text for each in self._parts.things.linked(mark.links) if each.part == "source")
            is_start = mark.part in THINGS or any(each not in read and not is_url(each) for each in topics)
            return is_start != (blank.type == "starts")
        return mark.role in ("days", "notdays") and "during" in blanks

    def _is_needed(self, name: str, blank: Blank) -> bool:
        if name == "unit":
            return bool(self._marked.of("tounit")) and blank.default is None
        ends = self._marked.of("for", "until", "offat")
        return not blank.optional or (name == "else" and self._blueprint.option("cycle") and bool(ends))

    def _asked(self, name: str, blank: Blank) -> Any:
        """Only a plain quantity or a topic can be asked for. Without more, it is another blueprint."""
        parts = self._parts
        if blank.type in ("duration", "number"):
            sentence = self._blueprint.sentence(parts.locale)
            question = Question(name, f"guided.ask.{blank.type}", sentence=sentence)
            return parts.answers.to(question, getattr(parts.quantities, blank.type))
        if name == "else" and "read" in self._blueprint.blanks and self._marked.of("then"):
            # What was remembered goes back to where it was changed.
            return [
                {key: each[key] for key in each if key != "message"} for each in self._actions().of("then")
            ]
        if name == "else" and self._blueprint.blanks.keys() & {"for", "offat"} and self._marked.of("then"):
            return self._actions().undoing()
        if name == "unit" and (read := self._marked.of("read", "when")):
            wanted = parts.one("tounit", "unit", parts.quantities.unit) or ""
            question = Question(name, "guided.ask.unit", thing=read[0].text)
            named = (parts.quantities.unit(re.split("[/_]", mark.text)[-1]) for mark in read)
            alike = {unit for quantity in QUANTITIES if wanted in quantity for unit in quantity} - {wanted}
            own = next((each for each in named if each in alike), None)
            return own or _USUAL_UNITS.get(wanted) or parts.answers.to(question, parts.quantities.unit)
        if self._roles[name] == ("then",):
            return [{"do": "publish", "topic": parts.things.unnamed("target")}]
        if self._roles[name] == ("read",):
            return [{"topic": parts.things.unnamed("source")}]
        raise Unfit

    @property
    def _joining(self) -> str:
        return "all" if "all" in self._marked.flags or self._blueprint.devices == "all" else "any"

    def _starts(self, parts: Parts, roles: tuple[str, ...]) -> list[Json]:
        forwards = any(mark.part == "target" for mark in self._marked.of("then"))
        starts = parts.starts(roles, forwards=forwards, calls=takes_body(self._blueprint))
        tests = [{name: each[name] for name in each if name != "do"} for each in starts if "is" in each]
        if len(starts) < 2 or not tests or "all" not in joined(tests, self._joining):
            return starts
        if len(tests) < len(starts) and self._joining == "any":
            return starts
        # Of tests that must hold together, an event starts it, or else the first.
        first = next((each for each in starts if "is" not in each), starts[0])
        self._beside += [test for test in tests if {"do": "on_mqtt"} | test != first]
        return [first]

    def _sources(self, *roles: str) -> list[Json]:
        """Fields of one message that go into one text, or to topics of their own, are one source."""
        sources = self._parts.tests(*roles)
        fields = [each for each in sources if "field" in each]
        sources = [one for one in sources if one in fields or all(one["topic"] != f["topic"] for f in fields)]
        return [{"topic": sources[0]["topic"]}] if self._is_one_message(sources) else sources

    def _is_one_message(self, sources: list[Json]) -> bool:
        is_shaped = any(map(self._blueprint.option, ("whole", "numbered", "fetch"))) and len(sources) > 1
        return is_shaped and "formula" not in self._roles and len({each["topic"] for each in sources}) == 1

    def _actions(self) -> Actions:
        read, types = self._parts.tests("read"), {blank.type for blank in self._blueprint.blanks.values()}
        placeholders: dict[str, Json] = {"{{value}}": next(iter(read or self._tested()), {})}
        if self._is_one_message(read):
            placeholders = {f"{{{{{each['field']}}}}}": each for each in read if "field" in each}
        elif len(read) > 1 and not types & {"statistic", "formula"}:
            placeholders = {f"{{{{value{at}}}}}": each for at, each in enumerate(read, 1)}
        is_timed = self._marked.of("at", "every") and not read and not self._marked.of("when")
        is_silence = self._marked.of("for") and all(mark.part in THINGS for mark in self._marked.of("when"))
        alert = "guided.alert.time" if is_timed else "guided.alert.topic" if is_silence else "guided.alert"
        parts = self._parts.seeing(
            self._marked.without(lambda mark: mark.part == "key" and "formula" in types)
        )
        return Actions(parts, placeholders, alert, splits=self._blueprint.option("whole"))

    def _tested(self) -> list[Json]:
        marks = (mark for mark in self._marked.of("when") if mark.links or mark.part in THINGS)
        return [source for mark in marks for source in self._parts.things.sources(mark)]

    def _case(self) -> Json:
        if not (tests := self._parts.tests("when")) or not (actions := self._actions().of("then")):
            raise Unfit
        return {"when": joined(self._parts.valued(tests), self._joining), "then": actions}


def _with_logged_field(blanks: Json) -> Json:
    """One field of a message keeps its name in a log, so that a question can ask for it."""
    read = blanks.get("read", ())
    if len(read) != 1 or "field" not in read[0] or "then" not in blanks:
        return blanks

    def named(action: Json) -> Json:
        is_plain = "topic" in action and "message" not in action
        return action | {"topic": with_field(action["topic"], read[0]["field"])} if is_plain else action

    return blanks | {"then": list(map(named, blanks["then"]))}


def _as_source(source: Json) -> Json:
    if is_log(topic := source.get("topic", "")):
        return {"url": with_field(topic, source["field"]) if "field" in source else topic}
    return {"url" if name == "topic" and is_url(value) else name: value for name, value in source.items()}


def _cases(marked: Marked) -> list[Marked]:
    """The request once for each case."""

    def only(number: int) -> Marked:
        return marked.without(lambda mark: mark.cases and number not in mark.cases)

    if len(numbers := distinct(sorted(number for mark in marked.marks for number in mark.cases))) < 2:
        raise Unfit
    return list(map(only, numbers))
