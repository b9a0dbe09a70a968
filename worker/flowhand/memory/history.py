"""What was said in each conversation."""

from collections.abc import Sequence
from typing import Literal

from flowhand.protocol.ids import Conversation
from flowhand.protocol.wire import Outgoing
from flowhand.store.client import Store, Write

MAX_MESSAGES = 1000


class Message(Outgoing):
    """One message as it is stored. Its content is masked already."""

    role: Literal["user", "assistant"]
    content: str
    timestamp: str
    request_id: str | None = None
    scenario: str | None = None
    language: str | None = None
    flow_id: str | None = None
    node_ids: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()


class History:
    def __init__(self, store: Store, retention_days: float) -> None:
        self._store = store
        self._retention_ms = int(retention_days * 86_400_000)

    async def recent(self, conversation: Conversation, limit: int) -> list[Message]:
        """The newest messages, oldest first."""
        if not limit:
            return []
        stored = await self._store.redis.lrange(
            self._store.keys.history(conversation), -min(limit, MAX_MESSAGES), -1
        )
        return [Message.model_validate_json(message) for message in stored]

    def writes(self, conversation: Conversation, messages: Sequence[Message]) -> list[Write]:
        """What adds `messages`. The queue runs it in the transaction that commits the turn."""
        key = self._store.keys.history(conversation)
        return [
            Write(
                "RPUSH", key, tuple(message.model_dump_json(exclude_defaults=True) for message in messages)
            ),
            Write("LTRIM", key, (-MAX_MESSAGES, -1)),
            Write("PEXPIRE", key, (self._retention_ms,)) if self._retention_ms else Write("PERSIST", key),
        ]
