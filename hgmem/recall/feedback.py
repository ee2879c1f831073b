"""Learning one user's own weights from what they found useful."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from hgmem.graph import Node
from hgmem.recall.candidates import Mask
from hgmem.recall.index.encoding import Values
from hgmem.recall.ranker import NEAR_ENOUGH, PATIENCE, Network

Leaders = Mapping[str, float]
"""Hashes of the best messages for a query, as a unit vector. It recognises the query without keeping its words."""

_VERSION = 1
_RIVALS = 40
_REMEMBERED = 300
_PULL, _SURENESS_PULL = 1500.0, 5.0
_CHANCE = 6.0  # the squared z-score that one signal among dozens reaches by luck
_SALIENT, _OVERLOOKED, _ASKED_AGAIN = 0.05, 0.7, 0.5
_LIKE_NEED, _SAME_NEED = 0.7, 0.98  # cosines between two queries' leaders


@dataclass(frozen=True, slots=True)
class Lesson:
    """What one piece of feedback teaches."""

    data: bytes
    """JSON: the signals, by name, of the useful messages and their closest rivals. It holds no words."""
    messages: tuple[str, ...]
    """The ids of the useful Message nodes."""


def record(signals: Mapping[str, Values], gates: Mapping[str, float], leaders: Leaders, useful: Mask) -> bytes:
    """A lesson's data, from candidates that come best first."""
    kept = np.concatenate([np.flatnonzero(useful)[:_RIVALS], np.flatnonzero(~useful)[:_RIVALS]])
    lesson = {
        "version": _VERSION,
        "useful": min(int(useful.sum()), _RIVALS),
        "leans": {name: round(lean, 3) for name, lean in gates.items() if lean},
        "leaders": {key: round(share, 3) for key, share in leaders.items()},
        "signals": {name: values[kept].round(3).tolist() for name, values in signals.items()},
    }
    return json.dumps(lesson, separators=(",", ":"), sort_keys=True).encode()


class Habits:
    """A user's Feedback nodes, and what they change in a ranking."""

    def __init__(self) -> None:
        self._nodes: dict[str, Node] = {}
        self._lessons: list[tuple[Node, dict[str, Any]]] | None = None
        self._learned: tuple[Network, Values] | None = None

    def __bool__(self) -> bool:
        return bool(self._nodes)

    @property
    def nbytes(self) -> int:
        return 12_000 * len(self._nodes) + 50_000 * min(len(self._nodes), _REMEMBERED)

    def put(self, nodes: Iterable[Node]) -> None:
        for node in nodes:
            self._nodes[node.id] = node
            self._lessons = self._learned = None

    def delete(self, id_: str) -> None:
        if self._nodes.pop(id_, None):
            self._lessons = self._learned = None

    def adjustment(self, network: Network) -> Values:
        """What to add to the network's linear weights for this user."""
        if self._learned is None or self._learned[0] is not network:
            self._learned = network, _fit(network, [lesson for _, lesson in self._latest()])
        return self._learned[1]

    def favoured(self, leaders: Leaders, hashes: Mapping[str, str], logits: Values) -> Values:
        """Log-odds for each candidate, given as its id and hash, that was useful before.

        For the same query it goes to the top. For any other it gains little, unless the ranker had overlooked it.
        """
        bonus, behind = dict.fromkeys(hashes, 0.0), dict(zip(hashes, (logits.max() - logits).tolist(), strict=True))
        for node, lesson in self._latest():
            alike = sum(share * leaders.get(key, 0.0) for key, share in lesson["leaders"].items())
            same = min(max(alike - _LIKE_NEED, 0) / (_SAME_NEED - _LIKE_NEED), 1)
            for id_ in hashes.keys() & node.others("FOUND_USEFUL"):
                worth = _SALIENT + same * (behind[id_] + _ASKED_AGAIN)
                bonus[id_] = max(bonus[id_], worth + _OVERLOOKED * (hashes[id_] not in lesson["leaders"]))
        return np.array(list(bonus.values()))

    def _latest(self) -> list[tuple[Node, dict[str, Any]]]:
        if self._lessons is None:
            nodes = sorted(self._nodes.values(), key=lambda node: (str(node.props.get("at", "")), node.id))
            parsed = [(node, json.loads(node.data or b"{}")) for node in nodes[-_REMEMBERED:]]
            self._lessons = [(node, lesson) for node, lesson in parsed if lesson.get("version") == _VERSION]
        return self._lessons


def _fit(network: Network, lessons: list[dict[str, Any]]) -> Values:
    """Newton's method on the loss that the shipped weights were fitted to, with a pull toward no change."""
    contests, starts, shares = [], [], []
    for lesson in lessons:
        if not lesson["signals"]:
            continue
        count, useful = len(next(iter(lesson["signals"].values()))), lesson["useful"]
        matrix = network.matrix(lesson["signals"], count)
        logits = network.logits(matrix, lesson["leans"])
        for winner in range(min(useful, 5) if useful < count else 0):
            # Each rival less the useful message. A row of zeros is the useful message itself.
            rivals = np.zeros((_RIVALS + 1, matrix.shape[1]))
            rivals[1 : 1 + count - useful] = matrix[useful:] - matrix[winner]
            contests.append(rivals)
            starts.append(np.full(_RIVALS + 1, -np.inf))
            starts[-1][: 1 + count - useful] = 0, *(logits[useful:] - logits[winner])
            shares.append(1 / min(useful, 5))
    if not contests:
        return np.zeros(len(network.names))
    # Hard questions and slips both say that the ranker is too sure of itself. A last column, the score, takes that
    # up first: it changes no order, and the signals are left to explain only what it cannot.
    start = np.array(starts)
    gaps = np.concatenate([contests, np.where(np.isfinite(start), start, 0)[..., None]], axis=2)
    start[:, 0] = np.log(NEAR_ENOUGH)
    change, pull = np.zeros(gaps.shape[2]), np.append(np.full(len(network.names), 1e9), _SURENESS_PULL)
    for step in range(6):
        scores = start + gaps @ change
        chance = np.exp(scores - scores.max(axis=1, keepdims=True))
        chance /= chance.sum(axis=1, keepdims=True)
        # A choice that no weights come near explaining is more likely a slip than a lesson.
        trust = np.array(shares) * chance[:, 0] ** PATIENCE
        means = (chance[:, None, :] @ gaps)[:, 0]
        slopes = trust[:, None] * means
        if step == 3:  # a weight is let go only as far as the lessons agree on it beyond chance
            agreement = slopes.sum(axis=0) ** 2 / ((slopes**2).sum(axis=0) + 1e-9)
            pull[:-1] = _PULL / (1 + 10 * np.maximum(agreement[:-1] - _CHANCE, 0))
        spread = ((gaps - means[:, None]) * np.sqrt(chance * trust[:, None])[..., None]).reshape(-1, len(change))
        change -= np.linalg.solve(spread.T @ spread + np.diag(pull), slopes.sum(axis=0) + pull * change)
    return change[:-1]
