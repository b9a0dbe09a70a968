"""Keeps messages in the order of their arrival.

Node-RED moves every waiting message on by one node in turn, so in a burst a later message overtakes an
earlier one whose way is longer. Ways that meet are therefore made equally long. A stock switch takes
only one message in each turn and queues the rest, so where order matters, function nodes do the testing.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from flowhand.flows.cycles import reachable
from flowhand.flows.export import Node
from flowhand.flows.graph import id_of
from flowhand.flows.sketch.scope import LISTENING
from flowhand.flows.sketch.steps import Step


@dataclass(frozen=True)
class Wire:
    source: str
    port: int
    target: str


def needs_order(steps: Sequence[Step]) -> bool:
    """Whether messages come by several ways to something that remembers, or to one topic."""
    topics = [step.topic for step in steps if step.do == "publish"]
    shares = any(step.kind.keeps for step in steps) or len(set(topics)) < len(topics)
    return shares and sum(step.do in (*LISTENING, "reset") for step in steps) > 1


def detours(
    steps: Sequence[Step], rows: Sequence[Sequence[Node]], nodes: Sequence[Node]
) -> Mapping[str, Mapping[Wire, int]]:
    """For each node, the wires to it that are too short, and by how many nodes. `rows` are the steps' own."""
    drawn = [(step, row) for step, row in zip(steps, rows, strict=True) if row]
    ends = {id_of(row[-1]): step for step, row in drawn}
    wires = [
        wire
        for wire in _wires(nodes)
        if wire.source not in ends or _passes_at_once(ends[wire.source], wire.port)
    ]
    meetings = defaultdict(list)
    for step, row in drawn:
        for shared in _shared_by(step):
            # These two test in the node before their timer.
            meetings[shared].append(id_of(row[-2 if step.do in ("stays", "crosses") else -1]))
    listeners = [id_of(node) for node in nodes if node["type"] == "mqtt in"]
    found: dict[str, dict[Wire, int]] = defaultdict(dict)
    for wire, lack in _shortfalls(listeners, wires, meetings.values()).items():
        found[wire.target][wire] = lack
    return found


def _wires(nodes: Sequence[Node]) -> Iterator[Wire]:
    for node in nodes:
        for port, targets in enumerate(node.get("wires", ())):
            yield from (Wire(id_of(node), port, target) for target in targets)


def _passes_at_once(step: Step, port: int) -> bool:
    """Whether a message leaves by that output as it comes, and not after a wait."""
    waits = step.kind.keeps == "timer" or (step.do == "crosses" and step.seconds > 0)
    return step.do != "request" and not (waits and port == 0)


def _shared_by(step: Step) -> list[tuple[str, str]]:
    """The states that it sets or reads, and the topic that it sends to. Ways meet there with no wire."""
    own = {"remember": step.called, "count": step.called, "timer": step.id, "latch": step.id}.get(step.do)
    names = dict.fromkeys([own, *(each.state for each in step.readings)])
    return [("state", name) for name in names if name] + [("topic", step.topic)] * (step.do == "publish")


def _shortfalls(
    listeners: Sequence[str], wires: Sequence[Wire], meetings: Iterable[Sequence[str]]
) -> dict[Wire, int]:
    """How many nodes each wire lacks. The nodes of a meeting get one depth, unless one leads to another."""
    onward = defaultdict(list)
    for wire in wires:
        onward[wire.source].append(wire.target)
    peers = {key: key for key in reachable(listeners, onward.__getitem__)}
    wires = [wire for wire in wires if wire.source in peers]
    if not (depths := _depths(peers, wires)):
        return {}
    for meeting in meetings:
        members = [key for key in meeting if key in peers]
        for at, key in enumerate(members):
            for other in dict.fromkeys(peers[each] for each in members[:at]):
                joined = {each: other if peer == peers[key] else peer for each, peer in peers.items()}
                if found := _depths(joined, wires):
                    peers, depths = joined, found
                    break
    return {wire: lack for wire in wires if (lack := depths[wire.target] - depths[wire.source] - 1)}


def _depths(peers: dict[str, str], wires: Sequence[Wire]) -> dict[str, int]:
    """The longest way to each node, where those with the same peer count as one. Empty for a loop."""
    before: dict[str, list[str]] = {peer: [] for peer in peers.values()}
    for wire in wires:
        before[peers[wire.target]].append(peers[wire.source])
    depths: dict[str, int] = {}
    try:
        for peer in TopologicalSorter(before).static_order():
            depths[peer] = max((depths[each] + 1 for each in before[peer]), default=0)
    except CycleError:
        return {}
    return {key: depths[peer] for key, peer in peers.items()}
