"""The one reader of JSON as people save, paste and type it."""

import json
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ValidationError

from flowhand.errors import SetupError

Model = TypeVar("Model", bound=BaseModel)

# pydantic cannot write a value much deeper than this.
MAX_DEPTH = 200

_OPENING_FENCE = re.compile(r"```[A-Za-z]*")
_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*+"?|[][{}]|[-+.\w]++""", re.DOTALL)
# What phones, word processors and CJK keyboards put in place of punctuation.
_TYPED = str.maketrans("“”„‘’＂＇［］【】｛｝，：\u00a0\u3000", '"""\'\'"\'[][]{},:  ')
_PYTHON_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?|\w+|,\s*+(?=[\]}])""", re.DOTALL)
_CONSTANTS = {"True": "true", "False": "false", "None": "null"}


class BadJson(ValueError):
    """Why a text cannot be read, and where. Lines and columns count from 1."""

    def __init__(self, kind: Literal["syntax", "number", "depth"], cause: str, text: str, at: int) -> None:
        self.kind, self.cause = kind, cause
        self.line, self.column = text.count("\n", 0, at) + 1, at - text.rfind("\n", 0, at)
        super().__init__(f"{cause} at line {self.line} column {self.column}")


def unfence(text: str) -> str:
    """Drop a BOM and a code fence around the whole text. Lines keep their numbers."""
    text = text.removeprefix("\ufeff")
    bare = text.strip()
    if len(bare) >= 6 and bare.startswith("```") and bare.endswith("```"):
        return _OPENING_FENCE.sub("", text.rstrip()[:-3], count=1)
    return text


def parse(text: str, *, allow_nan: bool = False, depth: int | None = MAX_DEPTH, strict: bool = True) -> Any:
    """Raises `BadJson`. `allow_nan` is for requests, into which Python's own `json` writes NaN.

    With no `depth`, the caller limits it. Unless `strict`, a string may hold a line break.
    """
    text = unfence(text).rstrip()
    start = len(text) - len(text.lstrip())
    number = None if allow_nan else _finite
    try:
        value = json.loads(text[start:], parse_float=number, parse_constant=number, strict=strict)
    except json.JSONDecodeError as error:
        raise BadJson("syntax", error.msg.removesuffix(" at"), text, start + error.pos) from None
    except RecursionError:
        raise _too_deep(text, depth or MAX_DEPTH) from None
    except ValueError:
        at = next((each.start() for each in _TOKEN.finditer(text) if _is_bad_number(each[0])), start)
        raise BadJson("number", "NaN, Infinity or a number that is too large", text, at) from None
    if depth and is_deeper(value, depth):
        raise _too_deep(text, depth)
    return value


def parse_as_typed(text: str) -> Any:
    """As typed into a chat: also Python's spelling, and a phone's or a CJK keyboard's punctuation."""
    text = unfence(text)
    # Unmended first, so that a smart quote or a full-width comma inside a value stays what it is.
    try:
        return parse(_PYTHON_TOKEN.sub(_as_json, text), strict=False)
    except BadJson:
        return parse(_PYTHON_TOKEN.sub(_as_json, _retyped(text)), strict=False)


def json_or_none(written: str | bytes) -> Any:
    """What a program wrote. orjson would refuse the lone surrogates that JavaScript allows."""
    try:
        return json.loads(written)
    except (ValueError, RecursionError):
        return None


def fault_in(text: str) -> BadJson | None:
    """Why a request's text is not JSON, if it is not."""
    try:
        parse(text, allow_nan=True, depth=None)
    except BadJson as fault:
        return fault
    return None


def is_deeper(value: object, limit: int) -> bool:
    """Whether more than `limit` objects and lists lie one within another."""
    level: list[Any] = [[value]]
    for _ in range(limit + 1):
        members = (item.values() if isinstance(item, dict) else item for item in level)
        if not (level := [m for group in members for m in group if isinstance(m, (dict, list))]):
            return False
    return True


def read_file(path: Path, model: type[Model]) -> Model:
    """Read an operator's JSON file. A fault is reported with the file's name and the line."""
    try:
        text = path.read_text("utf-8")
        return model.model_validate(parse(text))
    except OSError as error:
        raise SetupError(f"{path} cannot be read: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise SetupError(f"{path}, line {line}: not UTF-8. Save the file as UTF-8.") from None
    except BadJson as bad:
        raise SetupError(
            f"{path}, line {bad.line}: not valid JSON: {bad.cause} at column {bad.column}"
        ) from None
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"])) or "the file"
        reason = fault["msg"].removeprefix("Value error, ")
        raise SetupError(f"{path}, line {_line_of(unfence(text), fault['loc'])}: {place}: {reason}") from None


def _finite(written: str) -> float:
    if not math.isfinite(number := float(written)):  # 1e999 too.
        raise ValueError(written)
    return number


def _is_bad_number(token: str) -> bool:
    try:
        return not math.isfinite(float(token))
    except ValueError:
        return False


def _too_deep(text: str, limit: int) -> BadJson:
    depth = 0
    for token in _TOKEN.finditer(text):
        if (depth := depth + (token[0] in "[{") - (token[0] in "]}")) > limit:
            break
    return BadJson("depth", "nested too deeply", text, token.start())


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
    if len(token) > 1 and token[0] == token[-1] == "'":
        inner = re.sub(
            r"""\\.|\"""", lambda part: {"\\'": "'", '"': '\\"'}.get(part[0], part[0]), token[1:-1]
        )
        return f'"{inner}"'
    return "" if token[0] == "," else _CONSTANTS.get(token, token)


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
    while text[at].isspace() or text[at] in ",:":
        at += 1
    return at
