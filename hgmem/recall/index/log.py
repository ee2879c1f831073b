"""One user's messages, as columns."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hgmem.errors import StoreError
from hgmem.filters import Where
from hgmem.graph import Link, Node
from hgmem.recall.index.arrays import Codes, Column, Packed, Postings, Rows, Vectors
from hgmem.recall.index.blobs import DAMAGED, Blobs, Details
from hgmem.recall.index.encoding import HEADER
from hgmem.recall.index.upgrading import upgrade

NOBODY = -1
_EPOCH_DAY = date(1970, 1, 1).toordinal()
_BATCH = 1000  # few enough nodes to stay in the processor's cache
_PLACE = np.dtype(
    [
        ("at", "f8"),  # NaN without a time
        ("expires", "f8"),  # infinite if it never does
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
        self.props: Packed[Mapping[str, Any]] = Packed(dict)
        self.links: Packed[tuple[Link, ...]] = Packed(tuple[Link, ...])
        self.speakers, self.conversations, self.sittings, self.episodes = Codes(), Codes(), Codes(), Codes()
        self.mentioning: defaultdict[str, set[int]] = defaultdict(set)
        self.voices: Counter[tuple[str, int]] = Counter()
        """How many messages each entity said under each speaker's name."""
        self.postings = Postings()
        self.dimension = 0
        self.vectors = self.parts = Vectors(0)
        self.blobs, self._entries, self._headers = self, list[bytes](), Column(HEADER)
        self._places = {name: Column(_PLACE[name]) for name in _PLACE.names or ()}
        self._before, self._after = Column(np.intp), Column(np.intp)
        self._part_rows, self._part_wishes = Column(np.intp), Column(np.bool_)
        self._unlinked: dict[int, str] = {}
        self._first_expiry = np.inf
        self._matching = lru_cache(16)(lambda where: np.fromiter(map(where.matches, self.props), bool, len(self)))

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
        held = (self.props, self.links, self.vectors, self.parts, self.postings)
        return 2000 * len(self) + sum(one.nbytes for one in held)

    def put(self, nodes: Iterable[Node]) -> None:
        """Take in new messages, and new links or positions of known ones."""
        stream = map(upgrade, nodes)
        while batch := list({node.id: node for node in islice(stream, _BATCH)}.values()):
            for node in batch:
                if node.id in self.row:
                    self._replace(self.row[node.id], node)
            self._append([node for node in batch if node.id not in self.row])
            self._place(batch)
        self.postings.sort()
        self._matching.cache_clear()
        rows = np.fromiter(self._unlinked, np.intp)
        previous = np.array([self.row.get(id_, NOBODY) for id_ in self._unlinked.values()], np.intp)
        known = previous != NOBODY
        self.before[rows[known]], self.after[previous[known]] = previous[known], rows[known]
        self._unlinked = {row: self._unlinked[row] for row in rows[~known].tolist()}

    def details(self, rows: Rows) -> Details:
        return self._blobs(rows).details()

    def _blobs(self, rows: Rows) -> Blobs:
        return Blobs([self._entries[row] for row in rows.tolist()], self.vectors._rows.values[rows])

    def passing(self, where: Where | None, now: datetime) -> NDArray[np.bool_] | None:
        """The messages that pass a filter and have not expired, or None if there is neither to heed."""
        if where is None and now.timestamp() < self._first_expiry:
            return None
        live: NDArray[np.bool_] = self["expires"] > now.timestamp()
        return live if where is None else live & self._matching(where)

    def knows(self, first: int, last: int) -> bool:
        """Some message was said in these days, or names one of them."""
        return any(((days >= first) & (days <= last)).any() for days in (self["day"], self["days"][:, 0, 0]))

    def rarity(self, rows: Rows) -> NDArray[np.float64]:
        """From 0 to 1: how rare each message's terms are, on average."""
        owners, postings = self._blobs(rows).postings()
        terms, where = np.unique(postings["term"] >> 4, return_inverse=True)
        rarity = 1 - np.log(self.postings.count(terms)) / np.log(len(self) + 20)
        return np.asarray(np.bincount(owners, rarity[where], len(rows)) / (self["terms"][rows] + 2))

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
        first, count = len(self), len(nodes)
        if not first:
            self.dimension = len(nodes[0].vector) // 2
            self.vectors, self.parts = Vectors(self.dimension), Vectors(self.dimension)
        vectors, rows = b"".join([node.vector for node in nodes]), np.arange(first, first + count)
        if not vectors or len(vectors) != 2 * self.dimension * count:
            raise StoreError(DAMAGED)
        self.vectors.extend(np.frombuffer(vectors, "<f2").reshape(count, -1))
        self._entries += [node.index for node in nodes]
        self._headers.extend(self._blobs(rows).headers, count)
        owners, postings = self._blobs(rows).postings()
        self.postings.extend(first + owners, postings)

        parted = rows[self["scanned"][rows] > 0]
        self.parts.extend(self._blobs(parted).vectors("scanned"))
        owners = np.repeat(parted, self["scanned"][parted])
        self._part_rows.extend(owners, len(owners))
        self._part_wishes.extend(
            np.arange(len(owners)) - owners.searchsorted(owners) < self["wishes"][owners], len(owners)
        )

        for column in (*self._places.values(), self._before, self._after):
            column.extend(NOBODY, count)
        self.ids += [node.id for node in nodes]
        self.row.update(zip(self.ids[first:], rows.tolist(), strict=True))
        self.props.extend(node.props for node in nodes)
        self.links.extend(node.links for node in nodes)

    def _place(self, nodes: Sequence[Node]) -> None:
        """The hot loop of a cold start."""
        rows, props = [self.row[node.id] for node in nodes], [node.props for node in nodes]
        speakers = [self.speakers[one.get("speaker", "")] for one in props]
        episodes: list[int | str] = list(rows)  # a message with no episode is its own
        mentioning, unlinked, said = self.mentioning, self._unlinked, []
        for i, (row, node) in enumerate(zip(rows, nodes, strict=True)):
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
            "expires": [one["expires_at"].timestamp() if "expires_at" in one else np.inf for one in props],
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
        self._first_expiry = min(self._first_expiry, self["expires"][where].min())

    def _replace(self, row: int, replacement: Node) -> None:
        if replacement.index != self._entries[row]:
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
        self.props[row], self.links[row] = replacement.props, replacement.links
