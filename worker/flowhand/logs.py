"""Logging: readable on a terminal, JSON lines anywhere else, and masked in both."""

import logging
import sys
import traceback
from functools import lru_cache

import structlog
from structlog.typing import EventDict, Processor, WrappedLogger

from flowhand.redaction import Redactor

_SHORT = 80


def configure_logs(level: str, redactor: Redactor) -> None:
    # Most values are a line's fixed words, or a conversation's name.
    recurring = lru_cache(256)(lambda text, _revision: redactor.text(text))

    def mask(_logger: WrappedLogger, _method: str, event: EventDict) -> EventDict:
        return dict(event) | {
            key: recurring(value, redactor.revision) if len(value) <= _SHORT else redactor.text(value)
            for key, value in event.items()
            if isinstance(value, str)
        }

    threshold = logging.getLevelNamesMapping()[level.upper()]
    processors: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        _trace_without_text,
        mask,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.dev.ConsoleRenderer() if sys.stderr.isatty() else structlog.processors.JSONRenderer(),
    ]
    structlog.configure(
        processors,
        wrapper_class=structlog.make_filtering_bound_logger(threshold),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
        cache_logger_on_first_use=True,
    )
    # Below warnings, the libraries log payloads and headers.
    handler = logging.StreamHandler()
    handler.setFormatter(structlog.stdlib.ProcessorFormatter(processors=[_drop_record, *processors]))
    logging.basicConfig(level=max(threshold, logging.WARNING), handlers=[handler], force=True)


def _drop_record(_logger: WrappedLogger, _method: str, event: EventDict) -> EventDict:
    return {key: value for key, value in event.items() if not key.startswith("_")}


def _trace_without_text(_logger: WrappedLogger, _method: str, event: EventDict) -> EventDict:
    """An exception's own text may quote a user's message, so a log gets only its type and its frames."""
    given = event.pop("exc_info", None)
    error = given[1] if isinstance(given, tuple) else given if isinstance(given, BaseException) else None
    if given and (error := error or sys.exception()):
        event["exception"] = "".join([*traceback.format_tb(error.__traceback__), type(error).__qualname__])
    return event
