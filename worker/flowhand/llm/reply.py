"""One reply of a model, read from any LangChain stream."""

import json
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.messages.ai import add_ai_message_chunks
from pydantic_core import to_json

from flowhand.errors import Failure
from flowhand.llm.faults import ModelFault
from flowhand.llm.lone_tag import LoneTag
from flowhand.llm.think_tags import ThinkTags, speaks_of_tags
from flowhand.protocol.events import Reasoning, Token, Usage
from flowhand.protocol.ids import new_id


class TakenBack(Reasoning):
    """All the tokens of a reply so far, which have turned out to be reasoning."""


Listener = Callable[[Token | Reasoning], Awaitable[None]]
# Plain text of the answer comes as it is, since a LangChain object costs more than all else done with it.
Piece = AIMessageChunk | str

_CUT_SHORT = {"length", "max_tokens", "model_context_window_exceeded", "content_filter", "refusal"}
_CUT_SHORT |= {"safety", "recitation", "blocklist", "prohibited_content", "spii", "model_length"}

# The key in `response_metadata` of the model that wrote a message.
_AUTHOR = "flowhand_author"


def estimate_tokens(text: str) -> int:
    """With no tokenizer: about right for code and CJK, and a little high for English."""
    return len(text.encode(errors="replace")) * 2 // 7 + 1


def prompt_tokens(messages: Sequence[BaseMessage]) -> int:
    calls = (str(each.tool_calls) for each in messages if isinstance(each, AIMessage) and each.tool_calls)
    return sum(estimate_tokens(text) + 4 for text in (*(str(each.content) for each in messages), *calls))


def tool_tokens(tools: Sequence[dict[str, Any]]) -> int:
    return estimate_tokens(to_json(tools).decode()) if tools else 0


@dataclass(frozen=True)
class Call:
    id: str
    name: str
    # None when the model wrote something other than a JSON object.
    arguments: dict[str, Any] | list[Any] | None
    # Why the call must not run.
    fault: Failure | None = None


class Reply:
    """Collects chunks as they come, so that a reply that is cancelled or fails still knows what it used."""

    def __init__(
        self,
        prompt: Sequence[BaseMessage],
        listener: Listener | None,
        author: str = "",
        *,
        tagged: bool = True,
        begins_thinking: bool = False,
    ) -> None:
        """`tagged` says that the chunks' text may still hold `<think>` tags.

        With `begins_thinking`, text counts as reasoning until a lone `</think>`, or else until the end.
        """
        self._author = author
        self._prompt = prompt
        self._listener = listener
        is_topic = speaks_of_tags(prompt)
        self._tags = ThinkTags(is_topic=is_topic) if tagged else None
        self._lone = LoneTag(is_topic=is_topic)
        self._presumed: list[str] | None = [] if begins_thinking else None
        self._chunks: list[AIMessageChunk] = []
        self._plain = ""
        self._usage = Usage()
        self._thoughts = ""
        self.text = ""
        self.finish_reason: str | None = None
        # False also when the server refused the schema, and was asked again without.
        self.had_schema = False

    @property
    def has_spoken(self) -> bool:
        """The user has seen part of it, so it is too late to start again."""
        return self._listener is not None and bool(self.text)

    @property
    def had_lone_tag(self) -> bool:
        return self._lone.found

    @property
    def truncated(self) -> bool:
        return self.finish_reason in _CUT_SHORT

    @property
    def usage(self) -> Usage:
        if (self._usage.input_tokens and self._usage.output_tokens) or not (self._chunks or self._plain):
            return self._usage
        read = self._usage.input_tokens or prompt_tokens(self._prompt)
        written = self._usage.output_tokens or estimate_tokens(self._thoughts + self.text)
        return Usage(input_tokens=read, output_tokens=written)

    async def add(self, chunk: Piece) -> None:
        if isinstance(chunk, str):
            self._plain += chunk
            await self._sort(False, chunk)
            return
        if self._plain and chunk.content:  # So that the text stays in order.
            self._chunks.append(AIMessageChunk(content=self._plain, id=None))
            self._plain = ""
        self._chunks.append(chunk)
        if used := chunk.usage_metadata:
            self._usage += Usage(input_tokens=used["input_tokens"], output_tokens=used["output_tokens"])
        facts = chunk.response_metadata
        if reason := facts.get("finish_reason") or facts.get("stop_reason"):
            self.finish_reason = str(reason).lower()
        if blocked := (facts.get("prompt_feedback") or {}).get("block_reason"):
            raise ModelFault(f"the prompt was blocked ({getattr(blocked, 'name', blocked)})", 400)
        if thought := chunk.additional_kwargs.get("reasoning_content") or _thinking_blocks(chunk):
            await self._tell(True, thought)
        if text := chunk.content if isinstance(chunk.content, str) else chunk.text:
            for piece in self._tags.feed(text) if self._tags else [(False, text)]:
                await self._sort(*piece)

    async def end(self) -> None:
        for piece in self._tags.flush() if self._tags else ():
            await self._sort(*piece)
        await self._sort(False, "", last=True)
        if self._presumed and not self._lone.found and not self.truncated:
            await self._tell(False, "".join(self._presumed))

    def calls(self) -> tuple[AIMessage | None, list[Call]]:
        """The tool calls of a whole reply, with the message that holds them."""
        if self.truncated or not any(chunk.tool_call_chunks for chunk in self._chunks):
            return None, []
        message = add_ai_message_chunks(
            *self._chunks, *([AIMessageChunk(content=self._plain)] if self._plain else ())
        )
        message.response_metadata[_AUTHOR] = self._author
        if self._lone.found and isinstance(message.content, str):
            message.content = self.text
        parts = message.tool_call_chunks
        return message, [Call(p["id"] or new_id(), p["name"] or "", _arguments(p["args"])) for p in parts]

    async def _sort(self, thinking: bool, text: str, *, last: bool = False) -> None:
        if thinking:
            await self._tell(True, text)
            return
        was_found = self._lone.found
        before, after = self._lone.feed(text, last=last)
        if self._lone.found and not was_found and self.text:
            said, self.text = self.text, ""
            self._thoughts += said
            if self._listener:
                await self._listener(TakenBack(content=said))
        if self._presumed is not None:
            self._presumed.append(before)
        await self._tell(self._lone.found or self._presumed is not None, before)
        if after:
            await self._tell(False, after)

    async def _tell(self, thinking: bool, text: str) -> None:
        if not text:
            return
        if self._listener:
            await self._listener(Reasoning(content=text) if thinking else Token(content=text))
        if thinking:
            self._thoughts += text
        else:
            self.text += text


def for_reader(message: BaseMessage, reader: str) -> BaseMessage:
    """A fallback that takes over amid tool calls would refuse the first model's reasoning and signatures."""
    if isinstance(message, AIMessage) and message.response_metadata.get(_AUTHOR, reader) != reader:
        return AIMessage(str(message.text), tool_calls=message.tool_calls)
    return message


def _thinking_blocks(chunk: AIMessageChunk) -> str:
    blocks = [] if isinstance(chunk.content, str) else chunk.content
    return "".join(block.get("thinking", "") for block in blocks if isinstance(block, dict))


def _arguments(text: str | None) -> dict[str, Any] | None:
    """Strictly: LangChain would complete half an object, and the tool would run on a guess."""
    try:
        arguments = json.loads(text or "{}")
        json.dumps(arguments, ensure_ascii=False, allow_nan=False).encode()
    except (ValueError, RecursionError):
        return None
    return arguments if isinstance(arguments, dict) else None
