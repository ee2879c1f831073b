"""The inverted index."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hgmem.recall.index.arrays import Column, Rows, Table
from hgmem.recall.index.encoding import Floats
from hgmem.text.words import TERM_BITS

Words = NDArray[np.uint64]

_ROW_BITS = 24
MOST_ROWS = 1 << _ROW_BITS
_BELOW_TERM = (1 << (64 - TERM_BITS)) - 1


class Holders(NamedTuple):
    """The rows that hold a term, in order, with how often and in which sections."""

    rows: Rows
    counts: Floats
    sections: NDArray[np.uint8]


class Postings(Table):
    """Sorted 64-bit words of term, row, count and sections: a large run, a recent one, and those removed from both."""

    def __init__(self) -> None:
        self._settled, self._recent, self._removed = Column(np.uint64), Column(np.uint64), Column(np.uint64)
        self._unsorted: list[Words] = []

    def extend(self, rows: Rows, postings: NDArray[np.void]) -> None:
        """The rows must come after all earlier ones."""
        self._unsorted.append(_words(rows, postings))

    def remove(self, rows: Rows, postings: NDArray[np.void]) -> None:
        _merge(self._removed, np.sort(_words(rows, postings)))

    def sort(self) -> None:
        """Make what was added findable."""
        if self._unsorted:
            new, self._unsorted = np.concatenate(self._unsorted), []
            new.sort()
            _merge(self._recent, new)

    def settle(self) -> None:
        self.sort()
        _merge(self._settled, self._recent.values)
        self._recent.replace(np.empty(0, np.uint64))

    def find(self, term: int) -> Holders:
        low = term << (64 - TERM_BITS)
        bounds = np.array([low, low | _BELOW_TERM], np.uint64)
        settled, recent, removed = (run[slice(*run.searchsorted(bounds))] for run in self._runs())
        words = np.concatenate([settled, recent])
        if len(removed):
            words = np.delete(words, words.searchsorted(removed))
        rows = (words >> 12 & MOST_ROWS - 1).astype(np.intp)
        return Holders(rows, (words >> 8 & 15).astype(np.float32), words.astype(np.uint8))

    def find_any(self, terms: Collection[int]) -> Holders:
        """As if several terms, such as the stems of one word in several languages, were one."""
        held = np.array(list(terms))
        held = held[counted > 0] if len(held) > 1 and (counted := self.count(held)).any() else held[:1]
        found = [self.find(term) for term in held.tolist()]
        if len(found) == 1:
            return found[0]
        every, counts, sections = map(np.concatenate, zip(*found, strict=True))
        rows, where = np.unique(every, return_inverse=True)
        merged = Holders(rows, np.zeros(len(rows), np.float32), np.zeros(len(rows), np.uint8))
        np.maximum.at(merged.counts, where, counts)
        np.bitwise_or.at(merged.sections, where, sections)
        return merged

    def count(self, terms: NDArray[Any]) -> Rows:
        """How many rows hold each term."""
        low = terms.astype(np.uint64) << (64 - TERM_BITS)
        settled, recent, removed = (run.searchsorted(low | _BELOW_TERM) - run.searchsorted(low) for run in self._runs())
        return np.asarray(settled + recent - removed)

    def _runs(self) -> tuple[Words, Words, Words]:
        return self._settled.values, self._recent.values, self._removed.values


def _words(rows: Rows, postings: NDArray[np.void]) -> Words:
    terms = postings["term"].astype(np.uint64)
    words = terms >> 4 << (64 - TERM_BITS) | rows.astype(np.uint64) << 12 | (terms & 15) << 8 | postings["sections"]
    return np.asarray(words)


def _merge(run: Column, new: Words) -> None:
    if len(new):
        run.replace(np.insert(run.values, run.values.searchsorted(new), new) if len(run) else new)
