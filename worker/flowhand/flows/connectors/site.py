"""What a connector finds in the user's Node-RED, and what it adds beside its row of nodes."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from flowhand.flows.cycles import reachable
from flowhand.flows.export import Node
from flowhand.flows.graph import Graph, id_of
from flowhand.flows.palette import Palette
from flowhand.flows.sketch.packages import not_installed

if TYPE_CHECKING:
    from flowhand.flows.sketch.steps import Sketch, Step
    from flowhand.flows.sketch.wiring import Wiring
    from flowhand.flows.words.phrasing import Say

# A sentence of the proposal, without its capital and full stop.
Note = Callable[["Say"], str]


class Site:
    def __init__(self, deployed: Graph, palette: Palette, sketch: "Sketch") -> None:
        self.deployed, self.palette, self.label, self.zone = deployed, palette, sketch.label, sketch.zone
        # The addresses on which a certain value is an event.
        self.tested = {step.topic for step in sketch.steps if step.is_start and step.has_test}
        # The topic whose value reaches the row that is being drawn. Nothing where that may be several.
        self.source = ""
        self.sources = {step.topic for step in sketch.steps if step.is_start}
        self.new_configs: list[Node] = []
        self.notes: list[Note] = []
        # Whether a timer or the clock may be what sends a message.
        self.has_timers = any(
            step.kind.group == "Timers and memory" or step.do in ("at", "every") for step in sketch.steps
        )

    def draws_for(self, wiring: "Wiring", at: int | None) -> None:
        """A timer may be what sends a value, so the message's own topic need not be its source."""

        def origin(step: "Step") -> str | None:
            if step.do == "read":
                return ", ".join(dict.fromkeys(each.topic for each in step.sources))
            return step.topic if step.is_start else "" if step.do == "request" else None

        def before(own: int) -> list[int]:
            is_origin = own != at and origin(wiring.steps[own]) is not None
            return [] if is_origin else [each for each, _ in wiring.feeds[own] if each >= 0]

        found = {origin(wiring.steps[each]) for each in reachable([] if at is None else before(at), before)}
        topics = [each for each in found if each is not None]
        self.source = topics[0] if len(topics) == 1 else ""

    def require(self, kind: str) -> None:
        """Refuses a node type that is not installed."""
        if kind not in self.palette.types:
            raise not_installed(kind, self.palette)

    def configs(self, kind: str) -> list[Node]:
        """The enabled ones, with those that this flow brings last."""
        return [*self.deployed.enabled_configs(kind), *Graph(self.new_configs).enabled_configs(kind)]

    def config(self, wanted: Node, fits: Callable[[Node], object]) -> str:
        """The id of the first config node of that type that fits, or else of `wanted`, which is added."""
        self.require(wanted["type"])
        if not (found := next(filter(fits, self.configs(wanted["type"])), None)):
            self.new_configs.append(found := wanted | {"id": f"config_{len(self.new_configs) + 1}"})
        return id_of(found)
