"""The cheap first pass, which picks the candidates for the ranker."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hgmem.graph import Node
from hgmem.recall.features.surroundings import Atlas
from hgmem.recall.index.arrays import Mask, Rows
from hgmem.recall.index.encoding import TRAITS, Values, unit
from hgmem.recall.index.log import NOBODY
from hgmem.recall.query.understanding import Query
from hgmem.recall.shortlist import Shortlist
from hgmem.text import words

__all__ = ["Mask", "Matches"]

_K1, _B = 1.2, 0.5
# Rarity is judged as if this many unrelated messages were stored too, so that a new memory ranks like an old one.
_UNSEEN = 20
_SEEDS = 5
_RARE = 12
_NEAR_DAYS = 7


class Matches:
    """How the messages match one query.

    Arrays by message have one spare zero at the end, which is what the row `NOBODY` (-1) reads.
    """

    def __init__(self, query: Query, atlas: Atlas, without: Collection[str]) -> None:
        self.query, self.atlas, self.without = query, atlas, without
        self.log, self.knowledge = atlas.log, atlas.knowledge
        self.expected = query.expected if {"meaning", "words", "answers"}.isdisjoint(without) else None
        self.probe = unit(self.expected.mapped + self.expected.recalled) if self.expected else query.vector
        """Between the question and its likely answers. One scan with it serves for both."""

        log = self.log
        languages, sought = log.languages, zip(query.terms, query.words, strict=True)
        self.postings = [log.postings.find_any({term, *words.sought(word, languages)}) for term, word in sought]
        self.counts = np.array([len(holders.rows) for holders in self.postings], np.float64)
        rarity = np.log((log.count + _UNSEEN) / (self.counts + 1))
        self.weights: Values = rarity / (rarity.sum() or 1)
        """Each term's share of the query."""
        if "keywords" in without:
            self.postings = [holders._replace(rows=holders.rows[:0]) for holders in self.postings]
        self.importance = dict(zip(query.terms, self.weights.tolist(), strict=True))
        self.bm25, self._covers = np.zeros(len(log) + 1, np.float32), np.zeros(len(log) + 1, np.float32)
        slopes = _B / log.usual_lengths  # a reply is measured against other replies, or its length alone would bury it
        for (rows, count, _), weight in zip(self.postings, self.weights, strict=True):
            if len(rows):
                norm = 1 - _B + log["length"][rows] * slopes[log["assistant"][rows].view(np.uint8)]
                self.bm25[rows] += weight * count * (_K1 + 1) / (count + _K1 * norm)
                self._covers[rows] += weight
        self.named = np.zeros(len(log) + 1, np.float32)
        """How rare the entities are that the message shares with the query."""
        for entity in query.who.entities:
            rows = log.mentioning[entity.id]
            self.named[rows] += 1 / np.log2(2 + len(rows))

    def sections(self, rows: Rows) -> NDArray[np.uint8]:
        """For each message and each of the query's terms, a bit for each eighth of the message that holds it."""
        found = np.zeros((len(rows), len(self.weights)), np.uint8)
        for term, holders in enumerate(self.postings):
            if len(holders.rows):
                places = np.minimum(holders.rows.searchsorted(rows), len(holders.rows) - 1)
                found[:, term] = holders.sections[places] * (holders.rows[places] == rows)
        return found

    def scaled(self, cosines: NDArray[Any]) -> Values:
        """Cosines on the ranker's scale, where unrelated text is near 0 whatever the model."""
        floor = self.query.unrelated
        return (cosines.astype(np.float64) - floor) * (self._on("meaning") / (1 - floor))

    def candidates(self, allowed: Mask, count: int, favour: Mask | None = None) -> Rows:
        """The most promising of the allowed messages, best first."""
        log, query, on = self.log, self.query, self._on
        rows = self._shortlist.rows(allowed, count, self._favoured(favour))
        score = self._with_context(rows) + on("graph") * self.named[rows]
        score += on("speaker") * 0.5 * np.isin(log["speaker"][rows], query.who.speakers)
        if query.wants.isdisjoint(("reply", "overview")):
            score -= on("speaker") * 0.3 * log["assistant"][rows]
        if query.days and on("time"):
            said, dated = self.timing(rows)
            score += np.maximum(np.exp(-np.abs(said) / _NEAR_DAYS), dated)
        if "advice" in query.wants and on("preferences"):
            score += 0.5 * (log["wishes"][rows] > 0) + 0.5 * (log["traits"][rows, TRAITS.index("constraints")] > 0)
        if favour is not None:
            score += favour[rows]
        score[~allowed[rows]] = -np.inf
        if on("graph"):
            score[np.isin(rows, self._related(log.best(score, _SEEDS, rows)))] += 0.3
        return log.best(score, count, rows)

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
        return self.share(words.terms(text))

    def share(self, terms: Collection[int]) -> float:
        """The share of the query that some terms make up."""
        return sum(weight for term, weight in self.importance.items() if term in terms)

    def cover_of(self, row: int) -> float:
        """The share of the query that a message holds."""
        return round(float(self._covers[row]), 7)

    def fit(self, item: Node, row: int) -> float:
        """From 0 to 1: how much of a message's match with the query is due to one item that it states."""
        said = " ".join(link.text for link in item.links if link.other == self.log.ids[row])
        if cover := self.cover_of(row):
            keys = (item.props.get(name, "") for name in ("text", "predicate", "polarity"))
            return min(round(self.cover(" ".join((said, *keys))) / cover, 6), 1.0)
        return min(len(said) / max(len(self.log.props[row]["text"]), 1), 1.0)

    def _on(self, group: str) -> bool:
        return group not in self.without

    @cached_property
    def _shortlist(self) -> Shortlist:
        return Shortlist(self.log, self.probe, self._keywords, self.named)

    @cached_property
    def _keywords(self) -> NDArray[np.float32]:
        return np.asarray(self.bm25 / max(self.bm25.max(), np.float32(0.2)))

    def _favoured(self, favour: Mask | None) -> Iterator[Mask]:
        """The groups of messages that `candidates` gives a head start."""
        log, query = self.log, self.query
        if favour is not None:
            yield favour
        if query.who.speakers:
            yield log.said_by(query.who.speakers)
        if "advice" in query.wants:
            yield log["personal"]
        if query.days:
            near, day, named = np.zeros(len(log), bool), log["day"], log["days"]
            for first, last in query.days[:8]:
                near |= (day >= first - _NEAR_DAYS) & (day <= last + _NEAR_DAYS)
                near |= (named[:, 0, 1] >= first - 1) & (named[:, 0, 0] <= last + 1)
            yield near

    def _with_context(self, rows: Rows) -> Values:
        """How well some messages match, and the messages around them, as far as those are among the same rows."""
        log, (parts, owners) = self.log, self.log.parts_of(rows)
        meaning = log.vectors.similarity(self.probe, rows)
        np.maximum.at(meaning, owners, log.parts.similarity(self.probe, parts))
        lift = np.maximum(self.scaled(meaning) - self.scaled(log.centroid @ self.probe), 0)
        score: Values = self._keywords[rows] + lift / lift.max(initial=0.1)
        own, sitting = np.zeros(len(log) + 1, np.float32), np.zeros(len(log.sittings))
        own[rows] = score
        np.maximum.at(sitting, log["sitting"][rows], score)
        before, after = log.before[rows], log.after[rows]
        earlier, later = (
            np.where(side == NOBODY, NOBODY, step[side]) for side, step in ((before, log.before), (after, log.after))
        )
        near = np.maximum(own[before], own[after])
        beyond = np.maximum(np.maximum(own[earlier], own[later]), score * (np.maximum(before, after) != NOBODY))
        score += self._on("neighbours") * (0.3 * near + 0.15 * beyond)
        score += self._on("episode") * 0.3 * sitting[log["sitting"][rows]]
        return score

    def _related(self, seeds: Rows) -> list[int]:
        """The messages that share a seldom-mentioned entity with a seed."""
        log = self.log
        hubs = {link.other for seed in seeds for link in log.links[seed] if link.type == "MENTIONS"}
        return [row for hub in hubs for row in log.mentioning.few(hub, _RARE) or ()]
