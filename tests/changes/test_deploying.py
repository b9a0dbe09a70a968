"""From a proposal to a running flow and back, over the wire."""

import asyncio
import json

import pytest

from tests.changes.site import SECRET, Chat, debug, function, inject, new_flow, node, setting, tab, two_tabs


async def test_a_new_flow_waits_for_approval_then_runs_and_can_be_undone(site):
    ann, admin = site.ann, site.admin
    await admin.press("tick")
    await admin.shows("node/count", "n", "1")
    proposal = await ann.tool("create-flow", flow=new_flow(func="flow.set('ran', 1);"), label="Porch")
    assert [each["type"] for each in proposal["diff"]["added"]] == ["tab", "inject", "function", "debug"]
    assert (proposal["reversible"], proposal["restarts"], proposal["needs"]) == (True, [], [])
    assert proposal["summary"].startswith('Create the flow "Porch"\n! function')
    assert "\nNo running node restarts.\n+ inject" in proposal["summary"]
    assert proposal["summary"].endswith(f"/approve {proposal['proposalId']}")
    assert await admin.flows() == two_tabs()

    assert await ann.outcome("approve", proposal) == "applied"
    assert await admin.flows() == two_tabs() + proposal["flow"]
    await admin.press(proposal["flow"][1]["id"])
    await admin.shows(f"flow/{proposal['flowId']}", "ran", "1")
    assert await ann.outcome("approve", proposal) == "conflict"

    assert await ann.outcome("undo", proposal) == "undone"
    assert await admin.flows() == two_tabs()
    assert await ann.outcome("undo", proposal) == "conflict"
    assert (await admin.context("node/count"), await admin.context("flow/t2")) == ({"n": "1"}, {"seen": "7"})
    trail = (await ann.call("audit", limit=4))["audit"][::-1]
    assert [(each["decision"], each["event"], each["user"]) for each in trail] == [
        ("approve", "approved", "ann"),
        ("approve", "applied", "ann"),
        ("undo", "approved", "ann"),
        ("undo", "undone", "ann"),
    ]


async def test_an_edit_shows_its_diff_and_is_read_back_at_once(site):
    assert "old" in json.dumps(await site.ann.tool("get-flow", id="t1"))
    proposal = await site.ann.update(setting("work", func="msg.payload = 'new'; return msg;"), id="garage")
    assert "'old'" in proposal["summary"] and "'new'" in proposal["summary"]
    assert {each["id"] for each in proposal["restarts"]} == {"work"}
    await site.ann.tool("get-flow", id="t1")
    assert await site.ann.outcome("approve", proposal) == "applied"
    assert "'new'" in json.dumps(await site.ann.tool("get-flow", id="t1"))


async def test_an_edit_may_use_the_short_ids_of_a_large_flows_summary(site):
    await site.admin.deploy([*two_tabs(), function("8d1f30c2aa57e0b4")])
    proposal = await site.ann.update(setting("8d1f", name="A"), {"op": "Connect", "from": "go", "to": "8d1f"})
    assert {each["id"] for each in proposal["diff"]["changed"]} == {"go", "8d1f30c2aa57e0b4"}


async def test_a_deleted_flow_comes_back_in_its_place(site):
    proposal = await site.ann.tool("delete-flow", id="Garage")
    assert await site.ann.outcome("approve", proposal) == "applied"
    assert await site.admin.flows() == two_tabs()[4:]
    assert await site.ann.outcome("undo", proposal) == "undone"
    assert await site.admin.flows() == two_tabs()


async def test_a_faulty_flow_is_refused_with_findings_under_its_own_ids(site):
    result = await site.ann.attempt("create-flow", flow=[*new_flow(func="if ("), node("odd", "no-such-type")])
    assert result["error"]["code"] == "invalid_flow"
    assert "function (b)" in result["result"] and "unknown_type: no-such-type (odd)" in result["result"]


@pytest.mark.parametrize(
    ("parameters", "code"),
    [
        ({"id": "Gar", "changes": [setting("work", name="x")]}, "not_found"),
        ({"id": "t1", "changes": []}, "invalid_request"),
        ({"id": "t1", "changes": [{"op": "explode"}]}, "invalid_request"),
        ({"id": "t1", "changes": [setting("count", name="x")]}, "invalid_request"),
    ],
)
async def test_a_bad_edit_is_not_proposed(site, parameters, code):
    assert (await site.ann.attempt("update-flow", **parameters))["error"]["code"] == code


async def test_other_edits_and_moves_stay(site):
    proposal = await site.ann.update(setting("work", name="Mine"))
    await site.admin.edit("count", name="Theirs")
    await site.admin.edit("work", x=400, info="")
    assert await site.ann.outcome("approve", proposal) == "applied"
    await site.admin.edit("work", y=300)
    assert await site.ann.outcome("undo", proposal) == "undone"
    assert await site.admin.node("work") == two_tabs()[2] | {"x": 400, "y": 300, "info": ""}
    assert (await site.admin.node("count"))["name"] == "Theirs"


@pytest.mark.parametrize(("node_id", "edit"), [("work", {"func": "return null;"}), ("t1", {"locked": True})])
async def test_an_edit_or_a_lock_meanwhile_is_a_conflict(site, node_id, edit):
    applied = await site.ann.update(setting("work", name="First"))
    assert await site.ann.outcome("approve", applied) == "applied"
    waiting = await site.ann.update(setting("work", name="Second"))
    await site.admin.edit(node_id, **edit)
    flows = await site.admin.flows()
    assert await site.ann.outcome("approve", waiting) == "conflict"
    assert await site.ann.outcome("undo", applied) == "conflict"
    assert await site.admin.flows() == flows


async def test_approvals_at_the_same_moment_deploy_each_change_once(site):
    first = await site.ann.update(setting("work", name="A"))
    second = await site.ann.update(setting("count", name="B"), id="t2")
    cy, deploys = Chat(site.user, "cy"), site.admin.deploys
    outcomes = await asyncio.gather(
        *(who.outcome("approve", p) for p in (first, second) for who in (site.ann, cy))
    )
    assert sorted(outcomes) == ["applied", "applied", "conflict", "conflict"]
    assert site.admin.deploys == deploys + 2


@pytest.mark.parametrize(
    ("properties", "cause"),
    [
        ({"initialize": "throw new Error('no sensor')"}, "no sensor"),
        ({"initialize": "await Promise.resolve(); missing.call()"}, "missing is not defined"),
    ],
)
async def test_a_change_that_does_not_start_is_rolled_back(site, properties, cause):
    result = await site.ann.decide(
        "approve", proposal := await site.ann.update(setting("work", **properties))
    )
    assert result["status"] == "rolled_back" and cause in result["message"]
    assert await site.admin.flows() == two_tabs()
    assert await site.admin.request("GET", "/flows/state") == {"state": "start"}
    await site.admin.press("go")
    assert await site.ann.outcome("approve", proposal) == "conflict"


async def test_a_change_that_keeps_the_runtime_from_starting_is_rolled_back(site):
    flows = [*two_tabs(), function("pad", d=True, libs=[{"var": "pad", "module": "left-pad"}])]
    await site.admin.deploy(flows)
    result = await site.ann.decide("approve", await site.ann.update(setting("pad", d=False)))
    assert result["status"] == "rolled_back" and "missing-modules left-pad" in result["message"]
    assert await site.admin.flows() == flows
    await site.admin.press("tick")
    await site.admin.shows("node/count", "n", "1")


async def test_a_connection_error_or_another_tabs_error_is_only_reported(site):
    await site.admin.edit("count", initialize="setInterval(() => node.error('boiler is odd'), 100)")
    closed = f"http://127.0.0.1:{site.model.port}"
    await site.model.__aexit__()
    flow = [inject("a", "b", once=True, onceDelay=0.01), node("b", "http request", url=closed, method="GET")]
    proposal = await site.ann.tool("create-flow", flow=flow, label="Offline")
    assert "Fires as soon as" in proposal["summary"] and proposal["effects"]["hosts"] == [closed[7:]]
    result = await site.ann.decide("approve", proposal)
    assert result["status"] == "applied"
    assert "boiler is odd" in result["message"] and "ECONNREFUSED" in result["message"]


async def test_the_errors_of_the_old_flow_do_not_count_against_its_repair(site):
    noisy = "context.t = setInterval(() => node.error('broken'), 20)"
    await site.admin.edit("work", initialize=noisy)
    proposal = await site.ann.update(setting("work", initialize=""))
    assert await site.ann.outcome("approve", proposal) == "applied"
    assert await site.ann.outcome("undo", proposal) == "undone"


async def test_nothing_is_deployed_to_a_runtime_that_is_stopped(site):
    proposal = await site.ann.update(setting("work", name="A"))
    await site.admin.deploy([*two_tabs(), node("odd", "no-such-type", z="t2")], "full")
    deploys = site.admin.deploys
    assert await site.ann.outcome("approve", proposal) == "conflict"
    assert (site.admin.deploys, await site.ann.status(proposal)) == (deploys, "open")


async def test_credentials_and_secrets_are_kept_and_never_shown(site):
    login = {"user": "me", "password": "hunter2-Zx81"}
    web = node("web", "http request", url=f"http://127.0.0.1:9/?api_key={SECRET}", authType="basic")
    await site.admin.deploy([*two_tabs(), web | {"credentials": login}])
    shown = (await site.ann.tool("get-node-info", ids=["web"]))["nodes"][0]
    masked = json.dumps(shown).partition("api_key=")[2].partition('"')[0]
    proposal = await site.ann.update(setting("web", url=f"http://127.0.0.1:9/v2?api_key={masked}"))
    assert proposal["masked"] == [{"nodeId": "web", "property": "url"}]
    assert await site.ann.outcome("approve", proposal) == "applied"
    assert (await site.admin.node("web"))["url"] == f"http://127.0.0.1:9/v2?api_key={SECRET}"
    assert (await site.admin.request("GET", "/credentials/http-request/web"))["has_password"]

    removal = await site.ann.update({"op": "remove", "nodeId": "web"})
    assert not removal["reversible"] and "cannot be undone" in removal["summary"]
    assert await site.ann.outcome("approve", removal) == "applied"
    assert await site.ann.outcome("undo", removal) == "conflict"
    await site.ann.call("audit")
    await site.ann.call("proposals")
    assert SECRET not in json.dumps(site.user.seen) + site.worker.log


async def test_credentials_entered_after_the_proposal_are_not_destroyed(site):
    await site.admin.deploy([*two_tabs(), node("web", "http request", url="http://127.0.0.1:9/")])
    proposal = await site.ann.update({"op": "remove", "nodeId": "web"})
    assert proposal["reversible"]
    await site.admin.edit("web", credentials={"password": "hunter2-Zx81"})
    assert await site.ann.outcome("approve", proposal) == "conflict"


async def test_a_node_that_needs_credentials_is_deployed_disabled(site):
    flow = [inject("a", "b"), node("b", "http request", url="http://127.0.0.1:9/", authType="basic")]
    proposal = await site.ann.tool("create-flow", flow=flow, label="Login")
    (need,) = proposal["needs"]
    assert need["credentials"] == ["user", "password"]
    assert await site.ann.outcome("approve", proposal) == "applied"
    assert (await site.admin.node(need["nodeId"]))["d"] is True


def doubling(home="t1"):
    """An inject, a link, a subflow that doubles, and a function that keeps the result, in a group."""
    ports = {"in": [{"x": 20, "y": 30, "wires": [{"id": "twice"}]}]}
    ports["out"] = [{"x": 300, "y": 30, "wires": [{"id": "twice", "port": 0}]}]
    return [
        {"id": "sf", "type": "subflow", "name": "Double", **ports},
        function("twice", "msg.payload *= 2; return msg;", z="sf"),
        tab(home, "Sums"),
        {"id": "box", "type": "group", "z": home, "nodes": ["use", "keep"], "x": 10, "y": 10, "w": 9, "h": 9},
        inject("start", "away", z=home),
        node("away", "link out", home, wires=(), mode="link", links=["back"]),
        node("back", "link in", home, wires=[["use"]], links=["away"]),
        node("use", "subflow:sf", home, wires=[["keep"]], g="box"),
        function("keep", "flow.set('sum', msg.payload);", z=home, g="box"),
    ]


async def test_a_copy_of_links_groups_and_subflows_does_not_talk_to_the_original(site):
    await site.admin.deploy(doubling())
    proposal = await site.ann.tool("create-flow", flow=doubling(), label="Copy")
    assert await site.ann.outcome("approve", proposal) == "applied"
    await site.admin.press(next(each["id"] for each in proposal["flow"] if each["type"] == "inject"))
    await site.admin.shows(f"flow/{proposal['flowId']}", "sum", "2")
    assert await site.admin.context("flow/t1") == {}
    assert await site.ann.outcome("undo", proposal) == "undone"
    assert await site.admin.flows() == doubling()


async def test_links_and_groups_can_be_edited(site):
    await site.admin.deploy(doubling())
    proposal = await site.ann.update(
        {"op": "add", "node": {"id": "other", "type": "link in", "g": "box"}},
        {"op": "add", "node": {"id": "again", "type": "subflow:sf", "g": "box"}},
        {"op": "remove", "nodeId": "back"},
        *(
            {"op": "connect", "from": source, "to": target}
            for source, target in (("away", "other"), ("other", "again"), ("again", "use"))
        ),
    )
    assert await site.ann.outcome("approve", proposal) == "applied"
    await site.admin.press("start")
    await site.admin.shows("flow/t1", "sum", "4")
    assert (await site.admin.node("box"))["nodes"] == ["use", "keep", "other", "again"]
    assert await site.ann.outcome("undo", proposal) == "undone"
    assert await site.admin.flows() == doubling()


async def test_the_inside_of_a_subflow_can_be_edited_and_is_watched(site):
    await site.admin.deploy(doubling())
    removal = {"op": "remove", "nodeId": "twice"}
    broken = await site.ann.update(setting("twice", initialize="throw new Error('inside')"), id="Double")
    assert await site.ann.outcome("approve", broken) == "rolled_back"
    proposal = await site.ann.update(
        {"op": "add", "node": debug("peek", z="sf")},
        {"op": "connect", "from": "twice", "to": "peek"},
        setting("twice", func="msg.payload *= 3; return msg;"),
        id="sf",
    )
    assert "use" in [each["id"] for each in proposal["restarts"]]
    assert await site.ann.outcome("approve", proposal) == "applied"
    await site.admin.press("start")
    await site.admin.shows("flow/t1", "sum", "3")
    assert await site.ann.outcome("approve", await site.ann.update(removal, id="sf")) == "applied"
    assert (await site.admin.node("sf"))["in"][0]["wires"] == []
