"""Where the code is in JavaScript, JSONata and a shell command: everywhere but in literals and comments."""

import re
from collections.abc import Iterable, Iterator

from flowhand.redaction.spans import Span

_LITERALS = "[(string_fragment) (escape_sequence) (number) (comment) (array)] @literal"
_NUMBERS = re.compile(rb"\[(?:\s*+(?:0x[0-9a-fA-F]++|\d++)\s*+,?)++\s*+\]")
_JSONATA = re.compile(
    r""""((?:[^"\\]|\\.)*+)"?|'((?:[^'\\]|\\.)*+)'?|/\*((?:[^*]|\*(?!/))*+)|(?<![\w$])(\d[\d.]*+)"""
    r"|`[^`]*+`?|[(,=>:;?\[&]\s*+/(?!\*)(?:[^/\\]|\\.)*+/?",
    re.DOTALL,
)
_SHELL = re.compile(r"""\\.|\$\(|[\s"'`;&|<>()]""", re.DOTALL)
_PROGRAM = re.compile(r"""[ \t]*+(?:\w++=(?:"[^"]*+"|'[^']*+'|[^\s;&|`()"'])*+[ \t]++)*+([\w./-]++)(?!=)""")


def javascript(source: str) -> tuple[list[Span], bool]:
    """The code, and whether all of the source could be parsed."""
    # Loaded late, since most processes never meet a secret in code.
    from flowhand.redaction.syntax import find, parse

    # The parser does not always end a statement at a lone carriage return, as Node.js does.
    source = re.sub(r"\r(?!\n)", "\n", source)
    data, root = source.encode(errors="replace"), parse(source)
    places = []
    for node in find(root, _LITERALS).get("literal", []):
        start, end = node.byte_range
        if node.type == "comment":
            places.append((start + 2, end - 2 * data.startswith(b"/*", start)))
        elif node.type != "array":
            places.append((start, end))
        elif _NUMBERS.fullmatch(data, start, end):
            places.append((start + 1, end - 1))
    characters, byte, at = {}, 0, 0
    for offset in sorted({offset for place in places for offset in place}):
        at += len(data[byte:offset].decode(errors="replace"))
        characters[offset], byte = at, offset
    literals = sorted((characters[start], characters[end]) for start, end in places)
    return list(_between(literals, len(source))), not root.has_error


def jsonata(source: str) -> Iterator[Span]:
    literals = (found.span(found.lastindex) for found in _JSONATA.finditer(source) if found.lastindex)
    return _between(literals, len(source))


def shell(source: str) -> Iterator[Span]:
    """What separates the words of a command, and the name of each program."""
    opened = [""]
    starts = [0]
    for found in _SHELL.finditer(source):
        sign, inside = found[0], opened[-1]
        if inside == "'" and sign == "\\'":
            sign = "'"  # A backslash escapes nothing there.
        if sign == inside or (sign == ")" and inside == "$("):
            opened.pop()
        elif inside == "'" or sign[0] == "\\" or (inside == '"' and sign not in ("$(", "`")):
            continue
        elif sign in ("'", '"', "`", "$("):
            opened.append(sign)
        if sign in ("$(", "(", ";", "&", "|", "\n") or sign == opened[-1] == "`":
            starts.append(found.end())
        yield Span(found.end() - len(sign), found.end())
    for start in starts:
        if program := _PROGRAM.match(source, start, start + 1000):
            yield Span(*program.span(1))


def _between(literals: Iterable[tuple[int, int]], length: int) -> Iterator[Span]:
    at = 0
    for start, end in [*literals, (length, length)]:
        if start > at:
            yield Span(at, start)
        at = max(at, end)
