"""Asks until the model's answer satisfies the request's schema.

The model is offered no tools: its message is data, and what it says drives equipment with nobody watching.
It sees only the evidence that code has read for it.
"""

import asyncio
from dataclasses import replace

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

from flowhand.assistant.handlers.handled import Handled
from flowhand.assistant.tool_loop import ToolLoop
from flowhand.errors import Failure
from flowhand.intent.routes import AnswerTyped
from flowhand.llm.models import Question
from flowhand.llm.reply import estimate_tokens
from flowhand.protocol.events import Token
from flowhand.typed.answer_schema import AnswerSchema
from flowhand.typed.judge import Judge, TypedAnswer

TRIES = 3


async def answer_typed(route: AnswerTyped, loop: ToolLoop) -> Handled:
    """The user sees nothing of a reply before it has passed."""
    loop.checker.prepare()
    # Masking many small texts can take a tenth of a second.
    schema = await asyncio.to_thread(AnswerSchema, route.schema, loop.services.redactor)
    text = loop.prompt.locale.text
    judge = Judge(schema, loop.checker, loop.runs.context.conversation.user, text)
    asked, enforced = _messages(loop, schema), True
    repair: list[BaseMessage] = []
    for _ in range(TRIES):
        reply = await loop.ask(Question([*asked, *repair], schema=schema.for_server if enforced else None))
        if isinstance(verdict := await judge.verdict(reply.text, truncated=reply.truncated), TypedAnswer):
            await loop.listener(Token(content=verdict.text))
            return Handled(typed=verdict)
        enforced, faults = reply.had_schema, verdict.faults
        listed = "\n".join(f"- {fault}" for fault in faults)
        repair = [
            AIMessage(verdict.quoted, id=None),
            HumanMessage(text("typed.repair", faults=listed), id=None),
        ]
    raise Failure("invalid_answer", "typed.never_met", tries=TRIES, faults="; ".join(faults))


def _messages(loop: ToolLoop, schema: AnswerSchema) -> list[BaseMessage]:
    """The schema goes with the instructions, which a server need not read again for the next alarm."""
    prompt = loop.prompt
    instructions = f"{prompt.instructions}\n\n{prompt.locale.text('typed.guide', schema=schema.for_prompt)}"
    if estimate_tokens(instructions) > prompt.budget:
        raise Failure("too_large", "typed.over_budget", limit=prompt.budget)
    return replace(prompt, instructions=instructions).messages(loop.runs.evidence)
