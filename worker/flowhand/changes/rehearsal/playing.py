"""Plays a blueprint's timelines on a scratch Node-RED, and holds what was sent against what is due."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from flowhand.changes.rehearsal.beats import copy_id
from flowhand.changes.rehearsal.rehearsed_tab import RehearsedTab
from flowhand.changes.rehearsal.run_result import Record, RunResult, Sent
from flowhand.changes.rehearsal.staging import Staged, stage
from flowhand.errors import Failure
from flowhand.flows.blueprints.example import GREENWICH, flow_of
from flowhand.flows.blueprints.filled import Filled
from flowhand.flows.blueprints.scenario import Scenario
from flowhand.flows.blueprints.timeline import Beat, Output, Timeline
from flowhand.flows.blueprints.timelines import timelines
from flowhand.flows.graph import Graph, id_of, text
from flowhand.flows.palette import Palette
from flowhand.flows.sketch.steps import Place

_KINDS = {"mqtt out": "publish", "http request": "request", "http response": "respond", "debug": "debug"}
# Seconds by which an output may come before the end of a wait.
_EARLY = 0.05


class Runner(Protocol):
    async def run(self, staged: Staged) -> RunResult: ...


@dataclass(frozen=True)
class Moment:
    """A beat as it went."""

    beat: Beat
    # From the start to its end.
    seconds: float
    sent: Sequence[Sent]
    missing: Sequence[Output]
    unexpected: Sequence[Sent]


@dataclass(frozen=True)
class Played:
    timeline: Timeline
    moments: Sequence[Moment]
    # The first error of each node.
    errors: dict[str, str]

    @property
    def is_finished(self) -> bool:
        return len(self.moments) == len(self.timeline.beats)

    @property
    def is_right(self) -> bool:
        return not self.errors and not any(each.missing or each.unexpected for each in self.moments)


async def play(
    runner: Runner,
    automation: Filled,
    zone: str = "UTC",
    place: Place = GREENWICH,
    only: Sequence[Scenario] = (),
    palette: Palette | None = None,
) -> tuple[RehearsedTab, list[Played]]:
    """Its scenarios, on a tab of its own. Raises `NotRehearsed`, or `Failure` for a flow that halts."""

    def prepared() -> tuple[RehearsedTab, list[Timeline], Staged]:
        nodes, planned = flow_of(automation, zone, place, palette), timelines(automation, zone, place, only)
        tab = RehearsedTab(Graph(nodes), id_of(nodes[0]))
        return tab, planned, stage(tab, [], planned)

    tab, planned, staged = await asyncio.to_thread(prepared)
    if not (result := await runner.run(staged)).report:
        raise Failure("invalid_flow", "rehearsal.trouble.halted")
    return tab, judged(tab, planned, result)


def judged(tab: RehearsedTab, planned: Sequence[Timeline], result: RunResult) -> list[Played]:
    errors = {key: error for each in result.errors for key, error in each.items()}
    records = result.report.timelines if result.report else []
    return [
        Played(
            timeline,
            list(_moments(tab, timeline, record)),
            {
                key: errors[copy_id(key, number)]
                for key in tab.nodes
                if copy_id(key, number) in errors and key not in timeline.others
            },
        )
        for number, (timeline, record) in enumerate(zip(planned, records, strict=False), 1)
    ]


def _moments(tab: RehearsedTab, timeline: Timeline, record: Record) -> Iterator[Moment]:
    for at, (beat, end) in enumerate(zip(timeline.beats, record.ends, strict=False)):
        sent = [
            each
            for each in record.sent
            if each.beat == at and each.node_id in tab.nodes and each.to not in timeline.urls
        ]
        earliest = beat.seconds - beat.leeway if beat.leeway else end - _EARLY
        missing, unexpected = list(beat.outputs), []
        for each in sent:
            kind = _KINDS.get(text(tab.nodes[each.node_id], "type"), "node")
            fitting = (due for due in missing if due.fits(kind, each.to, each.payload))
            if (
                each.after_seconds >= earliest
                and not record.flaws.get(each.node_id)
                and (due := next(fitting, None))
            ):
                missing.remove(due)
            else:
                unexpected.append(each)
        yield Moment(beat, end, sent, missing, unexpected)
