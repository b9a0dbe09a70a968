"""Which model answers a request, and with what."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator
from pydantic.alias_generators import to_camel

from flowhand.default_models import DEFAULT_MODELS
from flowhand.errors import Failure, SetupError
from flowhand.llm.addresses import provider_name, stand_in
from flowhand.settings import AnyCase, Count, HttpUrl, Names, Settings, ToolCalls, variable
from flowhand.userjson import read_file

DEFAULT_PROFILE = "default"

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
    # Of all tools, it may only read devices.
    visitor: bool = False

    @property
    def reads_flows(self) -> bool:
        return self.tools and not self.visitor


class _Entry(BaseModel):
    # A misspelt restriction must not pass for none.
    model_config = ConfigDict(extra="forbid", alias_generator=to_camel, frozen=True)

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
    scenarios: Names = ()
    recall: Annotated[Literal["user", "conversation"], AnyCase] = "user"

    @model_validator(mode="before")
    @classmethod
    def _any_spelling(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            raise ValueError('a profile is an object, as in {"default": {"model": "openai:NAME"}}')
        names = {_bare(name): to_camel(name) for name in cls.model_fields}
        names |= {"memory": "enableMemory", "tools": "enableTools"}
        return _renamed(given, lambda key: names.get(_bare(key), key))

    @field_validator("scenarios")
    @classmethod
    def _trimmed(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(name.strip() for name in names)

    @field_validator("api_key")
    @classmethod
    def _never_inline(cls, _key: object) -> None:
        raise ValueError("a profile holds no key. Name its variable in apiKeyEnv, or its file in apiKeyFile")


class _File(BaseModel):
    model_config = ConfigDict(extra="forbid")

    profiles: dict[str, _Entry] = {}
    users: dict[str, str] = {}

    @model_validator(mode="before")
    @classmethod
    def _either_layout(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            raise ValueError('must be an object, as in {"default": {"model": "openai:NAME"}}')
        given = _renamed(given, lambda key: _bare(key) if _bare(key) in cls.model_fields else key)
        if "profiles" in given:
            return given
        return {"users": given.pop("users", {}), "profiles": given}


class Profiles:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._path = settings.profiles_file
        file = read_file(self._path, _File) if self._path else _File()
        entries = {_folded(name): entry for name, entry in file.profiles.items()}
        if len(entries) < len(file.profiles):
            raise SetupError(f"{self._path} has profiles whose names differ only in case. Rename one.")
        self._entries = {DEFAULT_PROFILE: _Entry()} | entries
        self._pinned = {user.strip(): _folded(name) for user, name in file.users.items()}
        named = [*file.users.values(), *(entry.fallback for entry in entries.values() if entry.fallback)]
        if unknown := [name for name in named if _folded(name) not in self._entries]:
            raise SetupError(f"{self._path} names the profile {unknown[0]!r}, but does not define it.")
        self.by_name = {name: self._profile(entry) for name, entry in self._entries.items()}

    def select(self, user: str, node_id: str | None) -> Profile:
        """A user who is pinned to a profile gets it, whatever the request names."""
        name = self._pinned.get(user) or (node_id if self._path else None) or ""
        if not (profile := self.by_name.get(_folded(name) or DEFAULT_PROFILE)):
            raise Failure("unknown_profile", "model.unknown_profile", name=name)
        if user not in self._settings.shared_users:
            return profile
        # Strangers take turns at such a user, so nothing may pass from one conversation to another,
        # and they have only the rights that the operator has given that user by name.
        is_trusted = user in self._pinned or user in self._settings.approvers
        return replace(profile, conversation_only=True, visitor=not is_trusted)

    def specs(self) -> set[ModelSpec]:
        return {
            spec for profile in self.by_name.values() for spec in (profile.model, profile.fallback) if spec
        }

    def _profile(self, entry: _Entry) -> Profile:
        settings, model, fallback = self._settings, self._spec(entry), None
        own_model = bool(entry.model or entry.provider)
        if entry.fallback:
            fallback = self._spec(self._entries[_folded(entry.fallback)])
        # A profile that names its own server may do so to keep its prompts there.
        elif settings.fallback_model and not own_model and not entry.base_url:
            provider, name = _split(settings.fallback_model)
            keyless = entry.model_copy(update={"api_key_env": None, "api_key_file": None})
            fallback = self._connect(provider, name, entry if provider == model.provider else keyless)
        return Profile(
            model=model,
            fallback=fallback,
            tool_calls=entry.tool_calls or ("native" if own_model else settings.model_tool_calls),
            prompt_tokens=entry.prompt_tokens or settings.prompt_tokens,
            memory=entry.enable_memory,
            tools=entry.enable_tools,
            scenarios=entry.scenarios,
            conversation_only=entry.recall == "conversation",
        )

    def _spec(self, entry: _Entry) -> ModelSpec:
        if not entry.provider:
            return self._connect(*_split(entry.model or self._default_model()), entry)
        provider = provider_name(entry.provider)
        if not (model := entry.model or DEFAULT_MODELS.get(provider)):
            raise SetupError(f"{self._path} names the provider {provider!r} without a model. Add one.")
        return self._connect(provider, model.removeprefix(f"{provider}:"), entry)

    def _connect(self, provider: str, model: str, entry: _Entry) -> ModelSpec:
        settings = self._settings
        # The provider's key never goes to a server that a profile names.
        shared = None if entry.base_url else settings.provider_key(provider)
        key = self._key(entry) or (shared.get_secret_value() if shared else None)
        base_url = entry.base_url or stand_in(settings, provider)
        temperature = settings.temperature if entry.temperature is None else entry.temperature
        return ModelSpec(provider, model, base_url, key, temperature, entry.max_tokens or settings.max_tokens)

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

    def _key(self, entry: _Entry) -> str | None:
        if entry.api_key_env:
            if not (key := (variable(entry.api_key_env) or "").strip()):
                raise SetupError(f"{self._path} names a variable in apiKeyEnv that is not set.")
            return key
        if entry.api_key_file and self._path:
            path = self._path.parent / entry.api_key_file.expanduser()
            try:
                key = path.read_text("utf-8-sig").strip()
            except (OSError, ValueError):
                raise SetupError(f"{self._path} names the key file {path}, which cannot be read.") from None
            if not key:
                raise SetupError(f"{self._path} names the key file {path}, which is empty.")
            return key
        return None


def _split(name: str) -> tuple[str, str]:
    provider, _, model = name.partition(":")
    if not model.strip():
        raise SetupError(
            f"Write the model {name!r} as provider:model, with one of {', '.join(DEFAULT_MODELS)}."
        )
    return provider_name(provider), model.strip()


def _folded(name: str) -> str:
    return name.strip().lower()


def _bare(name: str) -> str:
    return _folded(name).replace("_", "").replace("-", "")


def _renamed(given: dict[str, Any], name_of: Callable[[str], str]) -> dict[str, Any]:
    """Also trims text, and takes null and empty text for absent."""
    renamed = {}
    for key, value in given.items():
        value = value.strip() if isinstance(value, str) else value
        if name_of(key) in renamed:
            raise ValueError(f"{name_of(key)} is given twice")
        if value is not None and value != "":
            renamed[name_of(key)] = value
    return renamed
