"""The search indexes that an open memory keeps, one for each recent user."""

from __future__ import annotations

import contextlib
import threading
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from functools import partial

from hgmem.errors import ModelError, StoreError
from hgmem.graph import Store, View
from hgmem.models import embedders
from hgmem.pipeline.index_files import IndexFiles
from hgmem.pipeline.models import choose_embedder
from hgmem.recall import Index
from hgmem.records import Embedder

MAX_INDEXES, MAX_INDEX_BYTES = 64, 512 * 2**20  # the one in use is kept whatever its size
_LARGE_WRITE = 1000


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
        self._files = IndexFiles(store)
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

        with entry.lock:
            index, moved = self._store.read(user_id, partial(self._sync, user_id, entry))
            if moved and index.settle() and self._files.save(index):
                self._store.read(user_id, partial(self._catch_up, index, afresh=True))  # mapped, it takes no memory
            entry.nbytes = index.nbytes if moved else entry.nbytes
            with entry.idle:
                entry.readers += 1
        try:
            yield index
        finally:
            with entry.idle:
                entry.readers -= 1
                entry.idle.notify_all()
            self._evict()

    def grown(self, user_id: str, added: int) -> None:
        """After a large write, save the user's index, so that no search has to catch up with it all."""
        if added >= _LARGE_WRITE and self._files.folder:
            self._prepare(user_id)

    @contextlib.contextmanager
    def saved_again(self, user_ids: Iterable[str]) -> Iterator[None]:
        """After work that deletes these users' files, build those that there were, so that no search has to."""
        saved = list(filter(self._files.holds, user_ids))
        yield
        for user_id in saved:
            self._prepare(user_id)

    def _prepare(self, user_id: str) -> None:
        with contextlib.suppress(StoreError, ModelError), self.use(user_id):  # a search will report it
            pass

    def _sync(self, user_id: str, entry: _Cached, view: View) -> tuple[Index, bool]:
        """The index, and whether it had to change, in which case nobody is reading it."""
        embedder = choose_embedder(self._embedder, view.head.model)
        if entry.index is None or entry.index.embedder is not embedder:
            entry.index = Index(user_id, embedder, self._reranker, self._files.room if self._files.folder else None)
        if entry.index.is_at(view.head):
            return entry.index, False
        with entry.idle:
            entry.idle.wait_for(lambda: not entry.readers)
        self._catch_up(entry.index, view, afresh=not entry.index.follows(view.head))
        return entry.index, True

    def _catch_up(self, index: Index, view: View, *, afresh: bool) -> None:
        if afresh:
            self._files.load(index, view)
        index.sync(view)

    def _evict(self) -> None:
        with self._lock:
            while len(self._cached) > MAX_INDEXES or (
                len(self._cached) > 1 and sum(entry.nbytes for entry in self._cached.values()) > MAX_INDEX_BYTES
            ):
                self._cached.popitem(last=False)

    def scrub(self, user_id: str) -> None:
        """Leave no erased words in a user's index, or on disk. Their epoch must have changed, or they be gone."""
        with self._lock:
            self._cached.pop(user_id, None)
        self._files.delete(user_id)

    def close(self) -> None:
        with self._lock:
            self._cached.clear()
