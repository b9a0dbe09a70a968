import json

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flowhand.settings import Settings
from flowhand.tools.definitions import tool_definitions
from flowhand.tools.portable_schema import portable_schema
from tests.support.provider_rules import functions, schema_fault

TEXT = {"type": "string"}
KEYWORDS = ["type", "properties", "items", "anyOf", "oneOf", "allOf", "$ref", "required", "const", "a"]
JUNK = st.recursive(
    st.sampled_from([None, True, 1, "array", "#", "#/properties/a", "#/anyOf/0"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYWORDS), inner, max_size=3),
    max_leaves=12,
)


def having(**properties):
    return {"type": "object", "properties": properties, "required": list(properties)}


async def test_every_server_takes_the_built_in_tools():
    tools = functions({"tools": tool_definitions(Settings(rehearsal_url="http://127.0.0.1:1"))})
    assert schema_fault(tools)
    assert schema_fault({name: portable_schema(schema) for name, schema in tools.items()}) is None
    assert "on_mqtt" in json.dumps(portable_schema(tools["build-flow"])["properties"]["steps"])


@pytest.mark.parametrize(
    ("schema", "valid", "invalid"),
    [
        ({"oneOf": [having(id=TEXT), having(name=TEXT)]}, {"name": "a"}, {"name": 1}),
        ({"anyOf": [having(op={"const": "a"}), having(op={"const": "b"})]}, {"op": "b"}, {"op": "c"}),
        ({"allOf": [having(id=TEXT), having(name=TEXT)]}, {"id": "a", "name": "b"}, {"id": "a"}),
        ({"$ref": "#/definitions/A", "definitions": {"A": having(id=TEXT)}}, {"id": "a"}, {}),
        (having(at={"$ref": "#/$defs/A"}) | {"$defs": {"A": having(x=TEXT)}}, {"at": {"x": ""}}, {"at": {}}),
        (having(next={"$ref": "#"}), {"next": {}}, {"next": 1}),
        (having(pattern=TEXT, list={"type": "array"}), {"pattern": "", "list": [1]}, {"list": []}),
        (having(any=True), {"any": 1}, {}),
    ],
)
def test_a_schema_keeps_what_servers_can_take_of_its_meaning(schema, valid, invalid):
    portable = portable_schema(schema)
    assert schema_fault({"a": portable}) is None
    validator = jsonschema.Draft202012Validator(portable)
    assert (validator.is_valid(valid), validator.is_valid(invalid)) == (True, False)


def test_references_that_fan_out_stay_small():
    levels = {f"d{n}": having(**{key: {"$ref": f"#/$defs/d{n + 1}"} for key in "abcdef"}) for n in range(30)}
    assert len(json.dumps(portable_schema({"$ref": "#/$defs/d0", "$defs": levels}))) < 100_000


@given(st.dictionaries(st.sampled_from(KEYWORDS), JUNK))
def test_any_schema_becomes_a_valid_one(schema):
    jsonschema.Draft202012Validator.check_schema(portable := portable_schema(schema))
    assert schema_fault({"a": portable}) is None
