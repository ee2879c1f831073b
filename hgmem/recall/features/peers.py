"""Signals that compare the candidates with each other, once each has a first score."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from hgmem.recall.index.arrays import Rows
from hgmem.recall.index.encoding import Floats, Values

_LEADERS = 32


@dataclass(frozen=True, slots=True)
class Peers:
    """How the candidates stand to each other."""

    likeness: Floats
    """Of each candidate's vector to each other one's."""
    speaker: Rows
    sitting: Rows
    position: Rows
    at: Values
    hubs: Mapping[str, Floats]
    """For each kind of hub in the graph, how strongly each candidate is joined to each one."""

    def __len__(self) -> int:
        return len(self.speaker)

    def signals(self, first: Values) -> dict[str, Values]:
        """Matrices here have a row for each candidate, and a column for each of the leaders."""
        first = first - first.max()
        leaders = np.argsort(-first, kind="stable")[:_LEADERS]
        other = np.arange(len(first))[:, None] != leaders
        near, chance = np.exp(first[leaders] / 2) * other, np.exp(first[leaders] / 1.5)
        chance = chance / chance.sum() * other
        above = other / (1 + np.exp(np.minimum(2 * (first[:, None] - first[leaders]), 30)))
        alike, mine = self.likeness[:, leaders], self.speaker[:, None] == self.speaker[leaders]
        together, steps = (
            self.sitting[:, None] == self.sitting[leaders],
            self.position[leaders] - self.position[:, None],
        )
        close = np.exp(-np.abs(steps) / 4) * together
        later = (self.at[leaders] > self.at[:, None]) | (together & (steps > 0))
        signals = {
            "first.behind": np.maximum(first, -15),
            "first.rank": np.log1p(above.sum(axis=1)),
            "meaning.alike_elsewhere": (alike * chance * ~together).sum(axis=1),
            "meaning.redundant": (alike * above).max(axis=1),
            "speaker.rank": np.log1p((above * mine).sum(axis=1)),
            "episode.rank": np.log1p((above * together).sum(axis=1)),
            "neighbours.own_before": (close * near * (mine & ~later)).max(axis=1),
            "neighbours.own_after": (close * near * (mine & later)).max(axis=1),
            "neighbours.other_before": (close * near * (~mine & ~later)).max(axis=1),
            "neighbours.other_after": (close * near * (~mine & later)).max(axis=1),
            "time.said_again": (alike * near * (mine & later)).max(axis=1),
            "time.said_before": (alike * near * (mine & ~later)).max(axis=1),
        }
        for kind, edges in self.hubs.items():
            signals[f"graph.shares_{kind}"] = np.sqrt((edges @ edges[leaders].T * chance).sum(axis=1))
        return signals
