"""Every Redis key. A key either expires or has an owner that deletes it."""

from flowhand.protocol.ids import Conversation


class Keys:
    def __init__(self, prefix: str) -> None:
        self.prefix = prefix

        # Public: producers write these.
        self.requests = f"{prefix}:requests"
        self.queue = f"{prefix}:queue"

        # The pool
        self.format = f"{prefix}:format"
        self.leader = f"{prefix}:leader"
        self.mqtt_client_id = f"{prefix}:mqtt:client-id"
        # Items of the public list, which have been given ids on their way into the queue.
        self.intake = f"{prefix}:intake"
        # Set while the append-only file may hold something that was forgotten.
        self.rewrite_wish = f"{prefix}:rewrite:wish"
        # Held by the worker that has the file rewritten, and for a pause after that.
        self.rewriter = f"{prefix}:rewrite:lock"

        # The queue
        self.dead_letters = f"{prefix}:dead"
        # A hash of counts of what is queued, for each user and for the pool.
        self.queued = f"{prefix}:queued"

        # Node-RED
        self.nodered_token = f"{prefix}:nodered:token"
        # Held during a login, and for a while after a failed one: five failures lock the account.
        self.nodered_login = f"{prefix}:nodered:login"
        # Each node's latest errors and debug output, masked.
        self.observed = f"{prefix}:nodered:observed"
        # Held by the worker that records them.
        self.observer = f"{prefix}:nodered:observer"

        # Changes
        # A pattern for SCAN.
        self.every_proposal = self._pattern("proposal", "")
        # A capped stream of decisions and their outcomes.
        self.audit = f"{prefix}:audit"
        self.deploy_lock = f"{prefix}:deploy:lock"
        # The id of the proposal whose deploy has begun and not ended.
        self.deploying = f"{prefix}:deploy:unfinished"
        # All flows as they were before the last deploy.
        self.previous_flows = f"{prefix}:deploy:previous"
        # A hash: for each deploy that may still reach Node-RED, the `rev` on which it would be taken.
        self.unanswered_deploys = f"{prefix}:deploy:unanswered"
        # Differs after each deploy, which tells every worker that its cached tool results are stale.
        self.last_change = f"{prefix}:deploy:last"

        # Devices. All expire a while after the last worker has stopped watching.
        # Held by the worker that is subscribed to the devices.
        self.device_watcher = f"{prefix}:devices:watcher"
        # Its pulse, and versions that tell the others when to read the names again.
        self.device_watch = f"{prefix}:devices:watch"
        # Every topic that has a value, by the time that it was last heard.
        self.device_topics = f"{prefix}:devices:topics"
        # Each topic's last message that was heard as it was published, masked.
        self.device_live = f"{prefix}:devices:live"
        self.device_retained = f"{prefix}:devices:retained"
        # The entities of each discovery topic.
        self.device_announced = f"{prefix}:devices:announced"

        # Memory
        # Held by the worker that last trimmed old history, until the next sweep is due.
        self.memory_sweep = f"{prefix}:sweep"

    # Public: readers follow it.

    def events(self, conversation: Conversation) -> str:
        return f"{self.prefix}:events:{conversation}"

    # The queue

    def lanes(self, kind: str) -> tuple[str, str]:
        """The streams of tickets. Calls have their own, so that they never wait behind turns."""
        front = f"{self.prefix}:{'tickets' if kind == 'turn' else 'calls'}"
        return front, f"{front}:crowd"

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

    # Changes

    def proposal(self, proposal_id: str) -> str:
        return f"{self.prefix}:proposal:{proposal_id}"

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

    def journal(self, request: str) -> str:
        """The outside tools that a request has called. It is deleted when the request ends."""
        return f"{self.prefix}:journal:{request}"

    # Devices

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
