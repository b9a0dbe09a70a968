"""The sidebar in the real editor, with no `adminAuth`."""

import asyncio
import json
import re
import signal
from unittest.mock import ANY

import aiohttp
import pytest
import pytest_asyncio
from playwright.async_api import expect

from tests.browser.chatting import editor_server, garage, rework, running
from tests.changes.site import SECRET, new_flow, node, setting

pytestmark = pytest.mark.asyncio(loop_scope="module")
slow = pytest.mark.slow


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def _stack(broker, redis_server, tmp_path_factory):
    async with running(broker, redis_server, tmp_path_factory.mktemp("sidebar")) as stack:
        yield stack


@pytest_asyncio.fixture(loop_scope="module")
async def stack(_stack):
    if await _stack.admin.flows() != garage():
        await _stack.admin.deploy(garage(), "full")
    async with _stack.one_test():
        yield _stack


async def test_it_streams_imports_without_deploying_approves_and_undoes(stack):
    owner = await stack.editor()
    await owner.sees_markup_as_text(stack.browser)
    assert (await owner.chat.bounding_box())["height"] > 500
    rest = await owner.half_answered()
    rest.set()
    await expect(owner.answer).to_have_text("One, two")

    before = await owner.canvas()
    await owner.propose("update-flow", id="t1", changes=rework())
    await owner.button("Import").click()
    await expect(owner.card.locator(".outcome")).to_have_text(re.compile("not deployed.*takes it back.$"))
    await expect(owner.chat).to_contain_text("You have undeployed edits")
    canvas = await owner.canvas()
    (added,) = canvas.keys() - before.keys()
    assert before.keys() - canvas.keys() == {"out"} and canvas[added]["name"] == "Slowly"
    # The editor moves a node's centre when its label grows.
    assert canvas["work"] == before["work"] | {"name": "Checked", "wires": [[added]], "x": ANY}
    assert await stack.admin.flows() == garage()
    await owner.page.evaluate("RED.actions.invoke('core:undo')")
    assert await owner.canvas() == before
    await expect(owner.chat).not_to_contain_text("You have undeployed edits")

    await owner.decide("Approve", "applied")
    assert (await stack.admin.node("work"))["name"] == "Checked"
    await owner.decide("Undo", "undone")
    assert await stack.admin.flows() == garage()
    async with stack.gateway.client("owner") as client:
        assert (await client.call("audit"))[1]["audit"][0]["user"] == "owner"


@slow
async def test_it_sends_the_selection_and_undeployed_edits_but_no_typed_password(stack):
    owner = await stack.editor()

    async def sent(message):
        async with owner.page.expect_request("**/stream-chat") as request:
            await owner.ask(message, "I see.")
        return (await request.value).post_data_json

    await owner.page.locator("g#work").click()
    await expect(owner.chat.locator(".chips > *")).to_have_text(["Garage", "Check"])
    await owner.field.press_sequentially("a? b")
    await owner.field.press("Backspace")
    first = await sent("What does the current node do?")
    assert first["selectedFlow"] == {"id": "t1", "label": "Garage"} and "flowData" not in first
    assert first["selectedNodes"] == [{"id": "work", "type": "function", "name": "Check"}]

    fresh = {"id": "web", "type": "http request", "name": "Not deployed", "z": "t1", "x": 99, "y": 200}
    fresh["credentials"] = {"user": "me", "password": "typed just now"}
    await owner.page.evaluate("(it) => { RED.nodes.import([it]); RED.nodes.dirty(true) }", fresh)
    second = await sent("Explain the current flow")
    assert {node["id"] for node in second["flowData"]} == {"t1", "go", "work", "out", "web"}
    assert "typed just now" not in json.dumps(second)
    assert "Not deployed" in json.dumps(stack.model.requests[-1])
    assert SECRET not in json.dumps(stack.model.requests)


@slow
async def test_an_import_names_masked_values_and_leaves_locked_and_edited_nodes_alone(stack, broker):
    hub = {"id": "hub", "type": "mqtt-broker", "broker": "127.0.0.1", "port": broker.port}
    users = [node(f"{z}-in", "mqtt in", z, topic="a", broker="hub", y=200) for z in ("t1", "t2")]
    await stack.admin.deploy([*garage(), hub, *users], "full")
    owner = await stack.editor()
    outcome, before = owner.card.locator(".outcome"), await owner.canvas()
    code = "const key = '[REDACTED]';\nreturn null;"
    await owner.propose("update-flow", id="t1", changes=[setting("work", func=code)])
    await owner.page.evaluate("RED.workspaces.lock('t1'); RED.workspaces.show('t2')")
    await owner.button("Import", owner.card).click()
    await expect(outcome).to_contain_text("“Garage” is locked")
    assert (await owner.canvas())["work"] == before["work"]

    await owner.page.evaluate("RED.workspaces.unlock('t1'); RED.editor.edit(RED.nodes.node('go'))")
    await owner.button("Import", owner.card).click()
    await expect(outcome).to_have_text("Close the edit dialog first.")
    await owner.page.click("#node-dialog-cancel")
    await owner.page.wait_for_function("RED.view.state() !== RED.state.EDITING")
    await owner.button("Import", owner.card).click()
    await expect(outcome).to_contain_text("replace [REDACTED] in: Check (func)")
    assert (await owner.canvas())["work"]["func"] == code

    await owner.propose("update-flow", id="t1", changes=[setting("hub", name="Renamed")])
    await owner.page.evaluate("RED.workspaces.lock('t2')")
    await owner.button("Import", owner.card).click()
    await expect(outcome).to_contain_text("“Boiler” is locked")
    await owner.page.evaluate("RED.workspaces.unlock('t2')")
    await owner.button("Import", owner.card).click()
    assert (await owner.canvas())["hub"] == before["hub"] | {"name": "Renamed"}

    await owner.propose("update-flow", id="t1", changes=[setting("out", name="Theirs")])
    await owner.page.evaluate("RED.nodes.node('out').name = 'Mine'")
    await owner.button("Import", owner.card).click()
    await expect(outcome).to_contain_text("Nothing was imported")
    assert (await owner.canvas())["out"]["name"] == "Mine"


@slow
async def test_a_new_flow_gets_its_own_tab_once_while_a_locked_one_is_open(stack):
    owner = await stack.editor()
    await owner.page.evaluate("RED.workspaces.lock('t1')")
    before = await owner.canvas()
    await owner.propose("create-flow", flow=new_flow(), label="Porch")
    for said in ("not deployed", "Nothing was imported"):
        await owner.button("Import").click()
        await expect(owner.card.locator(".outcome")).to_contain_text(said)
    await expect(owner.chat.locator(".chips")).to_have_text("Porch")
    canvas = await owner.canvas()
    new = {node["type"]: node for key, node in canvas.items() if key not in before}
    assert len(canvas) == len(before) + 4 and {key: canvas[key] for key in before} == before
    assert new["inject"]["wires"] == [[new["function"]["id"]]] and new["inject"]["z"] == new["tab"]["id"]
    await owner.page.evaluate("RED.actions.invoke('core:undo')")
    assert await owner.canvas() == before


@slow
async def test_an_import_into_a_group_with_a_junction_equals_what_approval_deploys(stack):
    flows = {node["id"]: node for node in garage()}
    flows["box"] = {"id": "box", "type": "group", "z": "t1", "nodes": ["work", "out"], "style": {}}
    flows["box"] |= {"x": 234, "y": 39, "w": 332, "h": 82}
    flows["dot"] = {"id": "dot", "type": "junction", "z": "t1", "x": 200, "y": 80, "wires": [["work"]]}
    flows["go"]["wires"], flows["work"]["g"], flows["out"]["g"] = [["dot"]], "box", "box"
    await stack.admin.deploy(list(flows.values()), "full")
    owner = await stack.editor()

    def shape(nodes):
        return {
            n["id"]: (n.get("name") or "", n.get("wires") or [], sorted(n.get("nodes", []))) for n in nodes
        }

    changes = [
        *rework(),
        {"op": "remove", "nodeId": "dot"},
        setting("work", outputs=2),
        {"op": "connect", "from": "work", "port": 1, "to": "slow"},
        {"op": "connect", "from": "go", "port": 0, "to": "work"},
    ]
    await owner.propose("update-flow", id="t1", changes=changes)
    await owner.button("Import").click()
    imported = await owner.canvas()
    await owner.page.evaluate("RED.actions.invoke('core:undo')")
    assert shape((await owner.canvas()).values()) == shape(flows.values())
    await owner.decide("Approve", "applied")
    assert shape(imported.values()) == shape(await stack.admin.flows())


@slow
async def test_it_follows_the_editors_language_and_outlives_a_reload_and_a_gateway(stack):
    owner = await stack.editor(locale="de")
    rest = await owner.half_answered()
    await expect(owner.button("Stoppen")).to_be_visible()
    assert "Deutsch" in stack.model.requests[0]["messages"][0]["content"]
    stack.gateway.stop(signal.SIGKILL)
    await owner.page.reload()
    await owner.show_sidebar()
    await expect(owner.page.locator(".notice")).to_contain_text("antwortet nicht")
    await asyncio.to_thread(stack.gateway.start)
    await expect(owner.answer).to_have_text("One")
    rest.set()
    await expect(owner.answer).to_have_text("One, two")
    assert len(stack.model.requests) == 1


@slow
@pytest.mark.parametrize(
    "token, said",
    [(None, "is not set up"), ("stale", "not the gateway’s token"), ("guest", "not the gateway’s token")],
)
async def test_it_says_what_is_wrong_with_its_setting(stack, tmp_path, token, said):
    link = {"url": f" {stack.gateway.url}/ ", "token": stack.gateway.tokens.get(token, token)}
    with editor_server(tmp_path / "editor", **({"flowhand": link} if token else {})) as server:
        owner = await stack.editor(server=server)
        await expect(owner.page.locator(".notice")).to_contain_text(said)
        await owner.page.close()


async def test_the_routes_take_no_form_and_give_no_token(stack):
    async with aiohttp.ClientSession(stack.nodered.url) as http:
        async with http.post("/flowhand/api/stream-chat", data={"message": "/approve"}) as reply:
            assert reply.status == 415
        for path in ("/flowhand/api/audit", "/flowhand/page/index.html", "/flowhand/page/ai-sidebar/status"):
            async with http.get(path) as reply:
                assert reply.status == 404
        for path in ("/settings", "/plugins", "/flowhand/user", "/flowhand/api/status"):
            async with http.get(path, raise_for_status=True) as reply:
                assert stack.gateway.tokens["*"] not in await reply.text() + str(reply.headers)


@pytest.mark.parametrize("headers", [{"Host": "evil.example"}, {"Origin": "https://evil.example"}])
async def test_another_sites_page_is_not_the_owner(stack, headers):
    async with aiohttp.ClientSession(f"{stack.nodered.url}/flowhand/", headers=headers) as http:
        for route in ("GET user", "GET api/sessions", "GET API/sessions", "POST api/approve"):
            async with http.request(*route.split(), json={}) as reply:
                assert (reply.status, await reply.json()) == (403, {"code": "other_site"})


@slow
async def test_an_amended_card_and_failed_and_stopped_turns_are_marked_after_a_reload(stack):
    ann = await stack.editor()

    async def reopen():
        await ann.page.reload()
        await ann.show_sidebar()

    await ann.sees_failed_and_amended_turns(reopen)
