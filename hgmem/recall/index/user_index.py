"""One user's search index, kept in step with their graph."""

from __future__ import annotations

import gc
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from hgmem.graph import Head, View
from hgmem.models.embedders import CrossEncoder
from hgmem.recall import feedback, ranker, searching
from hgmem.recall.candidates import Matches
from hgmem.recall.feedback import Lesson
from hgmem.recall.index import knowledge
from hgmem.recall.index.log import Changed, Log
from hgmem.recall.query.understanding import understand
from hgmem.recall.ranking import Scorer
from hgmem.recall.request import Request
from hgmem.recall.scope import Scope
from hgmem.recall.visibility import Visibility
from hgmem.records import Embedder
from hgmem.results import Hit


class Index:
    """Any number of threads may search it at once, but none during `sync`."""

    def __init__(self, user_id: str, embedder: Embedder, reranker: CrossEncoder | None = None) -> None:
        self.user_id = user_id
        self.rankers: Mapping[str, ranker.Ranker] = ranker.shipped()
        self.embedder, self._reranker = embedder, reranker
        self._head: Head | None
        self._clear()

    @property
    def nbytes(self) -> int:
        """Roughly the memory that it takes."""
        return 20_000 + self.log.nbytes + self.knowledge.nbytes + self.habits.nbytes

    def is_at(self, head: Head) -> bool:
        """It has nothing to catch up with."""
        return self._head is not None and (self._head.epoch, self._head.revision) == (head.epoch, head.revision)

    def sync(self, view: View) -> None:
        """Catch up with the graph."""
        head = view.head
        if self.is_at(head):
            return
        if self._head is None or self._head.epoch != head.epoch or self._head.revision > head.revision:
            self._clear()
        try:
            try:
                self._apply(view, head)
            except Changed:
                self._clear()
                self._apply(view, head)
        except BaseException:
            self._clear()  # half an update cannot be resumed
            raise
        self._head = head

    def search(self, request: Request) -> list[Hit]:
        return searching.search(self, request)

    def context(self, request: Request, *args: Any, **kwargs: Any) -> str:
        return searching.context(self, request, *args, **kwargs)

    def lesson(self, request: Request, useful: Sequence[str]) -> Lesson:
        return searching.lesson(self, request, useful)

    def scorer(self, request: Request) -> Scorer:
        """The request, understood and matched against every message. There must be at least one."""
        visibility = Visibility(request.where, self.log, self.knowledge)
        query = understand(request.query, request.now, self.log, self.knowledge, self.embedder, visibility)
        matches = Matches(query, self.log, self.knowledge, request.without)
        chosen = self.rankers["plain" if query.word_vectors is None or "words" in request.without else "words"]
        return Scorer(Scope(request, matches, visibility), chosen, self.habits, self._reranker)

    def _clear(self) -> None:
        self._head = None
        self.log, self.knowledge, self.habits = Log(), knowledge.Knowledge(), feedback.Habits()

    def _apply(self, view: View, head: Head) -> None:
        since = self._head.revision if self._head else 0
        for revision, id_ in head.deleted if self._head else ():
            if revision > since:
                if id_ in self.log.row:
                    raise Changed
                self.knowledge.delete(id_)
                self.habits.delete(id_)
        with _collector_paused():
            self.log.put(view.scan("Message", since))
            for label in knowledge.LABELS:
                self.knowledge.put(view.scan(label, since))
            self.habits.put(view.scan("Feedback", since))


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Loading makes millions of objects and no cycles, and looking for cycles among them doubles its time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if gc.get_count()[0] > 100_000 and not gc.get_freeze_count():
            gc.freeze()
            gc.unfreeze()  # they are now in the oldest generation, without having been searched once for each
        if enabled:
            gc.enable()
