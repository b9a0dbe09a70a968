"""Requests to a model's server that a turn can do without, such as that for its list of models."""

from collections.abc import Mapping
from typing import Any

import aiohttp

from flowhand.llm.addresses import proxy_for

# The server gave no answer, so it is not known whether it has such a route.
SILENT = object()


async def side_request(
    session: aiohttp.ClientSession, url: str, headers: Mapping[str, str], seconds: float, body: object = None
) -> Any:
    """The JSON of the answer, None if it is a refusal or no JSON, or `SILENT`. With a `body` it is a POST."""
    try:
        async with session.request(
            "GET" if body is None else "POST",
            url,
            json=body,
            headers=headers,
            proxy=proxy_for(url),
            allow_redirects=False,
            timeout=aiohttp.ClientTimeout(seconds, sock_connect=session.timeout.sock_connect),
        ) as response:
            if response.status in (502, 503, 504):  # From a proxy, while the server behind it starts.
                return SILENT
            return await response.json(content_type=None) if response.status == 200 else None
    except (aiohttp.ClientError, TimeoutError):
        return SILENT
    except ValueError:
        return None
