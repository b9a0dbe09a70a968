"""Looks for the words of a locale's comma-separated list, such as `devices.cues.order`, in a message."""

import re
from functools import lru_cache

from flowhand.locales.locale import Locale

# Chinese, Japanese and Korean have no start of a word to go by.
UNSPACED_FROM = "\u2e80"


def cues(locale: Locale, key: str) -> tuple[str, ...]:
    return _split(locale.messages[key])


@lru_cache(maxsize=256)
def _split(listed: str) -> tuple[str, ...]:
    return tuple(cue.strip().casefold() for cue in listed.split(",") if cue.strip())


def has_cue(message: str, locale: Locale, key: str) -> bool:
    """Anywhere, also inside a word."""
    folded = message.casefold().replace("\u2019", "'")
    return any(map(folded.__contains__, cues(locale, key)))


def starts_a_word(message: str, locale: Locale, key: str) -> bool:
    """Whether one of the cues starts a word. One that ends in `_` must also end the word."""
    words = re.sub(r"[\s.,;:!?]+", " ", f"{message.casefold()} ")
    return any(cue_starts_a_word(cue.replace("_", " "), words) for cue in cues(locale, key))


def cue_starts_a_word(cue: str, words: str) -> bool:
    if cue >= UNSPACED_FROM:
        return cue in words
    return bool(re.search(rf"(?<![a-zà-ÿа-я]){re.escape(cue)}", words))
