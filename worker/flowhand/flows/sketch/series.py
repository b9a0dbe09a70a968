"""Says in a message what its value is of, for a target that shows each source apart, as a chart does."""

from flowhand.flows.connectors.address import address_in
from flowhand.flows.connectors.systems import CONNECTORS
from flowhand.flows.export import Node
from flowhand.flows.sketch.fields import inside_payload
from flowhand.flows.sketch.payloads import assignment
from flowhand.flows.sketch.steps import Step
from flowhand.flows.sketch.wiring import Wiring


def with_source_named(row: list[Node], wiring: Wiring, at: int) -> list[Node]:
    """A start names its field. A value that is read or computed is not of the topic that set it off."""
    step = wiring.steps[at]
    if not row or not any(_tells_apart(wiring.steps[each]) for each in wiring.downstream(at)):
        return row
    read = [
        f"{each.topic} {inside_payload(each.field) or ''}".strip() for each in step.readings if each.topic
    ]
    if step.is_start and (field := inside_payload(step.field)):
        rules = [assignment("field", (field, "str"))]
    elif step.do in ("read", "compute") and read:
        rules = [assignment("topic", (", ".join(read), "str")), assignment("field", ("device", "msg"))]
    else:
        return row
    naming = {"type": "change", "rules": rules, "role": "message"}
    return [naming, *row]


def _tells_apart(step: Step) -> bool:
    address = address_in(step.topic) if step.do == "publish" else None
    return address is not None and CONNECTORS[address.scheme].tells_apart(address)
