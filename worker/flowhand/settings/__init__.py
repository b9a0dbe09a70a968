"""Flowhand's configuration. `docs/reference/configuration.md` describes each setting."""

from flowhand.settings.fields import Settings, variable_name
from flowhand.settings.loading import ENV_FILE, load_settings, variable
from flowhand.settings.stack_file import STACK_FILE, stack_servers
from flowhand.settings.values import AnyCase, Count, HttpUrl, Names, ToolCalls

__all__ = [
    "ENV_FILE",
    "STACK_FILE",
    "AnyCase",
    "Count",
    "HttpUrl",
    "Names",
    "Settings",
    "ToolCalls",
    "load_settings",
    "stack_servers",
    "variable",
    "variable_name",
]
