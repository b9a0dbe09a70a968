"""Finds cues: phrases such as "how do I" or "rename", under names that all languages share.

The names let one language's examples teach the others that, say, `howto` outweighs `build`.
"""

import re
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from flowhand.intent.text import PASTED, UNSPACED, tokens

_UNSPACED = re.compile(f"[{UNSPACED}]")
_START = re.compile(f"[ {UNSPACED}]")
_NEGATABLE = frozenset({"build", "edit", "add", "make", "new"})
# How far a negation reaches, in characters, and in which direction.
_NEGATIONS = {"not": 1, "not_after": -1}
_REACH, _UNSPACED_REACH = 16, 6


@dataclass(slots=True)
class Hit:
    cue: str
    start: int
    end: int
    # Counted from 0.
    clause: int
    # Whether it is first in its clause, and last in the message.
    opens: bool
    closes: bool


class Lexicon:
    def __init__(self, sources: Iterable[Mapping[str, tuple[str, ...]]]) -> None:
        cues: dict[str, tuple[str, ...]] = {"": (), " 0 ": ("number",), f" {PASTED} ": ("pasted",)}
        self._endings: dict[str, str] = {}
        for source in sources:
            for cue, phrases in source.items():
                for phrase in map(str.strip, phrases):
                    if not (spelled := _spell(phrase)):
                        continue
                    if phrase[0] == "*" and spelled[0] == " ":
                        self._endings[spelled.strip()] = cue
                    elif cue not in (known := cues.get(spelled, ())):
                        cues[spelled] = (*known, cue)
        self._any_ending = tuple(self._endings)
        # Sorted lists take half the memory of a dictionary.
        self._phrases = sorted(cues)
        shared = {names: names for names in cues.values()}
        self._cues = [shared[cues[phrase]] for phrase in self._phrases]
        # For each phrase, the place of the longest other one that it starts with.
        self._shorter = array("I", [0])
        for place, phrase in enumerate(self._phrases[1:]):
            self._shorter.append(self._longest(phrase, place))

    def find(self, words: list[str]) -> list[Hit]:
        """In order. A phrase inside a longer one does not count, and a negated `build` is `not build`."""
        line = f" , {' '.join(words)} , "
        hits: list[Hit] = []
        covered = 0
        for at in map(re.Match.start, _START.finditer(line)):
            rest = line[at:]
            if place := self._longest(rest, bisect_right(self._phrases, rest) - 1):
                phrase = self._phrases[place]
                if (end := at + len(phrase.rstrip(" ,"))) > covered:
                    start = at + len(phrase) - len(phrase.lstrip(" ,"))
                    covered = end
                    while hits and hits[-1].start == start:  # "^how" was found before "how many".
                        hits.pop()
                    hits += [_hit(cue, start, end, line) for cue in self._cues[place]]
            if self._endings and rest[0] == " " and (word := rest[1 : rest.find(" ", 1)]):
                hits += self._compound(word, at + 1, covered, line)
        _negate(hits, line)
        return hits

    def _longest(self, text: str, place: int) -> int:
        """Of the phrases that `text` starts with. `place` is that of the last one that sorts before it."""
        while not text.startswith(self._phrases[place]):
            place = self._shorter[place]
        return place

    def _compound(self, word: str, start: int, covered: int, line: str) -> list[Hit]:
        """The last part of "Heizungsflow" says what it is."""
        if (end := start + len(word)) <= covered or not word.endswith(self._any_ending):
            return []
        ending = max(filter(word.endswith, self._any_ending), key=len)
        return [_hit(self._endings[ending], end - len(ending), end, line)]


def _hit(cue: str, start: int, end: int, line: str) -> Hit:
    return Hit(cue, start, end, line.count(",", 2, start), line[start - 2] == ",", len(line) - end <= 5)


def _negate(hits: list[Hit], line: str) -> None:
    for place, negation in enumerate(hits):
        if step := _NEGATIONS.get(negation.cue):
            reach = _UNSPACED_REACH if _UNSPACED.match(line, negation.start) else _REACH
            verb_found = False
            for hit in hits[place::step][1:]:
                gap = max(hit.start - negation.end, negation.start - hit.end)
                if hit.clause != negation.clause or gap > reach:
                    break
                # "Don't make a new one, just edit it", with no comma, negates one verb and its "new".
                if hit.cue == "new" or (hit.cue in _NEGATABLE and not verb_found):
                    verb_found |= hit.cue != "new"
                    hit.cue = f"not {hit.cue}"


def _spell(phrase: str) -> str:
    """As it stands in a line of tokens. `^` and `$` are a clause's ends, and a final `*` is any ending."""
    if not (words := " ".join(tokens(phrase))):
        return ""
    before = " , " if phrase[0] == "^" else "" if _UNSPACED.match(words) else " "
    after = " , " if phrase[-1] == "$" else "" if phrase[-1] == "*" or _UNSPACED.match(words[-1]) else " "
    return before + words + after
