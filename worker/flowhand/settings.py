"""Every setting, read from the environment, then `.env`, then the file that `flowhand up` writes."""

import io
import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal, get_args
from urllib.parse import parse_qs, unquote, urlsplit

import platformdirs
from dotenv import dotenv_values
from dotenv.parser import parse_stream
from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationError, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from flowhand.default_models import DEFAULT_MODELS
from flowhand.errors import SetupError

ENV_FILE = Path(".env")
STACK_FILE = "stack.env"


def _url(*schemes: str) -> AfterValidator:
    def check(url: str) -> str:
        try:  # These errors quote parts of the URL, which may be a password.
            parts = urlsplit(url)
            valid = parts.scheme in schemes and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        if not valid:
            raise ValueError(
                f"must look like {schemes[0]}://host:port ({', '.join(schemes)}), "
                "with any of / # ? @ in a password percent-encoded"
            )
        return parts.geturl()

    return AfterValidator(check)


def _split(value: object) -> object:
    return [item.strip() for item in value.split(",") if item.strip()] if isinstance(value, str) else value


def _lower(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


def _topic_prefix(prefix: str) -> str:
    if not (prefix := prefix.strip("/")) or prefix.startswith("$") or {"+", "#"} & set(prefix):
        raise ValueError("must be a topic with no wildcard and no leading $")
    return prefix


def _filters(written: tuple[str, ...]) -> tuple[str, ...]:
    """They may be in quotes, or a JSON list. A level that is only `*` is meant as a wildcard, and is none."""
    filters = tuple(filter(None, (each.strip(" \r\n[]\"'") for each in written)))
    level = r"(?:\+|(?!\*+(?:/|$))[^/+#\x00-\x1f\x7f-\x9f]*)"
    if wrong := next(
        (each for each in filters if not re.fullmatch(rf"(?:{level}/)*(?:{level}|#)", each)), None
    ):
        raise ValueError(
            f"{wrong!r} is no MQTT topic filter. + stands for one whole level, # for the rest, "
            "and commas separate filters"
        )
    return filters


def _origins(origins: tuple[str, ...]) -> tuple[str, ...]:
    """As browsers send them."""
    plain = [re.sub(r"^(http://.+):80$|^(https://.+):443$", r"\1\2", each.rstrip("/")) for each in origins]
    if not all(re.fullmatch(r"https?://[^\s/*?#@]+", origin) for origin in plain):
        raise ValueError("must list origins such as https://hmi.example.org:8443, with no path and no *")
    return tuple(plain)


def _logins(tokens: SecretStr | None) -> list[tuple[str, str]]:
    text = tokens.get_secret_value() if tokens else ""
    pairs = [pair.partition("=") for pair in re.split(r"[,\r\n]", text) if pair.strip()]
    return [(user.strip(), token.strip()) for user, _, token in pairs]


def _expand(path: Path) -> Path:
    try:
        return path.expanduser()
    except RuntimeError:
        raise ValueError("starts with ~ and the name of no user. Write ~/ for your home folder") from None


AnyCase = BeforeValidator(_lower)
Names = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split)]
TopicFilters = Annotated[Names, AfterValidator(_filters)]
MqttUrl = Annotated[str, _url("mqtt", "mqtts", "ws", "wss")]
HttpUrl = Annotated[str, _url("http", "https")]
UserPath = Annotated[Path, AfterValidator(_expand)]
Count = Annotated[int, Field(ge=1)]
Cap = Annotated[int, Field(ge=0)]
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Ways = Annotated[tuple[Literal["mqtt", "redis", "http"], ...], NoDecode, BeforeValidator(_split), AnyCase]
ToolCalls = Annotated[Literal["native", "guided", "off"], AnyCase]


class Settings(BaseSettings):
    """`docs/configuration.md` describes each field. `model_fields_set` tells which were configured."""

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
    redis_url: Annotated[str, _url("redis", "rediss")] = Field("redis://127.0.0.1:6379", repr=False)
    redis_ca_file: UserPath | None = None
    redis_cert_file: UserPath | None = None
    redis_key_file: UserPath | None = None
    topic_prefix: Annotated[str, AfterValidator(_topic_prefix)] = "flowhand"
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
    shared_users: Names = ("dashboard",)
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

    approvers: Names = ()
    approve_via: Ways = ("redis", "http")
    proposal_seconds: Annotated[float, Field(ge=1, le=86_400)] = 3600
    max_open_proposals: Annotated[int, Field(ge=1, le=500)] = 50
    deploy_watch_seconds: Annotated[float, Field(gt=0, le=60)] = 5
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
    http_origins: Annotated[Names, AnyCase, AfterValidator(_origins)] = ()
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
        return {key: value for key, value in trimmed.items() if value != ""}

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


def variable(name: str) -> str | None:
    """A variable that is no setting, such as the one in which a profile keeps its key."""
    return os.environ.get(name) or _read(ENV_FILE).get(name.upper())


def load_settings(data_dir: Path | None = None, *, stack: bool = True) -> Settings:
    """With `stack`, what is not configured comes from the servers that `flowhand up` started."""
    given: dict[str, Any] = {"data_dir": data_dir} if data_dir else {}
    own = _validate(given)
    if not stack or not (written := _read(own.data_dir / STACK_FILE)):
        return own
    # The local model's address and tuning must never be applied to a model that the user chose.
    skipped = own.model_fields_set | (_MODEL_FIELDS if own.has_model else set())
    if own.nodered_url:
        skipped |= {"nodered_token", "nodered_username", "nodered_password"}
    # Nor may the trust in the local broker's logins pass to a broker where anyone might be `owner`.
    if "mqtt_url" in skipped and written.get("FLOWHAND_MQTT_URL", own.mqtt_url) != own.mqtt_url:
        skipped |= {"approvers", "approve_via", "owner_mqtt_url", "devices_mqtt_url"}
    names = {field: variable_name(field) for field in Settings.model_fields if field not in skipped}
    return _validate({field: written[name] for field, name in names.items() if name in written} | given)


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


def _read(path: Path) -> dict[str, str | None]:
    """A file's variables, by their names in capitals."""
    if not path.exists() or path.is_dir():  # Some call their virtual environment `.env`.
        return {}
    text = _text(path, str(path))
    if broken := next((line.original for line in parse_stream(io.StringIO(text)) if line.error), None):
        number = broken.line + broken.string.removesuffix(broken.string.lstrip()).count("\n")
        raise SetupError(f"{path}, line {number}: write it as NAME=value, and close any quote.")
    return {name.upper(): value for name, value in dotenv_values(stream=io.StringIO(text)).items()}


def _text(path: Path, title: str) -> str:
    try:
        return path.expanduser().read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise SetupError(f"{title} is not UTF-8. Save it as UTF-8.") from None
    except OSError as error:
        raise SetupError(f"{title} cannot be read ({error.strerror}).") from None
    except RuntimeError:
        raise SetupError(f"{title} cannot be read (no such home folder).") from None


def _from_files() -> dict[str, Any]:
    """The secrets and URLs that are given as `<VARIABLE>_FILE`, under the names that `Settings` takes."""
    given = _read(ENV_FILE) | {name.upper(): value for name, value in os.environ.items() if value.strip()}
    found = {}
    for field, info in Settings.model_fields.items():
        name = variable_name(field)
        holds_secret = field.endswith("_url") or SecretStr in (info.annotation, *get_args(info.annotation))
        if not holds_secret or not (path := (given.get(f"{name}_FILE") or "").strip()):
            continue
        if given.get(name):
            raise SetupError(f"{name} and {name}_FILE are both set. Keep one.")
        # The path is never shown: it may be the secret itself, put in the wrong variable.
        title = f"The file that {name}_FILE names"
        if not (value := _text(Path(path), title).strip()):
            raise SetupError(f"{title} is empty.")
        found[name if info.validation_alias else field] = value
    return found


def _validate(values: dict[str, Any]) -> Settings:
    try:
        return Settings(_env_file=ENV_FILE, **(_from_files() | values))
    except ValidationError as error:
        fault = error.errors()[0]
        name = str(fault["loc"][0])
        name = variable_name(name) if name in Settings.model_fields else name.upper()
        raise SetupError(f"{name}: {fault['msg'].removeprefix('Value error, ')}") from None
