"""The settings of stock nodes, and typed values wherever they are."""

import json
import re
from collections.abc import Iterator

from flowhand.flows.check.cron import is_cron
from flowhand.flows.check.survey import Survey
from flowhand.flows.env import variable_in
from flowhand.flows.export import Node
from flowhand.flows.findings import Severity
from flowhand.flows.graph import items, ports_of, records, text

_COMPARISONS = ("eq", "neq", "lt", "lte", "gt", "gte", "btwn")
_OPERATORS = (
    *_COMPARISONS,
    *("cont", "regex", "true", "false", "null", "nnull"),
    *("empty", "nempty", "istype", "head", "tail", "index", "hask", "jsonata_exp", "else"),
)
_MEANT = {">": "gt", ">=": "gte", "<": "lt", "<=": "lte", "=": "eq", "==": "eq", "===": "eq", "!=": "neq"} | {
    "!==": "neq",
    "ne": "neq",
    "ge": "gte",
    "le": "lte",
    "between": "btwn",
    "contains": "cont",
    "otherwise": "else",
}
# What JavaScript's `Number` reads. Of an empty text it makes 0.
_NUMBER = re.compile(r"|[+-]?((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|Infinity)|0[xXoObB][\da-fA-F]+", re.ASCII)
_ACTIONS = ("set", "change", "delete", "move")
# Node.js keeps a timer's milliseconds in 31 bits.
_LONGEST_INTERVAL = 2_147_483

# Where a value is, the value, and its type.
Typed = tuple[str, object, object]


def check(survey: Survey) -> None:
    for node in survey.nodes:
        rule = _BY_TYPE.get(text(node, "type"))
        for place, value, kind in (*(rule(survey, node) if rule else ()), *_environment(node)):
            _typed(survey, "error", node, place, value, kind)
        known = survey.palette.of(node)
        if not (known and known.is_stock):
            # A contributed node may keep a value that its other settings leave unused.
            for name, kind in node.items():
                if kind == "jsonata" and name.endswith("Type") and (value := node.get(name[:-4])):
                    _typed(survey, "warning", node, name[:-4], value, kind)
    _addresses(survey)


def _typed(survey: Survey, severity: Severity, node: Node, place: str, value: object, kind: object) -> None:
    if not isinstance(value, str) or variable_in(value):
        return
    if kind == "jsonata" and (fault := survey.engine.jsonata_fault(value)):
        survey.report(severity, node, "jsonata_syntax", property=place, at=fault.at, cause=fault.cause)
    elif kind == "re" and not survey.engine.is_regex(value):
        survey.report(severity, node, "regex_syntax", property=place)
    elif kind == "json" and not _is_json(value):
        survey.report(severity, node, "json_syntax", property=place)
    elif kind == "num" and not _NUMBER.fullmatch(value.strip()):
        survey.loose_end(node, "bad_number", property=place)


def _is_json(value: str) -> bool:
    try:
        # JavaScript has no NaN in its JSON, and `int` refuses each such word.
        json.loads(value, parse_int=float, parse_constant=int)
    except ValueError:
        return False
    except RecursionError:
        pass
    return True


def _environment(node: Node) -> Iterator[Typed]:
    for at, variable in enumerate(records(node, "env")):
        if variable.get("value"):
            yield f"env[{at}].value", variable["value"], variable.get("type")


def _rules(survey: Survey, node: Node) -> Iterator[tuple[int, Node]]:
    rules = node.get("rules")
    if rules and (not isinstance(rules, list) or len(records(node, "rules")) < len(rules)):
        survey.error(node, "bad_rule")
        return
    yield from enumerate(rules or ())


def _switch(survey: Survey, node: Node) -> Iterator[Typed]:
    yield "property", node.get("property"), node.get("propertyType")
    for at, rule in _rules(survey, node):
        operator = text(rule, "t")
        if operator not in _OPERATORS:
            meant = operator.lower() if operator.lower() in _OPERATORS else _MEANT.get(operator.lower())
            key = "bad_operator.meant" if meant else "bad_operator"
            survey.error(node, key, rule=at + 1, operator=operator, meant=meant)
        if rule.get("vt") == "jsonata" or (rule.get("vt") == "num" and operator in _COMPARISONS):
            yield f"rules[{at}].v", rule.get("v"), rule["vt"]
        elif operator == "regex" and rule.get("vt", "str") in ("str", "re"):
            yield f"rules[{at}].v", rule.get("v"), "re"
        if rule.get("v2t") == "jsonata" or (rule.get("v2t") == "num" and operator == "btwn"):
            yield f"rules[{at}].v2", rule.get("v2"), rule["v2t"]
    rules = len(items(node, "rules"))
    if any(ports_of(node)[rules:]):
        survey.loose_end(node, "extra_wires.no_rule", rules=rules)


def _change(survey: Survey, node: Node) -> Iterator[Typed]:
    for at, rule in _rules(survey, node):
        if rule.get("t") not in _ACTIONS:
            survey.error(node, "bad_rule.action", rule=at + 1, action=text(rule, "t"))
        elif rule["t"] == "set" and not rule.get("tot") and not isinstance(rule.get("to"), str):
            survey.error(node, "bad_rule.no_value", rule=at + 1)
        yield f"rules[{at}].to", rule.get("to"), rule.get("tot")
        if rule.get("t") == "change" and rule.get("fromt") == "re":
            yield f"rules[{at}].from", rule.get("from"), "re"


def _inject(survey: Survey, node: Node) -> Iterator[Typed]:
    _schedule(survey, node)
    props = records(node, "props") if isinstance(node.get("props"), list) else [{"p": "payload"}]
    if not any(text(prop, "p").split(".")[0] == "payload" for prop in props):
        if node.get("payload") not in (None, ""):
            survey.error(node, "payload_not_sent")
        elif node.get("payloadType") == "date":
            survey.warning(node, "payload_not_sent")
    for at, prop in enumerate(props):
        if prop.get("p") == "payload" and "v" not in prop:
            if node.get("payload"):
                yield "payload", node["payload"], node.get("payloadType")
        elif prop.get("v"):
            yield f"props[{at}].v", prop["v"], prop.get("vt")


def _schedule(survey: Survey, node: Node) -> None:
    repeat, crontab = node.get("repeat") or 0, text(node, "crontab")
    if variable_in(text(node, "repeat")) or variable_in(crontab):
        return
    try:
        seconds = float(repeat)
    except (TypeError, ValueError, OverflowError):
        seconds = -1
    if not 0 <= seconds <= _LONGEST_INTERVAL:
        survey.error(node, "bad_interval", most=_LONGEST_INTERVAL)
    elif crontab and not is_cron(crontab):
        # An interval wins over a schedule.
        survey.report("warning" if seconds else "error", node, "cron_syntax")


def _debug(survey: Survey, node: Node) -> Iterator[Typed]:
    yield "complete", node.get("complete"), node.get("targetType")
    if node.get("tostatus"):
        yield "statusVal", node.get("statusVal"), node.get("statusType")


def _sort(survey: Survey, node: Node) -> Iterator[Typed]:
    name = "seqKey" if node.get("targetType") == "seq" else "msgKey"
    yield name, node.get(name), node.get(f"{name}Type")


def _join(survey: Survey, node: Node) -> Iterator[Typed]:
    if node.get("mode") == "reduce":
        yield "reduceExp", node.get("reduceExp"), "jsonata"
        yield "reduceFixup", node.get("reduceFixup") or None, "jsonata"
        yield "reduceInit", node.get("reduceInit"), node.get("reduceInitType")


def _trigger(survey: Survey, node: Node) -> Iterator[Typed]:
    for name in ("op1", "op2"):
        yield name, node.get(name) or None, node.get(f"{name}type")


def _file(survey: Survey, node: Node) -> Iterator[Typed]:
    yield "filename", node.get("filename"), node.get("filenameType")


def _addresses(survey: Survey) -> None:
    for node in survey.of_type("mqtt-broker"):
        if not node.get("broker") and not node.get("url"):
            survey.loose_end(node, "missing_setting", property="broker")
    for node in survey.of_type("http in"):
        if not node.get("url"):
            survey.loose_end(node, "missing_setting", property="url")


_BY_TYPE = {
    "switch": _switch,
    "change": _change,
    "inject": _inject,
    "debug": _debug,
    "sort": _sort,
    "join": _join,
    "trigger": _trigger,
    "file": _file,
    "file in": _file,
}
