"""A gateway, a worker and a Node-RED with the sidebar, and a person who chats in a browser."""

import asyncio
import contextlib
import json
import re
import shutil
from dataclasses import dataclass, field

from playwright.async_api import expect

from flowhand import shipped
from tests.changes.site import SECRET, Admin, debug, function, inject, node, setting, tab
from tests.support.browser import Browser, headless
from tests.support.gateway import Gateway
from tests.support.model import ScriptedModel, calls, fails, says
from tests.support.servers import NodeRed
from tests.support.worker import Pool, User, own_settings

SIDEBAR = shipped.DEPLOY / "node-red" / "sidebar"
APPROVERS = [f"approver{number}" for number in range(40)]
PASSWORD = "only for tests"
# Those of an editor with `adminAuth`, by their permissions.
LOGINS = {"flowhand": "*", "ann": "*", "zoë+ops@example.org": ["read", "flows.write"], "vic": "read"}
MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script><b id="bold">b</b>'


def garage():
    return [
        tab("t1", "Garage"),
        inject("go", "work", name="Door", x=120, y=80),
        function("work", f"const key = '{SECRET}';\nreturn msg;", name="Check", wires=[["out"]], x=300, y=80),
        debug("out", name="Log", x=480, y=80),
        tab("t2", "Boiler"),
        inject("tick", "count", z="t2"),
        function("count", z="t2", x=300),
    ]


def rework(name="Slowly"):
    """Adds a node, changes one and removes one."""
    delay = node("slow", "delay", name=name, pauseType="delay", timeout="5", timeoutUnits="seconds", x=480)
    return [
        {"op": "remove", "nodeId": "out"},
        {"op": "add", "node": delay},
        setting("work", name="Checked"),
        {"op": "connect", "from": "work", "port": 0, "to": "slow"},
    ]


def renaming(name, node_id="work", flow="Garage"):
    return calls(("update-flow", {"id": flow, "changes": [setting(node_id, name=name)]}))


def editor_server(folder, major=5, logins=False, **settings):
    quiet = {"editorTheme": {"tours": False, "palette": {"catalogues": []}}}
    # The sidebar is installed as `up` does it, or with logins as npm does.
    server = NodeRed(folder, major, garage(), nodesDir=[] if logins else [str(SIDEBAR)], **quiet, **settings)
    # On a busy machine the editor's timer for tips fires before their box exists, and throws.
    no_tips = {"editor": {"view": {"view-show-tips": False}}}
    (folder / ".config.users.json").write_text(json.dumps(dict.fromkeys(["_", *LOGINS], no_tips)))
    if logins:
        shutil.copytree(SIDEBAR, folder / "node_modules" / "node-red-flowhand")
        with (folder / "settings.js").open("a", encoding="utf-8") as file:
            file.write(f"""
                const logins = {json.dumps(LOGINS)};
                const users = async (name) => logins[name] && {{username: name, permissions: logins[name]}};
                const authenticate = async (name, given) => given === "{PASSWORD}" ? users(name) : null;
                module.exports.adminAuth = {{type: "credentials", users, authenticate}};
            """)
    return server


@dataclass
class Stack:
    model: ScriptedModel
    gateway: Gateway
    nodered: NodeRed
    pool: Pool
    browser: Browser
    unused: list = field(default_factory=lambda: list(APPROVERS))
    people: list = field(default_factory=list)

    @property
    def admin(self):
        return Admin(self.nodered)

    async def visit(self, url, **options):
        self.people.append(person := Person(await self.browser.open(url, **options), self.model))
        return person

    async def page(self, user=None, **options):
        """By default as an approver who has never chatted."""
        user = user or self.unused.pop()
        person = await self.visit(self.gateway.page(user), **options)
        person.user = user
        await expect(person.starters.first).to_be_visible()
        return person

    async def editor(self, login=None, server=None, **options):
        size = {"viewport": {"width": 1400, "height": 900}}
        person = await self.visit((server or self.nodered).url + "/", **size | options)
        if login:
            await person.page.fill("#node-dialog-login-username", login)
            await person.page.fill("#node-dialog-login-password", PASSWORD)
            await person.page.click("#node-dialog-login-submit")
        await person.show_sidebar()
        return person

    @contextlib.asynccontextmanager
    async def one_test(self):
        self.model.reset()
        self.browser.errors.clear()
        self.browser.requests.clear()
        yield self
        while self.people:
            await self.people.pop().page.context.close()
        assert not self.browser.errors, [error.stack for error in self.browser.errors]


@contextlib.asynccontextmanager
async def running(broker, redis_server, folder, logins=False, **editor):
    settings = own_settings(broker, redis_server)
    shared = {"approvers": ",".join(["owner", *(name.replace("+", "%2B") for name in LOGINS), *APPROVERS])}
    gateway = Gateway(folder / "gateway", settings, ["owner", "guest", *APPROVERS], **shared)
    link = {"url": gateway.url, "token": gateway.tokens["*"]}
    nodered = editor_server(folder / "node-red", logins=logins, flowhand=link, **editor)
    login = {"nodered_username": "flowhand", "nodered_password": PASSWORD} if logins else {}
    async with contextlib.AsyncExitStack() as stack:
        model = await stack.enter_async_context(ScriptedModel())
        user = await stack.enter_async_context(User(settings))
        pool = stack.enter_context(contextlib.closing(Pool(settings, model, user, folder)))
        async with asyncio.TaskGroup() as group:
            for server in (gateway, nodered):
                group.create_task(asyncio.to_thread(stack.enter_context, server))
            group.create_task(
                pool.start(nodered_url=nodered.url, deploy_watch_seconds=0.3, **shared, **login)
            )
        yield Stack(model, gateway, nodered, pool, await stack.enter_async_context(headless()))


class Person:
    """The page and the sidebar are used alike."""

    def __init__(self, page, model):
        self.page, self.model = page, model
        self.chat = page.locator(".flowhand")
        self.field = self.chat.locator(".composer textarea")
        self.starters = self.chat.locator(".starter")
        self.turns = self.chat.locator(".turn")
        self.answer = self.turns.last.locator(".markdown")
        self.card = self.chat.locator(".proposal").last

    def button(self, name, within=None):
        return (within or self.chat).get_by_role("button", name=name, exact=True)

    async def send(self, message):
        await expect(self.chat.locator(".composer .stop")).to_be_hidden()
        count = await self.turns.count()
        await self.field.fill(message)
        await self.field.press("Enter")
        await expect(self.turns).to_have_count(count + 1)

    async def answered(self):
        await expect(self.turns.last).to_have_attribute("aria-busy", "false")

    async def ask(self, message, *answer):
        if answer:
            self.model.will(says(*answer))
        await self.send(message)
        await self.answered()

    async def half_answered(self, message="Count to two"):
        """Gives the event that lets the model go on from "One" to "One, two"."""
        self.model.will(says("**One**", rest := asyncio.Event(), ", two"))
        await self.send(message)
        await expect(self.answer.locator("strong")).to_have_text("One")
        return rest

    async def propose(self, tool, **parameters):
        await self.ask(f"@tools:{tool}|{json.dumps(parameters)}", "Here is the change.")
        await expect(self.turns.last.locator(".proposal")).to_have_attribute("data-status", "open")

    async def decide(self, label, status):
        await self.button(label, self.card).click()
        await expect(self.card).to_have_attribute("data-status", status)

    async def offered(self, *labels):
        await expect(self.card.locator(".buttons button")).to_have_text(list(labels))

    async def show_sidebar(self):
        await expect(self.page.locator(".red-ui-flow-node-group").first).to_be_visible()
        await expect(self.page.locator("#red-ui-loading-progress")).to_be_hidden()
        await self.page.evaluate("RED.actions.invoke('flowhand:show-sidebar')")

    async def canvas(self):
        return {each["id"]: each for each in await self.page.evaluate("RED.nodes.createCompleteNodeSet()")}

    async def sees_failed_and_amended_turns(self, reopen):
        """A turn proposes and fails, and the next amends that and is stopped."""
        self.model.will(renaming("At 30"), fails(401), renaming("At 40"), says("Now 40", asyncio.Event()))
        await self.ask("Rename the function in my Garage flow")
        await self.send("hmm no, 40")
        await expect(self.answer).to_have_text("Now 40")
        await expect(self.chat.locator(".proposal .state")).to_have_text(["Superseded", "Awaiting approval"])
        await self.button("Stop").click()
        await self.answered()
        await reopen()
        await expect(self.chat.locator(".proposal .state")).to_have_text(["Superseded", "Awaiting approval"])
        await expect(self.turns.locator(".note")).to_contain_text(["HTTP 401", "Stopped."])
        await expect(self.answer).to_have_text("Now 40")
        await expect(self.button("Approve")).to_have_count(1)

    async def sees_markup_as_text(self, browser):
        answer = f"{MARKUP}\n\n![chart](https://images.example/a.png?secret=1) [go](javascript:window.ran=1)"
        await self.ask(MARKUP, answer)
        await expect(self.turns.last.locator(".question")).to_have_text(MARKUP)
        await expect(self.answer.locator("p")).to_have_text([MARKUP, "chart [go](javascript:window.ran=1)"])
        await expect(self.answer.get_by_role("link")).to_have_attribute("rel", re.compile("noreferrer"))
        await expect(self.chat.locator(".session").first).to_contain_text("<img src=x")
        await self.holds_no_markup(browser)

    async def holds_no_markup(self, browser):
        await expect(self.chat.locator("img:not(.logo), script, #bold")).to_have_count(0)
        assert await self.page.evaluate("window.ran") is None
        assert [url for url in browser.requests if "images.example" in url or url.endswith("/x")] == []
