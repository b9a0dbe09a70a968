"""Node-RED's `rev` is a hash of the flows' JSON text, so flows that are put back get their old one."""

import hashlib
import heapq
import json
import random
from collections.abc import Collection, Sequence

from flowhand.flows.export import Node
from flowhand.flows.fresh import new_id

_REORDERED_NODES = 3
_TRIES = 20


def with_another_rev(nodes: Sequence[Node], taken: Collection[str]) -> list[Node]:
    """The same flows with some properties in a random order, which changes the `rev` and restarts nothing.

    Flows with too little to reorder get an empty tab, as the editor shows one when there is none.
    """
    fullest = heapq.nlargest(_REORDERED_NODES, range(len(nodes)), key=lambda at: len(nodes[at]))
    reordered = list(nodes)
    for _ in range(_TRIES):
        for at in fullest:
            reordered[at] = dict(random.sample(list(nodes[at].items()), len(nodes[at])))
        if _rev_of(reordered) not in taken:
            return reordered
    return [*nodes, {"id": new_id(), "type": "tab", "label": "Flow 1"}]


def _rev_of(nodes: Sequence[Node]) -> str:
    """JavaScript writes a few numbers differently. Flows with those have too many orders to repeat one."""
    written = json.dumps(nodes, separators=(",", ":"), ensure_ascii=False)
    return hashlib.sha256(written.encode(errors="replace")).hexdigest()
