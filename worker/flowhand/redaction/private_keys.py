"""Private keys in PEM form: whole, cut off, or spread over the strings or comments of a program."""

import re
from collections.abc import Iterator

from flowhand.redaction.spans import Span

_PART = re.compile(
    r"-----(?P<edge>BEGIN|END)(?P<label>[ A-Z0-9]{1,50})-----|\\++[nr]?"
    r"|(?P<header>(?:Proc-Type|DEK-Info): [\w,-]++)|(?P<line>[A-Za-z0-9+/]++={0,2})"
)
_BLOCK = re.compile(
    r"-----BEGIN[ A-Z0-9]{0,30}PRIVATE KEY-----(?:\r?\n[ \t]*+[A-Za-z0-9+/]++={0,2})++"
    r"\r?\n[ \t]*+-----END[ A-Z0-9]{1,50}-----"
)
_GAP = re.compile(r"(?:\s|\\++[nr])*+")
_LAST_LINE = re.compile(r"(?:\\++[nr]|[\s\"'`+,;\\*#>/]){0,80}+(?:[\w.]{1,40} ?\+= ?[\"'`])?-----END")
_LINE_ENDS = re.compile(r"[ \t]*+(?:$|[\r\n\"'`\\…]|\.\.\.|-----END)")
_WORDS = re.compile(r"[+/]*|[A-Z]?[a-z/]+(?:[A-Z][a-z]{2,})*\d{0,2}")
_FULL_LINE = 40


def find(text: str) -> Iterator[Span]:
    """Only base64 is masked, so whatever else stands between the two markers stays to be read."""
    yield from (Span(*block.span()) for block in _BLOCK.finditer(text))
    start = end = 0
    has_key = False
    for part, is_line in _parts(text):
        if not (end and _GAP.fullmatch(text, end, part.start())):
            if has_key:
                yield Span(start, end)
            start, has_key = part.start(), False
        end, has_key = part.end(), has_key or is_line
    if has_key:
        yield Span(start, end)


def _parts(text: str) -> Iterator[tuple[re.Match[str], bool]]:
    """The markers, headers and lines of private keys, each with whether it is a line."""
    is_public = is_open = False
    for part in _PART.finditer(text):
        if part["edge"]:
            is_private = "PRIVATE KEY" in part["label"]
            is_open = is_private and part["edge"] == "BEGIN"
            is_public = not is_private and part["edge"] == "BEGIN"
            if is_private:
                yield part, False
        elif part["header"]:
            yield part, False
        elif (line := part["line"]) and not is_public and not _WORDS.fullmatch(line):
            is_short_line = is_open and (
                len(line) >= 16 or (len(line) >= 4 and _LINE_ENDS.match(text, part.end()))
            )
            if len(line) >= _FULL_LINE or is_short_line or _LAST_LINE.match(text, part.end()):
                is_open = True
                yield part, True
            else:
                is_open = False
        elif line and line.strip("+/"):
            # A last line may happen to read as a word, but only a full line comes before it.
            before = text[max(0, part.start() - 2 * _FULL_LINE) : part.start()]
            if is_open and len(line) % 4 == 0 and _ends_key(before) and _LAST_LINE.match(text, part.end()):
                yield part, True
            is_open = False


def _ends_key(before: str) -> bool:
    return re.search(rf"[A-Za-z0-9+/]{{{_FULL_LINE}}}(?:\s|\\+[nr])+$", before) is not None
