"""Flows, questions and orders against real Home Assistant, through a worker and a real Node-RED."""

import asyncio
import json
import signal
import urllib.request
import uuid

import pytest
import pytest_asyncio

from tests.benchmarks.node_types import TRIANGLES
from tests.connectors import home_assistant
from tests.connectors.home_assistant import BED, CASES, OUTSIDE, SERVER, becomes, connected, reads, when
from tests.connectors.world import deploy, eventually
from tests.support.browser import headless
from tests.support.model import says
from tests.support.worker import Pool, User, site

pytestmark = [pytest.mark.slow, pytest.mark.asyncio(loop_scope="module")]

WRITABLE = "ha://light.*,ha://climate.*,ha://select.*,ha://cover.*"


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def world(tmp_path_factory):
    async with home_assistant.running(tmp_path_factory.mktemp("world")) as running:
        yield running


@pytest.fixture(scope="module")
def worker_settings(world, tmp_path_factory):
    profiles = {"small": {"toolCalls": "guided"}, "kiosk": {"scenarios": ["learning"]}}
    (path := tmp_path_factory.mktemp("profiles") / "profiles.json").write_text(
        json.dumps({"profiles": profiles})
    )
    rights = {"device_read": "ha://#", "device_write": WRITABLE, "profiles_file": str(path)}
    return rights | {
        "nodered_url": world.nodered.url,
        "deploy_watch_seconds": 0.3,
        "rate_limit": 0,
        "approvers": "ann",
    }


@pytest.fixture
def user(shared, world):
    """Each test begins with no tab."""
    for tab in (node for node in flows(world)["flows"] if node["type"] == "tab"):
        admin(world, f"flow/{tab['id']}", method="DELETE")
    world.heard.clear()
    shared.user.home = f"ann/{uuid.uuid4().hex}"
    return shared.user


def admin(world, path, body=None, method=None):
    headers = {"Node-RED-API-Version": "v2", "Content-Type": "application/json"}
    data = body and json.dumps(body).encode()
    request = urllib.request.Request(f"{world.nodered.url}/{path}", data, headers, method=method)
    with urllib.request.urlopen(request) as reply:
        return json.loads(reply.read() or "null")


def flows(world):
    return admin(world, "flows")


def forward(source, target):
    return [{"do": "watch", "topic": source}, {"do": "publish", "topic": target}]


async def tool(user, name, **arguments):
    done = await user.ask(f"@tools:{name}|{json.dumps(arguments)}")
    return next(iter(user.events(done["requestId"], type="proposal")), None) or json.dumps(
        done, ensure_ascii=False
    )


async def approved(user, proposal):
    assert isinstance(proposal, dict), proposal
    return await user.call("approve", proposalId=proposal["proposalId"])


async def built(user, *steps):
    proposal = await tool(user, "build-flow", label="Test", steps=list(steps))
    assert (result := await approved(user, proposal))["status"] == "applied", result
    return proposal


async def ordered(user, sentence, **fields):
    done = await user.ask(sentence, **fields)
    return next(iter(user.events(done["requestId"], type="proposal")), None) or done["text"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
async def test_a_case_does_the_right_thing(user, world, case):
    proposal = await deploy(user, world, case.automations, label="Case")
    await case.check(world)
    assert [node["id"] for node in flows(world)["flows"] if node["type"] == "server"] == [SERVER]
    assert (await user.call("undo", proposalId=proposal["proposalId"]))["status"] == "undone"


async def test_a_rehearsal_passes_and_a_tab_can_be_built_anew(user, world, broker, redis_server, tmp_path):
    async with site(
        broker,
        redis_server,
        tmp_path,
        nodered_url=world.nodered.url,
        deploy_watch_seconds=0.3,
        rehearsal=True,
        approvers="ann",
    ) as own:
        first = await deploy(own.user, world, CASES[1].automations, label="Fan")
        assert "fan.ceiling_fan" in first["summary"]
        assert first["rehearsal"]["status"] == "passed", first["rehearsal"]
        await deploy(own.user, world, CASES[0].automations, id=first["flowId"], label="Fan")
        await CASES[0].check(world)
        assert "ha://#" in await tool(own.user, "read-topic", topic=f"ha://{BED}")
        assert "ha://#" in await tool(own.user, "publish-topic", topic=f"ha://{BED}", payload="on")


async def test_the_nodes_open_in_the_editor_with_no_warning(user, world):
    await built(
        user,
        *forward("ha://climate.hvac/temperature", "ha://number.volume"),
        *forward("ha://button.push", "ha://light?area=kitchen&action=light.toggle"),
    )
    nodes = [node["id"] for node in flows(world)["flows"] if "server" in node]
    async with headless() as browser:
        page = await browser.open(world.nodered.url)
        await page.wait_for_function("id => window.RED?.nodes?.node(id)", arg=nodes[-1])
        assert await page.evaluate(TRIANGLES, nodes) == {key: [] for key in nodes}


async def test_a_source_gives_states_attributes_and_presses_and_nothing_for_other_changes(user, world):
    await reads(world, 15.6)
    await built(
        user,
        *forward(f"ha://{OUTSIDE}", "out/state"),
        *forward("ha://climate.hvac/temperature", "out/wanted"),
        {"do": "on_mqtt", "topic": "ha://button.push"},
        {"do": "publish", "topic": "out/press"},
        {"do": "on_mqtt", "topic": f"ha://{OUTSIDE}"},
        {"do": "publish", "topic": "out/event", "message": "changed"},
    )
    await world.home.set(OUTSIDE, "15.6", friendly_name="Outside Temperature", signal=3)
    await world.home.call("climate.set_fan_mode", "climate.hvac", fan_mode="on_low")
    await world.home.call("climate.set_temperature", "climate.hvac", temperature=18.5)
    for _ in range(2):
        await world.home.call("button.press", "button.push")
    await reads(world, 16)
    await eventually(lambda: "16" in world.on("out/state") and world.on("out/event"))
    assert (world.on("out/state"), world.on("out/wanted")) == (["15.6", "16"], ["21", "18.5"])
    assert (world.on("out/press"), world.on("out/event")) == (["pressed", "pressed"], ["changed"])


async def test_the_message_picks_the_action_and_never_the_target(user, world):
    targets = {
        "bed": BED,
        "kitchen": "light?area=kitchen",
        "speed": "select.speed",
        "heat": "climate.hvac",
        "door": "lock.front_door",
        "sound": "media_player.walkman",
        "explicit": "fan.living_room_fan?action=fan.turn_on",
    }
    await built(user, *(step for name, to in targets.items() for step in forward(f"in/{name}", f"ha://{to}")))
    queues = {node["action"]: node["queue"] for node in flows(world)["flows"] if "queue" in node}
    assert (queues["lock.{{service}}"], queues["light.{{service}}"]) == ("none", "last")
    await world.home.call("light.turn_off", "light.office_rgbw_lights")
    hostile = {"brightness": 7, "entity_id": "light.office_rgbw_lights", "area_id": "kitchen"}
    for name, message, entity, state, attribute in [
        ("kitchen", " Off ", "light.ceiling_lights", "off", None),
        ("bed", "20,0", BED, 51, "brightness"),
        ("bed", hostile, BED, 7, "brightness"),
        ("bed", "toggle", BED, "off", None),
        ("speed", "light_speed", "select.speed", "light_speed", None),
        ("heat", "heat", "climate.hvac", "heat", None),
        ("heat", "19.5", "climate.hvac", 19.5, "temperature"),
        ("door", "UNLOCK", "lock.front_door", "unlocking", None),
        ("sound", "30", "media_player.walkman", 0.3, "volume_level"),
        ("explicit", {"percentage": 100}, "fan.living_room_fan", 100, "percentage"),
    ]:
        await world.publish(f"in/{name}", message)
        await becomes(world, entity, state, attribute)
    for nothing in ("unavailable", "{{7*7}}", {"action": "light.turn_on"}):
        await world.publish("in/bed", nothing)
    await asyncio.sleep(0.3)
    for entity in (BED, "light.office_rgbw_lights", "light.kitchen_lights"):
        assert await world.home.state(entity) == "off"


@pytest.mark.parametrize(
    ("target", "message", "named"),
    [
        ("light.bed_lihgt", "on", "light.bed_light"),
        ("switch.bed_light", "on", "light.bed_light"),
        ("light?area=kichen", "on", "Nearest: kitchen"),
        ("light.bed_light?action=light.switch_on", "on", "light.turn_on"),
        ("lock.front_door", "ON", "lock, unlock"),
        ("select.speed", "warp", "light_speed"),
        (OUTSIDE, "1", "takes no plain commands"),
    ],
)
async def test_a_wrong_name_stops_the_proposal_and_names_the_nearest(user, world, target, message, named):
    automations = when({"topic": "a/b"}, f"ha://{target}", message)
    assert named in await tool(user, "use-blueprint", label="Wrong", automations=automations)


async def test_raw_nodes_are_checked_too(user):
    node = {"id": "a", "type": "api-call-service", "server": SERVER, "action": "light.turn_of", "wires": [[]]}
    refusal = await tool(user, "create-flow", label="Raw", flow=[node | {"entityId": ["light.kitchen"]}])
    assert "Nearest: light.turn_off" in refusal
    assert "light.kitchen_lights" in refusal
    assert "Nearest: light.turn_off" in await tool(user, "validate-flow", flow=[node | {"server": ""}])
    node |= {"action": "light.turn_on", "entityId": ["switch.ac"]}
    assert "nothing to switch.ac. Nearest: switch.turn_on" in await tool(user, "create-flow", flow=[node])


async def test_raw_nodes_work_as_a_model_writes_them(user, world):
    await world.home.call("switch.turn_off", "switch.ac")
    heard = {"id": "a", "type": "server-state-changed", "entities": {"entity": [OUTSIDE]}, "wires": [["b"]]}
    call = {"id": "b", "type": "api-call-service", "domain": "switch", "service": "turn_on"}
    proposal = await tool(user, "create-flow", label="Raw", flow=[heard, call | {"entityId": "switch.ac"}])
    assert (await approved(user, proposal))["status"] == "applied"
    assert "cannot see" in proposal["summary"]
    await reads(world, 11.25)
    await becomes(world, "switch.ac", "on")


async def test_an_address_may_be_typed_loosely_and_its_nodes_are_no_mystery(user):
    proposal = await tool(user, "build-flow", label="Loose", steps=forward("a/b", " HA://Light.Bed_Light"))
    assert f"{BED} in Home Assistant" in proposal["summary"]
    assert "cannot see" not in proposal["summary"]
    assert [each["type"] for each in proposal["effects"]["unknown"]] == ["api-call-service"]
    order = await tool(user, "publish-topic", topic="HA://Light.Bed_Light ", payload="on")
    assert order["command"]["entities"] == [BED]


async def test_a_question_brings_masked_states_to_a_model_that_may_read_them(user, shared, world):
    await world.home.call("light.turn_off", BED)
    await world.home.set("sensor.wifi_password", "hunter2-hunter2", friendly_name="Wifi password")
    for question, profile, shown, hidden in [
        ("Is the bed light on?", "small", '"state":"off"', "light.kitchen_lights"),
        ("Wie warm ist es im Schlafzimmer?", "small", '"current_temperature":23', "climate.hvac"),
        ("What is the wifi password?", "small", "sensor.wifi_password", "hunter2"),
        ("Is the bed light on?", "kiosk", "Is the bed light on?", BED),
    ]:
        shared.next_test().model.will(says("It is."))
        answer = (await user.ask(question, nodeId=profile))["text"]
        assert ("Home Assistant" in answer) == (profile == "small"), answer
        seen = "\n".join(str(each["content"]) for each in shared.model.requests[-1]["messages"])
        assert shown in seen.replace('": ', '":'), seen
        assert hidden not in seen


async def test_an_order_is_a_proposal_that_runs_once_and_leaves_nothing(user, shared, world):
    await world.home.call("light.turn_on", BED)
    before, proposal = flows(world), await ordered(user, "Turn off the bed light", nodeId="small")
    assert proposal["summary"].startswith("Have Home Assistant run light.turn_off on light.bed_light\n")
    assert (await world.home.state(BED), shared.model.requests) == ("on", [])
    assert (result := await approved(user, proposal))["status"] == "applied", result
    assert (await world.home.state(BED), flows(world)) == ("off", before)
    assert (await approved(user, proposal))["error"]["code"] == "conflict"
    audit = json.dumps(await user.call("audit"))
    assert "applied" in audit
    assert proposal["proposalId"] in audit
    await approved(user, await ordered(user, "Turn it on", nodeId="small"))
    assert await world.home.state(BED) == "on"
    await approved(user, await ordered(user, "Dimm das Licht in der Küche auf 20 %", nodeId="small"))
    for light in ("light.kitchen_lights", "light.ceiling_lights"):
        assert await world.home.state(light, "brightness") == 51


async def test_an_order_in_doubt_outside_the_filters_or_refused_does_nothing(user):
    assert "Bed Light (light.bed_light, Bedroom)" in await ordered(user, "Turn on the light", nodeId="small")
    assert "FLOWHAND_DEVICE_WRITE" in await ordered(user, "Unlock the front door", nodeId="small")
    assert "light.bed_light" in await ordered(user, "Turn on light.bed_lihgt", nodeId="small")
    other = await tool(user, "publish-topic", topic=f"ha://{BED}?action=homeassistant.restart", payload="")
    assert "FLOWHAND_DEVICE_WRITE" in other
    result = await approved(user, await ordered(user, "Set climate.hvac to 900", nodeId="small"))
    assert result["status"] == "failed"
    assert "reported an error" in result["message"]


async def test_the_tab_of_a_worker_that_died_in_an_order_is_swept_up(world, user, settings, model, tmp_path):
    before = flows(world)
    await world.home.call("light.turn_off", BED)
    rights = {
        "nodered_url": world.nodered.url,
        "device_write": WRITABLE,
        "lease_seconds": 1,
        "approvers": "ann",
    }
    async with User(settings) as own:
        pool = Pool(settings, model, own, tmp_path)
        try:
            worker = await pool.start(**rights, tool_timeout_seconds=3)
            proposal, since = await ordered(own, "Toggle the bed light"), await world.home.changed(BED)
            approving = asyncio.create_task(approved(own, proposal))
            await eventually(lambda: flows(world) != before)
            await worker.stop(signal.SIGKILL)
            await pool.start(**rights, tool_timeout_seconds=3)
            assert (await approving)["status"] in ("unknown", "applied")
            await eventually(lambda: flows(world) == before)
            assert await world.home.state(BED) == "on" or await world.home.changed(BED) == since
        finally:
            pool.close()


async def test_while_home_assistant_is_away(user, world):
    await reads(world, 30)
    await built(
        user,
        *forward(f"ha://{OUTSIDE}", "out/state"),
        {"do": "on_mqtt", "topic": "in/later"},
        {"do": "delay", "amount": 0.1, "unit": "seconds"},
        {"do": "publish", "topic": f"ha://{BED}"},
    )
    waiting = await ordered(user, "Turn off the ceiling lights")
    await asyncio.to_thread(world.home.stop)
    for message in ("off", "on"):
        await world.publish("in/later", message)
    result = await approved(user, waiting)
    assert (result["status"], "Nothing was sent" in result["message"]) == ("failed", True)
    assert "not connected" in await ordered(user, "Turn off the ceiling lights")
    assert "not connected" in await tool(user, "read-topic", topic=f"ha://{BED}")
    unchecked = await built(user, *forward("ha://sensor.outside_humidity", "ha://number.volume"))
    assert "could not be checked" in unchecked["summary"]
    await asyncio.to_thread(world.home.start)
    await connected(world)
    await becomes(world, BED, "on")
    await eventually(lambda: world.on("out/state")[-1] == "15.6")
    assert await world.home.state("light.ceiling_lights") == "on"


async def test_with_no_config_node_the_proposal_says_what_is_left_to_do(user, world):
    standing = flows(world)
    admin(world, "flows", standing | {"flows": [each for each in standing["flows"] if each["id"] != SERVER]})
    proposal = await built(user, *forward(f"ha://{OUTSIDE}", "ha://number.volume"))
    assert "enter its URL and an access token" in proposal["summary"]
