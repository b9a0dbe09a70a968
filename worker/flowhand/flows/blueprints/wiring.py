"""Steps with their connections, written out with no more `id` and `after` than the compiler needs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from flowhand.flows.blueprints.blanks import STARTS, Json

ALL_STARTS = (*STARTS, "watch")
TESTS = ("if", "stays", "crosses", "during", "toggle", "how_many", "run_time")
# The step after one of these gets the same message.
_OUTPUTS = ("publish", "request", "respond", "debug", "reset")


@dataclass(eq=False)
class Placed:
    step: Json
    feeds: list["Port"] = field(default_factory=list)

    @property
    def is_start(self) -> bool:
        return self.step["do"] in ALL_STARTS

    @property
    def is_output(self) -> bool:
        """After a GET request, the next step gets the reply."""
        fetches = self.step["do"] == "request" and self.step.get("method", "GET") == "GET"
        return self.step["do"] in _OUTPUTS and not fetches


# A step and one of its outputs.
Port = tuple[Placed, int]


def written(placed: Sequence[Placed]) -> list[Json]:
    seen: Counter[str] = Counter()
    names: dict[Placed, str] = {}
    for each in placed:
        seen[each.step["do"]] += 1
        names[each] = each.step.get("id") or f"{each.step['do']}{seen[each.step['do']]}"
    ends: list[Port] = []
    before: Placed | None = None
    for each in placed:
        is_another_case = before and before.is_output and each.step["do"] in TESTS
        if each.feeds and (set(each.feeds) != set(ends) or is_another_case):
            each.step["after"] = [names[to] + f":{port}" * bool(port) for to, port in each.feeds]
            for source, _ in each.feeds:
                source.step["id"] = names[source]
        in_a_row = ends if each.is_start and before and before.is_start else []
        ends, before = each.feeds if each.is_output else [*in_a_row, (each, 0)], each
    return [each.step for each in placed]
