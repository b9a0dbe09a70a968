"""The palette of the configured Node-RED."""

import asyncio

from flowhand.flows.palette import Palette, stock_palette
from flowhand.nodered.admin import NodeRed, NodeSet


class LivePalette:
    """Each call asks what is installed, which is cheap. The definitions are read only when that changed."""

    def __init__(self, nodered: NodeRed) -> None:
        self._nodered = nodered
        self._lock = asyncio.Lock()
        self._known: tuple[tuple[NodeSet, ...], Palette] | None = None

    async def get(self) -> Palette:
        """The stock palette when no Node-RED is configured."""
        if not self._nodered.configured:
            return stock_palette()
        node_sets = await self._nodered.node_sets()
        async with self._lock:
            if self._known is None or self._known[0] != node_sets:
                usable = {name: found.module for found in node_sets if found.usable for name in found.types}
                html = await self._nodered.nodes_html()
                self._known = node_sets, await asyncio.to_thread(Palette.read, usable, html)
            return self._known[1]
