"""Builds and changes flows for a model that cannot call tools. New flows come from blueprints."""

import asyncio
from contextlib import suppress
from typing import Any

from flowhand.assistant.handlers.build.alerts import Alerts
from flowhand.assistant.handlers.build.entity_readings import corrected
from flowhand.assistant.handlers.build.guided_edit import Action, GuidedEdit, topics_in_use
from flowhand.assistant.handlers.build.known_devices import known_devices
from flowhand.assistant.handlers.build.known_place import known_place, town_named
from flowhand.assistant.handlers.build.needed_systems import (
    systems_addressed,
    systems_asked_about,
    systems_marked,
)
from flowhand.assistant.handlers.build.said_numbers import said_numbers
from flowhand.assistant.tool_loop import ToolLoop
from flowhand.devices.briefing import Briefing
from flowhand.errors import Failure
from flowhand.flows.blueprints.filling import Automation, steps_of
from flowhand.flows.blueprints.origin import origin_of
from flowhand.flows.connectors.home_assistant import server_in
from flowhand.flows.connectors.notify_ways import BARE, USUAL, Ways
from flowhand.flows.details import homes_named
from flowhand.flows.graph import Graph, home_of, text, title_of
from flowhand.flows.palette import Palette
from flowhand.flows.sketch.addresses import Mentions, Unnamed
from flowhand.flows.sketch.compiler import compile_sketch
from flowhand.flows.sketch.numbers import UnclearNumber
from flowhand.flows.sketch.packages import missing_packages
from flowhand.flows.sketch.steps import Sketch
from flowhand.flows.words.phrasing import Say
from flowhand.guided.choosing import Declined, amend, amending, candidates, choose
from flowhand.guided.marks import Marked
from flowhand.guided.quantities import Quantities
from flowhand.guided.questions import Question, Unfit, telling_replies
from flowhand.guided.setting import Setting
from flowhand.guided.systems.notify import with_ways_as_targets
from flowhand.guided.tagger import Tagged
from flowhand.guided.values import values_in
from flowhand.intent.word_lists import has_cue
from flowhand.llm.reply import Call
from flowhand.memory.history import Asks, FlowRequest
from flowhand.protocol.ids import new_id
from flowhand.tools.tool import ToolOutcome
from flowhand.tools.usual_way import known_ways, remember_ways

_MOST_TABS = 20


class GuidedBuild:
    def __init__(self, loop: ToolLoop, request: FlowRequest, devices: Briefing) -> None:
        self._loop, self._services, self._locale = loop, loop.services, loop.plan.locale
        self._devices = devices
        # A briefing is empty where the profile may not read devices.
        self._live = loop.services.devices if devices.text else None
        last = request.said[-1]
        if request.asks and request.reading:
            replies = request.replies | {request.question: last}
            self.request = request.model_copy(update={"replies": replies})
        else:
            self.request = request.model_copy(update={"reading": last, "replies": {}})
        # What the user is asked for, if the turn ends with a question.
        self.asks: Asks | None = None
        self._text = self.request.reading
        self._notes = "\n".join([*loop.prompt.background, *loop.prompt.passing])
        self._graph, self._palette, self._ways = Graph([]), Palette([]), Ways()
        # Words for the systems that the flow is known to need.
        self._systems: list[str] = []

    async def run(self) -> str:
        """What to tell the user."""
        self._graph = await self._services.nodered.graph()
        self._palette = await self._services.palette.get()
        memory, devices = self._services.memory, self._services.devices
        self._ways = await known_ways(memory, devices, self._loop.runs.context, self._graph)
        packages = missing_packages(self._text, self._palette)
        try:
            said = await self._outcome()
        except Question as question:
            if lacking := self._lacking(question.name):
                return self._to_install(lacking)
            said = self._ask("blank", question.name, question.key, **question.values)
        except Unnamed as unnamed:
            if lacking := self._lacking():
                return self._to_install(lacking)
            kind: Asks = "blank" if unnamed.kind == "place" else unnamed.kind
            said = self._ask(kind, unnamed.kind, f"building.ask.{unnamed.kind}")
        except UnclearNumber as unclear:
            said = self._ask(
                "number", f"number {unclear.values['number']}", "building.ask.number", **unclear.values
            )
        except Declined as declined:
            said = self._locale.problem(declined).message
        except Failure as refusal:
            if not refusal.key.startswith(("connectors.", "building.not_installed")):
                raise
            said = self._services.redactor.text(self._locale.problem(refusal).message)
        return f"{said}\n\n{self._to_install([each for each in packages if each not in said])}".rstrip()

    def _lacking(self, question: str = "") -> list[str]:
        """The packages without which no answer would lead to a proposal."""
        return missing_packages("\n".join([*self._systems, *systems_asked_about(question)]), self._palette)

    def _to_install(self, packages: list[str]) -> str:
        return "\n\n".join(self._locale.text("building.install", package=each) for each in packages)

    def _ask(self, asks: Asks, name: str, key: str, /, **values: object) -> str:
        """A question is put twice at most, or the user could not get away from it."""
        replies, again = self.request.replies, f"{name} again"
        if asks == "blank" and again in replies:
            return self._locale.text("guided.no_answer")
        replies = replies | ({again: ""} if name in replies else {})
        self.asks, self.request = asks, self.request.model_copy(update={"question": name, "replies": replies})
        return self._services.redactor.text(self._locale.text(key, **values))

    async def _outcome(self) -> str:
        """The intent alone cannot tell "send X to Y" for a new flow from the same for the open one."""
        request, named = self.request, Mentions.of(self._text)
        earlier = [Automation.model_validate(each) for each in request.automations]
        made = (tab for tab in self._graph.tabs if earlier and origin_of(tab, self._graph) == earlier)
        built = request.flow_id or next(made, None)
        # A proposal that is open, or that was never deployed, is made again.
        if earlier and (request.proposal_id or not built):
            return await self._amend(earlier, request.flow_id)
        chosen = built or self._loop.runs.context.flow_id
        tabs = homes_named(self._graph, chosen) if chosen else []
        users = self._tabs_using(named)
        if not (len(tabs) == 1 and has_cue(self._text, self._locale, "building.cues.this_flow")):
            if request.intent == "create_flow" or (
                len(named.addresses) > 1 and not users and await self._kind() != "amendment"
            ):
                return await self._create()
            if not (tabs or users) and (
                named.addresses or not self._graph.tabs or await self._kind() == "automation"
            ):
                return await self._create()
        if len(tabs := tabs or users) == 1:
            return await self._change(tabs[0])
        labels = [title_of(self._graph.by_id[tab]) for tab in tabs or self._graph.tabs][:_MOST_TABS]
        listed = self._services.redactor.text("\n".join(f"- {label}" for label in labels))
        return f"{self._ask('flow', 'flow', 'building.ask.flow')}\n{listed}"

    def _tabs_using(self, named: Mentions) -> list[str]:
        addresses = set(named.addresses)
        users = (node for node in self._graph.nodes if {text(node, "topic"), text(node, "url")} & addresses)
        return [home for home in dict.fromkeys(map(home_of, users)) if home in self._graph.tabs]

    async def _tagged(self, said: str) -> Tagged:
        return await asyncio.to_thread((await self._services.tagger.get()).read, said)

    async def _kind(self) -> str:
        return await self._services.tagger.kind_of(self._text)

    async def _create(self) -> str:
        """A reply may bring more than was asked for, such as payloads. It is then read with the request."""
        found = None
        if replies := telling_replies(self.request.replies):
            with suppress(Failure):
                found = await self._read(". ".join(each.rstrip(".") for each in (self._text, *replies)))
        automations, marked, unused = found or await self._read(self._text)
        return await self._propose(automations, None, marked, unused)

    async def _read(self, said: str) -> tuple[list[Automation], Marked, list[str]]:
        """With the numbers that are not used."""
        tagger, blueprints = await self._services.tagger.get(), self._services.blueprints
        tagged, own = await self._tagged(said), await asyncio.to_thread(tagger.unlearned, said, blueprints)
        tried = await asyncio.to_thread(candidates, tagged, blueprints, own)
        self._systems = [each for marked in list(tried)[:1] for each in systems_marked(marked)]
        setting = await self._setting(list(tried))
        tried = self._corrected(tried, setting)
        marked, automations = await asyncio.to_thread(choose, tagged, tried, blueprints, setting)
        return automations, marked, tagged.unmarked(marked)

    async def _change(self, tab: str) -> str:
        self.request = self.request.model_copy(update={"flow_id": tab, "automations": ()})
        if (automations := origin_of(tab, self._graph)) and await self._kind() == "amendment":
            return await self._amend(automations, tab)
        edit = GuidedEdit(self._loop, self.request.said, self._devices, self._graph, self._palette, self._use)
        return self._worded(await edit.run(tab))

    async def _amend(self, automations: list[Automation], tab: str | None) -> str:
        ways = await asyncio.to_thread(amending, await self._tagged(self._text))
        setting, known = await self._setting(ways), await self._known_topics(ways[:1])
        ways = list(self._corrected({each: 1 / at for at, each in enumerate(ways, 1)}, setting))
        self.request = self.request.model_copy(update={"automations": _stored(automations)})
        old = _targets(automations)
        if any(each.startswith(BARE) or each == self._ways.usual for each in old):
            ways = [with_ways_as_targets(each, setting.quantities) for each in ways]
        stock = (await self._alerts()).unnamed(automations)
        try:
            marked, changed = amend(ways, stock, self._services.blueprints, setting, known)
        except Unfit:
            return self._locale.text("guided.not_amended")
        new = _targets(changed)
        if self._ways.usual in old - new and len(new - old) == 1:  # As in "use e-mail instead".
            (self._ways.answered[USUAL],) = new - old
        return await self._propose(changed, tab, marked, [])

    def _corrected(self, readings: dict[Marked, float], setting: Setting) -> dict[Marked, float]:
        if self._live is None:
            return readings
        return corrected(readings, setting, self._live.home.lexicon(self._locale))

    async def _alerts(self) -> Alerts:
        house = await self._live.home.named() if self._live is not None and server_in(self._graph) else None
        return Alerts(self._locale, Say(self._locale, self._services.redactor), house)

    async def _setting(self, readings: list[Marked]) -> Setting:
        services, said = self._services, said_numbers(self.request.said, self._loop.plan)
        topics = [*Mentions.of(self._notes).topics, *topics_in_use(self._loop, self._graph)]
        devices = await known_devices(readings, self._live, topics, self._locale, self.request.replies)
        quantities = Quantities(services.locales, self._locale, said)
        return Setting(
            self._locale, quantities, self.request.replies, devices, self._graph, self._palette, self._ways
        )

    async def _known_topics(self, readings: list[Marked]) -> list[str]:
        words = " ".join(mark.text for marked in readings for mark in marked.of("another"))
        found = (await self._live.find("#", words, self._locale)).topics if self._live and words else []
        return [*topics_in_use(self._loop, self._graph), *found]

    async def _propose(
        self, automations: list[Automation], tab: str | None, marked: Marked, unused: list[str]
    ) -> str:
        blueprints, replies = self._services.blueprints, self.request.replies
        automations = (alerts := await self._alerts()).named(automations)
        steps = steps_of(automations, blueprints)
        self._systems = systems_addressed(step.topic or "" for step in steps)
        subject = next((step.topic or step.path for step in steps if step.topic or step.path), "")
        subject = alerts.name_of(subject) or subject
        title = blueprints[automations[0].blueprint].title(self._locale)
        arguments: dict[str, Any] = {"label": f"{title}: {subject}"[:100].strip(": ")}
        said = "\n".join([replies.get("broker", ""), *self.request.said, self._notes])
        for mark in marked.of("about"):  # Another system's host is no broker.
            said = said.replace(mark.text, " ")
        said = "\n".join(line for line in said.splitlines() if line not in _servers(replies))
        if not tab and (broker := next(iter(Mentions.of(said).brokers), replies.get("broker", "").strip())):
            arguments["broker"] = broker
        remarks = [self._locale.text("guided.unused", list=", ".join(unused))] if unused else []
        # Compiled here too, so that a missing address or place is a question and not a failed tool.
        try:
            compile_sketch(Sketch(steps=steps, **arguments), self._graph, self._palette)
        except Unnamed as unnamed:
            named = [replies.get("place", ""), *(mark.text for mark in marked.of("place"))]
            if unnamed.kind == "place" and (town := await town_named(named, self._loop)):
                named = [f"{town.latitude}, {town.longitude}"]
                remarks.append(self._locale.text("guided.town", town=town.name))
            if unnamed.kind != "place" or not (place := await known_place(self._loop, named, self._graph)):
                raise
            arguments["place"] = place
            compile_sketch(Sketch(steps=steps, **arguments), self._graph, self._palette)
        chosen = {key: way for key, way in self._ways.answered.items() if way in _targets(automations)}
        await remember_ways(self._services.memory, self._loop.runs.context, chosen)
        if tab:
            arguments |= {"id": tab, "label": ""}
        outcome = await self._use(("use-blueprint", arguments | {"automations": list(_stored(automations))}))
        self.request = self.request.model_copy(update={"automations": _stored(automations), "flow_id": tab})
        return "\n\n".join([self._worded(outcome), *(remarks if outcome.proposal else ())])

    async def _use(self, action: Action) -> ToolOutcome:
        tool, arguments = action
        replaces = {"replaces": self.request.proposal_id} if self.request.proposal_id else {}
        (found,) = await self._loop.runs.run([Call(new_id(), tool, arguments | replaces)], lambda _: True)
        return found.outcome

    def _worded(self, outcome: ToolOutcome) -> str:
        if not (proposal := outcome.proposal):
            return outcome.text
        return self._locale.text("building.proposed", summary=proposal.summary, id=proposal.proposal_id)


def _servers(replies: dict[str, str]) -> list[str]:
    return [reply for name, reply in replies.items() if name.startswith("server ")]


def _targets(automations: list[Automation]) -> set[str]:
    return {each.address for one in automations for each in values_in(one.blanks) if each.kind == "target"}


def _stored(automations: list[Automation]) -> tuple[dict[str, Any], ...]:
    return tuple(each.model_dump() for each in automations)
