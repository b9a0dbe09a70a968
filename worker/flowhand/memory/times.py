"""The times of messages and notes. They are stored as text, and compared as moments."""

import re
from contextlib import suppress
from datetime import UTC, datetime

_BEFORE_OFFSET = re.compile(r" ?(?:UTC|GMT)(?=[+-])| (?=[+-])")


def read_time(text: str) -> float | None:
    """Seconds since 1970, from ISO 8601 or a count of seconds or milliseconds. A time with no zone is UTC."""
    text = text.strip().upper()
    with suppress(ValueError, OverflowError, OSError):
        if text.replace(".", "", 1).isdigit():
            moment = datetime.fromtimestamp(number / 1000 if (number := float(text)) > 1e11 else number, UTC)
        else:
            moment = datetime.fromisoformat(_BEFORE_OFFSET.sub("", re.sub(r" ?(?:UTC|GMT)$", "Z", text)))
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).timestamp()
    return None


def moment_of(timestamp: str) -> float:
    """To sort and compare by. A stored time that cannot be read is older than any other."""
    return read_time(timestamp) or 0
