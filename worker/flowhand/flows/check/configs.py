"""Config nodes: the references to them, and those that must be alone of their kind."""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence

from flowhand.flows.check.survey import Survey
from flowhand.flows.cycles import cycles
from flowhand.flows.env import variable_in
from flowhand.flows.export import Node
from flowhand.flows.findings import Finding, mention
from flowhand.flows.graph import as_id, home_of, id_of, is_config, text
from flowhand.flows.mqtt import address_of
from flowhand.flows.palette import NodeType, Reference

# What the editor leaves in a config field where nothing was chosen.
_UNSET = ("", "_ADD_")
# Old ids are two hexadecimal numbers with a dot between them.
_ADDRESS = re.compile(r"localhost$|.*[/@]|.*:\d+$|[^.]*\.[^.]*\.|[^.]*\.[a-f]*[g-z][a-z]*$", re.IGNORECASE)


def check(survey: Survey) -> None:
    for node in survey.nodes:
        if kind := survey.palette.of(node):
            for name, reference in kind.references.items():
                _reference(survey, node, kind, name, reference)
    for node in survey.of_type("websocket in", "websocket out"):
        if not node.get("server") and not node.get("client"):
            survey.loose_end(node, "missing_config.unset", property="server", type="websocket-listener")
    _circles(survey)
    _clashes(survey, "mqtt-broker", "duplicate_client_id", _client)
    _clashes(survey, "ui-base", "duplicate_ui_base", lambda node: True)
    _clashes(survey, "ui-page", "duplicate_page_path", lambda node: text(node, "path").strip("/ ").lower())
    _clashes(survey, "http in", "duplicate_endpoint", _endpoint)


def _reference(survey: Survey, node: Node, kind: NodeType, name: str, reference: Reference) -> None:
    value, wanted = node.get(name), {"property": name, "type": reference.type}
    if not value or value in _UNSET:
        if reference.required:
            survey.loose_end(node, "missing_config.unset", **wanted)
        return
    key = as_id(value)
    target = survey.graph.by_id.get(key)
    if target is None:
        if variable_in(key) or isinstance(value, list):
            return
        if isinstance(value, dict) or _ADDRESS.match(key):
            survey.error(node, "bad_config", **wanted)
        else:
            (survey.loose_end if reference.required else survey.warning)(node, "missing_config", **wanted)
    elif target.get("type") != reference.type:
        report = survey.error if kind.is_stock else survey.warning
        report(node, "bad_config.wrong_type", other=target, **wanted)
    elif target.get("d") is True and node.get("d") is not True:
        survey.loose_end(node, "missing_config.disabled", other=target)


def _circles(survey: Survey) -> None:
    """The runtime takes any property that equals a config node's id for a dependency on it, even `name`."""
    configs = {
        key: node for key, node in survey.graph.by_id.items() if is_config(node) and node.get("d") is not True
    }
    needs = {
        key: {
            value: name
            for name, value in node.items()
            if name != "id"
            and isinstance(value, str)
            and value in configs
            and home_of(configs[value]) == home_of(node)
        }
        for key, node in configs.items()
    }
    for cycle in cycles({key: list(found) for key, found in needs.items()}):
        members = set(cycle)
        if key := next((key for key in cycle if key in survey.own.by_id), None):
            name = next(name for target, name in needs[key].items() if target in members)
            survey.error(configs[key], "circular_config", property=name)


def _clashes(survey: Survey, kind: str, code: str, claim_of: Callable[[Node], Hashable]) -> None:
    if not survey.of_type(kind):
        return
    first: dict[Hashable, Node] = {}
    # The deployed nodes come first, so the newcomer gets the finding.
    for key, node in survey.graph.by_id.items():
        if node.get("type") == kind and survey.graph.is_enabled(node) and (claim := claim_of(node)):
            holder = first.setdefault(claim, node)
            if holder is not node and key in survey.own.by_id:
                survey.loose_end(node, code, other=holder)


def second_connections(before: Sequence[Node], after: Sequence[Node]) -> Iterator[Finding]:
    """A broker config that a change adds beside one for the same server, whose login it does not get."""
    old = {id_of(node): node for node in before if node.get("type") == "mqtt-broker"}
    servers = {address_of(node): node for node in old.values()}
    for node in after:
        if node.get("type") == "mqtt-broker" and id_of(node) not in old and address_of(node) in servers:
            values = {"other": mention(servers[address_of(node)])}
            yield Finding(
                "warning", "second_connection", id_of(node), mention(node), "flows.second_connection", values
            )


def _client(broker: Node) -> Hashable:
    client_id = text(broker, "clientid")
    return client_id and not variable_in(client_id) and (address_of(broker), client_id)


def _endpoint(node: Node) -> Hashable:
    url = text(node, "url")
    return url and not variable_in(url) and (text(node, "method").lower(), url.strip("/").lower())
