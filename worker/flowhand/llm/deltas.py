"""Reads an OpenAI-style event stream, without making an object for each token."""

from dataclasses import dataclass
from typing import Any

import orjson

from flowhand.llm.faults import ModelFault
from flowhand.protocol.ids import new_id

REASONING_FIELDS = ("reasoning_content", "reasoning")

_FAILED = {"error", "abort", "insufficient_system_resource"}


@dataclass
class PartialCall:
    id: str
    name: str = ""
    arguments: str = ""
    # Gemini's thought signature, which it wants back.
    extra_content: Any = None


class Deltas:
    """Feed it bytes. `text` and `reasoning` collect until the caller empties them."""

    def __init__(self) -> None:
        self.text: list[str] = []
        self.reasoning: list[str] = []
        self.reasoning_field: str | None = None
        self.calls: list[PartialCall] = []
        self.finish_reason: str | None = None
        self.usage: dict[str, Any] | None = None
        self.ended = False
        self._rest = b""
        self._by_index: dict[object, PartialCall] = {}

    def feed(self, data: bytes) -> None:
        *lines, self._rest = (self._rest + data).split(b"\n")
        for line in lines:
            if line.startswith(b"data:"):
                self._line(line[5:].strip())
            elif line.startswith((b"{", b"error:")):  # Ollama's and llama.cpp's way to fail in mid-stream.
                self.add({"error": line.decode(errors="replace")})

    def _line(self, data: bytes) -> None:
        if data == b"[DONE]":
            self.ended = True
        elif data:
            self.add(orjson.loads(data))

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
        for part in delta.get("tool_calls") or ():
            self._add_call(part)

    def _add_call(self, part: dict[str, Any]) -> None:
        function = part.get("function") or {}
        name, arguments = function.get("name"), function.get("arguments") or ""
        call = self._by_index.get(part.get("index"))
        # Gemini sends no index and Ollama always 0, so a new id or a second name also starts a new call.
        renamed = call and name and call.name and call.arguments.rstrip().endswith("}")
        if call is None or renamed or (name and part.get("id") not in (None, "", call.id)):
            taken = {None, "", *(other.id for other in self.calls)}
            call = PartialCall(f"call_{new_id()[:16]}" if part.get("id") in taken else part["id"])
            self.calls.append(call)
            self._by_index[part.get("index")] = call
        call.name = name or call.name
        call.arguments += arguments if isinstance(arguments, str) else orjson.dumps(arguments).decode()
        call.extra_content = part.get("extra_content") or call.extra_content


def fault_in(body: Any, status: int | None = None, retry_after: float | None = None) -> ModelFault:
    """The fault that an error body describes. Gemini wraps it in a list."""
    body = body[0] if isinstance(body, list) and body else body
    error = body.get("error") or body if isinstance(body, dict) else body
    if not isinstance(error, dict):
        return ModelFault(str(error), status, retry_after)
    code = error.get("code")
    detail = str(error.get("message") or error) + (f" ({code})" if isinstance(code, str) else "")
    return ModelFault(
        detail, status or (code if isinstance(code, int) and code >= 400 else None), retry_after
    )


def _text_of(blocks: list[dict[str, Any]]) -> str:
    return "".join(block.get("text", "") for block in blocks)
