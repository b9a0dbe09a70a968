"""One turn: from a request to its events and its ending."""

import asyncio
import time
from collections.abc import Awaitable
from dataclasses import replace
from functools import partial

from flowhand.assistant.building import answer_or_build
from flowhand.assistant.building_request import resumed
from flowhand.assistant.decisions import run_decision
from flowhand.assistant.devices import about_devices
from flowhand.assistant.evidence import fetch_evidence, may_need_a_tool, still_true
from flowhand.assistant.placeholders import placeholder_values
from flowhand.assistant.prompt import Prompt, background, instructions, remembered
from flowhand.assistant.services import Services
from flowhand.assistant.subject import Subject, find_subject
from flowhand.assistant.tool_loop import ToolLoop
from flowhand.assistant.tool_policy import ToolPolicy
from flowhand.assistant.tool_runs import Emit, ToolRuns
from flowhand.assistant.typed import TypedAnswer, typed_answer, with_lookups
from flowhand.errors import Failure
from flowhand.intent.commands import DecisionCommand, ToolCommand, parse_command
from flowhand.intent.plan import Plan
from flowhand.llm.models import Meter, SmallerFallback
from flowhand.llm.profiles import Profile
from flowhand.llm.reply import Call, TakenBack
from flowhand.memory.history import timestamp
from flowhand.memory.memory import Hit, Message
from flowhand.protocol.events import Decision, Done, Event, Reasoning, Start, Status, Token, ToolCall
from flowhand.protocol.ids import new_id
from flowhand.protocol.requests import ChatRequest
from flowhand.queue.jobs import Origin
from flowhand.store.client import Write, persist
from flowhand.tools.tool import ToolContext, room_for
from flowhand.typed.checker import Checker

HISTORY_MESSAGES = 10


class Turn:
    """`run` may be interrupted at any point. `end` or `fail` then says how far it got."""

    def __init__(
        self,
        services: Services,
        origin: Origin,
        request_id: str,
        request: ChatRequest,
        emit: Emit,
        checker: Checker | None = None,
    ) -> None:
        self._services = services
        self._origin = origin
        self._conversation = origin.conversation
        self._request_id = request_id
        self._request = request
        self._publish = emit
        self._checker = checker or Checker()
        self._asked_at = time.time()
        self._message = services.redactor.text(request.message)
        self._locale = services.locales.get(request.language)
        self._meter = Meter(self._conversation.user)
        self._text = ""
        self._paused = False
        self._runs: ToolRuns | None = None
        self._decision: Decision | None = None
        self._typed: TypedAnswer | None = None
        # Set once the turn has got far enough to enter history.
        self._remembered: tuple[Plan, ToolRuns] | None = None

    async def run(self) -> Status:
        profile = self._services.models.profiles.select(self._conversation.user, self._request.node_id)
        # Its round trips to Redis overlap with those for the history, and with planning.
        recalling = asyncio.create_task(self._recall(profile))
        try:
            return await self._answer(profile, recalling)
        finally:
            recalling.cancel()

    async def _answer(self, profile: Profile, recalling: Awaitable[list[Hit]]) -> Status:
        services, request = self._services, self._request
        stored = await self._stored(profile)
        plan = await resumed(await self._plan(profile, stored), self._message, stored, services)
        plan = await about_devices(plan, self._message, stored, services)
        self._locale = plan.locale
        await self._emit(Start(scenario=plan.scenario, language=plan.locale.tag, intent=plan.intent))
        command = None if request.literal else parse_command(request.message)
        is_about_flows = not request.literal and (plan.intent != "chat" or bool(plan.tools))
        reads_flows = profile.reads_flows and is_about_flows
        subject = await find_subject(request, stored, services.nodered if reads_flows else None)
        runs = self._runs = ToolRuns(services, self._context(profile, subject), self._emit)
        if profile.memory and not request.silent:
            self._remembered = (plan, runs)
        if isinstance(command, DecisionCommand):
            return await self._decide(command, runs)
        policy = ToolPolicy(profile, plan.locale, services.toolbox, services.devices)
        if command:
            await self._run_command(command, runs, policy)
            plan = replace(plan, preface=plan.locale.text("prompt.explain_tool"))
        else:
            if request.response_schema is not None:
                plan = with_lookups(plan, request, subject)
            await fetch_evidence(services, plan, subject, runs, policy)

        prompt = await self._prompt(profile, plan, subject, stored, still_true(await recalling, runs))
        can_read_flows = services.nodered.configured or bool(request.flow_data)
        if command or request.response_schema is not None:
            tools = []
        elif services.models.takes_tools(profile):
            tools = policy.offered(plan, literal=request.literal, can_read_flows=can_read_flows)
        else:
            tools = policy.choices(plan, literal=request.literal)
        loop = ToolLoop(services, profile, prompt, runs, self._meter, self._say, self._checker)
        try:
            return await self._within_context(loop, plan, tools)
        except SmallerFallback as smaller:
            return await self._within_context(replace(loop, profile=smaller.profile), plan, tools)

    async def _within_context(self, loop: ToolLoop, plan: Plan, tools: list[str]) -> Status:
        """Has the model answer, with a budget that its server will not cut."""
        profile, context = await self._services.models.fitted(loop.profile)
        loop = replace(loop, profile=profile, prompt=replace(loop.prompt, budget=profile.prompt_tokens))
        try:
            return await self._reply(loop, plan, tools)
        except Failure as failure:
            if (
                context
                and failure.code == "too_large"
                and failure.values.get("limit") == profile.prompt_tokens
            ):
                model = profile.model.model
                raise Failure("too_large", "model.small_context", model=model, context=context) from None
            raise

    async def _reply(self, loop: ToolLoop, plan: Plan, tools: list[str]) -> Status:
        services, request, runs, profile = self._services, self._request, loop.runs, loop.profile
        if request.response_schema is not None:
            self._typed = await typed_answer(loop, request.response_schema)
            await self._say(Token(content=self._typed.text))
            return "ok"
        reply = await answer_or_build(
            loop, plan, self._message, tools, worth_a_step=may_need_a_tool(services, plan, self._message)
        )
        if not self._text.strip() and not runs.evidence and not reply.truncated:
            raise Failure("model_unavailable", "model.empty", model=profile.model.model)
        return "truncated" if reply.truncated or (not self._text and reply.calls()[0]) else "ok"

    def end(self, status: Status) -> Done:
        proposals = tuple(each.fields() for each in self._runs.proposals) if self._runs else ()
        usage, decision = self._meter.usage, self._decision
        done = Done(status=status, text=self._text, usage=usage, proposals=proposals, decision=decision)
        return done.model_copy(update={"data": self._typed.data}) if self._typed and status == "ok" else done

    def fail(self, failure: Failure) -> Done:
        problem = self._locale.problem(failure)
        problem = problem.model_copy(update={"message": self._services.redactor.text(problem.message)})
        return self.end("error").model_copy(update={"error": problem})

    def writes(self, done: Done) -> list[Write]:
        """Both messages or neither: strict models refuse a history with a question that has no answer."""
        if not self._remembered or done.error or not done.text.strip():
            return []
        plan, runs = self._remembered
        message = partial(
            Message,
            request_id=self._request_id,
            scenario=plan.scenario,
            language=plan.answer_language or plan.locale.tag,
            flow_id=runs.flow_id and self._services.redactor.text(runs.flow_id)[:256],
        )
        question = message(
            role="user",
            content=self._message,
            timestamp=timestamp(self._asked_at),
            node_ids=runs.context.node_ids[:100],
        )
        answer = message(
            role="assistant",
            content=self._services.redactor.text(done.text),
            timestamp=timestamp(time.time()),
            tools=tuple(dict.fromkeys(each.tool for each in runs.evidence)),
            proposal_ids=tuple(each.proposal_id for each in runs.proposals),
        )
        return self._services.memory.writes(self._conversation, [question, answer])

    async def _emit(self, event: Event) -> None:
        self._paused = self._paused or isinstance(event, ToolCall)
        await self._publish(event)

    async def _say(self, event: Token | Reasoning) -> None:
        """The answer is what was published, less the tokens that turn out to be reasoning."""
        if isinstance(event, Token):
            if self._paused and self._text[-1:].strip() and event.content[:1].strip():
                event = Token(content=f"\n\n{event.content}")
            await self._publish(event)
            self._text, self._paused = self._text + event.content, False
        else:
            if isinstance(event, TakenBack):
                self._text, self._paused = self._text.removesuffix(event.content).rstrip(), True
            await self._publish(event)

    async def _stored(self, profile: Profile) -> list[Message]:
        if not profile.memory:
            return []
        return await persist(partial(self._services.memory.recent, self._conversation, HISTORY_MESSAGES))

    async def _plan(self, profile: Profile, stored: list[Message]) -> Plan:
        request = self._request
        plan = await self._services.planner.plan(
            self._message,
            language=request.language,
            scenario=request.scenario and self._services.redactor.text(request.scenario),
            previous_language=stored[-1].language if stored else None,
            previous_scenario=stored[-1].scenario if stored else None,
            literal=request.literal,
        )
        if profile.scenarios and plan.scenario not in profile.scenarios:
            return replace(plan, scenario=profile.scenarios[0], preface="")
        return plan

    def _context(self, profile: Profile, subject: Subject) -> ToolContext:
        return ToolContext(
            self._conversation,
            self._locale,
            flow_id=subject.flow_id,
            node_ids=subject.node_ids,
            flow_data=self._request.flow_data,
            silent=self._request.silent,
            conversation_only=profile.conversation_only,
            origin=self._origin,
            message=self._message,
            room=room_for(profile.prompt_tokens),
            literal=self._request.literal,
        )

    async def _decide(self, command: DecisionCommand, runs: ToolRuns) -> Status:
        proposals = self._services.proposals
        self._decision = await run_decision(proposals, command, self._origin, self._locale, self._say)
        if self._decision.status == "applied":
            runs.flow_id = self._decision.flow_id or runs.flow_id
        return "ok"

    async def _run_command(self, command: ToolCommand, runs: ToolRuns, policy: ToolPolicy) -> None:
        if not policy.permits(command.name):
            raise Failure("forbidden", "turn.tool_not_allowed", tool=command.name)
        await runs.run([Call(new_id(), command.name, command.arguments)], policy.permits)

    async def _prompt(
        self, profile: Profile, plan: Plan, subject: Subject, stored: list[Message], recalled: list[Hit]
    ) -> Prompt:
        services = self._services
        values = await placeholder_values(plan, subject, self._request.dynamic_data, services)
        # Beside the question, a model may take a memory for the user's words. That is worth it only for a
        # small local model, which needs most of a minute to read the history again.
        is_small = profile.tool_calls != "native"
        passing = [hit for hit in recalled if is_small and hit.category != "preferences"]
        lasting = [hit for hit in recalled if hit not in passing]
        return Prompt(
            locale=plan.locale,
            budget=profile.prompt_tokens,
            instructions=instructions(plan, values),
            background=background(plan.locale, subject, lasting, services.redactor),
            history=[(past.role, past.content) for past in stored] or self._given_history(),
            question=f"{plan.preface}\n\n{self._message}" if plan.preface else self._message,
            passing=remembered(plan.locale, passing),
        )

    async def _recall(self, profile: Profile) -> list[Hit]:
        if not profile.memory:
            return []
        recall, only = self._services.memory.recall, profile.conversation_only
        return await persist(partial(recall, self._conversation, self._message, conversation_only=only))

    def _given_history(self) -> list[tuple[str, str]]:
        given = [(entry.role.strip().lower(), entry.content) for entry in self._request.history]
        usable = [
            (role, text) for role, text in given if role in ("user", "assistant") and isinstance(text, str)
        ]
        limit, mask = self._services.settings.max_message_chars, self._services.redactor.text
        return [(role, mask(text[: 2 * limit])[:limit]) for role, text in usable[-HISTORY_MESSAGES:] if text]
