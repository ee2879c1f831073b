"""One user's messages, as columns."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hgmem.errors import StoreError
from hgmem.graph import Link, Node
from hgmem.recall.arrays import Codes, Column, Postings, Rows, Vectors
from hgmem.recall.encoding import HEADER, POSTING, VERSION

NOBODY = -1
_EPOCH_DAY = date(1970, 1, 1).toordinal()
_BATCH = 20_000
_PLACE = np.dtype(
    [
        ("at", "f8"),  # NaN without a time
        ("day", "f8"),  # the local date's ordinal
        ("position", "i4"),
        ("assistant", "?"),
        ("speaker", "i4"),
        ("conversation", "i4"),
        ("sitting", "i4"),  # one conversation on one day
        ("episode", "i4"),
    ]
)


class Changed(Exception):
    """A message is no longer what was indexed, so the index must be built again."""


class Log:
    """Rows are in order of arrival, which differs between stores. No result may depend on it."""

    def __init__(self) -> None:
        self.ids: list[str] = []
        self.row: dict[str, int] = {}
        self.props: list[Mapping[str, Any]] = []
        self.links: list[tuple[Link, ...]] = []
        self.speakers, self.conversations, self.sittings, self.episodes = Codes(), Codes(), Codes(), Codes()
        self.mentioning: defaultdict[str, set[int]] = defaultdict(set)
        self.voices: Counter[tuple[str, int]] = Counter()
        """How many messages each entity said under each speaker's name."""
        self.postings = Postings()
        self.dimension = 0
        self.vectors = self.parts = Vectors(0)
        self._blobs: list[bytes] = []
        self._bytes = 0
        self._headers = Column(HEADER)
        self._places = {name: Column(_PLACE[name]) for name in _PLACE.names or ()}
        self._before, self._after = Column(np.intp), Column(np.intp)
        self._part_rows, self._part_wishes = Column(np.intp), Column(np.bool_)
        self._unlinked: dict[int, str] = {}

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, column: str) -> NDArray[Any]:
        """A column of `HEADER` or of the message's place."""
        return self._places[column].values if column in self._places else self._headers.values[column]

    @property
    def before(self) -> Rows:
        """Each row's previous message, or `NOBODY`."""
        return self._before.values

    @property
    def after(self) -> Rows:
        return self._after.values

    @property
    def part_rows(self) -> Rows:
        """The message that each of `parts` belongs to."""
        return self._part_rows.values

    @property
    def part_wishes(self) -> NDArray[np.bool_]:
        """Whether each of `parts` states a preference."""
        return self._part_wishes.values

    @property
    def nbytes(self) -> int:
        return self._bytes + self.vectors.nbytes + self.parts.nbytes + self.postings.nbytes

    def put(self, nodes: Iterable[Node]) -> None:
        """Take in new messages, and new links or positions of known ones."""
        stream = iter(nodes)
        while batch := list({node.id: node for node in islice(stream, _BATCH)}.values()):
            self._append([node for node in batch if node.id not in self.row])
            self._place(batch)
        for row, previous in list(self._unlinked.items()):
            if previous in self.row:
                del self._unlinked[row]
                self.before[row], self.after[self.row[previous]] = self.row[previous], row

    def sketches(self, rows: Rows) -> list[bytes]:
        """The word sketches of each row."""
        headers = self._headers.values[rows]
        starts = HEADER.itemsize + POSTING.itemsize * headers["terms"] + 2 * self.dimension * headers["parts"].astype(int)
        return [self._blobs[row][start:] for row, start in zip(rows.tolist(), starts.tolist(), strict=True)]

    def best(self, scores: NDArray[Any], count: int) -> Rows:
        """The rows with the highest finite scores, best first. Ties go to the later message, then by content."""
        floor = np.partition(scores, -count)[-count] if count < len(scores) else -np.inf
        rows = np.flatnonzero((scores >= floor) & (scores > -np.inf))
        return rows[self.order(rows, scores[rows])[:count]]

    def order(self, rows: Rows, scores: NDArray[Any]) -> Rows:
        """The permutation that puts these rows best first."""
        return np.lexsort((self["digest"][rows], -self["position"][rows], -self["at"][rows], -scores))

    def _append(self, nodes: Sequence[Node]) -> None:
        if not nodes:
            return
        first, count, blobs = len(self), len(nodes), [node.index for node in nodes]
        if not first:
            self.dimension = len(nodes[0].vector) // 2
            self.vectors, self.parts = Vectors(self.dimension), Vectors(self.dimension)
        head, vectors = HEADER.itemsize, b"".join([node.vector for node in nodes])
        if {blob[:1] for blob in blobs} != {bytes([VERSION])} or len(vectors) != 2 * self.dimension * count:
            raise StoreError("This memory's search index is damaged or from a newer hgmem. Upgrade, or run `hgmem rebuild`.")
        headers = np.frombuffer(b"".join([blob[:head] for blob in blobs]), HEADER)
        rows, stops = np.arange(first, first + count), (head + POSTING.itemsize * headers["terms"]).tolist()
        postings = b"".join([blob[head:stop] for blob, stop in zip(blobs, stops, strict=True)])
        self.postings.extend(np.repeat(rows, headers["terms"]), np.frombuffer(postings, POSTING))
        self.vectors.extend(vectors)

        parted = [(i, int(headers["parts"][i])) for i in np.flatnonzero(headers["parts"]).tolist()]
        self.parts.extend(b"".join([blobs[i][stops[i] : stops[i] + 2 * self.dimension * n] for i, n in parted]))
        owners = np.repeat(np.arange(count), headers["parts"])
        self._part_rows.extend(first + owners, len(owners))
        self._part_wishes.extend(np.arange(len(owners)) - owners.searchsorted(owners) < headers["wishes"][owners], len(owners))

        self._headers.extend(headers, count)
        for column in (*self._places.values(), self._before, self._after):
            column.extend(NOBODY, count)
        self.ids += [node.id for node in nodes]
        self.row.update(zip(self.ids[first:], range(first, first + count), strict=True))
        self._blobs += blobs
        self.props += [{}] * count
        self.links += [()] * count
        self._bytes += sum(map(len, blobs)) + sum(len(node.props.get("text", "")) for node in nodes) + 2200 * count

    def _place(self, nodes: Sequence[Node]) -> None:
        rows, places = [self.row[node.id] for node in nodes], []
        for row, node in zip(rows, nodes, strict=True):
            if self.props[row]:
                self._unlink(row, node)
            props = self.props[row] = node.props
            self.links[row] = node.links
            speaker, episode = self.speakers[props.get("speaker", "")], ""
            for type_, other, _ in node.links:
                if type_ == "MENTIONS":
                    self.mentioning[other].add(row)
                elif type_ == "SAID":
                    self.voices[other, speaker] += 1
                elif type_ == "NEXT":
                    self._unlinked[row] = other
                elif type_ == "PART_OF":
                    episode = other
            conversation, position = self.conversations[props.get("conversation", "")], props.get("position", 0)
            if "at" in props:
                at = props["at"].timestamp()
                day = sitting = (at + 60 * props.get("utc_offset", 0)) // 86400 + _EPOCH_DAY
            else:
                at, day, sitting = np.nan, np.nan, -(position // 32)
            assistant, sitting = props.get("role") == "assistant", self.sittings[conversation, sitting]
            places.append((at, day, position, assistant, speaker, conversation, sitting, self.episodes[episode or row]))
        table, where = np.array(places, _PLACE), np.array(rows)
        for name, column in self._places.items():
            column.values[where] = table[name]

    def _unlink(self, row: int, replacement: Node) -> None:
        if replacement.index != self._blobs[row]:
            raise Changed
        for type_, other, _ in self.links[row]:
            if type_ == "MENTIONS":
                self.mentioning[other].discard(row)
            elif type_ == "SAID":
                self.voices[other, int(self["speaker"][row])] -= 1
        self._unlinked.pop(row, None)
        if (previous := self.before[row]) != NOBODY and self.after[previous] == row:
            self.after[previous] = NOBODY
        self.before[row] = NOBODY
