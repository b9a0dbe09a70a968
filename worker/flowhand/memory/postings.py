"""Finds numbered entries by their terms, in eight bytes for each term of each entry."""

import heapq
import math
from array import array
from bisect import bisect_left, insort
from collections.abc import Collection, Mapping

_ENTRY_BITS = 20
_ENTRY_MASK = (1 << _ENTRY_BITS) - 1
_HASH_BITS = 64 - _ENTRY_BITS
_HASH_MASK = (1 << _HASH_BITS) - 1
_BUCKET_SIZE = 256


class Postings:
    """Sorted arrays of (hash of a term, entry), divided by the hash's first bits so that inserts stay cheap.

    A dict of lists takes over ten times the memory, as most of a user's terms occur once.
    """

    def __init__(self) -> None:
        self._buckets = [array("Q")]
        self._shift = 64
        self._entries = 0
        self.size = 0

    def add(self, entry: int, terms: Collection[str]) -> None:
        buckets, shift = self._buckets, self._shift
        for term in terms:
            posting = (hash(term) & _HASH_MASK) << _ENTRY_BITS | entry
            insort(buckets[posting >> shift], posting)
        self._entries += 1
        self.size += len(terms)
        if self.size > _BUCKET_SIZE * len(buckets):
            self._divide()

    def match(self, query: Mapping[str, float], floor: float, effort: int | None = None) -> dict[int, float]:
        """The entries that hold at least `floor` of the query's weight, with their share of it.

        Rare terms weigh more. `effort` bounds the entries that are looked at for each term, and keeps
        terms that are everywhere from finding anything alone.
        """
        spans = sorted((self._span(term, weight) for term, weight in query.items()), key=lambda s: -s[0])
        total = left = sum(weight for weight, *_ in spans)
        scores: dict[int, float] = {}
        for weight, bucket, start, end in spans:
            share, count = weight / total, end - start
            if effort is None or count <= effort:
                for posting in bucket[start:end]:
                    entry = posting & _ENTRY_MASK
                    scores[entry] = scores.get(entry, 0) + share
            else:
                if not scores and count * 10 <= self._entries:
                    # An index is loaded newest first and then added to, so both ends are recent.
                    ends = bucket[start : start + effort // 2] + bucket[end - effort // 2 : end]
                    scores = {posting & _ENTRY_MASK: 0 for posting in ends}
                hopeful = [entry for entry, score in scores.items() if score + left / total >= floor]
                for entry in heapq.nlargest(effort, hopeful, scores.__getitem__):
                    wanted = bucket[start] & ~_ENTRY_MASK | entry
                    if bucket[bisect_left(bucket, wanted, start, end - 1)] == wanted:
                        scores[entry] += share
            left -= weight
        return {entry: score for entry, score in scores.items() if score >= floor}

    def _span(self, term: str, weight: float) -> "tuple[float, array[int], int, int]":
        first = (hash(term) & _HASH_MASK) << _ENTRY_BITS
        bucket = self._buckets[first >> self._shift]
        start = bisect_left(bucket, first)
        end = bisect_left(bucket, first + _ENTRY_MASK, start)
        # The constants keep a memory of three entries from calling a word common for being in two.
        rarity = math.log((self._entries + 50) / (end - start + 2))
        # A word that is nowhere is more often the question's wording than its subject.
        return weight * rarity * (1 if end > start or weight > 1 else 0.6), bucket, start, end

    def _divide(self) -> None:
        self._shift -= 1
        whole, self._buckets = self._buckets, []
        for number, bucket in enumerate(whole):
            middle = bisect_left(bucket, (2 * number + 1) << self._shift)
            self._buckets += [bucket[:middle], bucket[middle:]]
