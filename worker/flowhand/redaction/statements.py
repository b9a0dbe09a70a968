"""Values that follow a telling name: assigned in code or configuration, or published to a topic."""

import re
from collections.abc import Container, Iterator

from flowhand.redaction import names, sentences, words
from flowhand.redaction.names import LONGEST_NAME, Kind, is_pins, is_plural, kind_of
from flowhand.redaction.passage import LONGEST_BARE, QUOTED, Passage, can_be_secret, is_expression, trimmed
from flowhand.redaction.records import MEMBER, WRAPPERS
from flowhand.redaction.spans import PLACEHOLDER, Span
from flowhand.redaction.values import (
    SCHEME,
    is_secret_number,
    is_term,
    looks_generated,
    looks_made_up,
    secret_in,
)

_NAME_PART = re.compile(r"[a-z0-9_-]{0,60}")
_QUALIFIER = re.compile(
    r"\b(?:api|private|license|app|local|network|encryption|device|alarm|snmp"
    rf"|{names.WIFI}|{names.PASSCODE_OF}|{names.PIN_OF.replace('|user|', '|')})[ .]$"
)
_NAME_GOES_ON = re.compile(r" (?:string|number|code)\b")

_ASSIGNS = re.compile(
    r"""(?:(?P<close>["'`]\]?|\*\*)|\[\w{0,20}\](?: PROGMEM)?"""
    r"""| ?: ?(?i:str|bytes|w?string)(?:[(\[]\d+[)\]])?(?= ?:?=))?"""
    r"[ \t\u00a0]{0,40}(?P<sign>(?:[!=]==?|=>|:=)(?=[\s\"'`]|[\w.]*+(?:[\s);]|$))|[:=：＝])"
    r"(?:\*\* )?[ \t\u00a0]{0,40}"
    r"""(?:\r?\n[ \t]{0,40}(?=["'`]|[^\s:=]{1,200}+(?:\r?\n|$)))?"""
)
_LITERAL_MAKER = re.compile(
    r"""(?:b|(?:F|PSTR|String|atob|Buffer\.from|(?:\w+\.)?(?:fromhex|unhexlify))\(b?)"""
    r"""(?=(["'])[^\n]{0,200}?\1(?![^\s,;)]))"""
)
# flow.set("token", "x"), setHeader("Authorization", "x") and env.get("TOKEN") || "x"
_SECOND_ARGUMENT = re.compile(r"""["'`]\s{0,9},\s{0,9}b?(?=["'`])""")
_SETTER = re.compile(
    r"""(?:set|header|append|put|publish|getenv|environ\.get)\w{0,9}\(\s{0,9}b?["'`][^\s"'`]{0,60}$"""
)
_FALLBACK = re.compile(r"""(?:["'`]\))? {0,9}(?:\|\||\?\?) {0,9}(?=["'`])""")
# setPassword("x") and #define API_KEY "x"
_ONLY_ARGUMENT = re.compile(r"""\(\s{0,9}(?:F\()?(?=["'`])""")
_DEFINES = re.compile(r"(?:#define|\boption)[ \t]+$")
# ssid, password = "Net", "x"
_SECOND_TARGET = re.compile(r"(?:^|\n)[ \t]*+\w++, ?$")
_ELEMENT = re.compile(r">([^<>\n]{1,200})</")

_STARTS_LINE = re.compile(r"(?:^|\n)[ \t]*+(?:export |set |- |# ?)?[\w./-]*+$")
_ENDS_LINE = re.compile(r"[ \t]*+(?:$|[\r\n]|#\s)")
_NEXT_FIELD = re.compile(
    r"[&;,](?:[A-Za-z][a-z]{2}|[A-Z]{3})[\w.-]{0,30}[=:]|&$|</[a-z]{1,20}>|,[\"']\w+[\"']:|,\w+:[\"']"
)
_IDENTIFIER = re.compile(r"[A-Za-z_$][\w$.]*")
_CODE_BEFORE = re.compile(
    r"(?:\b(?:const|let|var) +|\b(?:msg|this|self|node|headers|options|config)\.[\w.]*)$"
)
_NUMBER = re.compile(r"-?\d[\d.]{0,80}+(?![^\s,}\]])")
_JSON_VALUE = re.compile(r"[\[{]|(?:null|true|false|None|True|False|-?[\d.]++[eE][+-]?\d++)\b")

# A key as a list of its bytes, as Zigbee and LoRaWAN have it.
_BYTES = re.compile(
    r"""(?:[\w.]{1,20}\(|new Uint8Array\(|\{[^\[{}]{0,60}"data": ?)?\s{0,9}[\[{]\s*+"""
    r"((?:(?:0x[0-9a-fA-F]{1,2}|\d{1,3})\s*+(?:,\s*+|(?=[\]}]))){8,256}+)[\]}]"
    r"|\s{1,40}- (\d{1,3}(?:\s{1,40}- \d{1,3}\b){7,255})"
    r"|((?:[0-9a-fA-F]{2}[ :,-]){7,255}[0-9a-fA-F]{2})\b"
)
_ITEM = re.compile(r"""\s*+(?:"((?:[^"\\\n]|\\.)*+)"|'([^'\n]*+)'|(\d++))\s*+(?:,|(?=\]))""")

_TOPIC_ENDS = re.compile(rf"""{names.UNTELLING}(?![\w/])""")
_PAYLOAD = re.compile(
    r"""["'`]?(?:(?: -[a-z](?: [^\s-]\S{0,40})?){0,6} (?:-m|--message) +"""
    r"""|[\s,;:|]{1,20}(?:[a-z]{1,12} ){0,3}["']?(?:msg\.)?(?:payload|message|value|nutzlast)["']?"""
    r"(?: ?[:=]| is)?\s{1,9}(?:(?:string\[\d+\]|number)\s{1,9})?"
    r"| (?:->|→|\||publishes|sends|says|shows|holds|contains|(?:i )?(?:get|got|see|receive)) "
    r"|(?P<beside>[ \t]{1,9}))"
)
_PAYLOAD_BEFORE = re.compile(
    r"""(?:\s-m|publish|send) (?:"([^"]+)"|'([^']+)'|(\S+))"""
    r"""(?: -\S+(?: [^\s-]\S*)?){0,4}? (?:-t|to|on) ["']?\S*$"""
)


def find(text: str, lowered: str, known: Container[str]) -> Iterator[Span]:
    """`known` are secrets that are ordinary words, and so count only in the place of a value."""
    reader = _Reader(text, lowered, known)
    at = 0
    while cue := names.CUE.search(lowered, at):
        start = cue.start() - _run(lowered[max(at, cue.start() - 60) : cue.start()][::-1], 0)
        at = cue.end() + (_run(lowered, cue.end()) if cue[0].isascii() else 0)
        if cue[0] in ("community", "pin") and (more := _NAME_GOES_ON.match(lowered, at)):
            at = more.end()
        for span in reader.values_of(start, at):
            yield span
            at = max(at, span.end)


def _run(text: str, at: int) -> int:
    found = _NAME_PART.match(text, at)
    return len(found[0]) if found else 0


class _Reader(Passage):
    def __init__(self, text: str, lowered: str, known: Container[str]) -> None:
        super().__init__(text, lowered)
        self._known = known

    def values_of(self, start: int, end: int) -> list[Span]:
        """The secrets that belong to the name between these positions."""
        before = self.lowered[max(0, start - LONGEST_NAME) : start]
        qualifier = _QUALIFIER.search(before[-16:])
        name = self.text[start - (len(qualifier[0]) if qualifier else 0) : end]
        kind = kind_of(name, lambda: self.around(start, end))
        if not kind or before.endswith(("unexpected ", "{{", "${")):
            return []
        topic = _TOPIC_ENDS.match(self.lowered, end) if re.search(r"[^\s/]/$", before[-2:]) else None
        end = topic.end() if topic else end
        if (
            topic
            and "://" not in before.rpartition(" ")[2]
            and (spans := self._payload(kind, start, end, before))
        ):
            return spans
        if assigns := _ASSIGNS.match(self.text, end):
            if is_pins(name) and self.text.startswith(("[", "{"), assigns.end()):
                return []  # `expressions` tells PINs from readings.
            return self._listed(kind, assigns.end(), name) or self._assigned(kind, assigns, name, before)
        if given := self._given(end, name, before):
            return self.quoted(kind, given.end())
        if _DEFINES.search(before[-20:]):
            return self._alone(kind, end + len(rest := self.text[end : end + 40]) - len(rest.lstrip(" \t")))
        if before.endswith("<") and (element := _ELEMENT.match(self.text, end)):
            return secret_in(self.text, *element.span(1), kind)
        return sentences.after(self, kind, end, name, self._known) or sentences.before(
            self, kind, start, before
        )

    def _given(self, end: int, name: str, before: str) -> re.Match[str] | None:
        if name.lower().startswith(("set", "with")) and (given := _ONLY_ARGUMENT.match(self.text, end)):
            return given
        if (given := _SECOND_ARGUMENT.match(self.text, end)) and _SETTER.search(before):
            return given
        return _FALLBACK.match(self.text, end)

    def _alone(self, kind: Kind, at: int) -> list[Span]:
        """A value where nothing else could stand."""
        if QUOTED.match(self.text, at):
            return self.quoted(kind, at)
        value = self.bare(at)
        if not can_be_secret(value) or is_expression(value) or value.lower() in words.REMARKS:
            return []
        return secret_in(self.text, at, at + len(value), kind)

    def _payload(self, kind: Kind, start: int, end: int, before: str) -> list[Span]:
        """Of a topic, as a log, a command or a sentence gives it."""
        if sent := _PAYLOAD_BEFORE.search(self.text, max(0, start - LONGEST_BARE), start):
            first, last = sent.span(sent.lastindex or 0)
            if sent[0][1] == "-" or sentences.fits(kind, self.text[first:last]):
                return secret_in(self.text, first, last, kind)
        if not (bridge := _PAYLOAD.match(self.lowered, end)):
            return []
        at = bridge.end()
        if re.search(r"[\"'] ?:\s*$", bridge[0]):
            return self.quoted(kind, at)  # A member of an object, whose numbers are left to `records`.
        value = self.bare(at)
        if bridge["beside"] and (bridge[0].strip() or not _STARTS_LINE.search(before.rpartition('"')[2])):
            return []
        if kind is Kind.PASSWORD and (phrase := self.passphrase(value, at)):
            return phrase
        is_whole = QUOTED.match(self.text, at) or self.ends_clause(at + len(value)) or "-m" in bridge[0]
        return self._alone(kind, at) if is_whole or sentences.fits(kind, value) else []

    def _listed(self, kind: Kind, at: int, name: str) -> list[Span]:
        """The secrets in a list or an object."""
        if kind not in (Kind.READING, Kind.PIN) and (listed := _BYTES.match(self.text, at)):
            is_key = kind >= Kind.KEY or (kind is Kind.DOUBTFUL and listed[0].count(",") >= 15)
            return [Span(*listed.span(listed.lastindex or 0), f'"{PLACEHOLDER}"')] if is_key else []
        spans: list[Span] = []
        pattern = {"[": _ITEM, "{": MEMBER}.get(self.text[at : at + 1])
        at += 1
        while pattern and (item := pattern.match(self.text, at)):
            at, group = item.end(), item.lastindex or 0
            if pattern is MEMBER and item["name"] not in WRAPPERS and not is_plural(name):
                continue
            if self.text[item.start(group) - 1] in "\"'":
                spans += secret_in(self.text, *item.span(group), kind)
            elif item[group].isdigit() and is_secret_number(kind, item[group]):
                spans.append(Span(*item.span(group), f'"{PLACEHOLDER}"'))
        return spans

    def _assigned(self, kind: Kind, assigns: re.Match[str], name: str, before: str) -> list[Span]:
        at = maker.end() if (maker := _LITERAL_MAKER.match(self.text, assigns.end())) else assigns.end()
        if QUOTED.match(self.text, at):
            if "typeof " in before[-30:] or before.endswith(('? "', "? '")):
                return []
            if (
                assigns["sign"] == "="
                and _SECOND_TARGET.search(before)
                and (first := _ITEM.match(self.text, at))
            ):
                at = first.end() + self.text.startswith(" ", first.end())
            return self.quoted(kind, at, may_close=not assigns["close"])
        if assigns["close"] in ('"', "'") and (number := _NUMBER.match(self.text, at)):
            # In quotes, so that JSON stays JSON.
            return [Span(*number.span(), f'"{PLACEHOLDER}"')] if is_secret_number(kind, number[0]) else []
        if assigns["close"] in ('"', "'") and _JSON_VALUE.match(self.text, at):
            return []
        if assigns["sign"] in ("==", "===", "!=", "!==", "=>") and not self.text[at : at + 4].isdigit():
            return []
        if (quote := self.text[at : at + 1]) in ('"', "'"):
            if self.is_in_string(at, quote) and not self.text[at + 1 : at + 2].isalnum():
                return []
            at += 1  # the text was cut before the closing quote
        if scheme := SCHEME.match(self.lowered, at):
            at = scheme.end()
        return self._unquoted(kind, at, assigns[0], name, before)

    def _unquoted(self, kind: Kind, at: int, sign: str, name: str, before: str) -> list[Span]:
        raw = self.bare(at)
        if len(raw) >= LONGEST_BARE:
            return [Span(at, at + len(raw))]
        in_query = before.endswith(("?", "&")) and sign == "="
        cut = re.search(r"[&#']", raw) if in_query else _NEXT_FIELD.search(raw)
        # A line of a configuration file, as opposed to one of a letter: "Password: see below".
        line = before.rpartition('"')[2] if sign == "=" else before
        is_setting = bool(_STARTS_LINE.search(line)) and (sign == "=" or not name.istitle())
        is_line = is_setting and not cut and _ENDS_LINE.match(self.text, at + len(raw)) is not None
        value = raw.rstrip(",;") if is_line else trimmed(raw[: cut.start()] if cut else raw)
        if not can_be_secret(value) or is_expression(raw):
            return []
        tight = sign == "=" and not _CODE_BEFORE.search(before)
        is_keyword = before.rfind("(") > before.rfind(")") and before.endswith(("(", ", "))
        if (is_keyword or not tight) and self._is_variable(value, at + len(value), before):
            return []
        is_chosen = kind is Kind.PASSWORD or (kind is Kind.PASS and not value.isdigit())
        may_go_on = is_chosen and (is_setting or not tight)
        if may_go_on and (phrase := self.passphrase(value, at, is_setting=is_setting)):
            return phrase
        if kind <= Kind.PIN or tight or value in self._known or (is_line and not _is_type(value)):
            secret = True
        else:
            shortest = 6 if kind is Kind.KEY else 0
            is_lone = len(value) >= shortest and self.is_lone_word(value, at)
            secret = is_lone or looks_made_up(value, max(3, shortest))
        return secret_in(self.text, at, at + len(value), kind) if secret else []

    def _is_variable(self, value: str, end: int, before: str) -> bool:
        """As in `const token = saved;` and `{password: pw}`."""
        if not _IDENTIFIER.fullmatch(value) or looks_generated(value):
            return False
        if _CODE_BEFORE.search(before):
            return True
        after = self.text[end : end + 40].replace("\\n", " ").lstrip()
        in_object = after.startswith(",") and max(map(before.rfind, "{(")) > max(map(before.rfind, "})"))
        return not re.search(r"\d", value) and (
            in_object or after.startswith((";", "}", ")", "||", "?", "+"))
        )


def _is_type(value: str) -> bool:
    return value.lower() in words.TYPES or is_term(value)
