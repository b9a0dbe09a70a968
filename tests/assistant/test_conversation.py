"""A conversation remembers what it is doing."""

import asyncio
import json
import re
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from tests.changes.site import Admin, function, node, tab, two_tabs
from tests.support.model import calls, fails, says
from tests.support.servers import NodeRed

pytestmark = pytest.mark.asyncio(loop_scope="module")

CHANGING = {"build-flow", "create-flow", "update-flow", "delete-flow"}
ASKED = "Create a flow that sends ALARM to plant/alarms when boiler/temp goes over 30"


@pytest.fixture(scope="module")
def red(tmp_path_factory, broker):
    devices = {"id": "b", "type": "mqtt-broker", "broker": "127.0.0.1", "port": str(broker.port)}
    flows = [*two_tabs(), tab("t3", "Spare"), node("in", "mqtt in", "t3", topic="a", broker="b"), devices]
    flows.append(function("long", "".join(f"const limit{n} = {n};\n" for n in range(700)), z="t2"))
    with NodeRed(tmp_path_factory.mktemp("node-red"), flows=flows) as server:
        yield server


@pytest.fixture(scope="module")
def worker_settings(red, tmp_path_factory):
    (profiles := tmp_path_factory.mktemp("operator") / "profiles.json").write_text(
        '{"small": {"toolCalls": "guided"}, "tight": {"promptTokens": 13500}}'
    )
    return {
        "nodered_url": red.url,
        "approvers": "ann",
        "deploy_watch_seconds": 0.3,
        "profiles_file": profiles,
        "device_write": "fan/set",
        "TZ": "Asia/Tokyo",
    }


def alarm(limit, label="Boiler alarm"):
    steps = [
        {"do": "on_mqtt", "topic": "boiler/temp"},
        {"do": "if", "is": ">", "value": limit},
        {"do": "publish", "topic": "plant/alarms", "message": "ALARM"},
    ]
    return {"label": label, "steps": steps}


def told(request):
    return request["messages"][-1]["content"]


def offered(request):
    return {tool["function"]["name"] for tool in request.get("tools", [])}


async def status(user, proposal):
    (found,) = (await user.call("proposals", "ann/list", proposalId=proposal["proposalId"]))["proposals"]
    return found["status"]


async def test_an_amendment_replaces_its_proposal_and_the_model_hears_what_became_of_each(shared, red):
    user, model, to = shared.user, shared.model, "ann/amend"
    model.will(calls(("delete-flow", {"id": "Spare"})), says("Proposed."))
    (unrelated,) = (await user.ask("Delete the Spare flow", to))["proposals"]
    model.will(calls(("build-flow", alarm(30))), says("Proposed."))
    (first,) = (await user.ask(ASKED, to))["proposals"]

    model.will(calls(("build-flow", alarm(40, "Over 40"))), says("Amended."))
    (second,) = (await user.ask("hmm no, 40", to))["proposals"]
    assert f"{first['proposalId']} (open)" in told(model.requests[-2])
    assert [await status(user, each) for each in (unrelated, first, second)] == ["open", "superseded", "open"]
    assert (await user.ask(f"/approve {first['proposalId']}", to))["error"]["code"] == "conflict"

    assert (await user.ask("/approve", to))["decision"]["status"] == "applied"
    assert "40" in json.dumps(
        [each["rules"] for each in await Admin(red).flows() if each["type"] == "switch"]
    )
    await user.ask("/undo", to)
    await user.call("reject", "ann/elsewhere", proposalId=unrelated["proposalId"])
    await user.ask("Where do we stand?", to)
    assert re.findall(r"- p\w+ \((\w+)\)", told(model.requests[-1])) == ["rejected", "superseded", "undone"]


async def test_a_small_model_amends_its_proposal_though_another_flow_is_selected(shared, embedding_model):
    user, to = shared.user, "ann/small"
    (first,) = (await user.ask(ASKED, to, nodeId="small"))["proposals"]
    (second,) = (await user.ask("hmm no, 40", to, nodeId="small", selectedFlow={"id": "t1"}))["proposals"]
    assert second["words"]["does"] == [each.replace("30", "40") for each in first["words"]["does"]]
    assert [await status(user, each) for each in (first, second)] == ["superseded", "open"]


async def test_a_short_reply_keeps_the_tools_that_change_flows_unless_it_is_literal(shared):
    user, model = shared.user, shared.model
    model.respond = lambda _: says("It is unused. Shall I remove it?")
    await user.ask("Is the Spare flow still used?")
    for reply in ("yes do it", "sounds good 👍", "ja bitte", "はい", "tak, zrób to"):
        await user.ask(reply)
        assert offered(model.requests[-1]) >= CHANGING, reply
    await user.ask("yes do it", literal=True, scenario="development")
    assert not offered(model.requests[-1]) & CHANGING


async def test_the_model_knows_the_time_and_the_zone_and_the_prompts_start_stays(shared):
    before = datetime.now(ZoneInfo("Asia/Tokyo"))
    await shared.user.ask("hello")
    await shared.user.ask("hello", nodeId="small")
    after = datetime.now(ZoneInfo("Asia/Tokyo"))
    capable, small = shared.model.requests
    assert any(
        f"{each:%A %Y-%m-%d %H:%M} (Asia/Tokyo, UTC+0900)" in told(capable) for each in (before, after)
    )
    assert "Tokyo" not in capable["messages"][0]["content"]
    assert any(f"{each:%Y-%m-%d} (Asia/Tokyo)" in small["messages"][0]["content"] for each in (before, after))


@pytest.mark.parametrize("ending", ["error", "cancelled"])
async def test_a_turn_that_ends_early_keeps_its_proposal(shared, ending):
    user, model, to = shared.user, shared.model, f"ann/{ending}"
    model.will(
        calls(("build-flow", alarm(30))), fails(400) if ending == "error" else says("So", asyncio.Event())
    )
    sent = await user.send(ASKED, to)
    if ending == "cancelled":
        await user.event("token", sent, to)
        await user.call("cancel", to)
    (proposal,) = (await user.done(sent, to))["proposals"]
    question, answer = (await user.call("history", to))["history"]
    assert (question["status"], answer["proposalIds"]) == (ending, [proposal["proposalId"]])
    await user.ask("hello", to)
    assert len(model.requests[-1]["messages"]) == 2 and proposal["proposalId"] in told(model.requests[-1])


async def test_an_answers_commands_are_approved_in_their_order(shared):
    user, to = shared.user, "ann/cycle"
    commands = (("publish-topic", {"topic": "fan/set", "payload": each}) for each in ("OFF", "ON"))
    shared.model.will(calls(*commands), says("Proposed."))
    proposals = (await user.ask("Power-cycle the fan", to))["proposals"]
    assert [each["command"]["payload"] for each in proposals] == ["OFF", "ON"]
    decided = [(await user.ask("/approve", to))["decision"]["proposalId"] for _ in proposals]
    assert decided == [each["proposalId"] for each in proposals]


async def test_a_result_that_overflows_the_budget_is_cut_and_the_tools_stay(shared):
    shared.model.will(calls(("get-node-info", {"ids": ["long"]})), says("Read."))
    assert (await shared.user.ask("Change limit7 to 99", nodeId="tight"))["status"] == "ok"
    last = shared.model.requests[-1]
    assert offered(last) >= CHANGING and "limit7 = 7" in told(last) and "[cut to fit]" in told(last)
