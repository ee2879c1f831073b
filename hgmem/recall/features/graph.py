"""What the graph says of each candidate: its items, their people and relationships, and the entities it mentions."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from hgmem.recall.candidates import Matches
from hgmem.recall.index.arrays import Codes, Rows
from hgmem.recall.index.encoding import Floats, Values

SIGNALS = ("named", "proper", "introduces", "asked", "of_subject", "of_other", "importance", "related", "outdated")
HUBS = ("entity", "area")

_SELDOM = 40


class Neighbourhood:
    """The candidates' surroundings, one step out. A signal is the largest value that an entity or item gives it."""

    def __init__(self, matches: Matches, rows: Rows) -> None:
        self._log, self._knowledge, query = matches.log, matches.knowledge, matches.query
        self._people = set(query.who.people)
        self._named = {entity.id for entity in query.who.entities}
        self._keys = {key for relation in query.relations for key in relation.keys}
        self._speakers = {entity for (entity, _), count in self._log.voices.items() if count}
        self._edges: dict[str, list[tuple[int, str, float]]] = {kind: [] for kind in HUBS}
        self._firsts: dict[str, int] = {}
        self._count = len(rows)
        found = {name: [0.0] * len(rows) for name in SIGNALS}
        for place, row in enumerate(rows.tolist()):
            for name, value in (*self._entities(place, row), *self._items(place, row)):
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
            if type_ != "MENTIONS" or id_ in self._speakers or not (entity := self._knowledge.nodes.get(id_)):
                continue
            mentions = max(entity.props.get("mentions", 1), 1)
            rarity = 1 / math.log2(1 + mentions)
            self._edges["entity"].append((place, id_, rarity))
            if id_ in self._named:
                yield "named", rarity
            if entity.props.get("kind") != "concept":
                yield "proper", 1.0
                yield "introduces", float(mentions == 1 or (mentions <= _SELDOM and self._first_to_mention(id_) == row))

    def _first_to_mention(self, entity: str) -> int:
        if entity not in self._firsts:
            rows = self._log.mentioning[entity]
            self._firsts[entity] = int(rows[self._log.order(rows, np.zeros(len(rows)))[-1]])
        return self._firsts[entity]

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
