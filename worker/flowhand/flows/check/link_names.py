"""Names of `link in` nodes.

A dynamic `link call` takes the one `link in` of that name on its own tab or in its subflow. Failing that it
takes the one on any tab, and throws when there are several.
"""

import json
from collections import Counter, defaultdict

from flowhand.flows.check.survey import Survey
from flowhand.flows.export import Node
from flowhand.flows.graph import Graph, home_of, id_of, text

_NOT_VALUES = ("name", "label", "info")


def check(survey: Survey) -> None:
    graph = survey.graph
    named: dict[tuple[str, str], list[Node]] = defaultdict(list)
    for node in graph.by_id.values():
        if node.get("type") == "link in" and text(node, "name") and graph.is_enabled(node):
            reach = home_of(node) if home_of(node) in graph.subflows else ""
            named[reach, node["name"]].append(node)
    clashes = {key: nodes for key, nodes in named.items() if len(nodes) > 1}
    callers = _calling_homes(graph) if clashes else {}
    for (reach, name), (first, *later) in clashes.items():
        counts = Counter(map(home_of, (first, *later)))
        # One that nothing links to is there to be called, by a name that may come in a message.
        unlinked = not graph.incoming(id_of(first))
        breaks = any(
            counts[home] != 1 and reach in ("", home) and (unlinked or _spells(values, name))
            for home, values in callers.items()
        )
        # The deployed nodes come first, so the newcomer gets the finding.
        for node in later:
            if id_of(node) in survey.own.by_id:
                (survey.loose_end if breaks else survey.warning)(node, "duplicate_link_name", other=first)


def _calling_homes(graph: Graph) -> dict[str, str]:
    """Each tab or subflow that calls by name, and as JSON the settings that the name may come from."""
    homes = {
        home_of(node) for node in graph.by_id.values() if _calls_by_name(node) and graph.is_enabled(node)
    }
    return {
        home: json.dumps(
            [
                [value for name, value in node.items() if name not in _NOT_VALUES]
                for node in graph.members(home)
            ],
            ensure_ascii=False,
        )
        for home in homes
    }


def _calls_by_name(node: Node) -> bool:
    dynamic = node.get("type") == "link call" and node.get("linkType") == "dynamic"
    return dynamic or "linkcall" in text(node, "func")


def _spells(values: str, name: str) -> bool:
    written = json.dumps(name, ensure_ascii=False)[1:-1]
    return any(
        mark + written + end in values for mark, end in (('"', '"'), ('"', '\\"'), ("'", "'"), ("`", "`"))
    )
