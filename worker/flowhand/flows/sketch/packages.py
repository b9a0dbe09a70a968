"""The packages that users most often lack, so that one can be named without guessing."""

import re

from flowhand.errors import Failure
from flowhand.flows.findings import quote
from flowhand.flows.graph import Graph
from flowhand.flows.near_names import by_nearness, near
from flowhand.flows.palette import Palette

# Only such a name goes into a command for the user to run.
_NPM_NAME = re.compile(r"(?=.{1,60}$)(@[a-z0-9][\w.-]*/)?[a-z0-9][\w.-]*", re.ASCII)
_DASHBOARD = "@flowfuse/node-red-dashboard"
# Each package's node types. The first that fits counts, so a dashboard's add-ons come before it.
_TYPES = {
    "node-red-contrib-home-assistant-websocket": (
        "server(-events|-state-changed)?|api-(call-service|current-state|get-history|render-template)"
        "|(poll|trigger)-state|ha-.+|home.?assistant.*"
    ),
    f"{_DASHBOARD}-2-ui-chat": "ui-chat",
    f"{_DASHBOARD}-2-ui-iframe": "ui-iframe",
    f"{_DASHBOARD}-2-ui-led": "ui-led",
    _DASHBOARD: "ui-.+",
    "node-red-contrib-web-worldmap": "(ui_)?worldmap.*",
    "node-red-contrib-ui-led": "ui_led",
    "node-red-node-ui-list": "ui_list",
    "node-red-node-ui-table": "ui_table",
    "node-red-dashboard": "ui_.+",
    "node-red-contrib-uibuilder": "uibuilder|uib-.+",
    "node-red-contrib-iiot-opcua": "opcua-iiot-.+",
    "node-red-contrib-cip-ethernet-ip": "eth-ip .+",
    "node-red-contrib-knx-ultimate": "knxultimate.*",
    "node-red-contrib-ccu": "ccu-.+",
    "node-red-contrib-zigbee2mqtt": "zigbee2mqtt-.+",
    "node-red-contrib-homekit-bridged": "homekit-.+",
    "node-red-node-serialport": "serial-port",
    "node-red-node-mysql": "mysqldatabase",
    "node-red-node-sqlite": "sqlitedb",
    "node-red-contrib-postgresql": "postgresql(config)?",
    "node-red-node-mongodb": "mongodb( in| out)?",
    "node-red-contrib-cron-plus": "cronplus",
    "node-red-contrib-bigtimer": "bigtimer",
    "node-red-contrib-eztimer": "eztimer",
    "node-red-contrib-schedex": "schedex",
    "node-red-contrib-stoptimer": "stoptimer",
    "node-red-contrib-simpletime": "simpletime",
    "node-red-contrib-time-range-switch": "time-range-switch",
    "node-red-contrib-moment": "moment|humanizer",
    "node-red-contrib-sun-position": (
        "position-config|(sun|moon)-position|time-(inject|comp|span)|within-time-switch|rdg-delay-until"
        "|blind-control|clock-timer"
    ),
    "node-red-contrib-buffer-parser": "buffer-(parser|maker)",
    "node-red-node-openweathermap": "openweathermap( in)?",
    "node-red-node-base64": "base64",
    "node-red-node-ping": "ping",
    "node-red-node-random": "random",
    "node-red-node-smooth": "smooth",
}
# By a word that is in the package's node types and in a request for them.
_WORDS = {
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
    "ui(?=[-_])|gauge": _DASHBOARD,
}


def package_of(kind: str) -> str | None:
    """The package with this node type, or with the one that a made-up name stands for."""
    exact = (package for package, types in _TYPES.items() if re.fullmatch(types, kind.strip(), re.IGNORECASE))
    return next(exact, None) or next(iter(_mentioned(kind)), None)


def listed_package(kind: str, palette: Palette, export: Graph) -> str | None:
    """From 4.1 on, an export lists the packages that it needs. This is the likeliest of those missing."""
    lists = (node.get("modules") for node in export.nodes if node.get("type") == "global-config")
    listed = {name for each in lists if isinstance(each, dict) for name in each if _NPM_NAME.fullmatch(name)}
    return next(iter(by_nearness(kind, sorted(listed - {each.module for each in palette}))), None)


def remedy(kind: str, palette: Palette, export: Graph | None = None) -> tuple[str, dict[str, str]]:
    """For a type that is not installed: the ending of a message's key, and the values that it adds."""
    package = package_of(kind) or (export and listed_package(kind, palette, export))
    if package and all(each.module != package for each in palette):
        return ".known", {"package": package}
    if nearest := near(kind, palette.types)[:3]:
        return ".near", {"nearest": ", ".join(nearest)}
    return "", {}


def not_installed(kind: str, palette: Palette) -> Failure:
    case, values = remedy(kind, palette)
    return Failure("invalid_flow", f"building.not_installed{case}", type=quote(kind), **values)


def missing_packages(request: str, palette: Palette) -> list[str]:
    """Those that the request speaks of, when no installed type does that job."""
    installed = _mentioned("\n".join(palette.types))
    return [package for package in _mentioned(request) if package not in installed]


def _mentioned(words: str) -> list[str]:
    return [
        package
        for word, package in _WORDS.items()
        if re.search(rf"(?<![a-z0-9/])(?:{word})(?![a-z0-9/])", words, re.IGNORECASE)
    ]
