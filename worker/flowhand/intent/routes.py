"""The ways that a turn can go. Each has one handler in `assistant/handlers/`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from flowhand.errors import Failure
from flowhand.intent.commands import DecisionCommand, ToolCommand
from flowhand.intent.plan import Plan
from flowhand.intent.rearranging import Rearrangement
from flowhand.memory.history import FlowRequest
from flowhand.typed.subschemas import Schema


@dataclass(frozen=True)
class Lookups:
    """What is read before the model is asked, as far as the profile allows."""

    # Whether the message is searched for the names and ids of flows and nodes.
    names: bool = False
    # Tools that keywords or the request ask for.
    tools: tuple[str, ...] = ()
    # The flow under discussion, or else the list of flows.
    flow: bool = False
    listing: bool = False
    nodes: bool = False
    diagnosis: bool = False
    # The arguments of `read-topic`.
    devices: Mapping[str, Any] | None = None


@dataclass(frozen=True, kw_only=True)
class _Route:
    plan: Plan
    lookups: Lookups = field(default_factory=Lookups)
    # A small model is asked to choose a tool only then, since that is a further slow request.
    may_need_tool: bool = False
    # The message's words that point at devices, which "turn it off" will mean in the next turn.
    device_words: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Refuse(_Route):
    """A command that cannot be read."""

    failure: Failure


@dataclass(frozen=True, kw_only=True)
class Decide(_Route):
    """`/approve`, `/reject` or `/undo`."""

    command: DecisionCommand


@dataclass(frozen=True, kw_only=True)
class RunTool(_Route):
    """`@tools:`."""

    command: ToolCommand


@dataclass(frozen=True, kw_only=True)
class AnswerTyped(_Route):
    """A request with a `responseSchema`."""

    schema: Schema | bool


@dataclass(frozen=True, kw_only=True)
class Build(_Route):
    """A request for a new flow or a change, or an answer or amendment that goes on with one."""

    request: FlowRequest
    # For a guided model: what the request wants tidied, grouped, moved or renamed.
    rearrangement: Rearrangement | None = None


@dataclass(frozen=True, kw_only=True)
class OrderDevice(_Route):
    """A command to a device, for now."""

    order: str


@dataclass(frozen=True, kw_only=True)
class Answer(_Route):
    """Anything else."""


Route = Refuse | Decide | RunTool | AnswerTyped | Build | OrderDevice | Answer
