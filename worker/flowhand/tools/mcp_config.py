"""Which MCP servers to use: the usual `mcpServers` file, and `MCP_SERVER_PATH`."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from flowhand.errors import SetupError
from flowhand.protocol.wire import Incoming
from flowhand.redaction import Redactor
from flowhand.settings import Settings, variable
from flowhand.userjson import read_file

_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^${}]*))?\}")
_SECRET_NAME = re.compile(
    r"token|secret|passw|credential|cookie|authorization|(?:key|pass|pwd|auth|[_-]pat)$", re.I
)
_OPAQUE_VALUE = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+=-]{20,}")
_INTERPRETERS = {".js": "node", ".mjs": "node", ".cjs": "node", ".py": sys.executable}


def _as_text(value: object) -> object:
    """People write `"PORT": 1880` and `"DEBUG": true`."""
    return str(value).lower() if isinstance(value, int | float) else value


Text = Annotated[str, BeforeValidator(_as_text)]


class ServerConfig(Incoming):
    type: str = ""
    command: str = ""
    args: tuple[Text, ...] = ()
    env: dict[str, Text] = Field({}, repr=False)
    cwd: str = ""
    url: str = Field("", repr=False)
    headers: dict[str, Text] = Field({}, repr=False)
    disabled: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.disabled:
            return self
        if bool(self.command.strip()) == bool(self.url.strip()):
            raise ValueError('give either "command" or "url"')
        if self.type.strip().lower() == "sse":
            raise ValueError("the old SSE transport is not supported. Use the server's streamable HTTP URL")
        return self


class ServersFile(Incoming):
    mcp_servers: dict[str, ServerConfig]

    @model_validator(mode="before")
    @classmethod
    def _from_vs_code(cls, given: Any) -> Any:
        return (
            {"mcpServers": given["servers"]} | given
            if isinstance(given, dict) and "servers" in given
            else given
        )


def load(settings: Settings, redactor: Redactor) -> dict[str, ServerConfig]:
    """The servers by name, with variables filled in. The redactor learns their secrets."""
    if not settings.mcp_tools_enabled:
        return {}
    servers = {}
    if path := settings.mcp_config:
        for name, config in read_file(path, ServersFile).mcp_servers.items():
            if not config.disabled:
                servers[name.strip()] = filled = _filled(config, path, name)
                for secret in _secrets(config, filled):
                    redactor.add(secret)
    if program := settings.mcp_server_path:
        if program.stem in servers:
            raise SetupError(f"MCP_SERVER_PATH and {path} both name a server {program.stem}. Rename one.")
        servers[program.stem] = _program(program.absolute())
    return servers


def _program(path: Path) -> ServerConfig:
    interpreter = _INTERPRETERS.get(path.suffix.lower())
    return (
        ServerConfig(command=interpreter, args=(str(path),))
        if interpreter
        else ServerConfig(command=str(path))
    )


def _filled(config: ServerConfig, path: Path, server: str) -> ServerConfig:
    def value(found: re.Match[str]) -> str:
        if (text := variable(found[1]) or found[2]) is None:
            raise SetupError(f"{path}: the server {server} needs the variable {found[1]}. Set it.")
        return text

    def fill(text: str) -> str:
        return _VARIABLE.sub(value, text)

    headers = {name.strip(): fill(text).strip() for name, text in config.headers.items()}
    for name, text in headers.items():
        if not (text.isascii() and text.isprintable()):
            raise SetupError(
                f"{path}: the header {name} of the server {server} has a line break or a stray character."
            )
    update = {
        "command": fill(config.command).strip(),
        "args": tuple(map(fill, config.args)),
        "env": {name: fill(text) for name, text in config.env.items()},
        "cwd": config.cwd and str(path.parent / Path(fill(config.cwd)).expanduser()),
        "url": fill(config.url).strip(),
        "headers": headers,
    }
    return config.model_copy(update=update)


def _secrets(written: ServerConfig, filled: ServerConfig) -> Iterator[str]:
    """Not every value: `NODE_ENV=production` must not blank out the word in every answer."""
    texts = (written.url, *written.args, *written.env.values(), *written.headers.values())
    variables = {found[1]: variable(found[1]) or "" for text in texts for found in _VARIABLE.finditer(text)}
    for name, value in (*filled.env.items(), *filled.headers.items(), *variables.items()):
        if value and (_SECRET_NAME.search(name) or _OPAQUE_VALUE.fullmatch(value)):
            yield re.sub(r"(?i)^(?:bearer|basic|token) +", "", value)
