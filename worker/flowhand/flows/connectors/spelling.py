"""Addresses as people and models type them, and where one stands in a node."""

import re

from flowhand.flows.connectors.address import SCHEMES, is_address
from flowhand.flows.export import Node
from flowhand.flows.graph import records, text

_TYPED = re.compile(rf"\s*({'|'.join(SCHEMES)})\s*://([^/?]*)(/?)([^?]*)(\??)(.*)", re.DOTALL | re.I | re.A)
# Their first part is a fixed word or an entity's id. In the others it is a name of the user's.
_CASELESS = ("ha", "dashboard", "notify")
_FOREIGN = re.compile(rf"\s*(?:[a-z][a-z0-9_.+ -]*://|(?:{'|'.join(SCHEMES)}):)", re.IGNORECASE)


def tidied(topic: str) -> str:
    """An address without stray spaces, and in lower case where case means nothing. A topic stays as it is."""
    if not (found := _TYPED.fullmatch(topic)):
        return topic
    scheme, head, slash, path, mark, query = map(str.strip, found.groups())
    if (scheme := scheme.lower()) in _CASELESS:
        head = re.sub(r"\s*,\s*", ",", head.lower())
    pairs = (each.partition("=") for each in query.split("&"))
    options = "&".join(f"{name.strip().lower()}{sign}{value.strip()}" for name, sign, value in pairs)
    return f"{scheme}://{head}{slash}{path}{mark}{options}"


def is_meant_as_address(topic: str) -> bool:
    """Also with a scheme that no connector has, as in `homeassistant://light.hall`."""
    return _FOREIGN.match(topic) is not None


def named_by_end(node: Node) -> str:
    """The address in the change node at which a connector's nodes meet the logic, or else nothing."""
    rules = records(node, "rules") if node.get("type") == "change" else []
    return to if len(rules) == 1 and is_address(to := text(rules[0], "to")) else ""
