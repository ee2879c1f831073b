"""The fitted ranker: small networks that weigh the signals, given the kind of conversation and of query."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from hgmem.recall.features.signals import Features
from hgmem.recall.index.encoding import Values

WEIGHTS = Path(__file__).with_name("weights.json")
# The loss is (1 - p ** PATIENCE) / PATIENCE, where p is a softmax in which the wanted message counts NEAR_ENOUGH times.
# It levels off at both ends: a place among the first few is good enough, and a hopeless label is let go.
NEAR_ENOUGH, PATIENCE = 3.0, 0.2


@dataclass(frozen=True, slots=True)
class Network:
    """A weighted sum of the signals, plus one hidden layer of rectified units that the gates shift."""

    names: tuple[str, ...]
    means: Values
    scales: Values
    linear: Values
    hidden: Values
    """A row for each signal, and a column for each unit."""
    gates: Mapping[str, Values]
    """What each adds to every unit. `always` is 1 for all queries."""
    output: Values

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Network:
        table = np.array(list(data["signals"].values()))
        gates = {name: np.array(shifts) for name, shifts in data["gates"].items()}
        return cls(
            tuple(data["signals"]), table[:, 0], table[:, 1], table[:, 2], table[:, 3:], gates, np.array(data["output"])
        )

    def to_json(self) -> dict[str, Any]:
        """Each signal's row is its mean, its scale, its linear weight and its weights for the units."""
        table = np.column_stack([self.means, self.scales, self.linear, self.hidden]).round(3).tolist()
        return {
            "signals": dict(zip(self.names, table, strict=True)),
            "gates": {name: shifts.round(3).tolist() for name, shifts in self.gates.items()},
            "output": self.output.round(3).tolist(),
        }

    def matrix(self, signals: Mapping[str, Any], count: int) -> Values:
        """The signals as standardised columns. One that is absent is taken to be average."""
        columns = np.tile(self.means, (count, 1))
        for place, name in enumerate(self.names):
            if name in signals:
                columns[:, place] = signals[name]
        return (columns - self.means) / self.scales

    def logits(self, matrix: Values, gates: Mapping[str, float]) -> Values:
        return np.asarray(matrix @ self.linear + np.maximum(self._inputs(matrix, gates), 0) @ self.output)

    def shares(self, matrix: Values, gates: Mapping[str, float]) -> Values:
        """What each signal gives each candidate over the average one, by DeepLIFT's rescale rule.

        A row adds up to the candidate's logit, less a constant.
        """
        inputs, centred = self._inputs(matrix, gates), matrix - matrix.mean(axis=0)
        usual = inputs.mean(axis=0)
        rise, run = np.maximum(inputs, 0) - np.maximum(usual, 0), inputs - usual
        slopes = np.divide(rise, run, out=np.zeros_like(rise), where=run != 0)
        return np.asarray(centred * (self.linear + (slopes * self.output) @ self.hidden.T))

    def by_group(self, signals: Mapping[str, Values], gates: Mapping[str, float], count: int) -> dict[str, Values]:
        """The sums of `shares`."""
        shares, groups = (
            self.shares(self.matrix(signals, count), gates),
            [name.partition(".")[0] for name in self.names],
        )
        distinct = list(dict.fromkeys(groups))
        return dict(zip(distinct, (shares @ (np.array(groups)[:, None] == distinct)).T, strict=True))

    def _inputs(self, matrix: Values, gates: Mapping[str, float]) -> Values:
        return np.asarray(matrix @ self.hidden + sum(gates.get(name, 0.0) * one for name, one in self.gates.items()))


@dataclass(frozen=True, slots=True)
class Ranker:
    first: Network
    """Scores each candidate alone, to find the leaders that the others are compared with."""
    final: Network
    relevance: Mapping[str, float]
    """A logistic model of whether memory holds anything on the query at all."""

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Ranker:
        return cls(Network.from_json(data["first"]), Network.from_json(data["final"]), data["relevance"])

    def to_json(self) -> dict[str, Any]:
        relevance = {name: round(weight, 3) for name, weight in self.relevance.items()}
        return {"first": self.first.to_json(), "final": self.final.to_json(), "relevance": relevance}

    def weigh(self, signals: Mapping[str, Values], gates: Mapping[str, float], count: int) -> dict[str, Values]:
        """The log-odds that each group of signals gives each candidate, given all that `with_peers` gives."""
        first, final = (one.by_group(signals, gates, count) for one in (self.first, self.final))
        # What the final network makes of the first's score is credited to the groups behind that score, as far
        # as it is in proportion to it.
        credit, score = final.pop("first"), np.sum(list(first.values()), axis=0)
        slope = float(credit @ score / (score @ score + 1e-9))
        final["rank"] = credit - slope * score
        return {group: share + slope * first.get(group, 0) for group, share in final.items()}

    def confidence(self, clues: Mapping[str, float]) -> float:
        """From 0 to 1: how likely it is that the best candidates bear on the query."""
        return float(1 / (1 + np.exp(-sum(weight * clues.get(name, 0.0) for name, weight in self.relevance.items()))))


def with_peers(first: Network, features: Features) -> dict[str, Values]:
    """The candidates' own signals, and those that compare them with the first network's leaders."""
    logits = first.logits(first.matrix(features.signals, len(features.peers)), features.gates)
    return {**features.signals, **features.peers.signals(logits.round(5))}


@cache
def shipped() -> dict[str, Ranker]:
    """`words` is for a model that shows its word vectors, and `plain` for any other."""
    return parse(WEIGHTS.read_text(encoding="utf-8"))


def parse(text: str) -> dict[str, Ranker]:
    """The rankers in a weights file."""
    return {kind: Ranker.from_json(data) for kind, data in json.loads(text)["rankers"].items()}
