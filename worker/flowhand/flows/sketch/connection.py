"""Lets timers wait for the broker. An `mqtt out` drops what it gets while it is not connected."""

from flowhand.flows.export import Node
from flowhand.flows.sketch.kind import Setting
from flowhand.flows.sketch.scripts import script

AWAY = 'flow.get("broker_away_until") > Date.now()'


def needs_broker(setting: Setting) -> bool:
    return "publish" in setting.leads_to


def connection_watch(publisher: str) -> list[Node]:
    """A deploy can swallow the news of a connection, so that of its lack holds only until the next try."""
    code = """
        const seconds = { red: 20, yellow: 60 }[msg.status?.fill] ?? 0;
        flow.set("broker_away_until", seconds && Date.now() + seconds * 1000);"""
    about = "timers that are due wait while the broker is away."
    note = script(about, code, outputs=0, on_start='flow.set("broker_away_until", 0);')
    return [{"type": "status", "scope": [publisher], "role": "status"}, note | {"role": "connection"}]
