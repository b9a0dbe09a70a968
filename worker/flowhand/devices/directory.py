"""A worker's copy of the topics' names and of what discovery says of them. The values stay in Redis."""

import asyncio
from collections.abc import Iterable

import orjson

from flowhand.devices.entity import DEVICE_LIST, Entity, is_discovery
from flowhand.devices.records import Records, Watch
from flowhand.devices.scope import Scope
from flowhand.devices.words import WordIndex
from flowhand.flows.mqtt import has_wildcard

_SLICE = 200
# Stands for the operator among the discovery topics, none of which is empty.
_SETTINGS = ""


class Directory:
    def __init__(self, records: Records, read: Scope, write: Scope) -> None:
        self._records, self._read, self._write = records, read, write
        self._updating = asyncio.Lock()
        self._topics_version = self._announced_version = b""
        # For each discovery topic: a hash of its content, and the topics that it describes.
        self._sources: dict[str, tuple[int, set[str]]] = {}
        self._entities: dict[str, dict[str, list[Entity]]] = {}
        self._stale: set[str] = set()
        self._heard: set[str] = set()
        self.index = WordIndex()
        # A filter with no wildcard names a command topic, though nothing may ever have been sent to it.
        named = [Entity(command_topic=each) for each in write.filters if not has_wildcard(each)]
        self._announce(_SETTINGS, 0, named)

    def __contains__(self, topic: str) -> bool:
        return topic in self._heard or topic in self._entities

    @property
    def topics(self) -> set[str]:
        """Heard or announced."""
        return self._heard | self._entities.keys()

    def entities(self, topic: str) -> list[Entity]:
        """zigbee2mqtt announces its devices in both ways, and its own list says more."""
        sources = self._entities.get(topic, {})
        found: dict[str, Entity] = {}
        for source in sorted(sources, key=lambda each: (not each.endswith(DEVICE_LIST), each)):
            for entity in sources[source] if source != _SETTINGS or len(sources) == 1 else ():
                found.setdefault(entity.field or f"{entity.name}\n{entity.command_topic}", entity)
        return sorted(found.values(), key=lambda entity: entity.minor)

    async def update(self) -> Watch:
        """Only what has changed is read and indexed, in slices that let other turns go on."""
        watch = await self._records.watch()
        async with self._updating:
            if watch.topics != self._topics_version:
                heard = set(await self._records.topics())
                gone, new = self._heard - heard, set(filter(self._read.__contains__, heard - self._heard))
                self._heard -= gone
                self._heard |= new
                self._stale |= gone | new
                self._topics_version = watch.topics
            if watch.announced != self._announced_version:
                await self._read_announcements()
                self._announced_version = watch.announced
            while self._stale:
                self._index(self._stale.pop())
                if len(self._stale) % _SLICE == 1:
                    await asyncio.sleep(0)
        return watch

    async def _read_announcements(self) -> None:
        stored = await self._records.announcements()
        for source in self._sources.keys() - stored.keys() - {_SETTINGS}:
            self._announce(source, 0, ())
        for source, content in stored.items():
            if source not in self._sources or self._sources[source][0] != hash(content):
                # The watcher may have had wider filters than this worker has.
                found = (Entity(**each).within(self._read, self._write) for each in orjson.loads(content[1:]))
                self._announce(source, hash(content), filter(None, found))
                await asyncio.sleep(0)

    def _announce(self, source: str, digest: int, entities: Iterable[Entity]) -> None:
        _, before = self._sources.pop(source, (0, set()))
        for topic in before:
            del self._entities[topic][source]
            if not self._entities[topic]:
                del self._entities[topic]
        homes = set()
        for entity in entities:
            self._entities.setdefault(entity.home, {}).setdefault(source, []).append(entity)
            homes.add(entity.home)
        if homes:
            self._sources[source] = (digest, homes)
        self._stale |= before | homes

    def _index(self, topic: str) -> None:
        if topic not in self or (is_discovery(topic) and topic not in self._entities):
            self.index.put(topic, "")
            return
        labels = (
            label
            for entities in self._entities.get(topic, {}).values()
            for each in entities
            for label in (each.device, each.about, each.name, each.kind)
        )
        self.index.put(topic, " ".join([topic, *dict.fromkeys(filter(None, labels))]))
