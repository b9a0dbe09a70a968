"""Which values can be a secret, given what their name says."""

import re
from collections.abc import Iterable

from flowhand.redaction import words
from flowhand.redaction.names import Kind
from flowhand.redaction.spans import PLACEHOLDER, Span

SCHEME = re.compile(r"(?:bearer|basic|token|digest|bot|apikey) +(?=\S)", re.IGNORECASE)

_REFERENCE = re.compile(
    r"(?:(?:bearer|basic|token) *)?(?:"
    r"\$\{[^{}]*\}|\{\{\{?[^{}]*\}?\}\}|\$\([\w.]+\)|(?-i:\$[A-Z][A-Z_]+|%[A-Z_]+%)|<[\w -]+>|\{[a-z_]+\}|%s"
    r"|\$(?:env|flowContext|globalContext)\(.*|!(?:secret|env_var|include|lambda)\b.*|__PWRD__|[*•.…]+|x{3,}"
    r"|(?-i:YOUR_[A-Z_]+)|(?:[a-z_ =;:&-]{0,40}+\$\{[^{}]*+\})++"
    r"|(?:msg|flow|global|env|process\.env|payload|context|node|config|credentials)\.[a-z_][\w.]*"
    rf"|{re.escape(PLACEHOLDER)}|true|false|null|undefined|none|)",
    re.IGNORECASE,
)
_TERM = re.compile(words.TERMS, re.IGNORECASE)
_LOCATION = re.compile(
    r"\w+://|[~.]{0,2}/[a-z]{2,}/|[a-z_-]+/[a-z0-9_/#+-]+$|[\w-]+\.(?:js|json|pem|ya?ml|txt|key)$"
)
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?%?")
_VERDICT = re.compile(r"(?:pass|fail)(?:ed)?|n?ok|ng|yes|no|y|n|on|off|good|bad|n/a|pending", re.IGNORECASE)
_BOARD_PIN = re.compile(
    r"(?:(?:gpio(?:_num)?|pin|bcm|adc\d?(?:_ch)?|dio|[ad]in|pwm|[a-z]{1,2}|%[iq]x?)[ _-]?)?"
    r"\d{1,3}(?:[._]\d{1,2})?"
    r"|\d\d?(?:[,;/] ?\d\d?)+|0x[0-9a-f]{1,2}",
    re.IGNORECASE,
)
_SEPARATOR = re.compile(r"[_./:;=| -]")
_NAME = re.compile(
    r"(?:\d{1,4})?(?:[A-Z]?[a-z]++|[A-Z]++)?(?:\d{0,4}[A-Z][a-z]{2,}+)*+(?:[A-Z]{1,3})?\d{0,4}"
)
_ID = re.compile(r"\d{1,10}|1\d{12}|\d\dT\d\d|0x[0-9a-f]{16}")
_ONE_SOUND = re.compile(r"t?sch|t?ch|[tspg]h|ck|n[gdt]|s[tp]|qu|ms|mq|([a-z])\1")
_UNSPEAKABLE = re.compile(r"[^aeiouy]{4}|q|[jvxz][^aeiouyptc]|[^aeiouyntrlbd][jxz]")


def is_reference(value: str) -> bool:
    """It is empty, or only says where the secret is: `${API_KEY}`, `{{token}}`, `msg.password`."""
    return _REFERENCE.fullmatch(value.strip()) is not None


def is_term(value: str) -> bool:
    return _TERM.fullmatch(value) is not None


def is_readable(value: str) -> bool:
    """Most of it is words and small numbers, as in `sensor_12_temperature`, `ArrowLeft` or `KEY_POWER`."""
    parts = _SEPARATOR.split(value[:200])
    return 2 * sum(len(part) for part in parts if not _is_name(part)) < max(1, sum(map(len, parts)))


def _is_name(part: str) -> bool:
    if (
        not part.isascii()
        or _ID.fullmatch(part)
        or (len(part) <= 4 and (part.isupper() or part.islower()) and part.isalnum())
    ):
        return True
    return _NAME.fullmatch(part) is not None and not any(
        len(word) > 4 and _UNSPEAKABLE.search(_ONE_SOUND.sub("t", word.lower()))
        for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", part)
    )


def looks_made_up(value: str, shortest: int) -> bool:
    """It is no word, term, path or address."""
    if len(value) < shortest or " " in value or is_term(value) or _LOCATION.match(value):
        return False
    if re.search(r"[0-9]", value):
        return value.isascii() or re.search(r"[A-Za-z]", value) is not None
    if re.search(r"[@#$%^&*+=~]|!.", value):
        return True
    return not is_readable(re.sub(r"^\W|'\w{1,2}$|\W+$", "", value))


def looks_generated(value: str) -> bool:
    return looks_made_up(value, 10) and not is_readable(value)


def secret_start(kind: Kind, value: str) -> int | None:
    """Where the secret starts in a literal given to such a name: after "Bearer ", which helps a reader."""
    if not kind or is_reference(value) or _is_innocent(kind, value.strip()):
        return None
    scheme = SCHEME.match(value)
    return scheme.end() if scheme and not is_reference(value[scheme.end() :]) else None if scheme else 0


def secret_in(text: str, start: int, end: int, kind: Kind) -> list[Span]:
    """The secret in the literal between these positions, if it holds one."""
    offset = secret_start(kind, text[start:end])
    return [] if offset is None else [Span(start + offset, end)]


def is_secret_number(kind: Kind, number: str) -> bool:
    if kind is Kind.KEY:
        return len(number) >= 6
    return kind > Kind.DOUBTFUL and not _is_innocent(kind, number)


def are_readings(pins: Iterable[tuple[str, str]]) -> bool:
    """Whether the members of `pins`, each a name and a value as code writes it, are those of a board."""
    return any(
        re.fullmatch(r"\d{1,3}", value)
        or (name.isdigit() and len(name) < 3 and value.isdigit())
        or re.fullmatch(r"(?:gp(?:io)?|pin|adc|[ad])_?\d\d?", name, re.IGNORECASE)
        for name, value in pins
    )


def _is_innocent(kind: Kind, value: str) -> bool:
    if kind is Kind.READING:
        is_reading = re.fullmatch(r"-?[1-9]\d{0,4}(?:\.\d+)?", value) and float(value) < 2**16
        return bool(is_reading) or _is_innocent(Kind.PIN, value)
    if kind >= Kind.KEY:
        return False
    if re.match(r'\{\s*"|\[\s*(?:[{"]|\d+\s*[,\]])', value):
        return True  # JSON, whose own names tell more.
    if kind is Kind.DOUBTFUL:
        return not looks_generated(value)
    if value.isdigit():
        return kind is Kind.TALLY or len(value) < 4
    if kind is Kind.PIN:
        is_word = not re.search(r"\d\d|\d[A-Za-z]", value) and is_readable(value)
        return len(value) < 4 or is_word or _BOARD_PIN.fullmatch(value) is not None
    return bool(_NUMBER.fullmatch(value) or _VERDICT.fullmatch(value))
