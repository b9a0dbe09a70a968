"""A scenario as a blueprint's file writes it: lines such as `wait for / 2` and `when -> then`."""

import ast
import operator
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

# Names in a formula that are no blanks. `x` is a reading that suits the blanks.
BUILT_IN = ("x", "value", "sum", "times", "convert", "min", "max")

_NAME = r"[a-z][a-z0-9_]*"
_TERM = rf"(?:not )?{_NAME}"
_EVENT = re.compile(
    rf"wait (?P<wait>.+)|(?:(?P<which>all|another) )?(?P<read>{_NAME}) ?= ?(?P<value>.+)"
    rf"|(?:(?P<manner>retained|unknown|another) )?(?P<terms>{_TERM}(?: and {_TERM})*)"
)
_OUTPUT = re.compile(rf"(?P<next>next )?(?P<name>{_NAME})(?: ?= ?(?P<value>.+))?")
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.USub: operator.neg,
}
_SYNTAX = (ast.BinOp, ast.UnaryOp, ast.Call, ast.Name, ast.Constant, ast.Load, *_OPERATORS)

Names = Annotated[list[str], BeforeValidator(lambda names: [names] if isinstance(names, str) else names)]


class Formula:
    """Arithmetic over numbers and blanks."""

    def __init__(self, written: str) -> None:
        try:
            # A blank may be called `for`, which Python keeps for itself.
            self._tree = ast.parse(re.sub(rf"\b{_NAME}", r"_\g<0>", written.strip()), mode="eval").body
        except SyntaxError:
            raise ValueError(f'"{written}" is no formula') from None
        parts = list(ast.walk(self._tree))
        if not all(isinstance(part, _SYNTAX) for part in parts):
            raise ValueError(f'"{written}" may only hold numbers, names, brackets and + - * /')
        self.names = {part.id[1:] for part in parts if isinstance(part, ast.Name)}

    def value(self, names: Mapping[str, Any]) -> Any:
        def of(part: ast.expr) -> Any:
            match part:
                case ast.BinOp():
                    return _OPERATORS[type(part.op)](of(part.left), of(part.right))
                case ast.UnaryOp():
                    return _OPERATORS[type(part.op)](of(part.operand))
                case ast.Call():
                    return of(part.func)(*map(of, part.args))
                case ast.Name():
                    return names[part.id[1:]]
            return ast.literal_eval(part)

        return of(self._tree)


@dataclass(frozen=True)
class Line:
    """One event, which is a wait, a reading or `terms`, and all that it makes the flow send."""

    times: Formula | None
    wait: Formula | None
    reading: tuple[str, Formula] | None
    # By blank: whether it is to fire or hold.
    terms: dict[str, bool]
    # "retained", "unknown", "another", "all" or "".
    manner: str
    outputs: dict[str, Formula | None]
    # The actions take turns.
    in_turn: bool

    @classmethod
    def of(cls, written: str) -> "Line":
        times, _, rest = " ".join(written.lower().split()).rpartition(" times:")
        left, _, right = (part.strip() for part in rest.replace("→", "->").partition("->"))
        outputs = [_OUTPUT.fullmatch(part) for part in right.split(" and ") if part]
        if not (event := _EVENT.fullmatch(left)) or not all(outputs):
            raise ValueError(f'"{written}" is no line such as "when -> then", "wait for" or "read = 5"')
        terms = (event["terms"] or "").split(" and ")
        return cls(
            times=_formula(times),
            wait=_formula(event["wait"]),
            reading=(event["read"], Formula(event["value"])) if event["read"] else None,
            terms={term.removeprefix("not "): not term.startswith("not ") for term in terms if term},
            manner=event["manner"] or event["which"] or "",
            outputs={found["name"]: _formula(found["value"]) for found in outputs if found},
            in_turn=any(found and found["next"] for found in outputs),
        )

    @property
    def names(self) -> Iterator[str]:
        yield from (*self.terms, *self.outputs, *(self.reading[:1] if self.reading else ()))
        for formula in (self.times, self.wait, self.reading and self.reading[1], *self.outputs.values()):
            yield from formula.names if formula else ()


class Scenario(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    # It is played only with these blanks, and without those.
    given: Names = []
    without: Names = []
    # Where in the blank `during` it is played.
    window: Literal["", "inside", "outside"] = ""
    # Blanks that it needs beside those of the example, to be played with that.
    example: dict[str, Any] = {}
    play: list[str] = Field(min_length=1, max_length=40)

    @cached_property
    def lines(self) -> list[Line]:
        return list(map(Line.of, self.play))

    @model_validator(mode="after")
    def _readable(self) -> Self:
        if not self.lines:
            raise ValueError("play needs a line")
        return self


def _formula(written: str | None) -> Formula | None:
    return Formula(written) if written else None
