"""A JSON Schema's patterns are JavaScript's. To Python, `\\d`, `$` and `\\p{L}` mean something else."""

import json
from functools import cached_property
from typing import Any

_MEMORY_BYTES = 64 * 2**20
# Unicode mode refuses a needless escape such as `\-`, which people do write.
_PRELUDE = """
const compiled = (source) => { try { return new RegExp(source, "u") } catch { return new RegExp(source) } };
const valid = (source) => { try { return !!compiled(source) } catch { return false } };
"""


class Patterns:
    """For one thread only, as QuickJS is."""

    def is_valid(self, pattern: str) -> bool:
        return bool(self._context.eval(f"valid({json.dumps(pattern)})"))

    def search(self, pattern: str, text: str) -> bool:
        """It may never return, so the worker's own process must not call it."""
        return bool(self._context.eval(f"compiled({json.dumps(pattern)}).test({json.dumps(text)})"))

    @cached_property
    def _context(self) -> Any:
        from _quickjs import Context  # type: ignore[import-not-found]

        context = Context()
        context.set_memory_limit(_MEMORY_BYTES)
        context.eval(_PRELUDE)
        return context
