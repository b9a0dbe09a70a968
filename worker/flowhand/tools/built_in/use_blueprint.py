"""The tool that builds from blueprints. It only proposes."""

import asyncio
from itertools import accumulate
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field

from flowhand.errors import Failure
from flowhand.flows.blueprints.filling import Automation, filled_in, spliced
from flowhand.flows.blueprints.origin import Origin, recorded
from flowhand.flows.details import home_named
from flowhand.flows.findings import quote
from flowhand.flows.graph import Graph, text, title_of
from flowhand.flows.sketch.steps import Place, Sketch
from flowhand.modules import preload
from flowhand.protocol.events import Proposal
from flowhand.protocol.requests import FromJsonText
from flowhand.tools.built_in.change_flows import Examples, hints_of, proposer
from flowhand.tools.declaration import Resources
from flowhand.tools.tool import ToolContext, validated

USE_BLUEPRINT = "use-blueprint"
_DESCRIPTION = """Propose a well-known automation by filling in a tested blueprint. Prefer it to build-flow \
where one fits. get_flow_templates finds blueprints, with their blanks and an example. Starts, actions and \
conditions are written as in build-flow. Any blueprint also takes only_if (condition), during ({from, to, \
days}), limit and stale (durations), and pause (starts) with pausefor."""


def _listed(automations: object) -> object:
    return [automations] if isinstance(automations, dict) else automations


class UseBlueprint(BaseModel):
    label: str = Field("", max_length=200, description="The tab's name")
    automations: Annotated[list[Automation], BeforeValidator(_listed), FromJsonText] = Field(
        min_length=1, max_length=12, description="They share one tab"
    )
    broker: str = Field("", description="Default: the user's own")
    zone: str = Field("", description="Default: the user's own")
    place: Place | None = Field(None, description="For sunrise and sunset")
    id: str | None = Field(None, max_length=500, description="A tab made by this tool, to build anew")


class UseAndTry(Examples, UseBlueprint):
    pass


async def _use(worker: Resources, context: ToolContext, given: UseBlueprint) -> Proposal:
    await preload("flowhand.tools.building")
    from flowhand.tools.building import FromBlueprints, propose_steps
    from flowhand.tools.usual_way import with_usual_way

    given = await with_usual_way(worker, context, given)
    filled = await asyncio.to_thread(
        lambda: [filled_in(each, worker.blueprints) for each in given.automations]
    )
    steps = await asyncio.to_thread(spliced, filled)
    tab_id, settings = None, {"label": filled[0].blueprint.title(context.locale)}
    if given.id:
        graph = await worker.nodered.graph()
        settings = _as_deployed(tab_id := home_named(graph, given.id.strip()), graph)
    settings |= {
        name: value for name in ("label", "broker", "zone", "place") if (value := getattr(given, name))
    }
    sketch = validated(USE_BLUEPRINT, Sketch, settings | {"steps": [step for own in steps for step in own]})
    origin = Origin(automations=given.automations, place=sketch.place, zone=sketch.zone)
    # Inside the record's JSON text, masking could not tell a secret by its name. So none is put there.
    is_open = worker.redactor.json(written := origin.model_dump(mode="json")) == written
    places = [range(end - len(own), end) for own, end in zip(steps, accumulate(map(len, steps)), strict=True)]
    source = FromBlueprints(list(zip(filled, places, strict=True)), origin if is_open else None, tab_id)
    return await propose_steps(worker, context, sketch, hints_of(context, given), source)


def _as_deployed(tab_id: str, graph: Graph) -> dict[str, Any]:
    if not (origin := recorded(tab_id, graph)):
        raise Failure("conflict", "blueprints.edited", label=quote(title_of(graph.by_id[tab_id])))
    brokers = (
        text(node, "broker") for node in graph.members(tab_id) if text(node, "type").startswith("mqtt ")
    )
    label = title_of(graph.by_id[tab_id])
    return {"label": label, "broker": next(brokers, ""), "zone": origin.zone, "place": origin.place}


use_blueprint = proposer(USE_BLUEPRINT, _DESCRIPTION, UseBlueprint, _use, rehearsed_with=UseAndTry)
