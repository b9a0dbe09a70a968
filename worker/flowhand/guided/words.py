"""Splits a request into the words that the tagger labels.

A topic, a URL, a number or an IP address with its port is one word.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from flowhand.flows.blueprints.opposites import PAIRS
from flowhand.flows.connectors.address import SCHEMES
from flowhand.flows.sketch.addresses import Mentions
from flowhand.llm.local_embeddings import UNKNOWN, token_of, vocabulary_in

ADDRESS_SHAPES = ("topic", "wildcard", "url", "path")
SHAPES = ("word", "capitals", "number", "time", *ADDRESS_SHAPES, "sign")
SETTINGS = ("prose", "quoted", "key", "json")

QUOTES = "\"'`“”„«»「」『』 "
_UNSPACED = r"\u1100-\u11ff\u3005\u3040-\u30fa\u30fc-\u30ff\u3130-\u318f\u3400-\u9fff\uac00-\ud7af"
_LETTER = rf"[^\W\d_{_UNSPACED}]"
_WORD = re.compile(
    rf"(?P<time>\d{{1,2}}[:：]\d\d(?!\d))"
    rf"|(?P<number>\d{{1,3}}(?:\.\d{{1,3}}){{3}}:\d{{1,5}}|(?:(?<![0-9A-Za-z])[-\u2212\uff0d])?\d+(?:[.,]\d+)*)"
    rf"|(?P<unspaced>[{_UNSPACED}]+)|(?P<word>{_LETTER}(?:{_LETTER}|[\d_])*)|(?P<sign>[<>=!]=|->|\S)"
)
_QUOTED = re.compile(
    r"""["“„«「『`][^"“”„«»「」『』`\n]{1,200}["“”»」』`]|(?<!\w)['‘][^'‘’\n]{1,80}['’](?![a-z])"""
)
_KEY = re.compile(r"""["']?\s?:""")
# A level of a topic that stands for any device, as in rooms/<room>/fan.
NAMED_LEVEL = re.compile(
    r"(?<=/)(?:<[^\n/<>]{1,30}>|\{{1,2}[^\n/{}]{1,30}\}{1,2}|[(（][^\n/()（）]{1,30}[)）]"
    rf"|(?<=[0-9A-Za-z]/)[{_UNSPACED}]{{1,10}}(?=/[A-Za-z]))"
)
_PAYLOAD = f"(?:{'|'.join(word for pair in PAIRS for word in pair if not word.isdigit())})"
# A unit such as 10 l/min, and a choice of payloads such as AUF/ZU.
_NO_TOPIC = re.compile(
    rf"(?i)[\d.,]*(?:[mk]?m|mg|l|u|м{{1,2}}|л)3?/(?:s|с|h|ч|l|min|мин)|(?!home/){_PAYLOAD}(?:/{_PAYLOAD})+|home/away"
)
_DOMAINS = (
    "light|switch|sensor|binary_sensor|cover|climate|fan|lock|media_player|person|device_tracker|zone|vacuum|valve"
    "|water_heater|humidifier|siren|scene|script|button|number|select|input_[a-z]+|alarm_control_panel|weather"
)
# Read as topics are: a connector's address, an entity of Home Assistant, and a node of an OPC UA server.
ELSEWHERE = re.compile(
    rf"(?a)(?<![\w./])(?:(?:{'|'.join(SCHEMES)})://[!-~]*[\w/]|(?:{_DOMAINS})\.[a-z0-9_]+(?![\w/]|\.\w)"
    r"""|ns=\d+;[isgb]=(?:"[^"\n]+"|[\w./:|-]*\w)(?:\."[^"\n]+")*)"""
)
OPC_UA_SERVER = re.compile(r"(?a)opc\.tcp://([\w.:/-]*\w)")
_MOST_PIECES = {"topic": 6, "wildcard": 6, "url": 3, "path": 3, "number": 2, "time": 2}


@dataclass(frozen=True)
class Word:
    start: int
    end: int
    pieces: tuple[int, ...]
    shape: str
    setting: str


class Splitter:
    def __init__(self, files: Path) -> None:
        self._pieces = vocabulary_in(files)
        self._space = self._pieces.piece_to_id("▁")

    def split(self, text: str) -> list[Word]:
        quoted = {at for found in _QUOTED.finditer(text) for at in range(found.start() + 1, found.end() - 1)}
        words, depth = [], 0
        for start, end, shape in _spans(text):
            written = text[start:end]
            if depth and written in "\"'":  # The setting says as much, in fewer pieces.
                continue
            depth += written == "{"
            in_json = "key" if _KEY.match(text, end) and shape != "sign" else "json"
            setting = in_json if depth else "quoted" if start in quoted else "prose"
            depth = max(0, depth - (written == "}"))
            if shape != "unspaced":
                words.append(Word(start, end, self._encoded(written, shape), shape, setting))
                continue
            for piece in self._pieces.encode(written, out_type=str):
                if size := min(len(piece.lstrip("▁")), end - start):
                    number = self._pieces.piece_to_id(piece)
                    words.append(Word(start, start + size, (token_of(number),), "word", setting))
                    start += size
        return words

    def _encoded(self, written: str, shape: str) -> tuple[int, ...]:
        """An address is read as words, of which the last say most."""
        if shape in ADDRESS_SHAPES:
            written = " ".join(re.findall(r"[^\W_]+", written))
        elif shape == "capitals":
            written = written.lower()
        found = self._pieces.encode(written.encode(errors="replace"))
        pieces = tuple(token_of(piece) for piece in found if piece != self._space) or (UNKNOWN,)
        most = _MOST_PIECES.get(shape, 5)
        return pieces[-most:] if shape in ("topic", "wildcard") else pieces[:most]


def _spans(text: str) -> Iterator[tuple[int, int, str]]:
    wildcards = NAMED_LEVEL.sub(lambda found: "+" * len(found[0]), text)
    named, at = Mentions.of(wildcards), 0
    topics = (re.split("[=×÷]", each)[0] for each in named.topics if not _NO_TOPIC.fullmatch(each))
    shapes = {topic: "wildcard" if re.search("[+#]", topic) else "topic" for topic in topics if "/" in topic}
    shapes |= dict.fromkeys(named.urls, "url") | dict.fromkeys(named.paths, "path")
    shapes |= dict.fromkeys(ELSEWHERE.findall(text), "topic")
    shapes |= {found[0]: "url" for found in OPC_UA_SERVER.finditer(text)}
    longest_first = "|".join(map(re.escape, sorted(shapes, key=len, reverse=True)))
    for found in re.finditer(longest_first, wildcards) if shapes else ():
        yield from _plain(text, at, found.start())
        yield found.start(), (at := found.end()), shapes[found[0]]
    yield from _plain(text, at, len(text))


def _plain(text: str, start: int, end: int) -> Iterator[tuple[int, int, str]]:
    for found in _WORD.finditer(text, start, end):
        is_capitals = found.lastgroup == "word" and len(found[0]) > 1 and found[0].isupper()
        yield found.start(), found.end(), "capitals" if is_capitals else str(found.lastgroup)
