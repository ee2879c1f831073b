"""The cheap first pass over every message, which picks the candidates for the ranker."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hgmem.graph import Node
from hgmem.recall.index.arrays import Rows
from hgmem.recall.index.encoding import TRAITS, Values, unit
from hgmem.recall.index.knowledge import Knowledge
from hgmem.recall.index.log import Log
from hgmem.recall.query.understanding import Query
from hgmem.text import words

Mask = NDArray[np.bool_]

_K1, _B = 1.2, 0.5
# Rarity is judged as if this many unrelated messages were stored too, so that a new memory ranks like an old one.
_UNSEEN = 20
_SEEDS = 5
_RARE = 12


class Matches:
    """How every message matches one query.

    Arrays by message have one spare zero at the end, which is what the row `NOBODY` (-1) reads.
    """

    def __init__(self, query: Query, log: Log, knowledge: Knowledge, without: Collection[str]) -> None:
        self.query, self.log, self.knowledge, self.without = query, log, knowledge, without
        self.expected = query.expected if {"meaning", "words", "answers"}.isdisjoint(without) else None
        self.probe = unit(self.expected.mapped + self.expected.recalled) if self.expected else query.vector
        """Between the question and its likely answers. One scan with it serves for both."""
        self.whole = np.append(self.scaled(log.vectors.similarity(self.probe)), 0.0)
        self.part, self.wish = self.whole.copy(), np.zeros_like(self.whole)
        parts = self.scaled(log.parts.similarity(self.probe))
        np.maximum.at(self.part, log.part_rows, parts)
        np.maximum.at(self.wish, log.part_rows[log.part_wishes], parts[log.part_wishes])

        self.postings = [log.postings.find(term) for term in query.terms]
        self.counts = np.array([len(rows) for rows, _, _ in self.postings], np.float64)
        rarity = np.log((len(log) + _UNSEEN) / (self.counts + 1))
        self.weights: Values = rarity / (rarity.sum() or 1)
        """Each term's share of the query."""
        if "keywords" in without:
            self.postings = [(rows[:0], count[:0], sections[:0]) for rows, count, sections in self.postings]
        self.importance = dict(zip(query.terms, self.weights.tolist(), strict=True))
        self.bm25, self._covers = np.zeros(len(log) + 1), np.zeros(len(log) + 1)
        # A reply is measured against other replies, or its length alone would bury it.
        length, assistant = log["length"].astype(np.float64), log["assistant"].astype(np.intp)
        usual = (np.bincount(assistant, length, 2) + 10) / (np.bincount(assistant, minlength=2) + 1)
        for (rows, count, _), weight in zip(self.postings, self.weights, strict=True):
            norm = 1 - _B + _B * length[rows] / usual[assistant[rows]]
            self.bm25[rows] += weight * count * (_K1 + 1) / (count + _K1 * norm)
            self._covers[rows] += weight
        self.named = np.zeros(len(log) + 1)
        """How rare the entities are that the message shares with the query."""
        for entity in query.who.entities:
            if rows_ := log.mentioning.get(entity.id):
                self.named[list(rows_)] += 1 / np.log2(2 + len(rows_))

    def sections(self, rows: Rows) -> NDArray[np.uint8]:
        """For each message and each of the query's terms, a bit for each eighth of the message that holds it."""
        place, found = np.full(len(self.log) + 1, len(rows)), np.zeros((len(rows) + 1, len(self.weights)), np.uint8)
        place[rows] = np.arange(len(rows))
        for term, (holders, _, sections) in enumerate(self.postings):
            found[place[holders], term] = sections
        return found[:-1]

    def scaled(self, cosines: NDArray[Any]) -> Values:
        """Cosines on the ranker's scale, where unrelated text is near 0 whatever the model."""
        floor = self.query.unrelated
        return (cosines.astype(np.float64) - floor) * (self._on("meaning") / (1 - floor))

    def candidates(self, allowed: Mask, count: int, favour: Mask | None = None) -> Rows:
        """The most promising of the allowed messages, best first."""
        log, query, on = self.log, self.query, self._on
        lift = np.maximum(self.part - self.whole[:-1].mean(), 0)
        own = self.bm25 / max(self.bm25.max(), 0.2) + lift / max(lift.max(), 0.1)
        own[-1] = 0
        near = np.append(np.maximum(own[log.before], own[log.after]), 0)
        sitting = np.zeros(len(log.sittings))
        np.maximum.at(sitting, log["sitting"], own[:-1])
        score = own[:-1] + on("neighbours") * (0.3 * near[:-1] + 0.15 * np.maximum(near[log.before], near[log.after]))
        score += on("episode") * 0.3 * sitting[log["sitting"]] + on("graph") * self.named[:-1]
        score += on("speaker") * 0.5 * np.isin(log["speaker"], query.who.speakers)
        if "reply" not in query.wants:
            score -= on("speaker") * 0.3 * log["assistant"]
        if query.days and on("time"):
            said, dated = self.timing(slice(None))
            score += np.maximum(np.exp(-np.abs(said) / 7), dated)
        if "advice" in query.wants and on("preferences"):
            score += 0.5 * (self.wish[:-1] > 0) + 0.5 * (log["traits"][:, TRAITS.index("constraints")] > 0)
        if favour is not None:
            score += favour
        score[~allowed] = -np.inf
        if on("graph"):
            score[self._related(log.best(score, _SEEDS))] += 0.3
        return log.best(score, count)

    def timing(self, rows: Rows | slice) -> tuple[Values, Values]:
        """Days from the query's nearest date to when each was said, and how well a date that it names fits one."""
        day, named = self.log["day"][rows], self.log["days"][rows]
        said, dated = np.full(len(day), np.inf), np.zeros(len(day))
        some = np.flatnonzero(named[:, 0, 0])
        starts, ends = named[some, :, 0], named[some, :, 1]
        for first, last in self.query.days[:8]:
            distance = day - np.clip(day, first, last)
            said = np.where(np.abs(distance) < np.abs(said), distance, said)
            shared = np.minimum(ends, last + 1) - np.maximum(starts, first - 1) + 1
            dated[some] = np.maximum(dated[some], np.sqrt(np.clip(shared / (ends - starts + 1), 0, 1)).max(axis=1))
        return said, dated

    def cover(self, text: str) -> float:
        """The share of the query that a text holds."""
        held = words.terms(text)
        return sum(weight for term, weight in self.importance.items() if term in held)

    def cover_of(self, row: int) -> float:
        """The share of the query that a message holds."""
        return float(self._covers[row])

    def fit(self, item: Node, row: int) -> float:
        """From 0 to 1: how much of a message's match with the query is due to one item that it states."""
        said = " ".join(link.text for link in item.links if link.other == self.log.ids[row])
        if cover := self.cover_of(row):
            return min(
                round(self.cover(f"{said} {item.props['text']} {item.props.get('predicate', '')}") / cover, 6), 1.0
            )
        return min(len(said) / max(len(self.log.props[row]["text"]), 1), 1.0)

    def _on(self, group: str) -> bool:
        return group not in self.without

    def _related(self, seeds: Rows) -> list[int]:
        """The messages that share a seldom-mentioned entity with a seed."""
        log = self.log
        hubs = [log.mentioning[link.other] for seed in seeds for link in log.links[seed] if link.type == "MENTIONS"]
        return list({row for rows in hubs if len(rows) <= _RARE for row in rows})
