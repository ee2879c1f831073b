"""What the graph says of each candidate: its items, their people and relationships, and the entities it mentions."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import chain

import numpy as np

from hgmem.recall.candidates import Matches
from hgmem.recall.index.arrays import Codes, Rows
from hgmem.recall.index.encoding import TRAITS, Floats, Values
from hgmem.recall.index.log import NOBODY

SIGNALS = ("named", "proper", "introduces", "asked", "of_subject", "of_other", "importance", "related", "outdated")
HUBS = ("entity", "area")

_SELDOM = 40
_ONLY = -2  # stands for the row of an entity's only mention


class Neighbourhood:
    """The candidates' surroundings, one step out. A signal is the largest value that an entity or item gives it."""

    def __init__(self, matches: Matches, rows: Rows) -> None:
        self._log, self._knowledge, query = matches.log, matches.knowledge, matches.query
        self._people = set(query.who.people)
        self._named = {entity.id for entity in query.who.entities}
        self._keys = {key for relation in query.relations for key in relation.keys}
        self._speakers = {entity for (entity, _), count in self._log.voices.items() if count}
        self._edges: dict[str, list[tuple[int, str, float]]] = {kind: [] for kind in HUBS}
        self._known: dict[str, tuple[float, bool, int]] = {}
        self._count = len(rows)
        found = {name: [0.0] * len(rows) for name in SIGNALS}
        # Most messages state nothing, which their traits show without a look at the graph.
        stating = self._log["traits"][rows][:, TRAITS.index("facts") :].max(axis=1).tolist()
        for place, row in enumerate(rows.tolist()):
            for name, value in chain(self._entities(place, row), self._items(place, row) if stating[place] else ()):
                if value > found[name][place]:
                    found[name][place] = value
        self.signals: dict[str, Values] = {name: np.array(values) for name, values in found.items()}

    def edges(self, kind: str) -> Floats:
        """How strongly each candidate is joined to each hub of a kind."""
        codes, edges = Codes(), sorted(self._edges[kind])
        hubs = [codes[hub] for _, hub, _ in edges]
        matrix = np.zeros((self._count, len(codes)), np.float32)
        matrix[[place for place, _, _ in edges], hubs] = [weight for _, _, weight in edges]
        return matrix[:, np.count_nonzero(matrix, axis=0) > 1]

    def _entities(self, place: int, row: int) -> Iterator[tuple[str, float]]:
        for type_, id_, _ in self._log.links[row]:
            if type_ != "MENTIONS" or id_ in self._speakers:
                continue
            rarity, proper, first = self._known.get(id_) or self._describe(id_)
            self._edges["entity"].append((place, id_, rarity))
            if id_ in self._named:
                yield "named", rarity
            if proper:
                yield "proper", 1.0
                yield "introduces", float(first in (row, _ONLY))

    def _describe(self, id_: str) -> tuple[float, bool, int]:
        """How rare an entity is, whether it has a proper name and, if it is rare, which message mentions it first."""
        props = entity.props if (entity := self._knowledge.nodes.get(id_)) else {}
        mentions, proper = max(props.get("mentions", 1), 1), props.get("kind", "concept") != "concept"
        first = _ONLY if mentions == 1 else NOBODY
        if proper and 1 < mentions <= _SELDOM:
            rows = self._log.mentioning[id_]
            first = int(rows[self._log.order(rows, np.zeros(len(rows)))[-1]])
        self._known[id_] = 1 / math.log2(1 + mentions), proper, first
        return self._known[id_]

    def _items(self, place: int, row: int) -> Iterator[tuple[str, float]]:
        for item in self._knowledge.holders("EVIDENCE", self._log.ids[row]):
            props, theirs = item.props, not self._people.isdisjoint(item.others("SUBJECT"))
            sure, area = props.get("confidence", 1.0), props.get("area", "")
            self._edges["area"].append((place, area, sure))
            yield "of_subject" if theirs else "of_other", sure
            yield "importance", sure * props.get("importance", 0.5)
            yield "related", sure * ("relationship" in props)
            yield "outdated", float("invalid_at" in props)
            if theirs and self._keys & {props.get("predicate"), props.get("relationship"), f"area:{area}"}:
                yield "asked", sure
