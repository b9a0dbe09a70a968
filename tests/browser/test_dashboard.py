"""The shipped dashboard flow on a real Node-RED with FlowFuse Dashboard 2.0, as its visitors see it."""

import asyncio
import contextlib
import json

import pytest
import pytest_asyncio
from playwright.async_api import expect

from tests.browser.chatting import renaming
from tests.changes.site import Admin, Chat, debug, function, node, setting, tab, two_tabs
from tests.support import npm
from tests.support.browser import headless
from tests.support.flows import shipped_flow
from tests.support.model import calls, fails, says
from tests.support.servers import NodeRed
from tests.support.worker import site as running_site

pytestmark = pytest.mark.asyncio(loop_scope="module")
slow = pytest.mark.slow

EDIT = calls(("update-flow", {"id": "Garage", "changes": [setting("work", func="return msg;")]}))
MARKUP = (
    '<img src=x onerror="window.ran=1"><script>window.ran=1</script> {{ 6 * 7 }} '
    "![logo](http://127.0.0.1:9/logo.png) [run](javascript:window.ran=1)"
)


@contextlib.asynccontextmanager
async def dashboard_site(broker, redis_server, folder, major=5, **worker):
    server = NodeRed(folder / "node-red", major, two_tabs(), editorTheme={"tours": False})
    package = npm.installed("@flowfuse/node-red-dashboard", "1.31.0")
    (server.folder / "node_modules").symlink_to(package / "node_modules")
    (server.folder / "package.json").write_bytes((package / "package.json").read_bytes())
    with server:
        worker |= {"nodered_url": server.url, "deploy_watch_seconds": 0.4}
        async with running_site(broker, redis_server, folder, **worker) as site, headless() as browser:
            site.admin, site.browser = Admin(server), browser
            site.flow = shipped_flow("dashboard.json", broker, site.settings.topic_prefix)
            yield site
            assert browser.errors == []


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def _dashboard(broker, redis_server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dashboard")
    async with dashboard_site(broker, redis_server, folder, approvers="dashboard") as site:
        await site.admin.deploy([*two_tabs(), *site.flow], "full")
        yield site


@pytest_asyncio.fixture(loop_scope="module")
async def site(_dashboard):
    _dashboard.pages = []
    yield _dashboard.next_test()
    for page in _dashboard.pages:
        await page.context.close()


async def visit(site, path="/dashboard/flowhand", **options):
    page = await site.browser.open(site.admin.server.url + path, service_workers="block", **options)
    getattr(site, "pages", []).append(page)
    return page


async def say(page, text):
    await page.locator(".fh textarea").fill(text)
    await page.keyboard.press("Enter")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


async def test_an_answer_grows_in_one_bubble_survives_a_reload_and_stays_text(site):
    rest = asyncio.Event()
    site.model.will(says("Use a **trigger**", 0.1, " node", rest, f" next.\n\n{MARKUP}"))
    page = await visit(site)
    await say(page, "<b>How?</b>")
    answers = page.locator(".fh-answer")
    await expect(answers).to_contain_text(["Use a trigger node"])
    await page.reload()
    await expect(answers.locator("strong")).to_have_text(["trigger"])
    rest.set()
    await expect(button(page, "Send")).to_be_visible()
    for _ in ("as it arrived", "from history"):
        await expect(page.locator(".fh-question")).to_have_text(["<b>How?</b>"])
        await expect(answers).to_contain_text(["node next." + MARKUP.partition(" ![")[0]])
        assert await page.locator(".fh-log :is(img, script, b, a:not([href^=http]))").count() == 0
        assert await page.evaluate("window.ran") is None
        await page.reload()
    assert len(site.model.requests) == 1
    assert [url for url in site.browser.requests if "logo.png" in url] == []


@slow
async def test_two_browsers_share_no_message_and_no_memory(site):
    ann, bob, heard = await visit(site), await visit(site, locale="de-AT"), []
    bob.on("websocket", lambda socket: socket.on("framereceived", heard.append))
    bob.on("response", lambda response: "socket.io" in response.url and heard.append(response))
    rest = asyncio.Event()
    site.model.will(calls(("remember", {"key": "boiler", "value": "the boiler is called Zebulon"})))
    site.model.will(says("Noted, Zebulon", rest))
    await say(ann, "Remember that the boiler is called Zebulon")
    await expect(ann.locator(".fh-answer")).to_contain_text("Noted, Zebulon")
    await bob.reload()
    await say(bob, "What is the boiler called?")
    await expect(bob.locator(".fh-answer")).to_contain_text("You said")
    rest.set()
    await expect(button(ann, "Send")).to_be_visible()
    await say(bob, "And the boiler's name?")
    await expect(bob.locator(".fh-answer[aria-busy=false]")).to_have_count(2)
    await expect(button(bob, "Senden")).to_be_visible()
    await expect(ann.locator(".fh-answer")).to_have_text(["Noted, Zebulon"])
    assert "Zebulon" not in json.dumps(site.model.requests[2:])
    texts = [each if isinstance(each, str) else each.text() for each in heard]
    polled = await asyncio.gather(
        *(each for each in texts if not isinstance(each, str)), return_exceptions=True
    )
    wire = str([*texts, *polled])
    assert "You said" in wire and "Zebulon" not in wire


@slow
async def test_a_proposal_is_approved_undone_and_rejected_with_its_buttons(site):
    before, page = await site.admin.node("work"), await visit(site)
    site.model.will(EDIT, says("Here it is."), EDIT, says("Once more."))
    await say(page, "Change the function in my Garage flow")
    status = page.locator(".fh-status")
    await expect(page.locator(".fh-changed")).to_contain_text("function (work)")
    assert await site.admin.node("work") == before
    await button(page, "Approve").click()
    await expect(status).to_have_text("applied")
    assert (await site.admin.node("work"))["func"] == "return msg;"
    await page.reload()
    await button(page, "Undo").click()
    await expect(status).to_have_text("undone")
    await say(page, "Change the function in my Garage flow again")
    await button(page, "Reject").click()
    await expect(status).to_have_text(["undone", "rejected"])
    assert await site.admin.node("work") == before


@slow
async def test_an_amended_card_and_failed_and_stopped_turns_are_marked_after_a_reload(site):
    page = await visit(site)
    site.model.will(renaming("At 30"), fails(401), renaming("At 40"), says("Now 40", asyncio.Event()))
    answers = page.locator(".fh-answer")
    await say(page, "Rename the function in my Garage flow")
    await expect(answers).to_contain_text(["HTTP 401"])
    await say(page, "hmm no, 40")
    await expect(answers.last).to_contain_text("Now 40")
    await button(page, "Stop").click()
    for _ in ("as it arrived", "from history"):
        await expect(answers).to_contain_text(["HTTP 401", "Now 40Stopped."])
        await expect(page.locator(".fh-status")).to_have_text(["superseded", "open"])
        await expect(button(page, "Approve")).to_have_count(1)
        await page.reload()


@slow
async def test_stop_an_error_a_deploy_in_mid_answer_and_a_new_conversation(site):
    rest, page = asyncio.Event(), await visit(site)
    site.model.will(says("Endless", asyncio.Event()), fails(401), says("Before", rest, " and after"))
    answer = page.locator(".fh-answer").last
    await say(page, "One")
    await expect(answer).to_contain_text("Endless")
    await button(page, "Stop").click()
    await expect(answer).to_contain_text("Stopped.")
    await say(page, "Two")
    await expect(answer.get_by_role("alert")).to_contain_text("HTTP 401")
    await say(page, "Three")
    await expect(answer).to_contain_text("Before")
    await site.admin.deploy(await site.admin.flows(), "full")
    rest.set()
    await expect(answer).to_have_text("Before and after")
    await button(page, "New conversation").click()
    await say(page, "Four")
    await expect(page.locator(".fh-answer")).to_have_text(["You said: Four"])
    assert [len(request["messages"]) for request in site.model.requests[3:]] == [2]


@slow
async def test_it_imports_beside_a_dashboard_and_the_chat_flow_and_cannot_approve(
    broker, redis_server, tmp_path
):
    """On Node-RED 4, through the editor, with the approver that `up` names and a profile's tools."""
    (profiles := tmp_path / "profiles.json").write_text('{"users": {"dashboard": "default"}}')
    worker = {"approvers": "owner", "profiles_file": profiles}
    async with dashboard_site(broker, redis_server, tmp_path, major=4, **worker) as site:
        own = [
            {"id": "base", "type": "ui-base", "name": "Plant", "path": "/plant", "includeClientData": False},
            {
                "id": "page",
                "type": "ui-page",
                "name": "Home",
                "ui": "base",
                "path": "/home",
                "layout": "grid",
            },
            {"id": "group", "type": "ui-group", "name": "Pumps", "page": "page", "width": 6},
            next(each | {"id": "theme"} for each in site.flow if each["type"] == "ui-theme"),
            tab("t3", "Screens"),
            node("text", "ui-text", z="t3", wires=(), group="group", label="Pump 1"),
        ]
        own[0]["acceptsClientConfig"], own[1]["theme"] = ["ui-notification", "ui-control"], "theme"
        chat = shipped_flow("chat.json", broker, site.settings.topic_prefix)
        *subflow, _ = shipped_flow("ask.json", broker, site.settings.topic_prefix)
        garage = [tab("t1", "Garage"), function("work", "return null;", wires=[["out"]]), debug("out")]
        await site.admin.deploy([*garage, *own, *chat], "full")
        editor = await visit(site, "/")
        await editor.locator("#red-ui-tab-t3").wait_for()
        await editor.evaluate("RED.actions.invoke('core:show-import-dialog')")
        await editor.locator("#red-ui-clipboard-dialog-import-text").fill(json.dumps([*site.flow, *subflow]))
        await editor.keyboard.press("End")
        await editor.locator("#red-ui-clipboard-dialog-ok").click()
        await button(editor, "Import copy").click()
        await editor.wait_for_function("RED.nodes.filterNodes({type: 'ui-control'})[0]?.ui === 'base'")
        await editor.locator("#red-ui-header-button-deploy").click()
        await expect(editor.get_by_text("Successfully deployed")).to_be_visible()
        await editor.close()
        kinds = [each["type"] for each in await site.admin.flows()]
        assert (kinds.count("ui-base"), kinds.count("mqtt-broker"), kinds.count("subflow")) == (1, 1, 1)

        page = await visit(site, "/plant/home")
        await expect(page.get_by_text("Pump 1")).to_be_visible()
        await page.goto(f"{site.admin.server.url}/plant/flowhand")
        site.model.will(EDIT, says("Here it is."))
        await say(page, "Change the function in my Garage flow")
        await expect(page.locator(".fh-outcome")).to_contain_text("An approver can go ahead")
        await expect(button(page, "Approve")).to_be_disabled()
        await say(page, "/approve")
        await expect(page.locator(".fh-error")).to_contain_text("FLOWHAND_APPROVERS")
        (proposal,) = (await Chat(site.user, "owner").call("proposals"))["proposals"]
        assert (proposal["userId"], proposal["status"]) == ("dashboard", "open")
