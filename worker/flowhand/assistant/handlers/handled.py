"""What a handler gives back. Its text and its proposals have been published by then."""

from dataclasses import dataclass

from flowhand.llm.reply import Reply
from flowhand.memory.history import FlowRequest
from flowhand.protocol.events import Decision
from flowhand.typed.judge import TypedAnswer


@dataclass(frozen=True)
class Handled:
    # The model's last reply, where a model worded the answer.
    reply: Reply | None = None
    decision: Decision | None = None
    typed: TypedAnswer | None = None
    flow_request: FlowRequest | None = None
