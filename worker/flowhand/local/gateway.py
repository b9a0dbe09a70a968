"""Configures and starts the HTTP gateway."""

import os
import sys
from collections.abc import Mapping

from flowhand.gateway.logins import ANYONE
from flowhand.local.chat_flow import OWNER
from flowhand.local.children import LOOPBACK, Child, bare_environment, serve
from flowhand.local.data_folder import DataFolder
from flowhand.local.private_files import write_private
from flowhand.settings import Settings, variable, variable_name

TOKENS = "FLOWHAND_HTTP_TOKENS"
# All that a gateway reads. It faces the network, so it is handed no other secret.
FIELDS = (
    *(field for field in Settings.model_fields if field.startswith(("http_", "redis_"))),
    "key_prefix",
    "locales_dir",
    "log_level",
    "drain_seconds",
    "lease_seconds",
    "turn_timeout_seconds",
    "max_message_chars",
    "max_payload_bytes",
    "max_json_depth",
    "max_waiting",
    "max_user_queued_bytes",
    "max_pool_queued_bytes",
    "rate_limit",
    "call_rate_limit",
    "daily_tokens",
    "pool_daily_tokens",
)


def owners_token(data: DataFolder) -> str:
    return data.password("http-owner")


def sidebars_token(data: DataFolder) -> str:
    return data.password("http-sidebar")


def made_tokens(data: DataFolder) -> str:
    return f"{OWNER}={owners_token(data)},{ANYONE}={sidebars_token(data)}"


def all_tokens(own: Settings, data: DataFolder) -> dict[str, str]:
    """The variable that adds `up`'s tokens to the user's, as a file if theirs is: to set both is an error."""
    tokens = ",".join([*map("=".join, own.http_logins()), made_tokens(data)])
    if not variable(f"{TOKENS}_FILE"):
        return {TOKENS: tokens}
    write_private(file := data.folder("gateway") / "tokens", tokens)
    return {f"{TOKENS}_FILE": str(file)}


def start(own: Settings, data: DataFolder, host: str, variables: Mapping[str, str]) -> tuple[Child, int]:
    names = set(map(variable_name, FIELDS))
    environment = bare_environment() | {
        name.upper(): value
        for name, value in variables.items()
        if {name.upper(), name.upper().removesuffix("_FILE")} & names
    }
    environment |= {name: value for name, value in os.environ.items() if name.startswith("PYTHON")}
    command = [sys.executable, "-P", "-m", "flowhand", "serve", "--data-dir", str(data.path)]

    def on(port: int) -> Child:
        address = {"FLOWHAND_HTTP_HOST": host, "FLOWHAND_HTTP_PORT": str(port)}
        return Child("The gateway", command, data.log("gateway"), environment | address)

    is_chosen = "http_port" in own.model_fields_set
    return serve(on, own.http_port if is_chosen else data.port("gateway", own.http_port), host)


def local_url(host: str, port: int) -> str:
    """How this machine reaches a server that listens on `host`."""
    host = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host)
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"
