"""Moves nodes to another tab. They keep their ids, and so their credentials."""

from collections import Counter
from collections.abc import Sequence

from flowhand.errors import Failure
from flowhand.flows.arranging.flow_context import require_apart
from flowhand.flows.arranging.outcome import Arranged
from flowhand.flows.arranging.selection import Selection, free_name, replacing
from flowhand.flows.arranging.surroundings import WATCHERS, Surroundings, require_same_surroundings
from flowhand.flows.arranging.tidying import laid_out
from flowhand.flows.blueprints.origin import VARIABLE
from flowhand.flows.export import Node
from flowhand.flows.findings import mention
from flowhand.flows.fresh import new_id
from flowhand.flows.graph import Graph, home_of, id_of, ids_in, ports_of, records, text, title_of
from flowhand.flows.groups import in_group, is_group, regrouped
from flowhand.flows.layout import place, shifted
from flowhand.flows.palette import Palette
from flowhand.flows.shapes import box_of, on_grid
from flowhand.flows.words.edits import node_names
from flowhand.flows.words.phrasing import Say


def moved(chosen: Selection, tab_id: str, label: str, palette: Palette, say: Say) -> Arranged:
    """To the tab `tab_id`, or with none to a new tab with that label."""
    chosen.require_on_tab()
    graph, chosen = chosen.graph, _with_own_watchers(chosen)
    source = graph.tabs[chosen.home]
    tab = graph.tabs[tab_id] if tab_id else _new_tab(chosen, label)
    target = id_of(tab)
    if bool(tab.get("disabled")) != bool(source.get("disabled")):
        raise Failure("invalid_request", "arranging.disabled", node=mention(source), other=mention(tab))
    keys = require_apart(chosen.nodes.values(), [*chosen.rest, *graph.members(target)], graph)
    _require_same_calls(chosen, target)
    made = {key: chosen.lifted(node) | {"z": target} for key, node in chosen.nodes.items()}
    nodes = dict(graph.by_id) | made | chosen.shared_configs()
    copies = _split_watchers(nodes, chosen)
    links = _link_up(nodes, {chosen.home, target})
    added = [node for key, node in nodes.items() if key not in graph.by_id]
    listed = [*replacing(graph.nodes, nodes), *added]
    if not tab_id:
        listed.insert(listed.index(source) + 1, tab)
    result = regrouped(_placed(Graph(listed), graph, chosen.home, target, palette), graph, palette)
    for home in (chosen.home, target):
        require_same_surroundings(Surroundings(graph), Surroundings(Graph(result)), home, {}, copies)
    names = node_names([node for node in chosen.nodes.values() if not is_group(node)] or [source], say)
    told = [
        say(
            "arranging.moved" if tab_id else "arranging.moved_to_new",
            nodes=names,
            tab=say.exact(title_of(tab)),
        )
    ]
    told += [say("arranging.linked")] * bool(links)
    if originals := [graph.by_id[key] for key in copies.values()]:
        told.append(say("arranging.watchers_copied", nodes=node_names(originals, say)))
    told.append(say("arranging.same"))
    told += [say("arranging.context_stays", keys=say.listed(list(map(say.exact, keys))))] if keys else []
    return Arranged(result, told, [chosen.home, target])


def _new_tab(chosen: Selection, label: str) -> Node:
    """It has the old tab's variables, but for secrets, which cannot be read."""
    source, (first, *more) = chosen.graph.tabs[chosen.home], chosen.outermost
    own = title_of(first) if is_group(first) and not more else ""
    return {
        "id": new_id(),
        "type": "tab",
        "label": label or free_name(own or title_of(source), chosen.graph.tabs.values()),
        "disabled": bool(source.get("disabled")),
        "info": "",
        "env": [
            each
            for each in records(source, "env")
            if each.get("type") != "cred" and each.get("name") != VARIABLE
        ],
    }


def _with_own_watchers(chosen: Selection) -> Selection:
    """A watcher that hears only selected nodes goes with them."""
    scopes = {id_of(n): ids_in(n.get("scope")) for n in chosen.rest if n.get("type") in WATCHERS}
    own = [key for key, scope in scopes.items() if scope and chosen.nodes.keys() >= set(scope)]
    return Selection.of(chosen.graph, chosen.home, [*chosen.nodes, *own])


def _require_same_calls(chosen: Selection, target: str) -> None:
    """Of the `link in`s that share a name, a dynamic `link call` takes the one on its own tab."""
    graph = chosen.graph
    names = Counter(text(node, "name") for node in graph.by_id.values() if node.get("type") == "link in")
    near = [*graph.members(chosen.home), *graph.members(target)]
    for caller in (node for node in near if node.get("linkType") == "dynamic"):
        for callee in (node for node in near if node.get("type") == "link in"):
            is_parted = (id_of(caller) in chosen.nodes) != (id_of(callee) in chosen.nodes)
            if is_parted and text(callee, "name") and names[text(callee, "name")] > 1:
                raise Failure(
                    "invalid_request", "arranging.named", node=mention(callee), other=mention(caller)
                )


def _split_watchers(nodes: dict[str, Node], chosen: Selection) -> dict[str, str]:
    """A watcher hears only its own tab, so the other tab gets a copy. Returns each copy's original."""
    before = Surroundings(chosen.graph)
    parted: dict[str, list[str]] = {}
    for node in chosen.graph.members(chosen.home):
        for key in before.hearing(node):
            if (key in chosen.nodes) != (id_of(node) in chosen.nodes):
                parted[key] = [*parted.get(key, ()), id_of(node)]
    copies = {}
    for key, heard in parted.items():
        watcher, copy = nodes[key], new_id()
        nodes[copy] = in_group(watcher, "") | {"id": copy, "z": home_of(nodes[heard[0]]), "scope": heard}
        nodes[copy] |= {"uncaught": False} if "uncaught" in watcher else {}
        if isinstance(watcher.get("scope"), list):
            nodes[key] = watcher | {"scope": [each for each in watcher["scope"] if each not in heard]}
        copies[copy] = key
    return copies


def _link_up(nodes: dict[str, Node], tabs: set[str]) -> list[str]:
    """Puts a `link out` and a `link in` into the wires between the tabs: a pair for each list of targets."""
    pairs: dict[tuple[str, ...], str] = {}

    def link(source: Node, targets: tuple[str, ...]) -> str:
        if targets not in pairs:
            out, into, first = new_id(), new_id(), nodes[targets[0]]
            name = free_name(f"→ {title_of(first) or text(first, 'type')}", nodes.values())
            nodes[out] = {"id": out, "type": "link out", "z": home_of(source), "name": name, "mode": "link"}
            nodes[out] |= {"links": [into], "wires": []}
            nodes[into] = {"id": into, "type": "link in", "z": home_of(first), "name": name}
            nodes[into] |= {"links": [out], "wires": [list(targets)]}
            pairs[targets] = out
        return pairs[targets]

    for key, node in [each for each in nodes.items() if home_of(each[1]) in tabs]:
        other, ports = tabs - {home_of(node)}, []
        for port in ports_of(node):
            across = tuple(each for each in port if home_of(nodes.get(each, {})) in other)
            ports.append(list(dict.fromkeys(link(node, across) if t in across else t for t in port)))
        if any(each in pairs.values() for port in ports for each in port):
            nodes[key] = node | {"wires": ports}
    return list(pairs.values())


def _placed(after: Graph, before: Graph, source: str, target: str, palette: Palette) -> Sequence[Node]:
    """What arrives is laid out below the tab's own nodes, and what is new on the old tab near its wires."""
    present = {id_of(node): node for node in before.members(target)}
    arrived = [{"x": 0, "y": 0} | node for node in after.members(target) if id_of(node) not in present]
    block = laid_out(Graph([*after.subflows.values(), *arrived]), target, palette)
    bottom = max((box.bottom for n in present.values() if (box := box_of(n, palette, before))), default=0)
    made = {key: shifted(node, 0, on_grid(bottom)) for key, node in block.items()}
    fresh = [node for node in after.members(source) if id_of(node) not in before.by_id]
    staying = [node for node in after.members(source) if id_of(node) in before.by_id and not is_group(node)]
    made |= {id_of(node): node for node in place(fresh, staying, palette, after)}
    return replacing(after.nodes, made)
