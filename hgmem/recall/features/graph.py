"""What the graph says of each candidate: its items, their people and relationships, and the entities it mentions."""

from __future__ import annotations

import numpy as np

from hgmem.recall.candidates import Matches
from hgmem.recall.features.surroundings import STANDING, Surroundings
from hgmem.recall.index.arrays import Codes, Rows
from hgmem.recall.index.encoding import Floats, Values

HUBS = ("entity", "area")

_ASKED = ("named", "of_subject", "asked", "name_cover", "item_cover")


class Neighbourhood:
    """The candidates' surroundings, set against a query."""

    def __init__(self, matches: Matches, rows: Rows) -> None:
        self._matches, query = matches, matches.query
        self._people = set(query.who.people)
        self._named = {entity.id for entity in query.who.entities}
        self._keys = {key for relation in query.relations for key in relation.keys}
        self._around = matches.atlas.around(rows.tolist())
        table = [(*one.standing, *self._asked(one, row)) for one, row in zip(self._around, rows.tolist(), strict=True)]
        self.signals: dict[str, Values] = dict(zip((*STANDING, *_ASKED), np.array(table, float).T, strict=True))

    def edges(self, kind: str) -> Floats:
        """How strongly each candidate is joined to each hub of a kind."""
        codes, hubs = Codes(), [one.rarities if kind == "entity" else one.areas for one in self._around]
        columns = [codes[hub] for own in hubs for hub in own]
        matrix = np.zeros((len(hubs), len(codes)), np.float32)
        places = np.repeat(np.arange(len(hubs)), [len(own) for own in hubs])
        matrix[places, columns] = [weight for own in hubs for weight in own.values()]
        return matrix[:, np.count_nonzero(matrix, axis=0) > 1]

    def _asked(self, one: Surroundings, row: int) -> tuple[float, ...]:
        """Each is the largest value that an entity or an item gives it."""
        named = max(one.rarities[id_] for id_ in shared) if (shared := self._named & one.rarities.keys()) else 0.0
        of_subject = asked = name_cover = item_cover = 0.0
        worded = self._matches.bm25[row] > 0
        for item in one.items:
            if not self._people.isdisjoint(item.subjects):
                of_subject = max(of_subject, item.confidence)
                asked = asked if self._keys.isdisjoint(item.keys) else max(asked, item.confidence)
                item_cover = max(item_cover, self._matches.share(item.terms)) if worded else 0.0
        if worded and one.rarities:
            name_cover = max(map(self._matches.share, one.names))
        return named, of_subject, asked, name_cover, item_cover
