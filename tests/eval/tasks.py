"""Every task, and the groups that they are in."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path

import yaml

from tests.eval.changing import EDITING, REPAIRING
from tests.eval.creating import CREATING
from tests.eval.held_out import HELD_OUT
from tests.eval.script import Script
from tests.eval.systems import ON_SYSTEMS
from tests.eval.task import ZONE, Task

_FOLDER = Path(__file__).with_name("requests")


def _read(path):
    for name, fields in yaml.load(path.read_text("utf-8"), yaml.CBaseLoader).items():
        if "script" in fields:
            fields["script"] = Script(fields.pop("uses"), fields["script"], fields.pop("before", ""))
        if "begins" in fields:
            fields["begins"] = datetime.fromisoformat(fields["begins"]).replace(tzinfo=ZONE)
        yield Task(name, language=path.stem, held_out=path.parent.name == "held-out", **fields)


EARLIER = {
    task.name: task
    for task in (*CREATING, *EDITING, *REPAIRING, *(replace(task, held_out=True) for task in HELD_OUT))
}
NEW = {task.name: task for path in sorted(_FOLDER.glob("*/*.yaml")) for task in _read(path)}
TASKS = NEW | EARLIER | ON_SYSTEMS


def labels(task):
    if task.case:
        return {task.name, task.kind, task.language, "systems"}
    split = "held-out" if task.held_out else "tuning"
    return {task.name, task.kind, task.language, split, "new" if task.name in NEW else "earlier"}


def chosen(only):
    """The named tasks, or all if none is named, that are in every named group."""
    names = set(only) & set(TASKS)
    return [
        task
        for task in TASKS.values()
        if (not names or task.name in names) and set(only) - names <= labels(task)
    ]
