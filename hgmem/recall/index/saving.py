"""An index's columns in one file, to be mapped copy-on-write. A file is never changed once it is written.

It holds a preamble, each column with a hole after it to grow into, and a manifest.
"""

from __future__ import annotations

import mmap
import os
import struct
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import BinaryIO

import msgspec
import numpy as np
import xxhash

from hgmem.recall.index.arrays import Column
from hgmem.text import words

_PREAMBLE = struct.Struct("<QQQ")  # the layout, where the manifest starts, and its checksum
_ALIGNMENT = 64
_ALWAYS_CHECKED = 32 << 20
_CHUNK = 1 << 20


class Unusable(Exception):
    """The file is damaged, or was written by another version."""


@dataclass(frozen=True)
class _Extent:
    offset: int
    used: int
    room: int
    nbytes: int


@dataclass(frozen=True)
class _Manifest:
    note: bytes
    extents: dict[str, _Extent]
    checksum: int
    sealed: int
    """The modification time that the file was given, in seconds."""


def write(file: BinaryIO, note: bytes, columns: Mapping[str, Column]) -> None:
    """Fill a new file with the columns and a note of the caller's, and flush it to the disk."""
    extents, checksum, offset = {}, xxhash.xxh3_64(), _ALIGNMENT
    for name, column in columns.items():
        values = column.values
        width = values.itemsize * int(np.prod(values.shape[1:]))
        extents[name] = _Extent(offset, len(values), len(values) * 17 // 16 + 1024, values.nbytes)
        file.seek(offset)
        for data in column.chunks():
            file.write(data)
            checksum.update(data)
        offset += -(-extents[name].room * width // _ALIGNMENT) * _ALIGNMENT
    sealed = int(os.fstat(file.fileno()).st_mtime) // 2 * 2 - 2  # in the past, so that any later write changes it
    manifest = msgspec.msgpack.encode(_Manifest(note, extents, checksum.intdigest(), sealed))
    file.seek(offset)
    file.write(manifest)
    file.seek(0)
    file.write(_PREAMBLE.pack(_layout(), offset, xxhash.xxh3_64_intdigest(manifest)))
    file.flush()
    os.fsync(file.fileno())
    os.utime(file.name, (sealed, sealed))


class Saved:
    """An open file whose manifest is sound."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._status = file, os.fstat(file.fileno())
        layout, offset, checksum = _PREAMBLE.unpack(file.read(_PREAMBLE.size).ljust(_PREAMBLE.size))
        if layout != _layout() or not 0 < self._status.st_size - offset < 64 * _CHUNK:
            raise Unusable
        file.seek(offset)
        if xxhash.xxh3_64_intdigest(manifest := file.read()) != checksum:
            raise Unusable
        self._manifest = msgspec.msgpack.decode(manifest, type=_Manifest)
        self.note = self._manifest.note

    def check(self) -> None:
        """Compare the columns with their checksum, unless the file is large and has not been written to since."""
        if self._status.st_size > _ALWAYS_CHECKED and self._status.st_mtime_ns == self._manifest.sealed * 10**9:
            return
        checksum = xxhash.xxh3_64()
        for extent in self._manifest.extents.values():
            self._file.seek(extent.offset)
            for done in range(0, extent.nbytes, _CHUNK):
                checksum.update(self._file.read(min(_CHUNK, extent.nbytes - done)))
        if checksum.intdigest() != self._manifest.checksum:
            raise Unusable

    def map(self, columns: Mapping[str, Column]) -> None:
        """Point empty columns at the saved ones."""
        mapped = mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_COPY)
        for name, column in columns.items():
            extent, like = self._manifest.extents[name], column.values
            column.map(np.ndarray((extent.room, *like.shape[1:]), like.dtype, mapped, extent.offset), extent.used)


@cache
def _layout() -> int:
    """A hash of the code that fills the columns, so that no change to it can meet a file made without it."""
    sources = [*sorted(Path(__file__).parent.glob("*.py")), Path(words.__file__)]
    return xxhash.xxh3_64_intdigest(b"".join(path.read_bytes() for path in sources))
