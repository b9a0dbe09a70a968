"""What a step tests, and the sources that it reads."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from flowhand.flows.connectors.spelling import tidied
from flowhand.flows.mqtt import has_wildcard
from flowhand.flows.sketch.fields import NO_VALUE, TRUTHS, WHOLE, paths
from flowhand.flows.sketch.numbers import read_number, readings
from flowhand.flows.sketch.placeholders import fields_in

Operator = Literal[">", ">=", "<", "<=", "==", "!=", "contains", "on", "off", "between", "number"]
ORDERINGS = (">", ">=", "<", "<=")
VALUELESS = ("on", "off", "number")


def as_number(value: object) -> object:
    return value if (found := read_number(value)) is None else found


def _briefly(schema: dict[str, Any]) -> None:
    """The schema goes into each prompt, so it leaves out what a model does not need to write a step."""
    schema.pop("description", None)
    for each in schema["properties"].values():
        for name in ("maxItems", "minimum", "maximum", *(() if each.get("default") else ("default",))):
            each.pop(name, None)


class Reference(BaseModel):
    """The latest message of a topic, a remembered state, or with neither the current message."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, json_schema_extra=_briefly)

    topic: str = ""
    state: str = ""
    field: str = WHOLE

    # A step is a reference too, and has the `url`.
    _addresses = field_validator("topic", "url", check_fields=False)(tidied)

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if self.topic and self.state:
            raise ValueError("give a topic or a state, not both")
        paths(self.field)  # Refuses one that is too deep.
        return self

    @property
    def is_current(self) -> bool:
        return not (self.topic or self.state)


class Reading(Reference):
    devices: Literal["any", "all"] | None = None

    @model_validator(mode="after")
    def _of_a_wildcard(self) -> Self:
        if self.devices and not has_wildcard(self.topic):
            raise ValueError("devices needs a topic with a wildcard")
        return self


class Source(Reading):
    called: str = Field("", alias="as")
    subtract: bool = False
    divide: bool = False


class Comparison(Reading):
    operator: Operator = Field("==", alias="is")
    value: bool | int | float | str = ""
    upper: Annotated[float | None, BeforeValidator(as_number)] = None
    minus: Reference | None = None
    negated: bool = Field(False, alias="not")

    @model_validator(mode="after")
    def _comparable(self) -> Self:
        form = wanted(self.operator, self.value).form
        if any(fields_in(self.value)):
            raise ValueError("a {{placeholder}} goes in a message: to compare two sources, use minus")
        if self.operator in VALUELESS and self.value != "":
            raise ValueError(f"{self.operator} takes no value")
        if (self.operator == "between") != (self.upper is not None):
            raise ValueError("between needs upper, and no other test takes it")
        if self.upper is not None and self.upper < limit_of(self.operator, self.value):
            raise ValueError("between needs its value below its upper")
        if self.minus and form != "number":
            raise ValueError("minus needs a number as the value")
        return self

    @property
    def has_test(self) -> bool:
        return self.operator != "==" or self.value != ""

    @property
    def parts(self) -> "list[Comparison]":
        return []

    def comparisons(self) -> "Iterator[Comparison]":
        """Itself, or those that it is made of."""
        if not self.parts:
            yield self
        for part in self.parts:
            yield from part.comparisons()

    def _require_one_shape(self, all_of: object, any_of: object) -> None:
        is_comparison = self.has_test or not self.is_current or self.field not in ("", WHOLE)
        if sum(map(bool, (is_comparison, all_of, any_of))) > 1:
            raise ValueError("a condition is one test, or all, or any: put each test in the list")
        if not all(part.parts or "value" in part.model_fields_set or part.has_test for part in self.parts):
            raise ValueError("each condition needs is and value")


class Condition(Comparison):
    """It nests only once, since some providers refuse a schema that refers to itself."""

    all_of: list[Comparison] = Field([], alias="all", max_length=50)
    any_of: list[Comparison] = Field([], alias="any", max_length=50)

    @model_validator(mode="after")
    def _one_shape(self) -> Self:
        self._require_one_shape(self.all_of, self.any_of)
        return self

    @property
    def parts(self) -> list[Comparison]:
        return self.all_of or self.any_of


@dataclass(frozen=True)
class Wanted:
    """How a value is read before it is compared with `value`. `raw` lets `unavailable` be tested for."""

    form: Literal["number", "text", "raw", "truth", "on_off"]
    value: bool | float | str


def wanted(operator: str, value: object) -> Wanted:
    """Raises `ValueError` for an ordering with no number, and `UnclearNumber`."""
    if operator in VALUELESS:
        return Wanted("number", 0) if operator == "number" else Wanted("on_off", operator == "on")
    if operator in (*ORDERINGS, "between"):
        return Wanted("number", limit_of(operator, value))
    written = value if isinstance(value, str) else json.dumps(value)
    if operator != "contains" and written in TRUTHS:
        return Wanted("truth", TRUTHS[written] == (operator == "=="))
    # Quotes say that what could be two numbers is a text, such as the version "1.100".
    if (quoted := re.fullmatch(r"""(["'])(.+)\1""", written)) and len(readings(quoted[2])) > 1:
        return Wanted("text", quoted[2])
    if operator != "contains" and (found := read_number(value)) is not None:
        return Wanted("number", found)
    return Wanted("raw" if re.match(NO_VALUE, written, re.IGNORECASE) else "text", written)


def limit_of(operator: str, value: object) -> float:
    """Node-RED would compare anything else by its letters, or never find it true."""
    if (limit := read_number(value)) is None:
        raise ValueError(f"{operator} needs a number as its value, with no unit")
    return limit
