"""Makes a node that a model or a user wrote ready to run: an id, defaults, and no secrets."""

import re
import secrets
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import dataclass

from flowhand.flows.export import Node
from flowhand.flows.graph import (
    Graph,
    id_of,
    is_config,
    is_placed,
    items,
    records,
    subflow_of,
    text,
    title_of,
)
from flowhand.flows.palette import NodeType, Palette
from flowhand.flows.ports import output_count
from flowhand.flows.property_forms import in_form

_EDITORS_ID = re.compile(r"[0-9a-f]{16}|[0-9a-f]{1,8}\.[0-9a-f]{1,8}")
# The editor's samples. Filling one in would hide that the node says nothing.
_SAMPLES = {"function": ("func",), "switch": ("rules",), "change": ("rules",), "template": ("template",)}
# The editor's form turns these into booleans. To the runtime the text "false" is true.
_CHECKBOXES = ("extend", "overrideDelay", "accumulate")
# An editor that did not know these settings meant the runtime's default, which is not today's editor's.
_NEWER_SETTINGS = ("datatype", "spec", "protocolVersion", "useparts")
# An export names the files that were uploaded to a TLS config, and leaves out their content.
_UPLOADS = {"certname": "certdata", "keyname": "keydata", "caname": "cadata", "p12name": "p12data"}


@dataclass(frozen=True)
class Need:
    """Credentials to enter in the editor. Until then the node and its users are disabled."""

    node: Node
    credentials: tuple[str, ...]
    users: tuple[str, ...] = ()

    def to_json(self) -> dict[str, object]:
        return {
            "nodeId": id_of(self.node),
            "type": text(self.node, "type"),
            "name": title_of(self.node),
            "credentials": list(self.credentials),
            "disabled": [id_of(self.node), *self.users],
        }


def new_id() -> str:
    return secrets.token_hex(8)


def is_editors_id(node_id: str) -> bool:
    return _EDITORS_ID.fullmatch(node_id) is not None


def is_exported(node: Node, palette: Palette) -> bool:
    """Whether it looks as if an editor saved it. Only Node-RED 1's, with dots in ids, left out `version`."""
    kind = palette.of(node)
    if kind and "version" in kind.defaults and "version" not in node and "." not in id_of(node):
        return False
    return is_editors_id(id_of(node)) and (is_placed(node) or is_config_node(node, palette))


def is_config_node(node: Node, palette: Palette) -> bool:
    kind = palette.of(node)
    if kind and kind.category:
        return kind.is_config
    return is_config(node) and not text(node, "type").startswith(("subflow:", "junction"))


def completed(node: Node, palette: Palette, graph: Graph) -> Node:
    """A copy with the gaps filled in. `graph` has the subflows and config nodes that it may use."""
    kind = palette.of(node)
    missing = {name: value for name, value in _defaults(node, palette).items() if name not in node}
    # A package with no versions may once have had other forms, and still read them.
    is_old = is_exported(node, palette) and "version" not in node
    full = node if is_old else in_form(node, missing, kind)
    full = full | {name: value for name, value in missing.items() if name not in full}
    for name, reference in kind.references.items() if kind else ():
        # A widget gets a group of its own tab's, in flows/dashboards.py.
        if reference.required and not full.get(name) and reference.type != "ui-group":
            shared = [config for config in graph.members("") if config.get("type") == reference.type]
            if len(shared) == 1:
                full[name] = id_of(shared[0])
    if is_config_node(node, palette):
        return {name: value for name, value in full.items() if name not in ("x", "y", "wires")}
    return with_all_ports(full, palette, graph)


def with_all_ports(node: Node, palette: Palette, graph: Graph) -> Node:
    wires = node.get("wires") or []
    if not isinstance(wires, list):
        return node
    missing = (output_count(node, palette, graph) or 0) - len(wires)
    return node | {"wires": [*wires, *([] for _ in range(missing))]}


def _defaults(node: Node, palette: Palette) -> Node:
    kind = palette.of(node)
    if kind is None:
        return {}
    defaults = deepcopy(dict(kind.defaults))
    if defaults.get("name") == "_DEFAULT_":
        defaults["name"] = ""
    if "outputs" in defaults:
        ports = items(node, "rules" if kind.name == "switch" else "wires")
        defaults["outputs"] = len(ports) or defaults["outputs"]
    exported = is_exported(node, palette)
    if not kind.is_stock:
        # A node from before its package had versions is migrated at start, unless it claims to be today's.
        if exported:
            defaults.pop("version", None)
        return defaults
    defaults |= {name: False for name in _CHECKBOXES if name in defaults}
    if kind.name == "inject" and "payload" in node:
        defaults["payloadType"] = _type_of(node["payload"])
    if "filenameType" in defaults and not node.get("filename"):
        del defaults["filenameType"]  # Without it the name comes from msg.filename.
    skipped = (*_SAMPLES.get(kind.name, ()), *(_NEWER_SETTINGS if exported else ()))
    return {name: value for name, value in defaults.items() if name not in skipped}


def _type_of(payload: object) -> str:
    # The runtime sends a value of any other type as it is.
    return "bool" if isinstance(payload, bool) else "num" if isinstance(payload, int | float) else "str"


def withhold_credentials(nodes: Iterable[Node], palette: Palette) -> list[Need]:
    """Changes new nodes in place. A given credential is masked or made up, and would become the password."""
    graph = Graph(nodes)
    wanted = {
        key: names for key, node in graph.by_id.items() if (names := _credentials(node, palette, graph))
    }
    users: dict[str, list[str]] = {key: [] for key in wanted}
    for key, node in graph.by_id.items():
        node.pop("credentials", None)
        # A subflow cannot be disabled, so its instances are, which use its default config nodes.
        defaults = {"env": _inherited(node, graph)}
        for config in graph.configs_behind([node, defaults]) if wanted and key not in graph.subflows else ():
            if id_of(config) in wanted and id_of(config) != key:
                users[id_of(config)].append(key)
    for key in (*wanted, *(user for found in users.values() for user in found)):
        node = graph.by_id[key]
        node["disabled" if node.get("type") == "tab" else "d"] = True
    return [Need(graph.by_id[key], names, tuple(users[key])) for key, names in wanted.items()]


def _inherited(node: Node, graph: Graph) -> list[Node]:
    """The variables that a subflow instance leaves at their defaults."""
    own = {text(variable, "name") for variable in records(node, "env")}
    defaults = records(graph.subflows.get(subflow_of(node), {}), "env")
    return [variable for variable in defaults if text(variable, "name") not in own]


def _credentials(node: Node, palette: Palette, graph: Graph) -> tuple[str, ...]:
    if node.get("type") == "subflow":
        return ()
    given, kind = node.get("credentials"), palette.of(node)
    names = [name.removeprefix("has_") for name in given if given[name]] if isinstance(given, dict) else []
    variables = (*_inherited(node, graph), *records(node, "env"))
    names += [text(variable, "name") for variable in variables if variable.get("type") == "cred"]
    if kind and kind.name == "tls-config" and node.get("certType") != "env":
        names += [data for name, data in _UPLOADS.items() if node.get(name)]
    if kind and kind.name == "http request" and node.get("authType"):
        names += ["password"] if node["authType"] == "bearer" else ["user", "password"]
    if kind and not kind.is_stock:
        names += login_of(node, kind)
    return tuple(dict.fromkeys(names))


def login_of(node: Node, kind: NodeType) -> Iterable[str]:
    """A contributed node's definition does not say when it goes without, so only these are known to."""
    match kind.name:
        case "OpcUa-Endpoint":
            return ("user", "password") if node.get("login") else ()
        case "influxdb":
            return ("token",) if node.get("influxdbVersion") == "2.0" else ()
        case "e-mail" | "e-mail in":
            return {"NONE": (), "XOAUTH2": ("userid",)}.get(text(node, "authtype"), ("userid", "password"))
        case "server" if node.get("addon") is True:  # Home Assistant's Supervisor gives it the token.
            return ()
    return kind.credentials
