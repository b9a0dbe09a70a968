"""The words that open a proposal."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from flowhand.flows.diff import Patch
from flowhand.flows.export import Node
from flowhand.flows.words.description import description
from flowhand.locales.locale import Locale


@dataclass(frozen=True)
class Words:
    """Whole sentences, masked."""

    # What the flow does. None for an edit of nodes.
    does: Sequence[str] = ()
    # What behaves differently from the deployed flow, or from the proposal that this one amends.
    changes: Sequence[str] = ()
    # On unknown values and restarts.
    notes: Sequence[str] = ()

    @property
    def lines(self) -> list[str]:
        return [*self.does, *self.changes, *self.notes]

    @property
    def description(self) -> str:
        return description([*self.does, *self.notes])

    def to_json(self) -> dict[str, Any]:
        parts = {"does": self.does, "changes": self.changes, "notes": self.notes}
        return {"text": "\n".join(self.lines)} | {name: list(each) for name, each in parts.items()}

    def after(self, earlier: Sequence[str], locale: Locale) -> "Words":
        """With the sentences that differ from `earlier`. Where all do, the new ones are not said twice."""
        old = [each for each in earlier if each not in self.does]
        new = [each for each in self.does if each not in earlier]
        changes = [locale.text("words.before", text=each) for each in old]
        changes += [locale.text("words.now", text=each) for each in new if len(new) < len(self.does)]
        return replace(self, changes=changes)


def differs_only_in_words(before: Sequence[Node], after: Sequence[Node]) -> bool:
    """As when a tab is built again in another language."""

    def unworded(nodes: Sequence[Node]) -> list[Node]:
        return [node | {"name": "", "info": ""} for node in nodes]

    return not Patch.between(unworded(before), unworded(after))
