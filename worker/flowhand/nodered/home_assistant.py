"""What node-red-contrib-home-assistant-websocket tells Node-RED's editor of Home Assistant."""

import asyncio
import contextlib
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from flowhand.errors import Failure
from flowhand.nodered.admin import NodeRed

_SECONDS = 4
_REGISTRIES = ("areas", "floors", "devices", "entityRegistry")


@dataclass(frozen=True)
class Cached:
    """The package's copy, which it keeps when the connection is lost. Nothing in it is masked."""

    is_connected: bool = False
    states: dict[str, Any] = field(default_factory=dict)
    services: dict[str, Any] = field(default_factory=dict)
    # By the names in `_REGISTRIES`. There are none without the editor.
    registries: dict[str, list[dict[str, Any]]] = field(default_factory=dict)


async def read_cached(nodered: NodeRed, server: str) -> Cached:
    """`server` is the config node's id. One that has no token, or is not deployed, gives nothing."""

    async def route(name: str, query: str = "") -> dict[str, Any]:
        with contextlib.suppress(Failure):
            path = f"/homeassistant/{name}/{quote(server, safe='', errors='replace')}{query}"
            reply = await nodered._connection.request("GET", path, timeout=_SECONDS)
            if reply.status == 200 and isinstance(answer := reply.json(), dict):
                return answer
        return {}

    async def registries() -> dict[str, list[dict[str, Any]]]:
        topics = {f"homeassistant/{name}/{server}": name for name in _REGISTRIES}
        with contextlib.suppress(Failure, TimeoutError):
            async with asyncio.timeout(_SECONDS), nodered.comms() as comms:
                found = await comms.retained(list(topics))
                return {topics[topic]: each for topic, each in found.items() if isinstance(each, list)}
        return {}

    # Home Assistant refuses a device that does not exist. Unconnected, the package says that all went well.
    probe, states, services, listed = await asyncio.gather(
        route("deviceTriggers", "?deviceId=none"), route("states"), route("services"), registries()
    )
    return Cached(probe.get("success") is False and bool(states and services), states, services, listed)
