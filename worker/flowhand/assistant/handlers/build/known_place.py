"""Where the user is, for sunrise and sunset. It is asked for once."""

import asyncio
from collections.abc import Sequence
from functools import partial

from flowhand.assistant.tool_loop import ToolLoop
from flowhand.flows.blueprints.origin import recorded
from flowhand.flows.graph import Graph
from flowhand.flows.sketch.zones import local_zone
from flowhand.guided.place import read_place
from flowhand.guided.towns import Town, town_in
from flowhand.store.client import persist
from flowhand.tools.built_in.devices import READ_TOPIC

# The key of the preference that holds latitude and longitude.
_KEY = "place"


async def town_named(said: Sequence[str], loop: ToolLoop) -> Town | None:
    """None also where the user has given the numbers."""
    if any(read_place(each, loop.plan.locale) for each in said):
        return None
    return await asyncio.to_thread(town_in, ",".join(said), local_zone()) if any(said) else None


async def known_place(loop: ToolLoop, said: Sequence[str], graph: Graph) -> dict[str, float] | None:
    """One that the user has just said, which is remembered; else the remembered one, a flow's, or home's."""
    memory, conversation = loop.services.memory, loop.runs.context.conversation
    only, read = loop.profile.conversation_only, partial(read_place, locale=loop.plan.locale)
    place = next(filter(None, map(read, said)), None)
    if loop.profile.memory and place:
        value = f"{place['latitude']}, {place['longitude']}"
        await persist(
            partial(memory.remember, conversation, "preferences", _KEY, value, conversation_only=only)
        )
    elif loop.profile.memory:
        notes = await persist(partial(memory.notes, conversation, "preferences", conversation_only=only))
        place = next((read(note.value) for note in notes if note.key == _KEY), None)
    origins = (origin for tab in graph.tabs if (origin := recorded(tab, graph)))
    place = place or next((origin.place.model_dump() for origin in origins if origin.place), None)
    return place or await _of_home_assistant(loop)


async def _of_home_assistant(loop: ToolLoop) -> dict[str, float] | None:
    """To about a kilometre, which is enough for the sun."""
    home = loop.services.devices.home
    house = await home.named() if "zone.home" in home.read and READ_TOPIC in loop.offered else None
    zone = house.things.get("zone.home") if house else None
    found = {name: zone.attributes.get(name) for name in ("latitude", "longitude")} if zone else {}
    place = {name: round(value, 2) for name, value in found.items() if isinstance(value, int | float)}
    return place if len(place) == 2 else None
