"""Lets the model use tools for a bounded number of steps, then has it answer."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import BaseMessage, ToolMessage

from flowhand.assistant.prompt import Prompt
from flowhand.assistant.services import Services
from flowhand.assistant.tool_runs import ToolRuns
from flowhand.llm.models import Meter, Question, ToolsRejected
from flowhand.llm.profiles import Profile
from flowhand.llm.reply import Call, Listener, Reply, prompt_tokens
from flowhand.protocol.ids import new_id
from flowhand.userjson import unfence

_NO_TOOL = "none"

Vet = Callable[[Call], Awaitable[Call]]


@dataclass(frozen=True)
class ToolLoop:
    services: Services
    profile: Profile
    prompt: Prompt
    runs: ToolRuns
    meter: Meter
    listener: Listener

    async def answer(self, tools: list[str], *, worth_a_step: bool) -> Reply:
        """A guided step is an extra request to a slow model, so it is taken only if `worth_a_step`."""
        if tools and self.services.models.takes_tools(self.profile):
            try:
                return await self.with_calls(tools)
            except ToolsRejected:
                pass
        if tools and worth_a_step and self.profile.tool_calls != "off":
            await self._guided(tools)
        return await self._plain()

    async def with_calls(self, tools: list[str], vet: Vet | None = None) -> Reply:
        """Raises `ToolsRejected`. `vet` sees each call before it runs."""
        return await self._native(tools, vet) or await self._plain()

    async def _plain(self) -> Reply:
        """With the results as plain text and no tools, any model has to answer."""
        return await self.ask(Question(self.prompt.messages(self.runs.evidence), listener=self.listener))

    async def ask(self, question: Question) -> Reply:
        return await self.services.models.ask(self.profile, question, self.meter)

    async def _native(self, tools: list[str], vet: Vet | None) -> Reply | None:
        """None when the steps or the token budget ran out before the model answered."""
        schemas = self.services.toolbox.schemas(tools)
        messages: list[BaseMessage] = self.prompt.messages(self.runs.evidence)
        for _ in range(self.services.settings.tool_steps):
            reply = await self.ask(Question(list(messages), schemas, listener=self.listener))
            message, calls = reply.calls()
            if not message:
                return reply
            calls = [await vet(call) for call in calls] if vet else calls
            found = await self.runs.run(calls, lambda name: self._may_pick(name, tools))
            if any(call.arguments is None for call in calls):
                # A server would refuse its own broken call in the next request.
                messages = self.prompt.messages(self.runs.evidence)
                continue
            messages.append(message)
            for call, each in zip(calls, found, strict=True):
                status: Any = "error" if each.outcome.problem else "success"
                messages.append(ToolMessage(each.outcome.text, tool_call_id=call.id, status=status))
            if prompt_tokens(messages) > self.prompt.budget:
                break
        return None

    def _may_pick(self, name: str, tools: list[str]) -> bool:
        """The toolbox itself deals with a tool that does not exist, or that the operator holds back."""
        return name in tools or name not in self.services.toolbox or self.services.toolbox.holds_back(name)

    async def _guided(self, tools: list[str]) -> None:
        functions = [schema["function"] for schema in self.services.toolbox.schemas(tools)]
        closing = self.prompt.locale.text("prompt.choose_tool", tools="\n".join(map(_signature, functions)))
        schema, used = _choice_schema(functions), {each.tool for each in self.runs.evidence}
        for _ in range(min(2, self.services.settings.tool_steps)):
            reply = await self.ask(Question(self.prompt.messages(self.runs.evidence, closing), schema=schema))
            # Small models ask for the same tool again and again.
            if not (call := _chosen(reply.text)) or call.name not in tools or call.name in used:
                return
            used.add(call.name)
            await self.runs.run([call], tools.__contains__)


def _signature(function: dict[str, Any]) -> str:
    parameters = ", ".join(function["parameters"].get("properties", ()))
    return f"{function['name']}({parameters}): {function['description'].partition('. ')[0]}"


def _choice_schema(functions: list[dict[str, Any]]) -> dict[str, Any]:
    def option(name: str, parameters: dict[str, Any]) -> dict[str, Any]:
        # A reference inside a tool's own schema would point nowhere from here.
        arguments = {"type": "object"} if "$defs" in parameters else _unbounded(parameters)
        properties = {"tool": {"enum": [name]}, "arguments": arguments}
        return {"type": "object", "properties": properties, "required": list(properties)}

    options = [option(function["name"], function["parameters"]) for function in functions]
    return {"anyOf": [option(_NO_TOOL, {"type": "object", "properties": {}}), *options]}


def _unbounded(schema: Any) -> Any:
    """Ollama spells a maximum out in its grammar, and crashes on a large one. The tool checks them."""
    if isinstance(schema, list):
        return [_unbounded(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    return {
        key: _unbounded(value)
        for key, value in schema.items()
        if key not in ("maxLength", "maxItems", "pattern") or isinstance(value, dict)
    }


def _chosen(text: str) -> Call | None:
    try:
        choice = json.loads(unfence(text))
        arguments = choice.get("arguments") or {}
        return Call(new_id(), str(choice["tool"]), arguments if isinstance(arguments, dict | list) else None)
    except (ValueError, KeyError, AttributeError):
        return None
