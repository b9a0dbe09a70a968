"""Ids, types, tabs, positions and groups."""

from flowhand.errors import Failure
from flowhand.flows.check.survey import Survey
from flowhand.flows.cycles import cycles
from flowhand.flows.export import Node
from flowhand.flows.graph import CONTAINERS, as_id, home_of, id_of, ids_in, is_placed, subflow_of, text
from flowhand.flows.sketch.packages import remedy
from flowhand.redaction import Redactor, has_placeholder


def check(survey: Survey) -> None:
    _ids(survey)
    has_tabs = bool(survey.own.tabs)
    has_positions = any(map(is_placed, survey.nodes))
    for node in survey.nodes:
        _type(survey, node)
        _placeholders(survey, node)
        if node.get("type") not in CONTAINERS:
            _position(survey, node, has_positions)
            # Without a tab it is a selection, and goes wherever it is imported.
            if has_tabs:
                _home(survey, node)
    _groups(survey)
    _nested_subflows(survey)


def _ids(survey: Survey) -> None:
    for node in survey.own.nodes:
        if not id_of(node):
            survey.error(node, "missing_id")
        elif node != (last := survey.own.by_id[id_of(node)]):
            survey.error(last, "duplicate_id", other=node)


def _type(survey: Survey, node: Node) -> None:
    kind = text(node, "type")
    if not kind:
        survey.error(node, "missing_type")
    elif subflow_of(node):
        if subflow_of(node) not in survey.graph.subflows:
            survey.error(node, "missing_subflow")
    elif kind not in survey.palette:
        case, values = remedy(kind, survey.palette, survey.own)
        if survey.palette.live:
            survey.error(node, f"unknown_type{case}", type=kind, **values)
        elif case == ".known":
            survey.warning(node, "unknown_type.not_stock.known", type=kind, **values)
        else:
            survey.warning(node, "unknown_type.not_stock", type=kind)


def _placeholders(survey: Survey, node: Node) -> None:
    real = survey.deployed.by_id.get(id_of(node), {})
    for name, value in node.items():
        if name != "info" and has_placeholder(value) and not _can_restore(node, name, real):
            survey.error(node, "masked_secret", property=name)


def _can_restore(node: Node, name: str, real: Node) -> bool:
    try:
        Redactor().restore({name: node[name]}, real)
    except (Failure, RecursionError):
        return False
    return True


def _is_config(survey: Survey, node: Node) -> bool | None:
    kind = survey.palette.of(node)
    if kind and kind.category:
        return kind.is_config
    return False if "wires" in node or subflow_of(node) else None


def _position(survey: Survey, node: Node, has_positions: bool) -> None:
    config = _is_config(survey, node)
    if config and is_placed(node):
        survey.error(node, "placed_config")
    elif config is False and not is_placed(node):
        # With no position anywhere it is a draft, which is laid out when it is proposed.
        survey.report("error" if has_positions else "warning", node, "missing_position")


def _home(survey: Survey, node: Node) -> None:
    home = home_of(node)
    if not home and _is_config(survey, node) is False:
        survey.loose_end(node, "missing_tab.none")
    elif home and home not in survey.graph.tabs and home not in survey.graph.subflows:
        survey.loose_end(node, "missing_tab", tab=home)


def _groups(survey: Survey) -> None:
    groups = {id_of(group): group for group in survey.of_type("group")}
    for group in groups.values():
        if absent := [key for key in ids_in(group.get("nodes")) if key not in survey.own.by_id]:
            survey.warning(group, "broken_group.member", target=absent[0])
        parent = as_id(group.get("g"))
        if parent and home_of(survey.graph.by_id.get(parent, {"z": "?"})) != home_of(group):
            survey.loose_end(group, "broken_group.parent")
    for cycle in cycles({key: [as_id(group.get("g"))] for key, group in groups.items()}):
        survey.error(groups[cycle[0]], "broken_group.parent")


def _nested_subflows(survey: Survey) -> None:
    graph = survey.graph
    for cycle in cycles({key: list(map(subflow_of, graph.members(key))) for key in graph.subflows}):
        if own := [key for key in cycle if key in survey.own.by_id]:
            survey.error(graph.by_id[own[0]], "recursive_subflow")
