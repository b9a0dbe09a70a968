"""Flows with widgets, deployed through a worker and used in a browser."""

import asyncio
import json

import pytest
import pytest_asyncio
from playwright.async_api import expect

from flowhand.flows.connectors.address import written
from tests.connectors.dashboard import CASES, forward, page_with, points, running, widget
from tests.connectors.world import deploy, eventually
from tests.support.worker import site

pytestmark = pytest.mark.asyncio(loop_scope="module")
slow = pytest.mark.slow

MARKUP = '<img src="/logo.png"><b>a</b> &amp; {{ 6 * 7 }}'


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def _home(broker, redis_server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dashboards")
    async with running(folder, contextStorage={"default": {"module": "localfilesystem"}}) as world:
        worker = {"nodered_url": world.nodered.url, "approvers": "ann", "deploy_watch_seconds": 0.4}
        async with site(broker, redis_server, folder, rehearsal=True, **worker) as at_work:
            yield at_work.user, world
            assert world.browser.errors == []


@pytest_asyncio.fixture(loop_scope="module")
async def home(_home):
    await _home[1].clear()
    return _home


async def propose(user, tool, **arguments):
    done = await user.ask(f"@tools:{tool}|{json.dumps(arguments)}")
    return next(iter(user.events(done["requestId"], type="proposal")), None) or done["text"]


async def apply(user, tool, **arguments):
    proposal = await propose(user, tool, **arguments)
    assert isinstance(proposal, dict), proposal
    assert (await user.call("approve", proposalId=proposal["proposalId"]))["status"] == "applied"
    return proposal


async def of_type(world, kind):
    return [node for node in await world.deployed() if node["type"] == f"ui-{kind}"]


async def test_a_gauge_a_chart_and_a_switch_work_and_undo_takes_all_back(home):
    user, world = home
    before = await world.deployed()
    proposal = await deploy(user, world, CASES[0].automations, label="Tank")
    assert proposal["rehearsal"]["status"] == "passed"
    assert "/dashboard/tank. Anyone who can open it" in proposal["summary"]
    assert "from 0 to 100, as no range was given" in proposal["summary"]
    assert (proposal["findings"], proposal["effects"]["atStart"], proposal["effects"]["unknown"]) == ([],) * 3
    await CASES[0].check(world)
    assert (await user.call("undo", proposalId=proposal["proposalId"]))["status"] == "undone"
    assert await world.deployed() == before


@slow
async def test_later_flows_join_the_dashboard_and_leave_it_running(home):
    user, world = home
    for case in CASES[1:]:
        before = await world.deployed()
        proposal = await deploy(user, world, case.automations, label=case.name)
        assert (proposal["rehearsal"]["status"], proposal["restarts"]) == ("passed", [])
        after = await world.deployed()
        assert all(node in after for node in before)
        await case.check(world)
    assert [len(await of_type(world, kind)) for kind in ("base", "theme", "page", "group")] == [1, 1, 1, 3]


@slow
async def test_texts_stay_text_and_an_unknown_value_is_no_zero(home):
    user, world = home
    label = MARKUP.partition(" {{")[0]
    shown = [written("dashboard", kind, label) for kind in ("gauge", "text", "chart")]
    controls = [written("dashboard", kind, label) for kind in ("switch", "button", "slider", "number")]
    automations = [forward("in/a", *shown), forward("in/b", shown[2]), forward(controls, "out/any")]
    automations.append(forward("room/+/air", written("dashboard", "table", "${HOME}")))
    fields = forward("in/air", shown[2])
    fields["blanks"]["read"] = [{"topic": "in/air", "field": name} for name in ("t", "rh")]
    total = {"read": [{"topic": "in/x"}, {"topic": "in/y"}], "how": "sum", "then": fields["blanks"]["then"]}
    await deploy(user, world, [*automations, fields, {"blueprint": "combine", "blanks": total}])
    async with page_with(world, "gauge") as page:
        gauge, text = page.locator(".nrdb-ui-gauge"), page.locator(".nrdb-ui-text-value")
        await expect(gauge).to_contain_text("\u2013")
        await world.publish("in/b", 3)
        for payload, as_text in ((MARKUP, MARKUP), ("21,5", "21,5"), ("unavailable", "\u2013"), (7, "7")):
            await world.publish("in/a", payload)
            await expect(text).to_have_text(as_text)
            await expect(gauge).to_contain_text({"21,5": "21.5", 7: "7"}.get(payload, "\u2013"))
        assert await points(world) == [("in/b", 3), ("in/a", 21.5), ("in/a", 7)]
        for topic, payload in (("air", {"t": 20, "rh": 50}), ("x", 1), ("y", 2), ("x", 4)):
            await world.publish(f"in/{topic}", payload)
        for room, air in (("a", {"t": 1}), ("b", {"t": 2, "pm2.5": MARKUP}), ("a", {"t": 3})):
            await world.publish(f"room/{room}/air", air)
        rows = page.locator(".nrdb-ui-table tbody tr")
        await expect(rows).to_contain_text(["room/a/air3", f"room/b/air2{MARKUP}"])
        assert {*(await points(world))[3:]} == {
            ("in/air t", 20),
            ("in/air rh", 50),
            ("in/x, in/y", 3),
            ("in/x, in/y", 6),
        }
        await expect(page.locator(".nrdb-ui-table").first).to_contain_text("{HOME}")
        for kind in ("gauge", "text", "switch", "button", "slider", "number-input"):
            await expect(page.locator(f".nrdb-ui-{kind}").first).to_contain_text(label)
    assert [url for url in world.browser.requests if url.endswith("/logo.png")] == []
    assert world.on("out/any") == []


@slow
async def test_a_shown_or_restored_state_is_no_press(home):
    user, world = home
    pump, limit = "dashboard://switch/Pump", "dashboard://number/Limit?max=50"
    automations = [forward(pump, "pump/set"), forward("pump/state", pump)]
    automations += [forward(limit, "limit/set"), forward("limit/state", limit)]
    proposal = await deploy(user, world, automations)
    assert (proposal["rehearsal"]["status"], proposal["findings"]) == ("passed", [])
    assert len(await of_type(world, "switch")) == 1
    async with page_with(world, "switch") as page:
        switch, field = page.locator(".nrdb-ui-switch input"), page.locator(".nrdb-ui-number-input input")
        await world.publish("pump/state", True)
        await world.publish("limit/state", 21.5)
        await expect(switch).to_be_checked()
        await expect(field).to_have_value("21.5")
        await field.click()
        await field.blur()
        await asyncio.to_thread(world.nodered.stop)
        await asyncio.to_thread(world.nodered.start)
    async with page_with(world, "switch") as page:
        switch, field = page.locator(".nrdb-ui-switch input"), page.locator(".nrdb-ui-number-input input")
        await expect(switch).to_be_checked()
        await switch.click()
        await field.fill("30")
        await field.press("Enter")
        await eventually(lambda: world.on("limit/set"))
    assert (world.on("pump/set"), world.on("limit/set")) == (["OFF"], ["30"])


@slow
async def test_a_tab_built_anew_keeps_its_widgets_where_they_are(home):
    user, world = home
    made = await deploy(user, world, [forward("a/t", "dashboard://gauge/T")], label="Boiler")
    await deploy(user, world, [forward("b/t", "dashboard://text/B?page=Garden")])
    before, _ = await widget(world, "gauge")
    await deploy(user, world, [forward("a/t", "dashboard://gauge/T?min=-20&max=60")], id=made["flowId"])
    after, url = await widget(world, "gauge")
    assert [after[key] for key in ("id", "group", "order")] == [
        before[key] for key in ("id", "group", "order")
    ]
    assert (after["min"], url.rpartition("/")[2], len(await of_type(world, "page"))) == (-20, "boiler", 2)


@slow
async def test_a_bare_widget_gets_a_place_however_it_is_added(home):
    user, world = home
    listener = {"id": "in", "type": "mqtt in", "topic": "a/t", "wires": [["g"]]}
    gauge = {"id": "g", "type": "ui-gauge", "name": "Heat", "min": 20, "max": 90}
    made = await apply(user, "create-flow", label="Boiler", flow=[listener, gauge])
    async with page_with(world, "gauge") as page:
        await world.publish("a/t", 55)
        await expect(page.locator(".nrdb-ui-gauge")).to_contain_text("55")
    await apply(user, "update-flow", id=made["flowId"], changes=[{"op": "add", "node": {"type": "ui-text"}}])
    steps = [{"do": "on_mqtt", "topic": "b/t"}, {"do": "node", "type": "ui-chart"}]
    await apply(user, "build-flow", label="Cellar", steps=steps)
    groups = {group["id"]: group["name"] for group in await of_type(world, "group")}
    placed = [(await widget(world, kind))[0] for kind in ("gauge", "text", "chart")]
    assert [(groups[each["group"]], each["order"]) for each in placed] == [
        ("Boiler", 1),
        ("Boiler", 2),
        ("Cellar", 1),
    ]
    # The first flow's page is the later one's too.
    await user.call("undo", proposalId=made["proposalId"])
    assert (await widget(world, "chart"))[1].endswith("/dashboard/boiler")


@pytest.mark.parametrize(
    ("source", "target", "cause"),
    [
        ("a/b", "dashboard://pie/A", "names no widget"),
        ("a/b", "dashboard://gauge/A?min=200", "min must be less than max"),
        ("a/b", "dashboard://button/A", "Nothing can be sent"),
        ("dashboard://gauge/A", "a/b", "sends no values"),
        ("dashboard://switch/A?max=3", "a/b", "has no option max"),
    ],
)
async def test_a_bad_address_is_refused_with_its_cause(_home, source, target, cause):
    assert cause in await propose(_home[0], "use-blueprint", automations=[forward(source, target)])
