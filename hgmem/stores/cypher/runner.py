"""Chooses the engine for a query, and keeps the projections."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from hgmem import forks
from hgmem.errors import QueryError
from hgmem.graph import Store
from hgmem.stores.cypher import guard, values
from hgmem.stores.cypher.replica import Replica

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
        self._replicas: OrderedDict[str | None, Replica] = OrderedDict()
        forks.watch(self)

    def after_fork(self) -> None:
        self._lock, self._replicas = threading.Lock(), OrderedDict()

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

        engine = self._store if user_id is None and isinstance(self._store, Engine) else self._replica(user_id)
        columns, rows = engine.cypher(query, bound, timeout, max_rows)
        return pd.DataFrame(rows, columns=columns)

    def clear(self) -> None:
        """Drop every projection."""
        with self._lock:
            dropped, self._replicas = self._replicas, OrderedDict()
        for replica in dropped.values():
            replica.close()

    def sweep(self) -> None:
        """Drop the projections that are behind the store, and with them any text that has since been erased."""
        with self._lock:
            held = dict(self._replicas)
        for user_id, replica in held.items():
            if not replica.is_current():
                with self._lock:
                    dropped = self._replicas.pop(user_id, replica)
                dropped.close()

    def _replica(self, user_id: str | None) -> Replica:
        with self._lock:
            replica = self._replicas.setdefault(user_id, Replica(self._store, user_id))
            self._replicas.move_to_end(user_id)
            oldest = self._replicas.popitem(last=False)[1] if len(self._replicas) > MAX_PROJECTIONS else None
        if oldest:
            oldest.close()
        return replica
