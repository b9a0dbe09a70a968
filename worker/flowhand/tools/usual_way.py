"""Where "tell me" goes for a user: the ways that are set up, and the choices that memory holds."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, TypeVar

from pydantic import BaseModel

from flowhand.devices.devices import Devices
from flowhand.flows.connectors.home_assistant import server_in
from flowhand.flows.connectors.notify_ways import BARE, USUAL, Ways
from flowhand.flows.graph import Graph
from flowhand.memory.memory import Memory
from flowhand.store.client import persist
from flowhand.tools.declaration import Resources
from flowhand.tools.tool import ToolContext

Arguments = TypeVar("Arguments", bound=BaseModel)
# The preference's value from when a model is told to ask the user until it names a way.
_ASKED = "not chosen yet"
# They name no recipient, which an approver must see.
_OPEN = (BARE, f"{BARE}telegram", f"{BARE}email")


async def known_ways(memory: Memory, devices: Devices, context: ToolContext, graph: Graph) -> Ways:
    house = await devices.home.named() if server_in(graph) else None
    notes = await _choices(memory, context)
    chosen = {key: way for key, way in notes.items() if way != BARE and _is_one_place(way)}
    return Ways.of(graph, house.actions if house and house.is_connected else None, chosen)


async def remember_ways(memory: Memory, context: ToolContext, choices: Mapping[str, str]) -> None:
    remember = partial(
        memory.remember, context.conversation, "preferences", conversation_only=context.conversation_only
    )
    for key, way in choices.items() if context.has_memory and not context.silent else ():
        await persist(partial(remember, key, way))


async def with_usual_way(worker: Resources, context: ToolContext, given: Arguments) -> Arguments:
    """A tool's arguments with the user's way in place of a bare `notify://`, so that the tab keeps it."""
    arguments = given.model_dump(by_alias=True, exclude_unset=True)
    if not (steps := list(_notifying(arguments))):
        return given
    is_named = all(step["topic"] != BARE for step in steps)
    if is_named and (await _choices(worker.memory, context)).get(USUAL) == _ASKED:
        await remember_ways(worker.memory, context, {USUAL: steps[0]["topic"]})
    if not (bare := [step for step in steps if step["topic"] in _OPEN]):
        return given
    ways = await known_ways(worker.memory, worker.devices, context, await worker.nodered.graph())
    if not (is_named or ways.usual):
        await remember_ways(worker.memory, context, {USUAL: _ASKED} if ways.set_up else {})
        raise ways.unclear()
    for step in bare:
        kind = (ways.usual if step["topic"] == BARE else step["topic"]).removeprefix(BARE)
        if BARE + kind not in _OPEN:
            step["topic"] = ways.usual
            continue
        only = own[0] if len(own := ways.of_kind(kind)) == 1 else BARE + kind
        step["topic"] = ways.chosen.get(f"{USUAL} {kind}", only)
    return given.model_validate(arguments)


async def _choices(memory: Memory, context: ToolContext) -> dict[str, str]:
    read = partial(
        memory.notes, context.conversation, "preferences", conversation_only=context.conversation_only
    )
    notes = await persist(read) if context.has_memory else []
    return {note.key: note.value for note in reversed(notes) if note.key.partition(" ")[0] == USUAL}


def _is_one_place(way: str) -> bool:
    """Not a URL, a topic that depends on a device, or a preference in the user's own words."""
    is_topic = "/" in way and not any(sign in way for sign in ("://", "+", "#", "{", " "))
    return is_topic or way.startswith(BARE)


def _notifying(value: object) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield from [value] * str(value.get("topic")).startswith(BARE)
        value = [each for name, each in value.items() if name not in ("message", "examples")]
    for each in value if isinstance(value, list | tuple) else ():
        yield from _notifying(each)
