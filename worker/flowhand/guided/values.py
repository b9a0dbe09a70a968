"""The single values in an automation's blanks, which an amendment can replace."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from flowhand.flows.blueprints.blanks import ARITHMETIC, Json

_TARGETS = ("publish", "request")


@dataclass(frozen=True)
class Value:
    """One value in an automation's blanks."""

    # `number`, `duration`, `time`, `message`, `word`, `source` or `target`.
    kind: str
    blank: str
    holder: Json
    names: tuple[str, ...]

    @property
    def value(self) -> Any:
        return {name: self.holder[name] for name in self.names if name in self.holder}

    @property
    def shown(self) -> str:
        before = [self.holder[name] for name in ("topic", "field", "is") if name in self.holder]
        return " ".join(map(str, [*(before if "is" in self.holder else ()), *self.value.values()]))

    @property
    def address(self) -> str:
        return str(self.holder[self.names[0]])

    def set(self, value: Any) -> None:
        for name in self.names:
            self.holder.pop(name, None)
        self.holder.update(value if isinstance(value, dict) else {self.names[0]: value})


def values_in(blanks: Json) -> Iterator[Value]:
    for name, value in blanks.items():
        if type(value) in (int, float):
            yield Value("number", name, blanks, (name,))
        for holder in objects_in(value):
            yield from (Value(kind, name, holder, names) for kind, names in _kinds_in(holder))


def objects_in(value: object) -> Iterator[Json]:
    if isinstance(value, dict):
        yield value
        value = [each for name, each in value.items() if name != "message"]
    for each in value if isinstance(value, list) else ():
        yield from objects_in(each)


def _kinds_in(holder: Json) -> Iterator[tuple[str, tuple[str, ...]]]:
    for name, value in holder.items():
        if name in ("topic", "url"):
            yield "target" if holder.get("do") in _TARGETS else "source", (name,)
        elif name in ("value", "upper", *ARITHMETIC) and not isinstance(value, dict):
            yield "number" if type(value) in (int, float) else "word", (name,)
        elif found := {
            "amount": ("duration", ("amount", "unit")),
            "time": ("time", ("time", "offset")),
            "message": ("message", ("message",)),
        }.get(name):
            yield found
