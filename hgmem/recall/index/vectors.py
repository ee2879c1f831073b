"""Vectors at two precisions: int8 to score some rows, and a bit for each dimension to scan them all."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hgmem.recall.index.arrays import Column, Columns, Rows, Table
from hgmem.recall.index.encoding import Floats, quantised
from hgmem.recall.index.spool import Spool

Distances = NDArray[np.uint8]

FARTHEST = 255
"""Beyond any distance that `Vectors.distances` gives."""

_SCALE = 2048
_BLOCK = 256  # rows widened to float32 at a time, so that they stay in the processor's cache
_SCAN = 32768  # likewise, for signs
_SAMPLE = 1024
_LOPSIDED = 0.3


class Vectors(Table):
    """A row's similarity is the same wherever it lies.

    Its products with a query in whole numbers stay below 2**24, so float32 sums them exactly.
    """

    def __init__(self, dimension: int) -> None:
        self.rows, self._lengths = Spool(np.int8, dimension), Column(np.float32)
        self._signs = Columns({word: Column(np.uint64) for word in range(-(-dimension // 64))})
        self._centre = Column(np.float32, dimension)

    def __len__(self) -> int:
        return len(self.rows)

    def extend(self, new: NDArray[Any]) -> None:
        for start in range(0, len(new), _BLOCK):
            block = new[start : start + _BLOCK].astype(np.float32)
            block = block if new.dtype == np.int8 else quantised(block)
            self.rows.extend(block, len(block))
            self._lengths.extend(lengths(block), len(block))
        if len(self) >= _SAMPLE:
            self._sign()

    def similarity(self, vector: Floats, rows: Rows) -> Floats:
        """The cosine of some rows with a unit vector."""
        stored, query = self.rows.values, np.rint(vector * _SCALE).astype(np.float32)
        products = np.empty(len(rows), np.float32)
        for start in range(0, len(rows), _BLOCK):
            products[start : start + _BLOCK] = stored.take(rows[start : start + _BLOCK], 0).astype(np.float32) @ query
        return np.asarray(products / self._lengths.values[rows] / _SCALE, np.float32)

    def distances(self, vector: Floats) -> Distances:
        """For every row, in how many of a vector's larger dimensions it has the other sign.

        Leaving out the small ones tells more of the cosine than the plain Hamming distance does.
        """
        if len(self) < _SAMPLE:
            return ((1 - self.similarity(vector, np.arange(len(self)))) * 120).astype(np.uint8)
        heeded = np.zeros(len(vector), bool)
        heeded[np.argsort(-np.abs(vector), kind="stable")[: min(-(-3 * len(vector) // 5), FARTHEST - 1)]] = True
        signs, masks = self._words(np.stack([vector > 0, heeded]))
        found, scratch = np.zeros(len(self), np.uint8), np.empty(_SCAN, np.uint64)
        for start in range(0, len(found), _SCAN):
            part = found[start : start + _SCAN]
            for word, column in self._signs.items():
                differing = np.bitwise_xor(column.values[start : start + _SCAN], signs[word], out=scratch[: len(part)])
                differing &= masks[word]
                part += np.bitwise_count(differing)
        return found

    def take(self, rows: Rows | slice) -> Floats:
        """Some rows as unit vectors."""
        return np.asarray(self.rows.values[rows] / self._lengths.values[rows, None], np.float32)

    def _sign(self) -> None:
        if not len(self._centre):
            # Some models put all texts on one side of the origin, where signs say nothing. For the rest the origin
            # serves, and does not depend on which rows came first.
            mean = self.take(slice(_SAMPLE)).mean(axis=0)
            self._centre.extend(mean if mean @ mean > _LOPSIDED else 0, 1)
        centre = self._centre.values
        for start in range(len(self._signs[0]), len(self), _SAMPLE):
            rows = slice(start, start + _SAMPLE)
            words = self._words(self.take(rows) > centre if centre.any() else self.rows.values[rows] > 0)
            for word, column in self._signs.items():
                column.extend(words[:, word], len(words))

    def _words(self, bits: NDArray[np.bool_]) -> NDArray[np.uint64]:
        packed = np.zeros((len(bits), 8 * len(self._signs)), np.uint8)
        packed[:, : -(-bits.shape[1] // 8)] = np.packbits(bits, axis=1)
        return packed.view(np.uint64)


def lengths(rows: Floats) -> Floats:
    """Of whole-numbered vectors, and never zero."""
    return np.asarray(np.sqrt(np.maximum(np.einsum("ij,ij->i", rows, rows), 1)))
