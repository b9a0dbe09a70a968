"""A user's formula over several readings. It holds arithmetic and nothing else, so it is safe to run."""

import ast
import math
import operator
import re
from collections.abc import Callable, Sequence
from typing import Any

_PLACEHOLDER = re.compile(r"\{\{\s*value(\d{0,2})\s*\}\}")
_ALLOWED = re.compile(r"(?:_\d+|Math\.\w+|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|[-+*/%(), ])++")
_LONGEST = 400
_WHAT = "it takes only numbers, {{value1}}, {{value2}} and so on, + - * / % **, brackets and Math functions"
# Each as JavaScript works it out.
_OPERATORS: dict[type, Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Mod: math.fmod,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_OF_ONE = "sqrt cbrt exp log log2 log10 sin cos tan asin acos atan sinh cosh tanh floor ceil trunc"
_FUNCTIONS: dict[str, tuple[range, Callable[..., float]]] = {
    **{name: (range(1, 2), getattr(math, name)) for name in _OF_ONE.split()},
    "abs": (range(1, 2), abs),
    "round": (range(1, 2), lambda value: math.floor(value + 0.5)),
    "sign": (range(1, 2), lambda value: (value > 0) - (value < 0)),
    "pow": (range(2, 3), math.pow),
    "atan2": (range(2, 3), math.atan2),
    **{each.__name__: (range(2, _LONGEST), each) for each in (min, max, math.hypot)},
}
_CONSTANTS = {"PI": math.pi, "E": math.e}


class Equation:
    """Raises `ValueError` for anything else."""

    def __init__(self, written: object) -> None:
        text = " ".join(str(written).split())
        named = _PLACEHOLDER.sub(lambda found: f" _{int(found[1] or 1)} ", text).strip()
        if len(text) > _LONGEST or "_" in text or not _ALLOWED.fullmatch(named):
            raise ValueError(_WHAT)
        # The sources that it names, counted from 1.
        self.sources: set[int] = set()
        try:
            self._tree = self._checked(ast.parse(named, mode="eval").body)
        except (SyntaxError, RecursionError):
            raise ValueError(_WHAT) from None

    def __str__(self) -> str:
        return re.sub(r"_(\d+)", r"{{value\1}}", ast.unparse(self._tree))

    def value(self, readings: Sequence[float]) -> float:
        def of(part: Any) -> float:
            match part:
                case ast.BinOp(left, sign, right):
                    return _OPERATORS[type(sign)](of(left), of(right))
                case ast.UnaryOp(sign, operand):
                    return _OPERATORS[type(sign)](of(operand))
                case ast.Call(ast.Attribute(_, name), given):
                    return _FUNCTIONS[name][1](*map(of, given))
                case ast.Attribute(_, name):
                    return _CONSTANTS[name]
                case ast.Name(name):
                    return readings[int(name[1:]) - 1]
            return float(part.value)

        return of(self._tree)

    def _checked(self, part: ast.expr) -> ast.expr:
        match part:
            case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
                return ast.BinOp(self._checked(left), sign, self._checked(right))
            case ast.UnaryOp(sign, ast.BinOp(left, ast.Pow(), right)):
                # JavaScript refuses -a ** 2.
                power = ast.Call(ast.Attribute(ast.Name("Math"), "pow"), [left, right], [])
                return ast.UnaryOp(sign, self._checked(power))
            case ast.UnaryOp(sign, operand) if not isinstance(operand, ast.UnaryOp):
                return ast.UnaryOp(sign, self._checked(operand))
            case ast.Call(ast.Attribute(ast.Name("Math"), name) as function, given, []) if (
                name in _FUNCTIONS and len(given) in _FUNCTIONS[name][0]
            ):
                return ast.Call(function, list(map(self._checked, given)), [])
            case ast.Attribute(ast.Name("Math"), name) if name in _CONSTANTS:
                return part
            case ast.Name(name) if name[1:].isdecimal():
                self.sources.add(int(name[1:]))
                return part
            case ast.Constant(int() | float()):
                return part
        raise ValueError(_WHAT)
