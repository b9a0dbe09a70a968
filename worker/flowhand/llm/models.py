"""Asks a profile's model: cached clients, retries before the first token, and the fallback."""

import asyncio
import random
import time
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from typing import Any, Self, cast
from urllib.request import getproxies

import aiohttp
import structlog
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessageChunk, BaseMessage, HumanMessage

from flowhand.llm.compatible import CompatibleChat
from flowhand.llm.faults import ModelFault, as_fault
from flowhand.llm.profiles import DEFAULT_PROFILE, ModelSpec, Profile, Profiles
from flowhand.llm.providers import build
from flowhand.llm.reply import Listener, Reply
from flowhand.protocol.events import Usage
from flowhand.redaction import Redactor
from flowhand.settings import DEFAULT_MODELS, Settings

log = structlog.get_logger()

_TRIES = 3
_FIRST_PAUSE_SECONDS = 0.25
_MAX_PAUSE_SECONDS = 8
_MAX_DETAIL_CHARS = 300
_BROKEN_FINISH = {"error", "other", "malformed_function_call", "finish_reason_unspecified"}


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
            self._redactor.add(spec.api_key or "")

    async def __aenter__(self) -> Self:
        # aiohttp's defaults are 100 connections and 300 seconds. The worker's slots and timeout do that job.
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(sock_connect=3),
            cookie_jar=aiohttp.DummyCookieJar(),
            trust_env=_uses_proxy(),
        )
        try:
            self._clients = {spec: build(spec, self._session) for spec in self.profiles.specs()}
        except BaseException:
            await self._session.close()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    def takes_tools(self, profile: Profile) -> bool:
        return profile.tool_calls == "native" and profile.model not in self._without_tools

    async def probe(self) -> None:
        """Have the default model write a few tokens."""
        spec = replace(self.profiles.by_name[DEFAULT_PROFILE].model, max_tokens=16)
        self._clients[spec] = build(spec, self._session)
        try:
            await self._once(spec, Question([HumanMessage("Say OK.")]), Meter(), None)
        except ModelFault as fault:
            raise fault.failure(spec.model, self._detail(fault)) from None

    async def ask(self, profile: Profile, question: Question, meter: Meter) -> Reply:
        """Returns only a reply that arrived whole."""
        spec = profile.model
        try:
            try:
                return await self._with_retries(spec, question, meter, last_resort=not profile.fallback)
            except ModelFault as fault:
                if question.tools and fault.rejects_tools:
                    self._without_tools.add(spec)
                    raise ToolsRejected from None
                if not profile.fallback or meter.replies[-1].has_spoken:
                    raise
                log.warning("asking the fallback model", model=spec.model, status=fault.status)
                spec = profile.fallback
                return await self._with_retries(spec, question, meter, last_resort=True)
        except ModelFault as fault:
            # Not its text, in which a server may quote the prompt.
            log.warning("the model failed", model=spec.model, status=fault.status)
            raise fault.failure(spec.model, self._detail(fault)) from None

    async def _with_retries(
        self, spec: ModelSpec, question: Question, meter: Meter, last_resort: bool
    ) -> Reply:
        give_up_at, tries = time.monotonic() + self._patience, 0
        while True:
            if last_resort and (wait := self._busy_until.get(spec, 0) - time.monotonic()) > 0:
                await asyncio.sleep(wait * random.uniform(1, 1.5))
            try:
                return await self._once(spec, question, meter, None if last_resort else self._patience)
            except ModelFault as fault:
                tries += 1
                pause = fault.retry_after or min(_FIRST_PAUSE_SECONDS * 2 ** (tries - 1), _MAX_PAUSE_SECONDS)
                hopeless = not fault.may_pass or fault.rejects_tools or time.monotonic() + pause > give_up_at
                if hopeless or meter.replies[-1].has_spoken:
                    raise
                if fault.is_busy and last_resort:
                    # A rate limit is waited out, and the worker's other turns wait with this one.
                    self._busy_until[spec] = time.monotonic() + pause
                elif tries >= _TRIES or pause > 2:
                    raise
                else:
                    await asyncio.sleep(pause)

    async def _once(self, spec: ModelSpec, question: Question, meter: Meter, patience: float | None) -> Reply:
        meter.replies.append(reply := Reply(question.messages, question.listener))
        try:
            async with asyncio.timeout(patience) as silence, aclosing(self._stream(spec, question)) as chunks:
                async for chunk in chunks:
                    silence.reschedule(None)
                    await reply.add(chunk)
        except Exception as error:
            raise as_fault(error) from error
        # Not every client notices a stream that was cut. A plugin's model need not give a reason at all.
        if reply.finish_reason in _BROKEN_FINISH or (
            not reply.finish_reason and spec.provider in DEFAULT_MODELS
        ):
            raise ModelFault(f"the stream ended before the answer did ({reply.finish_reason or 'no reason'})")
        await reply.end()
        return reply

    def _stream(self, spec: ModelSpec, question: Question) -> AsyncGenerator[AIMessageChunk]:
        client = self._clients[spec]
        if isinstance(client, CompatibleChat):
            # The schemas are in its format already, and `bind_tools` would convert them for each request.
            stream = client.astream(question.messages, **_openai_options(spec, question))
        elif question.tools:
            try:
                stream = cast(Any, client.bind_tools(question.tools)).astream(question.messages)
            except NotImplementedError:
                raise ModelFault("the model does not support tools", 400) from None
        else:
            stream = client.astream(question.messages)
        return cast(AsyncGenerator[AIMessageChunk], stream)

    def _detail(self, fault: ModelFault) -> str:
        return " ".join(self._redactor.text(fault.detail).split())[:_MAX_DETAIL_CHARS]


def _openai_options(spec: ModelSpec, question: Question) -> dict[str, Any]:
    if question.tools:
        return {"tools": question.tools}
    if question.schema is None:
        return {}
    if spec.provider == "deepseek":
        return {"response_format": {"type": "json_object"}}
    return {
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "reply", "schema": question.schema},
        }
    }


def _uses_proxy() -> bool:
    """With `trust_env`, aiohttp looks for a proxy on a thread before every request."""
    return bool({"http", "https"} & getproxies().keys())
