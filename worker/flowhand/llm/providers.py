"""Makes a LangChain chat model for each provider."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib.metadata import entry_points
from typing import Any, cast
from urllib.parse import urlsplit

import aiohttp
from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import Runnable
from pydantic import SecretStr

from flowhand.default_models import DEFAULT_MODELS
from flowhand.errors import SetupError
from flowhand.llm.addresses import OWN_URLS, proxy_for, refuse_vertex
from flowhand.llm.compatible import CompatibleChat
from flowhand.llm.dialect import Dialect
from flowhand.llm.profiles import ModelSpec
from flowhand.typed.server_schema import is_strict
from flowhand.typed.subschemas import subschemas

CONNECT_SECONDS = 3

_COMPATIBLE = ("openai", "deepseek")
_NATIVE = ("anthropic", "google")


def build(spec: ModelSpec, session: aiohttp.ClientSession) -> BaseChatModel:
    if spec.provider in DEFAULT_MODELS and not spec.api_key and not spec.base_url:
        raise SetupError(f"The model {spec.model} needs a key. Set {spec.provider.upper()}_API_KEY.")
    if spec.provider in DEFAULT_MODELS and not all(" " <= char <= "~" for char in spec.api_key or ""):
        raise SetupError(f"The key of {spec.model} has a line break or a stray character. Copy it again.")
    if spec.provider in _COMPATIBLE:
        return _compatible(spec, session)
    if spec.provider in _NATIVE:
        return _native(spec)
    return _from_plugin(spec)


async def close(spec: ModelSpec, client: BaseChatModel) -> None:
    if spec.provider == "google":
        await cast(Any, client).aclose()
    elif spec.provider == "anthropic":
        await cast(Any, client)._async_client.close()


def with_tools(spec: ModelSpec, client: BaseChatModel, tools: Sequence[dict[str, Any]]) -> Runnable[Any, Any]:
    if spec.provider != "google":
        return client.bind_tools(tools)
    from google.genai.types import FunctionDeclaration, Tool

    # `bind_tools` writes Gemini's older dialect, in which a list of nodes becomes a list of strings.
    declarations = [
        FunctionDeclaration(
            name=each["name"], description=each.get("description"), parameters_json_schema=each["parameters"]
        )
        for each in (tool["function"] for tool in tools)
    ]
    return client.bind(tools=[Tool(function_declarations=declarations)])


def schema_options(spec: ModelSpec, schema: Mapping[str, Any]) -> dict[str, Any]:
    """What makes a provider keep its reply to a JSON Schema, as far as it can."""
    match spec.provider:
        case "openai":
            described = {"name": "reply", "schema": schema} | ({"strict": True} if is_strict(schema) else {})
            return {"response_format": {"type": "json_schema", "json_schema": described}}
        case "deepseek":
            return {"response_format": {"type": "json_object"}}
        case "google":
            return {"response_mime_type": "application/json", "response_json_schema": dict(schema)}
        case "anthropic" if not _has_open_object(schema):
            from anthropic import transform_schema

            try:
                return {
                    "output_config": {
                        "format": {"type": "json_schema", "schema": transform_schema(dict(schema))}
                    }
                }
            except (ValueError, TypeError):  # It has no way to say "any value".
                return {}
    return {}


def _has_open_object(schema: object) -> bool:
    """Anthropic allows no property that is not listed, so it would leave such an object empty."""
    parts = (part for _, part in subschemas(schema) if isinstance(part, dict))
    objects = (part for part in parts if "object" in part.get("type", ()))
    return any("properties" not in part or part.get("additionalProperties") for part in objects)


def endpoint(spec: ModelSpec, route: str, *, versioned: bool = True) -> str:
    """The address of a route beside the one for chat. If not `versioned`, it is not under /v1."""
    base = urlsplit(spec.base_url or OWN_URLS[spec.provider])
    path = base.path.rstrip("/").removesuffix("/chat/completions")
    route, _, query = route.partition("?")
    path = path if versioned and spec.provider in _COMPATIBLE else _root(path)
    return base._replace(path=path + route, query="&".join(filter(None, (base.query, query)))).geturl()


def headers_for(spec: ModelSpec) -> dict[str, str]:
    headers = {"Content-Type": "application/json"}
    base = urlsplit(spec.base_url or "")
    if spec.provider == "anthropic":
        return headers | {"x-api-key": spec.api_key or "none", "anthropic-version": "2023-06-01"}
    if spec.provider == "google":
        return headers | {"x-goog-api-key": spec.api_key or "none"}
    if spec.api_key and not (base.username or base.password):
        headers["Authorization"] = f"Bearer {spec.api_key}"
    return headers


def drop_temperature(spec: ModelSpec, client: BaseChatModel) -> bool:
    """For the providers with clients of their own. A `Dialect` does it for the others."""
    if spec.provider in _NATIVE:
        cast(Any, client).temperature = None
    return spec.provider in _NATIVE


def _compatible(spec: ModelSpec, session: aiohttp.ClientSession) -> BaseChatModel:
    url = endpoint(spec, "/chat/completions")
    # DeepSeek's models think unless told not to, which takes the time and the tokens meant for the answer.
    stops_thinking = spec.provider == "deepseek" and "reasoner" not in spec.model
    chat = CompatibleChat(
        model=spec.model,
        temperature=spec.temperature,
        max_completion_tokens=spec.max_tokens,
        model_kwargs={"thinking": {"type": "disabled"}} if stops_thinking else {},
        session=session,
        url=url,
        responses_url=endpoint(spec, "/responses"),
        headers=headers_for(spec),
        proxy=proxy_for(url),
        streaming=True,
        use_responses_api=False,
        # Given these, LangChain makes none of OpenAI's own clients, which would go unused.
        api_key=SecretStr("unused"),
        client=session,
        async_client=session,
    )
    # What LangChain knows of a model only saves the first refusals.
    efforts = cast(Any, chat.profile or {}).get("reasoning_effort_levels") or ()
    is_openai = bool(efforts) or (urlsplit(url).hostname or "").endswith((".openai.com", ".azure.com"))
    chat.dialect = Dialect(
        token_limit="max_completion_tokens" if is_openai else "max_tokens",
        reasoning="off" if "none" in efforts else "always" if efforts else "default",
    )
    return chat


def _native(spec: ModelSpec) -> BaseChatModel:
    """Each provider's SDK costs tens of MB, so only the one in use is imported."""
    client: Callable[..., BaseChatModel]
    options: dict[str, Any] = {
        "model": spec.model,
        "api_key": spec.api_key or "none",
        # Without an address, LangChain would look for a gateway in the environment.
        "base_url": _root(spec.base_url or OWN_URLS[spec.provider]),
        "temperature": spec.temperature,
        "max_tokens": spec.max_tokens,
    }
    # Flowhand retries by itself. Google counts the first try among them.
    if spec.provider == "google":
        from flowhand.llm.gemini import GeminiChat

        refuse_vertex()
        client = GeminiChat
        options |= {"max_retries": 1, "use_interactions_api": False}
    else:
        from anthropic import Timeout
        from langchain.chat_models import init_chat_model

        client = partial(init_chat_model, model_provider="anthropic")
        options |= {"max_retries": 0, "timeout": Timeout(None, connect=CONNECT_SECONDS)}
        # The turn has its own timeout, and on Python 3.11 this one can swallow a cancellation.
        options["stream_chunk_timeout"] = 0
    return client(**{name: value for name, value in options.items() if value is not None})


def _root(url: str) -> str:
    """These clients add the API's version themselves."""
    return url.rstrip("/").removesuffix("/v1").removesuffix("/v1beta")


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
