"""Puts a contributed node's properties into the form that its editor saves.

Its runtime trusts that form. It takes a text in place of a list letter by letter, or fails on a missing key.
"""

import json
from copy import deepcopy
from typing import Any

from flowhand.flows.export import Node
from flowhand.flows.graph import text
from flowhand.flows.palette import NodeType


def in_form(given: Node, node: Node, kind: NodeType | None) -> Node:
    """`given` are properties for `node`. One that is yet to be migrated keeps the form of its time."""
    whole = node | given
    if not kind or kind.is_stock or kind.is_newer_than(whole):
        return given
    if "version" in kind.defaults and "version" not in whole:
        return given
    formed = given | _for_home_assistant(given, whole, kind)
    for name, value in formed.items():
        if whole.get(f"{name}Type") in ("json", "jsonata") and isinstance(value, dict) and value:
            formed[name] = json.dumps(value, ensure_ascii=False) if kind.defaults.get(name) == "" else value
        elif value != node.get(name):
            formed[name] = _like(kind.defaults.get(name), value)
    return formed


def _like(default: object, value: Any) -> Any:
    is_plain = isinstance(value, str) and not value.lstrip().startswith("[")  # Some keep a list as its JSON.
    if is_plain and isinstance(default, list) and all(isinstance(each, str) for each in default):
        return [each for each in map(str.strip, [value] if "{" in value else value.split(",")) if each]
    if isinstance(default, dict) and isinstance(value, dict):
        # A missing list is empty: the sample in a default is no wish of the author's.
        rest: Node = {key: [] if isinstance(each, list) else deepcopy(each) for key, each in default.items()}
        return rest | {name: _like(default.get(name), each) for name, each in value.items()}
    return value


def _for_home_assistant(given: Node, whole: Node, kind: NodeType) -> Node:
    # The editor still saves `domain` and `service`, but only `action` is run.
    if kind.name == "api-call-service" and "action" in kind.defaults and not given.get("action"):
        old_domain, _, old_service = text(whole, "action").partition(".")
        domain = text(given, "domain") or old_domain or text(whole, "domain")
        service = text(given, "service") or old_service or text(whole, "service")
        if domain and service and given.keys() & {"domain", "service"}:
            return {"action": f"{domain}.{service}"}
    default = kind.defaults.get("entities")
    if isinstance(default, dict) and "entity" in default and isinstance(given.get("entities"), str | list):
        return {"entities": {"entity": given["entities"]}}
    return {}
