"""Tells what a message is about from how it is put.

"Create a flow that", "yes do it" and "good morning" are like much that was said before, and nothing said
before bears on them. `everyday_words.txt` lists such wording, with a line for each language.
"""

import re
import unicodedata
from pathlib import Path

from flowhand.memory.words import HAN, HANGUL, HIRAGANA, KATAKANA, query_terms, terms

_WORDS = Path(__file__).with_name("everyday_words.txt").read_text("utf-8").split()
_KOREAN = [word for word in _WORDS if re.match(f"[{HANGUL}]", word)]
_UNSPACED = [word for word in _WORDS if re.match(f"[{HAN}{KATAKANA}{HIRAGANA}]", word)]
_TERMS = terms(" ".join(set(_WORDS) - {*_KOREAN, *_UNSPACED}))
# Korean adds endings to a stem. A single syllable starts too many other words.
_PHRASES = re.compile(
    "|".join([*_UNSPACED, *(rf"\b{stem}\w*" if len(stem) > 1 else rf"\b{stem}\b" for stem in _KOREAN)])
)
_HAS_PHRASES = re.compile(f"[{HAN}{KATAKANA}{HIRAGANA}{HANGUL}]")
# Short numbers, single letters and Japanese grammar say something only beside other words.
_VAGUE = re.compile(rf"\d{{1,3}}(?:[.:]\d\d?)?|[a-zа-я]|[{HIRAGANA}]+")
_MAX_CHARS, _MAX_TERMS = 2000, 24


def subject_terms(message: str) -> dict[str, float]:
    """The terms that are not everyday words, with their weights. Empty if the message names no subject."""
    text = unicodedata.normalize("NFKC", message[:_MAX_CHARS])
    text = _PHRASES.sub(" ", text) if _HAS_PHRASES.search(text) else text
    found = [(term, weight) for term, weight in query_terms(text, _MAX_CHARS).items() if term not in _TERMS]
    return {} if all(_VAGUE.fullmatch(term) for term, _ in found) else dict(found[:_MAX_TERMS])
