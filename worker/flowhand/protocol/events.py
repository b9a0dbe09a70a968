"""The events of a turn."""

from typing import Any, Literal

from pydantic import Field
from pydantic_core import to_json

from flowhand.errors import ErrorCode
from flowhand.protocol.ids import RequestId
from flowhand.protocol.wire import Outgoing

Intent = Literal["create_flow", "modify_flow", "query", "chat"]
Status = Literal["ok", "truncated", "cancelled", "error"]
DecisionStatus = Literal["applied", "rolled_back", "failed", "unknown", "rejected", "undone"]


class Problem(Outgoing):
    code: ErrorCode
    message: str


class Usage(Outgoing):
    input_tokens: int = 0
    output_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
        )


class Accepted(Outgoing):
    type: Literal["accepted"] = "accepted"


class Start(Outgoing):
    type: Literal["start"] = "start"
    scenario: str
    language: str
    intent: Intent


class Token(Outgoing):
    type: Literal["token"] = "token"
    content: str


class Reasoning(Outgoing):
    type: Literal["reasoning"] = "reasoning"
    content: str


class ToolCall(Outgoing):
    type: Literal["tool_call"] = "tool_call"
    tool: str
    params: Any
    call_id: str


class ToolResult(Outgoing):
    type: Literal["tool_result"] = "tool_result"
    tool: str
    result: str
    call_id: str
    ok: bool


class Proposal(Outgoing):
    type: Literal["proposal"] = "proposal"
    proposal_id: str
    summary: str
    words: dict[str, Any] | None = Field(
        None,
        description="In plain words: lists of sentences in `does`, `changes` and `notes`, and all as `text`.",
    )
    diff: dict[str, list[dict[str, Any]]] = {"added": [], "changed": [], "removed": []}
    findings: list[dict[str, str]] = []
    reversible: bool
    expires_at: str
    replaces: list[str] | None = Field(
        None, description="The ids of the open proposals that this one amends. They are `superseded`."
    )
    # For a change to a flow.
    flow_id: str | None = None
    restarts: list[dict[str, Any]] | None = None
    context_lost: list[dict[str, Any]] | None = None
    effects: dict[str, list[Any]] | None = None
    needs: list[dict[str, Any]] | None = None
    watched: bool | None = None
    flow: list[dict[str, Any]] | None = None
    before: list[dict[str, Any]] | None = None
    masked: list[dict[str, str]] | None = None
    rehearsal: dict[str, Any] | None = None
    # For a call of an outside tool.
    call: dict[str, Any] | None = None
    # For a command to a device.
    command: dict[str, Any] | None = None

    def fields(self) -> dict[str, Any]:
        """As a tool's result, and in `done`."""
        return self.model_dump(exclude={"type"}, exclude_none=True)


class Decision(Outgoing):
    """How an approval, a rejection or an undo ended."""

    proposal_id: str
    status: DecisionStatus
    message: str
    flow_id: str | None = None


class Error(Problem):
    type: Literal["error"] = "error"


class Done(Outgoing):
    type: Literal["done"] = "done"
    status: Status
    text: str = ""
    usage: Usage = Usage()
    proposals: tuple[dict[str, Any], ...] = ()
    decision: Decision | None = None
    error: Problem | None = None
    # Null is an answer too, so what counts is whether it was given. With a factory, OpenAPI shows no default.
    data: Any = Field(
        default_factory=lambda: None,
        description="The answer to a request with a `responseSchema`. Present only when the status is `ok`.",
    )


Event = Accepted | Start | Token | Reasoning | ToolCall | ToolResult | Proposal | Error | Done


def encode(event: Event, request_id: RequestId, session: str, attempt: int = 0, seq: int = 0) -> bytes:
    """An event as it is published, with the fields that every event has."""
    envelope = {
        "type": event.type,
        "requestId": request_id,
        "sessionId": session,
        "attempt": attempt,
        "seq": seq,
    }
    if event.type == "token":  # Nearly all are, and its fields need no conversion.
        return to_json(envelope | vars(event))
    typed = {"data": event.data} if event.type == "done" and "data" in event.model_fields_set else {}
    return to_json(envelope | event.model_dump(exclude_none=True) | typed)
