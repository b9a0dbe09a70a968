"""Secrets that are stated in a sentence, such as "my password is x" or "use x as the token"."""

import re
from collections.abc import Container

from flowhand.redaction import words
from flowhand.redaction.names import Kind, kind_of
from flowhand.redaction.passage import (
    QUOTED,
    UNSPACED,
    Passage,
    can_be_secret,
    is_expression,
    reads_as_remark,
    trimmed,
)
from flowhand.redaction.spans import Span
from flowhand.redaction.values import looks_generated, looks_made_up, secret_start

_STATES = re.compile(
    rf"(?:(?: (?:{words.OF})(?: [^\s,;?!]{{1,40}}){{1,5}}?| [^\s,;.?!]{{1,20}})??"
    rf" (?:(?P<is>{words.IS})|{words.BECOMES})(?: (?:{words.ADVERBS}|set to))?(?: ?:\s{{1,9}}| {{1,9}}|:)"
    rf"|(?: (?:{words.OF})(?: [^\s,;?!:]{{1,40}}){{1,4}}?| (?:api|mqtt|wi-?fi|d'\w{{1,9}}))"
    rf"(?: ?[:=]| [-–—]) {{1,9}}"
    rf"| ?[{UNSPACED}]{{0,4}}?(?P<unspaced>{words.IS_UNSPACED})[ :：、]{{0,3}}"
    rf"| [-–—] |['’]s )"
)
_ADJOINS = re.compile(rf"(?: (?:{words.OF})(?: [^\s,;?!]{{1,40}}){{1,2}}?)?? {{1,9}}(?=\S)|(?<=[{UNSPACED}])")
_STATED_BEFORE = re.compile(rf"(?<!\S)(\S{{4,80}}) (?:{words.AS_THE}) (?:\w{{1,12}} )?$")
_AFTER_LOGIN = re.compile(r"\b(?:ssid|user|username|login):? \S{1,40} (?:and |with )?\w{1,12} $")
_SPACED_DIGITS = re.compile(r"\d{1,4}(?: \d{1,4}){1,7}\b")


def after(passage: Passage, kind: Kind, end: int, name: str, known: Container[str]) -> list[Span]:
    """The secret that follows a name. `known` are secrets that are ordinary words."""
    if (states := _STATES.match(passage.lowered, end)) and (
        spans := _said(passage, kind, name, states, known)
    ):
        return spans
    if not (adjoins := _ADJOINS.match(passage.lowered, end)):
        return []
    at = adjoins.end()
    if spans := passage.quoted(kind, at, may_close=True):
        value = passage.text[spans[0].start : spans[0].end]
        named = kind is Kind.PASSWORD and adjoins[0].isspace() and not kind_of(value)
        return spans if named or fits(kind, value) else []
    value = trimmed(passage.bare(at))
    if QUOTED.match(passage.text, at) or not can_be_secret(value) or is_expression(value):
        return []
    if re.match(r"[a-z_]+=|[(<&-]+[a-z]*$|\(\w+$", value):
        return []
    if adjoins[0].strip() and re.fullmatch(r"[0-9a-f.-]+", value):
        return []  # "the token for 3f2a9c0d1b7e4a55" names a node
    option = name.startswith("--") and kind >= Kind.PASS
    if kind is Kind.PASSWORD and _AFTER_LOGIN.search(passage.lowered, max(0, at - 80), at):
        option = option or (passage.is_lone_word(value, at) and not reads_as_remark(value))
    # "The password for sensor12" names a device, so only what directly follows may be short.
    is_secret = option or fits(Kind.DOUBTFUL if adjoins[0].strip() else kind, value)
    return [Span(at, at + len(value))] if is_secret else []


def _said(
    passage: Passage, kind: Kind, name: str, states: re.Match[str], known: Container[str]
) -> list[Span]:
    at = states.end()
    if QUOTED.match(passage.text, at):
        spans = passage.quoted(kind, at, may_close=True)
        return [span for span in spans if passage.lowered[span.start : span.end] not in words.REMARKS]
    value = trimmed(passage.bare(at))
    if not can_be_secret(value) or is_expression(value):
        return []
    # "Clave" is a key, and in everyday Spanish a password.
    kind = Kind.PASSWORD if name.lower() == "clave" and looks_made_up(value, 6) else kind
    if kind in (Kind.PIN, Kind.PASSWORD) and (digits := _SPACED_DIGITS.match(passage.text, at)):
        return [Span(*digits.span())] if len(digits[0].replace(" ", "")) >= 4 else []
    is_stated = kind is Kind.PASSWORD and (states["is"] or states["unspaced"] or ":" in states[0])
    is_expected = name.lower().endswith("phrase")
    if is_stated and value.isascii() and (phrase := passage.passphrase(value, at, is_expected=is_expected)):
        return phrase
    secret = fits(kind, value) or (value in known and kind is not Kind.DOUBTFUL)
    if not secret and is_stated and value.isascii() and not reads_as_remark(value):
        secret = len(value) >= 4 and passage.is_lone_word(value, at)
    return [Span(at, at + len(value))] if secret else []


def before(passage: Passage, kind: Kind, start: int, lead: str) -> list[Span]:
    """The secret in `lead`, the text that ends where a name starts."""
    if not (found := _STATED_BEFORE.search(lead)):
        return []
    span = Span(start - len(lead) + found.start(1), start - len(lead) + found.end(1))
    value = passage.text[span.start : span.end]
    plain = can_be_secret(value.strip("'`")) and not re.search(r'["\\]', value.strip('"'))
    span = Span(span.start + (value[0] == '"'), span.end - (value[-1] == '"'))
    return [span] if plain and fits(kind, value.strip("\"'`")) else []


def fits(kind: Kind, value: str) -> bool:
    """Whether a value in a sentence looks like what its name announces."""
    if kind is Kind.DOUBTFUL:
        return looks_generated(value)
    if kind is Kind.KEY:
        return looks_made_up(value, 8 if value.isdigit() else 6) or (len(value) >= 24 and value.isalpha())
    if kind is Kind.READING:
        return fits(Kind.PIN, value) and secret_start(kind, value) is not None
    if kind is Kind.PIN:
        return re.fullmatch(r"[*#]?\d{4,12}[*#!]?|\d{3,4}(?:-\d{2,4}){1,3}", value) is not None
    return looks_made_up(value, 4) and secret_start(kind, value) is not None
