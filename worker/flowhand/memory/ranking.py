"""How words and meaning add up to a score, and what counts as a match."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from flowhand.memory.history import Message
from flowhand.memory.index import Index, Source
from flowhand.memory.notes import Note
from flowhand.protocol.calls import Category
from flowhand.protocol.wire import Outgoing

if TYPE_CHECKING:
    from flowhand.memory.matrix import Vector


class Hit(Outgoing):
    content: str
    # From 0 to 1.
    score: float
    category: Category
    key: str | None = None
    role: Literal["user", "assistant"] | None = None
    session_id: str | None = None
    timestamp: str | None = None

    @classmethod
    def of(cls, source: Source, item: Message | Note, score: float) -> "Hit":
        message = isinstance(item, Message)
        return cls(
            content=item.content,
            score=round(min(score, 1), 4),
            category=source.category,
            key=item.key if isinstance(item, Note) else None,
            role=item.role if isinstance(item, Message) else None,
            session_id=source.name if message else None,
            timestamp=item.timestamp or None,
        )


@dataclass(frozen=True, slots=True)
class Bar:
    """An entry matches when it has this share of the query's words, or this similarity to it."""

    words: float
    meaning: float
    effort: int | None = None


SEARCH = Bar(words=0.12, meaning=0.35)
RECALL = Bar(words=0.2, meaning=0.5, effort=24)


def rank(
    index: Index, terms: Mapping[str, float], vector: "Vector | None", bar: Bar
) -> Iterable[tuple[int, float]]:
    """Matching entries with their scores, the best first."""
    scores = index.postings.match(terms, bar.words, bar.effort)
    if vector is not None and index.matrix:
        return index.matrix.blend(vector, bar.meaning, scores, len(index.sources))
    ids = index.ids
    return sorted(scores.items(), key=lambda pair: (pair[1], ids[pair[0]]), reverse=True)
