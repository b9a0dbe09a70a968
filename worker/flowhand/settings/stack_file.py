"""What a command takes from `stack.env`, which serves only the stack that wrote it."""

from collections.abc import Mapping
from urllib.parse import urlsplit

from flowhand.settings.fields import Settings, variable_name
from flowhand.urls import PORTS

STACK_FILE = "stack.env"

# A stack is known by its broker and its Redis. These variables name the ones that `up` did not start.
_OWN_SERVERS = {"mqtt_url": "STACK_OWN_BROKER", "redis_url": "STACK_OWN_REDIS"}
_NODE_RED_LOGIN = {"nodered_token", "nodered_username", "nodered_password"}
_MODEL_FIELDS = {
    "model",
    "model_base_url",
    "model_tool_calls",
    "temperature",
    "max_tokens",
    "prompt_tokens",
    "concurrency",
    "turn_timeout_seconds",
}


def stack_servers(own: Settings) -> dict[str, str]:
    """The variables by which `stack.env` says which of the user's own servers it was written for."""
    configured = own.model_fields_set
    return {name: _server(getattr(own, field)) for field, name in _OWN_SERVERS.items() if field in configured}


def from_stack(own: Settings, written: Mapping[str, str | None]) -> dict[str, str | None]:
    """The fields that the file fills in. With another broker or Redis than its own, there are none."""
    for field, name in _OWN_SERVERS.items():
        theirs = written.get(variable_name(field)) or written.get(name) or ""
        if field in own.model_fields_set and _server(getattr(own, field)) != _server(theirs):
            return {}
    # The local model's address and tuning must never be applied to a model that the user chose.
    skipped = own.model_fields_set | (_MODEL_FIELDS if own.has_model else set())
    if own.nodered_url and _server(own.nodered_url) != _server(written.get("FLOWHAND_NODERED_URL") or ""):
        skipped |= _NODE_RED_LOGIN
    names = {field: variable_name(field) for field in Settings.model_fields if field not in skipped}
    return {field: written[name] for field, name in names.items() if name in written}


def _server(url: str) -> str:
    """The URL without its login, in one spelling."""
    parts = urlsplit(url)
    host = (parts.hostname or "").replace("localhost", "127.0.0.1")
    address = f"[{host}]" if ":" in host else host
    port = parts.port or PORTS.get(parts.scheme, 0)
    return f"{parts.scheme}://{address}:{port}{parts.path.rstrip('/').removesuffix('/0')}"
