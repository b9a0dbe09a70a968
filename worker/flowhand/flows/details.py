"""Single nodes as a model reads them: finding them, and everything about them."""

import json
from collections.abc import Iterator
from typing import Any

from flowhand.errors import Failure
from flowhand.flows.export import Node
from flowhand.flows.findings import quote
from flowhand.flows.graph import Graph, home_of, id_of, text, title_of
from flowhand.flows.key_settings import clip, key_settings
from flowhand.flows.short_ids import expand
from flowhand.flows.summary import kind_of
from flowhand.redaction import Redactor

_MOST_NEIGHBOURS = 20
_SHOWN_APART = ("id", "type", "name", "z", "x", "y", "wires")
_NOT_SEARCHED = ("z", "g", "x", "y", "wires")


def folded(name: str) -> str:
    """A name as people retype it."""
    return " ".join(name.strip(" \t\r\n\"'`“”„«»「」").casefold().split())


def homes_named(graph: Graph, name: str) -> list[str]:
    """Tabs and subflows by id, else by label, else by a part of either. The id may be a node's in it."""
    homes = {**graph.tabs, **graph.subflows}
    key = name.strip().rpartition("#flow/")[2].removeprefix("subflow:")
    if key in homes or (key and key in graph.homes):
        return [key]
    if not (wanted := folded(name)):
        return []
    labels = {home: folded(title_of(node)) for home, node in homes.items()}
    return (
        [home for home, label in labels.items() if label == wanted]
        or [home for home in [home_of(graph.by_id.get(key, {}))] if home]
        or expand(folded(key), homes)
        or [home for home, label in labels.items() if len(wanted) >= 3 and wanted in label]
        or sorted({home_of(graph.by_id[each]) for each in expand(wanted, graph.by_id)} - {""})
    )


def home_named(graph: Graph, name: str) -> str:
    """A part of a label will do for reading a flow, but not for changing one."""
    homes = graph.tabs | graph.subflows
    if name in homes:
        return name
    labelled = [key for key, home in homes.items() if folded(title_of(home)) == folded(name)]
    found = labelled or expand(name.removeprefix("subflow:"), homes)
    if len(found) > 1:
        raise Failure("invalid_request", "changes.which_flow", name=quote(name), ids=", ".join(found[:10]))
    if not found:
        raise Failure("not_found", "flows.edit.no_tab", id=quote(name))
    return found[0]


def nodes_named(graph: Graph, name: str, home: str | None) -> list[Node]:
    """By id, else name, else type, else short id. Those on the tab `home` are preferred."""
    if name in graph.by_id:
        return [graph.by_id[name]]
    if not (wanted := folded(name)):
        return []
    nodes = graph.by_id.values()
    found = (
        [node for node in nodes if folded(title_of(node)) == wanted]
        or [node for node in nodes if wanted in (folded(text(node, "type")), folded(kind_of(graph, node)))]
        or [graph.by_id[key] for key in expand(wanted, graph.by_id)]
    )
    return [node for node in found if home_of(node) == home] or found


def reference(node: Node, redactor: Redactor) -> dict[str, Any]:
    name = clip(redactor.text(title_of(node)), 80)
    return {"id": id_of(node), "type": text(node, "type")} | ({"name": name} if name else {})


def describe_node(graph: Graph, node: Node, redactor: Redactor) -> dict[str, Any]:
    key, masked = id_of(node), redactor.json(node)

    def neighbour(other: str, port: int) -> dict[str, Any]:
        found = graph.by_id.get(other)
        return (reference(found, redactor) if found else {"id": other, "missing": True}) | {"output": port}

    more = {
        "flow": _place(graph, node, redactor),
        "disabled": not graph.is_enabled(node),
        "properties": {name: value for name, value in masked.items() if name not in _SHOWN_APART},
        "fedBy": [neighbour(wire.source, wire.port) for wire in graph.incoming(key)[:_MOST_NEIGHBOURS]],
        "feeds": [neighbour(wire.target, wire.port) for wire in graph.outgoing(key)[:_MOST_NEIGHBOURS]],
        "configs": [
            reference(config, redactor) | key_settings(redactor.json(config))
            for config in graph.configs_behind([node])[:_MOST_NEIGHBOURS]
        ],
    }
    return reference(node, redactor) | {name: value for name, value in more.items() if value}


def search(graph: Graph, query: str, redactor: Redactor) -> Iterator[dict[str, Any]]:
    """Nodes and tabs that hold every word of the query, those with it in their name first."""
    words = folded(query).split()
    for node in sorted(graph.by_id.values(), key=lambda node: folded(query) not in folded(title_of(node))):
        # Judged on the masked node, so that searching cannot spell out a secret.
        if _match(node, words) and (match := _match(redactor.json(node), words)):
            place = _place(graph, node, redactor)
            yield reference(node, redactor) | ({"flow": place} if place else {}) | {"match": match}


def _match(node: Node, words: list[str]) -> str | None:
    """The property that holds most of the words, cut around the first."""
    texts = {
        name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for name, value in node.items()
        if name not in _NOT_SEARCHED and isinstance(value, str | int | float | list | dict)
    }
    held = {name: [word for word in words if word in value.casefold()] for name, value in texts.items()}
    if not words or {word for found in held.values() for word in found} != set(words):
        return None
    name = max(held, key=lambda name: (len(held[name]), name not in _SHOWN_APART))
    start = max(0, texts[name].casefold().find(held[name][0]) - 30)
    return f"{name}: {'…' * bool(start)}{clip(' '.join(texts[name][start : start + 400].split()), 100)}"


def _place(graph: Graph, node: Node, redactor: Redactor) -> dict[str, str]:
    home = home_of(node)
    return {"id": home, "label": clip(redactor.text(title_of(graph.by_id.get(home, {}))), 60)} if home else {}
