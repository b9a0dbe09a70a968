"""Tries every configured model as a turn asks it, for `doctor` and `init`."""

import asyncio
from dataclasses import replace

from flowhand.assistant.tool_offer import ToolOffer
from flowhand.errors import Failure, SetupError
from flowhand.llm.models import Models, ToolsRejected
from flowhand.llm.profiles import ModelSpec, Profile
from flowhand.redaction import Redactor
from flowhand.settings import Settings
from flowhand.tools.definitions import tool_definitions
from flowhand.tools.portable_schema import Definition

# The longest scenario's prompt, a short message and little else.
_LEAST_BUDGET = 600


async def try_models(settings: Settings) -> list[str]:
    """Returns what is worth a note. Raises `Failure` or `SetupError` for the first model that fails."""
    redactor, seconds, notes = Redactor(settings.secrets()), settings.turn_timeout_seconds, []
    tools = [Definition.of(tool["function"]) for tool in tool_definitions(settings)]
    async with Models(settings, redactor) as models:
        for spec, profile in _users_of_models(models).items():
            try:
                async with asyncio.timeout(seconds):
                    notes += await _try(models, replace(profile, model=spec), tools)
            except TimeoutError:
                raise SetupError(
                    f"No answer from {spec.model} in {seconds:g} s. Check its server and "
                    "FLOWHAND_MODEL_BASE_URL, or raise FLOWHAND_TURN_TIMEOUT_SECONDS."
                ) from None
    return list(dict.fromkeys(notes))


def _users_of_models(models: Models) -> dict[ModelSpec, Profile]:
    """Each model and fallback with a profile that uses it, one with native tool calls if there is any."""
    found: dict[ModelSpec, Profile] = {}
    for profile in models.profiles.by_name.values():
        for spec in filter(None, (profile.model, profile.fallback)):
            if spec not in found or (_sends_tools(profile) and not _sends_tools(found[spec])):
                found[spec] = profile
    return found


def _sends_tools(profile: Profile) -> bool:
    return profile.tools and profile.tool_calls == "native"


async def _try(models: Models, profile: Profile, tools: list[Definition]) -> list[str]:
    spec, notes = profile.model, []
    profile, context = await models.fitted(profile)
    # A turn sends no more than fit, either.
    offer = ToolOffer(tools, [tool.name for tool in tools], profile.prompt_tokens * 2 // 3)
    try:
        await models.probe(
            spec, [each.tool for each in offer.nearest_to("")] if _sends_tools(profile) else ()
        )
    except ToolsRejected:
        await models.probe(spec)
        notes.append(f"{spec.model} takes no native tool calls, so it gets guided ones.")
    if context and profile.prompt_tokens < _LEAST_BUDGET:
        raise Failure("too_large", "model.small_context", model=spec.model, context=context)
    if context:
        notes.append(
            f"Ollama gives {spec.model} a context of {context} tokens, so prompts are kept to "
            f"{profile.prompt_tokens}. For more, start Ollama with a larger OLLAMA_CONTEXT_LENGTH."
        )
    if day := await models.last_day(spec):
        notes.append(f"{spec.model} ends on {day}. Name another model before then.")
    return notes
