"""The events of a turn."""

from typing import Any, Literal

from pydantic_core import to_json

from flowhand.errors import ErrorCode
from flowhand.protocol.ids import RequestId
from flowhand.protocol.wire import Outgoing

Intent = Literal["create_flow", "modify_flow", "query", "chat"]
Status = Literal["ok", "truncated", "cancelled", "error"]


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


class Error(Problem):
    type: Literal["error"] = "error"


class Done(Outgoing):
    type: Literal["done"] = "done"
    status: Status
    text: str = ""
    usage: Usage = Usage()
    proposals: tuple[dict[str, Any], ...] = ()
    error: Problem | None = None


Event = Accepted | Start | Token | Reasoning | ToolCall | ToolResult | Error | Done


def encode(event: Event, request_id: RequestId, session: str, attempt: int = 0, seq: int = 0) -> bytes:
    """An event as it is published, with the fields that every event has."""
    envelope = {
        "type": event.type,
        "requestId": request_id,
        "sessionId": session,
        "attempt": attempt,
        "seq": seq,
    }
    return to_json(envelope | event.model_dump(exclude_none=True))
