"""Wires, ports, links and scopes."""

from flowhand.flows.check.survey import Survey
from flowhand.flows.cycles import reachable
from flowhand.flows.export import Node
from flowhand.flows.graph import as_id, home_of, id_of, ids_in, is_config, links_of, ports_of, records, text
from flowhand.flows.ports import has_input, output_count

_UNWIRABLE = ("tab", "subflow", "group", "comment")
# The editor draws no input on these, but the runtime hands them a wired message all the same.
_TAKE_MESSAGES = ("inject", "link in")


def check(survey: Survey) -> None:
    for node in survey.nodes:
        if node.get("wires") is not None:
            _wires(survey, node)
    for node in survey.of_type("link out", "link call"):
        _links(survey, node)
    for node in survey.of_type("catch", "status", "complete"):
        _scope(survey, node)
    for subflow in survey.of_type("subflow"):
        _subflow_ports(survey, subflow)
    _unanswered_requests(survey)
    _stray_actions(survey)


def _wires(survey: Survey, node: Node) -> None:
    wires = node["wires"]
    if not isinstance(wires, list) or not all(
        isinstance(port, list) and all(map(as_id, port)) for port in wires
    ):
        survey.error(node, "bad_wires")
        return
    ports = ports_of(node)
    used = max((number for number, targets in enumerate(ports, 1) if targets), default=0)
    outputs = output_count(node, survey.palette, survey.graph)
    if outputs is not None and used > outputs:
        kind = survey.palette.of(node)
        # Another version of a contributed node may have other ports.
        report = survey.error if kind is None or kind.is_stock else survey.loose_end
        report(node, "extra_wires", used=used, outputs=outputs)
    for targets in ports:
        for target in targets:
            _wire(survey, node, target)


def _wire(survey: Survey, node: Node, target_id: str) -> None:
    target = survey.graph.by_id.get(target_id)
    if target is None:
        survey.loose_end(node, "missing_target", target=target_id)
        return
    kind = survey.palette.of(target)
    if target.get("type") in _UNWIRABLE or (kind and kind.is_config):
        survey.error(node, "no_input", other=target)
    elif not has_input(target, survey.palette, survey.graph):
        report = survey.warning if target.get("type") in _TAKE_MESSAGES else survey.loose_end
        report(node, "no_input", other=target)
    elif home_of(target) != home_of(node) and home_of(target) and home_of(node):
        survey.loose_end(node, "wire_across_tabs", other=target)


def _links(survey: Survey, node: Node) -> None:
    if node.get("mode") == "return" or node.get("linkType") == "dynamic":
        return
    graph = survey.graph
    targets = [wire.target for wire in graph.outgoing(id_of(node)) if wire.link]
    reaches_one = any(graph.by_id.get(target, {}).get("type") == "link in" for target in targets)
    report = survey.warning if reaches_one else survey.loose_end
    if not targets and node["type"] == "link call":
        report(node, "missing_link.none")
    for key in links_of(node):
        target = graph.by_id.get(key)
        if target is None:
            report(node, "missing_link", target=key)
        elif target.get("type") != "link in":
            report(node, "missing_link.wrong_type", other=target)
        elif key not in survey.own.by_id and id_of(node) not in survey.deployed.by_id:
            survey.warning(node, "outside_link", other=target)


def _scope(survey: Survey, node: Node) -> None:
    scope = ids_in(node.get("scope"))
    # These nodes hear only their own tab.
    lost = [
        key for key in scope if home_of(survey.graph.by_id.get(key, {"z": "?"})) not in (home_of(node), "")
    ]
    if lost:
        report = survey.loose_end if len(lost) == len(scope) else survey.warning
        report(node, "missing_scope", target=lost[0])
    elif not scope and node["type"] == "complete":
        survey.warning(node, "missing_scope.none")


def _subflow_ports(survey: Survey, subflow: Node) -> None:
    for port in (*records(subflow, "in"), *records(subflow, "out")):
        for wire in records(port, "wires"):
            if id_of(wire) not in survey.graph.by_id:
                survey.loose_end(subflow, "missing_target", target=id_of(wire))


def _unanswered_requests(survey: Survey) -> None:
    """Walks back from whatever may answer, which includes any code and any contributed node."""
    requests = survey.of_type("http in")
    if not requests:
        return
    graph = survey.graph
    answering = (key for key, node in graph.by_id.items() if _may_answer(survey, node))
    answered = set(reachable(answering, lambda key: (wire.source for wire in graph.incoming(key))))
    for node in requests:
        if id_of(node) not in answered and home_of(node) not in graph.subflows:
            survey.warning(node, "no_response")


def _stray_actions(survey: Survey) -> None:
    """An `mqtt out` takes a message with `msg.action` for an order to itself, and publishes nothing."""
    graph = survey.graph
    for node in survey.of_type("change", "function"):
        targets = (graph.by_id.get(key, {}) for port in ports_of(node)[:1] for key in port)
        publisher = next((target for target in targets if target.get("type") == "mqtt out"), None)
        if publisher and _action_set(survey, node) not in ("", "connect", "disconnect"):
            survey.loose_end(node, "stray_action", other=publisher)


def _action_set(survey: Survey, node: Node) -> str:
    if "action" in text(node, "func"):
        return survey.script(node["func"]).text_set("action")
    rules = [
        rule for rule in records(node, "rules") if (rule.get("p"), rule.get("pt", "msg")) == ("action", "msg")
    ]
    return next(
        (
            text(rule, "to")
            for rule in rules[-1:]
            if (rule.get("t"), rule.get("tot", "str")) == ("set", "str")
        ),
        "",
    )


def _may_answer(survey: Survey, node: Node) -> bool:
    kind = survey.palette.of(node)
    if kind is None or not kind.is_stock:
        return not is_config(node)
    return kind.name == "http response" or ".res" in text(node, "func")
