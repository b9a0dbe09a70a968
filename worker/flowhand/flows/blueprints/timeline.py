"""A scenario with one automation's own topics and numbers: what comes in when, and what must go out."""

import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal
from urllib.parse import unquote

from flowhand.flows.key_settings import as_text
from flowhand.flows.sketch.fields import PLACEHOLDER

# What a timeline shows, for which each language has a heading. The second row is what holds an action back.
Case = Literal[
    "usual", "unknown", "retained", "inside", "outside", "quiet", "other",
    "only_if", "pause",
]  # fmt: skip


@dataclass(frozen=True)
class Input:
    # With "answer", `place` is a URL, and `text` what it answers from now on.
    kind: Literal["mqtt", "http", "answer"]
    place: str
    text: str
    method: str = ""
    retained: bool = False


@dataclass(frozen=True)
class Output:
    kind: Literal["publish", "request", "respond", "debug", "node"]
    # In both, a {{placeholder}} stands for any text.
    place: str = ""
    message: Any = "{{value}}"
    # How far a number may be off.
    margin: float = 0

    def fits(self, kind: str, place: str, payload: Any) -> bool:
        if kind != self.kind or not (_is_like(self.place, place) or _is_like(self.place, unquote(place))):
            return False
        if self.margin:
            try:
                return math.isclose(float(payload), self.message, rel_tol=1e-9, abs_tol=self.margin)
            except (TypeError, ValueError):
                return False
        # How a value is encoded inside a message is the steps' business.
        return bool(PLACEHOLDER.search(as_text(self.message))) or _read(payload) == _read(self.message)


@dataclass(frozen=True)
class Beat:
    """A message comes, or time passes. The outputs are due at its end."""

    given: Input | None = None
    seconds: float = 0
    # How far off a schedule may be. With it, `seconds` count from the start, and an output ends the beat.
    leeway: float = 0
    outputs: Sequence[Output] = ()


@dataclass(frozen=True)
class Timeline:
    blueprint: str
    name: str
    # When the flow is deployed, in the user's zone.
    start: datetime
    beats: Sequence[Beat]
    # It goes on to the scenario's last line.
    is_whole: bool = True
    # The times of day matter, and not only the time between events.
    is_dated: bool = False
    # What the automation fetches. Doing so is no output.
    urls: Sequence[str] = ()
    # The nodes of other automations on the tab, by the compiler's ids. What they send is not looked at.
    others: Sequence[str] = ()
    case: Case = "usual"
    # Tells its automation from the others on the tab.
    title: str = ""


def _is_like(pattern: str, text: str) -> bool:
    parts = PLACEHOLDER.sub("\0", pattern).split("\0")
    return bool(re.fullmatch(".*".join(map(re.escape, parts)), text, re.DOTALL))


def _read(payload: Any) -> Any:
    """On the wire, 1 and "1" are the same."""
    try:
        return json.loads(payload) if isinstance(payload, str) else payload
    except ValueError:
        return payload
