"""A message's entities and items, as far as they are the same for every query."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np

from hgmem.graph import Node
from hgmem.recall.index.encoding import TRAITS
from hgmem.recall.index.knowledge import Knowledge
from hgmem.recall.index.log import Log
from hgmem.text import words

STANDING = ("entities", "novel", "proper", "introduces", "events", "facts", "dated", "related", "outdated")

_SELDOM = 40
_KEPT = 4000
_STATING = slice(TRAITS.index("facts"), None)


class Item:
    """A fact, preference or event."""

    def __init__(self, node: Node) -> None:
        self._text, props = node.props["text"], node.props
        self.subjects, self.confidence = node.others("SUBJECT"), props.get("confidence", 1.0)
        self.keys = (props.get("predicate"), props.get("relationship"), f"area:{props.get('area', '')}")

    @cached_property
    def terms(self) -> set[int]:
        return words.terms(self._text)


class Surroundings:
    """One step out from a message."""

    def __init__(self, entities: Sequence[Node], items: Sequence[Node], introduces: bool) -> None:
        self._entities, self.items = entities, [Item(item) for item in items]
        self.rarities = {entity.id: 1 / math.log2(1 + _mentions(entity)) for entity in entities}
        self.areas = {item.keys[-1]: item.confidence for item in sorted(self.items, key=lambda item: item.confidence)}
        events = [item for item in items if item.label == "Event"]
        self.standing: tuple[float, ...] = (
            math.log1p(len(entities)),
            math.log1p(sum(_mentions(entity) == 1 for entity in entities)),
            any(map(_is_proper, entities)),
            introduces,
            math.log1p(len(events)),
            math.log1p(sum(item.label == "Fact" for item in items)),
            any("start_at" in event.props for event in events),
            max((item.props.get("confidence", 1.0) for item in items if "relationship" in item.props), default=0.0),
            any("invalid_at" in item.props for item in items),
        )
        """A value for each of `STANDING`."""

    @cached_property
    def names(self) -> list[set[int]]:
        """The terms of each entity's names."""
        return [words.terms(" ".join([one.props["name"], *one.props.get("aliases", ())])) for one in self._entities]


class Atlas:
    """The surroundings of the messages that were candidates lately. It is good until the graph changes."""

    def __init__(self, log: Log, knowledge: Knowledge) -> None:
        self.log, self.knowledge = log, knowledge
        self._known: dict[int, Surroundings] = {}

    @property
    def nbytes(self) -> int:
        """What it may come to take."""
        return 1500 * min(len(self.log), _KEPT)

    def around(self, rows: Sequence[int]) -> list[Surroundings]:
        known = self._known = self._known if len(self._known) < _KEPT else {}
        if new := [row for row in rows if row not in known]:
            speakers = {entity for (entity, _), count in self.log.voices.items() if count}
            known.update({row: self._survey(row, speakers) for row in new})
        return [known[row] for row in rows]

    def _survey(self, row: int, speakers: Collection[str]) -> Surroundings:
        log, knowledge = self.log, self.knowledge
        ids = sorted({id_ for type_, id_, _ in log.links[row] if type_ == "MENTIONS" and id_ not in speakers})
        entities = [entity for entity in map(knowledge.nodes.get, ids) if entity]
        # Most messages state nothing, which their traits show without a look at the graph.
        items = knowledge.holders("EVIDENCE", log.ids[row]) if log["traits"][row, _STATING].any() else []
        return Surroundings(entities, items, any(_is_proper(one) and self._opens(one, row) for one in entities))

    def _opens(self, entity: Node, row: int) -> bool:
        """Whether this is the first mention of an entity that is seldom mentioned."""
        if not 1 < _mentions(entity) <= _SELDOM:
            return _mentions(entity) == 1
        rows = self.log.mentioning[entity.id]
        return bool(rows[self.log.order(rows, np.zeros(len(rows)))[-1]] == row)


def _mentions(entity: Node) -> int:
    return int(max(entity.props.get("mentions", 1), 1))


def _is_proper(entity: Node) -> bool:
    return bool(entity.props.get("kind", "concept") != "concept")
