"""JSON as people save and paste it."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from flowhand.errors import SetupError

Model = TypeVar("Model", bound=BaseModel)

_OPENING_FENCE = re.compile(r"```[A-Za-z]*")


def unfence(text: str) -> str:
    """Drop a BOM and a code fence around the whole text. Lines keep their numbers."""
    text = text.removeprefix("\ufeff")
    bare = text.strip()
    if len(bare) >= 6 and bare.startswith("```") and bare.endswith("```"):
        return _OPENING_FENCE.sub("", text.rstrip()[:-3], count=1)
    return text


def read_file(path: Path, model: type[Model]) -> Model:
    """Read an operator's JSON file. A fault is reported with the file's name and the line."""
    try:
        text = unfence(path.read_text("utf-8"))
        return model.model_validate(json.loads(text))
    except OSError as error:
        raise SetupError(f"{path} cannot be read: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise SetupError(f"{path}, line {line}: not UTF-8. Save the file as UTF-8.") from None
    except json.JSONDecodeError as error:
        raise SetupError(f"{path}, line {error.lineno}: not valid JSON: {error.msg}") from None
    except RecursionError:
        raise SetupError(f"{path}, line 1: the JSON is nested too deeply") from None
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or "the file"
        reason = fault["msg"].removeprefix("Value error, ")
        raise SetupError(f"{path}, line {_line_of(text, fault['loc'])}: {place}: {reason}") from None


def _line_of(text: str, location: Sequence[int | str]) -> int:
    """The line of the value at `location`, or of its nearest parent that exists."""
    at = _skip(text, 0)
    for step in location:
        at = _members(text, at).get(step, at)
    return text.count("\n", 0, at) + 1


def _members(text: str, at: int) -> dict[Any, int]:
    """Where each member of the valid JSON object or array at `at` starts."""
    starts: dict[Any, int] = {}
    opener, decode = text[at], json.JSONDecoder().raw_decode
    if opener not in "{[":
        return starts
    at = _skip(text, at + 1)
    while text[at] not in "}]":
        key, at = decode(text, at) if opener == "{" else (len(starts), at)
        starts[key] = at = _skip(text, at)
        at = _skip(text, decode(text, at)[1])
    return starts


def _skip(text: str, at: int) -> int:
    while text[at] in " \t\r\n,:":
        at += 1
    return at
