"""What a proposal has to say of its steps: what a restart loses, and what an unknown value does."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from flowhand.errors import Failure
from flowhand.flows.sketch.kinds.starts import counts_in_context
from flowhand.flows.sketch.steps import Step

Then = Literal["neither", "breaks_wait", "stops", "skipped", "left_out", "uncounted"]


class Runtime(Protocol):
    async def settings(self) -> dict[str, Any]: ...

    async def diagnostics(self) -> dict[str, Any]: ...


@dataclass(frozen=True)
class Loss:
    step: int
    # timer: what it would have sent never is. latest: `topics` are unknown until they report again.
    what: Literal["timer", "interval", "state", "count", "readings", "latest"]
    topics: tuple[str, ...] = ()


@dataclass(frozen=True)
class Unknown:
    step: int
    # neither: no branch runs. breaks_wait: nor does one, and the wait begins anew. stops: nothing is sent.
    # skipped: the reading is ignored. left_out: the result is made of the other devices.
    # uncounted: it adds nothing to a count or a total time.
    then: Then


async def keeps_context(runtime: Runtime) -> bool:
    """Whether Node-RED's default context store outlives a restart. False where it does not tell."""
    try:
        context = (await runtime.settings()).get("context")
    except Failure:
        return False
    store = context.get("default") if isinstance(context, dict) else None
    try:
        stores = (await runtime.diagnostics())["runtime"]["settings"]["contextStorage"]
        return bool(stores[store]["module"] != "memory")
    except (Failure, KeyError, TypeError):
        # Only the diagnostics name a store's module, and they may be off. Its own name is the next best.
        return isinstance(store, str) and "file" in store.casefold()


def lost_at_restart(steps: Sequence[Step]) -> list[Loss]:
    """What is lost where Node-RED keeps no context. A redeploy loses nothing."""
    losses = []
    for at, step in enumerate(steps):
        if keeps := step.kind.keeps:
            losses.append(Loss(at, "timer" if step.do == "crosses" and step.seconds else keeps))
        if counts_in_context(step):
            losses.append(Loss(at, "interval"))
        if topics := _topics(step):
            losses.append(Loss(at, "latest", topics))
    return losses


def when_unknown(steps: Sequence[Step]) -> list[Unknown]:
    return [Unknown(at, then) for at, step in enumerate(steps) for then in _outcomes(step)]


def _outcomes(step: Step) -> Iterator[Then]:
    if step.do in ("how_many", "run_time") and not step.number:
        yield "uncounted"
    elif step.kind.has_condition:
        yield "breaks_wait" if step.seconds else "neither"
    elif step.do == "read":
        leaves_out = step.how not in ("sum", "product")
        yield "left_out" if leaves_out and all(each.devices for each in step.sources) else "stops"
    elif step.kind.needs_number or step.do == "compute":
        yield "skipped"


def _topics(step: Step) -> tuple[str, ...]:
    return tuple(dict.fromkeys(each.topic for each in step.readings if each.topic))
