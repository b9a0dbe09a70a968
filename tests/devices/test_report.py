"""What a report concludes from the times of messages."""

import pytest

from flowhand.devices.devices import Found, Known
from flowhand.devices.reading import Reading
from flowhand.devices.records import Record, Watch
from flowhand.devices.report import entry, report


@pytest.mark.parametrize(
    ("now", "watched_since", "earlier_until", "is_overdue"),
    [(280, 0, 0, False), (400, 0, 0, True), (400, 390, 200, False), (400, 390, 380, True)],
)
def test_a_sensor_is_overdue_after_three_missed_messages_that_would_have_been_heard(
    locales, now, watched_since, earlier_until, is_overdue
):
    latest, *earlier = (Reading(seconds * 1000, "text", 2, "21") for seconds in (180, 120, 60))
    watch = Watch(now * 1000, now * 1000, watched_since * 1000, 0, "", b"", b"", (0, earlier_until * 1000))
    shown = entry(
        Known(Record("cellar/t", latest, None, earlier), []), watch, entities=0, history=False, query=""
    )
    notes = report(Found(watch, ["cellar/t"]), [shown], locales.english, 1000)["notes"]
    assert (shown["usualGapSeconds"], shown["ageSeconds"]) == (60, now - 180)
    assert (shown["overdue"], "cellar/t" in str(notes)) == (is_overdue, is_overdue)
