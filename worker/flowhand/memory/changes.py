"""A short log, for each user, of where memory changed. It holds names, never content."""

from flowhand.memory.streams import StreamEntry
from flowhand.protocol.calls import Category
from flowhand.store.client import Write
from flowhand.store.keys import Keys

KEPT = 2000
# Far longer than a worker keeps an unused index, so that no change can come and go unseen.
_LIFETIME_SECONDS = 86_400
_EVERYTHING = b"all"


def changed(keys: Keys, user: str, category: Category, name: str) -> list[Write]:
    """`name` is a session, or a note's field."""
    log = keys.memory_changes(user)
    return [
        Write("XADD", log, ("MAXLEN", "~", KEPT, "*", category, name)),
        Write("EXPIRE", log, (_LIFETIME_SECONDS,)),
    ]


def reset(keys: Keys, user: str) -> list[Write]:
    """Empties the log, and has every worker drop what it holds of the user."""
    log = keys.memory_changes(user)
    return [
        # To nothing first: trimming to one entry would only flag the others, and keep the names in them.
        Write("XTRIM", log, ("MAXLEN", 0)),
        Write("XADD", log, ("*", _EVERYTHING, "")),
        Write("EXPIRE", log, (_LIFETIME_SECONDS,)),
    ]


def since(cursor: int, entries: list[StreamEntry]) -> list[tuple[str, str]] | None:
    """The (category, name) pairs that changed, or None when the log cannot tell.

    `entries` start at `cursor` itself: while that one is in the log, so is everything after it.
    """
    complete = bool(entries) and entries[0][0] == cursor if cursor else len(entries) < KEPT
    pairs = [pair for id_, fields in entries if id_ > cursor for pair in fields.items()]
    if not complete or any(category == _EVERYTHING for category, _ in pairs):
        return None
    return [(category.decode(), name.decode()) for category, name in dict.fromkeys(pairs)]
