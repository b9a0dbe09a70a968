"""What the nodes behind a source expect of its messages."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from flowhand.changes.rehearsal.code_reads import TEXTS, Path, Use, around, number_or_truth, uses_in
from flowhand.changes.rehearsal.rehearsed_tab import RehearsedTab
from flowhand.flows.export import Node
from flowhand.flows.graph import as_id, records, subflow_of, text
from flowhand.flows.sketch.fields import paths
from flowhand.flows.sketch.readings import comparisons_in
from flowhand.flows.sketch.scripts import MARK
from flowhand.flows.sketch.switches import comparison_in, field_of

_OPERATORS = {"gt": ">", "gte": ">", "lt": "<", "lte": "<", "eq": "=", "neq": "!", "cont": "=", "btwn": ">"}
_STEP = re.compile(r"""\[(\d)\]|(["'`])(.+?)\2|([^.\[\]"'`]+)""")
_IN_TEXT = re.compile(
    r"\b(payload(?:\.\w+|\.`[^`]+`|\[\d\])*)(?:\s*([<>=!])=?\s*(-?\d+(?:\.\d+)?|true|false|\"[^\"]*\"|'[^']*'))?"
)
# What they want is more than a guess can give.
_RESHAPE = ("csv", "html", "xml", "yaml", "split", "sort", "join", "batch")
_DEEPEST = 8


@dataclass
class Reads:
    # Values worth a try, by path in the source's message. Those that meet a condition come first.
    values: dict[Path, list[Any]] = field(default_factory=dict)
    # Each node that reads a path, and whether it takes that for a number.
    readers: dict[tuple[str, Path], bool] = field(default_factory=dict)
    # A guess that follows `values` is as good as a real message.
    understood: bool = True


def reads_behind(tab: RehearsedTab, source: str) -> Reads:
    reads, seen = Reads(), {source}
    if topic := text(tab.nodes[source], "topic"):
        for use in (use for node in tab.nodes.values() for use in _tested_by_steps(node, topic)):
            reads.values.setdefault(use.path, []).extend(use.values)
    # With what was written on the way: where each part now comes from, or None if not from the source.
    waiting: list[tuple[str, dict[Path, Path | None]]] = [(key, {}) for key in tab.next[source]]
    for key, written in waiting:
        node = tab.nodes[key]
        if key in seen or tab.roles[key] != "runs":
            continue
        seen.add(key)
        if node.get("type") in _RESHAPE:
            reads.understood = False
            continue
        # What these do to a message is followed only along one of its ways.
        reads.understood &= not subflow_of(node) and node.get("type") != "link call"
        written = dict(written)
        for use in _uses(node):
            if use.writes:
                origin = use.copies and _origin(use.copies, written)
                written = {path: to for path, to in written.items() if path[: len(use.path)] != use.path}
                written[use.path] = origin
            elif (path := _origin(use.path, written)) and len(path) <= _DEEPEST:
                known = reads.values.setdefault(path, [])
                known += [value for value in use.values if repr(value) not in map(repr, known)]
                reads.understood &= use.understood or path[0] not in ("payload", "topic", "req")
                # A switch that asks whether something is there does not need it.
                if use.understood or node.get("type") != "switch":
                    numeric = bool(use.values) and type(use.values[0]) in (int, float)
                    reads.readers.setdefault((key, path), numeric)
        waiting += [(target, written) for target in tab.next[key]]
    return reads


def path_of(written: str) -> Path:
    steps = _STEP.findall(written.removeprefix("msg."))
    return tuple(int(index) if index else quoted or name for index, _, quoted, name in steps)


def _origin(path: Path, written: dict[Path, Path | None]) -> Path | None:
    for length in range(len(path), 0, -1):
        if path[:length] in written:
            origin = written[path[:length]]
            return origin and origin + path[length:]
    return path


def _uses(node: Node) -> Iterator[Use]:
    own = path_of(text(node, "property") or "payload")
    match node.get("type"):
        case "change":
            for rule in records(node, "rules"):
                yield from _changes(rule)
        case "function" if text(node, "func").startswith(MARK):
            yield from _tested_by_steps(node, "")
        case "function":
            yield from uses_in(text(node, "func"))
        case "switch" if own == ("retain",):
            return
        case "switch" if (made := comparison_in(node)) and (named := field_of(node)):
            yield Use(paths(named)[-1], around(*made))
        case "switch" if node.get("propertyType", "msg") == "msg":
            yield from [use for rule in records(node, "rules") for use in _rule(own, rule)]
        case "switch" if named := field_of(node):
            yield from [use for rule in records(node, "rules") for use in _rule(paths(named)[-1], rule)]
        case "switch" if node.get("propertyType") == "jsonata":
            yield from _in_text(text(node, "property"))
        case "template":
            yield from [*_in_text(text(node, "template")), Use(path_of(text(node, "field")), writes=True)]
        case "range":
            ends = (number_or_truth(as_id(node.get(name))) for name in ("minin", "maxin"))
            yield from [Use(own, tuple(end for end in ends if end is not None)), Use(own, writes=True)]
        case "rbe":
            yield Use(own)


def _tested_by_steps(node: Node, topic: str) -> Iterator[Use]:
    """What the code that a step wrote tests of a topic's latest message, or with no topic of its own."""
    code = text(node, "func")
    for tested, path, operator, value in comparisons_in(code) if code.startswith(MARK) else ():
        if tested == topic:
            yield Use(path, around(operator, value))


def _changes(rule: Node) -> Iterator[Use]:
    target = path_of(text(rule, "p")) if rule.get("pt", "msg") == "msg" else ()
    other = path_of(text(rule, "to")) if rule.get("tot") == "msg" else None
    if rule.get("t") == "change":
        yield Use(target, around("=", text(rule, "from")) if rule.get("fromt") == "str" else ())
        return
    if rule.get("t") == "move":
        target, other = other or (), target
    if rule.get("tot") == "jsonata":
        yield from _in_text(text(rule, "to"))
    if other:
        yield Use(other)
    if target:
        yield Use(target, writes=True, copies=other)


def _rule(path: Path, rule: Node) -> Iterator[Use]:
    kind, limit = text(rule, "t"), str(rule.get("v", ""))
    if kind in ("true", "false"):
        yield Use(path, around("=", kind == "true"))
    elif kind in _OPERATORS and rule.get("vt", "str") in ("str", "num"):
        number = None if kind == "cont" else number_or_truth(limit)
        yield Use(path, around(_OPERATORS[kind], limit if number is None else number))
    elif kind == "else":
        return
    elif kind == "jsonata_exp":
        yield from _in_text(limit)
    else:
        yield Use(path, TEXTS if kind == "regex" else (), understood=False)


def _in_text(expression: str) -> Iterator[Use]:
    """In JSONata or a Mustache template."""
    plain = not re.search(r"\$(?!round|number|string|floor|ceil|abs|now)\w|\{\{[#^]", expression)
    for path, operator, limit in _IN_TEXT.findall(expression):
        value = limit[1:-1] if limit[:1] in ("'", '"') else number_or_truth(limit)
        yield Use(path_of(path), () if value is None else around(operator, value), plain)
