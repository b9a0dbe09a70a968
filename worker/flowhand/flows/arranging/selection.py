"""The nodes that a rearrangement is about."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count

from flowhand.errors import Failure
from flowhand.flows.cycles import finishing_order, reachable
from flowhand.flows.export import Node
from flowhand.flows.findings import mention, quote
from flowhand.flows.graph import Graph, home_of, id_of, is_placed, title_of
from flowhand.flows.groups import group_of, groups_around, in_group, is_group
from flowhand.flows.short_ids import full_id


@dataclass(frozen=True)
class Selection:
    graph: Graph
    home: str
    # In the file's order, with all that is inside a selected group.
    nodes: Mapping[str, Node]

    @classmethod
    def of(cls, graph: Graph, home: str, ids: Iterable[str], *, whole_groups: bool = True) -> "Selection":
        """With `whole_groups`, a group whose members are all selected is selected too."""
        own = {id_of(node): node for node in graph.members(home)}
        inside: dict[str, list[str]] = {key: [] for key, node in own.items() if is_group(node)}
        for key, node in own.items():
            inside.get(group_of(node), []).append(key)
        keys = [full_id(each, own, graph.by_id) for each in ids]
        for key in keys:
            if key not in graph.by_id:
                raise Failure("not_found", "flows.edit.no_node", id=quote(key))
            if key not in own or not (is_placed(own[key]) or key in inside):
                raise Failure("invalid_request", "flows.edit.outside", node=mention(graph.by_id[key]))
        chosen = set(reachable(keys, lambda key: inside.get(key, ())))
        for key in finishing_order(inside) if whole_groups else ():
            if inside.get(key) and chosen.issuperset(inside[key]):
                chosen.add(key)
        return cls(graph, home, {key: node for key, node in own.items() if key in chosen})

    @property
    def outermost(self) -> list[Node]:
        return [node for node in self.nodes.values() if group_of(node) not in self.nodes]

    @property
    def rest(self) -> list[Node]:
        return [node for node in self.graph.members(self.home) if id_of(node) not in self.nodes]

    @property
    def common_group(self) -> str:
        """The innermost group that holds it all, or ""."""
        chains = [list(map(id_of, groups_around(node, self.graph))) for node in self.outermost]
        return next((key for own in chains[:1] for key in own if all(key in each for each in chains)), "")

    def lifted(self, node: Node) -> Node:
        """A selected node, out of any group that stays behind."""
        return node if group_of(node) in self.nodes else in_group(node, "")

    def require_on_tab(self) -> None:
        if self.home not in self.graph.tabs:
            raise Failure("invalid_request", "arranging.not_a_tab", node=mention(self.graph.by_id[self.home]))

    def shared_configs(self) -> dict[str, Node]:
        """The tab's own config nodes that it uses, made available to every flow."""
        return {
            id_of(config): {name: value for name, value in config.items() if name != "z"}
            for config in self.graph.configs_behind(self.nodes.values())
            if home_of(config) == self.home
        }


def free_name(wanted: str, others: Iterable[Node]) -> str:
    """With a number after it if one of the others has it."""
    taken = set(map(title_of, others))
    return next(name for name in chain([wanted], (f"{wanted} {at}" for at in count(2))) if name not in taken)


def replacing(nodes: Sequence[Node], made: Mapping[str, Node]) -> list[Node]:
    """The order stays, since nodes start in it."""
    return [made.get(id_of(node), node) for node in nodes]
