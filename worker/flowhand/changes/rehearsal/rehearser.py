"""Rehearses a change to flows, and either refuses it or says what it did."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import structlog

from flowhand.changes.drafting import Hints
from flowhand.changes.rehearsal.examples import Case, Material, Sample, choose, unheard
from flowhand.changes.rehearsal.guesses import value_at
from flowhand.changes.rehearsal.places import place_to_rehearse
from flowhand.changes.rehearsal.playing import Played, judged, play
from flowhand.changes.rehearsal.reads import Reads, reads_behind
from flowhand.changes.rehearsal.rehearsed_tab import RehearsedTab, homes_within
from flowhand.changes.rehearsal.scratch import LONGEST_SECONDS, NotRehearsed
from flowhand.changes.rehearsal.showing import Showing
from flowhand.changes.rehearsal.staging import stage
from flowhand.changes.rehearsal.timeline_showing import TimelineShowing
from flowhand.changes.rehearsal.verdict import Trial, Trouble
from flowhand.changes.wording import FlowChange
from flowhand.errors import Failure
from flowhand.flows.blueprints.blueprint import Blueprint
from flowhand.flows.blueprints.example import example_of
from flowhand.flows.export import Node
from flowhand.flows.graph import Graph, home_of, id_of, is_placed, same
from flowhand.locales.locale import Locale
from flowhand.nodered.admin import NodeRed
from flowhand.redaction import PLACEHOLDER, Redactor, has_placeholder
from flowhand.settings import Settings

log = structlog.get_logger()

# Gives recent topics and masked payloads under a filter, newest first, and at most so many.
Samples = Callable[[str, int], Awaitable[Sequence[tuple[str, str]]]]

MOST_NODES = 300
_REAL_PAYLOADS = 3
_MOST_FAULTS = 4
# Changing these cannot mend or break what a node does with a message.
_LOOKS = ("name", "info", "x", "y", "g", "l", "wires")


class Rehearser:
    def __init__(self, settings: Settings, production: NodeRed, redactor: Redactor, samples: Samples) -> None:
        self._scratch = place_to_rehearse(settings, production)
        self._redactor, self._samples = redactor, samples
        # A change may take two runs.
        self.longest_seconds = 2 * (settings.rehearsal_wait_seconds + LONGEST_SECONDS)

    async def aclose(self) -> None:
        await self._scratch.aclose()

    async def rehearse(
        self,
        change: FlowChange,
        hints: Hints,
        given_ids: Mapping[str, str],
        locale: Locale,
    ) -> tuple[list[str], dict[str, Any]]:
        """Lines for the summary, and the event's `rehearsal`. A flow that fails raises `invalid_flow`."""
        try:
            tab, masked = await asyncio.to_thread(self._tab, change.after, change.tab_id)
            changed = {step.id for step in change.patch.steps} & tab.nodes.keys()
            safe = [(topic, self._redactor.under(topic, payload)) for topic, payload in hints.examples]
            material = Material(await self._real(tab), safe, self._redactor.text(hints.request))
            cases, reads = await asyncio.to_thread(choose, tab, changed, material)
            # A masked value is not the one that the timeline expects.
            planned = [] if masked else await asyncio.to_thread(hints.timelines, given_ids)
            cases = [case for case in cases if not planned or case.origin in ("real", "example")]
            result = await self._scratch.run(await asyncio.to_thread(stage, tab, cases, planned))
        except NotRehearsed as skipped:
            log.warning("a proposal was not rehearsed", reason=skipped.reason)
            message = locale.problem(skipped).message
            return [f"! {message}"], {"status": "skipped", "reason": skipped.reason, "message": message}
        masked |= {case.source for case in cases if _hides_a_read(case, reads[case.source])}
        trial = Trial(tab, cases, reads, masked, result, unheard(tab, safe))
        troubles = await self._new_faults_only(change, trial, await asyncio.to_thread(trial.troubles))
        showing = Showing(trial, self._redactor, locale)
        if failures := [trouble for trouble in troubles if trouble.fails]:
            raise Failure("invalid_flow", "rehearsal.failed", failures=showing.failures(failures, given_ids))
        played = [each for each in judged(tab, planned, result) if each.moments]
        if wrong := next((each.timeline for each in played if not each.is_right), None):
            await self._require_sound(hints.blueprints[wrong.blueprint], wrong.name, locale)
        played = [_titled(each, hints, locale) for each in played]
        troubles = [each for each in troubles if not played or each.kind != "silent"]
        return await asyncio.to_thread(showing.proposal, troubles, changed, played)

    async def _require_sound(self, blueprint: Blueprint, name: str, locale: Locale) -> None:
        """Unusual blanks may upset a right flow's scenario. Only one that fails its example is broken."""
        scenario = next((each for each in blueprint.scenarios if each.name == name), blueprint.scenarios[0])
        try:
            tab, played = await play(self._scratch, example_of(blueprint, scenario), only=[scenario])
        except NotRehearsed:
            return
        showing = TimelineShowing(tab, self._redactor, locale)
        if faults := [
            f"- {each.timeline.name}: {fault}" for each in played for fault in showing.faults(each)
        ]:
            raise Failure("invalid_flow", "rehearsal.failed", failures="\n".join(faults[:_MOST_FAULTS]))

    def _tab(self, nodes: list[Node], home: str) -> tuple[RehearsedTab, set[str]]:
        """Masked, with the ids of the nodes that this altered. A subflow is tried in a tab that uses it."""
        graph = Graph(nodes)
        tabs = [home] if home in graph.tabs else [t for t in graph.tabs if home in homes_within(graph, t)]
        if not tabs:
            raise NotRehearsed("unused")
        homes = homes_within(graph, tabs[0])
        if sum(is_placed(node) for key in homes for node in graph.members(key)) > MOST_NODES:
            raise NotRehearsed("too_large")
        # Of the other tabs, only the far ends of links matter.
        wanted = [n for n in nodes if home_of(n) in ("", *homes) or str(n.get("type")).startswith("link ")]
        safe = [self._redactor.json(node) for node in wanted]
        masked = {id_of(real) for real, shown in zip(wanted, safe, strict=True) if real != shown}
        return RehearsedTab(Graph(safe), tabs[0]), masked

    async def _real(self, tab: RehearsedTab) -> dict[str, Sequence[Sample]]:
        filters = dict.fromkeys(tab.filter_of(tab.nodes[key]) for key in tab.of_type("mqtt in"))
        found = {each: await self._samples(each, _REAL_PAYLOADS) for each in filters if each}
        # A flow could only fail on the placeholder of a value that was masked whole.
        return {
            each: [
                (topic, text) for topic, text in samples[::-1] if text[:1] == "{" or not has_placeholder(text)
            ]
            for each, samples in found.items()
        }

    async def _new_faults_only(self, change: FlowChange, trial: Trial, found: list[Trouble]) -> list[Trouble]:
        """An old fault in a node that the change leaves alone must not stand in the way of every edit."""
        before, after = Graph(change.before).by_id, Graph(change.after).by_id
        untouched = {
            each.node_id
            for each in found
            if each.fails
            and each.node_id in before
            and _acts_alike(before[each.node_id], after[each.node_id])
        }
        if not untouched:
            return found
        try:
            tab, masked = await asyncio.to_thread(self._tab, change.before, change.tab_id)
            cases = [case for case in trial.cases if case.source in tab.sources]
            reads = {case.source: await asyncio.to_thread(reads_behind, tab, case.source) for case in cases}
            result = await self._scratch.run(await asyncio.to_thread(stage, tab, cases))
            earlier = await asyncio.to_thread(Trial(tab, cases, reads, masked, result).troubles)
            old = {(each.kind, each.node_id) for each in earlier}
        except NotRehearsed:
            old = {(each.kind, each.node_id) for each in found}
        return [
            replace(each, fails=False)
            if each.node_id in untouched and (each.kind, each.node_id) in old
            else each
            for each in found
        ]


def _titled(played: Played, hints: Hints, locale: Locale) -> Played:
    """Where the tab has several automations, a timeline says which it is of."""
    if not played.timeline.others:
        return played
    title = hints.blueprints[played.timeline.blueprint].title(locale)
    return replace(played, timeline=replace(played.timeline, title=title))


def _hides_a_read(case: Case, reads: Reads) -> bool:
    """The flow uses a value that is masked in this message."""
    return any(value_at(case.message, path) == PLACEHOLDER for path in reads.values)


def _acts_alike(first: Node, second: Node) -> bool:
    return same(
        *({name: value for name, value in node.items() if name not in _LOOKS} for node in (first, second))
    )
