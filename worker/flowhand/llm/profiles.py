"""Which model answers a request, and with what."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, field_validator

from flowhand.errors import Failure, SetupError
from flowhand.protocol.wire import Incoming
from flowhand.settings import DEFAULT_MODELS, AnyCase, Count, HttpUrl, Settings, ToolCalls, variable
from flowhand.userjson import read_file

DEFAULT_PROFILE = "default"

_ALIASES = {"gemini": "google", "google_genai": "google"}
_NO_MODEL = (
    "No model is configured. Set a provider's key such as OPENAI_API_KEY, or FLOWHAND_MODEL=openai:NAME with "
    "FLOWHAND_MODEL_BASE_URL, or run `flowhand up` for a local one."
)


@dataclass(frozen=True)
class ModelSpec:
    provider: str
    model: str
    base_url: str | None = field(default=None, repr=False)
    api_key: str | None = field(default=None, repr=False)
    temperature: float | None = None
    max_tokens: int | None = None


@dataclass(frozen=True)
class Profile:
    model: ModelSpec
    fallback: ModelSpec | None
    tool_calls: ToolCalls
    prompt_tokens: int
    memory: bool = True
    tools: bool = True
    # The scenarios that it may use, the first in place of any other. Empty allows all.
    scenarios: tuple[str, ...] = ()
    conversation_only: bool = False


class _Entry(Incoming):
    # A misspelt restriction must not pass for none.
    model_config = ConfigDict(extra="forbid")

    provider: str | None = None
    model: str | None = None
    base_url: HttpUrl | None = None
    api_key: Any = None
    api_key_env: str | None = None
    api_key_file: Path | None = None
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    max_tokens: Count | None = None
    prompt_tokens: Count | None = None
    tool_calls: ToolCalls | None = None
    fallback: str | None = None
    enable_memory: bool = True
    enable_tools: bool = True
    scenarios: tuple[str, ...] = ()
    recall: Annotated[Literal["user", "conversation"], AnyCase] = "user"

    @field_validator("api_key")
    @classmethod
    def _never_inline(cls, _key: object) -> None:
        raise ValueError("a profile holds no key. Name its variable in apiKeyEnv, or its file in apiKeyFile")


class _File(Incoming):
    model_config = ConfigDict(extra="forbid")

    profiles: dict[str, _Entry]
    users: dict[str, str] = {}


class Profiles:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._path = settings.profiles_file
        file = read_file(self._path, _File) if self._path else _File(profiles={})
        self._entries = {DEFAULT_PROFILE: _Entry()} | file.profiles
        self._pinned = file.users
        named = [
            *file.users.values(),
            *(entry.fallback for entry in file.profiles.values() if entry.fallback),
        ]
        if unknown := [name for name in named if name not in self._entries]:
            raise SetupError(f"{self._path} names the profile {unknown[0]!r}, but does not define it.")
        self.by_name = {name: self._profile(name) for name in self._entries}

    def select(self, user: str, node_id: str | None) -> Profile:
        """A user who is pinned to a profile gets it, whatever the request names."""
        name = self._pinned.get(user) or (node_id if self._path else None) or DEFAULT_PROFILE
        if name not in self.by_name:
            raise Failure("unknown_profile", "model.unknown_profile", name=name)
        return self.by_name[name]

    def specs(self) -> set[ModelSpec]:
        return {
            spec for profile in self.by_name.values() for spec in (profile.model, profile.fallback) if spec
        }

    def _profile(self, name: str) -> Profile:
        entry, settings = self._entries[name], self._settings
        fallback = self._spec(self._entries[entry.fallback]) if entry.fallback else None
        if not fallback and not entry.model and settings.fallback_model:
            fallback = self._from_settings(settings.fallback_model, entry)
        return Profile(
            model=self._spec(entry),
            fallback=fallback,
            tool_calls=entry.tool_calls or ("native" if entry.model else settings.model_tool_calls),
            prompt_tokens=entry.prompt_tokens or settings.prompt_tokens,
            memory=entry.enable_memory,
            tools=entry.enable_tools,
            scenarios=entry.scenarios,
            conversation_only=entry.recall == "conversation",
        )

    def _spec(self, entry: _Entry) -> ModelSpec:
        if not entry.model:
            return self._from_settings(self._default_model(), entry)
        provider, model = _split(f"{entry.provider}:{entry.model}" if entry.provider else entry.model)
        # The provider's key goes to the provider alone, never to a server that a profile names.
        shared = None if entry.base_url else self._settings.provider_key(provider)
        key = self._key(entry) or (shared.get_secret_value() if shared else None)
        return ModelSpec(provider, model, entry.base_url, key, entry.temperature, entry.max_tokens)

    def _default_model(self) -> str:
        if model := self._settings.default_model:
            return model
        if self._settings.model_base_url:
            raise SetupError("FLOWHAND_MODEL_BASE_URL is set, so set FLOWHAND_MODEL=openai:NAME as well.")
        if self._path:
            raise SetupError(
                f"{self._path} needs a profile named default with a model, or set FLOWHAND_MODEL."
            )
        raise SetupError(_NO_MODEL)

    def _from_settings(self, name: str, entry: _Entry) -> ModelSpec:
        settings = self._settings
        provider, model = _split(name)
        base_url = settings.model_base_url if provider == _split(self._default_model())[0] else None
        shared = None if entry.base_url else settings.provider_key(provider)
        key = self._key(entry) or (shared.get_secret_value() if shared else None)
        max_tokens = entry.max_tokens or settings.max_tokens
        return ModelSpec(provider, model, entry.base_url or base_url, key, entry.temperature, max_tokens)

    def _key(self, entry: _Entry) -> str | None:
        if entry.api_key_env:
            if not (key := variable(entry.api_key_env)):
                raise SetupError(f"{self._path} names a variable in apiKeyEnv that is not set.")
            return key.strip()
        if entry.api_key_file and self._path:
            path = self._path.parent / entry.api_key_file.expanduser()
            try:
                return path.read_text("utf-8-sig").strip()
            except (OSError, UnicodeDecodeError):
                raise SetupError(f"{self._path} names the key file {path}, which cannot be read.") from None
        return None


def _split(name: str) -> tuple[str, str]:
    provider, _, model = name.partition(":")
    if not model.strip():
        raise SetupError(
            f"Write the model {name!r} as provider:model, with one of {', '.join(DEFAULT_MODELS)}."
        )
    provider = provider.strip().lower()
    return _ALIASES.get(provider, provider), model.strip()
