"""The search indexes that an open memory keeps, one for each recent user."""

from __future__ import annotations

import contextlib
import threading
from collections import OrderedDict
from collections.abc import Iterator

from hgmem.graph import Store, View
from hgmem.models import embedders
from hgmem.pipeline.models import choose_embedder
from hgmem.recall import Index
from hgmem.records import Embedder

MAX_INDEXES, MAX_INDEX_BYTES = 64, 512 * 2**20  # the one in use is kept whatever its size


class _Cached:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        """Held to catch up, and to join the readers."""
        self.idle, self.readers = threading.Condition(), 0
        self.index: Index | None = None
        self.nbytes = 0


class Indexes:
    def __init__(self, store: Store, embedder: Embedder | None, reranker: str | None) -> None:
        self._store = store
        self._embedder = embedder
        self._reranker = embedders.reranker(reranker) if reranker else None
        self._lock = threading.Lock()
        self._cached: OrderedDict[str, _Cached] = OrderedDict()

    def __len__(self) -> int:
        return len(self._cached)

    def __iter__(self) -> Iterator[str]:
        return iter(list(self._cached))

    @contextlib.contextmanager
    def use(self, user_id: str) -> Iterator[Index]:
        """The user's search index, up to date. Threads share it, and it catches up only when none is reading it."""
        with self._lock:
            entry = self._cached.pop(user_id, None) or _Cached()
            self._cached[user_id] = entry

        def sync(view: View) -> Index:
            embedder = choose_embedder(self._embedder, view.head.model)
            if entry.index is None or entry.index.embedder is not embedder:
                entry.index = Index(user_id, embedder, self._reranker)
            if not entry.index.is_at(view.head):
                with entry.idle:
                    entry.idle.wait_for(lambda: not entry.readers)
                entry.index.sync(view)
            entry.nbytes = entry.index.nbytes
            return entry.index

        with entry.lock:
            index = self._store.read(user_id, sync)
            with entry.idle:
                entry.readers += 1
        try:
            yield index
        finally:
            with entry.idle:
                entry.readers -= 1
                entry.idle.notify_all()
            self._evict()

    def _evict(self) -> None:
        with self._lock:
            while len(self._cached) > MAX_INDEXES or (
                len(self._cached) > 1 and sum(entry.nbytes for entry in self._cached.values()) > MAX_INDEX_BYTES
            ):
                self._cached.popitem(last=False)

    def scrub(self, user_id: str) -> None:
        """Leave no erased words in a user's index."""
        with self._lock:
            self._cached.pop(user_id, None)

    def close(self) -> None:
        with self._lock:
            self._cached.clear()
