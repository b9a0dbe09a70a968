"""Reads a name or a sentence as rooms, kinds of device, verbs and other words, in any of the languages.

A locale lists them as `home.words.*`: `meaning: form form | plural; meaning: form`. In a form, `_` stands for
a space. A verb ends in `?` if it is a preposition too, and `a+b` is one whose particle ends the sentence.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from flowhand.devices.words import is_unspaced, words
from flowhand.locales.locale import Locale

Part = Literal["kind", "room", "verb", "grammar", "word"]

# These write "kitchen light" as one word.
_COMPOUNDING = ("de",)
_LINKS = ("", "n", "s", "en", "es")
_LONGEST_FORM = 3
_LONGEST_UNSPACED = 8
_ENDING = re.compile(r"(?<=\w{4})(?:e?[sn]|e|[аеиоуыяю]{1,2})$")


@dataclass(frozen=True)
class Token:
    part: Part
    # Of a plain word, its stem.
    meaning: str
    is_plural: bool = False
    is_weak: bool = False

    @property
    def names(self) -> bool:
        return self.part in ("kind", "room", "word")


class Lexicon:
    def __init__(self, spoken: Sequence[Locale], everywhere: Sequence[Locale]) -> None:
        """Sentences are in the `spoken` languages, the first above all. Things have names in any."""
        self._things: dict[str, Token] = {}
        self._grammar: dict[str, Token] = {}
        self._joining: set[str] = set()
        for locale in (*spoken, *everywhere):
            own = dict([*_forms(locale, "kind"), *_forms(locale, "room")])
            self._things = own | self._things
            self._joining |= own.keys() if locale.tag in _COMPOUNDING else set()
        for locale in spoken:
            self._grammar = dict([*_forms(locale, "grammar"), *_forms(locale, "verb")]) | self._grammar
        self.of_name = lru_cache(50_000)(self._of_name)

    def read(self, text: str, *, is_name: bool = False) -> list[Token]:
        said, found, at = words(text), list[Token](), 0
        while at < len(said):
            # "Lock" and "switch" are verbs only where they begin a sentence.
            is_start = not is_name and all(each.meaning in ("nothing", "please") for each in found)
            for size in range(min(_LONGEST_FORM, len(said) - at), 0, -1):
                if token := self._token(" ".join(said[at : at + size]), is_start=is_start):
                    found.append(token)
                    break
            else:
                found += self._unspaced(said[at]) if is_unspaced(said[at]) else self._compound(said[at])
            at += size
        return found

    def verb_in(self, text: str) -> str:
        """None, too, if there are two that differ."""
        said = words(text)
        if split := next(filter(None, (self._grammar.get(f"{each}+{said[-1]}") for each in said)), None):
            return split.meaning
        verbs = [each for each in self.read(text) if each.part == "verb"]
        if strong := {each.meaning for each in verbs if not each.is_weak}:
            return strong.pop() if len(strong) == 1 else ""
        return verbs[-1].meaning if verbs else ""

    def _of_name(self, name: str) -> frozenset[str]:
        return frozenset(each.meaning for each in self.read(name, is_name=True) if each.names)

    def _token(self, form: str, *, is_start: bool) -> Token | None:
        thing, other = self._things.get(form), self._grammar.get(form)
        if other and (is_start or not thing or other.meaning == "nothing"):
            return other
        longest = 0 if is_unspaced(form) else 2 if form < "\u0400" else 3
        stems = (
            form[:-cut]
            for cut in range(1, longest + 1)
            if len(form) - cut > 3 and " " not in form[-cut - 1 :]
        )
        return thing or next(filter(None, map(self._things.get, stems)), None)

    def _compound(self, word: str) -> list[Token]:
        """A part of three letters counts only at an end. What links the parts is dropped."""
        for size in range(len(word), 2, -1):
            for at in range(len(word) - size + 1) if size > 3 else (0, len(word) - size):
                if word[at : at + size] in self._joining:
                    before, after = (
                        self._compound(rest) if len(rest) > 2 else []
                        for rest in (word[:at], word[at + size :])
                    )
                    if before or after:
                        return [*before, self._things[word[at : at + size]], *after]
                    if word[:at] in _LINKS:
                        return [self._things[word[at : at + size]]]
        return [Token("word", _ENDING.sub("", word))]

    def _unspaced(self, run: str) -> Iterator[Token]:
        """Each character that begins no known word stands for itself."""
        while run:
            starts = (run[:size] for size in range(min(len(run), _LONGEST_UNSPACED), 0, -1))
            form = next((each for each in starts if each in self._things or each in self._grammar), run[0])
            yield self._token(form, is_start=False) or Token("word", form)
            run = run[len(form) :]


def _forms(locale: Locale, part: Part) -> Iterator[tuple[str, Token]]:
    for entry in locale.text(f"home.words.{part}").split("; "):
        meaning, _, listed = entry.partition(": ")
        for is_plural, forms in enumerate(listed.split("|")):
            for form in forms.split():
                folded = "+".join(" ".join(words(each)) for each in form.split("+"))
                yield folded, Token(part, meaning, bool(is_plural), form.endswith("?"))


@lru_cache(16)
def lexicon(locale: Locale, english: Locale, everywhere: tuple[Locale, ...]) -> Lexicon:
    return Lexicon([locale, english], everywhere)
