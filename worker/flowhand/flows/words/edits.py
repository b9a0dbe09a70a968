"""Says what an edit of nodes changes, and keeps the words on its tab true."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from flowhand.flows.cycles import reachable
from flowhand.flows.diff import Patch, Step
from flowhand.flows.export import Node
from flowhand.flows.graph import (
    DRAWINGS,
    Graph,
    home_of,
    id_of,
    is_config,
    ports_of,
    subflow_of,
    text,
    title_of,
)
from flowhand.flows.restarts import only_relabelled
from flowhand.flows.sketch.conditions import ORDERINGS
from flowhand.flows.sketch.editable_values import editable_values
from flowhand.flows.sketch.switches import OPERATORS
from flowhand.flows.visible import visible
from flowhand.flows.words.description import deployable, with_edits
from flowhand.flows.words.marks import EDITED, WRITTEN
from flowhand.flows.words.phrasing import Say, plain
from flowhand.flows.words.statements import compared
from flowhand.flows.words.words import Words

_MOST_SENTENCES = 12
_MOST_NAMES = 8
_LONGEST_VALUE = 200
_SAID_APART = ("wires", "d", "disabled", "x", "y", "w", "h", "g", "name", "info")
# By the first word that a setting's name holds.
_SETTINGS = {
    "duration": "seconds",
    "limit": "limit|lower|upper",
    "topic": "topic",
    "message": "message|payload",
    "time": "^(time|from|to|cron)$",
    "value": "^value",
}
_DAILY = re.compile(r"(\d\d?) (\d\d?) \* \* \*")


@dataclass(frozen=True)
class _Difference:
    # A key of `_SETTINGS`, "test" or "setting".
    kind: str
    name: str
    old: str
    new: str
    # Each way in which a name or a description may spell the old value, with the new one spelled alike.
    spellings: Sequence[tuple[str, str]]


def worded_edit(
    before: Sequence[Node], after: Sequence[Node], tab_id: str, say: Say
) -> tuple[list[Node], Words]:
    """`after` with its tab's description and the names that steps gave mended, and the words for the edit."""
    old, new = Graph(before), Graph(after)
    steps = [each for each in Patch.between(before, after).steps if _acts(each)]
    differences = {step.id: list(_differences(step, say)) for step in steps}
    said = [say.sentence(each) for step in steps for each in _told(step, differences[step.id], old, new, say)]
    if len(said) > _MOST_SENTENCES:
        said[_MOST_SENTENCES:] = [say.sentence(say("edit.more", count=len(said) - _MOST_SENTENCES))]
    tab, info = new.tabs.get(tab_id, {}), text(old.tabs.get(tab_id, {}), "info")
    mended = {
        step.id: step.after | {"name": _renamed(step, differences[step.id])}
        for step in steps
        if WRITTEN in info and step.before and step.after and home_of(step.after) == tab_id
        if text(step.before, "name") == text(step.after, "name") != ""
    }
    spelled = (each for own in differences.values() for found in own for each, _ in found.spellings)
    is_outdated = WRITTEN in info or EDITED in info or any(_word(each).search(info) for each in spelled)
    if is_outdated and text(tab, "info") == info and any(step.id != tab_id for step in steps) and said:
        mended[tab_id] = tab | {"info": with_edits(info, said, say("edit.heading"), say("edit.earlier"))}
    said += _further_flows(steps, tab_id, new, say)
    return [mended.get(id_of(node), node) for node in after], Words(changes=said)


def with_older_description(nodes: Sequence[Node], tab_id: str, said: Sequence[str], say: Say) -> list[Node]:
    """A description that was written from steps is headed by the sentences that outdate it."""
    tab = Graph(nodes).tabs[tab_id]
    if WRITTEN not in (info := text(tab, "info")) and EDITED not in info:
        return list(nodes)
    mended = tab | {"info": with_edits(info, said, say("edit.heading"), say("edit.earlier"))}
    return [mended if node is tab else node for node in nodes]


def node_names(nodes: Sequence[Node], say: Say) -> str:
    names = [_name(node, say) for node in nodes[:_MOST_NAMES]]
    return say.listed(names + [f"+{len(nodes) - len(names)}"] * (len(nodes) > len(names)))


def _name(node: Node, say: Say) -> str:
    title = title_of(node) or text(node, "topic") or text(node, "url")
    kind = visible(say.redactor.text(text(node, "type") or id_of(node)))
    return say("aside", text=say.exact(title), aside=kind) if title else say.exact(kind)


def _further_flows(steps: Sequence[Step], home: str, graph: Graph, say: Say) -> list[str]:
    """Names the other tabs that use a changed config node or subflow."""
    shared = {step.id for step in steps if step.before and is_config(step.before)}
    shared |= {home} & graph.subflows.keys() if steps else set()
    users: dict[str, list[str]] = {}
    for node in graph.by_id.values() if shared else ():
        for used in (subflow_of(node), *map(id_of, graph.configs_of(node))):
            users.setdefault(used, []).append(home_of(node) or id_of(node))
    reached = reachable(sorted(shared), lambda key: users.get(key, ()))
    tabs = [say.exact(title_of(tab)) for key, tab in graph.tabs.items() if key in reached and key != home]
    return [say.sentence(say("arranging.reaches", tabs=say.listed(tabs)))] if tabs else []


def _acts(step: Step) -> bool:
    if (step.after or step.before or {}).get("type") in DRAWINGS:
        return False
    if not (step.before and step.after):
        return True
    return not only_relabelled(step.before, step.after) or bool({"wires", "d", "disabled"} & {*step.changed})


def _told(step: Step, differences: Sequence[_Difference], old: Graph, new: Graph, say: Say) -> Iterator[str]:
    def name(key: str) -> str:
        return _name(old.by_id.get(key) or new.by_id.get(key, {"id": key}), say)

    node = name(step.id)
    if not (step.before and step.after):
        yield say("edit.added" if step.after else "edit.removed", node=node)
    elif (is_off := _is_off(step.after)) != _is_off(step.before):
        yield say("edit.disabled" if is_off else "edit.enabled", node=node)
    for each in differences:
        what = say(f"edit.{each.kind}", name=say.exact(each.name))
        yield say("edit.changed", node=node, what=what, old=each.old, new=each.new)
    said = {*_SAID_APART, *(held for each in differences for held in _holding(step, each.name))}
    if others := [each for each in step.changed if each not in said]:
        yield say("edit.other", node=node, names=say.listed(list(map(say.exact, others))))
    had, has = _wires(step.before), _wires(step.after)
    has_outputs = any(port for port, _ in had + has)
    for key, these, others_ in (("wired", has, had), ("unwired", had, has)) if step.after else ():
        for port, target in (wire for wire in these if wire not in others_ and wire[1] in new.by_id):
            source = say("edit.output", node=node, n=port + 1) if has_outputs else node
            yield say(f"edit.{key}", node=source, target=name(target))


def _differences(step: Step, say: Say) -> Iterator[_Difference]:
    """Of the masked nodes, since a node's other properties may be all that tells a secret."""
    if not (step.before and step.after) or step.before.get("type") != step.after.get("type"):
        return
    was, now = (
        {each.name: each.value for each in editable_values(say.redactor.json(node))}
        for node in (step.before, step.after)
    )
    for name in [name for name in now if re.fullmatch(r"is\d*", name) and name in was]:
        tests = [_test(values, name, say) for values in (was, now)]
        if all(tests) and (was[name] != now[name] or was[name] not in ORDERINGS) and tests[0] != tests[1]:
            yield _Difference("test", name, tests[0], tests[1], [(plain(tests[0]), plain(tests[1]))])
            now = {key: each for key, each in now.items() if key not in (name, *_operands(name))}
    for name, value in now.items():
        if (
            name != "code"
            and was.get(name, value) != value
            and max(len(str(value)), len(str(was[name]))) < _LONGEST_VALUE
        ):
            kind = next((kind for kind, words in _SETTINGS.items() if re.search(words, name)), "setting")
            old, new = (_spellings(kind, each, say) for each in (was[name], value))
            pairs = [(plain(a), plain(b)) for a, b in zip(old, new, strict=False)]
            yield _Difference(kind, name, old[0], new[0], pairs)


def _holding(step: Step, name: str) -> list[str]:
    """The properties that hold the value of that name."""
    node = step.after or {}
    with contextlib.suppress(ValueError, TypeError, AttributeError):  # It is no value that a step could have.
        return [
            held
            for each in editable_values(node)
            if each.name == name
            for held in each.change(node, each.value)
        ]
    return []


def _operands(operator: str) -> tuple[str, str]:
    return f"limit{operator[2:]}", f"value{operator[2:]}"


def _test(values: dict[str, object], name: str, say: Say) -> str:
    operator, value = str(values[name]), next((values[key] for key in _operands(name) if key in values), "")
    if operator not in OPERATORS or (operator in ORDERINGS and not isinstance(value, int | float)):
        return f"{operator} {say.exact(value)}"
    return compared(say, operator, value)


def _spellings(kind: str, value: object, say: Say) -> list[str]:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return [say.time(value), say.short_time(value)] if kind == "duration" else [say.number(value)]
    if kind == "time" and (daily := _DAILY.fullmatch(str(value))):
        return [f"{daily[2]:0>2}:{daily[1]:0>2}"]
    return [say.exact(value)]


def _renamed(step: Step, differences: Sequence[_Difference]) -> str:
    """With the new value in place of the old. A name that may tell of the old in other words is dropped."""
    name = given = text(step.after or {}, "name")
    for old, new in (pair for each in differences for pair in each.spellings):
        name = _word(old).sub(deployable(new).replace("\\", r"\\"), name, count=1)
    if name != given:
        return name if given[0].islower() or given[0] == name[0] else name[0].upper() + name[1:]
    # In another language, the old number is spelled otherwise.
    old_digits = {
        found for each in differences for old, _ in each.spellings for found in re.findall(r"\d+", old)
    }
    is_rewritten = not differences and "rules" in step.changed
    return "" if is_rewritten or old_digits & {*re.findall(r"\d+", name)} else name


def _word(spelling: str) -> re.Pattern[str]:
    return re.compile(
        rf"(?<![\w/.,]){re.escape(spelling or chr(0))}(?![\w/]|[.,]\d)", re.IGNORECASE | re.ASCII
    )


def _is_off(node: Node) -> bool:
    return bool(node.get("disabled") if node.get("type") == "tab" else node.get("d"))


def _wires(node: Node | None) -> list[tuple[int, str]]:
    return [(port, target) for port, targets in enumerate(ports_of(node or {})) for target in targets]
