"""Refuses a `responseSchema` that is faulty, too large, or reaches outside itself."""

import json
from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from itertools import islice
from typing import Any

from flowhand.errors import Failure
from flowhand.typed.keywords import Rule, draft_of, rules
from flowhand.typed.patterns import Patterns
from flowhand.typed.subschemas import Place, Schema, members, place_of, pointer, subschemas

MAX_CHARS = 32_000
MAX_PARTS = 2000
MAX_PATTERN_CHARS = 4000
# Applied to one value. Twenty definitions that each name the next one twice would make a million.
MAX_APPLIED = 10_000

_DYNAMIC = ("$dynamicRef", "$dynamicAnchor", "$recursiveRef", "$recursiveAnchor")
# These apply a schema to the same value, and not to a part of it, so a ring of them never ends.
_IN_PLACE = {"allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas", "dependencies"}
_SHOWN_CHARS = 200
_TYPES = ("string", "number", "integer", "boolean", "array", "object")


def check_schema(schema: Schema | bool) -> None:
    """Raises `Failure`. The time it takes grows only with the schema's size."""
    try:
        size = len(json.dumps(schema, ensure_ascii=False, separators=(",", ":"), allow_nan=False))
    except ValueError:
        raise Failure("invalid_request", "typed.not_finite") from None
    if size > MAX_CHARS:
        raise Failure("too_large", "typed.too_large", length=size, limit=MAX_CHARS)
    if schema is False:
        raise Failure("invalid_request", "typed.impossible")
    if not (draft := draft_of(schema)):
        raise Failure("invalid_request", "typed.unknown_draft")
    known, parts = rules(draft), dict(islice(subschemas(schema), MAX_PARTS + 1))
    if len(parts) > MAX_PARTS:
        raise Failure("too_large", "typed.too_many_parts", limit=MAX_PARTS)
    _check_keywords(parts, known)
    if isinstance(schema, dict) and schema and _is_shorthand(schema, known):
        raise Failure("invalid_request", "typed.no_keyword")
    objects = {place: part for place, part in parts.items() if isinstance(part, dict)}
    _check_patterns(objects)
    _check_rings(parts, _targets(parts, objects, draft))


def _is_shorthand(schema: Schema, known: Mapping[str, Rule]) -> bool:
    """A sample answer, a provider's envelope, or fields with their types. It would let anything through."""
    strange = [value for name, value in schema.items() if name not in known and not name.startswith("x-")]
    fields = (value.get("type") if isinstance(value, dict) else value for value in strange)
    return not schema.keys() & known.keys() or (
        "properties" not in schema and any(each in _TYPES for each in fields)
    )


def _check_keywords(parts: Mapping[Place, Any], known: Mapping[str, Rule]) -> None:
    spellings = {keyword.lower(): keyword for keyword in known}
    for place, part in parts.items():
        if isinstance(part, bool):
            continue
        if not isinstance(part, dict):
            raise Failure("invalid_request", "typed.bad_keyword", place=_shown(place), takes='{"type": …}')
        for keyword, value in part.items():
            if keyword in _DYNAMIC:
                raise Failure("invalid_request", "typed.unsupported", place=_shown((*place, keyword)))
            if (rule := known.get(keyword)) and not rule.allows(value):
                where = _shown((*place, keyword))
                raise Failure("invalid_request", "typed.bad_keyword", place=where, takes=rule.takes)
            # A validator skips what it does not know, so the answer would go unchecked.
            if not rule and (meant := spellings.get(keyword.strip().lower())):
                raise Failure(
                    "invalid_request", "typed.misspelt", place=_shown((*place, keyword)), meant=meant
                )


def _check_patterns(objects: Mapping[Place, Schema]) -> None:
    places: dict[str, Place] = {}
    for place, part in objects.items():
        places |= dict.fromkeys(part.get("patternProperties", ()), (*place, "patternProperties"))
        places |= {part["pattern"]: (*place, "pattern")} if "pattern" in part else {}
    if sum(map(len, places)) > MAX_PATTERN_CHARS:
        raise Failure("too_large", "typed.patterns_too_long", limit=MAX_PATTERN_CHARS)
    patterns = Patterns()
    for pattern, place in places.items():
        if not patterns.is_valid(pattern):
            raise Failure("invalid_request", "typed.bad_pattern", place=_shown(place))


def _targets(parts: Mapping[Place, Any], objects: Mapping[Place, Schema], draft: str) -> dict[Place, Place]:
    """Where each `$ref` leads. The message leaves its address out, as that may hold a password."""
    refs = {place: part["$ref"] for place, part in objects.items() if "$ref" in part}
    if not refs:
        return {}
    id_, has_anchors = "id" if draft == "04" else "$id", draft not in ("04", "06", "07")
    # It would change what the references below it mean.
    if inner := next((place for place, part in objects.items() if place and id_ in part), None):
        raise Failure("invalid_request", "typed.unsupported", place=_shown((*inner, id_)))
    anchors = {f"#{part['$anchor']}": place for place, part in objects.items() if "$anchor" in part}
    targets = {}
    for place, ref in refs.items():
        if not ref.startswith("#"):
            raise Failure("invalid_request", "typed.remote_ref", place=_shown((*place, "$ref")))
        target = anchors[ref] if has_anchors and ref in anchors else place_of(ref)
        if target is None or target not in parts:
            raise Failure("invalid_request", "typed.dangling_ref", place=_shown((*place, "$ref")))
        targets[place] = target
    return targets


def _check_rings(parts: Mapping[Place, Any], targets: Mapping[Place, Place]) -> None:
    if not targets:
        return
    applies = {
        place: [place + steps for steps, _ in members(part) if steps[0] in _IN_PLACE]
        + ([targets[place]] if place in targets else [])
        for place, part in parts.items()
    }
    applied: dict[Place, int] = {}
    try:
        for place in TopologicalSorter(applies).static_order():
            applied[place] = 1 + sum(applied[other] for other in applies[place])
            if applied[place] > MAX_APPLIED:
                raise Failure(
                    "invalid_request", "typed.too_many_refs", place=_shown(place), limit=MAX_APPLIED
                )
    except CycleError as ring:
        place = next(place for place in ring.args[1] if place in targets)
        raise Failure("invalid_request", "typed.endless_ref", place=_shown((*place, "$ref"))) from None


def _shown(place: Place) -> str:
    return pointer(place)[:_SHOWN_CHARS]
