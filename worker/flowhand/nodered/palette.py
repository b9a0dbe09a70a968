"""The palette of the configured Node-RED."""

import asyncio
from collections.abc import Awaitable
from typing import Any

from flowhand.errors import Failure
from flowhand.flows.palette import Palette, stock_palette
from flowhand.nodered.admin import NodeRed, NodeSet


class LivePalette:
    """Each call asks what is installed, which is cheap. The definitions are read only when that changed."""

    def __init__(self, nodered: NodeRed) -> None:
        self._nodered = nodered
        self._lock = asyncio.Lock()
        self._palette: Palette | None = None
        self._node_sets: tuple[NodeSet, ...] = ()
        self._settings: dict[str, Any] | None = None

    async def get(self) -> Palette:
        """The stock palette when no Node-RED is configured."""
        if not self._nodered.configured:
            return stock_palette()
        node_sets = await self._nodered.node_sets()
        async with self._lock:
            known = self._palette if node_sets == self._node_sets else None
            if known and self._settings is not None:
                return known
            settings = await _if_given(self._nodered.settings())
            if known and settings is None:
                return known
            usable = {name: found.module for found in node_sets if found.usable for name in found.types}
            html, catalogs = await self._nodered.nodes_html(), await _if_given(self._nodered.catalogs())
            self._palette = await asyncio.to_thread(Palette.read, usable, html, settings, catalogs)
            self._node_sets, self._settings = node_sets, settings
            return self._palette


async def _if_given(answer: Awaitable[dict[str, Any]]) -> dict[str, Any] | None:
    """A login may read nodes and not settings. It then goes without the defaults that come from them."""
    try:
        return await answer
    except Failure:
        return None
