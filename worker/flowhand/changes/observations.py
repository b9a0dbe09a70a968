"""The latest errors and debug output of each node. `/comms` replays neither, so one worker keeps them."""

import asyncio
import contextlib
import json
import time
from collections import deque
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import structlog

from flowhand.backoff import Backoff
from flowhand.errors import Failure
from flowhand.flows.key_settings import clip
from flowhand.nodered.admin import NodeRed
from flowhand.nodered.comms import Comms
from flowhand.nodered.notices import DebugOutput, Deployed, NodeError
from flowhand.redaction import Redactor
from flowhand.store.client import Store, Write, persist
from flowhand.store.lease import Lease

log = structlog.get_logger()

KEPT_SECONDS = 86_400
MOST_NODES = 500
LINES_A_NODE = 3
_LINE_CHARS = 400
_WRITE_EVERY_SECONDS = 0.25
# The field that holds the time of the last deploy. The others are `error:<id>` and `debug:<id>`.
_DEPLOYED = "deployed"


@dataclass(frozen=True)
class Observed:
    """Each record has `nodeId`, `alias`, `path`, `count` and `lines`: `{time, text}`, the newest last."""

    errors: list[dict[str, Any]]
    debug: list[dict[str, Any]]
    deployed_at: float


class Observations:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def stored(self) -> dict[str, Any]:
        found: Any = await persist(partial(self._store.redis.hgetall, self._store.keys.observed))
        return {name.decode(): json.loads(value) for name, value in found.items()}

    async def read(self) -> Observed:
        stored, oldest = await self.stored(), time.time() - KEPT_SECONDS
        deployed_at = stored.pop(_DEPLOYED, 0)
        recent = sorted(stored.items(), key=lambda item: -_last_seen(item[1]))
        errors, debug = (
            [record for name, record in recent if name.startswith(kind) and _last_seen(record) > oldest]
            for kind in ("error:", "debug:")
        )
        return Observed(errors, debug, deployed_at)

    async def errors_since(self, milliseconds: int) -> list[NodeError]:
        return [
            NodeError(found["nodeId"], tuple(found["path"]), "", "", line["text"], alias=found["alias"])
            for found in (await self.read()).errors
            for line in found["lines"]
            if line["time"] * 1000 >= milliseconds and not line.get("warning")
        ]


@dataclass
class _Heard:
    """What a node has said since the last write. Of a flood, only the end is masked and kept."""

    count: int = 0
    last: deque[tuple[float, NodeError | DebugOutput]] = field(
        default_factory=lambda: deque(maxlen=LINES_A_NODE)
    )


class Observer:
    """While it runs, this worker follows `/comms` whenever no other does."""

    def __init__(self, nodered: NodeRed, store: Store, redactor: Redactor, lease_seconds: float) -> None:
        self._nodered, self._store, self._redactor = nodered, store, redactor
        self._lock = Lease(store, store.keys.observer, lease_seconds)
        self._ask_every = min(1, lease_seconds / 4)
        self._heard: dict[str, _Heard] = {}
        self._deployed_at: float | None = None
        self._news = asyncio.Event()

    async def run(self) -> None:
        while True:
            try:
                async with self._lock.held(self._ask_every), asyncio.TaskGroup() as tasks:
                    listening = tasks.create_task(self._keep_listening())
                    await self._keep_writing()
                    listening.cancel()
            except Exception:
                log.exception("following Node-RED's debug output failed")
                await asyncio.sleep(5)

    async def _keep_listening(self) -> None:
        backoff = Backoff(first=0.2, ceiling=5)
        while True:
            with contextlib.suppress(Failure):
                async with self._nodered.comms() as comms:
                    backoff.reset()
                    await self._listen(comms)
            await backoff.pause()

    async def _listen(self, comms: Comms) -> None:
        stopped_at = time.time()
        async for notice in comms:
            if isinstance(notice, NodeError | DebugOutput):
                name = f"{'error' if isinstance(notice, NodeError) else 'debug'}:{notice.node_id!a}"
                if name in self._heard or len(self._heard) < MOST_NODES:
                    heard = self._heard.setdefault(name, _Heard())
                    heard.count += 1
                    heard.last.append((time.time(), notice))
                    self._news.set()
            elif isinstance(notice, Deployed):
                # It is announced after the start, and so after the new flows' first errors.
                self._deployed_at = stopped_at
                self._news.set()
            elif notice is comms.state and not comms.state.running:
                stopped_at = time.time()

    async def _keep_writing(self) -> None:
        """Returns when another worker has taken over."""
        records = await Observations(self._store).stored()
        records.pop(_DEPLOYED, None)
        while True:
            await self._news.wait()
            if not await persist(self._lock.take):
                self._heard = {}
                return
            self._news.clear()
            heard, self._heard = self._heard, {}
            fresh = await asyncio.to_thread(self._merged, heard, records)
            await persist(partial(self._store.apply, self._writes(fresh, records)))
            await asyncio.sleep(_WRITE_EVERY_SECONDS)

    def _writes(self, fresh: dict[str, Any], records: dict[str, Any]) -> list[Write]:
        key, oldest = self._store.keys.observed, time.time() - KEPT_SECONDS
        records |= fresh
        by_age = sorted(records, key=lambda name: -_last_seen(records[name]))
        stale = [n for at, n in enumerate(by_age) if at >= MOST_NODES or _last_seen(records[n]) < oldest]
        for name in stale:
            del records[name]
        values = fresh | ({_DEPLOYED: self._deployed_at} if self._deployed_at else {})
        return [
            *(Write("HSET", key, (name, json.dumps(value))) for name, value in values.items()),
            *(Write("HDEL", key, (name,)) for name in stale),
            Write("EXPIRE", key, (KEPT_SECONDS,)),
        ]

    def _merged(self, heard: dict[str, _Heard], records: dict[str, Any]) -> dict[str, Any]:
        fresh = {}
        for name, news in heard.items():
            known, notice = records.get(name, {"count": 0, "lines": []}), news.last[-1][1]
            fresh[name] = {
                "nodeId": notice.node_id,
                "alias": notice.alias,
                "path": notice.path,
                "count": known["count"] + news.count,
                "lines": [*known["lines"], *(self._line(*each) for each in news.last)][-LINES_A_NODE:],
            }
        return fresh

    def _line(self, when: float, notice: NodeError | DebugOutput) -> dict[str, Any]:
        text, more = notice.text[: 10 * _LINE_CHARS], dict[str, Any]()
        if isinstance(notice, NodeError):
            more = {"warning": True} if notice.warning else {}
        else:
            # A bare value is known for a secret only by where it came from.
            for source in (notice.property, notice.topic):
                text = self._redactor.under(source, text)
            more = {"topic": clip(self._redactor.text(notice.topic[:1000]), 100)} if notice.topic else {}
            more["format"] = notice.format[:30]
        return {"time": when, "text": clip(self._redactor.text(text), _LINE_CHARS), **more}


def _last_seen(record: dict[str, Any]) -> float:
    return float(record["lines"][-1]["time"])
