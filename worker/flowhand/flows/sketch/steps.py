"""A sketch and its steps, as a model or a blueprint writes them. `kinds/` says what each step does."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from flowhand.flows.sketch.clock import CLOCK_TIME, SUN, TIME
from flowhand.flows.sketch.conditions import Comparison, Condition, Reference, Source, as_number
from flowhand.flows.sketch.fields import paths
from flowhand.flows.sketch.kind import CONDITION, Kind, Per
from flowhand.flows.sketch.kinds import KINDS
from flowhand.flows.sketch.placeholders import (
    fields_in,
    formula_code,
    is_page,
    page_value,
    typed_value,
    url_values,
)
from flowhand.flows.sketch.units import UNITS
from flowhand.flows.sketch.zones import local_zone, zone_named

# In place of a topic, URL or host that nobody has named.
UNKNOWN = "?"
# What every step may have.
_COMMON = ("do", "name", "id", "after")

Unit = Literal["seconds", "minutes", "hours", "days"]
Day = Literal["daily", "weekdays", "weekends", "sun", "mon", "tue", "wed", "thu", "fri", "sat", "last"]
Method = Literal["GET", "POST", "PUT", "PATCH", "DELETE"]
Statistic = Literal["sum", "mean", "min", "max", "product"]
SECONDS = dict(zip(get_args(Unit), (1, 60, 3600, 86400), strict=True))
# Node.js fires a longer timer at once.
LONGEST_SECONDS = 2_147_483


def _listed(value: object) -> object:
    return [value] if isinstance(value, str | int) else value


def _upper(value: object) -> object:
    return value.upper() if isinstance(value, str) else value


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


Minutes = Annotated[float, Field(ge=-720, le=720), BeforeValidator(as_number)]
Number = Annotated[float | None, BeforeValidator(as_number)]
ClockTime = Annotated[str, Field(pattern=f"^({CLOCK_TIME})?$"), BeforeValidator(_lower)]


class Step(Comparison):
    """One flat object for every kind of step, since some providers refuse a union in a tool's schema."""

    do: str = Field(json_schema_extra={"enum": list(KINDS)})
    all_of: list[Condition] = Field([], alias="all", max_length=50)
    any_of: list[Condition] = Field([], alias="any", max_length=50)
    stale: Annotated[float, Field(ge=0), BeforeValidator(as_number)] = 0
    limit: Annotated[float, Field(ge=0), BeforeValidator(as_number)] = 0
    sources: list[Source] = Field([], max_length=50)
    method: Annotated[Method, BeforeValidator(_upper)] = "GET"
    path: str = ""
    url: str = ""
    time: Annotated[str, Field(pattern=f"^({TIME})?$"), BeforeValidator(_lower)] = ""
    offset: Minutes = 0
    earliest: ClockTime = ""
    latest: ClockTime = ""
    days: Annotated[
        list[Annotated[Day | Annotated[int, Field(ge=1, le=31)], BeforeValidator(_lower)]],
        BeforeValidator(_listed),
    ] = []
    late: bool = False
    sharp: bool = False
    from_start: bool = False
    amount: Annotated[float, Field(ge=0), BeforeValidator(as_number)] = 0
    unit: Unit = "seconds"
    number: Annotated[int, Field(ge=0), BeforeValidator(as_number)] = 0
    source: str = Field("", alias="from", description=f"Like `to`, a time or one of {' '.join(UNITS)}")
    to: str = ""
    from_offset: Minutes = 0
    to_offset: Minutes = 0
    again: Literal["restart", "ignore"] = "restart"
    repeat: bool = False
    of: str = ""
    called: str = Field("", alias="as")
    once: bool = False
    per: Per | None = None
    quiet: bool = False
    first: Number = None
    last: Number = None
    by: Number = None
    floor: Number = None
    ceiling: Number = None
    lasting: Annotated[float, Field(ge=0), BeforeValidator(as_number)] = 0
    how: Literal[Statistic, "spread"] | None = None
    direction: Literal["either", "up", "down"] = "either"
    since: Literal["previous", "sent"] = "previous"
    formula: str = ""
    code: str = ""
    message: str | int | float | bool | dict[str, Any] | list[Any] | None = None
    retain: bool = False
    status: int = Field(0, ge=0, le=599)
    type: str = ""
    properties: dict[str, Any] = {}
    name: str = ""
    id: str = Field("", description="Lets `after`, `of`, `state` or a config property name this step")
    after: Annotated[list[str], BeforeValidator(_listed)] = Field(
        [],
        description='Steps that feed this one: "id", or "id:1" for a second output. Default: the one before',
    )

    @model_validator(mode="after")
    def _nothing_ignored(self) -> Self:
        """A default or an empty value says nothing, and some models write out every property."""
        if self.do not in KINDS:
            raise ValueError(f"do is one of {', '.join(KINDS)}")
        takes = (*self.kind.takes, *_COMMON[1:])
        for name, value in self.model_dump(by_alias=True, exclude_defaults=True).items():
            if name not in (*takes, "do") and value != "" and (name, value) != ("amount", 1):
                raise ValueError(f"{self.do} takes no {name}, only: {', '.join(takes)}")
        if self.is_start and self.after:
            raise ValueError(f"{self.do} is a start, so it takes no after")
        if (wires := self.properties.get("wires")) and (not isinstance(wires, list) or any(wires)):
            raise ValueError("properties takes no wires: use id and after")
        return self

    @model_validator(mode="after")
    def _complete(self) -> Self:
        given = self.model_dump(by_alias=True, exclude_unset=True)
        needs = [*self.kind.needs, *(["unit"] if self.seconds else [])]
        if self.kind.has_condition:
            self._require_one_shape(self.all_of, self.any_of)
            needs += [] if self.parts else ["is", *([] if self.has_test else ["value"])]
        for name in needs:
            if name not in given or (not given[name] and name not in ("value", "first", "last")):
                raise ValueError(f"{self.do} needs {name}")
        if self.seconds > LONGEST_SECONDS and self.do != "run_time":
            raise ValueError("a timer runs for 24 days at most")
        if self.stale and all(each.is_current for each in self.readings):
            raise ValueError("stale needs a topic or a state")
        if self.how == "spread" and self.do != "read":
            raise ValueError("only read takes how: spread")
        if self.kind.check:
            self.kind.check(self)
        return self

    @model_validator(mode="after")
    def _usable(self) -> Self:
        heard = [each.topic for each in ([self] if self.is_start else self.readings)]
        if any(fields_in([self.path, *heard])):
            raise ValueError("a {{placeholder}} goes in a message, url, formula or the topic of publish")
        # Each of these refuses what it cannot encode.
        for field in self.fields:
            paths(field)
        (page_value if self.do == "respond" and is_page(self.message) else typed_value)(self.message)
        url_values(self.url)
        formula_code(self.formula)
        return self

    @property
    def kind(self) -> Kind:
        return KINDS[self.do]

    @property
    def is_start(self) -> bool:
        return self.kind.group == "Starts"

    @property
    def is_output(self) -> bool:
        return self.kind.group == "Outputs"

    @property
    def parts(self) -> list[Comparison]:
        return [*self.all_of, *self.any_of]

    @property
    def readings(self) -> list[Reference]:
        """What its condition tests, or what it reads."""
        tests = list(self.comparisons()) if self.kind.has_condition else []
        return [*tests, *(each.minus for each in tests if each.minus), *self.sources]

    @property
    def fields(self) -> list[str]:
        """Those that the step reads by name."""
        named = [self.field] if "field" in self.kind.takes else []
        return [*named, *fields_in([self.message, self.topic, self.url, self.formula])]

    @property
    def condition(self) -> dict[str, object]:
        """Equal for two steps that test the same."""
        names = CONDITION.replace("?", "").split()
        own = self.model_dump(by_alias=True)
        return {name: own[name] for name in names} | {"field": paths(self.field)}

    @property
    def seconds(self) -> float:
        """0 for a step with no duration."""
        return round(self.amount * SECONDS[self.unit], 6) if "unit" in self.kind.takes else 0

    @property
    def uses_sun(self) -> bool:
        return any(time in SUN for time in (self.time, self.source, self.to))


class Place(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    latitude: float = Field(ge=-90, le=90)
    longitude: float = Field(ge=-180, le=180)


class Sketch(BaseModel):
    model_config = ConfigDict(frozen=True)

    label: str = Field(description="The new tab's name")
    steps: list[Step] = Field(min_length=1, max_length=200)
    broker: str = Field("", description="An MQTT broker's name or host:port. Default: the user's own")
    zone: Annotated[str, BeforeValidator(zone_named)] = Field(
        default_factory=local_zone, description="Such as Europe/Berlin. Default: the user's own"
    )
    place: Place | None = Field(None, description="For sunrise and sunset. Ask the user where")
