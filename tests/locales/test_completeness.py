"""Over the raw files, since a loaded locale fills its gaps from English."""

import ast
import json
from collections import Counter
from pathlib import Path

import pytest

import flowhand
from flowhand import shipped
from flowhand.locales.locale import PLACEHOLDER

TAGS = ["en-US", "zh-CN", "zh-TW", "de", "es-ES", "fr", "ja", "ko", "pt-BR", "ru"]
SCENARIOS = ["general", "learning", "solution", "integration", "development", "configuration", "management"]
MEMORY_TOOLS = {"search_memory", "get_user_preferences", "set_user_preference", "remember"}
KEYWORD_TOOLS = ["get-flow", "get-node-info", "get-settings"]
AS_TYPED = {
    "en-US": ["Current Flow", "current node", "current configuration"],
    "zh-CN": ["当前流程", "当前节点", "当前配置"],
    "zh-TW": ["當前流程", "目前節點", "當前配置"],
    "de": ["den aktuellen Flow", "aktueller Knoten", "aktuelle Konfiguration"],
    "es-ES": ["flujo actual", "nodo actual", "configuración actual"],
    "fr": ["flux actuel", "noeud actuel", "configuration actuelle"],
    "ja": ["現在のフロー", "現在のノード", "現在の設定"],
    "ko": ["현재 플로우", "현재 노드", "현재 설정"],
    "pt-BR": ["fluxo atual", "nó atual", "configuração atual"],
    "ru": ["в текущем потоке", "текущий узел", "о текущей конфигурации"],
}


# The files at the top of locales/ hold what is the same in every language.
SHARED = "."


def scenarios(tag):
    return json.loads((shipped.LOCALES / tag / "scenarios.json").read_bytes())["scenarios"]


def message_pairs(tag):
    files = (shipped.LOCALES / tag).glob("messages*.json")
    return [pair for path in files for pair in json.loads(path.read_bytes(), object_pairs_hook=list)]


def test_the_ten_languages_load_without_a_fault(locales):
    assert sorted(locale.tag for locale in locales) == sorted(TAGS)
    assert locales.faults == []


@pytest.mark.parametrize("tag", TAGS)
def test_every_scenario_is_complete_and_in_its_own_language(tag):
    own, english = scenarios(tag), scenarios("en-US")
    assert list(own) == SCENARIOS
    for key, scenario in own.items():
        assert scenario.keys() - {"keywords"} == {"name", "description", "systemPrompt", "prompt", "hints"}
        assert scenario["name"]
        assert 3 <= len(scenario["prompt"]) <= 4
        assert 15 <= len(set(scenario["hints"])) <= 30
        assert all(hint == hint.lower() for hint in scenario["hints"])
        for field in ("description", "systemPrompt", "prompt"):
            assert scenario[field]
            assert tag == "en-US" or scenario[field] != english[key][field]
        # A value that changes between requests would keep a provider from caching the prompt.
        assert not PLACEHOLDER.search(scenario["systemPrompt"])


def test_every_scenario_has_its_tools_in_every_language(locales):
    shared = scenarios(SHARED)
    assert list(shared) == SCENARIOS
    for key, scenario in shared.items():
        assert set(scenario["tools"]) >= MEMORY_TOOLS
        assert {locale.scenarios[key].tools for locale in locales} == {tuple(scenario["tools"])}


def test_a_text_that_is_the_same_in_every_language_is_stored_once(locales):
    ten_times = set.intersection(*(set(message_pairs(tag)) for tag in TAGS))
    assert sorted(key for key, _ in ten_times) == [], "move these to locales/messages.<topic>.json"
    assert all(locale.messages.items() >= set(message_pairs(SHARED)) for locale in locales)


def test_english_prompts_are_short_enough_for_a_small_model():
    assert all(120 <= len(one["systemPrompt"].split()) <= 180 for one in scenarios("en-US").values())


@pytest.mark.parametrize("tag", TAGS)
def test_the_three_keywords_run_their_tools_and_name_development(tag):
    keywords = [keyword for scenario in scenarios(tag).values() for keyword in scenario.get("keywords", ())]
    assert keywords == scenarios(tag)["development"]["keywords"]
    assert [(one["tool"], one["scenario"]) for one in keywords] == [(t, "development") for t in KEYWORD_TOOLS]
    for typed, tool in zip(AS_TYPED[tag], KEYWORD_TOOLS, strict=True):
        assert [one["tool"] for one in keywords if any(k.lower() in typed.lower() for k in one["key"])] == [
            tool
        ]


@pytest.mark.parametrize("tag", TAGS)
def test_no_message_is_empty_or_defined_twice(tag):
    pairs = message_pairs(SHARED) + message_pairs(tag)
    assert [key for key, count in Counter(key for key, _ in pairs).items() if count > 1] == []
    assert [key for key, text in pairs if not text.strip()] == []


@pytest.mark.parametrize("tag", TAGS[1:])
def test_every_message_is_translated_with_its_placeholders(tag):
    def placeholders(tag):
        return {key: set(PLACEHOLDER.findall(text)) for key, text in message_pairs(tag)}

    assert placeholders(tag) == placeholders("en-US")


def keys_in(node):
    """The message keys that an argument can be: a literal, or either arm of a conditional."""
    if isinstance(node, ast.IfExp):
        return keys_in(node.body) + keys_in(node.orelse)
    return [node.value] if isinstance(node, ast.Constant) and isinstance(node.value, str) else []


def uses_of_messages():
    """Each key, with its place and the names of the values that it is given (None if they are unpacked)."""
    for path in Path(flowhand.__file__).parent.rglob("*.py"):
        for call in ast.walk(ast.parse(path.read_bytes())):
            match call:
                case ast.Call(ast.Name("Failure"), [_, key]) | ast.Call(ast.Attribute(attr="text"), [key]):
                    given = {keyword.arg for keyword in call.keywords}
                    for literal in keys_in(key):
                        yield literal, f"{path.name}:{call.lineno}", None if None in given else given


def test_every_message_that_the_source_names_exists_and_gets_its_values():
    english, uses = dict(message_pairs(SHARED) + message_pairs("en-US")), list(uses_of_messages())
    assert {"tools.unknown", "tools.cut"} <= {key for key, *_ in uses}
    assert [(key, place) for key, place, _ in uses if key not in english] == []
    unfilled = [
        (key, place)
        for key, place, given in uses
        if given is not None and not given.issuperset(PLACEHOLDER.findall(english[key]))
    ]
    assert unfilled == []
