"""What a rearrangement gives."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from flowhand.flows.export import Node


@dataclass(frozen=True)
class Arranged:
    # The whole configuration.
    nodes: list[Node]
    # Masked phrases, each of which becomes a sentence of the proposal.
    told: Sequence[str]
    # The tabs and subflows that it changes or makes.
    homes: Sequence[str]
    # The nodes that go on under a new id, which Node-RED gives none of their credentials.
    replaced: Collection[str] = ()
