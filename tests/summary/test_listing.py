"""How a proposal lists nodes: nothing is cut, and nothing can pass for something else."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flowhand.changes.proposal import MOST_SHOWN_CHARS, Draft, brief
from flowhand.errors import Failure
from flowhand.flows.diff import Patch
from flowhand.flows.graph import Graph
from flowhand.flows.listing import Listing
from flowhand.flows.palette import stock_palette
from flowhand.flows.visible import visible
from flowhand.protocol.events import Proposal
from flowhand.redaction import Redactor
from flowhand.terminal.language import own_locale
from tests.changes.site import function, node, tab
from tests.redaction.samples import PEM_LINE

TAB = tab("t1", "Garage")
CODE = "\n".join(f"msg.v{n} = \"{'x' * 400}\" + '{n}';" for n in range(50))
KEY = f"-----BEGIN PRIVATE KEY-----\n{PEM_LINE}\n{PEM_LINE[6:]}{{}}\n-----END PRIVATE KEY-----"


def listed(before, after):
    listing = Listing(Graph(before), Graph(after), stock_palette(), Redactor(), own_locale("en"))
    return list(listing.lines(Patch.between(before, after), "t1"))


@pytest.mark.parametrize(
    "made",
    [
        lambda code: function("n", code),
        lambda code: function("n", initialize=code),
        lambda code: function("n", finalize=code),
        lambda code: node("n", "template", template=code),
        lambda code: node("n", "exec", command="sh", append=code),
        lambda code: node("n", "change", rules=[{"t": "set", "p": "payload", "to": code, "tot": "jsonata"}]),
        lambda code: node("n", "ui-template", style=code),
        lambda code: node("n", "contributed", options={"steps": [{"script": code}]}),
        lambda code: {"id": "n", "type": "subflow", "env": [{"name": "A", "type": "str", "value": code}]},
    ],
)
def test_code_is_whole_and_as_written_wherever_it_is(made):
    for before in ([TAB], [TAB, made("old")]):
        shown = "\n".join(listed(before, [TAB, made(CODE)]))
        assert all(row in shown for row in CODE.split("\n"))


def test_an_edit_comes_with_the_rows_and_settings_that_stay():
    was = function("f", "a();\n- b();\nc();", initialize="start();")
    assert listed([TAB, was], [TAB, was | {"func": "// off\n- b();\nc();"}]) == [
        "~ function (f): initialize=start();",
        "    func:",
        "      - a();",
        "      + // off",
        "      | - b();",
        "      | c();",
    ]


SECRET_CHANGES = "      ~ The masked values here are not the same as before."


def test_a_row_whose_secret_changes_is_marked_and_one_whose_secret_stays_is_not():
    code = 'const pin = "4711";\nconst token = "abc123";\nnode.log("opened");'
    was = [TAB, function("f", code)]
    assert listed(was, [TAB, function("f", code.replace("4711", "0000"))])[2:] == [
        '      - const pin = "[REDACTED]";',
        '      + const pin = "[REDACTED]";',
        '      | const token = "[REDACTED]";',
        '      | node.log("opened");',
        SECRET_CHANGES,
    ]
    marks = [row[6] for row in listed(was, [TAB, function("f", code.replace("opened", "open"))])[2:]]
    assert marks == ["|", "|", "-", "+"]


@pytest.mark.parametrize(
    "made",
    [
        lambda pin, word: function("n", f'if (msg.pin === "{pin}") {word}();'),
        lambda pin, word: function("n", f'{word}({{"pin": {pin}}});'),
        lambda pin, word: function("n", f"{word}(`{KEY.format(pin)}`);\nreturn msg;"),
        lambda pin, word: node("n", "http request", url=f"https://hooks.slack.com/services/T/{pin}?{word}"),
        lambda pin, word: node("n", "lock", options={"pin": int(pin), "mode": word}),
        lambda pin, word: node("n", "lock", options={"network_key": [*map(int, pin * 2)], "mode": word}),
        lambda pin, word: node("n", "change", rules=[{"p": "pin", "to": pin, "tot": "str"}, {"p": word}]),
        lambda pin, word: TAB | {"id": "n", "env": [{"name": word, "type": "cred", "value": pin}]},
    ],
)
def test_a_changed_secret_is_told_and_not_shown_whatever_else_changes(made):
    was = [TAB, made("471193", "open")]
    for word in ("open", "shut"):
        rows = listed(was, [TAB, made("820056", word)])
        assert rows[-1] == SECRET_CHANGES
        assert "471193" not in "".join(rows) and "820056" not in "".join(rows)
    assert SECRET_CHANGES not in listed(was, [TAB, made("471193", "shut")])


def test_secrets_that_swap_places_are_a_change():
    code = 'const userPin = "{}";\nconst adminPin = "{}";'
    was, now = (function("f", code.format(*pins)) for pins in (("4711", "8200"), ("8200", "4711")))
    assert [row[6] for row in listed([TAB, was], [TAB, now])[2:]] == ["-", "-", "+", "+", "~"]


def test_a_rename_does_not_repeat_the_code():
    was, name = function("f", CODE), "n" * 100
    assert listed([TAB, was], [TAB, was | {"name": name}]) == [
        f'~ function "{name}" (f)',
        "    name:",
        f"      + {name}",
    ]


def test_a_new_tab_shows_its_variables():
    variables = [{"name": "TOPIC", "type": "str", "value": "door/unlock"}]
    assert listed([], [TAB]) == []
    assert "door/unlock" in "".join(listed([], [TAB | {"env": variables}]))


def test_code_that_is_set_going_is_shown_though_it_is_unchanged():
    code, subflow = function("f", "unlock();"), {"id": "s", "type": "subflow", "name": "Door"}
    assert "= function (f): func=unlock();" in listed([TAB | {"disabled": True}, code], [TAB, code])
    assert "unlock();" in listed([TAB, code | {"d": True}], [TAB, code])[0]
    deployed = [TAB, subflow, code | {"z": "s"}]
    assert "unlock();" in listed(deployed, [*deployed, node("use", "subflow:s")])[-1]


@pytest.mark.parametrize(("end", "mark"), [("\r", "<U+000D>"), ("\u2028", "<U+2028>"), ("\r\n", "")])
def test_what_ends_a_comment_ends_its_row(end, mark):
    rows = listed([TAB], [TAB, function("f", f"// note{end}unlock();" + " // " * 20)])
    assert rows[2] == f"      + // note{mark}" and rows[3].startswith("      + unlock();")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a\x1b[2Kb\x08", "a<U+001B>[2Kb<U+0008>"),
        ("if (ok\u202e) \u2066", "if (ok<U+202E>) <U+2066>"),
        ("const {\u3164} = msg", "const {<U+3164>} = msg"),
        ("fan\u200d/set\u00a0", "fan<U+200D>/set<U+00A0>"),
        ("a\U000e0041\ud800", "a<U+E0041><U+D800>"),
        ("a;" + " " * 300 + "b()", "a;<U+0020 ×300>b()"),
        ("⚠️ Kühlung\t温度　👩‍🔧", "⚠️ Kühlung\t温度　👩‍🔧"),
    ],
)
def test_invisible_characters_are_spelt_out(text, shown):
    assert visible(text) == shown == visible(shown)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.text('\n\r\x0b\x1b\x85\u2028\u202e+-! a"\\', min_size=1))
def test_no_text_of_a_node_makes_a_line_of_its_own(text):
    made = node(f"n{text}", f"t{text}", name=text, func=text, deep=[{text: text}], **{f"k{text}": text})
    head, *rest = listed([TAB], [TAB, made])
    assert all(row.isprintable() for row in (head, *rest)) and all(row.startswith("    ") for row in rest)


def test_any_tools_lines_are_spelt_out_and_never_too_long():
    arguments = json.dumps({"path": "a\u202eb\u2028c"}, ensure_ascii=False)
    assert Draft("mcp", {}, [arguments]).lines == ['{"path": "a<U+202E>b<U+2028>c"}']
    with pytest.raises(Failure, match="too_large"):
        Draft("mcp", {}, ["x" * MOST_SHOWN_CHARS])


def test_a_model_is_spared_long_code():
    summary = "\n".join(["Create", *listed([TAB], [TAB, function("f", CODE)]), "Publishes to: a", "Send it"])
    told = brief(Proposal(proposal_id="p1", summary=summary, reversible=True, expires_at=""))
    assert (told["title"], told["notes"]) == ("Create", ["Publishes to: a", "Send it"])
    assert "summary" not in told
