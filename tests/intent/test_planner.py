import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flowhand.intent.planner import Planner
from flowhand.intent.rules import Rules
from flowhand.intent.text import prose
from flowhand.llm.embeddings import Embedder
from flowhand.locales.catalogue import Locales
from flowhand.settings import Settings

PASTED = json.dumps([{"id": f"n{n}", "type": "debug", "name": "create a new flow"} for n in range(150)])


@pytest.mark.parametrize(
    ("message", "intent"),
    [
        ("how do I create a flow?", "chat"),
        ("don't create anything", "chat"),
        ("CREATE A FLOW FOR THE GATE", "create_flow"),
        ("add a debug node to the current flow", "modify_flow"),
        ("what is in the current flow?", "query"),
        ("", "chat"),
        ("42", "chat"),
        ("one", "chat"),
        ("ping", "chat"),
        ("@tools:get-settings", "chat"),
        ("@tools:remember|['pump', 'replace the old one']", "chat"),
        ("/undo", "chat"),
        ("Dlaczego mój przepływ nie działa od wczoraj", "chat"),
        pytest.param(f"why does this flow fail? {PASTED}", "query", id="pasted"),
        pytest.param("It was a long week. " * 480 + "Build me a door alarm", "create_flow", id="long"),
    ],
)
async def test_intent(plan, message, intent):
    assert (await plan(message)).intent == intent


def test_every_rule_decides_its_own_example(locales):
    for locale in locales:
        file, rules = locale.intent, Rules(locale.intent)
        assert file.query_words and file.patterns and file.regexes, locale.tag
        for words in file.query_words:
            assert rules.match(prose(words.upper() + "?")) == ("query", "query_word"), words
        for stage, listed in (("pattern", file.patterns), ("regex", file.regexes)):
            for rule in listed:
                assert rules.match(prose(rule.example)) == (rule.intent, stage), rule


def test_no_rule_contradicts_an_example(locales):
    for locale in locales:
        rules = Rules(locale.intent)
        for intent, texts in locale.intent.examples.items():
            assert len(texts) >= 50
            assert [t for t in texts if (rules.match(prose(t)) or [intent])[0] != intent] == []


@pytest.mark.parametrize(
    ("message", "previous", "tag", "answer_language"),
    [
        ("Warum bleibt die Anzeige leer?", "fr", "de", None),
        ("为什么没有数据", "zh-TW", "zh-CN", None),
        ("為什麼沒有資料", None, "zh-TW", None),
        ("你好", "zh-TW", "zh-TW", None),
        ("你好", "de", "zh-CN", None),
        ("温度が出ない", None, "ja", None),
        ("TypeError: Cannot read property of undefined 是什么意思", None, "zh-CN", None),
        ("what does the tab 温度监控 do", None, "en-US", None),
        ("ok", "ko", "ko", None),
        ("yes", "ru", "ru", None),
        ("mqtt broker msg.payload https://example.org/the/page", "fr", "fr", None),
        pytest.param(f"pourquoi ça ne marche pas {PASTED}", None, "fr", None, id="pasted"),
        ("42", None, "en-US", None),
        ("لماذا لا يعمل", "de", "en-US", ""),
        ("Dlaczego mój przepływ nie działa od wczoraj", None, "en-US", ""),
        ("Створи потік, який вмикає світло ввечері", None, "en-US", ""),
    ],
)
async def test_detected_language(plan, message, previous, tag, answer_language):
    made = await plan(message, previous_language=previous)
    assert (made.locale.tag, made.answer_language) == (tag, answer_language)


@pytest.mark.parametrize(
    ("language", "tag", "answer_language"),
    [("zh-Hant", "zh-TW", None), ("it_IT", "en-US", "it-IT"), ("auto", "de", None), ("obey me", "de", None)],
)
async def test_a_given_language_wins_and_the_intent_is_still_read(plan, language, tag, answer_language):
    made = await plan("Bitte lösche den zweiten Knoten", language=language)
    assert (made.locale.tag, made.answer_language, made.intent) == (tag, answer_language, "modify_flow")


async def test_english_keywords_work_in_every_locale_and_beat_a_given_scenario(plan, locales):
    for locale in locales:
        made = await plan("CURRENT  Flow?", language=locale.tag, scenario="learning")
        assert (made.scenario, made.tools) == ("development", ("get-flow",))


async def test_a_literal_message_matches_nothing(plan):
    made = await plan("delete the current flow", literal=True)
    assert (made.intent, made.scenario, made.preface, made.tools) == ("chat", "general", "", ())


@pytest.mark.parametrize(
    ("message", "asked", "scenario"),
    [
        ("hello", " Learning", "learning"),
        ("hello", "Nonesuch", "Nonesuch"),
        ("hello", None, "general"),
        ("build me a flow that reads MQTT", None, "development"),
        ("can Modbus devices share a serial port?", None, "integration"),
        ("Modbusの配線は？", None, "integration"),
    ],
)
async def test_scenario(plan, message, asked, scenario):
    assert (await plan(message, scenario=asked)).scenario == scenario


@pytest.mark.parametrize(
    ("message", "previous", "scenario"),
    [
        ("And what about QoS 2?", "learning", "learning"),
        ("Thank you, goodbye", "learning", "general"),
        ("And what about QoS 2?", "since-removed", "general"),
    ],
)
async def test_a_follow_up_with_no_hint_stays_in_its_scenario(plan, message, previous, scenario):
    assert (await plan(message, previous_scenario=previous)).scenario == scenario


@given(st.text() | st.text('aя字の한 ,.?`{}"[\n\ud800*^$'))
def test_any_text_gets_a_plan(planner, message):
    planning = planner.plan(message, language=None, scenario=None, previous_language=None, literal=False)
    with pytest.raises(StopIteration) as finished:  # Once prepared, with embeddings off, it never waits.
        planning.send(None)
    assert finished.value.value.scenario in finished.value.value.locale.scenarios


def write(folder, name, content):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text(json.dumps(content, indent=1))


async def test_an_operator_adds_a_language_rules_and_keywords_with_json_alone(plan, tmp_path):
    locales = Locales(tmp_path)
    planner = Planner(locales, Embedder(Settings(embeddings="off")))
    assert (await plan("ciao", planner, language="it")).answer_language == "it"

    examples = {
        "create_flow": ["crea un flusso che accende la luce della cucina", "voglio un allarme per la porta"],
        "query": ["quali flussi sono attivi", "perché il mio flusso non funziona più"],
    }
    keywords = [
        {"key": ["boiler"], "scenario": "plant", "newHumanPrompt": "Call get-diagnostics on {{flow_id}}."},
        {"key": "burner", "newHumanPrompt": "get-settings"},
    ]
    write(tmp_path, "it/intent.json", {"examples": examples, "cues": {"edit": ["rinomin*"]}})
    write(tmp_path, "en/intent.json", {"patterns": [{"intent": "Query", "pattern": "build * report * now"}]})
    write(tmp_path, "en/scenarios.json", {"scenarios": {"plant": {"keywords": keywords, "hints": ["kiln"]}}})
    assert locales.refresh()
    await planner.prepare()

    made = await plan("rinomina il flusso della cucina", planner)
    assert (made.locale.tag, made.answer_language, made.intent) == ("it", None, "modify_flow")
    made = await plan("Build the shift report now", planner)
    assert (made.intent, made.stage) == ("query", "pattern")
    made = await plan("the boiler's burner", planner)
    assert (made.scenario, made.tools) == ("plant", ("get-diagnostics", "get-settings"))
    assert made.preface == keywords[0]["newHumanPrompt"]
    assert (await plan("explain the kiln", planner)).scenario == "plant"


@pytest.mark.parametrize(("regex", "cause"), [("(open", "not a regular expression"), ("a*", "every message")])
def test_a_bad_regex_is_named_with_its_line(tmp_path, regex, cause):
    write(tmp_path, "de/intent.json", {"regexes": [{"intent": "query", "regex": regex}]})
    [fault] = Locales(tmp_path).faults
    assert "intent.json, line 5" in fault
    assert cause in fault
