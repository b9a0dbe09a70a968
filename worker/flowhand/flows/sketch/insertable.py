"""The steps that a guided model may insert into a flow, with the few properties that it fills in."""

from typing import Literal

_CONDITION, _DURATION = ("field", "is", "value"), ("amount", "unit")
FILTERS = {
    "if": _CONDITION,
    "stays": (*_CONDITION, *_DURATION),
    "silent_for": _DURATION,
    "only_changes": (),
    "delay": _DURATION,
    "at_most_every": _DURATION,
    "take": ("field",),
    "convert": ("from", "to"),
    "compute": ("formula",),
    "count": (),
    "average": ("amount",),
    "code": ("code",),
}
OUTPUTS = {
    "publish": ("topic", "message"),
    "respond": ("message",),
    "request": ("method", "url", "message"),
    "debug": ("message",),
}
TAKES = FILTERS | OUTPUTS

Operator = Literal[">", ">=", "<", "<=", "==", "!=", "contains"]
