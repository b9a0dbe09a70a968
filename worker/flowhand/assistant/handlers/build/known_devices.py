"""What the words for a device, such as "the hall light", mean among the topics that are known here."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from flowhand.assistant.handlers.build.known_entities import known_entity
from flowhand.devices.devices import Devices, Known
from flowhand.devices.entity import Entity
from flowhand.devices.scope import is_well_formed
from flowhand.guided.marks import Mark, Marked
from flowhand.guided.setting import Device
from flowhand.locales.locale import Locale

_MOST_FIELDS = 12


async def known_devices(
    readings: Iterable[Marked],
    live: Devices | None,
    topics: Sequence[str],
    locale: Locale,
    replies: Mapping[str, str] | None = None,
) -> dict[tuple[str, str], Device]:
    """`topics` are those of memory, the conversation and the deployed flows. In doubt, none is given."""
    house = await live.home.named() if live is not None else None
    found, lexicon = {}, live.home.lexicon(locale) if live is not None else None
    for marked in readings:
        for mark in (each for each in marked.marks if each.part in ("source", "target")):
            if (key := (mark.part, mark.text)) not in found:
                entity = (
                    known_entity(mark, marked, house, lexicon) if _may_be_entity(mark, marked) else Device()
                )
                device = await _live(live, *key, marked.text, locale) if live and live.has_topics else None
                ways = [entity, device or Device(), _by_name(mark.text, marked.text, topics)]
                if not entity.topic and "/" not in mark.text and (reply := _reply_about(mark, replies or {})):
                    named = known_entity(replace(mark, text=reply), marked, house, lexicon)
                    entity = named if named.topic or named.choices else entity
                found[key] = next((each for each in ways if each.topic), entity)
    return found


def _reply_about(mark: Mark, replies: Mapping[str, str]) -> str:
    """The name by which the user answered for these words, or for another reading's part of them."""
    asked = ((*name.partition(" ")[::2], reply) for name, reply in replies.items() if "/" not in reply)
    return next(
        (
            reply
            for part, words, reply in asked
            if part == mark.part and words and reply and (words in mark.text or mark.text in words)
        ),
        "",
    )


async def _live(devices: Devices, part: str, said: str, request: str, locale: Locale) -> Device | None:
    if "/" in said:
        topics = (
            (await devices.find(said, "", locale)).topics[:1]
            if is_well_formed(said) and part == "source"
            else []
        )
    else:
        words = await devices.topic_words(said, locale)
        topics = (await devices.find("#", " ".join(words), locale)).topics[:2] if words else []
    fitting = [
        device for known in await devices.known(topics) if (device := _device(known, part, said, request))
    ]
    return fitting[0] if len(fitting) == 1 else None


def _device(known: Known, part: str, said: str, request: str) -> Device | None:
    entities = [each for each in known.entities if not each.minor] or known.entities
    if part == "target":
        takers = _named([each for each in entities if each.command_topic], said)
        return Device(takers[0].command_topic, payloads=takers[0].payloads or {}) if takers else None
    latest = known.record.latest
    shown = latest.value if latest and isinstance(latest.value, dict) else {}
    fields = [each.field for each in _named(_named(entities, said), request) if each.field] or list(shown)
    return Device(known.record.topic, tuple(dict.fromkeys(fields))[:_MOST_FIELDS])


def _named(entities: list[Entity], text: str) -> list[Entity]:
    """Those whose name, field or unit the text has, or else all."""
    said = _words(text)
    return [each for each in entities if said & _words(f"{each.name} {each.field} {each.kind}")] or entities


def _may_be_entity(mark: Mark, marked: Marked) -> bool:
    return "/" not in mark.text and not _is_called_topic(mark.text, marked.text)


def _is_called_topic(said: str, request: str) -> bool:
    return bool(re.search(rf"(?i)\btopic:? [\"'`]?{re.escape(said)}", request))


def _by_name(said: str, request: str, topics: Sequence[str]) -> Device:
    if _is_called_topic(said, request):
        return Device(said)
    words = {word for word in _words(said) if len(word) > 3}
    fitting = {topic for topic in topics if words and words <= _words(topic) and topic not in request}
    return Device(fitting.pop() if len(fitting) == 1 else "")


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.casefold()))
