"""Values that follow a telling name: assigned in code or configuration, or stated in a sentence."""

import re
from collections.abc import Container, Iterator

from flowhand.redaction import words
from flowhand.redaction.names import (
    LONGEST_NAME,
    SCHEME,
    Kind,
    is_reference,
    is_term,
    kind_of,
    looks_generated,
    looks_made_up,
    secret_start,
)
from flowhand.redaction.spans import PLACEHOLDER, Span

_CUE = re.compile(f"{words.PASSWORD}|{words.KEY}|pass|pw|key|auth|psk|cookie|credential|appid|jwt|pin")
_NAME_PART = re.compile(r"[a-z0-9_-]{0,60}")
_QUALIFIER = re.compile(r"(?:api|access|secret|private|license|app|auth|local|network|encryption|wifi) $")

_ASSIGNS = re.compile(
    r"""(?P<close>["'`]\]?|\*\*)?[ \t\u00a0]{0,40}(?P<sign>[!=]==?|=>|:=|[:=：＝])"""
    r"(?:\*\* )?[ \t\u00a0]{0,40}"
    r"""(?:\r?\n[ \t]{0,40}(?=["'`]|[^\s:=]{1,200}+(?:\r?\n|$)))?"""
)
# flow.set("token", "x"), setHeader("Authorization", "x") and env.get("TOKEN") || "x"
_SECOND_ARGUMENT = re.compile(r"""["'`]\s{0,9},\s{0,9}(?=["'`])""")
_SETTER = re.compile(r"""(?:set|header|append|put)\w{0,9}\(\s{0,9}["'`][\w.]{0,60}$""")
_FALLBACK = re.compile(r"""(?:["'`]\))? {0,9}(?:\|\||\?\?) {0,9}(?=["'`])""")

_QUOTED = re.compile(
    r""""((?:[^"\\\n]|\\.)*+)"|'((?:(?!",")[^'\\\n]|\\.)*+)'|`((?:[^`\\\n]|\\.)*+)`"""
    r"|[“„«‘「『] ?([^“”»’」』\n]{1,200}?) ?[”“»’」』]"
)
# The quote closed a string, as in "?token=" + token + "&x" or {"label":"Password:","x":1}.
_BETWEEN_STRINGS = re.compile(r"\s*(?:[,;)\]}]|[+&]\s|[+&].*[+&(]\s*$|\+[\w.]+[;),])")
_UNSPACED = "\u3000-\u30ff\u3400-\u9fff\uac00-\ud7af\uff00-\uffef"
_BARE = re.compile(rf'(?:[^\s"`\\{_UNSPACED}]|\\(?![nrt"\\/u]))++')
_LONGEST_BARE = 200
_NEXT_FIELD = re.compile(r"[&;,] ?[A-Za-z][\w .-]{0,30}[=:]|&$|</")
_EXPRESSION = re.compile(
    r"[!(\[{/]*[A-Za-z_$][\w$]*(?:\??\.[A-Za-z_$][\w$]*)*[(\[](?:$|['\")\]]|[\w.$]+[,.)\]])|[(\[{|>]-?$|\(\)"
    r"|[\[{]['\"\w]+[:,]|\{[\w.]*\}|[A-Za-z_$]+(?:\??\.[A-Za-z_$][A-Za-z_$]*\d?)+[;,)}]"
    r"|(?:msg|this|node|req|res|data|body|config|options|response|result|payload)\??\.\w"
    r"|(?:await|new|function|async|typeof)$"
)
_IDENTIFIER = re.compile(r"[A-Za-z_$][\w$.]*")
_CODE_BEFORE = re.compile(r"(?:\b(?:const|let|var) +|\b(?:msg|this|node|headers|options|config)\.[\w.]*)$")

_STATES = re.compile(
    rf"(?:(?: (?:{words.OF})(?: [^\s,;?!]{{1,40}}){{1,5}}?| [^\s,;.?!]{{1,20}})??"
    rf" (?:(?P<is>{words.IS})|{words.BECOMES})(?: (?:{words.ADVERBS}|set to))?(?: ?:\s{{0,9}}| {{1,9}})"
    rf"|(?: (?:{words.OF})(?: [^\s,;?!:]{{1,40}}){{1,4}}?| (?:api|mqtt|wi-?fi|d'\w{{1,9}}))"
    rf"(?: ?[:=]| [-–—]) {{1,9}}"
    rf"| ?[{_UNSPACED}]{{0,4}}?(?P<unspaced>{words.IS_UNSPACED})[ :：、]{{0,3}}"
    rf"| [-–—] |['’]s )"
)
_ADJOINS = re.compile(
    rf"(?: (?:{words.OF})(?: [^\s,;?!]{{1,40}}){{1,2}}?)?? {{1,9}}(?=\S)|(?<=[{_UNSPACED}])"
)
_STATED_BEFORE = re.compile(rf"(?<!\S)(\S{{4,80}}) (?:{words.AS_THE}) (?:\w{{1,12}} )?$")
_CLAUSE_ENDS = re.compile(rf"[ \t]*(?:$|[\r\n\"`{_UNSPACED}]|\\n|(?:{words.AND}) |\w+ ?[:=])")
# A key as a list of its bytes, as Zigbee and LoRaWAN have it.
_BYTES = re.compile(
    r"(?:Buffer\.from\()?\[\s*+((?:(?:0x[0-9a-fA-F]{1,2}|\d{1,3})\s*+(?:,\s*+|(?=\]))){8,256}+)\]"
)
_ELEMENT = re.compile(r">([^<>\n]{1,200})</")


def find(text: str, lowered: str, known: Container[str]) -> Iterator[Span]:
    """`known` are secrets that are ordinary words, and so count only in the place of a value."""
    reader = _Reader(text, lowered, known)
    at = 0
    while cue := _CUE.search(lowered, at):
        start = cue.start() - _run(lowered[max(at, cue.start() - 60) : cue.start()][::-1], 0)
        at = cue.end() + (_run(lowered, cue.end()) if cue[0].isascii() else 0)
        if span := reader.value_of(start, at):
            yield span
            at = max(at, span.end)


def _run(text: str, at: int) -> int:
    found = _NAME_PART.match(text, at)
    return len(found[0]) if found else 0


class _Reader:
    def __init__(self, text: str, lowered: str, known: Container[str]) -> None:
        self.text, self.lowered, self.known = text, lowered, known

    def value_of(self, start: int, end: int) -> Span | None:
        """The secret that belongs to the name between these positions."""
        before = self.lowered[max(0, start - LONGEST_NAME) : start]
        qualifier = _QUALIFIER.search(before[-12:])
        name = self.text[start - (len(qualifier[0]) if qualifier else 0) : end]
        if name.lower() == "pin":
            return self._pin(end) if name == "PIN" or before.endswith(("my ", "the ")) else None
        if not (kind := kind_of(name)) or before.endswith(("unexpected ", "{{", "${")):
            return None
        if assigns := _ASSIGNS.match(self.text, end):
            if kind >= Kind.KEY and (listed := _BYTES.match(self.text, assigns.end())):
                return Span(*listed.span(1), f'"{PLACEHOLDER}"')
            return self._assigned(kind, assigns, before)
        if (given := _FALLBACK.match(self.text, end)) or (
            (given := _SECOND_ARGUMENT.match(self.text, end)) and _SETTER.search(before)
        ):
            return self._quoted(kind, given.end())
        if before.endswith("<") and (element := _ELEMENT.match(self.text, end)):
            return None if secret_start(kind, element[1]) is None else Span(*element.span(1))
        return self._stated(kind, end, name) or self._stated_before(kind, start, before)

    def _quoted(self, kind: Kind, at: int, *, may_close: bool = False) -> Span | None:
        if not (quoted := _QUOTED.match(self.text, at)):
            return None
        start, end = quoted.span(quoted.lastindex or 0)
        value = self.text[start:end]
        if (may_close and _BETWEEN_STRINGS.match(value)) or (offset := secret_start(kind, value)) is None:
            return None
        return Span(start + offset, end)

    def _bare(self, at: int) -> str:
        found = _BARE.match(self.text, at, at + _LONGEST_BARE)
        if found and len(found[0]) >= _LONGEST_BARE - 1:
            found = _BARE.match(self.text, at)
        return found[0] if found else ""

    def _assigned(self, kind: Kind, assigns: re.Match[str], before: str) -> Span | None:
        at = assigns.end()
        if _QUOTED.match(self.text, at):
            if "typeof " in before[-30:] or before.endswith(('? "', "? '")):
                return None
            return self._quoted(kind, at, may_close=not assigns["close"])
        if assigns["close"] in ('"', "'") and (number := re.match(r"-?\d[\d.]*", self.text[at : at + 80])):
            # In quotes, so that JSON stays JSON.
            secret = kind is Kind.PASSWORD or (kind is Kind.KEY and len(number[0]) >= 6)
            if not self.text[at + number.end() : at + number.end() + 1].isalpha():
                return Span(at, at + number.end(), f'"{PLACEHOLDER}"') if secret else None
        if assigns["sign"] in ("==", "===", "!=", "!==", "=>") and not self.text[at : at + 4].isdigit():
            return None
        if self.text[at : at + 1] in ('"', "'") and self.text[at + 1 : at + 2].isalnum():
            at += 1  # the text was cut before the closing quote
        if scheme := SCHEME.match(self.lowered, at):
            at = scheme.end()
        raw = self._bare(at)
        if len(raw) >= _LONGEST_BARE:
            return Span(at, at + len(raw))
        in_query = before.endswith(("?", "&")) and assigns[0] == "="
        cut = re.search(r"[&#']", raw) if in_query else _NEXT_FIELD.search(raw)
        value = _trimmed(raw[: cut.start()] if cut else raw)
        if not _can_be_secret(value) or _EXPRESSION.match(raw):
            return None
        tight = assigns[0] == "=" and not _CODE_BEFORE.search(before)
        if not tight and self._is_variable(value, at + len(value), before):
            return None
        if kind is Kind.DOUBTFUL:
            secret = looks_generated(value)
        elif tight or value in self.known or looks_made_up(value, 3 if kind is Kind.PASSWORD else 6):
            secret = True
        else:
            secret = self._is_lone_word(value, at) and (kind is Kind.PASSWORD or len(value) >= 6)
        return Span(at, at + len(value)) if secret else None

    def _is_variable(self, value: str, end: int, before: str) -> bool:
        """As in `const token = saved;` and `{password: pw}`."""
        if not _IDENTIFIER.fullmatch(value) or looks_generated(value):
            return False
        if _CODE_BEFORE.search(before):
            return True
        after = self.text[end : end + 40].replace("\\n", " ").lstrip()
        in_object = after.startswith(",") and before.rfind("{") > before.rfind("}")
        return not re.search(r"\d", value) and (
            in_object or after.startswith((";", "}", ")", "||", "?", "+"))
        )

    def _is_lone_word(self, value: str, at: int) -> bool:
        """A word that ends its clause, and is nothing that people say about a password."""
        word, end = value.rstrip("!").lower(), at + len(value)
        if word in words.REMARKS or is_term(word) or not word[:1].isalnum():
            return False
        return self.text[end : end + 1] in ".,;)'" or _CLAUSE_ENDS.match(self.lowered, end) is not None

    def _stated(self, kind: Kind, end: int, name: str) -> Span | None:
        if (states := _STATES.match(self.lowered, end)) and (span := self._said(kind, name, states)):
            return span
        if not (adjoins := _ADJOINS.match(self.lowered, end)):
            return None
        at = adjoins.end()
        if _QUOTED.match(self.text, at):
            span = self._quoted(kind, at, may_close=True)
            value = self.text[span.start : span.end] if span else ""
            named = kind is Kind.PASSWORD and adjoins[0].isspace() and not kind_of(value)
            return span if named or _fits(kind, value) else None
        value = _trimmed(self._bare(at))
        if not _can_be_secret(value) or _EXPRESSION.match(value) or re.match(r"\w+=|[(<&-]", value):
            return None
        option = name.startswith("--") and kind is not Kind.DOUBTFUL
        # "The password for sensor12" names a device, so only what directly follows may be short.
        fits = _fits(kind if len(adjoins[0].split()) == 0 else Kind.DOUBTFUL, value)
        if adjoins[0].strip() and re.fullmatch(r"[0-9a-f.-]+", value):
            return None  # "the token for 3f2a9c0d1b7e4a55" names a node
        return Span(at, at + len(value)) if option or fits else None

    def _said(self, kind: Kind, name: str, states: re.Match[str]) -> Span | None:
        at = states.end()
        if _QUOTED.match(self.text, at):
            span = self._quoted(kind, at, may_close=True)
            return span if span and self.lowered[span.start : span.end] not in words.REMARKS else None
        value = _trimmed(self._bare(at))
        if not _can_be_secret(value) or _EXPRESSION.match(value):
            return None
        # "Clave" is a key, and in everyday Spanish a password.
        kind = Kind.PASSWORD if name.lower() == "clave" and looks_made_up(value, 6) else kind
        secret = _fits(kind, value) or (value in self.known and kind is not Kind.DOUBTFUL)
        if not secret and kind is Kind.PASSWORD and (states["is"] or states["unspaced"] or ":" in states[0]):
            remark = not value.isascii() or value.rstrip("!").endswith(words.REMARK_ENDINGS)
            secret = len(value) >= 4 and not remark and self._is_lone_word(value, at)
        return Span(at, at + len(value)) if secret else None

    def _stated_before(self, kind: Kind, start: int, before: str) -> Span | None:
        if not (found := _STATED_BEFORE.search(before)):
            return None
        span = Span(start - len(before) + found.start(1), start - len(before) + found.end(1))
        value = self.text[span.start : span.end]
        plain = _can_be_secret(value.strip("'`")) and not re.search(r'["\\]', value.strip('"'))
        if value[0] == '"' or value[-1] == '"':
            span = Span(span.start + (value[0] == '"'), span.end - (value[-1] == '"'))
        return span if plain and _fits(kind, value.strip("\"'`")) else None

    def _pin(self, end: int) -> Span | None:
        """Four digits or more, which no GPIO pin has."""
        found = re.match(rf"(?: (?:{words.IS}))?[ :=是は]{{1,3}}(\d{{4,12}})\b", self.lowered[end : end + 30])
        return Span(end + found.start(1), end + found.end(1)) if found else None


def _trimmed(value: str) -> str:
    """Without the punctuation of the sentence. An exclamation mark is more often part of the password."""
    if value.endswith(PLACEHOLDER) or (value.endswith(")") and "(" in value[1:]):
        return value
    return value.rstrip(".,;:?)}]'>")


def _can_be_secret(value: str) -> bool:
    if value.startswith((PLACEHOLDER[:-1], "${", "{{", "<", "$(", "'")) or is_reference(value):
        return False
    return re.search(r"\w", value) is not None


def _fits(kind: Kind, value: str) -> bool:
    """Whether a value in a sentence looks like what its name announces."""
    if kind is Kind.PASSWORD:
        return looks_made_up(value, 4)
    if kind is Kind.KEY:
        return looks_made_up(value, 8 if value.isdigit() else 6) or (len(value) >= 24 and value.isalpha())
    return looks_generated(value)
