import json
import os
import re
import shutil
from pathlib import Path

import pytest
from structlog.testing import capture_logs

from flowhand import shipped
from flowhand.locales.catalogue import Locales

BOILER = {"name": "Boiler", "systemPrompt": "You know boiler 3.", "tools": ["get-flow"]}

# The shape of node-red-make-iot-smart's files: further keys, tools that do not exist, and no `tool`.
PLUGIN_SCENARIOS = {
    "development": {
        "name": "Builder",
        "prompt": ["Look at this tab"],
        "systemPrompt": "Node-RED {{nodeRedVersion}}, tools {{mcpTools}}. Reply in {{lang}}.",
        "outputFormat": {"type": "structured", "schema": {"code": {"type": "object"}}},
        "dynamicInputs": ["nodeRedVersion", "mcpTools", "lang"],
        "tools": ["get-flow", "install-node"],
        "keywords": [{"key": ["this tab"], "scenario": "development", "newHumanPrompt": "get-flow"}],
    },
    "configuration": {
        "name": "Setup",
        "keywords": [
            {"key": ["Current config"], "scenario": "configuration", "newHumanPrompt": "Call get_settings.\n"}
        ],
    },
    "general": {"name": "Anything", "systemPrompt": "Help.", "outputFormat": {"type": "flexible"}},
}
PLUGIN_EXTRAS = {"flowCreation": {"intentKeywords": {"createVerbs": ["make"]}}}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "own").mkdir()
    return tmp_path / "own"


def write(path, content):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())


def scenarios(path, **by_key):
    write(path / "scenarios.json", {"scenarios": by_key})


def keyword_of(locale, phrase):
    (found,) = [
        keyword
        for scenario in locale.scenarios.values()
        for keyword in scenario.keywords
        if phrase in map(str.lower, keyword.key)
    ]
    return found


@pytest.mark.parametrize("place", ["en-US", "de", "it", "."])
def test_a_scenario_added_anywhere_is_usable_in_every_language(folder, place):
    scenarios(folder / place, boiler=BOILER)
    assert {locale.scenarios["boiler"].system_prompt for locale in Locales(folder)} == {"You know boiler 3."}


def test_a_translation_gives_only_what_differs(folder):
    scenarios(folder / "en-US", boiler=BOILER)
    scenarios(folder / "de", boiler={"name": "Kessel"})
    found = Locales(folder)
    assert found.get("de").scenarios["boiler"].name == "Kessel"
    assert found.get("de").scenarios["boiler"].tools == ("get-flow",)
    assert found.get("ru").scenarios["boiler"].name == "Boiler"


def test_a_file_in_the_folder_itself_lies_between_the_shipped_ones_and_a_language_s_own(folder, locales):
    scenarios(folder, general={"systemPrompt": "Everywhere"})
    scenarios(folder / "fr", general={"systemPrompt": "Ici"})
    found = Locales(folder)
    assert [found.get(tag).scenarios["general"].system_prompt for tag in ("en", "ja", "fr")] == [
        "Everywhere",
        "Everywhere",
        "Ici",
    ]
    assert found.get("ja").scenarios["general"].name == locales.get("ja").scenarios["general"].name


def test_a_new_language_takes_what_it_lacks_from_english(folder, locales):
    scenarios(folder / "it", learning={"name": "Apprendimento"})
    write(folder / "it/messages.json", {"tools.unknown": "Non esiste {{tool}}."})
    italian, english = Locales(folder).get("it-IT"), locales.english
    assert italian.tag == "it"
    assert italian.scenarios["learning"].name == "Apprendimento"
    assert italian.scenarios["learning"].system_prompt == english.scenarios["learning"].system_prompt
    assert italian.scenarios.keys() == english.scenarios.keys()
    assert italian.text("tools.unknown", tool="x") == "Non esiste x."
    assert italian.messages["tools.timeout"] == english.messages["tools.timeout"]


@pytest.mark.parametrize(("tag", "heirs"), [("de", set()), ("en-US", {"it"}), ("pt-BR", {"pt-PT"})])
def test_what_all_languages_share_can_be_replaced_for_one(folder, tag, heirs):
    for new in ("it", "pt-PT"):
        scenarios(folder / new, general={"name": "Tutto"})
    write(folder / tag / "messages.json", {"building.repair": "Again."})
    scenarios(folder / tag, general={"tools": ["get-flow"]})
    found = Locales(folder)
    assert {one.tag for one in found if one.messages["building.repair"] == "Again."} == {tag, *heirs}
    assert {one.tag for one in found if one.scenarios["general"].tools == ("get-flow",)} == {tag, *heirs}


def test_a_copy_of_a_folder_that_held_the_shared_texts_too_loads_and_wins(folder, locales):
    """As earlier releases shipped each language."""
    shutil.copytree(shipped.LOCALES / "de", folder / "de")
    building, own = folder / "de/messages.building.json", folder / "de/scenarios.json"
    shared = json.loads((shipped.LOCALES / building.name).read_bytes())
    write(building, json.loads(building.read_bytes()) | dict.fromkeys(shared, "Alt."))
    whole = json.loads(own.read_bytes())["scenarios"]
    scenarios(own.parent, **{key: {"tools": ["remember"], "keywords": []} | whole[key] for key in whole})
    found = Locales(folder)
    assert found.faults == []
    assert {found.get("de").messages[key] for key in shared} == {"Alt."}
    assert {scenario.tools for scenario in found.get("de").scenarios.values()} == {("remember",)}
    assert found.get("fr").scenarios == locales.get("fr").scenarios


def test_a_regional_variant_starts_from_its_language(folder, locales):
    scenarios(folder / "pt_PT", management={"name": "Gestão"})
    found = Locales(folder)
    assert found.get("pt-PT").scenarios["management"].name == "Gestão"
    assert found.get("pt-PT").scenarios["learning"] == locales.get("pt-BR").scenarios["learning"]
    assert found.get("pt-PT").intent == locales.get("pt-BR").intent
    assert found.get("pt").scenarios == locales.get("pt-BR").scenarios


@pytest.mark.parametrize("keywords", [None, [], [{"key": "die Anlage", "tool": "list-flows"}]])
def test_overriding_a_scenario_keeps_the_shipped_keywords(folder, keywords):
    scenarios(folder / "de", Development={"systemPrompt": "Kurz.", "keywords": keywords})
    german = Locales(folder).get("de")
    assert german.scenarios["development"].system_prompt == "Kurz."
    assert "Development" not in german.scenarios
    phrases = ["aktueller flow", "aktueller knoten", "aktuelle konfig"]
    assert [keyword_of(german, key).tool for key in phrases] == ["get-flow", "get-node-info", "get-settings"]
    assert len(german.scenarios["development"].keywords) == 3 + len(keywords or ())


@pytest.mark.parametrize(
    "content", [{"scenarios": PLUGIN_SCENARIOS}, PLUGIN_SCENARIOS], ids=["wrapped", "bare"]
)
def test_the_plugin_s_files_load_as_they_are(folder, locales, content):
    for name in ("en-US", "ja", "ja-JP"):
        write(folder / name / "scenarios.json", content | PLUGIN_EXTRAS)
        write(folder / name / "ai-sidebar.json", {"ui": {"send": "Send"}})
    found = Locales(folder)
    english = found.english
    assert found.faults == []
    assert [locale.tag for locale in found] == [locale.tag for locale in locales]
    assert english.scenarios.keys() == locales.english.scenarios.keys()
    assert english.scenarios["development"].tools == ("get-flow", "install-node")
    assert english.scenarios["general"].tools == locales.english.scenarios["general"].tools
    assert keyword_of(found.get("ja"), "this tab").new_human_prompt == "get-flow"
    assert keyword_of(english, "current flow").tool == "get-flow"
    assert keyword_of(english, "current config").scenario == "configuration"


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: f"```json\n{text}\n```\n",
        lambda text: text.replace('"scenarios"', '"Scenarios"').replace("systemPrompt", "SYSTEMPROMPT "),
        lambda text: text.replace('"boiler"', '" boiler "'),
    ],
)
def test_a_file_as_people_save_it_reads_the_same(folder, saved):
    write(folder / "en/Scenarios.JSON", saved(json.dumps({"scenarios": {"boiler": BOILER}}, indent=2)))
    assert Locales(folder).english.scenarios["boiler"].system_prompt == "You know boiler 3."


def test_refresh_follows_the_disk_and_leaves_a_running_turn_its_locale(folder):
    found = Locales(folder)
    before = found.english
    assert not found.refresh()

    scenarios(folder / "en", boiler=BOILER)
    assert found.refresh()
    assert "boiler" in found.english.scenarios
    assert "boiler" not in before.scenarios

    # As `rsync -t` does it: another file of the same size and time.
    path, copy = folder / "en/scenarios.json", folder / "copy"
    write(copy, path.read_text().replace("Boiler", "Heater"))
    os.utime(copy, ns=(0, path.stat().st_mtime_ns))
    copy.replace(path)
    assert found.refresh()
    assert found.english.scenarios["boiler"].name == "Heater"

    path.unlink()
    assert found.refresh()
    assert "boiler" not in found.english.scenarios


@pytest.mark.parametrize(
    ("broken", "line"),
    [
        ('{"scenarios": {\n"boiler": {\n"name": "x",,\n}}}', 3),
        ('{"scenarios": {\n"boiler": {\n"name": "x",\n"tools": 5}}}', 4),
        ('{\n"boiler": {\n"name": "x",\n"keywords": [\n{"scenario": "boiler"}]}}', 5),
        ('{"scenarois": {"boiler": {"name": "x"}}}', 1),
        ("[]", 1),
        ("", 1),
    ],
)
def test_a_broken_file_is_named_once_with_its_line_and_the_last_good_one_stays(folder, broken, line):
    path = folder / "de/scenarios.json"
    scenarios(path.parent, boiler=BOILER)
    found = Locales(folder)
    write(path, broken)
    with capture_logs() as logs:
        found.refresh()
        assert not found.refresh()
    assert [entry["cause"] for entry in logs] == found.faults
    assert found.faults[0].startswith(f"{path}, line {line}:")
    assert found.get("de").scenarios["boiler"].name == "Boiler"
    assert Locales(folder).get("de").scenarios["general"].name == "Allgemein"

    scenarios(path.parent, boiler={"name": "Mended"})
    found.refresh()
    assert (found.faults, found.get("de").scenarios["boiler"].name) == ([], "Mended")


def test_backups_hidden_folders_and_dead_links_change_nothing(folder, locales):
    scenarios(folder / "de.bak", general={"name": "Old"})
    scenarios(folder / "..2026_01_01", general={"name": "Old"})
    (folder / "fr").mkdir()
    (folder / "fr/messages.json").symlink_to("gone")
    found = Locales(folder)
    assert [locale.scenarios for locale in found] == [locale.scenarios for locale in locales]
    ignored, unreadable = found.faults
    assert "de.bak" in ignored
    assert "language tag" in ignored
    assert "cannot be read" in unreadable
    assert not found.refresh()


def test_a_missing_folder_is_named_and_read_once_it_is_there(tmp_path):
    found = Locales(tmp_path / "later")
    assert "FLOWHAND_LOCALES_DIR" in found.faults[0]
    assert not found.refresh()
    scenarios(tmp_path / "later", boiler=BOILER)
    assert found.refresh()
    assert (found.faults, found.english.scenarios["boiler"].name) == ([], "Boiler")


def test_the_documented_example_loads(folder, locales):
    page = (Path(__file__).parents[2] / "docs/how-to/languages.md").read_text()
    write(folder / "en-US/scenarios.json", re.search(r"```json\n(.*?)```", page, re.S)[1])
    english = Locales(folder).english
    assert keyword_of(english, "boiler check").tool == "list-flows"
    assert english.scenarios["general"].name == "Ask anything"
    assert english.scenarios["general"].system_prompt == locales.english.scenarios["general"].system_prompt
