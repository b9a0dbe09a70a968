"""Cuts text into the terms that word search compares.

Letter case, accents, width and common endings do not count. Scripts without spaces are cut into pairs of
characters. Terms are never stored, so these rules can change freely.
"""

import re
import unicodedata
from functools import lru_cache
from pathlib import Path

HAN, KATAKANA, HIRAGANA, HANGUL = "\u3400-\u9fff\U00020000-\U0002ffff々", "ァ-ヺー", "ぁ-ゖ", "가-힣"
_LETTER = f"[^\\W_{HAN}{KATAKANA}{HIRAGANA}{HANGUL}]"
_TOKEN = re.compile(f"{_LETTER}+(?:[-_./:]{_LETTER}+)*|[{HAN}]+|[{KATAKANA}]+|[{HIRAGANA}]+|[{HANGUL}]+")
_JOINER = re.compile("[-_./:]")
_DIGIT = re.compile(r"\d")
_ACCENT = re.compile("[\u0300-\u036f]")
_UNSPACED = re.compile(f"([{HAN}])|([{HANGUL}])|([{HIRAGANA}])|[{KATAKANA}]")
_HAN_FUNCTION_WORD = re.compile("[的了吗嗎呢吧是我你您私何请請在和]")
_LATIN_ENDING = re.compile("(?<=[a-z]{3})(?:ing|ed|e[ns]|[ao]s|(?<!s)s|[aeoy]|ies)$")
_RUSSIAN_ENDING = re.compile("(?<=[а-я]{3})(?:[ая]ми|[ео]го|[ео]му|[аеиоуыюя]{1,2}|[аеиоыя][мх]|[ео]в|ь)$")
_KOREAN_PARTICLE = re.compile(
    "(?<=.)(?:에서|으로|에게|부터|까지|입니다|이에요|예요|[은는이가을를의에와과로])$"
)
_LONGEST_ENDING = 3
# In a query, an identifier says more than a word.
IDENTIFIER = 2.0


def _fold(text: str) -> str:
    text = text.casefold()
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text))).casefold()


_STOPWORDS = frozenset(_fold(Path(__file__).with_name("stopwords.txt").read_text("utf-8")).split())


def terms(text: str) -> set[str]:
    """What an entry can be found by."""
    found: set[str] = set()
    # Splitting at spaces is ten times as fast as the pattern, and most chunks have been seen before.
    for chunk in text.split():
        found.update(_cached_terms(chunk) if len(chunk) <= 24 else _chunk_terms(chunk))
    return found


def query_terms(text: str, limit: int = 64) -> dict[str, float]:
    """What to look for, with each term's weight."""
    found: dict[str, float] = {}
    for token in _TOKEN.findall(_fold(text)):
        found.update(_cut(token, entry=False))
        if len(found) >= limit:
            break
    return dict(list(found.items())[:limit])


def excerpt(text: str, query: str, length: int) -> str:
    """The part of a long text that has most of the query's terms."""
    if len(text) <= length:
        return text
    wanted = query_terms(query, 32).keys()
    starts = range(0, len(text) - length // 2, length // 2)
    start = max(starts, key=lambda at: len(wanted & terms(text[at : at + length])))
    return f"{'…' if start else ''}{text[start : start + length]}{'…' if start + length < len(text) else ''}"


def _chunk_terms(chunk: str) -> tuple[str, ...]:
    if chunk.isascii() and chunk.isalpha():
        return _word(chunk.lower())
    return tuple(term for token in _TOKEN.findall(_fold(chunk)) for term in _cut(token, entry=True))


_cached_terms = lru_cache(8192)(_chunk_terms)


def _word(word: str) -> tuple[str, ...]:
    if word in _STOPWORDS:
        return ()
    ending = _LATIN_ENDING if word.isascii() else _RUSSIAN_ENDING
    found = ending.search(word, max(len(word) - _LONGEST_ENDING, 0))
    return (word[: found.start()] if found else word,)


def _cut(token: str, entry: bool) -> dict[str, float]:
    if script := _UNSPACED.match(token):
        return {} if token in _STOPWORDS else _cut_unspaced(token, script, entry)
    if token.isalpha():
        return dict.fromkeys(_word(token), 1)
    if len(parts := _JOINER.split(token)) == 1:
        return {token: IDENTIFIER if len(token) > 2 else 1}
    # `TT-4711` is also found as `tt4711`, and by its parts.
    whole = {"".join(parts) if parts[0].isalpha() else token: IDENTIFIER if _DIGIT.search(token) else 1}
    return {term: 1.0 for part in parts for term in _cut(part, entry)} | whole


def _cut_unspaced(token: str, script: re.Match[str], entry: bool) -> dict[str, float]:
    """An entry also gets single characters, so that a word of one character finds it."""
    han, hangul, hiragana = script.groups()
    runs, singles = [token], ""
    if han:
        runs, singles = _HAN_FUNCTION_WORD.split(token), token
    elif hangul:
        runs, singles = [token if entry else _KOREAN_PARTICLE.sub("", token)], token[0]
    elif hiragana and len(token) == 1:
        return {}
    pairs = [run[at : at + 2] for run in runs for at in range(max(len(run) - 1, 1)) if run]
    # Hiragana is mostly grammar.
    weight = 0.2 if hiragana else 1.0
    return {term: weight for term in (*pairs, *(singles if entry else "")) if term not in _STOPWORDS}
