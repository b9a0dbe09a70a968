"""Tools that read and add to the caller's own memory."""

import json
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from flowhand.errors import Failure
from flowhand.memory.memory import Hit, Memory, Template
from flowhand.memory.words import excerpt
from flowhand.protocol.wire import Incoming
from flowhand.tools.tool import Tool, ToolContext

_RESULTS = 5
_RESULT_CHARS = 400
_PREFERENCE_CHARS = 4000
_FLOW_CHARS = 4000


def _as_text(value: object) -> object:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


Text = Annotated[str, BeforeValidator(_as_text)]


class Nothing(Incoming):
    pass


class Query(Incoming):
    query: Text = Field(max_length=10_000, description="What to look for")


class TemplateQuery(Incoming):
    query: Text = Field("", max_length=10_000, description="What the flow should do. Empty lists them all")


class Pair(Incoming):
    key: Text = Field(description="A short name. The same name replaces the earlier value")
    value: Text


def memory_tools(memory: Memory) -> list[Tool]:
    tools = _MemoryTools(memory)
    return [
        Tool.typed(
            "search_memory", "Search this user's earlier conversations and saved facts.", Query, tools.search
        ),
        Tool.typed("get_user_preferences", "List this user's saved preferences.", Nothing, tools.preferences),
        Tool.typed(
            "set_user_preference",
            "Save how this user wants things done from now on, such as units or style.",
            Pair,
            tools.set_preference,
        ),
        Tool.typed(
            "remember",
            "Save a lasting fact about this user's site or devices. No secrets.",
            Pair,
            tools.remember,
        ),
        Tool.typed(
            "get_flow_templates",
            "Find ready-made Node-RED flows. The best match comes with its JSON.",
            TemplateQuery,
            tools.templates,
        ),
    ]


class _MemoryTools:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory

    async def search(self, context: ToolContext, given: Query) -> dict[str, Any]:
        hits = await self._memory.search(
            context.conversation, given.query, _RESULTS, conversation_only=context.conversation_only
        )
        return {"results": [_brief(hit, given.query) for hit in hits]}

    async def preferences(self, context: ToolContext, _: Nothing) -> dict[str, Any]:
        notes = await self._memory.preferences(
            context.conversation, conversation_only=context.conversation_only
        )
        shown: dict[str, str] = {}
        room = _PREFERENCE_CHARS
        for count, note in enumerate(notes):
            if room <= 0:
                return {"preferences": shown, "olderNotShown": len(notes) - count}
            shown.setdefault(note.key, note.value)
            room -= len(note.content)
        return {"preferences": shown}

    async def set_preference(self, context: ToolContext, given: Pair) -> dict[str, Any]:
        return await self._save(context, "preferences", given)

    async def remember(self, context: ToolContext, given: Pair) -> dict[str, Any]:
        return await self._save(context, "facts", given)

    async def templates(self, context: ToolContext, given: TemplateQuery) -> dict[str, Any]:
        searching = bool(given.query.strip())
        found = await self._memory.templates(
            context.conversation,
            given.query,
            _RESULTS if searching else 40,
            conversation_only=context.conversation_only,
        )
        listed: list[dict[str, Any]] = [
            {"name": each.name, "description": excerpt(each.description, "", 200)} for each in found
        ]
        if searching and found:
            listed[0] |= _body(found[0])
        return {"templates": listed}

    async def _save(
        self, context: ToolContext, category: Literal["preferences", "facts"], given: Pair
    ) -> dict[str, Any]:
        if context.silent:
            # Not a failure: a silent turn is answered as usual.
            return {"saved": False, "reason": context.locale.text("memory.silent")}
        if not given.value.strip():
            raise Failure("invalid_request", "memory.no_value")
        note = await self._memory.remember(
            context.conversation,
            category,
            given.key,
            given.value,
            conversation_only=context.conversation_only,
        )
        return {"saved": True, "key": note.key, "value": note.value}


def _brief(hit: Hit, query: str) -> dict[str, str]:
    brief = {"content": excerpt(hit.content, query, _RESULT_CHARS), "category": hit.category}
    return brief | ({"role": hit.role, "date": (hit.timestamp or "")[:10]} if hit.role else {})


def _body(template: Template) -> dict[str, Any]:
    """The flow, or the types of its nodes when it would not fit a small model's prompt."""
    flow = [node | {"info": ""} if node.get("type") == "tab" else node for node in template.flow]
    if len(json.dumps(flow, ensure_ascii=False, separators=(",", ":"))) <= _FLOW_CHARS:
        return {"flow": flow}
    return {"nodes": len(flow), "types": sorted({str(node.get("type")) for node in flow})[:40]}
