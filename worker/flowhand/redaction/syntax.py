"""JavaScript as a syntax tree. Importing this loads tree-sitter."""

from functools import cache

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser, Query, QueryCursor

Syntax = Node

FUNCTIONS = ("function_declaration", "function_expression", "arrow_function", "method_definition")

_JAVASCRIPT = Language(tree_sitter_javascript.language())


def parse(source: str) -> Syntax:
    return Parser(_JAVASCRIPT).parse(source.encode(errors="replace")).root_node


def find(root: Syntax, query: str) -> dict[str, list[Syntax]]:
    """What each capture of the query matched, in the order of the source."""
    captures = QueryCursor(_compiled(query)).captures(root)
    return {name: sorted(found, key=lambda node: node.start_byte) for name, found in captures.items()}


@cache
def _compiled(query: str) -> Query:
    return Query(_JAVASCRIPT, query)


def source_of(node: Syntax | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def parts_of(node: Syntax | None) -> list[Syntax]:
    return [child for child in node.named_children if child.type != "comment"] if node else []


def unwrapped(node: Syntax | None) -> Syntax | None:
    while node and node.type == "parenthesized_expression":
        node = next(iter(parts_of(node)), None)
    return node


def method_of(call: Syntax) -> str:
    """The last name of what is called: `then` in `a.b().then(c)`."""
    callee = call.child_by_field_name("function")
    return source_of(callee and (callee.child_by_field_name("property") or callee))


def arguments_of(call: Syntax) -> list[Syntax]:
    return parts_of(call.child_by_field_name("arguments"))
