"""Arrays that grow as messages arrive. All of an index is made of them, so that it can be saved and mapped."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, Generic, TypeVar

import numpy as np
from msgspec import msgpack
from numpy.typing import ArrayLike, DTypeLike, NDArray

T = TypeVar("T")
Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]


class Column:
    """An array with room to grow at its end. The room takes no memory until it is written to."""

    def __init__(self, dtype: DTypeLike, *shape: int) -> None:
        self.values: NDArray[Any]
        self.view: memoryview
        """The same as `values`, and quicker to read one at a time."""
        self.replace(np.empty((0, *shape), dtype))

    def __len__(self) -> int:
        return len(self.values)

    @property
    def nbytes(self) -> int:
        """Nothing for a mapped file, whose pages the system takes back as it needs them."""
        return 0 if self._mapped else self.values.nbytes

    def extend(self, rows: ArrayLike, count: int) -> None:
        """Append `count` rows, broadcasting `rows` over them."""
        used = len(self.values)
        if used + count > len(self._buffer):
            self.replace(self._moved(3 * (used + count)))
        self._use(used + count)
        self.values[used:] = rows

    def replace(self, values: NDArray[Any]) -> None:
        self._buffer, self._mapped = values, False
        self._use(len(values))

    def map(self, buffer: NDArray[Any], used: int) -> None:
        """Go on in part of a file that is mapped copy-on-write."""
        self._buffer, self._mapped = buffer, True
        self._use(used)

    def _use(self, count: int) -> None:
        self.values = self._buffer[:count]
        self.view = self.values.data

    def _moved(self, size: int) -> NDArray[Any]:
        buffer = np.empty((size, *self.values.shape[1:]), self.values.dtype)
        buffer[: len(self.values)] = self.values
        return buffer


class Table:
    """Columns and other tables, held as attributes. Once settled, they are all its state."""

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for _, part in self._parts())

    def settle(self) -> None:
        """Move what was added lately into the columns. It takes time in proportion to the whole."""
        for _, part in self._parts():
            if isinstance(part, Table):
                part.settle()

    def columns(self) -> Iterator[tuple[str, Column]]:
        for name, part in self._parts():
            if isinstance(part, Column):
                yield name, part
            else:
                yield from ((f"{name}.{inner}", column) for inner, column in part.columns())

    def _parts(self) -> Iterator[tuple[str, Column | Table]]:
        for name, held in vars(self).items():
            if isinstance(held, Column | Table):
                yield name, held
            elif isinstance(held, Columns):
                yield from ((f"{name}.{key}", column) for key, column in held.items())


class Columns(dict[Any, Column]):
    """Columns of a table that go by a name or a number."""


class Packed(Table, Generic[T]):
    """A list that keeps its items serialised."""

    def __init__(self, type_: Any) -> None:
        self._bytes, self._starts, self._stops = Column(np.uint8), Column(np.int64), Column(np.int64)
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


class Codes(dict[Any, int]):
    """Numbers each key in order of first sight."""

    def __missing__(self, key: Any) -> int:
        self[key] = len(self)
        return len(self) - 1


def runs(starts: NDArray[Any], counts: NDArray[Any]) -> Rows:
    """The ranges with these starts and lengths, one after another."""
    counts = counts.astype(np.intp)
    return np.asarray(np.repeat(starts - counts.cumsum() + counts, counts) + np.arange(counts.sum()))
