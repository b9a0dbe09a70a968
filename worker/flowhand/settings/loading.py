"""Reads the settings from the environment, then `.env`, then the file that `flowhand up` writes."""

import io
import os
from pathlib import Path
from typing import Any

from dotenv import dotenv_values
from dotenv.parser import parse_stream
from pydantic import ValidationError

from flowhand.errors import SetupError
from flowhand.settings.fields import Settings, holds_secret, variable_name
from flowhand.settings.misspelt import refuse_misspelt
from flowhand.settings.stack_file import STACK_FILE, from_stack

ENV_FILE = Path(".env")


def variable(name: str) -> str | None:
    """A variable that is no setting, such as the one in which a profile keeps its key."""
    return os.environ.get(name) or _read(ENV_FILE).get(name.upper())


def load_settings(data_dir: Path | None = None, *, stack: bool = True) -> Settings:
    """With `stack`, what is not configured comes from the servers that `flowhand up` started."""
    given: dict[str, Any] = {"data_dir": data_dir} if data_dir else {}
    variables = _variables()
    own = _validate(variables, given)
    refuse_misspelt(variables, own)
    lent = from_stack(own, _read(own.data_dir / STACK_FILE)) if stack else {}
    return _validate(variables, lent | given) if lent else own


def _variables() -> dict[str, str]:
    """Those of `.env` and the environment that are not empty, by their names in capitals."""
    given = [*_read(ENV_FILE).items(), *os.environ.items()]
    return {name.upper(): value.strip() for name, value in given if value and value.strip()}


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


def _from_files(given: dict[str, str]) -> dict[str, Any]:
    """The secrets and URLs that are given as `<VARIABLE>_FILE`, under the names that `Settings` takes."""
    found = {}
    for field, info in Settings.model_fields.items():
        name = variable_name(field)
        if not holds_secret(field) or not (path := given.get(f"{name}_FILE")):
            continue
        if given.get(name):
            raise SetupError(f"{name} and {name}_FILE are both set. Keep one.")
        # The path is never shown: it may be the secret itself, put in the wrong variable.
        title = f"The file that {name}_FILE names"
        if not (value := _text(Path(path), title).strip()):
            raise SetupError(f"{title} is empty.")
        found[name if info.validation_alias else field] = value
    return found


def _validate(variables: dict[str, str], values: dict[str, Any]) -> Settings:
    try:
        return Settings(_env_file=ENV_FILE, **(_from_files(variables) | values))
    except ValidationError as error:
        fault = error.errors()[0]
        name = str(fault["loc"][0])
        name = variable_name(name) if name in Settings.model_fields else name.upper()
        raise SetupError(f"{name}: {fault['msg'].removeprefix('Value error, ')}") from None
