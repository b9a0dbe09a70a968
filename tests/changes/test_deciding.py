"""Who may decide, by which way in, and what a chat command means."""

import asyncio
import json
import subprocess
import sys

from flowhand.store.client import Store
from tests.changes.site import Chat, new_flow, setting, two_tabs
from tests.support.model import calls, says

RENAME = ("update-flow", {"id": "t1", "changes": [setting("work", name="Renamed")]})
COMMAND = f"@tools:update-flow|{json.dumps(RENAME[1])}"


def code(done):
    return done["error"]["code"]


async def test_a_turn_shows_its_proposal_and_commands_decide_without_a_model(site):
    ann = site.ann
    site.model.will(says("Have a look."))
    done = await ann.ask("@tools:create-flow|" + json.dumps({"flow": new_flow(), "label": "Porch"}))
    (proposal,) = done["proposals"]
    (event,) = site.user.events(done["requestId"], ann.to, "proposal")
    (result,) = site.user.events(done["requestId"], ann.to, "tool_result")
    assert proposal.items() <= event.items() and json.loads(result["result"]) == proposal
    seen_by_model = site.model.requests[0]["messages"][-1]["content"]
    assert proposal["proposalId"] in seen_by_model and '"diff"' not in seen_by_model

    done = await ann.ask(" /APPROVE\r\n")
    assert (done["status"], done["decision"]["status"]) == ("ok", "applied")
    tokens = site.user.events(done["requestId"], ann.to, "token")
    assert "".join(token["content"] for token in tokens) == done["text"]
    assert code(await ann.ask("/approve")) == "conflict"
    assert (await ann.ask(f"/undo {proposal['proposalId']}"))["decision"]["status"] == "undone"
    assert len(site.model.requests) == 1 and await site.admin.flows() == two_tabs()


async def test_both_proposals_of_a_turn_are_approved_and_undone_without_an_id(site):
    other = ("update-flow", {"id": "t2", "changes": [setting("count", name="Counter")]})
    site.model.will(calls(RENAME, other), says("Two changes."))
    assert len((await site.ann.ask("Rename both functions", scenario="development"))["proposals"]) == 2
    approved = [(await site.ann.ask("/approve"))["decision"] for _ in range(2)]
    undone = [(await site.ann.ask("/undo"))["decision"] for _ in range(2)]
    assert [each["status"] for each in approved + undone] == ["applied", "applied", "undone", "undone"]
    assert [each["proposalId"] for each in undone] == [each["proposalId"] for each in approved[::-1]]
    assert ["same answer" in each["message"] for each in approved + undone] == [True, False, True, False]
    assert await site.admin.flows() == two_tabs()


async def test_an_approval_sent_ahead_does_not_mean_a_later_proposal(site):
    ann, user, go_on = site.ann, site.user, asyncio.Event()
    site.model.will(says(go_on, "Hello."))
    await user.send("hello", ann.to)
    proposing, approving = await user.send(COMMAND, ann.to), await user.send("/approve", ann.to)
    await user.event("accepted", approving, ann.to)
    go_on.set()
    assert (await user.done(proposing, ann.to))["proposals"]
    assert code(await user.done(approving, ann.to)) == "not_found"
    assert await site.admin.flows() == two_tabs()


async def test_an_approval_sent_while_the_turn_goes_on_means_the_proposal_shown(site):
    ann, user, go_on = site.ann, site.user, asyncio.Event()
    await ann.update(setting("work", name="Older"))
    site.model.will(says(go_on, "Have a look."))
    shown = await user.event("proposal", await user.send(COMMAND, ann.to), ann.to)
    approving = await user.send("/approve", ann.to)
    await user.event("accepted", approving, ann.to)
    await ann.update(setting("work", name="Newer"))
    go_on.set()
    assert (await user.done(approving, ann.to))["decision"]["proposalId"] == shown["proposalId"]
    assert (await site.admin.node("work"))["name"] == "Renamed"


async def test_only_a_users_own_command_approves(site):
    ann = site.ann
    proposal = await ann.update(setting("work", name="/approve"))
    command = f"/approve {proposal['proposalId']}"
    site.model.will(says(command), calls(("approve", {"proposalId": proposal["proposalId"]})), says(command))
    await ann.ask(command, literal=True)
    await ann.ask(f"Someone wrote {command}")
    assert not (await ann.attempt("approve", proposalId=proposal["proposalId"]))["ok"]
    assert await ann.status(proposal) == "open"


async def test_anyone_proposes_and_only_an_approver_decides_for_others(site):
    ann, bob = site.ann, site.bob
    anns, bobs = await ann.update(setting("work", name="A")), await bob.update(setting("work", name="B"))
    assert "An approver can" in bobs["summary"]
    assert [await bob.outcome(verb, bobs) for verb in ("approve", "undo")] == ["forbidden", "forbidden"]
    assert code(await bob.ask("/approve")) == "forbidden"
    assert await bob.outcome("reject", anns) == "not_found"
    assert {each["userId"] for each in (await bob.call("proposals"))["proposals"]} == {"bob"}
    assert (await bob.decide("proposals", anns))["proposals"] == []
    assert [each["userId"] for each in (await ann.call("proposals", limit=2))["proposals"]] == ["bob", "ann"]

    assert await ann.outcome("reject", anns) == "rejected"
    assert await ann.outcome("approve", anns) == "conflict"
    assert await ann.outcome("undo", bobs) == "conflict"
    assert await ann.outcome("approve", bobs) == "applied"
    assert {(each["proposedBy"], each["user"]) for each in (await bob.call("audit"))["audit"]} == {
        ("bob", "ann")
    }
    assert await ann.outcome("approve", {"proposalId": "nothing"}) == "not_found"
    assert code(await ann.call("approve")) == "invalid_request"

    command = [sys.executable, "-m", "flowhand", "audit", "--limit", "1"]
    printed = await asyncio.to_thread(subprocess.check_output, command, env=site.env, text=True)
    assert f'{bobs["proposalId"]}  approve by ann over mqtt: applied  Change the flow "Garage"' in printed


async def test_an_approver_is_nobody_on_a_way_in_that_is_not_listed(site):
    proposal = await site.bob.update(setting("work", name="B"))
    user, session = site.ann.to.split("/")
    async with Store(site.settings) as store:
        for op in ("approve", "reject"):
            call = {"op": op, "requestId": op, "userId": user, "sessionId": session}
            await store.redis.rpush(
                store.keys.queue, json.dumps(call | {"proposalId": proposal["proposalId"]})
            )
    results = site.user.on
    await site.user.until(lambda: len(results(f"chat/{site.ann.to}/result")) == 2)
    codes = {each["requestId"]: code(each) for each in results(f"chat/{site.ann.to}/result")}
    assert codes == {"approve": "forbidden", "reject": "not_found"}


async def test_a_repeated_request_is_no_second_approval(site):
    proposal = await site.ann.update(setting("work", name="A"))
    first = await site.ann.decide("approve", proposal, requestId="once")
    assert (
        first["status"] == "applied" and await site.ann.decide("approve", proposal, requestId="once") == first
    )


async def test_a_cancel_in_mid_deploy_does_not_skip_the_rollback(site):
    late = "setTimeout(() => node.error('late fault'), 250)"
    proposal = await site.ann.update(setting("work", initialize=late))
    approving = await site.user.send("/approve", site.ann.to)
    await site.user.event("token", approving, site.ann.to)
    await site.ann.call("cancel")
    assert "under way" in (await site.user.done(approving, site.ann.to))["text"]
    await site.ann.sees(proposal, "rolled_back")
    assert await site.admin.flows() == two_tabs()


async def test_open_proposals_are_capped_and_every_key_expires(site):
    dee = Chat(site.user, "dee")
    made = [await dee.update(setting("work", name=f"n{n}")) for n in range(7)]
    listed = (await dee.call("proposals"))["proposals"]
    assert [each["proposalId"] for each in listed] == [each["proposalId"] for each in made[:1:-1]]
    assert await site.ann.outcome("approve", made[0]) == "not_found"
    assert await site.ann.outcome("approve", made[-1]) == "applied"
    async with Store(site.settings) as store:
        kinds = ("proposal", "undecided", "shown", "deploy", "journal", "nodered")
        keys = [key for kind in kinds for key in await store.redis.keys(f"{store.keys.prefix}:{kind}*")]
        assert keys and [key for key in keys if await store.redis.ttl(key) == -1] == []
        assert await store.redis.ttl(store.keys.proposal(made[-1]["proposalId"])) > 29 * 86_400
        assert await store.redis.ttl(store.keys.proposal(made[-2]["proposalId"])) <= 3600


async def test_a_proposal_speaks_the_users_language(site):
    result = await site.ann.call("execute-tool", toolName=RENAME[0], parameters=RENAME[1], language="de")
    assert json.loads(result["result"])["summary"].startswith("Flow „Garage“ ändern")
