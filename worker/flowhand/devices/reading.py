"""One message of a device, as it is kept."""

import codecs
import re
from dataclasses import dataclass
from typing import Any, Literal, cast

import orjson

from flowhand.redaction import Redactor

# A longer payload is only described.
WHOLE_BYTES = 4000

_START_CHARS = 120
_DEEPEST = 32
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")

_LONG_INTEGER = re.compile(r"(?:^|[\s:,\[])-?\d{20}")

Kind = Literal["text", "long", "binary"]


@dataclass(frozen=True, slots=True)
class Reading:
    # When it arrived, by Redis's clock. That says nothing of when a retained one was published.
    ms: int
    kind: Kind
    size: int
    # Masked. Only the start of a long payload, and nothing of a binary one.
    text: str

    @classmethod
    def load(cls, stored: bytes) -> "Reading":
        ms, kind, size, text = stored.decode().split(" ", 3)
        return cls(int(ms), cast(Kind, kind), int(size), text)

    @property
    def content(self) -> tuple[Kind, int, str]:
        return self.kind, self.size, self.text

    @property
    def value(self) -> Any:
        """As an `mqtt in` node would pass it on: parsed if it is JSON."""
        if self.text.count("{") + self.text.count("[") > _DEEPEST and _depth(self.text) > _DEEPEST:
            return self.text
        try:
            parsed = orjson.loads(self.text)
        except orjson.JSONDecodeError:
            return self.text
        # A serial number of twenty digits would be rounded.
        return self.text if _LONG_INTEGER.search(self.text) else parsed

    def shown(self) -> dict[str, Any]:
        if self.kind == "text":
            return {"value": self.value}
        return {"payload": self.kind, "bytes": self.size} | ({"start": self.text} if self.text else {})


def content_of(topic: str, head: bytes, size: int, redactor: Redactor) -> str:
    """What is stored after the time. `head` is the payload's first `WHOLE_BYTES`."""
    is_whole = size == len(head)
    try:
        text = codecs.getincrementaldecoder("utf-8-sig")().decode(head, is_whole)
    except UnicodeDecodeError:
        text = "\0"
    if _CONTROL.search(text):
        return f"binary {size} "
    if is_whole:
        return f"text {size} {redactor.under(topic, text)}"
    # Cut after masking, which would not know half a secret.
    return f"long {size} {redactor.under(topic, text[: 8 * _START_CHARS])[:_START_CHARS]}"


def _depth(text: str) -> int:
    depth = deepest = 0
    for bracket in re.findall(r"[][{}]", text):
        depth += 1 if bracket in "[{" else -1
        deepest = max(deepest, depth)
    return deepest
