"""Gives each tool one name that every provider accepts, and finds it by its other spellings."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import replace

from flowhand.tools.tool import Tool

_MAX_NAME_CHARS = 64


def fold(name: str) -> str:
    return name.strip().lower().replace("_", "-")


def portable(name: str) -> str:
    """The providers agree on ASCII letters, digits, `_` and `-`, 64 at most, and no leading digit or dash."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    if not re.match(r"[A-Za-z_]", plain):
        plain = f"_{plain}"
    if len(plain) <= _MAX_NAME_CHARS and name.isascii():
        return plain
    return _with_checksum(plain, name)


def portable_parameter(name: str) -> str:
    """Anthropic refuses a request for one parameter such as `$filter` or `page[size]`."""
    if re.fullmatch(rf"[A-Za-z0-9_.-]{{1,{_MAX_NAME_CHARS}}}", name):
        return name
    return _with_checksum(re.sub(r"[^A-Za-z0-9_.-]", "_", name), name)


def _with_checksum(plain: str, name: str) -> str:
    return f"{plain[: _MAX_NAME_CHARS - 9]}_{zlib.crc32(name.encode(errors='replace')):08x}"


class ToolNames:
    """The first to ask for a name keeps it, so that a later tool never shadows an earlier one."""

    def __init__(self) -> None:
        self.tools: dict[str, Tool] = {}
        self._exact: dict[str, Tool] = {}
        self._folded: dict[str, Tool] = {}

    def add(self, tool: Tool, other_names: Sequence[str] = ()) -> Tool | None:
        """The tool under the first of its names that is free, or None if none is."""
        spellings = [tool.name, *other_names]
        free = [name for name in map(portable, spellings) if fold(name) not in self._folded]
        if not free:
            return None
        named = self.tools[free[0]] = replace(tool, name=free[0])
        for spelling in (*free, *(name for name in spellings if portable(name) in free)):
            self._exact.setdefault(spelling, named)
            self._folded.setdefault(fold(spelling), named)
        return named

    def find(self, spelling: str) -> Tool | None:
        return self._exact.get(spelling) or self._folded.get(fold(spelling))
