"""What follows from a tool's declaration."""

import sys
from dataclasses import replace

import pytest

from flowhand.assistant.tool_policy import ToolPolicy
from flowhand.intent.plan import Plan
from flowhand.llm.profiles import ModelSpec, Profile
from flowhand.protocol.ids import Conversation
from flowhand.redaction import Redactor
from flowhand.settings import Settings
from flowhand.tools import built_in as package
from flowhand.tools.definitions import tool_definitions
from flowhand.tools.tool import Tool, ToolContext
from flowhand.tools.toolbox import Toolbox
from tests.support.tools import built_in

PROFILE = Profile(ModelSpec("openai", "any"), None, "native", 24_000)
CHANGING = {"use-blueprint", "build-flow", "create-flow", "update-flow", "delete-flow"}
ABOUT_PROPOSALS = {"get-proposal", "list-proposals", "list-changes"}
NEW_FILE = """
from flowhand.tools.declaration import Declaration, NoParameters

async def _prefix(worker, context, _):
    return {"prefix": worker.settings.topic_prefix, "user": context.conversation.user}

get_prefix = Declaration("get-prefix", "Read the prefix.", NoParameters, _prefix, intents=("query",))
"""


def toolbox(*more):
    return Toolbox(Settings(), Redactor(), [*built_in().values(), *more])


@pytest.fixture
def offered(locales):
    def offering(intent="chat", scenario="general", *, literal=False, flows=True, **limits):
        policy = ToolPolicy(replace(PROFILE, **limits), locales.english, toolbox())
        plan = Plan(locales.english, None, scenario, intent)
        names = set(policy.offered(plan, literal=literal, can_read_flows=flows))
        assert set(policy.choices(plan, literal=literal)) <= names
        return names

    return offering


@pytest.fixture
def new_file(tmp_path, monkeypatch):
    (tmp_path / "prefix.py").write_text(NEW_FILE)
    monkeypatch.setattr(package, "__path__", [*package.__path__, str(tmp_path)])
    package.declarations.cache_clear()
    yield
    package.declarations.cache_clear()
    del sys.modules[f"{package.__name__}.prefix"]


async def test_a_new_tool_is_one_file(new_file, offered, locales):
    assert offered("query") - offered("chat") == {"get-prefix"}
    assert "get-prefix" in [tool["function"]["name"] for tool in tool_definitions(Settings())]
    outcome = await toolbox().run("get-prefix", {}, ToolContext(Conversation("ann"), locales.english))
    assert outcome.text == '{"prefix":"flowhand","user":"ann"}'


def test_where_there_are_flows_no_intent_or_scenario_loses_a_tool_for_them(offered, locales):
    for scenario in locales.english.scenarios:
        for intent in ("chat", "query", "create_flow", "modify_flow"):
            assert offered(intent, scenario) >= {"get-flow", "get-node-info", *CHANGING, *ABOUT_PROPOSALS}


def test_without_flows_a_chat_has_few_tools(offered, locales):
    assert offered(flows=False) == {*locales.english.scenarios["general"].tools, "list-memories", "get-usage"}


def test_a_profiles_limits_bind_the_offer(offered):
    assert offered(tools=False) == offered(visitor=True) == offered(scenario="unknown") == set()
    assert not offered(memory=False) & {"list-memories", "remember", "search_memory"}
    assert not offered("modify_flow", scenarios=("general",)) & (CHANGING | ABOUT_PROPOSALS)
    assert offered(scenario="development", scenarios=("development",)) >= CHANGING | ABOUT_PROPOSALS


async def test_a_literal_message_gets_and_runs_only_tools_that_read(offered, locales):
    changing = {*CHANGING, "publish-topic", "remember", "set_user_preference"}
    for scenario in locales.english.scenarios:
        assert not offered(scenario=scenario, literal=True) & changing
    assert "get-flow" in offered(literal=True)

    async def level(*_):
        return "half full"

    box = toolbox(Tool("level", "A plugin's", {}, level))
    context = ToolContext(Conversation(), locales.english, literal=True)
    for name in changing:
        assert (await box.run(name, {}, context)).problem.code == "forbidden"
    assert (await box.run("level", {}, context)).text == "half full"


def test_exactly_the_tools_that_propose_take_replaces():
    taking = {name for name, tool in built_in().items() if "replaces" in tool.parameters["properties"]}
    assert taking == {*CHANGING, "publish-topic"}
