"""Tells the model the time, and what has become of the conversation's proposals."""

import time
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache

from flowhand.changes.proposal import Standing
from flowhand.flows.sketch.zones import local_zone
from flowhand.locales.locale import Locale

_TITLE_CHARS = 120


def today(locale: Locale) -> str:
    """For a small model, which would read the last exchange again if each question came with its time."""
    moment = datetime.now().astimezone()
    return locale.text("prompt.now", time=f"{moment:%A %Y-%m-%d}", zone=local_zone() or f"{moment:%Z}")


def now(locale: Locale) -> str:
    return _at(locale, int(time.time() // 60))


@lru_cache(32)
def _at(locale: Locale, minute: int) -> str:
    """Each formatting of a time has the C library look for the zone's file."""
    moment = datetime.fromtimestamp(minute * 60).astimezone()
    zone = f"{local_zone() or moment.tzname()}, UTC{moment:%z}"
    return locale.text("prompt.now", time=f"{moment:%A %Y-%m-%d %H:%M}", zone=zone)


def standings(locale: Locale, proposals: Sequence[Standing]) -> str:
    lines = [f"- {each.id} ({each.state}): {each.title[:_TITLE_CHARS]}" for each in proposals]
    if any(each.state == "open" for each in proposals):
        lines.append(locale.text("prompt.open_proposals"))
    return "\n".join([locale.text("prompt.proposals"), *lines]) if lines else ""
