"""Reads an OpenAI-style event stream, without making an object for each token."""

from codecs import BOM_UTF8
from dataclasses import dataclass
from typing import Any

import orjson

from flowhand.llm.faults import NOT_AN_API, ModelFault, retry_delay
from flowhand.protocol.ids import new_id

REASONING_FIELDS = ("reasoning_content", "reasoning")

MAX_LINE_BYTES = 4 * 2**20
# A token takes up to 400 bytes on the wire, and the longest answers have 128,000.
MAX_STREAM_BYTES = 64 * 2**20

_FAILED = {"error", "abort", "insufficient_system_resource"}


@dataclass
class PartialCall:
    id: str
    # What the server sent, which may be missing or used twice.
    given_id: str | None
    name: str = ""
    arguments: str = ""
    # Gemini's thought signature, which it wants back.
    extra_content: Any = None

    @property
    def is_whole(self) -> bool:
        try:
            return self.arguments.rstrip().endswith("}") and orjson.loads(self.arguments) is not None
        except orjson.JSONDecodeError:
            return False

    def is_followed_by(self, given_id: str | None, name: str | None, arguments: object) -> bool:
        """Gemini sends no index and Ollama always 0, while others repeat the id and name with each piece."""
        if not name or not self.name:
            return False
        return (
            name != self.name or given_id not in (None, self.given_id) or (bool(arguments) and self.is_whole)
        )


class Deltas:
    """Feed it bytes, then `close` it. `text` and `reasoning` collect until the caller empties them."""

    def __init__(self) -> None:
        self.text: list[str] = []
        self.reasoning: list[str] = []
        self.reasoning_field: str | None = None
        # Further fields that the server wants back with a message that calls tools.
        self.echoed: dict[str, Any] = {}
        self.calls: list[PartialCall] = []
        self.finish_reason: str | None = None
        self.usage: dict[str, Any] | None = None
        self.ended = False
        self._rest = bytearray()
        self._size = 0
        # The body's first character tells a stream from plain JSON. Servers' Content-Type does not.
        self._opening = b""
        self._error_follows = False
        self._by_index: dict[object, PartialCall] = {}

    def feed(self, data: bytes) -> None:
        self._size += len(data)
        if len(self._rest) > MAX_LINE_BYTES or self._size > MAX_STREAM_BYTES:
            raise ModelFault("the answer is too large")
        if not self._opening:
            data = data.lstrip(BOM_UTF8 + b" \t\r\n")
            self._opening = data[:1]
            if self._opening == b"<":
                raise ModelFault(NOT_AN_API, 200)
        if self._opening in b"{[" or not (end := max(data.rfind(b"\n"), data.rfind(b"\r")) + 1):
            self._rest += data
            return
        lines, self._rest = (bytes(self._rest) + data[:end]).splitlines(), bytearray(data[end:])
        for line in lines:
            if line and not self.ended:
                self._line(line)

    def close(self) -> None:
        """The body is over. Raises unless the answer is, too."""
        rest = bytes(self._rest)
        if self._opening in (b"{", b"["):
            whole = _parse(rest)
            if not isinstance(whole, dict) or not whole.get("choices"):
                raise fault_in(whole)
            self.add(whole)
            self.ended = True
        elif not self.ended and not self.finish_reason:
            self._line(rest)
        # A gateway may end with [DONE] a stream that was cut behind it.
        if not self.finish_reason and not (self.ended and all(call.is_whole for call in self.calls)):
            raise ModelFault("the stream ended before the answer did")

    def _line(self, line: bytes) -> None:
        if line.startswith(b"data:"):
            data = line[5:].strip()
            if self._error_follows:
                raise _fault_in_text(data)
            if data == b"[DONE]":
                self.ended = True
            elif data:
                chunk = _parse(data)
                if not isinstance(chunk, dict):
                    raise fault_in(chunk)
                self.add(chunk)
        elif line.startswith(b"event:"):
            self._error_follows = line[6:].strip() == b"error"
        elif line.startswith((b"{", b"[", b"error:")):  # Ollama's, Gemini's and llama.cpp's ways to fail.
            raise _fault_in_text(line.removeprefix(b"error:"))

    def add(self, chunk: dict[str, Any]) -> None:
        """One chunk, or a whole completion from a server that does not stream."""
        if chunk.get("error") or chunk.get("object") == "error":
            raise fault_in(chunk)
        self.usage = chunk.get("usage") or self.usage
        if not (choices := chunk.get("choices")):
            return
        choice = choices[0]
        if delta := choice.get("delta") or choice.get("message"):
            if content := delta.get("content"):
                self.text.append(content if isinstance(content, str) else _text_of(content))
            if len(delta) > 1 or not content:
                self._add_extras(delta)
        if reason := choice.get("finish_reason"):
            if reason in _FAILED or choice.get("error"):
                raise fault_in({"error": choice.get("error") or f"finish_reason is {reason}"})
            self.finish_reason = reason

    def _add_extras(self, delta: dict[str, Any]) -> None:
        if refusal := delta.get("refusal"):
            self.text.append(refusal)
        for name in REASONING_FIELDS:
            if thought := delta.get(name):
                self.reasoning.append(thought)
                self.reasoning_field = name
                break
        # DeepSeek wants the field back even when it was empty.
        if delta.get("reasoning_content") == "":
            self.reasoning_field = self.reasoning_field or "reasoning_content"
        for part in delta.get("tool_calls") or ():
            self._add_call(part)

    def _add_call(self, part: dict[str, Any]) -> None:
        function = part.get("function") or {}
        name, arguments = function.get("name"), function.get("arguments")
        if not isinstance(arguments, str):
            arguments = "" if arguments is None else orjson.dumps(arguments).decode()
        given_id, index = part.get("id") or None, part.get("index")
        call = self._by_index.get(index) or (self.calls[-1] if self.calls and index is None else None)
        if call is None or call.is_followed_by(given_id, name, arguments):
            unique = given_id and all(other.id != given_id for other in self.calls)
            call = PartialCall(str(given_id) if unique else f"call_{new_id()[:16]}", given_id)
            self.calls.append(call)
            self._by_index[index] = call
        call.name = name or call.name
        call.arguments += arguments
        call.extra_content = part.get("extra_content") or call.extra_content


def fault_in(body: Any, status: int | None = None, retry_after: float | None = None) -> ModelFault:
    """The fault that an error body describes. Gemini wraps it in a list."""
    body = body[0] if isinstance(body, list) and body else body
    error = body.get("error") or body if isinstance(body, dict) else body
    if not isinstance(error, dict):
        return ModelFault(str(error), status, retry_after)
    code = error.get("code")
    notes = [error[name] for name in ("code", "param", "type") if isinstance(error.get(name), str)]
    # OpenRouter passes the provider's own words on here.
    if isinstance(metadata := error.get("metadata"), dict) and metadata.get("raw"):
        notes.insert(0, str(metadata["raw"]))
    detail = str(error.get("message") or error) + (f" ({', '.join(dict.fromkeys(notes))})" if notes else "")
    status = status or (code if isinstance(code, int) and 400 <= code < 600 else None)
    return ModelFault(detail, status, retry_after or retry_delay(str(error)))


def _fault_in_text(data: bytes) -> ModelFault:
    try:
        return fault_in(orjson.loads(data))
    except orjson.JSONDecodeError:
        return ModelFault(data.decode(errors="replace"))


def _parse(data: bytes) -> Any:
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        # Skipping it could drop a word from the answer, or a digit from a tool's arguments.
        raise ModelFault("part of the answer is not valid JSON") from None


def _text_of(blocks: list[dict[str, Any]]) -> str:
    return "".join(block.get("text", "") for block in blocks)
