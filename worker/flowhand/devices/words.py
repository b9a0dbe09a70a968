"""Finds topics by the words of a question, in any script."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from math import log

from flowhand.locales.locale import Locale

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"[{_UNSPACED}]+|\d+|[^\W\d_{_UNSPACED}]+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_ACCENTS = re.compile("[\u0300-\u036f]")
_SHORTEST_STEM = 4
_LONGEST_QUESTION = 1000
# Of the best score. A topic below it shares only a lesser word with the question.
_CLOSE = 0.7


@dataclass(frozen=True)
class _Term:
    word: str
    topics: set[str]
    # Such as "the", "sensor" or a number, which is no reason by itself to look at a topic.
    is_common: bool


class WordIndex:
    def __init__(self) -> None:
        self._topics: dict[str, set[str]] = {}
        self._texts: dict[str, str] = {}

    def put(self, topic: str, text: str) -> None:
        """An empty text takes the topic out."""
        for key in _keys(self._texts.pop(topic, "")):
            self._topics[key].remove(topic)
            if not self._topics[key]:
                del self._topics[key]
        for key in _keys(text):
            self._topics.setdefault(key, set()).add(topic)
        if text:
            self._texts[topic] = text

    def words_in(self, message: str, locale: Locale) -> list[str]:
        """Those that fit some topic, or none if they are all common ones."""
        terms = self._terms(message, locale)
        return [] if all(term.is_common for term in terms) else [term.word for term in terms]

    def search(self, query: str, locale: Locale, among: set[str] | None = None) -> list[str]:
        """Best first, but each telling word has its best topic before any word has its second."""
        terms = self._terms(query, locale)
        telling = [term for term in terms if not term.is_common] or terms
        found = set().union(*(term.topics for term in telling))
        tiers = self._tiers(found if among is None else found & among, terms)
        fitting = (next(filter(None, (term.topics & tier for _, tier in tiers)), ()) for term in telling)
        firsts = {min(topics) for topics in fitting if topics}
        leading = [topic for _, tier in tiers for topic in sorted(tier & firsts)]
        close = [topic for score, tier in tiers if score >= _CLOSE * tiers[0][0] for topic in sorted(tier)]
        return list(dict.fromkeys([*leading, *close]))

    def _tiers(self, topics: set[str], terms: list[_Term]) -> list[tuple[float, set[str]]]:
        """Sets of topics that fit the same terms, best first. A rare word counts for more."""
        tiers = [(0.0, topics)]
        for term in terms:
            weight = log(1 + len(self._texts) / len(term.topics)) * (0.5 if term.is_common else 1)
            halves = (
                ((score + weight, tier & term.topics), (score, tier - term.topics)) for score, tier in tiers
            )
            tiers = [half for pair in halves for half in pair if half[1]]
        return sorted(tiers, key=lambda tier: -tier[0])

    def _terms(self, text: str, locale: Locale) -> list[_Term]:
        common, groups = _vocabulary(locale)
        said = list(dict.fromkeys(words(text[:_LONGEST_QUESTION])))
        synonyms: dict[str, set[str]] = {}
        for word in said:
            for piece in _pieces(word):
                synonyms.setdefault(piece, {piece})
            for group in groups if word not in common else ():
                if known := next((each for each in group if _holds(word, each)), None):
                    is_part = is_unspaced(word) or not _stems(word, 2) & _stems(known, 1)
                    synonyms.setdefault(known if is_part else word, set()).update(group)
        terms = (
            _Term(word, set().union(*map(self._having, alike)), _is_common(word, alike, common))
            for word, alike in synonyms.items()
        )
        return [term for term in terms if term.topics]

    def _having(self, word: str) -> set[str]:
        if is_unspaced(word):
            return set.intersection(*(self._topics.get(pair, set()) for pair in _pieces(word)))
        return set().union(*(self._topics.get(stem, ()) for stem in _stems(word, 2)))


def words(text: str) -> list[str]:
    """In lower case and without accents. `livingRoom_temp2` is four."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    return _WORD.findall(_HUMP.sub(" ", text).casefold())


@lru_cache(maxsize=32)
def _vocabulary(locale: Locale) -> tuple[set[str], list[list[str]]]:
    """Topics are often in English when their owner is not, so a locale has groups of words that are alike."""
    groups = [words(group) for group in locale.text("devices.words.alike").split(",")]
    return set(words(locale.text("devices.words.common"))), groups


def _keys(text: str) -> set[str]:
    return {stem for word in words(text) for piece in _pieces(word) for stem in _stems(piece, 1)}


def _pieces(word: str) -> Iterator[str]:
    """Where no space marks a word's end, each pair of characters is taken for one."""
    if is_unspaced(word) and len(word) > 2:
        yield from (word[at : at + 2] for at in range(len(word) - 1))
    else:
        yield word


def _stems(word: str, longest_ending: int) -> set[str]:
    endings = range(1, longest_ending + 1) if word.isalpha() else ()
    return {word, *(word[:-ending] for ending in endings if len(word) - ending >= _SHORTEST_STEM)}


def _holds(word: str, known: str) -> bool:
    """Also as a part of a compound, such as "Küchentemperatur"."""
    if known in word and (is_unspaced(known) or len(known) > _SHORTEST_STEM):
        return True
    return word[:3] == known[:3] and bool(_stems(word, 2) & _stems(known, 1))


def _is_common(word: str, alike: Iterable[str], common: set[str]) -> bool:
    is_short = len(word) < 3 and not is_unspaced(word) and set(alike) == {word}
    # "Sensors" is as common as "sensor", but "timer" is no form of "time".
    forms = {word, *(stem for stem in _stems(word, 2) if len(stem) > _SHORTEST_STEM)}
    return bool(forms & common) or word.isdigit() or is_short


def is_unspaced(word: str) -> bool:
    return word >= "\u3040"
