"""What `read-topic` answers."""

import json
from collections import Counter
from typing import Any

from flowhand.devices.devices import Found, Known
from flowhand.devices.records import Record, Watch
from flowhand.flows.key_settings import leading
from flowhand.locales.locale import Locale

_MOST_BRANCHES = 30
_MOST_NAMED = 10


def entry(known: Known, watch: Watch, *, entities: int, history: bool, query: str) -> dict[str, Any]:
    """With at most so many entities, those first that the query names."""
    record, described = known.record, known.closest(query)
    shown: dict[str, Any] = {"topic": record.topic}
    if name := next((each.device for each in described if each.device), ""):
        shown["device"] = name
    elif not entities and (name := next((each.name for each in described if each.name), "")):
        shown["name"] = name
    shown |= _latest(record, watch)
    if (usual := record.usual_gap_ms) is not None:
        shown |= {"usualGapSeconds": round(usual / 1000, 1), "overdue": record.is_overdue(watch)}
    if listed := list(filter(None, (each.shown() for each in described[:entities]))):
        shown["entities"] = listed
        shown |= {"moreEntities": len(described) - entities} if len(described) > entities else {}
    if history and (earlier := [each for each in record.heard if each is not record.latest]):
        shown["history"] = [each.shown() | {"ageSeconds": watch.seconds_since(each.ms)} for each in earlier]
    return shown


def _latest(record: Record, watch: Watch) -> dict[str, Any]:
    if not (latest := record.latest):
        return {"heard": False}
    age = watch.seconds_since(latest.ms)
    if latest is record.retained:
        return latest.shown() | {"ageSeconds": None, "retained": True, "silentSeconds": age}
    # It is either the old one that the live message followed, or was published again while nobody watched.
    rival = record.retained if latest.ms < watch.since_ms else None
    return latest.shown() | {"ageSeconds": age} | ({"alsoRetained": rival.shown()} if rival else {})


def report(found: Found, entries: list[dict[str, Any]], locale: Locale, room: int) -> dict[str, Any]:
    """As many entries as fit in `room` characters, since JSON that is cut could not be read."""
    kept = leading(entries, room) or entries[:1]
    watch = found.watch
    result: dict[str, Any] = {"matched": len(found.topics)}
    if watch.is_live:
        result["watchedSeconds"] = watch.seconds_since(watch.since_ms)
    overdue = ", ".join([each["topic"] for each in kept if each.get("overdue")][:_MOST_NAMED])
    notes = {
        "unwatched": not watch.is_live,
        "refused": watch.refused,
        "overflowed": watch.has_overflowed,
        "nothing": not found.topics,
        "overdue": overdue,
        "quiet": found.by_silence and kept,
        "retained": any("retained" in each or "alsoRetained" in each for each in kept),
        "more": len(kept) < len(found.topics),
        "data": kept,
    }
    result["notes"] = [
        locale.text(f"devices.note.{key}", filters=watch.refused, topics=overdue)
        for key in notes
        if notes[key]
    ]
    result["topics"] = kept
    return result | ({"branches": _branches(found.topics)} if notes["more"] else {})


def topics_in(text: str) -> list[str]:
    """The topics and command topics of a report, as its tool gave it."""
    try:
        entries = json.loads(text).get("topics", ())
    except ValueError:  # It was cut.
        return []
    commands = (entity.get("commandTopic") for each in entries for entity in each.get("entities", ()))
    return [*(each["topic"] for each in entries), *filter(None, commands)]


def _branches(topics: list[str]) -> dict[str, int]:
    """The fullest narrower filters, cut at the first level where the topics differ."""
    first, last = min(topics).split("/"), max(topics).split("/")
    shared = next((at for at, pair in enumerate(zip(first, last, strict=False)) if pair[0] != pair[1]), 0)
    counts = Counter("/".join(topic.split("/", shared + 1)[: shared + 1]) for topic in topics)
    return {f"{start}/#": count for start, count in counts.most_common(_MOST_BRANCHES) if count > 1}
