"""Workers that die or freeze in mid-deploy, and a Node-RED that goes down or cannot be watched."""

import asyncio
import json
import signal
import stat
import subprocess
import sys
from functools import partial

import pytest

from flowhand.changes.observations import Observations, Observer
from flowhand.nodered.admin import NodeRed as Api
from flowhand.redaction import Redactor
from flowhand.tasks import running
from tests.changes.site import Admin, Chat, eventually, setting, two_tabs
from tests.support.model import says
from tests.support.servers import NodeRed
from tests.support.worker import environment

slow = pytest.mark.slow


@pytest.fixture
def admin(tmp_path, request):
    with NodeRed(tmp_path / "node-red", flows=two_tabs(), **getattr(request, "param", {})) as server:
        yield Admin(server)


@pytest.fixture
def start(pool, admin):
    return partial(
        pool.start, nodered_url=admin.server.url, approvers="ann", lease_seconds=2, deploy_watch_seconds=2
    )


@pytest.fixture
def ann(user):
    return Chat(user)


async def deployed(admin, name):
    async def look():
        return (await admin.node("work")).get("name") == name

    await eventually(look)


@pytest.mark.parametrize(
    "blow", [signal.SIGKILL, *(pytest.param(each, marks=slow) for each in (signal.SIGSTOP, signal.SIGTERM))]
)
async def test_a_worker_lost_after_the_post_leads_to_one_deploy(start, admin, ann, blow):
    first = await start(drain_seconds=0)
    proposal = await ann.update(setting("work", name="Once"))
    approving = asyncio.create_task(ann.outcome("approve", proposal))
    await deployed(admin, "Once")
    first.send(blow)
    await start()
    assert await approving == "applied"
    if blow == signal.SIGSTOP:
        first.send(signal.SIGCONT)
        await first.stop()
    assert admin.deploys == 1
    assert [each["event"] for each in (await ann.call("audit"))["audit"]] == ["applied", "approved"]
    assert await ann.outcome("undo", proposal) == "undone"


@slow
async def test_a_worker_killed_before_the_post_leads_to_one_deploy(start, admin, ann, store):
    """Node-RED is put back to where it was, as if the journalled post had never left the worker."""
    first = await start()
    approving = asyncio.create_task(ann.outcome("approve", await ann.update(setting("work", name="Once"))))
    await deployed(admin, "Once")
    await first.stop(signal.SIGKILL)
    await admin.deploy(two_tabs())
    deploys = admin.deploys
    await start()
    assert await approving == "applied"
    assert (admin.deploys, (await admin.node("work"))["name"]) == (deploys + 1, "Once")
    assert not await store.redis.exists(store.keys.deploying)


@slow
async def test_an_error_that_the_dead_worker_missed_still_rolls_back(start, admin, ann, settings, store):
    """Another member of the pool follows /comms, and the error is over before anyone takes the deploy up."""
    async with (
        Api(settings.model_copy(update={"nodered_url": admin.server.url})) as api,
        running(Observer(api, store, Redactor(), 15).run()),
    ):
        first = await start()
        fault = "setTimeout(() => node.error('late fault'), 1000)"
        proposal = await ann.update(setting("work", name="Bad", initialize=fault))
        approving = asyncio.create_task(ann.outcome("approve", proposal))
        await deployed(admin, "Bad")
        await first.stop(signal.SIGKILL)
        await eventually(partial(Observations(store).errors_since, 0))
        await start()
        assert await approving == "rolled_back"
    assert await admin.flows() == two_tabs()


@slow
async def test_a_retried_turn_shows_the_same_proposal_and_the_approval_holds(start, ann, user, model):
    first = await start()
    model.will(says(asyncio.Event()))
    command = "@tools:update-flow|" + json.dumps({"id": "t1", "changes": [setting("work", name="A")]})
    shown = await user.event("proposal", proposing := await user.send(command, ann.to), ann.to)
    await model.asked()
    await user.event("accepted", approving := await user.send("/approve", ann.to), ann.to)
    await first.stop(signal.SIGKILL)
    await start()
    done = await user.done(proposing, ann.to)
    assert (done["attempt"], [each["proposalId"] for each in done["proposals"]]) == (2, [shown["proposalId"]])
    assert (await user.done(approving, ann.to))["decision"]["status"] == "applied"
    assert len((await ann.call("proposals"))["proposals"]) == 1


@pytest.mark.parametrize(
    "code",
    [
        "setTimeout(async () => JSON.parse('{'), 200)",
        pytest.param("setTimeout(() => { while (Date.now()) {} }, 200)", marks=slow),
        pytest.param("while (Date.now()) {}", marks=slow),
    ],
)
@pytest.mark.slow
async def test_a_change_that_takes_node_red_down_can_be_rescued_by_hand(start, admin, ann, settings, code):
    await start()
    proposal, other = (
        await ann.update(setting("work", initialize=code)),
        await ann.update(setting("go", name="B")),
    )
    result = await ann.decide("approve", proposal)
    assert result["status"] == "failed"
    assert "Node-RED is down" in result["message"] and "flowhand rollback" in result["message"]
    assert await ann.status(proposal) == "rolling_back"
    assert await ann.outcome("approve", other) == "conflict"

    admin.server.stop(signal.SIGKILL)
    flows = admin.server.folder / "flows.json"
    command = [sys.executable, "-m", "flowhand", "rollback", str(flows)]
    run = partial(asyncio.to_thread, subprocess.run, env=environment(settings), capture_output=True)
    assert b"--force" in (await run(command)).stderr
    assert (await run([*command, "--force"])).returncode == 0
    assert json.loads(flows.read_text()) == two_tabs() and stat.S_IMODE(flows.stat().st_mode) == 0o600
    await asyncio.to_thread(admin.server.start)
    await ann.sees(proposal, "rolled_back")
    assert await ann.outcome("approve", other) == "applied"


@slow
async def test_another_worker_rolls_back_once_node_red_is_back(start, admin, ann):
    first = await start()
    proposal = await ann.update(setting("work", name="Suspect"))
    approving = asyncio.create_task(ann.outcome("approve", proposal))
    await deployed(admin, "Suspect")
    admin.server.stop(signal.SIGKILL)
    assert await approving == "failed"
    await first.stop(signal.SIGKILL)
    await start()
    await asyncio.to_thread(admin.server.start)
    await ann.sees(proposal, "rolled_back")
    assert await admin.flows() == two_tabs()


@slow
@pytest.mark.parametrize(
    "admin", [{"safeMode": True}, {"safeMode": True, "disableEditor": True}], indirect=True
)
async def test_safe_mode_is_never_ended(start, admin, ann):
    await start()
    proposal = await ann.update(setting("work", name="A"))
    result = await ann.decide("approve", proposal)
    assert result["error"]["code"] == "conflict"
    assert "safe mode" in result["error"]["message"] and "safe mode" in proposal["summary"]
    assert "safe mode" in (await ann.tool("diagnose-flow", id="t1"))["notes"][0]
    assert admin.deploys == 0


@slow
@pytest.mark.parametrize("admin", [{"disableEditor": True}], indirect=True)
async def test_without_comms_a_change_says_that_it_is_not_watched(start, admin, ann):
    await start()
    proposal = await ann.update(setting("work", name="A"))
    assert not proposal["watched"] and "cannot be watched" in proposal["summary"]
    result = await ann.decide("approve", proposal)
    assert result["status"] == "applied" and "could not be watched" in result["message"]


@slow
async def test_a_proposal_says_what_to_set_when_nobody_may_approve_and_expires(start, ann):
    await start(approvers="", proposal_seconds=1)
    proposal = await ann.update(setting("work", name="A"))
    assert "FLOWHAND_APPROVERS=ann" in proposal["summary"]
    assert await ann.outcome("approve", proposal) == "forbidden"

    async def expired():
        return not (await ann.call("proposals"))["proposals"]

    await eventually(expired)
    assert await ann.outcome("reject", proposal) == "not_found"


@slow
async def test_a_worker_lost_while_nodes_move_between_tabs_leads_to_one_deploy(start, admin, ann):
    first = await start()
    proposal = await ann.update(
        setting("work", name="Once"), {"op": "move", "nodeIds": ["work"], "name": "Boiler"}
    )
    approving = asyncio.create_task(ann.outcome("approve", proposal))
    await deployed(admin, "Once")
    await first.stop(signal.SIGKILL)
    await start()
    assert (await approving, admin.deploys, (await admin.node("work"))["z"]) == ("applied", 1, "t2")
    assert await ann.outcome("undo", proposal) == "undone"
    assert await admin.flows() == two_tabs()
