"""Node-RED's Admin API."""

import asyncio
import json
import math
import time
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Any, Literal, Self, TypeVar
from urllib.parse import quote

from flowhand.errors import Failure
from flowhand.flows.export import Node
from flowhand.flows.graph import Graph
from flowhand.flows.restarts import DeployType
from flowhand.locales.tags import ENGLISH
from flowhand.nodered.comms import Comms, open_comms
from flowhand.nodered.connection import Connection, NoAnswer, Reply
from flowhand.nodered.help_text import help_texts
from flowhand.nodered.notices import NodeStatus, RuntimeState
from flowhand.nodered.shared_call import SharedCall
from flowhand.settings import Settings
from flowhand.store.client import Store

T = TypeVar("T")

DEPLOY_SECONDS = 60.0
ALIVE_SECONDS = 8.0
_COMMS_SECONDS = 3
_V2 = {"Node-RED-API-Version": "v2"}


class DeployUnknown(Failure):
    """The flows were sent, and may have been saved, or may yet be at any time at which their `rev` fits."""


@dataclass(frozen=True, slots=True)
class Flows:
    rev: str
    nodes: list[Node]


@dataclass(frozen=True, slots=True)
class NodeSet:
    """The node types of one file of an installed package."""

    id: str
    module: str
    version: str
    types: tuple[str, ...]
    enabled: bool
    # Why it did not load.
    error: str | None

    @property
    def usable(self) -> bool:
        return self.enabled and not self.error


class NodeRed:
    """Every method raises `Failure`. With a `store`, the pool's workers share one login."""

    def __init__(self, settings: Settings, store: Store | None = None) -> None:
        self._settings, self._store = settings, store
        self._opened: Connection | None = None
        self._graph, self._graph_tag, self._graph_read = Graph([]), "", -math.inf
        self._graph_refresh = SharedCall(self._refresh_graph)
        self._palette: tuple[NodeSet, ...] = ()
        self._palette_lock = asyncio.Lock()
        # The HTML is megabytes for each language, so only its help texts are kept.
        self._help: dict[str, dict[str, str]] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._graph_refresh.cancel()
        if self._opened:
            await self._opened.close()
            self._opened = None

    @property
    def configured(self) -> bool:
        return bool(self._settings.nodered_url)

    @property
    def _connection(self) -> Connection:
        if not (url := self._settings.nodered_url):
            raise Failure("tool_failed", "nodered.not_configured")
        self._opened = self._opened or Connection(url, self._settings, self._store)
        return self._opened

    async def flows(self) -> Flows:
        """The deployed flows, as the caller's own copy."""
        return await self._flows_in(await self._connection.request("GET", "/flows", _V2))

    async def graph(self, max_age: float = 0) -> Graph:
        """The deployed flows, shared and read-only. While they are unchanged, they are not sent again."""
        if time.monotonic() - self._graph_read >= max_age:
            await self._graph_refresh()
        return self._graph

    async def state(self) -> str:
        """Whether the flows run: "start", "stop" or "safe". It is also the quickest sign of life."""
        reply = await self._connection.request("GET", "/flows/state", timeout=ALIVE_SECONDS)
        return str(self._read(reply, "/flows/state", dict).get("state"))

    async def runtime(self) -> tuple[RuntimeState, dict[str, NodeStatus] | None]:
        """The state with its cause, and the nodes' statuses. Without `/comms`, the bare state and None."""
        try:
            async with self.comms(_COMMS_SECONDS) as comms:
                return comms.state, comms.statuses
        except Failure:
            return RuntimeState(await self.state()), None

    async def may_have_credentials(self, node_type: str, node_id: str) -> bool:
        """True also when it cannot be told, as without the editor."""
        parts = (quote(part, safe="", errors="replace") for part in ("-".join(node_type.split()), node_id))
        try:
            return any((await self._get("/credentials/" + "/".join(parts), dict)).values())
        except Failure:
            return True

    async def settings(self) -> dict[str, Any]:
        return await self._get("/settings", dict)

    async def diagnostics(self) -> dict[str, Any]:
        reply = await self._connection.request("GET", "/diagnostics")
        if reply.status == 403:
            raise self._connection.failure("nodered.diagnostics_off")
        return self._read(reply, "/diagnostics", dict)

    async def context(self, scope: Literal["global", "flow", "node"], id: str = "") -> dict[str, Any]:
        """`{store: {key: {"msg", "format"}}}`, where `msg` is display text cut at 1,000 characters."""
        segment = quote(id, safe="", errors="replace")
        # No node has the id "..", which would name another path.
        if scope != "global" and not segment.strip("."):
            return {}
        return await self._get(
            "/context/global" if scope == "global" else f"/context/{scope}/{segment}", dict
        )

    async def node_sets(self) -> tuple[NodeSet, ...]:
        """What is installed. `tab`, `group`, `junction` and subflows are in no set."""
        return tuple(
            NodeSet(
                id=str(entry.get("id")),
                module=str(entry.get("module")),
                version=str(entry.get("version", "")),
                types=tuple(map(str, entry.get("types") or ())),
                enabled=bool(entry.get("enabled")),
                # A thrown `Error` arrives as `{}`.
                error=None if entry.get("err") is None else str(entry["err"] or "failed to load"),
            )
            for entry in await self._get("/nodes", list)
            if isinstance(entry, dict)
        )

    async def nodes_html(self, language: str = ENGLISH) -> str:
        """The editor's definitions of all types."""
        headers = {"Accept": "text/html", "Accept-Language": quote(language, errors="replace")}
        reply = await self._connection.request("GET", "/nodes", headers)
        if reply.status != 200:
            raise self._connection.unexpected(reply, "/nodes")
        return reply.body.decode(errors="replace")

    async def catalogs(self) -> dict[str, Any]:
        """The English texts of each contributed node set's editor, by the set's id."""
        return await self._get("/nodes/messages?lng=en-US", dict)

    async def example_library(self, path: str) -> list[Any]:
        """A folder of the packages' examples, as names of folders and `{"fn": name}`, or a flow's nodes."""
        reply = await self._connection.request("GET", f"/library/examples/flows/{quote(path)}")
        return answer if reply.status == 200 and isinstance(answer := reply.json(), list) else []

    async def help_texts(self, language: str) -> dict[str, str]:
        """Plain text by type, shared and read-only. It is in English where a node has no translation."""
        palette = await self.node_sets()
        async with self._palette_lock:
            if palette != self._palette:
                self._palette, self._help = palette, {}
            if language not in self._help:
                self._help[language] = await asyncio.to_thread(help_texts, await self.nodes_html(language))
            return self._help[language]

    async def deploy(
        self, nodes: Sequence[Node], rev: str, timeout: float = DEPLOY_SECONDS, kind: DeployType = "flows"
    ) -> str | None:
        """Replace all flows, restart only what `kind` says, and return the new `rev` if one is given.

        Success means saved, not started: watch `comms()`. A deploy also ends safe mode, so look there first.
        After any `Failure` but `DeployUnknown`, nothing was changed. Its code is `conflict` for a stale
        `rev`, `too_large`, `invalid_flow` for Node-RED's refusal, or else `tool_failed`.
        """
        connection = self._connection
        body = json.dumps({"rev": rev, "flows": list(nodes)}, separators=(",", ":")).encode()
        headers = _V2 | {"Node-RED-Deployment-Type": kind, "Content-Type": "application/json"}
        unknown = DeployUnknown("timeout", "nodered.deploy_unknown", url=connection.root)
        try:
            reply = await connection.request("POST", "/flows", headers, body, timeout)
        except NoAnswer:
            raise unknown from None
        finally:
            self._graph_read = -math.inf
        answer = reply.json()
        if reply.status == 200 and isinstance(answer, dict):
            return answer["rev"] if isinstance(answer.get("rev"), str) else None
        if reply.status == 409:
            raise Failure("conflict", "nodered.deploy_conflict")
        if reply.status == 413:
            raise Failure("too_large", "nodered.deploy_too_large", kilobytes=len(body) // 1000)
        # A proxy's error says nothing of what Node-RED did, and Node-RED's own 500 can follow the save.
        if reply.status >= 500 or reply.status < 300:
            raise unknown
        if reply.status == 400 and isinstance(answer, dict):
            cause = answer.get("message") or answer.get("code")
            raise Failure("invalid_flow", "nodered.deploy_refused", cause=cause)
        raise connection.unexpected(reply, "/flows")

    async def inject(self, node_id: str) -> None:
        """Press an inject node's button."""
        path = f"/inject/{quote(node_id, safe='')}"
        if (reply := await self._connection.request("POST", path)).status != 200:
            raise self._connection.unexpected(reply, path)

    def comms(self, timeout: float = 10) -> AbstractAsyncContextManager[Comms]:
        """Follow the runtime. On entry, its state and every node's status have been replayed."""
        return open_comms(self._connection, timeout)

    async def _get(self, path: str, shape: type[T]) -> T:
        return self._read(await self._connection.request("GET", path), path, shape)

    def _read(self, reply: Reply, path: str, shape: type[T]) -> T:
        if reply.status != 200 or not isinstance(answer := reply.json(), shape):
            raise self._connection.unexpected(reply, path)
        return answer

    async def _flows_in(self, reply: Reply) -> Flows:
        if reply.status == 200 and reply.body == b"null":  # As when a project cannot be opened.
            state, _ = await self.runtime()
            if state.credentials_unreadable:
                raise Failure("conflict", "changes.unreadable_credentials")
            raise Failure("conflict", "changes.not_started", cause=state.error or state.state)
        answer = self._read(reply, "/flows", dict)
        if not isinstance(answer.get("flows"), list):
            raise self._connection.unexpected(reply, "/flows")
        return Flows(str(answer.get("rev", "")), [node for node in answer["flows"] if isinstance(node, dict)])

    async def _refresh_graph(self) -> None:
        asked = time.monotonic()
        headers = _V2 | ({"If-None-Match": self._graph_tag} if self._graph_tag else {})
        reply = await self._connection.request("GET", "/flows", headers)
        if reply.status != 304:
            flows = await self._flows_in(reply)
            self._graph, self._graph_tag = Graph(flows.nodes), reply.headers.get("ETag", "")
        self._graph_read = asked
