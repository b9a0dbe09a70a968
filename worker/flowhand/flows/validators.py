"""Asks a package's own validators which properties a new node cannot leave as they are.

This runs a stranger's code, so it does so in QuickJS, which has no I/O, with limits on time and memory.
"""

import json
import time
from contextlib import suppress
from pathlib import Path

# `quickjs` itself starts a thread when it is imported.
from _quickjs import Context, JSException  # type: ignore[import-not-found]

from flowhand.flows.definitions import scripts_of
from flowhand.flows.palette import NodeType
from flowhand.userjson import json_or_none

_EDITOR = Path(__file__).with_name("validators.js")
_SECONDS = 3.0
_MEMORY = 64 * 2**20


def rejected_defaults(kind: NodeType, html: str) -> list[str]:
    """`html` is that of `/nodes`. What cannot be told is left out. It blocks."""
    context = Context()
    context.set_memory_limit(_MEMORY)
    deadline = time.process_time() + _SECONDS

    def run(source: str) -> object:
        # A script that stumbles may have registered its type by then.
        with suppress(JSException, MemoryError, ValueError):
            if (left := deadline - time.process_time()) > 0:
                context.set_time_limit(left)
                return context.eval(source)
        return None

    for script in (_EDITOR.read_text("utf-8"), *scripts_of(kind.module, html)):
        run(script)
    node = json.dumps({**kind.defaults, "id": "new", "type": kind.name})
    answer = run(f"rejectedIn({json.dumps(node)})")
    rejected = json_or_none(answer) if isinstance(answer, str) else None
    return [name for name in kind.current if isinstance(rejected, list) and name in rejected]
