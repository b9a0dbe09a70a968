"""Turns an export into new nodes that can stand beside the deployed ones."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass

from flowhand.errors import Failure
from flowhand.flows.cycles import reachable
from flowhand.flows.env import missing_globals, with_globals, with_values
from flowhand.flows.export import Node
from flowhand.flows.findings import mention, quote
from flowhand.flows.fresh import Need, completed, is_config_node, is_exported, new_id, withhold_credentials
from flowhand.flows.graph import CONTAINERS, Graph, as_id, home_of, id_of, records, subflow_of, text
from flowhand.flows.layout import is_tidy, lay_out
from flowhand.flows.palette import Palette
from flowhand.flows.renaming import Renaming
from flowhand.flows.reuse import reused_configs
from flowhand.flows.sketch.packages import listed_package, package_of


@dataclass(frozen=True)
class Adoption:
    tab_id: str
    # To be appended to the deployed nodes.
    nodes: list[Node]
    needs: list[Need]
    # Each id of the export and what it became, which for a reused config node is the deployed one's.
    ids: Mapping[str, str]
    # The new ids of the nodes that an editor saved.
    exported: frozenset[str] = frozenset()


def adopt(export: Sequence[Node], label: str, deployed: Sequence[Node], palette: Palette) -> Adoption:
    """The first tab gets `label`, and any node that has no tab. Faults stay in, for the checker to find."""
    given, running = _distinct(export), Graph(deployed)
    _require_listed_packages(given, palette)
    variables = missing_globals(given, running)
    source = Graph(with_values(node, variables, given, palette) for node in given.nodes)
    reused = reused_configs(source, running, palette)
    kept = _without_leftovers(source, reused)
    ids = {id_of(node): new_id() for node in kept} | reused
    context = Graph([*deployed, *kept])
    renaming = Renaming(ids, source, palette)
    nodes = [renaming.of(_completed(deepcopy(node), palette, context)) for node in kept]
    if not any(node.get("type") not in CONTAINERS for node in nodes):
        raise Failure("invalid_flow", "flows.adopt.nothing_new")
    tab = _first_tab(nodes, label)
    for node in nodes:
        if variables and node.get("type") == "tab":
            node["env"] = renaming.variables(with_globals(records(node, "env"), variables))
    _settle(nodes, tab, palette)
    needs = withhold_credentials(nodes, palette)
    exported = frozenset(ids[id_of(node)] for node in kept if is_exported(node, palette))
    return Adoption(id_of(tab), _laid_out(nodes, palette, Graph([*deployed, *nodes])), needs, ids, exported)


def _distinct(export: Sequence[Node]) -> Graph:
    graph = Graph(node if id_of(node) else node | {"id": new_id()} for node in export)
    for node in graph.nodes:
        if node != (last := graph.by_id[id_of(node)]):
            raise Failure("invalid_flow", "flows.duplicate_id", node=mention(last), other=mention(node))
    return graph


def _require_listed_packages(given: Graph, palette: Palette) -> None:
    """The checker could not name these, as their list is in the `global-config`, which is left out."""
    for node in given.nodes if palette.live else ():
        kind = text(node, "type")
        is_strange = kind and kind not in palette and not subflow_of(node) and not package_of(kind)
        if is_strange and (package := listed_package(kind, palette, given)):
            about = {"node": mention(node), "type": quote(kind), "package": package}
            raise Failure("invalid_flow", "flows.unknown_type.known", **about)


def _completed(node: Node, palette: Palette, context: Graph) -> Node:
    return node if node.get("type") in (*CONTAINERS, "group") else completed(node, palette, context)


def _without_leftovers(source: Graph, reused: Mapping[str, str]) -> list[Node]:
    """A `global-config` would restart everything, and what only a reused node needed is needed no more."""
    rest = {key: node for key, node in source.by_id.items() if key not in reused}
    spare = set(map(id_of, source.configs_behind(source.by_id[key] for key in reused)))
    used = reachable(rest.keys() - spare, lambda key: rest.keys() & map(id_of, source.configs_of(rest[key])))
    spare.difference_update(used)
    return [node for key, node in rest.items() if key not in spare and node.get("type") != "global-config"]


def _first_tab(nodes: list[Node], label: str) -> Node:
    tab = next((node for node in nodes if node.get("type") == "tab"), None)
    if tab is None:
        tab = {"id": new_id(), "type": "tab", "label": "", "disabled": False, "info": ""}
        nodes.insert(0, tab)
    tab["label"] = label.strip() or tab.get("label") or id_of(tab)
    tab.pop("locked", None)
    return tab


def _settle(nodes: list[Node], tab: Node, palette: Palette) -> None:
    homes = {id_of(node) for node in nodes if node.get("type") in CONTAINERS}
    for node in nodes:
        if node.get("type") in CONTAINERS or home_of(node) in homes:
            continue
        if is_config_node(node, palette):
            node.pop("z", None)
        else:
            node["z"] = id_of(tab)
    # A selection may have been copied out of a group.
    groups = {id_of(node) for node in nodes if node.get("type") == "group"}
    for node in nodes:
        if "g" in node and as_id(node["g"]) not in groups:
            del node["g"]


def _laid_out(nodes: list[Node], palette: Palette, context: Graph) -> list[Node]:
    """Positions that someone chose stay, unless some are missing or nodes cover each other."""
    moved: dict[str, Node] = {}
    for home, members in Graph(nodes).homes.items():
        drawn = [node for node in members if not is_config_node(node, palette)]
        grouped = any(node.get("type") == "group" for node in drawn)
        drawn_by_hand = (grouped or home in context.subflows) and all(
            "x" in node and "y" in node for node in drawn
        )
        if not drawn_by_hand and not is_tidy(drawn, palette, context):
            moved |= {id_of(node): node for node in lay_out(drawn, palette, context)}
    return [moved.get(id_of(node), node) for node in nodes]
