"""Which names announce a secret, and which values can be one."""

import re
from enum import IntEnum
from functools import lru_cache

from flowhand.redaction import words
from flowhand.redaction.spans import PLACEHOLDER


class Kind(IntEnum):
    """How much a name says about its value."""

    PLAIN = 0
    # Such as `key` or `auth`: only a value that looks generated is a secret.
    DOUBTFUL = 1
    KEY = 2
    # A person chose it, so it may be an ordinary word.
    PASSWORD = 3


LONGEST_NAME = 80

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+")
_PASSWORD = re.compile(rf"(?:{words.PASSWORD}|pwd|\b(?:db|mqtt|wifi|user)?(?:pass|pw)|pass word|pin ?code)$")
_KEY = re.compile(
    r"(?:token|secret|psk|authorization|\bcookie|\bbearer|\bcredentials?|токен|令牌|密钥|秘钥|密鑰|金鑰|トークン|토큰"
    r"|(?:api|access|secret|private|priv|auth|app|application|account|subscription|licen[cs]e|encryption|local"
    r"|network|master|shared|signing|client|user|write|admin|service|functions|bind|wifi|aio|maker) ?key"
    r"|api ?(?:schlüssel|キー|키|ключ)|\bkeydata)$"
)
_DOUBTFUL = re.compile(rf"{words.PASSWORD}|{words.KEY}|\b(?:api)?key\b|\b(?:auth|appid|jwt|pass|pwd)\b")
# The name is about a secret, but holds something else.
_ABOUT = re.compile(
    r"\b(?:type|url|uri|endpoint|name|id|ids|file|path|length|field|label|header|topic|property|prop|node|config"
    r"|expiry|expires|at|in|time|count|limit|mode|method|hint|prompt|tokens)$"
    r"|\b(?:max|min|num|page|next|has|show|use|is|public|pub|primary|foreign|sort|partition|cache|unexpected"
    r"|invalid|low|high|band|first|second) (?:key|token|pass|password|secret)$"
)

_REFERENCE = re.compile(
    r"(?:(?:bearer|basic|token) *)?(?:"
    r"\$\{[^{}]*\}|\{\{\{?[^{}]*\}?\}\}|\$\([\w.]+\)|(?-i:\$[A-Z][A-Z_]+|%[A-Z_]+%)|<[\w -]+>|\{[a-z_]+\}|%s"
    r"|\$(?:env|flowContext|globalContext)\(.*|!secret\b.*|__PWRD__|[*•.…]+|x{3,}"
    r"|(?-i:YOUR_[A-Z_]+)|(?:[a-z_ =;:&-]{0,40}+\$\{[^{}]*+\})++"
    r"|(?:msg|flow|global|env|process\.env|payload|context|node|config|credentials)\.[a-z_][\w.]*"
    rf"|{re.escape(PLACEHOLDER)}|true|false|null|undefined|none|)",
    re.IGNORECASE,
)
_TERM = re.compile(words.TERMS, re.IGNORECASE)
_LOCATION = re.compile(
    r"\w+://|[~.]{0,2}/[a-z]+/|[a-z_-]+/[a-z0-9_/#+-]+$|[\w-]+\.(?:js|json|pem|ya?ml|txt|key)$"
)
SCHEME = re.compile(r"(?:bearer|basic|token|digest|bot|apikey) +(?=\S)", re.IGNORECASE)


def kind_of(name: str) -> Kind:
    return _kind_of(name) if len(name) <= LONGEST_NAME else Kind.PLAIN


@lru_cache(maxsize=4096)
def _kind_of(name: str) -> Kind:
    spaced = " ".join(_WORD.findall(name)).lower().removesuffix(" value")
    if _ABOUT.search(spaced):
        return Kind.PLAIN
    if _PASSWORD.search(spaced):
        return Kind.PASSWORD
    if _KEY.search(spaced):
        return Kind.KEY
    return Kind.DOUBTFUL if _DOUBTFUL.search(spaced) else Kind.PLAIN


def is_reference(value: str) -> bool:
    """It is empty, or only says where the secret is: `${API_KEY}`, `{{token}}`, `msg.password`."""
    return _REFERENCE.fullmatch(value.strip()) is not None


def is_term(value: str) -> bool:
    return _TERM.fullmatch(value) is not None


def looks_made_up(value: str, shortest: int) -> bool:
    """It is no word, term, path or address."""
    if len(value) < shortest or " " in value or is_term(value) or _LOCATION.match(value):
        return False
    if re.search(r"[0-9]", value):
        return value.isascii() or re.search(r"[A-Za-z]", value) is not None
    return bool(re.search(r"[@#$%^&*+=~]|!.", value)) or len(re.findall(r"[a-z][A-Z]", value)) >= 4


def looks_generated(value: str) -> bool:
    """Letters and digits alternate as they do in no name, such as `sensor_12_temperature`."""
    changes = len(re.findall(r"[A-Za-z][0-9]|[0-9][A-Za-z]|[a-z][A-Z](?![a-z]{2})", value[:200]))
    return looks_made_up(value, 12) and (changes >= 3 or re.search(r"[0-9]{6}", value) is not None)


def secret_start(kind: Kind, value: str) -> int | None:
    """Where the secret starts in a literal given to such a name: after "Bearer ", which helps a reader."""
    if not kind or is_reference(value) or (kind is Kind.DOUBTFUL and not looks_generated(value)):
        return None
    scheme = SCHEME.match(value)
    return scheme.end() if scheme and not is_reference(value[scheme.end() :]) else None if scheme else 0
