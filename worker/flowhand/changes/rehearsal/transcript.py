"""Makes a run's result from the errors and warnings that a scratch Node-RED tells of."""

import json

from flowhand.changes.rehearsal.run_result import Report, RunResult
from flowhand.nodered.notices import NodeError


class Transcript:
    def __init__(self, reporter: str) -> None:
        self.result = RunResult()
        self._reporter = reporter
        self._pieces: list[str] = []

    def add(self, notice: NodeError) -> None:
        """The last one brings the report. One that cannot be read raises `ValueError` or `RecursionError`."""
        if notice.node_id != self._reporter:
            if not notice.warning:
                self.result.errors[-1].setdefault(notice.alias or notice.node_id, notice.text)
        elif notice.text.startswith("case "):
            self.result.errors.append({})
        elif notice.text.startswith("piece "):
            self._pieces.append(notice.text.removeprefix("piece "))
        else:
            self.result.report = Report.model_validate(json.loads("".join(self._pieces)))
