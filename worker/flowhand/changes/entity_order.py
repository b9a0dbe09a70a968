"""Carries out an approved order through Node-RED's own connection to Home Assistant.

The package has no route that calls an action. So a tab with an action node is added, its inject node is
pressed once, and the tab is removed. It does nothing by itself, so a dead worker's only waits to be swept up.
"""

import asyncio
import contextlib
import json
from collections.abc import Sequence
from typing import Any

import structlog

from flowhand.changes.ledger import Ledger
from flowhand.changes.vetting import obstacle
from flowhand.errors import Failure
from flowhand.flows.connectors.home_assistant import action_node
from flowhand.flows.export import Node
from flowhand.nodered import passing_tab
from flowhand.nodered.admin import NodeRed
from flowhand.nodered.comms import Comms
from flowhand.nodered.notices import Deployed, NodeError, NodeStatus
from flowhand.protocol.ids import new_id
from flowhand.settings import Settings
from flowhand.store.client import Store
from flowhand.store.lease import Lease

log = structlog.get_logger()

_POLL_SECONDS = 0.1
_REMOVE_SECONDS = 1.5


class EntityOrders:
    def __init__(self, nodered: NodeRed, store: Store, settings: Settings) -> None:
        self._nodered, self._store, self._settings = nodered, store, settings

    async def send(self, order: dict[str, Any]) -> tuple[str, str | Failure]:
        """`done`, `refused`, `unsent` or `unconfirmed`, with the cause, which is not masked."""
        key, lock = f"{passing_tab.PREFIX}{new_id()[:12]}", self._lock()
        outcome: tuple[str, str | Failure] = "unsent", Failure("timeout", "home.order.late")
        async with contextlib.AsyncExitStack() as stack:
            try:
                async with asyncio.timeout(self._settings.tool_timeout_seconds):
                    await stack.enter_async_context(lock.held(_POLL_SECONDS))
                    comms = await stack.enter_async_context(self._nodered.comms())
                    await self._require_deployable(comms)
                    stack.push_async_callback(self._remove_soon)
                    await passing_tab.add(self._nodered, _nodes(key, order))
                    while not isinstance(await anext(comms), Deployed):
                        pass
                    # A worker that froze must not unlock a door when it wakes.
                    if await Ledger(self._store).now_ms() <= order["latest_ms"] and lock.is_held:
                        outcome = "unconfirmed", Failure("timeout", "home.order.silent")
                        await self._nodered.inject(f"{key}-start")
                        outcome = await _result(comms, key)
            except TimeoutError:
                pass
            except Failure as failure:
                outcome = outcome[0], failure
        return outcome

    async def keep_sweeping(self) -> None:
        """Removes the tab of a worker that died, or of a request that reached Node-RED late."""
        while True:
            with contextlib.suppress(Failure):
                if await passing_tab.present(self._nodered):
                    async with self._lock().held(_POLL_SECONDS), self._nodered.comms() as comms:
                        await self._require_deployable(comms)
                        await self._remove()
            await asyncio.sleep(self._settings.lease_seconds)

    def _lock(self) -> Lease:
        return Lease(self._store, self._store.keys.deploy_lock, self._settings.lease_seconds)

    async def _require_deployable(self, comms: Comms) -> None:
        """Any deploy would end safe mode, and an unfinished one relies on the flows' `rev`."""
        if cause := obstacle(comms.state):
            raise cause
        if await Ledger(self._store).deploying():
            raise Failure("conflict", "changes.busy")

    async def _remove_soon(self) -> None:
        try:
            async with asyncio.timeout(_REMOVE_SECONDS):
                await self._remove()
        except (Failure, TimeoutError):
            log.warning("an order's tab is left for the next sweep")

    async def _remove(self) -> None:
        for tab in await passing_tab.present(self._nodered):
            await passing_tab.remove(self._nodered, tab)


def _nodes(key: str, order: dict[str, Any]) -> Sequence[Node]:
    """The data comes as the payload, where nothing reads it as a template."""
    start = {"id": f"{key}-start", "type": "inject", "once": False, "props": [{"p": "payload"}]}
    data = {"payload": json.dumps(order["data"]), "payloadType": "json"}
    call = action_node(order["server"], order["action"], "payload", entities=order["entities"])
    return [
        start | data | {"x": 120, "y": 60, "wires": [[key]]},
        call | {"id": key, "x": 360, "y": 60, "wires": [[]]},
    ]


async def _result(comms: Comms, key: str) -> tuple[str, str]:
    while True:
        match await anext(comms):
            case NodeStatus(node_id=node, fill="green") if node == key:
                return "done", ""
            case NodeError(node_id=node, text=text, warning=False) if node == key:
                if text.startswith("NoConnectionError"):
                    return "unsent", text
                is_refusal = text.startswith("HomeAssistantError") and "connection" not in text.lower()
                return "refused" if is_refusal else "unconfirmed", text
