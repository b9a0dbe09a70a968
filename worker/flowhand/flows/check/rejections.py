"""Promises that can be rejected with nobody waiting for them. Node-RED exits at the first one."""

from collections import defaultdict
from collections.abc import Iterator
from enum import IntEnum

from flowhand.redaction.syntax import (
    FUNCTIONS,
    Syntax,
    arguments_of,
    find,
    method_of,
    parts_of,
    source_of,
    unwrapped,
)

_QUERY = """
(throw_statement) @throw
(await_expression) @await
(return_statement) @return
[(call_expression) (new_expression)] @call
[(function_declaration) (method_definition) (variable_declarator) (assignment_expression) (pair)] @definition
[(identifier) (shorthand_property_identifier)] @name
"""
# They call a function and throw its result away.
_DISCARDING = ("setTimeout", "setInterval", "forEach", "on", "once", "filter", "some", "every", "find")
_JOINING = ("all", "race", "any", "resolve")
_DEEPEST = 40


class Risk(IntEnum):
    NONE = 0
    # It fails if something that it calls does.
    POSSIBLE = 1
    # The code itself throws or rejects.
    WRITTEN = 2


class Rejections:
    def __init__(self, root: Syntax) -> None:
        found = defaultdict(list, find(root, _QUERY))
        self._root, self._calls = root, found["call"]
        self._uses: dict[str, list[Syntax]] = defaultdict(list)
        for name in found["name"]:
            self._uses[source_of(name)].append(name)
        self._values: dict[str, list[Syntax | None]] = defaultdict(list)
        for definition in found["definition"]:
            if defined := _defined_name(definition):
                self._values[defined].append(_defined_value(definition))
        # By function: what can end it with an error, outside any `try`, and what it returns.
        self._exits: dict[int, list[Syntax]] = defaultdict(list)
        self._results: dict[int, list[Syntax]] = defaultdict(list)
        for part in (*found["throw"], *found["await"], *self._calls):
            owner, caught = _owner(part)
            self._exits[owner.id] += [] if caught else [part]
        for part in found["return"]:
            self._results[_owner(part)[0].id] += parts_of(part)[:1]
        self._known: dict[tuple[str, int], Risk] = {}

    def unhandled(self, *, result_awaited: bool) -> Iterator[tuple[Syntax, Risk]]:
        """Node-RED waits for what the code returns, except when the node stops."""
        for call in self._calls:
            risk = self._rejects(call, 0) if self._is_dropped(call) else Risk.NONE
            if method_of(call) in _DISCARDING:
                risk = max([risk, *(self._call_rejects(given, 0) for given in arguments_of(call))])
            if risk:
                yield call, risk
        for result in () if result_awaited else self._results[self._root.id]:
            if risk := self._rejects(result, 0):
                yield result, risk

    def _is_dropped(self, value: Syntax) -> bool:
        while parent := value.parent:
            match parent.type:
                case "expression_statement" | "unary_expression":
                    return True
                case "variable_declarator" | "assignment_expression":
                    # A promise in a message is sent on as it is. One in a variable may be awaited later.
                    name = source_of(parent.named_child(0))
                    if name.startswith("msg."):
                        return source_of(self._root).count(name) == 1
                    return name.isidentifier() and len(self._uses[name]) <= len(self._values[name])
                case (
                    "parenthesized_expression"
                    | "sequence_expression"
                    | "binary_expression"
                    | "ternary_expression"
                ):
                    value = parent
                case _:
                    return False
        return False

    def _rejects(self, value: Syntax | None, depth: int) -> Risk:
        """Whether the value is a promise that gets rejected, or a list of such."""
        value = unwrapped(value)
        if value is None or depth > _DEEPEST:
            return Risk.NONE
        if ("rejects", value.id) not in self._known:
            self._known["rejects", value.id] = Risk.NONE
            self._known["rejects", value.id] = self._rejection(value, depth + 1)
        return self._known["rejects", value.id]

    def _rejection(self, value: Syntax, depth: int) -> Risk:
        match value.type:
            case "array" | "ternary_expression":
                return max((self._rejects(part, depth) for part in parts_of(value)), default=Risk.NONE)
            case "identifier":
                return self._rejects(self._named(source_of(value)), depth)
            case "new_expression" if source_of(value.child_by_field_name("constructor")) == "Promise":
                return self._executor_rejects(next(iter(arguments_of(value)), None), depth)
            case "call_expression":
                return self._call_rejection(value, depth)
        return Risk.NONE

    def _call_rejection(self, call: Syntax, depth: int) -> Risk:
        callee, method = unwrapped(call.child_by_field_name("function")), method_of(call)
        subject = callee.child_by_field_name("object") if callee else None
        first, second = [*arguments_of(call), None, None][:2]
        if source_of(subject) == "Promise":
            joined = self._rejects(first, depth) if method in _JOINING else Risk.NONE
            # One promise that is kept is enough for these.
            limit = Risk.POSSIBLE if method in ("race", "any") else Risk.WRITTEN
            return Risk.WRITTEN if method == "reject" else min(joined, limit)
        if subject and method in ("then", "catch", "finally"):
            earlier = self._rejects(subject, depth)
            if (
                not earlier
                and not source_of(subject).startswith("Promise.resolve(")
                and not _is_link(subject)
            ):
                earlier = Risk.POSSIBLE
            step, handler = (None, first) if method == "catch" else (first, second)
            if handler and source_of(handler) not in ("null", "undefined"):
                # A handler that throws is there to pass a failure on.
                earlier = self._fails(handler, depth) if earlier else Risk.NONE
            return max(earlier, self._fails(step, depth))
        if method in ("map", "flatMap"):
            return self._call_rejects(first, depth)
        return self._call_rejects(subject if method in ("call", "apply") else callee, depth)

    def _executor_rejects(self, executor: Syntax | None, depth: int) -> Risk:
        if not (function := self._function(executor)):
            return Risk.NONE
        for parameter in parts_of(function.child_by_field_name("parameters"))[1:2]:
            for use in self._uses[source_of(parameter)]:
                if parameter.end_byte <= use.start_byte < function.end_byte:
                    return Risk.WRITTEN
        return self._throws(function, depth)

    def _fails(self, callback: Syntax | None, depth: int) -> Risk:
        """Whether a step of a chain throws, or gives a rejected promise."""
        function = self._function(callback)
        return (
            max(self._throws(function, depth), self._call_rejects(function, depth)) if function else Risk.NONE
        )

    def _call_rejects(self, callee: Syntax | None, depth: int) -> Risk:
        """Whether calling it gives a rejected promise."""
        if not (function := self._function(callee)):
            return Risk.NONE
        body = function.child_by_field_name("body")
        results = self._results[function.id] if body and body.type == "statement_block" else [body]
        thrown = self._throws(function, depth) if _is_async(function) else Risk.NONE
        return max([thrown, *(self._rejects(result, depth) for result in results)])

    def _throws(self, function: Syntax, depth: int) -> Risk:
        if depth > _DEEPEST:
            return Risk.NONE
        if ("throws", function.id) not in self._known:
            self._known["throws", function.id] = Risk.NONE
            risks = (self._exit_risk(part, depth + 1) for part in self._exits[function.id])
            self._known["throws", function.id] = max(risks, default=Risk.NONE)
        return self._known["throws", function.id]

    def _exit_risk(self, part: Syntax, depth: int) -> Risk:
        if part.type == "throw_statement":
            return Risk.WRITTEN
        if part.type == "await_expression":
            awaited = unwrapped(next(iter(parts_of(part)), None))
            foreign = awaited is not None and awaited.type != "new_expression" and not self._callee(awaited)
            return max(self._rejects(awaited, depth), Risk(foreign))
        if function := self._callee(part):
            return Risk.NONE if _is_async(function) else self._throws(function, depth)
        return Risk(source_of(part.child_by_field_name("function")) == "JSON.parse")

    def _callee(self, call: Syntax) -> Syntax | None:
        return self._function(call.child_by_field_name("function"))

    def _function(self, value: Syntax | None) -> Syntax | None:
        """The function that the value is, or that the code defines under its name."""
        value = unwrapped(value)
        if value and value.type == "member_expression" and self._is_own(value.child_by_field_name("object")):
            value = self._named("." + source_of(value.child_by_field_name("property")))
        elif value and value.type == "identifier":
            value = self._named(source_of(value))
        return value if value and value.type in FUNCTIONS else None

    def _is_own(self, subject: Syntax | None) -> bool:
        subject = unwrapped(subject)
        if subject and subject.type == "identifier":
            subject = self._named(source_of(subject))
        return subject is not None and subject.type in ("this", "object", "new_expression")

    def _named(self, name: str) -> Syntax | None:
        """Only a name that is given one value is followed. A method's name starts with a dot."""
        values = [value for value in self._values.get(name, ()) if value]
        return unwrapped(values[0]) if len(values) == 1 else None


def _defined_name(definition: Syntax) -> str:
    name = definition.child_by_field_name("name") or definition.named_child(0)
    return ("." if definition.type in ("method_definition", "pair") else "") + source_of(name)


def _defined_value(definition: Syntax) -> Syntax | None:
    if definition.type in FUNCTIONS:
        return definition
    return definition.child_by_field_name("value") or definition.child_by_field_name("right")


def _owner(part: Syntax) -> tuple[Syntax, bool]:
    """The function that the part is in, or the whole code, and whether a `catch` there takes its errors."""
    caught = False
    while (parent := part.parent) and part.type not in FUNCTIONS and "generator" not in part.type:
        if parent.type == "try_statement" and parent.child_by_field_name("handler"):
            caught |= part == parent.child_by_field_name("body")
        part = parent
    return part, caught


def _is_link(subject: Syntax) -> bool:
    """An earlier step of the same chain, whose risk is known."""
    return subject.type == "call_expression" and method_of(subject) in ("then", "catch", "finally")


def _is_async(function: Syntax) -> bool:
    return any(child.type == "async" for child in function.children[:2])
