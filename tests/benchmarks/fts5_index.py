"""What `memory/postings.py` does, done with SQLite's FTS5, for `word_index.py` to compare."""

import math
import sqlite3
import weakref
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property

import orjson

from flowhand.memory.words import terms

# FTS5 is handed finished terms: its own tokenisers know neither CJK nor the endings of most languages.
_TABLE = """PRAGMA page_size = 1024; CREATE VIRTUAL TABLE entries USING fts5(
    terms, content = '', detail = none, columnsize = 0, tokenize = "ascii tokenchars '-_./:'")"""
_INSERT = "INSERT INTO entries(rowid, terms) VALUES (?, ?)"
# As one value, since each row would cost more in Python than in SQLite.
_FIRST = "SELECT json_group_array(rowid) FROM (SELECT rowid FROM entries(?) LIMIT ?)"
_AFTER = "SELECT json_group_array(rowid) FROM (SELECT rowid FROM entries(?) WHERE rowid > ?)"
_BATCH = 100


class Fts5Index:
    """Entries are written in batches, so a user with few needs no database. The newest are scanned."""

    def __init__(self) -> None:
        self._written = 0
        # Each entry's terms, between spaces.
        self._newest: list[str] = []

    def add(self, text: str) -> None:
        """Entries are numbered from 0."""
        found = terms(text)
        self._newest.append(f" {' '.join(found)} ")
        if len(self._newest) == _BATCH:
            with self._database as database:
                database.executemany(_INSERT, enumerate(self._newest, self._written))
            self._written += _BATCH
            self._newest.clear()

    def match(self, query: Mapping[str, float], floor: float, effort: int | None = None) -> dict[int, float]:
        """The entries that hold at least `floor` of the query's weight, with their share of it.

        Rare terms weigh more. With `effort`, a common term counts for only about so many entries at each end
        of the index. Both ends are recent, as an index is loaded newest first and then added to.
        """
        scores: dict[int, float] = defaultdict(float)
        total = 0.0
        for term, weight in query.items():
            entries, count = self._having(term, effort)
            # The constants keep a memory of three entries from calling a word common for being in two.
            rarity = math.log((self._written + len(self._newest) + 50) / (count + 2))
            # A word that is nowhere is more often the question's wording than its subject.
            worth = weight * rarity * (1 if entries or weight > 1 else 0.6)
            total += worth
            for entry in entries:
                scores[entry] += worth
        return {entry: score / total for entry, score in scores.items() if score >= floor * total}

    def _having(self, term: str, effort: int | None) -> tuple[list[int], int]:
        """Entries with the term, and how many there are in all."""
        entries = self._select(_FIRST, term, effort or -1) if self._written else []
        if (count := len(entries)) == effort:
            # The term is taken to be as frequent everywhere as at the start.
            reach = entries[-1] + 1
            count = count * self._written // reach
            entries += self._select(_AFTER, term, max(self._written - reach, reach) - 1)
        spaced = f" {term} "
        newest = [entry for entry, text in enumerate(self._newest, self._written) if spaced in text]
        return entries + newest, count + len(newest)

    def _select(self, statement: str, term: str, bound: int) -> list[int]:
        (listed,) = self._database.execute(statement, (f'"{term}"', bound)).fetchone()
        entries: list[int] = orjson.loads(listed)
        return entries

    @cached_property
    def _database(self) -> sqlite3.Connection:
        # The garbage collector closes it, in whichever thread it runs.
        database = sqlite3.connect(":memory:", check_same_thread=False)
        weakref.finalize(self, database.close)
        database.executescript(_TABLE)
        return database
