"""Which step feeds which, and what follows from that, before any node is drawn."""

from collections.abc import Iterator, Sequence

from flowhand.errors import Failure
from flowhand.flows.cycles import reachable
from flowhand.flows.findings import quote
from flowhand.flows.fresh import is_config_node
from flowhand.flows.palette import STOCK_MODULE, Palette
from flowhand.flows.sketch.steps import Step

# A step's place in the sketch, and one of its outputs.
Outlet = tuple[int, int]
# The wires of a deployed flow, into which a guided edit puts a step.
OUTSIDE: Outlet = (-1, 0)
# As `after`, it leaves the input of a `node` step unwired.
_NOTHING = "nothing"


class Wiring:
    def __init__(self, steps: Sequence[Step], palette: Palette, ends: Sequence[Outlet] = ()) -> None:
        self.steps, self._palette = steps, palette
        self.named: dict[str, int] = {}
        for at, step in enumerate(steps):
            if step.id and self.named.setdefault(step.id, at) != at:
                raise Failure("invalid_flow", "flows.edit.id_taken", id=quote(step.id))
        # The next step continues from `ends`. An output leaves them alone, so the next gets the same message.
        self.ends = list(ends)
        self.feeds: list[list[Outlet]] = []
        # The last step that an `else` can follow, and the last of those that has a condition.
        self._fork: int | None = None
        self._test: int | None = None
        for at, step in enumerate(steps):
            self.feeds.append(self._add(at, step))
        self.feeds = [list(dict.fromkeys(self._past_outputs(feeds))) for feeds in self.feeds]
        # The step that each `reset` is for.
        self.resets = {at: self._resettable(step.of) for at, step in enumerate(steps) if step.do == "reset"}
        self._fed: dict[int, list[tuple[int, int]]] = {at: [] for at in range(-1, len(steps))}
        for at, feeds in enumerate(self.feeds):
            for source, port in feeds:
                self._fed[source].append((at, port))

    def fed_by(self, at: int) -> list[int]:
        return [to for to, _ in self._fed[at]]

    def used(self, at: int) -> frozenset[int]:
        return frozenset(port for _, port in self._fed[at])

    def downstream(self, at: int) -> set[int]:
        return set(reachable(self._next(at), self._next))

    def _next(self, at: int) -> list[int]:
        return [*self.fed_by(at), *([self.resets[at]] if at in self.resets else [])]

    def _add(self, at: int, step: Step) -> list[Outlet]:
        has_input, has_output = self._sockets(step) if step.do == "node" else (not step.is_start, True)
        if not has_input:
            if has_output:
                # Two starts in a row both feed what follows.
                self.ends = [*(self.ends if at and self.steps[at - 1].is_start else ()), (at, 0)]
                self._fork = self._test = None
            return []
        feeds = self._otherwise(step) if step.do == "else" else self._feeds(at, step)
        if step.kind.forks:
            self._fork, self._test = at, at if step.kind.has_condition else self._test
        fetches = step.do == "request" and step.method == "GET"
        self.ends = feeds if (step.is_output and not fetches) or not has_output else [(at, 0)]
        return feeds

    def _sockets(self, step: Step) -> tuple[bool, bool]:
        """Whether the type of a `node` step has an input, and whether it has an output."""
        node = step.properties | {"type": step.type, "wires": []}
        if is_config_node(node, self._palette):
            return False, False
        kind = self._palette.of(node)
        # Many contributed nodes, such as a KNX device, take orders and also report by themselves.
        may_report = kind and kind.module != STOCK_MODULE and kind.outputs != 0
        is_first = may_report and not (self.ends or step.after)
        is_source = is_first or (step.after == [_NOTHING] and _NOTHING not in self.named)
        return not (is_source or (kind and kind.inputs == 0)), not (kind and kind.outputs == 0)

    def _feeds(self, at: int, step: Step) -> list[Outlet]:
        if step.after:
            return list(map(self._outlet, step.after))
        if step.kind.has_condition and self._test is not None:
            before = self.steps[at - 1]
            # An `if` would turn away all that ends the wait.
            repeats_if = before.do == "if" and step.do != "if" and step.condition == before.condition
            # After an output, the last case is dealt with, and this is another.
            if before.is_output or repeats_if:
                return self.feeds[self._test]
        if not self.ends:
            raise Failure("invalid_flow", "building.no_start", step=step.do)
        return self.ends

    def _otherwise(self, step: Step) -> list[Outlet]:
        """`after` may name the condition."""
        named = [self._outlet(name)[0] for name in step.after]
        forks = named or ([] if self._fork is None else [self._fork])
        if not forks or any(self.steps[at].is_start or self.steps[at].is_output for at in forks):
            raise Failure("invalid_flow", "building.lone_else")
        return [(at, 1) for at in forks]

    def _outlet(self, name: str) -> Outlet:
        key, _, port = name.partition(":")
        if key not in self.named or (port and not (port.isdecimal() and len(port) < 3)):
            raise Failure("invalid_flow", "building.no_such_step", id=quote(name))
        return self.named[key], int(port or 0)

    def _past_outputs(self, outlets: Sequence[Outlet]) -> Iterator[Outlet]:
        """What comes after an output gets the same message, but a request passes its reply on."""

        def is_end(outlet: Outlet) -> bool:
            return (
                outlet != OUTSIDE
                and self.steps[outlet[0]].is_output
                and self.steps[outlet[0]].do != "request"
            )

        found = reachable(outlets, lambda outlet: self.feeds[outlet[0]] if is_end(outlet) else ())
        return (outlet for outlet in found if not is_end(outlet))

    def _resettable(self, name: str) -> int:
        if name not in self.named or not self.steps[self.named[name]].kind.resets:
            raise Failure("invalid_flow", "building.nothing_to_reset", id=quote(name))
        return self.named[name]
