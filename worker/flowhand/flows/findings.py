"""What the checker has to say about a node."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from flowhand.flows.export import Node
from flowhand.flows.graph import id_of, text, title_of
from flowhand.locales.locale import Locale

Severity = Literal["error", "warning"]

_LONGEST_QUOTE = 60


@dataclass(frozen=True)
class Finding:
    severity: Severity
    code: str
    node_id: str
    # The node as `mention` words it.
    node: str
    key: str
    values: Mapping[str, object]

    def render(self, locale: Locale) -> dict[str, str]:
        message = locale.text(self.key, node=self.node, **self.values)
        return {"severity": self.severity, "code": self.code, "nodeId": self.node_id, "message": message}


def mention(node: Node) -> str:
    """`switch "Too hot?" (a1b2)`, which needs no translation."""
    title, node_id = title_of(node), id_of(node)
    words = (quote(text(node, "type")), title and f'"{quote(title)}"', node_id and f"({quote(node_id)})")
    return " ".join(filter(None, words)) or "{}"


def brief(node: Node) -> dict[str, Any]:
    """A node in a list that a program reads."""
    return {"id": id_of(node), "type": text(node, "type"), "name": title_of(node)}


def quote(value: str) -> str:
    """Short, on one line, and free of control characters."""
    shown = value[:_LONGEST_QUOTE]
    if not shown.isprintable():
        shown = "".join(letter if letter.isprintable() else " " for letter in shown)
    return shown + "…" * (len(value) > _LONGEST_QUOTE)
