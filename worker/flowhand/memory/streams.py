"""Reading Redis streams. An entry's id is handled as one number, so that ids sort and pack into arrays."""

from collections.abc import Mapping
from typing import Any

from flowhand.store.client import Store

_SEQUENCE_BITS = 20

StreamEntry = tuple[int, dict[bytes, bytes]]


def parse_id(text: bytes) -> int:
    milliseconds, _, sequence = text.partition(b"-")
    return int(milliseconds) << _SEQUENCE_BITS | int(sequence)


def format_id(number: int) -> str:
    return "{}-{}".format(*divmod(number, 1 << _SEQUENCE_BITS))


def id_at(milliseconds: float) -> int:
    return max(int(milliseconds), 0) << _SEQUENCE_BITS


async def read_after(
    store: Store, after: Mapping[str, int], count: int | None = None
) -> dict[str, list[StreamEntry]]:
    """What follows the given id in each stream, as of one moment. A stream with nothing new is left out."""
    reply: Any = await store.redis.xread({key: format_id(id_) for key, id_ in after.items()}, count)
    return {key.decode(): [(parse_id(id_), fields) for id_, fields in entries] for key, entries in reply}
