"""What holds for all the steps of a sketch, and the note on restarts."""

from collections.abc import Iterator, Sequence

from flowhand.flows.mqtt import has_wildcard
from flowhand.flows.sketch.caveats import lost_at_restart
from flowhand.flows.sketch.fields import PLACEHOLDER
from flowhand.flows.sketch.steps import Sketch, Step
from flowhand.flows.words.phrasing import Say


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
    if any(getattr(each, "operator", "") in ("on", "off") and not each.state for each in readings):
        yield say("all.on_off")
    if any(map(PLACEHOLDER.search, told)):
        yield say("all.braces")
    if any(step.from_start for step in steps) and not all(map(has_wildcard, heard)):
        yield say("all.from_start")
    if any(step.do in ("at", "during", "cheapest") or step.sharp for step in steps):
        yield say("all.zone", zone=say.exact(sketch.zone))
    if sketch.place and any(step.uses_sun for step in steps):
        latitude, longitude = say.number(sketch.place.latitude), say.number(sketch.place.longitude)
        yield say("all.place", latitude=latitude, longitude=longitude)


def on_restart(steps: Sequence[Step], say: Say) -> Iterator[str]:
    losses = lost_at_restart(steps)
    lost = [say(f"lost.{what}") for what in dict.fromkeys(each.what for each in losses) if what != "latest"]
    if topics := [topic for each in losses for topic in each.topics]:
        lost.append(say("lost.latest", topics=_topics(say, topics)))
    if lost:
        yield say("lost", list=say.listed(lost))


def _topics(say: Say, topics: Sequence[str], last: str = "list.and") -> str:
    return say.listed([say.exact(topic) for topic in dict.fromkeys(topics)], last)
