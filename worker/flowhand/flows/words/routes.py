"""The ways that messages take through steps, less those that a usual shape says in a word."""

from collections import defaultdict
from collections.abc import Iterator

from flowhand.flows.cycles import reachable
from flowhand.flows.sketch.wiring import Outlet, Wiring

# The output by which a step answers a reset.
_AFTER_RESET = {"timer": 1, "latch": 1, "count": 1, "summary": 0}
# So many steps are told again on each way that leads to them.
_MOST_REPEATED = 6


class Routes:
    def __init__(self, wiring: Wiring) -> None:
        self.steps, self.named, self.resets = wiring.steps, wiring.named, wiring.resets
        self._targets: dict[Outlet, list[int]] = defaultdict(list)
        for at, feeds in enumerate(wiring.feeds):
            for outlet in feeds:
                self._targets[outlet].append(at)
        self.starts = [at for at, feeds in enumerate(wiring.feeds) if not feeds and self.ports(at)]
        self.starts += [at for at, step in enumerate(self.steps) if step.is_start and at not in self.starts]
        timers = [at for at, step in enumerate(self.steps) if step.do == "timer"]
        # Timers that send again what was sent as they began, and those that each start keeps going.
        self.reminders = {at for at in timers if self._cut_reminder(at)}
        self.prolonged = {at for at in timers if self._cut_prolonging(at)}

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
        feeds, resets = self.feeds(at), list(self.resets.values())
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
            and not any(self.steps[each].kind.keeps for each in {at, *rest})
            and not any(self.after_reset(self.resets[each]) for each in {at, *rest} & self.resets.keys())
        )

    def starts_of(self, at: int) -> list[int]:
        before = set(reachable([at], lambda each: [source for source, _ in self.feeds(each)]))
        return [start for start in self.starts if start in before]

    def _next(self, at: int) -> Iterator[int]:
        return (target for port in self.ports(at) for target in self.to(at, port))

    def _cut_reminder(self, at: int) -> bool:
        feeds = self.feeds(at)
        if not (self.steps[at].repeat and len(feeds) == 1 and self.to(at)):
            return False
        if self.to(at) != [each for each in self.to(*feeds[0]) if each != at]:
            return False
        self._targets[feeds[0]] = [at]
        return True

    def _cut_prolonging(self, at: int) -> bool:
        """A second way from the starts to a timer, past the conditions, that is open while it runs."""
        timer, feeds = self.steps[at], self.feeds(at)
        if timer.again != "restart" or timer.repeat or len(feeds) != 2:
            return False
        for source, port in feeds:
            test = self.steps[source]
            is_running = test.do == "if" and timer.id and (test.state, test.operator) == (timer.id, "on")
            heard = [(start, 0) for start in self.starts_of(at)]
            is_between = [*self._next(source)] == [at] and sorted(self.feeds(source)) == sorted(heard)
            if is_running and is_between and not (port or test.negated):
                for outlet in heard:
                    self._targets[outlet].remove(source)
                del self._targets[source, 0]
                return True
        return False
