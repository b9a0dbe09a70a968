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
_MOST_STRAYS = 12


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
        if node != old and kind and kind.properties:
            findings += _of_node(node, old, kind, deployed, is_exported=id_of(node) in exported)
    return findings


def _of_node(node: Node, old: Node, kind: NodeType, deployed: Graph, is_exported: bool) -> Iterator[Finding]:
    predates_versions = "version" in kind.defaults and "version" not in node and (old or is_exported)
    is_migrated = predates_versions or kind.is_newer_than(node)
    if is_migrated and is_exported:
        return
    given = [name for name in node if name not in old or old[name] != node[name]]
    known = {
        *_OF_ANY_NODE,
        *_UNLISTED.get(kind.name, ()),
        *(kind.properties if is_migrated else kind.current),
    }
    meant = set()
    for name in [name for name in given if name not in known and node[name] not in _EMPTY][:_MOST_STRAYS]:
        peers = (each for each in deployed.nodes if each.get("type") == kind.name)
        is_saved = is_exported or any(each.get(name) == node[name] for each in peers)
        yield (finding := _stray(node, kind, name, is_saved))
        meant.add(finding.values.get("meant"))
    for name in () if kind.is_stock or is_exported or is_migrated else kind.required:
        is_empty = node.get(name, kind.defaults.get(name)) in (None, "")
        if is_empty and name not in meant and (name in given or not old):
            yield _finding("warning", node, "missing_setting", property=name)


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
