"""Retries, the fallback, and where prompts and keys go."""

import asyncio
import os
import time

import pytest
from langsmith.utils import get_env_var, tracing_is_enabled
from structlog.testing import capture_logs

from flowhand.errors import SetupError
from flowhand.llm.addresses import URL_VARIABLES, proxy_for
from flowhand.llm.models import ToolsRejected
from tests.support.model import CUT, ScriptedModel, fails, says
from tests.support.provider_asking import KEY, asking, profiles_file
from tests.support.provider_wires import GOOGLES_WARNING, WIRES

pytestmark = pytest.mark.filterwarnings(GOOGLES_WARNING)


def asked(model):
    return [request["model"] for request in model.requests]


@pytest.fixture
async def with_spare(connect):
    return await connect(model="openai:main", fallback_model="openai:spare", turn_timeout_seconds=2)


@pytest.mark.parametrize(("status", "tries"), [(500, 3), (429, 3), (401, 1), (404, 1)])
async def test_the_fallback_answers_when_the_model_fails(with_spare, model, status, tries):
    model.respond = lambda request: fails(status) if request["model"] == "main" else says("Spare")
    assert ((await with_spare()).text, asked(model)) == ("Spare", ["main"] * tries + ["spare"])


async def test_the_fallback_answers_when_the_model_is_silent(with_spare, model):
    model.will([asyncio.Event()], says("Spare"))
    with capture_logs() as logs:
        assert ((await with_spare()).text, asked(model)) == ("Spare", ["main", "spare"])
    assert "FLOWHAND_TURN_TIMEOUT_SECONDS" in logs[0]["kind"]


async def test_nothing_starts_again_after_the_first_token(with_spare, model):
    model.will(["Half", CUT])
    assert (await with_spare.failure()).values["model"] == "main"
    assert (with_spare.said(), asked(model)) == (["Half"], ["main"])


async def test_a_reply_that_nobody_saw_starts_again(ask, model):
    model.will(["Half", CUT], says("Whole"))
    assert (await ask(listener=None)).text == "Whole"


async def test_a_fallback_without_tools_leaves_the_model_its_own(with_spare, model):
    model.will(fails(404), fails(400, "spare does not support tools"))
    with pytest.raises(ToolsRejected):
        await with_spare(tools=[{"type": "function", "function": {"name": "a"}}])
    assert with_spare.models.takes_tools(with_spare.profile)


async def test_a_lasting_rate_limit_ends_the_question(connect, model):
    ask = await connect(turn_timeout_seconds=1)
    model.respond = lambda _: fails(429, **{"Retry-After": "0.2"})
    assert "HTTP 429" in (await ask.failure()).values["cause"]
    assert len(model.requests) <= 3


async def test_other_turns_wait_for_a_rate_limit_too(ask, model):
    model.will(fails(429, **{"Retry-After": "0.4"}))
    started = time.monotonic()
    first = asyncio.create_task(ask())
    while not ask.models._busy_until:
        await asyncio.sleep(0.005)
    await ask()
    assert time.monotonic() - started >= 0.4
    await first


async def test_a_server_that_is_down_is_reported(connect):
    ask = await connect(model_base_url=ScriptedModel().url)
    assert "Cannot connect" in (await ask.failure()).values["cause"]


async def test_a_listeners_error_is_not_the_models(ask, model):
    async def listen(_):
        raise LookupError

    with pytest.raises(LookupError):
        await ask(listener=listen)
    assert len(model.requests) == 1


@pytest.mark.parametrize("key", ["banana", "abc", KEY])
async def test_no_kind_of_key_is_quoted(connect, model, key):
    ask = await connect(OPENAI_API_KEY=key)
    model.will(fails(400, f"we do not like{' ' * 1980}{key}, sorry"))
    cause = (await ask.failure()).values["cause"]
    assert (cause.endswith("sorry"), key[:3] in cause) == (True, False)


async def test_a_key_with_a_line_break_is_refused_unquoted(connect):
    with pytest.raises(SetupError, match="line break") as refusal:
        await connect(OPENAI_API_KEY=f"{KEY}\nmore")
    assert KEY not in str(refusal.value)


@pytest.mark.parametrize("wire", WIRES.values(), ids=WIRES)
async def test_a_profiles_server_gets_no_providers_key(model, wire, monkeypatch):
    for name in [*WIRES, "gemini", "langsmith", "langsmith_gateway"]:
        monkeypatch.setenv(f"{name.upper()}_API_KEY", KEY)
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", KEY)
    model.will(wire.reply("Hi"))
    file = profiles_file({"default": {"model": f"{wire.name}:{wire.model}", "baseUrl": model.url}})
    async with asking(profiles_file=file) as ask:
        assert (await ask()).text == "Hi"
    assert KEY not in str(model.headers)


@pytest.mark.parametrize(
    ("provider", "name"), [(p, name) for p, names in URL_VARIABLES.items() for name in names]
)
async def test_a_providers_usual_address_variable_is_honoured(model, monkeypatch, provider, name):
    monkeypatch.setenv(name, model.url)
    model.will(WIRES[provider].reply("Local"))
    async with asking(model=f"{provider}:{WIRES[provider].model}") as ask:
        assert (await ask()).text == "Local"


@pytest.mark.parametrize(
    ("provider", "name", "value"),
    [("openai", "OPENAI_BASE_URL", "localhost:11434"), ("google", "GOOGLE_GENAI_USE_VERTEXAI", "true")],
)
async def test_a_variable_that_cannot_be_honoured_stops_the_worker(monkeypatch, provider, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(SetupError, match=name):
        async with asking(model=f"{provider}:any", OPENAI_API_KEY=KEY, GOOGLE_API_KEY=KEY):
            pass


async def test_langsmith_gets_nothing(model, monkeypatch):
    monkeypatch.setenv("LANGSMITH_TRACING", "true")
    monkeypatch.setenv("LANGCHAIN_TRACING_V2", "true")
    for name in ("LANGSMITH_GATEWAY", "LANGSMITH_ENDPOINT"):
        monkeypatch.setenv(name, model.url)
    get_env_var.cache_clear()
    async with asking(model="anthropic:any", ANTHROPIC_API_KEY=KEY) as ask:
        assert not tracing_is_enabled()
        assert ask.models._clients[ask.profile.model].anthropic_api_url == "https://api.anthropic.com"


async def test_a_proxy_is_used_except_for_this_machine(connect, model, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    async with ScriptedModel() as proxy:
        monkeypatch.setenv("HTTP_PROXY", f"127.0.0.1:{proxy.port}")
        monkeypatch.setenv("NO_PROXY", "plant.invalid")
        await (await connect())()
        await (await connect(model_base_url="http://models.invalid/v1"))()
    assert (len(model.requests), [each["Host"] for each in proxy.headers]) == (1, ["models.invalid"])
    assert proxy_for("http://gpu.plant.invalid:8000/v1") is None
