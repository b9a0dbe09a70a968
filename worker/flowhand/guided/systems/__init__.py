"""Reads the words for a register, a widget, a notification or a log as a connector's address."""

from collections.abc import Callable

from flowhand.guided.systems.dashboard import read_widget
from flowhand.guided.systems.logs import read_log
from flowhand.guided.systems.notify import read_notification
from flowhand.guided.systems.plc import read_modbus, read_opc_ua
from flowhand.guided.systems.said import Said

# Each gives None for words that are not of its system. It may raise `Question` and `Unfit`.
_READERS: list[Callable[[Said], str | None]] = [
    read_opc_ua,
    read_modbus,
    read_widget,
    read_log,
    read_notification,
]


def address_for(said: Said) -> str | None:
    return next(filter(None, (read(said) for read in _READERS)), None)
