"""Checks the entities, areas and actions that a change names against Home Assistant itself."""

import json
import re
from collections.abc import Collection, Iterator, Sequence

from flowhand.devices.home_assistant.house import House
from flowhand.flows.connectors.address import Address, address_in
from flowhand.flows.connectors.entity_actions import DOMAINS
from flowhand.flows.connectors.home_assistant import SCHEME, server_in
from flowhand.flows.connectors.spelling import named_by_end
from flowhand.flows.export import Node
from flowhand.flows.findings import Finding, Severity, mention, quote
from flowhand.flows.graph import Graph, id_of, records, text
from flowhand.flows.near_names import by_nearness
from flowhand.nodered.admin import NodeRed
from flowhand.nodered.home_assistant import read_cached
from flowhand.userjson import json_or_none

# Filled in when a message comes, from a template or the environment.
_COMPUTED = re.compile(r"\{\{|\$[{(]")
_MOST_OPTIONS = 12
# Their actions may take the entities of others.
_OF_ANY_DOMAIN = ("group", "script")

# What is named (`entity`, `area` or `action`), and its name.
Named = tuple[str, str]


async def entity_findings(nodered: NodeRed, before: Sequence[Node], after: Sequence[Node]) -> list[Finding]:
    """Only for what is new, so that an entity that has long been gone stops no other change."""
    if not any(node.get("type") == "server" for node in after):
        return []
    old, new, houses = Graph(before), Graph(after), dict[str, House | None]()
    findings: list[Finding] = []

    async def house_of(server: str, node: Node) -> House | None:
        if server not in houses:
            house = House.of(server, await read_cached(nodered, server))
            houses[server] = house if house.is_connected else None
            findings.extend([] if house.is_connected else [_finding(node, "unchecked", "warning")])
        return houses[server]

    for key, node in new.by_id.items():
        if not new.is_enabled(node):
            continue
        server, earlier = text(node, "server"), old.by_id.get(key, {})
        if new.by_id.get(server, {}).get("type") == "server":
            known = set(_named_in(earlier)) if text(earlier, "server") == server else set()
            named = [each for each in dict.fromkeys(_named_in(node)) if each not in known]
            if named and (house := await house_of(server, node)):
                findings += (fault for each in named for fault in _unknown(node, each, house))
                findings += _of_other_domains(node, house)
        elif (address := _address_of(node)) and (own := server_in(new)):
            sent = [each for each in _sent_to(key, new) if each not in _sent_to(key, old) or node != earlier]
            if sent or (address.path and node != earlier):
                findings += _unfit(node, address, sent, await house_of(id_of(own), node))
    return findings


def nearest(name: str, names: Collection[str]) -> str:
    """Of the same domain, unless another domain has that very name."""
    domain, _, own = name.rpartition(".")
    same = [each for each in names if each.partition(".")[2] == own]
    alike = [each for each in names if each.partition(".")[0] == domain]
    return ", ".join([*dict.fromkeys([*same, *by_nearness(name, alike or names)])][:3]) or "-"


def _named_in(node: Node) -> Iterator[Named]:
    entities = node.get("entities")
    given = [entities.get("entity") if isinstance(entities, dict) else entities, node.get("zones")]
    is_exact = node.get("entityIdType") not in ("regex", "substring")
    for kind, values in (
        ("entity", [*given, node.get("entity_id"), node.get("entityId") if is_exact else None]),
        ("area", [node.get("areaId")]),
    ):
        for value in (one for each in values for one in (each if isinstance(each, list) else [each])):
            if isinstance(value, str) and not _COMPUTED.search(value):
                yield from (
                    (kind, each) for each in map(str.strip, value.split(",")) if each not in ("", "all")
                )
    if node.get("type") == "api-call-service":
        action = text(node, "action") or f"{text(node, 'domain')}.{text(node, 'service')}"
        yield from [("action", action.lower())] * (action != "." and not _COMPUTED.search(action))


def _unknown(node: Node, named: Named, house: House) -> Iterator[Finding]:
    (kind, name), domain = named, text(node, "action").partition(".")[0]
    known: Collection[str] | None = {"entity": house.things, "area": house.areas, "action": house.actions}[
        kind
    ]
    if known is not None and name not in known:
        yield _finding(node, f"unknown_{kind}", name=quote(name), nearest=nearest(name.lower(), known))
    elif kind == "area" and known and domain in DOMAINS and not house.in_area(domain, name):
        yield _finding(node, "empty_area", "warning", name=quote(name), domain=domain)


def _of_other_domains(node: Node, house: House) -> Iterator[Finding]:
    """Home Assistant runs `light.turn_on` for a switch with no error, and does nothing."""
    domain, _, service = (action := text(node, "action").lower()).partition(".")
    if action not in house.actions or domain not in DOMAINS or domain in _OF_ANY_DOMAIN:
        return
    for kind, name in _named_in(node):
        if kind == "entity" and (thing := house.things.get(name)) and thing.domain not in (domain, "group"):
            own = [each for each in house.actions if each.partition(".")[0] == thing.domain]
            found = ", ".join(by_nearness(f"{thing.domain}.{service}", own)[:3]) or "-"
            yield _finding(node, "other_domain", action=quote(action), name=quote(name), nearest=found)


def _address_of(node: Node) -> Address | None:
    address = address_in(named_by_end(node))
    return address if address and address.scheme == SCHEME else None


def _sent_to(key: str, graph: Graph) -> list[object]:
    """The fixed messages that are wired straight into a node."""
    feeders = (graph.by_id.get(wire.source, {}) for wire in graph.incoming(key))
    rules = (rule for each in feeders if each.get("type") == "change" for rule in records(each, "rules")[-1:])
    return [
        rule.get("to") if rule["tot"] == "str" else json_or_none(str(rule.get("to")))
        for rule in rules
        if rule.get("p") == "payload" and rule.get("tot") in ("str", "num", "bool", "json")
    ]


def _unfit(node: Node, address: Address, sent: list[object], house: House | None) -> Iterator[Finding]:
    thing = house.things.get(address.head.lower()) if house else None
    if address.path:
        if thing and address.path not in thing.attributes:  # Some are there only while it is on.
            found = nearest(address.path, thing.attributes)
            yield _finding(node, "unknown_attribute", "warning", name=quote(address.path), nearest=found)
        return
    if (
        not (actions := DOMAINS.get(re.split(r"[.,]", address.head)[0].lower()))
        or "action" in address.options
    ):
        return
    options = thing.options if thing and actions.text else []
    for message in sent:
        chosen = actions.for_message(message)
        is_text = chosen and actions.text and chosen[0] == actions.text[0] and not isinstance(message, dict)
        if not chosen or (is_text and options and str(message).strip() not in options):
            shown = quote(json.dumps(message, ensure_ascii=False))
            takes = ", ".join(map(quote, [*actions.examples, *options[:_MOST_OPTIONS]]))
            yield _finding(
                node, "unfit_message", address=quote(address.text), message=shown, list=takes or "on"
            )


def _finding(node: Node, code: str, severity: Severity = "error", /, **values: object) -> Finding:
    key = "home.unfit" if code == "unfit_message" else f"home.check.{code}"
    return Finding(severity, f"ha_{code}", id_of(node), mention(node), key, values)
