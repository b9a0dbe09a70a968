"""The types of blank, and the one shape that each type's value is brought into."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from flowhand.flows.blueprints.equations import Equation
from flowhand.flows.sketch.numbers import read_number
from flowhand.flows.sketch.steps import SECONDS, Statistic, Step

Json = dict[str, Any]
Type = Literal[
    "starts", "condition", "result", "sources", "actions", "cases", "sequence", "duration", "number",
    "arithmetic", "statistic", "unit", "text", "flag", "window", "formula",
]  # fmt: skip

SCHEDULES = ("at", "every")
STARTS = ("on_mqtt", "on_http", *SCHEDULES)
ACTIONS = ("publish", "request", "debug")
STATISTICS = get_args(Statistic)
SIGNS = {"times": "*", "over": "/", "plus": "+", "minus": "-", "takenfrom": "-"}
BOUNDS = {"floor": "max", "ceiling": "min"}
ARITHMETIC = (*SIGNS, *BOUNDS)
_WINDOW = ("from", "from_offset", "to", "to_offset", "days", "not")
_MOST_ITEMS = 24


class Blank(BaseModel):
    """A file may write only its type, with `?` after it if it is optional."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    type: Type
    optional: bool = False
    default: Any = None
    # For times that end what another blank's times begin: they take its days, or across midnight the next.
    ends: str = ""
    # A condition that tests nothing is any message on its topics.
    or_event: bool = False
    # Another blank, which must not have the same value.
    differs: str = ""
    # Another condition, which wins where both would hold.
    yields_to: str = ""
    # Times that are made up for if Node-RED was down.
    late: bool = False
    # Whether a duration is a total, and so may be longer than a timer runs.
    total: bool = False

    @model_validator(mode="before")
    @classmethod
    def _spelt_out(cls, written: object) -> object:
        if isinstance(written, str):
            return {"type": written.strip().lower().removesuffix("?"), "optional": "?" in written}
        return {"optional": "default" in written} | written if isinstance(written, dict) else written

    def read(self, value: object) -> Any:
        """Raises `ValueError`, or `Failure` for a number that can be read in two ways."""
        try:
            found = (_total if self.total else _READERS[self.type])(value)
        except ValidationError as error:
            raise ValueError(first_fault(error)) from None
        if (
            self.type == "condition"
            and not self.or_event
            and not all("is" in each for each in tests_in(found))
        ):
            raise ValueError("each condition needs `is`")
        return found


# Every blueprint takes these without declaring them.
ATTACHABLE = {
    name: Blank(type=kind, optional=True)
    for name, kind in dict[str, Type](
        only_if="condition",
        during="window",
        limit="duration",
        stale="duration",
        pause="starts",
        pausefor="duration",
        reply="text",
    ).items()
}


def first_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    place = ".".join(map(str, fault["loc"]))
    return f"{place}: " * bool(place) + fault["msg"].removeprefix("Value error, ")


def tests_in(condition: Mapping[str, Any]) -> Iterator[Json]:
    """The single tests of a condition, however they are grouped."""
    for each in condition.get("all") or condition.get("any") or ():
        yield from tests_in(each) if "all" in each or "any" in each else [each]


def seconds_of(duration: Mapping[str, Any]) -> float:
    return round(float(duration["amount"]) * SECONDS[duration["unit"]], 6)


def names_in(step: Json, key: str) -> list[str]:
    found = step.get(key, [])
    return [each for each in (found if isinstance(found, list) else [found]) if isinstance(each, str)]


def _objects(value: object, what: str) -> list[Json]:
    """Models also give one item outside a list, and write out properties that are empty."""
    items: list[Any] = value if isinstance(value, list) else [value]
    if not items or not all(isinstance(each, dict) for each in items):
        raise ValueError(f"it takes {what}")
    if len(items) > _MOST_ITEMS:
        raise ValueError(f"it takes at most {_MOST_ITEMS} items")
    return [{name: part for name, part in each.items() if part not in (None, [])} for each in items]


def _step(given: Json) -> Json:
    if wired := {"id", "after"} & given.keys():
        raise ValueError(f"it takes no {min(wired)}")
    return Step.model_validate(given).model_dump(by_alias=True, exclude_unset=True)


def _steps(*kinds: str) -> Callable[[object], list[Json]]:
    def read(value: object) -> list[Json]:
        steps = _objects(value, what := f"a list of steps whose `do` is {', '.join(kinds)}")
        if not all(step.get("do") in kinds for step in steps):
            raise ValueError(f"it takes {what}")
        return list(map(_step, steps))

    return read


def _grouped(value: object) -> Json:
    items = _objects(value, '{"all": [conditions]} or {"any": [conditions]}')
    is_group = len(items) == 1 and bool(items[0].keys() & {"all", "any"})
    group = items[0] if is_group else {"all": items}
    if len(kinds := group.keys() - {"not"}) != 1:
        raise ValueError("it takes either all or any")
    parts = _objects(group[kind := kinds.pop()], "a list of conditions")
    return group | {kind: [_grouped(each) if each.keys() & {"all", "any"} else each for each in parts]}


def _checked(group: Json, *, with_topics: bool) -> Json:
    tests = list(tests_in(group))
    if any(bool(each.get("topic")) != with_topics or "state" in each for each in tests):
        raise ValueError(f"each condition takes {'a' if with_topics else 'no'} topic")
    if all("is" in each for each in tests):
        Step.model_validate(group | {"do": "if"})
    return group


def _sources(value: object) -> list[Json]:
    sources = _objects(value, what := 'a list such as [{"topic": "a/b", "field": "power"}]')
    for each in sources:
        if each.keys() - {"field"} not in ({"topic"}, {"url"}) or not all(
            type(v) is str for v in each.values()
        ):
            raise ValueError(f"it takes {what}")
    return [{name: part for name, part in each.items() if part or name != "field"} for each in sources]


def _cases(value: object) -> list[Json]:
    cases = _objects(value, what := 'a list of {"when": condition, "then": actions}')
    if any(each.keys() != {"when", "then"} for each in cases):
        raise ValueError(f"it takes {what}")
    when, then = Blank(type="condition"), Blank(type="actions")
    return [{"when": when.read(each["when"]), "then": then.read(each["then"])} for each in cases]


def _part_of(kind: Json, *names: str) -> Callable[[object], Json]:
    def read(value: object) -> Json:
        if not isinstance(value, dict) or value.keys() - set(names):
            raise ValueError(f"it takes an object with {', '.join(names)}")
        step = _step(_objects(value, "")[0] | kind)
        return {name: step[name] for name in names if name in step}

    return read


def _total(value: object) -> Json:
    if not (found := _part_of({"do": "run_time", "is": "on"}, "amount", "unit")(value)).get("amount"):
        raise ValueError("it needs an amount")
    return found


def _number(value: object) -> float:
    if (number := read_number(value)) is None or not abs(number) < 1e15:
        raise ValueError("it takes a number")
    return number


def _arithmetic(value: object) -> list[Json]:
    parts = _objects(value, what := f'a list such as [{{"times": 2}}], of {", ".join(ARITHMETIC)}')
    pairs = [pair for each in parts for pair in each.items()]
    if not pairs or any(name not in ARITHMETIC for name, _ in pairs):
        raise ValueError(f"it takes {what}")
    if any(name == "over" and not _number(number) for name, number in pairs):
        raise ValueError("nothing can be divided by 0")
    return [{name: _number(number)} for name, number in pairs]


def _statistic(value: object) -> str:
    if (name := str(value).strip().lower()) not in STATISTICS:
        raise ValueError(f"it is one of {', '.join(STATISTICS)}")
    return name


def _flag(value: object) -> bool:
    if (word := str(value).strip().lower()) not in ("true", "false"):
        raise ValueError("it is true or false")
    return word == "true"


_READERS: dict[str, Callable[[object], Any]] = {
    "starts": _steps(*STARTS),
    "condition": lambda value: _checked(_grouped(value), with_topics=True),
    "result": lambda value: _checked(_grouped(value), with_topics=False),
    "sources": _sources,
    "actions": _steps(*ACTIONS),
    "cases": _cases,
    "sequence": _steps(*ACTIONS, "delay"),
    "duration": _part_of({"do": "delay"}, "amount", "unit"),
    "number": _number,
    "arithmetic": _arithmetic,
    "statistic": _statistic,
    "unit": lambda value: str(value).strip(),
    "text": lambda value: _step({"do": "respond", "message": value})["message"],
    "flag": _flag,
    "formula": lambda value: str(Equation(value)),
    "window": _part_of({"do": "during"}, *_WINDOW),
}
