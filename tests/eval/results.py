"""Keeps each task's result in a file of its own, and counts them."""

import json
import statistics

from tests.eval.tasks import labels

OUTCOMES = ("right", "wrong", "asked", "declined")


class Results:
    def __init__(self, folder):
        self._folder = folder

    def get(self, task):
        path = self._path(task)
        return json.loads(path.read_text("utf-8")) if path.exists() else None

    def save(self, task, result):
        part = self._path(task).with_suffix(".part")
        part.parent.mkdir(parents=True, exist_ok=True)
        part.write_text(json.dumps(result, ensure_ascii=False, indent=1), "utf-8")
        part.replace(self._path(task))

    def open_log(self):
        self._folder.mkdir(parents=True, exist_ok=True)
        return (self._folder / "worker.log").open("w", encoding="utf-8")

    def table(self, tasks):
        """The outcomes of those that have run, and the median seconds to a proposal."""
        ran = [(labels(task) | {"all"}, result) for task in tasks if (result := self.get(task))]
        groups = (
            "all",
            "tuning",
            "held-out",
            "new",
            "earlier",
            "systems",
            *sorted({task.language for task in tasks}),
        )
        rows = [("", "run", *OUTCOMES, "median s")]
        for group in groups:
            if results := [result for among, result in ran if group in among]:
                rows.append((group, len(results), *_cells(results)))
        lines = [f"{name:<9}" + "".join(f"{cell:>11}" for cell in cells) for name, *cells in rows]
        broken = sum(result["broken"] for _, result in ran)
        return "\n".join([*lines, f"Not run: {len(tasks) - len(ran)}. Left Node-RED broken: {broken}."])

    def _path(self, task):
        return self._folder / ("held-out" if task.held_out else "tuning") / f"{task.name}.json"


def _cells(results):
    for outcome in OUTCOMES:
        count = sum(result["outcome"] == outcome for result in results)
        yield f"{count} ({count / len(results):.0%})"
    seconds = [result["secondsToProposal"] for result in results if "secondsToProposal" in result]
    yield f"{statistics.median(seconds):.1f}" if seconds else "-"
