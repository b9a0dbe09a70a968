"""Small flows to rehearse."""

from tests.changes.site import node

BROKER = {"id": "broker", "type": "mqtt-broker", "name": "Home", "broker": "127.0.0.1", "port": "1"}


def hears(topic, **more):
    return {
        "type": "mqtt in",
        "topic": topic,
        "broker": "broker",
        "datatype": "auto-detect",
        "qos": "1",
    } | more


def publishes(topic, **more):
    return {"type": "mqtt out", "topic": topic, "broker": "broker", **more}


def injects(payload="1", kind="num", **more):
    return {"type": "inject", "props": [{"p": "payload"}], "payload": payload, "payloadType": kind, **more}


def code(func, **more):
    return {"type": "function", "func": func, "outputs": 1, **more}


def above(path, limit):
    return {
        "type": "switch",
        "property": path,
        "rules": [{"t": "gt", "v": str(limit), "vt": "num"}],
        "outputs": 1,
    }


def sets(payload):
    return {
        "type": "change",
        "rules": [{"t": "set", "p": "payload", "pt": "msg", "to": payload, "tot": "str"}],
    }


def waits(amount, unit):
    return {"type": "delay", "pauseType": "delay", "timeout": str(amount), "timeoutUnits": unit, "outputs": 1}


DEBUG = {"type": "debug", "active": True, "complete": "payload"}
_ENDS = ("debug", "mqtt out", "http response", "link out", "udp out", "tcp out")


def row(*parts, prefix="n", z="t1"):
    """Nodes `n0`, `n1` and so on, each wired to the next unless it brings its wires."""
    nodes = []
    for at, part in enumerate(parts):
        wires = [] if part["type"] in _ENDS else [[f"{prefix}{at + 1}"] * (at + 1 < len(parts))]
        key = f"{prefix}{at}"
        nodes.append(node(key, part["type"], z, wires, name=key, x=100 + 200 * at) | part)
    return nodes


def flow(*parts):
    return [BROKER, *row(*parts)]


def pairs(rehearsal):
    """Each payload that was given, with the topics and payloads that were sent."""
    return [
        (case["given"].get("payload"), [(sent.get("topic"), sent.get("payload")) for sent in case["sent"]])
        for case in rehearsal["cases"]
    ]


def names(nodes):
    return [each["name"] for each in nodes]
