"""Marked requests, and the blanks that they give."""

from flowhand.flows.blueprints.filling import steps_of
from flowhand.guided.blanks import automations_in
from flowhand.guided.marks import read_sample
from tests.benchmarks.tagger import BLUEPRINTS, setting_for

LIGHT = (
    "motion_light: On [hall/pir|a when], if [hall/lux|b] is under [30|if lt b], send [ON|then x] to "
    "[hall/light|x], and [OFF|else x] [2 minutes|for] later"
)
FAN = "two_limits: [a/t|a]: under [40|when lt a] [ON|then x] [a/fan|x], over [55|until gt a] [OFF|else x]"


def setting(sample, replies):
    found = setting_for(sample)
    found.replies.update(replies)
    return found


def built(line, replies=None):
    sample = read_sample(line)
    automations = automations_in(sample, BLUEPRINTS, setting(sample, replies or {}))
    assert steps_of(automations, BLUEPRINTS)
    return automations


def blanks(line, replies=None):
    (automation,) = built(line, replies)
    return automation.blanks


def publish(topic, message):
    return {"do": "publish", "topic": topic, "message": message}
