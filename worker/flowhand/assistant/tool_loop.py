"""Lets the model use tools for a bounded number of steps, then has it answer."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Any

from langchain_core.messages import BaseMessage, ToolMessage

from flowhand.assistant.outside_calls import checked
from flowhand.assistant.prompt import Prompt
from flowhand.assistant.services import Services
from flowhand.assistant.tool_offer import MORE_TOOLS, ToolOffer, beyond, warn_once
from flowhand.assistant.tool_policy import BUILDING_TOOLS
from flowhand.assistant.tool_runs import ToolRuns
from flowhand.intent.plan import Plan
from flowhand.llm.models import Meter, Question, ToolsRejected
from flowhand.llm.profiles import Profile
from flowhand.llm.reply import Call, Listener, Reply, estimate_tokens, prompt_tokens
from flowhand.protocol.ids import new_id
from flowhand.tools.portable_schema import portable_schema
from flowhand.typed.checker import Checker
from flowhand.userjson import parse

_NO_TOOL = "none"
_NO_ROOM = (
    "native tool calls do not fit FLOWHAND_PROMPT_TOKENS or the model's context, so guided ones are used"
)

Vet = Callable[[Call], Awaitable[Call]]


@dataclass(frozen=True)
class ToolLoop:
    services: Services
    profile: Profile
    plan: Plan
    prompt: Prompt
    runs: ToolRuns
    meter: Meter
    listener: Listener
    checker: Checker
    # The tools of a model with tool calls, and the fewer from which a small one chooses.
    offered: list[str]
    choices: Callable[[], list[str]]

    def with_prompt(self, **changes: Any) -> "ToolLoop":
        return replace(self, prompt=replace(self.prompt, **changes))

    async def with_calls(self, tools: list[str], vet: Vet) -> Reply | None:
        """None if the model cannot call these tools, or has no room for them. `vet` sees each call first."""
        if not tools or not self.services.models.takes_tools(self.profile):
            return None
        try:
            return await self._native(tools, vet) or await self.without_tools()
        except ToolsRejected:
            return None

    async def with_choices(self, *, may_need_tool: bool) -> Reply:
        """A small model's choice of a tool is a further slow request, so it takes a reason."""
        has_reason = may_need_tool or self.services.toolbox.outside
        if has_reason and self.profile.tool_calls != "off" and (choices := self.choices()):
            await self._guided([name for name in choices if name not in BUILDING_TOOLS])
        return await self.without_tools()

    async def without_tools(self) -> Reply:
        """With the results as plain text and no tools, any model has to answer."""
        return await self.ask(Question(self.prompt.messages(self.runs.evidence), listener=self.listener))

    async def ask(self, question: Question) -> Reply:
        return await self.services.models.ask(self.profile, question, self.meter)

    async def _native(self, tools: list[str], vet: Vet) -> Reply | None:
        """None when the steps ran out before the model answered."""
        toolbox, budget = self.services.toolbox, self.prompt.budget
        offer = ToolOffer(toolbox.definitions(tools), set(toolbox.outside), self.prompt.room_for_tools)
        if not offer.is_possible:
            warn_once(_NO_ROOM, len(tools))
            raise ToolsRejected
        offered = offer.nearest_to(self.prompt.question)
        size = sum(each.tokens for each in offered) if offer.is_whole else self.prompt.room_for_tools
        prompt = replace(self.prompt, budget=budget - size)
        messages: list[BaseMessage] = prompt.messages(self.runs.evidence)
        for _ in range(self.services.settings.tool_steps):
            schemas = [each.tool for each in offered]
            reply = await self.ask(Question(list(messages), schemas, listener=self.listener))
            message, calls = reply.calls()
            if not message:
                return reply
            searches = [call for call in calls if call.name == MORE_TOOLS]
            results = await self._results([call for call in calls if call not in searches], tools, vet)
            if searches:
                before, offered = offered, offer.nearest_to(" ".join(map(_query, searches)))
                new = ", ".join(each.name for each in offered[:-1] if each not in before) or "-"
                found = self.prompt.locale.text("prompt.more_tools", tools=new)
                results |= {call.id: ToolMessage(found, tool_call_id=call.id) for call in searches}
            if any(call.arguments is None for call in calls):
                # A server would refuse its own broken call in the next request.
                messages = prompt.messages(self.runs.evidence)
                continue
            messages += [message, *(results[call.id] for call in calls)]
            if prompt_tokens(messages) + sum(each.tokens for each in offered) > budget:
                messages = prompt.messages(
                    self.runs.evidence
                )  # With the results cut to fit beside the tools.
        return None

    async def _results(self, calls: list[Call], tools: list[str], vet: Vet) -> dict[str, ToolMessage]:
        calls = [await self._checked(await vet(call)) for call in calls]
        found = await self.runs.run(calls, lambda name: self._may_pick(name, tools))
        return {
            call.id: ToolMessage(
                each.outcome.text, tool_call_id=call.id, status="error" if each.outcome.problem else "success"
            )
            for call, each in zip(calls, found, strict=True)
        }

    async def _checked(self, call: Call) -> Call:
        return await checked(call, self.services.toolbox, self.checker, self.runs.context.conversation.user)

    def _may_pick(self, name: str, tools: list[str]) -> bool:
        """The toolbox itself deals with a tool that does not exist, or that the operator holds back."""
        return name in tools or name not in self.services.toolbox or name in self.services.toolbox.unlisted

    async def _guided(self, tools: list[str]) -> None:
        functions = self._choices(tools)
        closing = self.prompt.locale.text("prompt.choose_tool", tools="\n".join(map(_signature, functions)))
        schema, used = _choice_schema(functions), {each.tool for each in self.runs.evidence}
        for _ in range(min(2, self.services.settings.tool_steps)):
            reply = await self.ask(Question(self.prompt.messages(self.runs.evidence, closing), schema=schema))
            # Small models ask for the same tool again and again.
            if not (call := _chosen(reply.text)) or call.name not in tools or call.name in used:
                return
            used.add(call.name)
            await self.runs.run([await self._checked(call)], tools.__contains__)

    def _choices(self, tools: list[str]) -> list[dict[str, Any]]:
        """Flowhand's own tools, and as many outside ones as there is room to list."""
        toolbox = self.services.toolbox
        schemas = {schema["function"]["name"]: schema for schema in toolbox.schemas(tools)}
        sizes = {name: estimate_tokens(_signature(schema["function"])) for name, schema in schemas.items()}
        outside = toolbox.definitions(schemas.keys() & toolbox.outside)
        room = self.prompt.room_for_tools - sum(sizes.values()) + sum(sizes[each.name] for each in outside)
        for each in beyond(outside, self.prompt.question, room, lambda each: sizes[each.name]):
            del schemas[each.name]
        return [_without_replaces(schema["function"]) for schema in schemas.values()]


def _without_replaces(function: dict[str, Any]) -> dict[str, Any]:
    """A small model would make up a proposal's id."""
    parameters = function["parameters"]
    kept = {name: each for name, each in parameters.get("properties", {}).items() if name != "replaces"}
    return function | {"parameters": parameters | {"properties": kept}}


def _query(call: Call) -> str:
    return str(call.arguments.get("query", "")) if isinstance(call.arguments, dict) else ""


def _signature(function: dict[str, Any]) -> str:
    parameters = ", ".join(function["parameters"].get("properties", ()))
    return f"{function['name']}({parameters}): {function['description'].partition('. ')[0]}"


def _choice_schema(functions: list[dict[str, Any]]) -> dict[str, Any]:
    def option(name: str, parameters: dict[str, Any]) -> dict[str, Any]:
        # Written out, a tool's nested parts would make a grammar that takes long to build.
        arguments = {"type": "object"} if "$defs" in parameters else portable_schema(parameters)
        properties = {"tool": {"enum": [name]}, "arguments": arguments}
        return {"type": "object", "properties": properties, "required": list(properties)}

    options = [option(function["name"], function["parameters"]) for function in functions]
    return {"anyOf": [option(_NO_TOOL, {"type": "object", "properties": {}}), *options]}


def _chosen(text: str) -> Call | None:
    try:
        choice = parse(text)
        arguments = choice.get("arguments") or {}
        return Call(new_id(), str(choice["tool"]), arguments if isinstance(arguments, dict | list) else None)
    except (ValueError, KeyError, AttributeError):
        return None
