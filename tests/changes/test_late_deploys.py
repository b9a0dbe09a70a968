"""A deploy that reaches Node-RED after its outcome was told must not take effect."""

import asyncio
import json
import signal
import sys
from functools import partial
from types import SimpleNamespace

import pytest

from tests.changes.holding_proxy import BAD_GATEWAY, TOO_LARGE, HoldingProxy
from tests.changes.site import Admin, Chat, eventually, new_flow, setting, two_tabs
from tests.support.servers import NodeRed
from tests.support.worker import environment

slow = pytest.mark.slow
BROKEN = setting("work", initialize="throw new Error('broken')")
SILENCE = b""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with NodeRed(tmp_path_factory.mktemp("late")) as server:
        yield server


@pytest.fixture
async def site(server, pool, user):
    await (admin := Admin(server)).deploy(two_tabs(), "full")
    async with HoldingProxy(server.port) as proxy:
        settings = {"approvers": "ann", "lease_seconds": 2, "deploy_watch_seconds": 0.4}
        start = partial(pool.start, nodered_url=proxy.url, **settings)
        yield SimpleNamespace(admin=admin, proxy=proxy, start=start, ann=Chat(user))
        server.process.send_signal(signal.SIGCONT)


async def test_a_deploy_that_a_proxy_delivers_late_is_refused(site):
    ann, admin, proxy = site.ann, site.admin, site.proxy
    await site.start()
    await admin.press("tick")
    await admin.shows("node/count", "n", "1")

    proxy.plan += [BAD_GATEWAY, TOO_LARGE]
    assert await ann.outcome("approve", await ann.update(setting("work", name="Late"))) == "failed"
    assert [await proxy.release(), await proxy.release()] == [409, 409]

    proxy.plan.append(BAD_GATEWAY)
    assert await ann.outcome("approve", await ann.update(BROKEN)) == "rolled_back"
    assert await proxy.release() == 409
    assert await admin.flows() == two_tabs()
    assert await admin.context("node/count") == {"n": "1"}


@slow
async def test_neither_an_undo_nor_the_same_change_again_lets_a_late_post_in(site):
    ann, admin, proxy = site.ann, site.admin, site.proxy
    await site.start()
    proxy.plan += [BAD_GATEWAY, None, BAD_GATEWAY]
    first = await ann.update(setting("work", name="A"))
    assert await ann.outcome("approve", first) == "applied"
    assert await ann.outcome("undo", first) == "undone"
    assert await proxy.release() == 409
    assert await ann.outcome("approve", await ann.update(setting("work", name="A"))) == "applied"
    assert await proxy.release() == 409
    assert (await admin.node("work"))["name"] == "A"


@slow
async def test_a_late_rollback_does_not_take_back_a_later_change(site):
    ann, admin, proxy = site.ann, site.admin, site.proxy
    await site.start()
    once = setting("work", initialize="if (!global.get('tried')) { global.set('tried', 1); throw 'once' }")
    proxy.plan += [None, BAD_GATEWAY]
    first = await ann.update(once)
    assert await ann.outcome("approve", first) == "failed"
    await ann.sees(first, "rolled_back")
    assert await ann.outcome("approve", await ann.update(once)) == "applied"
    assert await proxy.release() == 409
    assert "once" in (await admin.node("work"))["initialize"]


@slow
async def test_a_node_red_without_flows_refuses_a_late_deploy_too(site):
    await site.admin.deploy([], "full")
    await site.start()
    site.proxy.plan.append(BAD_GATEWAY)
    proposal = await site.ann.tool("create-flow", flow=new_flow(initialize="throw 'x'"), label="New")
    assert await site.ann.outcome("approve", proposal) == "rolled_back"
    assert await site.proxy.release() == 409
    assert [each["label"] for each in await site.admin.flows()] == ["Flow 1"]


@slow
async def test_the_file_of_a_rollback_by_hand_lets_no_late_deploy_in(site, settings, tmp_path):
    await site.start()
    site.proxy.plan.append(BAD_GATEWAY)
    assert await site.ann.outcome("approve", await site.ann.update(BROKEN)) == "rolled_back"
    command = [sys.executable, "-m", "flowhand", "rollback", file := tmp_path / "flows.json"]
    assert await (await asyncio.create_subprocess_exec(*command, env=environment(settings))).wait() == 0
    await site.admin.deploy(json.loads(file.read_text()))
    assert (await site.proxy.release(), await site.admin.flows()) == (409, two_tabs())


@slow
async def test_a_frozen_workers_deploy_is_refused_after_another_has_rolled_it_back(site):
    first = await site.start()
    site.proxy.plan.append(SILENCE)
    proposal = await site.ann.update(BROKEN)
    approving = asyncio.create_task(site.ann.outcome("approve", proposal))
    site.proxy.held.put_nowait(await site.proxy.held.get())
    first.send(signal.SIGSTOP)
    await site.start()
    assert await approving == "rolled_back"
    first.send(signal.SIGCONT)
    assert await site.proxy.release() == 409
    await first.stop()
    assert (await site.ann.status(proposal), await site.admin.flows()) == ("rolled_back", two_tabs())


@slow
async def test_a_deploy_to_a_frozen_node_red_is_unknown_until_it_is_rolled_back(site, server):
    await site.start()
    site.proxy.plan.append(partial(server.process.send_signal, signal.SIGSTOP))
    result = await site.ann.decide("approve", proposal := await site.ann.update(BROKEN))
    assert result["status"] == "unknown" and "may still start" in result["message"]
    assert await site.ann.status(proposal) == "rolling_back"
    deploys = site.admin.deploys
    server.process.send_signal(signal.SIGCONT)
    await site.ann.sees(proposal, "rolled_back")
    assert site.admin.deploys > deploys
    assert await site.admin.flows() == two_tabs()


async def late_fault(site):
    """Approve a change that fails a second after its start, and return once it is deployed."""
    fault = setting("work", name="Bad", initialize="setTimeout(() => node.error('late fault'), 1000)")
    approving = asyncio.create_task(site.ann.outcome("approve", await site.ann.update(fault)))

    async def deployed():
        return (await site.admin.node("work")).get("name")

    await eventually(deployed)
    return approving


@slow
async def test_a_watch_whose_connection_is_cut_goes_on(site):
    await site.start(deploy_watch_seconds=2)
    approving = await late_fault(site)
    site.proxy.cut_websockets()
    assert await approving == "rolled_back"


@slow
async def test_a_worker_that_stood_still_during_the_watch_still_hears_the_error(site):
    worker = await site.start(deploy_watch_seconds=2, lease_seconds=15)
    approving = await late_fault(site)
    await asyncio.sleep(0.3)
    worker.send(signal.SIGSTOP)
    await asyncio.sleep(2.5)
    worker.send(signal.SIGCONT)
    assert await approving == "rolled_back"
