"""The nodes of a change, as a proposal lists them."""

from collections.abc import Iterator
from dataclasses import replace

from flowhand.flows.diff import Patch, Step
from flowhand.flows.export import Node
from flowhand.flows.findings import quote
from flowhand.flows.graph import Graph, home_of, id_of, ports_of, subflow_of, title_of
from flowhand.flows.palette import Palette
from flowhand.flows.restarts import only_relabelled
from flowhand.flows.whole_settings import Setting, difference, full_name, settings_of, whole
from flowhand.locales.locale import Locale
from flowhand.redaction import Redactor


class Listing:
    """`+` is added, `-` removed, `~` changed, and `=` unchanged but set going. All of it is masked."""

    def __init__(
        self, old: Graph, new: Graph, palette: Palette, redactor: Redactor, locale: Locale, told: str = ""
    ) -> None:
        """`told` is a new tab's description that the proposal's words say already."""
        self._told = told
        self._old, self._new, self._palette = old, new, palette
        self._redactor, self._locale = redactor, locale

    def lines(self, patch: Patch, tab_id: str) -> Iterator[str]:
        """Node by node, so that a caller can stop at a limit."""
        for step in map(self._untold, patch.steps):
            if not self._title_says_it(step, tab_id):
                yield from self._step(step, tab_id)
        for real in self._set_going(patch):
            node = self._redactor.json(real)
            yield from whole(f"= {self._head(node, tab_id)}", settings_of(node, self._palette), "|")
            yield from self._wires({}, node)

    def name(self, key: str) -> str:
        node = self._new.by_id.get(key) or self._old.by_id.get(key, {"id": key})
        return full_name(self._redactor.json({n: node.get(n) for n in ("id", "type", "name", "label")}))

    def _untold(self, step: Step) -> Step:
        is_told = self._told and step.after and not step.before and step.after.get("info") == self._told
        return replace(step, after=step.after | {"info": ""}) if is_told and step.after else step

    def _title_says_it(self, step: Step, tab_id: str) -> bool:
        """The tab itself is deleted, or is created with nothing but a label."""
        if step.id != tab_id or (step.before and step.after):
            return False
        tab = step.after or {}
        return not settings_of(tab, self._palette) and quote(title_of(tab)) == title_of(tab)

    def _step(self, step: Step, tab_id: str) -> Iterator[str]:
        if not step.after:
            yield f"- {self._head(self._redactor.json(step.before), tab_id)}"
            return
        node, was = self._redactor.json(step.after), self._redactor.json(step.before or {})
        head, settings = self._head(node, tab_id), settings_of(node, self._palette)
        if step.only_moves:
            yield f"~ {head}: {', '.join(f'{name}={node.get(name)}' for name in step.changed)}"
        elif not step.before:
            yield from whole(f"+ {head}", settings, "+")
        else:
            # One setting can change what the others mean, as a type does that makes a text JSONata.
            changed, relabelled = step.changed, only_relabelled(step.before, step.after)
            staying = {name: value for name, value in settings.items() if not (relabelled or name in changed)}
            yield from whole(f"~ {head}", staying, "|")
            for name in changed:
                if name != "wires":
                    old, new = self._setting(name, step.before, was), self._setting(name, step.after, node)
                    yield from difference(name, old, new, self._locale.text("changes.summary.secret_changes"))
        yield from self._wires(was, node)

    def _setting(self, name: str, real: Node, masked: Node) -> Setting:
        return Setting(masked.get(name), self._redactor.hidden(real.get(name), masked.get(name)))

    def _set_going(self, patch: Patch) -> list[Node]:
        """The untouched nodes of a tab that is enabled, and of a subflow that gets another instance."""
        old, new, touched = self._old, self._new, {step.id for step in patch.steps}
        starting = [
            node
            for key, node in new.by_id.items()
            if new.is_enabled(node)
            and not (
                (was := old.by_id.get(key)) and old.is_enabled(was) and subflow_of(was) == subflow_of(node)
            )
        ]
        seen = set(map(id_of, starting))
        for node in starting:
            if (subflow := new.subflows.get(subflow_of(node))) and id_of(subflow) not in seen:
                inside = [subflow, *filter(new.is_enabled, new.members(id_of(subflow)))]
                starting += [each for each in inside if id_of(each) not in seen]
                seen.update(map(id_of, inside))
        return [node for node in starting if id_of(node) not in touched]

    def _head(self, node: Node, tab_id: str) -> str:
        elsewhere = home_of(node) not in ("", tab_id)
        return full_name(node) + (f" @ {self.name(home_of(node))}" if elsewhere else "")

    def _wires(self, before: Node, after: Node) -> Iterator[str]:
        was, now = (
            [(port, target) for port, targets in enumerate(ports_of(node)) for target in targets]
            for node in (before, after)
        )
        for key, these, others in (("wired", now, set(was)), ("unwired", was, set(now))):
            for port, target in (wire for wire in these if wire not in others):
                said = self._locale.text(f"changes.summary.{key}", port=port + 1, node=self.name(target))
                yield f"    {said}"
