"""Words for a formula that does one thing after another to the value, with fixed numbers."""

import ast
import re
from collections.abc import Iterator

from flowhand.flows.words.phrasing import Say

# So little that Python reads it as JavaScript does.
_PLAIN = re.compile(r"(?:value|Math\.m(?:in|ax)|[\d.]|[-+*/(), ]){1,400}")
_OPERATIONS: dict[type, str] = {ast.Add: "plus", ast.Sub: "minus", ast.Mult: "times", ast.Div: "over"}
_BOUNDS = {"max": "floor", "min": "ceiling"}


def computing(say: Say, formula: str) -> str:
    """Any other formula is shown as it is."""
    try:
        parts = [*_told(say, ast.parse(formula.strip()).body[0])] if _PLAIN.fullmatch(formula) else []
    except (SyntaxError, ValueError, IndexError):
        parts = []
    return say.joined("then", parts) if parts else say("do.compute", formula=say.exact(formula))


def _told(say: Say, part: ast.AST) -> Iterator[str]:
    """Raises `ValueError` for what is no such chain."""
    match part:
        case ast.Expr(inner):
            yield from _told(say, inner)
            return
        case ast.Name("value"):
            return
        case ast.BinOp(
            start,
            ast.Add(),
            ast.BinOp(
                ast.BinOp(
                    ast.BinOp(ast.Name("value"), ast.Sub(), low), ast.Mult(), ast.BinOp(end, ast.Sub(), a)
                ),
                ast.Div(),
                ast.BinOp(high, ast.Sub(), b),
            ),
        ) if (_number(a), _number(b)) == (_number(start), _number(low)):
            ends = {"low": low, "high": high, "start": start, "end": end}
            yield say("do.map", **{name: say.number(_number(each)) for name, each in ends.items()})
            return
        case ast.BinOp(number, ast.Sub(), rest) if "value" in ast.unparse(rest):
            name = "takenfrom"
        case ast.BinOp(rest, operator, number) if type(operator) in _OPERATIONS:
            name = _OPERATIONS[type(operator)]
        case ast.Call(ast.Attribute(ast.Name("Math"), bound), [rest, number]) if bound in _BOUNDS:
            name = _BOUNDS[bound]
        case _:
            raise ValueError
    yield from _told(say, rest)
    yield say(f"do.{name}", n=say.number(_number(number)))


def _number(part: ast.expr) -> float:
    if not isinstance(found := ast.literal_eval(part), int | float):
        raise ValueError
    return found
