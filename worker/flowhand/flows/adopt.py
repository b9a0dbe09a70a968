"""Turns an export into new nodes that can stand beside the deployed ones."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from flowhand.errors import Failure
from flowhand.flows.cycles import finishing_order
from flowhand.flows.export import Node
from flowhand.flows.findings import mention
from flowhand.flows.fresh import Need, completed, is_config_node, is_editors_id, new_id, withhold_credentials
from flowhand.flows.graph import CONTAINERS, SUBFLOW_PREFIX, Graph, as_id, home_of, id_of, records, subflow_of
from flowhand.flows.layout import is_tidy, lay_out
from flowhand.flows.mqtt import address_of
from flowhand.flows.palette import Palette
from flowhand.redaction import has_placeholder

_ID_FIELDS = ("id", "z", "g", "wires", "links", "scope")
_WORDS = ("type", "name", "label", "info", "topic", "path")
_BROKER_SETTINGS = ("clientid", "birthTopic", "closeTopic", "willTopic")


@dataclass(frozen=True)
class Adoption:
    tab_id: str
    # To be appended to the deployed nodes.
    nodes: list[Node]
    needs: list[Need]
    # Each id of the export and what it became, which for a reused config node is the deployed one's.
    ids: Mapping[str, str]


def adopt(export: Sequence[Node], label: str, deployed: Sequence[Node], palette: Palette) -> Adoption:
    """The first tab gets `label`, and any node that has no tab. Faults stay in, for the checker to find."""
    source, running = _distinct(export), Graph(deployed)
    reused = _reused_configs(source, running, palette)
    kept = _without_leftovers(source, reused)
    ids = {id_of(node): new_id() for node in kept} | reused
    context = Graph([*deployed, *kept])
    nodes = [_renamed(_completed(deepcopy(node), palette, context), ids, source, palette) for node in kept]
    if not any(node.get("type") not in CONTAINERS for node in nodes):
        raise Failure("invalid_flow", "flows.adopt.nothing_new")
    tab = _first_tab(nodes, label, source)
    _settle(nodes, tab, palette)
    needs = withhold_credentials(nodes, palette)
    return Adoption(id_of(tab), _laid_out(nodes, palette, Graph([*deployed, *nodes])), needs, ids)


def _distinct(export: Sequence[Node]) -> Graph:
    graph = Graph(node if id_of(node) else node | {"id": new_id()} for node in export)
    for node in graph.nodes:
        if node != (last := graph.by_id[id_of(node)]):
            raise Failure("invalid_flow", "flows.duplicate_id", node=mention(last), other=mention(node))
    return graph


def _completed(node: Node, palette: Palette, context: Graph) -> Node:
    return node if node.get("type") in (*CONTAINERS, "group") else completed(node, palette, context)


def _reused_configs(source: Graph, running: Graph, palette: Palette) -> dict[str, str]:
    configs = {key: node for key, node in source.by_id.items() if is_config_node(node, palette)}
    reused: dict[str, str] = {}
    # A page can be compared only once its base has been.
    for key in finishing_order({key: list(map(id_of, source.configs_of(configs[key]))) for key in configs}):
        node = source.by_id[key]
        peers = [peer for peer in running.members("") if peer.get("type") == node.get("type")]
        itself = [peer for peer in peers if id_of(peer) == key and _address(peer) == _address(node)]
        alike = (peer for peer in peers if not peer.get("d") and _will_do(peer, node, reused))
        if found := next(iter(itself), None) or next(alike, None):
            reused[key] = id_of(found)
    return reused


def _address(config: Node) -> str:
    return address_of(config) if config.get("type") == "mqtt-broker" else ""


def _will_do(deployed: Node, wanted: Node, reused: Mapping[str, str]) -> bool:
    if wanted.get("type") == "ui-base":
        return True
    if wanted.get("type") == "mqtt-broker":
        return (
            _address(deployed) == _address(wanted)
            and (not wanted.get("usetls") or bool(deployed.get("usetls")))
            and all(wanted[name] == deployed.get(name) for name in _BROKER_SETTINGS if wanted.get(name))
        )
    return all(
        reused.get(as_id(value), value) == deployed.get(name, "") or has_placeholder(value)
        for name, value in wanted.items()
        if name not in ("id", "z", "x", "y", "_users", "credentials")
    )


def _without_leftovers(source: Graph, reused: Mapping[str, str]) -> list[Node]:
    """A `global-config` would restart everything, and what only a reused node needed is needed no more."""
    rest = [node for key, node in source.by_id.items() if key not in reused]
    spare = set(map(id_of, source.configs_behind(source.by_id[key] for key in reused)))
    used = [node for node in rest if id_of(node) not in spare]
    for node in used:
        for config in source.configs_of(node):
            if id_of(config) in spare and id_of(config) not in reused:
                spare.remove(id_of(config))
                used.append(config)
    return [node for node in rest if id_of(node) not in spare and node.get("type") != "global-config"]


def _renamed(node: Node, ids: Mapping[str, str], source: Graph, palette: Palette) -> Node:
    """An id may be an ordinary word such as `payload`, so only properties that hold ids are touched."""
    kind = palette.of(node)
    for name, value in node.items():
        if (
            name in _ID_FIELDS
            or (kind and name in kind.references)
            or (name, node.get("type")) == ("nodes", "group")
        ):
            node[name] = _mapped(value, ids)
        elif name not in _WORDS and not (kind and kind.is_stock):
            node[name] = _mapped(value, ids) if _names_node(value, source, palette) else value
    if subflow_of(node) in ids:
        node["type"] = SUBFLOW_PREFIX + ids[subflow_of(node)]
    for variable in records(node, "env"):
        if variable.get("type") == "conf-type":
            variable["value"] = _mapped(variable.get("value"), ids)
    if node.get("type") == "subflow":
        for port in (*records(node, "in"), *records(node, "out"), node.get("status")):
            for wire in records(port, "wires") if isinstance(port, dict) else ():
                wire["id"] = _mapped(wire.get("id"), ids)
    return node


def _names_node(value: object, source: Graph, palette: Palette) -> bool:
    """For a contributed node, which may hold an id in a property that it does not declare as one."""
    keys = map(as_id, value if isinstance(value, list) else [value])
    return any(
        key in source.by_id and (is_editors_id(key) or is_config_node(source.by_id[key], palette))
        for key in keys
    )


def _mapped(value: Any, ids: Mapping[str, str]) -> Any:
    return [_mapped(item, ids) for item in value] if isinstance(value, list) else ids.get(as_id(value), value)


def _first_tab(nodes: list[Node], label: str, source: Graph) -> Node:
    tab = next((node for node in nodes if node.get("type") == "tab"), None)
    if tab is None:
        tab = {"id": new_id(), "type": "tab", "label": "", "disabled": False, "info": ""}
        nodes.insert(0, tab)
    tab["label"] = label.strip() or tab.get("label") or id_of(tab)
    tab.pop("locked", None)
    shared = [node for node in source.members("") if node.get("type") == "global-config"]
    if variables := [variable for node in shared for variable in records(node, "env")]:
        tab["env"] = [*deepcopy(variables), *records(tab, "env")]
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
