"""What a task is: a user's words, the flow that they start from, and how the result must behave."""

import json
from dataclasses import dataclass, field
from datetime import datetime
from zoneinfo import ZoneInfo

TAB, BROKER = "7ab0000000000001", "b20ce20000000001"
# Stands for the address of the bench's own web server.
API = "{api}"
REPLY = "(reply)"
# The user's zone. Node-RED runs in UTC, as it does in a container.
ZONE = ZoneInfo("Europe/Berlin")
TUESDAY_NOON = datetime(2027, 1, 12, 12, tzinfo=ZONE)


class Has:
    """Text with each of these words in it. With no words, any message will do."""

    def __init__(self, *words):
        self.words = words

    def __repr__(self):
        return f"Has{self.words}"


@dataclass(frozen=True)
class Http:
    method: str
    path: str
    body: object = None


@dataclass(frozen=True)
class Clock:
    """Lets this minute of the user's week pass. Sunday is day 0."""

    day: int
    hour: int
    minute: int


@dataclass(frozen=True)
class Step:
    # Pairs of a topic and a payload, `Http` requests and `Clock` times.
    send: list
    # All that may come out, as pairs of a topic and a payload. Order counts within a topic.
    # None where a right answer may send anything.
    expect: list | None = field(default_factory=list)
    # The last output comes no sooner than this many seconds after the inputs.
    after: float = 0
    # How long to listen for more.
    quiet: float = 0.7


@dataclass(frozen=True)
class Task:
    name: str
    kind: str
    language: str
    message: str
    steps: list = field(default_factory=list)
    # The nodes of a right answer. For an edit or a repair, `update-flow` changes.
    reference: list = field(default_factory=list)
    start: list = field(default_factory=list)
    # What the first message leaves out. Whoever proposes a flow before hearing it has made it up.
    answer: str = ""
    held_out: bool = False
    # A task from a data file has a `Script` in place of steps, or neither if it cannot be built.
    script: object = None
    # A right answer for the script, in the words of solution.js.
    solution: str = ""
    begins: datetime = TUESDAY_NOON
    # The answer if the place is asked for.
    place: str = ""
    # A change of mind while the proposal is open, and one after it was deployed.
    amendment: str = ""
    afterwards: str = ""
    # A task on another system than MQTT has a connector's `Case`, and that system as its kind.
    case: object = None

    @property
    def buildable(self):
        return bool(self.steps or self.script or self.case)


def matches(wanted, text):
    if isinstance(wanted, Has):
        return all(word.casefold() in text.casefold() for word in wanted.words)
    if isinstance(wanted, str):
        return text == wanted
    try:
        found = json.loads(text)
        return found == wanted if isinstance(wanted, dict) else abs(float(found) - wanted) < 0.051
    except (ValueError, TypeError):
        return False


def node(key, kind, *ports, **properties):
    """Each port is the ids that it is wired to, with spaces between."""
    return {"id": key, "type": kind, **properties, "wires": [port.split() for port in ports]}


def listen(key, topic, to):
    return node(key, "mqtt in", to, topic=topic, datatype="auto-detect", broker=BROKER)


def publish(key, topic):
    return node(key, "mqtt out", topic=topic, broker=BROKER)


def function(key, code, to, **more):
    return node(key, "function", to, func=code, outputs=1, **more)


def switch(key, operator, value, *ports, on="payload", **more):
    rules = [{"t": operator, "v": str(value), "vt": "str" if isinstance(value, str) else "num"}]
    rules += [{"t": "else"}] * (len(ports) - 1)
    return node(key, "switch", *ports, property=on, rules=rules, outputs=len(rules), **more)


def setting(value, kind="str"):
    return [{"t": "set", "p": "payload", "pt": "msg", "to": value, "tot": kind}]


def change(key, value, to, kind="str", **more):
    return node(key, "change", to, rules=setting(value, kind), **more)


def trigger(key, to, first, second, *, extend):
    return node(
        key, "trigger", to, op1=first or "", op1type="str" if first else "nul", op2=second, op2type="str",
        duration="3", units="s", extend=extend, reset="" if extend else "closed", outputs=1,
    )  # fmt: skip


def inject(key, to, payload, **when):
    return node(key, "inject", to, props=[{"p": "payload"}], payload=payload, payloadType="str", **when)


def update(key, **properties):
    return {"op": "set", "nodeId": key, "properties": properties}


def wire(source, target, op="connect"):
    return {"op": op, "from": source, "port": 0, "to": target}


def on_tab(nodes):
    return [{"z": TAB, "x": 140 + 220 * at, "y": 80} | each for at, each in enumerate(nodes)]
