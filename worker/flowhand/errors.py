"""The two kinds of failure: one that a user is told of, and one that an operator must fix."""

from typing import Literal

ErrorCode = Literal[
    "invalid_request",
    "too_large",
    "rate_limited",
    "forbidden",
    "not_found",
    "conflict",
    "invalid_flow",
    "invalid_answer",
    "unknown_profile",
    "model_auth",
    "model_unavailable",
    "tool_failed",
    "timeout",
    "gave_up",
    "unavailable",
]


class Failure(Exception):
    """Ends a request, a call or a tool.

    It holds a message key and its values, not a sentence: only the edge knows the user's language.
    """

    def __init__(self, code: ErrorCode, key: str, /, **values: object) -> None:
        super().__init__(f"{code}: {key}")
        self.code: ErrorCode = code
        self.key = key
        self.values = values


class SetupError(Exception):
    """Stops a command. Its text is one line that names the cause and the remedy."""
