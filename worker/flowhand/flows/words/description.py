"""A tab's description, which the editor shows as Markdown."""

import re
from collections.abc import Sequence

from flowhand.flows.export import Node
from flowhand.flows.graph import text
from flowhand.flows.words.marks import EDITED, WRITTEN
from flowhand.redaction import PLACEHOLDER

_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$@]|^[#+=-]|(?<=^\d)[.)](?= )|:(?=//)|(?<=www)\.")


def description(sentences: Sequence[str]) -> str:
    return "\n\n".join([*map(_as_text, sentences), WRITTEN])


def added_to(tab: Node) -> str:
    """What the user wrote below the words, or in their place, which a new description keeps."""
    _, mark, below = (info := text(tab, "info")).rpartition(WRITTEN)
    return below if mark or not info else f"\n\n{info}"


def with_edits(info: str, changes: Sequence[str], heading: str, earlier: str) -> str:
    """The changes go first, and the text that they have outdated follows under the line `earlier`."""
    listed = "".join(f"- {_as_text(each)}\n" for each in changes)
    if EDITED in info:
        return info.replace(f"\n{EDITED}", f"{listed}\n{EDITED}", 1)
    return f"**{heading}**\n\n{listed}\n{EDITED}\n\n**{earlier}**\n\n{info}"


def deployable(words: str) -> str:
    """A flow that holds the masking's placeholder is refused, as it has lost a secret."""
    return words.replace(PLACEHOLDER, "•••")


def _as_text(sentence: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", deployable(sentence))
