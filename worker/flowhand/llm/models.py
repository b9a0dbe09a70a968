"""Asks a profile's model: cached clients, retries before the first token, and the fallback."""

import asyncio
import random
import re
import time
from collections.abc import AsyncGenerator, AsyncIterator, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import add
from typing import Any, Self
from urllib.parse import unquote, urlsplit

import aiohttp
import structlog
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessageChunk, BaseMessage, HumanMessage, SystemMessage

from flowhand.errors import Failure
from flowhand.llm.addresses import stop_tracing
from flowhand.llm.catalogue import alternatives, listed_models
from flowhand.llm.compatible import CompatibleChat
from flowhand.llm.faults import NO_TOOLS, ModelFault, as_fault
from flowhand.llm.ollama import Contexts, prompt_room
from flowhand.llm.profiles import DEFAULT_PROFILE, ModelSpec, Profile, Profiles
from flowhand.llm.providers import CONNECT_SECONDS, build, close, drop_temperature, schema_options, with_tools
from flowhand.llm.reply import Listener, Piece, Reply, for_reader, prompt_tokens, tool_tokens
from flowhand.protocol.events import Usage
from flowhand.redaction import Redactor
from flowhand.settings import Settings

log = structlog.get_logger()

_TRIES = 3
_DEFAULT_BUDGET = Settings.model_fields["prompt_tokens"].default
_FIRST_PAUSE_SECONDS = 0.25
_MAX_PAUSE_SECONDS = 8
_MAX_DETAIL_CHARS = 300
_MOST_THINKERS = 10_000
_SILENT = "no first token in half of FLOWHAND_TURN_TIMEOUT_SECONDS"
# A failing model is reported within seconds. Only a rate limit is worth a longer wait.
_MAX_FAULT_PAUSE_SECONDS = 2
# The ends of a whole answer. Other servers have too many words for that to list.
_GOOD_FINISH = {"anthropic": {"end_turn", "tool_use", "stop_sequence"}, "google": {"stop"}}


class ToolsRejected(Exception):
    """The server takes no native tool calls for this model, or the prompt has no room for them."""


class SmallerFallback(Exception):
    """The prompt does not fit the fallback's context. It is to be built again, for `profile`."""

    def __init__(self, profile: Profile) -> None:
        self.profile = profile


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

    user: str = ""
    replies: list[Reply] = field(default_factory=list)

    @property
    def usage(self) -> Usage:
        return reduce(add, [reply.usage for reply in self.replies] or [Usage()])


class Models:
    def __init__(self, settings: Settings, redactor: Redactor | None = None) -> None:
        self.profiles = Profiles(settings)
        self._redactor = redactor or Redactor(settings.secrets())
        self._patience = settings.turn_timeout_seconds / 2
        self._clients: dict[ModelSpec, BaseChatModel] = {}
        self._busy_until: dict[ModelSpec, float] = {}
        self._without_tools: set[ModelSpec] = set()
        # Models whose last reply to a user began with reasoning and no opening tag. Each user has an entry of
        # their own, so that none who has the model write that tag holds up the answers of the others.
        self._thinkers: dict[tuple[ModelSpec, str], None] = {}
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
        self._contexts = Contexts(self._session, self._patience)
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

    async def fitted(self, profile: Profile) -> tuple[Profile, int | None]:
        """The profile with a budget that its model's context holds, and that context if it is the limit."""
        # A budget that the operator has chosen outranks a guess.
        context = await self._contexts.of(profile.model, may_guess=profile.prompt_tokens == _DEFAULT_BUDGET)
        if not context or (room := prompt_room(context, profile.model.max_tokens)) >= profile.prompt_tokens:
            return profile, None
        return replace(profile, prompt_tokens=room), context

    async def last_day(self, spec: ModelSpec) -> str | None:
        """The day on which the provider will end the model, if it tells."""
        return (await listed_models(spec, self._session)).get(spec.model)

    async def probe(self, spec: ModelSpec | None = None, tools: Sequence[dict[str, Any]] = ()) -> None:
        """Have a model write a few tokens, with no retry and no fallback. Raises `ToolsRejected` too."""
        spec = spec or self.profiles.by_name[DEFAULT_PROFILE].model
        # A limit that is configured stays, since a model may refuse it.
        spec = replace(spec, max_tokens=spec.max_tokens or 16)
        if spec not in self._clients:
            self._clients[spec] = build(spec, self._session)
        question = Question([SystemMessage("This is a test."), HumanMessage("Say OK.")], tools)
        try:
            await self._once(spec, question, Meter(), None)
        except ModelFault as fault:
            if tools and fault.rejects_tools:
                raise ToolsRejected from None
            raise await self._failure(spec, fault) from None

    async def ask(self, profile: Profile, question: Question, meter: Meter) -> Reply:
        """Returns only a reply that arrived whole. Raises `SmallerFallback`."""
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
                kind = _SILENT if type(fault.__cause__) is TimeoutError else fault.failure(spec.model, "").key
                log.warning("the model failed", model=spec.model, status=fault.status, kind=kind)
                if spoken or not fallback:
                    raise await self._failure(spec, fault) from None
            log.warning("asking the fallback model", model=fallback.model)
            spec, fallback = fallback, None
            spare, context = await self.fitted(replace(profile, model=spec, fallback=None))
            if (
                context
                and prompt_tokens(question.messages) + tool_tokens(question.tools) > spare.prompt_tokens
            ):
                raise SmallerFallback(replace(profile, model=spec, fallback=None))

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
        try:
            return await self._reply(spec, question, meter, patience)
        except ModelFault as fault:
            refused = fault.refuses("temperature") and not meter.replies[-1].has_spoken
            if not (refused and drop_temperature(spec, self._clients[spec])):
                raise
        log.warning("the model takes no temperature, so none is sent", model=spec.model)
        return await self._reply(spec, question, meter, patience)

    async def _reply(
        self, spec: ModelSpec, question: Question, meter: Meter, patience: float | None
    ) -> Reply:
        reply = Reply(
            question.messages,
            question.listener,
            repr(spec),
            tagged=not isinstance(self._clients[spec], CompatibleChat),
            begins_thinking=bool(question.listener) and (spec, meter.user) in self._thinkers,
        )
        meter.replies.append(reply)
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
        self._contexts.replied(spec)
        if reply.had_lone_tag:
            self._thinkers[spec, meter.user] = None
            if len(self._thinkers) > _MOST_THINKERS:
                del self._thinkers[next(iter(self._thinkers))]
        elif question.listener and reply.text:
            self._thinkers.pop((spec, meter.user), None)
        return reply

    async def _chunks(
        self, spec: ModelSpec, question: Question, patience: float | None
    ) -> AsyncGenerator[Piece]:
        """Apart from `_reply`, so that what the listener raises is never taken for the model's fault."""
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
            raise ModelFault(NO_TOOLS, 400) from None
        return _read_ahead(bound.astream(messages, **options))

    async def _failure(self, spec: ModelSpec, fault: ModelFault) -> Failure:
        others = (
            alternatives(spec, await listed_models(spec, self._session)) if fault.is_unknown_model else ""
        )
        detail = self._masked(spec, fault.detail)[:_MAX_DETAIL_CHARS]
        return fault.failure(spec.model, detail, self._masked(spec, others))

    def _masked(self, spec: ModelSpec, said: str) -> str:
        said = self._redactor.text(said)
        # The redactor spares a key that looks like an ordinary word. Here it can only be the key.
        for secret in _secrets(spec):
            said = re.sub(rf"(?<![A-Za-z0-9]){re.escape(secret)}(?![A-Za-z0-9])", "***", said)
        return " ".join(said.split())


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
