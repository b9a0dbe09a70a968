"""A proposal, and what becomes of it."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import BaseModel

from flowhand.errors import Failure
from flowhand.flows.key_settings import clip
from flowhand.flows.visible import visible
from flowhand.flows.words.words import Words
from flowhand.locales.locale import Locale
from flowhand.protocol.events import DecisionStatus, Proposal

Verb = Literal["approve", "reject", "undo"]
State = Literal["open", "applying", "undoing", "rolling_back", "superseded"] | DecisionStatus

FLOW = "flow"
# A proposal in one of these states never ran and never will.
CLOSED = ("rejected", "superseded")
UNDO_DAYS = 30
KEPT_SECONDS = UNDO_DAYS * 86_400
MOST_SHOWN_CHARS = 200_000
_MOST_BRIEF_CHARS = 6000


@dataclass(frozen=True)
class Draft:
    """What a tool wants to have approved."""

    # `FLOW`, or the name of the performer that carries it out.
    kind: str
    # Exactly what an approval sets going. It holds real values, and is never shown.
    action: dict[str, Any]
    # The rest is masked. The first line names the change.
    lines: list[str]
    reversible: bool = False
    # Further fields of the `proposal` event.
    fields: dict[str, Any] = field(default_factory=dict)
    # Default: the setting.
    seconds: float | None = None
    # They follow the first line.
    words: Words = field(default_factory=Words)

    def __post_init__(self) -> None:
        """Whichever tool wrote the lines, all of each can be seen."""
        require_showable([*self.lines, *self.words.lines])
        object.__setattr__(self, "lines", list(map(visible, self.lines)))


def require_showable(lines: Iterable[str]) -> None:
    """Nothing that will run is left out of a proposal, so one that is too long is not made."""
    size = 0
    for line in lines:
        if (size := size + len(line) + 1) > MOST_SHOWN_CHARS:
            raise Failure("too_large", "changes.summary.too_long", limit=MOST_SHOWN_CHARS)


class Line(BaseModel, frozen=True):
    """A sentence whose language is not known yet. Its values are masked."""

    key: str
    values: dict[str, str] = {}

    @classmethod
    def of(cls, key: str, /, **values: object) -> "Line":
        return cls(key=key, values={name: str(value) for name, value in values.items()})


class Report(BaseModel, frozen=True):
    status: DecisionStatus
    lines: tuple[Line, ...]

    def text(self, locale: Locale) -> str:
        return "\n".join(locale.text(line.key, **line.values) for line in self.lines)


class Progress(BaseModel, frozen=True):
    """The latest decision. While it is being carried out, this is its journal entry."""

    state: State = "open"
    verb: Verb | None = None
    user: str | None = None
    via: str | None = None
    request: str | None = None
    since_ms: int = 0
    # Why it is being rolled back.
    causes: tuple[Line, ...] = ()
    # The proposal that has superseded it.
    successor: str | None = None


class Heading(BaseModel, frozen=True):
    """What no decision changes about a proposal, and is small enough to list."""

    id: str
    user: str
    session: str
    kind: str
    title: str
    reversible: bool
    flow_id: str | None
    created_ms: int
    expires_ms: int
    # The request that made it, and the last attempt that asked for it. Early proposals name none.
    request: str | None = None
    attempt: int = 0

    def is_from(self, request: str, attempt: int) -> bool:
        return (self.request, self.attempt) == (request, attempt)


@dataclass(frozen=True)
class Entry:
    heading: Heading
    progress: Progress
    # Names the last write. The next one must know it.
    move: str


@dataclass(frozen=True)
class Standing:
    """What has become of one of a conversation's proposals."""

    id: str
    title: str
    state: str
    decided_ms: int | None
    reversible: bool = False
    successor: str | None = None


def brief(proposal: Proposal) -> dict[str, Any]:
    """Enough for a model to tell the user of it. Long code would only use up the prompt's budget."""
    told = proposal.model_dump(include={"proposal_id", "summary", "reversible", "expires_at"})
    if len(proposal.summary) > _MOST_BRIEF_CHARS:
        title, *lines = told.pop("summary").split("\n")
        lines = lines[proposal.words["text"].count("\n") + 1 :] if proposal.words else lines
        notes = [
            clip(line, 300) for line in lines if not line.startswith(("+ ", "- ", "~ ", "= ", "• ", " "))
        ]
        told |= {"words": clip(proposal.words["text"], _MOST_BRIEF_CHARS // 3)} if proposal.words else {}
        notes.sort(key=lambda line: not line.startswith("! "))  # Warnings are the last to be cut.
        told |= {"title": title, "notes": notes[:20], "userIsShownAllOfIt": True}
    return told


def publishable(value: object) -> bytes:
    """As JSON. Half of a surrogate pair, which JavaScript allows in a flow, could not be published."""
    return json.dumps(value, ensure_ascii=False).encode(errors="replace")


def moment(milliseconds: int) -> str:
    return datetime.fromtimestamp(milliseconds / 1000, UTC).isoformat("T", "milliseconds")[:-6] + "Z"
