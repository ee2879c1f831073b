"""Asking labelled questions of a memory, and scoring the answers."""

from __future__ import annotations

import math
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from itertools import product

from hgmem.errors import InputError
from hgmem.evaluation.baselines import Baselines, stored
from hgmem.evaluation.sets import History, Question
from hgmem.memory import Memory
from hgmem.recall import Index, Request, searching
from hgmem.recall.ranker import Ranker, shipped

Rankers = Mapping[str, Ranker]

CONTEXT_TOKENS = 500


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

    def hits(self, index: Index, question: Question, layers: Sequence[str] | None) -> list[Sequence[str]]:
        """The sources of each hit. A summary or profile rests on too many messages to count as finding any."""
        hits = index.search(replace(self.request(question), layers=layers))
        return [() if hit.layer in ("summary", "profile") else hit.sources for hit in hits]

    def context(self, index: Index, question: Question) -> list[Sequence[str]]:
        """The sources that a context quotes or has an item of, as if they were one hit."""
        page = searching.page(index, replace(self.request(question), layers=None), CONTEXT_TOKENS)
        return [[index.log.props[row].get("source_id", "") for row in page.rows]]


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
    ndcg: float | None
    median_ms: float
    first: float | None
    """The share of questions whose first hit is evidence. A context has no order, so neither this nor `ndcg`."""


def recall(found: Sequence[str], question: Question) -> float:
    """The share of the evidence that was found."""
    return len(question.evidence.intersection(found)) / len(question.evidence)


def ndcg(hits: Sequence[Sequence[str]], question: Question, k: int) -> float:
    """Discounted gain at k, as a share of the best possible. A hit gains if one of its sources is new evidence."""
    gain, left = 0.0, set(question.evidence)
    for rank, sources in enumerate(hits[:k]):
        gain += (not left.isdisjoint(sources)) / math.log2(2 + rank)
        left.difference_update(sources)
    return gain / sum(1 / math.log2(2 + rank) for rank in range(min(k, len(question.evidence))))


def compare(trial: Trial, histories: Sequence[History]) -> list[Score]:
    """hgmem's messages, default mix and context beside the baselines: over all questions (`all`), then by kind."""
    results: defaultdict[tuple[str, str], list[tuple[float, ...]]] = defaultdict(list)
    for history in histories:
        with trial.index(history) as index:
            _check_evidence(history, index)
            for (system, ask), question in product(_systems(trial, index).items(), history.questions):
                start = time.perf_counter()
                hits = ask(question)
                waited = time.perf_counter() - start
                share = recall([source for sources in hits for source in sources], question)
                first = bool(hits and recall(hits[0], question))
                for kind in {"all", question.kind or "all"}:
                    results[system, kind].append((share, share == 1, ndcg(hits, question, trial.k), first, waited))
    return [_score(*key, results[key]) for key in sorted(results, key=lambda key: (key[1] != "all", key[1]))]


def _systems(trial: Trial, index: Index) -> dict[str, Callable[[Question], Sequence[Sequence[str]]]]:
    baselines = Baselines(index)

    def ranked(rank: Callable[[str, int], list[str]], question: Question) -> list[Sequence[str]]:
        return [[source] for source in rank(question.text, trial.k)]

    return {
        "hgmem": partial(trial.hits, index, layers=["message"]),
        "default mix": partial(trial.hits, index, layers=None),
        "context": partial(trial.context, index),
        "BM25": partial(ranked, baselines.bm25),
        "embeddings": partial(ranked, baselines.embeddings),
        "fusion": partial(ranked, baselines.fusion),
    }


def _score(system: str, kind: str, results: Sequence[tuple[float, ...]]) -> Score:
    *marks, waits = zip(*results, strict=True)
    share, whole, gain, first = map(statistics.fmean, marks)
    score = Score(system, kind, len(results), share, whole, gain, 1000 * statistics.median(waits), first)
    return replace(score, ndcg=None, first=None) if system == "context" else score


def _check_evidence(history: History, index: Index) -> None:
    known = {props.get("source_id") for props in stored(index).values()}
    if all(question.evidence.isdisjoint(known) for question in history.questions):
        raise InputError(
            f"No message of {history.user_id} has any of the evidence's ids, such as "
            f"{min(history.questions[0].evidence)!r}. Use the `sources` that `hgmem search --explain` shows."
        )
