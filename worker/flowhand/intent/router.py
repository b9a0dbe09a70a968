"""Chooses a turn's way. Nothing after it reads the message to choose another."""

from dataclasses import replace

from flowhand.devices.devices import Devices
from flowhand.errors import Failure
from flowhand.flows.sketch.addresses import Mentions
from flowhand.guided.loader import TaggerLoader
from flowhand.intent import follow_ups
from flowhand.intent.commands import DecisionCommand, parse_command
from flowhand.intent.device_words import device_lookup, order_in, speaks_of_flows
from flowhand.intent.plan import Plan
from flowhand.intent.planner import Planner
from flowhand.intent.rearranging import Rearrangement, rearrangement_in
from flowhand.intent.routes import (
    Answer,
    AnswerTyped,
    Build,
    Decide,
    Lookups,
    OrderDevice,
    Refuse,
    Route,
    RunTool,
)
from flowhand.intent.text import is_question
from flowhand.intent.word_lists import has_cue
from flowhand.memory.history import FlowRequest, State
from flowhand.protocol.requests import ChatRequest
from flowhand.redaction import Redactor


class Router:
    """It asks no chat model and runs no tool. Of the world it knows only the devices' names."""

    def __init__(
        self,
        planner: Planner,
        devices: Devices | None,
        redactor: Redactor,
        tagger: TaggerLoader | None = None,
    ) -> None:
        """`tagger` is given for a guided model, which can build only where the route says so."""
        self._planner, self._devices, self._redactor, self._tagger = planner, devices, redactor, tagger

    async def route(
        self, request: ChatRequest, message: str, state: State, scenarios: tuple[str, ...] = ()
    ) -> Route:
        """`message` is the request's, masked. `scenarios` are those that the user's profile is limited to."""
        plan = await self._planner.plan(
            message,
            language=request.language,
            scenario=request.scenario and self._redactor.text(request.scenario),
            previous_language=state.language,
            previous_scenario=state.scenario,
            literal=request.literal,
        )
        if scenarios and plan.scenario not in scenarios:
            plan = replace(plan, scenario=scenarios[0], preface="")
        if request.response_schema is not None:
            lookups = await self._for_a_typed_answer(request, message, plan)
            return AnswerTyped(plan=plan, lookups=lookups, schema=request.response_schema)
        if request.literal:
            return Answer(plan=plan, may_need_tool=_speaks_of_memory(message, plan))
        return _command(request.message, plan) or await self._in_words(message, plan, state)

    async def _in_words(self, message: str, plan: Plan, state: State) -> Route:
        locale, earlier = plan.locale, state.flow_request
        locales = list(dict.fromkeys([locale, *self._planner.locales]))
        if (wanted := rearrangement_in(message, locales)) and not _renames_in_proposal(
            wanted, message, state
        ):
            request = FlowRequest(intent="modify_flow", said=(message,))
            return replace(_build(plan, request), rearrangement=wanted)
        if earlier and follow_ups.answers(message, earlier, locale) and not await self._is_new(message):
            route = _build(plan, earlier.model_copy(update={"said": (*earlier.said, message)}))
            return replace(route, rearrangement=rearrangement_in(earlier.said[0], locales))
        if plan.intent in ("query", "create_flow") and follow_ups.orders_repair(message, locale):
            plan = replace(plan, intent="modify_flow")

        words = await self._device_words(message, plan)
        if not plan.tools and (order := await order_in(message, state.device_words, locale, self._devices)):
            # The cascade knows no devices, and takes an order to one for a change to a flow.
            plan = replace(plan, intent="query" if plan.intent == "query" else "chat")
            lookups = Lookups(devices=await device_lookup(message, words, plan, self._devices))
            return OrderDevice(
                plan=plan, lookups=lookups, order=order, device_words=words or state.device_words
            )

        kind = await self._tagged_as(message, plan, state)
        # Without the tagger, an amendment is told by being little more than a new value.
        is_value = not self._tagger and plan.intent != "create_flow" and follow_ups.amends(message, locale)
        if earlier and earlier.proposal_id and not earlier.asks and (kind == "amendment" or is_value):
            return _build(plan, _amended(earlier, message, state))
        if kind == "amendment" and state.flow_id:
            plan = replace(plan, intent="modify_flow")
        elif kind == "other" and plan.intent == "create_flow" and not Mentions.of(message).addresses:
            plan = replace(plan, intent="chat")
        elif kind == "automation" and not _is_complaint(message, plan):
            plan = replace(plan, intent="create_flow")
        if plan.intent == "create_flow" or plan.intent == "modify_flow":
            route = _build(plan, FlowRequest(intent=plan.intent, said=(message,)))
            return replace(route, device_words=words, may_need_tool=_speaks_of_memory(message, plan))
        return await self._answer(message, plan, words)

    async def _is_new(self, message: str) -> bool:
        """A whole request is no answer to the question about an earlier one."""
        if not self._tagger or len(Mentions.of(message).addresses) < 2:
            return False
        return await self._tagger.kind_of(message) == "automation"

    async def _tagged_as(self, message: str, plan: Plan, state: State) -> str:
        """The tagger's view of a message that may amend a flow, or may ask for one."""
        if not self._tagger or plan.tools:
            return ""
        may_ask, goes_on = _may_ask_for_flow(message, plan), state.flow_request or state.flow_id
        if not (may_ask or goes_on):
            return ""
        kind = await self._tagger.kind_of(message)
        is_open = state.flow_request and state.flow_request.proposal_id in state.open_proposals
        if not kind and is_open and plan.intent == "modify_flow" and not state.flow_id:
            return "amendment"  # The cascade sees a change, and the proposal is what there is to change.
        if kind == "automation":
            return kind if may_ask else ""
        return kind if goes_on or Mentions.of(message).addresses else ""

    async def _answer(self, message: str, plan: Plan, words: tuple[str, ...]) -> Answer:
        is_query, devices = plan.intent == "query", await device_lookup(message, words, plan, self._devices)
        is_open_query = is_query and not plan.tools
        is_about_flows = not devices or speaks_of_flows(message, plan.locale)
        lookups = Lookups(
            names=is_query or bool(plan.tools),
            tools=plan.tools,
            flow=is_open_query,
            listing=is_open_query and is_about_flows,
            nodes=is_open_query,
            diagnosis=is_query and has_cue(message, plan.locale, "building.cues.trouble"),
            devices=devices,
        )
        may_need_tool = (is_open_query and is_about_flows) or _speaks_of_memory(message, plan)
        return Answer(plan=plan, lookups=lookups, may_need_tool=may_need_tool, device_words=words)

    async def _for_a_typed_answer(self, request: ChatRequest, message: str, plan: Plan) -> Lookups:
        """Its model has no tools and no keyword counts, so naming a flow in the request has it read."""
        names_flow = request.selected_flow or request.flow_data or request.dynamic_data.get("flowId")
        devices = await device_lookup(message, await self._device_words(message, plan), plan, self._devices)
        return Lookups(tools=("get-flow",) if names_flow else (), nodes=True, devices=devices)

    async def _device_words(self, message: str, plan: Plan) -> tuple[str, ...]:
        return tuple(await self._devices.words_in(message, plan.locale)) if self._devices else ()


def _command(message: str, plan: Plan) -> Route | None:
    try:
        command = parse_command(message)
    except Failure as failure:
        return Refuse(plan=plan, failure=failure)
    if isinstance(command, DecisionCommand):
        return Decide(plan=plan, command=command)
    if not command:
        return None
    explained = replace(plan, preface=plan.locale.text("prompt.explain_tool"))
    return RunTool(plan=explained, lookups=Lookups(names=bool(plan.tools)), command=command)


def _may_ask_for_flow(message: str, plan: Plan) -> bool:
    """A question needs two addresses. Words alone count unless they speak of flows or nodes."""
    if len(Mentions.of(message).addresses) > is_question(message):
        return True
    return not (is_question(message) or speaks_of_flows(message, plan.locale))


def _is_complaint(message: str, plan: Plan) -> bool:
    """A request for a repair may describe the whole automation too."""
    return plan.intent == "modify_flow" and has_cue(message, plan.locale, "building.cues.trouble")


def _renames_in_proposal(wanted: Rearrangement, message: str, state: State) -> bool:
    """A new name for a topic of the open proposal amends that."""
    earlier = state.flow_request
    if "rename-topic" not in wanted.ops or not earlier or earlier.proposal_id not in state.open_proposals:
        return False
    return bool({*Mentions.of(message).topics} & {*Mentions.of("\n".join(earlier.said)).topics})


def _amended(earlier: FlowRequest, message: str, state: State) -> FlowRequest:
    """An open proposal is made again. Once it is decided, the message is a change to what it left."""
    if earlier.proposal_id in state.open_proposals:
        return earlier.model_copy(update={"said": (*earlier.said, message)})
    return FlowRequest(
        intent="modify_flow", said=(message,), automations=earlier.automations, flow_id=earlier.flow_id
    )


def _build(plan: Plan, request: FlowRequest) -> Build:
    reads = request.intent == "modify_flow" and not plan.tools
    lookups = Lookups(names=True, tools=plan.tools, flow=reads, listing=reads, nodes=reads)
    return Build(plan=replace(plan, intent=request.intent), lookups=lookups, request=request)


def _speaks_of_memory(message: str, plan: Plan) -> bool:
    return has_cue(message, plan.locale, "prompt.memory_cues")
