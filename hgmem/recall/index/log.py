"""One user's messages, as columns."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hgmem.errors import StoreError
from hgmem.filters import Where
from hgmem.graph import Link, Node
from hgmem.recall.index.arrays import Column, Columns, Mask, Packed, Rows, Table, runs
from hgmem.recall.index.blobs import DAMAGED, Blobs, Details
from hgmem.recall.index.encoding import HEADER, TRAITS, Floats, Values
from hgmem.recall.index.facets import Facets, facet
from hgmem.recall.index.lookups import Multimap, Names, RowOf
from hgmem.recall.index.postings import MOST_ROWS, Postings
from hgmem.recall.index.upgrading import upgrade
from hgmem.recall.index.vectors import Vectors
from hgmem.text import language

NOBODY = -1
_EPOCH_DAY = date(1970, 1, 1).toordinal()
_BATCH = 1000  # few enough nodes to stay in the processor's cache
_UNSETTLED = 100_000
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
_DEAD = {"alive": False, "day": np.nan, "days": 0, "position": 2**31 - 1, "after": NOBODY, "episode": NOBODY}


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
        self._entries: Packed[bytes] = Packed(bytes)
        self.row, self.mentioning, self.postings = RowOf(), Multimap(), Postings()
        self.sittings, self.episodes, self._facets = Names(), Names(), Facets()
        self._columns = Columns(
            {name: Column(of[name].base, *of[name].shape) for of in (HEADER, _PLACE) for name in of.names or ()}
        )
        self._part_rows, self._languages, self._lengths = Column(np.int32), Column(np.int64), Column(np.int64, 2)
        self._languages.extend(0, 256)
        self._lengths.extend(0, 2)
        self._shape(totals.dimension)

    def __len__(self) -> int:
        """Dead rows included."""
        return len(self.ids)

    def __getitem__(self, column: str) -> NDArray[Any]:
        """A column of `HEADER` or of the message's place."""
        return self._columns[column].values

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
        return self._facets.conversations

    @property
    def part_rows(self) -> Rows:
        """The message that each of `parts` belongs to."""
        return self._part_rows.values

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

    def put(self, nodes: Iterable[Node]) -> int:
        """Take in new messages, and new versions of known ones. Returns how many there were."""
        stream, taken = map(upgrade, nodes), 0
        while batch := list({node.id: node for node in islice(stream, _BATCH)}.values()):
            self._put(batch)
            taken += len(batch)
            if taken % _UNSETTLED < len(batch):  # dicts take twenty times the memory of columns
                for table in (self.row, self.mentioning, self.sittings, self.episodes, self._facets):
                    table.settle()
        self.postings.sort()
        unlinked = self.totals.unlinked
        rows = np.fromiter(unlinked, np.intp)
        previous = np.fromiter(map(self.row.get, unlinked.values()), np.intp)
        known = previous != NOBODY
        self.before[rows[known]], self.after[previous[known]] = previous[known], rows[known]
        self.totals.unlinked = {row: unlinked[row] for row in rows[~known].tolist()}
        return taken

    def delete(self, ids: Iterable[str]) -> None:
        """Those that are unknown are passed over."""
        found = {id_: row for id_ in ids if (row := self.row.get(id_)) != NOBODY}
        if not found:
            return
        rows = np.array(list(found.values()))
        self._tally(rows, -1)
        owners, postings = self._blobs(rows).postings()
        self.postings.remove(rows[owners], postings)
        for id_, row in found.items():
            self._detach(row)
            if (following := int(self.after[row])) != NOBODY and self.before[following] == row:
                self.before[following], self.totals.unlinked[following] = NOBODY, id_
            self.props[row], self.links[row] = {}, ()
            del self.row[id_]
        for name, value in _DEAD.items():
            self[name][rows] = value

    def details(self, rows: Rows) -> Details:
        return self._blobs(rows).details()

    def parts_of(self, rows: Rows) -> tuple[Rows, Rows]:
        """The scanned parts of some messages, as rows of `parts`, and the place of each one's message in `rows`."""
        counts = self["scanned"][rows]
        return runs(self["first_part"][rows], counts), np.repeat(np.arange(len(rows)), counts)

    def passing(self, where: Where | None, now: datetime) -> Mask | None:
        """The messages that pass a filter and have not expired, or None if there is neither to heed."""
        if where is None and now.timestamp() < self.totals.first_expiry:
            return None
        live: Mask = self["alive"] & (self["expires"] > now.timestamp())
        return live if where is None else live & self._facets.matching(where, self["conversation"], self["facet"])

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
        owners, postings = self._blobs(rows).postings()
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

    def _shape(self, dimension: int) -> None:
        self.totals.dimension = dimension
        self.vectors, self.parts, self._sum = Vectors(dimension), Vectors(dimension), Column(np.int64)
        self._sum.extend(0, dimension)

    def _blobs(self, rows: Rows) -> Blobs:
        return Blobs(self._entries.take(rows), self.vectors.rows.values[rows])

    def _put(self, nodes: Sequence[Node]) -> None:
        known = {node.id: (row, node) for node in nodes if (row := self.row.get(node.id)) != NOBODY}
        outdated = {id_ for id_, (row, node) in known.items() if node.index != self._entries[row]}
        self.delete(outdated)
        kept = {row: node for id_, (row, node) in known.items() if id_ not in outdated}
        self._tally(np.fromiter(kept, np.intp), -1)
        for row, node in kept.items():
            self._detach(row)
            self.props[row], self.links[row] = node.props, node.links
        new = [node for node in nodes if node.id not in known or node.id in outdated]
        rows = np.array([*kept, *range(len(self), len(self) + len(new))], np.intp)
        if new:
            self._append(new)
        self._place(rows, [*kept.values(), *new])
        self._tally(rows, 1)

    def _append(self, nodes: Sequence[Node]) -> None:
        first, count, entries = len(self), len(nodes), [node.index for node in nodes]
        if first + count > MOST_ROWS:
            raise StoreError(f"One user's search index holds up to {MOST_ROWS:,} messages. Divide them among users.")
        if not first:
            self._shape(len(nodes[0].vector) // 2)
        vectors = b"".join([node.vector for node in nodes])
        if not vectors or len(vectors) != 2 * self.dimension * count:
            raise StoreError(DAMAGED)
        self.vectors.extend(np.frombuffer(vectors, "<f2").reshape(count, -1))
        blobs = Blobs(entries, self.vectors.rows.values[first:])
        owners, postings = blobs.postings()
        self.postings.extend(first + owners, postings)

        headers, scanned = blobs.headers, blobs.headers["scanned"].astype(np.intp)
        values = {name: headers[name] for name in HEADER.names or ()} | {
            "first_part": len(self.parts) + scanned.cumsum() - scanned,
            "personal": (headers["wishes"] > 0) | (headers["traits"][:, TRAITS.index("constraints")] > 0),
            "alive": True,
        }
        for name, column in self._columns.items():
            column.extend(values.get(name, NOBODY), count)
        self.parts.extend(blobs.vectors("scanned"))
        self._part_rows.extend(np.repeat(np.arange(first, first + count), scanned), int(scanned.sum()))

        for row, node in enumerate(nodes, first):
            self.row[node.id] = row
        self.ids.extend(node.id for node in nodes)
        self.props.extend(node.props for node in nodes)
        self.links.extend(node.links for node in nodes)
        self._entries.extend(entries)

    def _place(self, rows: Rows, nodes: Sequence[Node]) -> None:
        props = [node.props for node in nodes]
        speakers = [self.speakers.setdefault(one.get("speaker", ""), len(self.speakers)) for one in props]
        episodes = [self._attach(*one) for one in zip(rows.tolist(), nodes, speakers, strict=True)]
        at = np.array([one["at"].timestamp() if "at" in one else np.nan for one in props])
        day = (at + 60 * np.array([one.get("utc_offset", 0) for one in props])) // 86400 + _EPOCH_DAY
        position = np.array([one.get("position", 0) for one in props])
        conversation = self.conversations.codes([one.get("conversation", "") for one in props])
        sittings = conversation << 32 | np.where(np.isnan(day), 2**31 + position // 32, day).astype(int)
        expires = [one["expires_at"].timestamp() if "expires_at" in one else np.inf for one in props]
        self.totals.first_expiry = min(self.totals.first_expiry, *expires)
        columns = {
            "at": at,
            "expires": expires,
            "day": day,
            "position": position,
            "assistant": [one.get("role") == "assistant" for one in props],
            "speaker": speakers,
            "conversation": conversation,
            "facet": self._facets.facets.codes(list(map(facet, props))),
            "sitting": self.sittings.codes(list(map(str, sittings.tolist()))),
            "episode": self.episodes.codes(episodes),
        }
        for name, values in columns.items():
            self[name][rows] = values

    def _attach(self, row: int, node: Node, speaker: int) -> str:
        """File a message's links. Returns its episode: one with none is its own."""
        episode, mentioned = node.id, set()
        for type_, other, _ in node.links:
            if type_ == "MENTIONS":
                mentioned.add(other)
            elif type_ == "SAID":
                self.voices[other, speaker] += 1
            elif type_ == "NEXT":
                self.totals.unlinked[row] = other
            elif type_ == "PART_OF":
                episode = other
        for entity in mentioned:
            self.mentioning.add(entity, row)
        return episode

    def _detach(self, row: int) -> None:
        for type_, other in {link[:2] for link in self.links[row]}:
            if type_ == "MENTIONS":
                self.mentioning.remove(other, row)
            elif type_ == "SAID":
                self.voices[other, int(self["speaker"][row])] -= 1
        self.totals.unlinked.pop(row, None)
        if (previous := self.before[row]) != NOBODY and self.after[previous] == row:
            self.after[previous] = NOBODY
        self.before[row] = NOBODY

    def _tally(self, rows: Rows, sign: int) -> None:
        """Count some rows into the totals, or out of them."""
        self.totals.count += sign * len(rows)
        self._sum.values += sign * (self.vectors.take(rows) * _FIXED_POINT).astype(np.int32).sum(axis=0, dtype=np.int64)
        self._languages.values += sign * np.bincount(self["language"][rows], minlength=len(self._languages))
        assistant = self["assistant"][rows].astype(np.intp)
        for column, weights in enumerate((None, self["length"][rows])):
            self._lengths.values[:, column] += sign * np.bincount(assistant, weights, 2).astype(np.int64)
