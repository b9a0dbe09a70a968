"""What each keyword of JSON Schema takes.

The metaschemas say the same, but checking against one takes about a millisecond a subschema. A request is
checked on the event loop that admits everyone's requests, and before any rate limit.
"""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from flowhand.typed.subschemas import HOLDS_LIST, HOLDS_NAMED, HOLDS_ONE

TYPES = ("object", "array", "string", "number", "integer", "boolean", "null")
_DRAFT = re.compile(r"https?://json-schema\.org/(?:draft[-/](0[467]|2019-09|2020-12)/)?schema#?")

LATEST = "2020-12"


class Rule(NamedTuple):
    # Shown to the user in any language, so it is notation and not a sentence.
    takes: str
    allows: Callable[[Any], bool]


def draft_of(schema: object) -> str | None:
    """`04`, `06`, `07`, `2019-09` or `2020-12`. None when `$schema` names something else."""
    if not isinstance(schema, dict) or "$schema" not in schema:
        return LATEST
    found = _DRAFT.fullmatch(str(schema["$schema"]).strip())
    return (found[1] or LATEST) if found else None


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _is_names(value: Any) -> bool:
    return _is(list)(value) and all(map(_is(str), value)) and len(set(value)) == len(value)


def _is_types(value: Any) -> bool:
    return value in TYPES or (_is_names(value) and bool(value) and set(value) <= set(TYPES))


def _is(*kinds: type) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, kinds)


_ANY, _TEXT = Rule("", _is(object)), Rule('"…"', _is(str))
_FLAG, _NUMBER = Rule("true | false", _is(bool)), Rule("0 | 2.5 | -40 | …", _is_number)
_COUNT = Rule("0 | 1 | 2 | …", lambda value: _is_number(value) and value >= 0 and value % 1 == 0)
_SOME = Rule("[…, …]", lambda value: _is(list)(value) and bool(value))

_RULES: dict[str, Rule] = {
    **dict.fromkeys(HOLDS_ONE, Rule("{…} | true | false", _is(dict, bool))),
    **dict.fromkeys(HOLDS_NAMED, Rule('{"…": {…}}', _is(dict))),
    **dict.fromkeys((*HOLDS_LIST, "enum"), _SOME),
    **dict.fromkeys(("$schema", "$id", "$ref", "$anchor", "$comment", "title", "description"), _TEXT),
    **dict.fromkeys(("pattern", "format", "contentEncoding", "contentMediaType"), _TEXT),
    **dict.fromkeys(("uniqueItems", "deprecated", "readOnly", "writeOnly"), _FLAG),
    **dict.fromkeys(("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"), _NUMBER),
    **{end + of: _COUNT for end in ("min", "max") for of in ("Length", "Items", "Contains", "Properties")},
    **dict.fromkeys(("const", "default"), _ANY),
    "examples": Rule("[…]", _is(list)),
    "type": Rule(" | ".join(f'"{name}"' for name in TYPES), _is_types),
    "required": Rule('["a", "b", …]', _is_names),
    "multipleOf": Rule("> 0", lambda value: _is_number(value) and value > 0),
    "dependentRequired": Rule(
        '{"a": ["b", …]}', lambda value: _is(dict)(value) and all(map(_is_names, value.values()))
    ),
    "dependencies": Rule(
        '{"a": ["b", …]} | {"a": {…}}',
        lambda value: _is(dict)(value) and all(_is_names(v) or _is(dict, bool)(v) for v in value.values()),
    ),
}
_OLDER = {"items": Rule("{…} | [{…}, …]", lambda value: _is(dict, bool)(value) or _SOME.allows(value))}
_DRAFT_4 = {"id": _TEXT, "exclusiveMinimum": _FLAG, "exclusiveMaximum": _FLAG}


def rules(draft: str) -> dict[str, Rule]:
    return _RULES | (_OLDER if draft != LATEST else {}) | (_DRAFT_4 if draft == "04" else {})
