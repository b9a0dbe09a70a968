"""The words of a sketch."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from flowhand.flows.sketch.units import UNITS, conversion

# In place of a topic, URL or host that nobody has named.
UNKNOWN = "?"
# In place of a field's name: the whole payload.
WHOLE = "value"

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

Operator = Literal[">", ">=", "<", "<=", "==", "!=", "contains"]
Unit = Literal["seconds", "minutes", "hours"]
Day = Literal["daily", "weekdays", "weekends", "sun", "mon", "tue", "wed", "thu", "fri", "sat"]
Method = Literal["GET", "POST", "PUT", "PATCH", "DELETE"]
SECONDS = dict(zip(get_args(Unit), (1, 60, 3600), strict=True))
# Node.js fires a longer timer at once.
_LONGEST_SECONDS = 2_147_483


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _upper(value: object) -> object:
    return value.upper() if isinstance(value, str) else value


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
    amount: float = Field(1, gt=0)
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
        if self.do not in TAKES:
            raise ValueError(f"do is one of {', '.join(TAKES)}")
        given = self.model_dump(by_alias=True, exclude_unset=True)
        for name in TAKES[self.do]:
            if name not in _OPTIONAL and (name not in given or (given[name] == "" and name != "value")):
                raise ValueError(f"{self.do} needs {name}")
        if self.do == "convert":
            conversion(self.source, self.to)
        if self.seconds > _LONGEST_SECONDS:
            raise ValueError("a timer runs for 24 days at most")
        return self

    @property
    def seconds(self) -> float:
        return self.amount * SECONDS[self.unit]


class Sketch(BaseModel):
    model_config = ConfigDict(frozen=True)

    label: str = Field(description="The new tab's name")
    steps: list[Step] = Field(min_length=1, max_length=200)
    broker: str = Field("", description="An MQTT broker's name or host:port. Default: the user's own")
