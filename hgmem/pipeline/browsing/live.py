"""Paging through the lists of a memory of any size."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from datetime import UTC, datetime
from typing import Any, TypeVar

from hgmem.consolidate import profile_page
from hgmem.consolidate.draft import Draft
from hgmem.consolidate.reviser import ledger_of
from hgmem.errors import InputError
from hgmem.graph import View, label_of
from hgmem.pipeline.browsing import cards, lists, reading

T = TypeVar("T")
_KEPT = 128


class Cache:
    """What was worked out lately, so that a further page costs no scan. It holds ids and days, and no text."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._values: OrderedDict[Hashable, Any] = OrderedDict()

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        with self._lock:
            value: T | None = self._values.pop(key, None)
        value = make() if value is None else value
        with self._lock:
            self._values[key] = value
            if len(self._values) > _KEPT:
                self._values.popitem(last=False)
        return value


class Browser:
    """One user's memory as it stands at this moment."""

    def __init__(self, view: View, user_id: str, cache: Cache) -> None:
        self._cache, self._state = cache, (user_id, view.head.epoch, view.head.revision, 0)
        now, expiries = datetime.now(UTC), self._cached("expiries", lambda: reading.expiries(view, user_id))
        expired = [id_ for at, id_ in expiries if at <= now]
        self._state = (*self._state[:3], len(expired))
        self.reading = reading.Unexpired(view, self._cached("hidden", lambda: reading.concealed(view, expired)))
        self.ontology = ledger_of(Draft(user_id, view)).terms

    def terms(self) -> dict[str, list[str]]:
        return {"kinds": list(self.ontology.kinds), "headings": profile_page.headings(self.ontology)}

    def cards(self, ids: Sequence[str]) -> list[cards.Card]:
        return cards.cards(self.reading, ids, self.ontology)

    def page(self, name: str, of: str, first: str, last: str, offset: int, limit: int, at: str) -> dict[str, Any]:
        """Of what held between two days. With `at`, the offset counts from that id."""
        lister = next((one for one in lists.BY_LABEL.get(label_of(of), ()) if one.__name__ == name), None)
        if lister is None:
            raise InputError(f"The explorer has no list called {name[:40]!r} for {of[:40]!r}.")
        found = self._cached((name, of), lambda: lists.entries(self.reading, lister(self.reading, of)))
        if last and lister in (lists.people, lists.things):
            days = self._cached("first days", lambda: lists.first_days(self.reading))
            found = [entry._replace(start=days.get(entry.id, "")) for entry in found]
        ids = [entry.id for entry in found if entry.overlaps(first, last)]
        offset += ids.index(at) if at in ids else 0
        return {"cards": self.cards(ids[offset : offset + limit]), "offset": offset, "total": len(ids)}

    def _cached(self, key: Hashable, make: Callable[[], T]) -> T:
        return self._cache.get((self._state, key), make)
