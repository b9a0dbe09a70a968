"""Which names announce a secret."""

import re
from collections.abc import Callable
from enum import IntEnum
from functools import lru_cache

from flowhand.redaction import words


class Kind(IntEnum):
    """How much a name says about its value."""

    PLAIN = 0
    # Such as `key` or `auth`: only a value that looks generated is a secret.
    DOUBTFUL = 1
    # A board's `pin`: as a PIN, but a number of up to 16 bits is its reading.
    READING = 2
    # Such as `pin` or `action_code`: a secret, unless it is a board's pin, a small number or a word.
    PIN = 3
    # `pass` beside `fail`: a secret, unless it is a number or a verdict.
    TALLY = 4
    # `pass` by itself: the same, but a number that is long enough for a PIN is a secret.
    PASS = 5
    KEY = 6
    # A person chose it, so it may be an ordinary word.
    PASSWORD = 7


LONGEST_NAME = 80
# Stands for the name among its neighbours.
HERE = "\x01"
# Part of every telling name.
CUE = re.compile(
    rf"{words.PASSWORD}|{words.KEY}|{words.PIN}|pass|pw|psw|key|auth|psk|cookie|credential|appid|jwt|pin|code"
    r"|community|otp|puk|dsk"
)
# The first words of telling names.
KEY_OF = (
    "api|access|secret|private|priv|auth|app|apps|application|account|subscription|licen[cs]e|encryption|enc"
    "|local|network|nwk|nwks|master|shared|signing|client|user|write|read|admin|service|functions|bind|aio"
    "|maker|device|session|stream|link|mesh|aes|hmac|sas|ota|security|cloud|app s|nwk s"
)
WIFI = "wifi|wi fi|wlan|wpa|wep"
PASSCODE_OF = "access|security|secret|auth|authorization|setup|pairing|install|recovery|backup|activation|pin"
PIN_OF = (
    "action|user|door|lock|unlock|entry|arm|arming|disarm|master|installer|duress|guest|keypad|gate|garage"
    "|panel|admin|verification|safe|sim|otp|engineer|entered|typed"
)
# Levels of a topic that say what is done with a value, and not what it is.
UNTELLING = r"(?:/(?:state|status|value|set|get|command|cmd|\d{1,3})){0,4}"

_WORD = re.compile(r"[A-Z]+(?![a-zß-ÿ])|[A-Z]?[^\W\dA-Z_]+")
_LAST_LEVEL = re.compile(rf"([^/]*){UNTELLING}/?$", re.IGNORECASE)
_LOGIN = rf"db|mqtt|user|admin|root|broker|ap|sta|ota|web|http|ftp|smtp|mail|auth|login|require|{WIFI}"
_PASSWORD = re.compile(
    rf"(?:{words.PASSWORD}|pwd|pswd?|pswrd|passw|passwrd|pword|passkey|psk|\b(?:{_LOGIN})?pw"
    rf"|pass (?:word|phrase)|\b(?:{_LOGIN}) ?pass|\b(?:{WIFI}) ?key|\b(?:{PASSCODE_OF}|pass) ?code"
    r"|\b(?:snmp|read|write|r[ow]|trap) ?community|community string)$"
)
_KEY = re.compile(
    r"(?:token|secret|authorization|\bcookie|\bbearer|\bcredentials?|токен|令牌|密钥|秘钥|密鑰|金鑰|トークン|토큰"
    rf"|(?:{KEY_OF}) ?key|api ?(?:schlüssel|キー|키|ключ)|\bkey ?(?:data|material)|\bdsk)$"
)
_PIN = re.compile(rf"(?:\b(?:{PIN_OF})?pin|\bpin number|\b(?:{PIN_OF}) ?code|\bt?otp|\bpuk|{words.PIN})$")
_DOUBTFUL = re.compile(rf"{words.PASSWORD}|{words.KEY}|key\b|\b(?:auth|appid|jwt|pass|pwd)\b")
# The name is about a secret, but holds something else.
_ABOUT = re.compile(
    r"\b(?:type|url|uri|endpoint|name|id|ids|file|path|length|field|label|header|topic|property|prop|node|config"
    r"|expiry|expires|at|in|time|count|limit|mode|method|hint|prompt|tokens)$"
    r"|\b(?:max|min|num|page|next|has|show|use|is|public|pub|foreign|sort|partition|cache|unexpected"
    r"|invalid|low|high|band|first|second) (?:key|token|pass|password|secret)$"
    r"|\b(?:gpio|led|relay|analog|digital|adc|dac|pwm|input|output|sensor) pin$"
)
_PLURAL = re.compile(r"(password|secret| key|\bpin|\bcode)s$")
_NUMBERED_PIN = re.compile(r"pin[ _-]?(?:\d+|value)$", re.IGNORECASE)

_BARE = r"(?:^|\b(?:payload|msg|data|params) )"
_ACCOUNTS = r"user|login|ssid|host|broker|server|wi-?fi|wlan|mqtt|admin|router|account|e?mail"
_TALLIES = (
    r"fail|reject|total|scrap|yield|skip|defect|tested|(?<![a-z])(?:n[og]k?|q[ac]|tests?|count)(?![a-z])"
)
_LOCKS = r"(?<![a-z])(?:(?:dis)?arm(?:ed|ing)?|(?:un)?lock|alarmo)(?![a-z])|keypad|alarm_control"
_FAULTS = r"err|(?<!de)fault|severity|warn|priority|acknowledg|descr|exception"
_GUARDED = (
    r"(?<![bc])lock|(?<!in)(?<!out)door|keypad|entr[ya]|access|secur|intru|burglar|nuki|yale|schloss|tür"
    r"|bluetooth|pair|homekit|modem|(?<![a-z])(?:(?:dis)?arm(?:ed|ing)?|alarmo|gate|garage|safe|users?"
    r"|guests?|admin|login|sim|gsm|ble|bt|wps|card|(?<!solar.)panel)(?![a-z])"
)
_OWN = r"\b(?:my|our|his|her|new|meine?|unsere?|neuer?|mi|mon|meu|мой)\b"
_BOARDS = (
    r"(?<![a-z])(?:arduino|esp(?:home|easy)?|uno|nano|mega|nodemcu|wemos|pico|r?pi|raspberry|teensy|stm|mcu"
    r"|board|firmata|plc|io|gpio|adc|dac|pwm|analog\w{0,4}|sensors?)(?![a-z])"
)
_MACHINES = (
    r"boiler|inverter|pump|heater|heating|furnace|burner|chiller|compressor|generator|genset|turbine|motor"
    r"|conveyor|machine|robot|spindle|servo|charger|wallbox|solar|freezer|fridge|dryer|washer|printer"
    r"|heizung|kessel|wechselrichter|(?<![a-z])(?:plc|vfd|cnc|ups|bms|hvac|ahu|drive|oven|press|fan|tank"
    r"|meter|line|plant)(?![a-z])"
)
_PRODUCTION = (
    r"(?<![a-z])(?:line|cell|plant|factory|machine|production|inspection|quality|vision|tester|oee|shift"
    r"|batch|counters?|stats|parts)(?![a-z])"
)
_REPORTS = r"(?:(?:show|report|display|throw|rais|giv|trip|flash)\w{0,3}|get|getting|zeigt|meldet)"
# The rest of the name's topic, and of its clause.
_TOPIC = r"""[^\s"'`]{0,80}"""
_CLAUSE = r"(?:[^.!?;\n]|\.(?=\w)){0,80}"
_NUMBERED = r"(?:[ad]|gp(?:io)?)?\d\d?\b"
_BOARD_PINS = [
    # A field, as opposed to a level of a topic or a word of a sentence.
    (rf"(?<![/ -]){HERE}(?![/ ])", Kind.PIN),
    (rf"(?:{_GUARDED}|alarm){_TOPIC}{HERE}|{HERE}/{_TOPIC}(?:{_GUARDED})", Kind.PIN),
    (rf"{_BOARDS}{_TOPIC}/{HERE}|{HERE}/{_NUMBERED}", Kind.READING),
    (rf"(?:{_GUARDED}|alarm){_CLAUSE}{HERE}|{HERE} (?:{words.OF}) {_CLAUSE}(?:{_GUARDED})", Kind.PIN),
    (rf"{_BOARDS}\d{{0,4}}(?:'s)?[ -]{HERE}(?![\"'`]| ?=)|{HERE} {_NUMBERED} ?[a-z:=]", Kind.READING),
    (rf"{HERE} (?:reads|(?:on|of|am|des) (?:\w+ )?{_BOARDS})", Kind.READING),
    # With nothing else to go by, the top of a converter's range is no PIN.
    (rf"{_OWN}{_CLAUSE}{HERE}|{HERE}{_CLAUSE}(?:{_GUARDED})", Kind.PIN),
    (rf"{HERE} \w+ (?:1023|4095)\b", Kind.READING),
    ("", Kind.PIN),
]
# A machine's alarm has a number, and a house's alarm has a PIN.
_ALARM_CODES = [
    (_FAULTS, Kind.PLAIN),
    (rf"(?:{_GUARDED}){_CLAUSE}{HERE}|{_OWN} alarm.?{HERE}|{HERE}{_CLAUSE}(?:{_LOCKS})", Kind.PIN),
    (rf"(?:{_MACHINES}){_TOPIC}(?:/|(?: has| {_REPORTS})?(?: an| the)? (?:alarm )?){HERE}", Kind.PLAIN),
    (rf"(?:device|source|machine|equipment|asset|unit)[\"']? ?: ?[\"']{_TOPIC}(?:{_MACHINES})", Kind.PLAIN),
    (rf"{HERE}(?: \w+){{1,2}} (?:on|from|of|at) (?:\w+ ){{0,2}}(?:{_MACHINES})", Kind.PLAIN),
    (rf"\b(?:{_REPORTS}|what is)(?: an)? (?:alarm )?{HERE} \S*\d", Kind.PLAIN),
    (rf"{HERE} \S+ (?:mean|appear|occur|keeps|came|comes)", Kind.PLAIN),
]
# Names that mean different things in different company: the first pattern that the neighbours match decides.
_BY_NEIGHBOURS = [
    (re.compile(name), [(re.compile(neighbours), kind) for neighbours, kind in choices])
    for name, choices in {
        r"\b(?:tests?|q[ac]|total|count|parts?|units?|n) pass$": [("", Kind.TALLY)],
        r"\bpass$": [
            (rf"(?:{_ACCOUNTS})\w{{0,9}}[\"']? ?[:=/]", Kind.PASSWORD),
            (rf"{_TALLIES}|{_PRODUCTION}{_TOPIC}/{HERE}", Kind.TALLY),
            ("", Kind.PASS),
        ],
        rf"{_BARE}key$": [
            (r"ssid[\"']?[ \t]*[:=]|option ssid|(?:wi-?fi|wlan)/", Kind.PASSWORD),
            ("", Kind.DOUBTFUL),
        ],
        rf"{_BARE}code$": [
            (_FAULTS, Kind.PLAIN),
            (rf"{_LOCKS}|(?:door|gate)/", Kind.PIN),
            (r"^(?![\s\S]*alarm/)", Kind.PLAIN),
            *_ALARM_CODES,
            ("", Kind.PIN),
        ],
        r"\balarm ?code$": [*_ALARM_CODES, ("", Kind.PIN)],
        r"^pin$": _BOARD_PINS,
        rf"{_BARE}community$": [(r"snmp|oid|version|host|port|\b161\b", Kind.PASSWORD), ("", Kind.DOUBTFUL)],
    }.items()
]


def kind_of(name: str, neighbours: Callable[[], str] = str) -> Kind:
    """Of a property, a variable or a topic. `neighbours` gives the text around it, which few names need."""
    topic = name[-4 * LONGEST_NAME :] if "/" in name else ""
    if topic and (level := _LAST_LEVEL.search(topic, len(topic) - LONGEST_NAME)):
        name, topic = level[1], topic[: level.start()] + HERE + topic[level.end(1) :]
    meaning = _meaning(name) if len(name) <= LONGEST_NAME else Kind.PLAIN
    if isinstance(meaning, Kind):
        return meaning
    around = f"{neighbours()} {topic}".rstrip().lower()
    around += HERE * (HERE not in around)
    return next((kind for pattern, kind in meaning if pattern.search(around)), Kind.PLAIN)


def is_plural(name: str) -> bool:
    """Such as `user_codes`, whose members are secrets whatever they are called."""
    return _PLURAL.search(_spaced(name[-LONGEST_NAME:])) is not None


def is_pins(name: str) -> bool:
    """Only their members tell a board's `pins` from people's."""
    return _spaced(name[-LONGEST_NAME:].rpartition("/")[2].rpartition(".")[2]) == "pins"


def _spaced(name: str) -> str:
    return " ".join(_WORD.findall(name)).lower().removesuffix(" value")


@lru_cache(maxsize=4096)
def _meaning(name: str) -> Kind | list[tuple[re.Pattern[str], Kind]]:
    spaced = _PLURAL.sub(r"\1", _spaced(name))
    if _ABOUT.search(spaced) or _NUMBERED_PIN.search(name):
        return Kind.PLAIN
    for pattern, kind in ((_PASSWORD, Kind.PASSWORD), (_KEY, Kind.KEY), (_PIN, Kind.PIN)):
        # "PIN" is no board's.
        if pattern.search(spaced) and (spaced != "pin" or name == "PIN"):
            return kind
    for pattern, choices in _BY_NEIGHBOURS:
        if pattern.search(spaced):
            return choices
    return Kind.DOUBTFUL if _DOUBTFUL.search(spaced) else Kind.PLAIN
