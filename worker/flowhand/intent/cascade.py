"""The order of the stages that decide an intent."""

import asyncio
import re
from operator import add
from typing import TYPE_CHECKING

from flowhand.intent.language import OTHER
from flowhand.intent.reader import Reader
from flowhand.intent.rules import CHANGES
from flowhand.intent.text import LETTER, tokens
from flowhand.intent.wording import INTENTS
from flowhand.llm.embeddings import Embedder, EmbeddingsUnavailable
from flowhand.protocol.events import Intent

if TYPE_CHECKING:
    from flowhand.intent.meaning import Meaning

# With this lead in log-odds an embedding would not change the answer, and it costs a hundred times more.
_CLEAR_LEAD = 5.0
_EMBEDDING_SECONDS = 1.5
# A fragment such as "one" scores about the same for every intent, and is no reason to start building.
_LEAD_OVER_CHAT = 1.5
# Nor is any one word, however often it stands in orders, as "ping" does in "ping me when".
_ONE_WORD = re.compile(rf"\W*{LETTER}+\W*")


async def decide(
    text: str, tag: str, reader: Reader, meaning: "Meaning | None", embedder: Embedder
) -> tuple[Intent, str]:
    """The intent of `text`, which is in the language `tag`, and the stage that decided it."""
    words = tokens(text)
    if tag != OTHER and (sure := reader.rules(tag).match(text, words)):
        return sure
    if not any(map(str.isalpha, text)):
        return "chat", "score"
    # The wording of a language without a locale tells nothing, though its embedding does.
    scores = (
        [float(intent == "chat") for intent in INTENTS] if tag == OTHER else reader.scores(text, words, tag)
    )
    *_, second, first = sorted(scores)
    if meaning and first - second < _CLEAR_LEAD:
        try:
            async with asyncio.timeout(_EMBEDDING_SECONDS):
                [vector] = await embedder.embed([text])
        except (EmbeddingsUnavailable, TimeoutError):
            return _best(scores, text), "score"
        if meaning.fits(vector):
            # "Turn on" and "turn off" lie close together, so similarity alone never asks for a change.
            if (alike := meaning.alike(vector)) and (alike not in CHANGES or alike == _best(scores, text)):
                return alike, "similarity"
            scores = list(map(add, scores, meaning.scores(vector)))
    return _best(scores, text), "score"


def _best(scores: list[float], text: str) -> Intent:
    best = INTENTS[scores.index(max(scores))]
    is_doubtful = max(scores) - scores[INTENTS.index("chat")] < _LEAD_OVER_CHAT
    return "chat" if best in CHANGES and (is_doubtful or _ONE_WORD.fullmatch(text)) else best
