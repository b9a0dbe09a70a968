"""Which parts of the message a function node's code reads, and what it takes them for."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from flowhand.redaction.syntax import Syntax, arguments_of, find, method_of, parse, parts_of, source_of

Path = tuple[str | int, ...]

TEXTS = ("on", "off")
_KEEP_THE_VALUE = ("Number", "parseFloat", "parseInt", "String", "parse")
_TAKE_A_NUMBER = (
    "plus",
    "round",
    "floor",
    "ceil",
    "abs",
    "min",
    "max",
    "pow",
    "sqrt",
    "isNaN",
    "isFinite",
    "Boolean",
)
_OF_TEXT = ("toUpperCase", "toLowerCase", "trim", "replace", "startsWith", "endsWith", "includes")
_OF_LISTS = ("map", "filter", "forEach", "reduce", "some", "every", "find", "join", "sort", "length")
_TAKE_ANYTHING = ("unary_expression", "template_substitution", "if_statement", "update_expression")


@dataclass(frozen=True)
class Use:
    path: Path
    # Values that are worth a try, those that meet a condition first.
    values: tuple[Any, ...] = ()
    # A value of the kind that is guessed is all that this use needs.
    understood: bool = True
    writes: bool = False
    # The part of the message that a write copies.
    copies: Path | None = None


def around(operator: str, limit: Any) -> tuple[Any, ...]:
    """A value that meets the comparison, then one that does not."""
    if isinstance(limit, bool):
        pair: tuple[Any, ...] = (limit, not limit)
    elif isinstance(limit, int | float):
        step = 1 if abs(limit) > 1 or limit == int(limit) else 0.1
        above, below = round(limit + step, 6), round(limit - step, 6)
        pair = {">": (above, below), "<": (below, above)}.get(operator[0], (limit, above))
    else:
        pair = (limit, {"on": "off", "ON": "OFF", "off": "on", "OFF": "ON"}.get(limit, "other"))
    return pair[::-1] if operator.startswith("!") else pair


def uses_in(code: str) -> Iterator[Use]:
    """In the order in which they happen, as far as the text shows it."""
    names: dict[str, Path] = {"msg": ()}
    found: list[tuple[int, Use]] = []
    captures = find(
        parse(code), "(identifier) @name (pair key: (_) @key) (shorthand_property_identifier) @key"
    )
    for name in captures.get("name", []):
        if (path := names.get(source_of(name))) is not None and not _is_declared(name):
            found += _uses(name, path, names)
    # An assignment that copies is found from both of its sides.
    yield from (use for _, use in sorted(dict(found).items()))
    if any(source_of(key).strip("\"'") == "payload" for key in captures.get("key", [])):
        yield Use(("payload",), writes=True)


def _is_declared(name: Syntax) -> bool:
    return name.parent is not None and name.parent.child_by_field_name("name") == name


def _uses(at: Syntax, path: Path, names: dict[str, Path]) -> Iterator[tuple[int, Use]]:
    while parent := at.parent:
        if parent.child_by_field_name("object") == at and (step := _step(parent)) is not None:
            path, at = (*path, step), parent
        elif parent.type == "parenthesized_expression" and parent.parent:
            at = parent
        elif parent.type == "arguments" and parent.parent and method_of(parent.parent) in _KEEP_THE_VALUE:
            at = parent.parent
        else:
            break
    if parent is None:
        return
    if parent.type == "variable_declarator":
        _bind(parent.child_by_field_name("name"), path, names)
    elif parent.type == "assignment_expression" and parent.child_by_field_name("left") == at:
        yield parent.end_byte, Use(path, writes=at.type != "identifier")
    elif path and parent.type == "assignment_expression" and (target := _plain_target(parent)):
        yield at.start_byte, Use(path)
        yield parent.end_byte, Use(target, writes=True, copies=path)
    elif path:
        yield at.start_byte, _use(at, parent, path)


def _plain_target(assignment: Syntax) -> Path:
    written = source_of(assignment.child_by_field_name("left"))
    return tuple(written.split(".")[1:]) if re.fullmatch(r"msg(\.\w+)+", written) else ()


def _step(access: Syntax) -> str | int | None:
    if access.type == "member_expression":
        return source_of(access.child_by_field_name("property"))
    index = _literal(access.child_by_field_name("index"))
    return index if isinstance(index, str) or (type(index) is int and 0 <= index < 20) else None


def _bind(target: Syntax | None, path: Path, names: dict[str, Path]) -> None:
    if target is None or len(path) > 8:
        return
    if target.type == "identifier":
        names[source_of(target)] = path
    for part in parts_of(target) if target.type == "object_pattern" else ():
        if part.type == "pair_pattern":
            _bind(part.child_by_field_name("value"), (*path, source_of(part.named_child(0))), names)
        elif part.type != "rest_pattern":
            name = source_of(part.child_by_field_name("left") or part)
            names[name] = (*path, name)


def _use(at: Syntax, parent: Syntax, path: Path) -> Use:
    if path[-1] in _OF_LISTS:
        return Use(path[:-1], ([21, 100],), understood=False)
    if parent.child_by_field_name("function") == at:
        if path[-1] in _OF_TEXT:
            given = [text for each in arguments_of(parent)[:1] if isinstance(text := _literal(each), str)]
            return Use(path[:-1], (*given, *TEXTS))
        plain = path[-1] in ("toFixed", "toString")
        return Use(path[:-1], () if plain else ("21,100",), plain)
    operator = source_of(parent.child_by_field_name("operator"))
    if parent.type == "binary_expression" and operator[0] in "<>=!":
        left, right = parts_of(parent)
        if (limit := _literal(right if left == at else left)) is not None:
            mirrored = operator if left == at else operator.translate(str.maketrans("<>", "><"))
            return Use(path, around(mirrored, limit))
    if parent.type == "switch_statement":
        cases = (_literal(case.child_by_field_name("value")) for case in parts_of(parts_of(parent)[-1]))
        return Use(path, tuple(case for case in cases if case is not None))
    understood = (
        parent.type in _TAKE_ANYTHING
        or (parent.type == "binary_expression" and operator not in ("||", "??", "in"))
        or parent.child_by_field_name("condition") == at
        or (parent.type == "arguments" and bool(parent.parent and method_of(parent.parent) in _TAKE_A_NUMBER))
    )
    return Use(path, understood=understood)


def _literal(node: Syntax | None) -> Any:
    if node and node.type == "string":
        return source_of(node)[1:-1]
    if node and node.type in ("number", "unary_expression", "true", "false"):
        return number_or_truth(source_of(node))
    return None


def number_or_truth(written: str) -> bool | float | None:
    try:
        value = json.loads(written)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, int | float) and abs(value) < 1e15 else None
