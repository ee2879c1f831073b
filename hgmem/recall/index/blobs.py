"""Reading what `encode` wrote, for many messages at a time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hgmem.errors import StoreError
from hgmem.recall.index.arrays import Rows
from hgmem.recall.index.encoding import HEADER, PART, POSTING, SKETCH_BYTES, VERSION, Floats, unpacked
from hgmem.recall.index.vectors import lengths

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
    starts: Rows
    """Each part's character offsets in its message."""
    stops: Rows


class Blobs:
    """The `Node.index` of some messages, given with their own vectors."""

    def __init__(self, blobs: Sequence[bytes], wholes: NDArray[np.int8]) -> None:
        self._blobs, self._wholes, self._width = blobs, wholes, (wholes.shape[1] + 1) // 2
        head, sizes = HEADER.itemsize, np.array([len(blob) for blob in blobs], np.intp)
        self.headers = np.frombuffer(b"".join([blob[:head].ljust(head, b"\0") for blob in blobs]), HEADER)
        terms, parts = self.headers["terms"].astype(np.intp), self.headers["parts"].astype(np.intp)
        sections = [POSTING.itemsize * terms, self._width * parts * (parts > 1), PART.itemsize * parts]
        self._cuts = [*np.cumsum([np.full_like(sizes, head), *sections], axis=0), sizes]
        """Where each blob's postings, vectors, parts and sketches begin, and where it ends."""
        sketches = sizes - self._cuts[3]
        sound = (self.headers["version"] == VERSION) & (parts > 0) & (self.headers["scanned"] <= parts)
        if not (sound & (sketches >= 0) & (sketches % SKETCH_BYTES == 0)).all():
            raise StoreError(DAMAGED)

    def postings(self) -> tuple[Rows, NDArray[np.void]]:
        """Their terms, each with its message's place in the list."""
        return self._owners("terms"), np.frombuffer(self._joined(*self._cuts[:2]), POSTING)

    def vectors(self, counted_by: str) -> NDArray[np.int8]:
        """The vectors of each message's `parts`, or of those that are `scanned`."""
        several, owners, starts = self.headers["parts"] > 1, self._owners(counted_by), self._cuts[1]
        stored = self._joined(starts, starts + self._width * several * self.headers[counted_by].astype(np.intp))
        vectors = self._wholes[owners]
        vectors[several[owners]] = unpacked(np.frombuffer(stored, np.uint8).reshape(-1, self._width), vectors.shape[1])
        return vectors

    def details(self) -> Details:
        vectors = self.vectors("parts").astype(np.float32)
        table = np.frombuffer(self._joined(*self._cuts[2:4]), PART)
        return Details(
            owners=self._owners("parts"),
            vectors=np.divide(vectors, lengths(vectors)[:, None], out=vectors),
            moods=table["mood"],
            sizes=table["words"].astype(np.intp),
            sketches=np.frombuffer(self._joined(*self._cuts[3:]), np.uint8).reshape(-1, SKETCH_BYTES),
            starts=table["start"].astype(np.intp),
            stops=table["stop"].astype(np.intp),
        )

    def _owners(self, counted_by: str) -> Rows:
        return np.repeat(np.arange(len(self._blobs)), self.headers[counted_by])

    def _joined(self, starts: NDArray[Any], stops: NDArray[Any]) -> bytes:
        cuts = zip(self._blobs, starts.tolist(), stops.tolist(), strict=True)
        return b"".join([blob[start:stop] for blob, start, stop in cuts])
