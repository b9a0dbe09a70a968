import json

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from jsonschema import Draft7Validator, Draft202012Validator

from flowhand.errors import Failure
from flowhand.protocol.decoding import Limits, Payload
from flowhand.protocol.events import Done, encode
from flowhand.typed.keywords import rules
from flowhand.typed.schema_check import check_schema

LEVEL = {"type": "object", "properties": {"level": {"type": "integer", "default": None}}}
DRAFT_7 = "http://json-schema.org/draft-07/schema#"


def body(**fields):
    return Payload(json.dumps({"message": "Hi", **fields}).encode(), Limits(2**22, 100, 64)).body("turn")


def nested(depth):
    return {"items": nested(depth - 1)} if depth else {}


def doubling(count):
    steps = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(count)}
    return {"$ref": "#/$defs/d0", "$defs": steps | {f"d{count}": {}}}


def test_a_request_without_a_schema_is_stored_as_it_always_was():
    assert body() == body(responseSchema=None) == body(responseSchema=" ") == {"message": "Hi"}
    assert body(literal=True) == {"message": "Hi", "literal": True}


@pytest.mark.parametrize(
    "fields",
    [
        {"responseSchema": LEVEL},
        {"responseSchema": LEVEL, "literal": False},
        {" RESPONSESCHEMA": json.dumps(LEVEL)},
        {
            "responseSchema": "\ufeff```json\r\n"
            + json.dumps(LEVEL, indent=2).replace("\n", "\r\n")
            + "\r\n```"
        },
    ],
)
def test_a_schema_reads_the_same_however_it_is_sent_and_implies_literal(fields):
    assert body(**fields) == {"message": "Hi", "responseSchema": LEVEL, "literal": True}


@pytest.mark.parametrize(
    "schema",
    [
        {},
        True,
        {"$id": "https://example.org/a.json", "$ref": "#/$defs/a~1b%20c", "$defs": {"a/b c": LEVEL}},
        {"items": {"$ref": "#level"}, "$defs": {"a": {"$anchor": "level"}}},
        {"type": "object", "properties": {"children": {"type": "array", "items": {"$ref": "#"}}}},
        {"properties": {"$ref": {}, "Type": {}, "pattern": {"const": {"$ref": "file:///a"}}}, "x-unit": 1},
        {"properties": {"a": {"$id": "#/properties/a"}}},
        {"$schema": DRAFT_7, "items": [{"type": "string"}], "dependencies": {"a": ["b"]}},
        {"$schema": "http://json-schema.org/draft-04/schema#", "minimum": 0, "exclusiveMinimum": True},
        {"pattern": r"^(?<room>\p{L}+)$", "patternProperties": {r"\d\-\d": {}}},
    ],
)
def test_schemas_as_people_and_generators_write_them_pass(schema):
    assert body(responseSchema=schema)["responseSchema"] == schema


@pytest.mark.parametrize(
    ("schema", "code", "cause"),
    [
        ('{"type": "string",}', "invalid_request", "line 1"),
        ("boolean", "invalid_request", "responseSchema"),
        ([LEVEL], "invalid_request", "is an object"),
        (0, "invalid_request", "is an object"),
        (False, "invalid_request", "no answer satisfies"),
        ({"tooHot": "boolean"}, "invalid_request", "would go unchecked"),
        ({"description": "string", "hot": "boolean"}, "invalid_request", "Write it like this"),
        ({"type": "object", "hot": {"type": "boolean"}}, "invalid_request", "Write it like this"),
        ({"properties": {"tooHot": "boolean"}}, "invalid_request", "#/properties/tooHot must"),
        ({"items": {"type": "String"}}, "invalid_request", '#/items/type must have the form "object"'),
        ({"type": "object", "Required ": ["a"]}, "invalid_request", 'Write "required"'),
        ({"properties": {"a": {"required": True}}}, "invalid_request", "#/properties/a/required"),
        ({"enum": []}, "invalid_request", "#/enum"),
        ({"maximum": float("nan")}, "invalid_request", "NaN"),
        ('{"maximum": 1e999}', "invalid_request", "infinite"),
        ({"pattern": "("}, "invalid_request", "#/pattern is not"),
        ({"patternProperties": {"[": {}}}, "invalid_request", "#/patternProperties is not"),
        ({"$schema": "https://example.org/mine"}, "invalid_request", "2020-12"),
        ({"$ref": "https://example.org/a.json"}, "invalid_request", "ever fetched"),
        ({"$defs": {"unused": {"$ref": "file:///a.json"}}}, "invalid_request", "ever fetched"),
        ({"$ref": "other.json#/a"}, "invalid_request", "ever fetched"),
        ({"$ref": "#/$defs/gone"}, "invalid_request", "to no schema"),
        ({"$ref": "#/const", "const": {"$ref": "file:///a.json"}}, "invalid_request", "to no schema"),
        ({"$schema": DRAFT_7, "$anchor": "a", "items": {"$ref": "#a"}}, "invalid_request", "to no schema"),
        ({"$dynamicRef": "#a"}, "invalid_request", "dynamicRef is not supported"),
        ({"items": {"$id": "file:///a.json", "$ref": "#"}}, "invalid_request", "id is not supported"),
        ({"$ref": "#"}, "invalid_request", "without end"),
        ({"$defs": {"a": {"not": {"anyOf": [{"$ref": "#/$defs/a"}]}}}}, "invalid_request", "without end"),
        (doubling(40), "invalid_request", "more than 10000"),
        ({"enum": list(range(100_000))}, "too_large", "32000"),
        ({"anyOf": [{}] * 2000}, "too_large", "2000"),
        ({"pattern": "a" * 4001}, "too_large", "4000"),
        (nested(70), "too_large", "too deeply"),
        (json.dumps(nested(70)), "too_large", "too deeply"),
        pytest.param('{"not":' * 50_000, "invalid_request", "too deeply", id="bottomless"),
    ],
)
def test_a_refusal_names_its_cause(locales, schema, code, cause):
    with pytest.raises(Failure) as refusal:
        body(responseSchema=schema)
    problem = locales.english.problem(refusal.value)
    assert problem.code == code and cause in problem.message


KEYWORDS = st.sampled_from(sorted(rules("07").keys() - {"$schema", "$id", "$anchor"}))
LEAVES = st.sampled_from([None, True, False, 0, 1, -1, 2.5, "string", "object", "#", "a"])
VALUES = st.recursive(
    LEAVES,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYWORDS, inner, max_size=2),
    max_leaves=4,
)


@hypothesis_settings(max_examples=400)
@given(st.dictionaries(KEYWORDS, VALUES, min_size=1, max_size=1), st.booleans())
def test_what_passes_is_valid_by_the_official_metaschema(schema, is_older):
    try:
        check_schema(schema | ({"$schema": DRAFT_7} if is_older else {}))
    except Failure:
        return
    (Draft7Validator if is_older else Draft202012Validator).check_schema(schema)


@pytest.mark.parametrize("data", [None, False, 0, "", [], {"a": None}])
def test_data_is_on_the_wire_whatever_its_value_and_only_if_given(data):
    assert json.loads(encode(Done(status="ok", data=data), 1, "s"))["data"] == data
    assert "data" not in json.loads(encode(Done(status="ok"), 1, "s"))
