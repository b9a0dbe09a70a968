"""Files that hold passwords."""

import io
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

from dotenv.parser import parse_stream


def write_private(path: Path, text: str) -> None:
    """Replace a file in one step. At no moment can another user read it."""
    path = path.resolve()
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=path.name) as folder:
        draft = Path(folder, path.name)
        draft.touch(0o600)
        with draft.open("wb") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)


def update_env_file(path: Path, values: Mapping[str, str]) -> None:
    text = path.read_bytes().decode("utf-8-sig") if path.exists() else ""
    write_private(path, with_variables(text, values))


def with_variables(text: str, values: Mapping[str, str]) -> str:
    """The text of a `.env` file with these values in it. Every other line stays as it is."""
    newline = "\r\n" if "\r\n" in text else "\n"
    missing = dict(values)
    result = ""
    for binding in parse_stream(io.StringIO(text, newline="")):
        name, original = (binding.key or "").upper(), binding.original.string
        if name in values:
            blank_lines = original.removesuffix(original.lstrip())
            result += f"{blank_lines}{name}={_quote(values[name])}{newline}"
            missing.pop(name, None)
        else:
            result += original
    if missing and result and not result.endswith("\n"):
        result += newline
    return result + "".join(f"{name}={_quote(value)}{newline}" for name, value in missing.items())


def _quote(value: str) -> str:
    if all(character.isalnum() or character in "_-.,:/@%+=" for character in value):
        return value
    # dotenv expands ${NAME} even inside single quotes. An unnamed variable's default gives a plain $.
    escaped = value.replace("\\", "\\\\").replace("'", "\\'").replace("${", "${:-$}{")
    return f"'{escaped}'"
