"""Makes a function node's code stoppable, and finds the code that must not run at all."""

import re

from flowhand.flows.export import Node
from flowhand.flows.graph import records, text
from flowhand.redaction.syntax import Syntax, find, parse, source_of

_BODIES = """
[(while_statement body: (_) @loop) (do_statement body: (_) @loop)
 (for_statement body: (_) @loop) (for_in_statement body: (_) @loop)]
[(function_declaration body: (_) @call) (function_expression body: (_) @call)
 (arrow_function body: (_) @call) (method_definition body: (_) @call)
 (generator_function body: (_) @call) (generator_function_declaration body: (_) @call)]
(expression_statement (call_expression) @dropped)
"""
_NAMES = """
[(identifier) (import)] @global
[(property_identifier) (shorthand_property_identifier_pattern) (string_fragment)] @property
"""
# They run code from text, which no guard is in, and are the known ways out of the node's sandbox.
_WAYS_OUT = {"global": ("eval", "Function", "import", "globalThis"), "property": ("constructor",)}
# JSONata has no time limit, and can recurse only through these.
_RECURSIVE = re.compile(r":=\s*(function|λ)|\$eval\b")


def may_run(node: Node) -> bool:
    if node.get("type") != "function":
        texts = (
            value
            for part in (node, *records(node, "rules"), *records(node, "props"))
            for value in part.values()
        )
        return not any(isinstance(value, str) and _RECURSIVE.search(value) for value in texts)
    return not records(node, "libs") and all(_is_plain(text(node, part)) for part in ("func", "initialize"))


def guarded(code: str) -> str:
    """Each loop and each call asks `__over()`. Nothing is thrown, as a `catch` could swallow it.

    A result that is dropped goes to `__watch()`, since a promise that fails unheard ends the process.
    No line is added, so an error still names the right one.
    """
    found, insertions = find(parse(code), _BODIES), []
    for kind, bodies in found.items():
        for body in bodies:
            if kind == "loop":
                opening, closing = "{if(__over())break;", "}"
            elif kind == "dropped":
                opening, closing = "__watch(", ")"
            elif body.type == "statement_block":
                insertions.append((body.start_byte + 1, 1, 0, "if(__over())return;"))
                continue
            else:
                opening, closing = "(__over()?void 0:(", "))"
            # Where several meet, the inner one opens last and closes first.
            inner = kind == "dropped"
            insertions += [
                (body.start_byte, 2, inner, opening),
                (body.end_byte, 0, -body.start_byte - inner, closing),
            ]
    source, pieces, done = code.encode(errors="replace"), [], 0
    for at, *_, inserted in sorted(insertions):
        pieces += [source[done:at].decode(), inserted]
        done = at
    return "".join(pieces) + source[done:].decode()


def _is_plain(code: str) -> bool:
    root = parse(code)
    return not root.has_error and not any(
        source_of(name) in _WAYS_OUT[kind] and not _is_harmless(name)
        for kind, names in find(root, _NAMES).items()
        for name in names
    )


def _is_harmless(name: Syntax) -> bool:
    """A class's own constructor, `x.constructor.name`, and a comparison."""
    owner = name.parent
    user = owner and owner.parent
    if owner is None or user is None or owner.type == "method_definition":
        return True
    operator = source_of(user.child_by_field_name("operator"))
    return source_of(user.child_by_field_name("property")) == "name" or operator in ("==", "===", "!=", "!==")
