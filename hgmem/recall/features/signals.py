"""The signals that the ranker weighs, computed for the candidates alone. Each is named `group.signal`.

Stored feedback holds signals by name, so a signal whose meaning changes must change its name too.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from hgmem.recall.candidates import Mask, Matches
from hgmem.recall.features.graph import HUBS, Neighbourhood
from hgmem.recall.features.peers import Peers
from hgmem.recall.features.pool import CROWD, EARLIER, HEARD, REACH, REPLY, SELF, Passages, Pool, background
from hgmem.recall.index.arrays import Rows
from hgmem.recall.index.encoding import TRAITS, Floats, Values, unit

GROUPS = (
    *("keywords", "meaning", "answers", "words", "neighbours", "episode", "speaker", "time", "graph", "preferences"),
    *("content", "feedback"),
)

_GATED = ("advice", "all", "plural", "past", "when", "keywords", "task", "overview", "order", "reply")

Group = Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Features:
    """All that the ranker is told about one query's candidates."""

    signals: Mapping[str, Values]
    gates: Mapping[str, float]
    """From 0 to 1, how far the conversation and the query are of each kind."""
    clues: Mapping[str, float]
    """How good the best matches are, in absolute terms."""
    passages: Passages
    peers: Peers


def read(matches: Matches, rows: Rows, visible: Mask) -> Features:
    """The signals of some candidates. Only `visible` messages lend them context."""
    reader = _Reader(matches, rows, visible)
    groups: dict[str, Callable[[], Group]] = {name: getattr(reader, name) for name in GROUPS if name != "feedback"}
    signals = {
        f"{group}.{name}": np.asarray(values, float)
        for group, compute in groups.items()
        if group not in matches.without
        for name, values in compute().items()
    }
    return Features(signals, reader.gates(), reader.clues(), reader.pool.passages, reader.peers())


class _Reader:
    """A method for each group."""

    def __init__(self, matches: Matches, rows: Rows, visible: Mask) -> None:
        self.matches, self.rows, self.pool = matches, rows, Pool(matches, rows, visible)
        self.log, self.query, self.weights = matches.log, matches.query, matches.weights
        self.own = slice(len(rows))
        self._crowd = min(1.0, len(rows) / CROWD)  # what a handful of messages have in common means little
        self.match = self.pool.match[self.own]
        self.by_person = ~self.log["assistant"][rows]
        self.by_subject = np.isin(self.log["speaker"][rows], self.query.who.speakers) & (not self._wants("reply"))
        self.days_after, self.names_date = matches.timing(rows)
        # What a reply holds says little, since a long one holds everything.
        self.traits = dict(
            zip(TRAITS, (self.log["traits"][rows] * self.by_person[:, None]).T.astype(float), strict=True)
        )
        self.has = {name: counts > 0 for name, counts in self.traits.items()}

    def keywords(self) -> Group:
        bm25, cover = self.pool.bm25[self.own], self.pool.exact[self.own] @ self.weights
        return {
            "bm25": bm25 / max(bm25.max(), 0.2),
            "cover": cover,
            "alone": np.sqrt(cover**4 / ((cover**4).sum() + 0.05)),
        }

    def meaning(self) -> Group:
        pool, own = self.pool, self.own
        return {
            "whole": pool.whole[own],
            "part": pool.part[own],
            "of_self": pool.moods["of_self"][own],
        }

    def answers(self) -> Group:
        """How much it sounds like an answer to the query."""
        part = self.pool.expected_part[self.own]
        return {"mapped_part": part[:, 0], "recalled_part": part[:, 1]}

    def words(self) -> Group:
        """Late interaction: each word of the query against the nearest word of the message, both in context."""
        nearest, weights = self.pool.nearest[self.own], self.weights
        unusual = _standard(nearest)
        found, instances = np.tanh(unusual), _standard(self.pool.instances[self.own])
        return {
            "strongest": nearest.max(axis=1, initial=0),
            "throughout": found @ weights,
            "last": found[:, -1:].sum(axis=1) * 3 / max(len(weights), 3),
            "striking": np.tanh(unusual - 2) @ weights,
            "instances": np.tanh(instances) @ weights,
            "best_instance": instances.max(axis=1, initial=-2),
        }

    def neighbours(self) -> Group:
        pool, own, around, vectors = self.pool, self.own, self.pool.around, self.pool.vectors
        steps = np.arange(1, REACH + 1, dtype=np.float32)[:, None]
        passage = vectors[own] + np.einsum("s,dsnv->nv", np.exp(-steps[:, 0] / 2.5), vectors[pool.nearby])
        mine = (pool.speaker[pool.nearby[0]] == pool.speaker[own]) & (pool.nearby[0] < len(pool.rows))
        centred = unit(vectors - vectors[:-1].mean(axis=0))
        centred[-1] = 0
        return {
            "passage": self.matches.scaled(unit(passage) @ self.matches.probe),
            "with_lead": (pool.nearest[around[[SELF, HEARD, EARLIER]]].max(axis=0) - pool.nearest[own]) @ self.weights,
            "asked_lately": (pool.moods["asks"][pool.nearby[0]] * ~mine * np.exp(-steps / 6)).max(axis=0),
            "earlier_words": pool.nearest[around[EARLIER]] @ self.weights,
            "goes_on": np.einsum("nv,nv->n", centred[own], centred[around[EARLIER]]) * self._crowd**2,
            "reply_match": pool.match[around[REPLY]],
        }

    def episode(self) -> Group:
        log, pool = self.log, self.pool
        episodes = np.unique(log["episode"][pool.rows], return_inverse=True)[1]
        order, own = np.argsort(episodes), episodes[self.own]
        firsts = episodes[order].searchsorted(np.arange(episodes.max() + 1))
        before = np.append(log["sitting"][pool.rows], -1)[pool.nearby[0]] == log["sitting"][self.rows]
        return {
            "episode_best": np.maximum.reduceat(pool.match[order], firsts)[own],
            "episode_words": (np.maximum.reduceat(pool.nearest[order], firsts) @ self.weights)[own],
            "opens": 1 / (1 + before.sum(axis=0) // 2),  # news tends to come first, and what follows only comments
        }

    def speaker(self) -> Group:
        return {
            "subject": self.by_subject,
            "matches": self.by_subject * self.match,
            "first_named": self.by_subject & np.isin(self.log["speaker"][self.rows], self.query.who.speakers[:1]),
            "assistant": ~self.by_person & (not self._wants("reply")),
            "asked_for": ~self.by_person & self._wants("reply"),
            "recounts": ~self.by_person & self._wants("overview") & (not self._wants("reply")),
        }

    def time(self) -> Group:
        after, has = self.days_after, self.has
        return {
            "within": after == 0,
            "soon_after": (after >= 0) * np.exp(-np.abs(after) / 10),
            "names_it": self.names_date,
            "when": has["dates"] & self._wants("when"),
        }

    def graph(self) -> Group:
        """`features/graph.py` reads its items and entities."""
        return self._neighbourhood.signals

    def peers(self) -> Peers:
        speaker, sitting, position, at = (
            self.log[name][self.rows] for name in ("speaker", "sitting", "position", "at")
        )
        hubs = {kind: self._neighbourhood.edges(kind) for kind in HUBS if "graph" not in self.matches.without}
        return Peers(self._likeness(), speaker, sitting, position, at, hubs)

    @cached_property
    def _neighbourhood(self) -> Neighbourhood:
        return Neighbourhood(self.matches, self.rows)

    def preferences(self) -> Group:
        stated, advice = self.log["wishes"][self.rows] > 0, self._wants("advice")
        wish = self.pool.wish[self.own]
        odds = stated * np.exp(12 * (wish - 0.2))
        return {
            "stated": stated,
            "for_advice": stated & advice,
            "in_area": self.pool.wish_area[self.own],
            "binding": self.pool.wish_area[self.own] * self.has["constraints"],
            "instruction": self.has["instructions"],
            "instruction_match": self.has["instructions"] * self.match,
            "wish_match": wish,
            "leading": np.sqrt(odds / (odds.sum() + 1)),
        }

    def content(self) -> Group:
        """Whether a message is the kind that answers questions, and this kind of question."""
        traits, has, vectors = self.traits, self.has, self.pool.vectors[self.own]
        return {
            "length": np.log1p(np.minimum(traits["words"], 80)),
            "first_person": np.log1p(np.minimum(traits["first_person"], 5)),
            "ends_asking": has["ends_asking"],
            "rarity": self.log.rarity(self.rows) * self.by_person,
            "generic": vectors @ unit(vectors.mean(axis=0)) * self._crowd,
            "has_number": has["numbers"] & self._wants("number", "duration"),
            "has_name": has["names"] & self._wants("name", "place"),
        }

    def gates(self) -> dict[str, float]:
        lengths = self.traits["words"][self.by_person]
        return {
            "always": 1.0,
            "assistant": min(1.0, 2.5 * float(self.log["assistant"][self.pool.rows].mean())),
            "bursts": self._bursts(),
            "small": 1 - self._crowd,
            "alone": float(len(set(self.pool.speaker[:-1].tolist())) == 1),
            "wordy": float(np.log1p(np.median(lengths))) / 4 if len(lengths) else 0.0,
            **{want: float(self._wants(want)) for want in _GATED},
            "several": float(len(self.query.who.subjects) > 1),
            "familiar": self.matches.expected.familiarity if self.matches.expected else 0.0,
            "dated": float(bool(self.query.days)),
            "short": 1 / max(len(self.weights), 1),
            "broad": min(1.0, float(np.log1p((self.match > 0.6).sum())) / 4),
        }

    def clues(self) -> dict[str, float]:
        pool, best = self.pool, np.argsort(-self.match, kind="stable")[:3]
        return {
            "always": 1.0,
            "meaning": float(pool.part[best].max()),
            "answers": float(pool.expected_part[best, 1].max()),
            "words": float((pool.nearest[best] @ self.weights).max()),
            "cover": float((pool.exact[best] @ self.weights).max()),
            "date": float((self.days_after == 0).any() or self.names_date.any()),
        }

    def _bursts(self) -> float:
        """How far people here send several messages in a row."""
        before, speaker = self.log.before[self.rows], self.log["speaker"]
        return min(1.0, 2 * float(((speaker[before] == speaker[self.rows]) & (before >= 0) & self.by_person).mean()))

    def _likeness(self) -> Floats:
        """Of each candidate to each other one, leaving aside what they all share."""
        vectors = self.pool.vectors[self.own]
        centred = unit(vectors - vectors.mean(axis=0))
        likeness: Floats = centred @ centred.T
        np.fill_diagonal(likeness, 0)
        return likeness * self._crowd

    def _wants(self, *any_of: str) -> bool:
        return not self.query.wants.isdisjoint(any_of)


def _standard(columns: Values) -> Values:
    """How far each value stands out in its column."""
    padded = np.concatenate([columns, background(len(columns), columns.shape[1])])
    scores: Values = (columns - padded.mean(axis=0)) / (padded.std(axis=0) + 0.03)
    return scores
