"""What can be asked of an index: hits, a context, and the lesson in a piece of feedback."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice, takewhile
from typing import TYPE_CHECKING

import numpy as np

from hgmem.errors import InputError
from hgmem.recall import explain, feedback
from hgmem.recall.context import compose
from hgmem.recall.feedback import Lesson
from hgmem.recall.layer_merge import find
from hgmem.recall.page import Page
from hgmem.recall.request import Request
from hgmem.recall.tokens import count_tokens
from hgmem.results import Hit

if TYPE_CHECKING:
    from hgmem.recall.index.user_index import Index


def search(index: Index, request: Request) -> list[Hit]:
    """The best hits, best first."""
    if not index.log.count or not request.query.strip():
        return []
    scorer, floor = index.scorer(request), request.min_score or 0.0
    found = takewhile(lambda one: round(one.score, 4) >= floor, find(scorer))
    return [explain.hit(one, scorer.scope) for one in islice(found, request.top_k)]


def context(index: Index, request: Request, max_tokens: int, count: Callable[[str], int] | None = None) -> str:
    """Constraints, then what bears on the query, as fenced text of at most `max_tokens`."""
    return str(page(index, request, max_tokens, count or count_tokens)) if len(index.log) else ""


def page(index: Index, request: Request, max_tokens: int, count: Callable[[str], int] = count_tokens) -> Page:
    """A context's lines. The larger the budget, the more messages are weighed for it."""
    return compose(index.scorer(replace(request, top_k=min(20 + max_tokens // 12, 500))), max_tokens, count)


def lesson(index: Index, request: Request, useful: Sequence[str]) -> Lesson:
    """What to store so that hits like these rank higher for this user."""
    log, nodes = index.log, index.knowledge.nodes
    if not useful:
        raise InputError("Feedback needs at least one useful hit. Pass the ids that a search gave.")
    for id_ in useful:
        if id_ not in log.row and (id_ not in nodes or nodes[id_].label == "Entity"):
            raise InputError(f"No memory of {index.user_id!r} has the id {id_!r}. Pass the id of a hit.")
    if not log.count:
        return Lesson(b"{}", ())
    scorer = index.scorer(replace(request, without=frozenset(["feedback"])))  # so that no lesson depends on another
    scope = scorer.scope
    rows = {
        row for id_ in useful for row in ([log.row[id_]] if id_ in log.row else scope.evidence(nodes[id_]).tolist())
    }
    wanted = np.array(list(rows), np.intp)
    wanted = wanted[log.order(wanted, log.vectors.take(wanted) @ scope.query.vector)]
    ranking = scorer.rank(scope.allowed, scope.visible, include=wanted[:20].tolist())
    signals = {name: values[ranking.order] for name, values in ranking.reading.signals.items()}
    data = feedback.record(
        signals, ranking.reading.gates, ranking.leaders, np.isin(ranking.rows[: len(ranking.order)], wanted)
    )
    return Lesson(data, tuple(sorted(log.ids[row] for row in rows)))
