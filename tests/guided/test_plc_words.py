"""From the words for a register or a variable to its address."""

import pytest

from flowhand.guided.questions import Question
from flowhand.guided.words import Splitter
from tests.guided.marked import blanks


def source(words, *about, replies=None):
    facts = " ".join(f"[{each}|about a]" for each in about)
    return blanks(f"forward: [{words}|a read] {facts} to [out/x|x then]", replies)["read"][0]["topic"]


@pytest.mark.parametrize(
    ("words", "about", "path"),
    [
        ("holding register 40101", ["32-bit float", "word swapped"], "40101?type=float32&order=cdab"),
        ("register 100", ["unit 3", "every 500 ms"], "holding/100?unit=3&every=0.5"),
        ("register 100", ["one-based", "once a minute"], "holding/99?every=60"),
        ("holding register 30775", ["signed", "32 bit"], "holding/30775?type=int32"),
        ("input register 0x1A", ["divided by 10"], "input/26?scale=0.1"),
        ("Eingangsregister 30005", ["Faktor 0,01"], "30005?scale=0.01"),
        ("入力レジスタ30005", ["0始まり"], "input/30005"),
        ("coil 5", [], "coil/5"),
        ("discrete input 2", [], "discrete/2"),
        ("40010", ["bit 4"], "40010?bit=4"),
    ],
)
def test_a_register(words, about, path):
    assert source(words, "plc.lan", "port 5020", *about) == f"modbus://plc.lan:5020/{path}"


def test_what_is_missing_or_unclear_is_asked_for():
    with pytest.raises(Question, match="plc_server"):
        source("register 7")
    with pytest.raises(Question, match="plc_words"):
        source("register 7", "10.0.0.2", "block 4")
    replies = {"server modbus-client": "It is at 10.0.0.2:503", "about block 4": "unit 4"}
    assert source("register 7", "block 4", replies=replies) == "modbus://10.0.0.2:503/holding/7?unit=4"


def test_a_write_to_a_variable_needs_its_type():
    line = "on_event: On [a/b|a when] write [{}|then x] to [ns=2;s=A+B|x] on [opc.tcp://plc:4840|about x]"
    assert blanks(line.format("true"))["then"][0]["topic"] == "opcua://plc:4840/ns=2;s=A%2BB?type=Boolean"
    with pytest.raises(Question, match="plc_type"):
        blanks(line.format("5"))
    assert blanks(line.format("5"), {"type ns=2;s=A+B": "real"})["then"][0]["topic"].endswith("type=Float")


def test_the_requests_only_host_has_all_its_registers():
    found = blanks(
        "threshold: At [10.0.0.7|about a], if [register 3|a] is over [8|when gt a], [1|then x] to [coil 5|x]"
    )
    assert found["then"][0]["topic"] == "modbus://10.0.0.7/coil/5"


def test_a_port_belongs_to_its_host(embedding_model):
    words = Splitter(embedding_model).split(text := "at 10.0.0.7:23446, at 7:30")
    assert [text[each.start : each.end] for each in words] == ["at", "10.0.0.7:23446", ",", "at", "7:30"]
    found = blanks("forward: [coil 5|a read] of [plc.lan|about a]:[5020|about a] to [out/x|x then]")
    assert found["read"] == [{"topic": "modbus://plc.lan:5020/coil/5"}]
