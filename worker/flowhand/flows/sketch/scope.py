"""What a sketch's wildcards and `read` steps mean for its other steps."""

from collections.abc import Sequence

from flowhand.flows.mqtt import has_wildcard
from flowhand.flows.sketch.fields import DEVICE, READ_VALUE
from flowhand.flows.sketch.kind import Per
from flowhand.flows.sketch.placeholders import renamed
from flowhand.flows.sketch.steps import Step

LISTENING = ("on_mqtt", "watch")


class Scope:
    def __init__(self, steps: Sequence[Step]) -> None:
        whole = {each.topic for step in steps for each in step.readings if getattr(each, "devices", None)}
        apart = {step.topic for step in steps if step.do in LISTENING} - whole
        apart.update(*map(read_by_device, steps))
        # A wildcard that is only taken as a whole, as in "any window", has one state for all its devices.
        self._has_devices = any(map(has_wildcard, apart))
        read = [(f"value{at + 1}", each.called) for step in steps for at, each in enumerate(step.sources)]
        # The placeholders that stand for no field of the payload.
        self._names = {name: READ_VALUE + name for names in read for name in names if name}
        if self._has_devices or whole:
            self._names["device"] = DEVICE
        # Whether listeners have to say which device a message is of.
        self.needs_device = any(
            "device" in step.fields
            or read_by_device(step)
            or (step.limit and self._has_devices)
            or (step.kind.keeps and self.per(step) == "device")
            for step in steps
        )

    def per(self, step: Step) -> Per:
        follows_others = not all(each.is_current for each in step.readings)
        per = step.per or ("device" if follows_others else step.kind.per)
        return "all" if per == "device" and not self._has_devices else per

    def filled(self, step: Step) -> Step:
        """The step with placeholders that name the device and the values read where the message has them."""
        parts = ("message", "topic", "url", "formula")
        return step.model_copy(update={name: renamed(getattr(step, name), self._names) for name in parts})


def read_by_device(step: Step) -> list[str]:
    """The wildcards of which the step reads the message's own device."""
    apart = (each for each in step.readings if not getattr(each, "devices", None))
    return [each.topic for each in apart if has_wildcard(each.topic)]
