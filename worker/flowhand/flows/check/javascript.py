"""What a function node's code is bound to do, as far as its syntax tree shows."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator

from flowhand.flows.syntax import Syntax, arguments_of, find, method_of, parse, parts_of, source_of, unwrapped

# Node.js has these, and the function node's sandbox does not.
ABSENT_GLOBALS = ("require", "fetch", "XMLHttpRequest", "process")

_QUERY = """
[(function_declaration) (function_expression) (arrow_function) (method_definition)
 (generator_function) (generator_function_declaration)] @function
[(while_statement) (do_statement) (for_statement)] @loop
[(if_statement) (ternary_expression) (switch_statement) (for_in_statement) "&&" "||" "??"] @branch
[(break_statement) (throw_statement) (await_expression) (yield_expression)] @pause
(return_statement) @return
(try_statement) @try
[(variable_declarator) (assignment_expression) (augmented_assignment_expression) (update_expression)] @write
[(call_expression) (new_expression)] @call
"""
_NAMES = "[(identifier) (shorthand_property_identifier_pattern)] @name"
_TEXT_OR_NUMBER_MAKERS = frozenset(
    {"String", "Number", "parseInt", "parseFloat", "stringify", "toString", "toFixed", "toUpperCase"}
    | {"toLowerCase", "toISOString", "trim", "round", "floor", "ceil"}
)


class Script:
    """Code that compiles."""

    def __init__(self, code: str) -> None:
        self._code = code
        self._root = parse(code)
        # Where tree-sitter and the engine disagree, the tree is no ground for a finding.
        self._found = defaultdict(list, {} if self._root.has_error else find(self._root, _QUERY))
        self._functions = _Spans(self._found["function"])
        self._returns = [found for found in self._found["return"] if not self._functions.cover(found)]
        self._writes: dict[str, list[Syntax]] = defaultdict(list)
        for write in self._found["write"]:
            self._writes[source_of(write.named_child(0))].append(write)
        self._destructures = any(target.startswith(("[", "{", "(")) for target in self._writes)

    def is_silent(self) -> bool:
        return not self._root.has_error and "send" not in self._code and not any(map(parts_of, self._returns))

    def always_forwards(self) -> bool:
        """Every message in gives a message on the first output."""
        if any(self._found[kind] for kind in ("branch", "loop", "try", "pause")) or not self._returns:
            return False
        value = _returned(self._returns[0])
        if value and value.type == "array":
            value = next(iter(parts_of(value)), None)
        return value is not None and (value.type == "object" or source_of(value) == "msg")

    def passes_msg_on(self) -> bool:
        return (
            any(source_of(_returned(found)) == "msg" for found in self._returns) and not self._writes["msg"]
        )

    def topic_set(self) -> str | None:
        """The one fixed text that it sets `msg.topic` to."""
        match [write.child_by_field_name("right") for write in self._writes["msg.topic"]]:
            case [Syntax(type="string") as value] if (
                self._writes["msg.topic"][0].type == "assignment_expression"
            ):
                return source_of(value)[1:-1]
        return None

    def bare_returns(self) -> Iterator[tuple[int, bool]]:
        """The line of each return of what is no message, and whether all returns are like that."""
        values = [value for found in self._returns if (value := _returned(found)) and value.type != "null"]
        bare = [value for value in values if self._is_bare(value)]
        for value in bare:
            yield _line(value), len(bare) == len(values)

    def payload_returns(self) -> list[int]:
        return [_line(found) for found in self._returns if source_of(_returned(found)) == "msg.payload"]

    def absent_globals(self) -> Iterator[tuple[str, int, bool]]:
        """Each one's name, its first line, and whether a `try` surrounds it."""
        if self._root.has_error or not any(name in self._code for name in ABSENT_GLOBALS):
            return
        uses = defaultdict(list)
        for name in find(self._root, _NAMES).get("name", []):
            uses[source_of(name)].append(name)
        guarded = _Spans(self._found["try"])
        for absent in ABSENT_GLOBALS:
            # Any other mention may declare it or test for it.
            if uses[absent] and all(map(_is_used, uses[absent])):
                yield absent, _line(uses[absent][0]), all(map(guarded.cover, uses[absent]))

    def endless_loops(self) -> list[int]:
        ways_out = sorted(found.start_byte for found in (*self._found["pause"], *self._found["return"]))
        guarded = _Spans(self._found["try"])
        return [
            _line(loop)
            for loop in self._found["loop"]
            if not _any_within(ways_out, loop) and not guarded.cover(loop) and self._stays_true(loop)
        ]

    def unhandled_rejections(self) -> Iterator[int]:
        tries = [found.start_byte for found in self._found["try"]]
        for call in self._found["call"]:
            method = method_of(call)
            if method == "then" and len(arguments_of(call)) == 1:
                if call.parent and call.parent.type == "expression_statement":
                    yield _line(call)
            elif method in ("setTimeout", "setInterval", "forEach"):
                callbacks = filter(_is_async, arguments_of(call))
                yield from (_line(call) for callback in callbacks if not _any_within(tries, callback))

    def _is_bare(self, value: Syntax | None, depth: int = 0) -> bool:
        """Node-RED drops a falsy value in silence, so `return false` is a way to send nothing."""
        value = unwrapped(value)
        if value is None or depth > 3:
            return False
        match value.type:
            case "string" | "template_string" | "number" | "true":
                return source_of(value) not in ("0", '""', "''", "``")
            case "binary_expression":
                return source_of(value.child_by_field_name("operator")) not in ("&&", "||", "??")
            case "call_expression":
                return method_of(value) in _TEXT_OR_NUMBER_MAKERS
            case "ternary_expression":
                return any(self._is_bare(part, depth + 1) for part in parts_of(value)[1:])
            case "array":
                return any(self._is_bare(part, depth + 1) for part in parts_of(value))
            case "identifier" if source_of(value) != "msg":
                writes = self._writes[source_of(value)]
                return len(writes) == 1 and self._is_bare(writes[0].child_by_field_name("value"), depth + 1)
        return False

    def _stays_true(self, loop: Syntax) -> bool:
        condition = unwrapped(loop.child_by_field_name("condition"))
        if condition is None or source_of(condition) in (";", "true", "1", "!0"):
            return True
        # A counter that is compared with a number, and that nothing but its declaration ever sets.
        match parts_of(condition) if condition.type == "binary_expression" else []:
            case [Syntax(type="identifier") as counter, Syntax(type="number")]:
                writes = self._writes[source_of(counter)]
                return (
                    len(writes) == 1
                    and writes[0].type == "variable_declarator"
                    and writes[0].end_byte <= condition.start_byte
                    and not self._destructures
                )
        return False


class _Spans:
    """The stretches of code that some nodes take up."""

    def __init__(self, nodes: list[Syntax]) -> None:
        self._starts: list[int] = []
        self._ends: list[int] = []
        for node in nodes:
            if not self._ends or node.end_byte > self._ends[-1]:
                self._starts.append(node.start_byte)
                self._ends.append(node.end_byte)

    def cover(self, node: Syntax) -> bool:
        at = bisect_right(self._starts, node.start_byte)
        return at > 0 and node.start_byte < self._ends[at - 1]


def _any_within(starts: list[int], node: Syntax) -> bool:
    return bisect_left(starts, node.start_byte) < bisect_left(starts, node.end_byte)


def _is_async(function: Syntax) -> bool:
    return any(child.type == "async" for child in function.children[:1])


def _is_used(name: Syntax) -> bool:
    parent = name.parent
    return parent is not None and parent.type in ("call_expression", "new_expression", "member_expression")


def _returned(statement: Syntax) -> Syntax | None:
    return unwrapped(next(iter(parts_of(statement)), None))


def _line(node: Syntax) -> int:
    return node.start_point.row + 1
