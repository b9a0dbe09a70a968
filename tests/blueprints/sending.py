"""Plays events to a blueprint on a real Node-RED, from a Friday noon."""

from datetime import UTC, datetime

from flowhand.changes.rehearsal.playing import judged
from flowhand.changes.rehearsal.rehearsed_tab import RehearsedTab
from flowhand.changes.rehearsal.staging import stage
from flowhand.flows.blueprints.example import flow_of
from flowhand.flows.blueprints.filled import filled
from flowhand.flows.blueprints.timeline import Beat, Input, Timeline
from flowhand.flows.graph import Graph
from flowhand.flows.key_settings import as_text
from tests.blueprints.blanks import SHIPPED

FRIDAY_NOON = datetime(2025, 2, 7, 12, tzinfo=UTC)


async def assert_sends(sandbox, name, blanks, events, expected):
    def beat(event):
        if not isinstance(event, str):
            return Beat(seconds=event * 60)
        if event[0] == "/":
            return Beat(Input("http", *event.split(" ", 1), "POST"))
        return Beat(Input("mqtt", *event.removeprefix("!").split(" ", 1), retained=event[0] == "!"))

    nodes = flow_of(filled(SHIPPED[name], blanks), "UTC")
    tab, planned = (
        RehearsedTab(Graph(nodes), nodes[0]["id"]),
        [Timeline(name, "", FRIDAY_NOON, list(map(beat, events)))],
    )
    (played,) = judged(tab, planned, await sandbox.run(stage(tab, [], planned)))
    sent = [
        f"{each.beat} {each.to} {as_text(each.payload)}" for moment in played.moments for each in moment.sent
    ]
    assert (sorted(sent), played.errors, played.is_finished) == (sorted(expected), {}, True), sent
