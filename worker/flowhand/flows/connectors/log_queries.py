"""A question to a log, such as yesterday's total, and the nodes that answer it."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from flowhand.errors import Failure
from flowhand.flows.connectors.address import Address
from flowhand.flows.connectors.logs import PLAIN_FIELD, option
from flowhand.flows.connectors.polling import listed_option
from flowhand.flows.connectors.site import Site
from flowhand.flows.export import Node
from flowhand.flows.sketch.clock import calendar
from flowhand.flows.sketch.scripts import js, script

if TYPE_CHECKING:
    from flowhand.flows.words.phrasing import Say

OPTIONS = ("get", "period", "topic", "field")
STATISTICS = ("sum", "mean", "min", "max", "count", "last")
_MONTH = "Date.UTC(new Date(day).getUTCFullYear(), new Date(day).getUTCMonth() + {})"
_MONDAY = "day - ((new Date(day).getUTCDay() + 6) % 7 + {}) * DAY"
# The first day, and the day after the last, from today's `day`.
_DAYS = {
    "today": ("day", "day + DAY"),
    "yesterday": ("day - DAY", "day"),
    "this_week": (_MONDAY.format(0), "day + DAY"),
    "last_week": (_MONDAY.format(7), _MONDAY.format(0)),
    "this_month": (_MONTH.format(0), "day + DAY"),
    "last_month": (_MONTH.format(-1), _MONTH.format(0)),
}
_SPAN = re.compile(r"([1-9]\d{0,5})([mhd])")
_SECONDS = {"m": 60, "h": 3600, "d": 86_400}
_UNITS = {"m": "minutes", "h": "hours", "d": "days"}
SAYS = (
    f"A GET request to a log gives one value: ?get={'|'.join(STATISTICS)}, "
    f"period={'|'.join(_DAYS)}|24h|7d, topic, field"
)


@dataclass(frozen=True)
class Query:
    statistic: str
    period: str
    topic: str
    field: str

    @classmethod
    def of(cls, address: Address) -> "Query":
        period = address.options.get("period", "").strip().lower()
        if not _SPAN.fullmatch(period):
            period = listed_option(address, "period", "all", (*_DAYS, "24h", "7d", "all"))
        statistic = listed_option(address, "get", "", STATISTICS)
        return cls(statistic, period, option(address, "topic"), option(address, "field"))

    @property
    def seconds(self) -> int:
        """Of a period that ends now."""
        return int(span[1]) * _SECONDS[span[2]] if (span := _SPAN.fullmatch(self.period)) else 0

    @property
    def takes_texts(self) -> bool:
        return self.statistic in ("count", "last")

    def row(self, site: Site, asking: str, store: Node, reading: str) -> list[Node]:
        """`asking` gets the period as `from` and `to`. `reading` gives `found`, a result for each field."""
        if self.period in _DAYS:
            above, below = calendar(site.zone)
            days = ", ".join(_DAYS[self.period])
            period = f'const day = today(), bounds = [{days}].map((each) => moment(each, "00:00"));'
        else:
            # In a burst, rows are stamped a little ahead, to keep them apart.
            above, below = "", ""
            start = f"Math.max(0, Date.now() - {self.seconds * 1000})" if self.seconds else "0"
            period = f"const bounds = [{start}, Date.now() + 60000];"
        bounds = "const [from, to] = bounds.map((ms) => new Date(ms).toISOString());\ndelete msg.error;"
        failing = """
            const unknown = (why) => {
                node.status({ fill: "red", shape: "ring", text: why });
                node.warn(`No answer from the log: ${why}`);
                return { ...msg, payload: "unavailable" };
            };
            if (msg.error) return unknown(msg.error.message);"""
        if self.field:
            choosing = f"const field = {js(self.field)};"
        else:
            choosing = f"""
                const names = [...found.keys()], field = names.length === 1 ? names[0] : {js(PLAIN_FIELD)};
                if (names.length && !found.has(field)) return unknown(`name a field: ${{names}}`);"""
        nothing = 0 if self.statistic in ("sum", "count") else "unavailable"
        answering = f"""
            const result = found.get(field) ?? {js(nothing)};
            msg.payload = typeof result === "number" ? tidy(result) : result;
            node.status({{ text: String(msg.payload) }});
            return msg;"""
        return [
            script("asks the log about a period.", above, period, bounds, asking, "return msg;", below),
            store | {"skips": 1},
            {"type": "catch", "scope": [-1]},
            script(
                "reads the log's answer. With none, it is unknown.", failing, reading, choosing, answering
            ),
        ]


def named(address: Address, place: str, say: "Say") -> str:
    """What plain words call a log, or a question to it."""
    try:
        query = Query.of(address)
    except Failure:
        return place
    if query.field:
        place = say("log.field", field=say.exact(query.field), place=place)
    if query.topic:
        place = say("log.topic", topic=say.exact(query.topic), place=place)
    if query.seconds:
        period = say("log.span", time=say.counted(f"unit.{_UNITS[query.period[-1]]}", int(query.period[:-1])))
    else:
        period = say.choice("log.periods", [*_DAYS, "all"].index(query.period))
    statistic = say.choice("log.statistics", STATISTICS.index(query.statistic))
    return say("log.query", statistic=statistic, place=place, period=period)
