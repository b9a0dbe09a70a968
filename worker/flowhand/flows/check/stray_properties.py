"""Properties that a node's type lacks. Node-RED ignores them without a word, and the editor drops them."""

from collections.abc import Collection, Iterator, Sequence

from flowhand.flows.export import Node
from flowhand.flows.findings import Finding, Severity, mention, quote
from flowhand.flows.graph import Graph, id_of
from flowhand.flows.near_names import by_nearness, near
from flowhand.flows.palette import NodeType, Palette
from flowhand.protocol.spelling import fold

# The editor saves these for any node, or may as well.
_OF_ANY_NODE = {"id", "type", "z", "g", "d", "x", "y", "w", "h", "l", "wires", "credentials", "info", "icon"}
_OF_ANY_NODE |= {"name", "inputs", "outputs", "inputLabels", "outputLabels"}
# The runtime reads these, though the editor has no field for them.
_UNLISTED = {"mqtt-broker": ("url", "receiveMaximum", "topicAliasMaximum", "maximumPacketSize")}
_EMPTY: tuple[object, ...] = (None, "", [], {})
_MOST_LISTED = 15


def stray_properties(
    before: Sequence[Node], after: Sequence[Node], palette: Palette, exported: Collection[str] = ()
) -> list[Finding]:
    """Of what a change adds or sets, with the required properties that it leaves empty. It blocks.

    `exported` are the ids of nodes that an editor saved, perhaps with another version of their package.
    """
    deployed = Graph(before)
    findings: list[Finding] = []
    for node in after:
        old, kind = deployed.by_id.get(id_of(node), {}), palette.of(node)
        if node == old or kind is None or not kind.properties or kind.is_newer_than(node):
            continue
        if "version" in kind.defaults and "version" not in node and (old or id_of(node) in exported):
            continue  # It is from before its package had versions.
        given = {name: value for name, value in node.items() if name not in old or old[name] != value}
        meant: set[object] = set()
        for name in _strays(given, kind):
            is_copied = any(
                each.get("type") == kind.name and each.get(name) == node[name] for each in deployed.nodes
            )
            findings.append(_stray(node, kind, name, is_saved=is_copied or id_of(node) in exported))
            meant.add(findings[-1].values.get("meant"))
        if not kind.is_stock and id_of(node) not in exported:
            unset = (name for name in kind.required if name not in meant and not (old and name not in given))
            findings += [
                _finding("warning", node, "missing_setting", property=name)
                for name in unset
                if node.get(name, kind.defaults.get(name)) in (None, "")
            ]
    return findings


def _strays(given: Node, kind: NodeType) -> Iterator[str]:
    known = {*_OF_ANY_NODE, *kind.current, *_UNLISTED.get(kind.name, ())}
    return (name for name, value in given.items() if name not in known and value not in _EMPTY)


def _stray(node: Node, kind: NodeType, name: str, is_saved: bool) -> Finding:
    meant = next(iter(near(name, kind.current)), None)
    if meant is None:
        listed = ", ".join(map(quote, by_nearness(name, kind.current)[:_MOST_LISTED]))
        severity: Severity = "warning" if is_saved else "error"
        return _finding(severity, node, "unknown_property", property=quote(name), properties=listed)
    # A model writes ids like the editor's too, but no editor leaves out or misspells the real property.
    default = kind.defaults.get(meant)
    is_needed = meant in kind.required and node.get(meant, default) in _EMPTY
    is_misspelt = fold(name) == fold(meant) and node.get(meant, default) == default
    is_mistake = name not in kind.retired and (is_needed or is_misspelt)
    severity = "warning" if is_saved and not is_mistake else "error"
    return _finding(severity, node, "unknown_property.meant", property=quote(name), meant=quote(meant))


def _finding(severity: Severity, node: Node, key: str, **values: object) -> Finding:
    return Finding(severity, key.partition(".")[0], id_of(node), mention(node), f"flows.{key}", values)
