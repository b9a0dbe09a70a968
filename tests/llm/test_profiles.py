import json
import re
from pathlib import Path

import pytest

from flowhand.errors import Failure, SetupError
from flowhand.llm.profiles import ModelSpec, Profiles, _Entry
from flowhand.settings import Settings
from tests.support.provider_asking import KEY, profiles_file

PAGE = Path(__file__).parents[2] / "docs/reference/models.md"
LOCAL = "http://127.0.0.1:11434/v1"


def load(content, **settings):
    return Profiles(Settings(profiles_file=profiles_file(content), **{"model": "openai:main"} | settings))


def test_the_documented_file_loads_and_every_field_is_documented(monkeypatch):
    page = PAGE.read_text()
    monkeypatch.setenv("KIOSK_KEY", "kiosk-key")
    profiles = load(json.loads(re.search(r"```json\n(.*?)```", page, re.S)[1]))
    assert profiles.select("ann", None).fallback.model == "qwen2.5:7b"
    assert profiles.select("lobby", "onsite").model.api_key == "kiosk-key"
    assert [field.alias for field in _Entry.model_fields.values() if f"`{field.alias}`" not in page] == []


@pytest.mark.parametrize(
    "content",
    [
        {
            "profiles": {"kiosk": {"model": "google:g", "maxTokens": 9, "enableTools": False}},
            "users": {"bo": "kiosk"},
        },
        {
            "kiosk": {"provider": "Gemini", "model": "g", "max_tokens": "9", "enable_tools": "false"},
            "users": {"bo": "kiosk"},
        },
        {
            "Profiles": {" Kiosk": {"MODEL": " Google: g ", "Max-Tokens": 9, "tools": False, "apiKey": ""}},
            "Users": {"bo ": "KIOSK"},
        },
        {
            "kiosk": {
                "provider": "google",
                "model": "google:g",
                "maxtokens": 9,
                "EnableTools": False,
                "baseUrl": None,
            },
            "users": {"bo": "kiosk"},
        },
    ],
)
def test_every_likely_spelling_means_the_same(content):
    profiles = load(content)
    kiosk = profiles.select("ann", "kiosk")
    assert (kiosk.model, kiosk.tools) == (ModelSpec("google", "g", max_tokens=9), False)
    assert (
        profiles.select("bo", None) is profiles.select("bo", "default") is profiles.select("bo", "x") is kiosk
    )
    assert profiles.select("ann", None).model.model == "main"


def test_a_name_is_unknown_only_with_a_file():
    assert Profiles(Settings(model="openai:main")).select("ann", "a1b2").model.model == "main"
    with pytest.raises(Failure) as failure:
        load({}).select("ann", "a1b2")
    assert (failure.value.code, failure.value.values) == ("unknown_profile", {"name": "a1b2"})


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ({"a": {"apiKey": KEY}}, "holds no key"),
        ({"a": {"apiKeyEnv": KEY}}, "not set"),
        ({"a": {"apiKeyFile": "absent"}}, "cannot be read"),
        ({"a": {"apiKeyFile": "empty"}}, "is empty"),
        ({"a": {"enableTool": False}}, "a.enableTool"),
        ({"a": {"enableTools": False, "enable_tools": True}}, "given twice"),
        ({"a": {"baseUrl": "localhost:11434"}}, "http://host:port"),
        ({"a": {"model": "llama3"}}, "provider:model"),
        ({"a": {"provider": "plant"}}, "without a model"),
        ({"a": {"fallback": "b"}}, "'b', but does not define it"),
        ({"users": {"bo": "b"}}, "'b', but does not define it"),
        ({"profiles": {}, "user": {"bo": "b"}}, "user: Extra"),
        ({"a": {}, "A": {}}, "differ only in case"),
        ({"model": "openai:m"}, "a profile is an object"),
        ([], "must be an object"),
    ],
)
def test_a_mistake_is_named_and_no_key_is(content, words):
    Path("empty").write_text("\n")
    with pytest.raises(SetupError, match=words) as refusal:
        load(content)
    assert KEY not in str(refusal.value)


def test_no_profile_leaves_the_configured_server_by_accident():
    content = {"a": {"model": "openai:other"}, "b": {"provider": "anthropic"}}
    profiles = load(content, model_base_url=LOCAL, OPENAI_API_KEY=KEY)
    assert profiles.by_name["a"].model == ModelSpec("openai", "other", LOCAL, KEY)
    assert profiles.by_name["b"].model == ModelSpec("anthropic", "claude-haiku-4-5")


def test_the_shared_fallback_gets_no_other_providers_key_and_no_private_prompts(monkeypatch):
    monkeypatch.setenv("TEAM_KEY", KEY)
    content = {"team": {"apiKeyEnv": "TEAM_KEY"}, "private": {"baseUrl": LOCAL}}
    profiles = load(content, fallback_model="anthropic:spare", ANTHROPIC_API_KEY="other")
    assert profiles.by_name["team"].model.api_key == KEY
    assert profiles.by_name["team"].fallback == ModelSpec("anthropic", "spare", None, "other")
    assert profiles.by_name["private"].fallback is None


def test_a_profiles_temperature_wins_over_the_setting_even_at_zero():
    profiles = load({"cold": {"temperature": 0}, "plain": {}}, temperature=0.7)
    assert [profiles.select("ann", name).model.temperature for name in ("cold", "plain")] == [0, 0.7]


def test_a_shared_user_recalls_only_the_conversation():
    profiles = Profiles(Settings(model="openai:m", model_base_url="http://127.0.0.1:9/v1"))
    assert [profiles.select(user, None).conversation_only for user in ("dashboard", "ann")] == [True, False]
