"""The AsyncAPI document, held against a real worker and the official parser."""

import json
import re
import subprocess
import sys

import pytest
from jsonschema import Draft7Validator

from flowhand.mqtt.asyncapi import document
from flowhand.protocol.calls import CALLS
from flowhand.settings import Settings
from tests.support import npm
from tests.support.model import calls, delta, fails, says
from tests.support.worker import environment

PARSE = """
const { Parser } = require("@asyncapi/parser");
new Parser().parse(require("fs").readFileSync(0, "utf8")).then(({ document, diagnostics }) => {
    const faults = diagnostics.filter((each) => each.severity < 2).map((each) => each.message);
    console.log(JSON.stringify({ faults, operations: document?.operations().map((each) => each.id()) }));
});
"""


def matching(contract, topic, payload):
    """The messages of the topic's channel that the payload is an instance of."""
    (channel,) = (
        each
        for each in contract["channels"].values()
        if re.fullmatch(re.sub(r"{\w+}", "[^/]+", each["address"]), topic)
    )
    components = contract["components"]
    schemas = {name: components["messages"][name]["payload"] for name in channel["messages"]}
    return [
        name
        for name, schema in schemas.items()
        if Draft7Validator({"allOf": [schema], "components": components}).is_valid(payload)
    ]


async def test_all_that_a_worker_publishes_is_exactly_one_message_of_its_channel(pool, model, user, settings):
    await pool.start()
    model.will(calls(("get_user_preferences", {})), says(delta(reasoning_content="Hm"), "Hi"), fails(401))
    await user.ask("hello")
    await user.ask("again")
    await user.ask("")
    await user.call("history", requestId=7)
    await user.call("nonsense")
    contract = document(settings)
    found = [matching(contract, f"{settings.topic_prefix}/{topic}", payload) for topic, payload in user.seen]
    assert {len(names) for names in found} == {1}
    events = contract["channels"]["events"]["messages"].keys()
    assert {names[0] for names in found} == events - {"proposal"} | {"result", "worker"}


def test_requests_and_calls_are_described_and_the_login_is_left_out():
    contract = document(Settings(mqtt_url="mqtts://me:hunter2@pi.example:8884", topic_prefix="plant/ai"))
    assert contract["servers"]["broker"] == {"host": "pi.example:8884", "protocol": "secure-mqtt"}
    request, call = "plant/ai/chat/ann/home/request", "plant/ai/chat/ann/home/call"
    assert matching(contract, request, {"message": "hi", "requestId": 7, "selectedFlow": {"id": "t"}}) == [
        "request"
    ]
    assert matching(contract, request, "hi") == ["text"]
    assert matching(contract, request, {"message": 7}) == matching(contract, call, {"op": "approve"}) == []
    needed = {"toolName": "t", "query": "q", "name": "n", "flow": [], "proposalId": "p"}
    assert {len(matching(contract, call, {"op": op, **needed})) for op in CALLS} == {1}


@pytest.mark.slow
def test_the_official_parser_finds_no_fault(settings):
    def parsed(text):
        folder = npm.installed("@asyncapi/parser", "3.6.6")
        return json.loads(subprocess.check_output([npm.node(), "-e", PARSE], input=text, cwd=folder))

    printed = subprocess.check_output(
        [sys.executable, "-m", "flowhand", "asyncapi"], env=environment(settings)
    )
    operations = ["receiveRequest", "sendEvents", "sendAnswer", "receiveCall", "sendResult", "sendWorkers"]
    assert parsed(printed) == {"faults": [], "operations": operations}
    assert parsed(printed.replace(b'"receive"', b'"publish"'))["faults"]
