"""What all jobs on one open memory share: the store, the models, the workers and the caches."""

from __future__ import annotations

import contextlib
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, TypeVar

from hgmem.consolidate import entity_resolution
from hgmem.consolidate.draft import Draft
from hgmem.consolidate.highlights import Extractive
from hgmem.consolidate.reviser import Reviser
from hgmem.errors import InputError
from hgmem.extract import SpacyExtractor
from hgmem.graph import Change, Store, View, is_shadow
from hgmem.models import embedders
from hgmem.pipeline.executors import Workers
from hgmem.pipeline.models import Models, choose_embedder, embedder_named
from hgmem.recall import Index
from hgmem.records import Embedder, Extractor, Summariser

if TYPE_CHECKING:
    from hgmem.stores.cypher import Cypher

T = TypeVar("T")

MAX_INDEXES, MAX_INDEX_BYTES = 64, 512 * 2**20  # the one in use is kept whatever its size


class _Cached:
    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.index: Index | None = None
        self.nbytes = 0


class Engine:
    def __init__(
        self,
        store: Store,
        embedder: str | Embedder | None = None,
        extractor: str | Extractor | None = None,
        summariser: Summariser | None = None,
        reranker: str | None = None,
        workers: int | None = None,
    ) -> None:
        self.store = store
        self.embedder = embedder_named(embedder) if isinstance(embedder, str) else embedder
        self.extractor = SpacyExtractor(extractor) if extractor is None or isinstance(extractor, str) else extractor
        self.summariser = summariser or Extractive()
        self.workers = Workers(workers)
        self._reranker = embedders.reranker(reranker) if reranker else None
        self._lock = threading.Lock()
        self._indexes: OrderedDict[str, _Cached] = OrderedDict()
        self._cypher: Cypher | None = None

    def users(self) -> list[str]:
        return [user_id for user_id in self.store.users() if not is_shadow(user_id)]

    def require(self, user_id: str) -> None:
        """Refuse a user who is not in the store, where going on would hide a misspelling."""
        if not self.store.read(user_id, lambda view: view.head.revision):
            raise InputError(f"There is no user {user_id!r} in this store. `hgmem stats` lists the users.")

    def models(self, user_id: str) -> Models:
        recorded = self.store.read(user_id, lambda view: view.head.model) or self.store.model()
        return Models(self.extractor, choose_embedder(self.embedder, recorded))

    def revise(self, user_id: str, job: Callable[[Reviser], T]) -> T:
        """Run a job on an existing user's graph, and commit what it did."""
        self.require(user_id)
        results: list[T] = []

        def work(view: View) -> Change | None:
            reviser = Reviser(Draft(user_id, view), self.summariser)
            results.append(job(reviser))
            return reviser.draft.change(view.head.model) if view.head.revision else None

        self.store.write(user_id, work)
        return results[-1]

    @contextlib.contextmanager
    def index(self, user_id: str) -> Iterator[Index]:
        """The user's search index, up to date and held for this thread."""
        with self._lock:
            entry = self._indexes.pop(user_id, None) or _Cached()
            self._indexes[user_id] = entry

        def sync(view: View) -> Index:
            embedder = choose_embedder(self.embedder, view.head.model)
            if entry.index is None or entry.index.embedder is not embedder:
                entry.index = Index(user_id, embedder, self._reranker)
            entry.index.sync(view)
            entry.nbytes = entry.index.nbytes
            return entry.index

        try:
            with entry.lock:
                yield self.store.read(user_id, sync)
        finally:
            self._evict()

    def _evict(self) -> None:
        with self._lock:
            while len(self._indexes) > MAX_INDEXES or (
                len(self._indexes) > 1 and sum(entry.nbytes for entry in self._indexes.values()) > MAX_INDEX_BYTES
            ):
                self._indexes.popitem(last=False)

    @property
    def cypher(self) -> Cypher:
        from hgmem.stores.cypher import Cypher

        with self._lock:
            self._cypher = self._cypher or Cypher(self.store)
            return self._cypher

    def wipe(self) -> None:
        """Clear erased words out of the caches and the store's files."""
        self._drop_caches()
        self.store.scrub()

    def _drop_caches(self) -> None:
        with self._lock:
            self._indexes.clear()
            if self._cypher:
                self._cypher.clear()
        entity_resolution.clear_cache()

    def close(self) -> None:
        self.workers.close()
        self._drop_caches()
        self.store.close()
