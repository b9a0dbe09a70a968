"""What the queue holds."""

from dataclasses import dataclass
from typing import Any, Literal

from flowhand.protocol.decoding import Kind
from flowhand.protocol.ids import Conversation, RequestId
from flowhand.protocol.wire import Outgoing
from flowhand.store.keys import Keys

Via = Literal["mqtt", "redis", "http"]

REPEAT_SECONDS = 86_400


class Route(Outgoing):
    """The way that a request came in, which decides where its replies go."""

    via: Via
    correlation_hex: str | None = None
    response_topic: str | None = None
    # The server in front of the gateway says that its user may decide nothing.
    read_only: bool = False


class Job(Outgoing):
    """An accepted chat request or call."""

    request_id: RequestId
    route: Route
    body: dict[str, Any]
    # For the queue's own errors. A turn works out its language from the body.
    language: str | None = None
    # Nobody can repeat an id that Flowhand made up, so its receipt need not stay for long.
    made_up_id: bool = False

    @property
    def receipt_seconds(self) -> int:
        return 600 if self.made_up_id else REPEAT_SECONDS


@dataclass(frozen=True, slots=True)
class Line:
    """Requests that run one after the other: a conversation's turns. Each call is a line of its own."""

    conversation: Conversation
    call_id: str | None = None

    @property
    def kind(self) -> Kind:
        return "turn" if self.call_id is None else "call"

    def __str__(self) -> str:
        return str(self.conversation) if self.call_id is None else f"{self.conversation}/{self.call_id}"

    @classmethod
    def parse(cls, text: str) -> "Line":
        user, session, *call_id = text.split("/")
        return cls(Conversation(user, session), *call_id)

    def receipt(self, keys: Keys, request_id: RequestId) -> str:
        return keys.receipt(self.conversation, self.kind, str(request_id))


@dataclass(frozen=True, slots=True)
class Origin:
    """The request on whose behalf something is done. The queue vouches for all of it."""

    conversation: Conversation
    # The same in every attempt at this request, and in no other request.
    request: str
    attempt: int
    via: Via
    arrived_ms: int
    read_only: bool = False


@dataclass(frozen=True, slots=True)
class Outcome:
    """A `done` event or a call's result, as it is published, and everywhere that it is awaited."""

    payload: bytes
    routes: tuple[Route, ...]

    @classmethod
    def from_script(cls, reply: list[bytes]) -> "Outcome":
        return cls(reply[0], tuple(map(Route.model_validate_json, reply[1:])))
