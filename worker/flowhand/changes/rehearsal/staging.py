"""Turns a tab into the flows that the scratch Node-RED runs: probes, taps on the wires, and a driver."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from flowhand.changes.rehearsal.beats import copied, plan_of
from flowhand.changes.rehearsal.examples import Case
from flowhand.changes.rehearsal.guards import guarded
from flowhand.changes.rehearsal.messages import reply_of
from flowhand.changes.rehearsal.rehearsed_tab import RehearsedTab
from flowhand.changes.rehearsal.timers import GATHER_MS, SIMULATED, shortened
from flowhand.flows.blueprints.timeline import Timeline
from flowhand.flows.export import Node
from flowhand.flows.graph import as_id, home_of, id_of, ports_of, records, text
from flowhand.flows.mqtt import address_of, filter_of
from flowhand.flows.sketch.kinds.starts import is_schedule
from flowhand.protocol.ids import new_id

# The `info` of every tab and subflow that a rehearsal deploys.
MARK = "A rehearsal of Flowhand. It is removed when it ends."
RUN_SECONDS = 8
_MOST_MESSAGES = 5000
# For a regular expression, which no guard can stop. A timeout costs a thread for each message.
_MATCHES = re.compile(r"\.(test|exec|match|matchAll|search|replace|replaceAll|split)\s*\(")
_FUNCTION_SECONDS = 2
_CODE = {path.stem: path.read_text("utf-8") for path in Path(__file__).with_name("stage").glob("*.js")}
_COPY = "\n".join(_CODE[name] for name in ("values", "clock", "timers", "probes", "run", "timeline"))
_STAGE = f"function stageFor(plan) {{\n{_COPY}\nreturn stage;\n}}\n{_CODE['report']}"
_TAME = "const [__over, __watch] = __tame(node);"
_FORGET = "for (const key of global.keys()) global.set(JSON.stringify(key), undefined);"


@dataclass(frozen=True)
class Staged:
    # A tab of Flowhand's own code. Deploying it claims the scratch instance.
    driver: list[Node]
    flow: list[Node]
    # The driver's function node, which reports, and the inject node that starts it.
    reporter: str
    starter: str


def stage(tab: RehearsedTab, cases: Sequence[Case], timelines: Sequence[Timeline] = ()) -> Staged:
    """The tab is fed the cases. Each timeline is played on a copy of it, at the same time."""
    flow, plan = _Staging(tab).staged()
    plans = [plan | {"examples": [case.feed() for case in cases]}]
    if timelines and not cases:
        flow = []
    for number, timeline in enumerate(timelines, 1):
        nodes, own = _Staging(tab, keeps_schedules=True).staged()
        flow += copied(nodes, number)
        plans.append(own | {"timeline": plan_of(tab, timeline)})
    own_tab, reporter, starter = (f"{plan['key']}{part}" for part in ("tab", "reporter", "starter"))
    setup = f"const plans = JSON.parse({json.dumps(json.dumps(plans))});\n{_STAGE}"
    report = f'global.get("{plan["key"]}").report(node);'
    driver: list[Node] = [
        {"id": own_tab, "type": "tab", "label": "Rehearsal", "info": MARK},
        _placed(starter, own_tab, [[reporter]]) | {"type": "inject", "props": []},
        _function(reporter, own_tab, [], report, setup) | {"finalize": _FORGET},
    ]
    return Staged(driver, flow, reporter, starter)


class _Staging:
    def __init__(self, tab: RehearsedTab, *, keeps_schedules: bool = False) -> None:
        self._tab, self._key, self._keeps_schedules = tab, f"flowhand{new_id()}", keeps_schedules
        self._added: list[Node] = []
        self._timers: dict[str, Any] = {}
        self._gatherers: dict[str, float] = {}
        self._probes: dict[str, Any] = {}

    def staged(self) -> tuple[list[Node], dict[str, Any]]:
        """The nodes, and their plan."""
        tab = self._tab
        flow = [node for home in tab.homes for node in self._home(home)]
        flow += [self._tapped(self._node(node)) for node in tab.nodes.values()]
        return [*flow, *self._added], {
            "key": self._key,
            "seconds": RUN_SECONDS,
            "mostMessages": _MOST_MESSAGES,
            "gatherMs": GATHER_MS,
            "gatherers": self._gatherers,
            "timers": self._timers,
            "probes": self._probes,
            "subscribers": {key: self._subscriber(tab.nodes[key]) for key in tab.of_type("mqtt in")},
        }

    def _home(self, key: str) -> Iterator[Node]:
        graph = self._tab.graph
        home: Node = _without_secrets(graph.by_id[key]) | {"info": MARK, "disabled": False, "locked": False}
        if key == self._tab.tab_id:
            shared = (node for node in graph.nodes if node.get("type") == "global-config")
            variables = [each for node in (*shared, home) for each in _without_secrets(node).get("env", [])]
            home["env"] = list({text(each, "name"): each for each in variables}.values())
        else:
            home["in"] = [
                port
                | {"wires": [{"id": tap} for tap in self._taps(key, key, map(id_of, records(port, "wires")))]}
                for port in records(home, "in")
            ]
            # An instance does not start when one of these names a node that is not there.
            home["out"] = [self._wired_inside(key, port) for port in records(home, "out")]
            if isinstance(home.get("status"), dict):
                home["status"] = self._wired_inside(key, home["status"])
        yield home
        yield from (_without_secrets(node) for node in graph.members(key) if node.get("type") == "group")

    def _wired_inside(self, subflow: str, port: Node) -> Node:
        ends = records(port, "wires")
        return port | {"wires": [end for end in ends if id_of(end) in (subflow, *self._tab.nodes)]}

    def _node(self, node: Node) -> Node:
        key, kind = id_of(node), text(node, "type")
        if self._tab.roles[key] != "runs":
            return self._probe(node)
        node = _without_secrets(node)
        if key in self._tab.sources:
            self._added.append(_function(self._new_id(), home_of(node), [[key]], "", self._inlet(key)))
        if found := shortened(node):
            node, self._gatherers[key] = found
        if kind in SIMULATED:
            self._timers[key] = node
            setup = f"globalThis.handle = {self._call('timer', key)}, node, {{ flow, global, env }});"
            return _in_place_of(node, ports_of(node), "handle(msg);", setup)
        if kind == "inject":
            return node | {"once": False, "repeat": "", "crontab": ""}
        if kind == "function":
            enter = f"globalThis.{self._call('enter', key)}, globalThis, node);"
            # Outside a timeline, the button before a schedule stands in for it.
            on_start = "" if is_schedule(node) and not self._keeps_schedules else text(node, "initialize")
            return node | {
                "func": f"{_TAME}{guarded(text(node, 'func'))}",
                "initialize": f"{enter}{_TAME}{guarded(on_start)}",
                "finalize": "",
                "libs": [],
                "timeout": _FUNCTION_SECONDS if _MATCHES.search(text(node, "func")) else 0,
            }
        return node

    def _probe(self, node: Node) -> Node:
        """It is built anew, so that none of the node's settings is deployed but those named here."""
        tab, key, kind, wires = self._tab, id_of(node), text(node, "type"), ports_of(node)
        probe: dict[str, Any] = {"shows": "payload"}
        if kind == "mqtt out":
            probe |= {"to": text(node, "topic"), "toFrom": "topic", "broker": self._broker(node)}
            probe["retain"] = str(node.get("retain", "")).lower()
        elif kind == "http request":
            probe |= {"to": text(node, "url"), "toFrom": "url", "parses": node.get("ret") == "obj"}
            probe["shows"] = None if node.get("method", "GET") == "GET" else "payload"
        elif kind == "debug" and node.get("targetType") != "jsonata":
            part = str(node.get("complete") or "false").lower()
            probe["shows"] = {"true": "", "false": "payload"}.get(part, node.get("complete"))
        elif kind == "http response":
            probe |= {"responds": True, "statusCode": str(node.get("statusCode", ""))}
        elif kind == "link out":
            wires, probe["forwards"] = [tab.links(node)[0]], True
        elif node.get("passthru") is True:
            probe["forwards"] = True
        if tab.answers(key):
            probe |= {"reply": reply_of(tab, key), "port": next(at for at, to in enumerate(wires) if to)}
        self._probes[key] = probe
        code = "" if kind == "mqtt in" else f"return {self._call('probe', key)}, msg, env);"
        return _in_place_of(node, wires, code, self._inlet(key) if key in tab.sources else "")

    def _tapped(self, node: Node) -> Node:
        return node | {"wires": [self._taps(id_of(node), home_of(node), port) for port in ports_of(node)]}

    def _taps(self, source: str, home: str, targets: Iterable[str]) -> list[str]:
        taps = []
        for target in filter(self._tab.nodes.__contains__, targets):
            taps.append(self._new_id())
            code = f"return {self._call('pass', source, target)}, msg);"
            self._added.append(_function(taps[-1], home, [[target]], code))
        return taps

    def _subscriber(self, node: Node) -> dict[str, Any]:
        broker = self._tab.graph.by_id.get(as_id(node.get("broker")), {})
        return {
            "broker": self._broker(node),
            "filter": self._tab.filter_of(node),
            # Each instance of a subflow has a topic of its own.
            "firstOnly": self._tab.filter_of(node) != filter_of(node),
            "datatype": text(node, "datatype"),
            "noLocal": str(node.get("nl")).lower() == "true" and str(broker.get("protocolVersion")) == "5",
        }

    def _broker(self, node: Node) -> str:
        return address_of(self._tab.graph.by_id.get(as_id(node.get("broker")), {}))

    def _inlet(self, key: str) -> str:
        return f"{self._call('inlet', key)}, node);"

    def _call(self, method: str, *texts: str) -> str:
        """Up to the closing bracket."""
        return f'global.get("{self._key}").{method}({", ".join(map(json.dumps, texts))}'

    def _new_id(self) -> str:
        return f"{self._key}n{len(self._added)}"


def _placed(key: str, home: str, wires: list[list[str]]) -> Node:
    return {"id": key, "z": home, "x": 100, "y": 100, "wires": wires}


def _function(key: str, home: str, wires: list[list[str]], code: str, setup: str = "") -> Node:
    settings = {"type": "function", "func": code, "initialize": setup, "outputs": len(wires)}
    return _placed(key, home, wires) | settings


def _in_place_of(node: Node, wires: list[list[str]], code: str, setup: str) -> Node:
    made = _function(id_of(node), home_of(node), wires, code, setup)
    return made | {name: node[name] for name in ("name", "g") if name in node}


def _without_secrets(node: Node) -> Node:
    kept = {name: value for name, value in node.items() if name != "credentials"}
    if "env" in kept:
        kept["env"] = [each for each in records(node, "env") if each.get("type") != "cred"]
    return kept
