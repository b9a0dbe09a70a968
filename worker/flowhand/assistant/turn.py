"""One turn: route it, gather what it needs, run its handler, and record it."""

import asyncio
import time
from collections.abc import Awaitable
from dataclasses import replace
from functools import partial
from typing import assert_never

from flowhand.assistant.answer_text import AnswerText
from flowhand.assistant.gathering import look_up, make_prompt
from flowhand.assistant.handlers.answer import reply_freely
from flowhand.assistant.handlers.answer_typed import answer_typed
from flowhand.assistant.handlers.build.handler import build
from flowhand.assistant.handlers.decide import decide
from flowhand.assistant.handlers.handled import Handled
from flowhand.assistant.handlers.order_device import order_device
from flowhand.assistant.handlers.run_tool import run_tool
from flowhand.assistant.services import Services
from flowhand.assistant.subject import Subject, find_subject
from flowhand.assistant.tool_loop import ToolLoop
from flowhand.assistant.tool_policy import ToolPolicy
from flowhand.assistant.tool_runs import Emit, ToolRuns
from flowhand.changes.proposal import Standing
from flowhand.errors import Failure
from flowhand.intent.router import Router
from flowhand.intent.routes import Answer, AnswerTyped, Build, Decide, OrderDevice, Refuse, Route, RunTool
from flowhand.llm.models import Meter, SmallerFallback
from flowhand.llm.profiles import Profile
from flowhand.memory.finder import MESSAGES_IN_PROMPT
from flowhand.memory.history import FlowRequest, Message, State, state_after, timestamp
from flowhand.memory.ranking import Hit
from flowhand.protocol.events import Done, Start, Status
from flowhand.protocol.requests import ChatRequest
from flowhand.queue.jobs import Origin
from flowhand.store.client import Write, persist
from flowhand.tools.tool import ToolContext, room_for
from flowhand.typed.checker import Checker

# How far back whole exchanges are looked for among failed and stopped ones.
_MOST_SEARCHED = 200

AskingRoute = RunTool | AnswerTyped | Build | OrderDevice | Answer


def _handler(route: AskingRoute, loop: ToolLoop) -> Awaitable[Handled]:
    match route:
        case RunTool():
            return run_tool(route, loop)
        case AnswerTyped():
            return answer_typed(route, loop)
        case Build():
            return build(route, loop)
        case OrderDevice():
            return order_device(route, loop)
        case Answer():
            return reply_freely(loop, may_need_tool=route.may_need_tool)
        case _:
            assert_never(route)


class Turn:
    """`run` may be interrupted at any point. `end` or `fail` then says how far it got."""

    def __init__(
        self,
        services: Services,
        origin: Origin,
        request_id: str,
        request: ChatRequest,
        emit: Emit,
        checker: Checker,
    ) -> None:
        self._services, self._origin, self._checker = services, origin, checker
        self._request_id, self._request = request_id, request
        self._asked_at = time.time()
        self._message = services.redactor.text(request.message)
        self._answer = AnswerText(emit)
        self._meter = Meter(origin.conversation.user)
        # Each is set as the turn gets there.
        self._profile: Profile | None = None
        self._state = State()
        self._route: Route | None = None
        self._runs: ToolRuns | None = None
        self._handled = Handled()

    async def run(self) -> Status:
        services, request = self._services, self._request
        profile = self._profile = services.models.profiles.select(
            self._origin.conversation.user, request.node_id
        )
        # Start these reads now, so that they overlap with loading the history.
        recalling = asyncio.create_task(self._recall(profile))
        listing = asyncio.create_task(services.proposals.of_conversation(self._origin))
        try:
            stored = await self._history(profile)
            proposals = await listing
            still_open = tuple(each.id for each in proposals if each.state == "open")
            self._state = state_after(stored, still_open)
            tagger = None if services.models.takes_tools(profile) else services.tagger
            router = Router(services.planner, services.devices, services.redactor, tagger)
            route = self._route = await router.route(request, self._message, self._state, profile.scenarios)
            plan = route.plan
            await self._answer.emit(
                Start(scenario=plan.scenario, language=plan.locale.tag, intent=plan.intent)
            )
            if isinstance(route, Refuse):
                raise route.failure
            if isinstance(route, Decide):
                self._handled = await decide(route, services.proposals, self._origin, self._answer.emit)
                return "ok"
            loop = await self._gather(route, profile, stored, recalling, proposals)
        finally:
            recalling.cancel()
            listing.cancel()
        try:
            return await self._handle(route, loop)
        except SmallerFallback as smaller:
            return await self._handle(route, replace(loop, profile=smaller.profile))

    def end(self, status: Status) -> Done:
        proposals = tuple(each.fields() for each in self._runs.proposals) if self._runs else ()
        text, usage, typed = self._answer.text, self._meter.usage, self._handled.typed
        done = Done(
            status=status, text=text, usage=usage, proposals=proposals, decision=self._handled.decision
        )
        return done.model_copy(update={"data": typed.data}) if typed and status == "ok" else done

    def fail(self, failure: Failure) -> Done:
        locale = (
            self._route.plan.locale if self._route else self._services.locales.get(self._request.language)
        )
        problem = locale.problem(failure)
        problem = problem.model_copy(update={"message": self._services.redactor.text(problem.message)})
        return self.end("error").model_copy(update={"error": problem})

    def writes(self, done: Done) -> list[Write]:
        """Record both messages or neither: strict models refuse a question that has no answer."""
        route, runs, mask = self._route, self._runs, self._services.redactor.text
        if not self._profile or not self._profile.memory or self._request.silent:
            return []
        applied = done.decision.flow_id if done.decision and done.decision.status == "applied" else None
        flow_id = applied or (runs.flow_id if runs else self._state.flow_id)
        message = partial(
            Message,
            request_id=self._request_id,
            scenario=route and route.plan.scenario,
            language=route and (route.plan.answer_language or route.plan.locale.tag),
            flow_id=mask(flow_id)[:256] if flow_id else None,
            status=done.status if done.status in ("error", "cancelled") else None,
        )
        question = message(
            role="user",
            content=self._message,
            timestamp=timestamp(self._asked_at),
            node_ids=runs.context.node_ids[:100] if runs else (),
        )
        reply = message(
            role="assistant",
            content=mask(done.text),
            timestamp=timestamp(time.time()),
            tools=tuple(dict.fromkeys(each.tool for each in runs.evidence)) if runs else (),
            proposal_ids=tuple(each["proposalId"] for each in done.proposals),
            error=done.error,
            flow_request=self._handled.flow_request or self._still_amendable(),
            device_words=route.device_words[:20] if route else (),
        )
        return self._services.memory.history.writes(self._origin.conversation, [question, reply])

    def _still_amendable(self) -> FlowRequest | None:
        """An open proposal from blueprints can be amended after a "thanks", a question or a refusal too."""
        earlier = self._state.flow_request
        if earlier and earlier.automations and isinstance(self._route, Answer | OrderDevice | Build):
            is_open = earlier.proposal_id in self._state.open_proposals
            return earlier.model_copy(update={"asks": None}) if is_open else None
        return None

    async def _history(self, profile: Profile) -> list[Message]:
        """The last messages, without those of failed and stopped turns."""
        if not profile.memory:
            return []
        recent = partial(self._services.memory.history.recent, self._origin.conversation)
        stored = await persist(partial(recent, MESSAGES_IN_PROMPT))
        if any(each.status for each in stored):
            stored = await persist(partial(recent, _MOST_SEARCHED))
        return [each for each in stored if not each.status][-MESSAGES_IN_PROMPT:]

    async def _recall(self, profile: Profile) -> list[Hit]:
        if not profile.memory:
            return []
        recall, only = self._services.memory.recall, profile.conversation_only
        return await persist(
            partial(recall, self._origin.conversation, self._message, conversation_only=only)
        )

    async def _gather(
        self,
        route: AskingRoute,
        profile: Profile,
        stored: list[Message],
        recalling: Awaitable[list[Hit]],
        proposals: list[Standing],
    ) -> ToolLoop:
        services, request, plan = self._services, self._request, route.plan
        searched = services.nodered if route.lookups.names and profile.reads_flows else None
        subject = await find_subject(request, self._state.flow_id, searched)
        runs = self._runs = ToolRuns(services, self._tool_context(route, profile, subject), self._answer.emit)
        policy = ToolPolicy(profile, plan.locale, services.toolbox, services.devices)
        await look_up(services, route, subject, runs, policy)
        prompt = await make_prompt(
            services, profile, request, plan, subject, runs, stored, await recalling, proposals
        )
        can_read_flows = services.nodered.configured or bool(request.flow_data)
        offered = policy.offered(plan, literal=request.literal, can_read_flows=can_read_flows)
        choices = partial(policy.choices, plan, literal=request.literal)
        say, checker = self._answer.emit, self._checker
        return ToolLoop(services, profile, plan, prompt, runs, self._meter, say, checker, offered, choices)

    def _tool_context(self, route: AskingRoute, profile: Profile, subject: Subject) -> ToolContext:
        request = route.request if isinstance(route, Build) else None
        is_fresh = request and request.intent == "create_flow" and not request.proposal_id
        return ToolContext(
            self._origin.conversation,
            route.plan.locale,
            flow_id=subject.flow_id,
            node_ids=subject.node_ids,
            flow_data=self._request.flow_data,
            silent=self._request.silent,
            conversation_only=profile.conversation_only,
            has_memory=profile.memory,
            origin=self._origin,
            # A call's arguments are no words of the user, and quote no payload.
            message="" if isinstance(route, RunTool) else self._message,
            literal=self._request.literal,
            room=room_for(profile.prompt_tokens),
            guess=None if isinstance(route, RunTool) else "fresh" if is_fresh else "follow_up",
        )

    async def _handle(self, route: AskingRoute, loop: ToolLoop) -> Status:
        """Run the handler with a budget that the model's server will not cut."""
        profile, context = await self._services.models.fitted(loop.profile)
        model, budget = profile.model.model, profile.prompt_tokens
        if profile is not loop.profile or budget != loop.prompt.budget:
            loop = replace(loop, profile=profile).with_prompt(budget=budget)
        try:
            self._handled = await _handler(route, loop)
        except Failure as failure:
            if context and failure.code == "too_large" and failure.values.get("limit") == budget:
                raise Failure("too_large", "model.small_context", model=model, context=context) from None
            raise
        if not (reply := self._handled.reply):
            return "ok"
        if not self._answer.text.strip() and not loop.runs.evidence and not reply.truncated:
            raise Failure("model_unavailable", "model.empty", model=model)
        return "truncated" if reply.truncated or (not self._answer.text and reply.calls()[0]) else "ok"
