"""What a tool is, and what it is told about its caller."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import to_json

from flowhand.errors import Failure
from flowhand.locales.locale import Locale
from flowhand.protocol.events import Problem, Proposal
from flowhand.protocol.ids import Conversation
from flowhand.queue.jobs import Origin

Parameters = TypeVar("Parameters", bound=BaseModel)
# A plugin's tool and a listed MCP tool count as ones that read: the operator has let them run unapproved.
Effect = Literal["reads", "proposes", "writes"]


def room_for(prompt_tokens: int) -> int:
    """The characters that one result may take: half a large budget, and enough for a person to read."""
    return 6400 + prompt_tokens * 3 // 2


@dataclass(frozen=True)
class ToolContext:
    """Who runs a tool. It comes from the request, never from the model."""

    conversation: Conversation
    locale: Locale
    # What "this flow" and "this node" mean.
    flow_id: str | None = None
    node_ids: tuple[str, ...] = ()
    # The editor's flow JSON, perhaps undeployed. It is read in place of the deployed flow.
    flow_data: list[Any] | dict[str, Any] | None = None
    # A silent turn writes nothing to memory.
    silent: bool = False
    # The user's profile limits recall to this conversation.
    conversation_only: bool = False
    # The queued request. A tool that runs without one can propose nothing.
    origin: Origin | None = None
    # What the user wrote in this turn, masked. A call has none.
    message: str = ""
    # The characters that one result may take. `room_for` gives them for the model's budget.
    room: int = room_for(2400)
    # Whether the message seems to amend the conversation's open proposal.
    guess: Literal["follow_up", "fresh"] | None = None
    # The message is data, so only tools that read may run.
    literal: bool = False
    # For a tool that proposes: the proposal that its caller wants replaced, and the call itself, masked.
    replaces: str | None = None
    made_by: dict[str, Any] | None = None
    # Whether the user's profile allows memory.
    has_memory: bool = True

    def share(self, part: float) -> int:
        """The characters in that part of the room."""
        return round(self.room * part)


Run = Callable[[ToolContext, dict[str, Any]], Awaitable[Any]]


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    # A JSON Schema. A list of arguments fills its properties in their order.
    parameters: Mapping[str, Any]
    # Returns text or anything that JSON can hold, and raises `Failure` to refuse.
    run: Run
    # It only reads, so that its result may be reused for a short while.
    cacheable: bool = False
    # What it may take on top of the tool timeout.
    more_seconds: float = 0
    effect: Effect = "reads"

    @property
    def definition(self) -> dict[str, Any]:
        return {"name": self.name, "description": self.description, "parameters": dict(self.parameters)}


@dataclass(frozen=True)
class Masked:
    """A result that was masked when it was stored. Masked again, names of credentials would be lost."""

    value: Any


def validated(tool: str, parameters: type[Parameters], arguments: dict[str, Any]) -> Parameters:
    try:
        return parameters.model_validate(arguments)
    except ValidationError as error:
        raise bad_argument(tool, error) from None


def bad_argument(tool: str, error: ValidationError) -> Failure:
    """Names the first parameter at fault. Its value is left out, as it may be a secret."""
    fault = error.errors()[0]
    parameter = ".".join(map(str, fault["loc"])) or "parameters"
    if fault["type"] == "missing":
        return Failure("invalid_request", "tools.missing_argument", tool=tool, parameter=parameter)
    reason = fault["msg"].removeprefix("Value error, ")
    return Failure("invalid_request", "tools.bad_argument", tool=tool, parameter=parameter, reason=reason)


@dataclass(frozen=True)
class ToolOutcome:
    """A tool's result, masked. When the tool failed, `text` is the problem's message."""

    text: str
    problem: Problem | None = None
    # What the tool proposed. `text` then holds only as much of it as a model needs.
    proposal: Proposal | None = None

    @property
    def whole(self) -> str:
        """The result for a user or a program."""
        return to_json(self.proposal.fields()).decode() if self.proposal else self.text
