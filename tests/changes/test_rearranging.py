"""Rearranged flows behave as before on a real Node-RED, and come back with one undo."""

import pytest

from tests.changes.site import eventually, function, inject, node, setting, tab
from tests.flows.test_rearranging import assert_whole_groups, gather, rename
from tests.support.browser import headless

NOTE = "global.set('{0}', (global.get('{0}') || '') + {1} + ';');"


def plant():
    rules = [{"t": "gt", "v": "5", "vt": "num"}, {"t": "else"}]
    double = "if (msg.payload < 0) throw 'bad'; msg.payload *= env.get('BY'); return msg;"
    nodes = [
        *(inject(f"send{n}", "double") | {"payload": str(n)} for n in (1, 4, -1)),
        function("double", double, wires=[["sort"]], name="Double"),
        node("sort", "switch", wires=[["high"], ["low"]], property="payload", rules=rules, outputs=2),
        function("high", NOTE.format("seen", "'high ' + msg.payload")),
        function("low", NOTE.format("seen", "'low ' + msg.payload")),
        node("oops", "catch", wires=[["told"]]),
        function("told", NOTE.format("seen", "msg.error.source.name")),
    ]
    return [tab("t1", "Plant", env=[{"name": "BY", "type": "num", "value": "2"}]), *nodes]


async def behaviour(admin):
    async def seen():
        return (await admin.context("global")).get("seen", "")

    start = len(await seen())
    for n in (1, 4, -1):
        before = await seen()
        await admin.press(f"send{n}")

        async def has_more(before=before):
            return await seen() != before

        await eventually(has_more, 10)
    return (await seen())[start:]


@pytest.mark.parametrize(
    "change",
    [
        gather("subflow", "double", "sort", name="Sorter"),
        gather("move", "double", "sort", name="Sorting"),
        pytest.param(gather("move", "oops", "told", "high"), marks=pytest.mark.slow),
        pytest.param(gather("group", "double", "sort"), marks=pytest.mark.slow),
        pytest.param({"op": "tidy"}, marks=pytest.mark.slow),
    ],
    ids=lambda change: change["op"],
)
async def test_it_behaves_as_before_and_one_undo_brings_all_back(site, change):
    await site.admin.deploy(plant(), "full")
    proposal, deploys = await site.ann.update(change), site.admin.deploys
    assert await site.ann.outcome("approve", proposal) == "applied"
    assert (await site.admin.flows() != plant(), site.admin.deploys) == (True, deploys + 1)
    assert await behaviour(site.admin) == "low 2;high 8;Double;"
    assert await site.ann.outcome("undo", proposal) == "undone"
    assert await site.admin.flows() == plant()
    assert await behaviour(site.admin) == "low 2;high 8;Double;"


@pytest.mark.slow
@pytest.mark.parametrize("op", ["subflow", "move"])
async def test_a_node_that_leaves_its_tab_does_not_go_on_running_there(site, op):
    runs = "global.set('{0}', (global.get('{0}') || 0) {1} 1);"
    counted = function("f", initialize=runs.format(op, "+"), finalize=runs.format(op, "-"))
    await site.admin.deploy([tab("t1", "Plant"), counted], "full")
    proposal = await site.ann.update(gather(op, "f"))
    for verb, status in (("approve", "applied"), ("undo", "undone")):
        assert await site.ann.outcome(verb, proposal) == status
        assert (await site.admin.context("global"))[op] == "1"


@pytest.mark.slow
async def test_an_edit_meanwhile_that_the_move_would_break_is_a_conflict(site):
    await site.admin.deploy(plant(), "full")
    proposal = await site.ann.update(gather("move", "double", "sort"))
    for late in (inject("late", "sort"), node("late", "status")):
        await site.admin.deploy([*plant(), late])
        assert await site.ann.outcome("approve", proposal) == "conflict"
        assert await site.admin.flows() == [*plant(), late]


@pytest.mark.slow
async def test_a_node_with_credentials_moves_with_them_and_goes_into_no_subflow(site):
    login = {"authType": "basic", "url": site.server.url, "credentials": {"user": "u", "password": "p"}}
    await site.admin.deploy([tab("t1", "Plant"), node("get", "http request", **login)], "full")
    refused = await site.ann.attempt("update-flow", id="t1", changes=[gather("subflow", "get")])
    assert "has credentials" in refused["error"]["message"]
    assert await site.ann.outcome("approve", await site.ann.update(gather("move", "get"))) == "applied"
    assert (await site.admin.request("GET", "/credentials/http-request/get"))["has_password"]


@pytest.mark.slow
async def test_a_fault_on_one_tab_rolls_both_back(site):
    before = await site.admin.flows()
    fails = "setTimeout(() => node.error('only in production'), env.get('NR_FLOW_ID') === 't2' ? 50 : 1e6);"
    changes = [
        setting("work", name="Work"),
        {"op": "in", "flow": "Boiler"},
        setting("count", initialize=fails),
    ]
    proposal = await site.ann.update(*changes)
    assert proposal["summary"].startswith('Change the flows "Garage", "Boiler"')
    assert await site.ann.outcome("approve", proposal) == "rolled_back"
    assert await site.admin.flows() == before
    audit = (await site.ann.call("audit"))["audit"]
    events = {each["event"] for each in audit if each["proposalId"] == proposal["proposalId"]}
    assert events == {"approved", "rolled_back"}


async def test_a_renamed_topic_reaches_code_and_the_blueprints_record(site, broker):
    blanks = {
        "when": [{"do": "on_mqtt", "topic": "hall/motion"}],
        "only_if": {"topic": "hall/lux", "is": "<", "value": 30},
        "for": {"amount": 2, "unit": "minutes"},
        "then": [{"do": "publish", "topic": "hall/light", "message": "ON"}],
        "else": [{"do": "publish", "topic": "hall/light", "message": "OFF"}],
    }
    automations = [{"blueprint": "motion_light", "blanks": blanks}]
    built = await site.ann.tool("use-blueprint", automations=automations, broker=broker.url)
    assert await site.ann.outcome("approve", built) == "applied"
    proposal = await site.ann.tool("update-flow", changes=[rename("hall/lux", "porch/light_level")])
    assert await site.ann.outcome("approve", proposal) == "applied"
    assert "hall/lux" not in str(await site.admin.flows())
    # The record is whole, and says what the blueprint gives for the new name.
    blanks["only_if"]["topic"] = "porch/light_level"
    again = await site.ann.tool("use-blueprint", automations=automations, id=built["flowId"])
    assert again["words"]["changes"] == []


async def test_a_models_bare_group_and_short_ids_arrive_whole(site):
    flow = [
        {"id": "aaaa1111", "type": "inject", "wires": [["bbbb"]]},
        {"id": "bbbb2222", "type": "debug", "g": "cccc"},
        {"id": "cccc3333", "type": "group", "name": "All", "nodes": ["aaaa"]},
    ]
    _, first, second, frame = made = (await site.ann.tool("create-flow", flow=flow))["flow"]
    assert (first["wires"], frame["nodes"]) == ([[second["id"]]], [first["id"], second["id"]])
    assert_whole_groups(made)


@pytest.mark.slow
async def test_the_editor_draws_it_and_its_own_deploy_bars_no_undo(site):
    async def deploy_from_the_editor(browser):
        page = await browser.open(site.server.url, viewport={"width": 1500, "height": 700})
        await page.wait_for_selector(".red-ui-flow-node")
        await page.evaluate("RED.nodes.dirty(true)")
        async with page.expect_response(lambda reply: reply.request.method == "POST"):
            await page.evaluate("RED.actions.invoke('core:deploy-flows', true)")
        return page

    await site.admin.deploy(plant(), "full")
    async with headless() as browser:
        await (await deploy_from_the_editor(browser)).close()
        before = await site.admin.flows()
        proposal = await site.ann.update(
            gather("subflow", "double", "sort", name="Sorter"),
            gather("group", "high", "low", name="Results"),
            gather("move", "told", name="Errors"),
            {"op": "tidy"},
        )
        assert await site.ann.outcome("approve", proposal) == "applied"
        page = await deploy_from_the_editor(browser)
        assert "Results" in await page.locator(".red-ui-flow-group-label").all_text_contents()
        assert browser.errors == []
    assert await site.ann.outcome("undo", proposal) == "undone"
    assert {each["id"]: each for each in await site.admin.flows()} == {each["id"]: each for each in before}
