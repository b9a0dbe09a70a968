"""A tab or subflow as a model reads it: masked, and within a budget however large it is."""

from collections import Counter
from typing import Any

from flowhand.errors import Failure
from flowhand.flows.export import Node
from flowhand.flows.graph import Graph, home_of, id_of, is_config, records, subflow_of, text, title_of
from flowhand.flows.key_settings import clip, clipped, first_fit, key_settings, leading, size
from flowhand.flows.outline import Outline, in_flow_order, ports
from flowhand.flows.short_ids import short_ids
from flowhand.locales.locale import Locale
from flowhand.redaction import Redactor

_PAGE_WIDTH = 120
# No node takes fewer characters as an object.
_LEAST_OBJECT = 39


def summarise(
    graph: Graph, home: str, redactor: Redactor, locale: Locale, budget: int, page: int | None = None
) -> dict[str, Any]:
    """The richest form within `budget` characters: objects, a line for each node, or chains and pages."""
    members = [node for node in graph.members(home) if node.get("type") != "group"]
    own = {id_of(node) for node in members}
    shared = [config for config in graph.configs_behind(members) if id_of(config) not in own]
    # Masked before anything is cut, or half a secret would no longer be recognised.
    nodes = [redactor.json(node) | {"id": node["id"]} for node in in_flow_order(graph, members) + shared]
    kinds = {id_of(node): redactor.text(kind_of(graph, node)) for node in nodes}
    head = _head(graph, home, redactor)

    def listed(width: int) -> dict[str, Any]:
        shown = head | _as_objects(graph, nodes, kinds, width)
        return shown | ({"note": locale.text("summary.cut")} if width < budget else {})

    widths = (budget, budget * 4 // 13, budget * 2 // 13, budget // 13, 160)
    if whole := first_fit(budget, listed, widths if len(nodes) * _LEAST_OBJECT < budget else ()):
        return whole
    outline = Outline(graph, nodes, short_ids(graph.by_id), kinds)
    lined = head | {"note": locale.text("summary.lines")}
    if whole := first_fit(budget, lambda width: lined | {"nodes": outline.lines(width)}, (240, 120, 80, 50)):
        return whole
    pages = _pages(outline.lines(_PAGE_WIDTH), budget - size(lined) - 60)
    if page is None:
        return _overview(
            head, outline, Counter(kinds[key] for key in kinds if key in own), len(pages), locale, budget
        )
    if page > len(pages):
        raise Failure("not_found", "summary.no_page", pages=len(pages))
    return lined | {"page": page, "pages": len(pages), "nodes": pages[page - 1]}


def heading(graph: Graph, home: str, redactor: Redactor) -> dict[str, Any]:
    """A tab or subflow in a list of them. An export need not hold the tab itself."""
    container = graph.by_id.get(home, {})
    flags = {flag: True for flag in ("disabled", "locked") if container.get(flag)}
    return {
        "id": clip(home, 128),
        "label": clip(redactor.text(title_of(container)), 100),
        **({"subflow": True} if home in graph.subflows else {}),
        **flags,
        "nodeCount": sum(node.get("type") != "group" for node in graph.members(home)),
    }


def kind_of(graph: Graph, node: Node) -> str:
    """A node's type, with a subflow's name in place of its id."""
    subflow = graph.subflows.get(subflow_of(node))
    return f"subflow:{title_of(subflow)}" if subflow and title_of(subflow) else text(node, "type")


def _head(graph: Graph, home: str, redactor: Redactor) -> dict[str, Any]:
    container = redactor.json(graph.by_id.get(home, {}))
    groups = (title_of(node) for node in graph.members(home) if node.get("type") == "group")
    more = {
        "info": clip(text(container, "info").strip(), 240),
        "env": leading((_variable(entry) for entry in records(container, "env")), 240),
        "groups": leading((clip(redactor.text(title), 40) for title in groups if title), 200),
        "inputFeeds": leading(_wired(container, "in"), 120),
        "outputsFedBy": leading(_wired(container, "out"), 160),
    }
    return heading(graph, home, redactor) | {name: value for name, value in more.items() if value}


def _variable(entry: Node) -> str:
    return clip(f"{entry.get('name')}={entry.get('value', '')}", 60)


def _wired(subflow: Node, side: str) -> list[list[str]]:
    return [[id_of(wire) for wire in records(port, "wires")] for port in records(subflow, side)]


def _as_objects(graph: Graph, nodes: list[Node], kinds: dict[str, str], width: int) -> dict[str, Any]:
    listed: dict[str, list[Node]] = {"nodes": []}
    for node in nodes:
        key = id_of(node)
        shown = {"id": key, "type": kinds[key]}
        more = {"name": clip(text(node, "name"), width), "disabled": node.get("d") is True}
        # A node's own setting must not pass for what this summary says about it.
        settings = {name: value for name, value in key_settings(node).items() if name != "disabled"}
        shown |= {name: value for name, value in more.items() if value} | clipped(settings, width)
        wires = {"wires": outputs} if (outputs := ports(graph, key)) else {}
        part = "configs" if is_config(node) and not home_of(node) and graph.homes.keys() != {""} else "nodes"
        listed.setdefault(part, []).append(shown | wires)
    return listed


def _overview(
    head: dict[str, Any], outline: Outline, kinds: Counter[str], pages: int, locale: Locale, budget: int
) -> dict[str, Any]:
    types = dict(leading(((clip(kind, 40), count) for kind, count in kinds.most_common()), 300))
    shown = head | {"types": types, "pages": pages, "note": locale.text("summary.chains", pages=pages)}
    chains, left_out = outline.chains(budget - size(shown) - 50)
    return shown | {"chains": chains} | ({"nodesNotShown": left_out} if left_out else {})


def _pages(lines: list[str], budget: int) -> list[list[str]]:
    pages: list[list[str]] = []
    room = 0
    for line in lines:
        if size(line) + 2 > room:
            pages.append([])
            room = budget
        pages[-1].append(line)
        room -= size(line) + 2
    return pages
