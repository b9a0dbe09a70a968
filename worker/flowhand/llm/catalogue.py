"""The models that a provider or a server says it has."""

import re
from difflib import SequenceMatcher
from typing import Any

import aiohttp

from flowhand.default_models import DEFAULT_MODELS
from flowhand.llm.profiles import ModelSpec
from flowhand.llm.providers import endpoint, headers_for
from flowhand.llm.side_requests import side_request

_SECONDS = 5
_MOST_SHOWN = 30
_PATHS = {"anthropic": "/v1/models?limit=1000", "google": "/v1beta/models?pageSize=1000"}
_NO_CHAT = re.compile(r"embed|whisper|tts|dall-e|moderation|transcribe|realtime|audio|image|sora")


async def listed_models(spec: ModelSpec, session: aiohttp.ClientSession) -> dict[str, str | None]:
    """Each chat model's name, with its last day if one is announced. Empty if the server gives no list."""
    if spec.provider not in DEFAULT_MODELS:
        return {}
    url = endpoint(spec, _PATHS.get(spec.provider, "/models"))
    body = await side_request(session, url, headers_for(spec), _SECONDS)
    entries: Any = (body.get("data") or body.get("models")) if isinstance(body, dict) else body
    found = {}
    for entry in entries if isinstance(entries, list) else ():
        if not isinstance(entry, dict) or not isinstance(name := entry.get("id") or entry.get("name"), str):
            continue
        chats = "generateContent" in (entry.get("supportedGenerationMethods") or ["generateContent"])
        if chats and not _NO_CHAT.search(name):
            found[name.removeprefix("models/")[:100]] = entry.get("shutdown_date")
    return found


def alternatives(spec: ModelSpec, listed: dict[str, str | None]) -> str:
    """Flowhand's default first, then those that stay, the nearest in name first. A gateway has hundreds."""

    def rank(name: str) -> tuple[bool, bool, float]:
        likeness = SequenceMatcher(None, spec.model, name).ratio()
        return name != DEFAULT_MODELS[spec.provider], bool(listed[name]), -likeness

    names = sorted((name for name in listed if name != spec.model), key=rank)
    return ", ".join(names[:_MOST_SHOWN] + ["…"] * (len(names) > _MOST_SHOWN))
