"""The notes on what an unknown value does, with each source named once."""

from collections import defaultdict
from collections.abc import Iterator

from flowhand.flows.connectors.address import address_in
from flowhand.flows.cycles import reachable
from flowhand.flows.sketch.caveats import when_unknown
from flowhand.flows.sketch.conditions import Comparison, wanted
from flowhand.flows.sketch.kinds.outputs import drops_failures
from flowhand.flows.sketch.scope import LISTENING
from flowhand.flows.sketch.steps import Step
from flowhand.flows.words.phrasing import Say
from flowhand.flows.words.routes import Routes
from flowhand.flows.words.statements import source

# The words for the first of these that applies to a source cover the later ones.
_RANKED = ("breaks_wait", "neither", "stops", "skipped")
# After these the payload is known, and after those it is anything.
_SETTLING = ("count", "tally", "read", "set", "compute", "how_many", "stopwatch", "run_time", "ramp")
_FOREIGN = ("request", "code", "node", "on_http")


def on_unknown(routes: Routes, say: Say) -> Iterator[str]:
    names: dict[str, list[str]] = defaultdict(list)
    for name, outcomes in _outcomes(routes, say).items():
        first = [each for each in _RANKED if each in outcomes][:1]
        for then in (*first, *outcomes.difference(_RANKED)):
            names[then].append(name)
    for then, own in names.items():
        yield say("unknown", what=say.listed(own, "list.or"), then=say(f"unknown.{then}"))
    if untested := [source(say, routes.steps[at], "") for at in routes.starts if _takes_any(routes, at)]:
        yield say("unknown.counts", what=say.listed([*dict.fromkeys(untested)], "list.or"))


def _outcomes(routes: Routes, say: Say) -> dict[str, set[str]]:
    found: dict[str, set[str]] = defaultdict(set)
    for start in (routes.steps[at] for at in routes.starts):
        if start.do in LISTENING and start.has_test and not _is_raw(start):
            found[say.exact(start.topic)].add("neither")
    for at, step in enumerate(routes.steps):
        if at in routes.filtered and step.do in LISTENING:
            found[say.exact(step.topic)].add("skipped")
        if step.url and drops_failures(step, {routes.steps[each].do for each in routes.downstream(at)}):
            found[say.exact(step.url)].add("stops")
    for each in when_unknown(routes.steps):
        step, ports = routes.steps[each.step], routes.ports(each.step)
        # A sentence tells what these outputs do.
        if {"if": 2, "read": 1}.get(step.do) not in ports:
            for name in _names(routes, each.step, say):
                found[name].add(each.then)
    return found


def _names(routes: Routes, at: int, say: Say) -> Iterator[str]:
    """Of the sources that the step may find unknown. A timer's or a latch's state never is."""
    step = routes.steps[at]
    for each in step.readings or [step]:
        if isinstance(each, Comparison) and each.has_test and _is_raw(each):
            continue
        if each.topic:
            yield say.exact(each.topic)
        elif each.is_current:
            yield from _origins(routes, at, say)
        elif each.state not in routes.named or routes.steps[routes.named[each.state]].called:
            yield say("source.state", name=say.exact(each.state))


def _origins(routes: Routes, at: int, say: Say) -> Iterator[str]:
    """Of the payload that comes to a step."""

    def before(each: int) -> list[int]:
        step = routes.steps[each]
        is_new = each != at and (step.do in (*_SETTLING, *_FOREIGN) or step.kind.needs_number)
        return [] if is_new else [feed for feed, _ in routes.feeds(each)]

    for step in (routes.steps[each] for each in reachable(before(at), before)):
        if step.do in LISTENING:
            yield say.exact(step.topic)
        elif step.do in _FOREIGN:
            yield say.exact(step.url) if step.url else say("unknown.reading")


def _takes_any(routes: Routes, at: int) -> bool:
    """Whether a start's message is sent on, counted or timed, with no step having looked at its value."""
    if (start := routes.steps[at]).do not in LISTENING or start.has_test or at in routes.filtered:
        return False

    def looks(step: Step) -> bool:
        reads = any(each.is_current or each.topic == start.topic for each in step.readings)
        return reads or step.kind.needs_number or step.do in ("compute", "take", "code", "node")

    def after(each: int) -> list[int]:
        targets = (to for port in routes.ports(each) for to in routes.to(each, port))
        return [to for to in targets if not looks(routes.steps[to])]

    reached = (routes.steps[each] for each in reachable([at], after))
    cancels = any(at in starts for starts in routes.cancelled_by.values())
    takers = (step for step in reached if not _leaves_out_unknown(step))
    return cancels or any(step.is_output or step.kind.keeps for step in takers)


def _leaves_out_unknown(step: Step) -> bool:
    """No connector takes an unknown payload for a value. Only a notification passes it on, as a text."""
    address = address_in(step.topic) if step.do == "publish" else None
    return address is not None and address.scheme != "notify" and step.message in (None, "")


def _is_raw(test: Comparison) -> bool:
    """Whether it asks for `unavailable` or its like."""
    return wanted(test.operator, test.value).form == "raw"
