"""Where prompts go. Only the settings, a profile and the variables named here decide that."""

import ipaddress
import os
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import structlog
from pydantic import TypeAdapter, ValidationError

from flowhand.errors import SetupError
from flowhand.settings import HttpUrl, Settings, variable

log = structlog.get_logger()

OWN_URLS = {
    "openai": "https://api.openai.com/v1",
    "deepseek": "https://api.deepseek.com/v1",
    "anthropic": "https://api.anthropic.com",
    "google": "https://generativelanguage.googleapis.com",
}

# Whoever has set one of these expects that nothing goes to the provider itself.
URL_VARIABLES = {
    "openai": ("OPENAI_BASE_URL", "OPENAI_API_BASE"),
    "deepseek": ("DEEPSEEK_BASE_URL", "DEEPSEEK_API_BASE"),
    "anthropic": ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL"),
    "google": ("GOOGLE_GEMINI_BASE_URL",),
}

_ALIASES = {"gemini": "google", "google_genai": "google"}
_TRACING = [f"{prefix}_TRACING{version}" for prefix in ("LANGSMITH", "LANGCHAIN") for version in ("", "_V2")]


def stand_in(settings: Settings, provider: str) -> str | None:
    """FLOWHAND_MODEL_BASE_URL stands in for its provider everywhere: no prompt leaves by accident."""
    replaced = provider_name(settings.model.partition(":")[0]) if settings.model else "openai"
    if settings.model_base_url and provider == replaced:
        return settings.model_base_url
    return _from_environment(provider)


def provider_name(spelling: str) -> str:
    name = spelling.strip().lower()
    return _ALIASES.get(name, name)


def _from_environment(provider: str) -> str | None:
    for name in URL_VARIABLES.get(provider, ()):
        if url := (variable(name) or "").strip():
            try:
                return TypeAdapter[str](HttpUrl).validate_python(url)
            except ValidationError:
                raise SetupError(f"{name} must look like http://host:port/path, or be unset.") from None
    return None


def refuse_vertex() -> None:
    for name in ("GOOGLE_GENAI_USE_VERTEXAI", "GOOGLE_GENAI_USE_ENTERPRISE"):
        if (variable(name) or "").strip().lower() in ("true", "1", "yes"):
            raise SetupError(f"{name} is set, but the provider google is the Gemini API. Unset it.")


def stop_tracing() -> None:
    """Left over from another project, these would have LangChain upload every prompt and tool result."""
    for name in _TRACING:
        if os.environ.pop(name, "").lower() == "true":
            log.warning("prompts are not sent to LangSmith", ignored=name)


def proxy_for(url: str) -> str | None:
    """Asked once: aiohttp's `trust_env` asks on a thread for each request, and proxies this machine too."""
    parts = urlsplit(url)
    proxy = getproxies().get(parts.scheme)
    if not proxy or is_this_machine(parts.hostname or "") or proxy_bypass(parts.netloc.rpartition("@")[2]):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def is_this_machine(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
