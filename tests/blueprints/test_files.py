"""The shipped files, and an operator's."""

import json
import subprocess
import sys

import pytest
from structlog.testing import capture_logs

from flowhand.errors import Failure
from flowhand.flows.blueprints.blueprint import BadBlueprint
from flowhand.flows.blueprints.collection import Blueprints
from flowhand.flows.blueprints.example import flow_of
from flowhand.flows.blueprints.filled import filled
from flowhand.flows.blueprints.filling import Automation, steps_of
from flowhand.flows.check import check
from flowhand.flows.palette import stock_palette
from tests.blueprints.blanks import ATTACHED, SHIPPED, holds, minutes, on, sends, switching
from tests.blueprints.own import BROKEN, GUIDE, OWN
from tests.support.servers import CACHE

LEADS_TO_ELSE = {"time_taken": "for", "sequence": "until"}
NEEDS_ONE_OF = {
    "jump": {"rise", "fall", "change"},
    "toggle": {"else"},
    "either": {"if", "during"},
    "ramp": {"every", "for"},
    "restore": {"until", "for"},
}


def test_each_shipped_one_speaks_every_language(locales):
    for blueprint in SHIPPED.values():
        assert blueprint.translations.keys() == {each.tag for each in locales} - {"en-US"}
    for locale in locales:
        assert len({each.title(locale) for each in SHIPPED.values()}) == len(SHIPPED)
    assert SHIPPED["toggle"].sentence(locales.get("de")).startswith("Jeder Druck")


@pytest.mark.parametrize("attached", [{}, pytest.param(ATTACHED, marks=pytest.mark.slow)])
def test_the_checker_finds_no_fault_whichever_optional_blanks_are_left_out(attached):
    found = {}
    for blueprint in SHIPPED.values():
        richest = {
            name: value for each in blueprint.scenarios for name, value in each.example.items()
        } | blueprint.example
        optional = [name for name, blank in blueprint.blanks.items() if blank.optional and name in richest]
        for left_out in {(), tuple(optional), *(((name,) for name in optional) if attached else ())}:
            blanks = attached | {name: value for name, value in richest.items() if name not in left_out}
            if LEADS_TO_ELSE.get(blueprint.id) in left_out:
                blanks.pop("else", None)
            needed = NEEDS_ONE_OF.get(blueprint.id)
            if not needed or blanks.keys() & needed:
                faults = {each.code for each in check(flow_of(filled(blueprint, blanks)), stock_palette())}
                found[blueprint.id, left_out] = faults - {"open_endpoint", "writes_file"}
    assert {key: faults for key, faults in found.items() if faults} == {}


def test_an_else_that_nothing_leads_to_is_refused():
    blanks = SHIPPED["scale"].example | {"else": [{"do": "debug"}]}
    with pytest.raises(Failure, match="bad_blank"):
        flow_of(filled(SHIPPED["scale"], blanks))


def test_a_file_is_read_as_it_changes_and_a_bad_one_is_named_once_and_skipped(tmp_path):
    found, path = Blueprints(tmp_path), tmp_path / "Stairs.TOML"
    path.write_bytes(b"\xef\xbb\xbf" + OWN.replace("\n", "\r\n").encode())
    (tmp_path / "bad.toml").write_text("title = ")
    with capture_logs() as logs:
        assert found.keys() - SHIPPED.keys() == {"stairs"}
        path.write_text(OWN.replace("Stair light with a warning", "Stairs"))
        assert found["stairs"].english_title == "Stairs"
    assert [(each["file"][-8:], each["cause"][:19]) for each in logs] == [("bad.toml", "it is no valid TOML")]
    path.unlink()
    assert "stairs" not in found


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"$warning"', '"$warn"', "step 6: there is no blank warn"),
        ('for = "duration"', 'for = "time"', "blanks.for.type: Input should be"),
        ('"wait 20 -> else"', '"wait 20 => else"', "is no formula"),
        ('"wait 20 -> else"', '"wait __import__(1).x -> else"', "may only hold numbers"),
        ('"wait 20 -> else"', '"wait 20 -> off"', "there is no blank off"),
        ("for = { amount = 3, ", "limit = { amount = 3, ", "example: The blueprint own needs the blank for"),
        ('id = "lit" }', 'after = "nowhere" }', "no earlier step has the id nowhere"),
        ('do = "reset"', 'do = "stop"', "do is one of"),
        ('do = "reset"', "do = 5", "steps.1: do takes one name"),
        ('with = "for"', 'on = ["for"]', "on takes one name"),
        ('"$conditions"', '{ use = "per" }', "use takes starts"),
        ("tags =", "tag =", "tag: Extra inputs"),
        ("tags =", 'like = "nothing"\ntags =', "no shipped blueprint is called nothing"),
    ],
)
def test_a_fault_in_a_file_is_named(tmp_path, old, new, cause):
    (path := tmp_path / "own.toml").write_text(OWN.replace(old, new))
    with pytest.raises(BadBlueprint, match=cause):
        Blueprints().read(path)


def test_a_file_cannot_take_a_shipped_ones_name(tmp_path):
    (tmp_path / "toggle.toml").write_text(OWN)
    assert Blueprints(tmp_path)["toggle"].english_title == "Toggle"


@pytest.mark.parametrize(
    ("blanks", "said"),
    [
        ({"for": None}, "needs the blank for"),
        ({"untill": on("a/b")}, "no such blank"),
        ({"for": 5}, "an object with amount, unit"),
        ({"for": {"amount": "2.000", "unit": "seconds"}}, "2000"),
        ({"when": [{"do": "code", "code": "return msg;"}]}, "on_mqtt, on_http, at, every"),
        ({"then": [sends("a/b")[0] | {"after": "x"}]}, "takes no after"),
        ({"only_if": holds(None, "<", 5)}, "each condition takes a topic"),
        ({"only_if": holds("a/lux")}, "needs `is`"),
        ({"pause": on("a/b")}, "needs the blank pausefor"),
        ({"then": sends("+/lamp", "ON")}, "needs a source with a wildcard"),
        ({"reply": "ok"}, "only an on_http"),
    ],
)
def test_a_blank_that_does_not_fit_is_named(locales, blanks, said):
    given = {"when": on("a/pir"), "for": minutes(1)} | switching("a/lamp") | blanks
    with pytest.raises(Failure) as refused:
        steps_of([Automation(blueprint="motion_light", blanks=given)], SHIPPED)
    assert said in locales.english.problem(refused.value).message


@pytest.mark.slow
def test_check_plays_each_file_of_a_folder(tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "flowhand", "check", *arguments]
        variables = {
            "FLOWHAND_CACHE_DIR": str(CACHE),
            "FLOWHAND_DATA_DIR": str(tmp_path),
            "HOME": str(tmp_path),
        }
        done = subprocess.run(
            command, cwd=tmp_path, env=variables, capture_output=True, text=True, check=False
        )
        return done.returncode, done.stdout + done.stderr

    assert run(".")[0] == 2
    (tmp_path / "stair_light.toml").write_text(OWN)
    assert run("stair_light.toml") == (0, "stair_light.toml: Scenarios passed: 2\n")
    (tmp_path / "broken.toml").write_text(BROKEN)
    (tmp_path / "empty.toml").write_text("")
    status, said = run("--json", ".")
    findings = json.loads(said)["findings"]
    assert (status, {(each["file"], each["code"]) for each in findings}) == (
        1,
        {("broken.toml", "scenario"), ("empty.toml", "bad_blueprint")},
    )
    assert (
        'At 3 min, the scenario expects "BLINK" to stairs/light/set, but the flow sent nothing'
        in findings[0]["message"]
    )


def reference_row(blueprint):
    """The blanks that come with `$adjustments` and `$outcome` are listed as one word."""
    shared = ["unit?", "tounit?", "arithmetic?", "round?"] * blueprint.adjusts
    shared += ["when?", "result?", "else?", "once?"] * blueprint.tests_result
    blanks = [name + "?" * blank.optional for name, blank in blueprint.blanks.items()]
    blanks = [each for each in blanks if each not in shared]
    blanks += ["*adjusted*"] * blueprint.adjusts + ["*tested*"] * blueprint.tests_result
    return f"| `{blueprint.id}` | {' '.join(blanks)} | {blueprint.english_sentence} |"


def test_the_reference_lists_each_one_as_it_is():
    page = (GUIDE.parents[1] / "reference/blueprints.md").read_text("utf-8")
    for blueprint in SHIPPED.values():
        assert reference_row(blueprint) in page
