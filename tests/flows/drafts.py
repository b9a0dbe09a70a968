"""Small flows for tests."""

TAB = {"id": "t", "type": "tab", "label": "Garage"}
BROKER = {"id": "b", "type": "mqtt-broker", "broker": "localhost", "port": "1883"}


def node(key, kind, *to, **properties):
    return {
        "id": key,
        "type": kind,
        "z": "t",
        "x": 100,
        "y": 100,
        "wires": [list(to)] if to else [],
    } | properties


def function(code, *to):
    return node("f", "function", *to, func=code, outputs=1)


def relay(heard, said, middle):
    ends = [node("i", "mqtt in", middle["id"], topic=heard), node("o", "mqtt out", topic=said)]
    return [BROKER, middle, *(end | {"broker": "b"} for end in ends)]
