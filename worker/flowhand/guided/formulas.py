"""Reads a formula as people write it, such as `0,81 T + H²`, for a blueprint's blank."""

import ast
import re
import unicodedata
from collections.abc import Callable, Sequence

from flowhand.guided.questions import Unfit

_SIGNS = str.maketrans({"×": "*", "·": "*", "÷": "/", "\u2212": "-", "^": "**", "²": "**2", "³": "**3"})
_FUNCTIONS = {name: name for name in ("sqrt", "abs", "exp", "min", "max", "pow", "log10", "sin", "cos")}
_FUNCTIONS |= {"ln": "log", "log": "log"}
_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**"}
_TOKEN = r"\d+(?:[.,]\d+)*|[^\W\d]\w*|\*\*|\S"


def formula_in(text: str, keys: Sequence[str], sources: int, number: Callable[[str], float | None]) -> str:
    """`keys` are the sources' names in it. One source may go by any name. Raises `Unfit`."""
    plain = unicodedata.normalize("NFKC", text.translate(_SIGNS)).rpartition("=")[2]
    keys = [unicodedata.normalize("NFKC", key) for key in keys]
    tokens = re.findall(_TOKEN, plain)
    if not keys:
        keys = [*{each for each in tokens if each[0].isalpha() and each not in (*_FUNCTIONS, "pi", "π")}]
    if len(keys) != sources or not {*keys} <= {*tokens}:
        raise Unfit
    parts: list[str] = []
    for token in tokens:
        if token in keys:
            token = f"value{keys.index(token) + 1}"
        elif token[0].isdigit():
            token = str(number(token))
        token = {"x": "*", "π": "pi", "√": "sqrt"}.get(token, token)
        is_product = parts and re.match(r"[\d)]|value|pi", parts[-1]) and re.match(r"[a-z(]", token)
        parts += ["*", token] if is_product else [token]
    try:
        return _written(ast.parse(" ".join(parts), mode="eval").body)
    except (SyntaxError, RecursionError):
        raise Unfit from None


def _written(node: ast.expr, *, is_inside: bool = False) -> str:
    match node:
        case ast.Constant(value=int() | float()):
            return str(node.value)
        case ast.Name(id="pi"):
            return "Math.PI"
        case ast.Name(id=name) if re.fullmatch(r"value\d", name):
            return f"{{{{{name}}}}}"
        case ast.Call(func=ast.Name(id=name), keywords=[]) if name in _FUNCTIONS:
            return f"Math.{_FUNCTIONS[name]}({', '.join(map(_written, node.args))})"
        case ast.UnaryOp(op=ast.USub()):
            text = f"-{_written(node.operand, is_inside=True)}"
        case ast.BinOp(op=sign) if type(sign) in _OPERATORS:
            left = _written(node.left, is_inside=_rank(node.left) < _rank(node) or isinstance(sign, ast.Pow))
            right = _written(node.right, is_inside=_rank(node.right) <= _rank(node))
            text = f"{left} {_OPERATORS[type(sign)]} {right}"
        case _:
            raise Unfit
    return f"({text})" if is_inside else text


def _rank(node: ast.expr) -> int:
    """How tightly it binds."""
    signs = [(ast.Add, ast.Sub), (ast.Mult, ast.Div), (ast.Pow,)]
    sign = getattr(node, "op", None)
    return next((at for at, each in enumerate(signs, 1) if isinstance(sign, each)), 0)
