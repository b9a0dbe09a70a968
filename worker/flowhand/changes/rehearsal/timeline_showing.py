"""Timelines as they were played, in lines for a summary and as data."""

from collections.abc import Iterator, Sequence
from datetime import UTC, timedelta
from itertools import groupby
from typing import Any

from flowhand.changes.rehearsal.messages import parsed
from flowhand.changes.rehearsal.playing import Moment, Played
from flowhand.changes.rehearsal.run_result import Sent
from flowhand.changes.rehearsal.sent_showing import SentShowing, duration, one_line, short_value
from flowhand.flows.blueprints.timeline import Output

_MOST_ROWS = 8


class TimelineShowing(SentShowing):
    def lines(self, played: Sequence[Played]) -> list[str]:
        lines = []
        for each in played:
            rows = [
                row if (count := len([*same])) == 1 else f"{row} (×{count})"
                for row, same in groupby(self._rows(each))
            ]
            more = [self._locale.text("changes.summary.more", count=len(rows) - _MOST_ROWS)]
            heading = self._say(f"timeline.case.{each.timeline.case}")
            title = one_line(self._redactor.text(each.timeline.title))
            # A dash would mark a row as a node that is removed.
            lines += [" – ".join(filter(None, [title, heading])), *(f"• {row}" for row in rows[:_MOST_ROWS])]
            lines += more * (len(rows) > _MOST_ROWS)
        return lines

    def data(self, played: Played) -> dict[str, Any]:
        timeline = played.timeline
        return {
            "blueprint": timeline.blueprint,
            "name": timeline.name,
            "start": timeline.start.isoformat(),
            "passed": played.is_right,
            "events": [
                {
                    "seconds": round(each.seconds, 3),
                    "given": self._given(each),
                    "sent": list(map(self._sent, each.sent)),
                }
                for each in played.moments
            ],
        }

    def faults(self, played: Played) -> list[str]:
        """The errors, and the first beat that went otherwise than the scenario says."""
        faults = [
            self._say("timeline.error", node=self._name(key), error=one_line(self._redactor.text(error)))
            for key, error in played.errors.items()
        ]
        if wrong := next((each for each in played.moments if each.missing or each.unexpected), None):
            nothing = self._say("timeline.nothing")
            due = "; ".join(map(self._due_words, wrong.beat.outputs)) or nothing
            sent = "; ".join(
                f"{self._output_words(each)} ({self._time(played, each.after_seconds)})"
                for each in wrong.sent
            )
            given = f"{self._time(played, wrong.seconds)} {self._given_words(wrong)}".strip()
            faults.append(self._say("timeline.differs", given=given, due=due, sent=sent or nothing))
        return faults

    def _rows(self, played: Played) -> Iterator[str]:
        is_timed = played.timeline.is_dated or any(each.beat.seconds for each in played.moments)
        for moment in played.moments:
            by_time = groupby(moment.sent, lambda each: self._time(played, each.after_seconds))
            rows = [(time, list(sent)) for time, sent in by_time]
            # A wait in which nothing is sent shows in the next row's time.
            if not rows and (moment.beat.given or moment.beat.leeway or moment is played.moments[-1]):
                rows = [(self._time(played, moment.seconds), [])]
            for time, sent in rows:
                words = "; ".join(map(self._output_words, sent)) or self._say("timeline.nothing")
                is_answer = moment.beat.given and moment.beat.given.kind == "answer"
                parts = [f"{time}:" * is_timed, self._given_words(moment), "" if is_answer else f"→ {words}"]
                yield " ".join(filter(None, parts))

    def _time(self, played: Played, seconds: float) -> str:
        start = played.timeline.start
        if not played.timeline.is_dated:
            return duration(round(seconds, 2))
        moment = (start.astimezone(UTC) + timedelta(seconds=round(seconds))).astimezone(start.tzinfo)
        day = self._say("timeline.days").split()[moment.weekday() :][:1]
        return " ".join([*day, f"{moment:%Y-%m-%d %H:%M:%S}".removesuffix(":00")])

    def _given(self, moment: Moment) -> dict[str, Any] | None:
        if not (given := moment.beat.given):
            return None
        shown = {"topic" if given.kind == "mqtt" else "url": given.place, "payload": parsed(given.text)}
        return self._safe(
            shown
            | ({"retain": True} if given.retained else {})
            | ({"method": given.method} if given.method else {})
        )

    def _given_words(self, moment: Moment) -> str:
        if not (given := moment.beat.given) or not (shown := self._given(moment)):
            return ""
        place = f"{given.method} {self._place(shown.get('topic') or shown['url'])}".strip()
        kind = "retained" if given.retained else given.kind
        return self._say(f"timeline.{kind}", place=place, payload=short_value(shown["payload"]))

    def _output_words(self, sent: Sent) -> str:
        shown = self._sent(sent) | {"afterSeconds": 0}
        return self._sent_words(shown | {"url": "HTTP"} if sent.status_code else shown)

    def _due_words(self, due: Output) -> str:
        shown = self._safe({"topic": due.place or due.kind, "payload": due.message})
        return self._sent_words(shown | {"afterSeconds": 0})
