"""What the watcher has heard, as every worker reads it from Redis."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from statistics import median
from typing import Any

from flowhand.devices.reading import Reading
from flowhand.store.client import Store, persist

# How many messages of a topic are kept beside its latest.
EARLIER = 10
PULSE_SECONDS = 1
SHORTEST_SILENCE_MS = 10_000

_FEWEST_GAPS = 2
_MISSED_MESSAGES = 3
_MISSED_PULSES = 5
_OVERFLOW_MS = 86_400_000


@dataclass(frozen=True)
class Watch:
    now_ms: int
    # When the watcher last said that it was subscribed, and since when it has been.
    pulse_ms: int
    since_ms: int
    overflowed_ms: int
    # The filters that the broker refused.
    refused: str
    # These two change when the set of topics does, and what discovery says.
    topics: bytes
    announced: bytes
    # The start and the end of the stretch of watching before this one.
    earlier_ms: tuple[int, int] = (0, 0)

    @property
    def is_live(self) -> bool:
        return self.now_ms - self.pulse_ms < _MISSED_PULSES * PULSE_SECONDS * 1000

    @property
    def has_overflowed(self) -> bool:
        return self.now_ms - self.overflowed_ms < _OVERFLOW_MS

    def seconds_since(self, ms: int) -> float:
        return round(max(0, self.now_ms - ms) / 1000, 1)


@dataclass(frozen=True)
class Record:
    topic: str
    # The last message that was heard as it was published, and one that a subscription brought.
    live: Reading | None
    retained: Reading | None
    # Live ones before `live`, newest first.
    earlier: list[Reading]

    @property
    def latest(self) -> Reading | None:
        """A retained message is the later one if it turned up after the live one."""
        return max(filter(None, (self.live, self.retained)), key=lambda each: each.ms, default=None)

    @property
    def heard(self) -> list[Reading]:
        """All live ones, newest first."""
        return [self.live, *self.earlier] if self.live else []

    @property
    def usual_gap_ms(self) -> float | None:
        gaps = [newer.ms - older.ms for newer, older in pairwise(self.heard)]
        return median(gaps) if len(gaps) >= _FEWEST_GAPS else None

    def is_overdue(self, watch: Watch) -> bool:
        """A silence counts only for as long as somebody was listening."""
        if (usual := self.usual_gap_ms) is None:
            return False
        stretches = (watch.since_ms, watch.pulse_ms), watch.earlier_ms
        silence = max(end - max(self.heard[0].ms, start) for start, end in stretches)
        return silence > max(_MISSED_MESSAGES * usual, SHORTEST_SILENCE_MS)

    @property
    def says_offline(self) -> bool:
        value = self.latest.value if self.latest else None
        return str(value.get("state") if isinstance(value, dict) else value).casefold() == "offline"


class Records:
    def __init__(self, store: Store) -> None:
        self._redis, self._keys = store.redis, store.keys

    async def watch(self) -> Watch:
        async def read() -> list[Any]:
            async with self._redis.pipeline(transaction=False) as pipeline:
                pipeline.hgetall(self._keys.device_watch)
                pipeline.time()
                return list(await pipeline.execute())

        fields, (seconds, microseconds) = await persist(read)
        return Watch(
            now_ms=seconds * 1000 + microseconds // 1000,
            pulse_ms=int(fields.get(b"pulse", 0)),
            since_ms=int(fields.get(b"since", 0)),
            overflowed_ms=int(fields.get(b"overflowed", 0)),
            refused=fields.get(b"refused", b"").decode(),
            topics=fields.get(b"topics", b""),
            announced=fields.get(b"announced", b""),
            earlier_ms=(int(fields.get(b"earlier_since", 0)), int(fields.get(b"earlier_until", 0))),
        )

    async def topics(self, most: int = 0) -> list[str]:
        """The one that has been silent longest comes first."""
        return _texts(await persist(partial(self._redis.zrange, self._keys.device_topics, 0, most - 1)))

    async def topics_heard_after(self, ms: int) -> list[str]:
        return _texts(await persist(partial(self._redis.zrangebyscore, self._keys.device_topics, ms, "+inf")))

    async def live_topics(self) -> list[str]:
        return _texts(await persist(partial(self._redis.hkeys, self._keys.device_live)))

    async def retained_topics(self) -> list[str]:
        return _texts(await persist(partial(self._redis.hkeys, self._keys.device_retained)))

    async def announcements(self) -> dict[str, bytes]:
        """By discovery topic: `r` if it came retained or else `l`, then a JSON list of entities."""
        found: Any = await persist(partial(self._redis.hgetall, self._keys.device_announced))
        return {topic.decode(): content for topic, content in found.items()}

    async def of(self, topics: Sequence[str], *, history: bool) -> list[Record]:
        async def read() -> list[Any]:
            async with self._redis.pipeline() as pipeline:
                pipeline.hmget(self._keys.device_live, topics)
                pipeline.hmget(self._keys.device_retained, topics)
                for topic in topics if history else ():
                    pipeline.lrange(self._keys.device_history(topic), 0, -1)
                return list(await pipeline.execute())

        if not topics:
            return []
        live, retained, *earlier = await persist(read)
        return [
            Record(topic, _loaded(one), _loaded(other), list(map(Reading.load, before)))
            for topic, one, other, before in zip(
                topics, live, retained, earlier or [[]] * len(topics), strict=True
            )
        ]


def _loaded(stored: bytes | None) -> Reading | None:
    return Reading.load(stored) if stored else None


def _texts(found: Any) -> list[str]:
    return list(map(bytes.decode, found))
