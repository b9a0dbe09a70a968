"""Every setting, with its default."""

import re
import ssl
from pathlib import Path
from typing import Annotated, Any, Literal, get_args
from urllib.parse import parse_qs, unquote, urlsplit

import platformdirs
from pydantic import Field, SecretStr, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from flowhand.default_models import DEFAULT_MODELS
from flowhand.errors import SetupError
from flowhand.settings.values import (
    AnyCase,
    Cap,
    Count,
    HttpUrl,
    MqttUrl,
    Names,
    Origins,
    RedisUrl,
    Seconds,
    ToolCalls,
    TopicFilters,
    TopicPrefix,
    UserPath,
    Users,
    Ways,
)


class Settings(BaseSettings):
    """`docs/reference/configuration.md` describes each field. `model_fields_set` names those configured."""

    model_config = SettingsConfigDict(
        env_prefix="FLOWHAND_",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
        frozen=True,
        hide_input_in_errors=True,
        protected_namespaces=(),
    )

    mqtt_url: MqttUrl = Field("mqtt://127.0.0.1:1883", repr=False)
    owner_mqtt_url: MqttUrl | None = Field(None, repr=False)
    devices_mqtt_url: MqttUrl | None = Field(None, repr=False)
    mqtt_version: Annotated[Literal["auto", "5", "3.1.1"], AnyCase] = "auto"
    mqtt_ca_file: UserPath | None = None
    mqtt_cert_file: UserPath | None = None
    mqtt_key_file: UserPath | None = None
    redis_url: RedisUrl = Field("redis://127.0.0.1:6379", repr=False)
    redis_ca_file: UserPath | None = None
    redis_cert_file: UserPath | None = None
    redis_key_file: UserPath | None = None
    topic_prefix: TopicPrefix = "flowhand"
    key_prefix: str = "flowhand"

    model: str | None = None
    model_base_url: HttpUrl | None = Field(None, repr=False)
    model_tool_calls: ToolCalls = "native"
    fallback_model: str | None = None
    local_model: Annotated[str, Field(pattern=r"^[\w.-]+/[\w.-]+$")] = "ibm-granite/granite-3.3-2b-instruct"
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    max_tokens: Count | None = None
    prompt_tokens: Count = 24_000
    profiles_file: UserPath | None = None
    shared_users: Users = ("dashboard",)
    embeddings: str = "local"
    embeddings_base_url: HttpUrl | None = Field(None, repr=False)
    openai_api_key: SecretStr | None = Field(None, validation_alias="OPENAI_API_KEY")
    anthropic_api_key: SecretStr | None = Field(None, validation_alias="ANTHROPIC_API_KEY")
    google_api_key: SecretStr | None = Field(None, validation_alias="GOOGLE_API_KEY")
    deepseek_api_key: SecretStr | None = Field(None, validation_alias="DEEPSEEK_API_KEY")

    nodered_url: HttpUrl | None = Field(None, repr=False)
    nodered_token: SecretStr | None = None
    nodered_username: str | None = None
    nodered_password: SecretStr | None = None

    tool_timeout_seconds: Seconds = 20
    tool_steps: Count = 6
    tool_parallel: Count = 4
    tool_cache_seconds: Annotated[float, Field(ge=0)] = 2
    tool_result_chars: Count = 64_000
    tool_debug: bool = Field(False, validation_alias="TOOL_DEBUG")
    mcp_config: UserPath | None = None
    mcp_allow: Names = ()
    mcp_tokens: SecretStr | None = None
    mcp_tools_enabled: bool = Field(True, validation_alias="MCP_TOOLS_ENABLED")
    mcp_server_path: UserPath | None = Field(None, validation_alias="MCP_SERVER_PATH")

    approvers: Users = ()
    approve_via: Ways = ("redis", "http")
    proposal_seconds: Annotated[float, Field(ge=1, le=86_400)] = 3600
    max_open_proposals: Annotated[int, Field(ge=1, le=500)] = 50
    deploy_watch_seconds: Annotated[float, Field(gt=0, le=60)] = 5
    rehearsal: bool | None = None
    rehearsal_url: HttpUrl | None = Field(None, repr=False)
    rehearsal_wait_seconds: Annotated[float, Field(gt=0, le=600)] = 30

    device_read: TopicFilters = ()
    device_write: TopicFilters = ()
    device_discovery: TopicFilters = (
        "homeassistant/+/+/config",
        "homeassistant/+/+/+/config",
        "+/bridge/devices",
        "+/+/bridge/devices",
    )
    device_max_topics: Count = 20_000

    locales_dir: UserPath | None = None
    blueprints_dir: UserPath | None = None
    memory_retention_days: Annotated[float, Field(ge=0)] = Field(30, validation_alias="MEMORY_RETENTION_DAYS")
    memory_db_path: UserPath | None = Field(None, validation_alias="MEMORY_DB_PATH")

    # With \w, which covers all of Unicode, this pattern would compile to 7 MB.
    worker_id: Annotated[str, Field(pattern=r"^[A-Za-z0-9_.-]{1,64}$")] | None = None
    concurrency: Count = 256
    call_concurrency: Count = 32
    lease_seconds: Seconds = 15
    turn_timeout_seconds: Seconds = 120
    drain_seconds: Annotated[float, Field(ge=0)] = 25

    max_message_chars: Count = 10_000
    max_payload_bytes: Count = 4 * 2**20
    max_json_depth: Annotated[int, Field(ge=4, le=128)] = 64
    max_waiting: Count = 100
    max_wait_seconds: Seconds = 900
    max_user_queued_bytes: Count = 32 * 2**20
    max_pool_queued_bytes: Count = 256 * 2**20
    rate_limit: Cap = 600
    call_rate_limit: Cap = 6000
    daily_tokens: Cap = 2_000_000
    pool_daily_tokens: Cap = 0

    http_host: str = "127.0.0.1"
    http_port: Annotated[int, Field(ge=1, le=65_535)] = 8780
    http_tokens: SecretStr | None = None
    http_origins: Origins = ()
    http_heartbeat_seconds: Seconds = 15
    http_max_open: Count = 500

    metrics_host: str = "127.0.0.1"
    metrics_port: Annotated[int, Field(ge=1, le=65_535)] | None = None
    log_level: Annotated[Literal["debug", "info", "warning", "error", "critical"], AnyCase] = "info"
    data_dir: UserPath = Field(default_factory=lambda: platformdirs.user_data_path("flowhand"))
    cache_dir: UserPath = Field(default_factory=lambda: platformdirs.user_cache_path("flowhand"))

    @model_validator(mode="before")
    @classmethod
    def _trim(cls, values: dict[str, Any]) -> dict[str, Any]:
        trimmed = {key: value.strip() if isinstance(value, str) else value for key, value in values.items()}
        # Kubernetes sets FLOWHAND_HTTP_PORT=tcp://... where a Service is named flowhand-http.
        linked = {key for key, value in trimmed.items() if key.endswith("_port") and "tcp://" in str(value)}
        return {key: value for key, value in trimmed.items() if value != "" and key not in linked}

    def provider_key(self, provider: str) -> SecretStr | None:
        key: SecretStr | None = getattr(self, f"{provider}_api_key", None)
        return key

    @property
    def default_model(self) -> str | None:
        """`provider:model` for requests that name no profile."""
        if self.model or self.model_base_url:
            return self.model
        return next(
            (f"{name}:{id_}" for name, id_ in DEFAULT_MODELS.items() if self.provider_key(name)), None
        )

    @property
    def has_model(self) -> bool:
        return bool(self.default_model or self.model_base_url or self.profiles_file)

    @property
    def blueprints_folder(self) -> Path:
        return self.blueprints_dir or self.data_dir / "blueprints"

    @property
    def rehearses(self) -> bool:
        return bool(self.rehearsal_url) if self.rehearsal is None else self.rehearsal

    @property
    def wants_sandbox(self) -> bool:
        """Under `flowhand up`, which turns rehearsal on where the sandbox holds."""
        return self.rehearsal is not False and not self.rehearsal_url

    def tls_context(self, server: Literal["mqtt", "redis"]) -> ssl.SSLContext:
        fields = [f"{server}_{file}_file" for file in ("ca", "cert", "key")]
        authority, certificate, key = (getattr(self, field) for field in fields)
        try:
            context = ssl.create_default_context(cafile=authority)
            if certificate:
                context.load_cert_chain(certificate, key)
        except OSError as error:
            names = "{}, {} and {}".format(*map(variable_name, fields))
            raise SetupError(
                f"The TLS files cannot be used ({error.strerror}). {names} must name readable PEM files."
            ) from None
        return context

    def http_logins(self) -> list[tuple[str, str]]:
        """Each user and token as written. A file may have a pair on each line."""
        return _logins(self.http_tokens)

    def mcp_logins(self) -> list[tuple[str, str]]:
        return _logins(self.mcp_tokens)

    def secrets(self) -> set[str]:
        """The secret values among the settings, to be masked wherever they turn up."""
        values = [value for _, value in self]
        found = {value.get_secret_value() for value in values if isinstance(value, SecretStr)}
        found |= {token for _, token in (*self.http_logins(), *self.mcp_logins()) if token}
        urls = [value for name, value in self if name.endswith("_url") and value]
        passwords = [password for url in urls if (password := urlsplit(url).password)]
        passwords += parse_qs(urlsplit(self.redis_url).query).get("password", [])
        return found | {*passwords, *map(unquote, passwords)}


def variable_name(field: str) -> str:
    alias = Settings.model_fields[field].validation_alias
    return alias if isinstance(alias, str) else f"FLOWHAND_{field.upper()}"


def holds_secret(field: str) -> bool:
    """Such a setting may also be given as `<VARIABLE>_FILE`."""
    kind = Settings.model_fields[field].annotation
    return field.endswith("_url") or SecretStr in (kind, *get_args(kind))


def _logins(tokens: SecretStr | None) -> list[tuple[str, str]]:
    text = tokens.get_secret_value() if tokens else ""
    pairs = [pair.partition("=") for pair in re.split(r"[,\r\n]", text) if pair.strip()]
    return [(user.strip(), token.strip()) for user, _, token in pairs]
