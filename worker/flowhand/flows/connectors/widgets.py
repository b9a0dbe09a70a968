"""The function nodes around a dashboard's widgets.

Each makes a new message, as a widget obeys `ui_update`, `class`, `enabled` and more, and a control would send
a stored `retain` or `device` on with the next press.
"""

from flowhand.flows.export import Node
from flowhand.flows.sketch.scripts import js, script

_MOST_ROWS = 200
_NOTHING = "\u2013"
# A needle has to point somewhere, and the rounded style has none.
_NO_READING = {"payload": _NOTHING, "ui_update": {"gstyle": "rounded"}}
_SOURCE = r'const source = String(msg.topic ?? "").replace(/^\w+:\/\/\/?|\?.*/g, "");'
_IS_OBJECT = 'const isObject = (value) => Object.prototype.toString.call(value) === "[object Object]";'
_AS_TEXT = f"""
    const asText = (value) => (typeof value === "object" ? JSON.stringify(value) : String(value));
    const shown = (value) => (known(value) === undefined ? "{_NOTHING}" : asText(value));"""


def before_gauge() -> Node:
    code = f"""
        const value = numberIn(msg.payload);
        if (value === undefined) return {js(_NO_READING)};
        return {{ payload: tidy(value), ui_update: {{ gstyle: "needle" }} }};"""
    return script("shows a number, or that there is none.", code, on_start=_at_start(js(_NO_READING)))


def before_chart() -> Node:
    code = """
        const series = isObject(msg.payload) ? Object.entries(msg.payload) : [[msg.field, msg.payload]];
        const points = series.map(([field, value]) => ({
            topic: [source, field].filter(Boolean).join(" ") || "=",
            payload: numberIn(value) ?? ifKnown(isOn(value), Number),
        }));
        return [points.filter((point) => point.payload !== undefined)];"""
    return script("makes a point of each number, in a line for its source.", _SOURCE, _IS_OBJECT, code)


def before_text(unit: str) -> Node:
    with_unit = f' + (known(msg.payload) === undefined ? "" : {js(f" {unit}")})' if unit else ""
    code = f"""
        const text = shown(msg.payload){with_unit};
        return {{ payload: text.replace(/[&<>]/g, (sign) => `&#${{sign.charCodeAt(0)}};`) }};"""
    about = "keeps the value as text, which the widget would read as HTML."
    return script(about, _AS_TEXT, code, on_start=_at_start(js({"payload": _NOTHING})))


def before_table(key: str) -> Node:
    code = f"""
        // The table reads a dot in a column's name as a path.
        const cell = ([name, value]) => [
            name.replaceAll(".", "\u00b7"), Number.isFinite(value) ? value : shown(value)];
        const row = (value) => Object.fromEntries(
            (isObject(value) ? Object.entries(value) : [[msg.field ?? "=", value]]).map(cell));
        const all = new Map(flow.get({js(key)}));
        const kept = msg.field && !isObject(msg.payload) ? all.get(source)?.[0] : {{}};
        const list = Array.isArray(msg.payload) ? msg.payload.slice(0, {_MOST_ROWS}) : [msg.payload];
        all.set(source, list.map((value) => ({{ ...kept, ...row(value) }})));
        flow.set({js(key)}, [...all].slice(-{_MOST_ROWS}));
        const rows = [...all].flatMap(([name, own]) => own.map((each) => ({{ " ": name, ...each }})));
        return {{ payload: rows.slice(-{_MOST_ROWS}) }};"""
    return script("keeps the latest row of each source.", _SOURCE, _IS_OBJECT, _AS_TEXT, code)


def before_control(key: str, *, is_number: bool) -> Node:
    state = 'ifKnown(isOn(msg.payload), (on) => (on ? "ON" : "OFF"))'
    value = "numberIn(msg.payload)" if is_number else state
    code = f"""
        const payload = {value};
        if (payload === undefined) return null;
        flow.set({js(key)}, {{ payload }});
        return {{ payload }};"""
    about = "shows a state, and after a restart the last one. Neither is sent on."
    return script(about, code, on_start=_at_start(f"flow.get({js(key)})"))


def after_control(key: str, limits: tuple[float, float] | None, *, repeats: bool) -> Node:
    """A switch has no `limits`. `repeats` if the widget may send the value that it shows by itself."""
    checks = []
    if limits:
        within = f"payload >= {js(limits[0])} && payload <= {js(limits[1])}"
        checks.append(f'if (!(typeof payload === "number" && {within})) return null;')
    if repeats:
        checks.append(f"if (payload === flow.get({js(key)})?.payload) return null;")
    keep = f"flow.set({js(key)}, {{ payload }});\nreturn {{ payload }};"
    return script("passes on what was set on the page.", "const { payload } = msg;", *checks, keep)


def after_button() -> Node:
    return script("passes on a press, and nothing else from the page.", 'return { payload: "ON" };')


def _at_start(message: str) -> str:
    """The widget may start after this node."""
    return f"setTimeout(() => node.send({message}));"
