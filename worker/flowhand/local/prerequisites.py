"""Gathers what the stack needs before anything starts."""

import asyncio
import sys
from dataclasses import dataclass
from pathlib import Path

from flowhand.changes.rehearsal.sandbox_process import why_not_isolated
from flowhand.errors import SetupError
from flowhand.llm import local_embeddings
from flowhand.local import programs
from flowhand.local.cache import download, say
from flowhand.local.model import LocalModel
from flowhand.settings import Settings


@dataclass(frozen=True)
class Prerequisites:
    """None stands for a part that the user has configured."""

    mosquitto: Path | None
    redis: Path | None
    node_red: list[str] | None
    model: LocalModel | None
    # Why the sandbox cannot rehearse on this machine, if it is wanted.
    no_sandbox: str | None


def gather(settings: Settings) -> Prerequisites:
    cache, configured = settings.cache_dir, settings.model_fields_set
    model = None if settings.has_model else LocalModel(settings.local_model, cache, programs.ollama(cache))
    if model:
        model.require_memory()
    parts = Prerequisites(
        mosquitto=None if "mqtt_url" in configured else programs.mosquitto(cache),
        redis=None if "redis_url" in configured else programs.redis(cache),
        node_red=None if settings.nodered_url else programs.any_node_red(cache),
        model=model,
        no_sandbox=_try_sandbox(cache) if settings.wants_sandbox else None,
    )
    if model:
        model.fetch()
    try:
        _embeddings(settings, cache)
    except SetupError as error:
        say(f"{error} Until then, intent goes by rules and search by words.")
    return parts


def fill_cache(settings: Settings, cache: Path, *, chat_model: bool) -> None:
    """Fill a cache for another machine, which may lack what this one has on PATH."""
    if sys.platform == "darwin":
        say("Mosquitto is not included on macOS. Run `brew install mosquitto` on the other machine.")
    else:
        programs.MOSQUITTO.fetch(cache)
    programs.VALKEY.fetch(cache)
    programs.node_red(cache)
    programs.sandbox_programs(cache)
    if chat_model:
        LocalModel(settings.local_model, cache, programs.OLLAMA.fetch(cache)).fetch()
    _embeddings(settings, cache)


def _try_sandbox(cache: Path) -> str | None:
    try:
        programs.sandbox_programs(cache)
    except SetupError as error:
        return str(error).rstrip(".")
    return asyncio.run(why_not_isolated(cache))


def _embeddings(settings: Settings, cache: Path) -> None:
    is_guided = not settings.has_model or settings.model_tool_calls == "guided"  # The tagger stands on it.
    if (settings.embeddings.lower() == "local" or is_guided) and not local_embeddings.is_cached(cache):
        say("Downloading the embedding model")
        download("the embedding model", "", "embeddings", cache)
