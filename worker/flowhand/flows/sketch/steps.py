"""The words of a sketch."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from flowhand.flows.sketch.fields import WHOLE, paths
from flowhand.flows.sketch.numbers import read_number
from flowhand.flows.sketch.placeholders import (
    fields_in,
    formula_code,
    is_page,
    page_value,
    typed_value,
    url_values,
)
from flowhand.flows.sketch.units import UNITS, conversion

# In place of a topic, URL or host that nobody has named.
UNKNOWN = "?"

_CONDITION, _DURATION = ("field", "is", "value"), ("amount", "unit")
# What each step takes, in the order in which a model writes it.
STARTS = {"on_mqtt": ("topic",), "on_http": ("method", "path"), "every": _DURATION, "at": ("time", "days")}
FILTERS = {
    "if": _CONDITION,
    "stays": (*_CONDITION, *_DURATION),
    "silent_for": _DURATION,
    "only_changes": (),
    "delay": _DURATION,
    "at_most_every": _DURATION,
    "take": ("field",),
    "convert": ("from", "to"),
    "compute": ("formula",),
    "count": (),
    "average": ("amount",),
    "code": ("code",),
}
OUTPUTS = {
    "publish": ("topic", "message"),
    "respond": ("message",),
    "request": ("method", "url", "message"),
    "debug": ("message",),
}
TAKES = STARTS | FILTERS | OUTPUTS | {"else": (), "set": ("message",), "node": ("type", "properties")}
_OPTIONAL = ("field", "message", "method", "days", "properties")
# What every step may have.
_COMMON = ("do", "name", "id", "after")
ORDERINGS = (">", ">=", "<", "<=")

Operator = Literal[">", ">=", "<", "<=", "==", "!=", "contains"]
Unit = Literal["seconds", "minutes", "hours"]
Day = Literal["daily", "weekdays", "weekends", "sun", "mon", "tue", "wed", "thu", "fri", "sat"]
Method = Literal["GET", "POST", "PUT", "PATCH", "DELETE"]
SECONDS = dict(zip(get_args(Unit), (1, 60, 3600), strict=True))
# Node.js fires a longer timer at once.
LONGEST_SECONDS = 2_147_483


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _upper(value: object) -> object:
    return value.upper() if isinstance(value, str) else value


def _number(value: object) -> object:
    return value if (found := read_number(value)) is None else found


class Step(BaseModel):
    """One flat object for every kind of step, since some providers refuse a union in a tool's schema."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    do: str = Field(json_schema_extra={"enum": list(TAKES)})
    topic: str = ""
    method: Annotated[Method, BeforeValidator(_upper)] = "GET"
    path: str = ""
    url: str = ""
    time: str = Field("", pattern=r"^(([01]?\d|2[0-3]):[0-5]\d)?$")
    days: Annotated[list[Day], BeforeValidator(_listed)] = []
    field: str = WHOLE
    operator: Operator = Field("==", alias="is")
    value: bool | int | float | str = ""
    amount: Annotated[float, Field(gt=0), BeforeValidator(_number)] = 1
    unit: Unit = "seconds"
    source: str = Field("", alias="from", description=f"Like `to`, one of {' '.join(UNITS)}")
    to: str = ""
    formula: str = ""
    code: str = ""
    message: str | int | float | bool | dict[str, Any] | list[Any] | None = None
    type: str = ""
    properties: dict[str, Any] = {}
    name: str = ""
    id: str = Field("", description="Lets `after`, or a config property of another step, name this one")
    after: Annotated[list[str], BeforeValidator(_listed)] = Field(
        [],
        description='Steps that feed this one: "id", or "id:1" for a second output. Default: the one before',
    )

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.operator != "contains":
            read_number(self.value)  # Refuses one with two readings.
        if self.do not in TAKES:
            raise ValueError(f"do is one of {', '.join(TAKES)}")
        given = self.model_dump(by_alias=True, exclude_unset=True)
        for name in TAKES[self.do]:
            if name not in _OPTIONAL and (name not in given or (given[name] == "" and name != "value")):
                raise ValueError(f"{self.do} needs {name}")
        if self.do == "set" and self.message is None:
            raise ValueError("set needs message")
        if self.do == "average" and self.amount % 1:
            raise ValueError("average needs a whole amount")
        if self.do == "convert":
            conversion(self.source, self.to)
        if self.seconds > LONGEST_SECONDS:
            raise ValueError("a timer runs for 24 days at most")
        return self

    @model_validator(mode="after")
    def _nothing_ignored(self) -> Self:
        """A default or an empty value says nothing, and some models write out every property."""
        takes = TAKES[self.do]
        for name, value in self.model_dump(by_alias=True, exclude_defaults=True).items():
            if name not in (*takes, *_COMMON) and value != "":
                raise ValueError(f"{self.do} takes no {name}, only: {', '.join((*takes, *_COMMON[1:]))}")
        if self.do == "request" and self.method == "GET" and self.message not in (None, "", "{{value}}"):
            raise ValueError("a GET request sends no message: use POST, or put {{value}} in the url")
        if self.do in STARTS and self.after:
            raise ValueError(f"{self.do} is a start, so it takes no after")
        if (wires := self.properties.get("wires")) and (not isinstance(wires, list) or any(wires)):
            raise ValueError("properties takes no wires: use id and after")
        return self

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if self.operator in ORDERINGS:
            limit_of(self.operator, self.value)
        if any(fields_in([self.value, self.path, self.topic if self.do == "on_mqtt" else ""])):
            raise ValueError("a {{placeholder}} goes in a message, url, formula or the topic of publish")
        # Each of these refuses what it cannot encode.
        for field in self.fields:
            paths(field)
        (page_value if self.do == "respond" and is_page(self.message) else typed_value)(self.message)
        url_values(self.url)
        formula_code(self.formula)
        return self

    @property
    def fields(self) -> list[str]:
        """Those that the step reads by name."""
        named = [self.field] if "field" in TAKES[self.do] else []
        return [*named, *fields_in([self.message, self.topic, self.url, self.formula])]

    @property
    def condition(self) -> tuple[object, ...]:
        return paths(self.field), self.operator, self.value

    @property
    def seconds(self) -> float:
        return self.amount * SECONDS[self.unit]


def limit_of(operator: str, value: object) -> float:
    """Node-RED would compare anything else by its letters, or never find it true."""
    if (limit := read_number(value)) is None:
        raise ValueError(f"{operator} needs a number as its value, with no unit")
    return limit


class Sketch(BaseModel):
    model_config = ConfigDict(frozen=True)

    label: str = Field(description="The new tab's name")
    steps: list[Step] = Field(min_length=1, max_length=200)
    broker: str = Field("", description="An MQTT broker's name or host:port. Default: the user's own")
