"""Tools that read and add to the caller's own memory."""

import json
from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from flowhand.errors import Failure
from flowhand.flows.key_settings import compact_json
from flowhand.memory.ranking import Hit
from flowhand.memory.templates import Template
from flowhand.memory.words import excerpt
from flowhand.protocol.wire import Incoming
from flowhand.tools.declaration import Declaration, NoParameters, Resources
from flowhand.tools.tool import ToolContext

_RESULTS = 5
# Shares of the room: for one result of a search, for one category of notes, and for templates with a flow.
_HIT, _NOTES, _TEMPLATES = 0.04, 0.4, 0.98
# At least, and of that for its name and id. The descriptions get shorter before any template is left out.
_ROOM_FOR_A_TEMPLATE, _ROOM_FOR_A_NAME = 120, 70

Category = Literal["preferences", "facts"]


def _as_text(value: object) -> object:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


Text = Annotated[str, BeforeValidator(_as_text)]


class Query(Incoming):
    query: Text = Field(max_length=10_000, description="What to look for")


class TemplateQuery(Incoming):
    query: Text = Field("", max_length=10_000, description="What the flow should do. Empty lists them all")


class Pair(Incoming):
    key: Text = Field(description="A short name. The same name replaces the earlier value")
    value: Text


async def _search(worker: Resources, context: ToolContext, given: Query) -> dict[str, Any]:
    hits = await worker.memory.search(
        context.conversation, given.query, _RESULTS, conversation_only=context.conversation_only
    )
    return {"results": [_brief(hit, given.query, context.share(_HIT)) for hit in hits]}


def _brief(hit: Hit, query: str, width: int) -> dict[str, str]:
    brief = {"content": excerpt(hit.content, query, width), "category": hit.category}
    return brief | ({"role": hit.role, "date": (hit.timestamp or "")[:10]} if hit.role else {})


async def _notes(
    categories: Sequence[Category], worker: Resources, context: ToolContext, _: NoParameters
) -> dict[str, Any]:
    """Of each category the newest that fit."""
    result: dict[str, Any] = {}
    for category in categories:
        only, room = context.conversation_only, context.share(_NOTES)
        shown = result[category] = {}
        for note in await worker.memory.notes(context.conversation, category, conversation_only=only):
            if room > 0:
                shown.setdefault(note.key, note.value)
            else:
                result["olderNotShown"] = result.get("olderNotShown", 0) + 1
            room -= len(note.content)
    return result


async def _save(category: Category, worker: Resources, context: ToolContext, given: Pair) -> dict[str, Any]:
    if context.silent:
        # Not a failure: a silent turn is answered as usual.
        return {"saved": False, "reason": context.locale.text("memory.silent")}
    if not given.value.strip():
        raise Failure("invalid_request", "memory.no_value")
    note = await worker.memory.remember(
        context.conversation, category, given.key, given.value, conversation_only=context.conversation_only
    )
    return {"saved": True, "key": note.key, "value": note.value}


async def _templates(worker: Resources, context: ToolContext, given: TemplateQuery) -> dict[str, Any]:
    searching = bool(given.query.strip())
    found = await worker.memory.templates(
        context.conversation,
        given.query,
        _RESULTS if searching else context.room // _ROOM_FOR_A_TEMPLATE,
        conversation_only=context.conversation_only,
    )
    width = 200 if searching else min(200, context.room // max(1, len(found)) - _ROOM_FOR_A_NAME)
    listed: list[dict[str, Any]] = [
        {"name": each.name, "description": excerpt(each.description, "", width)} for each in found
    ]
    for entry, template in zip(listed, found, strict=True):
        if blueprint := worker.blueprints.get(template.blueprint or ""):
            entry |= blueprint.usage() if searching else {"blueprint": blueprint.id}
    if searching and found:
        listed[0] |= _body(found[0], context.share(_TEMPLATES) - len(compact_json(listed)))
    return {"templates": listed}


def _body(template: Template, room: int) -> dict[str, Any]:
    """The flow, or the types of its nodes when it does not fit."""
    flow = [node | {"info": ""} if node.get("type") == "tab" else node for node in template.flow]
    if len(compact_json(flow)) <= room:
        return {"flow": flow}
    return {"nodes": len(flow), "types": sorted({str(node.get("type")) for node in flow})[:40]}


search_memory = Declaration(
    "search_memory",
    "Search this user's earlier conversations and saved facts.",
    Query,
    _search,
    uses_memory=True,
)
get_user_preferences = Declaration(
    "get_user_preferences",
    "List this user's saved preferences.",
    NoParameters,
    partial(_notes, ["preferences"]),
    uses_memory=True,
)
list_memories = Declaration(
    "list-memories",
    "List all that is saved about this user: preferences and facts.",
    NoParameters,
    partial(_notes, ["preferences", "facts"]),
    intents=("query",),
    scenarios=("general",),
    offered="always",
    uses_memory=True,
)
set_user_preference = Declaration(
    "set_user_preference",
    "Save how this user wants things done from now on, such as units or style.",
    Pair,
    partial(_save, "preferences"),
    effect="writes",
    uses_memory=True,
)
remember = Declaration(
    "remember",
    "Save a lasting fact about this user's site or devices. No secrets.",
    Pair,
    partial(_save, "facts"),
    effect="writes",
    uses_memory=True,
)
get_flow_templates = Declaration(
    "get_flow_templates",
    "Find blueprints, with their blanks, and saved flows. The best match comes with its JSON.",
    TemplateQuery,
    _templates,
    intents=("create_flow",),
    offered="with_flows",
    for_agents=True,
)
