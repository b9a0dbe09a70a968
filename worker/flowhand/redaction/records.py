"""Objects in which one field names what another holds, such as {"name": "API_KEY", "value": "x"}."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from flowhand.redaction.names import Kind, kind_of
from flowhand.redaction.spans import PLACEHOLDER, Span
from flowhand.redaction.values import is_secret_number, secret_in

# Members that hold the value of the name above them, as in {"password": {"value": "x"}}.
WRAPPERS = ("value", "val", "v", "data", "default", "current", "new", "old")

# The field with the name, the field with the value, and the field with the value's type.
_LAYOUTS = (
    ("name", "value", "type"),  # env entries
    ("key", "value", "type"),
    ("header", "value", "type"),
    ("keyValue", "valueValue", "valueType"),  # headers of `http request`
    ("keyType", "valueValue", "valueType"),
    ("p", "to", "tot"),  # rules of `change`
    ("p", "v", "vt"),  # props of `inject`
    ("field", "template", ""),
    ("topic", "payload", "payloadType"),
    ("property", "rules", ""),  # what `switch` compares it with
    ("topic", "value", ""),
    ("topic", "message", ""),
    ("code", "value", ""),  # Tuya
    ("tag", "value", ""),
    ("id", "value", ""),
    ("id", "state", ""),  # ESPHome
    ("entity_id", "state", ""),
)
# With these types, the value says where to look.
_INDIRECT = ("msg", "flow", "global", "env", "jsonata", "bool", "date", "conf-type")
_NEVER_CRED = ("topicType", "payloadType", "urlType", "commandType", "templateType", "formatType")

MEMBER = re.compile(
    r"""\s*+["']?(?P<name>[\w$.-]++)["']?\s*+:\s*+"""
    r"""(?:"(?P<double>(?:[^"\\\n]|\\.)*+)"|'(?P<single>(?:[^'\\\n]|\\.)*+)'|(?P<bare>[\w.+-]++))\s*+,?"""
)
_RULES = re.compile(
    r'"property": ?"([^"\n]{1,80})",[^\[\]{}]{0,80}"rules": ?\[((?:"(?:[^"\\\n]|\\.)*+"|[^\[\]"])*+)'
)
_COMPARED = re.compile(r'"v": ?"((?:[^"\\\n]|\\.)*+)",\s*+"vt": ?"(?:str|num)"')
_CODE = re.compile(r'"code"\s{0,9}:\s{0,9}("?)(\d++)(?![.\w])')
_OPENING = re.compile(r"""(?P<credentials>credentials["']?\s{0,9}:\s{0,9})?\{|[}\]],""")


def kinds(record: Mapping[Any, Any], *, with_jsonata: bool = False) -> dict[str, Kind]:
    """The fields that their neighbours say more about than their own names do."""
    found: dict[str, Kind] = {}
    for label, field, type_field in _LAYOUTS:
        if field not in record:
            continue
        name, type_ = record.get(label), record.get(type_field)
        is_value = _is_literal(record[field], type_) or (with_jsonata and type_ == "jsonata")
        # Other nodes ignore this type, and would send the value that it hid.
        if type_ == "cred" and label == "name":
            found[field] = Kind.PASSWORD
        elif isinstance(name, str) and is_value and (kind := kind_of(name)):
            found[field] = kind
            if label == "key":
                found[label] = Kind.PLAIN
    for name, value in record.items():
        if isinstance(name, str) and name.endswith("Type") and value in _INDIRECT:
            found[name.removesuffix("Type")] = Kind.PLAIN
        elif isinstance(name, str) and name.endswith("Type") and value == "cred" and name not in _NEVER_CRED:
            found[name.removesuffix("Type")] = Kind.PASSWORD
    if record.get("vt") in _INDIRECT:
        found.setdefault("v", Kind.PLAIN)
    return found


def keypad_codes(topic: str, text: str) -> Iterator[Span]:
    """A bare `code` in a payload, which only the topic of a lock or an alarm shows to be a PIN."""
    if "code" in text and (kind := kind_of(f"{topic}/code", lambda: text)):
        for found in _CODE.finditer(text):
            if is_secret_number(kind, found[2]):
                yield Span(*found.span(2), PLACEHOLDER if found[1] else f'"{PLACEHOLDER}"')


def neighbours(record: Mapping[Any, Any]) -> str:
    """Its names and short texts, as JSON would have them."""
    return ",".join(
        f'"{name}":"{value if isinstance(value, str) and len(value) < 40 else ""}"'
        for name, value in islice(record.items(), 40)
    )


def is_string(jsonata: str) -> bool:
    return re.fullmatch(r"""\s*(["'])[^"']*\1\s*""", jsonata) is not None


def _is_literal(value: object, type_: object) -> bool:
    if type_ == "jsonata" and isinstance(value, str):
        return is_string(value)
    return type_ not in _INDIRECT


def find(text: str) -> Iterator[Span]:
    """The same in JSON or JavaScript that stands in a text, whole or cut off."""
    if "{" not in text:
        return
    at = 0
    while opening := _OPENING.search(text, at):
        at, members = opening.end(), {}
        while member := MEMBER.match(text, at):
            at, members[member["name"]] = member.end(), member
        values = {name: member[member.lastindex or 0] for name, member in members.items()}
        found = dict.fromkeys(values, Kind.PASSWORD) if opening["credentials"] else kinds(values)
        for name in found.keys() & members.keys():
            member = members[name]
            if not member["bare"]:
                yield from secret_in(text, *member.span(member.lastindex or 0), found[name])
            elif member["bare"].isdigit() and is_secret_number(found[name], member["bare"]):
                yield Span(*member.span("bare"), f'"{PLACEHOLDER}"')
    for rules in _RULES.finditer(text):
        for compared in _COMPARED.finditer(text, *rules.span(2)):
            yield from secret_in(text, *compared.span(1), kind_of(rules[1]))
