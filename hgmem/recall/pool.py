"""A close reading of the candidates and the messages around them, part by part and word by word."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hgmem.recall import domains
from hgmem.recall.arrays import Rows
from hgmem.recall.blobs import Details
from hgmem.recall.encoding import MOODS, SKETCH_BYTES, Floats, Values
from hgmem.recall.log import NOBODY
from hgmem.recall.matching import Mask, Matches

SELF, HEARD, REPLY, EARLIER, LATER = range(5)
"""A message; what somebody else said last before it and first after it; and what its own speaker did."""

CROWD = 100

_REACH = 4
_SAME_WORD = 0.6
_BLOCK = 256  # sketches unpacked at a time, so that they stay in the processor's cache


class Pool:
    """Arrays here have a place for each candidate, then for each other neighbour, then a zero for nobody."""

    def __init__(self, matches: Matches, candidates: Rows, visible: Mask) -> None:
        log, query, weights = matches.log, matches.query, matches.weights
        window = _window(matches, candidates, visible)
        self.rows: Rows = np.array(list(dict.fromkeys(window[window != NOBODY].tolist())))
        place = np.full(len(log) + 1, len(self.rows))
        place[self.rows] = np.arange(len(self.rows))
        self.around: Rows = place[window]
        """The places of each candidate's SELF, HEARD, REPLY, EARLIER and LATER."""
        padded = np.append(self.rows, NOBODY)
        self.whole, self.bm25 = matches.whole[padded], matches.bm25[padded]
        self.vectors = np.concatenate([log.vectors.take(self.rows), np.zeros((1, log.dimension), np.float32)])

        self.sections = np.zeros((len(padded), len(weights)), np.uint8)
        for term, (holders, _, sections) in enumerate(matches.postings):
            self.sections[place[holders], term] = sections
        self.sections[-1] = 0
        self.exact: Values = np.sign(self.sections).astype(float)
        """Whether each message holds each of the query's terms."""

        details = log.blobs.details(self.rows)
        self._firsts = details.owners.searchsorted(np.arange(len(self.rows)))
        parts = matches.scaled(details.vectors @ query.vector)
        self.part = self._best(parts)
        area = np.zeros(len(parts))
        if query.areas is not None:
            area = domains.overlap(
                matches.scaled(query.areas @ query.vector), matches.scaled(details.vectors @ query.areas.T)
            )
        wish = np.arange(len(parts)) - self._firsts[details.owners] < log["wishes"][self.rows][details.owners]
        self.area, self.wish_area = self._best(area), self._best(area * wish)
        """How far it, and a preference that it states, lie in the area of life that advice is wanted on."""

        nearest = _SAME_WORD * self.exact[details.owners]
        related = np.zeros_like(nearest)
        if query.word_vectors is not None and "words" not in matches.without and len(details.sketches) and len(weights):
            worded, spoken = details.sizes > 0, query.word_vectors.any(axis=1)
            cosines, firsts = _cosines(details, query.word_vectors), (np.cumsum(details.sizes) - details.sizes)[worded]
            nearest[worded] = np.where(spoken, np.maximum.reduceat(cosines, firsts), nearest[worded])
            related[worded] = np.maximum.reduceat(cosines * (cosines < _SAME_WORD), firsts)
        self.nearest, self.related = self._best(nearest), self._best(related)
        """For each of the query's words, the likeness of the message's nearest word, and of its nearest other word."""
        self.nearest_part = self._best(nearest @ weights)
        by_part = 0.5 * parts + nearest @ weights
        by_part = np.maximum(by_part - _usual(by_part, 1.5), 0)
        self.moods = {mood: self._best(by_part * (details.moods == code)) for code, mood in enumerate(MOODS)}
        """How well its questions match, and its statements of each kind."""

        count = len(candidates)
        match = 0.3 * self.bm25 / max(self.bm25[:count].max(), 0.2) + self.part + 1.5 * self.nearest @ weights
        match = np.append(np.maximum(match[:-1] - _usual(match[:count], 2.5) + 0.1, 0), 0)
        self.match: Values = match / max(match[:count].max(), 0.1)
        """A rough blend of all the above, 1 for the best candidate."""

    def _best(self, by_part: NDArray[Any]) -> Values:
        return np.concatenate([np.maximum.reduceat(by_part, self._firsts), np.zeros((1, *by_part.shape[1:]))])


def background(count: int, width: int) -> Values:
    """The likenesses of enough unrelated messages to make a crowd, for a match to stand out from in a new memory."""
    return np.tile(np.linspace(0.0, 0.25, max(CROWD - count, 0))[:, None], width)


def _usual(matches: Values, scale: float) -> float:
    return float(np.median(np.append(matches, scale * background(len(matches), 1))))


def _window(matches: Matches, rows: Rows, visible: Mask) -> Rows:
    """Neighbours go by speaker, so that several messages in a row do not part a reply from its question."""
    log = matches.log
    window, speaker = np.full((5, len(rows)), NOBODY), log["speaker"]
    window[SELF] = rows
    for links, other, own in ((log.before, HEARD, EARLIER), (log.after, REPLY, LATER)):
        walker = rows
        for _ in range(0 if "neighbours" in matches.without else _REACH):
            walker = np.where(walker == NOBODY, NOBODY, links[walker])
            walker = np.where(visible[walker], walker, NOBODY)
            for side, voice in ((other, speaker[walker] != speaker[rows]), (own, speaker[walker] == speaker[rows])):
                window[side] = np.where((window[side] == NOBODY) & voice, walker, window[side])
    return window


def _cosines(details: Details, words: Floats) -> Floats:
    """Estimates the cosine of each sketched word with each of the query's, from the signs alone."""
    blocks = (details.sketches[i : i + _BLOCK] for i in range(0, len(details.sketches), _BLOCK))
    columns = np.ascontiguousarray(words.T)
    positive = np.concatenate([np.unpackbits(block, axis=1).astype(np.float32) @ columns for block in blocks])
    cosines: Floats = (2 * positive - words.sum(axis=1)) / (8 * SKETCH_BYTES * 2 / np.pi) ** 0.5
    return cosines
