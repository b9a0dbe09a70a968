import json

import pytest

from flowhand.errors import Failure
from flowhand.flows.blueprints.collection import Blueprints
from flowhand.llm.embeddings import Embedder
from flowhand.memory.memory import Memory
from flowhand.redaction import Redactor
from flowhand.tools.tool import ToolContext, room_for
from tests.memory.support import HERE, OTHER_USER, THERE, everything, say
from tests.support.tools import built_in


@pytest.fixture
async def memory(store, settings):
    async with Memory(store, Embedder(settings), Redactor(), 30) as opened:
        yield opened


@pytest.fixture
def run(memory, locales):
    tools = built_in(memory=memory, blueprints=Blueprints())

    def running(name, arguments=None, conversation=HERE, **context):
        return tools[name].run(ToolContext(conversation, locales.english, **context), arguments or {})

    return running


async def test_parameters_come_in_the_order_of_the_protocol():
    order = {name: list(tool.parameters["properties"]) for name, tool in built_in().items()}
    assert order == order | {
        "search_memory": ["query"],
        "get_user_preferences": [],
        "set_user_preference": ["key", "value"],
        "remember": ["key", "value"],
        "get_flow_templates": ["query"],
    }


async def test_preferences_of_any_type_are_read_back_by_their_user(run):
    for key, value in {"units": "°C", "qos": 0, "comments": False, "rooms": ["küche"]}.items():
        assert (await run("set_user_preference", {"key": key, "value": value}))["saved"]
    assert await run("get_user_preferences", conversation=THERE) == {
        "preferences": {"units": "°C", "qos": "0", "comments": "false", "rooms": '["küche"]'}
    }
    assert await run("get_user_preferences", conversation=OTHER_USER) == {"preferences": {}}
    assert await run("get_user_preferences", conversation=THERE, conversation_only=True) == {
        "preferences": {}
    }


async def test_a_fact_and_a_long_message_are_found_in_brief(run, store, memory):
    await run("remember", {"key": "pump", "value": 4711})
    await say(store, memory, THERE, "filler " * 1000 + "pump 4711 leaks")
    message, fact = (await run("search_memory", {"query": 4711}))["results"]
    assert fact == {"content": "pump: 4711", "category": "facts"}
    assert message["content"].endswith("pump 4711 leaks")
    assert len(message["content"]) < 410
    assert await run("search_memory", {"query": "pump"}, conversation_only=True) == {"results": [fact]}


@pytest.mark.parametrize("name", ["remember", "set_user_preference"])
async def test_a_silent_turn_saves_nothing_and_says_so(run, store, name):
    result = await run(name, {"key": "a", "value": "b"}, silent=True)
    assert result["saved"] is False
    assert "silent" in result["reason"]
    assert await everything(store) == {}


@pytest.mark.parametrize(
    "arguments",
    [{"key": "a"}, {"key": "", "value": "b"}, {"key": "a", "value": " "}, {"key": "\ud83d", "value": "b"}],
)
async def test_an_unusable_pair_is_refused(run, arguments):
    with pytest.raises(Failure, match="invalid_request"):
        await run("remember", arguments)


async def test_many_preferences_are_cut_short(run):
    for number in range(30):
        await run("set_user_preference", {"key": number, "value": "word " * 100})
    result = await run("get_user_preferences")
    assert len(result["preferences"]) + result["olderNotShown"] == 30
    assert len(json.dumps(result)) < 5000


async def test_the_best_template_comes_with_its_flow(run, memory):
    listed = (await run("get_flow_templates"))["templates"]
    assert {each["blueprint"] for each in listed} == set(Blueprints())
    for each in listed[:12]:
        result = await run("get_flow_templates", {"query": each["name"]})
        assert result["templates"][0]["flow"][0]["label"] == each["name"]
        assert result["templates"][0]["example"].keys() & result["templates"][0]["blanks"].keys()
        assert len(json.dumps(result, separators=(",", ":"))) < room_for(2400)
    await memory.save_template(HERE, "Huge", [{"id": str(n), "type": "debug"} for n in range(500)])
    assert (await run("get_flow_templates", {"query": "huge"}))["templates"] == [
        {"name": "Huge", "description": "", "nodes": 500, "types": ["debug"]}
    ]
