"""Makes a LangChain chat model for each provider."""

from importlib.metadata import entry_points
from typing import Any
from urllib.parse import urlsplit

import aiohttp
from langchain_core.language_models import BaseChatModel
from pydantic import SecretStr

from flowhand.errors import SetupError
from flowhand.llm.compatible import CompatibleChat
from flowhand.llm.profiles import ModelSpec
from flowhand.settings import DEFAULT_MODELS

_COMPATIBLE = {"openai": "https://api.openai.com/v1", "deepseek": "https://api.deepseek.com/v1"}
# LangChain's names for the providers that have clients of their own.
_NATIVE = {"anthropic": "anthropic", "google": "google_genai"}


def build(spec: ModelSpec, session: aiohttp.ClientSession) -> BaseChatModel:
    if spec.provider in DEFAULT_MODELS and not spec.api_key and not spec.base_url:
        raise SetupError(f"The model {spec.model} needs a key. Set {spec.provider.upper()}_API_KEY.")
    if spec.provider in _COMPATIBLE:
        return _compatible(spec, session)
    if spec.provider in _NATIVE:
        return _native(spec)
    return _from_plugin(spec)


def _compatible(spec: ModelSpec, session: aiohttp.ClientSession) -> BaseChatModel:
    base = urlsplit(spec.base_url or _COMPATIBLE[spec.provider])
    path = base.path.rstrip("/").removesuffix("/chat/completions")
    headers = {"Content-Type": "application/json"}
    if spec.api_key and not base.password:
        headers["Authorization"] = f"Bearer {spec.api_key}"
    return CompatibleChat(
        model=spec.model,
        temperature=spec.temperature,
        max_completion_tokens=spec.max_tokens,
        session=session,
        url=base._replace(path=f"{path}/chat/completions").geturl(),
        headers=headers,
        streaming=True,
        use_responses_api=False,
        # Given these, LangChain makes none of OpenAI's own clients, which would go unused.
        api_key=SecretStr("unused"),
        client=session,
        async_client=session,
    )


def _native(spec: ModelSpec) -> BaseChatModel:
    from langchain.chat_models import init_chat_model  # With the provider's SDK, it costs tens of MB.

    options: dict[str, Any] = {
        "api_key": spec.api_key or "none",
        "base_url": spec.base_url,
        "temperature": spec.temperature,
        "max_tokens": spec.max_tokens,
        # Flowhand retries by itself. Google counts the first try among them.
        "max_retries": 1 if spec.provider == "google" else 0,
    }
    given = {name: value for name, value in options.items() if value is not None}
    model: BaseChatModel = init_chat_model(spec.model, model_provider=_NATIVE[spec.provider], **given)
    return model


def _from_plugin(spec: ModelSpec) -> BaseChatModel:
    plugins = {plugin.name.lower(): plugin for plugin in entry_points(group="flowhand.providers")}
    if spec.provider not in plugins:
        raise SetupError(
            f"There is no provider {spec.provider!r}. Use one of {', '.join([*DEFAULT_MODELS, *plugins])}. "
            "Any OpenAI-compatible server, such as Ollama, is openai:NAME with FLOWHAND_MODEL_BASE_URL."
        )
    try:
        model = plugins[spec.provider].load()(spec)
    except Exception as error:
        raise SetupError(
            f"The provider {spec.provider!r} is broken: {error!r}. Repair its package."
        ) from error
    if not isinstance(model, BaseChatModel):
        raise SetupError(f"The provider {spec.provider!r} must return a LangChain chat model.")
    return model
