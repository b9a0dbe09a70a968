"""Secrets that are known by their place among the arguments of a call or a command."""

import re
from collections.abc import Iterator

from flowhand.redaction import words
from flowhand.redaction.names import Kind
from flowhand.redaction.passage import Passage
from flowhand.redaction.spans import Span
from flowhand.redaction.values import secret_in

# Functions of Arduino, MicroPython, paho and the like, with the places of their secrets, counted from 0.
_CALLS = {
    r"wifi\w{0,9}\.(?:begin|softap)|addap|autoconnect|startconfigportal|joinap": (1,),
    r"(?:wlan|wi_?fi|sta|station|nic|radio|esp)(?:_\w{1,9}|\d)?\.connect(?:_ap)?": (1,),
    r"(?:connect|setup)_?(?:to_?)?wifi": (1,),
    r"sta_if\)\.connect|(?:connect|begin|join)(?= ?\((?:wifi_)?ssid,)": (1,),
    r"username_pw_set|set_?(?:credentials|usernamepassword|auth|authorization|basicauth|authentication)": (
        1,
    ),
    r"(?:http)?(?:basic|digest)auth|networkcredential|withcredentials|authenticate|login|auth ?= ?": (1,),
    r"(?:client|mqtt)\w{0,9}\.(?:connect|begin)|(?:outlet|bulb|cover)device|tinytuya\.device": (2,),
    r"mqtt_?client(?: \w{1,20})?": (4,),
    r"blynk\.begin": (0, 2),
    r"blynk\.config|blynk|communitydata": (0,),
    r"snmp\.createsession|joinotaa": (1,),
    r"joinabp|usmuserdata": (1, 2),
    r"thingspeak\.writefields?": (1, 3),
}
_CALL = re.compile(rf"(?<![a-z])(?:{'|'.join(f'({name})' for name in _CALLS)}) ?\(")
_PLACES = list(_CALLS.values())
_PARAMETER = re.compile(
    r"""\s{0,40}+(?:(?:b|F\()?(?:"((?:[^"\\\n]|\\.){0,200}+)"|'((?:[^'\\\n]|\\.){0,200}+)')(?:\)(?=\s*+[,)]))?"""
    r"""|(?:[^,()"'\n]|\([^()\n]{0,80}+\)|"[^"\n]{0,80}+"|'[^'\n]{0,80}+'){1,120}+)\s{0,40}+(?:,|(?=\)))"""
)

_WORD = r"""(?:"(?:[^"\\\n]|\\.){1,200}+"|'[^'\n]{1,200}+'|[^\s"']{1,200}+)"""
_ARGUMENT = r"""(?:"((?:[^"\\\n]|\\.){1,200}+)"|'([^'\n]{1,200}+)'|((?:[^\s"'\\]|\\[^\w"\\]){1,200}+))"""
_LOGIN = (
    r"""(?:"[^\s:%"]{0,80}[:%]((?:[^"\\\n]|\\.)++)"|'[^\s:%']{0,80}[:%]([^'\n]++)'"""
    r"""|[^\s:%"']{0,80}[:%]([^\s"'\\]++))"""
)
_COMMANDS = {
    "curl|smbclient": rf"\s(?:-[uU]|--user|--proxy-user)[ =]?{_LOGIN}",
    "mosquitto_(?:pub|sub|rr|ctrl)|ipmitool|mqttx? (?:pub|sub|conn)": rf"\s(?:-P|-{{1,2}}pw) +{_ARGUMENT}",
    "mosquitto_passwd|htpasswd": rf"passwd(?: -\w+)*? -\w*b\w*(?: -\w+)* {_WORD} {_WORD} {_ARGUMENT}",
    "redis-cli|valkey-cli": rf"\s-a +{_ARGUMENT}",
    "sshpass|docker login": rf"(?:sshpass|login(?: \S+){{0,4}}?) +-p *{_ARGUMENT}",
    "mysql|mariadb": rf"\s-p(?![a-z]*\s*=){_ARGUMENT}",
    "nmcli": rf"[\s.](?:password|psk|wep-key\d) +{_ARGUMENT}",
    "wpa_passphrase": rf"wpa_passphrase +{_WORD} +{_ARGUMENT}",
    "snmp(?:bulk)?(?:get|walk|set|trap|table)": rf"\s-[cAX] *{_ARGUMENT}",
    "chip-tool pairing": rf"pairing (?:code|onnetwork) \S+ {_ARGUMENT}|-wifi \S+ {_WORD} {_ARGUMENT}",
    r"at\+cw[js]ap": rf'=\s?"[^"\n]{{0,80}}",{_ARGUMENT}',
}
# Without groups, a search is several times as fast.
_COMMAND = re.compile("|".join(_COMMANDS))
_OPTIONS = [(re.compile(name), re.compile(options)) for name, options in _COMMANDS.items()]
_REST = re.compile(
    r"""(?:"(?:[^"\\\n]|\\.){0,200}+"|'[^'\n]{0,200}+'|\\\r?\n|[^\n|;&]|[|;&](?=\w*+=)){0,600}+"""
)
# Lines of snmpd.conf, redis.conf, mosquitto.conf and a switch's configuration, and Tasmota's console.
_TASMOTA = r"(?:(?:mqtt|web)password|password[12])(?: {1,9}|%20)(?![=:]\s)"
_DIRECTIVE = re.compile(
    r'(?:^|(?<="))[ \t]{0,9}(?:'
    r"(?:requirepass|masterauth|remote_password|r[ow]community6?|snmp-server community)"
    rf"[ \t]{{1,9}}{_ARGUMENT}"
    rf'|{_TASMOTA}((?:[^\r\n"\\]|(?<!\s)["\\](?![\s,\]}}]|n|$)){{1,200}}+))'
    rf"""|(?:; ?|%3B|backlog0?(?: |%20)|cmnd=|cmd: ){_TASMOTA}((?:(?!%3B|&\w+=)[^;\r\n"'\\]){{1,200}}+)""",
    re.IGNORECASE | re.MULTILINE,
)
_ENCODED_LOGIN = re.compile(r"""(?:Buffer\.from|btoa)\(\s*["'`][\w.@-]{1,80}:([^\s"'`]{1,200})["'`]\s*\)""")


def find(text: str, lowered: str) -> Iterator[Span]:
    if spans := list(_candidates(text, lowered)):
        passage = Passage(text, lowered)
        yield from (span for span in spans if not passage.is_between_strings(span.start, span.end))


def _candidates(text: str, lowered: str) -> Iterator[Span]:
    if "(" in text and ('"' in text or "'" in text or "`" in text):
        yield from _in_calls(text, lowered)
    at = 0
    while command := _COMMAND.search(lowered, at):
        rest = _REST.match(text, command.end())
        at = command.end()
        options = next(options for name, options in _OPTIONS if name.fullmatch(command[0]))
        for option in options.finditer(text, command.start(), rest.end() if rest else at):
            yield from _literal(option)
            at = option.end()
    if "pass" in lowered or "community" in lowered or "masterauth" in lowered:
        for directive in _DIRECTIVE.finditer(text):
            if directive[directive.lastindex or 0].partition(" ")[0].lower() not in words.LINKS:
                yield from _literal(directive)


def _in_calls(text: str, lowered: str) -> Iterator[Span]:
    for call in _CALL.finditer(lowered):
        at, places = call.end(), _PLACES[(call.lastindex or 0) - 1]
        for place in range(places[-1] + 1):
            if not (parameter := _PARAMETER.match(text, at)):
                break
            at = parameter.end()
            if place in places and parameter.lastindex:
                yield from _literal(parameter)
    if "base64" in lowered or "btoa" in lowered:
        for login in _ENCODED_LOGIN.finditer(text):
            yield from _literal(login)


def _literal(found: re.Match[str]) -> list[Span]:
    return secret_in(found.string, *found.span(found.lastindex or 0), Kind.PASSWORD)
