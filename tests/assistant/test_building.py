"""Turns that build and change flows, on a real Node-RED."""

import json

import pytest

from tests.eval.bench import Bench
from tests.eval.runs import contestant, run_task
from tests.eval.task import TAB
from tests.eval.tasks import TASKS
from tests.support.model import calls, fails, last_message, says

ALARM = TASKS["boiler-alarm"]
SELECTED = {"selectedFlow": {"id": TAB}}


def hear(topic):
    return {"do": "on_mqtt", "topic": topic}


def say(topic, message=None):
    return {"do": "publish", "topic": topic, "message": message}


def wait(kind, seconds):
    return {"do": kind, "amount": seconds, "unit": "seconds"}


def when(operator, value, field="value"):
    return {"do": "if", "field": field, "is": operator, "value": value}


SKETCHES = {
    "boiler-alarm": [hear("plant/boiler/temp"), when(">", 85), say("plant/alarms", "OVERHEAT")],
    "garage-open": [hear("garage/door"), when("==", "open") | wait("stays", 3), say("phone/sms", "Open")],
    "fahrenheit": [hear("meteo/temp_f"), {"do": "compute", "formula": "(value-32)/1.8"}, say("meteo/temp_c")],
    "health-check": [{"do": "on_http", "path": "/health"}, {"do": "respond", "message": "ok"}],
    "door-changes": [hear("casa/puerta/estado"), {"do": "only_changes"}, say("panel/puerta")],
    "keep-alive": [wait("every", 2), say("line2/keepalive", "alive")],
    "power-display": [hear("meter/main"), say("display/line1", "{{power}} W")],
    "hall-light": [
        hear("hall/pir"),
        say("hall/light", "ON"),
        wait("silent_for", 3),
        say("hall/light", "OFF"),
    ],
    "weekday-blinds": [{"do": "at", "time": "06:45", "days": ["weekdays"]}, say("bedroom/blinds/cmd", "UP")],
    "part-counter": [hear("line/part"), {"do": "count"}, say("line/total")],
    "leak-webhook": [
        hear("zigbee2mqtt/laundry"),
        when("==", True, "water_leak"),
        {"do": "request", "method": "POST", "url": "{api}/hooks/leak"},
    ],
    "tank-average": [hear("tank/level"), {"do": "average", "amount": 3}, say("tank/level_smooth")],
    "fan-follows-light": [hear("bath/light"), wait("delay", 2), say("bath/fan")],
}


def builds(steps):
    return calls(("build-flow", {"label": "New", "steps": steps}))


def edits(*made):
    return says(json.dumps({"edits": made}))


@pytest.fixture
async def bench(tmp_path):
    async with Bench(tmp_path) as opened:
        await opened.clear()
        yield opened


@pytest.fixture
def solver(bench, model, tmp_path):
    settings = {"model": "openai:scripted", "model_base_url": model.url, "embeddings": "off"}
    return lambda **more: contestant(
        "flowhand", bench, tmp_path, settings | {"deploy_watch_seconds": 0.3} | more
    )


@pytest.mark.slow
async def test_each_kind_of_step_behaves_as_its_name_says(bench, model, solver):
    async with solver() as flowhand:
        for name, steps in SKETCHES.items():
            model.will(builds(bench.filled(steps)), says("Proposed."))
            assert (await run_task(TASKS[name], flowhand, bench))["why"] is None, name


async def test_a_model_with_tool_calls(bench, model, pool, user, embedding_model):
    await pool.start(nodered_url=bench.nodered.url)
    await user.call("execute-tool", toolName="set_user_preference", parameters={"key": "qos", "value": "low"})

    # It is guided, hears of a made-up topic and of a finding, and then proposes.
    start, test, alarm = SKETCHES["boiler-alarm"]
    broken = {"do": "compute", "formula": "(value"}
    model.will(
        builds([start, say("my/alarms")]), builds([start, broken, alarm]), builds([start, test, alarm])
    )
    done = await user.ask(ALARM.message)
    system = model.requests[0]["messages"][0]["content"]
    assert all(part in system for part in ("call build-flow", "qos: low", "The template"))
    results = [each["content"] for each in model.requests[3]["messages"] if each["role"] == "tool"]
    assert "Ask for it" in results[0]
    assert "javascript_syntax" in results[1]
    assert len(done["proposals"]) == 1
    assert await bench.deployed() == bench.standing()

    # An answer to its question goes on with the request.
    model.will(says("Which topic?"), builds([hear("porch/bell"), say("house/chime/play")]))
    await user.ask(TASKS["doorbell"].message, "ann/bell")
    assert len((await user.ask("house/chime/play", "ann/bell"))["proposals"]) == 1

    # A complaint is looked into before the model is asked.
    await bench.prepare(TASKS["co2-never-warns"])
    for message, diagnosed in [("Why is this flow not working?", True), ("List this flow's nodes", False)]:
        done = await user.ask(message, "ann/why", **SELECTED)
        ran = [call["tool"] for call in user.events(done["requestId"], "ann/why", "tool_call")]
        assert ("diagnose-flow" in ran) == diagnosed

    # A server that refuses tools gets a blueprint.
    model.will(fails(400, "this model does not support tools"))
    assert len((await user.ask(ALARM.message, "ann/plain"))["proposals"]) == 1


def limit(done):
    (proposal,) = done["proposals"]
    return [node["rules"][0]["v"] for node in proposal["flow"] if node["type"] == "switch"]


@pytest.mark.slow
async def test_numbers_are_the_users(bench, model, pool, user, embedding_model):
    await pool.start(nodered_url=bench.nodered.url)
    start, alarm = hear("haus/leistung"), say("haus/alarm", "HOCH")
    wish = "Erstelle einen Flow: Wenn haus/leistung über 2.000 liegt, sende HOCH an haus/alarm."

    # A model with tool calls is told to ask.
    model.will(builds([start, when(">", 2), alarm]), says("Meinst du mit 2.000 zweitausend?"))
    assert (await user.ask(wish, "ann/tools", language="de"))["proposals"] == []
    assert "2000 oder 2" in last_message(model.requests[-1])
    model.will(builds([start, when(">", 2000), alarm]), says("Vorgeschlagen."))
    assert limit(await user.ask("2000", "ann/tools", language="de")) == ["2000"]

    # For a guided one, code asks.
    model.will(fails(400, "this model does not support tools"))
    wish = "Make a flow: when haus/leistung is above 2.000, send HOCH to haus/alarm."
    done = await user.ask(wish, "ann/guided", language="en")
    assert done["proposals"] == [] and "by 2.000: 2000 or 2?" in done["text"]
    assert limit(await user.ask("2000", "ann/guided")) == ["2000"]

    # In an edit, a lost minus goes back to the model, and then to the user.
    await bench.prepare(TASKS["freezer-limit"])
    model.will(*[edits({"op": "set", "what": "switch.limit", "to": 18.5})] * 2)
    done = await user.ask("Change the limit in this flow to -18.5", "ann/cold", **SELECTED)
    assert "says -18.5, not 18.5" in last_message(model.requests[-1])
    assert done["proposals"] == [] and "-18.5 or 18.5?" in done["text"]


async def test_a_guided_model_edits_and_repairs(bench, model, pool, user):
    await pool.start(nodered_url=bench.nodered.url, model_tool_calls="guided")

    # An edit touches one node.
    await bench.prepare(task := TASKS["freezer-limit"])
    assert (await user.ask(task.message, "ann/which"))["text"].startswith("Which flow should I change?")
    model.will(edits({"op": "set", "what": "switch.limit", "to": -10}))
    (proposal,) = (await user.ask("Flow 1", "ann/which"))["proposals"]
    assert [node["id"] for node in proposal["diff"]["changed"]] == ["b1"]
    assert "connect" not in json.dumps(model.requests[-1]["response_format"])  # No wire is loose.
    model.will(says("no"), says("[]"), says("{}"))
    done = await user.ask(task.message, "ann/bounded", **SELECTED)
    assert done["proposals"] == [] and done["text"].startswith("I could not work this out")
    model.will(edits({"op": "delete_flow"}))
    assert (await user.ask("Delete this flow", "ann/gone", **SELECTED))["proposals"][0]["diff"]["removed"]

    # The choice of a tool has no bound that Ollama's grammar cannot hold.
    model.will(says('{"tool": "none", "arguments": {}}'))
    await user.ask("Remember that my boiler is blue", "ann/note")
    choice = json.dumps(model.requests[-2]["response_format"])
    assert "search_memory" in choice
    assert "maxLength" not in choice

    # A fault with one remedy needs no model.
    await bench.prepare(task := TASKS["co2-never-warns"])
    asked = len(model.requests)
    assert len((await user.ask(task.message, "ann/co2", **SELECTED))["proposals"]) == 1
    assert len(model.requests) == asked
