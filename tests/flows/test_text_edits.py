import pytest

from flowhand.errors import Failure
from flowhand.flows.changes import ReplaceText, SetProperties
from flowhand.flows.edits import apply_changes
from flowhand.flows.palette import stock_palette

CODE = """const password = 'hunter2Xy77';
const limit = 30;
const login = {"pin": 4711, "password": "other9Zq31"};
if (msg.payload > limit) { return msg; }"""


def changed(change, type="function", **properties):
    flows = [{"id": "t", "type": "tab"}, {"id": "n", "type": type, "z": "t", "wires": [], **properties}]
    return apply_changes(flows, "t", [change], stock_palette()).nodes[1]


def replacing(old, new, **more):
    return ReplaceText(op="replace", nodeId="n", old=old, new=new, **more)


def refusal(change, **properties):
    with pytest.raises(Failure) as raised:
        changed(change, **properties or {"func": CODE})
    return raised.value.key, raised.value.values


@pytest.mark.parametrize(
    ("old", "new", "real"),
    [
        ("= 30", "= 40", CODE.replace("= 30", "= 40")),
        ("> limit", ">= limit", CODE.replace("> limit", ">= limit")),
        ("const limit = 30;\n", "", CODE.replace("const limit = 30;\n", "")),
        (
            "const password = '[REDACTED]';",
            "let dbPassword = '[REDACTED]'; // db",
            "let dbPassword = 'hunter2Xy77'; // db" + CODE[31:],
        ),
        ('"[REDACTED]", "pass', '"[REDACTED]", "on": 1, "pass', CODE.replace("4711,", '4711, "on": 1,')),
    ],
)
def test_part_of_a_function_changes_and_its_secrets_stay(old, new, real):
    assert changed(replacing(old, new), func=CODE)["func"] == real


def test_the_property_is_the_nodes_code_unless_it_is_named():
    template = {"type": "template", "template": "a b", "format": "a", "name": "a"}
    assert changed(replacing("a", "c"), **template).items() >= (template | {"template": "c b"}).items()
    assert changed(replacing("a", "c", property="name"), **template)["name"] == "c"
    assert refusal(replacing("a", "c"), type="debug", name="a")[0] == "flows.replace.no_text"
    assert refusal(replacing("n", "c", property="id"))[0] == "flows.edit.fixed"


def test_line_ends_follow_the_functions_own():
    assert changed(replacing("a;\nb;", "a;\nc;"), func="a;\r\nb;\r\n")["func"] == "a;\r\nc;\r\n"
    assert changed(replacing("a;\r\nb;", "a;\r\nc;"), func="a;\nb;\n")["func"] == "a;\nc;\n"
    assert changed(replacing("b;\nc;", "d;"), func="a;\r\n\r\nb;\nc;")["func"] == "a;\r\n\r\nd;"


def test_the_text_has_to_occur_exactly_once():
    assert refusal(replacing("limit", "top"))[0] == "flows.replace.ambiguous"
    assert refusal(replacing("aa", "b"), func="aaa")[0] == "flows.replace.ambiguous"
    assert refusal(replacing("= 31", "= 40"))[0] == "flows.replace.not_found"


def test_a_right_guess_at_a_secret_gets_the_answer_of_a_wrong_one():
    assert refusal(replacing("hunter2", "x")) == refusal(replacing("hunter3", "x"))
    right, wrong = (replacing("= '[REDACTED]'", f"= '{guess}'") for guess in ("hunter2Xy77", "hunter3Xy77"))
    assert refusal(right) == refusal(wrong)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("const password", "const greeting"),
        ("= '[REDA", "= '[redi"),
        ("= 30", "= '[REDACTED]'"),
        ('"pin": "[REDACTED]"', '"pin": "[REDACTED]x"'),
        ('"pin": "[REDACTED]"', "\"pin\": '[REDACTED]'"),
    ],
)
def test_no_edit_lays_a_secret_open_or_damages_it(old, new):
    assert refusal(replacing(old, new))[0] == "flows.replace.secret"


def test_setting_whole_properties_lays_no_secret_open_either():
    moved = SetProperties(op="set", nodeId="n", properties={"func": "let password; '[REDACTED]';"})
    assert refusal(moved, func="let password = 'hunter2Xy77';")[0] == "flows.replace.secret"
    renamed = SetProperties(op="set", nodeId="n", properties={"topic": "door/count"})
    assert refusal(renamed, type="inject", topic="door/pin", payload="471199")[0] == "flows.replace.secret"
