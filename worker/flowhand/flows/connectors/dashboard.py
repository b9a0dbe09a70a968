"""The widgets of Dashboard 2.0. `flows/dashboards.py` finds or makes their page and group."""

import html
from dataclasses import dataclass
from hashlib import sha256
from typing import TYPE_CHECKING

from flowhand.flows.connectors import widgets
from flowhand.flows.connectors.address import Address
from flowhand.flows.connectors.connector import Connector
from flowhand.flows.connectors.polling import number_option
from flowhand.flows.connectors.site import Site
from flowhand.flows.dashboards import CHART_HEIGHT, literal, one_segment
from flowhand.flows.export import Node

if TYPE_CHECKING:
    from flowhand.flows.words.phrasing import Say

# Each widget's options, beside `page` and `group`.
OPTIONS = {
    "gauge": ("min", "max", "unit"),
    "chart": ("min", "max", "unit", "hours"),
    "text": ("unit",),
    "table": (),
    "switch": (),
    "button": (),
    "slider": ("min", "max", "unit", "step"),
    "number": ("min", "max", "unit", "step"),
}
CONTROLS = ("switch", "button", "slider", "number")
_RANGES = {"%": (0, 100), "ph": (0, 14)}
_USUAL_RANGE = (0, 100)
_MOST_POINTS = 1000
_HUGE = 1e15


@dataclass(frozen=True)
class _Widget:
    address: Address
    kind: str
    label: str
    unit: str

    @classmethod
    def at(cls, address: Address) -> "_Widget":
        if (kind := _kind(address)) not in OPTIONS:
            raise address.refused("dashboard.widget", list=", ".join(OPTIONS))
        if unknown := address.options.keys() - {*(known := ("page", "group", *OPTIONS[kind]))}:
            raise address.refused("no_option", option=min(unknown), list=", ".join(known))
        return cls(address, kind, literal(address.path), literal(address.options.get("unit", "")))

    @property
    def key(self) -> str:
        """The same for addresses that differ only in how the widget looks."""
        place = (self.address.options.get(name, "") for name in ("page", "group"))
        parts = [each.strip().casefold() for each in (self.label, *place)]
        return f"{self.kind}_{sha256(repr(parts).encode()).hexdigest()[:8]}"

    @property
    def limits(self) -> tuple[float, float]:
        usual = _RANGES.get(self.unit.casefold(), _USUAL_RANGE)
        low, high = (self.number(name, each) for name, each in zip(("min", "max"), usual, strict=True))
        if low >= high:
            raise self.address.refused("dashboard.range")
        return low, high

    def number(self, name: str, default: float, low: float = -_HUGE) -> float:
        number = number_option(self.address, name, default, low, _HUGE)
        return int(number) if number.is_integer() else number

    def node(self, site: Site) -> Node:
        kind = "ui-number-input" if self.kind == "number" else f"ui-{self.kind}"
        place = {name: said for name in ("page", "group") if (said := self.address.options.get(name))}
        return {"type": kind, **{k: literal(v) for k, v in place.items()}, **self._properties(site)}

    def _properties(self, site: Site) -> Node:
        if self.kind == "chart":
            return self._chart(site)
        if self.kind == "table":
            return {"label": self.label, "action": "replace", "showSearch": False, "maxrows": 20}
        if self.kind == "gauge":
            own: Node = {"title": self.label, "units": self.unit, "segments": one_segment(self.limits[0])}
            return own | self._range(site)
        # The other widgets read their label as HTML.
        label = html.escape(
            f"{self.label} ({self.unit})" if self.unit and self.kind != "text" else self.label
        )
        if self.kind == "text":
            return {"label": label, "wrapText": True}
        if self.kind == "button":
            return {"label": label, "payload": "ON"}
        own = {"label": label, "passthru": False}
        if self.kind == "switch":
            return own | {"onvalue": "ON", "onvalueType": "str", "offvalue": "OFF", "offvalueType": "str"}
        own |= self._range(site)
        is_wide = self.limits[1] - self.limits[0] > 10
        if self.kind == "slider":
            step = self.number("step", 1 if is_wide else 0.1, 1e-6)
            return own | {"step": step, "outs": "end", "showTicks": "false"}
        # Leaving the field would send the value that it only shows.
        step = self.number("step", 0.1 if is_wide else 0.01, 1e-6)
        return own | {"step": step, "sendOnBlur": False, "spinner": "hidden"}

    def _range(self, site: Site) -> Node:
        low, high = self.limits
        is_said = "max" in self.address.options or self.unit.casefold() in _RANGES
        site.notes.append(
            lambda say: say(
                "dashboard.range" if is_said else "dashboard.no_range",
                widget=_name(self.address, say),
                low=say.number(low),
                high=say.number(high),
            )
        )
        return {"min": low, "max": high}

    def _chart(self, site: Site) -> Node:
        hours = self.number("hours", 24, 0.01)
        site.notes.append(
            lambda say: say(
                "dashboard.history",
                widget=_name(self.address, say),
                time=say.time(hours * 3600),
                points=_MOST_POINTS,
            )
        )
        ends = {f"y{end}": self.number(end, 0) for end in ("min", "max") if end in self.address.options}
        if len(ends) == 2 and ends["ymin"] >= ends["ymax"]:
            raise self.address.refused("dashboard.range")
        own = {"label": self.label, "yAxisLabel": self.unit, "height": CHART_HEIGHT}
        return own | ends | {"removeOlder": hours, "removeOlderPoints": _MOST_POINTS}


def _kind(address: Address) -> str:
    kind = address.head.strip().casefold().removeprefix("ui-")
    return "number" if kind.startswith("number") else kind


def _shown(widget: _Widget, site: Site) -> list[Node]:
    """The nodes that take a value to the page. All rows for one widget share them."""
    match widget.kind:
        case "gauge":
            before = widgets.before_gauge()
        case "chart":
            before = widgets.before_chart()
        case "text":
            before = widgets.before_text(widget.unit)
        case "table":
            before = widgets.before_table(widget.key)
        case _:
            before = widgets.before_control(widget.key, is_number=widget.kind != "switch")
    return [before | {"shared": f"{widget.key} before"}, widget.node(site) | {"shared": widget.key}]


def _send(address: Address, site: Site) -> list[Node]:
    widget = _Widget.at(address)
    if widget.kind == "button":
        raise address.refused("cannot_send")
    if widget.kind in CONTROLS:
        site.notes.append(lambda say: say("dashboard.only_shown", widget=_name(address, say)))
    return _shown(widget, site)


def _listen(address: Address, site: Site) -> list[Node]:
    widget = _Widget.at(address)
    if widget.kind not in CONTROLS:
        raise address.refused("cannot_listen")
    if widget.kind == "button":
        row, after = [widget.node(site) | {"shared": widget.key}], widgets.after_button()
    else:
        limits = None if widget.kind == "switch" else widget.limits
        after = widgets.after_control(widget.key, limits, repeats=widget.kind == "number")
        row = _shown(widget, site)
    site.notes.append(lambda say: say(f"dashboard.sends.{widget.kind}", widget=_name(address, say)))
    return [*row, after | {"shared": f"{widget.key} after"}]


def _name(address: Address, say: "Say") -> str:
    if (kind := _kind(address)) not in OPTIONS:
        return say.exact(address.head)
    # With `under`, a label that looks like an address stays as it is.
    label = say.exact(address.path.strip(), "label") if address.path.strip() else ""
    return say(f"dashboard.{kind}", label=label).strip()


DASHBOARD = Connector(
    "dashboard",
    "dashboard://gauge/Label (or chart, text, table; sources, which can also show a state: switch, slider, "
    "number, button); ?page, group, min, max, unit, step, hours",
    ("page", "group", "min", "max", "unit", "step", "hours"),
    _name,
    listen=_listen,
    send=_send,
    is_made=True,
    tells_apart=lambda address: _kind(address) in ("chart", "table"),
)
