import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flowhand.errors import Failure
from flowhand.protocol.decoding import Limits, Payload
from flowhand.protocol.ids import is_id
from flowhand.protocol.requests import ChatRequest

LIMITS = Limits(payload_bytes=10_000, message_chars=100, json_depth=8)


def body(sent, kind="turn"):
    raw = sent if isinstance(sent, bytes) else (sent if isinstance(sent, str) else json.dumps(sent)).encode()
    return Payload(raw, LIMITS).body(kind)


@pytest.mark.parametrize(
    "sent",
    [
        "hi",
        " hi\r\n",
        '"hi"',
        b"\xef\xbb\xbfhi",
        b'\xef\xbb\xbf{"message":"hi"}\r\n',
        '```json\r\n{"message":"hi"}\r\n```',
        {"payload": "hi", "topic": "x"},
        {"text": "hi", "message": None},
        {" Message": "hi", "language": "", "selectedNodes": "", "silent": None},
        '{"message":"hi","unknown":NaN}',
    ],
)
def test_a_message_reads_the_same_however_it_is_sent(sent):
    assert body(sent) == {"message": "hi"}


@pytest.mark.parametrize(
    "text",
    ["42", "null", '[{"id":"a"}]', '"a" or "b"?', '```\n{"payload":"x"}\n```'],
)
def test_what_is_no_json_object_or_string_is_the_message_as_typed(text):
    assert body(text) == {"message": text}


def test_lists_and_objects_may_come_as_json_text_and_selections_as_ids():
    sent = {
        "message": "hi",
        "selectedFlow": "t1",
        "selectedNodes": '["n1"]',
        "flowData": '```\n[{"id":"t1"}]\n```',
    }
    assert body(sent) == sent | {
        "selectedFlow": {"id": "t1"},
        "selectedNodes": [{"id": "n1"}],
        "flowData": [{"id": "t1"}],
    }


@pytest.mark.parametrize(
    ("sent", "key", "field"),
    [
        ({}, "empty", None),
        ('{"message":"\\ud83d"}', "not_utf8", None),
        ('{"message":"x","dynamicData":{"a":"\\ud83d"}}', "not_utf8", None),
        ({"message": "x", "history": 5}, "bad_field", "history"),
        ({"message": "x", "flowData": "[oops"}, "bad_field", "flowData"),
        ({"message": "x", "silent": "perhaps"}, "bad_field", "silent"),
        ({"message": "x", "selectedNodes": [{}]}, "missing_field", "selectedNodes.0.id"),
        ({"message": "x", "requestId": True}, "bad_id", "requestId"),
        ({"message": "x", "flowData": "[" * 8 + "]" * 8}, "too_deep", None),
        ('{"message":"x","a":' + "[" * 8 + "]" * 8 + "}", "too_deep", None),
    ],
)
def test_a_refusal_names_its_cause(sent, key, field):
    with pytest.raises(Failure) as refusal:
        body(sent)
    assert (refusal.value.key, refusal.value.values.get("field")) == (f"request.{key}", field)


def test_what_is_exactly_at_a_limit_passes():
    assert body('{"message":"' + "é" * 100 + '","a":' + "[" * 7 + "]" * 7 + "}") == {"message": "é" * 100}


@pytest.mark.parametrize(
    "value", ["", "x" * 129, "a/b", "+", "#", "\0", "\x85", "\uffff", "\U0001fffe", float("nan"), []]
)
def test_an_id_holds_nothing_that_mqtt_forbids(value):
    assert not is_id(value)
    assert all(map(is_id, ["x" * 128, "a b:*", "厨房", 0, 1.5]))


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["id", "role", "\ud800"]), inner)
    ),
)
FIELDS = st.sampled_from([field.alias for field in ChatRequest.model_fields.values()] + ["requestId"])


@given(st.dictionaries(FIELDS, VALUES, max_size=3))
def test_any_object_is_refused_or_gives_a_body_that_a_worker_can_read(fields):
    try:
        accepted = body({"message": "hi"} | fields)
    except Failure as refusal:
        assert refusal.code in ("invalid_request", "too_large")
    else:
        assert ChatRequest.model_validate_json(json.dumps(accepted, ensure_ascii=False).encode()).message
