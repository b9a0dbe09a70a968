"""The tools that one request to the model carries, within the providers' limits and the prompt's budget."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache

import structlog

from flowhand.llm.reply import estimate_tokens
from flowhand.tools.portable_schema import Definition

log = structlog.get_logger()

# OpenAI and DeepSeek refuse a request with more.
MOST_TOOLS = 128
MORE_TOOLS = "flowhand-more-tools"

_WORD = re.compile(r"[^\W_]+")
_NAME_WEIGHT = 3


class ToolOffer:
    """Flowhand's own tools, then the outside ones nearest to the question. The model can ask for the rest."""

    def __init__(self, tools: list[Definition], outside: Collection[str], room: int) -> None:
        self._all = tools
        self._outside = [each for each in self._all if each.name in outside]
        size = sum([each.tokens for each in tools])
        self._room = room - size + sum(each.tokens for each in self._outside)
        self._places = MOST_TOOLS - len(self._all) + len(self._outside)
        self.is_whole = len(self._all) <= MOST_TOOLS and size <= room

    @property
    def is_possible(self) -> bool:
        return self.is_whole or self._room >= _finder(()).tokens

    def nearest_to(self, words: str) -> list[Definition]:
        """In the toolbox's order, so that a provider can cache the prompt."""
        if self.is_whole:
            return self._all
        room = max(0, self._room - _finder(()).tokens)
        for_names = min(room // 4, sum(estimate_tokens(each.name) + 1 for each in self._outside))
        room -= for_names
        left_out = beyond(self._outside, words, room, lambda each: each.tokens, self._places - 1)
        names = [
            each.name for each in left_out if (for_names := for_names - estimate_tokens(each.name) - 1) >= 0
        ]
        return [*(each for each in self._all if each not in left_out), _finder(names)]


def beyond(
    tools: Sequence[Definition],
    words: str,
    room: int,
    size: Callable[[Definition], int],
    places: int = MOST_TOOLS,
) -> list[Definition]:
    """The tools that are left once those nearest to `words` have filled the room and the places."""
    left_out = []
    for each in _ranked(tools, words):
        if places > 0 and size(each) <= room:
            room, places = room - size(each), places - 1
        else:
            left_out.append(each)
    if left_out:
        warn_once(
            f"not every tool fits one request ({MOST_TOOLS} tools, FLOWHAND_PROMPT_TOKENS and the "
            "model's context), so those nearest to the question are offered",
            len(tools),
        )
    return left_out


@lru_cache(64)
def warn_once(text: str, tools: int) -> None:
    log.warning(text, tools=tools)


def _ranked(tools: Sequence[Definition], words: str) -> list[Definition]:
    """A word counts for more the fewer tools have it, and most in a tool's name."""
    wanted = _words(words)
    named = [_words(each.name) & wanted for each in tools]
    described = [_words(each.tool["function"]["description"]) & wanted for each in tools]
    spread = Counter(word for pair in zip(named, described, strict=True) for word in pair[0] | pair[1])

    def score(at: int) -> float:
        return sum(
            (_NAME_WEIGHT if word in named[at] else 1) / spread[word] for word in named[at] | described[at]
        )

    return [tools[at] for at in sorted(range(len(tools)), key=score, reverse=True)]


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def _finder(names: Sequence[str]) -> Definition:
    description = "There are more tools than are shown. Give a name or keywords to get the nearest ones."
    described = f"{description} Among them: {', '.join(names)}" if names else description
    parameters = {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]}
    return Definition.of({"name": MORE_TOOLS, "description": described, "parameters": parameters})
