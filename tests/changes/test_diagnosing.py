"""`diagnose-flow`, on what a real Node-RED says."""

import json

from flowhand.store.client import Store
from tests.changes.site import SECRET, debug, eventually, function, inject, setting, tab, two_tabs


async def diagnosis(site, wanted, **parameters):
    async def look():
        found = await site.ann.tool("diagnose-flow", **parameters)
        return found if wanted in json.dumps(found) else None

    return await eventually(look)


async def test_the_evidence_of_one_flow_is_gathered_and_masked(site):
    code = f"""
        node.status({{fill: 'red', shape: 'ring', text: 'no sensor'}});
        flow.set('password', 'plain' + 'word'); context.set('tries', 3);
        node.send({{payload: {{apiKey: '{SECRET}', level: 41}}, password: 'plain' + 'word'}});
        throw new Error('sensor missing');
    """
    own = [inject("press", "read", z="t3"), function("read", code, z="t3", wires=[["see", "peek", "gone"]])]
    own += [debug("see", z="t3"), debug("peek", z="t3", complete="password"), debug("off", z="t3", d=True)]
    await site.admin.deploy([*two_tabs(), tab("t3", "Tank"), *own])
    await site.admin.press("go")
    await site.admin.press("press")
    await diagnosis(site, "level", id="tank")
    found = await diagnosis(site, "sensor missing", id="tank")

    assert (found["id"], found["runtime"], found["notes"]) == ("t3", "start", ["Disabled: debug (off)"])
    assert [each["code"] for each in found["findings"]] == ["missing_target"]
    assert found["statuses"] == [{"node": "function (read)", "fill": "red", "text": "no sensor"}]
    assert [(each["node"], each["text"]) for each in found["errors"]] == [
        ("function (read)", "Error: sensor missing")
    ]
    assert {each["node"] for each in found["debug"]} == {"debug (see)", "debug (peek)"}
    assert {"in": "function (read)", "name": "tries", "value": "3"} in found["context"]
    async with Store(site.settings) as store:
        kept = str(await store.redis.hgetall(store.keys.observed))
    assert "level" in kept
    assert not any(secret in kept + json.dumps(found) for secret in (SECRET, "plainword"))

    assert (
        await site.ann.outcome("approve", await site.ann.update(setting("read", func=""), id="t3"))
        == "applied"
    )
    await diagnosis(site, "beforeLastDeploy", id="t3")


async def test_a_flood_of_debug_output_stays_small_and_hides_no_other_node(site):
    flood = "for (let n = 0; n <= 1500; n++) node.send({payload: 'line ' + n + ' ' + 'x'.repeat(900)});"
    await site.admin.deploy(
        [*two_tabs(), inject("open", "tap"), function("tap", flood, wires=[["all"]]), debug("all")]
    )
    await site.admin.press("go")
    await site.admin.press("open")
    found = await diagnosis(site, "line 1500", id="t1")
    assert found["debug"][0]["count"] == 1501 and "old" in [each["text"] for each in found["debug"]]
    assert len(json.dumps(found)) < 4000


async def test_the_selected_flow_is_the_default_and_an_unknown_one_is_named(site):
    done = await site.ann.ask("@tools:diagnose-flow", selectedFlow={"id": "t2"})
    (result,) = site.user.events(done["requestId"], site.ann.to, "tool_result")
    assert json.loads(result["result"])["label"] == "Boiler"
    assert "label" not in await site.ann.tool("diagnose-flow")
    assert (await site.ann.attempt("diagnose-flow", id="Cellar"))["error"]["code"] == "not_found"
