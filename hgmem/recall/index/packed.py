"""Strings, records and other values of no fixed size, in columns."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, Generic, TypeVar

import numpy as np
from msgspec import msgpack

from hgmem.recall.index.arrays import Column, Rows, Table
from hgmem.recall.index.spool import Spool

T = TypeVar("T")


class Packed(Table, Generic[T]):
    """A list that keeps its items serialised."""

    def __init__(self, type_: Any) -> None:
        self._bytes, self._starts, self._stops = Spool(np.uint8), Column(np.int64), Column(np.int64)
        self._encode, self._decode = msgpack.Encoder().encode, msgpack.Decoder(type_).decode

    def __len__(self) -> int:
        return len(self._starts)

    def __getitem__(self, row: int) -> T:
        item: T = self._decode(self._bytes.view[self._starts.view[row] : self._stops.view[row]])
        return item

    def __setitem__(self, row: int, item: T) -> None:
        packed, used = self._encode(item), len(self._bytes)
        self._bytes.extend(np.frombuffer(packed, np.uint8), len(packed))
        self._starts.values[row], self._stops.values[row] = used, len(self._bytes)

    def __iter__(self) -> Iterator[T]:
        return map(self._decode, self._slices(slice(None)))

    def take(self, rows: Rows | slice) -> list[T]:
        return list(map(self._decode, self._slices(rows)))

    def extend(self, items: Iterable[T]) -> None:
        packed = list(map(self._encode, items))
        sizes, joined = np.fromiter(map(len, packed), np.int64), b"".join(packed)
        stops = len(self._bytes) + sizes.cumsum()
        self._bytes.extend(np.frombuffer(joined, np.uint8), len(joined))
        self._starts.extend(stops - sizes, len(sizes))
        self._stops.extend(stops, len(sizes))

    def settle(self) -> None:
        """Give back the space of replaced items, once it is a third of the whole."""
        sizes = self._stops.values - self._starts.values
        if 3 * sizes.sum() < 2 * len(self._bytes):
            self._bytes.replace(np.frombuffer(bytearray().join(self._slices(slice(None))), np.uint8))
            self._stops.replace(sizes.cumsum())
            self._starts.replace(self._stops.values - sizes)

    def _slices(self, rows: Rows | slice) -> Iterator[memoryview]:
        data = self._bytes.view
        bounds = zip(self._starts.values[rows].tolist(), self._stops.values[rows].tolist(), strict=True)
        return (data[start:stop] for start, stop in bounds)
