"""One user's messages, as columns."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hgmem.errors import StoreError
from hgmem.graph import Link, Node
from hgmem.recall.arrays import Codes, Column, Postings, Rows, Vectors, lengths
from hgmem.recall.encoding import HEADER, PART, POSTING, SKETCH_BYTES, VERSION, Floats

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


class Details(NamedTuple):
    """The parts of some messages, in order, and the words of those parts, in order."""

    owners: Rows
    """Each part's message, by its place in the list."""
    vectors: Floats
    moods: NDArray[np.uint8]
    sizes: Rows
    """How many of the sketches each part has."""
    sketches: NDArray[np.uint8]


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
        rows = np.fromiter(self._unlinked, np.intp)
        previous = np.array([self.row.get(id_, NOBODY) for id_ in self._unlinked.values()], np.intp)
        known = previous != NOBODY
        self.before[rows[known]], self.after[previous[known]] = previous[known], rows[known]
        self._unlinked = {row: self._unlinked[row] for row in rows[~known].tolist()}

    def details(self, rows: Rows) -> Details:
        """The parts and words of some messages."""
        headers = self._headers.values[rows]
        counts = headers["parts"].astype(np.intp)
        starts = HEADER.itemsize + POSTING.itemsize * headers["terms"].astype(np.intp)
        cuts = np.column_stack(
            [rows, starts, starts + self.dimension * counts, starts + (self.dimension + PART.itemsize) * counts]
        ).tolist()
        blobs = self._blobs
        table = np.frombuffer(b"".join([blobs[row][start:stop] for row, _, start, stop in cuts]), PART)
        vectors = self._stacked([blobs[row][start:stop] for row, start, stop, _ in cuts]).astype(np.float32)
        return Details(
            owners=np.repeat(np.arange(len(rows)), counts),
            vectors=np.divide(vectors, lengths(vectors)[:, None], out=vectors),
            moods=table["mood"],
            sizes=table["words"].astype(np.intp),
            sketches=np.frombuffer(b"".join([blobs[row][start:] for row, _, _, start in cuts]), np.uint8).reshape(
                -1, SKETCH_BYTES
            ),
        )

    def rarity(self, rows: Rows) -> NDArray[np.float64]:
        """For each message, the mean over its terms of the log of how many messages hold them."""
        counts = self["terms"][rows].astype(np.intp)
        stops = (HEADER.itemsize + POSTING.itemsize * counts).tolist()
        held = b"".join(
            [self._blobs[row][HEADER.itemsize : stop] for row, stop in zip(rows.tolist(), stops, strict=True)]
        )
        terms, where = np.unique(np.frombuffer(held, POSTING)["term"] >> 4, return_inverse=True)
        rarity = 1 - np.log(self.postings.count(terms)) / np.log(len(self) + 20)
        return np.bincount(np.repeat(np.arange(len(rows)), counts), rarity[where], len(rows)) / (counts + 2)

    def best(self, scores: NDArray[Any], count: int) -> Rows:
        """The rows with the highest finite scores, best first. Ties go to the later message, then by content."""
        floor = np.partition(scores, -count)[-count] if count < len(scores) else -np.inf
        rows = np.flatnonzero((scores >= floor) & (scores > -np.inf))
        return rows[self.order(rows, scores[rows])[:count]]

    def order(self, rows: Rows, scores: NDArray[Any]) -> Rows:
        """The permutation that puts these rows best first."""
        return np.lexsort((self["digest"][rows], -self["position"][rows], -self["at"][rows], -scores))

    def _stacked(self, vectors: list[bytes]) -> NDArray[np.int8]:
        return np.frombuffer(b"".join(vectors), np.int8).reshape(-1, self.dimension)

    def _append(self, nodes: Sequence[Node]) -> None:
        if not nodes:
            return
        first, count, blobs = len(self), len(nodes), [node.index for node in nodes]
        if not first:
            self.dimension = len(nodes[0].vector) // 2
            self.vectors, self.parts = Vectors(self.dimension), Vectors(self.dimension)
        head, vectors = HEADER.itemsize, b"".join([node.vector for node in nodes])
        headers = np.frombuffer(b"".join([blob[:head].ljust(head, b"\0") for blob in blobs]), HEADER)
        least = (
            head
            + POSTING.itemsize * headers["terms"].astype(int)
            + (self.dimension + PART.itemsize) * headers["parts"].astype(int)
        )
        spare = np.fromiter(map(len, blobs), int, count) - least
        sound = (headers["version"] == VERSION) & (headers["parts"] > 0) & (spare >= 0) & (spare % SKETCH_BYTES == 0)
        if not sound.all() or len(vectors) != 2 * self.dimension * count:
            raise StoreError(
                "This memory's search index is damaged or from a newer hgmem. Upgrade, or run `hgmem rebuild`."
            )
        rows, stops = np.arange(first, first + count), (head + POSTING.itemsize * headers["terms"]).tolist()
        postings = b"".join([blob[head:stop] for blob, stop in zip(blobs, stops, strict=True)])
        self.postings.extend(np.repeat(rows, headers["terms"]), np.frombuffer(postings, POSTING))
        self.vectors.extend(np.frombuffer(vectors, "<f2").reshape(count, -1))

        scanned = [(i, count_) for i, count_ in enumerate(headers["scanned"].tolist()) if count_]
        self.parts.extend(self._stacked([blobs[i][stops[i] : stops[i] + self.dimension * n] for i, n in scanned]))
        owners = np.repeat(np.arange(count), headers["scanned"])
        self._part_rows.extend(first + owners, len(owners))
        self._part_wishes.extend(
            np.arange(len(owners)) - owners.searchsorted(owners) < headers["wishes"][owners], len(owners)
        )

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
        """The hot loop of a cold start."""
        rows, props = [self.row[node.id] for node in nodes], [node.props for node in nodes]
        speakers = [self.speakers[one.get("speaker", "")] for one in props]
        episodes: list[int | str] = list(rows)  # a message with no episode is its own
        mentioning, unlinked, said = self.mentioning, self._unlinked, []
        for i, (row, node) in enumerate(zip(rows, nodes, strict=True)):
            if self.props[row]:
                self._unlink(row, node)
            self.props[row], self.links[row] = node.props, node.links
            for type_, other, _ in node.links:
                if type_ == "MENTIONS":
                    mentioning[other].add(row)
                elif type_ == "SAID":
                    said.append((other, speakers[i]))
                elif type_ == "NEXT":
                    unlinked[row] = other
                elif type_ == "PART_OF":
                    episodes[i] = other
        self.voices.update(said)
        at = np.array([one["at"].timestamp() if "at" in one else np.nan for one in props])
        day = (at + 60 * np.array([one.get("utc_offset", 0) for one in props])) // 86400 + _EPOCH_DAY
        position = np.array([one.get("position", 0) for one in props])
        conversation = np.array([self.conversations[one.get("conversation", "")] for one in props])
        sittings = conversation << 32 | np.where(np.isnan(day), 2**31 + position // 32, day).astype(int)
        columns = {
            "at": at,
            "day": day,
            "position": position,
            "assistant": [one.get("role") == "assistant" for one in props],
            "speaker": speakers,
            "conversation": conversation,
            "sitting": list(map(self.sittings.__getitem__, sittings.tolist())),
            "episode": list(map(self.episodes.__getitem__, episodes)),
        }
        where = np.array(rows)
        for name, values in columns.items():
            self[name][where] = values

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
