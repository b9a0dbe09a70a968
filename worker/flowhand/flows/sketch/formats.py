"""Recognises XML, a form and InfluxDB's line protocol in a message, and encodes a value for each."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass

from flowhand.flows.sketch.fields import PLACEHOLDER, jsonata, required, stop

# Stands for a placeholder in a message's shape.
_HOLE = "\0"
_NAME = r"[\w\0][\w\0:.-]*"
_MARKUP = re.compile(rf"</{_NAME}>|<{_NAME}(\s[^<>]*)?/>|<\?xml")
_IN_CDATA = re.compile(r"<!\[CDATA\[(?!.*\]\]>)", re.DOTALL)
_IN_TAG = re.compile(rf"""</?({_NAME}(\s([^<>"']|"[^"]*"|'[^']*')*)?)?\Z""")
_ENTITIES = json.dumps({"&": "amp", "<": "lt", ">": "gt", '"': "quot", "'": "#39"})
_ESCAPED = r"""$replace(%s, /[&<>"']/, function($found) { "&" & $lookup(%s, $found.match) & ";" })"""

_KEY = r"[\w\0.%\[\]-]+="
# A single pair with a space or a second = in it is more likely a sentence or a list.
_FORM = re.compile(rf"{_KEY}[^&\n]*(&{_KEY}[^&\n]*)+|{_KEY}[^&=\s]+")

_WORD, _QUOTED = r'(?:[^\s,="\\]|\\.)+', r'"(?:[^"\\]|\\.)*"'
_PAIR = rf"{_WORD}=(?:{_WORD}|{_QUOTED})"
_POINT = re.compile(rf"{_WORD}(?P<tag>,{_WORD}={_WORD})* +{_PAIR}(?P<more>,{_PAIR})*( +[\d\0]+)?")
_WRITE_URL = re.compile(r"[^?]*/write(_lp)?(\?|$)")
_NUMBER = r"-?\d+(\.\d+)?([eE][+-]?\d+)?"
# Line protocol has no escape for a line break in a name or tag, nor for a backslash that ends one.
_TAG_VALUE = r"([^\x5c\r\n]|\x5c[^\x5c\s,=])+"


@dataclass(frozen=True)
class Format:
    content_type: str
    # JSONata for a field's value, given the shapes of the message before and after it.
    encode: Callable[[str, str, str], str]


def shape_of(text: str) -> str:
    return PLACEHOLDER.sub(_HOLE, text)


def format_of(message: str, url: str = "") -> Format | None:
    """None for plain text. `url` is that of the request whose body the message is."""
    shape = shape_of(message).removeprefix("\ufeff").strip()
    if url and _FORM.fullmatch(shape):
        return Format("application/x-www-form-urlencoded", _in_form)
    points = [_POINT.fullmatch(line.strip()) for line in shape.splitlines() if line.strip()[:1] not in "#"]
    # With no tag and one field, as in "Alarm level=3", only the URL tells a point from a sentence.
    if all(points) and any(
        each and (each["tag"] or each["more"] or _WRITE_URL.match(url)) for each in points
    ):
        return Format("text/plain", _in_point)
    if _MARKUP.search(shape):
        return Format("application/xml" if shape[0] + shape[-1] == "<>" else "text/plain", in_markup)
    return None


def in_markup(field: str, before: str, after: str) -> str:
    value = f"$string({jsonata(field)})"
    if _IN_CDATA.search(before):
        return f'$replace({value}, "]]>", "]]]]><![CDATA[>")'
    if _IN_TAG.search(before) and re.match(r"[^<]*>", after):
        return _only(field, r"[\w:.-]+", "is no name for a tag")
    return _ESCAPED % (value, _ENTITIES)


def _in_form(field: str, _before: str, _after: str) -> str:
    return f"$encodeUrlComponent($string({jsonata(field)}))"


def _in_point(field: str, before: str, after: str) -> str:
    line = re.sub(_QUOTED, "_", re.sub(r"\\.", "_", before.rpartition("\n")[2].lstrip()))
    if '"' in line:
        return _in_string(f"$string({jsonata(field)})")
    head, *rest = re.split(" +", line)
    if len(rest) == 1 and line.endswith("=") and not after[:1].strip(", \r\n"):
        is_bare = f"$contains($part, /^({_NUMBER}|true|false)$/)"
        return f"""($part := {required(field)}; {is_bare} ? $part : '"' & {_in_string("$part")} & '"')"""
    if len(rest) > 1 or (rest and "=" in rest[0].rpartition(",")[2]):
        return _only(field, _NUMBER, "is no number")
    special = "[ ,=]" if rest or "," in head else "[ ,]"
    return rf"""$replace({_only(field, _TAG_VALUE, "cannot be a name or tag")}, /{special}/, "\\$0")"""


def _in_string(value: str) -> str:
    return rf"""$replace($replace({value}, /["\x5c]/, "\\$0"), /\r\n?|\n/, "\\n")"""


def _only(field: str, pattern: str, fault: str) -> str:
    """For a place that has no escapes."""
    return (
        f"($part := {required(field)}; $contains($part, /^{pattern}$/) ? $part : {stop(f'{field} {fault}')})"
    )
