"""Every Redis key. A key either expires or has an owner that deletes it."""

from dataclasses import dataclass

from flowhand.protocol.ids import Conversation


@dataclass(frozen=True, slots=True)
class Keys:
    prefix: str

    # Public: producers write the first two, and readers follow the third.

    @property
    def requests(self) -> str:
        return f"{self.prefix}:requests"

    @property
    def queue(self) -> str:
        return f"{self.prefix}:queue"

    def events(self, conversation: Conversation) -> str:
        return f"{self.prefix}:events:{conversation}"

    # The pool

    @property
    def format(self) -> str:
        return f"{self.prefix}:format"

    @property
    def leader(self) -> str:
        return f"{self.prefix}:leader"

    @property
    def intake(self) -> str:
        """Items of the public list, which have been given ids on their way into the queue."""
        return f"{self.prefix}:intake"

    # The queue

    @property
    def tickets(self) -> str:
        return f"{self.prefix}:tickets"

    @property
    def calls(self) -> str:
        return f"{self.prefix}:calls"

    @property
    def dead_letters(self) -> str:
        return f"{self.prefix}:dead"

    @property
    def queued_bytes(self) -> str:
        """A hash by user, with the pool's sum under the empty name."""
        return f"{self.prefix}:queued"

    def inbox(self, conversation: Conversation) -> str:
        """Request ids in order. The first may be running."""
        return f"{self.prefix}:inbox:{conversation}"

    def desk(self, conversation: Conversation) -> str:
        """The inbox's requests, its ticket and the claim on its first request."""
        return f"{self.prefix}:desk:{conversation}"

    def receipt(self, conversation: Conversation, request_id: str) -> str:
        """A request's digest and outcome, which answer a repeat."""
        return f"{self.prefix}:receipt:{conversation}/turn/{request_id}"

    def call_receipt(self, conversation: Conversation, request_id: str) -> str:
        return f"{self.prefix}:receipt:{conversation}/call/{request_id}"

    def rate(self, user: str) -> str:
        return f"{self.prefix}:rate:{user}"

    def spent_tokens(self, day: str) -> str:
        """A hash by user, with the pool's sum under the empty name."""
        return f"{self.prefix}:spent:{day}"

    # Node-RED

    @property
    def nodered_token(self) -> str:
        return f"{self.prefix}:nodered:token"

    @property
    def nodered_login(self) -> str:
        """Held during a login, and for a while after a failed one: five failures lock the account."""
        return f"{self.prefix}:nodered:login"

    # Memory

    def history(self, conversation: Conversation) -> str:
        return f"{self.prefix}:history:{conversation}"
