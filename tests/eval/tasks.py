"""Every task."""

from dataclasses import replace

from tests.eval.changing import EDITING, REPAIRING
from tests.eval.creating import CREATING
from tests.eval.held_out import HELD_OUT

TASKS = {
    task.name: task
    for task in (*CREATING, *EDITING, *REPAIRING, *(replace(task, held_out=True) for task in HELD_OUT))
}
