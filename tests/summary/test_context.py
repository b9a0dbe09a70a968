"""What a proposal says of stored context is what a real Node-RED then does."""

import pytest

from flowhand.flows.context import context_lost
from flowhand.flows.restarts import deploy_type
from flowhand.nodered.admin import NodeRed as Client
from flowhand.settings import Settings
from tests.changes.site import Admin, debug, eventually, function, inject, node, setting, tab
from tests.support.servers import NodeRed

STORES = "context.set('n', 1); flow.set('seen', 7); return msg;"


def lost(proposal):
    return [(each["id"], each["scope"], each["keys"]) for each in proposal["contextLost"]]


async def counted(site):
    await site.admin.press("tick")
    await site.admin.shows("node/count", "n", "1")


async def test_a_deletion_names_the_context_that_its_undo_does_not_bring_back(site):
    await counted(site)
    proposal = await site.ann.tool("delete-flow", id="Boiler")
    names = 'tab "Boiler" (t2) [flow.seen], function (count) [context.n]'
    assert lost(proposal) == [("t2", "flow", ["seen"]), ("count", "node", ["n"])]
    assert f"! Stored context is lost, and no undo brings it back: {names}\n" in proposal["summary"]
    assert f"Stored context was lost: {names}" in (await site.ann.decide("approve", proposal))["message"]
    undone = await site.ann.decide("undo", proposal)
    assert undone["status"] == "undone" and f"did not come back: {names}" in undone["message"]
    assert await site.admin.context("flow/t2") == await site.admin.context("node/count") == {}


async def test_a_node_keeps_its_context_while_its_tab_and_neighbours_change(site):
    await counted(site)
    added = {"op": "add", "node": debug("log", z="t2")}, {"op": "connect", "from": "count", "to": "log"}
    renames = setting("t2", label="Heating"), setting("tick", name="Each minute")
    proposal = await site.ann.update(*renames, *added, id="t2")
    assert lost(proposal) == [] and "context" not in proposal["summary"]
    for verb, status in (("approve", "applied"), ("undo", "undone")):
        assert await site.ann.outcome(verb, proposal) == status
        assert await site.admin.context("node/count") == {"n": "1"}


@pytest.mark.slow
async def test_code_that_has_stored_nothing_yet_is_named_too(site):
    assert lost(await site.ann.update(setting("count", name="Counter"), id="t2")) == [("count", "node", [])]
    assert lost(await site.ann.tool("delete-flow", id="Garage")) == []


PORTS = {"in": [{"wires": [{"id": "inner"}]}], "out": [{"wires": [{"id": "inner", "port": 0}]}]}
FLOWS = [
    tab("t1", "Boiler"),
    {"id": "s", "type": "subflow", "name": "Count", **PORTS},
    function("inner", STORES, z="s"),
    inject("go", "first"),
    function("first", STORES, wires=[["use"]]),
    node("use", "subflow:s", wires=[["last"]]),
    function("last", STORES),
    function("spare", STORES),
]
# Where the runtime keeps context, and what a proposal calls that.
PLACES = {
    "flow/t1": ("t1", "flow"),
    "node/first": ("first", "node"),
    "node/use-inner": ("use", "node"),
    "flow/use": ("use", "flow"),
    "node/last": ("last", "node"),
}


def edited(key, **properties):
    return [each | properties if each["id"] == key else each for each in FLOWS]


CHANGES = [
    edited("t1", label="Heating"),
    edited("t1", disabled=True),
    edited("t1", env=[{"name": "A", "type": "str", "value": "1"}]),
    edited("first", name="Renamed"),
    edited("last", d=True),
    edited("inner", name="Renamed"),
    edited("use", wires=[["spare"]]),
    [each for each in edited("first", wires=[["last"]]) if each["id"] != "use"],
    FLOWS[1:3],
]
ON_DISK = {"contextStorage": {"default": "file", "file": {"module": "localfilesystem"}}}


@pytest.mark.slow
@pytest.mark.parametrize("major", [4, 5])
@pytest.mark.parametrize("storage", [{}, ON_DISK], ids=["no store", "on disk"])
async def test_exactly_the_foretold_context_is_gone_after_a_change_and_its_undo(tmp_path, major, storage):
    async def holding():
        found = {path: await admin.request("GET", f"/context/{path}") for path in PLACES}
        return {PLACES[path] for path, stores in found.items() if any(stores.values())}

    async def all_hold():
        return len(await holding()) == len(PLACES)

    with NodeRed(tmp_path, major, FLOWS, **storage) as server:
        admin = Admin(server)
        async with Client(Settings(nodered_url=server.url)) as client:
            await admin.deploy(FLOWS, "full")
            for after in CHANGES:
                await admin.press("go")
                await eventually(all_hold)
                losses = await context_lost(FLOWS, after, client)
                await admin.deploy(after, deploy_type(FLOWS, after))
                await admin.deploy(FLOWS, deploy_type(after, FLOWS))
                foretold = {(loss.node["id"], loss.scope) for loss in losses if loss.keys}
                if storage and ("use", "flow") in foretold:
                    foretold.remove(("use", "node"))  # Its file is deleted, but the store's cache lingers.
                assert set(PLACES.values()) - await holding() == foretold, after


@pytest.mark.slow
@pytest.mark.parametrize("source", ["first", "use"])
async def test_messages_follow_a_wire_that_was_moved_with_no_restart(site, source):
    await site.admin.deploy(FLOWS, "full")
    was = {"first": "use", "use": "last"}[source]
    moves = {"op": "disconnect", "from": source, "to": was}, {"op": "connect", "from": source, "to": "spare"}
    proposal = await site.ann.update(*moves)
    assert proposal["restarts"] == [] and await site.ann.outcome("approve", proposal) == "applied"
    await site.admin.press("go")
    await site.admin.shows("node/spare", "n", "1")
    assert await site.admin.context("node/last") == {}


@pytest.mark.slow
async def test_a_subflow_with_a_disabled_node_is_rewired_too(site):
    outputs = [{"wires": [{"id": "inner", "port": 0}, {"id": "off", "port": 0}]}]
    await site.admin.deploy([*edited("s", out=outputs), function("off", z="s", d=True)], "full")
    added = {"op": "add", "node": function("new", STORES)}, {"op": "connect", "from": "use", "to": "new"}
    proposal = await site.ann.update(*added)
    assert await site.ann.outcome("approve", proposal) == "applied"
    await site.admin.press("go")
    await site.admin.shows(f"node/{proposal['diff']['added'][0]['id']}", "n", "1")
