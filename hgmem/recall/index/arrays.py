"""Arrays that grow as messages arrive, and whose answers never depend on the order of arrival."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, Generic, TypeVar

import numpy as np
from msgspec import msgpack
from numpy.typing import ArrayLike, DTypeLike, NDArray

from hgmem.recall.index.encoding import Floats, quantised
from hgmem.text.words import TERM_BITS

T = TypeVar("T")
Rows = NDArray[np.intp]

_ROW_BITS = 24
MOST_ROWS = 1 << _ROW_BITS


class Column:
    """An array with room to grow at its end. The room takes no memory until it is written to."""

    def __init__(self, dtype: DTypeLike, *shape: int) -> None:
        self._buffer: NDArray[Any] = np.empty((0, *shape), dtype)
        self.values = self._buffer

    def extend(self, rows: ArrayLike, count: int) -> None:
        """Append `count` rows, broadcasting `rows` over them."""
        used = len(self.values)
        if used + count > len(self._buffer):
            self._buffer = np.empty((4 * (used + count), *self._buffer.shape[1:]), self._buffer.dtype)
            self._buffer[:used] = self.values
        self.values = self._buffer[: used + count]
        self.values[used:] = rows


class Vectors:
    """Vectors as int8.

    Their products with a query in whole numbers stay below 2**24, so float32 sums them exactly, and a row's
    similarity is the same wherever it lies.
    """

    _SCALE = 2048
    _BLOCK = 256  # rows widened to float32 at a time, so that they stay in the processor's cache

    def __init__(self, dimension: int) -> None:
        self._rows, self._lengths = Column(np.int8, dimension), Column(np.float32)

    @property
    def nbytes(self) -> int:
        return self._rows.values.nbytes

    def extend(self, new: NDArray[Any]) -> None:
        for start in range(0, len(new), self._BLOCK):
            block = new[start : start + self._BLOCK].astype(np.float32)
            block = block if new.dtype == np.int8 else quantised(block)
            self._rows.extend(block, len(block))
            self._lengths.extend(lengths(block), len(block))

    def similarity(self, vector: Floats) -> Floats:
        """The cosine of every row with a unit vector."""
        rows, query = self._rows.values, np.rint(vector * self._SCALE).astype(np.float32)
        products = np.empty(len(rows), np.float32)
        for start in range(0, len(rows), self._BLOCK):
            products[start : start + self._BLOCK] = rows[start : start + self._BLOCK].astype(np.float32) @ query
        return np.asarray(products / self._lengths.values / self._SCALE, np.float32)

    def take(self, rows: Rows) -> Floats:
        """Some rows as unit vectors."""
        return np.asarray(self._rows.values[rows] / self._lengths.values[rows, None], np.float32)


def lengths(rows: Floats) -> Floats:
    """Of whole-numbered vectors, and never zero."""
    return np.asarray(np.sqrt(np.maximum(np.einsum("ij,ij->i", rows, rows), 1)))


class Postings:
    """An inverted index: sorted 64-bit words of term, row, count and sections, in a large run and a recent one."""

    def __init__(self) -> None:
        self._settled = self._recent = np.empty(0, np.uint64)
        self._unsorted: list[NDArray[np.uint64]] = []

    @property
    def nbytes(self) -> int:
        return self._settled.nbytes + self._recent.nbytes

    def extend(self, rows: Rows, postings: NDArray[np.void]) -> None:
        terms = postings["term"].astype(np.uint64)
        packed = (
            terms >> 4 << (64 - TERM_BITS) | rows.astype(np.uint64) << 12 | (terms & 15) << 8 | postings["sections"]
        )
        self._unsorted.append(packed)

    def sort(self) -> None:
        """Make what was added findable."""
        new = np.concatenate([self._recent[:0], *self._unsorted])
        new.sort()
        self._recent, self._unsorted = _merged(self._recent, new), []
        if len(self._recent) > 50_000:
            self._settled, self._recent = _merged(self._settled, self._recent), self._recent[:0].copy()

    def find(self, term: int) -> tuple[Rows, Floats, NDArray[np.uint8]]:
        """The rows that hold a term, how often, and in which sections."""
        low = term << (64 - TERM_BITS)
        bounds = np.array([low, low | (1 << (64 - TERM_BITS)) - 1], np.uint64)
        packed = np.concatenate([run[slice(*run.searchsorted(bounds))] for run in (self._settled, self._recent)])
        rows = (packed >> 12 & MOST_ROWS - 1).astype(np.intp)
        return rows, (packed >> 8 & 15).astype(np.float32), packed.astype(np.uint8)

    def count(self, terms: NDArray[Any]) -> Rows:
        """How many rows hold each term."""
        low = terms.astype(np.uint64) << (64 - TERM_BITS)
        high = low | (1 << (64 - TERM_BITS)) - 1
        settled, recent = (run.searchsorted(high) - run.searchsorted(low) for run in (self._settled, self._recent))
        return np.asarray(settled + recent)


class Packed(Generic[T]):
    """A list that keeps its items serialised. As objects they take six times the memory, and slow a cold start."""

    def __init__(self, type_: Any) -> None:
        self.nbytes = 0
        self._items: list[bytes] = []
        self._encode, self._decode = msgpack.Encoder().encode, msgpack.Decoder(type_).decode

    def __getitem__(self, row: int) -> T:
        item: T = self._decode(self._items[row])
        return item

    def __setitem__(self, row: int, item: T) -> None:
        self._items[row] = self._encode(item)

    def __iter__(self) -> Iterator[T]:
        return map(self._decode, self._items)

    def extend(self, items: Iterable[T]) -> None:
        packed = list(map(self._encode, items))
        self._items += packed
        self.nbytes += sum(map(len, packed))


class Codes(dict[Any, int]):
    """Numbers each key in order of first sight."""

    def __missing__(self, key: Any) -> int:
        self[key] = len(self)
        return len(self) - 1


def _merged(old: NDArray[np.uint64], new: NDArray[np.uint64]) -> NDArray[np.uint64]:
    return np.insert(old, old.searchsorted(new), new) if len(old) else new
