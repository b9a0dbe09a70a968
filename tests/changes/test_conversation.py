"""A conversation's proposals on a real Redis: amending, commands without an id, and what it recalls."""

import asyncio
import itertools
import json
from dataclasses import replace
from types import SimpleNamespace

import pytest

from flowhand.changes.amending import Amending
from flowhand.changes.decisions import Decisions
from flowhand.changes.ledger import Ledger
from flowhand.changes.proposal import Draft
from flowhand.changes.proposals import Proposals
from flowhand.errors import Failure
from flowhand.protocol.ids import Conversation
from flowhand.queue.jobs import Origin


class Home:
    """Its proposals are commands to devices, which need no Node-RED."""

    def __init__(self, store, settings, locale):
        self.store, self.ledger, self.locale, self.sent = store, Ledger(store), locale, []
        decisions = Decisions(SimpleNamespace(ledger=self.ledger), store, settings, {"device": self._send})
        self.proposals, self._requests = Proposals(store, settings, decisions), itertools.count()

    async def _send(self, action, *_):
        self.sent.append((action["topic"], action["payload"]))
        return "applied", "sent"

    async def request(self, user="ann", session="s"):
        now = await self.ledger.now_ms()
        return Origin(Conversation(user, session), f"r{next(self._requests)}", 1, "mqtt", now)

    async def propose(self, topic, payload, origin=None, *, replaces=None, meanwhile=None):
        origin, action = origin or await self.request(), {"topic": topic, "payload": payload}

        async def draft():
            await (meanwhile() if meanwhile else asyncio.sleep(0))
            return Draft("device", action, [f"Send {payload} to {topic}"])

        made_by, amending = {"tool": "publish-topic", "arguments": action}, Amending(replaces, "follow_up")
        made = await self.proposals.propose(
            origin, self.locale, action, draft, made_by=made_by, amending=amending
        )
        async with self.proposals.showings.showing(origin.conversation, made.proposal_id):
            return made

    async def decide(self, verb, proposal=None, origin=None):
        named = proposal and proposal.proposal_id
        return await self.proposals.decide(verb, named, origin or await self.request(), self.locale)

    async def states(self, session="s"):
        standings = await self.proposals.of_conversation(await self.request(session=session))
        return [each.state for each in standings]

    async def refusal(self, attempt):
        with pytest.raises(Failure) as refused:
            await attempt
        return self.locale.problem(refused.value)


@pytest.fixture
def home(store, settings, locales):
    return Home(store, settings.model_copy(update={"approvers": ("ann", "cy")}), locales.get("en-US"))


async def test_an_amendment_supersedes_the_first_and_leaves_the_unrelated_open(home):
    first, _ = await home.propose("fan", "30"), await home.propose("pump", "on")
    await home.propose("fan", "10", await home.request(session="other"))
    second = await home.propose("fan", "40")
    assert second.replaces == [first.proposal_id] and first.replaces is None
    assert f"Replaces the proposal {first.proposal_id}: Send 30 to fan" in second.summary
    assert (await home.states(), await home.states("other")) == (["superseded", "open", "open"], ["open"])
    for verb in ("approve", "reject", "undo"):
        refused = await home.refusal(home.decide(verb, first))
        assert refused.code == "conflict" and second.proposal_id in refused.message

    (listed,) = await home.proposals.listing(await home.request(), 1, first.proposal_id)
    assert (listed["status"], listed["supersededBy"]) == ("superseded", second.proposal_id)
    assert listed["madeBy"] == {"tool": "publish-topic", "arguments": {"topic": "fan", "payload": "30"}}
    (audited,) = await home.proposals.audit(await home.request(), 9)
    assert (audited["event"], audited["supersededBy"]) == ("superseded", second.proposal_id)
    await home.decide("approve")
    assert home.sent == [("fan", "40")]


async def test_steps_with_half_a_surrogate_pair_can_be_published(home):
    made = await home.propose("fan", "\ud83d")
    (listed,) = await home.proposals.listing(await home.request(), 1, made.proposal_id)
    assert listed["madeBy"]["arguments"]["payload"] == "?"


async def test_only_the_users_own_open_proposal_can_be_named(home):
    bobs, own = await home.propose("fan", "1", await home.request("bob")), await home.propose("fan", "2")
    for unknown in (bobs.proposal_id, "p0"):
        assert (await home.refusal(home.propose("pump", "3", replaces=unknown))).code == "not_found"
    second = await home.propose("pump", "3", replaces=f" {own.proposal_id.upper()} ")
    refused = await home.refusal(home.propose("pump", "4", replaces=own.proposal_id))
    assert refused.code == "conflict" and second.proposal_id in refused.message
    await home.decide("approve")
    assert "applied" in (await home.refusal(home.propose("pump", "4", replaces=second.proposal_id))).message
    assert await home.states() == ["superseded", "applied"]


async def test_a_failed_amendment_leaves_the_first_open(home):
    async def fail():
        raise Failure("invalid_request", "changes.no_difference")

    first = await home.propose("fan", "30")
    await home.refusal(home.propose("fan", "40", replaces=first.proposal_id, meanwhile=fail))
    assert await home.states() == ["open"]


@pytest.mark.parametrize("named", [True, False])
async def test_a_retried_amendment_leaves_one_proposal_open(home, named):
    first, turn = await home.propose("fan", "30"), await home.request()
    replaces = first.proposal_id if named else None
    second = await home.propose("fan", "40", turn, replaces=replaces)
    assert await home.propose("fan", "40", replace(turn, attempt=2), replaces=replaces) == second
    reworded = await home.propose("fan", "40.0", replace(turn, attempt=3), replaces=replaces)
    assert reworded.replaces == [second.proposal_id]
    await home.propose("pump", "on", replace(turn, attempt=3), replaces=replaces)
    assert await home.states() == ["superseded", "superseded", "open", "open"]


def just_before(monkeypatch, write, rival):
    """Let `rival` run once, between the reads that lead to one of the ledger's writes and that write."""
    real = getattr(Ledger, write)

    async def late(*arguments, **options):
        monkeypatch.setattr(Ledger, write, real)
        await rival()
        return await real(*arguments, **options)

    monkeypatch.setattr(Ledger, write, late)


async def test_a_proposal_is_never_both_applied_and_superseded(home, monkeypatch):
    first = await home.propose("fan", "30")
    just_before(monkeypatch, "add", lambda: home.decide("approve", first))
    second = await home.propose("fan", "40")
    assert second.replaces is None and first.proposal_id not in second.summary
    just_before(monkeypatch, "move", lambda: home.propose("fan", "50"))
    assert (await home.refusal(home.decide("approve", second))).code == "conflict"
    assert (await home.states(), home.sent) == (["applied", "superseded", "open"], [("fan", "30")])


async def test_naming_one_that_is_approved_while_the_amendment_is_drafted_is_refused(home):
    first = await home.propose("fan", "30")
    amending = home.propose("fan", "40", replaces=first.proposal_id, meanwhile=lambda: home.decide("approve"))
    assert (await home.refusal(amending)).code == "conflict" and await home.states() == ["applied"]


async def test_a_proposal_that_names_no_request_can_be_amended_and_stands_alone(home):
    """As Flowhand stored them before it kept the request and the steps."""
    turn = await home.request()
    old = [await home.propose(topic, "1", turn) for topic in ("fan", "pump", "lamp")]
    for key in (home.store.keys.proposal(each.proposal_id) for each in old):
        heading = json.loads(await home.store.redis.hget(key, "heading"))
        del heading["request"], heading["attempt"]
        await home.store.redis.hset(key, mapping={"heading": json.dumps(heading), "progress": "{}"})
        await home.store.redis.hdel(key, "made_by")
    await home.decide("approve")
    assert (await home.refusal(home.decide("approve"))).code == "conflict"
    assert "madeBy" not in (await home.proposals.listing(turn, 1, old[0].proposal_id))[0]
    await home.propose("fan", "2")
    assert await home.states() == ["superseded", "open", "applied", "open"]


async def test_commands_without_an_id_go_through_one_answer_and_no_older_one(home):
    await home.propose("old", "1")
    turn = await home.request()
    for topic, payload in (("fan", "on"), ("fan", "off"), ("pump", "on")):
        await home.propose(topic, payload, turn)
    first, second, third, fourth = [await home.request() for _ in range(4)]
    answer = await home.decide("approve", origin=first)
    assert "is waiting: Send off to fan" in answer.message
    assert await home.decide("approve", origin=replace(first, attempt=2)) == answer
    assert "is waiting: Send on to pump" in (await home.decide("reject", origin=second)).message
    assert "waiting" not in (await home.decide("approve", origin=third)).message
    assert (await home.refusal(home.decide("approve", origin=fourth))).code == "conflict"
    assert await home.states() == ["open", "applied", "rejected", "applied"]


async def test_a_retried_command_keeps_to_its_proposal_though_somebody_has_decided_that(home, monkeypatch):
    turn = await home.request()
    meant, _ = await home.propose("fan", "on", turn), await home.propose("pump", "on", turn)
    command, other = await home.request(), await home.request("cy")
    just_before(monkeypatch, "move", lambda: home.decide("reject", meant, other))
    for attempt in (1, 2):
        refused = await home.refusal(home.decide("approve", origin=replace(command, attempt=attempt)))
        assert meant.proposal_id in refused.message and not home.sent


async def test_a_command_sent_ahead_of_an_amendment_does_not_go_on_to_another_proposal(home):
    turn = await home.request()
    await home.propose("fan", "30", turn)
    await home.propose("pump", "on", turn)
    ahead = await home.request()
    await asyncio.sleep(0.002)  # Arrivals are timed to the millisecond.
    await home.propose("fan", "40")
    assert (await home.refusal(home.decide("approve", origin=ahead))).code == "conflict" and not home.sent


async def test_a_command_passes_over_what_only_a_lost_attempt_proposed(home):
    turn = await home.request()
    for attempt, topic in ((1, "lost"), (1, "fan"), (2, "fan"), (2, "pump")):
        await home.propose(topic, "on", replace(turn, attempt=attempt))
    await home.decide("approve")
    await home.decide("approve")
    await home.refusal(home.decide("approve"))
    assert await home.states() == ["open", "applied", "applied"]


async def test_a_conversation_recalls_decisions_after_their_proposals_expire_until_it_is_forgotten(home):
    keys, redis = home.store.keys, home.store.redis
    assert await home.states() == []
    made = [await home.propose(f"fan{n}", "on") for n in range(3)]
    await home.decide("reject", made[0], await home.request("cy", "elsewhere"))
    await home.decide("approve", made[1], await home.request("cy", "elsewhere"))
    assert await redis.ttl(keys.proposal(made[0].proposal_id)) <= 3600
    await redis.delete(*(keys.proposal(each.proposal_id) for each in (made[0], made[2])))
    rejected, applied = await home.proposals.of_conversation(await home.request())
    assert (rejected.title, rejected.state, applied.state) == ("Send on to fan0", "rejected", "applied")
    assert rejected.decided_ms <= applied.decided_ms

    for n in range(25):
        await home.decide("reject", await home.propose("fan", str(n)))
    closed = keys.closed_proposals(Conversation("ann", "s"))
    assert await home.states() == ["rejected"] * 20
    assert await redis.zcard(closed) == 20 and await redis.ttl(closed) > 0
    await home.decide("reject", await home.propose("fan", "on", await home.request(session="other")))
    await home.proposals.showings.forget("ann", "s")
    assert (await home.states(), await home.states("other")) == ([], ["rejected"])
    await home.proposals.forget("ann", None)
    assert not await redis.keys(f"{keys.prefix}:closed:*") + await redis.keys(f"{keys.prefix}:shown:*")


async def test_the_audit_trail_is_read_by_time(home):
    for ms in (1000, 2000, 2000, 3000):
        entry = json.dumps({"user": "ann", "proposedBy": "ann", "ms": ms})
        await home.store.redis.xadd(home.store.keys.audit, {"entry": entry}, f"{ms}-*")

    async def between(*times):
        return [each["ms"] for each in await home.proposals.audit(await home.request(), 9, *times)]

    assert await between(2000, 3000) == await between(1001, 2001) == [2000, 2000]
    assert (await between(2001), await between(None, 2000)) == ([3000], [1000])
    assert await between(3000, 1000) == await between(-9, -1) == []
