"""How a kind of step is declared, and what it is told when it draws its nodes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from flowhand.flows.export import Node

if TYPE_CHECKING:
    from flowhand.flows.sketch.steps import Place, Step

Group = Literal["Starts", "Filters", "Timers and memory", "Values", "Outputs", "Other"]
Per = Literal["device", "topic", "all"]
# What a node does for its step. The step's main node has none.
Role = Literal[
    "",
    "message",  # Sets what the step sends, and where to.
    "button",  # Runs a schedule by hand.
    "listen",  # Hears a topic.
    "store",  # Keeps a topic's latest message, and names its device.
    "pick",  # Takes one topic out of a wider wildcard.
    "live",  # Drops a retained message.
    "test",
    "take",
    "fetched",  # Drops the reply to a request that failed.
    "no_reset",  # Marks a message as no reset, before a step that can be reset.
    "order",  # A junction that lengthens a way, so that its messages overtake no others.
    "devices",  # Repeats a message for each device.
    "answer",  # Says OK to a caller that no step answers.
    "status",  # With "connection": tells timers whether the broker is connected.
    "connection",
    "broker",
]

CONDITION = "topic? state? field? is? value? upper? minus? not? devices? all? any? stale?"


@dataclass(frozen=True)
class Setting:
    """What the rest of the sketch means for one step."""

    # The step's key in flow context.
    key: str = ""
    per: Per = "all"
    # The outputs that feed something.
    used: frozenset[int] = frozenset({0})
    # The `do` of each step that its messages may reach.
    leads_to: frozenset[str] = frozenset()
    # The topic of each start whose messages may reach it, or "" for a start that has none.
    topics: tuple[str, ...] = ()
    is_reset: bool = False
    # Whether no stock switch may hold its messages up. See `ordering.py`.
    in_order: bool = False
    # The context keys of the timers and latches, by their ids.
    flags: Mapping[str, str] = field(default_factory=dict)
    zone: str = "UTC"
    place: "Place | None" = None


@dataclass(frozen=True)
class Kind:
    name: str
    group: Group
    # Its properties, with a question mark after each that may be left out.
    signature: str
    # Its line in the description of `build-flow`.
    says: str
    # Nodes in a row, with no ids or wires. The last one's outputs are the step's. Each may have a `role`.
    draw: "Callable[[Step, Setting], list[Node]]"
    # Raises `ValueError` for a step that its signature allows and that cannot work.
    check: "Callable[[Step], object] | None" = None
    # A bare `else` goes on with its second output.
    forks: bool = False
    # A `reset` step may name it.
    resets: bool = False
    # Whether it takes each message for an event, or follows a state, which a retained message tells too.
    hears: Literal["events", "states", ""] = ""
    # What it keeps apart by default.
    per: Per = "device"
    # What it holds in context.
    keeps: Literal["timer", "state", "count", "readings", ""] = ""
    needs_number: bool = False

    @property
    def takes(self) -> tuple[str, ...]:
        return tuple(self.signature.replace("?", "").split())

    @property
    def needs(self) -> tuple[str, ...]:
        return tuple(name for name in self.signature.split() if not name.endswith("?"))

    @property
    def has_condition(self) -> bool:
        return self.signature.startswith(CONDITION)

    @property
    def line(self) -> str:
        takes = ", ".join(self.signature.replace(CONDITION, "CONDITION").split())
        return self.name + (f"({takes})" if takes else "") + (f": {self.says}" if self.says else "")
