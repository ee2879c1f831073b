"""A close reading of the candidates and the messages around them, part by part and word by word."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hgmem.recall.candidates import Mask, Matches
from hgmem.recall.features import domains
from hgmem.recall.features.expectation import mapped
from hgmem.recall.index.arrays import Rows
from hgmem.recall.index.blobs import Details
from hgmem.recall.index.encoding import MOODS, SKETCH_BYTES, Floats, Values
from hgmem.recall.index.log import NOBODY

SELF, HEARD, REPLY, EARLIER, LATER = range(5)
"""A message; what somebody else said last before it and first after it; and what its own speaker did."""

CROWD = 100

REACH = 4
_SAME_WORD = 0.6
_BLOCK = 256  # sketches unpacked at a time, so that they stay in the processor's cache


class Passages(NamedTuple):
    """The embedded parts of the pool's messages."""

    owners: Rows
    starts: Rows
    stops: Rows
    matches: Values

    def of(self, place: int) -> list[tuple[int, int, float]]:
        """Where each part of one message starts and stops, and how well it matches."""
        own = slice(*self.owners.searchsorted([place, place + 1]))
        return list(zip(self.starts[own].tolist(), self.stops[own].tolist(), self.matches[own].tolist(), strict=True))


class Pool:
    """Arrays here have a place for each candidate, then for each other neighbour, then a zero for nobody."""

    def __init__(self, matches: Matches, candidates: Rows, visible: Mask) -> None:
        log, query, weights = matches.log, matches.query, matches.weights
        nearby = _nearby(matches, candidates, visible)
        window = _window(matches, candidates, nearby)
        self.rows: Rows = np.array(list(dict.fromkeys(window[window != NOBODY].tolist())))
        self.around: Rows = places(self.rows, window)
        """The places of each candidate's SELF, HEARD, REPLY, EARLIER and LATER."""
        self.nearby: Rows = places(self.rows, nearby)
        """The places of the messages before each candidate, then after it, the nearest first. Others are nobody."""
        padded = np.append(self.rows, NOBODY)
        self.bm25, self.speaker = matches.bm25[padded], log["speaker"][padded]
        self.vectors = np.concatenate([log.vectors.take(self.rows), np.zeros((1, log.dimension), np.float32)])
        self.whole = np.append(matches.scaled(self.vectors[:-1] @ query.vector), 0)

        self.exact: Values = np.concatenate([matches.sections(self.rows) > 0, np.zeros((1, len(weights)))])
        """Whether each message holds each of the query's terms."""

        details = log.details(self.rows)
        self._firsts = details.owners.searchsorted(np.arange(len(self.rows)))
        parts = matches.scaled(details.vectors @ query.vector)
        self.part = self._best(parts)
        expected = np.zeros((log.dimension, 2), np.float32)
        if matches.expected:
            expected = np.column_stack([matches.expected.mapped, matches.expected.recalled])
        self.expected_part = self._best(details.vectors @ expected)
        """How much its best part sounds like an answer: mapped, then recalled."""
        area = np.zeros(len(parts))
        if query.areas is not None:
            area = domains.overlap(
                matches.scaled(query.areas @ query.vector), matches.scaled(details.vectors @ query.areas.T)
            )
        wish = np.arange(len(parts)) - self._firsts[details.owners] < log["wishes"][self.rows][details.owners]
        probed = matches.scaled(details.vectors @ matches.probe)
        self.wish = self._best(probed * wish)
        """How well a preference that it states matches."""
        self.wish_area = self._best(area * wish)
        """How far a preference that it states lies in the area of life that advice is wanted on."""

        nearest = _SAME_WORD * self.exact[details.owners]
        instances = np.zeros_like(nearest)
        if query.word_vectors is not None and "words" not in matches.without and len(details.sketches) and len(weights):
            worded, spoken = details.sizes > 0, np.abs(query.word_vectors).sum(axis=1) > 0
            moved = mapped(query.word_vectors) if matches.expected else query.word_vectors
            sought = np.concatenate([query.word_vectors, moved * spoken[:, None]])
            firsts = (np.cumsum(details.sizes) - details.sizes)[worded]
            plain, instances[worded] = np.hsplit(np.maximum.reduceat(_cosines(details, sought), firsts), 2)
            nearest[worded] = np.where(spoken, plain, nearest[worded])
        self.nearest, self.instances = self._best(nearest), self._best(instances)
        """For each of the query's words, the likeness of the message's nearest word to it, and to its instances."""
        by_part = 0.5 * parts + nearest @ weights
        self.passages = Passages(details.owners, details.starts, details.stops, by_part)
        by_part = np.maximum(by_part - _usual(by_part, 1.5), 0)
        self.moods = {mood: self._best(by_part * (details.moods == code)) for code, mood in enumerate(MOODS[:2])}
        """How well its questions match, and what it says of its speaker."""

        count = len(candidates)
        meaning = self._best(probed)
        match = 0.3 * self.bm25 / max(self.bm25[:count].max(), 0.2) + meaning + 1.5 * self.nearest @ weights
        match = np.append(np.maximum(match[:-1] - _usual(match[:count], 2.5) + 0.1, 0), 0)
        self.match: Values = match / max(match[:count].max(), 0.1)
        """A rough blend of all the above, 1 for the best candidate."""

    def _best(self, by_part: NDArray[Any]) -> Values:
        return np.concatenate([np.maximum.reduceat(by_part, self._firsts), np.zeros((1, *by_part.shape[1:]))])


def places(rows: Rows, sought: Rows) -> Rows:
    """Where each of some rows is among others, or `len(rows)` if it is not."""
    order = np.argsort(rows)
    found = order[np.minimum(rows[order].searchsorted(sought), len(rows) - 1)]
    return np.where(rows[found] == sought, found, len(rows))


def background(count: int, width: int) -> Values:
    """The likenesses of enough unrelated messages to make a crowd, for a match to stand out from in a new memory."""
    return np.tile(np.linspace(0.0, 0.25, max(CROWD - count, 0))[:, None], width)


def _usual(matches: Values, scale: float) -> float:
    return float(np.median(np.append(matches, scale * background(len(matches), 1))))


def _nearby(matches: Matches, rows: Rows, visible: Mask) -> Rows:
    """The rows before each of some, and after it, step by step until one is hidden."""
    log, nearby = matches.log, np.full((2, REACH, len(rows)), NOBODY)
    for side, links in enumerate((log.before, log.after)):
        walker = rows
        for step in range(0 if "neighbours" in matches.without else REACH):
            walker = np.where(walker == NOBODY, NOBODY, links[walker])
            nearby[side, step] = walker = np.where(visible[walker], walker, NOBODY)
    return nearby


def _window(matches: Matches, rows: Rows, nearby: Rows) -> Rows:
    """Neighbours go by speaker, so that several messages in a row do not part a reply from its question."""
    speaker = matches.log["speaker"]
    others = speaker[nearby] != speaker[rows]
    chosen = np.concatenate([np.where(others, nearby, NOBODY), np.where(others, NOBODY, nearby)])
    nearest = np.take_along_axis(chosen, (chosen != NOBODY).argmax(axis=1, keepdims=True), axis=1)
    return np.concatenate([rows[None], nearest[:, 0]])


def _cosines(details: Details, words: Floats) -> Floats:
    """Estimates the cosine of each sketched word with each of the query's, from the signs alone."""
    blocks = (details.sketches[i : i + _BLOCK] for i in range(0, len(details.sketches), _BLOCK))
    columns = np.ascontiguousarray(words.T)
    positive = np.concatenate([np.unpackbits(block, axis=1).astype(np.float32) @ columns for block in blocks])
    cosines: Floats = (2 * positive - words.sum(axis=1)) / (8 * SKETCH_BYTES * 2 / np.pi) ** 0.5
    return cosines
