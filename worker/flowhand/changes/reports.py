"""Puts what was seen of a deploy into lines that may be stored and shown."""

import re
from collections.abc import Iterable
from itertools import islice

from flowhand.changes.proposal import Line
from flowhand.changes.watch import Sighting
from flowhand.errors import Failure
from flowhand.flows.findings import mention
from flowhand.flows.graph import Graph
from flowhand.flows.key_settings import clip
from flowhand.nodered.notices import NodeError
from flowhand.redaction import Redactor

DOWN = Line.of("changes.cause.down")
UNANSWERED = Line.of("changes.status.unanswered")

_MOST = 5
# Stock nodes send the key of a status, such as `node-red:common.status.connecting`, for the editor to word.
_CATALOGUE_KEY = re.compile(r"^(?:[\w@/-]+:)?[\w-]+\.status\.([\w-]+)$")


class Reporter:
    def __init__(self, redactor: Redactor, graph: Graph) -> None:
        self._redactor, self._graph = redactor, graph

    def causes(self, sighting: Sighting) -> list[Line]:
        """The reasons to roll back."""
        lines = [DOWN] if sighting.down else []
        if state := sighting.stopped:
            cause = " ".join((state.error or state.state, *state.missing_types, *state.missing_modules))
            lines.append(Line.of("changes.cause.not_started", cause=self._shown(cause)))
        return lines + self._errors("changes.cause.error", sighting.faults.values())

    def remarks(self, sighting: Sighting) -> list[Line]:
        lines = self._errors("changes.remark.error", sighting.others.values())
        # A node that is removed says "disconnected" as it closes.
        for key in islice((key for key in sighting.unwell if key in self._graph.by_id), _MOST):
            words = _CATALOGUE_KEY.sub(r"\1", sighting.unwell[key].text)
            node = self._mention(self._graph.by_id[key])
            lines.append(Line.of("changes.remark.status", node=node, text=self._shown(words)))
        return lines + ([Line.of("changes.remark.partial")] if sighting.partial else [])

    def refusal(self, failure: Failure) -> Line:
        return Line.of(failure.key, **{name: self._shown(str(each)) for name, each in failure.values.items()})

    def _errors(self, key: str, errors: Iterable[NodeError]) -> list[Line]:
        lines = []
        for error in islice(errors, _MOST):
            told = {"id": error.node_id, "type": error.type or "Node-RED", "name": error.name}
            node = self._graph.by_id.get(error.alias or error.node_id, told)
            lines.append(Line.of(key, node=self._mention(node), text=self._shown(error.text)))
        return lines

    def _mention(self, node: dict[str, object]) -> str:
        named = {name: node[name] for name in ("id", "type", "name", "label") if name in node}
        return self._shown(mention(self._redactor.json(named)))

    def _shown(self, text: str) -> str:
        return clip(" ".join(self._redactor.text(text[:4000]).split()), 300).encode(errors="replace").decode()
