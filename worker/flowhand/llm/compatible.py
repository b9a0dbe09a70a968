"""`ChatOpenAI` for any OpenAI-compatible server.

LangChain builds the request. The response is read here, because the stock class makes several objects for
each token and drops fields that providers want sent back.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from typing import Any
from urllib.parse import urlsplit

import aiohttp
import orjson
from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.messages.ai import UsageMetadata
from langchain_core.messages.tool import tool_call_chunk
from langchain_core.outputs import ChatGenerationChunk
from langchain_openai import ChatOpenAI
from pydantic import Field

from flowhand.llm.deltas import Deltas, fault_in
from flowhand.llm.faults import ModelFault, retry_after

# The first token goes out at once. After it, one event carries what has arrived in this time.
MERGE_SECONDS = 0.06

# The key in `additional_kwargs` of what goes back to the server with the message.
_ECHO = "echo"


class CompatibleChat(ChatOpenAI):
    session: aiohttp.ClientSession = Field(exclude=True)
    url: str = Field(repr=False)
    headers: dict[str, str] = Field(repr=False, exclude=True)
    # Turned off for a server that refuses `stream_options`.
    asks_for_usage: bool = True

    def _get_request_payload(self, input_: LanguageModelInput, **options: Any) -> dict[str, Any]:
        payload: dict[str, Any] = super()._get_request_payload(input_, **options) | {"stream": True}
        # Only OpenAI's own models insist on the newer name. Ollama ignores it.
        if "max_completion_tokens" in payload and not _is_openai(self.url):
            payload["max_tokens"] = payload.pop("max_completion_tokens")
        if self.asks_for_usage:
            payload["stream_options"] = {"include_usage": True}
        for message, sent in zip(input_, payload["messages"], strict=True):
            if isinstance(message, AIMessage) and (echo := message.additional_kwargs.get(_ECHO)):
                sent |= echo["message"]
                for call in sent.get("tool_calls", ()):
                    call |= echo["calls"].get(call["id"], {})
        return payload

    async def _astream(
        self, messages: list[BaseMessage], *_: Any, run_manager: Any = None, **options: Any
    ) -> AsyncIterator[ChatGenerationChunk]:
        deltas, thoughts = Deltas(), ""
        async with await self._post(messages, options) as response:
            merging = False
            while not deltas.ended and await _read(response, deltas, merging):
                if deltas.text or deltas.reasoning:
                    merging, reasoning = True, "".join(deltas.reasoning)
                    thoughts += reasoning
                    yield _chunk("".join(deltas.text), {"reasoning_content": reasoning} if reasoning else {})
                    deltas.text, deltas.reasoning = [], []
        if not deltas.ended and not deltas.finish_reason:
            raise ModelFault("the stream ended before the answer did")
        yield _last_chunk(deltas, thoughts)

    async def _post(self, messages: list[BaseMessage], options: dict[str, Any]) -> aiohttp.ClientResponse:
        payload = self._get_request_payload(messages, **options)
        response = await self.session.post(
            self.url, data=orjson.dumps(payload), headers=self.headers, allow_redirects=False
        )
        if response.status == 200 and response.content_type != "text/html":
            return response
        async with response:
            body = await response.content.read(65_536)
        try:
            described = orjson.loads(body)
        except orjson.JSONDecodeError:
            described = f"{response.reason}, with no API error. Does the base URL end in /v1?"
        if response.status in (400, 422) and b"stream_options" in body and "stream_options" in payload:
            self.asks_for_usage = False
            return await self._post(messages, options)
        raise fault_in(described, response.status, retry_after(response.headers.get("Retry-After")))


async def _read(response: aiohttp.ClientResponse, deltas: Deltas, merging: bool) -> bool:
    """Read what has arrived, and say whether there was anything."""
    if response.content_type == "application/json":
        deltas.add(orjson.loads(await response.read()))
        deltas.ended = True
        return True
    body = response.content
    try:
        if merging and not body.is_eof():
            await _gather(body)
        data = await body.readany()
    except aiohttp.ClientError:
        if not deltas.finish_reason:
            raise
        return False  # Only the usage is missing.
    if not data:
        deltas.feed(b"\n")
        return bool(deltas.text or deltas.reasoning)
    deltas.feed(data)
    return True


async def _gather(body: aiohttp.StreamReader) -> None:
    """Let tokens pile up in the buffer, which costs nothing for each, but do not delay the end."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(MERGE_SECONDS):
            await body.wait_eof()


def _is_openai(url: str) -> bool:
    return (urlsplit(url).hostname or "").endswith((".openai.com", ".azure.com"))


def _chunk(text: str, additional_kwargs: dict[str, Any], **fields: Any) -> ChatGenerationChunk:
    return ChatGenerationChunk(
        message=AIMessageChunk(content=text, additional_kwargs=additional_kwargs, **fields)
    )


def _last_chunk(deltas: Deltas, thoughts: str) -> ChatGenerationChunk:
    """Tool calls appear only here, so that none that was half received can run."""
    echo = {
        "message": {deltas.reasoning_field: thoughts} if thoughts else {},
        "calls": {
            call.id: {"extra_content": call.extra_content} for call in deltas.calls if call.extra_content
        },
    }
    usage = None
    if deltas.usage:
        read, written = (int(deltas.usage.get(name) or 0) for name in ("prompt_tokens", "completion_tokens"))
        usage = UsageMetadata(input_tokens=read, output_tokens=written, total_tokens=read + written)
    return _chunk(
        "",
        {_ECHO: echo} if deltas.calls else {},
        tool_call_chunks=[
            tool_call_chunk(name=call.name, args=call.arguments, id=call.id, index=index)
            for index, call in enumerate(deltas.calls)
        ],
        usage_metadata=usage,
        response_metadata={"finish_reason": deltas.finish_reason or "stop"},
        chunk_position="last",
    )
