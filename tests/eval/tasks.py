"""Every task. Each third one is held out: its results are never used to tune prompts or code."""

from tests.eval.changing import EDITING, REPAIRING
from tests.eval.creating import CREATING

TASKS = {task.name: task for task in (*CREATING, *EDITING, *REPAIRING)}
