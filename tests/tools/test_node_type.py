"""`get-node-type`, against a Node-RED with a small package of its own."""

import json

import pytest

from flowhand.errors import Failure
from flowhand.flows.key_settings import size
from flowhand.nodered.admin import NodeRed
from flowhand.nodered.palette import LivePalette
from flowhand.protocol.ids import Conversation
from flowhand.settings import Settings
from flowhand.tools.tool import ToolContext
from tests.support import servers
from tests.support.tools import built_in

RUNTIME = """module.exports = RED => {
    function Node(config) { RED.nodes.createNode(this, config) }
    RED.nodes.registerType("kettle", Node, {settings: {kettleVersion: {value: 3, exportable: true}}})
    RED.nodes.registerType("kettle-hub", Node)
    RED.nodes.registerType("kettle-panel", Node)
}"""
MANY = ",".join(f"setting{n}: {{value: '{'x' * 3000}'}}" for n in range(200))
EDITOR = """<script type="text/javascript">
RED.nodes.registerType("kettle", {category: "home", inputs: 1, outputs: 2, defaults: {
    version: {value: RED.settings.get("kettleVersion", 0)}, hub: {type: "kettle-hub"},
    label: {value: RED._("@home/kettles/kettle:kettle.boil")}, degrees: {value: "", required: true},
    teas: {value: [], validate: teas => Teas.known($("#tea").val()) && teas.length > 0},
    unit: {value: "C", required: true}, temp: {value: undefined}}})
RED.nodes.registerType("kettle-hub", {category: "config", defaults: {name: {value: ""}, apiKey: {value: ""}},
    credentials: {pin: {type: "password"}}})
RED.nodes.registerType("kettle-panel", {category: "home", defaults: {MANY}})
</script>
<script type="text/html" data-template-name="kettle">
<select id="node-input-unit">
<option value="C">C</option><!-- <option value="K"> --><option value='F'></select>
</script>
<script type="text/html" data-help-name="kettle"><p>Boils water.</p></script>
<script type="text/html" data-help-name="kettle-panel">LONG</script>
""".replace("MANY", MANY).replace("LONG", "Words. " * 20_000)
NODES = {"kettle": "kettle.js", "broken": "broken.js"}
FILES = {
    "package.json": json.dumps({"name": "@home/kettles", "version": "1.0.0", "node-red": {"nodes": NODES}}),
    "kettle.js": RUNTIME,
    "kettle.html": EDITOR,
    "broken.js": "throw new Error('no driver')",
    "broken.html": '<script type="text/html" data-template-name="toaster"></script>',
    "locales/en-US/kettle.json": json.dumps({"kettle": {"boil": "Boil"}}),
    "examples/kettle.json": json.dumps([{"id": "a", "type": "kettle", "version": 1, "temp": 70}]),
    "examples/tea time/green.json": json.dumps([{"id": "a", "type": "kettle", "version": 3, "degrees": 80}]),
}
HUB = {"id": "hub1", "type": "kettle-hub", "name": "Kitchen", "apiKey": "k3tt1e-s3cr3t-0123456789"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    node_red = servers.NodeRed(tmp_path_factory.mktemp("nodered"), flows=[HUB])
    for name, content in FILES.items():
        path = node_red.folder / "node_modules/@home/kettles" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
    with node_red:
        yield node_red


@pytest.fixture
async def run(server, locales):
    async with NodeRed(Settings(nodered_url=server.url)) as opened:

        def call(arguments, name="get-node-type", nodered=opened, **context):
            tool = built_in(nodered=nodered, palette=LivePalette(nodered))[name]
            return tool.run(ToolContext(Conversation("u", "s"), locales.get("en-US"), **context), arguments)

        yield call


async def test_a_type_is_described_with_its_packages_example(run):
    assert await run({"type": " Kettle "}) == {
        "type": "kettle",
        "package": "@home/kettles",
        "inputs": 1,
        "outputs": 2,
        "properties": {"version": 3, "label": "Boil", "degrees": "", "teas": [], "unit": "C"},
        "required": ["hub", "degrees", "teas", "unit"],
        "mustBeSet": ["hub", "degrees", "teas"],
        "choices": {"unit": ["C", "F"]},
        "configs": {
            "hub": {"type": "kettle-hub", "required": True, "deployed": [{"id": "hub1", "name": "Kitchen"}]}
        },
        "credentials": [],
        "example": {"from": "package", "node": {"version": 3, "degrees": 80}},
        "help": "Boils water.",
    }


async def test_a_deployed_example_is_masked(run):
    hub = await run({"type": "kettle-hub"})
    assert hub["example"] == {"from": "deployed", "node": {"name": "Kitchen", "apiKey": "[REDACTED]"}}
    assert (hub["isConfig"], hub["credentials"]) == (True, ["pin"])


async def test_a_stock_type_has_an_example_and_needs_no_node_red(run):
    assert (await run({"type": "range"}))["example"]["node"]["minin"]
    alone = await run({"type": "mqtt in"}, nodered=NodeRed(Settings()))
    assert alone["configs"]["broker"] == {"type": "mqtt-broker", "required": True, "deployed": []}


async def test_a_huge_type_fits_the_room(run):
    panel = await run({"type": "kettle-panel"}, room=10_000)
    assert size(panel) < 9000
    assert len(panel["properties"]) + panel["propertiesNotShown"] == 200


@pytest.mark.parametrize(
    ("name", "told"),
    [
        ("ketle", "nearest installed types: kettle"),
        ("modbus-read", "npm install node-red-contrib-modbus"),
        ("toaster", "installed but not loaded: failed to load"),
        ("zzzz", "is not installed"),
    ],
)
async def test_a_type_that_is_not_there_says_what_to_do(run, locales, name, told):
    with pytest.raises(Failure, match="not_found") as refusal:
        await run({"type": name})
    assert told in locales.get("en-US").problem(refusal.value).message


async def test_validating_names_a_property_that_the_type_lacks(run):
    flow = [{"id": "k", "type": "kettle", "hub": "hub1", "degree": 80, "x": 1, "y": 1, "wires": []}]
    (finding,) = (await run({"flow": flow}, "validate-flow"))["findings"]
    assert (finding["severity"], finding["code"]) == ("error", "unknown_property")
    assert '"degrees"' in finding["message"]
