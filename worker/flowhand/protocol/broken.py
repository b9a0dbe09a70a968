"""Tells a request object with a fault in its JSON from plain text that starts with a brace.

Taken for text, a broken request would lose its `silent` and `literal`, and be stored and obeyed.
"""

import re

from flowhand.protocol.spelling import fold
from flowhand.userjson import BadJson, fault_in

# Devices and Node-RED's own messages use these two names as well.
_ALIASES = {"payload", "text"}
_TELLING = {"silent", "literal", "requestid", "responseschema", "userid", "sessionid", "scenario"}
_TELLING |= {"selectedflow", "selectednodes", "flowdata", "dynamicdata"}
_FIELDS = {"message", "op", "language", "lang", "history", "nodeid"} | _ALIASES | _TELLING

_QUOTES = "\"'`“”„‘’＂"
_QUOTE = rf"\\*+[{_QUOTES}]"
_COMMENT = r"//[^\n]*+|/\*(?s:.*?)(?:\*/|$)"
# A shell leaves quotes around the object, a template doubles its brace, and a flow wraps it in a list.
_OPENING = re.compile(
    rf"(?:\s|{_COMMENT})*+(?P<wrapper>[\[{_QUOTES}]\s*+)?(?:[{{｛]++|(?=\w++{_QUOTE}\s*+:(?s:.*)}}\s*$))"
)
# Quotes cannot be trusted to pair up, so strings are not skipped: a name is known by what is around it.
_TOKEN = re.compile(
    rf"(?P<opens>[{{｛\[])|(?P<closes>[}}｝\]])"
    rf"|(?<!\\){_QUOTE}(?P<quoted>[\w-]++)(?={_QUOTE}(?:\s*+(?:[:：=]|$)|\s++{_QUOTE})|:\s*+{_QUOTE})"
    rf"|(?:^|(?<=[,，\n/]))[ \t]*+(?P<bare>[\w-]++)(?=(?:{_QUOTE})?\s*+[:：=])"
)
_MORE_JSON = re.compile(rf"\s*+(?:{{|,\s*+[{{{_QUOTES}])")
_TEXT_VALUE = re.compile(rf"(?:{_QUOTE})?\s*+[:：=]?\s*+{_QUOTE}")


def is_broken_request(text: str) -> bool:
    """For text that was not read as a request object: whether it was meant to be one."""
    if not (opening := _OPENING.match(text)):
        return False
    names, has_message, rest = _outline(text[opening.end() :])
    if "silent" in names and has_message:
        return True
    if re.search(r"\w", re.sub(_COMMENT, "", rest)) and not _MORE_JSON.match(rest):
        return False  # A question about what was pasted.
    if (opening["wrapper"] or "").startswith("[") or not fault_in(text):
        return has_message and bool(names & _TELLING)
    if {"id", "type", "z"} <= names:
        return False  # A node from an export, which may have a property `message`.
    if names & {"message", "op"}:
        return True
    signs = (has_message, bool(names & _TELLING), names <= _FIELDS)
    return sum(signs) >= 2


def place_of_fault(text: str) -> dict[str, int]:
    """The line and column at which `text` stops being a JSON object."""
    bare = text.lstrip()
    fault = (bare.startswith("{") and fault_in(text)) or BadJson("syntax", "", text, len(text) - len(bare))
    return {"line": fault.line, "column": fault.column}


def _outline(inside: str) -> tuple[set[str], bool, str]:
    """The names in an object, whether one holds a message, and what follows its closing brace."""
    names: set[str] = set()
    depth, has_message = 0, False
    # Closing brackets that nothing opened are in a string, as in ":-}", and do not end the object.
    stray = sum(map(inside.count, "}｝]")) - sum(map(inside.count, "{｛[")) - 1
    for token in _TOKEN.finditer(inside):
        if token["opens"]:
            depth += 1
        elif token["closes"] and depth:
            depth -= 1
        elif token["closes"]:
            if (stray := stray - 1) < 0:
                return names, has_message, inside[token.end() :]
        elif not depth:
            names.add(name := fold(token["quoted"] or token["bare"]))
            holds_text = name in _ALIASES and bool(_TEXT_VALUE.match(inside, token.end()))
            has_message = has_message or name == "message" or holds_text
    return names, has_message, ""
