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
    def mqtt_client_id(self) -> str:
        return f"{self.prefix}:mqtt:client-id"

    @property
    def intake(self) -> str:
        """Items of the public list, which have been given ids on their way into the queue."""
        return f"{self.prefix}:intake"

    @property
    def rewrite_wish(self) -> str:
        """Set while the append-only file may hold something that was forgotten."""
        return f"{self.prefix}:rewrite:wish"

    @property
    def rewriter(self) -> str:
        """Held by the worker that has the file rewritten, and for a pause after that."""
        return f"{self.prefix}:rewrite:lock"

    # The queue

    def lanes(self, kind: str) -> tuple[str, str]:
        """The streams of tickets. Calls have their own, so that they never wait behind turns."""
        front = f"{self.prefix}:{'tickets' if kind == 'turn' else 'calls'}"
        return front, f"{front}:crowd"

    @property
    def dead_letters(self) -> str:
        return f"{self.prefix}:dead"

    @property
    def queued(self) -> str:
        """A hash of counts of what is queued, for each user and for the pool."""
        return f"{self.prefix}:queued"

    def inbox(self, line: str) -> str:
        """Request ids in order. The first may be running."""
        return f"{self.prefix}:inbox:{line}"

    def desk(self, line: str) -> str:
        """The inbox's requests, its ticket and the claim on its first request."""
        return f"{self.prefix}:desk:{line}"

    def receipt(self, conversation: Conversation, kind: str, request_id: str) -> str:
        """A request's digest, routes and outcome, which answer a repeat."""
        return f"{self.prefix}:receipt:{conversation}/{kind}/{request_id}"

    def receipts_of(self, user: str, session: str | None) -> str:
        """A pattern for SCAN."""
        return self._pattern("receipt", f"{user}/" if session is None else f"{user}/{session}/")

    def desks_of(self, user: str) -> str:
        """A pattern for SCAN."""
        return self._pattern("desk", f"{user}/")

    def events_of(self, user: str) -> str:
        """A pattern for SCAN."""
        return self._pattern("events", f"{user}/")

    def _pattern(self, kind: str, start: str) -> str:
        return "".join(f"\\{c}" if c in "\\*?[]" else c for c in f"{self.prefix}:{kind}:{start}") + "*"

    def bell(self, gateway: str) -> str:
        """An expiring stream, with which a gateway ends its own blocked read."""
        return f"{self.prefix}:bell:{gateway}"

    def rate(self, kind: str, user: str) -> str:
        return f"{self.prefix}:rate:{kind}:{user}"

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

    @property
    def observed(self) -> str:
        """Each node's latest errors and debug output, masked."""
        return f"{self.prefix}:nodered:observed"

    @property
    def observer(self) -> str:
        """Held by the worker that records them."""
        return f"{self.prefix}:nodered:observer"

    # Changes

    def proposal(self, proposal_id: str) -> str:
        return f"{self.prefix}:proposal:{proposal_id}"

    @property
    def every_proposal(self) -> str:
        """A pattern for SCAN."""
        return self._pattern("proposal", "")

    def proposals(self, user: str | None) -> str:
        """The ids of a user's proposals, or of everyone's, by the time that they were made."""
        return f"{self.prefix}:proposals:{user or ''}"

    def open_proposals(self, user: str) -> str:
        return f"{self.prefix}:undecided:{user}"

    def shown(self, conversation: Conversation) -> str:
        """The ids of a conversation's proposals, by the time that they were shown."""
        return f"{self.prefix}:shown:{conversation}"

    def closed_proposals(self, conversation: Conversation) -> str:
        """The headings of a conversation's last rejected and superseded proposals, which outlast them."""
        return f"{self.prefix}:closed:{conversation}"

    def showings_of(self, user: str) -> tuple[str, str]:
        """Patterns for SCAN, of `shown` and `closed_proposals`."""
        return self._pattern("shown", f"{user}/"), self._pattern("closed", f"{user}/")

    @property
    def audit(self) -> str:
        """A capped stream of decisions and their outcomes."""
        return f"{self.prefix}:audit"

    def journal(self, request: str) -> str:
        """The outside tools that a request has called. It is deleted when the request ends."""
        return f"{self.prefix}:journal:{request}"

    @property
    def deploy_lock(self) -> str:
        return f"{self.prefix}:deploy:lock"

    @property
    def deploying(self) -> str:
        """The id of the proposal whose deploy has begun and not ended."""
        return f"{self.prefix}:deploy:unfinished"

    @property
    def previous_flows(self) -> str:
        """All flows as they were before the last deploy."""
        return f"{self.prefix}:deploy:previous"

    @property
    def unanswered_deploys(self) -> str:
        """A hash: for each deploy that may still reach Node-RED, the `rev` on which it would be taken."""
        return f"{self.prefix}:deploy:unanswered"

    @property
    def last_change(self) -> str:
        """Differs after each deploy, which tells every worker that its cached tool results are stale."""
        return f"{self.prefix}:deploy:last"

    # Devices. All expire a while after the last worker has stopped watching.

    @property
    def device_watcher(self) -> str:
        """Held by the worker that is subscribed to the devices."""
        return f"{self.prefix}:devices:watcher"

    @property
    def device_watch(self) -> str:
        """Its pulse, and versions that tell the others when to read the names again."""
        return f"{self.prefix}:devices:watch"

    @property
    def device_topics(self) -> str:
        """Every topic that has a value, by the time that it was last heard."""
        return f"{self.prefix}:devices:topics"

    @property
    def device_live(self) -> str:
        """Each topic's last message that was heard as it was published, masked."""
        return f"{self.prefix}:devices:live"

    @property
    def device_retained(self) -> str:
        return f"{self.prefix}:devices:retained"

    @property
    def device_announced(self) -> str:
        """The entities of each discovery topic."""
        return f"{self.prefix}:devices:announced"

    def device_history(self, topic: str) -> str:
        return f"{self.prefix}:devices:history:{topic}"

    # Memory

    def history(self, conversation: Conversation) -> str:
        return f"{self.prefix}:history:{conversation}"

    def history_vectors(self, conversation: Conversation) -> str:
        return f"{self.prefix}:vectors:history:{conversation}"

    def sessions(self, user: str) -> str:
        """The user's conversations, by the time of their last message."""
        return f"{self.prefix}:sessions:{user}"

    def notes(self, user: str, category: str) -> str:
        """Preferences, facts or flow templates. They last until the user forgets them."""
        return f"{self.prefix}:notes:{category}:{user}"

    def note_vectors(self, user: str, category: str) -> str:
        return f"{self.prefix}:vectors:{category}:{user}"

    def memory_changes(self, user: str) -> str:
        """What changed lately, from which workers bring their search indexes up to date."""
        return f"{self.prefix}:remembered:{user}"

    @property
    def memory_sweep(self) -> str:
        """Held by the worker that last trimmed old history, until the next sweep is due."""
        return f"{self.prefix}:sweep"
