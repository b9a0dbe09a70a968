"""Reads the words for a Modbus register or an OPC UA variable."""

import re
import unicodedata
from functools import partial
from typing import Any

from flowhand.flows.blueprints.blanks import seconds_of
from flowhand.flows.connectors import opcua
from flowhand.flows.connectors.address import written
from flowhand.flows.connectors.modbus import TABLES
from flowhand.flows.sketch.numbers import decimal
from flowhand.guided.questions import Question, Unfit
from flowhand.guided.systems.said import ANY_HOST, Said
from flowhand.guided.words import OPC_UA_SERVER

Options = dict[str, Any]

_HOST = re.compile(
    r"(?a)(?:\d{1,3}(?:\.\d{1,3}){3}|[A-Za-z][\w-]*(?:\.[A-Za-z][\w-]*)+|localhost)(?::\d{1,5})?"
)
_NUMBER = re.compile(r"0x[0-9a-f]+|\d+")
_TRUTH = re.compile(r"(?a)\b(?:(?i:true|false)|ON|OFF)\b")
_ORDER = re.compile("abcd|cdab|badc|dcba")
_IN_OPC_UA = {"float32": "Float", "float64": "Double"}


def read_modbus(said: Said) -> str | None:
    tables = _tables(said, said.text)
    numbers = _NUMBER.findall(_plain(said.text))
    if "/" in said.text or not numbers or not (tables or re.fullmatch(r"[34]\d{4,5}", said.text)):
        return None
    if len(numbers) > 1:
        raise Unfit
    options = _options(said)
    table = "discrete" if tables == ["input"] else next(iter(tables), "register")
    path = _place(numbers[0], table, options.pop("from", None))
    port = options.pop("port", "")
    # "The PLC is at 10.0.0.7" holds for each register of the request.
    named = {*_HOST.findall(said.request)} if any(_tables(said, each) for each in said.others) else ()
    host = (
        options.pop("host", "")
        or "".join(named) * (len(named) == 1)
        or _server(said, "modbus-client", is_known=not port)
    )
    if options.get("type") == "bool":
        del options["type"]
    return written("modbus", f"{host}:{port}" if port and ":" not in host else host, path, **options)


def read_opc_ua(said: Said) -> str | None:
    if not opcua.NODE_ID.fullmatch(said.text):
        return None
    options = _options(said)
    named = OPC_UA_SERVER.findall(said.request)
    host = options.get("host") or (named[0] if len({*named}) == 1 else _server(said, "OpcUa-Endpoint"))
    host += f":{options['port']}" if "port" in options and ":" not in host else ""
    if options.keys() - {"host", "port", "type", "every"}:
        raise Unfit
    if said.part == "source":
        return written("opcua", host, said.text, every=options.get("every"))
    kind = _opc_ua_type(options.get("type", "")) or ("Boolean" if _TRUTH.search(said.request) else "")
    question = Question(
        f"type {said.text}", "guided.ask.plc_type", thing=said.text, list=", ".join(opcua.TYPES)
    )
    kind = kind or said.answers.to(
        question, lambda reply: _opc_ua_type((_fact(said, reply) or {}).get("type", ""))
    )
    return written("opcua", host, said.text, type=kind)


def _tables(said: Said, text: str) -> list[str]:
    words = said.quantities.meanings(text, "plc") if "/" not in text else []
    return [each for each in ("coil", "discrete", "input", "holding", "register") if each in words]


def _place(written_number: str, table: str, counted_from: int | None) -> str:
    """40101 is a reference, unless its first digit is another table's. A plain 100 is counted from 0."""
    own = TABLES.get(written_number[0]) if re.fullmatch(r"\d{5,6}", written_number) else None
    fits = own == table or (table == "register" and own in ("holding", "input"))
    if fits and counted_from != 0 and int(written_number[1:]):
        return written_number
    number = int(written_number, 16 if "x" in written_number else 10)
    return f"{'holding' if table == 'register' else table}/{number - (counted_from or 0)}"


def _server(said: Said, kind: str, *, is_known: bool = True) -> str:
    """Nothing stands for the only one that is set up."""
    if is_known and sum(node.get("type") == kind for node in said.deployed.members("")) == 1:
        return ""

    def read(reply: str) -> str | None:
        found = OPC_UA_SERVER.findall(reply) or _HOST.findall(reply)
        return found[0] if found else reply if ANY_HOST.fullmatch(reply) else None

    return said.answers.to(Question(f"server {kind}", "guided.ask.plc_server", thing=said.text), read)


def _options(said: Said) -> Options:
    options: Options = {}
    for text in said.about:
        question = Question(f"about {text}", "guided.ask.plc_words", words=text)
        found = _fact(said, text)
        for name, value in (
            said.answers.to(question, partial(_fact, said)) if found is None else found
        ).items():
            if name == "type" and options.get(name, value) != value:  # "Signed" and "32 bits", said apart.
                value = (
                    _fact(said, " ".join(each for each in said.about if "type" in (_fact(said, each) or {})))
                    or {}
                )[name]
            elif options.get(name, value) != value:
                raise Unfit
            options[name] = value
    return (
        options
        if said.part == "source"
        else {name: each for name, each in options.items() if name != "every"}
    )


def _fact(said: Said, text: str) -> Options | None:
    """Nothing for a unit of measure, which changes no value. None for what cannot be read."""
    words, plain = said.quantities.meanings(text, "plc"), _plain(text)
    digits = _NUMBER.findall(plain)
    if hosts := OPC_UA_SERVER.findall(text) or _HOST.findall(text):
        return {"host": hosts[0]}
    if re.fullmatch(r"[a-z][\w-]*:\d+", plain):
        return {"host": text}
    if text.isdecimal() and f":{text}" in said.request:
        return {"port": text}
    if "counted" in words and digits in (["0"], ["1"]):
        return {"from": int(digits[0])}
    if order := _ORDER.search(plain):
        return {"order": order[0]}
    if kind := _type(plain, words, digits):
        return {"type": kind}
    for meaning, found in (
        ("bytes_swapped", {"order": "badc"}),
        ("low_first", {"order": "cdab"}),
        ("high_first", {"order": "abcd"}),
        ("from_0", {"from": 0}),
        ("from_1", {"from": 1}),
        ("hundredths", {"scale": "0.01"}),
        ("tenths", {"scale": "0.1"}),
    ):
        if meaning in words:
            return found
    if len(digits) == 1 and (name := next((each for each in ("port", "unit", "bit") if each in words), None)):
        return {name: digits[0]}
    if "scale" in words or "divided" in words or re.fullmatch(r"[x×*/÷]? ?0[.,]\d+|[x×*/÷] ?\d+", plain):
        factor = said.quantities.number(re.sub("^x|分の1$", "", plain))
        is_divisor = "divided" in words or plain[0] in "/÷"
        return {"scale": decimal(1 / factor if is_divisor else factor)} if factor else None
    if "twice" not in words and (every := said.quantities.duration(re.sub("^once |一[次回]$", "", plain))):
        return {"every": decimal(seconds_of(every))}
    if said.quantities.unit(text) or (not digits and len(text) < 4):
        return {}
    return {"host": text} if ANY_HOST.fullmatch(text) and text[0].isalpha() else None


def _type(plain: str, words: list[str], digits: list[str]) -> str:
    size = next((each for each in digits if each in ("16", "32", "64")), "32" if "long" in words else "")
    if (
        "bit" in words
        and not {"signed", "unsigned", "float", "int"} & {*words}
        and not re.match(r"\d", plain)
    ):
        return ""  # As in "bit 4".
    if "double" in words or "float" in words:
        return "float64" if "double" in words or size == "64" else "float32"
    if "unsigned" in words or "signed" in words or "int" in words or (size and "bit" in words):
        return f"{'int' if {'signed', 'int'} & {*words} and 'unsigned' not in words else 'uint'}{size or 16}"
    return next((each for each in ("bool", "string", "byte") if each in words), "")


def _opc_ua_type(kind: str) -> str:
    return next(
        (each for each in opcua.TYPES if kind and each.lower().startswith(kind)), _IN_OPC_UA.get(kind, "")
    )


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
