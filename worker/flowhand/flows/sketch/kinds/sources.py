"""The step that reads the latest values of sources."""

from __future__ import annotations

from typing import TYPE_CHECKING

from flowhand.flows.export import Node
from flowhand.flows.sketch.conditions import Source
from flowhand.flows.sketch.fields import inside_payload
from flowhand.flows.sketch.kind import Kind, Setting
from flowhand.flows.sketch.kinds.statistics import statistic_of
from flowhand.flows.sketch.readings import staleness, value_of
from flowhand.flows.sketch.scripts import js, script

if TYPE_CHECKING:
    from flowhand.flows.sketch.steps import Step


def source_names(sources: list[Source]) -> list[str]:
    """Each one's key in an object: its `as`, else its field, else the last level that tells it apart."""
    given = [each.called or each.state or inside_payload(each.field) or "" for each in sources]
    names: list[str] = []
    for source, name in zip(sources, given, strict=True):
        rivals = [
            other.topic
            for other, its in zip(sources, given, strict=True)
            if its == name and other is not source
        ]
        if not source.called and (rivals or not name):
            taken = {"+", "#", *(level for topic in rivals for level in topic.split("/"))}
            name = next(
                (level for level in source.topic.split("/")[::-1] if level not in taken), source.topic
            )
        names.append(f"{name}{len(names) + 1}" if name in names else name)
    return names


def _read(step: Step, setting: Setting) -> list[Node]:
    reader, terms = "numberIn" if step.how or step.operator == "number" else "known", []
    for source in step.sources:
        value = f"{reader}({value_of(source, step, setting, 'device' if source.devices else 'msg.device')})"
        terms.append(f"ofEach({js(source.topic)}, (device) => {value})" if source.devices else value)
    names = [f"value{at + 1}" for at in range(len(terms))]
    named = [
        f"[{js(each.called)}]: {name}" for each, name in zip(step.sources, names, strict=True) if each.called
    ]
    if step.how:
        result = _combined(step.how, list(zip(step.sources, names, strict=True)))
    elif len(names) > 1:
        pairs = (f"[{js(key)}]: {name}" for key, name in zip(source_names(step.sources), names, strict=True))
        result = f"msg.payload = {{ {', '.join(pairs)} }};"
    else:
        result = "msg.payload = value1;"
    # A total with a part missing would be taken for the whole.
    enough = " && found.length === all.length" if step.how in ("sum", "product") else ""
    of_each = f"""
        function ofEach(topic, read) {{
            const all = devicesOf(topic).map((device) => [device, read(device)]);
            const found = all.filter(([, value]) => value !== undefined);
            return found.length{enough} ? Object.fromEntries(found) : undefined;
        }}"""
    parts = [
        *(f"const {name} = {term};" for name, term in zip(names, terms, strict=True)),
        f"if ([{', '.join(names)}].includes(undefined)) return [null, msg];",
        f"msg.values = {{ {', '.join(['...msg.values', *names, *named])} }};",
        result,
        "return msg;",
        of_each if any(each.devices for each in step.sources) else "",
    ]
    return [
        script("the latest values. Output 2: one is unknown.", *parts, outputs=2, settings=staleness(step))
    ]


def _combined(how: str, sources: list[tuple[Source, str]]) -> str:
    values, divisors = (
        ", ".join(_term(each, name) for each, name in sources if each.divide == divides)
        for divides in (False, True)
    )
    if not divisors:
        return f"const values = [{values}];\nmsg.payload = {statistic_of(how, 'values')};"
    return f"""
        const values = [{values}], divisors = [{divisors}], divisor = {statistic_of(how, "divisors")};
        if (divisor === 0) return [null, msg];
        msg.payload = tidy({statistic_of(how, "values")} / divisor);"""


def _term(source: Source, name: str) -> str:
    if source.devices:
        return f"...Object.values({name})" + ".map((each) => -each)" * source.subtract
    return "-" * source.subtract + name


def _check_read(step: Step) -> None:
    if step.how != "sum" and any(each.subtract for each in step.sources):
        raise ValueError("subtract needs how: sum")
    if any(each.divide for each in step.sources) and (not step.how or all(e.divide for e in step.sources)):
        raise ValueError("divide needs how, and a source to divide")
    if step.operator not in ("==", "number"):
        raise ValueError("read takes is: number, or no test")


KINDS = (
    Kind(
        "read",
        "Values",
        "sources how? is? stale?",
        "the latest value of a source, an object of several, or with how one number. Later steps may use "
        "{{value1}}, {{value2}} and each source's `as`",
        _read,
        _check_read,
    ),
)
