import pytest
from jsonschema import Draft202012Validator

from flowhand.typed.server_schema import enforceable, enveloped, needs_envelope
from tests.support.provider_wires import GOOGLES_WARNING, WIRES

pytestmark = pytest.mark.filterwarnings(GOOGLES_WARNING)

NAME = {"type": "string", "maxLength": 40}
ROOM = {"type": "object", "properties": {"pattern": NAME}, "required": ["pattern"]}


@pytest.mark.parametrize(
    ("schema", "strict"),
    [
        (ROOM | {"properties": {"pattern": {"type": "string"}}}, True),
        (
            enveloped({"type": "array", "items": {"$ref": "#/$defs/a"}, "$defs": {"a": {"type": "null"}}}),
            True,
        ),
        (ROOM | {"required": []}, False),
        (ROOM | {"additionalProperties": {"type": "string"}}, False),
        (enveloped({"type": "object"}), False),
        (enveloped({"type": "array"}), False),
        (enveloped({"oneOf": [{"type": "null"}]}), False),
    ],
)
async def test_strict_mode_is_asked_for_only_where_it_takes_the_schema(ask, model, wire, schema, strict):
    model.will(wire.reply("{}"))
    await ask(schema=enforceable(schema))
    sent = model.requests[0]["response_format"]["json_schema"]
    assert sent.get("strict", False) is strict
    assert sent["schema"] == (schema | {"additionalProperties": False} if strict else schema)


@pytest.mark.parametrize(
    ("wire", "option"),
    [(WIRES["anthropic"], "output_config"), (WIRES["google"], "responseJsonSchema")],
    ids=["anthropic", "google"],
)
async def test_other_providers_are_held_to_a_list_in_its_envelope(ask, model, wire, option):
    model.will(wire.reply("{}"))
    await ask(schema=enforceable(enveloped({"type": "array", "items": ROOM})))
    (request,) = model.requests
    assert "'answer': {'type': 'array'" in str((request | request.get("generationConfig", {}))[option])


def test_a_server_gets_no_pattern_and_no_bound_that_it_would_choke_on():
    risky = {"pattern": "(a+)+", "maxLength": 10**6, "maximum": 10**30, "minLength": 1}
    assert enforceable(ROOM | {"items": risky}) == ROOM | {"items": {"minLength": 1}}


def test_a_server_gets_no_range_that_is_empty():
    empty = {"minimum": 5, "maximum": 3}, {"exclusiveMinimum": 0, "exclusiveMaximum": 1}
    assert enforceable({"anyOf": [*empty, {"minItems": 2, "maxItems": 1}]}) == {"anyOf": [{}, {}, {}]}
    assert enforceable({"minimum": 3, "maximum": 3}) == {"minimum": 3, "maximum": 3}


def test_references_mean_the_same_inside_the_envelope():
    tree = {
        "anyOf": [{"$ref": "#/$defs/leaf"}, {"type": "array", "items": {"$ref": "#"}}],
        "$defs": {"leaf": {"type": "integer"}, "branch": {"$ref": "#/anyOf/1"}},
        "prefixItems": [{"$ref": "#/$defs/branch"}],
    }
    assert needs_envelope(tree) and not needs_envelope(ROOM)
    validator = Draft202012Validator(enveloped(tree))
    verdicts = [validator.is_valid({"answer": value}) for value in (1, [[], 2], [2], [[], {"answer": 1}])]
    assert verdicts == [True, True, False, False]
