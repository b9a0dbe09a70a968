"""Asks until the model's answer satisfies the request's schema.

The model is offered no tools: its message is data, and what it says drives equipment with nobody watching.
It sees only the evidence that code has read for it.
"""

import asyncio
import json
from dataclasses import dataclass, replace
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

from flowhand.assistant.subject import Subject
from flowhand.assistant.tool_loop import ToolLoop
from flowhand.errors import Failure
from flowhand.intent.plan import Plan
from flowhand.llm.models import Question
from flowhand.llm.reply import Reply, estimate_tokens
from flowhand.protocol.requests import ChatRequest
from flowhand.typed.answer_schema import AnswerSchema
from flowhand.typed.reply_values import MAX_CHARS, Unreadable, values_in
from flowhand.typed.subschemas import Schema

TRIES = 3

# A repair comes on top of the prompt's budget, so it is kept short.
_QUOTED_CHARS = 1000
_FAULT_CHARS = 200


@dataclass(frozen=True)
class TypedAnswer:
    """Masked, and valid as it is."""

    data: Any

    @property
    def text(self) -> str:
        return json.dumps(self.data, ensure_ascii=False)


def with_lookups(plan: Plan, request: ChatRequest, subject: Subject) -> Plan:
    """No keyword can ask for a flow here, so naming one in the request does.

    The stage tells this turn from other literal ones, whose model can look things up for itself.
    """
    names_flow = request.selected_flow or request.flow_data or request.dynamic_data.get("flowId")
    tools = ["get-flow"] if names_flow else []
    tools += ["get-node-info"] if subject.nodes else []
    return replace(plan, tools=(*plan.tools, *tools), stage="typed")


async def typed_answer(loop: ToolLoop, given: Schema | bool) -> TypedAnswer:
    """Raises `Failure`. The user sees nothing of a reply before it has passed."""
    loop.checker.prepare()
    # Masking many small texts can take a tenth of a second.
    schema = await asyncio.to_thread(AnswerSchema, given, loop.services.redactor)
    judge, text = _Judge(loop, schema), loop.prompt.locale.text
    asked, enforced = _messages(loop, schema), True
    repair: list[BaseMessage] = []
    for _ in range(TRIES):
        reply = await loop.ask(Question([*asked, *repair], schema=schema.for_server if enforced else None))
        if isinstance(verdict := await judge.verdict(reply), TypedAnswer):
            return verdict
        # Each is masked before it is cut, since half a secret is not recognised.
        mask, enforced = loop.services.redactor.text, reply.had_schema
        faults = [_shortened(mask(fault[:MAX_CHARS])) for fault in verdict]
        repair = [
            AIMessage(mask(reply.text[: 10 * _QUOTED_CHARS]).strip()[:_QUOTED_CHARS] or "…", id=None),
            HumanMessage(text("typed.repair", faults="\n".join(f"- {fault}" for fault in faults)), id=None),
        ]
    raise Failure("invalid_answer", "typed.never_met", tries=TRIES, faults="; ".join(faults))


def _messages(loop: ToolLoop, schema: AnswerSchema) -> list[BaseMessage]:
    """The schema goes with the instructions, which a server need not read again for the next alarm."""
    prompt = loop.prompt
    instructions = f"{prompt.instructions}\n\n{prompt.locale.text('typed.guide', schema=schema.for_prompt)}"
    if estimate_tokens(instructions) > prompt.budget:
        raise Failure("too_large", "typed.over_budget", limit=prompt.budget)
    return replace(prompt, instructions=instructions).messages(loop.runs.evidence)


def _shortened(fault: str) -> str:
    """The place comes first and the rule last, with the whole value between them."""
    half = _FAULT_CHARS // 2
    return fault if len(fault) <= _FAULT_CHARS else f"{fault[:half]}…{fault[-half:]}"


@dataclass(frozen=True)
class _Judge:
    loop: ToolLoop
    schema: AnswerSchema

    async def verdict(self, reply: Reply) -> TypedAnswer | list[str]:
        """The answer in a reply, or what is wrong with it."""
        schema, text = self.schema, self.loop.prompt.locale.text
        if len(reply.text) > MAX_CHARS:
            return [text("typed.fault.too_long")]
        try:
            found = values_in(reply.text, schema.choices, whole=not reply.truncated)
        except Unreadable as error:
            return [text("typed.fault.not_json", cause=error)]
        if not found:
            return [text("typed.fault.too_long")]
        verdict = await self._choose(inner := schema.unwrapped(found))
        if isinstance(verdict, TypedAnswer) or inner == found or not schema.resembles_envelope:
            return verdict
        return outer if isinstance(outer := await self._choose(found), TypedAnswer) else verdict

    async def _choose(self, written: list[Any]) -> TypedAnswer | list[str]:
        schema, text = self.schema, self.loop.prompt.locale.text
        # Masking comes first, so that what is validated is what is delivered.
        values = await asyncio.to_thread(lambda: list(map(schema.masked, written)))
        user = self.loop.runs.context.conversation.user
        if (faults := await self.loop.checker.faults(user, schema.draft, schema.exact, values)) is None:
            return [text("typed.fault.too_slow")]
        valid = {
            json.dumps(value, sort_keys=True): value
            for value, wrong in zip(values, faults, strict=True)
            if not wrong
        }
        if valid:
            return TypedAnswer(*valid.values()) if len(valid) == 1 else [text("typed.fault.several")]
        meant = max(range(len(values)), key=lambda at: len(json.dumps(values[at])))
        return faults[meant] + ([text("typed.fault.secret")] if values[meant] != written[meant] else [])
