"""The fitted ranker: weights on the signals, which lean with the kind of conversation and of query."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from hgmem.recall.index.encoding import Values

WEIGHTS = Path(__file__).with_name("weights.json")
# The loss is (1 - p ** PATIENCE) / PATIENCE, where p is a softmax in which the wanted message counts NEAR_ENOUGH times.
# It levels off at both ends: a place among the first few is good enough, and a hopeless label is let go.
NEAR_ENOUGH, PATIENCE = 3.0, 0.2


@dataclass(frozen=True, slots=True)
class Ranker:
    names: tuple[str, ...]
    scales: Values
    """Each signal's usual spread among one query's candidates."""
    weights: Mapping[str, Values]
    """For each leaning, what it adds to every signal's weight. `always` is in force for all queries."""
    relevance: Mapping[str, float]
    """A logistic model of whether memory holds anything on the query at all."""

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Ranker:
        table = np.array(list(data["signals"].values()))
        weights = dict(zip(data["columns"][1:], table.T[1:], strict=True))
        return cls(tuple(data["signals"]), table[:, 0], weights, data["relevance"])

    def to_json(self) -> dict[str, Any]:
        table = np.column_stack([self.scales, *self.weights.values()]).round(4).tolist()
        return {
            "columns": ["scale", *self.weights],
            "signals": dict(zip(self.names, table, strict=True)),
            "relevance": {name: round(weight, 4) for name, weight in self.relevance.items()},
        }

    def matrix(self, signals: Mapping[str, Any], count: int) -> Values:
        """The signals as centred and scaled columns. One that is absent says nothing."""
        absent = np.zeros(count)
        columns = np.column_stack([signals.get(name, absent) for name in self.names])
        scaled: Values = (columns - columns.mean(axis=0)) / self.scales
        return scaled

    def gated(self, gates: Mapping[str, float]) -> Values:
        """The weights for one query."""
        return np.asarray(np.dot([gates.get(name, 0.0) for name in self.weights], list(self.weights.values())))

    def confidence(self, clues: Mapping[str, float]) -> float:
        """From 0 to 1: how likely it is that the best candidates bear on the query."""
        return float(1 / (1 + np.exp(-sum(weight * clues.get(name, 0.0) for name, weight in self.relevance.items()))))


@cache
def shipped() -> dict[str, Ranker]:
    """`words` is for a model that shows its word vectors, and `plain` for any other."""
    return parse(WEIGHTS.read_text(encoding="utf-8"))


def parse(text: str) -> dict[str, Ranker]:
    """The rankers in a weights file."""
    return {kind: Ranker.from_json(data) for kind, data in json.loads(text)["rankers"].items()}
