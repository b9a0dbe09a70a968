"""The read side, which gives the same answers on every worker."""

import asyncio
import contextlib
import re
from dataclasses import dataclass, replace
from itertools import chain, islice, zip_longest

from flowhand.devices.directory import Directory
from flowhand.devices.entity import Entity, is_discovery
from flowhand.devices.home_assistant.home import Home
from flowhand.devices.home_assistant.naming import find
from flowhand.devices.reading import Reading
from flowhand.devices.records import SHORTEST_SILENCE_MS, Record, Records, Watch
from flowhand.devices.scope import Scope, is_well_formed, under
from flowhand.devices.words import words
from flowhand.flows.mqtt import has_wildcard
from flowhand.locales.locale import Locale
from flowhand.redaction import Redactor
from flowhand.settings import Settings
from flowhand.store.client import Store

_POLL_SECONDS = 0.05
_CONNECT_SECONDS = 5
_MOST_CANDIDATES = 20
_MOST_SAMPLED_TOPICS = 500
_MOST_EXAMINED = 5000
_SLICE = 200
# Where devices have the broker announce that they are gone.
_WILL = re.compile(r"/(?:lwt|availability|status)$", re.IGNORECASE)


@dataclass(frozen=True)
class Known:
    """All that is known of one topic."""

    record: Record
    entities: list[Entity]

    def closest(self, query: str) -> list[Entity]:
        """The entities, those first that share a word with the query."""
        said = set(words(query))
        return sorted(self.entities, key=lambda each: not said & set(words(f"{each.name} {each.field}")))


@dataclass(frozen=True)
class Found:
    watch: Watch
    # Every match, in order.
    topics: list[str]
    by_silence: bool = False


class Devices:
    """It is false when no filter is set, and then never touches Redis."""

    def __init__(self, settings: Settings, store: Store, redactor: Redactor, home: Home) -> None:
        self.home = home
        self.read = Scope(settings.device_read, settings.topic_prefix)
        self.write = Scope(settings.device_write, settings.topic_prefix)
        self._redactor, self._records = redactor, Records(store)
        self._directory = Directory(self._records, self.read, self.write)
        self._patience = settings.lease_seconds + _CONNECT_SECONDS

    def __bool__(self) -> bool:
        return bool(self.read or self.write or self.home)

    @property
    def has_topics(self) -> bool:
        return bool(self.read or self.write)

    async def ready(self) -> None:
        """Wait, for a while, until some worker is subscribed. A dead one's last pulse does not count."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(self._patience):
                before = (await self._records.watch()).pulse_ms
                while (await self._records.watch()).pulse_ms in (0, before):  # noqa: ASYNC110
                    await asyncio.sleep(_POLL_SECONDS)
                await self._directory.update()

    async def topic_words(self, message: str, locale: Locale) -> list[str]:
        """The words of a message that point at topics."""
        if not self.has_topics:
            return []
        await self._directory.update()
        return self._directory.index.words_in(message, locale)

    async def words_in(self, message: str, locale: Locale) -> list[str]:
        """Those for topics, and the ids of the few entities that it names, for a later "turn it off"."""
        house = await self.home.named() if self.home else None
        things = find(message, house, self.home.lexicon(locale)).things if house else ()
        ids = [each.id for each in things if each.id in self.home.read or each.id in self.home.write]
        return [*await self.topic_words(message, locale), *(ids if len(ids) <= _MOST_CANDIDATES else ())]

    async def can_command(self, query: str, locale: Locale) -> bool:
        """Whether a close match takes commands that may be sent."""
        topics = (await self.find("#", query, locale)).topics[:_MOST_CANDIDATES]
        commands = (entity.command_topic for topic in topics for entity in self._directory.entities(topic))
        return any(topic in self.write for topic in chain(topics, commands))

    async def find(self, topic_filter: str, query: str, locale: Locale) -> Found:
        """By relevance to the query, or else by name, with discovery's own topics last."""
        watch, directory = await self._directory.update(), self._directory
        if not has_wildcard(topic_filter):
            return Found(watch, [topic_filter] if topic_filter in directory else [])
        if not query:
            return Found(watch, sorted(sorted(under(topic_filter, directory.topics)), key=is_discovery))
        among = None if topic_filter == "#" else set(under(topic_filter, directory.topics))
        return Found(watch, directory.index.search(query, locale, among))

    async def quiet(self, found: Found, seconds: float) -> Found:
        """Those silent for so long: the overdue and the offline ones, then the rest by their silence.

        Among the rest, topics that have stopped alternate with those never heard live, which may be many.
        """
        since = found.watch.now_ms - int(seconds * 1000)
        recent = await self._records.topics_heard_after(since) if seconds else ()
        live = set(await self._records.live_topics())
        wanted = {topic for topic in found.topics if self._reports(topic)} - (live & set(recent))
        ordered = list(filter(wanted.__contains__, await self._records.topics()))
        stopped = [topic for topic in ordered if topic in live]
        unheard = [topic for topic in ordered if topic not in live] + sorted(wanted.difference(ordered))
        first = await self._in_trouble(found.watch, stopped, unheard)
        rest = filter(None, chain(*zip_longest(stopped, unheard)))
        return Found(found.watch, list(dict.fromkeys(chain(first, rest))), by_silence=True)

    async def _in_trouble(self, watch: Watch, stopped: list[str], unheard: list[str]) -> list[str]:
        recent = set(await self._records.topics_heard_after(watch.now_ms - SHORTEST_SILENCE_MS))
        silent = [topic for topic in stopped if topic not in recent][:_MOST_EXAMINED]
        wills = [topic for topic in (*stopped, *unheard) if _WILL.search(topic)][:_MOST_EXAMINED]
        overdue = []
        for at in range(0, len(silent), _SLICE):
            records = await self._records.of(silent[at : at + _SLICE], history=True)
            overdue += [record.topic for record in records if record.is_overdue(watch)]
        offline = [each.topic for each in await self._records.of(wills, history=False) if each.says_offline]
        return list(filter(None, chain(*zip_longest(overdue, offline))))

    async def known(self, topics: list[str], *, history: bool = False) -> list[Known]:
        """Of topics that `find` gave."""
        return [
            Known(self._readable(record), self._directory.entities(record.topic))
            for record in await self._records.of(topics, history=history)
        ]

    async def samples(self, topic_filter: str, limit: int) -> list[tuple[str, str]]:
        """Recent whole text payloads with their topics, masked, newest first.

        Each topic gives one before any gives a second. A retained one, whose age is unknown, comes last.
        """
        if limit < 1 or not is_well_formed(topic_filter) or not self.read.meets(topic_filter):
            return []
        matching = under(topic_filter, reversed(await self._records.topics()))
        wanted = (each for each in matching if each == topic_filter or not is_discovery(each))
        topics = list(islice(filter(self.read.__contains__, wanted), _MOST_SAMPLED_TOPICS))
        records = await self._records.of(topics, history=True)
        rounds = zip_longest(*map(_whole_texts, records))
        chosen = islice(
            chain.from_iterable(sorted(filter(None, each), reverse=True) for each in rounds), limit
        )
        mask, newest_first = self._redactor, sorted(chosen, reverse=True)
        return [(mask.text(topic), mask.under(topic, text)) for _, _, topic, text in newest_first]

    def _readable(self, record: Record) -> Record:
        """Masked once more, since what is stored may predate a secret that is known now."""
        if record.topic not in self.read:
            return Record(record.topic, None, None, [])

        def masked(reading: Reading) -> Reading:
            return replace(reading, text=self._redactor.under(record.topic, reading.text))

        live, retained = (each and masked(each) for each in (record.live, record.retained))
        return Record(record.topic, live, retained, list(map(masked, record.earlier)))

    def _reports(self, topic: str) -> bool:
        """Nobody expects a command topic or a discovery message to be heard again."""
        entities = self._directory.entities(topic)
        if entities:
            return any(entity.topic for entity in entities)
        return not is_discovery(topic) and not topic.endswith(("/set", "/get"))


def _whole_texts(record: Record) -> list[tuple[int, int, str, str]]:
    """Each with what orders it: its time, and its place among those of the same millisecond."""
    timed = [(each.ms, each) for each in record.heard]
    if record.retained and all(each.content != record.retained.content for each in record.heard):
        timed.append((0, record.retained))
    return [(ms, -at, record.topic, each.text) for at, (ms, each) in enumerate(timed) if each.kind == "text"]
