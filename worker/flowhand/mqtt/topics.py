"""Every topic name."""

from dataclasses import dataclass
from typing import Literal, get_args

from flowhand.protocol.ids import Conversation, fits_topic_level

Ending = Literal["request", "events", "answer", "call", "result"]


@dataclass(frozen=True, slots=True)
class Topics:
    prefix: str

    def of(self, conversation: Conversation, ending: Ending) -> str:
        return f"{self.prefix}/chat/{conversation}/{ending}"

    def worker(self, worker_id: str) -> str:
        return f"{self.prefix}/workers/{worker_id}"

    @property
    def incoming(self) -> list[str]:
        return [self.of(Conversation("+", "+"), ending) for ending in ("request", "call")]

    def split(self, topic: str) -> tuple[Conversation, str] | None:
        """A conversation's topic, taken apart. The ids are not checked."""
        levels = topic.removeprefix(f"{self.prefix}/chat/").split("/")
        if len(levels) != 3 or not topic.startswith(f"{self.prefix}/chat/"):
            return None
        return Conversation(levels[0], levels[1]), levels[2]

    def may_respond_on(self, topic: str, user: str) -> bool:
        """Flowhand's login can write anywhere, and must not be aimed at a device or another user."""
        levels = topic.split("/")
        return (
            topic.startswith(f"{self.prefix}/chat/{user}/")
            and levels[-1] not in get_args(Ending)
            and all(map(fits_topic_level, levels))
        )
