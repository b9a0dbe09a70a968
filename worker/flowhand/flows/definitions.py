"""Reads the editor's node definitions out of the Admin API's HTML, without running its JavaScript."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator
from html.parser import HTMLParser
from typing import Any

from flowhand.redaction.syntax import Syntax, arguments_of, find, parse, parts_of, source_of, unwrapped

# Stands for a value that only running the code would give.
COMPUTED: Any = object()

_QUERY = """
(call_expression function: (member_expression property: (_) @method (#eq? @method "registerType"))) @register
(variable_declarator name: (identifier) value: (_)) @variable
(assignment_expression left: (member_expression) right: (string)) @member
"""
_CONSTANTS = {"true": True, "false": False, "null": None}
_MAX_DEPTH = 16


def read_definitions(html: str) -> dict[str, dict[str, Any]]:
    """The second argument of each `RED.nodes.registerType`, by type."""
    page = _Page()
    page.feed(html)
    return {
        name: definition
        for script in page.scripts
        if "registerType" in script
        for name, definition in _Script(script).definitions()
    }


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.scripts: list[str] = []
        self._in_javascript = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        kind = dict(attrs).get("type") or "javascript"
        self._in_javascript = tag == "script" and ("javascript" in kind.lower() or kind == "module")
        if self._in_javascript:
            self.scripts.append("")

    def handle_endtag(self, tag: str) -> None:
        self._in_javascript = False

    def handle_data(self, data: str) -> None:
        if self._in_javascript:
            self.scripts[-1] += data


class _Script:
    """Follows variables, spreads and compiled enums, as bundled packages use all three."""

    def __init__(self, source: str) -> None:
        self._found = find(parse(source), _QUERY)
        self._variables: dict[str, list[Syntax]] = defaultdict(list)
        for variable in self._found.get("variable", []):
            self._variables[source_of(variable.child_by_field_name("name"))].append(variable)
        self._enum_members: dict[str, list[Syntax]] = defaultdict(list)
        for member in self._found.get("member", []):
            self._enum_members[_member_name(parts_of(member)[0])].append(parts_of(member)[-1])
        self._values: dict[int, Any] = {}

    def definitions(self) -> Iterator[tuple[str, dict[str, Any]]]:
        for call in self._found.get("register", []):
            match [self._value(argument, 0) for argument in arguments_of(call)]:
                case [str(name), dict(definition), *_]:
                    yield name, definition

    def _value(self, node: Syntax | None, depth: int) -> Any:
        node = unwrapped(node)
        if node is None or depth > _MAX_DEPTH:
            return COMPUTED
        if node.id not in self._values:
            self._values[node.id] = self._evaluate(node, depth + 1)
        return self._values[node.id]

    def _evaluate(self, node: Syntax, depth: int) -> Any:
        match node.type:
            case "string" | "template_string":
                return _string(node)
            case "number" | "unary_expression":
                return _scalar(source_of(node))
            case "array":
                return [self._value(item, depth) for item in parts_of(node)]
            case "object":
                return self._object(node, depth)
            case "identifier" | "shorthand_property_identifier":
                return self._value(self._declared(node), depth)
            case "member_expression":
                return self._member(node, depth)
            case "call_expression" if source_of(node.child_by_field_name("function")) == "Object.assign":
                parts = [self._value(argument, depth) for argument in arguments_of(node)]
                return {key: part[key] for part in parts if isinstance(part, dict) for key in part}
        return _CONSTANTS.get(node.type, COMPUTED)

    def _object(self, node: Syntax, depth: int) -> dict[str, Any]:
        result: dict[str, Any] = {}
        for part in parts_of(node):
            if part.type == "spread_element":
                spread = self._value(parts_of(part)[0], depth)
                result |= spread if isinstance(spread, dict) else {}
            else:
                key = part.child_by_field_name("key") or part.child_by_field_name("name") or part
                value = part.child_by_field_name("value") or part
                result[source_of(key).strip("'\"")] = self._value(value, depth)
        return result

    def _declared(self, name: Syntax) -> Syntax | None:
        """The value of the nearest declaration above."""
        above = [found for found in self._variables[source_of(name)] if found.end_byte <= name.start_byte]
        return above[-1].child_by_field_name("value") if above else None

    def _member(self, node: Syntax, depth: int) -> Any:
        owner = self._value(node.child_by_field_name("object"), depth)
        if isinstance(owner, dict) and _member_name(node) in owner:
            return owner[_member_name(node)]
        # An enum's members are set inside a function, under a name that a minifier changes.
        values = {_string(value) for value in self._enum_members[_member_name(node)]}
        return values.pop() if len(values) == 1 and _member_name(node)[:1].isupper() else COMPUTED


def _member_name(member: Syntax) -> str:
    return source_of(member.child_by_field_name("property"))


def _string(node: Syntax) -> Any:
    pieces = []
    for part in node.named_children:
        piece = source_of(part)
        if part.type == "template_substitution":
            return COMPUTED
        if part.type == "escape_sequence":
            try:
                piece = json.loads(f'"{piece}"')
            except ValueError:
                piece = piece[1:].lstrip("\r\n")
        pieces.append(piece)
    return "".join(pieces)


def _scalar(source: str) -> Any:
    """A number, or a minifier's `!0` and `!1`."""
    if source in ("!0", "!1"):
        return source == "!0"
    try:
        number = float(source)
    except ValueError:
        return COMPUTED
    if not math.isfinite(number):
        return COMPUTED
    return int(number) if number.is_integer() else number
