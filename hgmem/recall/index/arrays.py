"""Arrays that grow as messages arrive. All of an index is made of them, so that it can be saved and mapped."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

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

    @property
    def spare(self) -> int:
        """How many more rows fit before it must move."""
        return len(self._buffer) - len(self.values)

    def chunks(self) -> Iterator[bytes | memoryview]:
        """Its bytes."""
        yield self.values.reshape(-1).view(np.uint8).data

    def extend(self, rows: ArrayLike, count: int) -> None:
        """Append `count` rows, broadcasting `rows` over them."""
        used = len(self.values)
        if count > self.spare:
            self.replace(self._moved(3 * (used + count)))
        self._use(used + count)
        self.values[used:] = rows

    def replace(self, values: NDArray[Any]) -> None:
        self._buffer, self._mapped = values, False
        self._use(len(values))

    def map(self, buffer: NDArray[Any], used: int) -> None:
        """Go on in part of a mapped file."""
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


class Codes(dict[Any, int]):
    """Numbers each key in order of first sight."""

    def __missing__(self, key: Any) -> int:
        self[key] = len(self)
        return len(self) - 1


def runs(starts: NDArray[Any], counts: NDArray[Any]) -> Rows:
    """The ranges with these starts and lengths, one after another."""
    counts = counts.astype(np.intp)
    return np.asarray(np.repeat(starts - counts.cumsum() + counts, counts) + np.arange(counts.sum()))
