"""Tells a model, in a few lines, which topics a request is about and what goes over them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from flowhand.devices.devices import Devices, Known
from flowhand.devices.entity import Entity
from flowhand.devices.home_assistant.house import House, Thing
from flowhand.devices.home_assistant.lexicon import Lexicon
from flowhand.devices.home_assistant.naming import related
from flowhand.devices.scope import ENTITIES, is_well_formed
from flowhand.flows.key_settings import as_text, compact_json
from flowhand.locales.locale import Locale
from flowhand.redaction import Redactor

# A shape needs no more of a text, and a longer one might be meant for the model.
_LONGEST_TEXT = 24
_DEEPEST = 3


@dataclass(frozen=True)
class Size:
    topics: int
    entities: int
    fields: int


SMALL, LARGE = Size(topics=4, entities=3, fields=8), Size(topics=12, entities=12, fields=30)


@dataclass(frozen=True)
class Briefing:
    """Everything in it is masked."""

    text: str = ""
    topics: list[str] = field(default_factory=list)
    fields: list[str] = field(default_factory=list)
    commands: list[Entity] = field(default_factory=list)

    def fixed_payloads(self, topic: str) -> list[str]:
        """All that a command topic takes, or none if it also takes a number or a free text."""
        entities = [each for each in self.commands if each.command_topic == topic]
        if not all(each.has_fixed_payloads for each in entities):
            return []
        return [as_text(value) for each in entities for value in (each.payloads or {}).values()]


async def brief(
    devices: Devices, request: str, named: Sequence[str], locale: Locale, redactor: Redactor, size: Size
) -> Briefing:
    """`named` are the topics and filters that the request spells out. Its other words are searched for."""
    topics: list[str] = []
    for each in filter(is_well_formed, named[: size.topics]):
        topics += (await devices.find(each, "", locale)).topics[:2]
        request = request.replace(each, " ")
    # Two topics in a request are a source and a target, and more would only mislead.
    if len(named) < 2 and (telling := await devices.topic_words(request, locale)):
        topics += (await devices.find("#", " ".join(telling), locale)).topics
    chosen = [topic for topic in list(dict.fromkeys(topics))[: size.topics] if redactor.text(topic) == topic]
    lines: list[str] = []
    addresses, fields, commands = [], [], []
    for known in await devices.known(chosen):
        # A device's settings would crowd out what it is for, unless the request names one.
        closest = known.closest(request)
        entities = [each for at, each in enumerate(closest) if not (at and each.minor)][: size.entities]
        wanted = [each.field for each in entities if each.field]
        latest = known.record.latest
        is_text = latest and latest.kind == "text"
        shape = _shape(redactor.json(latest.value), wanted, size.fields) if latest and is_text else None
        lines += _lines(known, shape, entities, locale)
        addresses += [known.record.topic, *(each.command_topic for each in entities)]
        fields += [*wanted, *_paths(shape)]
        commands += [each for each in entities if each.command_topic]
    text = "\n".join([locale.text("devices.briefing"), *lines]) if lines else ""
    return Briefing(text, list(dict.fromkeys(filter(None, addresses))), list(dict.fromkeys(fields)), commands)


def brief_entities(house: House, request: str, lexicon: Lexicon, locale: Locale, size: Size) -> str:
    """Names and no states, so it takes no filter: whoever may build a flow can name any entity in it."""
    lines = [
        f"- {ENTITIES}{each.id}: {_about(each)}" for each in related(request, house, lexicon, 2 * size.topics)
    ]
    return "\n".join([locale.text("home.briefing"), *lines])


def _about(thing: Thing) -> str:
    area = thing.area.id if thing.area else ""
    facts = [thing.names[0], area, thing.device_class, "|".join(thing.options[:8])]
    return ", ".join(filter(None, facts))


def _lines(known: Known, shape: Any, entities: list[Entity], locale: Locale) -> Iterator[str]:
    topic, latest = known.record.topic, known.record.latest
    device = next((each.device for each in entities if each.device), "")
    subject = f"{topic} ({device})" if device and device not in topic else topic
    if latest:
        sample = compact_json(
            shape if latest.kind == "text" else {"payload": latest.kind, "bytes": latest.size}
        )
        yield "- " + locale.text("devices.briefing.sends", topic=subject, sample=sample)
    else:
        yield f"- {subject}"
    for each in entities:
        facts = [each.field and locale.text("devices.briefing.field", field=each.field), each.unit]
        facts += [each.template, _meanings(each.states or {})]
        if each.command_topic:
            command = locale.text("devices.briefing.command", topic=each.command_topic)
            facts.append(f"{command} {_meanings(each.payloads or {})}".strip())
        if told := "; ".join(filter(None, [each.name or each.kind, *facts])):
            yield f"  {told}"


def _meanings(values: dict[str, Any]) -> str:
    return ", ".join(f"{meaning}={as_text(value)}" for meaning, value in values.items())


def _shape(value: Any, wanted: Sequence[str], most: int, depth: int = _DEEPEST) -> Any:
    if isinstance(value, dict):
        first = {path.partition(".")[0] for path in wanted}
        names = sorted(value, key=lambda name: name not in first)[: most if depth else 0]
        return {name[:60]: _shape(value[name], (), max(2, most // 2), depth - 1) for name in names}
    if isinstance(value, list):
        return [_shape(each, (), max(2, most // 2), depth - 1) for each in value[: 1 if depth else 0]]
    return "…" if isinstance(value, str) and len(value) > _LONGEST_TEXT else value


def _paths(shape: Any) -> Iterator[str]:
    for name, value in shape.items() if isinstance(shape, dict) else ():
        yield from [f"{name}.{path}" for path in _paths(value)] or [name]
