"""Random interleavings of the queue's scripts, checked against a model of what users are promised."""

import asyncio
import uuid
from collections import defaultdict

from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from flowhand.protocol.ids import Conversation
from flowhand.queue.backlog import Backlog, read_backlog
from flowhand.queue.inboxes import Inboxes
from flowhand.queue.jobs import Job, Line, Route
from flowhand.queue.tickets import Tickets
from flowhand.store.client import Store, Write

# Enough lines of one user to reach the crowd lane.
LINES = st.sampled_from(
    [Line(Conversation("ann", name)) for name in "abc"] + [Line(Conversation("bob", "a"))]
)
WORKERS, IDS, PICK = st.integers(0, 1), st.integers(0, 4), st.integers(0, 99)


class Queue(RuleBasedStateMachine):
    """Workers keep their tickets and claims after losing them, as a frozen one does, and may use them."""

    def __init__(self, settings, loop):
        super().__init__()
        self.run = loop.run
        settings = settings.model_copy(update={"key_prefix": uuid.uuid4().hex, "rate_limit": 0})
        self.store = Store(settings)
        self.inboxes = Inboxes(self.store, settings)
        self.workers = [Tickets(self.store, settings, "turn", name) for name in "ab"]
        self.run(self.workers[0].lanes.join())
        self.tickets, self.claims = [], []
        # The model: each line's unreleased ids, each request's one outcome, and each line's latest claim.
        self.waiting, self.accepted, self.written = defaultdict(list), set(), defaultdict(list)
        self.outcomes, self.latest, self.attempts = {}, {}, defaultdict(int)

    @rule(line=LINES, id_=IDS)
    def enqueue(self, line, id_):
        job = Job(request_id=id_, route=Route(via="mqtt"), body={"message": "hi"})
        assert self.run(self.inboxes.enqueue(line, job)) == self.outcomes.get((line, id_))
        if (line, id_) not in self.accepted:
            self.accepted.add((line, id_))
            self.waiting[line].append(id_)

    @rule(line=LINES, id_=IDS)
    def cancel(self, line, id_):
        if id_ in self.waiting[line]:
            outcome = self.run(self.inboxes.cancel(line.conversation, id_)).outcome
            assert bool(outcome) == (not self.attempts[line, id_])
            if outcome:
                self.outcomes[line, id_] = outcome.payload
                self.waiting[line].remove(id_)

    @rule(number=WORKERS, steal=st.booleans())
    def take(self, number, steal):
        lanes = (worker := self.workers[number]).lanes
        found = self.run(lanes.take_over(9, 0))[0] if steal else self.run(lanes.read(lanes.both, 9))
        self.tickets += [(worker, ticket) for ticket in found]

    @precondition(lambda self: self.tickets)
    @rule(pick=PICK)
    def claim(self, pick):
        worker, ticket = self.tickets.pop(pick % len(self.tickets))
        if claim := self.run(worker.claim(ticket)):
            request = (ticket.line, claim.job.request_id)
            self.attempts[request] += 1
            assert claim.job.request_id == self.waiting[ticket.line][0]
            assert (claim.attempt, claim.committed) == (self.attempts[request], request in self.outcomes)
            self.latest[ticket.line] = claim
            self.claims.append((worker, claim))

    @precondition(lambda self: self.claims)
    @rule(pick=PICK, release=st.booleans())
    def finish(self, pick, release):
        worker, claim = self.claims[-1 - pick % min(len(self.claims), 4)]
        line, id_ = claim.ticket.line, claim.job.request_id
        write = Write("RPUSH", f"{self.store.keys.prefix}:written:{line}", (id_,))
        outcome = self.run(worker.commit(claim, claim.ticket.fence.encode(), [write]))
        assert bool(outcome) == (self.latest.get(line) is claim)
        if outcome and (line, id_) not in self.outcomes:
            self.outcomes[line, id_] = claim.ticket.fence.encode()
            self.written[write.key].append(id_)
        assert not outcome or outcome.payload == self.outcomes[line, id_]
        if release:
            self.run(worker.release(claim))
            if outcome:
                del self.waiting[line][0], self.latest[line]

    @precondition(lambda self: self.claims)
    @rule(pick=PICK)
    def hand_back(self, pick):
        worker, claim = self.claims[pick % len(self.claims)]
        if self.run(worker.renew([claim.ticket])) != ["lost"]:
            assert self.latest.pop(claim.ticket.line) is claim
        self.run(worker.hand_back(claim.ticket))

    @invariant()
    def the_backlog_is_what_is_waiting(self):
        assert self.run(read_backlog(self.store)).requests == sum(map(len, self.waiting.values()))

    def teardown(self):
        """Whatever happened, one healthy worker finishes everything, and nothing is left behind."""
        try:
            for _ in range(len(self.accepted) + 2):
                self.tickets = []
                self.take(0, steal=True)
                self.take(0, steal=False)
                while self.tickets:
                    self.claims = []
                    self.claim(0)
                    if self.claims:
                        self.finish(0, release=True)
            assert self.outcomes.keys() == self.accepted
            assert self.run(read_backlog(self.store)) == Backlog(0, 0, 0, 0, 0)
            assert not self.run(self.store.redis.exists(self.store.keys.queued))
            for key, ids in self.written.items():
                assert list(map(int, self.run(self.store.redis.lrange(key, 0, -1)))) == ids
        finally:
            self.run(self.store.redis.aclose())


def check(settings, examples):
    options = hypothesis_settings(
        max_examples=examples, stateful_step_count=80, suppress_health_check=list(HealthCheck)
    )
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as loop:
        run_state_machine_as_test(lambda: Queue(settings, loop), settings=options)


def test_any_interleaving_keeps_order_and_gives_one_outcome(settings):
    check(settings, 60)
