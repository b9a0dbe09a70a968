"""Where the Admin API is, from a URL as people copy it."""

from dataclasses import dataclass, field
from typing import Self
from urllib.parse import unquote, urlsplit

from aiohttp import encode_basic_auth


@dataclass(frozen=True, slots=True)
class Address:
    # With the `httpAdminRoot`, and with no login, query, fragment or last slash: safe to show.
    root: str
    # The Authorization header for a proxy in front of Node-RED.
    basic: str | None = field(repr=False)

    @classmethod
    def parse(cls, url: str) -> Self:
        parts = urlsplit(url)
        root = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"
        if not parts.username:
            return cls(root, None)
        user, password = unquote(parts.username), unquote(parts.password or "")
        return cls(root, encode_basic_auth(user, password))
