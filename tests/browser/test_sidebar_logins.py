"""The sidebar behind `adminAuth` and an `httpAdminRoot`, in both versions of the editor."""

import aiohttp
import pytest
import pytest_asyncio
from playwright.async_api import expect

from tests.browser.chatting import rework, running

pytestmark = [pytest.mark.asyncio(loop_scope="module"), pytest.mark.slow]


@pytest_asyncio.fixture(scope="module", loop_scope="module", params=[5, 4], ids="node-red-{}".format)
async def _stack(request, broker, redis_server, tmp_path_factory):
    editor = {"logins": True, "major": request.param, "httpAdminRoot": "/admin"}
    async with running(broker, redis_server, tmp_path_factory.mktemp("logins"), **editor) as stack:
        yield stack


@pytest_asyncio.fixture(loop_scope="module")
async def stack(_stack):
    async with _stack.one_test():
        yield _stack


async def test_two_editors_are_two_users_and_only_the_writer_changes_flows(stack):
    zoe, vic = await stack.editor("zoë+ops@example.org"), await stack.editor("vic")
    rest = await zoe.half_answered()
    await vic.propose("update-flow", id="t1", changes=rework())
    await zoe.page.reload()
    await zoe.show_sidebar()
    await expect(zoe.answer).to_have_text("One")
    rest.set()
    await expect(zoe.chat.locator(".session span")).to_have_text(["Count to two"])
    await expect(vic.chat.locator(".session span")).to_contain_text(["@tools"])
    await expect(vic.chat.locator(".session")).to_have_count(1)

    # Flowhand lists both as approvers, so it is the editor's permissions that hold Vic back.
    await vic.offered("Copy JSON")
    await vic.ask("/approve")
    await expect(vic.turns.last.get_by_role("alert")).to_be_visible()
    await expect(vic.card).to_have_attribute("data-status", "open")
    token = await vic.page.evaluate("RED.settings.get('auth-tokens').access_token")
    claims = {"Authorization": f"Bearer {token}", "X-Flowhand-User": "ann", "X-Flowhand-Read-Only": "false"}
    async with aiohttp.ClientSession(f"{stack.nodered.url}/flowhand/api/", headers=claims) as http:
        async with http.get("status") as reply:
            status = await reply.json()
            assert (status["user"], status["approver"]) == ("vic", False)
        for verb in ("approve", "reject", "undo"):
            async with http.post(verb, json={"proposalId": "p1"}) as reply:
                assert reply.status == 401

    before = await zoe.canvas()
    await zoe.propose("update-flow", id="t1", changes=rework())
    await zoe.button("Import").click()
    assert (await zoe.canvas())["work"]["name"] == "Checked"
    await zoe.page.evaluate("RED.actions.invoke('core:undo')")
    assert await zoe.canvas() == before
    await zoe.decide("Approve", "applied")
    await zoe.decide("Undo", "undone")


async def test_no_route_answers_without_a_login(stack):
    reads = ["status", "scenarios", "sessions", "proposals", "history/a", "pending/a", "events/a", "../user"]
    writes = ["stream-chat", "cancel", "forget", "approve", "reject", "undo"]
    async with aiohttp.ClientSession(f"{stack.nodered.url}/flowhand/api/") as http:
        for route in reads + writes:
            async with http.request("GET" if route in reads else "POST", route) as reply:
                assert reply.status == 401, route
