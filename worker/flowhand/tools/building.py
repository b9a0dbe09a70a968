"""The one way from steps to a proposal. It is loaded at the first build, with the compiler and the words."""

import asyncio
import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from flowhand.changes.drafting import Hints
from flowhand.changes.proposal import Draft
from flowhand.errors import Failure
from flowhand.flows.blueprints.filled import Filled
from flowhand.flows.blueprints.filling import steps_of
from flowhand.flows.blueprints.origin import Origin, recorded
from flowhand.flows.blueprints.timeline import Timeline
from flowhand.flows.blueprints.timelines import timelines
from flowhand.flows.export import Node
from flowhand.flows.graph import Graph
from flowhand.flows.palette import Palette
from flowhand.flows.sketch.caveats import keeps_context
from flowhand.flows.sketch.compiler import Compiled, compile_traced
from flowhand.flows.sketch.steps import Sketch
from flowhand.flows.words.names import named
from flowhand.flows.words.of_steps import words_of
from flowhand.flows.words.phrasing import Say
from flowhand.flows.words.words import Words
from flowhand.protocol.events import Proposal
from flowhand.tools.declaration import Resources
from flowhand.tools.proposing import propose
from flowhand.tools.tool import ToolContext

_MOST_TIMELINES = 8


@dataclass(frozen=True)
class FromBlueprints:
    # Each automation, with the places of its steps in the sketch.
    automations: Sequence[tuple[Filled, range]]
    # What the tab is to keep on record.
    origin: Origin | None
    # The deployed tab that is built anew.
    tab_id: str | None = None


async def propose_steps(
    worker: Resources,
    context: ToolContext,
    sketch: Sketch,
    hints: Hints,
    source: FromBlueprints | None = None,
) -> Proposal:
    graph, palette = await worker.nodered.graph(), await worker.palette.get()
    compiled = await asyncio.to_thread(compile_traced, sketch, graph, palette)
    origin, tab_id = (source.origin, source.tab_id) if source else (None, None)
    if source:
        scenarios = partial(_timelines, source, sketch, compiled)
        hints = replace(hints, timelines=scenarios, blueprints=worker.blueprints)

    def worded(is_kept: bool) -> tuple[list[Node], Words]:
        say = Say(context.locale, worker.redactor)
        words = words_of(sketch, palette, say, keeps_context=is_kept)
        if tab_id and (earlier := _as_deployed(tab_id, sketch, graph, palette, worker, say)):
            words = words.after(earlier, context.locale)
        told = dict.fromkeys(say.sentence(note(say)) for note in compiled.notes)
        words = replace(words, notes=[*told, *words.notes])
        return named(sketch.steps, compiled, say), words

    async def draft() -> Draft:
        nodes, words = await asyncio.to_thread(worded, await keeps_context(worker.nodered))
        return await worker.drafts.build(nodes, sketch.label, words, origin, tab_id, context.locale, hints)

    wish = [tab_id or "create", {"flow": compiled.nodes, "label": sketch.label}]
    return await propose(worker.proposals, context, wish, draft)


def _as_deployed(
    tab_id: str, new: Sketch, graph: Graph, palette: Palette, worker: Resources, say: Say
) -> Sequence[str]:
    """What the tab does so far, in today's language. Nothing if its blueprint has gone since."""
    with contextlib.suppress(Failure):
        if origin := recorded(tab_id, graph):
            steps = steps_of(origin.automations, worker.blueprints)
            old = new.model_copy(update={"steps": steps, "zone": origin.zone, "place": origin.place})
            return words_of(old, palette, say).does
    return ()


def _timelines(
    source: FromBlueprints, sketch: Sketch, compiled: Compiled, given_ids: Mapping[str, str]
) -> list[Timeline]:
    """The first of each automation, then the second of each, and so on."""
    steps = {key: compiled.origins[own].step for key, own in given_ids.items() if own in compiled.origins}
    found = []
    for filled, own in source.automations:
        others = [key for key, step in steps.items() if step is not None and step not in own]
        planned = timelines(filled, sketch.zone, sketch.place)
        found += [(turn, replace(each, others=others)) for turn, each in enumerate(planned)]
    return [each for _, each in sorted(found, key=lambda pair: pair[0])[:_MOST_TIMELINES]]
