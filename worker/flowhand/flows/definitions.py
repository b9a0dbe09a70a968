"""Reads the editor's node definitions out of the Admin API's HTML, without running its JavaScript."""

from html.parser import HTMLParser
from typing import Any

from flowhand.flows.script_values import DECLARATIONS, Scope, Script
from flowhand.redaction.syntax import arguments_of, find, parse

_REGISTRATIONS = """
(call_expression function: (member_expression property: (_) @method (#eq? @method "registerType"))) @register
"""


def read_definitions(html: str, settings: Scope | None, catalogs: Scope) -> dict[str, dict[str, Any]]:
    """The second argument of each `RED.nodes.registerType`, by type."""
    page = _Page()
    page.feed(html)
    definitions = {}
    for source in page.scripts:
        if "registerType" not in source:
            continue
        found = find(parse(source), _REGISTRATIONS + DECLARATIONS)
        script = Script(found, settings, catalogs)
        for call in found.get("register", []):
            match [script.value(argument) for argument in arguments_of(call)]:
                case [str(name), dict(definition), *_]:
                    definitions[name] = definition
    return definitions


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.scripts: list[str] = []
        self._in_javascript = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        kind = dict(attrs).get("type") or "javascript"
        self._in_javascript = tag == "script" and ("javascript" in kind.lower() or kind == "module")
        if self._in_javascript:
            self.scripts.append("")

    def handle_endtag(self, tag: str) -> None:
        self._in_javascript = False

    def handle_data(self, data: str) -> None:
        if self._in_javascript:
            self.scripts[-1] += data
