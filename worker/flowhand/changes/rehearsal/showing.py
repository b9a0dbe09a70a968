"""What a rehearsal adds to a proposal, and what a model is told of one that failed."""

from collections.abc import Mapping, Sequence
from typing import Any

from flowhand.changes.rehearsal.playing import Played
from flowhand.changes.rehearsal.rehearsed_tab import LISTENERS
from flowhand.changes.rehearsal.run_result import Record
from flowhand.changes.rehearsal.sent_showing import SentShowing, one_line, short_value
from flowhand.changes.rehearsal.timeline_showing import TimelineShowing
from flowhand.changes.rehearsal.timers import waits
from flowhand.changes.rehearsal.verdict import Trial, Trouble
from flowhand.flows.findings import brief, mention
from flowhand.flows.graph import home_of, id_of, subflow_of
from flowhand.flows.visible import visible
from flowhand.locales.locale import Locale
from flowhand.redaction import Redactor

_MOST_SENT = 3
_MOST_TROUBLES = 4
_MOST_TIMELINES = 3


class Showing(SentShowing):
    def __init__(self, trial: Trial, redactor: Redactor, locale: Locale) -> None:
        super().__init__(trial.tab, redactor, locale)
        self._trial, self.timelines = trial, TimelineShowing(trial.tab, redactor, locale)

    def failures(self, troubles: Sequence[Trouble], given_ids: Mapping[str, str]) -> str:
        """Under the ids that the flow's author knows."""
        return "\n".join(f"- {self._trouble(each, given_ids)}" for each in troubles[:_MOST_TROUBLES])

    def proposal(
        self, warnings: Sequence[Trouble], changed: set[str], played: Sequence[Played] = ()
    ) -> tuple[list[str], dict[str, Any]]:
        """Lines for the summary, and the event's `rehearsal`."""
        tab, records = self._tab, self._trial.records
        reached = {key for record in records for key in record.reached}
        lists = {
            "replaced": tab.with_role("replaced"),
            "guessed": [node for key, node in tab.nodes.items() if key in reached and tab.answers(key)],
            "refused": tab.with_role("refused"),
            "shortened": [node for node in tab.with_role("runs") if waits(node)],
            "unreached": [
                node
                for key, node in tab.nodes.items()
                if key not in reached
                and (home_of(node) == tab.tab_id or key in changed)
                and node.get("type") not in (*LISTENERS, "link in")
                and {tab.nodes[each].get("type") for each in tab.upstream([key])} != {"status"}
                and not (subflow_of(node) and reached & {*map(id_of, tab.graph.members(subflow_of(node)))})
            ],
        }
        if played:
            # The timeline shows all this, and a blueprint's scenarios need not take every branch.
            lists |= {"replaced": [], "guessed": [], "shortened": [], "unreached": []}
        # The start is worth a line only when something came of it.
        shown = [at for at, record in enumerate(records) if at or record.count or self._errors(0)]
        warned = [self._trouble(each, {}) for each in warnings]
        warned += [fault for each in played for fault in self.timelines.faults(each)][:_MOST_TROUBLES]
        told = sorted(played, key=lambda each: each.is_right)[:_MOST_TIMELINES]
        lines = [
            self._say("title" if len(records) > 1 or played else "no_input"),
            *self.timelines.lines([each for each in played if each in told]),
            *(self._line(at, records[at]) for at in shown),
            *(self._say(kind, list=", ".join(map(mention, nodes))) for kind, nodes in lists.items() if nodes),
            *(f"! {warning}" for warning in warned),
        ]
        lines = list(map(visible, lines))  # As in the summary, where the chat page looks for them.
        cases = [self._case(at, records[at]) for at in shown]
        # A reminder never comes to rest, and its timeline shows that it should not.
        is_cut_short = not played and any(record.unfinished for record in records)
        clean = not warned and not lists["refused"] and not is_cut_short
        fields: dict[str, Any] = {
            "status": "passed" if clean else "warned",
            "cases": cases,
            "warnings": warned,
        }
        fields |= {"timelines": list(map(self.timelines.data, played))} if played else {}
        return lines, fields | {"summary": "\n".join(lines)} | {
            kind: list(map(brief, nodes)) for kind, nodes in lists.items()
        }

    def _case(self, at: int, record: Record) -> dict[str, Any]:
        return {
            "given": self._given(at),
            "sent": [self._sent(each) for each in record.sent],
            "sentCount": record.count,
            "errors": [{"nodeId": key, "message": error} for key, error in self._errors(at).items()],
            "dropped": [key for key in record.dropped if key in self._tab.nodes],
            "unfinished": record.unfinished,
        }

    def _given(self, at: int) -> dict[str, Any]:
        if not at:
            return {"origin": "start"}
        case, records = self._trial.cases[at - 1], self._trial.records
        message = case.message or (records[at].given if at < len(records) else {})
        shown = {name: message[name] for name in ("topic", "payload") if message.get(name, "") != ""}
        if self._tab.nodes[case.source].get("type") == "http in":
            shown["url"] = message["req"]["url"]
        return {"nodeId": case.source, "origin": case.origin} | self._safe(shown)

    def _errors(self, at: int) -> dict[str, str]:
        errors = self._trial.result.errors[at] if at < len(self._trial.result.errors) else {}
        return self._safe({key: error for key, error in errors.items() if key in self._tab.nodes})

    def _line(self, at: int, record: Record) -> str:
        sent = [self._sent_words(self._sent(each)) for each in record.sent[:_MOST_SENT]]
        if more := record.count - len(sent):
            sent.append(self._locale.text("changes.summary.more", count=more))
        line = self._say(
            "sent" if sent else "sent_nothing", given=self._given_words(at), sent="; ".join(sent)
        )
        notes = [self._say("dropped", node=self._name(key)) for key in record.dropped[:_MOST_SENT]]
        return " ".join([line, *notes, *([self._say("unfinished")] if record.unfinished else [])])

    def _given_words(self, at: int) -> str:
        given = self._given(at)
        place = given.get("topic") if given["origin"] != "own" else None
        place = place or given.get("url") or self._name(given.get("nodeId", ""))
        payload = short_value(given.get("payload", ""))
        return self._say(f"given.{given['origin']}", place=one_line(str(place)), payload=payload)

    def _trouble(self, trouble: Trouble, given_ids: Mapping[str, str]) -> str:
        values = {name: one_line(self._redactor.text(value)) for name, value in trouble.values.items()}
        node, given = self._name(trouble.node_id, given_ids), self._given_words(trouble.at)
        return self._say(f"trouble.{trouble.kind}", node=node, given=given, **values)
