"""The topics, fields and URLs that a request's marks stand for."""

import re
from collections.abc import Sequence
from typing import Any

from flowhand.flows.blueprints.blanks import Json
from flowhand.flows.connectors.address import address_in, is_address
from flowhand.flows.connectors.home_assistant import server_in, source_at
from flowhand.flows.connectors.notify_ways import USUAL
from flowhand.flows.connectors.systems import CONNECTORS
from flowhand.flows.sketch.addresses import Mentions
from flowhand.flows.sketch.fields import field_name
from flowhand.guided.marks import MESSAGES, THINGS, Mark, Marked
from flowhand.guided.questions import Answers, Question
from flowhand.guided.setting import Device, Setting
from flowhand.guided.systems import address_for
from flowhand.guided.systems.said import Said
from flowhand.guided.words import NAMED_LEVEL

DEVICE = "{{device}}"
_WILDCARDS = re.compile(r"(?<![^/])[+#](?:.*/[+#])?(?![^/])")


class Things:
    def __init__(self, marked: Marked, answers: Answers, setting: Setting) -> None:
        self._marked, self._marks, self._answers = marked, marked.marks, answers
        self._setting, self._devices = setting, setting.devices
        text = marked.text
        for mark in marked.of(*MESSAGES, "reply"):
            text = text.replace(mark.text, " ") if "{" in mark.text else text
        self.sample, self.sample_fields = text, Mentions.of(text).fields

    def device(self, mark: Mark) -> Device:
        return self._devices.get((mark.part, mark.text), Device())

    def address(self, mark: Mark) -> str:
        if found := address_for(self._said(mark.part, mark.text)):
            is_made = (place := address_in(found)) and CONNECTORS[place.scheme].is_made
            return (is_made and address_for(self._said(mark.part, mark.text, mark))) or found
        if "/" in mark.text:
            # With no wildcard beside it, a level in another script is the topic's own.
            has_wildcard = re.search("/[+#<{]|[+]/", self._marked.text)
            return NAMED_LEVEL.sub("+", mark.text) if has_wildcard else mark.text
        asked = "entity" if server_in(self._setting.deployed) else mark.part
        question = Question(f"{mark.part} {mark.text}", f"guided.ask.{asked}", thing=mark.text)
        if choices := self.device(mark).choices:
            lines = list(choices.values())
            at = self._answers.choice(f"which {mark.text}", "guided.ask.device", lines, thing=mark.text)
            return list(choices)[at]
        return self.device(mark).topic or self._answers.address(question)

    def notified(self) -> str:
        """Where a bare "tell me" goes."""
        if not (address := address_for(self._said("target", ""))):
            self._setting.ways.answered[USUAL] = address = self.unnamed("target")
        return address

    def _said(self, part: str, text: str, only: Mark | None = None) -> Said:
        """Of all marks with those words, or `only` of that one."""

        def is_it(mark: Mark) -> bool:
            return (mark.part, mark.text) == (part, text) and (not only or mark.start == only.start)

        about = (mark for mark in self._marked.of("about") if any(map(is_it, self.linked(mark.links))))
        cases = {case for mark in self._marks if is_it(mark) for case in mark.cases}
        others = [mark for mark in self._marks if mark.part in THINGS and not is_it(mark)]
        others.sort(key=lambda mark: (cases.isdisjoint(mark.cases), mark.part == part, mark.part != "field"))
        setting = self._setting
        known = self._devices.get((part, text), Device()).topic
        verbs = (mark for mark in self._marked.of(*MESSAGES) if mark.detail in ("on", "off"))
        is_switched = any(is_it(each) for mark in verbs for each in self.linked(mark.links))
        return Said(
            part,
            text,
            tuple(distinct([mark.text for mark in about])),
            tuple(distinct([mark.text for mark in others])),
            self._marked.text,
            setting.locale,
            setting.quantities,
            self._answers,
            setting.deployed,
            setting.palette,
            setting.ways,
            is_switched or bool(known and not is_address(known)),
            is_address(known),
        )

    def unnamed(self, part: str) -> str:
        return self._answers.address(Question(part, f"building.ask.{part}"))

    def sources(self, mark: Mark, *, needs_value: bool = False) -> list[Json]:
        """Those that a test is about, or the one that a source's or a field's own mark stands for."""
        own = [mark] if mark.part in ("source", "field") else self.linked(mark.links)
        return self.sources_among(own, needs_value=needs_value)

    def sources_among(self, marks: Sequence[Mark], *, needs_value: bool = False) -> list[Json]:
        topics = {each.text: each for each in marks if each.part == "source"}
        found: list[Json] = []
        with_field: list[str] = []
        for mark in (each for each in marks if each.part == "field"):
            homes = {each.text: each for each in self.linked(mark.links) if each.part == "source"}
            chosen = [each for text, each in homes.items() if text in topics] or [*homes.values()]
            addresses = [*map(self.address, chosen)] or [self.unnamed("source")]
            name, with_field = self._path(mark.text), [*with_field, *addresses]
            found += [source_at(each, name) for each in addresses]
        for mark in (each for each in marks if each.part == "source"):
            if self.address(mark) not in with_field:
                name = self._only_field(mark) if needs_value else self._field_in_prose(mark)
                found.append(source_at(self.address(mark), name))
        return distinct(found) or [{"topic": self.unnamed("source")}]

    def linked(self, places: Sequence[int]) -> list[Mark]:
        return [self._marks[at] for at in places]

    def _path(self, written: str) -> str:
        """The request may name only the last key of a path that its sample shows."""
        name = written.removeprefix("msg.").removeprefix("payload.")
        known = [*self.sample_fields, *(each for one in self._devices.values() for each in one.fields)]
        if name.casefold() == "payload" and not any("payload" in each.casefold() for each in known):
            return ""
        fitting = (each for each in known if f".{each}".casefold().endswith(f".{name}".casefold()))
        return field_name(name) if field_name(name) in known else next(fitting, field_name(name))

    def _field_in_prose(self, source: Mark) -> str:
        """The one key of the only source's sample that the request names again, outside that sample."""
        if any(
            each.part == "field" or (each.part == "source" and each.text != source.text)
            for each in self._marks
        ):
            return ""
        prose = Mentions.of(self.sample).blanked(re.sub(r"\{.*\}", " ", self.sample))
        named = [
            each
            for each in self.sample_fields
            if re.search(rf"(?ia)\b{re.escape(each.rpartition('.')[2])}\b", prose)
        ]
        return named[0] if len(named) == 1 else ""

    def _only_field(self, source: Mark) -> str:
        """A payload that is known to be an object has no value to compare, but in one of its fields."""
        is_alone = all(each.text == source.text for each in self._marks if each.part == "source")
        own = (each for each in self._marks if each.part == "field")
        marked = [
            self._path(each.text)
            for each in own
            if source.text in (one.text for one in self.linked(each.links))
        ]
        known = self.device(source).fields or (self.sample_fields if is_alone else ())
        if len(fields := distinct(marked or [*filter(None, [self._field_in_prose(source)])] or known)) < 2:
            return fields[0] if fields else ""
        question = Question(
            f"field {source.text}", "guided.ask.field", thing=source.text, list=", ".join(fields)
        )
        return self._answers.to(
            question, lambda reply: path if (path := self._path(reply)) in fields else None
        )


def as_target(address: str) -> str:
    return address if is_address(address) else _WILDCARDS.sub(DEVICE, address)


def is_url(address: str) -> bool:
    return address.lower().startswith(("http://", "https://"))


def distinct(items: Sequence[Any]) -> list[Any]:
    return [each for at, each in enumerate(items) if each not in items[:at]]
