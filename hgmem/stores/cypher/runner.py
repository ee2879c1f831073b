"""Chooses the engine for a query, and keeps the projections."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from hgmem.errors import QueryError
from hgmem.graph import Head, Store, is_shadow
from hgmem.stores.cypher import guard, values
from hgmem.stores.cypher.host import Hosted, sweep
from hgmem.stores.cypher.projection import extract

if TYPE_CHECKING:
    import pandas as pd

MAX_PROJECTIONS = 4
MAX_TIMEOUT = 86_400.0


@runtime_checkable
class Engine(Protocol):
    """Runs a checked query without letting it write, and raises `QueryError` at either limit."""

    def cypher(self, query: str, parameters: Mapping[str, Any], timeout: float, max_rows: int) -> values.Table: ...


class Cypher:
    """Read-only Cypher on a store. Safe across threads."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._projections: OrderedDict[str | None, tuple[dict[str, tuple[str, int]], Hosted]] = OrderedDict()

    def run(
        self,
        query: str,
        parameters: Mapping[str, Any] | None = None,
        *,
        user_id: str | None = None,
        timeout: float = 30.0,
        max_rows: int = 100_000,
    ) -> pd.DataFrame:
        """Answer from one user's graph, which also binds `$user_id`, or else from the whole store."""
        import pandas as pd

        if not isinstance(query, str) or not isinstance(parameters, Mapping | None):
            raise QueryError("Give the query as a string and its parameters as a dict.")
        if not (isinstance(timeout, int | float) and 0 < timeout <= MAX_TIMEOUT):
            raise QueryError(f"The timeout must be above 0 and at most {MAX_TIMEOUT:,.0f} seconds, not {timeout!r}.")
        if not (isinstance(max_rows, int) and 0 < max_rows < 2**62):
            raise QueryError(f"The row limit must be a whole number above 0, not {max_rows!r}.")
        query, strings = guard.checked(query)
        given = {**({} if user_id is None else {"user_id": user_id}), **(parameters or {}), **strings}
        bound = {str(name): values.parameter(name, value) for name, value in given.items()}

        engine = self._store if user_id is None and isinstance(self._store, Engine) else self._projection(user_id)
        columns, rows = engine.cypher(query, bound, timeout, max_rows)
        return pd.DataFrame(rows, columns=columns)

    def clear(self) -> None:
        """Drop every projection, and with them any text that has since been erased."""
        with self._lock:
            self._projections.clear()
        sweep()

    def _projection(self, user_id: str | None) -> Hosted:
        users = [user for user in self._store.users() if not is_shadow(user)] if user_id is None else [user_id]
        # Held while building, so that threads share one build and `clear` also drops a build in progress.
        with self._lock:
            versions = {user: _version(self._store.read(user, lambda view: view.head)) for user in users}
            cached = self._projections.pop(user_id, None)
            if cached is None or cached[0] != versions or not cached[1].alive:
                del cached  # frees the old graph before the new one is built
                extracts = {user: self._store.read(user, partial(extract, user)) for user in users}
                cached = {user: _version(each.head) for user, each in extracts.items()}, Hosted(extracts.values())
            self._projections[user_id] = cached
            if len(self._projections) > MAX_PROJECTIONS:
                self._projections.popitem(last=False)
            return cached[1]


def _version(head: Head) -> tuple[str, int]:
    return head.epoch, head.revision
