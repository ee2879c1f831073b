"""Asking labelled questions of a memory, and scoring the answers."""

from __future__ import annotations

import math
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial

from hgmem.errors import InputError
from hgmem.evaluation.baselines import Baselines
from hgmem.evaluation.sets import History, Question
from hgmem.memory import Memory
from hgmem.recall import Index, Request
from hgmem.recall.ranker import Ranker, shipped

Rankers = Mapping[str, Ranker]


@dataclass(frozen=True, slots=True)
class Trial:
    """A memory, and how it is to be asked."""

    memory: Memory
    k: int = 10
    without: frozenset[str] = frozenset()
    held_out: Mapping[str, Rankers] = field(default_factory=dict)
    """For each history, weights that were fitted without it. Others get the shipped ones."""

    @contextmanager
    def index(self, history: History, user_id: str | None = None) -> Iterator[Index]:
        """The index of a history, or of another user who holds part of it."""
        with self.memory._index(user_id or history.user_id) as index:
            if not len(index.log):
                raise InputError(f"{user_id or history.user_id} has no messages to ask about.")
            index.rankers = self.held_out.get(history.user_id, shipped())
            yield index

    def request(self, question: Question) -> Request:
        return Request(question.text, question.now or datetime.now(UTC), self.k, ("message",), without=self.without)

    def ask(self, index: Index, question: Question) -> list[str]:
        """The source ids of hgmem's top messages."""
        return [hit.sources[0] for hit in index.search(self.request(question))]


@dataclass(frozen=True, slots=True)
class Score:
    """How one system did on one kind of question."""

    system: str
    kind: str
    questions: int
    recall: float
    """The mean share of a question's evidence in the top k."""
    all: float
    """The share of questions with all of their evidence in the top k."""
    ndcg: float
    median_ms: float


def recall(found: Sequence[str], question: Question) -> float:
    """The share of the evidence that was found."""
    return len(question.evidence.intersection(found)) / len(question.evidence)


def ndcg(found: Sequence[str], question: Question, k: int) -> float:
    """Discounted gain at k, as a share of the best possible."""
    gain = sum(1 / math.log2(2 + found.index(id_)) for id_ in sorted(question.evidence) if id_ in found[:k])
    return gain / sum(1 / math.log2(2 + rank) for rank in range(min(k, len(question.evidence))))


def compare(trial: Trial, histories: Sequence[History]) -> list[Score]:
    """hgmem beside the baselines: over all questions (kind `all`), then by kind."""
    results: defaultdict[tuple[str, str], list[tuple[float, float, float]]] = defaultdict(list)
    for history in histories:
        with trial.index(history) as index:
            _check_evidence(history, index)
            baselines = Baselines(index)
            for question in history.questions:
                systems: dict[str, Callable[[], list[str]]] = {
                    "hgmem": partial(trial.ask, index, question),
                    "BM25": partial(baselines.bm25, question.text, trial.k),
                    "embeddings": partial(baselines.embeddings, question.text, trial.k),
                    "fusion": partial(baselines.fusion, question.text, trial.k),
                }
                for system, ask in systems.items():
                    start = time.perf_counter()
                    found = ask()
                    waited = time.perf_counter() - start
                    for kind in {"all", question.kind or "all"}:
                        results[system, kind].append((recall(found, question), ndcg(found, question, trial.k), waited))
    scores = []
    for system, kind in sorted(results, key=lambda key: (key[1] != "all", key[1])):
        recalls, gains, waits = zip(*results[system, kind], strict=True)
        means = map(statistics.fmean, (recalls, [share == 1 for share in recalls], gains))
        scores.append(Score(system, kind, len(recalls), *means, 1000 * statistics.median(waits)))  # type: ignore[call-arg]
    return scores


def _check_evidence(history: History, index: Index) -> None:
    stored = {props.get("source_id") for props in index.log.props}
    if all(question.evidence.isdisjoint(stored) for question in history.questions):
        raise InputError(
            f"No message of {history.user_id} has any of the evidence's ids, such as "
            f"{min(history.questions[0].evidence)!r}. Use the `sources` that `hgmem search --explain` shows."
        )
