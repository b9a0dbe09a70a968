"""Makes a formula add and compare numbers that a device sends as texts, where "1" + "2" would be "12"."""

import re

from flowhand.redaction.syntax import Syntax, parse, parts_of, source_of, unwrapped

_NUMBER = re.compile(r"-?[\d.]+")
_GIVES_A_NUMBER = re.compile(r"Math\.|Number\b|parse(Int|Float)\b")
# JavaScript makes numbers of two texts for its other operators, but not for these.
_HELPERS = {"+": "plus", "<": "below", "<=": "atMost", ">": "above", ">=": "atLeast"}
_HELPER = "function %s(a, b) { [a, b] = asNumbers(a, b); return a %s b; }\n"
_AS_NUMBERS = r"""function asNumbers(...given) {
    const read = given.map((each) =>
        typeof each === "string" ? Number(each.trim().replace(/,(?!\d{3}$)/, ".") || NaN) : each);
    return read.every(Number.isFinite) ? read : given;
}
"""


def with_numbers(code: str) -> str:
    if (tree := parse(code)).has_error:
        return code  # The checker names the fault.
    used: set[str] = set()
    code = _rewritten(tree, used)
    helpers = "".join(_HELPER % (_HELPERS[operator], operator) for operator in sorted(used))
    return f"{code}\n\n{helpers}{_AS_NUMBERS}" if used else code


def _rewritten(node: Syntax, used: set[str]) -> str:
    """Adds the operators that it replaces to `used`."""
    operator, parts = source_of(node.child_by_field_name("operator")), parts_of(node)
    is_in_doubt = operator == "+" or not any(_NUMBER.fullmatch(source_of(part)) for part in parts)
    if node.type == "binary_expression" and operator in _HELPERS and is_in_doubt and not _has_text(parts):
        used.add(operator)
        return f"{_HELPERS[operator]}({', '.join(_rewritten(part, used) for part in parts)})"
    source = node.text or b""
    for part in reversed(parts):
        start, end = part.start_byte - node.start_byte, part.end_byte - node.start_byte
        source = source[:start] + _rewritten(part, used).encode() + source[end:]
    return source.decode()


def _has_text(operands: list[Syntax]) -> bool:
    return any(map(_is_text, operands))


def _is_text(operand: Syntax) -> bool:
    """The formula itself makes it one, as in `value + " W"` and `value.slice(0, 2)`."""
    node = unwrapped(operand) or operand
    if node.type == "call_expression":
        return not _GIVES_A_NUMBER.match(source_of(node))
    if node.type == "ternary_expression":
        return _has_text(parts_of(node)[1:])
    if node.type == "binary_expression":
        passes_text_on = source_of(node.child_by_field_name("operator")) in ("+", "??", "||")
        return passes_text_on and _has_text(parts_of(node))
    return node.type in ("string", "template_string")
