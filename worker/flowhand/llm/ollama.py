"""Learns the context of a model that Ollama serves, since Ollama silently cuts a prompt that exceeds it."""

import time
from math import ceil
from typing import Any

import aiohttp

from flowhand.llm.profiles import ModelSpec
from flowhand.llm.providers import endpoint, headers_for
from flowhand.llm.side_requests import SILENT, side_request

# Ollama's default below 24 GiB of video memory, taken when it does not tell.
_LEAST_CONTEXT = 4096
_ASK_SECONDS = 2
# A gateway may never answer on a route that it lacks, which must not cost each turn a wait.
_AFTER_SILENCE_SECONDS = 60


def prompt_room(context: int, max_tokens: int | None) -> int:
    """What is left beside the reply, less a quarter, since the prompt's size is an estimate."""
    return ceil((context - min(max_tokens or context // 5, context // 2)) * 3 / 4)


class Contexts:
    def __init__(self, session: aiohttp.ClientSession, load_seconds: float) -> None:
        self._session = session
        self._load_seconds = load_seconds
        self._known: dict[ModelSpec, int] = {}
        # The servers that were last silent, each with whether its model has replied since.
        self._silent: dict[ModelSpec, bool] = {}
        self._skip_until: dict[ModelSpec, float] = {}

    def replied(self, spec: ModelSpec) -> None:
        if spec in self._silent:
            self._silent[spec] = True

    async def of(self, spec: ModelSpec, *, may_guess: bool) -> int | None:
        """None for any other server. Ollama is asked each time, as a restart can change its context."""
        if spec.provider != "openai" or not spec.base_url or spec.model.endswith((":cloud", "-cloud")):
            return None
        known, began = self._known.get(spec), time.monotonic()
        if began < self._skip_until.get(spec, 0):
            return known
        running = await self._ask(spec, "ps", _ASK_SECONDS)
        if running is SILENT:
            # A server that is starting is asked again. One that chats, and hangs up on this, is no Ollama.
            if self._silent.setdefault(spec, False) or time.monotonic() - began >= _ASK_SECONDS:
                self._skip_until[spec] = began + _AFTER_SILENCE_SECONDS
            return known
        self._silent.pop(spec, None)
        if not isinstance(running, dict) or "models" not in running:
            if not known:
                self._skip_until[spec] = float("inf")
            return known
        context = _context_in(running, spec.model)
        # Only a loaded model tells. Another program may have loaded it with a context that /v1 does not get.
        if context is None or known not in (None, context):
            await self._ask(spec, "generate", self._load_seconds, {"model": spec.model, "stream": False})
            context = _context_in(await self._ask(spec, "ps", _ASK_SECONDS), spec.model)
        if context:
            self._known[spec] = context
        return context or known or (_LEAST_CONTEXT if may_guess else None)

    async def _ask(self, spec: ModelSpec, route: str, seconds: float, body: object = None) -> Any:
        url = endpoint(spec, f"/api/{route}", versioned=False)
        return await side_request(self._session, url, headers_for(spec), seconds, body)


def _context_in(running: Any, model: str) -> int | None:
    loaded = running.get("models") if isinstance(running, dict) else None
    for each in loaded if isinstance(loaded, list) else ():
        match each:
            case {"context_length": int(context)} if _short(each.get("name") or each.get("model")) == _short(
                model
            ):
                return context or None
    return None


def _short(name: object) -> str:
    return (
        str(name).lower().removeprefix("registry.ollama.ai/").removeprefix("library/").removesuffix(":latest")
    )
