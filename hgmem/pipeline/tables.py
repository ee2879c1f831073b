"""A user's graph as pandas and NetworkX objects."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from hgmem import schema
from hgmem.consolidate import lookup
from hgmem.errors import InputError
from hgmem.graph import View, label_of
from hgmem.results import Hit

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

TIMELINE = ("start_at", "end_at", "when", "subject", "text", "status", "recorded_at", "sources", "id")
HISTORY = ("at", "action", "text", "quote", "source", "id")


def frame(rows: list[dict[str, Any]], columns: Sequence[str]) -> pd.DataFrame:
    import pandas as pd

    times = {name: "datetime64[us, UTC]" for name in columns if name == "at" or name.endswith("_at")}
    return pd.DataFrame(rows, columns=list(columns), dtype=object).astype(times).infer_objects()


def network(view: View, user_id: str) -> nx.MultiDiGraph[str]:
    import networkx as nx

    nodes = sorted(node for label in schema.LABELS if label not in schema.PRIVATE for node in view.scan(label))
    graph: nx.MultiDiGraph[str] = nx.MultiDiGraph(user_id=user_id)
    graph.add_nodes_from(
        (node.id, {"label": node.label, "id": node.id, "user_id": user_id, **node.props}) for node in nodes
    )
    for node in nodes:
        for start, type_, end, text in node.edges():
            if start in graph and end in graph:
                graph.add_edge(start, end, type=type_, **({"text": text} if text else {}))
        if (typed := node.relationship()) and typed.start in graph and typed.end in graph:
            graph.add_edge(typed.start, typed.end, type=typed.type, **typed.props)
    return graph


def ids_in(view: View, target: Any) -> list[str]:
    """The nodes that a name, an id, some hits or a query's result stand for."""
    if isinstance(target, str) and not view.known([target]):
        return [node.id for node in lookup.find_entities(view, target) or [lookup.find_entity(view, target)]]
    ids = list(dict.fromkeys(_ids(target.to_dict("records") if hasattr(target, "to_dict") else target)))
    known = view.known(ids)
    if not known:
        raise InputError("There is no node of this user to show. A Cypher query must return nodes, or their `id`.")
    return [id_ for id_ in ids if id_ in known]


def _ids(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield from [value] if label_of(value) else []
    elif isinstance(value, Hit):
        yield value.id
    elif isinstance(value, Iterable):
        for part in value.values() if isinstance(value, Mapping) else value:
            yield from _ids(part)
