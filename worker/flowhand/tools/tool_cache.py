"""Results of tools that only read, kept for a moment."""

import hashlib
import json
import time
from typing import Any

from flowhand.tools.tool import ToolContext

MAX_ENTRIES = 128


def cache_key(tool: str, arguments: dict[str, Any], context: ToolContext) -> bytes:
    """Covers all that a tool can see but `flow_data`: a call that has it is never cached."""
    caller = (str(context.conversation), context.locale.tag, context.conversation_only)
    seen = (tool, arguments, caller, context.flow_id, context.node_ids, context.room)
    return hashlib.sha256(json.dumps(seen, sort_keys=True).encode()).digest()


class ToolCache:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._entries: dict[bytes, tuple[float, str]] = {}

    def get(self, key: bytes) -> str | None:
        expires, text = self._entries.get(key, (0, None))
        return text if time.monotonic() < expires else None

    def put(self, key: bytes, text: str) -> None:
        self._entries.pop(key, None)
        self._entries[key] = (time.monotonic() + self._seconds, text)
        if len(self._entries) > MAX_ENTRIES:
            del self._entries[next(iter(self._entries))]
