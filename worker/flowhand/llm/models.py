"""Asks a profile's model: cached clients, retries before the first token, and the fallback."""

import asyncio
import random
import re
import time
from collections.abc import AsyncGenerator, AsyncIterator, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from typing import Any, Self
from urllib.parse import unquote, urlsplit

import aiohttp
import structlog
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessageChunk, BaseMessage, HumanMessage

from flowhand.errors import Failure
from flowhand.llm.addresses import stop_tracing
from flowhand.llm.compatible import CompatibleChat
from flowhand.llm.faults import ModelFault, as_fault
from flowhand.llm.profiles import DEFAULT_PROFILE, ModelSpec, Profile, Profiles
from flowhand.llm.providers import CONNECT_SECONDS, build, close, schema_options, with_tools
from flowhand.llm.reply import Listener, Piece, Reply, for_reader
from flowhand.protocol.events import Usage
from flowhand.redaction import Redactor
from flowhand.settings import Settings

log = structlog.get_logger()

_TRIES = 3
_FIRST_PAUSE_SECONDS = 0.25
_MAX_PAUSE_SECONDS = 8
_MAX_DETAIL_CHARS = 300
# A failing model is reported within seconds. Only a rate limit is worth a longer wait.
_MAX_FAULT_PAUSE_SECONDS = 2
# The ends of a whole answer. Other servers have too many words for that to list.
_GOOD_FINISH = {"anthropic": {"end_turn", "tool_use", "stop_sequence"}, "google": {"stop"}}


class ToolsRejected(Exception):
    """The server takes no native tool calls for this model."""


@dataclass(frozen=True)
class Question:
    messages: Sequence[BaseMessage]
    # In OpenAI's function format.
    tools: Sequence[dict[str, Any]] = ()
    # A JSON Schema for the reply. Servers enforce it without showing it, so the prompt must describe it too.
    schema: Mapping[str, Any] | None = None
    # Without one, the user sees nothing of the reply.
    listener: Listener | None = None


@dataclass
class Meter:
    """What one turn has used of models, failed and cancelled replies included."""

    replies: list[Reply] = field(default_factory=list)

    @property
    def usage(self) -> Usage:
        return sum((reply.usage for reply in self.replies), Usage())


class Models:
    def __init__(self, settings: Settings, redactor: Redactor | None = None) -> None:
        self.profiles = Profiles(settings)
        self._redactor = redactor or Redactor(settings.secrets())
        self._patience = settings.turn_timeout_seconds / 2
        self._clients: dict[ModelSpec, BaseChatModel] = {}
        self._busy_until: dict[ModelSpec, float] = {}
        self._without_tools: set[ModelSpec] = set()
        for spec in self.profiles.specs():
            for secret in _secrets(spec):
                self._redactor.add(secret)

    async def __aenter__(self) -> Self:
        stop_tracing()
        # aiohttp's defaults are 100 connections and 300 seconds. The worker's slots and timeout do that job.
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
        )
        try:
            for spec in self.profiles.specs():
                self._clients[spec] = build(spec, self._session)
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()
        for spec, client in self._clients.items():
            await close(spec, client)

    def takes_tools(self, profile: Profile) -> bool:
        return profile.tool_calls == "native" and profile.model not in self._without_tools

    async def probe(self) -> None:
        """Have the default model write a few tokens."""
        spec = replace(self.profiles.by_name[DEFAULT_PROFILE].model, max_tokens=16)
        if spec not in self._clients:
            self._clients[spec] = build(spec, self._session)
        try:
            await self._once(spec, Question([HumanMessage("Say OK.")]), Meter(), None)
        except ModelFault as fault:
            raise self._failure(spec, fault) from None

    async def ask(self, profile: Profile, question: Question, meter: Meter) -> Reply:
        """Returns only a reply that arrived whole."""
        spec, fallback = profile.model, profile.fallback
        while True:
            try:
                return await self._with_retries(spec, question, meter, last_resort=not fallback)
            except ModelFault as fault:
                spoken = meter.replies[-1].has_spoken
                if question.tools and fault.rejects_tools and not spoken:
                    self._without_tools.add(spec)
                    raise ToolsRejected from None
                # Not its text, in which a server may quote the prompt.
                log.warning("the model failed", model=spec.model, status=fault.status)
                if spoken or not fallback:
                    raise self._failure(spec, fault) from None
                log.warning("asking the fallback model", model=fallback.model)
                spec, fallback = fallback, None

    async def _with_retries(
        self, spec: ModelSpec, question: Question, meter: Meter, last_resort: bool
    ) -> Reply:
        give_up_at, tries, failures = time.monotonic() + self._patience, 0, 0
        while True:
            if last_resort and (wait := self._busy_until.get(spec, 0) - time.monotonic()) > 0:
                await asyncio.sleep(min(wait * random.uniform(1, 1.25), give_up_at - time.monotonic()))
            try:
                return await self._once(spec, question, meter, None if last_resort else self._patience)
            except ModelFault as fault:
                if meter.replies[-1].has_spoken:
                    raise
                if question.schema is not None and fault.may_reject_schema:
                    question = replace(question, schema=None)
                    continue
                tries += 1
                if not fault.may_pass or fault.rejects_tools:
                    raise
                waits_it_out = fault.is_busy and last_resort
                failures += not waits_it_out
                pause = _pause(fault, tries if waits_it_out else failures)
                if time.monotonic() + pause > give_up_at:
                    raise
                if waits_it_out:
                    # The worker's other turns wait with this one.
                    self._busy_until[spec] = max(self._busy_until.get(spec, 0), time.monotonic() + pause)
                elif failures >= _TRIES or pause > _MAX_FAULT_PAUSE_SECONDS:
                    raise
                else:
                    await asyncio.sleep(pause)

    async def _once(self, spec: ModelSpec, question: Question, meter: Meter, patience: float | None) -> Reply:
        tagged = not isinstance(self._clients[spec], CompatibleChat)
        meter.replies.append(reply := Reply(question.messages, question.listener, repr(spec), tagged=tagged))
        reply.had_schema = question.schema is not None
        async with aclosing(self._chunks(spec, question, patience)) as chunks:
            async for chunk in chunks:
                await reply.add(chunk)
        # Not every client notices a stream that was cut. A plugin's model need not give a reason at all.
        good = _GOOD_FINISH.get(spec.provider)
        if reply.finish_reason == "error" or (
            good and reply.finish_reason not in good and not reply.truncated
        ):
            raise ModelFault(f"the stream ended before the answer did ({reply.finish_reason or 'no reason'})")
        await reply.end()
        return reply

    async def _chunks(
        self, spec: ModelSpec, question: Question, patience: float | None
    ) -> AsyncGenerator[Piece]:
        """Apart from `_once`, so that what the listener raises is never taken for the model's fault."""
        try:
            async with aclosing(self._stream(spec, question)) as chunks:
                async with asyncio.timeout(patience):
                    chunk = await anext(chunks, None)
                while chunk is not None:
                    yield chunk
                    chunk = await anext(chunks, None)
        except Exception as error:
            raise as_fault(error) from error

    def _stream(self, spec: ModelSpec, question: Question) -> AsyncGenerator[Piece]:
        client, reader = self._clients[spec], repr(spec)
        messages = [for_reader(message, reader) for message in question.messages]
        options = {} if question.tools or question.schema is None else schema_options(spec, question.schema)
        if isinstance(client, CompatibleChat):
            # The schemas are in its format already, and `bind_tools` would convert them for each request.
            return client.chunks(messages, **({"tools": question.tools} if question.tools else options))
        try:
            bound = with_tools(spec, client, question.tools) if question.tools else client
        except NotImplementedError:
            raise ModelFault("the model does not support tools", 400) from None
        return _read_ahead(bound.astream(messages, **options))

    def _failure(self, spec: ModelSpec, fault: ModelFault) -> Failure:
        detail = self._redactor.text(fault.detail)
        # The redactor spares a key that looks like an ordinary word. Here it can only be the key.
        for secret in _secrets(spec):
            detail = re.sub(rf"(?<![A-Za-z0-9]){re.escape(secret)}(?![A-Za-z0-9])", "***", detail)
        return fault.failure(spec.model, " ".join(detail.split())[:_MAX_DETAIL_CHARS])


async def _read_ahead(stream: AsyncIterator[AIMessageChunk]) -> AsyncGenerator[AIMessageChunk]:
    """A provider's stream that is closed between chunks keeps its connection. A cancelled read does not."""
    chunks: asyncio.Queue[AIMessageChunk | None] = asyncio.Queue()

    async def read() -> None:
        async for chunk in stream:
            chunks.put_nowait(chunk)

    reading = asyncio.create_task(read())
    reading.add_done_callback(lambda _: chunks.put_nowait(None))
    try:
        while (chunk := await chunks.get()) is not None:
            yield chunk
        reading.result()
    finally:
        while reading.cancel():  # A client may swallow one.
            await asyncio.wait([reading], timeout=1)
        await asyncio.gather(reading, return_exceptions=True)


def _pause(fault: ModelFault, tries: int) -> float:
    doubling = min(_FIRST_PAUSE_SECONDS * 2.0 ** min(tries - 1, 10), _MAX_PAUSE_SECONDS)
    return max(fault.retry_after, _FIRST_PAUSE_SECONDS) if fault.retry_after else doubling


def _secrets(spec: ModelSpec) -> set[str]:
    password = urlsplit(spec.base_url or "").password or ""
    return {spec.api_key or "", password, unquote(password)} - {""}
