"""One user's messages as columns, and what a search reads of them. `intake` fills them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hgmem.filters import Where
from hgmem.graph import Link
from hgmem.recall.index.arrays import Column, Columns, Mask, Rows, Table, runs
from hgmem.recall.index.blobs import Blobs, Details
from hgmem.recall.index.encoding import HEADER, Floats, Values
from hgmem.recall.index.facets import Facets
from hgmem.recall.index.lookups import Multimap, Names, RowOf
from hgmem.recall.index.packed import Packed
from hgmem.recall.index.postings import Postings
from hgmem.recall.index.vectors import Vectors
from hgmem.text import language

NOBODY = -1
_FIXED_POINT = 1 << 20  # sums of whole numbers do not depend on their order
_PLACE = np.dtype(
    [
        ("at", "f8"),  # NaN without a time
        ("expires", "f8"),  # infinite if it never does
        ("day", "f4"),  # the local date's ordinal
        ("position", "i4"),
        ("assistant", "?"),
        ("speaker", "i4"),
        ("conversation", "i4"),
        ("facet", "i4"),
        ("sitting", "i4"),  # one conversation on one day
        ("episode", "i4"),
        ("before", "i4"),  # the previous message's row, or NOBODY
        ("after", "i4"),
        ("first_part", "i4"),  # where its scanned parts begin in `Log.parts`
        ("alive", "?"),
        ("personal", "?"),  # it states a preference or a constraint
    ]
)


@dataclass
class Totals:
    """What a log holds besides its columns."""

    dimension: int = 0
    count: int = 0
    first_expiry: float = np.inf
    speakers: dict[str, int] = field(default_factory=dict)
    voices: dict[tuple[str, int], int] = field(default_factory=dict)
    unlinked: dict[int, str] = field(default_factory=dict)
    """The rows whose previous message has not come yet, with its id."""


class Log(Table):
    """Rows are in order of arrival, which differs between stores. No result may depend on it.

    A deleted message leaves a dead row, which no look-up leads to.
    """

    def __init__(self, totals: Totals | None = None) -> None:
        self.totals = totals = totals or Totals()
        self.speakers = totals.speakers
        self.voices = totals.voices = Counter(totals.voices)
        """How many messages each entity said under each speaker's name."""
        self.ids: Packed[str] = Packed(str)
        self.props: Packed[Mapping[str, Any]] = Packed(dict)
        self.links: Packed[tuple[Link, ...]] = Packed(tuple[Link, ...])
        self.entries: Packed[bytes] = Packed(bytes)
        self.row, self.mentioning, self.postings = RowOf(), Multimap(), Postings()
        self.sittings, self.episodes, self.facets = Names(), Names(), Facets()
        self.fields = Columns(
            {name: Column(of[name].base, *of[name].shape) for of in (HEADER, _PLACE) for name in of.names or ()}
        )
        self.part_owners, self._languages, self._lengths = Column(np.int32), Column(np.int64), Column(np.int64, 2)
        self._languages.extend(0, 256)
        self._lengths.extend(0, 2)
        self.shape(totals.dimension)

    def __len__(self) -> int:
        """Dead rows included."""
        return len(self.ids)

    def __getitem__(self, column: str) -> NDArray[Any]:
        """A column of `HEADER` or of the message's place."""
        return self.fields[column].values

    @property
    def count(self) -> int:
        """How many messages there are."""
        return self.totals.count

    @property
    def dimension(self) -> int:
        return self.totals.dimension

    @property
    def before(self) -> Rows:
        """Each row's previous message, or `NOBODY`."""
        return self["before"]

    @property
    def after(self) -> Rows:
        return self["after"]

    @property
    def conversations(self) -> Names:
        return self.facets.conversations

    @property
    def part_rows(self) -> Rows:
        """The message that each of `parts` belongs to."""
        return self.part_owners.values

    @property
    def languages(self) -> list[str]:
        """Those that some message is in."""
        return [language.DETECTED[code] for code in np.flatnonzero(self._languages.values)]

    @property
    def centroid(self) -> Floats:
        """The mean of the messages' vectors."""
        return np.asarray(self._sum.values / _FIXED_POINT / max(self.count, 1), np.float32)

    @property
    def usual_lengths(self) -> Values:
        """Of a person's message, and of an assistant's."""
        messages, words = self._lengths.values.T
        return np.asarray((words + 10) / (messages + 1))

    def details(self, rows: Rows) -> Details:
        return self.blobs(rows).details()

    def parts_of(self, rows: Rows) -> tuple[Rows, Rows]:
        """The scanned parts of some messages, as rows of `parts`, and the place of each one's message in `rows`."""
        counts = self["scanned"][rows]
        return runs(self["first_part"][rows], counts), np.repeat(np.arange(len(rows)), counts)

    def passing(self, where: Where | None, now: datetime) -> Mask | None:
        """The messages that pass a filter and have not expired, or None if there is neither to heed."""
        if where is None and now.timestamp() < self.totals.first_expiry:
            return None
        live: Mask = self["alive"] & (self["expires"] > now.timestamp())
        return live if where is None else live & self.facets.matching(where, self["conversation"], self["facet"])

    def said_by(self, speakers: Iterable[int]) -> Mask:
        """The rows of some speakers, given by their codes."""
        said = np.zeros(len(self), bool)
        for code in speakers:
            said |= self["speaker"] == code
        return said

    def knows(self, first: int, last: int) -> bool:
        """Some message was said in these days, or names one of them."""
        return any(((days >= first) & (days <= last)).any() for days in (self["day"], self["days"][:, 0, 0]))

    def rarity(self, rows: Rows) -> Values:
        """From 0 to 1: how rare each message's terms are, on average."""
        owners, postings = self.blobs(rows).postings()
        terms, where = np.unique(postings["term"] >> 4, return_inverse=True)
        rarity = 1 - np.log(self.postings.count(terms)) / np.log(self.count + 20)
        return np.asarray(np.bincount(owners, rarity[where], len(rows)) / (self["terms"][rows] + 2))

    def best(self, scores: NDArray[Any], count: int, among: Rows | None = None) -> Rows:
        """The rows with the highest finite scores, best first. Ties go to the later message, then by content."""
        floor = np.partition(scores, -count)[-count] if count < len(scores) else -np.inf
        places = np.flatnonzero((scores >= floor) & (scores > -np.inf))
        rows = places if among is None else among[places]
        return rows[self.order(rows, scores[places])[:count]]

    def order(self, rows: Rows, scores: NDArray[Any]) -> Rows:
        """The permutation that puts these rows best first."""
        return np.lexsort((self["digest"][rows], -self["position"][rows], -self["at"][rows], -scores))

    def shape(self, dimension: int) -> None:
        """Give an empty log the size of its vectors."""
        self.totals.dimension = dimension
        self.vectors, self.parts, self._sum = Vectors(dimension), Vectors(dimension), Column(np.int64)
        self._sum.extend(0, dimension)

    def blobs(self, rows: Rows) -> Blobs:
        return Blobs(self.entries.take(rows), self.vectors.rows.values[rows])

    def tally(self, rows: Rows, sign: int) -> None:
        """Count some rows into the totals, or out of them."""
        self.totals.count += sign * len(rows)
        self._sum.values += sign * (self.vectors.take(rows) * _FIXED_POINT).astype(np.int32).sum(axis=0, dtype=np.int64)
        self._languages.values += sign * np.bincount(self["language"][rows], minlength=len(self._languages))
        assistant = self["assistant"][rows].astype(np.intp)
        for column, weights in enumerate((None, self["length"][rows])):
            self._lengths.values[:, column] += sign * np.bincount(assistant, weights, 2).astype(np.int64)
