"""The messages that a rehearsal feeds in: real ones, those that its author gave, and guesses."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import Any, Literal

from flowhand.changes.rehearsal.guesses import guesses, varied
from flowhand.changes.rehearsal.messages import as_requested, hears, message_of, own_payloads
from flowhand.changes.rehearsal.reads import Reads, reads_behind
from flowhand.changes.rehearsal.rehearsed_tab import RehearsedTab
from flowhand.flows.graph import text
from flowhand.flows.key_settings import as_text
from flowhand.flows.mqtt import has_wildcard

# "own" is what an inject node sends.
Origin = Literal["real", "example", "guess", "own"]
# A topic, which may be "", and a payload.
Sample = tuple[str, Any]

MOST_CASES = 16
_MOST_GUESSES = 5
_ORDER = ("once", "real", "example", "own", "guess")


@dataclass(frozen=True)
class Case:
    source: str
    origin: Origin
    # None for an inject node.
    message: dict[str, Any] | None = None
    # The payload on the wire, for an `mqtt in` node.
    text: str | None = None
    # An example's or a real message's place among its like.
    number: int = 0

    def feed(self) -> dict[str, Any]:
        if self.message is None or self.text is None:
            return {"source": self.source, "message": self.message}
        return {"source": self.source, "topic": self.message["topic"], "text": self.text}


@dataclass(frozen=True)
class Material:
    # Recent payloads as text, oldest first, by the filter of an `mqtt in` node.
    real: Mapping[str, Sequence[Sample]]
    examples: Sequence[Sample]
    # The user's request, which may quote a message.
    request: str


def choose(tab: RehearsedTab, changed: set[str], material: Material) -> tuple[list[Case], dict[str, Reads]]:
    """Every example is tried, in its order. The sources share the other room, those near a change first."""
    leading = changed | tab.upstream(changed)
    sources = sorted(tab.sources, key=lambda key: (not tab.nodes[key].get("once"), key not in leading))
    reads = {key: reads_behind(tab, key) for key in sources[:MOST_CASES]}
    rows = [list(_cases(tab, key, found, material)) for key, found in reads.items()]
    offered = [case for column in zip_longest(*rows) for case in column if case]
    chosen: dict[str, Case] = {}
    for case in sorted(offered, key=lambda case: case.origin != "example"):
        # One publication reaches every subscriber.
        same = case.feed() | ({} if case.text is None else {"source": ""})
        if len(chosen) < MOST_CASES:
            chosen.setdefault(json.dumps([same, case.origin, case.number]), case)

    def turn(case: Case) -> tuple[int, int, int]:
        phase = _ORDER.index("once" if tab.nodes[case.source].get("once") else case.origin)
        return phase, case.number, sources.index(case.source)

    return sorted(chosen.values(), key=turn), reads


def unheard(tab: RehearsedTab, examples: Sequence[Sample]) -> list[str]:
    """The topics and paths of examples that no input would get."""
    places = dict.fromkeys(place for place, _ in examples if place)
    return [place for place in places if not any(hears(tab, tab.nodes[key], place) for key in tab.sources)]


def _cases(tab: RehearsedTab, key: str, reads: Reads, material: Material) -> Iterator[Case]:
    node, kind = tab.nodes[key], text(tab.nodes[key], "type")

    def case(origin: Origin, message: dict[str, Any], number: int = 0) -> Case:
        if kind != "mqtt in":
            return Case(
                key, origin, as_requested(node, message) if kind == "http in" else message, None, number
            )
        write = json.dumps if origin == "guess" and node.get("datatype") == "json" else as_text
        return Case(key, origin, message, write(message["payload"]), number)

    if kind == "inject":
        yield Case(key, "own")
        return
    quoted = [("", each) for each in _objects_in(material.request) if _is_input(each, tab, reads)]
    samples: dict[Origin, Sequence[Sample]] = {
        "real": material.real.get(tab.filter_of(node), ()) if kind == "mqtt in" else (),
        "example": [*material.examples, *quoted],
        "own": [("", each) for each in own_payloads(node)],
    }
    known = []
    for origin, listed in samples.items():
        for number, (place, payload) in enumerate(listed):
            if hears(tab, node, place):
                known.append(message_of(tab, node, place, payload))
                yield case(origin, known[-1], number)
    if samples["own"]:
        return
    roots = {"mqtt in": ("payload", "topic"), "http in": ("payload", "req")}.get(kind)
    made_up = varied(reads, known[-1]) if known else guesses(reads, message_of(tab, node, "", None), roots)
    for message in islice((each for each in made_up if each not in known), _MOST_GUESSES):
        topic = message.get("topic")
        if kind != "mqtt in" or (
            isinstance(topic, str) and not has_wildcard(topic) and hears(tab, node, topic)
        ):
            yield case("guess", message)


def _objects_in(request: str) -> Iterator[dict[str, Any]]:
    decoder, end = json.JSONDecoder(parse_constant=str), 0
    for start, _ in zip(re.finditer(r'\{\s*"', request[:4000]), range(20), strict=False):
        try:
            if start.start() >= end:
                found, end = decoder.raw_decode(request[:4000], start.start())
                yield found
        except (ValueError, RecursionError):
            continue


def _is_input(quoted: dict[str, Any], tab: RehearsedTab, reads: Reads) -> bool:
    """A request also quotes what the flow should send, and what a server answers. The flow names those."""
    if any(len(path) > 1 and path[0] == "payload" and path[1] in quoted for path in reads.values):
        return True
    written = json.dumps(list(tab.nodes.values()), ensure_ascii=False)
    named = (re.search(rf"\W{re.escape(name)}\b(?!\": )", written) for name in quoted)
    return len(tab.sources) == 1 and bool(reads.values) and not any(named)
