"""The keys of flow context that nodes use. Each tab, and each instance of a subflow, has its own."""

import re
from collections.abc import Iterable, Iterator

from flowhand.errors import Failure
from flowhand.flows.cycles import reachable
from flowhand.flows.export import Node
from flowhand.flows.findings import mention, quote
from flowhand.flows.graph import DRAWINGS, Graph, id_of, subflow_of

# A key that is computed, and so may be any.
ANY = "*"
_PARENT = "$parent."
_CALL = re.compile(
    r"""(?:\bflow\s*\.\s*(?:get|set|keys)|\$flowContext)\s*\(\s*(?:(["'`])((?:\$parent)?[^"'`$]+)\1\s*[,)])?"""
    r"|=\s*(?:context\.)?flow\s*(?:;|$)|\bflow\s*\[\s*[\"']",
    re.MULTILINE,
)
_MUSTACHE = re.compile(r"\{\{[{#^&\s]*flow(?:\[\w+\])?\.([^\s}]+)")
# `pt` is the type of `p`, and `payloadType` that of `payload`.
_TYPE_OF = re.compile(r"(.*?)_?(?:[tT]ype|t)")
_STORE = re.compile(r"^#:\(\S+?\)::")


def keys_of(node: Node, graph: Graph) -> set[str]:
    """With those that a subflow's instance reaches as `$parent`."""
    inside = (key for each in with_insides(node, graph)[1:] for key in _written(each))
    found = [*_written(node), *(key.removeprefix(_PARENT) for key in inside if key.startswith(_PARENT))]
    return {re.split(r"[.\[]", key)[0] or ANY for key in found if node.get("type") not in DRAWINGS}


def with_insides(node: Node, graph: Graph) -> list[Node]:
    """The node, and for an instance its subflow and all in it, to any depth."""

    def inside(key: str) -> list[str]:
        return [subflow_of(each) for each in graph.members(key) if subflow_of(each)]

    subflows = [key for key in reachable([subflow_of(node)], inside) if key in graph.subflows]
    return [node, *(each for key in subflows for each in (graph.subflows[key], *graph.members(key)))]


def require_apart(leaving: Iterable[Node], others: Iterable[Node], graph: Graph) -> list[str]:
    """Raises if the two share a key. Returns the keys of those that leave."""
    users = {key: node for node in leaving for key in sorted(keys_of(node, graph))}
    for other in others if users else ():
        for key in sorted(keys_of(other, graph)):
            if shared := next((own for own in users if ANY in (own, key) or own == key), None):
                about = {"node": mention(users[shared]), "other": mention(graph.by_id[id_of(other)])}
                name = quote(key if shared == ANY else shared)
                raise Failure("invalid_request", "arranging.context", name=name, **about)
    return list(users)


def _written(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield from (found[2] or ANY for found in _CALL.finditer(value))
        yield from _MUSTACHE.findall(value)
    elif isinstance(value, list):
        yield from (key for item in value for key in _written(item))
    elif isinstance(value, dict):
        for name, item in value.items():
            if item == "flow" and (typed := _TYPE_OF.fullmatch(name)):
                key = value.get(typed[1] or "value")
                yield _STORE.sub("", key) if isinstance(key, str) else ANY
            elif name != "info":
                yield from _written(item)
