"""Writes `dashboard.json`, `ask.json` and `alarms.json` from the code here. Run it after an edit."""

import json
import textwrap
from pathlib import Path
from typing import Any

Node = dict[str, Any]

HERE = Path(__file__).parent
_LOCALES = HERE.parents[2] / "locales"
# The chat flow's own, so that one login serves all three files.
_BROKER = next(n for n in json.loads((HERE.parent / "chat.json").read_bytes()) if n["type"] == "mqtt-broker")
_ASK_HELP = """Asks Flowhand. Each question ends in one message on output 2 or 3.

### Input

- `payload`: the question. Anything but text is sent as JSON.
- `sessionId`: the conversation, in place of the one set here.
- `flowhand`: further fields of the request, such as `{"language": "de"}`. Its `responseSchema` replaces the
  schema set here.

### Outputs

Each is the message that asked, with `requestId` and a new `payload`.

1. A chunk. `text` is the answer so far, which starts over when `attempt` rises.
2. The whole answer: text, or a value that satisfies the schema. `done` has its `status` and `proposals`.
3. An error's message. `error` has its `code`.
"""
_ALARM_HELP = """Sorts alarms by severity. Send yours to **Alarms in** with a link out node.

Each alarm reaches exactly one of the four nodes on the right, with the original in `msg.alarm`. Put your
notifiers there. **Treat "Unsorted" like "Critical"**: it gets every alarm that the model did not rate.

The descriptions in **Schema** tell the model what each severity means. Reword them for your site.
A model can be wrong, so this is no replacement for a safety system.
"""
_SEVERITIES = {
    "critical": "people or equipment are in danger, or production has stopped",
    "warning": "something is wearing out, running low or drifting, and needs attention soon",
    "info": "a routine event, or all is well",
}
_SAMPLES = {
    "Smoke": "Smoke detected in the boiler room",
    "Battery": "Door sensor 4: battery at 15%",
    "Backup": "Nightly backup finished without errors",
}


def _id(flow: str, number: int) -> str:
    return f"f10a11d0{flow}{number:07}"


def _code(*names: str) -> str:
    return "\n".join((HERE / name).read_text("utf-8") for name in names)


def _node(key: str, kind: str, name: str, at: tuple[int, int], *wires: list[str], **settings: Any) -> Node:
    home = key[:-7] + "0" * 7
    place = {"x": at[0], "y": at[1], "wires": list(wires)}
    return {"id": key, "type": kind, "z": home, "name": name, **settings, **place}


def _queue(flow: str, name: str, code: str, outputs: list[list[str]], *endings: str) -> list[Node]:
    """The function node, whose id is 1, and what joins it to the broker."""
    function, out, mark = (_id(flow, number) for number in (1, 2, 3))
    mqtt = {"broker": _BROKER["id"], "qos": "1"}
    listens = {"datatype": "json", "nl": False, "rap": True, "rh": 0, "inputs": 0, **mqtt}
    runs = {"func": _code("follow.js", code), "outputs": len(outputs) + 1, "timeout": 0, "libs": []}
    rule = _set("_fromFlowhand", "true", "bool")
    return [
        _node(function, "function", name, (520, 120), [out], *outputs, **runs),
        _node(out, "mqtt out", "To Flowhand", (750, 60), topic="", retain="false", **mqtt),
        _node(mark, "change", "From Flowhand", (300, 220), [function], rules=[rule]),
        *(
            _node(_id(flow, 4 + n), "mqtt in", ending.title(), (110, 200 + 60 * n), [mark], **listens)
            | {"topic": f"${{FLOWHAND_{ending.upper()}}}"}
            for n, ending in enumerate(endings)
        ),
    ]


def _filter(ending: str) -> Node:
    """Only a whole property can be a variable, so each filter needs its own."""
    return {"name": f"FLOWHAND_{ending.upper()}", "type": "env", "value": f"${{FLOWHAND_TOPIC}}/+/{ending}"}


def _field(name: str, kind: str, value: str, label: str) -> Node:
    widget = {"type": "checkbox"} if kind == "bool" else {"type": "input", "opts": {"types": [kind, "env"]}}
    return {"name": name, "type": kind, "value": value, "ui": {"label": {"en-US": label}, **widget}}


def ask() -> list[Node]:
    function = _id("a", 1)
    ports = [{"x": 720, "y": 70 + 50 * n, "wires": [{"id": function, "port": n}]} for n in (1, 2, 3)]
    subflow = {
        "id": _id("a", 0),
        "type": "subflow",
        "name": "ask Flowhand",
        "info": _ASK_HELP,
        "category": "function",
        "in": [{"x": 340, "y": 120, "wires": [{"id": function}]}],
        "out": ports,
        "outputLabels": ["chunks", "answer", "error"],
        "status": {"x": 280, "y": 300, "wires": [{"id": _id("a", 9), "port": 0}]},
        "env": [
            _field("FLOWHAND_TOPIC", "str", "flowhand/chat/owner", "User's topic"),
            _field("SESSION", "str", "automation", "Session"),
            _field("TIMEOUT", "num", "900", "Seconds"),
            _field("COMMANDS", "bool", "false", "Obey /approve and other commands in the payload"),
            _field("SCHEMA", "str", "", "JSON Schema"),
            _filter("events") | {"ui": {"type": "hide"}},
        ],
        "color": "#a6d3e8",
        "icon": "font-awesome/fa-comments-o",
    }
    status = _node(_id("a", 9), "status", "", (130, 300), [], scope=[function])
    once = {"props": [{"p": "_flowhandStarted", "v": "true", "vt": "bool"}], "once": True, "onceDelay": 1}
    once |= {"repeat": "", "crontab": ""}  # The editor marks an inject without them as invalid.
    started = _node(_id("a", 8), "inject", "After a restart", (300, 40), [function], **once)
    return [subflow, *_queue("a", "Ask", "ask.js", [[], [], []], "events"), status, started, _BROKER]


def _set(name: str, to: str, kind: str) -> Node:
    return {"t": "set", "p": name, "pt": "msg", "to": to, "tot": kind}


def _alarm_schema() -> str:
    meanings = " ".join(f"{name}: {meaning}." for name, meaning in _SEVERITIES.items())
    properties = {
        # It comes first, so that the model has thought about the alarm when it rates it.
        "reason": {"type": "string", "description": "What the alarm means, in one short sentence."},
        "severity": {"type": "string", "enum": list(_SEVERITIES), "description": meanings},
    }
    about = "Rate the alarm in the user's message."
    schema = {"description": about, "type": "object", "properties": properties, "required": list(properties)}
    return json.dumps(schema, indent=2)


def alarms() -> list[Node]:
    tab, entry, keep, schema, asking, switch, catch, unsorted = (_id("e", n) for n in range(8))
    ends = {name.title(): _id("e", 10 + n) for n, name in enumerate(_SEVERITIES)} | {"Unsorted": unsorted}
    # Silent, so that no alarm colours the next. With one language, a local model keeps its prompt cached.
    options = json.dumps({"silent": True, "language": "en"})
    rules = [_set("alarm", "payload", "msg") | {"dc": True}, _set("flowhand", options, "json")]
    writes = {"field": "flowhand.responseSchema", "fieldType": "msg", "template": _alarm_schema()}
    writes |= {"format": "json", "syntax": "plain", "output": "str"}
    env = [{"name": "SESSION", "type": "str", "value": "alarms"}]
    env += [{"name": "TIMEOUT", "type": "num", "value": "300"}]
    cases = [*({"t": "eq", "v": name, "vt": "str"} for name in _SEVERITIES), {"t": "else"}]
    sorts = {"property": "payload.severity", "propertyType": "msg", "rules": cases, "checkall": "false"}
    sorts |= {"outputs": len(cases), "outputLabels": list(ends)}
    sends = {"props": [{"p": "payload"}], "payloadType": "str", "repeat": "", "crontab": "", "once": False}
    shows = {"active": True, "tosidebar": True, "complete": "true", "targetType": "full"}
    shows |= {"tostatus": True, "statusVal": "alarm", "statusType": "msg"}
    return [
        {"id": tab, "type": "tab", "label": "Sort alarms", "info": _ALARM_HELP},
        _node(entry, "link in", "Alarms in", (100, 60), [keep], links=[], l=True),
        *(
            _node(_id("e", 20 + n), "inject", name, (100, 120 + 50 * n), [keep], payload=text, **sends)
            for n, (name, text) in enumerate(_SAMPLES.items())
        ),
        _node(keep, "change", "Keep the alarm", (300, 120), [schema], rules=rules),
        _node(schema, "template", "Schema", (300, 200), [asking], **writes),
        _node(asking, f"subflow:{_id('a', 0)}", "", (480, 200), [], [switch], [unsorted], env=env),
        _node(switch, "switch", "Severity", (660, 140), *([end] for end in ends.values()), **sorts),
        _node(
            catch, "catch", "Any other fault", (480, 320), [unsorted], scope=[keep, schema, asking, switch]
        ),
        *(_node(ends[name], "debug", name, (840, 60 + 70 * n), **shows) for n, name in enumerate(ends)),
        *ask(),
    ]


def _widget() -> str:
    words = {
        path.parent.name: {key: text for key, text in json.loads(path.read_bytes()).items() if _is_shown(key)}
        for path in sorted(_LOCALES.glob("*/messages.clients.json"))
    }
    page = _code("chat.html").replace("/* words */", json.dumps(words, ensure_ascii=False))
    page = page.replace("    /* markdown */\n", textwrap.indent(_code("markdown.js"), "    "))
    return f"{page}\n<style>\n{_code('chat.css')}</style>\n"


def _is_shown(key: str) -> bool:
    return key.removeprefix("terminal.") not in ("help", "hint", "again", "no_proposals")


def dashboard() -> list[Node]:
    relay, chat, control, base, theme, page, group = (_id("d", n) for n in (1, 10, 11, 12, 13, 14, 15))
    topic = {"name": "FLOWHAND_TOPIC", "type": "str", "value": "flowhand/chat/dashboard"}
    tab = {
        "id": _id("d", 0),
        "type": "tab",
        "label": "Flowhand dashboard",
        "info": "A chat page for Dashboard 2.0. This tab's variable FLOWHAND_TOPIC holds the topic prefix "
        "and the Flowhand user, whom all visitors share. Each browser has its own conversation.",
        "env": [topic, _filter("events"), _filter("result")],
    }
    size = {"width": 12, "height": 0, "order": 1}
    shows = {"group": group, "templateScope": "local", "format": _widget(), "passthru": False, **size}
    colors = {"surface": "#ffffff", "primary": "#0d6cbf", "bgPage": "#f4f5f7"}
    colors |= {"groupBg": "#ffffff", "groupOutline": "#d9dce1"}
    sizes = {"pagePadding": "12px", "groupGap": "12px", "groupBorderRadius": "10px", "widgetGap": "12px"}
    clients = {"includeClientData": True, "acceptsClientConfig": ["ui-notification", "ui-control"]}
    place = {"ui": base, "path": "/flowhand", "theme": theme, "layout": "notebook", "order": 100}
    return [
        tab,
        _node(chat, "ui-template", "Chat", (330, 120), [relay], **shows),
        *_queue("d", "Relay", "relay.js", [[control]], "events", "result"),
        _node(control, "ui-control", "To one browser", (760, 180), [], ui=base, events="connect"),
        _BROKER,
        {"id": base, "type": "ui-base", "name": "Dashboard", "path": "/dashboard", **clients},
        {"id": theme, "type": "ui-theme", "name": "Flowhand", "colors": colors, "sizes": sizes},
        {"id": page, "type": "ui-page", "name": "Flowhand", "icon": "forum-outline", **place},
        {"id": group, "type": "ui-group", "name": "Chat", "page": page, "showTitle": False, **size},
    ]


def files() -> dict[str, str]:
    flows = {"ask.json": ask(), "alarms.json": alarms(), "dashboard.json": dashboard()}
    lines = {name: ",\n".join(json.dumps(n, ensure_ascii=False) for n in flows[name]) for name in flows}
    return {name: f"[\n{nodes}\n]\n" for name, nodes in lines.items()}


if __name__ == "__main__":
    for file, text in files().items():
        (HERE.parent / file).write_text(text, "utf-8")
