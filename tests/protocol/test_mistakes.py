"""Requests with a slip in them are refused, where going on would do what the sender did not want."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flowhand.errors import Failure
from flowhand.protocol.decoding import Limits, Payload
from flowhand.tools.built_in.change_flows import DeleteFlow

LIMITS = Limits(payload_bytes=100_000, message_chars=10_000, json_depth=8)


def body(sent, kind="turn", query=None, **decided):
    payload = Payload((sent if isinstance(sent, str) else json.dumps(sent)).encode(), LIMITS)
    payload.fill(query or {})
    return payload.body(kind, **decided)


def refusal(*arguments, **options):
    with pytest.raises(Failure) as raised:
        body(*arguments, **options)
    assert raised.value.code == "invalid_request"
    return raised.value.key.removeprefix("request."), raised.value.values


@pytest.mark.parametrize(
    ("sent", "line", "column"),
    [
        ('{"message": "it is "Bertha"", "silent": true}', 1, 21),
        ('\ufeff\r\n  {\r\n "message": "a"\r\n "silent": true\r\n}', 4, 2),
        ('```json\n{"message": "a" "b"}\n```', 2, 17),
        ("  {'message': 'hi'}", 1, 4),
        ('{"message": "hi"', 1, 17),
    ],
)
def test_a_broken_request_is_refused_with_its_place_and_none_of_its_text(sent, line, column):
    assert refusal(sent) == ("broken_json", {"line": line, "column": column})


@pytest.mark.parametrize(
    "sent",
    [
        '{"message": "hi", "silent": true,}',
        "{“message”: “hi”}",
        "｛＂message＂：＂hi＂｝",
        '{message: "hi", silent: true}',
        "{ Message: hi }",
        "{'message': 'hi', 'silent': True}",
        '{"message": unquoted}',
        '{"message" "hi"}',
        '{"message: "hi"}',
        '{"message"="hi"}',
        '{"message": "use {{payload}} and',
        '{"silent": true, "mess',
        '{"message": "two\nlines"}',
        '{"message": "C:\\Users"}',
        '{"message": "a :-} b" "c"}',
        '{"note": "5" pipe", "message": "hi"}',
        '{"flowData": [{"id": "a"}], "message": "hi",}',
        '{"text": "it is "Bertha""}',
        '{"payload": "it is "Bertha"", "topic": "a", "literal": true}',
        '{ // a comment\n "message": "hi"}',
        '{/* a comment */ message: "hi"}',
        '// a comment\n{"message": "hi"}',
        '{"message": "hi"} // a comment',
        '{"message": "hi"}}',
        '{"message": "hi"};',
        '{"message": "hi"}, "silent": true}',
        '{"message": "a"}\n{"message": "b"}',
        '{{"message": "hi"}}',
        '"message": "hi", "silent": true}',
        '{\\"message\\": \\"hi\\"}',
        "'{message:hi,silent:true}'",
        '[{"message": "hi", "silent": true}]',
        json.dumps('{"message": "hi", "silent": true}'),
        '{"userId": "ann", "op": "forget", "scope": all}',
    ],
)
def test_each_way_to_break_a_request_is_refused(sent):
    assert refusal(sent)[0] == "broken_json"


@pytest.mark.parametrize(
    "text",
    [
        "{{payload}} stays empty in my template",
        "{message} is not filled in",
        "{ what goes between these? }",
        '{"temp": 21,}',
        '{"temp": 21, "unit": "C"} how do I read this?',
        '{"temp": 21} should become {"message": "hot"}',
        '{"message": "timeout"} is what my catch node gives. Why?',
        '{"message": "timeout"}, what does that mean?',
        '{ payload: "ON", topic: "lamp", _msgid: "1a" }',
        "{payload: 21}",
        '{"volume": 3, "silent": true,}',
        '{"error": {"message": "no"},}',
        '{"id": "a", "type": "function", "func": "return {message: 1}", "wires": [[]',
        '{"id": "a", "type": "notify", "z": "t1", "message": "Door open", "wir',
        '[{"id": "a", "type": "inject", "payload": "on"},]',
        '[{"message": "one"}, {"message": "two"',
        '"message": is that the right field?',
        'Why is {"message": "hi", "silent": true,} refused?',
        '# Help\n{"message": "hi"}',
    ],
)
def test_text_that_only_looks_like_a_request_is_the_message(text):
    assert body(text) == {"message": text}


@given(st.text(max_size=30), st.data())
def test_no_silent_request_becomes_text_by_being_cut_off_or_by_a_lost_character(message, data):
    whole = json.dumps({"message": f"my {message}", "silent": True}, ensure_ascii=False)
    at = data.draw(st.integers(len('{"message": '), len(whole) - 1))
    for sent in (whole[:at] + whole[at + 1 :], *([] if {"}", "]", "｝"} & {*message} else [whole[:at]])):
        try:
            assert body(sent).get("silent")
        except Failure as failure:
            assert failure.code == "invalid_request"


def test_a_call_that_is_no_json_gets_the_place_too():
    assert refusal('{"scope": all}', "call") == ("broken_json", {"line": 1, "column": 11})


@pytest.mark.parametrize(
    ("field", "value", "nearest"),
    [
        ("slient", True, "silent"),
        ("Silnt", "true", "silent"),
        ("_silent", 1, "silent"),
        ("litteral", True, "literal"),
        ("responseShema", {}, "responseSchema"),
        ("user_id", "ann", "userId"),
        ("sesionId", "a", "sessionId"),
    ],
)
def test_a_near_miss_of_a_field_that_protects_is_refused(field, value, nearest):
    assert refusal({"message": "hi", field: value}) == (
        "misspelt_field",
        {"field": field, "nearest": nearest},
    )


def test_other_spellings_and_a_senders_own_fields_pass():
    own = {"client": True, "lateral": 0.3, "topic": "a", "user_id": 7}
    sent = {"message": "hi", "Silent": "true", "response_schema": {"type": "boolean"}} | own
    expected = {"message": "hi", "silent": True, "responseSchema": {"type": "boolean"}, "literal": True}
    assert body(sent, user="ann") == expected


@pytest.mark.parametrize(
    ("sent", "query", "key", "values"),
    [
        ({"op": "forget", "scope": "all", "kye": "a"}, {}, "misspelt_field", {"nearest": "key"}),
        ({"op": "forget", "kye": None}, {}, "misspelt_field", {"nearest": "key"}),
        ({"op": "forget", "session": "a"}, {}, "misspelt_field", {"nearest": "sessionId"}),
        ({"op": "forget", "scope": "all", "before": 1}, {}, "unknown_field", {"field": "before"}),
        ({"op": "forget", "\ud800" * 99: 1}, {}, "unknown_field", {"field": "?" * 40}),
        ({"op": "forget", "scope": "all", "key": None}, {}, "empty_field", {"field": "key"}),
        ({"op": "forget", "scope": "all", "Key": " "}, {}, "empty_field", {"field": "key"}),
        ({"op": "forget", "scope": None}, {}, "empty_field", {"field": "scope"}),
        ({"op": "forget", "sessionId": None}, {}, "empty_field", {"field": "sessionId"}),
        ({"op": "forget", "scope": "all"}, {"key": ""}, "empty_field", {"field": "key"}),
        ({"op": "forget", "scope": "all"}, {"kye": "a"}, "misspelt_field", {"nearest": "key"}),
        ({"op": "forget", "sessionId": "garage"}, {}, "foreign_id", {"field": "sessionId"}),
        ({"op": "forget", "scope": "all", "userId": "bob"}, {}, "foreign_id", {"field": "userId"}),
        ({"op": "cancel", "traget": "a"}, {}, "misspelt_field", {"nearest": "target"}),
        ({"op": "cancel", "target": None}, {}, "empty_field", {"field": "target"}),
        ({"op": "undo", "proposalid_": "p1"}, {}, "misspelt_field", {"nearest": "proposalId"}),
        ({"op": "approve", "proposalId": "p1", "dryRun": True}, {}, "unknown_field", {"field": "dryRun"}),
    ],
)
def test_a_call_that_destroys_or_decides_heeds_every_field(sent, query, key, values):
    given_key, given_values = refusal(sent, "call", query, user="ann", session="home")
    assert given_key == key and given_values.items() >= values.items()


def test_such_a_call_takes_the_fields_of_every_call_and_others_take_any():
    common = {"requestId": None, "lang": "de", "language": "", "userId": "ann", "SessionID": "home"}
    for sent in ({"op": "forget", "scope": "all", "key": "a"}, {"op": "cancel", "target": 0}):
        assert body(sent | common, "call", user="ann", session="home") == sent
    assert body({"op": "undo", "proposal_id": "p1"} | common, "call") == {"op": "undo", "proposalId": "p1"}
    assert body({"op": "history", "topic": "a"}, "call") == {"op": "history"}


def test_deleting_a_flow_takes_nothing_but_the_flow():
    assert DeleteFlow.model_validate({"flowId": "Garage"}).id == "Garage"
    with pytest.raises(Failure) as raised:
        DeleteFlow.model_validate({"id": "Garage", "nodeId": "n1"})
    assert raised.value.values["field"] == "nodeId"
