"""The steps that make a new payload of the message alone."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from flowhand.flows.export import Node
from flowhand.flows.sketch.fields import NO_VALUE, WHOLE, inside_payload, javascript, reference
from flowhand.flows.sketch.kind import Kind, Setting
from flowhand.flows.sketch.kinds.statistics import NUMBERS_ONLY
from flowhand.flows.sketch.payloads import payload, sending
from flowhand.flows.sketch.placeholders import fields_in, formula_code, typed_value
from flowhand.flows.sketch.scripts import script
from flowhand.flows.sketch.units import conversion

if TYPE_CHECKING:
    from flowhand.flows.sketch.steps import Step

MOST_DECIMALS = 10
_NAMES_VALUE = re.compile(rf"(?<![\w.$]){WHOLE}\b(\.[A-Za-z_]\w*\b(?!\())*(?![\w.]*[(\[])")
# A formula with one of these may have its own plan for a value that is missing.
_HAS_FALLBACK = re.compile(r"\?\?|\|\||\b(typeof|null|undefined|isNaN|isFinite|unavailable|unknown)\b")
_ONLY_KNOWN = f"""// JavaScript would take null and an empty text for 0.
const given = [%s].filter((each) => !Array.isArray(each));
if (given.some((each) => each !== "" && /{NO_VALUE}/i.test(each))) return null;
"""


def _function(code: str, title: str = "") -> list[Node]:
    return [{"type": "function", "name": title, "func": code, "outputs": 1}]


def _compute(step: Step, _: Setting) -> list[Node]:
    from flowhand.flows.sketch.formulas import with_numbers  # Loads tree-sitter.

    formula = formula_code(step.formula)
    operands = [javascript(field) for field in fields_in(step.formula) if inside_payload(field) != ""]
    bare = re.sub(r"""(["'`]).*?\1""", "", formula)
    operands += [found[0].replace(".", "?.") for found in _NAMES_VALUE.finditer(bare)]
    before, fails = "", "Number.isNaN(msg.payload)"
    if operands and not _HAS_FALLBACK.search(step.formula):
        before = _ONLY_KNOWN % ", ".join(dict.fromkeys(operands))
        fails += ' || (given.includes("") && !isNaN(msg.payload))'
    code = f"const value = msg.payload;\n{before}msg.payload = {formula};\nreturn {fails} ? null : msg;"
    return _function(with_numbers(code), step.formula[:40])


def _convert(step: Step, _: Setting) -> list[Node]:
    code = f"msg.payload = {conversion(step.source, step.to)};\nreturn msg;"
    return [script("converts a unit.", NUMBERS_ONLY, code) | {"name": f"{step.source} → {step.to}"}]


def _round(step: Step, _: Setting) -> list[Node]:
    code = """
        msg.payload = Math.sign(value) * Math.round(tidy(Math.abs(value) * 10 ** decimals)) / 10 ** decimals;
        return msg;"""
    return [
        script("rounds, with a half away from zero.", NUMBERS_ONLY, code, settings={"decimals": step.number})
    ]


def _check_round(step: Step) -> None:
    if step.number > MOST_DECIMALS:
        raise ValueError(f"round keeps {MOST_DECIMALS} decimals at most")


def _check_set(step: Step) -> None:
    if step.message is None:
        raise ValueError("set needs message")


def _node(step: Step, setting: Setting) -> list[Node]:
    own = {
        name: value for name, value in step.properties.items() if name not in ("id", "z", "x", "y", "wires")
    }
    rules = own.get("rules")
    if step.type == "switch" and 1 in setting.used and isinstance(rules, list) and len(rules) == 1:
        own |= {"rules": [*rules, {"t": "else"}], "outputs": 2}
    return [own | {"type": step.type}]


KINDS = (
    Kind("take", "Values", "field?", "", lambda step, _: payload(reference(step.field), step.field)),
    Kind("set", "Values", "message?", "", lambda step, _: payload(typed_value(step.message)), _check_set),
    Kind(
        "convert",
        "Values",
        "from to",
        "",
        _convert,
        lambda step: conversion(step.source, step.to),
        needs_number=True,
    ),
    Kind("round", "Values", "number?", "to that many decimals", _round, _check_round, needs_number=True),
    Kind("compute", "Values", "formula", "JavaScript over `value`", _compute),
    Kind("code", "Other", "code", "a function node's body", lambda step, _: _function(sending(step.code))),
    Kind(
        "node",
        "Other",
        "type properties?",
        'any installed node or config node. With after: "nothing", it is a start',
        _node,
    ),
)
