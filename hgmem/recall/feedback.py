"""Learning one user's own weights from what they found useful."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from hgmem.graph import Node
from hgmem.recall.encoding import Values
from hgmem.recall.matching import Mask
from hgmem.recall.ranker import Ranker

_VERSION = 1
_RIVALS = 40
_REMEMBERED = 300
_PULL = 30.0
_DOUBT = 0.02


@dataclass(frozen=True, slots=True)
class Lesson:
    """What one piece of feedback teaches."""

    data: bytes
    """JSON: the signals, by name, of the useful messages and their closest rivals. It holds no words."""
    messages: tuple[str, ...]
    """The ids of the useful Message nodes."""


def record(signals: Mapping[str, Values], leans: Mapping[str, float], useful: Mask) -> bytes:
    """A lesson's data, from candidates that come best first."""
    kept = np.concatenate([np.flatnonzero(useful)[:_RIVALS], np.flatnonzero(~useful)[:_RIVALS]])
    lesson = {
        "version": _VERSION,
        "useful": min(int(useful.sum()), _RIVALS),
        "leans": {name: round(lean, 3) for name, lean in leans.items() if lean},
        "signals": {name: values[kept].round(3).tolist() for name, values in signals.items() if values[kept].any()},
    }
    return json.dumps(lesson, separators=(",", ":"), sort_keys=True).encode()


class Habits:
    """A user's Feedback nodes, and the change of weights that they call for."""

    def __init__(self) -> None:
        self.useful: Counter[str] = Counter()
        """How often each message was found useful."""
        self._nodes: dict[str, Node] = {}
        self._learned: tuple[Ranker, Values] | None = None

    @property
    def nbytes(self) -> int:
        return sum(len(node.data) for node in self._nodes.values())

    def put(self, nodes: Iterable[Node]) -> None:
        for node in nodes:
            self.delete(node.id)
            self._nodes[node.id], self._learned = node, None
            self.useful += Counter(node.others("FOUND_USEFUL"))

    def delete(self, id_: str) -> None:
        if node := self._nodes.pop(id_, None):
            self.useful -= Counter(node.others("FOUND_USEFUL"))
            self._learned = None

    def adjustment(self, ranker: Ranker) -> Values:
        """What to add to the ranker's weights for this user."""
        if self._learned is None or self._learned[0] is not ranker:
            latest = sorted(self._nodes.values(), key=lambda node: (str(node.props.get("at", "")), node.id))
            self._learned = ranker, _fit(ranker, [json.loads(node.data or b"{}") for node in latest[-_REMEMBERED:]])
        return self._learned[1]


def _fit(ranker: Ranker, lessons: list[dict[str, Any]]) -> Values:
    """Newton's method on the softmax loss, with a pull toward no change."""
    contests, starts, shares = [], [], []
    for lesson in lessons:
        if lesson.get("version") != _VERSION or not lesson["signals"]:
            continue
        count, useful = len(next(iter(lesson["signals"].values()))), lesson["useful"]
        matrix, weights = ranker.matrix(lesson["signals"], count), ranker.leaning(lesson["leans"])
        for winner in range(min(useful, 5) if useful < count else 0):
            # Each rival less the useful message. A row of zeros is the useful message itself.
            rivals = np.zeros((_RIVALS + 1, len(weights)))
            rivals[1 : 1 + count - useful] = matrix[useful:] - matrix[winner]
            contests.append(rivals)
            starts.append(np.where(np.arange(_RIVALS + 1) <= count - useful, rivals @ weights, -np.inf))
            shares.append(1 / min(useful, 5))
    change = np.zeros(len(ranker.names))
    if not contests:
        return change
    gaps, start = np.array(contests), np.array(starts)
    for _ in range(4):
        scores = start + gaps @ change
        chance = np.exp(scores - scores.max(axis=1, keepdims=True))
        chance /= chance.sum(axis=1, keepdims=True)
        # A choice that no weights come near explaining is more likely a slip than a lesson.
        trust = np.array(shares) * chance[:, 0] / (chance[:, 0] + _DOUBT / _RIVALS)
        means = (chance[:, None, :] @ gaps)[:, 0]
        spread = ((gaps - means[:, None]) * np.sqrt(chance * trust[:, None])[..., None]).reshape(-1, len(change))
        change -= np.linalg.solve(spread.T @ spread + _PULL * np.eye(len(change)), trust @ means + _PULL * change)
    return change
