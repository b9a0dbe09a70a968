"""Keeps masking to values. Code, commands and topics stay readable, since someone approves what they do."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from typing import Any

from flowhand.redaction import languages
from flowhand.redaction.spans import Rewritten, Span, merge
from flowhand.redaction.values import looks_generated


class Language(Enum):
    # Anything, so the code in it has to be recognised.
    TEXT = auto()
    JAVASCRIPT = auto()
    JSONATA = auto()
    SHELL = auto()


_SCRIPTS = ("func", "initialize", "finalize")
_COMMANDS = ("command", "append", "args")

_IS_PROGRAM = re.compile(
    r"(?:^|[;{)])[ \t]*+return\b|\b(?:const|let|var) [\w$]++ ?=|\b(?:node|flow|global|context)\.\w++\("
    r"|\bmsg\.[\w.]{1,80}+ ?=",
    re.MULTILINE,
)
_EMBEDDED = re.compile(
    r"<script\b[^<>]*+>((?:[^<]|<(?!/script))*+)|```\w*+\n((?:[^`]|`(?!``))*+)", re.IGNORECASE
)
_JSON_STRING = re.compile(r'"(?P<value>(?:[^"\\\n]|\\.)*+)"?')
_JSONATA_FOLLOWS = re.compile(r'\s{0,40},\s{0,40}"\w{1,30}"\s?:\s?"jsonata"')
_ESCAPE = re.compile(r'\\u[0-9a-fA-F]{4}|\\["\\/nrt]')
_DEEPEST = 4

_TOPIC = r"""[A-Za-z0-9_$-]++(?:/[^\s/"'`?\\]*+)++"""
_TOPICS = re.compile(rf"""\A({_TOPIC})\Z|(?:[tT]opic["']?\]? ?[:=] ?|\s-t |publish\()["'`]?({_TOPIC})""")
_USED = re.compile(r"""\btopic["']?\]? ?[:=] ?(\w++)(?=\s*+[;,}]|$)|\b(?:eval|Function)\((\w++)\)""", re.M)
_DEFINED = re.compile(r"""\b(\w++) ?= ?(?:"((?:[^"\\\n]|\\.)*+)|'((?:[^'\\\n]|\\.)*+)|`([^`]*+))""")

_INSERT = re.compile(
    r"\$\{[A-Za-z_][\w.]{2}[^{}]{0,200}\}|\{\{\{? ?[#/^&]?[A-Za-z_][\w.]{2}[^{}]{0,200}\}\}\}?"
)
_PROGRAMS = (
    r"(?:sudo|rm|mv|cp|dd|sh|bash|curl|wget|nc|ssh|cat|echo|kill|chmod|reboot|shutdown|poweroff|halt|systemctl"
    r"|docker|python3?|node|mosquitto_pub|\.?(?:/[a-z]{2,20}){2,9})(?![^\s;&|)`\"'])"
)
# What no password holds by chance.
_STATEMENT = re.compile(
    r"\b(?:msg|node|flow|global|context|env|RED|process|this|scope)\.[\w.]{1,80}+ ?[(=]"
    r"|\b(?:require|eval|fetch|send|setTimeout|setInterval|function ?\w{0,40})\(|\) ?=> "
    r"|\b(?:const|let|var) [\w$]++ ?=|\breturn (?:msg|null|\[|\{)|\$[a-z]{4,20}+(?:[A-Z][a-z]{2,20}+)?\("
    rf"|(?:[;&|`]|\$\() ?{_PROGRAMS}|\$\([a-z][a-z_-]{{3,40}}+[ )]"
    rf"|(?<![^\"'`]){_PROGRAMS} (?:-{{1,2}}[a-z]|/|https?:|{_PROGRAMS})"
)
_NEXT_COMMAND = re.compile(r"""(?:;|&&|\|\|?|`)[a-z][a-z_-]{3,40}+(?![^\s;&|`"'\\])""")


def language_of(record: Mapping[Any, Any], name: Any) -> Language:
    """Of a property of a node, or of a field of one of its rules."""
    if name in _SCRIPTS:
        return Language.JAVASCRIPT
    if name in _COMMANDS and record.get("type") in ("exec", "daemon"):
        return Language.SHELL
    types = (f"{name}t", f"{name}Type", *(("type", "valueType") if name in ("value", "valueValue") else ()))
    return Language.JSONATA if any(record.get(each) == "jsonata" for each in types) else Language.TEXT


def values_only(text: str, spans: list[Span], language: Language) -> Iterator[Span]:
    """Each span up to where code starts, and none that starts in code."""
    if not spans:
        return
    code = merge(_code(text, language, _DEEPEST))
    ends = [each.end for each in code]
    for span in spans:
        for start, end, replacement in without_statements(text, span):
            following = bisect_right(ends, start)
            if following == len(code) or code[following].start >= end:
                yield Span(start, end, replacement)
            elif text[start : code[following].start].strip():
                yield Span(start, code[following].start)


def without_statements(text: str, span: Span) -> Iterator[Span]:
    """The parts of a supposed value that are neither a template's insert nor plainly code or a command."""
    start, end, _ = span
    is_quoted = start == 0 or (text[start - 1] in "\"'" and text[end : end + 1] in (text[start - 1], "\\"))
    found = [
        _STATEMENT.search(text, start, end),
        None if is_quoted else _NEXT_COMMAND.search(text, start, end),
    ]
    if cuts := [each.start() for each in found if each]:
        end = min(cuts)
        # Inside an insert, or after other statements, there is no value before it.
        end = start + len(text[start:end].partition("${")[0].rstrip(";&| "))
        if re.search(r"[\s(]", text[start:end]):
            return
    edges = [start, *(at for insert in _INSERT.finditer(text, start, end) for at in insert.span()), end]
    if edges == [span.start, span.end]:
        yield span
        return
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        if any(map(str.isalnum, text[start:end])):
            yield Span(start, end)


def _code(text: str, language: Language, depth: int) -> Iterator[Span]:
    yield from _topics(text)
    if language is Language.SHELL:
        yield from languages.shell(text)
    elif language is Language.JSONATA:
        yield from languages.jsonata(text)
    elif language is Language.JAVASCRIPT or _IS_PROGRAM.search(text):
        code, is_parsed = languages.javascript(text)
        if is_parsed:
            yield from (*code, *_used_as_code(text))
        elif language is Language.JAVASCRIPT:
            # The parser may be wrong about where the literals are, so one word outside them may be masked.
            breaks = re.compile(r"[\s(`;=]")
            yield from (
                Span(*at.span()) for start, end, _ in code for at in breaks.finditer(text, start, end)
            )
    if language in (Language.TEXT, Language.JAVASCRIPT) and depth:
        yield from _embedded(text, depth - 1)


def _embedded(text: str, depth: int) -> Iterator[Span]:
    """The code in a page's scripts, in Markdown's fences and in the strings of pasted JSON."""
    for found in _EMBEDDED.finditer(text):
        language = Language.JAVASCRIPT if found.lastindex == 1 else Language.TEXT
        at = found.start(found.lastindex or 0)
        for start, end, _ in _code(found[found.lastindex or 0], language, depth):
            yield Span(at + start, at + end)
    for found in _JSON_STRING.finditer(text):
        written, at = found["value"], found.start("value")
        language = Language.JSONATA if _JSONATA_FOLLOWS.match(text, found.end()) else Language.TEXT
        if language is Language.TEXT and "\\" not in written and not _IS_PROGRAM.search(written):
            continue
        escapes = (Span(*each.span(), json.loads(f'"{each[0]}"')) for each in _ESCAPE.finditer(written))
        inner = Rewritten(written, escapes)
        for start, end, _ in map(inner.source_of, _code(inner.text, language, depth)):
            yield Span(at + start, at + end)


def _topics(text: str) -> Iterator[Span]:
    """All of a topic but a level that looks generated, as some services put a key there."""
    for found in _TOPICS.finditer(text):
        for level in re.compile(r"/|[^/]+").finditer(text, *found.span(found.lastindex or 0)):
            if not looks_generated(level[0].rpartition("=")[2]):
                yield Span(*level.span())


def _used_as_code(text: str) -> Iterator[Span]:
    """The text of a variable that is evaluated or is a topic, whatever its name says."""
    used = {found[1] or found[2] for found in _USED.finditer(text)}
    for found in _DEFINED.finditer(text) if used else ():
        if found[1] in used and not looks_generated(found[found.lastindex or 0].partition("(")[0]):
            yield Span(*found.span(found.lastindex or 0))
