"""Steps and blueprints as words, and as a tab with named nodes."""

from flowhand.flows.adopt import adopt
from flowhand.flows.blueprints.collection import Blueprints
from flowhand.flows.blueprints.filling import Automation, steps_of
from flowhand.flows.graph import Graph
from flowhand.flows.palette import stock_palette
from flowhand.flows.sketch.compiler import compile_traced
from flowhand.flows.sketch.steps import Sketch
from flowhand.flows.words.names import named
from flowhand.flows.words.of_steps import words_of
from flowhand.flows.words.phrasing import Say
from flowhand.locales.catalogue import Locales
from flowhand.redaction import Redactor

BLUEPRINTS, LOCALES, PALETTE, REDACTOR = Blueprints(None), Locales(), stock_palette(), Redactor()
MINUTES = {"amount": 2, "unit": "minutes"}
HEAR, SEND = {"do": "on_mqtt", "topic": "in"}, {"do": "publish", "topic": "out"}
DARK = {"all": [{"topic": "hall/lux", "is": "<", "value": 30}]}


def sketch_of(steps):
    place = {"latitude": 52.5, "longitude": 13.4}
    return Sketch(label="Hall", steps=steps, broker="localhost", zone="Europe/Berlin", place=place)


def of_blueprint(name, **blanks):
    return steps_of([Automation(blueprint=name, blanks=dict(BLUEPRINTS[name].example) | blanks)], BLUEPRINTS)


def say_in(tag="en"):
    return Say(LOCALES.get(tag), REDACTOR)


def words(steps, tag="en", keeps_context=True):
    return words_of(sketch_of(steps), PALETTE, say_in(tag), keeps_context=keeps_context)


def does(steps, tag="en"):
    return " ".join(words(steps, tag).does)


def tab_of(steps):
    sketch = sketch_of(steps)
    nodes = named(sketch.steps, compile_traced(sketch, Graph([]), PALETTE), say_in())
    tab, *rest = adopt(nodes, "Hall", [], PALETTE).nodes
    return [tab | {"info": words(steps).description}, *rest]


def hall():
    light = {"do": "publish", "topic": "hall/light"}
    when = [{"do": "on_mqtt", "topic": "hall/motion", "is": "==", "value": "ON"}]
    actions = {"then": [light | {"message": "ON"}], "else": [light | {"message": "OFF"}]}
    return of_blueprint("motion_light", when=when, only_if=DARK, **actions)
