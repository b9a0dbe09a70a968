"""Short names for the nodes of steps. Each tells only of its own node, so an edit can keep it true."""

from collections.abc import Sequence

from flowhand.flows.export import Node
from flowhand.flows.graph import id_of, text
from flowhand.flows.key_settings import clip
from flowhand.flows.sketch.compiler import Compiled, Origin
from flowhand.flows.sketch.fields import inside_payload
from flowhand.flows.sketch.steps import Step
from flowhand.flows.words import statements
from flowhand.flows.words.description import deployable
from flowhand.flows.words.phrasing import Say

_LONGEST = 40
_SENDS = ("publish", "request", "respond", "debug")
_WAITS = ("timer", "delay", "stays", "crosses", "silent_for", "at_most_every")


def named(steps: Sequence[Step], compiled: Compiled, say: Say) -> list[Node]:
    """A step's own name stays, and a `node` step is as its author wrote it."""
    nodes, given = [], {step.name for step in steps} - {""}
    for node in compiled.nodes:
        origin = compiled.origins[id_of(node)]
        step = None if origin.step is None else steps[origin.step]
        is_own = text(node, "name") in given or (step and step.do == "node" and not origin.role)
        if is_own or origin.role == "broker" or node["type"] == "junction":
            nodes.append(node)
        else:
            # The `name` of an e-mail node is its recipient.
            label = "dname" if node["type"] == "e-mail" else "name"
            nodes.append(node | {label: as_name(say, _name(say, node, origin, step))})
    return nodes


def as_name(say: Say, words: str) -> str:
    return clip(deployable(say.heading(words)), _LONGEST)


def _name(say: Say, node: Node, origin: Origin, step: Step | None) -> str:
    if origin.address:
        return say.exact(origin.address)
    if origin.role == "listen":
        return say("name.listen", topic=say.exact(node["topic"]))
    if not step or origin.role not in ("", "message", "test", "take"):
        return say(f"name.{origin.role or 'connection'}")
    if origin.role == "test" or step.do == "if":
        return say("name.question", text=_test(say, step))
    if step.do in _SENDS:
        return _sending(say, node, step)
    if step.do in _WAITS and step.seconds:
        key = "repeat" if step.repeat else {"delay": "timer", "crosses": "stays"}.get(step.do, step.do)
        return say(f"name.{key}", time=say.short_time(step.seconds))
    return _other(say, step, origin)


def _test(say: Say, step: Step) -> str:
    if step.parts or step.minus or step.negated or step.state:
        return say("name.condition")
    if step.is_start and not step.has_test:
        return say.exact(inside_payload(step.field) or step.field)
    return statements.predicate(say, step)


def _sending(say: Say, node: Node, step: Step) -> str:
    if node["type"] == "mqtt out":
        return say("name.to", target=say.exact(step.topic))
    if node["type"] == "http request":
        return f"{step.method} {say.exact(step.url.partition('://')[2].partition('?')[0] or step.url)}"
    if node["type"] in ("http response", "debug"):
        return say(f"name.{step.do}")
    has_message = step.message not in (None, "") and not any(
        each.get("p") == "headers" for each in node.get("rules", ())[:1]
    )
    what = statements.sent(say, step, say("it.sent"))
    return say("name.send", what=what) if has_message and len(what) < _LONGEST // 2 else say("name.message")


def _other(say: Say, step: Step, origin: Origin) -> str:
    match step.do:
        case "on_mqtt" | "watch" | "take":
            return say("do.field", field=say.exact(inside_payload(step.field) or step.field))
        case "on_http":
            return statements.call(say, step)
        case "every":
            return say("name.repeat", time=say.short_time(step.seconds))
        case "at":
            return statements.schedule(say, Step(do="at", time=step.time, offset=step.offset))
        case "convert" | "compute":
            return statements.working(say, step, "")
        case "average" | "aggregate" | "summary":
            return say("name.statistic", how=statements.statistic(say, step))
        case "read" if step.how:
            return say("name.statistic", how=statements.statistic(say, step))
    return say("name.message" if origin.role or step.do == "set" else f"name.{step.do}")
