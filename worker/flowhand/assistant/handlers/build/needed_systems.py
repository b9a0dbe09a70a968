"""Words for the systems that a flow cannot do without, as `missing_packages` reads them.

A request may also speak of one that it does not need, as in "my Telegram bridge listens on tg/send".
"""

from collections.abc import Iterable

from flowhand.flows.connectors.address import address_in
from flowhand.guided.marks import Marked


def systems_marked(marked: Marked) -> list[str]:
    """A rain gauge is a device, and "gauge" is a widget."""
    things = (mark.text for mark in marked.marks if mark.part in ("source", "target"))
    return [each for each in things if each.isalnum() or each.casefold() == "e-mail"]


def systems_asked_about(question: str) -> list[str]:
    """By the name of a question about a server, a node's data type or a recipient."""
    kind = question.partition(" ")[0]
    return {"server": [question], "type": ["opcua"], "notify": [question]}.get(kind, [])


def systems_addressed(topics: Iterable[str]) -> list[str]:
    addresses = filter(None, map(address_in, topics))
    return [{"notify": each.head, "dashboard": "gauge"}.get(each.scheme, each.scheme) for each in addresses]
