"""The stock switch that makes one comparison, and lets an unknown value out by neither output."""

import json
import re
from decimal import Decimal

from flowhand.flows.export import Node
from flowhand.flows.graph import records, text
from flowhand.flows.sketch.conditions import ORDERINGS, limit_of, wanted
from flowhand.flows.sketch.fields import READ_AS, WHOLE, field_at, jsonata, literal, read_as, reference
from flowhand.flows.sketch.numbers import plain, read_number
from flowhand.flows.sketch.placeholders import typed_value

OPERATORS = {">": "gt", ">=": "gte", "<": "lt", "<=": "lte", "==": "eq", "!=": "neq", "contains": "cont"}
# `otherwise` would take the unknown values too.
ANY_OTHER_VALUE = {"t": "nnull"}

_NUMBER = re.compile(r"-?[0-9]{1,15}(\.[0-9]{1,15})?")
# The switch's own != would take a value that is missing.
_ANYTHING_BUT = "^(?!(undefined|null|", ")$)"


def switch_for(
    field: str, operator: str, value: object, upper: float | None = None, *, has_else: bool = False
) -> Node:
    found = wanted(operator, value)
    is_plain = found.form == "raw" or (found.form == "text" and operator == "==" and not has_else)
    rules = [_rule(operator, found.value, upper), *([ANY_OTHER_VALUE] if has_else else [])]
    read = tested(field) if is_plain else _tested_as(field, found.form)
    return {"type": "switch", **read, "rules": rules, "checkall": "false", "outputs": len(rules)}


def comparison_in(switch: Node) -> tuple[str, object] | None:
    """The operator and value of a switch that `switch_for` made."""
    rules = records(switch, "rules")
    if not rules or rules[1:] not in ([], [ANY_OTHER_VALUE]):
        return None
    form, kind, value = read_as(text(switch, "property")), text(rules[0], "t"), text(rules[0], "v")
    if kind == "regex" and value.startswith(_ANYTHING_BUT[0]):
        operator = "!="
        value = re.sub(r"\\(.)", r"\1", value.removeprefix(_ANYTHING_BUT[0]).removesuffix(_ANYTHING_BUT[1]))
    elif form and kind in OPERATORS.values():
        operator = next(symbol for symbol, name in OPERATORS.items() if name == kind)
    else:
        return None
    return operator, read_number(plain(float(value))) if form == "number" else value


def field_of(switch: Node) -> str | None:
    return field_at(text(switch, "property"), text(switch, "propertyType") or "msg")


def retested(switch: Node, field: str) -> Node:
    """The properties with which the switch reads another field in the same way."""
    form = read_as(text(switch, "property"))
    return _tested_as(field, form) if form else tested(field)


def tested(field: str) -> Node:
    """The properties with which a switch tests the field as it is."""
    return dict(zip(("property", "propertyType"), reference(field), strict=True))


def rule_for(operator: str, value: object, field: str = WHOLE) -> Node:
    """A rule for a switch that tests the field as it is. Raises as `wanted` does."""
    found = wanted(operator, value)
    if found.form == "truth":
        return {"t": json.dumps(found.value)}
    test = {"t": OPERATORS[operator]}
    if isinstance(found.value, str):
        return test | dict(zip(("v", "vt"), typed_value(found.value), strict=True))
    if operator in ORDERINGS or not isinstance(value, str) or _NUMBER.fullmatch(value):
        return test | {"v": plain(limit_of(operator, value)), "vt": "num"}
    # "21,5" may be a number as the user writes it, or a text as the device sends it.
    either = f'$type({jsonata(field)}) = "number" ? {plain(found.value)} : {literal(value)}'
    return test | {"v": either, "vt": "jsonata"}


def _rule(operator: str, value: bool | float | str, upper: float | None) -> Node:
    if isinstance(value, bool):
        return {"t": json.dumps(value)}
    if operator == "number":
        return dict(ANY_OTHER_VALUE)
    if operator == "!=":
        return {"t": "regex", "v": _escaped(_spelt(value)).join(_ANYTHING_BUT), "vt": "str", "case": False}
    if isinstance(value, str):
        return {"t": OPERATORS[operator]} | dict(zip(("v", "vt"), typed_value(value), strict=True))
    if upper is not None:
        return {"t": "btwn", "v": plain(value), "vt": "num", "v2": plain(upper), "v2t": "num"}
    return {"t": OPERATORS[operator], "v": plain(value), "vt": "num"}


def _spelt(value: float | str) -> str:
    """As JavaScript writes it."""
    return value if isinstance(value, str) else format(Decimal(repr(value)).normalize(), "f")


def _escaped(written: str) -> str:
    return re.sub(r"[\\^$.*+?()\[\]{}|]", r"\\\g<0>", written)


def _tested_as(field: str, form: str) -> Node:
    return {"property": jsonata(field).join(READ_AS[form]), "propertyType": "jsonata"}
