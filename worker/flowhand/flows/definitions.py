"""Reads the editor's node definitions out of the Admin API's HTML, without running its JavaScript."""

import re
from html.parser import HTMLParser
from typing import Any

from flowhand.flows.script_values import DECLARATIONS, Scope, Script
from flowhand.redaction.syntax import arguments_of, find, parse

_REGISTRATIONS = """
(call_expression function: (member_expression property: (_) @method (#eq? @method "registerType"))) @register
"""
_FIELD = re.compile(r"""\sid\s*=\s*["']node-(?:config-)?input-([^"']{1,100})["']""")
_OPTION = re.compile(r"""<option\b[^<>]{0,300}?\svalue\s*=\s*(["'])([^<>]{0,200}?)\1""")


def read_definitions(
    html: str, settings: Scope | None, catalogs: Scope
) -> tuple[dict[str, dict[str, Any]], dict[str, dict[str, list[str]]]]:
    """By type: the second argument of `RED.nodes.registerType`, and the options in its edit dialog."""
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
    return definitions, {name: _choices(form) for name, form in page.forms.items()}


def scripts_of(package: str, html: str) -> list[str]:
    """Each node set's part of the HTML follows a comment that names it."""
    page = _Page()
    for part in html.split("<!-- --- [red-module:"):
        if part.partition("]")[0].rpartition("/")[0] == package:
            page.feed(part)
    return page.scripts


def _choices(form: str) -> dict[str, list[str]]:
    choices = {}
    for rest in re.sub(r"<!--.{0,5000}?-->", "", form, flags=re.DOTALL).split("<select")[1:]:
        tag, _, options = rest.partition("</select")[0].partition(">")
        if (field := _FIELD.search(tag)) and (found := _OPTION.findall(options)):
            choices[field[1]] = [value for _, value in found]
    return choices


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.scripts: list[str] = []
        # The edit dialogs' HTML, by type.
        self.forms: dict[str, str] = {}
        self._in_javascript = False
        self._form_of: str | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        kind = dict(attrs).get("type") or "javascript"
        self._in_javascript = tag == "script" and ("javascript" in kind.lower() or kind == "module")
        self._form_of = dict(attrs).get("data-template-name")
        if self._in_javascript:
            self.scripts.append("")

    def handle_endtag(self, tag: str) -> None:
        self._in_javascript, self._form_of = False, None

    def handle_data(self, data: str) -> None:
        if self._in_javascript:
            self.scripts[-1] += data
        elif self._form_of:
            self.forms[self._form_of] = self.forms.get(self._form_of, "") + data
