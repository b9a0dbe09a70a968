"""Applies small changes to one deployed tab, and leaves every other byte alone."""

import re
from collections.abc import Collection, Sequence
from copy import deepcopy
from dataclasses import dataclass

from flowhand.errors import Failure
from flowhand.flows.changes import AddNode, NodeEdit, RemoveNode, ReplaceText, Rewire, SetProperties
from flowhand.flows.connectors.spelling import named_by_end
from flowhand.flows.export import Node
from flowhand.flows.findings import mention, quote
from flowhand.flows.forgetting import forgetting, without
from flowhand.flows.fresh import Need, completed, is_config_node, new_id, with_all_ports, withhold_credentials
from flowhand.flows.graph import (
    CONTAINERS,
    Graph,
    home_of,
    id_of,
    ids_in,
    items,
    links_of,
    ports_of,
    records,
    subflow_of,
    text,
)
from flowhand.flows.groups import group_of, in_group, is_group, regrouped
from flowhand.flows.layout import place
from flowhand.flows.outputs import Outputs
from flowhand.flows.palette import Palette
from flowhand.flows.ports import output_count
from flowhand.flows.property_forms import in_form
from flowhand.flows.shapes import box_of
from flowhand.flows.short_ids import full_id, with_full_ids
from flowhand.flows.subflow_edits import following_variables, has_wire, port_wired, with_whole_ports
from flowhand.flows.text_edits import replaced
from flowhand.redaction import Redactor, has_placeholder

_FIXED = ("id", "type", "z", "credentials")


@dataclass(frozen=True)
class Edit:
    # The whole configuration. Untouched nodes are the very objects that were given.
    nodes: list[Node]
    needs: list[Need]


def apply_changes(
    deployed: Sequence[Node],
    tab_id: str,
    changes: Sequence[NodeEdit],
    palette: Palette,
    redactor: Redactor | None = None,
) -> Edit:
    """`tab_id` may be a subflow's. `redactor` is the one that masked the flow for the changes' author."""
    coming = {id_of(change.node) for change in changes if isinstance(change, AddNode)}
    draft = _Draft(deployed, tab_id, coming, palette, redactor or Redactor())
    for change in changes:
        match change:
            case SetProperties():
                draft.set(draft.full_id(change.node_id), change.properties)
            case ReplaceText():
                draft.replace(draft.full_id(change.node_id), change)
            case AddNode():
                draft.add(change.node)
            case RemoveNode():
                draft.remove(draft.full_id(change.node_id))
            case Rewire():
                ends = {"source": draft.full_id(change.source), "target": draft.full_id(change.target)}
                draft.rewire(change.model_copy(update=ends))
    return draft.finish()


def remove_tab(deployed: Sequence[Node], tab_id: str) -> list[Node]:
    """The configuration without the tab, its members and the links to them. Shared config nodes stay."""
    graph = Graph(deployed)
    _require_open(graph, tab_id)
    gone = {tab_id, *map(id_of, graph.members(tab_id))}
    return [forgetting(node, gone, graph) for node in deployed if id_of(node) not in gone]


def _require_open(graph: Graph, tab_id: str) -> None:
    if tab_id not in graph.tabs:
        raise Failure("not_found", "flows.edit.no_tab", id=quote(tab_id))
    if graph.tabs[tab_id].get("locked"):
        raise Failure("forbidden", "flows.edit.locked", node=mention(graph.tabs[tab_id]))


class _Draft:
    """Replaces nodes and never changes one, as they are the caller's."""

    def __init__(
        self,
        deployed: Sequence[Node],
        tab_id: str,
        coming: Collection[str],
        palette: Palette,
        redactor: Redactor,
    ) -> None:
        """`coming` are the ids of the nodes to add, which an earlier change may name."""
        self._coming = coming
        self._before = before = Graph(deployed)
        if tab_id not in before.subflows:
            _require_open(before, tab_id)
        self._tab_id, self._palette, self._redactor = tab_id, palette, redactor
        self._nodes = dict(before.by_id)
        self._outputs = Outputs(self._nodes, before, palette)
        self._added: list[str] = []
        members = before.members(tab_id)
        self._in_reach = {
            tab_id,
            *map(id_of, (*members, *before.configs_behind(members), *before.members(""))),
        }

    def full_id(self, given: str) -> str:
        """A large flow is shown with its ids cut short."""
        return given if given in self._coming else full_id(given, self._in_reach, self._nodes, self._coming)

    def set(self, key: str, properties: Node) -> None:
        node = self._own(key)
        properties = with_full_ids(properties, node, self._palette, self.full_id)
        if "id" in properties:
            properties["id"] = self.full_id(id_of(properties))
        self._require_settable(node, properties)
        # A property's neighbours decide whether it was masked, so the whole node is restored.
        masked = {name: value for name, value in properties.items() if has_placeholder(value)}
        restored = self._redactor.restore(self._redactor.json(node) | masked, node) if masked else {}
        properties = in_form(properties, node, self._palette.of(node)) | masked
        changed = node | deepcopy(properties) | {name: restored[name] for name in masked}
        self._put(node, changed, properties)

    def replace(self, key: str, change: ReplaceText) -> None:
        node = self._own(key)
        name, edited, real = replaced(node, change, self._redactor)
        self._require_settable(node, {name: real})
        self._put(node, node | {name: real}, {name: edited})

    def _require_settable(self, node: Node, properties: Node) -> None:
        for name in _FIXED:
            if name in properties and (name == "credentials" or properties[name] != node.get(name)):
                case = "credentials" if name == "credentials" else "fixed"
                raise Failure("invalid_request", f"flows.edit.{case}", node=mention(node), property=name)
        if path := next((name for name in properties if _is_path(name, node)), None):
            raise Failure("invalid_request", "flows.edit.path", node=mention(node), property=quote(path))

    def _require_still_masked(self, node: Node, changed: Node, properties: Node) -> None:
        """A secret is known by the words and properties around it, so an edit nearby could lay it open."""
        if (masked := self._redactor.json(node)) == node:
            return
        expected, shown = self._redactor.json(masked | properties), self._redactor.json(changed)
        for name, value in expected.items():
            if has_placeholder(value) and shown.get(name) != value:
                about = {"node": mention(masked), "property": quote(name)}
                raise Failure("invalid_request", "flows.replace.secret", **about)

    def _put(self, node: Node, changed: Node, properties: Node) -> None:
        """`properties` are as their author gave them, and `changed` has their real values."""
        key = id_of(node)
        self._require_still_masked(node, changed, properties)
        if (address := named_by_end(node)) and named_by_end(changed) not in (address, ""):
            raise Failure("invalid_request", "connectors.only_named", address=quote(address))
        if node.get("type") == "switch" and "rules" in properties:
            changed["outputs"] = len(items(changed, "rules"))
        self._nodes[key] = changed
        self._outputs.follow(node, properties)
        if changed.get("outputs") != node.get("outputs"):
            self._nodes[key] = self._with_fitting_ports(self._nodes[key])
        if node.get("type") in ("link in", "link out"):
            self._unlink(key, set(links_of(node)) - set(links_of(changed)))
        if node.get("type") == "subflow" and "env" in properties:
            for instance in [other for other in self._nodes.values() if subflow_of(other) == key]:
                self._nodes[id_of(instance)] = following_variables(instance, node, changed)

    def add(self, given: Node) -> None:
        node = {"id": ""} | with_full_ids(deepcopy(given), given, self._palette, self.full_id)
        key = node["id"] = id_of(given) or new_id()
        if not text(node, "type") or node["type"] in (*CONTAINERS, "global-config"):
            raise Failure("invalid_request", "flows.edit.not_a_node")
        if key in self._nodes or key in self._before.by_id:
            raise Failure("invalid_request", "flows.edit.id_taken", id=quote(key))
        if home_of(node) != self._tab_id and home_of(node) in self._nodes:
            raise Failure("invalid_request", "flows.edit.outside", node=mention(node))
        if not is_config_node(node, self._palette) or home_of(node):
            node["z"] = self._tab_id
        if node["type"] != "group":
            node = completed(node, self._palette, Graph(self._nodes.values()))
        self._nodes[key] = node
        self._added.append(key)
        self._in_reach.add(key)

    def remove(self, key: str) -> None:
        node = self._own(key)
        if key == self._tab_id:
            raise Failure("invalid_request", "flows.edit.whole_tab")
        del self._nodes[key]
        for other_key, other in list(self._nodes.items()):
            self._nodes[other_key] = forgetting(other, {key}, self._before)
        for member in [other for other in self._nodes.values() if other.get("g") == key]:
            self._nodes[id_of(member)] = in_group(member, group_of(node))

    def rewire(self, change: Rewire) -> None:
        source = self._own(change.source)
        connect = change.op == "connect"
        if self._tab_id in (change.source, change.target):
            self._rewire_port(source, change)
            return
        if source.get("type") == "link out" or (
            source.get("type") == "link call" and self._nodes.get(change.target, {}).get("type") == "link in"
        ):
            self._relink(source, change.target, connect)
            return
        ports = ports_of(source)
        ports += [[] for _ in range(change.port + 1 - len(ports))]
        wired = change.target in ports[change.port]
        if connect:
            self._own(change.target)
            self._require_port(source, change.port)
            ports[change.port] += [] if wired else [change.target]
            self._outputs.connected(change.source, change.port, change.target)
        elif wired:
            ports[change.port] = [key for key in ports[change.port] if key != change.target]
            self._outputs.disconnected(change.source, change.port, change.target)
        elif self._outputs.disconnect_followed(change.source, change.port, change.target):
            return
        else:
            raise _not_wired(source, change.port, change.target)
        self._nodes[change.source] = source | {"wires": ports}

    def _rewire_port(self, source: Node, change: Rewire) -> None:
        """A wire from a subflow's input or to one of its outputs is written in the subflow."""
        subflow, connect = self._nodes[self._tab_id], change.op == "connect"
        if subflow.get("type") != "subflow":
            raise Failure("invalid_request", "changes.container_port", node=mention(subflow))
        if change.target == self._tab_id:
            side, at, wire = "out", change.output, {"id": change.source, "port": change.port}
            self._require_port(source, change.port)
        else:
            side, at, wire = "in", 0, {"id": id_of(self._own(change.target))}
        if not connect and not has_wire(subflow, side, at, wire):
            raise _not_wired(source, change.port, change.target)
        if at > (outputs := len(records(subflow, side))):
            raise Failure(
                "invalid_request", "flows.edit.no_port", node=mention(subflow), port=at, outputs=outputs
            )
        self._nodes[self._tab_id] = port_wired(subflow, side, at, wire, present=connect)

    def _finish_ports(self, graph: Graph) -> None:
        subflow, was = self._nodes[self._tab_id], self._before.subflows.get(self._tab_id)
        if not was or all(subflow.get(side) == was.get(side) for side in ("in", "out", "status")):
            return
        boxes = [box for node in graph.members(self._tab_id) if (box := box_of(node, self._palette, graph))]
        self._nodes[self._tab_id] = with_whole_ports(subflow, boxes)
        for instance in [node for node in self._nodes.values() if subflow_of(node) == self._tab_id]:
            self._nodes[id_of(instance)] = with_all_ports(instance, self._palette, graph)

    def finish(self) -> Edit:
        self._require_no_orphans()
        self._require_known_members()
        self._outputs.require_no_doubt()
        added = [self._nodes[key] for key in self._added if key in self._nodes]
        needs = withhold_credentials(added, self._palette)
        graph = Graph(self._nodes.values())
        drawn = [
            node for node in added if not is_config_node(node, self._palette) and node["type"] != "group"
        ]
        existing = [node for node in graph.members(self._tab_id) if id_of(node) in self._before.by_id]
        # A new member may lie within its own group's frame.
        existing = [node for node in existing if id_of(node) not in set(map(group_of, drawn))]
        self._nodes |= {id_of(node): node for node in place(drawn, existing, self._palette, graph)}
        self._finish_ports(Graph(self._nodes.values()))
        # A node with no id, or the earlier of two with one id, is not ours to tidy away.
        kept = [
            self._nodes[id_of(node)] if self._before.by_id.get(id_of(node)) is node else node
            for node in self._before.nodes
            if id_of(node) in self._nodes or not id_of(node)
        ]
        nodes = [*kept, *(self._nodes[id_of(node)] for node in added)]
        return Edit(regrouped(nodes, self._before, self._palette), needs)

    def _own(self, key: str) -> Node:
        if key not in self._nodes:
            raise Failure("not_found", "flows.edit.no_node", id=quote(key))
        if key not in self._in_reach:
            raise Failure("invalid_request", "flows.edit.outside", node=mention(self._nodes[key]))
        return self._nodes[key]

    def _require_port(self, node: Node, port: int) -> None:
        outputs = output_count(node, self._palette, self._before)
        if outputs is not None and port >= outputs:
            raise Failure(
                "invalid_request", "flows.edit.no_port", node=mention(node), port=port, outputs=outputs
            )

    def _require_no_orphans(self) -> None:
        """Checked last, so that a config node and its users may be removed in any order."""
        for node in self._nodes.values():
            for config in self._before.configs_of(node):
                if id_of(config) not in self._nodes:
                    raise Failure(
                        "invalid_request", "flows.edit.in_use", node=mention(config), other=mention(node)
                    )

    def _with_fitting_ports(self, node: Node) -> Node:
        """A port that is still wired stays, for the checker to point out."""
        outputs, wires = output_count(node, self._palette, self._before), items(node, "wires")
        if outputs is not None and not any(wires[outputs:]):
            node = node | {"wires": wires[:outputs]}
        return with_all_ports(node, self._palette, self._before)

    def _relink(self, source: Node, target_key: str, connect: bool) -> None:
        """A `link in` on another tab is changed only where its own list would keep the link up."""
        key, target = id_of(source), self._nodes.get(target_key, {})
        if connect and target.get("type") != "link in":
            raise Failure("invalid_request", "flows.edit.not_a_link", node=mention(source))
        if not connect and target_key not in links_of(source) and key not in links_of(target):
            raise _not_wired(source, 0, target_key)
        self._list(key, "links", target_key, connect)
        if connect and source["type"] == "link call":
            self._nodes[key] = source | {"links": [target_key]}
        elif source["type"] == "link out" and (
            target_key in self._in_reach if connect else key in links_of(target)
        ):
            _require_open(self._before, home_of(target))
            self._list(target_key, "links", key, connect)

    def _unlink(self, key: str, peers: Collection[str]) -> None:
        """A link stays up for as long as either end names the other."""
        for peer in (self._nodes[other] for other in peers if other in self._nodes):
            if peer.get("type") in ("link in", "link out") and key in links_of(peer):
                self._list(id_of(peer), "links", key, False)

    def _require_known_members(self) -> None:
        """Checked last, so that a group and its members may be added in any order."""
        for key, node in self._nodes.items():
            was = self._before.by_id.get(key, {})
            if (group := group_of(node)) and group != group_of(was) and not is_group(self._own(group)):
                raise Failure("not_found", "flows.edit.no_node", id=quote(group))
            for member in ids_in(node.get("nodes")) if is_group(node) else ():
                if member not in ids_in(was.get("nodes")):
                    self._own(member)

    def _list(self, key: str, name: str, item: str, present: bool) -> None:
        node = self._nodes[key]
        listed = items(node, name)
        if (item in listed) != present:
            self._nodes[key] = node | {name: [*listed, item] if present else without(listed, {item})}


def _is_path(name: str, node: Node) -> bool:
    """`rules[0].v` would become a property of that name, which nothing reads."""
    head = re.split(r"[.\[/]", name)[0]
    return name not in node and head != name and isinstance(node.get(head), list | dict)


def _not_wired(source: Node, port: int, target: str) -> Failure:
    return Failure("not_found", "flows.edit.not_wired", node=mention(source), port=port, id=quote(target))
