"""Which of an export's config nodes a deployed one can stand in for, with its login and its connection."""

import json
from collections.abc import Mapping

from flowhand.flows.cycles import finishing_order
from flowhand.flows.export import Node
from flowhand.flows.fresh import is_config_node
from flowhand.flows.graph import Graph, as_id, home_of, id_of, same, text
from flowhand.flows.mqtt import address_of, carries_chat, protocol_of, transport_of
from flowhand.flows.palette import Palette
from flowhand.redaction import has_placeholder

_NEW = "\0"
# A Node-RED has one of each.
_SINGLE = ("ui-base", "ui_base")
_NOT_SETTINGS = ("id", "z", "x", "y", "_users", "credentials")
# What the runtime takes for a broker's setting that is absent or empty.
_BROKER_DEFAULTS: Node = {"autoConnect": True, "cleansession": True, "autoUnsubscribe": True, "keepalive": 60}
_BROKER_DEFAULTS |= {"sessionExpiry": 0, "verifyservercert": False}
# An export that leaves these at their defaults gets the same messages whatever they are.
_BROKER_WISHES = (
    *("clientid", "keepalive", "autoUnsubscribe", "userProps", "sessionExpiry"),
    *("topicAliasMaximum", "maximumPacketSize", "receiveMaximum"),
)
_ANNOUNCEMENT_DEFAULTS: Node = {"Topic": "", "Payload": "", "Qos": 0, "Retain": False, "Msg": {}}
# Settings of MQTT nodes that lie idle until their broker speaks MQTT 5.
_IDLE_BEFORE_5 = ("nl", "rh", "respTopic", "contentType", "userProps", "correl", "expiry")


def reused_configs(source: Graph, running: Graph, palette: Palette) -> dict[str, str]:
    """The deployed node's id for each of the export's that need not be added."""
    configs = {key: node for key, node in source.by_id.items() if is_config_node(node, palette)}
    # One that is not reused gets a new id, so it differs even from a deployed one that has its old id.
    reused = dict.fromkeys(configs, _NEW)
    # A page can be compared only once its base has been.
    for key in finishing_order({key: list(map(id_of, source.configs_of(configs[key]))) for key in configs}):
        wanted = source.by_id[key]
        if _depends_on_its_home(wanted, source):
            continue
        peers = [
            peer
            for peer in running.members("")
            if peer.get("type") == wanted.get("type") and _will_do(peer, wanted, source, reused)
        ]
        if peers:
            reused[key] = id_of(max(peers, key=lambda peer: _closeness(peer, wanted, running)))
    return {key: found for key, found in reused.items() if found != _NEW}


def _depends_on_its_home(config: Node, source: Graph) -> bool:
    """Its variables may be its tab's, or differ for each instance of its subflow."""
    home = source.by_id.get(home_of(config), {})
    has_variables = home.get("type") == "subflow" or home.get("env")
    return bool(has_variables) and any(mark in json.dumps(config) for mark in ('"${', '"$('))


def _closeness(peer: Node, wanted: Node, running: Graph) -> tuple[bool, ...]:
    return (
        id_of(peer) == id_of(wanted),
        bool(wanted.get("name")) and peer.get("name") == wanted["name"],
        not carries_chat(peer, running),
        protocol_of(peer) == protocol_of(wanted),
    )


def _will_do(deployed: Node, wanted: Node, source: Graph, reused: Mapping[str, str]) -> bool:
    itself, kind = id_of(deployed) == id_of(wanted), text(wanted, "type")
    if bool(deployed.get("d")) != bool(wanted.get("d")):
        return False
    # A dashboard's page or group is a place, and stays the same one when it is moved or restyled.
    if kind in _SINGLE or (itself and kind.startswith(("ui-", "ui_"))):
        return True
    if kind == "mqtt-broker":
        return _speaks_for(deployed, wanted, source) and _connects_alike(deployed, wanted, reused)
    return all(
        _equal(reused.get(as_id(value), value), deployed.get(name)) or has_placeholder(value)
        for name, value in wanted.items()
        if name not in _NOT_SETTINGS and not (itself and name in ("name", "info"))
    )


def _speaks_for(deployed: Node, wanted: Node, source: Graph) -> bool:
    """MQTT 5 does all that 3.1.1 does, and a draft that names no version takes any."""
    if protocol_of(deployed) == protocol_of(wanted):
        return True
    users = (node for node in source.nodes if node.get("broker") == id_of(wanted))
    idle = any(node.get(name) not in (None, "", 0, "0", "false") for node in users for name in _IDLE_BEFORE_5)
    stated = "protocolVersion" in wanted or "compatmode" in wanted
    return not stated or ((protocol_of(wanted), protocol_of(deployed)) == (4, 5) and not idle)


def _connects_alike(deployed: Node, wanted: Node, reused: Mapping[str, str]) -> bool:
    def agree(name: str) -> bool:
        value = _setting(wanted, name)
        return _equal(value, _setting(deployed, name)) or has_placeholder(value)

    wishes = [name for name in _BROKER_WISHES if not _equal(_setting(wanted, name), _setting({}, name))]
    names = ["autoConnect", *wishes, *wanted.keys() & {"cleansession"}]
    is_draft = "usetls" not in wanted and "://" not in text(wanted, "broker")
    if wanted.get("usetls"):
        tls = as_id(wanted.get("tls"))
        if "tls" in wanted and reused.get(tls, tls) != as_id(deployed.get("tls")):
            return False
        names += wanted.keys() & {"verifyservercert"} if not tls else ()
    return (
        address_of(deployed) == address_of(wanted)
        and (is_draft or transport_of(deployed) == transport_of(wanted))
        and all(map(agree, names))
        and all(_announces_alike(deployed, wanted, when) for when in ("birth", "close", "will"))
    )


def _announces_alike(deployed: Node, wanted: Node, when: str) -> bool:
    return not wanted.get(f"{when}Topic") or all(
        _equal(wanted.get(when + part) or default, deployed.get(when + part) or default)
        for part, default in _ANNOUNCEMENT_DEFAULTS.items()
    )


def _setting(broker: Node, name: str) -> object:
    return _BROKER_DEFAULTS.get(name, "") if broker.get(name) in (None, "") else broker[name]


def _equal(first: object, second: object) -> bool:
    """The editor's forms save a number or a boolean as text."""
    return same(_as_text(first), _as_text(second))


def _as_text(value: object) -> object:
    if value is None:
        return ""
    return json.dumps(value) if isinstance(value, bool | int | float) else value
