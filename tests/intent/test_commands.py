import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flowhand.errors import Failure
from flowhand.intent.commands import DecisionCommand, ToolCommand, parse_command


@pytest.mark.parametrize(
    ("message", "arguments"),
    [
        ("@tools:get-flow", {}),
        ("@tools:get-flow|", {}),
        ("@tools:get-flow|['a','b']", ["a", "b"]),
        ('@tools:get-flow|{"id":"a|b"}', {"id": "a|b"}),
        ("\ufeff @Tools : get-flow | [ 'a' , ]\r\n", ["a"]),
        ("＠tools：get-flow｜［‘一，二’，“b”］", ["一，二", "b"]),
        ('@tools:get-flow|["say “hi”"]', ["say “hi”"]),
        ("@tools:get-flow|{'on': True, 'x': None, 'y': false}", {"on": True, "x": None, "y": False}),
        (r"""@tools:get-flow|['it\'s "True"']""", ['it\'s "True"']),
        ('@tools:get-flow|```json\n{"id": 1}\n```', {"id": 1}),
    ],
)
def test_tool_commands(message, arguments):
    assert parse_command(message) == ToolCommand("get-flow", arguments)


@given(st.dictionaries(st.text(), st.text() | st.integers() | st.none()))
def test_json_arguments_arrive_unchanged(arguments):
    assert parse_command("@tools:x|" + json.dumps(arguments, ensure_ascii=False)).arguments == arguments


@pytest.mark.parametrize(
    ("message", "command"),
    [
        ("/approve", DecisionCommand("approve", None)),
        (" /REJECT  aB-12 ", DecisionCommand("reject", "aB-12")),
        ("／undo\u3000`p1`", DecisionCommand("undo", "p1")),
        ("/approved", None),
        ("should I /approve it?", None),
        ("what does @tools:get-flow do?", None),
    ],
)
def test_decisions_and_plain_text(message, command):
    assert parse_command(message) == command


@pytest.mark.parametrize(
    "message",
    ["@tools:", "@tools:a b", "@tools:a|['x", "@tools:a|7", "@tools:a|[NaN]", "/approve not yet"]
    + [pytest.param("@tools:a|" + mark * 9000, id=mark) for mark in "['“"],
)
def test_an_unreadable_command_is_refused_with_the_right_form(message, locales):
    with pytest.raises(Failure) as refusal:
        parse_command(message)
    problem = locales.english.problem(refusal.value)
    assert problem.code == "invalid_request"
    assert "{{" not in problem.message
