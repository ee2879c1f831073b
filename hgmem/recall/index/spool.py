"""The large columns of an index, which grow in working files so that building one takes little memory."""

from __future__ import annotations

import contextlib
import mmap
import weakref
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import IO, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hgmem.recall.index.arrays import Column

Room = Callable[[], IO[bytes]]
"""Opens an empty file that vanishes when it is closed. It may raise `OSError`."""

_MOST_IN_MEMORY = 8 << 20
_CHUNK = 1 << 20
_room: ContextVar[Room | None] = ContextVar("room", default=None)


@contextlib.contextmanager
def spooling(room: Room | None) -> Iterator[None]:
    """Meanwhile, a large `Spool` that outgrows its place moves to a file."""
    token = _room.set(room)
    try:
        yield
    finally:
        _room.reset(token)


class Spool(Column):
    """A column whose rows never change. With no file to be had, or a full disk, it grows in memory.

    Its file is written and not mapped for writing, since a full disk would then kill the process.
    """

    _file: IO[bytes] | None = None

    def extend(self, rows: ArrayLike, count: int) -> None:
        room = _room.get()
        if self._file or (room and self.values.nbytes > _MOST_IN_MEMORY and count > self.spare):
            with contextlib.suppress(OSError):
                if self._file is None and room:
                    self._move_to(room())
                self._append(np.broadcast_to(np.asarray(rows, self.values.dtype), (count, *self.values.shape[1:])))
                return
            self.replace(np.array(self.values))
        super().extend(rows, count)

    def replace(self, values: NDArray[Any]) -> None:
        if self._file:
            self._close()
            self._file = None
        super().replace(values)

    def chunks(self) -> Iterator[bytes | memoryview]:
        if self._file is None:
            yield from super().chunks()
            return
        for start in range(0, size := self.values.nbytes, _CHUNK):  # the mapping would keep each page that was read
            self._file.seek(start)
            yield self._file.read(min(_CHUNK, size - start))

    def _move_to(self, file: IO[bytes]) -> None:
        held = list(self.chunks())
        self._file, self._close = file, weakref.finalize(self, _discard, file)
        file.writelines(held)

    def _append(self, rows: NDArray[Any]) -> None:
        assert self._file
        self._file.seek(self.values.nbytes)
        self._file.write(rows.tobytes())
        self._file.flush()
        mapped, used = mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ), len(self) + len(rows)
        self.map(np.ndarray((used, *rows.shape[1:]), rows.dtype, mapped), used)


def _discard(file: IO[bytes]) -> None:
    with contextlib.suppress(OSError):  # it tries again to write what did not fit
        file.close()
