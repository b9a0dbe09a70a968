"""Tells a flow that is wrong from one that only lacked something on the scratch instance."""

import json
import re
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from flowhand.changes.rehearsal.code_reads import Path
from flowhand.changes.rehearsal.examples import Case
from flowhand.changes.rehearsal.guesses import MISSING, value_at
from flowhand.changes.rehearsal.reads import Reads
from flowhand.changes.rehearsal.rehearsed_tab import LISTENERS, RehearsedTab
from flowhand.changes.rehearsal.run_result import Record, RunResult
from flowhand.flows.graph import text
from flowhand.flows.mqtt import has_wildcard

# Context that other flows or earlier messages fill, the environment, and what a probe's message lacks.
_FROM_ELSEWHERE = re.compile(
    r'\b(global|flow|env)\s*\.\s*get\b|\bcontext\.(global|flow)\b|"(global|flow|env|cred)"[,}]|"\$\{'
    r"|\$(env|flowContext|globalContext)\b|\{\{\{?\s*(global|flow|env)\b|\blinkcall\b"
    r"|\bres\.|\breq\.(?!query|params|body|method|url)|userProperties|responseTopic|correlationData"
)
# The language's own errors.
_SLIP = re.compile(r"(Type|Range|Syntax)Error\b")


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
    tab: RehearsedTab
    cases: Sequence[Case]
    reads: Mapping[str, Reads]
    # The nodes in which a secret was masked.
    masked: set[str]
    result: RunResult
    # The topics of examples that no input listens to.
    unheard: Sequence[str] = ()

    @property
    def records(self) -> list[Record]:
        return self.result.report.records[: len(self.cases) + 1] if self.result.report else []

    def troubles(self) -> list[Trouble]:
        last = min(len(self.result.errors) - 1, len(self.cases))
        if not (report := self.result.report):
            return [Trouble("halted", "", last, fails=True)]
        if report.endless:
            return [Trouble("endless", report.endless, last, fails=True)]
        found = [*self._floods(), *self._errors(), *self._flaws(), *self._misread(), *self._unanswered()]
        found += [Trouble("unheard", "", 0, False, {"place": place}) for place in self.unheard]
        has_outputs = any(
            role != "runs" and key not in self.tab.sources for key, role in self.tab.roles.items()
        )
        if not found and has_outputs and self.cases and not any(record.count for record in self.records):
            found.append(Trouble("silent", "", 0, fails=False))
        return sorted(found, key=lambda trouble: not trouble.fails)

    def _floods(self) -> Iterator[Trouble]:
        for at, record in enumerate(self.records):
            if record.flooded and record.flooded[0] in self.tab.nodes:
                flooded, count = record.flooded
                before = self.tab.upstream([flooded])
                # A long list that is split is no loop.
                loops = any(key in self.tab.upstream([key]) for key in before)
                loops |= bool(before & set(self.tab.of_type(*LISTENERS)))
                yield Trouble("circles" if loops else "flooded", flooded, at, loops, {"count": str(count)})
                return

    def _errors(self) -> Iterator[Trouble]:
        for key, texts in self._by_node(self.result.errors[: len(self.records)]).items():
            at, code = (
                min(texts, key=lambda at: (not self._is_known(at), at)),
                text(self.tab.nodes[key], "func"),
            )
            if any("Script execution timed out" in error for error in texts.values()):
                yield Trouble("endless", key, at, fails=True)
                continue
            unnamed = [at for at, error in texts.items() if error.startswith("ReferenceError")]
            slips = [
                at for at, error in texts.items() if (kind := _SLIP.match(error)) and kind[0] not in code
            ]
            proven = [at for at in slips if self._is_known(at)]
            # `node.error` is also how a flow that works raises an alarm.
            thrown = [at for at in texts if at in slips or key not in self.records[at].raised]
            fails = bool(unnamed) and key not in self.masked
            fails |= self._is_sure(key) and (bool(proven) or 0 in thrown or self._always(key, thrown))
            yield Trouble("error", key, at := (unnamed or proven or [at])[0], fails, {"error": texts[at]})

    def _flaws(self) -> Iterator[Trouble]:
        flaws = [
            {key: flaw for key, flaw in record.flaws.items() if flaw not in self._given(at)}
            for at, record in enumerate(self.records)
        ]
        for key, found in self._by_node(flaws).items():
            flaw = found[at := min(found, key=lambda at: (not self._is_known(at), at))]
            fails = self._is_sure(key) and self._always(key, found)
            before = [self.tab.nodes[each] for each in self.tab.upstream([key])]
            if flaw in ("no_topic", "no_request"):
                asked = flaw == "no_topic" or any(node.get("type") == "http in" for node in before)
                yield Trouble(flaw, key, at, fails and asked)
                continue
            # A text may say "undefined" on purpose, and a node's own context fills with time.
            excuse = re.compile(rf"[\"'`][^\"'`;]*{re.escape(flaw)}|\bcontext\.get\b")
            values = (json.dumps(value) for node in before for name, value in node.items() if name != "func")
            excused = any(map(excuse.search, (*values, *(text(node, "func") for node in before))))
            excused &= not flaw.startswith(("{{", "msg."))
            yield Trouble("garbage", key, at, fails and not excused, {"value": flaw})

    def _misread(self) -> Iterator[Trouble]:
        """Most nodes raise no error when they look for what is not there. They just let nothing through."""
        for source, reads in self.reads.items():
            for (key, path), numeric in reads.readers.items():
                known = {
                    at: case.message
                    for at, (case, record) in enumerate(zip(self.cases, self.records[1:], strict=False), 1)
                    if case.source == source and case.origin in ("real", "example") and key in record.reached
                }
                if not known or path[0] != "payload":
                    continue
                values, kind = [value_at(each, path) for each in known.values()], self.tab.nodes[key]["type"]
                # Code may have a fallback, and a wildcard brings messages that are meant to be ignored.
                sure = kind != "function" and reads.understood and self._is_sure(key)
                sure &= not has_wildcard(self.tab.filter_of(self.tab.nodes[source]))
                shown = {"path": ".".join(map(str, ("msg", *path)))}
                if all(value is MISSING for value in values):
                    mistaken = any(_is_elsewhere(path, message) for message in known.values())
                    idle = kind != "switch" or not any(self.records[at].count for at in known)
                    if mistaken or kind != "function":
                        yield Trouble("missing", key, max(known), sure and idle and mistaken, shown)
                elif numeric and all(isinstance(value, dict) for value in values):
                    yield Trouble("no_number", key, max(known), sure, shown)

    def _unanswered(self) -> Iterator[Trouble]:
        responders = set(self.tab.of_type("http response"))
        for source in self.tab.of_type("http in"):
            for at, (case, record) in enumerate(zip(self.cases, self.records[1:], strict=False), 1):
                if case.source == source and not responders & set(record.reached):
                    yield Trouble("unanswered", source, at, fails=False)
                    break

    def _by_node(self, found: Sequence[Mapping[str, str]]) -> dict[str, dict[int, str]]:
        by_node: dict[str, dict[int, str]] = {}
        for at, texts in enumerate(found):
            for key in filter(self.tab.nodes.__contains__, texts):
                by_node.setdefault(key, {})[at] = texts[key]
        return by_node

    def _given(self, at: int) -> str:
        return json.dumps([self.records[at].given, self.cases[at - 1].message]) if at else ""

    def _is_known(self, at: int) -> bool:
        return at == 0 or self.cases[at - 1].origin != "guess"

    def _always(self, key: str, failed: Container[int]) -> bool:
        """It failed on every message that came to it. Guesses count only where nothing better came."""
        came = [at for at, record in enumerate(self.records) if key in record.reached or at in failed]
        if not (judged := [at for at in came if self._is_known(at)]):
            judged = [at for at in came if self.reads[self.cases[at - 1].source].understood]
        return bool(judged) and all(at in failed for at in judged)

    def _is_sure(self, key: str) -> bool:
        """Nothing on the way to it needs what only production has."""
        tab, before = self.tab, self.tab.upstream([key])
        # Messages that would have met in production come one by one here.
        gathered = before & set(tab.of_type("join", "batch"))
        strange = (before & set(tab.sources)) - set(tab.of_type("inject", "mqtt in", "http in"))
        return not (gathered or strange or any(map(tab.answers, before))) and not any(
            each in self.masked or _FROM_ELSEWHERE.search(json.dumps(tab.nodes[each]))
            for each in {key, *before}
        )


def _is_elsewhere(path: Path, message: Any) -> bool:
    """The payload is a bare number, or has the field spelt out or at another depth.

    `battery_low` and `batteryLow` are not `battery` spelt out.
    """
    payload, spelt_out = message["payload"], re.compile(f"(?i:{re.escape(str(path[-1]))})[a-z]*")
    return type(payload) in (int, float) or any(map(spelt_out.fullmatch, _names(payload)))


def _names(value: Any, depth: int = 0) -> Iterator[str]:
    for name, inner in value.items() if isinstance(value, dict) and depth < 5 else ():
        yield name
        yield from _names(inner, depth + 1)
