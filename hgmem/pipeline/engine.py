"""What all jobs on one open memory share: the store, the models, the workers and the caches."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from datetime import UTC, datetime
from typing import TYPE_CHECKING, TypeVar

from hgmem import forks
from hgmem.consolidate.draft import Draft
from hgmem.consolidate.reviser import Reviser, ledger_of
from hgmem.errors import InputError, StoreError
from hgmem.extract import SpacyExtractor
from hgmem.graph import Change, Store, View, is_shadow
from hgmem.models.llm import Model
from hgmem.ontology import DEFAULT, Ontology
from hgmem.pipeline import summarising
from hgmem.pipeline.executors import Workers
from hgmem.pipeline.indexes import Indexes
from hgmem.pipeline.listing import Listings
from hgmem.pipeline.models import Models, choose_embedder, embedder_named
from hgmem.pipeline.profiling import Deferred
from hgmem.pipeline.upgrade import upgrade_store
from hgmem.recall import Index, Request
from hgmem.records import Embedder, Extractor, Message, Summariser

if TYPE_CHECKING:
    from hgmem.stores.cypher import Cypher

T = TypeVar("T")


class Engine:
    def __init__(
        self,
        store: Store,
        embedder: str | Embedder | None = None,
        extractor: str | Extractor | None = None,
        summariser: Summariser | None = None,
        reranker: str | None = None,
        workers: int | None = None,
        ontology: Ontology | None = None,
        llm: Model | None = None,
    ) -> None:
        self.store = store
        self.embedder = embedder_named(embedder) if isinstance(embedder, str) else embedder
        if extractor is None or isinstance(extractor, str):
            extractor = SpacyExtractor(extractor, ontology)
        self.extractor = extractor
        self._extended = SpacyExtractor()
        self.summariser = summariser
        self.ontology = ontology
        """The caller's. With none, each user keeps the one that was stored with them."""
        self.llm = llm
        self.workers = Workers(workers)
        self._reranker = reranker
        self._cypher: Cypher | None = None
        upgrade_store(store)
        self._begin()
        forks.watch(self)

    def after_fork(self) -> None:
        """Another thread may have been changing a cache. The store, the workers and Cypher see to themselves."""
        forks.abandon(self.indexes)
        self._begin()

    def _begin(self) -> None:
        self._lock = threading.Lock()
        self.indexes = Indexes(self.store, self.embedder, self._reranker)
        self.listings = Listings()
        self.deferred: weakref.WeakValueDictionary[int, Deferred] = weakref.WeakValueDictionary()

    def users(self) -> list[str]:
        return [user_id for user_id in self.store.users() if not is_shadow(user_id)]

    def require(self, user_id: str) -> None:
        """Refuse a user who is not in the store, where going on would hide a misspelling."""
        if not self.store.read(user_id, lambda view: view.head.revision):
            raise InputError(f"There is no user {user_id!r} in this store. `hgmem stats` lists the users.")

    def models(self, user_id: str) -> Models:
        recorded = self.store.read(user_id, lambda view: view.head.model) or self.store.model()
        return Models(self.extractor_for(user_id), choose_embedder(self.embedder, recorded))

    def extractor_for(self, user_id: str) -> Extractor:
        """The built-in one recognises the names and patterns of the ontology that is stored with the user."""
        if self.ontology is not None or type(self.extractor) is not SpacyExtractor:
            return self.extractor
        stored = self.store.read(user_id, lambda view: ledger_of(Draft(user_id, view)).terms)
        if stored is not DEFAULT and stored != self._extended.ontology:  # the same one keeps its workers
            self._extended = SpacyExtractor(self.extractor.model, stored)
        return self.extractor if stored is DEFAULT else self._extended

    def warm(self, user_id: str | None) -> None:
        if user_id:
            models = self.models(user_id)
        else:
            models = Models(self.extractor, choose_embedder(self.embedder, self.store.model()))
        models.fetch()
        now = datetime.now(UTC)
        models.prepare([(Message("I moved to Oslo last March, and I love it.", at=now), None)])
        if user_id:
            with self.index(user_id) as index:
                index.search(Request("Where did I live last March?", now))

    def write(self, user_id: str, work: Callable[[View], Change | None]) -> None:
        """Commit a change, and then have the user's own summariser write what it left extractive."""
        changes: list[Change | None] = []

        def noted(view: View) -> Change | None:
            changes.append(work(view))
            return changes[-1]

        self.store.write(user_id, noted)
        if changes[-1]:
            summarising.rewrite(self, user_id, changes[-1].put)

    def reviser(self, user_id: str, view: View) -> Reviser:
        return Reviser(Draft(user_id, view), self.ontology)

    def revise(self, user_id: str, job: Callable[[Reviser], T]) -> T:
        """Run a job on an existing user's graph, and commit what it did."""
        self.require(user_id)
        results: list[T] = []

        def work(view: View) -> Change | None:
            reviser = self.reviser(user_id, view)
            results.append(job(reviser))
            return reviser.draft.change(view.head.model) if view.head.revision else None

        self.write(user_id, work)
        return results[-1]

    def index(self, user_id: str) -> AbstractContextManager[Index]:
        """The user's search index, up to date."""
        return self.indexes.use(user_id)

    @property
    def cypher(self) -> Cypher:
        from hgmem.stores.cypher import Cypher

        with self._lock:
            self._cypher = self._cypher or Cypher(self.store)
            return self._cypher

    def wipe(self) -> None:
        """Clear erased words out of the store's files and of the caches that users share."""
        if self._cypher:
            self._cypher.sweep()
        self.store.scrub()

    def close(self) -> None:
        for deferred in list(self.deferred.values()):
            with suppress(StoreError):
                deferred.read()
        self.workers.close()
        self.indexes.close()
        if self._cypher:
            self._cypher.clear()
        self.store.close()
