"""Flows for 60 requests that users have made in forums and issue trackers. All entries are model-written.

An entry has its `row`, a `title`, and `steps` for `build-flow` or `automations` for `use-blueprint`.
`missing` says what it leaves undone. `lacks` names a package without which it cannot be compiled.
`uses` and `play` are a `Script`, in the topics of `stand_ins.py`.
"""

from pathlib import Path

import yaml

from flowhand.flows.blueprints.collection import Blueprints
from flowhand.flows.blueprints.filling import Automation, steps_of
from flowhand.flows.sketch.steps import Sketch
from tests.eval.task import ZONE

_FILES = Path(__file__).parent.glob("*.yaml")
ENTRIES = {entry["row"]: entry for file in _FILES for entry in yaml.safe_load(file.read_text())}
_BERLIN = {"latitude": 52.52, "longitude": 13.4}


def sketch_of(entry):
    automations = [Automation(**each) for each in entry.get("automations", ())]
    steps = entry.get("steps") or steps_of(automations, Blueprints())
    return Sketch(label=entry["title"], steps=steps, zone=ZONE.key, place=_BERLIN)
