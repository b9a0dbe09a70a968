"""Judges a deploy by what the runtime says in the seconds after it."""

import asyncio
import contextlib
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from flowhand.errors import Failure
from flowhand.flows.diff import Patch
from flowhand.flows.export import Node
from flowhand.flows.graph import Graph, id_of, subflow_of
from flowhand.nodered.admin import NodeRed
from flowhand.nodered.comms import Comms
from flowhand.nodered.notices import Deployed, NodeError, NodeStatus, Notice, RuntimeState

# A function's modules are installed before its flow starts.
START_SECONDS = 90
_QUIET_SECONDS = 2
# /comms sends in batches, 50 ms apart.
_CATCH_UP_SECONDS = 0.15

_CONNECTION = re.compile(
    r"\bE(?:CONN[A-Z]+|TIMEDOUT|NOTFOUND|HOST[A-Z]+|NET[A-Z]+|AI_AGAIN|PIPE)\b"
    r"|(?i:connect(?:ion)?[ .-](?:fail|error|refused|reset|lost|closed|time)|(?:to|not|n't) connect"
    r"|disconnected|\btimed? ?out\b|no.response|unreachable|socket hang up|port not open|\boffline\b"
    r"|fetch failed|no ?connection|no credentials provided|invalid server config)"
)
_BUG = re.compile(r"\b(?:Type|Reference|Syntax|Range)Error\b")


def is_connection_error(text: str) -> bool:
    """A device that is switched off is no fault of the flow."""
    return bool(_CONNECTION.search(text[:1000])) and not _BUG.search(text[:1000])


def touched_ids(patch: Patch, nodes: Sequence[Node]) -> set[str]:
    """With the nodes that use a touched config node or subflow. A tab does not stand for its members."""
    graph = Graph(nodes)
    own = {step.id for step in patch.steps if not step.only_moves} - graph.tabs.keys()
    return own | {
        key
        for key, node in graph.by_id.items()
        if subflow_of(node) in own or any(id_of(config) in own for config in graph.configs_of(node))
    }


@dataclass
class Sighting:
    """What was seen of a deploy. Its texts are not masked."""

    touched: set[str]
    # The runtime's reason for not starting.
    stopped: RuntimeState | None = None
    down: bool = False
    # Part of the watch was missed.
    partial: bool = False
    # By node: errors that count against the change, and those that are only reported.
    faults: dict[str, NodeError] = field(default_factory=dict)
    others: dict[str, NodeError] = field(default_factory=dict)
    unwell: dict[str, NodeStatus] = field(default_factory=dict)

    def note(self, error: NodeError) -> None:
        if error.warning:
            return
        ours = not self.touched.isdisjoint((error.node_id, error.alias, *error.path))
        found = self.faults if ours and not is_connection_error(error.text) else self.others
        found.setdefault(error.node_id, error)


class Watch:
    def __init__(self, nodered: NodeRed, comms: Comms | None, sighting: Sighting, seconds: float) -> None:
        self._nodered, self._comms, self._sighting, self._seconds = nodered, comms, sighting, seconds
        # Errors from before the restart are those of the old flow, perhaps the very ones being repaired.
        self._restarted = False

    async def run(self, rev: str | None) -> None:
        """`rev` is that of a deploy made since `/comms` was opened, or "" if it gave none."""
        sighting, self._restarted = self._sighting, rev is None
        try:
            if self._comms:
                await self._follow(self._comms, rev)
                return
            await asyncio.sleep(self._seconds)
        except Failure:
            sighting.partial = self._restarted = True
            # Only /comms tells whether the flows have started, so a lost connection is made again.
            with contextlib.suppress(Failure):
                async with self._nodered.comms(_QUIET_SECONDS) as comms:
                    await self._follow(comms, None)
                    return
        if (state := await self._state()) == "stop":
            sighting.stopped = RuntimeState(state)

    async def _follow(self, comms: Comms, rev: str | None) -> None:
        sighting = self._sighting
        if not await self._started(comms, rev):
            sighting.stopped = None if sighting.down else comms.state
            return
        await self._listen(comms, self._seconds)
        # A runtime that hangs says nothing, and keeps its websocket open.
        if sighting.stopped or sighting.faults or await self._state() is None:
            return
        # If Node-RED or this worker stood still, the time ran out with errors still on their way.
        await self._listen(comms, _CATCH_UP_SECONDS)
        sighting.unwell = {
            key: status
            for key, status in comms.statuses.items()
            if key in sighting.touched and status.fill in ("red", "yellow")
        }

    async def _listen(self, comms: Comms, seconds: float) -> None:
        end = time.monotonic() + seconds
        while not self._sighting.faults and (left := end - time.monotonic()) > 0:
            await self._next(comms, left)
            if comms.state.error and not comms.state.running:
                self._sighting.stopped = comms.state
                return

    async def _started(self, comms: Comms, rev: str | None) -> bool:
        end, deployed = time.monotonic() + START_SECONDS, rev is None
        while not (deployed and (comms.state.running or comms.state.error)):
            notice = await self._next(comms, _QUIET_SECONDS)
            if isinstance(notice, Deployed) and not deployed:
                deployed = rev in ("", notice.rev)
                if not deployed:  # Somebody else's, just ahead of this one.
                    self._restarted = False
                    self._sighting.faults.clear()
            if (notice is None and await self._state() is None) or time.monotonic() > end:
                break
        return comms.state.running and not self._sighting.down

    async def _next(self, comms: Comms, seconds: float) -> Notice | None:
        try:
            async with asyncio.timeout(seconds):
                notice = await anext(comms)
        except TimeoutError:
            return None
        if isinstance(notice, RuntimeState):
            self._restarted = True
        elif isinstance(notice, NodeError) and self._restarted:
            self._sighting.note(notice)
        return notice

    async def _state(self) -> str | None:
        try:
            return await self._nodered.state()
        except Failure:
            self._sighting.down = True
            return None
