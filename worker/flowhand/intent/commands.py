"""Messages that are run as written: `@tools:`, `/approve`, `/reject` and `/undo`."""

import json
import re
from dataclasses import dataclass
from typing import Any, Literal, cast

from flowhand.errors import Failure
from flowhand.userjson import unfence

Verb = Literal["approve", "reject", "undo"]

_TOOLS = re.compile(r"[@＠]\s*tools\s*[:：]", re.IGNORECASE)
_NAME = re.compile(r"(?a)[\w.:/-]{1,128}")
_DECISION = re.compile(r"[/／](approve|reject|undo)(?:[.!。]?|\s+(.*))", re.IGNORECASE | re.DOTALL | re.ASCII)
_PROPOSAL_ID = re.compile(r"(?a)[\w-]{1,128}")
# What phones, word processors and CJK keyboards put in place of punctuation.
_TYPED = str.maketrans("“”„‘’＂＇［］【】｛｝，：\u00a0\u3000", '"""\'\'"\'[][]{},:  ')
_PYTHON_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?|\w+|,\s*+(?=[\]}])""", re.DOTALL)
_CONSTANTS = {"True": "true", "False": "false", "None": "null"}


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
        return ToolCommand(name, _arguments(name, unfence("".join(arguments)).strip()))
    if decision := _DECISION.fullmatch(re.sub(r"\s", " ", text)):
        verb = cast(Verb, decision[1].lower())
        proposal_id = decision[2] and decision[2].rstrip(".!。").strip("`'\"“”<>")
        # Guessing what "/approve not yet" means could deploy the wrong thing.
        if proposal_id is not None and not _PROPOSAL_ID.fullmatch(proposal_id):
            raise Failure("invalid_request", "intent.bad_decision", verb=verb)
        return DecisionCommand(verb, proposal_id)
    return None


def _arguments(tool: str, text: str) -> list[Any] | dict[str, Any]:
    if not text:
        return {}
    # As typed first, so that a smart quote or a full-width comma inside a value stays what it is.
    for spelling in (text, _retyped(text)):
        try:
            value = json.loads(_PYTHON_TOKEN.sub(_as_json, spelling), strict=False, parse_constant=_refuse)
        except (ValueError, RecursionError):
            continue
        if isinstance(value, list | dict):
            return value
    raise Failure("invalid_request", "intent.bad_tool_arguments", tool=tool)


def _retyped(text: str) -> str:
    """Mends the punctuation around values, and leaves that inside them."""
    parts = re.split(r"""("[^"]*+"|'[^']*+'|[“„][^“”]*+[“”]|‘[^‘’]*+’)""", text)
    return "".join(
        part[0].translate(_TYPED) + part[1:-1] + part[-1].translate(_TYPED)
        if place % 2
        else part.translate(_TYPED)
        for place, part in enumerate(parts)
    )


def _as_json(found: re.Match[str]) -> str:
    """Respells Python's single quotes, constants and trailing commas."""
    token = found[0]
    if token[0] == "'":
        if len(token) < 2 or token[-1] != "'":
            raise ValueError("an open quote")
        inner = re.sub(
            r"""\\.|\"""", lambda part: {"\\'": "'", '"': '\\"'}.get(part[0], part[0]), token[1:-1]
        )
        return f'"{inner}"'
    return "" if token[0] == "," else _CONSTANTS.get(token, token)


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not JSON")
