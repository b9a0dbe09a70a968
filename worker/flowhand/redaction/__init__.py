"""Masks secrets before they reach a model, an event, history or a log."""

from flowhand.redaction.redactor import Redactor
from flowhand.redaction.spans import PLACEHOLDER, has_placeholder

__all__ = ["PLACEHOLDER", "Redactor", "has_placeholder"]
