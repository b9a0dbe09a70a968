"""Compares memory's word index with SQLite's FTS5: python -m tests.benchmarks.word_index

Times are of this process's CPU. Sizes are growth of its resident memory, each in a process of its own.
"""

import re
import sqlite3
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from flowhand.memory.postings import Postings
from flowhand.memory.ranking import RECALL, SEARCH
from flowhand.memory.words import query_terms, terms
from tests.benchmarks.fts5_index import Fts5Index
from tests.benchmarks.memory import text
from tests.memory.relevance import users
from tests.memory.test_search import FOUND_BY


class Own:
    def __init__(self):
        self.index = Postings()

    def add(self, entries):
        for number, content in entries:
            self.index.add(number, terms(content))

    def best(self, query, bar):
        scores = self.index.match(query_terms(query), bar.words, bar.effort)
        return sorted(scores, key=scores.get, reverse=True)[:10]


class Fts5OwnTerms(Own):
    """FTS5 in place of `postings.py` alone, given the terms of `words.py`."""

    def __init__(self):
        self.index = Fts5Index()

    def add(self, entries):
        for _, content in entries:
            self.index.add(content)


class Fts5Porter:
    """FTS5 with a tokeniser and the ranking of its own, which would make `words.py` needless."""

    options = "tokenize='porter unicode61 remove_diacritics 2'"

    def __init__(self):
        self.db = sqlite3.connect(":memory:")
        self.db.execute("PRAGMA page_size=1024")
        self.db.execute(f"CREATE VIRTUAL TABLE t USING fts5(x, content='', {self.options})")

    def add(self, entries):
        with self.db:
            self.db.executemany("INSERT INTO t(rowid, x) VALUES (?, ?)", entries)

    def words(self, query):
        return re.findall(r"\w+(?:[-./]\w+)*", query)

    def best(self, query, bar):
        wanted = " OR ".join(f'"{word}"' for word in self.words(query)) or '""'
        return [n for (n,) in self.db.execute("SELECT rowid FROM t(?) ORDER BY rank LIMIT 10", [wanted])]


class Fts5Trigrams(Fts5Porter):
    options = "tokenize='trigram'"

    def words(self, query):
        return [word[at : at + 3] for word in super().words(query) for at in range(len(word) - 2)]


def first(kind, texts):
    """A function from a query to the number of its best text."""
    (index := kind()).add(list(enumerate(texts)))
    return lambda query: next(iter(index.best(query, SEARCH)), None)


def quality(kind):
    """How often the right entry comes first: for documented spellings, and for questions by script."""
    best = first(kind, FOUND_BY)
    spelt = [best(query) == at for at, queries in enumerate(FOUND_BY.values()) for query in queries]
    spaced, unspaced = [], []
    for name, user in [*users("tuning").items(), *users("held_out").items()]:
        items = [(label, each) for label, texts in user["exchanges"].items() for each in texts]
        items += [(label, ": ".join(fact)) for label, fact in user["facts"].items()]
        best = first(kind, [content for _, content in items])
        (unspaced if name.startswith(("chinese", "japanese", "korean")) else spaced).extend(
            (at := best(question)) is not None and items[at][0] in wanted
            for question, wanted in user["questions"].items()
            if wanted
        )
    return [f"{sum(found)} of {len(found)}" for found in (spelt, spaced, unspaced)]


def milliseconds(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return (time.process_time() - start) * 1000


def resident_kb():
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4


def cost(kind):
    entries = [(at, text((10, 40)[at % 2])) for at in range(10_000)]
    for _, content in entries:
        terms(content)  # Its cache is shared by all users.
    start, index = resident_kb(), kind()
    load = sum(milliseconds(index.add, entries[at : at + 100]) for at in range(0, len(entries), 100))
    end = resident_kb()

    def turn(number, question, answer):
        index.best(question, RECALL)
        index.add([(number, question), (number + 1, answer)])

    turns = [milliseconds(turn, 10_000 + 2 * at, text(10), text(40)) for at in range(50)]
    searches = [milliseconds(index.best, text(6), SEARCH) for _ in range(50)]
    times = (f"{statistics.median(each):.2f}" for each in (searches, turns))
    return [f"{load:.0f}", *times, f"{(end - start) / 1024:.1f}"]


if __name__ == "__main__":
    print(f"SQLite {sqlite3.sqlite_version}; 10,000 messages")
    print("| Index | Spellings | Questions | CJK | Load, ms | Search, ms | Turn, ms | MB |")
    for kind in (Own, Fts5OwnTerms, Fts5Porter, Fts5Trigrams):
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            print("", kind.__name__, *quality(kind), *process.submit(cost, kind).result(), "", sep=" | ")
