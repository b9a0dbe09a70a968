"""Finds cues: phrases such as "how do I" or "rename", under names that all languages share.

The names let one language's examples teach the others that, say, `howto` outweighs `build`.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from flowhand.intent.text import PASTED, UNSPACED, tokens

_UNSPACED = re.compile(f"[{UNSPACED}]")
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


class Lexicon:
    def __init__(self, sources: Iterable[Mapping[str, tuple[str, ...]]]) -> None:
        cues: dict[str, tuple[str, ...]] = {" 0 ": ("number",), f" {PASTED} ": ("pasted",)}
        for source in sources:
            for cue, phrases in source.items():
                for spelled in filter(None, map(_spell, phrases)):
                    if cue not in (known := cues.get(spelled, ())):
                        cues[spelled] = (*known, cue)
        self._cues = cues
        self._by_start: dict[str, list[str]] = {}
        for phrase in sorted(cues, key=len, reverse=True):
            self._by_start.setdefault(phrase[:3] if phrase[0] == " " else phrase[0], []).append(phrase)

    def find(self, words: list[str]) -> list[Hit]:
        """In order. A phrase inside a longer one does not count, and a negated `build` is `not build`."""
        line = f" , {' '.join(words)} , "
        hits: list[Hit] = []
        covered = 0
        for at, character in enumerate(line):
            for phrase in self._by_start.get(line[at : at + 3] if character == " " else character, ()):
                if line.startswith(phrase, at):
                    start = at + len(phrase) - len(phrase.lstrip(" ,"))
                    if (end := at + len(phrase.rstrip(" ,"))) > covered:
                        covered, clause = end, line.count(",", 2, start)
                        hits += [Hit(cue, start, end, clause) for cue in self._cues[phrase]]
                    break
        _negate(hits, line)
        return hits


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
    phrase = phrase.strip()
    if not (words := " ".join(tokens(phrase))):
        return ""
    before = " , " if phrase[0] == "^" else "" if _UNSPACED.match(words) else " "
    after = " , " if phrase[-1] == "$" else "" if phrase[-1] == "*" or _UNSPACED.match(words[-1]) else " "
    return before + words + after
