"""Where a stream is split makes no difference."""

import itertools
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flowhand.llm.deltas import Deltas
from flowhand.llm.faults import ModelFault
from flowhand.llm.think_tags import ThinkTags
from tests.support.provider_wires import WIRES

CUTS = st.lists(st.integers(0, 10_000), max_size=30)
WORDS = st.text(min_size=1, max_size=6)
CALLS = st.lists(st.tuples(st.sampled_from("ab"), st.dictionaries(WORDS, WORDS, max_size=2)), max_size=3)
FRAGMENTS = st.sampled_from(["<think>", "</think>", "<", "</", "<th", "ink>", "`", " ", "\n", "a", "语"])


def split(whole, cuts):
    edges = sorted({0, len(whole), *(cut % (len(whole) + 1) for cut in cuts)})
    return [whole[start:end] for start, end in itertools.pairwise(edges)]


def separate(pieces):
    tags = ThinkTags()
    found = [*(each for piece in pieces for each in tags.feed(piece)), *tags.flush()]
    return tuple("".join(text for thinking, text in found if thinking is wanted) for wanted in (True, False))


def read(pieces):
    deltas = Deltas()
    for piece in pieces:
        deltas.feed(piece)
    deltas.close()
    return deltas


@pytest.mark.parametrize(
    ("text", "reasoning", "answer"),
    [
        ("<think>a</think>\n\nb", "a", "b"),
        ("<think>never closed</thi", "never closed</thi", ""),
        ("a <think>b</think> c", "b", "a c"),
        ("Use `<think>` and `</think>`.", "", "Use `<think>` and `</think>`."),
        ("Strip the <think> tag.", " tag.", "Strip the <think> tag."),
        ("1 < 2 <thin", "", "1 < 2 <thin"),
    ],
)
def test_think_tags(text, reasoning, answer):
    assert separate([text]) == separate(text) == (reasoning, answer)


@given(st.lists(FRAGMENTS, max_size=14).map("".join), CUTS)
def test_think_tags_at_any_split(text, cuts):
    assert separate(split(text, cuts)) == separate(text) == separate([text])
    if "<think>" not in text:
        assert separate(split(text, cuts)) == ("", text)


@given(st.lists(WORDS, max_size=5), WORDS, CALLS, st.sampled_from([b"\n", b"\r\n", b"\r"]), CUTS)
def test_deltas_at_any_split(texts, thought, calls, newline, cuts):
    body = b"".join(WIRES["deepseek"].reply(*texts, thought=thought, calls=calls)).replace(b"\n", newline)
    deltas = read(split(body, cuts))
    assert (deltas.text, deltas.reasoning, deltas.usage["completion_tokens"]) == (texts, [thought], 7)
    assert [(call.name, json.loads(call.arguments or "{}")) for call in deltas.calls] == calls


def test_deltas_cut_at_any_byte_fail():
    events = WIRES["openai"].reply("Grüße", calls=[("a", {"n": 1})])
    body = b"".join(events[:-2]).rstrip()
    assert read([body]).finish_reason == "tool_calls"
    for end in range(len(body)):
        with pytest.raises(ModelFault):
            read([body[:end]])
