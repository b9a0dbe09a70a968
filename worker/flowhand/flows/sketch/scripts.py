"""Writes the function nodes for which no stock node serves."""

import json
import re
from collections.abc import Mapping
from textwrap import dedent

from flowhand.flows.export import Node
from flowhand.flows.sketch.fields import A_NUMBER, NO_VALUE, ON_OFF, TRUTHS
from flowhand.flows.sketch.kind import Setting

# Begins the code of each such node.
MARK = "// Flowhand: "
# A line of such code that a guided edit may change.
SETTING = re.compile(r"^const (\w+) = (.+); // setting$", re.MULTILINE)

# Each is added below the code or earlier helper that calls it. An unknown value is `undefined` throughout.
_HELPERS = {
    "numberIn": f"""
        function numberIn(value) {{
            if (typeof value === "number") return Number.isFinite(value) ? value : undefined;
            const isNumber = typeof value === "string" && /{A_NUMBER}/i.test(value);
            return isNumber ? Number(value.replace(",", ".")) : undefined;
        }}""",
    "known": f"""
        function known(value) {{
            const text = typeof value === "object" ? JSON.stringify(value) : value;
            return /{NO_VALUE}/i.test(text) ? undefined : value;
        }}""",
    "truthIn": f"""
        function truthIn(value) {{
            return new Map(Object.entries({json.dumps(TRUTHS)})).get(String(value).trim().toLowerCase());
        }}""",
    "isOn": f"""
        function isOn(value) {{
            const words = {json.dumps(ON_OFF)};
            return new Map(Object.entries(words)).get(String(value).trim().toLowerCase());
        }}""",
    "ifKnown": """
        function ifKnown(value, then) {
            return value === undefined || value === null || Number.isNaN(value) ? undefined : then(value);
        }""",
    "allOf": """
        function allOf(each) {
            return each.includes(false) ? false : each.length && !each.includes(undefined) ? true : undefined;
        }""",
    "anyOf": """
        function anyOf(each) {
            return each.includes(true) ? true : each.length && !each.includes(undefined) ? false : undefined;
        }""",
    "latest": """
        function latest(topic, device = "") {
            const then = atArrival(topic)?.["/" + device];
            return then === undefined ? flow.get("latest")?.[topic]?.["/" + device] : then;
        }""",
    "devicesOf": """
        function devicesOf(topic) {
            const all = atArrival(topic) ?? flow.get("latest")?.[topic] ?? {};
            return Object.keys(all).map((key) => key.slice(1));
        }""",
    "atArrival": """
        // In a burst, a later message may be stored before this one gets here.
        function atArrival(topic) {
            return Date.now() - msg.heard?.at < 1000 ? msg.heard.latest[topic] : undefined;
        }""",
    "stored": """
        function stored(name) {
            return flow.get(name)?.["/" + (msg.device ?? "")] ?? flow.get(name)?.["/"];
        }""",
    "fresh": """
        function fresh(reading) {
            return Date.now() - reading?.at <= stale_seconds * 1000 ? reading : undefined;
        }""",
    "tidy": """
        // Makes 0.3 of 0.30000000000000004, and 0.1 of 20.1 - 20.
        function tidy(value) {
            return Math.abs(value) < 1e-3 ? Number(value.toPrecision(10)) : Number(value.toFixed(10));
        }""",
}
_KEYS = {"device": '"/" + (msg.device ?? "")', "topic": '"/" + (msg.topic ?? "")', "all": '"/"'}


def script(
    about: str,
    *parts: str,
    outputs: int = 1,
    settings: Mapping[str, object] | None = None,
    on_start: str = "",
) -> Node:
    """A function node. Users' text gets into its code only through `js`."""
    code = "\n".join([MARK + about, *setting_lines(settings or {}), *(lines(part) for part in parts if part)])
    for name, helper in _HELPERS.items():
        code += f"\n\n{lines(helper)}" * _calls(code, name)
    node = {"type": "function", "name": "", "func": code, "outputs": outputs}
    return node | ({"initialize": on_start} if on_start else {})


def setting_lines(settings: Mapping[str, object]) -> list[str]:
    return [f"const {name} = {js(value)}; // setting" for name, value in settings.items()]


def js(value: object) -> str:
    whole = int(value) if isinstance(value, float) and value.is_integer() else value
    # These two end a comment or a line in JavaScript, and are plain letters to JSON.
    return json.dumps(whole, ensure_ascii=False).replace("\u2028", r"\u2028").replace("\u2029", r"\u2029")


def lines(code: str) -> str:
    return re.sub(r"\n\s*\n", "\n", dedent(code).strip("\n")).rstrip()


def opened(setting: Setting) -> str:
    """Code that gives `all`, which the step keeps for each device, and this message's `key` in it."""
    return f"const all = flow.get({js(setting.key)}) ?? {{}}, key = {_KEYS[setting.per]};"


def saved(setting: Setting) -> str:
    return f"flow.set({js(setting.key)}, all);"


def limiting(seconds: float, setting: Setting) -> tuple[str, str]:
    """Code that drops a message which comes too soon, and code that notes when one has passed.

    Both go into the node that remembers. In a node before it, a whole burst would pass the test.
    """
    if not seconds:
        return "", ""
    own, key = js(f"{setting.key}_passed"), _KEYS["all" if setting.per == "all" else "device"]
    drop = f"""
        {setting_lines({"limit_seconds": seconds})[0]}
        if (Math.abs(Date.now() - flow.get({own})?.[{key}]) < limit_seconds * 1000) return null;"""
    return drop, f"flow.set({own}, {{ ...flow.get({own}), [{key}]: Date.now() }});"


def on_reset(setting: Setting, send: str = "") -> str:
    """Code that forgets what a `reset` is meant for. `send` may use each `old` entry and its `reply`."""
    if not setting.is_reset:
        return ""
    keys, device = "Object.keys(all)", ""
    if setting.per == "device":
        keys += '.filter((each) => key === "/" || each === "/" || each === key)'
        device = ", device: each.slice(1) || msg.device"
    reply = f"const old = all[each], reply = {{ ...msg{device} }};" if send else ""
    return f"""
        if (msg.reset) {{
            delete msg.reset;
            for (const each of {keys}) {{
                {reply}
                {send}
                delete all[each];
            }}
            {saved(setting)}
            return null;
        }}"""


def _calls(code: str, name: str) -> bool:
    return re.search(rf"(?<![\w.]){name}\(", code) is not None
