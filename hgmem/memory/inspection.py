"""Reading the graph: profiles, tables, Cypher and pictures."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from hgmem import schema
from hgmem.consolidate import lookup
from hgmem.graph import View
from hgmem.memory.base import Base
from hgmem.pipeline import arguments, listing, profiling, tables
from hgmem.pipeline.arguments import When
from hgmem.results import Hit, Profile

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd
    from matplotlib.figure import Figure


class Inspection(Base):
    def profile(self, user_id: str, *, person: str | None = None, as_of: When | None = None) -> Profile:
        """What is known of the owner, or of a person given by name, alias or id."""
        person, moment = arguments.name(person, "person"), arguments.through(as_of)
        return self._read(user_id, profiling.profile(self._engine, user_id, person, moment))

    def timeline(self, user_id: str, *, person: str | None = None) -> pd.DataFrame:
        """The events, oldest first: all of them, or those that concern one person."""
        person = arguments.name(person, "person")
        return self._table(user_id, lambda view: lookup.timeline(view, person), tables.TIMELINE)

    def history(self, item: str, user_id: str) -> pd.DataFrame:
        """When an item, given by id, and its rivals were stated, repeated, superseded or corrected."""
        item = arguments.text(item, "item")
        return self._table(user_id, lambda view: lookup.history(view, user_id, item), tables.HISTORY)

    def cypher(
        self,
        query: str,
        parameters: Mapping[str, Any] | None = None,
        user_id: str | None = None,
        *,
        timeout: float = 30.0,
        max_rows: int = 100_000,
    ) -> pd.DataFrame:
        """Run a read-only query. With `user_id` it sees that user alone, and `$user_id` is bound."""
        user_id = None if user_id is None else arguments.user(user_id)
        return self._engine.cypher.run(query, parameters, user_id=user_id, timeout=timeout, max_rows=max_rows)

    def graph(self, user_id: str) -> nx.MultiDiGraph[str]:
        """The user's graph. Nodes have `label` and their properties, and edges have `type`."""
        return self._read(user_id, lambda view: tables.network(view, user_id))

    def show(self, target: str | Hit | Sequence[Hit] | pd.DataFrame, user_id: str) -> Any:
        """In a notebook, draw the neighbourhood of an entity (by name), a node (by id), hits or a Cypher result."""
        from hgmem.pipeline.browsing import offline

        return self._read(user_id, lambda view: offline.show(view, user_id, tables.ids_in(view, target)))

    def plot(self, what: Literal["timeline", "preferences"], user_id: str, *, person: str | None = None) -> Figure:
        """Plot the events, or the preferences over time, of the owner or another person."""
        from hgmem import explore

        person = arguments.name(person, "person")
        return self._read(
            user_id,
            lambda view: explore.plot(view, user_id, what, person and lookup.find_entity(view, person, person=True).id),
        )

    def users(self) -> list[str]:
        """The id of every user, sorted."""
        return self._engine.users()

    def stats(self, user_id: str) -> dict[str, int]:
        """The user's number of nodes of each label."""
        counts = self._read(user_id, lambda view: view.counts())
        return {label: counts.get(label, 0) for label in schema.QUERYABLE}

    def _table(
        self, user_id: str, rows: Callable[[View], list[dict[str, Any]]], columns: Sequence[str]
    ) -> pd.DataFrame:
        shown = self._read(user_id, lambda view: listing.unexpired(view, user_id, rows(view), arguments.now()))
        return tables.frame(shown, columns)
