import pytest

from flowhand.errors import Failure
from flowhand.nodered.admin import NodeRed
from flowhand.protocol.ids import Conversation
from flowhand.settings import Settings
from flowhand.tools.nodered_mentions import mentioned
from flowhand.tools.tool import ToolContext
from tests.support import servers
from tests.support.tools import built_in

GARAGE, CHECK = "1111aaaa2222bbbb", "3333cccc4444dddd"
AT = {"z": GARAGE, "x": 1, "y": 1}
FLOWS = [
    {"id": GARAGE, "type": "tab", "label": "Garage door", "disabled": True},
    {"id": "tab2", "type": "tab", "label": "Test"},
    {"id": "b1", "type": "mqtt-broker", "broker": "broker.example", "autoConnect": False},
    {"id": "in1", "type": "mqtt in", "topic": "garage/door", "broker": "b1", "wires": [[CHECK]]} | AT,
    {"id": CHECK, "type": "function", "name": "Check", "func": "let password = 'hunter2';", "wires": []} | AT,
]
DRAFT = {"id": GARAGE, "label": "Draft", "nodes": [{"id": "new1", "type": "debug", "x": 1, "y": 1}]}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with servers.NodeRed(tmp_path_factory.mktemp("nodered"), flows=FLOWS) as started:
        yield started


@pytest.fixture
async def nodered(server):
    async with NodeRed(Settings(nodered_url=server.url)) as opened:
        yield opened


@pytest.fixture
def run(nodered, locales):
    def call(name, arguments=(), using=nodered, **context):
        tool = built_in(nodered=using)[name]
        return tool.run(ToolContext(Conversation("u", "s"), locales.get("en-US"), **context), dict(arguments))

    return call


async def test_a_flow_is_found_by_id_label_or_selection(run):
    shown = await run("get-flow", {"id": GARAGE})
    assert (shown["id"], shown["label"]) == (GARAGE, "Garage door")
    assert shown["configs"][0]["broker"] == "broker.example"
    assert shown["nodes"][1]["func"] == "let password = '[REDACTED]';"
    assert shown == await run("get-flow", {"id": " garage DOOR "}) == await run("get-flow", flow_id=GARAGE)
    assert (await run("get-flow"))["flows"] == (await run("list-flows"))["flows"]
    with pytest.raises(Failure, match="not_found") as refusal:
        await run("get-flow", {"id": "cellar"})
    assert "Garage door" in refusal.value.values["tabs"]


async def test_the_editors_flow_is_read_in_place_of_the_deployed_one(run, nodered):
    for using in (nodered, NodeRed(Settings())):
        assert (await run("get-flow", using=using, flow_data=DRAFT))["label"] == "Draft"
        info = await run("get-node-info", using=using, flow_data=DRAFT, node_ids=("new1",))
        assert info["nodes"][0]["type"] == "debug"
    assert (await run("get-flow", {"id": "Test"}, flow_data=DRAFT))["id"] == "tab2"


async def test_nodes_come_with_neighbours_configs_and_help(run):
    info = await run("get-node-info", {"ids": ["mqtt in", "check", CHECK[:4], "delay", "nothing"]})
    source, check = info["nodes"]
    assert (source["feeds"][0]["id"], check["fedBy"][0]["id"], source["configs"][0]["id"]) == (
        CHECK,
        "in1",
        "b1",
    )
    assert info["help"].keys() == {"mqtt in", "function", "delay"}
    assert info["notFound"] == ["nothing"] and "hunter2" not in str(info)


async def test_search_finds_settings_and_cannot_probe_a_secret(run):
    assert [match["id"] for match in (await run("search-flows", {"query": "GARAGE/door"}))["matches"]] == [
        "in1"
    ]
    assert (await run("search-flows", {"query": "hunter"}))["matches"] == []


async def test_the_runtime_is_described(run):
    version = (await run("get-settings"))["version"]
    assert (await run("get-diagnostics"))["runtime"]["version"] == version
    assert (await run("list-node-types", {"query": "MQTT"}))["packages"] == [
        {"package": "node-red", "version": version, "types": ["mqtt in", "mqtt out", "mqtt-broker"]}
    ]


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (f"is {CHECK} in tab2?", ("tab2", (CHECK,))),
        (f"解释{GARAGE}。", (GARAGE, ())),
        ("why is garage door stuck?", (GARAGE, ())),
        ("explain the test flow", ("tab2", ())),
        ("how do I test this?", (None, ())),
        ('compare "Test" and Garage door', (None, ())),
    ],
)
async def test_what_a_message_mentions(nodered, message, expected):
    assert await mentioned(nodered, message, None) == expected


async def test_nothing_is_mentioned_when_node_red_cannot_be_read(server):
    async with NodeRed(Settings(nodered_url=f"{server.url}/wrong")) as lost:
        assert await mentioned(lost, GARAGE, None) == (None, ())
