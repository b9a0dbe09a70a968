"""How a connector is declared."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from flowhand.flows.connectors.address import Address
from flowhand.flows.connectors.site import Site
from flowhand.flows.export import Node

if TYPE_CHECKING:
    from flowhand.flows.words.phrasing import Say

# Nodes in a row, with no ids or wires. Those with the same `shared` are one node, also across rows.
# One with `skips` is wired past so many, as a source must be where another source follows it.
# A catch or complete node has no wire to it. Its `scope` counts from its own place: -1 is the node before.
Draw = Callable[[Address, Site], list[Node]]


@dataclass(frozen=True)
class Connector:
    scheme: str
    # Its line in the description of `build-flow`.
    says: str
    # The names of the options that its addresses may have.
    options: tuple[str, ...]
    # What plain words call the place, such as "holding register 40101". It never raises.
    name: "Callable[[Address, Say], str]"
    # Gives each new value as the payload. A value that is only repeated, as at a start, has `retain`.
    listen: Draw | None = None
    # Takes the payload. The message's `topic` and `device` are still those of its source.
    send: Draw | None = None
    # For a GET `request`: makes the answer the payload, and keeps the rest of the message.
    ask: Draw | None = None
    # The parts, such as a host, that a model may not make up.
    given: Callable[[Address], Iterable[str]] = lambda _: ()
    # Whether the flow makes the place, so that "a switch" said twice is two of them.
    is_made: bool = False
    # Whether that target shows each source apart, by the message's `topic` and `field`.
    tells_apart: Callable[[Address], bool] = lambda _: False
