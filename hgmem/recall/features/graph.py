"""What the graph says of each candidate: its items, their people and relationships, and the entities it mentions."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from hgmem.graph import Node
from hgmem.recall.candidates import Matches
from hgmem.recall.index.arrays import Codes, Rows
from hgmem.recall.index.encoding import Floats, Values

SIGNALS = (
    *("named", "tie", "asked", "asked_other", "of_subject", "of_other", "importance", "related", "outdated"),
    *("proper", "introduces", "item_named"),
)
HUBS = ("entity", "relationship", "area")
_SELDOM = 40


class Neighbourhood:
    """The candidates' surroundings, one step out."""

    def __init__(self, matches: Matches, rows: Rows) -> None:
        self._log, self._knowledge, query = matches.log, matches.knowledge, matches.query
        self._people = set(query.who.people)
        self._named = {entity.id for entity in query.who.entities}
        self._ties = {tie.id for tie in query.who.ties}
        self._keys = {key for relation in query.relations for key in relation.keys}
        self._speakers = {entity for (entity, _), count in self._log.voices.items() if count}
        self.signals: dict[str, Values] = {name: np.zeros(len(rows)) for name in SIGNALS}
        self._hubs = {kind: (Codes(), list[tuple[int, int, float]]()) for kind in HUBS}
        self.profile: list[dict[str, float]] = [{} for _ in rows]
        for place, row in enumerate(rows.tolist()):
            found = [*self._entities(place, row), *self._items(place, row)]
            for name, value in found:
                if value > self.signals[name][place]:
                    self.signals[name][place] = value

    def edges(self, kind: str) -> Floats:
        """How strongly each candidate is joined to each hub of a kind."""
        codes, edges = self._hubs[kind]
        matrix = np.zeros((len(self.profile), len(codes)), np.float32)
        for place, hub, weight in edges:
            matrix[place, hub] = weight
        return matrix

    def _join(self, kind: str, place: int, hub: Any, weight: float) -> None:
        codes, edges = self._hubs[kind]
        edges.append((place, codes[hub], weight))

    def _entities(self, place: int, row: int) -> Iterator[tuple[str, float]]:
        log = self._log
        for type_, id_, _ in log.links[row]:
            if type_ != "MENTIONS" or id_ in self._speakers or not (entity := self._knowledge.nodes.get(id_)):
                continue
            rarity, kind = 1 / math.log2(1 + max(entity.props.get("mentions", 1), 1)), entity.props.get("kind", "")
            self._join("entity", place, id_, rarity)
            self.profile[place][f"kind:{kind}"] = 1.0
            if id_ in self._named:
                yield "named", rarity
            if kind != "concept":
                yield "proper", 1.0
                if entity.props.get("mentions", 1) <= _SELDOM:
                    others = np.array(list(log.mentioning[id_]), np.intp)
                    at, position = log["at"], log["position"]
                    yield (
                        "introduces",
                        float(
                            not (
                                (at[others] < at[row]) | ((at[others] == at[row]) & (position[others] < position[row]))
                            ).any()
                        ),
                    )

    def _items(self, place: int, row: int) -> Iterator[tuple[str, float]]:
        for item in self._knowledge.holders("EVIDENCE", self._log.ids[row]):
            props, subjects = item.props, item.others("SUBJECT")
            sure, theirs = props.get("confidence", 1.0), not self._people.isdisjoint(subjects)
            predicate = props.get("relationship") or props.get("predicate") or props.get("kind") or item.label
            yield "of_subject" if theirs else "of_other", sure
            yield "importance", sure * props.get("importance", 0.5)
            yield "related", sure * ("relationship" in props)
            yield "outdated", float("invalid_at" in props)
            yield "tie", float(item.id in self._ties)
            yield "item_named", sure * (not self._named.isdisjoint(link.other for link in item.links))
            if not self._keys.isdisjoint(keys(item)):
                yield "asked" if theirs else "asked_other", sure
            self._join("relationship", place, (*subjects, predicate, props.get("area")), sure)
            self._join("area", place, props.get("area"), sure)
            for name in (predicate, item.label, f"area:{props.get('area')}"):
                self.profile[place][name] = max(sure, self.profile[place].get(name, 0))


def keys(item: Node) -> tuple[str | None, ...]:
    """What a query's relation may ask for it by."""
    return item.props.get("predicate"), item.props.get("relationship"), f"area:{item.props.get('area')}"
