"""Detects a message's language: by its script, then by statistics from the locales' own texts."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from operator import itemgetter
from zlib import crc32

from flowhand.intent.text import LETTER, UNSPACED, fold

# Stands for a language that has no locale.
OTHER = ""

_WORD = re.compile(rf"{LETTER}+|[{UNSPACED}]+")
# msg.payload, home/hall/light, ui_gauge, flowId, esp32, `code` and {{placeholders}}.
_NAME = re.compile(r"(?a)(?<!\w)\w*(?:[./_]\w|[a-z][A-Z]|[A-Za-z]\d)[\w./]*|`[^`\n]{0,80}`|\{\{\w{0,40}\}\}")
_QUOTED = re.compile(r'"[^"\n]{0,120}"|“[^”\n]{0,120}”|「[^」\n]{0,120}」|«[^»\n]{0,120}»')
_MAX_WORDS = 40
_SCRIPTS = {"HIRAGANA": "KANA", "KATAKANA": "KANA", "MASCULINE": "LATIN", "FEMININE": "LATIN"}
_CHARACTERS_A_WORD = {"CJK": 2, "KANA": 2, "HANGUL": 3, "THAI": 4}
# The log-odds by which the best language must beat the conversation's, or else the default.
_SURE, _LIKELY = 12.0, 3.0
# Words and trigrams are hashed into this many bytes, of which `_UNIT` make 1 in log-odds.
_SLOTS, _UNIT = 2**17, 8


@dataclass(frozen=True)
class Profile:
    scripts: frozenset[str]
    letters: str
    # At each word's and trigram's slot, the log of how much likelier it is than one never seen.
    weights: bytes

    def knows(self, gram: str) -> bool:
        return self.weights[crc32(gram.encode()) % _SLOTS] > 0

    def knows_word(self, word: str) -> bool:
        """A word has two slots, and seldom do other words fill both."""
        return self.knows(f"1{word}") and self.knows(f"2{word}")


class Vocabulary:
    """The words that tell of a language, which names and jargon do not."""

    def __init__(self, jargon: Iterable[str]) -> None:
        self._jargon = frozenset(word for phrase in jargon for word in _WORD.findall(fold(phrase)))

    def words(self, text: str) -> list[str]:
        return [word for word in _WORD.findall(fold(_NAME.sub(" ", text))) if word not in self._jargon]

    def profile(self, texts: Iterable[str]) -> Profile:
        return _profile([word for text in texts for word in self.words(text)])


class Detector:
    def __init__(self, profiles: Mapping[str, Profile], vocabulary: Vocabulary) -> None:
        """By tag. The first language is the default."""
        self._profiles, self._words = profiles, vocabulary.words

    def detect(self, text: str, previous: str | None = None) -> str | None:
        """A tag or OTHER. When unsure it is `previous` if the script allows, and None if nothing tells."""
        words = self._words(_QUOTED.sub(" ", text)) or self._words(text)
        if not words:
            return previous
        is_plain = text.isascii()
        script = "LATIN" if is_plain else _main_script(words)
        if script != "CJK" and not is_plain:
            words = [word for word in words if script in map(_script, word)]
        words = words[: _MAX_WORDS // 2] + words[_MAX_WORDS // 2 :][-_MAX_WORDS // 2 :]
        tags = [tag for tag, profile in self._profiles.items() if script in profile.scripts]
        # People who write in another script still answer "yes" or name a node in English.
        if previous and previous not in tags and script == "LATIN" and len(words) < 3:
            return previous
        if not tags:
            return OTHER if len("".join(words)) > 2 else previous
        if script == "CJK":
            words = [word for word in words if _script(word[0]) == script]
            tags = _by_character_set("".join(words), tags)
        best = self._best(words, tags, previous)
        return OTHER if script not in _CHARACTERS_A_WORD and self._is_foreign(words, best) else best

    def _best(self, words: list[str], tags: list[str], previous: str | None) -> str:
        if len(tags) == 1:
            return tags[0]
        pick = itemgetter(0, 0, *_slots(words))  # It gives a tuple only for two places or more.
        scores = {tag: sum(pick(self._profiles[tag].weights)[2:]) / _UNIT for tag in tags}
        if previous in scores:
            scores[previous] += _SURE
        else:
            scores[tags[0]] += _LIKELY
        return max(tags, key=scores.__getitem__)

    def _is_foreign(self, words: list[str], tag: str) -> bool:
        profile = self._profiles[tag]
        unknown = [word for word in words if not profile.knows_word(word)]
        if len(words) < 3 or len(unknown) < len(words) / 2:
            return False
        if sum(bool(word.strip(profile.letters)) for word in unknown) >= max(1, len(words) // 8):
            return True
        # Most forms of a Russian word are unknown too, so this holds for Latin letters only.
        strange = len(words) >= 5 and len(unknown) >= 0.7 * len(words) and "LATIN" in profile.scripts
        return strange and _novelty(unknown, profile) > 0.2


def _novelty(words: list[str], profile: Profile) -> float:
    trigrams = [gram for word in words for gram in _grams(word)[2:]]
    return sum(not profile.knows(gram) for gram in trigrams) / len(trigrams)


def _profile(words: list[str]) -> Profile:
    letters = Counter("".join(words))
    scripts: Counter[str] = Counter()
    for letter, count in letters.items():
        scripts[_script(letter)] += count
    # Latin names and jargon turn up in every language's texts.
    main = {
        script
        for script, count in scripts.items()
        if count > letters.total() * (0.7 if script == "LATIN" else 0.1)
    }
    counts = Counter(_slots(word for word in words if _script(word[0]) in main))
    # Relative frequencies, so that a language with few texts is not outvoted by one with many.
    scale = 300_000 / max(counts.total(), 1)
    weights = bytearray(_SLOTS)
    for slot, count in counts.items():
        weights[slot] = math.ceil(math.log1p(count * scale) * _UNIT)
    return Profile(frozenset(main), "".join(sorted(letters)), bytes(weights))


def _slots(words: Iterable[str]) -> list[int]:
    grams = chain.from_iterable(map(_grams, words))
    return [code % _SLOTS for code in map(crc32, map(str.encode, grams))]


def _grams(word: str) -> list[str]:
    """The word itself, which counts double, and its trigrams. Where words run together, the characters."""
    if not word.isascii() and _script(word[0]) in _CHARACTERS_A_WORD:
        return list(word)
    spaced = f" {word} "
    return [f"1{word}", f"2{word}", *[spaced[at : at + 3] for at in range(len(word))]]


@lru_cache(maxsize=512)
def _script(letter: str) -> str:
    if "\u3400" <= letter <= "\u9fff":
        return "CJK"
    name = unicodedata.name(letter, "").replace("-", " ").partition(" ")[0]
    return _SCRIPTS.get(name, name)


def _main_script(words: list[str]) -> str:
    sizes: dict[str, float] = {}
    for word in words:
        script = _script(word[0])
        sizes[script] = sizes.get(script, 0) + len(word) / _CHARACTERS_A_WORD.get(script, len(word))
    # Writers of other scripts paste English errors. Writers of Latin ones only mention a foreign name.
    if "LATIN" in sizes and not _script(words[0][0]) == _script(words[-1][0]) == "LATIN":
        sizes["LATIN"] /= 6
    script = max(sizes, key=sizes.__getitem__)
    if script == "CJK" and any("\u3041" <= letter <= "\u30fa" for word in words for letter in word):
        return "KANA"
    return script


def _by_character_set(han: str, tags: list[str]) -> list[str]:
    """Simplified, traditional and Japanese forms each fit their own legacy encoding best."""
    encodings = {"zh-CN": "gb2312", "zh-TW": "big5", "ja": "shift_jis"}
    lost = {tag: han.encode(encodings.get(tag, "big5"), "replace").count(b"?") for tag in tags}
    fitting = [tag for tag in tags if lost[tag] == min(lost.values())]
    # Japanese with no kana is a few words at most. Otherwise the first language is the default.
    chinese = [tag for tag in fitting if tag != "ja"]
    return chinese + [tag for tag in fitting if tag == "ja" and (len(han) <= 6 or not chinese)]
