"""The packages that users most often lack, so that one can be named without guessing."""

import re

from flowhand.flows.palette import Palette

# By a word that is in the package's node types and in a request for them.
_PACKAGES = {
    "telegram": "node-red-contrib-telegrambot",
    "e-?mail": "node-red-node-email",
    "pushover": "node-red-node-pushover",
    "modbus": "node-red-contrib-modbus",
    "opc[ -]?ua": "node-red-contrib-opcua",
    "s7": "node-red-contrib-s7",
    "serial (?:port|in|out|request)": "node-red-node-serialport",
    "influx(?:db)?": "node-red-contrib-influxdb",
    "sqlite": "node-red-node-sqlite",
    "mysql": "node-red-node-mysql",
    "gpio": "node-red-node-pi-gpio",
    "ui(?=[-_])|gauge": "@flowfuse/node-red-dashboard",
}


def package_of(words: str) -> str | None:
    return next(iter(_mentioned(words)), None)


def missing_packages(request: str, palette: Palette) -> list[str]:
    """Those that the request speaks of, when no installed type does that job."""
    installed = _mentioned("\n".join(palette.types))
    return [package for package in _mentioned(request) if package not in installed]


def _mentioned(words: str) -> list[str]:
    return [
        package
        for word, package in _PACKAGES.items()
        if re.search(rf"(?<![a-z0-9/])(?:{word})(?![a-z0-9/])", words, re.IGNORECASE)
    ]
