"""Reads from a request's words which steps it gives no reason for. A small model would use them anyway."""

import re
from collections.abc import Iterable

from flowhand.flows.sketch.addresses import Mentions
from flowhand.flows.sketch.insertable import TAKES
from flowhand.intent.word_lists import cue_starts_a_word, cues
from flowhand.locales.locale import Locale

_TIMED = tuple(name for name, parts in TAKES.items() if "unit" in parts)
# The cue without which these steps and edits are not offered.
_NEEDS = {
    "time": _TIMED,
    "count": ("count",),
    "average": ("average",),
    "change": ("only_changes",),
    "removal": ("remove", "disconnect"),
    "wiring": ("connect",),
}
_CALCULATING = ("compute", "convert", "code")
_CLOCK = re.compile(r"\d ?(?:[:h時点點시]|[ap]m|uhr)")
_SHORT_DURATION = re.compile(r"\d ?(?:ms|s|m|h|с|ч)(?![^\W\d])")


def withheld(request: str, named: Mentions, locales: Iterable[Locale]) -> frozenset[str]:
    """Every locale's cues count, since a request need not be in the language that it names."""
    words, every = named.blanked(request).casefold(), list(locales)

    def says(kind: str) -> bool:
        return any(
            cue_starts_a_word(cue, words) for each in every for cue in cues(each, f"building.cues.{kind}")
        )

    names = {name for kind, needing in _NEEDS.items() if not says(kind) for name in needing}
    if _SHORT_DURATION.search(words):
        names -= {*_TIMED}
    if says("lasting") and not says("silence"):
        names.add("silent_for")
    # A condition and then a delay would raise the alarm even if the state had ended meanwhile.
    if says("lasting") and not says("pause"):
        names.add("delay")
    if says("lasting") and not says("rate"):
        names.add("at_most_every")
    # The time can then only be how long the state lasts, and a plain condition would not wait for it.
    if "stays" not in names and names >= {"silent_for", "delay", "at_most_every"}:
        names.update(("if", "else"))
    # With no clock or endpoint to start the flow, the one topic is its source and the URL its target.
    if (
        named.urls
        and len(named.topics) == 1
        and not named.paths
        and "every" in names
        and not _CLOCK.search(words)
    ):
        names.add("publish")
    # A calculation can be asked for in too many ways to list, so it goes only when another step fits.
    if any(map(says, ("comparison", "time", "count", "average", "change"))) and not says("calculation"):
        names.update(_CALCULATING)
    return frozenset(names)
