"""The ways that messages take through steps, less those that a usual shape says in a word."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from flowhand.flows.cycles import reachable
from flowhand.flows.sketch.conditions import Source
from flowhand.flows.sketch.scope import LISTENING
from flowhand.flows.sketch.wiring import Outlet, Wiring

# The output by which a step answers a reset.
_AFTER_RESET = {"timer": 1, "latch": 1, "count": 1, "summary": 0, "tally": 0, "stopwatch": 0, "run_time": 1}
# So many steps are told again on each way that leads to them.
_MOST_REPEATED = 6


class Routes:
    def __init__(self, wiring: Wiring) -> None:
        self.steps, self.named, self.resets = wiring.steps, wiring.named, dict(wiring.resets)
        self.downstream = wiring.downstream
        self.tested = [each.state for step in self.steps for each in step.readings if each.state]
        self._targets: dict[Outlet, list[int]] = defaultdict(list)
        for at, feeds in enumerate(wiring.feeds):
            for outlet in feeds:
                self._targets[outlet].append(at)
        # The steps whose unknown messages are dropped at once.
        self.filtered: set[int] = set()
        for at in filter(self._decides_nothing, range(len(self.steps))):
            self._cut_out(at)
        self.starts = [at for at, feeds in enumerate(wiring.feeds) if not feeds and self.ports(at)]
        self.starts += [at for at, step in enumerate(self.steps) if step.is_start and at not in self.starts]
        timers = [at for at, step in enumerate(self.steps) if step.do == "timer"]
        # Timers that send again what was sent as they began, and those that each start keeps going.
        self.reminders = {at for at in timers if self._cut_reminder(at)}
        self.prolonged = {at for at in timers if self._cut_prolonging(at, [at])}
        for at in (at for at, step in enumerate(self.steps) if step.do == "during"):
            self._cut_rivalry(at)
        # The starts that do no more to a timer than cancel it, and the latches that guard such a timer.
        self.cancelled_by: dict[int, list[int]] = {}
        self.guards: set[int] = set()
        for at in timers:
            self._cut_cancelling(at)

    def to(self, at: int, port: int = 0) -> list[int]:
        return self._targets.get((at, port), [])

    def ports(self, at: int) -> list[int]:
        return sorted(port for (source, port), targets in self._targets.items() if source == at and targets)

    def feeds(self, at: int) -> list[Outlet]:
        return [outlet for outlet, targets in self._targets.items() if at in targets]

    def after_reset(self, at: int) -> list[int]:
        port = _AFTER_RESET.get(self.steps[at].do)
        return [] if port is None else self.to(at, port)

    def resetting(self, at: int) -> set[Outlet]:
        """What leads to a reset of the step."""
        return {
            outlet for reset, target in self.resets.items() if target == at for outlet in self.feeds(reset)
        }

    def sole_way(self, at: int) -> list[int]:
        """The start, and perhaps one test after it, by which alone the step is reached. Or none."""
        way = [at]
        while len(feeds := self.feeds(way[0])) == 1 and not feeds[0][1] and len(way) < 3:
            way.insert(0, feeds[0][0])
        is_test_alone = len(way) < 3 or [*self._next(way[1])] == [at]
        return way[:-1] if way[0] in self.starts and is_test_alone else []

    def openings(self) -> dict[tuple[int, ...], list[int]]:
        """The steps that the same starts feed, by those starts."""
        found: dict[tuple[int, ...], list[int]] = defaultdict(list)
        for at in range(len(self.steps)):
            if starts := tuple(start for start, port in self.feeds(at) if start in self.starts and not port):
                found[starts].append(at)
        return found

    def ways(self, at: int) -> int:
        """How often the step comes up as all starts are followed."""
        feeds = self.feeds(at)
        resets = [target for reset, target in self.resets.items() if not self.steps[reset].quiet]
        from_starts = [outlet for outlet in feeds if outlet[0] in self.starts and not outlet[1]]
        return bool(from_starts) + sum(
            resets.count(source) if _AFTER_RESET.get(self.steps[source].do) == port else 1
            for source, port in feeds
            if (source, port) not in from_starts
        )

    def can_be_repeated(self, at: int) -> bool:
        """Whether it and all after it are few, and keep no state that the ways to it would share."""
        rest = set(reachable(self._next(at), self._next))
        return (
            len(rest) < _MOST_REPEATED
            and all(self.ways(each) == 1 for each in rest)
            and not any(self.steps[each].kind.keeps and not self._names_case(each) for each in {at, *rest})
            and not any(self.after_reset(self.resets[each]) for each in {at, *rest} & self.resets.keys())
        )

    def starts_of(self, at: int) -> list[int]:
        before = set(reachable([at], lambda each: [source for source, _ in self.feeds(each)]))
        return [start for start in self.starts if start in before]

    def flipped_by(self, at: int) -> int | None:
        """The latch of an `if` that sets it where it is off, and otherwise resets it."""
        step, others = self.steps[at], self.to(at, 1)
        latch = self.resets.get(others[0]) if len(others) == 1 and self.ports(at) == [0, 1] else None
        if latch is None or step.do != "if" or step.negated or self.steps[latch].do != "latch":
            return None
        is_own = self.tested.count(step.state) == 1 and self.resetting(latch) == {(at, 1)}
        is_set = latch in set(reachable(self.to(at), self._next)) and self.ports(latch) == [1]
        return (
            latch
            if is_own and is_set and (step.state, step.operator) == (self.steps[latch].id, "off")
            else None
        )

    def _next(self, at: int) -> Iterator[int]:
        return (target for port in self.ports(at) for target in self.to(at, port))

    def _names_case(self, at: int) -> bool:
        step = self.steps[at]
        return step.do == "remember" and step.once and bool(step.message) and step.called not in self.tested

    def _decides_nothing(self, at: int) -> bool:
        """A test whose outcomes all lead the same way, or a `read` that only drops an unknown message."""
        step = self.steps[at]
        if step.do == "read":
            return step.sources == [Source()] and not step.how and self.ports(at) == [0]
        return step.do == "if" and bool(self.to(at)) and self.to(at) == self.to(at, 1) == self.to(at, 2)

    def _cut_out(self, at: int) -> None:
        for outlet in self.feeds(at):
            self.filtered |= {outlet[0]} if self.steps[at].do == "read" else set()
            self._targets[outlet] = [each for each in self._targets[outlet] if each != at] + self.to(at)
        for port in self.ports(at):
            del self._targets[at, port]

    def _cut_reminder(self, at: int) -> bool:
        feeds = self.feeds(at)
        if not (self.steps[at].repeat and len(feeds) == 1 and self.to(at)):
            return False
        if self.to(at) != [each for each in self.to(*feeds[0]) if each != at]:
            return False
        self._targets[feeds[0]] = [at]
        return True

    def _cut_prolonging(self, at: int, timers: Sequence[int]) -> bool:
        """A second way from the starts to the timers at or after a step, that is open while one runs."""
        if not all(map(self._restarts, timers)) or len(feeds := self.feeds(at)) != 2:
            return False
        running = {(self.steps[each].id or None, "on", False) for each in timers}
        for source, port in feeds:
            test, heard = self.steps[source], [(start, 0) for start in self.starts_of(at)]
            tests = {(each.state, each.operator, each.negated) for each in test.comparisons()}
            is_running = test.do == "if" and tests == running and not (test.all_of or test.negated)
            is_between = [*self._next(source)] == [at] and sorted(self.feeds(source)) == sorted(heard)
            if is_running and is_between and not port:
                for outlet in heard:
                    self._targets[outlet].remove(source)
                del self._targets[source, 0]
                return True
        return False

    def _cut_rivalry(self, at: int) -> None:
        """A test that starts one of two timers and stops the other, so that the last message decides."""
        timers = [each for port in (0, 1) for each in self.to(at, port) if self._restarts(each)]
        if len(timers) != 2 or not all(
            (self.feeds(each), self.resetting(each), self.ports(each))
            == ([(at, port)], {(at, 1 - port)}, [0])
            for port, each in enumerate(timers)
        ):
            return
        for each in timers:
            self._cut_resets(each)
        if all(source in self.starts for source, _ in self.feeds(at)) or self._cut_prolonging(at, timers):
            self.prolonged.update(timers)

    def _cut_cancelling(self, at: int) -> None:
        outlets, timer = self.resetting(at), self.steps[at]
        starts = sorted(source for source, _ in outlets)
        is_plain = self.ports(at) == [0] and self.ways(at) == 1 and not timer.repeat
        are_others = all(
            self.steps[each].do in LISTENING and each not in self.starts_of(at) for each in starts
        )
        if not (starts and are_others and is_plain) or timer.id in self.tested:
            return
        self.cancelled_by[at] = starts
        self._cut_resets(at)
        before = self.steps[guard := self.feeds(at)[0][0]]
        is_guard = before.do == "latch" and [*self._next(guard)] == self.to(guard) == [at]
        if is_guard and self.resetting(guard) == outlets and not (before.limit or before.id in self.tested):
            self.guards.add(guard)
            self._cut_resets(guard)

    def _cut_resets(self, at: int) -> None:
        for reset in [reset for reset, target in self.resets.items() if target == at]:
            del self.resets[reset]
            for outlet in self.feeds(reset):
                self._targets[outlet].remove(reset)

    def _restarts(self, at: int) -> bool:
        step = self.steps[at]
        return step.do == "timer" and step.again == "restart" and not step.repeat
