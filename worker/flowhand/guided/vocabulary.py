"""Finds the words for numbers, times, days and units in a few marked words.

A locale lists them as `guided.words.*`: `meaning: form form; meaning: form`. A form that ends in `*` is
a stem, and `_` stands for a space or a hyphen.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache

from flowhand.locales.locale import Locale

_LETTER = r"a-zß-ɏЀ-ӿ"
_DIGITS = r"(?P<digits>\d+(?:[.,:']\d+| \d{3}(?!\d))*)"


class Vocabulary:
    def __init__(self, lists: Sequence[str]) -> None:
        """Where two lists have a form, the first one's meaning holds."""
        meanings: dict[str, str] = {}
        for entry in (entry for each in lists for entry in each.split("; ")):
            meaning, _, forms = entry.partition(": ")
            for form in _folded(forms).split():
                meanings.setdefault(form, meaning)
        ordered = sorted(meanings, key=lambda form: -len(form.rstrip("*")))
        self._meanings = [meanings[form] for form in ordered]
        patterns = [
            re.escape(form).replace(r"\*", f"[{_LETTER}]*").replace("_", r"[\s·-]") for form in ordered
        ]
        self._form = re.compile("|".join(f"({each})" for each in patterns))
        # A spaced word counts only if all of it is known, as "fünf·und·zwanzig" is and "min·d" is not.
        edge = f"(?:(?<![{_LETTER}])|(?![{_LETTER}]))"
        longer = "|".join(each for each, form in zip(patterns, ordered, strict=True) if len(form) > 2)
        self._run = re.compile(f"{_DIGITS}|{edge}(?:{longer}){{0,4}}?(?:{'|'.join(patterns)}){edge}")

    def meanings(self, text: str) -> Iterator[str]:
        """In order. Digits come as they are written, after a `#`."""
        for run in self._run.finditer(_folded(text)):
            if run["digits"]:
                yield f"#{run[0]}"
            else:
                found = (self._meanings[(each.lastindex or 0) - 1] for each in self._form.finditer(run[0]))
                yield from (meaning for meaning in found if meaning != "nothing")


@lru_cache(64)
def vocabulary(locale: Locale, english: Locale, *names: str) -> Vocabulary:
    """Everyone writes "min" and "kWh", so English lies under each language."""
    return Vocabulary([each.text(f"guided.words.{name}") for each in (locale, english) for name in names])


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'")
