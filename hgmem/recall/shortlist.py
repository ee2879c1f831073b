"""Narrowing a large log to the few thousand messages that the first pass scores in full."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hgmem.recall.index.arrays import Mask, Rows
from hgmem.recall.index.encoding import Floats
from hgmem.recall.index.log import NOBODY, Log
from hgmem.recall.index.vectors import FARTHEST, Distances

SCORED_WHOLE = 8000
"""Up to this many messages, none is left out."""
BY_MEANING, BY_WORDS, WITH_NEIGHBOURS = 1600, 800, 160


class Shortlist:
    """For one query. Ties are all kept, so that nothing depends on the order of the rows."""

    def __init__(self, log: Log, probe: Floats, keywords: Floats, named: Floats) -> None:
        self._log, self._probe, self._keywords, self._named = log, probe, keywords, named

    def rows(self, allowed: Mask, count: int, favoured: Iterable[Mask]) -> Rows:
        """Enough to choose `count` allowed messages from, with the best of each favoured group and some neighbours."""
        log = self._log
        if log.count <= max(SCORED_WHOLE, 2 * count):
            return np.flatnonzero(log["alive"])
        by_meaning, by_words = max(BY_MEANING, count), max(BY_WORDS, count)
        chosen = np.zeros(len(log) + 1, bool)  # the last is NOBODY's
        for share, group in ((1, allowed), *((2, allowed & group) for group in favoured)):
            rows, distances = self._nearest(group, by_meaning // share)
            holders, scores = self._worded(group, by_words // share)
            chosen[rows] = chosen[holders] = True
            leaders = [
                _top(rows, FARTHEST - distances, WITH_NEIGHBOURS // share)[0],
                _top(holders, scores, WITH_NEIGHBOURS // share)[0],
            ]
            for step in (log.before, log.after):
                near = step[np.concatenate(leaders)]
                chosen[near] = chosen[step[near[near != NOBODY]]] = True
        return np.flatnonzero(chosen[:-1])

    def _nearest(self, group: Mask, count: int) -> tuple[Rows, Distances]:
        distances = self._distances | (group.view(np.uint8) - np.uint8(1))  # FARTHEST outside the group
        low, high = 0, FARTHEST - 1
        while low < high:  # eight passes of this are quicker than one partition
            middle = (low + high) // 2
            low, high = (low, middle) if np.count_nonzero(distances <= middle) >= count else (middle + 1, high)
        rows = np.flatnonzero(distances <= low)
        return rows, distances[rows]

    def _worded(self, group: Mask, count: int) -> tuple[Rows, Floats]:
        rows, scores = self._holders
        inside = np.flatnonzero(group[rows])
        return _top(rows[inside], scores[inside], count)

    @cached_property
    def _distances(self) -> Distances:
        """Of each message or, if that is nearer, of one of its parts."""
        log = self._log
        distances = log.vectors.distances(self._probe)
        np.minimum.at(distances, log.part_rows, log.parts.distances(self._probe))
        return distances

    @cached_property
    def _holders(self) -> tuple[Rows, Floats]:
        rows = np.flatnonzero((self._keywords > 0) | (self._named > 0))
        return rows, self._keywords[rows] + self._named[rows]


def _top(rows: Rows, scores: NDArray[np.generic], count: int) -> tuple[Rows, Floats]:
    kept = np.flatnonzero(scores >= np.partition(scores, -count)[-count]) if len(rows) > count else slice(None)
    return rows[kept], scores[kept].astype(np.float32)
