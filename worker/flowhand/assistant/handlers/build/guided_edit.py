"""Changes or repairs any flow with a model that cannot call tools, but can fill in a schema."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from pydantic import ValidationError

from flowhand.assistant.handlers.build.edit_schema import Choices
from flowhand.assistant.handlers.build.said_numbers import limits, said_numbers, used_numbers, with_answers
from flowhand.assistant.reply_schema import Schema
from flowhand.assistant.tool_loop import ToolLoop
from flowhand.devices.briefing import Briefing
from flowhand.errors import Failure
from flowhand.flows.check import Finding, check
from flowhand.flows.graph import Graph, home_of, text
from flowhand.flows.palette import Palette
from flowhand.flows.sketch.addresses import Known, Mentions, Unnamed, related_topics
from flowhand.flows.sketch.guided_edits import Edits, Revision
from flowhand.flows.sketch.mending import lost_wire, mends, renamings
from flowhand.flows.sketch.numbers import MiscopiedNumber, UnclearNumber, readings
from flowhand.intent.word_lists import cues, has_cue
from flowhand.llm.models import Question
from flowhand.llm.reply import estimate_tokens, prompt_tokens
from flowhand.tools.tool import ToolOutcome, bad_argument
from flowhand.userjson import parse

REPAIRS = 2
_MOST_FINDINGS = 5
_NOTES_CHARS = 600
# The model's fault, which it may mend. Anything else, such as a locked tab, is the user's to hear.
_MENDABLE = ("invalid_flow", "invalid_request", "not_found")
# A small model uses whatever it is offered, so these edits need a word in the request.
_NEEDS = {"removal": ("remove", "disconnect"), "wiring": ("connect",), "delete": ("delete_flow",)}

# A tool's name and arguments.
Action = tuple[str, dict[str, Any]]


class GuidedEdit:
    def __init__(
        self,
        loop: ToolLoop,
        said: Sequence[str],
        devices: Briefing,
        graph: Graph,
        palette: Palette,
        use: Callable[[Action], Awaitable[ToolOutcome]],
    ) -> None:
        """`said` are the user's messages that make up the request, and `use` runs a tool."""
        self._loop, self._locale, self._said, self._devices = loop, loop.plan.locale, said, devices
        self._graph, self._palette, self._use = graph, palette, use
        self._numbers = said_numbers(said, loop.plan)
        self._request = self._numbers.clarified("\n".join(said))
        self._notes = "\n".join([*loop.prompt.background, *loop.prompt.passing])

    async def run(self, tab: str) -> ToolOutcome:
        """Raises `Unnamed` and `UnclearNumber`, for the user to answer."""
        findings, redactor = await self._findings(tab), self._loop.services.redactor
        troubled = has_cue(self._request, self._locale, "building.cues.trouble")
        members = self._graph.members(tab)
        renamed = renamings(members, self._mentions(self._request).fields, self._graph)
        lost = lost_wire(members, self._graph, self._palette)
        if troubled and (changes := [*mends(findings, self._graph), *renamed] or [*lost]):
            outcome = await self._use(("update-flow", {"id": tab, "changes": changes}))
            if outcome.proposal:
                return outcome
        fresh = partial(Revision, redactor.json(members), self._graph, self._palette)
        choices, lines = self._choices(outline := fresh().outline(self._locale.text("building.nowhere")))
        errors = [finding for finding in findings if finding.severity == "error"][:_MOST_FINDINGS]
        faults = [redactor.text(each.render(self._locale)["message"]) for each in errors]
        shown = [outline, *faults, *lines, self._request]
        return await self._attempts(
            shown, choices.edits(fresh()), partial(self._revised, tab, fresh, choices)
        )

    def _mentions(self, words: str) -> Mentions:
        return Mentions.of(words, cues(self._locale, "building.cues.topic"))

    def _choices(self, shown: str) -> tuple[Choices, list[str]]:
        """With the lines that tell the model of those that are neither in the request nor `shown`."""
        named, recalled, last = self._mentions(self._request), Mentions.of(self._notes), self._said[-1]
        is_bare_answer = len(self._said) > 1 and len(last.split()) == 1 and not readings(last.strip(" .!"))
        if is_bare_answer and not self._mentions(last).addresses:
            named = replace(named, topics=[*named.topics, last.strip(" .\"'`")])
        elsewhere = topics_in_use(self._loop, self._graph)
        masked = map(self._loop.services.redactor.text, related_topics(self._request, elsewhere))
        # Two topics in a request are a source and a target, and more would only mislead.
        others = [topic for topic in masked if topic not in named.topics] if len(named.topics) < 2 else []
        live = [topic for topic in self._devices.topics if topic not in named.topics]
        others = [topic for topic in others if topic not in live]
        mentions = replace(
            named,
            topics=[*named.topics, *live, *others, *(recalled.topics if len(named.topics) < 2 else ())],
            fields=list(dict.fromkeys([*named.fields, *self._devices.fields])),
            urls=named.urls or recalled.urls,
        )
        any_field = not named.fields and has_cue(self._request, self._locale, "building.cues.field")
        lines = [self._notes[-_NOTES_CHARS:]] if "\n- " in self._notes else []
        if unseen := [topic for topic in others if json.dumps(topic, ensure_ascii=False) not in shown]:
            lines.append(self._locale.text("building.known_topics", topics=", ".join(unseen)))
        lines += [self._devices.text] if self._devices.text else []
        commands = {topic: fixed for topic in live if (fixed := self._devices.fixed_payloads(topic))}
        return Choices(mentions, any_field, self._withheld(named.blanked(self._request)), commands), lines

    def _withheld(self, words: str) -> frozenset[str]:
        """Every locale's words count, since a request need not be in the language that it names."""
        locales, has_locale = self._loop.services.locales, self._loop.plan.answer_language is None
        unsaid = (
            cue for cue in _NEEDS if not any(has_cue(words, each, f"building.cues.{cue}") for each in locales)
        )
        return frozenset(edit for cue in unsaid if has_locale or cue == "delete" for edit in _NEEDS[cue])

    async def _findings(self, tab: str) -> list[Finding]:
        found = await asyncio.to_thread(check, self._graph.nodes, self._palette, deployed=())
        return [each for each in found if home_of(self._graph.by_id.get(each.node_id, {})) == tab]

    def _revised(
        self, tab: str, fresh: Callable[[], Revision], choices: Choices, written: dict[str, Any]
    ) -> Action:
        # Not every server enforces a schema.
        known = Known([self._request, self._notes, *choices.mentions.addresses], self._graph.nodes)
        revision = fresh()
        for edit in Edits.model_validate(written).edits:
            if edit.op == "delete_flow":
                return "delete-flow", {"id": tab}
            revision.apply(edit, known)
        if not (changes := revision.changes()):
            raise Failure("invalid_request", "building.no_change")
        return "update-flow", {"id": tab, "changes": changes}

    async def _attempts(
        self, shown: list[str], schema: Schema, read: Callable[[dict[str, Any]], Action]
    ) -> ToolOutcome:
        asked, tried = self._messages("\n".join(shown)), set()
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
            if not outcome.problem or outcome.problem.code not in _MENDABLE:
                return outcome
            again = self._locale.text("building.repair", findings=outcome.text[:_NOTES_CHARS])
            repair = [AIMessage(reply.text), HumanMessage(again)]
        if doubt:
            raise doubt
        findings = self._loop.services.redactor.text(outcome.text)
        return ToolOutcome(self._locale.text("building.gave_up", findings=findings))

    def _parsed(self, reply: str, read: Callable[[dict[str, Any]], Action]) -> Action:
        said = self._numbers
        try:
            written = with_answers(parse(reply), said)
            if unclear := said.misread(used_numbers(written)):
                raise unclear
            said.require_copied(limits(written), used_numbers(written))
            return read(written)
        except ValidationError as error:
            raise bad_argument("update-flow", error) from None
        except (ValueError, KeyError, TypeError):
            raise Failure("invalid_request", "building.not_json") from None

    def _messages(self, question: str) -> list[BaseMessage]:
        """All but the last are the same every time, so a local server reads them only once."""
        instructions = SystemMessage(self._locale.messages["building.edit.instructions"])
        budget = self._loop.prompt.budget
        if (room := budget - prompt_tokens([instructions]) - estimate_tokens(question)) < 0:
            raise Failure("too_large", "building.too_large", limit=budget)
        messages: list[BaseMessage] = [instructions]
        for example in self._locale.messages["building.edit.examples"].split("\n\n"):
            request, _, written = example.rpartition("\n")
            if (room := room - prompt_tokens(pair := [HumanMessage(request), AIMessage(written)])) >= 0:
                messages += pair
        return [*messages, HumanMessage(question)]


def topics_in_use(loop: ToolLoop, graph: Graph) -> list[str]:
    """Those of the deployed flows, and those that the user has named in this conversation."""
    earlier = Mentions.of("\n".join(said for role, said in loop.prompt.history if role == "user"))
    return [*earlier.topics, *filter(None, (text(node, "topic") for node in graph.nodes if "broker" in node))]
