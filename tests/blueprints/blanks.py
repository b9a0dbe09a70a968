"""Short ways to write blanks."""

from flowhand.flows.blueprints.collection import Blueprints

SHIPPED = Blueprints()


def comparison(topic, kind=None, value=None, **more):
    return {
        name: part for name, part in {"topic": topic, "is": kind, "value": value}.items() if part is not None
    } | more


def on(*test, **more):
    return [{"do": "on_mqtt"} | comparison(*test, **more)]


def holds(*test, **more):
    return {"all": [comparison(*test, **more)]}


def at(time, **more):
    return [{"do": "at", "time": time} | more]


def sends(topic, *messages):
    return [{"do": "publish", "topic": topic, "message": each} for each in messages] or [
        {"do": "publish", "topic": topic}
    ]


def minutes(amount):
    return {"amount": amount, "unit": "minutes"}


def switching(topic):
    return {"then": sends(topic, "ON"), "else": sends(topic, "OFF")}


ATTACHED = {
    "only_if": {
        "all": [
            comparison("side/lux", "<", 30),
            comparison("side/mode", "==", "away", field="mode", **{"not": True}),
        ]
    },
    "during": {"from": "00:30", "to": "23:30"},
    "pause": on("side/pause"),
    "pausefor": {"amount": 2, "unit": "days"},
    "stale": {"amount": 10, "unit": "days"},
    "limit": {"amount": 0.5, "unit": "seconds"},
}
