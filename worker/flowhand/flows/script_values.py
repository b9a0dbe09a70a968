"""The values of expressions in a node's editor script, worked out from its syntax. None of it is run."""

import json
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from flowhand.redaction.syntax import Syntax, arguments_of, parts_of, source_of, unwrapped

# Stands for a value that only running the code would give.
COMPUTED: Any = object()
UNDEFINED: Any = object()

# The captures that `Script` takes.
DECLARATIONS = """
(variable_declarator name: (identifier) value: (_)) @variable
(function_declaration) @variable
(assignment_expression left: (member_expression) right: (string)) @member
(expression_statement (assignment_expression left: (_ object: (identifier) @filled)))
(expression_statement
  (call_expression function: (member_expression object: (identifier) @filled property: (_) @push)
    (#eq? @push "push")))
"""
_CONSTANTS = {"true": True, "false": False, "null": None, "undefined": UNDEFINED}
_FUNCTIONS = ("function_declaration", "function_expression", "arrow_function")
_MAX_DEPTH = 24
# A few lines that double a text or a list, or call each other, would otherwise never end.
_MAX_LENGTH = 50_000
_MAX_STEPS = 100_000

Scope = Mapping[str, Any]


class Script:
    """Follows variables, spreads, compiled enums and one-line functions, as packages use them all.

    `settings` and `catalogs` are the editor's, from `/settings` and `/nodes/messages`.
    """

    def __init__(
        self, found: Mapping[str, Sequence[Syntax]], settings: Scope | None, catalogs: Scope
    ) -> None:
        self._settings, self._catalogs = settings, catalogs
        self._variables: dict[str, list[Syntax]] = defaultdict(list)
        for variable in found.get("variable", []):
            self._variables[source_of(variable.child_by_field_name("name"))].append(variable)
        self._enum_members: dict[str, list[Syntax]] = defaultdict(list)
        for member in found.get("member", []):
            self._enum_members[_member_name(parts_of(member)[0])].append(parts_of(member)[-1])
        self._filled: dict[str, list[Syntax]] = defaultdict(list)
        for name in found.get("filled", []):
            self._filled[source_of(name)].append(name)
        self._values: dict[int, Any] = {}
        self._steps = 0

    def value(self, node: Syntax | None, depth: int = 0, scope: Scope | None = None) -> Any:
        """`scope` has the arguments of the function that `node` is in."""
        node = unwrapped(node)
        self._steps += 1
        if node is None or depth > _MAX_DEPTH or self._steps > _MAX_STEPS:
            return COMPUTED
        if not scope and node.id in self._values:
            return self._values[node.id]
        value = self._evaluate(node, depth + 1, scope or {})
        if isinstance(value, str | list) and len(value) > _MAX_LENGTH:
            value = COMPUTED
        if not scope:
            self._values[node.id] = value
        return value

    def _evaluate(self, node: Syntax, depth: int, scope: Scope) -> Any:
        match node.type:
            case "string" | "template_string":
                return self._text(node, depth, scope)
            case "number" | "unary_expression":
                return _scalar(source_of(node))
            case "array":
                return self._array(node, depth, scope)
            case "object":
                return self._object(node, depth, scope)
            case "identifier" | "shorthand_property_identifier" if source_of(node) in scope:
                return scope[source_of(node)]
            case "identifier" | "shorthand_property_identifier":
                return self._variable(node, depth)
            case "member_expression":
                return self._member(node, depth, scope)
            case "subscript_expression":
                return _item(*(self.value(part, depth, scope) for part in _fields(node, "object", "index")))
            case "binary_expression":
                left, right = (self.value(part, depth, scope) for part in _fields(node, "left", "right"))
                return _operation(left, source_of(node.child_by_field_name("operator")), right)
            case "call_expression":
                return self._call(node, depth, scope)
        return _CONSTANTS.get(node.type, COMPUTED)

    def _text(self, node: Syntax, depth: int, scope: Scope) -> Any:
        pieces = (
            self.value(next(iter(parts_of(part)), None), depth, scope)
            if part.type == "template_substitution"
            else _characters(part)
            for part in node.named_children
        )
        return _joined(list(pieces), "")

    def _array(self, node: Syntax, depth: int, scope: Scope) -> Any:
        result: list[Any] = []
        for part in parts_of(node):
            if part.type != "spread_element":
                result.append(self.value(part, depth, scope))
            elif isinstance(spread := self.value(parts_of(part)[0], depth, scope), list):
                result += spread
            else:
                return COMPUTED
            if len(result) > _MAX_LENGTH:
                return COMPUTED
        return result

    def _object(self, node: Syntax, depth: int, scope: Scope) -> dict[str, Any]:
        result: dict[str, Any] = {}
        for part in parts_of(node):
            if part.type == "spread_element":
                spread = self.value(parts_of(part)[0], depth, scope)
                result |= spread if isinstance(spread, dict) else {}
            else:
                key = part.child_by_field_name("key") or part.child_by_field_name("name") or part
                value = part.child_by_field_name("value") or part
                result[source_of(key).strip("'\"")] = self.value(value, depth, scope)
        return result

    def _variable(self, name: Syntax, depth: int) -> Any:
        """With what the statements beside its declaration have put into it by then."""
        declared = self._declared(name)
        value = self.value(declared, depth)
        if declared is None or not isinstance(value, dict | list):
            return value
        value, block = value.copy(), _ancestor(declared, 3)
        for owner in self._filled[source_of(name)]:
            self._steps += 1
            target, change = _ancestor(owner, 1), _ancestor(owner, 2)
            if not declared.end_byte < change.end_byte <= name.start_byte or _ancestor(change, 2) != block:
                continue
            if isinstance(value, list) and change.type == "call_expression":
                value += [self.value(argument, depth) for argument in arguments_of(change)]
            elif isinstance(value, dict) and change.type == "assignment_expression":
                key = _member_name(target) or self.value(target.child_by_field_name("index"), depth)
                if isinstance(key, str):
                    value[key] = self.value(change.child_by_field_name("right"), depth)
        return value

    def _declared(self, name: Syntax) -> Syntax | None:
        """The value of the nearest declaration above, or else a function below, which is hoisted."""
        found = self._variables[source_of(name)]
        above = [each for each in found if each.end_byte <= name.start_byte]
        nearest = above[-1] if above else next((each for each in found if each.type in _FUNCTIONS), None)
        return nearest and (nearest.child_by_field_name("value") or nearest)

    def _member(self, node: Syntax, depth: int, scope: Scope) -> Any:
        owner, name = node.child_by_field_name("object"), _member_name(node)
        if _is(owner, "RED.settings"):
            return self._setting(name, UNDEFINED)
        if _is(node, "Number.MAX_SAFE_INTEGER"):
            return 2**53 - 1
        if (value := _item(self.value(owner, depth, scope), name)) is not COMPUTED:
            return value
        # An enum's members are set inside a function, under a name that a minifier changes.
        values = {self._text(value, depth, {}) for value in self._enum_members[name]}
        return values.pop() if len(values) == 1 and name[:1].isupper() else COMPUTED

    def _call(self, node: Syntax, depth: int, scope: Scope) -> Any:
        callee = node.child_by_field_name("function")
        if callee is None:
            return COMPUTED
        match [self.value(argument, depth, scope) for argument in arguments_of(node)]:
            case parts if _is(callee, "Object.assign"):
                return {key: part[key] for part in parts if isinstance(part, dict) for key in part}
            case [str(name), *default] if _is(callee, "RED.settings.get"):
                return self._setting(name, default[0] if default else UNDEFINED)
            case [str(key)] if _is(callee, "RED._"):
                node_set, _, path = key.rpartition(":")
                return _at(self._catalogs.get(node_set), path)
            case [str(glue)] if _member_name(callee) == "join":
                return _joined(self.value(callee.child_by_field_name("object"), depth, scope), glue)
            case given if callee.type == "identifier":
                return self._returned(unwrapped(self._declared(callee)), given, depth)
        return COMPUTED

    def _returned(self, function: Syntax | None, given: list[Any], depth: int) -> Any:
        """The result of a function that does nothing but return."""
        if function is None or function.type not in _FUNCTIONS:
            return COMPUTED
        one, several, body = _fields(function, "parameter", "parameters", "body")
        names = [one] if one else parts_of(several)
        if body and body.type == "statement_block":
            if [statement.type for statement in parts_of(body)] != ["return_statement"]:
                return COMPUTED
            body = next(iter(parts_of(parts_of(body)[0])), None)
        if len(names) > len(given) or any(name.type != "identifier" for name in names):
            return COMPUTED
        return self.value(body, depth, dict(zip(map(source_of, names), given, strict=False)))

    def _setting(self, path: str, default: Any) -> Any:
        if self._settings is None:
            return COMPUTED
        return default if (value := _at(self._settings, path)) is COMPUTED else value


def _fields(node: Syntax, *names: str) -> list[Syntax | None]:
    return [node.child_by_field_name(name) for name in names]


def _ancestor(node: Syntax, levels: int) -> Syntax:
    for _ in range(levels):
        node = node.parent or node
    return node


def _is(node: Syntax | None, source: str) -> bool:
    return node is not None and node.end_byte - node.start_byte == len(source) and source_of(node) == source


def _member_name(member: Syntax) -> str:
    return source_of(member.child_by_field_name("property"))


def _item(owner: Any, key: Any) -> Any:
    if isinstance(owner, dict) and isinstance(key, str):
        return owner.get(key, COMPUTED)
    return owner[key] if isinstance(owner, list) and type(key) is int and 0 <= key < len(owner) else COMPUTED


def _at(owner: Any, path: str) -> Any:
    for name in path.split("."):
        owner = _item(owner, name)
    return owner


def _operation(left: Any, operator: str, right: Any) -> Any:
    if left is COMPUTED:
        return COMPUTED
    missing = left is None or left is UNDEFINED
    numbers = type(left) in (int, float) and type(right) in (int, float)
    match operator:
        case "??":
            return right if missing else left
        case "||":
            return right if missing or left in ("", 0) else left
        case "+" | "-" | "*" if numbers:
            return _scalar(str({"+": left + right, "-": left - right, "*": left * right}[operator]))
        case "+":
            return _joined([left, right], "")
    return COMPUTED


def _joined(pieces: Any, glue: str) -> Any:
    if not isinstance(pieces, list) or any(type(piece) not in (str, int) for piece in pieces):
        return COMPUTED
    if sum(len(str(piece)) + len(glue) for piece in pieces) > _MAX_LENGTH:
        return COMPUTED
    return glue.join(map(str, pieces))


def _characters(part: Syntax) -> str:
    piece = source_of(part)
    if part.type != "escape_sequence":
        return piece
    try:
        return str(json.loads(f'"{piece}"'))
    except ValueError:
        return piece[1:].lstrip("\r\n")


def _scalar(source: str) -> Any:
    """A number, or a minifier's `!0`, `!1` and `void 0`."""
    if source in ("!0", "!1", "void 0"):
        return UNDEFINED if source == "void 0" else source == "!0"
    try:
        number = float(source)
    except ValueError:
        return COMPUTED
    if not math.isfinite(number):
        return COMPUTED
    return int(number) if number.is_integer() else number
