"""What holds for all the steps of a sketch, and the notes on unknown values and restarts."""

from collections.abc import Iterator, Sequence

from flowhand.flows.mqtt import has_wildcard
from flowhand.flows.sketch.caveats import Unknown, lost_at_restart, when_unknown
from flowhand.flows.sketch.conditions import wanted
from flowhand.flows.sketch.fields import PLACEHOLDER
from flowhand.flows.sketch.steps import Sketch, Step
from flowhand.flows.words.phrasing import Say
from flowhand.flows.words.routes import Routes


def throughout(sketch: Sketch, told: Sequence[str], say: Say) -> Iterator[str]:
    """`told` are the sentences so far."""
    steps = sketch.steps
    readings = [each for step in steps for each in step.readings]
    together = {each.topic for each in readings if getattr(each, "devices", None)}
    heard = [*(step.topic for step in steps if step.is_start), *(each.topic for each in readings)]
    if wildcards := [
        topic for topic in dict.fromkeys(heard) if has_wildcard(topic) and topic not in together
    ]:
        yield say("all.devices", topics=_topics(say, wildcards))
    for seconds in dict.fromkeys(step.stale for step in steps if step.stale):
        own = (each for step in steps if step.stale == seconds for each in step.readings)
        names = [each.topic or each.state for each in own if not each.is_current]
        yield say("all.stale", topics=_topics(say, names, "list.or"), time=say.time(seconds))
    if any(map(PLACEHOLDER.search, told)):
        yield say("all.braces")
    if any(step.from_start for step in steps) and not all(map(has_wildcard, heard)):
        yield say("all.from_start")
    if any(step.do in ("at", "during") or step.sharp for step in steps):
        yield say("all.zone", zone=say.exact(sketch.zone))
    if sketch.place and any(step.uses_sun for step in steps):
        latitude, longitude = say.number(sketch.place.latitude), say.number(sketch.place.longitude)
        yield say("all.place", latitude=latitude, longitude=longitude)


def on_unknown(routes: Routes, say: Say) -> Iterator[str]:
    found = [each for each in when_unknown(routes.steps) if _needs_saying(each, routes)]
    for then in dict.fromkeys(each.then for each in found):
        own = [each for each in found if each.then == then]
        topics = [topic for each in own for topic in each.topics]
        names = [say.exact(topic) for topic in dict.fromkeys(topics)]
        names += [say("unknown.reading")] * any(not each.topics for each in own)
        yield say("unknown", what=say.listed(names, "list.or"), then=say(f"unknown.{then}"))


def on_restart(steps: Sequence[Step], say: Say) -> Iterator[str]:
    losses = lost_at_restart(steps)
    lost = [say(f"lost.{what}") for what in dict.fromkeys(each.what for each in losses) if what != "latest"]
    if topics := [topic for each in losses for topic in each.topics]:
        lost.append(say("lost.latest", topics=_topics(say, topics)))
    if lost:
        yield say("lost", list=say.listed(lost))


def _needs_saying(unknown: Unknown, routes: Routes) -> bool:
    """Not where a sentence tells of it, nor for a timer's state or a word with no "otherwise"."""
    step, ports = routes.steps[unknown.step], routes.ports(unknown.step)
    if step.do != "if":
        return not (step.do == "read" and 1 in ports)
    tests = [each for each in step.comparisons() if each.state not in routes.named]
    are_words = all(
        each.is_current and each.operator in ("==", "on", "off") and not each.negated for each in tests
    )
    are_raw = all(wanted(each.operator, each.value).form == "raw" and each.is_current for each in tests)
    return not (2 in ports or are_raw or (are_words and 1 not in ports and not step.negated))


def _topics(say: Say, topics: Sequence[str], last: str = "list.and") -> str:
    return say.listed([say.exact(topic) for topic in dict.fromkeys(topics)], last)
