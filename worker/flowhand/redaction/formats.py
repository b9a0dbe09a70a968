"""Secrets that are known by their shape, or by their place in a URL."""

import base64
import re
from collections.abc import Iterator

from flowhand.redaction import private_keys
from flowhand.redaction.spans import Span
from flowhand.redaction.values import is_reference, looks_generated, looks_made_up

_ISSUED = re.compile(
    r"""(?<![A-Za-z0-9])(?:
      [sr]k[-_](?=[\w-]{0,60}[A-Za-z0-9]{14}|(?:proj|ant|live|test)[-_])[\w-]{16,}      # OpenAI, Anthropic
    | AIza[\w-]{20,} | ya29\.[\w.-]{20,} | GOCSPX-[\w-]{20,}                           # Google
    | A[KS]IA[A-Z0-9]{16,}                                                             # AWS
    | gh[pousr]_[A-Za-z0-9]{20,} | github_pat_\w{20,} | glpat-[\w-]{16,}
    | x(?:ox[a-z]|app)-[A-Za-z0-9-]{10,}                                               # Slack
    | (?:hf|gsk|npm|whsec|aio|tk|glsa)_[A-Za-z0-9]{24,}\w* | (?:xai|pplx)-[A-Za-z0-9]{30,}
    | SG\.[\w-]{16,64}\.[\w-]{16,}                                                     # SendGrid
    | (?<![_-])eyJ[\w-]{8,}+\.[\w-]{2,}+(?:\.[\w-]+){0,3}                              # JWT
    | [MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,}                                          # Discord bot
    | \$2[aby]\$\d\d\$[./A-Za-z0-9]{20,}                                               # bcrypt
    | (?:bot)?(?P<telegram>\d{6,12}(?::|%3A)(?:AA[\w-]{20,}|[\w-]{34,35}(?![\w-])))
    )""",
    re.VERBOSE | re.ASCII,
)
_LONG_RUN = re.compile(r"[\w.$-]{15}", re.ASCII)

# People leave @, # and / in a password unescaped, so the last @ counts. A port and a path are no password.
_URL_PASSWORD = re.compile(
    r"""://[^\s:/"'`\\\[]{0,128}+:(?!\d{1,5}[/?#,])"""
    r"""((?:[^\s"`\\@]{1,256}+@)(?:[^\s"'`\\@/?,]{0,64}+@|[^\s"'`\\@.:,]{0,64}+@){0,4})"""
)
_URL_TOKEN = re.compile(r"://([\w-]{20,256}+)@")
_IN_URL = re.compile(
    r"""(?:hooks\.slack\.com/(?:services|workflows|triggers)/|discord(?:app)?\.com/api/(?:v\d+/)?webhooks/
        |\.office\.com/webhook(?:b2)?/|hooks\.zapier\.com/hooks/catch/|hooks\.nabu\.casa/|/with/key/
        |/api/webhook/|/bot/v2/hook/)([\w/@=-]{8,})
    | /api/((?=[A-Za-z-]{0,39}\d)[A-Za-z0-9-]{40})(?![\w-])  # a Hue bridge's user
    | [?&]u=[^&\s"]{1,80}&p=([^&\s"'`\\]+)  # InfluxDB 1
    | [?&](?:key|appid|sig|signature|auth|x-amz-signature)=([\w%.~+/=-]{6,})""",
    re.VERBOSE | re.ASCII | re.IGNORECASE,
)
_SCHEME = re.compile(
    r"""\b(?:(bearer)|basic) +(?:["'] ?\+ ?["'])?([\w.~+/|:-]*[\w~+/-]=*)""", re.ASCII | re.IGNORECASE
)
# What the QR codes of a Wi-Fi network, a Matter device and a HomeKit accessory hold.
_QR_CODE = re.compile(
    r"WIFI:(?:[A-Z]\w{0,3}:(?:[^;\\\n]|\\.){0,200}+;){0,6}?P:((?:[^;\\\n]|\\.){1,200}+)(?=;)"
    r"|\bMT:([0-9A-Z.-]{18,200}[0-9A-Z])|X-HM://([0-9A-Z]{9,20})"
)
_PAIRING = re.compile(r"homekit|homebridge|matter|pairing|commission|setup")
_PAIRING_CODE = re.compile(r"(?<![\w-])(?:\d{3}-\d\d-\d{3}|\d{4}-\d{3}-\d{4})(?![\w-])")


def find(text: str, lowered: str) -> Iterator[Span]:
    if _LONG_RUN.search(text):
        for found in _ISSUED.finditer(text):
            yield Span(*found.span(found.lastindex or 0))
    if "PRIVATE KEY" in text:
        yield from private_keys.find(text)
    if "/" in text or "=" in text:
        yield from _in_urls(text)
    if "bearer" in lowered or "basic" in lowered:
        for found in _SCHEME.finditer(text):
            if _is_bearer_token(found[2]) if found[1] else _is_login(found[2]):
                yield Span(*found.span(2))
    if "WIFI:" in text or "MT:" in text or "X-HM:" in text:
        yield from _literals(_QR_CODE, text)
    if "-" in text and _PAIRING.search(lowered):
        yield from _literals(_PAIRING_CODE, text)


def _in_urls(text: str) -> Iterator[Span]:
    if "@" in text:
        for found in _URL_PASSWORD.finditer(text):
            password = found[1][:-1]
            if not is_reference(password) and not re.match(r"'\s*[+,]|.*://", password):
                yield Span(found.start(1), found.end(1) - 1)
        yield from (Span(*found.span(1)) for found in _URL_TOKEN.finditer(text) if looks_generated(found[1]))
    yield from _literals(_IN_URL, text)


def _literals(pattern: re.Pattern[str], text: str) -> Iterator[Span]:
    for found in pattern.finditer(text):
        group = found.lastindex or 0
        if not is_reference(found[group]):
            yield Span(*found.span(group))


def _is_bearer_token(value: str) -> bool:
    return not is_reference(value) and (looks_made_up(value, 6) or len(value) >= 20)


def _is_login(value: str) -> bool:
    """Tells `Basic dXNlcjpwdw==` from "basic authentication"."""
    try:
        login = base64.b64decode(value + "==").decode()
    except ValueError:
        return False
    return len(value) >= 8 and ":" in login and login.isprintable()
