"""Reading what `encode` wrote, for many messages at a time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hgmem.errors import StoreError
from hgmem.recall.index.arrays import Column, Rows, lengths
from hgmem.recall.index.encoding import HEADER, PART, POSTING, SKETCH_BYTES, VERSION, Floats

DAMAGED = "This memory's search index is damaged or from a newer hgmem. Upgrade, or run `hgmem rebuild`."


class Details(NamedTuple):
    """The parts of some messages, in order, and the words of those parts, in order."""

    owners: Rows
    """Each part's message, by its place in the list."""
    vectors: Floats
    moods: NDArray[np.uint8]
    sizes: Rows
    """How many of the sketches each part has."""
    sketches: NDArray[np.uint8]


class Blobs:
    """Every message's `Node.index`, end to end."""

    def __init__(self, dimension: int) -> None:
        self._dimension = dimension
        self._bytes, self._headers = Column(np.uint8), Column(HEADER)
        self._cuts = Column(np.intp, 6)
        """Where a blob's header, postings, vectors, parts and sketches begin, and where it ends."""

    @property
    def headers(self) -> NDArray[Any]:
        return self._headers.values

    @property
    def nbytes(self) -> int:
        return self._bytes.values.nbytes

    def __getitem__(self, row: int) -> bytes:
        return self._joined(*self._cuts.values[[row]][:, [0, 5]].T)

    def extend(self, blobs: Sequence[bytes]) -> None:
        head, sizes = HEADER.itemsize, np.array([len(blob) for blob in blobs])
        headers = np.frombuffer(b"".join([blob[:head].ljust(head, b"\0") for blob in blobs]), HEADER)
        terms, parts = headers["terms"].astype(np.intp), headers["parts"].astype(np.intp)
        starts = len(self._bytes.values) + np.cumsum(sizes) - sizes
        sections = [
            starts,
            np.full_like(sizes, head),
            POSTING.itemsize * terms,
            self._dimension * parts,
            PART.itemsize * parts,
        ]
        cuts = np.column_stack([*np.cumsum(sections, axis=0), starts + sizes])
        sketches = cuts[:, 5] - cuts[:, 4]
        if not ((headers["version"] == VERSION) & (parts > 0) & (sketches >= 0) & (sketches % SKETCH_BYTES == 0)).all():
            raise StoreError(DAMAGED)
        self._bytes.extend(np.frombuffer(b"".join(blobs), np.uint8), sizes.sum())
        self._headers.extend(headers, len(blobs))
        self._cuts.extend(cuts, len(blobs))

    def postings(self, rows: Rows) -> tuple[Rows, NDArray[np.void]]:
        """The terms of some messages, each with its message's place in the list."""
        cuts = self._cuts.values[rows]
        owners = np.repeat(np.arange(len(rows)), self.headers["terms"][rows])
        return owners, np.frombuffer(self._joined(cuts[:, 1], cuts[:, 2]), POSTING)

    def vectors(self, rows: Rows, counts: NDArray[Any]) -> NDArray[np.int8]:
        """The vectors of the first so many parts of each message."""
        starts = self._cuts.values[rows, 2]
        joined = self._joined(starts, starts + self._dimension * counts.astype(np.intp))
        return np.frombuffer(joined, np.int8).reshape(-1, self._dimension)

    def details(self, rows: Rows) -> Details:
        cuts, counts = self._cuts.values[rows], self.headers["parts"][rows]
        vectors = self.vectors(rows, counts).astype(np.float32)
        table = np.frombuffer(self._joined(cuts[:, 3], cuts[:, 4]), PART)
        return Details(
            owners=np.repeat(np.arange(len(rows)), counts),
            vectors=np.divide(vectors, lengths(vectors)[:, None], out=vectors),
            moods=table["mood"],
            sizes=table["words"].astype(np.intp),
            sketches=np.frombuffer(self._joined(cuts[:, 4], cuts[:, 5]), np.uint8).reshape(-1, SKETCH_BYTES),
        )

    def _joined(self, starts: Rows, stops: Rows) -> bytes:
        data = self._bytes.values.data
        return b"".join([data[start:stop] for start, stop in zip(starts.tolist(), stops.tolist(), strict=True)])
