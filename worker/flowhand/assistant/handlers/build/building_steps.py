"""Builds and changes flows with a model that cannot call tools, but can fill in a schema."""

import asyncio
import json
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import takewhile
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from pydantic import ValidationError

from flowhand.assistant.handlers.build.building_cues import withheld
from flowhand.assistant.handlers.build.building_numbers import (
    limits,
    said_numbers,
    used_numbers,
    with_answers,
)
from flowhand.assistant.handlers.build.building_schemas import Choices, Schema
from flowhand.assistant.tool_loop import ToolLoop
from flowhand.devices.briefing import Briefing
from flowhand.errors import Failure
from flowhand.flows.check import Finding, check
from flowhand.flows.details import homes_named
from flowhand.flows.graph import Graph, home_of, text, title_of
from flowhand.flows.palette import Palette
from flowhand.flows.sketch.addresses import Known, Mentions, Unnamed, related_topics
from flowhand.flows.sketch.compiler import compile_sketch
from flowhand.flows.sketch.guided_edits import Edits, Revision
from flowhand.flows.sketch.mending import lost_wire, mends, renamings
from flowhand.flows.sketch.mismatches import UnaskedCondition, require_fitting
from flowhand.flows.sketch.numbers import MiscopiedNumber, UnclearNumber, readings
from flowhand.flows.sketch.packages import missing_packages
from flowhand.flows.sketch.steps import Sketch
from flowhand.intent.routes import Build
from flowhand.intent.word_lists import cues, has_cue, starts_a_word
from flowhand.llm.models import Question
from flowhand.llm.reply import Call, estimate_tokens, prompt_tokens
from flowhand.memory.history import Asks
from flowhand.protocol.events import Proposal
from flowhand.protocol.ids import new_id
from flowhand.tools.tool import ToolOutcome, bad_argument
from flowhand.userjson import parse

REPAIRS = 2
_MOST_FINDINGS = 5
_MOST_TABS = 20
_NOTES_CHARS = 600
_DECIDING = ("if", "stays", "silent_for", "code", "compute", "node")
# The model's fault, which it may mend. Anything else, such as a locked tab, is the user's to hear.
_MENDABLE = ("invalid_flow", "invalid_request", "not_found")

# A tool's name and arguments.
Action = tuple[str, dict[str, Any]]


class GuidedBuild:
    def __init__(self, loop: ToolLoop, route: Build, devices: Briefing) -> None:
        plan, self._devices = route.plan, devices
        self._loop, self._plan, self._locale = loop, plan, plan.locale
        self._services, self._has_locale = loop.services, plan.answer_language is None
        self._replaces = {"replaces": route.request.proposal_id} if route.request.proposal_id else {}
        self._proposed_before = "\n".join(route.proposed)
        # The user's messages that make up the request, and what the user has been asked for.
        self.said = list(route.request.said)
        self.asks: Asks | None = None
        self._notes = "\n".join([*loop.prompt.background, *loop.prompt.passing])
        self._graph, self._palette = Graph([]), Palette([])

    async def run(self) -> str:
        """What to tell the user."""
        self._graph = await self._services.nodered.graph()
        self._palette = await self._services.palette.get()
        try:
            said = await self._route()
        except Unnamed as unnamed:
            self.asks, said = unnamed.kind, self._locale.text(f"building.ask.{unnamed.kind}")
        except UnclearNumber as unclear:
            self.asks, said = "number", self._locale.text("building.ask.number", **unclear.values)
        packages = missing_packages(self._request, self._palette)
        return "\n\n".join(
            [said, *(self._locale.text("building.install", package=each) for each in packages)]
        )

    @property
    def _request(self) -> str:
        return said_numbers(self.said, self._plan).clarified("\n".join(self.said))

    def _mentions(self, words: str) -> Mentions:
        return Mentions.of(words, cues(self._locale, "building.cues.topic"))

    async def _route(self) -> str:
        """The intent alone cannot tell "send X to Y" for a new flow from the same for the open one."""
        named, chosen = self._mentions(self._request), self._loop.runs.context.flow_id
        tabs = [tab for tab in homes_named(self._graph, chosen) if tab in self._graph.tabs] if chosen else []
        users = self._tabs_using(named)
        if len(tabs) == 1 and has_cue(self._request, self._locale, "building.cues.this_flow"):
            return await self._edit(tabs[0])
        if self._plan.intent == "create_flow" or (len(named.addresses) > 1 and not users):
            return await self._create()
        if len(tabs := tabs or users) == 1:
            return await self._edit(tabs[0])
        if not tabs and (earlier := self._proposed_before):
            if len(tabs := self._tabs_using(self._mentions(earlier))) == 1:
                return await self._edit(tabs[0])
            self.said.insert(0, earlier)
            return await self._create()
        if not tabs and (named.addresses or not self._graph.tabs):
            return await self._create()
        labels = [title_of(self._graph.tabs[tab]) for tab in tabs or self._graph.tabs][:_MOST_TABS]
        listed = self._services.redactor.text("\n".join(f"- {label}" for label in labels))
        self.asks = "flow"
        return f"{self._locale.text('building.ask.flow')}\n{listed}"

    def _tabs_using(self, named: Mentions) -> list[str]:
        addresses = set(named.addresses)
        users = (node for node in self._graph.nodes if {text(node, "topic"), text(node, "url")} & addresses)
        return [home for home in dict.fromkeys(map(home_of, users)) if home in self._graph.tabs]

    def _choices(self, shown: str = "") -> tuple[Choices, list[str]]:
        """With the lines that tell the model of those that are neither in the request nor `shown`."""
        named, recalled = self._mentions(self._request), Mentions.of(self._notes)
        if (
            len(self.said) > 1
            and len(self.said[-1].split()) == 1
            and not self._mentions(self.said[-1]).addresses
            and not readings(self.said[-1].strip(" .!"))
        ):
            named = replace(named, topics=[*named.topics, self.said[-1].strip(" .\"'`")])
        earlier = Mentions.of("\n".join(said for role, said in self._loop.prompt.history if role == "user"))
        elsewhere = [
            *earlier.topics,
            *(text(node, "topic") for node in self._graph.nodes if "broker" in node),
        ]
        masked = map(self._services.redactor.text, related_topics(self._request, elsewhere))
        # Two topics in a request are a source and a target, and more would only mislead.
        others = [topic for topic in masked if topic not in named.topics] if len(named.topics) < 2 else []
        live = [topic for topic in self._devices.topics if topic not in named.topics]
        others = [topic for topic in others if topic not in live]
        mentions = replace(
            named,
            topics=[*named.topics, *live, *others, *(recalled.topics if len(named.topics) < 2 else ())],
            fields=list(dict.fromkeys([*named.fields, *self._devices.fields])),
            urls=named.urls or recalled.urls,
            brokers=named.brokers or recalled.brokers,
        )
        words = set(re.findall(r"\w{4,}", self._request.casefold()))
        types = [
            kind.name
            for kind in self._palette
            if not kind.is_stock
            and not kind.is_config
            and words & set(re.findall(r"[a-z]{4,}", kind.name.lower()))
        ][:_MOST_FINDINGS]
        any_field = not named.fields and has_cue(self._request, self._locale, "building.cues.field")
        lines = [self._notes[-_NOTES_CHARS:]] if "\n- " in self._notes else []
        if unseen := [topic for topic in others if json.dumps(topic, ensure_ascii=False) not in shown]:
            lines.append(self._locale.text("building.known_topics", topics=", ".join(unseen)))
        lines += [self._describe(name) for name in types]
        lines += [self._devices.text] if self._devices.text else []
        # In a language with no locale there are no cues to go by.
        unfit = withheld(self._request, named, self._services.locales) if self._has_locale else ()
        two_ways = has_cue(self._request, self._locale, "building.cues.otherwise")
        commands = {topic: fixed for topic in live if (fixed := self._devices.fixed_payloads(topic))}
        return Choices(mentions, any_field, types, frozenset(unfit), two_ways, commands), lines

    def _describe(self, name: str) -> str:
        properties = json.dumps(self._palette.types[name].defaults, separators=(",", ":"))[:200]
        return self._locale.text("building.known_type", type=name, properties=properties)

    async def _create(self) -> str:
        choices, lines = self._choices()
        schema = choices.sketch()

        def read(written: dict[str, Any]) -> Action:
            try:
                return self._sketched(choices, written)
            except UnaskedCondition as unasked:
                if unasked.are_all and not choices.two_ways:  # While it may, it writes the same step again.
                    schema.update(replace(choices, withheld=choices.withheld | {"if", "else"}).sketch())
                raise

        return await self._attempts("create", [*lines, self._request], schema, read)

    def _sketched(self, choices: Choices, written: dict[str, Any]) -> Action:
        steps = [*([written["start"]] if "start" in written else []), *written["steps"]]
        # The schema makes it write the second case, which it may have among its steps already.
        if (other := written.get("otherwise")) and not _has_case(steps, other):
            steps += [{"do": "else"}, other]
        draft = {"label": written.get("label", ""), "steps": steps}
        if choices.mentions.brokers:
            draft["broker"] = choices.mentions.brokers[0]
        sketch = Sketch.model_validate(self._known(choices).vetted(draft))
        require_fitting(sketch.steps, self._request, None if choices.any_field else choices.mentions.fields)
        if "if" in choices.withheld and all(step.do != "stays" for step in sketch.steps):
            raise Failure("invalid_flow", "building.no_stays")
        if self._commands_regardless(sketch, choices):
            raise Failure("invalid_flow", "devices.no_condition")
        # Here, so that a missing address is a question to the user and not a failed tool.
        compile_sketch(sketch, self._graph, self._palette)
        return "build-flow", sketch.model_dump(by_alias=True, exclude_unset=True)

    def _commands_regardless(self, sketch: Sketch, choices: Choices) -> bool:
        """Given "turn it on when it is above 25", it writes the command first, or drops the condition."""
        words = choices.mentions.blanked(self._request)
        if not (re.search(r"\d", words) and starts_a_word(words, self._locale, "building.cues.comparison")):
            return False
        commands = {each.command_topic for each in self._devices.commands}
        unguarded = takewhile(lambda step: step.do not in _DECIDING, sketch.steps)
        return any(step.do == "publish" and step.topic in commands for step in unguarded)

    def _known(self, choices: Choices) -> Known:
        """Not every server enforces a schema."""
        return Known([self._request, self._notes, *choices.mentions.addresses], self._graph.nodes)

    async def _edit(self, tab: str) -> str:
        findings = await self._findings(tab)
        troubled = has_cue(self._request, self._locale, "building.cues.trouble")
        members = self._graph.members(tab)
        renamed = renamings(members, self._mentions(self._request).fields, self._graph)
        lost = lost_wire(members, self._graph, self._palette)
        if troubled and (changes := [*mends(findings, self._graph), *renamed] or [*lost]):
            outcome = await self._use(("update-flow", {"id": tab, "changes": changes}))
            if outcome.proposal:
                return self._proposed(outcome.proposal)
        nodes = self._services.redactor.json(members)
        fresh = partial(Revision, nodes, self._graph, self._palette)
        choices, lines = self._choices(outline := fresh().outline(self._locale.text("building.nowhere")))
        errors = [finding for finding in findings if finding.severity == "error"][:_MOST_FINDINGS]
        faults = [self._services.redactor.text(each.render(self._locale)["message"]) for each in errors]
        shown = [outline, *faults, *lines, self._request]
        schema = choices.edits(
            fresh(), may_delete=has_cue(self._request, self._locale, "building.cues.delete")
        )
        return await self._attempts("edit", shown, schema, partial(self._revised, tab, fresh, choices))

    async def _findings(self, tab: str) -> list[Finding]:
        found = await asyncio.to_thread(check, self._graph.nodes, self._palette, deployed=())
        return [each for each in found if home_of(self._graph.by_id.get(each.node_id, {})) == tab]

    def _revised(
        self, tab: str, fresh: Callable[[], Revision], choices: Choices, written: dict[str, Any]
    ) -> Action:
        revision, known = fresh(), self._known(choices)
        for edit in Edits.model_validate(written).edits:
            if edit.op == "delete_flow":
                return "delete-flow", {"id": tab}
            revision.apply(edit, known)
        if not (changes := revision.changes()):
            raise Failure("invalid_request", "building.no_change")
        return "update-flow", {"id": tab, "changes": changes}

    async def _attempts(
        self, kind: str, shown: list[str], schema: Schema, read: Callable[[dict[str, Any]], Action]
    ) -> str:
        asked, tried = self._messages(kind, "\n".join(shown)), set()
        repair: list[BaseMessage] = []
        doubt: MiscopiedNumber | None = None
        for _ in range(1 + REPAIRS):
            reply = await self._loop.ask(Question([*asked, *repair], schema=schema))
            if reply.text in tried:
                break
            tried.add(reply.text)
            try:
                outcome = await self._use(self._parsed(reply.text, read))
            except Failure as failure:
                if isinstance(failure, MiscopiedNumber):
                    doubt = failure
                elif isinstance(failure, Unnamed | UnclearNumber):
                    raise
                problem = self._locale.problem(failure)
                outcome = ToolOutcome(problem.message, problem)
            if outcome.proposal:
                return self._proposed(outcome.proposal)
            if not outcome.problem or outcome.problem.code not in _MENDABLE:
                return outcome.text
            again = self._locale.text("building.repair", findings=outcome.text[:_NOTES_CHARS])
            repair = [AIMessage(reply.text), HumanMessage(again)]
        if doubt:
            raise doubt
        return self._locale.text("building.gave_up", findings=self._services.redactor.text(outcome.text))

    def _parsed(self, reply: str, read: Callable[[dict[str, Any]], Action]) -> Action:
        said = said_numbers(self.said, self._plan)
        try:
            written = with_answers(parse(reply), said)
            if unclear := said.misread(used_numbers(written)):
                raise unclear
            said.require_copied(limits(written), used_numbers(written))
            return read(written)
        except ValidationError as error:
            raise bad_argument("build-flow", error) from None
        except (ValueError, KeyError, TypeError):
            raise Failure("invalid_request", "building.not_json") from None

    def _messages(self, kind: str, question: str) -> list[BaseMessage]:
        """All but the last are the same every time, so a local server reads them only once."""
        instructions = SystemMessage(self._locale.text(f"building.{kind}.instructions"))
        budget = self._loop.prompt.budget
        if (room := budget - prompt_tokens([instructions]) - estimate_tokens(question)) < 0:
            raise Failure("too_large", "building.too_large", limit=budget)
        messages: list[BaseMessage] = [instructions]
        for example in self._locale.text(f"building.{kind}.examples").split("\n\n"):
            request, _, written = example.rpartition("\n")
            if (room := room - prompt_tokens(pair := [HumanMessage(request), AIMessage(written)])) >= 0:
                messages += pair
        return [*messages, HumanMessage(question)]

    async def _use(self, action: Action) -> ToolOutcome:
        tool, arguments = action
        (found,) = await self._loop.runs.run(
            [Call(new_id(), tool, arguments | self._replaces)], lambda _: True
        )
        return found.outcome

    def _proposed(self, proposal: Proposal) -> str:
        return self._locale.text("building.proposed", summary=proposal.summary, id=proposal.proposal_id)


def _has_case(steps: list[dict[str, Any]], other: dict[str, Any]) -> bool:
    """After an `else`, or anywhere if there is no condition that it could be the other case of."""
    kinds = [step["do"] for step in steps]
    if "else" in kinds:
        if other not in steps[kinds.index("else") :]:
            raise Failure("invalid_flow", "building.two_otherwise")
        return True
    return other in steps and not {"if", "stays"} & {*kinds}
