"""Ids of users, sessions and requests."""

import math
import os
import re
from dataclasses import dataclass

RequestId = str | int | float

MAX_ID_CHARS = 128
DEFAULT_ID = "default"

# Separators and wildcards, then what MQTT forbids in a topic: controls, surrogates and non-characters.
# A broker drops the whole connection for one of these.
_NON_CHARACTERS = "".join(chr(plane << 16 | low) for plane in range(17) for low in (0xFFFE, 0xFFFF))
_FORBIDDEN = re.compile(f"[/+#\x00-\x1f\x7f-\x9f\ud800-\udfff\ufdd0-\ufdef{_NON_CHARACTERS}]")


def fits_topic_level(text: str) -> bool:
    return not _FORBIDDEN.search(text)


def is_id(value: object) -> bool:
    """Whether a JSON value may serve as an id. A number counts as its text."""
    if isinstance(value, bool) or not isinstance(value, RequestId):
        return False
    if isinstance(value, float):
        return math.isfinite(value)
    return 0 < len(text := str(value)) <= MAX_ID_CHARS and fits_topic_level(text)


def new_id() -> str:
    return os.urandom(16).hex()


@dataclass(frozen=True, slots=True)
class Conversation:
    user: str = DEFAULT_ID
    session: str = DEFAULT_ID

    def __str__(self) -> str:
        """Unambiguous, since no id holds a slash."""
        return f"{self.user}/{self.session}"
