"""Messages that are run as written: `@tools:`, `/approve`, `/reject` and `/undo`."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, cast

from flowhand.errors import Failure
from flowhand.userjson import BadJson, parse_as_typed, unfence

Verb = Literal["approve", "reject", "undo"]

_TOOLS = re.compile(r"[@＠]\s*tools\s*[:：]", re.IGNORECASE)
_NAME = re.compile(r"(?a)[\w.:/-]{1,128}")
_DECISION = re.compile(r"[/／](approve|reject|undo)(?:[.!。]?|\s+(.*))", re.IGNORECASE | re.DOTALL | re.ASCII)
_PROPOSAL_ID = re.compile(r"(?a)[\w-]{1,128}")


@dataclass(frozen=True)
class ToolCommand:
    # As typed: the catalogue knows the names, and whether their letter case matters.
    name: str
    arguments: list[Any] | dict[str, Any]


@dataclass(frozen=True)
class DecisionCommand:
    verb: Verb
    proposal_id: str | None


def is_command(message: str) -> bool:
    """Whether or not its arguments can be read."""
    text = message.removeprefix("\ufeff").strip()
    return bool(_TOOLS.match(text) or _DECISION.fullmatch(text))


def parse_command(message: str) -> ToolCommand | DecisionCommand | None:
    """A command opens the message. One that is quoted further on is only text."""
    text = message.removeprefix("\ufeff").strip()
    if opening := _TOOLS.match(text):
        name, *arguments = re.split(r"[|｜]", text[opening.end() :], maxsplit=1)
        if not _NAME.fullmatch(name := name.strip()):
            raise Failure("invalid_request", "intent.bad_tool_command")
        return ToolCommand(name, _arguments(name, "".join(arguments)))
    if decision := _DECISION.fullmatch(re.sub(r"\s", " ", text)):
        verb = cast(Verb, decision[1].lower())
        proposal_id = decision[2] and decision[2].rstrip(".!。").strip("`'\"“”<>")
        # Guessing what "/approve not yet" means could deploy the wrong thing.
        if proposal_id is not None and not _PROPOSAL_ID.fullmatch(proposal_id):
            raise Failure("invalid_request", "intent.bad_decision", verb=verb)
        return DecisionCommand(verb, proposal_id)
    return None


def _arguments(tool: str, text: str) -> list[Any] | dict[str, Any]:
    if not unfence(text).strip():
        return {}
    with suppress(BadJson):
        if isinstance(value := parse_as_typed(text), list | dict):
            return value
    raise Failure("invalid_request", "intent.bad_tool_arguments", tool=tool)
