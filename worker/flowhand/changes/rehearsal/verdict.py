"""Tells a flow that is wrong from one that only lacked something on the scratch instance."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from flowhand.changes.rehearsal.cast import LISTENERS, Cast
from flowhand.changes.rehearsal.code_reads import Path
from flowhand.changes.rehearsal.examples import MISSING, Case, value_at
from flowhand.changes.rehearsal.reads import Reads
from flowhand.changes.rehearsal.take import Record, Take

# Context that other flows or earlier messages fill, the environment, and what a probe's message lacks.
_FROM_ELSEWHERE = re.compile(
    r'\b(global|flow|env)\s*\.\s*get\b|\bcontext\.(global|flow)\b|"(global|flow|env|cred)"[,}]|"\$\{'
    r"|\$(env|flowContext|globalContext)\b|\{\{\{?\s*(global|flow|env)\b|\blinkcall\b"
    r"|\bres\.|\breq\.(?!query|params|body|method|url)|userProperties|responseTopic|correlationData"
)
# The language's own errors. Nobody throws these on purpose.
_ACCIDENT = re.compile(r"(Type|Range|Syntax)Error\b")


@dataclass(frozen=True)
class Trouble:
    # The last part of a message's key.
    kind: str
    node_id: str
    # Which message caused it. 0 is the start.
    at: int
    # It is the flow's fault for certain.
    fails: bool
    values: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Trial:
    cast: Cast
    cases: Sequence[Case]
    reads: Mapping[str, Reads]
    # The nodes in which a secret was masked.
    masked: set[str]
    take: Take

    @property
    def records(self) -> list[Record]:
        return self.take.report.records[: len(self.cases) + 1] if self.take.report else []

    def troubles(self) -> list[Trouble]:
        last = min(len(self.take.errors) - 1, len(self.cases))
        if not (report := self.take.report):
            return [Trouble("halted", "", last, fails=True)]
        if report.endless:
            return [Trouble("endless", report.endless, last, fails=True)]
        found = [*self._floods(), *self._errors(), *self._flaws(), *self._misread(), *self._unanswered()]
        return sorted(found, key=lambda trouble: not trouble.fails)

    def _floods(self) -> Iterator[Trouble]:
        for at, record in enumerate(self.records):
            if record.flooded and record.flooded[0] in self.cast.nodes:
                flooded, count = record.flooded
                before = self.cast.upstream([flooded])
                # A long list that is split is no loop.
                loops = any(key in self.cast.upstream([key]) for key in before)
                loops |= bool(before & set(self.cast.of_type(*LISTENERS)))
                yield Trouble("circles" if loops else "flooded", flooded, at, loops, {"count": str(count)})
                return

    def _errors(self) -> Iterator[Trouble]:
        for key, texts in self._by_node(self.take.errors[: len(self.records)]).items():
            at = min(texts, key=lambda at: (not self._is_known(at), at))
            if any("Script execution timed out" in text for text in texts.values()):
                yield Trouble("endless", key, at, fails=True)
                continue
            unnamed = [at for at, text in texts.items() if text.startswith("ReferenceError")]
            accidents = [at for at, text in texts.items() if self._is_known(at) and _ACCIDENT.match(text)]
            at = (unnamed or accidents or [at])[0]
            fails = bool(unnamed) and key not in self.masked
            fails |= self._is_sure(key) and (bool(accidents) or 0 in texts or self._always(key, texts))
            yield Trouble("error", key, at, fails, {"error": texts[at]})

    def _flaws(self) -> Iterator[Trouble]:
        flaws = [
            {key: flaw for key, flaw in record.flaws.items() if not flaw or flaw not in self._given(at)}
            for at, record in enumerate(self.records)
        ]
        for key, found in self._by_node(flaws).items():
            at = min(found, key=lambda at: (not self._is_known(at), at))
            before = json.dumps([self.cast.nodes[each] for each in self.cast.upstream([key])])
            # A text may well say "undefined" on purpose.
            meant = bool(found[at]) and re.search(rf"[\"'`][^\"'`;]*{re.escape(found[at])}", before)
            fails = not meant and self._is_sure(key) and self._always(key, found)
            yield Trouble("garbage" if found[at] else "no_topic", key, at, fails, {"value": found[at]})

    def _misread(self) -> Iterator[Trouble]:
        """A switch that looks for what no known message has raises no error. It just lets nothing through."""
        for source, reads in self.reads.items():
            known = {
                at: case.message
                for at, case in enumerate(self.cases[: len(self.records) - 1], 1)
                if case.source == source and case.origin in ("real", "example")
            }
            silent = not any(self.records[at].count for at in known)
            for path, (switch, numeric) in reads.compared.items() if known else ():
                values = [value_at(message, path) for message in known.values()]
                sure = reads.understood and self._is_sure(switch)
                shown = {"path": ".".join(map(str, ("msg", *path)))}
                if path[0] == "payload" and all(value is MISSING for value in values):
                    mistaken = any(_is_elsewhere(path, message) for message in known.values())
                    yield Trouble("missing", switch, max(known), sure and silent and mistaken, shown)
                elif numeric and all(isinstance(value, dict) for value in values):
                    yield Trouble("no_number", switch, max(known), sure, shown)

    def _unanswered(self) -> Iterator[Trouble]:
        responders = set(self.cast.of_type("http response"))
        for source in self.cast.of_type("http in"):
            for at, (case, record) in enumerate(zip(self.cases, self.records[1:], strict=False), 1):
                if case.source == source and not responders & set(record.reached):
                    yield Trouble("unanswered", source, at, fails=False)
                    break

    def _by_node(self, found: Sequence[Mapping[str, str]]) -> dict[str, dict[int, str]]:
        by_node: dict[str, dict[int, str]] = {}
        for at, texts in enumerate(found):
            for key in filter(self.cast.nodes.__contains__, texts):
                by_node.setdefault(key, {})[at] = texts[key]
        return by_node

    def _given(self, at: int) -> str:
        return json.dumps([self.records[at].given, self.cases[at - 1].message]) if at else ""

    def _is_known(self, at: int) -> bool:
        return at == 0 or self.cases[at - 1].origin != "guess"

    def _always(self, key: str, failed: Mapping[int, str]) -> bool:
        """It failed on every message that came to it. Guesses count only where nothing better came."""
        came = [at for at, record in enumerate(self.records) if key in record.reached or at in failed]
        if not (judged := [at for at in came if self._is_known(at)]):
            judged = [at for at in came if self.reads[self.cases[at - 1].source].understood]
        return bool(judged) and all(at in failed for at in judged)

    def _is_sure(self, key: str) -> bool:
        """Nothing on the way to it needs what only production has."""
        cast, before = self.cast, self.cast.upstream([key])
        # Messages that would have met in production come one by one here.
        gathered = before & set(cast.of_type("join", "batch"))
        strange = (before & set(cast.sources)) - set(cast.of_type("inject", "mqtt in", "http in"))
        return not (gathered or strange or any(map(cast.answers, before))) and not any(
            each in self.masked or _FROM_ELSEWHERE.search(json.dumps(cast.nodes[each]))
            for each in {key, *before}
        )


def _is_elsewhere(path: Path, message: Any) -> bool:
    """The payload is a bare number, or has the field with a longer name or at another depth."""
    payload, name = message["payload"], str(path[-1]).casefold()
    return type(payload) in (int, float) or any(each.casefold().startswith(name) for each in _names(payload))


def _names(value: Any, depth: int = 0) -> Iterator[str]:
    for name, inner in value.items() if isinstance(value, dict) and depth < 5 else ():
        yield name
        yield from _names(inner, depth + 1)
