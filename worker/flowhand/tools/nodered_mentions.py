"""The flow and the nodes that a message names."""

import asyncio
import re
from contextlib import suppress
from typing import Any

from flowhand.errors import Failure
from flowhand.flows.graph import Graph, title_of
from flowhand.flows.short_ids import expand
from flowhand.nodered.admin import NodeRed
from flowhand.tools.editor_flow import editor_graph

# This runs before every turn, which must not wait long for a Node-RED that hangs.
_WAIT_SECONDS = 2
_MAX_AGE_SECONDS = 2

_WORD = re.compile(r"[A-Za-z0-9_]+(?:[.-][A-Za-z0-9_]+)*")
_GENERATED_ID = re.compile(r"[0-9a-f]{16}|[0-9a-f]{5,8}\.[0-9a-f]{3,8}")
_SHORT_ID = re.compile(r"[0-9a-f]{4,15}")
_QUOTES = "\"'`“”„«»「」『』"
_FLOW = (
    "flows?|tabs?|flujo|pestaña|flux|onglet|fluxo|aba|поток\\w*|вкладк\\w+"
    "|流程|标签|分頁|フロー|タブ|플로우|탭"
)
_FLOW_BEFORE = re.compile(rf"(?:{_FLOW})(?: (?:called|named|de|du|da|do|del))?[ :]*$")
_FLOW_AFTER = re.compile(rf"[ -]?[的の]?(?:{_FLOW})")
_LETTER = re.compile(r"[0-9a-zà-ɏа-яё_]")


async def mentioned(
    nodered: NodeRed,
    message: str,
    flow_data: list[Any] | dict[str, Any] | None = None,
    *,
    labels: bool = True,
) -> tuple[str | None, tuple[str, ...]]:
    """The first tab id in a message, or else the one tab that it names by label, and its node ids.

    Turn `labels` off when a flow is selected: only an id is sure enough to win over a selection.
    """
    graphs = []
    with suppress(Failure):
        graphs += [editor_graph(flow_data)] if flow_data else []
    if nodered.configured:
        # An id may be that of a node deployed a moment ago.
        max_age = 0 if _GENERATED_ID.search(message) else _MAX_AGE_SECONDS
        with suppress(Failure, TimeoutError):
            async with asyncio.timeout(_WAIT_SECONDS):
                graphs.append(await nodered.graph(max_age))
    if not graphs:
        return None, ()
    tabs, nodes = [], []
    for written in _id_like_words(message):
        meant = {
            key for graph in graphs if _SHORT_ID.fullmatch(written) for key in expand(written, graph.by_id)
        }
        word = meant.pop() if len(meant) == 1 else written
        if any(word in graph.tabs or word in graph.subflows or word in graph.homes for graph in graphs):
            tabs.append(word)
        elif any(word in graph.by_id for graph in graphs):
            nodes.append(word)
    return tabs[0] if tabs else _labelled(graphs, message) if labels else None, tuple(nodes)


def _id_like_words(message: str) -> list[str]:
    """Flows written by hand have ids such as "debug" or "1", which count only in quotes."""
    words = [
        word[0]
        for word in _WORD.finditer(message)
        if _is_quoted(message, *word.span())
        or not (word[0].isalpha() or word[0].replace(".", "").isdigit())
        or _GENERATED_ID.fullmatch(word[0])
    ]
    return list(dict.fromkeys(words))


def _labelled(graphs: list[Graph], message: str) -> str | None:
    titles = {key: title_of(tab).strip() for graph in reversed(graphs) for key, tab in graph.tabs.items()}
    lowered = message.replace("İ", "i").lower()
    named = {key: title.lower() for key, title in titles.items() if title and _names(message, lowered, title)}
    # "Garage door" wins over "Garage".
    longest = [
        key for key, title in named.items() if not any(title in other != title for other in named.values())
    ]
    return longest[0] if len(longest) == 1 else None


def _names(message: str, lowered: str, title: str) -> bool:
    """A label of one word, such as "Test", must be marked as a name in some way."""
    if (wanted := title.lower()) not in lowered:
        return False
    for found in re.finditer(re.escape(wanted), lowered):
        start, end = found.span()
        before, after = lowered[max(0, start - 30) : start], lowered[end : end + 30]
        if (_LETTER.match(wanted) and _LETTER.match(before[-1:])) or (
            _LETTER.match(wanted[-1]) and _LETTER.match(after)
        ):
            continue
        capitalised = title.istitle() and message.startswith(title, start) and before[-2:-1].isalnum()
        marked = _is_quoted(message, start, end) or _FLOW_BEFORE.search(before) or _FLOW_AFTER.match(after)
        if " " in title or capitalised or marked:
            return True
    return False


def _is_quoted(message: str, start: int, end: int) -> bool:
    return start > 0 and end < len(message) and message[start - 1] in _QUOTES and message[end] in _QUOTES
