"""Builds what the model reads, within its token budget.

A server reuses its work up to the first token that differs from the last prompt, so what changes least
comes first.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage

from flowhand.assistant.subject import Subject
from flowhand.errors import Failure
from flowhand.intent.plan import Plan
from flowhand.llm.reply import estimate_tokens
from flowhand.locales.locale import Locale, fill
from flowhand.memory.ranking import Hit
from flowhand.redaction import Redactor
from flowhand.tools.tool import ToolOutcome

_MAX_NODES_SHOWN = 20
_MAX_VALUE_CHARS = 4000


@dataclass(frozen=True)
class Evidence:
    tool: str
    outcome: ToolOutcome


@dataclass(frozen=True)
class Prompt:
    """Everything in it is masked already."""

    locale: Locale
    budget: int
    instructions: str
    # What is selected, and what memory recalls.
    background: Sequence[str]
    # Pairs of a role and its text, oldest first.
    history: Sequence[tuple[str, str]]
    question: str
    # Background that goes just before the question, where it does not have the history read again.
    passing: Sequence[str] = ()
    # The time, and what has become of the conversation's proposals.
    situation: str = ""

    @property
    def room_for_tools(self) -> int:
        """Tools' definitions leave a third of the room to their results, the background and the history."""
        return (self.budget - estimate_tokens(self.instructions) - estimate_tokens(self.question)) * 2 // 3

    def messages(self, evidence: Sequence[Evidence] = (), closing: str = "") -> list[BaseMessage]:
        """When it does not all fit, evidence has first call on the room, then background, then history."""
        room = self.budget - sum(
            map(estimate_tokens, (self.instructions, self.situation, self.question, closing))
        )
        if room < 0:
            raise Failure("too_large", "turn.prompt_too_long", limit=self.budget)
        found = self._shorten([self._describe(each) for each in evidence], room * 4 // 5)
        room -= sum(map(estimate_tokens, found))
        fitted = self._shorten([*self.background, *self.passing], room // 2)
        room -= sum(map(estimate_tokens, fitted))
        background, passing = fitted[: len(self.background)], fitted[len(self.background) :]
        # Without `id=None`, LangChain makes up a UUID for each message.
        return [
            SystemMessage(_join(self.instructions, *background), id=None),
            *self._recent(room),
            HumanMessage(_join(self.situation, *passing, *found, self.question, closing), id=None),
        ]

    def _describe(self, evidence: Evidence) -> str:
        if evidence.outcome.problem:
            return self.locale.text(
                "prompt.evidence_failed", tool=evidence.tool, result=evidence.outcome.text
            )
        return self.locale.text("prompt.evidence", tool=evidence.tool, result=evidence.outcome.text)

    def _shorten(self, texts: Sequence[str], room: int) -> list[str]:
        """Share the room evenly. What a short text leaves goes to the longer ones."""
        fitted = list(texts)
        for done, at in enumerate(sorted(range(len(texts)), key=lambda at: len(texts[at]))):
            share, size = room // (len(texts) - done), estimate_tokens(texts[at])
            if size > share:
                mark = self.locale.text("prompt.cut")
                kept = texts[at][: max(0, len(texts[at]) * (share - estimate_tokens(mark) - 1) // size)]
                fitted[at] = f"{kept} {mark}" if kept else ""
            room -= estimate_tokens(fitted[at])
        return fitted

    def _recent(self, room: int) -> list[BaseMessage]:
        """Strict models want a user's message first, and the two roles in turn."""
        kept: list[tuple[str, str]] = []
        for role, text in reversed(self.history):
            if (room := room - estimate_tokens(text) - 4) < 0:
                break
            if kept and kept[0][0] == role:
                kept[0] = (role, _join(text, kept[0][1]))
            elif kept or role == "assistant":
                kept.insert(0, (role, text))
            else:
                kept += [(role, text), ("assistant", "…")]
        start = 1 if kept and kept[0][0] == "assistant" else 0
        return [(HumanMessage if role == "user" else AIMessage)(text, id=None) for role, text in kept[start:]]


def instructions(plan: Plan, values: Mapping[str, str]) -> str:
    locale = plan.locale
    scenario = locale.scenarios.get(plan.scenario)
    own = fill(scenario.system_prompt, values) if scenario else ""
    if plan.answer_language is None:
        language = ""
    elif plan.answer_language:
        language = locale.text("prompt.language_tag", tag=plan.answer_language)
    else:
        language = locale.text("prompt.language_of_user")
    return _join(own or locale.text("prompt.plain"), language)


def background(locale: Locale, subject: Subject, recalled: Sequence[Hit], redactor: Redactor) -> list[str]:
    parts = []
    if subject.flow:
        parts.append(locale.text("prompt.selected_flow", flow=describe_flow(subject, redactor)))
    if subject.nodes:
        parts.append(locale.text("prompt.selected_nodes", nodes=describe_nodes(subject, redactor)))
    return parts + remembered(locale, recalled)


def remembered(locale: Locale, recalled: Sequence[Hit]) -> list[str]:
    lines = [f"- {hit.role}: {hit.content}" if hit.role else f"- {hit.content}" for hit in recalled]
    return ["\n".join([locale.text("prompt.memory"), *lines])] if lines else []


def describe_flow(subject: Subject, redactor: Redactor) -> str:
    return as_text(subject.flow.model_dump(exclude_defaults=True), redactor) if subject.flow else "-"


def describe_nodes(subject: Subject, redactor: Redactor) -> str:
    return as_text(
        [node.model_dump(exclude_defaults=True) for node in subject.nodes[:_MAX_NODES_SHOWN]], redactor
    )


def as_text(value: object, redactor: Redactor) -> str:
    masked = redactor.json(value)
    return (masked if isinstance(masked, str) else json.dumps(masked, ensure_ascii=False))[:_MAX_VALUE_CHARS]


def _join(*parts: str) -> str:
    return "\n\n".join(part for part in parts if part)
