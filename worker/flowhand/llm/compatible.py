"""`ChatOpenAI` for any OpenAI-compatible server.

LangChain builds the request. The response is read here, because the stock class makes several objects for
each token and drops fields that providers want sent back.
"""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, Sequence
from typing import Any, cast

import aiohttp
import orjson
import structlog
from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.messages.ai import UsageMetadata
from langchain_core.messages.tool import tool_call_chunk
from langchain_core.outputs import ChatGenerationChunk
from langchain_core.prompt_values import ChatPromptValue
from langchain_openai import ChatOpenAI
from pydantic import Field

from flowhand.llm.deltas import Deltas, fault_in
from flowhand.llm.dialect import Dialect
from flowhand.llm.faults import NO_TOOLS, NOT_AN_API, ModelFault, retry_after
from flowhand.llm.reply import Piece
from flowhand.llm.responses import ResponseEvents, as_responses
from flowhand.llm.think_tags import ThinkTags, speaks_of_tags

log = structlog.get_logger()

# The first token goes out at once. After it, one event carries what has arrived in this time.
MERGE_SECONDS = 0.06

# The key in `additional_kwargs` of what goes back to the server with the message.
_ECHO = "echo"
_MAX_ERROR_BYTES = 65_536


class CompatibleChat(ChatOpenAI):
    session: aiohttp.ClientSession = Field(exclude=True)
    url: str = Field(repr=False)
    responses_url: str = Field(repr=False)
    headers: dict[str, str] = Field(repr=False, exclude=True)
    proxy: str | None = Field(default=None, repr=False, exclude=True)
    dialect: Dialect = Dialect()

    def _get_request_payload(self, input_: LanguageModelInput, **options: Any) -> dict[str, Any]:
        # They are messages already, and a plain list would have each converted and validated again.
        prompt = ChatPromptValue.model_construct(messages=cast(Sequence[BaseMessage], input_))
        payload: dict[str, Any] = super()._get_request_payload(prompt, **options)
        payload |= {"stream": True, "stream_options": {"include_usage": True}}
        for message, sent in zip(input_, payload["messages"], strict=True):
            if isinstance(message, AIMessage) and (echo := message.additional_kwargs.get(_ECHO)):
                sent |= echo["message"]
                for call in sent.get("tool_calls", ()):
                    call |= echo["calls"].get(call["id"], {})
        return payload

    async def _astream(
        self, messages: list[BaseMessage], *_: Any, run_manager: Any = None, **options: Any
    ) -> AsyncGenerator[ChatGenerationChunk]:
        async with contextlib.aclosing(self.chunks(messages, **options)) as chunks:
            async for chunk in chunks:
                yield ChatGenerationChunk(
                    message=AIMessageChunk(content=chunk) if isinstance(chunk, str) else chunk
                )

    async def chunks(self, messages: Sequence[BaseMessage], **options: Any) -> AsyncGenerator[Piece]:
        """`astream` without its callbacks, which cost more than the request. `<think>` is sorted out."""
        response, deltas = await self._accepted(self._get_request_payload(messages, **options))
        async with response:
            reading = _Reading(response.content, deltas, ThinkTags(is_topic=speaks_of_tags(messages)))
            while not reading.over:
                if chunk := await reading.next():
                    yield chunk
            last = reading.last()
        yield last

    async def _accepted(self, payload: dict[str, Any]) -> tuple[aiohttp.ClientResponse, Deltas]:
        """Asks again in other words for as long as a refusal shows how. Only what worked is remembered."""
        dialect = first = self.dialect
        while (response := await self._post(dialect, sent := dialect.spoken(payload))).status != 200:
            async with response:
                fault = await _refusal(response)
            if dialect.responses_api and not first.responses_api and "tools" in sent and _lacks_route(fault):
                raise ModelFault(NO_TOOLS, 400)
            if not (other := dialect.after(fault, sent)):
                raise fault
            dialect = other
        if dialect != first:
            log.info("the model is asked in another way", model=self.model_name, dialect=repr(dialect))
            self.dialect = dialect
        return response, ResponseEvents() if dialect.responses_api else Deltas()

    async def _post(self, dialect: Dialect, payload: dict[str, Any]) -> aiohttp.ClientResponse:
        return await self.session.post(
            self.responses_url if dialect.responses_api else self.url,
            data=orjson.dumps(as_responses(payload) if dialect.responses_api else payload),
            headers=self.headers,
            proxy=self.proxy,
            allow_redirects=False,
        )


class _Reading:
    """Paces one response. The first reasoning and the first word of the answer never wait to be merged."""

    def __init__(self, body: aiohttp.StreamReader, deltas: Deltas, tags: ThinkTags) -> None:
        self.over = False
        self._body = body
        self._deltas = deltas
        self._tags = tags
        self._text: list[str] = []
        self._reasoning: list[str] = []
        self._to_echo: list[str] = []
        self._has_reasoned = False
        self._gathering: asyncio.Future[None] | None = None
        body.on_eof(self._stop_gathering)

    async def next(self) -> Piece:
        if self._tags.answering or self._deltas.ended:
            await self._gather()
            # A connection is used again only if its body has ended, which is a moment after [DONE].
            self.over = self._deltas.ended
        elif self._has_reasoned:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(MERGE_SECONDS):
                    while not (self._tags.answering or self._deltas.ended or self.over):
                        await self._read()
        if not (self.over or self._deltas.ended or self._text or self._reasoning):
            await self._read()
        if self._reasoning:
            return self._chunk()
        text, self._text = "".join(self._text), []
        return text

    def last(self) -> AIMessageChunk:
        """Tool calls appear only here, so that none that was half received can run."""
        deltas = self._deltas
        deltas.close()
        self._sort()
        for thinking, text in self._tags.flush():
            (self._reasoning if thinking else self._text).append(text)
        chunk = self._chunk(
            tool_call_chunks=[
                tool_call_chunk(name=call.name, args=call.arguments, id=call.id, index=index)
                for index, call in enumerate(deltas.calls)
            ],
            usage_metadata=deltas.usage and _usage(deltas.usage),
            response_metadata={"finish_reason": deltas.finish_reason or "stop"},
            chunk_position="last",
        )
        if deltas.calls:
            extras = {call.id: call.extra_content for call in deltas.calls if call.extra_content}
            thoughts = {deltas.reasoning_field: "".join(self._to_echo)} if deltas.reasoning_field else {}
            chunk.additional_kwargs[_ECHO] = {
                "message": thoughts | deltas.echoed,
                "calls": {id_: {"extra_content": extra} for id_, extra in extras.items()},
            }
        return chunk

    async def _gather(self) -> None:
        """Let tokens pile up in the buffer, which costs nothing for each, but do not delay the end."""
        if not self._body.is_eof() and not self._body.exception():
            # `asyncio.timeout` would end each wait with an exception, at several times the cost.
            loop = asyncio.get_running_loop()
            self._gathering = loop.create_future()
            timer = loop.call_later(MERGE_SECONDS, self._stop_gathering)
            try:
                await self._gathering
            finally:
                timer.cancel()

    def _stop_gathering(self) -> None:
        if self._gathering and not self._gathering.done():
            self._gathering.set_result(None)

    async def _read(self) -> None:
        try:
            data = await self._body.readany()
            self.over = self._body.at_eof()
        except aiohttp.ClientError:
            # aiohttp reports a lost connection ahead of what came before it, which may be the whole answer.
            data, self.over = b"".join(self._body._buffer), True
        self._deltas.feed(data)
        self._sort()

    def _sort(self) -> None:
        deltas = self._deltas
        self._reasoning += deltas.reasoning
        self._to_echo += deltas.reasoning
        if deltas.text:
            for thinking, text in self._tags.feed("".join(deltas.text)):
                (self._reasoning if thinking else self._text).append(text)
        deltas.text, deltas.reasoning = [], []

    def _chunk(self, **fields: Any) -> AIMessageChunk:
        text, reasoning = "".join(self._text), "".join(self._reasoning)
        self._text, self._reasoning = [], []
        self._has_reasoned = self._has_reasoned or bool(reasoning)
        extra = {"reasoning_content": reasoning} if reasoning else {}
        return AIMessageChunk(content=text, additional_kwargs=extra, id=None, **fields)


async def _refusal(response: aiohttp.ClientResponse) -> ModelFault:
    try:
        body = await response.content.readexactly(_MAX_ERROR_BYTES)
    except asyncio.IncompleteReadError as shorter:
        body = shorter.partial
    except aiohttp.ClientError:
        body = b""
    status, wait = response.status, retry_after(response.headers.get("Retry-After"))
    try:
        return fault_in(orjson.loads(body), status, wait)
    except orjson.JSONDecodeError:
        if status in (404, 405) or status < 400:
            return ModelFault(NOT_AN_API, status)
        text = "" if response.content_type == "text/html" else body.decode(errors="replace")
        return ModelFault(text or str(response.reason), status, wait)


def _usage(usage: dict[str, Any]) -> UsageMetadata:
    read, written = (max(0, int(usage.get(name) or 0)) for name in ("prompt_tokens", "completion_tokens"))
    return UsageMetadata(input_tokens=read, output_tokens=written, total_tokens=read + written)


def _lacks_route(fault: ModelFault) -> bool:
    """Not every gateway passes the Responses API on."""
    return fault.status in (404, 405, 501) or fault.wants_responses_api
