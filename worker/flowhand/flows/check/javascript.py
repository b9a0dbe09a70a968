"""What a function node's code is bound to do, as far as its syntax tree shows."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator

from flowhand.flows.check.rejections import Rejections, Risk
from flowhand.redaction.syntax import (
    Syntax,
    arguments_of,
    find,
    method_of,
    parse,
    parts_of,
    source_of,
    unwrapped,
)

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
        self._sends = [
            call
            for call in self._found["call"]
            if source_of(call.child_by_field_name("function")) == "node.send"
            and not self._functions.cover(call)
        ]
        self._writes: dict[str, list[Syntax]] = defaultdict(list)
        for write in self._found["write"]:
            self._writes[source_of(write.named_child(0))].append(write)
        self._destructures = any(target.startswith(("[", "{", "(")) for target in self._writes)

    def is_silent(self) -> bool:
        return not self._root.has_error and "send" not in self._code and not any(map(parts_of, self._returns))

    def always_forwards(self, port: int) -> bool:
        """Every message in gives a message on that output."""
        if any(self._found[kind] for kind in ("branch", "loop", "try", "pause")):
            return False
        return any(_is_message(_on_port(value, port)) for value in self._sent()[: len(self._sends) + 1])

    def topic_terms(self) -> list[tuple[str, bool]] | None:
        """What the topic of its messages is joined from, each with whether it is text or an expression."""
        sent = [value for each in self._sent() if _is_message(value := _on_port(each, 0)) and value]
        if len(sent) == 1 and sent[0].type == "object":
            pairs = (part for part in parts_of(sent[0]) if source_of(part.named_child(0)) == "topic")
            values = [pair.child_by_field_name("value") for pair in pairs]
            return list(_terms(values[0])) if values and not self._writes["msg.topic"] else None
        if self._writes["msg"] or not any(source_of(value) == "msg" for value in sent):
            return None
        match self._writes["msg.topic"]:
            case [] if not re.search(r"""delete\s+msg\.topic|["']topic["']|topic\s*:""", self._code):
                return [("msg.topic", False)]
            case [write] if write.type == "assignment_expression":
                return list(_terms(write.child_by_field_name("right")))
            case [write] if source_of(write.child_by_field_name("operator")) == "+=":
                return [("msg.topic", False), *_terms(write.child_by_field_name("right"))]
        return None

    def _sent(self) -> list[Syntax | None]:
        """What it hands to `node.send` outside any callback, then what it returns."""
        return [
            *(next(iter(arguments_of(call)), None) for call in self._sends),
            *map(_returned, self._returns),
        ]

    def bare_returns(self) -> Iterator[tuple[int, bool]]:
        """The line of each return of what is no message, and whether all returns are like that."""
        values = [value for found in self._returns if (value := _returned(found)) and value.type != "null"]
        bare = [value for value in values if self._is_bare(value)]
        for value in bare:
            yield _line(value), len(bare) == len(values)

    def widest_result(self) -> tuple[int, int]:
        """How many outputs it sends a message on, and the line that reaches the last."""
        used = (
            (port + 1, _line(value))
            for sent in self._sent()
            if sent and sent.type == "array"
            for port, value in enumerate(parts_of(sent))
            if value.type != "null" and source_of(value) != "undefined"
        )
        return max(used, default=(0, 0))

    def text_set(self, name: str) -> str:
        """The one fixed text that it puts in a property of `msg`, or ""."""
        values = [write.child_by_field_name("right") for write in self._writes[f"msg.{name}"]]
        fixed = len(values) == 1 and values[0] and values[0].type == "string" and "delete" not in self._code
        passed_on = any(source_of(_on_port(sent, 0)) == "msg" for sent in self._sent())
        return source_of(values[0])[1:-1] if fixed and passed_on and not self._writes["msg"] else ""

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

    def unhandled_rejections(self, *, result_awaited: bool) -> Iterator[tuple[int, bool]]:
        """The line of each promise that nothing waits for, and whether the code itself rejects it."""
        if not self._root.has_error and any(word in self._code for word in ("async", "Promise", "then")):
            for promise, risk in Rejections(self._root).unhandled(result_awaited=result_awaited):
                yield _line(promise), risk is Risk.WRITTEN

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


def _terms(value: Syntax | None) -> Iterator[tuple[str, bool]]:
    waiting = [value]
    while waiting and (term := unwrapped(waiting.pop())):
        is_sum = term.type == "binary_expression" and source_of(term.child_by_field_name("operator")) == "+"
        if is_sum or term.type in ("string", "template_string", "template_substitution"):
            waiting += reversed(parts_of(term))
        else:
            yield source_of(term), term.type == "string_fragment"


def _on_port(sent: Syntax | None, port: int) -> Syntax | None:
    values = parts_of(sent) if sent and sent.type == "array" else [sent]
    return values[port] if port < len(values) else None


def _is_message(value: Syntax | None) -> bool:
    return value is not None and (value.type == "object" or source_of(value) == "msg")


def _is_used(name: Syntax) -> bool:
    parent = name.parent
    return parent is not None and parent.type in ("call_expression", "new_expression", "member_expression")


def _returned(statement: Syntax) -> Syntax | None:
    return unwrapped(next(iter(parts_of(statement)), None))


def _line(node: Syntax) -> int:
    return node.start_point.row + 1
