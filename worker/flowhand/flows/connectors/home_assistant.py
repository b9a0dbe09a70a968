"""Home Assistant's entities, through node-red-contrib-home-assistant-websocket."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from flowhand.flows.connectors.address import Address, address_in, written
from flowhand.flows.connectors.connector import Connector
from flowhand.flows.connectors.entity_actions import DOMAINS, TARGET_KEYS, Actions, action_of
from flowhand.flows.connectors.site import Site
from flowhand.flows.export import Node
from flowhand.flows.graph import Graph, id_of, text
from flowhand.flows.sketch.scripts import js, script

if TYPE_CHECKING:
    from flowhand.flows.words.phrasing import Say

SCHEME = "ha"
ENTITY_ID = re.compile(r"[a-z][a-z0-9_]*\.[a-z0-9_]+")
# Their state is the time of the last press.
PRESSED = ("button", "input_button", "event")
# Doing these hours late could let somebody in, or start something that nobody expects any more.
_NOT_LATE = ("lock", "cover", "button", "input_button", "script", "siren", "alarm_control_panel")

# A node's `version` names the form of its properties. Without one, the package's migrations wreck it.
_SERVER: Node = {"type": "server", "name": "Home Assistant", "version": 6, "addon": False}
_NO_WAIT = {"for": "0", "forType": "num", "forUnits": "minutes"}
_VALUE = """
    const state = msg.data.new_state ?? msg.data, before = msg.data.old_state;
    const value = valueOf(state), last = context.get("last");
    const isFirst = before === undefined || before?.last_updated === state.last_updated;
    if (!isFirst && before && RED.util.compareObjects(valueOf(before), value)) return null;
    if (value !== "unavailable") context.set("last", value);
    // An entity that comes back with its old value has done nothing.
    const isBack = !before || valueOf(before) === "unavailable";
    const isOld = last === undefined || RED.util.compareObjects(last, value);
    return { payload: value, retain: isFirst || (isBack && isOld) };
    function valueOf(entity) {
        const found = known(%s) ?? "unavailable";
        const isNumber = typeof found === "string" && /^-?(0|[1-9]\\d{0,14})(\\.\\d+)?$/.test(found);
        return isNumber ? Number(found) : found;
    }"""
_PRESS = """
    const { old_state: before, new_state: now } = msg.data;
    if (!before || before.state === "unavailable" || known(now.state) === undefined) return null;
    return { payload: now.attributes.event_type ?? "pressed" };"""


@dataclass(frozen=True)
class Target:
    """What an address that is sent to names."""

    # It is empty for an action that takes no target.
    domain: str
    entities: tuple[str, ...]
    area: str
    action: str

    @classmethod
    def at(cls, address: Address) -> "Target":
        head, area, action = (
            each.strip().lower()
            for each in (address.head, *(address.options.get(name, "") for name in ("area", "action")))
        )
        entities = () if area or not head else tuple(dict.fromkeys(map(str.strip, head.split(","))))
        domains = {each.partition(".")[0] for each in entities} or {head}
        is_area = re.fullmatch(r"\w+", head, re.ASCII) and re.fullmatch(r"[\w ]+", area)
        is_named = is_area if area else (entities or action) and len(domains) == 1
        if address.path or not is_named or not all(map(ENTITY_ID.fullmatch, filter(None, [action]))):
            raise address.refused("ha.bad_target")
        if not all(map(ENTITY_ID.fullmatch, entities)):
            raise address.refused("ha.bad_target")
        if not action and not domains <= DOMAINS.keys():
            raise address.refused("ha.only_reports")
        return cls(domains.pop(), entities, area.replace(" ", "_"), action)


def source_at(topic: str, field: str) -> dict[str, str]:
    """A state has no fields: a sensor's is the value itself, and of another entity an attribute is meant."""
    address = address_in(topic)
    if not (field and address and address.scheme == SCHEME and not address.path):
        return {"topic": topic} | ({"field": field} if field else {})
    domain = address.head.partition(".")[0]
    if field == "state" or (domain.endswith("sensor") and field in address.head):
        return {"topic": topic}
    is_measured = domain == "climate" and field in ("temperature", "humidity")
    return {"topic": written(SCHEME, address.head, "current_" * is_measured + field)}


def server_in(graph: Graph) -> Node | None:
    """Of several, the one that most nodes use."""
    servers = graph.enabled_configs("server")
    uses = Counter(text(node, "server") for node in graph.nodes) if len(servers) > 1 else Counter()
    return max(servers, key=lambda node: uses[id_of(node)], default=None)


def server_for(site: Site) -> str:
    """The id of the user's own config node, or of an empty one that the user is told to fill in."""
    site.require("api-call-service")
    if own := server_in(site.deployed):
        return id_of(own)
    site.notes.append(lambda say: say("ha.no_server"))
    return site.config(_SERVER, lambda _: True)


def action_node(
    server: str,
    action: str,
    data: str = "",
    *,
    entities: Sequence[str] = (),
    area: str = "",
    queue: str = "none",
) -> Node:
    """`data` is JSONata. `queue` says what waits while Home Assistant is away: `none`, `last` or `all`."""
    return {
        "type": "api-call-service",
        "server": server,
        "version": 7,
        "action": action,
        **{name: [] for name in ("floorId", "deviceId", "labelId", "outputProperties")},
        "areaId": [area] if area else [],
        "entityId": list(entities),
        "data": data,
        "dataType": "jsonata",
        "mergeContext": "",
        "queue": queue,
        "blockInputOverrides": True,
    }


def _listen(address: Address, site: Site) -> list[Node]:
    entity, attribute = address.head.strip().lower(), address.path.strip()
    if address.options or not ENTITY_ID.fullmatch(entity):
        raise address.refused("ha.bad_source")
    server, is_press = server_for(site), entity.partition(".")[0] in PRESSED and not attribute
    changes = {
        "type": "server-state-changed",
        "server": server,
        "version": 6,
        "entities": {"entity": [entity], "substring": [], "regex": []},
        "outputInitially": not is_press,
        "outputOnlyOnStateChange": not attribute,
        "stateType": "str",
        "ifState": "",
        "ifStateType": "str",
        "ifStateOperator": "is",
        "outputProperties": _as_data("eventData"),
        "outputs": 1,
    } | _NO_WAIT
    if is_press:
        return [changes, script("passes on a press.", _PRESS)]
    read = f"entity.attributes[{js(attribute)}]" if attribute else "entity.state"
    value = script("passes on a new value. One that is only repeated is retained.", _VALUE % read)
    return [*_after_reconnecting(server, entity), changes, value]


def _after_reconnecting(server: str, entity: str) -> list[Node]:
    """The package tells of no change that happened while it was not connected."""
    events = {"type": "server-events", "server": server, "version": 3, "eventType": "home_assistant_client"}
    ready = {"type": "switch", "property": "payload", "propertyType": "msg", "outputs": 1}
    current = {
        "type": "api-current-state",
        "server": server,
        "version": 3,
        "entity_id": entity,
        "state_type": "str",
        "halt_if": "",
        "halt_if_type": "str",
        "halt_if_compare": "is",
        "blockInputOverrides": True,
        "outputProperties": _as_data("entity"),
        "outputs": 1,
    }
    return [
        events | {"eventData": "", "waitForRunning": True, "outputProperties": [], "shared": "ha-client"},
        ready | {"rules": [{"t": "eq", "v": "ready", "vt": "str"}], "shared": "ha-ready"},
        current | _NO_WAIT | {"skips": 1},
    ]


def _as_data(kind: str) -> list[Node]:
    return [{"property": "data", "propertyType": "msg", "value": "", "valueType": kind}]


def _send(address: Address, site: Site) -> list[Node]:
    target, server = Target.at(address), server_for(site)
    waits = site.has_timers or target.domain not in _NOT_LATE
    site.notes += [lambda say: say("ha.waits")] * waits
    node = action_node(
        server,
        target.action or action_of(target.domain, "{{service}}"),
        "payload",
        entities=target.entities,
        area=target.area,
        queue="none" if not waits else "last" if target.domain else "all",
    )
    chooser = _choosing(Actions(data="-") if target.action else DOMAINS[target.domain], target.action)
    # One node for a target, so that only its latest command waits.
    key = "-".join(["ha", target.action, target.domain, target.area, *target.entities])
    return [chooser | {"shared": f"{key}-choice"}, node | {"shared": key}]


def _choosing(actions: Actions, explicit: str) -> Node:
    """Does what `Actions.for_message` does. Nothing else of the message gets to the action node."""

    def sent(service: str, data: str = "{}") -> str:
        return f"return {{ {'' if explicit else f'service: {js(service)}, '}payload: {data} }};"

    code = ["const value = known(msg.payload);", "if (value === undefined) return null;"]
    if actions.data:
        code += [
            'if (typeof value === "object" && !Array.isArray(value) && !Buffer.isBuffer(value)) {',
            f"    const {{ {', '.join(TARGET_KEYS)}, ...data }} = value;",
            f"    {sent(actions.data, 'data')}",
            "}",
        ]
    if explicit:
        return script("makes a JSON object the action's data.", "\n".join([*code, sent("")]))
    if actions.number:
        service, name = actions.number
        number = "numberIn(value)" + f" / {actions.per}" * (actions.per != 1)
        code += [f"if (numberIn(value) !== undefined) {sent(service, f'{{ {name}: {number} }}')}"]
    if actions.words:
        code += [
            f"const services = new Map(Object.entries({js(actions.words)}));",
            "const service = services.get(String(value).trim().toLowerCase());",
            "if (service) return { service, payload: {} };",
        ]
    if actions.text:
        service, name = actions.text
        code += [f'if (typeof value !== "object") {sent(service, f"{{ {name}: String(value).trim() }}")}']
    if actions.pulse:
        code += [f"if (isOn(value) !== false) {sent(actions.pulse)}"]
    else:
        code += ['node.warn("No action fits the message " + JSON.stringify(value).slice(0, 80));']
    return script("chooses the action that the message stands for.", "\n".join(code))


def _name(address: Address, say: "Say") -> str:
    area, action = address.options.get("area"), address.options.get("action")
    place = say.listed([say.exact(each.strip()) for each in address.head.split(",")]) if address.head else ""
    if area:
        place = say("ha.area", domain=place, area=say.exact(area))
    elif address.path:
        place = say("ha.attribute", attribute=say.exact(address.path), entity=place)
    elif address.head == "zone.home":
        place = say("ha.at_home", entity=place)
    if action:
        place = say("ha.action_on" if place else "ha.action", action=say.exact(action), target=place)
    return say("ha.place", place=place)


HOME_ASSISTANT = Connector(
    SCHEME,
    "ha://light.hall[/attribute] is a Home Assistant entity; send it on, off, toggle, open, close, lock, a "
    "number, an option or JSON data. Targets too: ha://light?area=kitchen, ha://[entity]?action=domain.name",
    ("area", "action"),
    _name,
    _listen,
    _send,
)
