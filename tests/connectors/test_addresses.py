"""Addresses that are typed loosely, or put where they would do nothing."""

from types import SimpleNamespace

import pytest

from flowhand.changes.vetting import lacking_credentials
from flowhand.errors import Failure
from flowhand.flows.arranging.topics import renamed_topic
from flowhand.flows.check import check
from flowhand.flows.diff import Patch
from flowhand.flows.graph import Graph
from flowhand.flows.palette import NodeType, Palette
from flowhand.flows.sketch.steps import Step
from tests.flows.drafts import BROKER, STOCK, TAB, edited, node
from tests.flows.worded import HEAR, LOCALES, say_in, words

END = node(
    "e", "change", rules=[{"t": "set", "p": "sent_to", "pt": "msg", "to": "ha://light.a", "tot": "str"}]
)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (" HA://Light.A, Light.B ", "ha://light.a,light.b"),
        ("Dashboard://Gauge/Oil level ?Unit= °C &MAX=40", "dashboard://gauge/Oil level?unit=°C&max=40"),
        ("MODBUS://Line 2/ 40001", "modbus://Line 2/40001"),
        ("CSV:///Data/A.csv\r\n", "csv:///Data/A.csv"),
        ("Notify://", "notify://"),
        ("Hall/Light ", "Hall/Light "),
        ("HTTP://Pi.lan/?A=1", "HTTP://Pi.lan/?A=1"),
    ],
)
def test_case_and_spaces_do_not_matter_where_they_mean_nothing(typed, meant):
    condition = Step.model_validate({"do": "if", "all": [{"topic": typed, "is": "on"}]})
    assert Step(do="publish", topic=typed).topic == condition.all_of[0].topic == meant
    assert Step(do="request", url=typed).url == meant


@pytest.mark.parametrize(
    "topic", ["ha://light.a", "homeassistant://light.a", "opc.tcp://plc/i=1", "ha:light.a"]
)
def test_an_address_is_no_mqtt_topic(topic):
    def faults(topic):
        nodes = [TAB, BROKER, node("o", "mqtt out", broker="b", topic=topic)]
        return [each for each in check(nodes, STOCK, deployed=()) if each.severity == "error"]

    (fault,) = faults(topic)
    assert fault.render(LOCALES.get("en"))["message"].endswith("|csv)://")
    assert faults("ha/aa:bb:cc/light") == []


@pytest.mark.parametrize(("old", "new"), [("ha://light.a", "ha://light.b"), ("a/b", "HA://light.b")])
def test_an_address_is_not_renamed_as_its_nodes_would_not_follow(old, new):
    with pytest.raises(Failure, match="only_named"):
        renamed_topic(Graph([TAB, END, node("o", "mqtt out", topic="a/b")]), old, new, say_in())


def test_nor_is_it_changed_where_it_is_only_named():
    rules = [END["rules"][0] | {"to": "ha://light.b"}]
    with pytest.raises(Failure, match="only_named"):
        edited([TAB, END], {"op": "set", "nodeId": "e", "properties": {"rules": rules}})
    assert edited([TAB, END], {"op": "set", "nodeId": "e", "properties": {"name": "A"}})[1]["name"] == "A"


@pytest.mark.parametrize(
    ("target", "counts"),
    [("ha://light.a", False), ("modbus://plc/40001", False), ("notify://telegram/1", True), ("a/b", True)],
)
def test_an_unknown_value_is_said_to_count_only_where_it_does(target, counts):
    notes = words([HEAR, {"do": "publish", "topic": target}]).notes
    assert any("even “unavailable”" in each for each in notes) == counts


@pytest.mark.parametrize("has_token", [True, False])
async def test_a_deployed_bot_with_no_token_is_pointed_out(has_token):
    async def may_have_credentials(*_):
        return has_token

    palette = Palette([NodeType("telegram bot", "telegram", "config", credentials={"token": "text"})])
    before = [TAB, {"id": "bot1", "type": "telegram bot"}]
    patch = Patch.between(before, [*before, node("s", "telegram sender", bot="bot1")])
    nodered = SimpleNamespace(may_have_credentials=may_have_credentials)
    found = await lacking_credentials(patch, before, palette, nodered)
    assert [(each.node_id, each.values) for each in found] == [("bot1", {"fields": "token"})] * (
        not has_token
    )
