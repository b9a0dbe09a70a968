"""What a terminal knows of a turn."""

import re
from dataclasses import dataclass, field
from typing import Any

from flowhand.client import Event

# A model's text stays text: these could move the cursor, retitle the window or turn a line round.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_AS_ASKED = ("applied", "undone", "rejected")


def printable(text: str) -> str:
    return _CONTROLS.sub("", text)


@dataclass
class Turn:
    # Always a start of the attempt's answer.
    text: str = ""
    proposals: list[dict[str, Any]] = field(default_factory=list)
    done: Event | None = None
    attempt: int = 0
    _next_seq: int = 0

    def take(self, event: Event) -> None:
        if event["type"] == "done":
            self.done, self.text, self.proposals = event, event["text"], event["proposals"]
            return
        if event["attempt"] > self.attempt:
            self.attempt, self._next_seq, self.text, self.proposals = event["attempt"], 0, "", []
        # After a gap the text stands still, until `done` brings all of it.
        if not event["attempt"] or event["seq"] != self._next_seq:
            return
        self._next_seq += 1
        if event["type"] == "token":
            self.text += event["content"]
        elif event["type"] == "proposal":
            self.proposals.append(event)

    @property
    def succeeded(self) -> bool:
        """An approval that was rolled back is a failure, though its turn is `ok`."""
        if not self.done or self.done["status"] not in ("ok", "truncated"):
            return False
        return "decision" not in self.done or self.done["decision"]["status"] in _AS_ASKED
