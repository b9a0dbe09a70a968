"""Judges a task whose behaviour is a list of `Step`s."""

from tests.eval.script import next_moment
from tests.eval.task import Clock, matches

# How many seconds late an output may be, and how finely that is measured.
_LATE, _TICK = 8, 0.25
_DAYS = ("Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat")


async def play(steps, bench):
    """The first way in which the flow misbehaves, or None."""
    await bench.wait(1)
    for number, step in enumerate(steps, 1):
        bench.take_heard()
        started, heard = bench.now, []
        for given in step.send:
            heard += await _give(given, bench)
        while len(heard) < len(step.expect or ()) and _since(started, bench) < step.after + _LATE:
            await bench.wait(_TICK)
            heard += bench.take_heard()
        took = _since(started, bench)
        await bench.wait(step.quiet)
        heard += bench.take_heard()
        if step.expect is not None and (wrong := _compare(step, heard, took)):
            return f"step {number}: {wrong}"
    return None


def _since(moment, bench):
    return (bench.now - moment).total_seconds()


async def _give(given, bench):
    if isinstance(given, Clock):
        minute = next_moment(f"{_DAYS[given.day]} {given.hour:02}:{given.minute:02}", bench.now)
        await bench.wait(-_since(minute, bench) - 1)
        bench.take_heard()
        await bench.wait(61)
    else:
        await bench.send(given, 0.05)
    return bench.take_heard()


def _compare(step, heard, took):
    found, wanted = (sorted(each, key=lambda output: output[0]) for each in (heard, step.expect))
    if len(found) != len(wanted) or not all(
        where == topic and matches(payload, text)
        for (where, text), (topic, payload) in zip(found, wanted, strict=True)
    ):
        return f"wanted {wanted}, got {[(where, text[:80]) for where, text in found[:6]]}"
    if found and took < step.after:
        return f"came after {took:.1f} s, sooner than {step.after} s"
    return None
