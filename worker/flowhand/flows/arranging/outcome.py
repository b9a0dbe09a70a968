"""What a rearrangement gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from flowhand.flows.export import Node


@dataclass(frozen=True)
class Arranged:
    # The whole configuration.
    nodes: list[Node]
    # Masked phrases, each of which becomes a sentence of the proposal.
    told: Sequence[str]
    # The tabs and subflows that it changes or makes.
    homes: Sequence[str]
    # The new id of each node that goes on under one.
    replaced: Mapping[str, str] = field(default_factory=dict)
