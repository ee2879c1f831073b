"""One user's search index, kept in step with their graph."""

from __future__ import annotations

import gc
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any, BinaryIO

from msgspec import msgpack

from hgmem.graph import Head, View
from hgmem.models import embedders
from hgmem.models.embedders import CrossEncoder
from hgmem.recall import feedback, ranker, searching
from hgmem.recall.candidates import Matches
from hgmem.recall.features.surroundings import Atlas
from hgmem.recall.feedback import Lesson
from hgmem.recall.index import intake, knowledge, saving
from hgmem.recall.index.arrays import Column
from hgmem.recall.index.log import Log, Totals
from hgmem.recall.index.spool import Room, spooling
from hgmem.recall.query.understanding import understand
from hgmem.recall.ranking import Scorer
from hgmem.recall.request import Request
from hgmem.recall.scope import Scope
from hgmem.recall.visibility import Visibility
from hgmem.records import Embedder
from hgmem.results import Hit

_FEWEST_CHANGES = 2000
_CHANGED_SHARE = 50
_WITNESSES = 32
_OF_THE_MODEL = frozenset(("meaning", "words", "answers"))
_BY_TERMS_ALONE = {"always": -3.0, "cover": 7.0}  # even odds where a message holds a little under half of the query


@dataclass(frozen=True)
class _Note:
    """What a saved index holds besides its columns."""

    epoch: str
    revision: int
    totals: Totals


class Index:
    """Any number of threads may search it at once, but none during `sync`."""

    def __init__(
        self, user_id: str, embedder: Embedder, reranker: CrossEncoder | None = None, room: Room | None = None
    ) -> None:
        self.user_id, self._room = user_id, room
        self.rankers: Mapping[str, ranker.Ranker] = ranker.shipped()
        self.embedder, self._reranker = embedder, reranker
        self.log: Log
        self.knowledge: knowledge.Knowledge
        self.habits: feedback.Habits
        self._atlas: Atlas
        self._head: Head | None
        self._changes: int
        """How many nodes it has taken in since it last settled."""
        self._clear()

    @property
    def nbytes(self) -> int:
        """Roughly the memory that it takes."""
        return 20_000 + self.log.nbytes + self.knowledge.nbytes + self.habits.nbytes + self._atlas.nbytes

    def is_at(self, head: Head) -> bool:
        """It has nothing to catch up with."""
        return self._head is not None and (self._head.epoch, self._head.revision) == (head.epoch, head.revision)

    def follows(self, head: Head) -> bool:
        """It can catch up with this head, without starting afresh."""
        own = self._head
        if own is None or own.epoch != head.epoch or not head.horizon <= own.revision <= head.revision:
            return False
        return 4 * (len(self.log) - self.log.count) <= len(self.log)  # past that, dead rows slow every search

    def sync(self, view: View) -> None:
        """Catch up with the graph."""
        if not self.is_at(view.head):
            if not self.follows(view.head):
                self._clear()
            with self._all_or_nothing():
                self._apply(view)

    def settle(self) -> bool:
        """Fold the latest changes in, if there are enough to be worth the time. Then it is worth saving too."""
        if self._changes < max(_FEWEST_CHANGES, self.log.count // _CHANGED_SHARE):
            return False
        with self._all_or_nothing():
            self.log.settle()
            self.knowledge.settle()
        self._changes = 0
        return True

    def save(self, file: BinaryIO) -> None:
        """Write it to a new file. It must have just settled."""
        assert self._head and not self._changes
        note = _Note(self._head.epoch, self._head.revision, self.log.totals)
        saving.write(file, msgpack.encode(note), _columns(self.log, self.knowledge))

    def load(self, file: BinaryIO, view: View) -> bool:
        """Start from a saved index and catch up. If it is damaged or not of this graph, be left empty instead."""
        self._clear()
        with self._all_or_nothing(), suppress(saving.Unusable):
            saved = saving.Saved(file)
            note = msgpack.decode(saved.note, type=_Note)
            self._head, self.log = Head(note.revision, note.epoch), Log(note.totals)
            self._atlas = Atlas(self.log, self.knowledge)
            if self.follows(view.head):
                saved.check()
                saved.map(_columns(self.log, self.knowledge))
                self.habits.put(view.scan("Feedback"))
                if self._verified(view):
                    return True
        self._clear()
        return False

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
        legible = embedders.reads(self.embedder.name, query.text)
        if not legible:
            request = replace(request, without=request.without | _OF_THE_MODEL)
        matches = Matches(query, self._atlas, request.without)
        chosen = self.rankers["plain" if query.word_vectors is None or "words" in request.without else "words"]
        chosen = chosen if legible else replace(chosen, relevance=_BY_TERMS_ALONE)
        return Scorer(Scope(request, matches, visibility), chosen, self.habits, self._reranker)

    def _clear(self) -> None:
        self._head, self._changes = None, 0
        self.log, self.knowledge, self.habits = Log(), knowledge.Knowledge(), feedback.Habits()
        self._atlas = Atlas(self.log, self.knowledge)

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self._clear()  # half an update cannot be resumed
            raise

    def _apply(self, view: View) -> None:
        head, since = view.head, self._head.revision if self._head else 0
        deleted = [id_ for revision, id_ in head.deleted if revision > since] if self._head else []
        intake.delete(self.log, deleted)
        for id_ in deleted:
            self.knowledge.delete(id_)
            self.habits.delete(id_)
        with _collector_paused(), spooling(self._room):
            self._changes += len(deleted) + intake.put(self.log, view.scan("Message", since))
            for label in knowledge.LABELS:
                self._changes += self.knowledge.put(view.scan(label, since))
            self.habits.put(view.scan("Feedback", since))
        self._head, self._atlas = head, Atlas(self.log, self.knowledge)

    def _verified(self, view: View) -> bool:
        """Catch up, and see that the graph is the one that was saved: an old copy of a store has the same epoch."""
        latest = self.log.ids.take(slice(-_WITNESSES, None))
        if not self.is_at(view.head):
            self._apply(view)
        latest = [id_ for id_ in latest if id_ in self.log.row]
        counts = view.counts()
        return (
            self.follows(view.head)
            and counts.get("Message", 0) == self.log.count
            and all(counts.get(label, 0) == self.knowledge.count("tag", label) for label in knowledge.LABELS)
            and view.known(latest) == set(latest)
        )


def _columns(log: Log, known: knowledge.Knowledge) -> dict[str, Column]:
    return dict(log.columns()) | {f"knowledge.{name}": column for name, column in known.columns()}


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
