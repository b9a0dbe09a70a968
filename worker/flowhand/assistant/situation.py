"""Tells the model the time, and what has become of the conversation's proposals."""

import os
import time
from collections.abc import Sequence
from datetime import datetime
from functools import cache, lru_cache
from pathlib import Path

from flowhand.changes.proposal import Standing
from flowhand.locales.locale import Locale

_TITLE_CHARS = 120


def today(locale: Locale) -> str:
    """For a small model, which would read the last exchange again if each question came with its time."""
    return locale.text("prompt.now", time=f"{datetime.now():%A %Y-%m-%d}", zone=_zone())


def now(locale: Locale) -> str:
    return _at(locale, int(time.time() // 60))


@lru_cache(32)
def _at(locale: Locale, minute: int) -> str:
    """Each formatting of a time has the C library look for the zone's file."""
    moment = datetime.fromtimestamp(minute * 60).astimezone()
    return locale.text("prompt.now", time=f"{moment:%A %Y-%m-%d %H:%M}", zone=f"{_zone()}, UTC{moment:%z}")


def standings(locale: Locale, proposals: Sequence[Standing]) -> str:
    lines = [f"- {each.id} ({each.state}): {each.title[:_TITLE_CHARS]}" for each in proposals]
    if any(each.state == "open" for each in proposals):
        lines.append(locale.text("prompt.open_proposals"))
    return "\n".join([locale.text("prompt.proposals"), *lines]) if lines else ""


@cache
def _zone() -> str:
    """A name such as Europe/Berlin, which the C library takes from the same two places and does not tell."""
    named = os.environ.get("TZ", "").lstrip(":") or str(Path("/etc/localtime").resolve())
    return (
        named.rpartition("zoneinfo/")[2] if named != "/etc/localtime" else f"{datetime.now().astimezone():%Z}"
    )
