"""Fills `{{field}}` in when a flow runs, with each value encoded for where it goes."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from flowhand.flows.sketch.fields import (
    DEVICE,
    PLACEHOLDER,
    WHOLE,
    inside_payload,
    javascript,
    jsonata,
    literal,
    reference,
    required,
    stop,
)
from flowhand.flows.sketch.formats import format_of, in_markup, shape_of

# A change node's `to` and `tot`.
Typed = tuple[str, str]
# Where a request node finds the encoded values for its URL.
URL_VALUES = "urlValues"

_STRING = r'"(?:[^"\\]|\\.)*"'
_IN_JSON = re.compile(rf"{_STRING}|{PLACEHOLDER.pattern}", re.DOTALL)
_IN_CODE = re.compile(rf"{_STRING}|'(?:[^'\\]|\\.)*'|`[^`]*`|{PLACEHOLDER.pattern}", re.DOTALL)
_MEANT_AS_JSON = re.compile(r"""[\s\[]*\{\s*(["']|\w+\s*:)|\s*\[\s*\"|\s*\[[\s\d\0.,-]*\]\s*$""")
_NO_JSON = (
    "message starts as JSON, but is no valid JSON. A {{placeholder}} is a whole value or inside quotes: "
    "change a number in a compute step first, and write several JSON lines in a code step"
)
# Marks a placeholder that stood in JSON without quotes.
_BARE = "\0"
_TAG = re.compile(r"</[a-z]\w*>|<(!doctype|br\b|img\b)", re.IGNORECASE)
_INSIDE_MARKUP = re.compile(r"<(/?[a-z][^<>]*|/)?$|<(script|style)\b(?!.*</\1)", re.IGNORECASE | re.DOTALL)
_HOST = re.compile(r"([a-z]+://)?[^/?#]+[/?#]", re.IGNORECASE)
_AS_LEVEL = (
    r"$replace(%s, /[%s+#\x00-\x1f\x7f-\x9f]/, function($found) { $encodeUrlComponent($found.match) })"
)


def fields_in(message: object) -> Iterator[str]:
    if isinstance(message, str):
        yield from (found["field"] for found in PLACEHOLDER.finditer(message))
    elif isinstance(message, dict | list):
        for part in [*message, *message.values()] if isinstance(message, dict) else message:
            yield from fields_in(part)


def renamed(message: Any, names: Mapping[str, str]) -> Any:
    """The message with other fields in its placeholders."""
    if isinstance(message, dict):
        return {renamed(key, names): renamed(part, names) for key, part in message.items()}
    if isinstance(message, list):
        return [renamed(part, names) for part in message]
    if not isinstance(message, str):
        return message
    return PLACEHOLDER.sub(
        lambda found: found[0].replace(found["field"], names.get(found["field"], found["field"])), message
    )


def typed_value(message: object, url: str = "") -> Typed:
    """`url` is given for a request's body. Raises `ValueError` for what is meant as JSON and is none."""
    if not any(fields_in(message)):
        if not isinstance(message, str):
            return json.dumps(message, ensure_ascii=False), "json"
        # Node-RED would take "${NAME}" for an environment variable.
        return (literal(message), "jsonata") if message.startswith(("${", "$(")) else (message, "str")
    if isinstance(message, str) and (alone := PLACEHOLDER.fullmatch(message)):
        return reference(alone["field"])
    if parsed := as_json(message):
        return _value(parsed), "jsonata"
    found = format_of(str(message), url)
    return _text(str(message), found.encode if found else _operand), "jsonata"


def content_type(message: object, url: str) -> str:
    """That of a request's body, or "" for plain text and for an object, which Node-RED labels itself."""
    if not isinstance(message, str):
        return ""
    if as_json(message) is not None:
        return "" if any(fields_in(message)) else "application/json"
    return found.content_type if (found := format_of(message, url)) else ""


def as_json(message: object) -> object:
    """The object or list that a message is, or spells out. None for any other."""
    if not isinstance(message, str):
        return message if isinstance(message, dict | list) else None
    quoted = _IN_JSON.sub(lambda found: json.dumps(_BARE + found[0]) if found["field"] else found[0], message)
    try:
        parsed = json.loads(quoted.removeprefix("\ufeff"), strict=False, parse_constant=int)
    except ValueError:
        if any(fields_in(message)) and _MEANT_AS_JSON.match(shape_of(message)):
            raise ValueError(_NO_JSON) from None
        return None
    return parsed if isinstance(parsed, dict | list) else None


def is_page(message: object) -> bool:
    return isinstance(message, str) and bool(_TAG.search(message)) and as_json(message) is None


def page_value(message: object) -> Typed:
    """Raises `ValueError` for a value in a tag or a script, where no one encoding keeps it text."""
    page = str(message)
    if any(_INSIDE_MARKUP.search(page[: found.start()]) for found in PLACEHOLDER.finditer(page)):
        raise ValueError("in HTML, a {{placeholder}} goes between tags, and not in a tag, script or style")
    if not any(fields_in(page)):
        return typed_value(page)
    return _text(page, in_markup), "jsonata"


def topic_value(topic: str) -> Typed:
    """A value fills one level, and can be no wildcard. Only `{{topic}}` and `{{device}}` keep slashes."""

    def level(field: str, *_: str) -> str:
        return _AS_LEVEL % (
            required(field),
            "" if field == DEVICE or inside_payload(field) is None else r"\/",
        )

    return _text(topic, level), "jsonata"


def url_values(url: str) -> tuple[str, Typed]:
    """The URL for a request node, in which the approver still sees the host, and its `URL_VALUES`."""
    values: list[str] = []

    def encoded(found: re.Match[str]) -> str:
        before, value = url[: found.start()], required(found["field"])
        if not _HOST.match(before.partition("://")[2] or before.removesuffix("://")):
            raise ValueError("a {{placeholder}} goes in the path or query of a url, not in its host")
        if "?" not in before:
            # Even when encoded, these would name another path.
            refusal = stop(f"{found['field']} is no part of a path")
            value = f'($part := {value}; $part in ["", ".", ".."] ? {refusal} : $part)'
        values.append(f"$encodeUrlComponent({value})")
        return f"{{{{{{{URL_VALUES}.{len(values) - 1}}}}}}}"

    return PLACEHOLDER.sub(encoded, url), (f"[{', '.join(values)}]", "jsonata")


def formula_code(formula: str) -> str:
    """A placeholder becomes a variable, so no value is ever read as code."""

    def variable(found: re.Match[str]) -> str:
        if not found["field"] and any(fields_in(found[0])):
            raise ValueError('a {{placeholder}} cannot be inside a formula\'s quotes: write value + " text"')
        if not found["field"]:
            return found[0]
        return WHOLE if inside_payload(found["field"]) == "" else javascript(found["field"])

    return _IN_CODE.sub(variable, formula)


def _operand(field: str, *_: str) -> str:
    found = jsonata(field)
    return f"({found})" if found.startswith("$") else found


def _text(text: str, encode: Callable[[str, str, str], str] = _operand) -> str:
    terms, at = [], 0
    for found in PLACEHOLDER.finditer(text):
        around = shape_of(text[: found.start()]), shape_of(text[found.end() :])
        terms += [literal(text[at : found.start()]), encode(found["field"], *around)]
        at = found.end()
    terms = [term for term in (*terms, literal(text[at:])) if term != '""']
    # Joining is what makes text of a number.
    return " & ".join(terms if len(terms) > 1 or not at else ['""', *terms]) or '""'


def _value(part: Any) -> str:
    if isinstance(part, dict):
        pairs = (f"{_text(key.removeprefix(_BARE))}: {_value(each)}" for key, each in part.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(part, list) and _may_hold_list(part):
        # JSONata's own brackets would merge a value that is a list into the list around it.
        return (
            f"$each({_value({str(at): each for at, each in enumerate(part)})}, function($item) {{ $item }})[]"
        )
    if isinstance(part, list):
        return f"[{', '.join(map(_value, part))}]"
    if bare := _bare(part):
        return f"({jsonata(bare, 'null')})"
    return _text(part) if isinstance(part, str) else json.dumps(part)


def _bare(part: object) -> str:
    found = PLACEHOLDER.fullmatch(part[1:]) if isinstance(part, str) and part.startswith(_BARE) else None
    return found["field"] if found else ""


def _may_hold_list(items: list[Any]) -> bool:
    return any(_may_hold_list(each) if isinstance(each, list) else _bare(each) for each in items)
