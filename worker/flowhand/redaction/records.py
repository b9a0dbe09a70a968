"""Objects in which one field names what another holds, such as {"name": "API_KEY", "value": "x"}."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from flowhand.redaction.names import Kind, kind_of, secret_start
from flowhand.redaction.spans import Span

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
)
# With these types, the value says where to look.
_INDIRECT = ("msg", "flow", "global", "env", "jsonata", "bool", "date", "conf-type")
_NEVER_CRED = ("topicType", "payloadType", "urlType", "commandType", "templateType", "formatType")

_MEMBER = re.compile(
    r"""\s*+["']?(?P<name>[\w$.-]++)["']?\s*+:\s*+"""
    r"""(?:"(?P<double>(?:[^"\\\n]|\\.)*+)"|'(?P<single>(?:[^'\\\n]|\\.)*+)'|[\w.+-]++)\s*+,?"""
)
_OPENING = re.compile(r"""(?P<credentials>credentials["']?\s{0,9}:\s{0,9})?\{|[}\]],""")


def kinds(record: Mapping[Any, Any]) -> dict[str, Kind]:
    """The fields that their neighbours say more about than their own names do."""
    found: dict[str, Kind] = {}
    for label, field, type_field in _LAYOUTS:
        if field not in record:
            continue
        name, type_ = record.get(label), record.get(type_field)
        # Other nodes ignore this type, and would send the value that it hid.
        if type_ == "cred" and label == "name":
            found[field] = Kind.PASSWORD
        elif isinstance(name, str) and _is_literal(record[field], type_) and (kind := kind_of(name)):
            found[field] = kind
            if label == "key":
                found[label] = Kind.PLAIN
    for name, value in record.items():
        if isinstance(name, str) and name.endswith("Type") and value in _INDIRECT:
            found[name.removesuffix("Type")] = Kind.PLAIN
        elif isinstance(name, str) and name.endswith("Type") and value == "cred" and name not in _NEVER_CRED:
            found[name.removesuffix("Type")] = Kind.PASSWORD
    return found


def _is_literal(value: object, type_: object) -> bool:
    if type_ == "jsonata" and isinstance(value, str):
        return re.fullmatch(r"""\s*(["'])[^"']*\1\s*""", value) is not None
    return type_ not in _INDIRECT


def find(text: str) -> Iterator[Span]:
    """The same in JSON or JavaScript that stands in a text, whole or cut off."""
    at = 0 if "{" in text else len(text)
    while opening := _OPENING.search(text, at):
        at, values, places = opening.end(), {}, {}
        while member := _MEMBER.match(text, at):
            at = member.end()
            if member.lastgroup in ("double", "single"):
                values[member["name"]] = member[member.lastgroup]
                places[member["name"]] = member.span(member.lastgroup)
        found = dict.fromkeys(values, Kind.PASSWORD) if opening["credentials"] else kinds(values)
        for name, kind in found.items():
            if name in values and (offset := secret_start(kind, values[name])) is not None:
                yield Span(places[name][0] + offset, places[name][1])
