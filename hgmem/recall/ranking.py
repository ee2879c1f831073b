"""Ranking the messages for one query."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hgmem.graph import Node
from hgmem.models.embedders import CrossEncoder
from hgmem.recall import direct_lookup, validity
from hgmem.recall.candidates import Mask
from hgmem.recall.features import signals
from hgmem.recall.feedback import Habits, Leaders
from hgmem.recall.index.arrays import Rows
from hgmem.recall.index.encoding import Values
from hgmem.recall.index.log import NOBODY
from hgmem.recall.passages import excerpt
from hgmem.recall.ranker import Ranker, with_peers
from hgmem.recall.scope import Scope
from hgmem.text import words

CANDIDATES = 160
SOFTNESS = 3.0
"""A score falls with this root of the odds."""

_REPLACED = 20
_BINDING, _TASTE, _NAMING, _LITERAL = 3.0, 1.0, 1.5, 6.0
_ALL_WORDS = 0.9
_BEARS_ON, _REMINDER_PLACE = 0.2, 8
_RERANKED = 30
_RERANKER_WEIGHT = 0.25


@dataclass(frozen=True, slots=True)
class Ranking:
    """Messages, best first. Those past the ranker's candidates have a score but no signals."""

    rows: Rows
    scores: Values
    """From 0 to 1."""
    added: Mapping[str, Values]
    """The log-odds that each group of signals gave a message over the average candidate."""
    reading: signals.Features
    """With the signals that compare the candidates."""
    order: Rows
    """Where each message is in `reading`."""
    leaders: Leaders

    def passages(self, rank: int) -> list[tuple[int, int, float]]:
        """Where each part of a message starts and stops, and how well it matches."""
        return self.reading.passages.of(int(self.order[rank]))

    def reasons(self, rank: int) -> dict[str, float]:
        """What each group added to one message, largest first."""
        added = {group: round(float(values[rank]), 2) for group, values in self.added.items() if rank < len(values)}
        return {group: added[group] for group in sorted(added, key=lambda group: -added[group]) if added[group]}


@dataclass(frozen=True, slots=True)
class Scorer:
    """All that scores messages for one user and one request."""

    scope: Scope
    ranker: Ranker
    habits: Habits
    reranker: CrossEncoder | None

    def read(
        self, allowed: Mask, visible: Mask, favour: Mask | None = None, include: Sequence[int] = ()
    ) -> tuple[Rows, signals.Features]:
        """The candidates and their signals. Only the `visible` messages lend context to their neighbours."""
        scope = self.scope
        found = scope.matches.candidates(allowed, CANDIDATES, favour).tolist()
        led = [*self._replaced(found[:_REPLACED], allowed).values(), *include]
        if "graph" not in scope.request.without:
            led += [row for row in direct_lookup.leads(scope) if allowed[row]]
        extra = [row for row in dict.fromkeys(led) if row not in found]
        kept = [row for place, row in enumerate(found) if place < CANDIDATES - len(extra) or row in led]
        rows = np.array([*kept, *extra], np.intp)
        return rows, signals.read(scope.matches, rows, visible)

    def rank(self, allowed: Mask, visible: Mask, *, favour: Mask | None = None, include: Sequence[int] = ()) -> Ranking:
        """Rank the allowed messages."""
        log, request, network = self.scope.log, self.scope.request, self.ranker.final
        rows, reading = self.read(allowed, visible, favour, include)
        compared = with_peers(self.ranker.first, reading).items()
        reading = replace(reading, signals={k: v for k, v in compared if k.partition(".")[0] not in request.without})
        added = self._weigh(rows, reading)
        logits = _total(added)
        leaders = self._leaders(rows, logits)
        if self.habits and "feedback" not in request.without:
            hashes = dict(zip((log.ids[row] for row in rows.tolist()), self._hashes(rows), strict=True))
            matrix = network.matrix(reading.signals, len(rows))
            learned = (matrix - matrix.mean(axis=0)) @ self.habits.adjustment(network)
            added["feedback"] = learned + self.habits.favoured(leaders, hashes, logits + learned)
            logits += added["feedback"]
        if self.reranker:
            added["reranker"] = self._rerank(self.reranker, rows, logits)
            logits += added["reranker"]
        added["current"] = _lift(rows, logits, self._replaced(rows[np.argsort(-logits)[:_REPLACED]].tolist(), allowed))
        logits = (logits + added["current"]).round(5)
        order = log.order(rows, logits)
        scores = self._confidence(reading) * np.exp((logits[order] - logits.max()) / SOFTNESS)
        more = (
            self.scope.matches.candidates(allowed, request.top_k, favour)
            if request.top_k > len(rows) >= CANDIDATES
            else rows
        )
        rest = more[~np.isin(more, rows)]
        return Ranking(
            np.concatenate([rows[order], rest]),
            np.concatenate([scores, scores[-1] / (2 + np.arange(len(rest)))]),
            {group: values[order] for group, values in added.items()},
            reading,
            order,
            leaders,
        )

    def _confidence(self, reading: signals.Features) -> float:
        """A search for bare words has succeeded if a message holds them all, whatever the model makes of it."""
        literal = reading.gates["keywords"] * _ALL_WORDS * reading.clues["cover"] ** 4
        return max(self.ranker.confidence(reading.clues), literal)

    def _leaders(self, rows: Rows, logits: Values) -> Leaders:
        best = self.scope.log.order(rows, logits.round(5))[:10]
        shares = np.exp((logits[best] - logits.max()) / 2)
        return dict(zip(self._hashes(rows[best]), (shares / np.linalg.norm(shares)).tolist(), strict=True))

    def _hashes(self, rows: Rows) -> list[str]:
        return [f"{digest >> 32:08x}" for digest in self.scope.log["digest"][rows].tolist()]

    def _weigh(self, rows: Rows, reading: signals.Features) -> dict[str, Values]:
        """The fitted ranker's log-odds, and what no fit to equal labels within the top ten can know."""
        scope, found = self.scope, reading.signals
        added = self.ranker.weigh(found, reading.gates, len(reading.peers))
        # To overlook an allergy costs more than to overlook a taste, and a taste more than a remark.
        added["preferences"] += _BINDING * found.get("preferences.binding", 0)
        added["preferences"] += _TASTE * found.get("preferences.in_area", 0)
        # A message that names what was asked about comes before one that only sounds like an answer.
        if "reply" not in scope.query.wants:
            added["graph"] += _NAMING * found.get("graph.name_cover", 0)
            added["keywords"] += _NAMING * found.get("keywords.cover", 0) ** 2
        # A note among chats has no neighbours to speak for it, which says nothing against it.
        alone = (scope.log.before[rows] == NOBODY) & (scope.log.after[rows] == NOBODY)
        if alone.any() and not alone.all():
            best = np.flatnonzero(~alone)[np.argsort(-_total(added)[~alone], kind="stable")[:10]]
            for group in ("neighbours", "episode"):
                added[group] = np.where(alone, np.maximum(added[group], added[group][best].mean()), added[group])
        # Somebody who types bare words expects the messages that hold them, however unlike answers those are.
        if reading.gates["keywords"] or "meaning" in scope.request.without:
            added["keywords"] += _LITERAL * found.get("keywords.cover", 0) ** 2
        elif "preferences.instruction" in found:
            added["preferences"] += _reminder(found, _total(added))
        return added

    def _rerank(self, reranker: CrossEncoder, rows: Rows, logits: Values) -> Values:
        """The cross-encoder's opinion of the best, blended in: alone it ranks worse, since it sees no context."""
        log, query = self.scope.log, self.scope.query
        best = log.order(rows, logits)[:_RERANKED]
        props = [log.props[row] for row in rows[best]]
        texts = [f"{p.get('speaker', '')}: {excerpt(p['text'], self.scope.matches.importance, 800)}" for p in props]
        opinion, added = reranker.score(query.text, texts), np.zeros(len(rows))
        added[best] = _RERANKER_WEIGHT * (opinion - opinion.min())
        return added

    def _replaced(self, rows: Sequence[int], allowed: Mask) -> dict[int, int]:
        """For each message that answers with something no longer true, the message that says what is."""
        matches, request, replaced = self.scope.matches, self.scope.request, {}
        log, knowledge = matches.log, matches.knowledge
        if "former" in matches.query.wants or matches.query.days or "graph" in request.without:
            return {}
        for row in rows:
            for item in knowledge.holders("EVIDENCE", log.ids[row]):
                new = None if validity.plainly_holds(item) else self.scope.successor(item)
                if new and matches.fit(item, row) >= 0.5 and not self._sought(item):
                    said = np.array([log.row[id_] for id_ in new.others("EVIDENCE") if id_ in log.row], np.intp)
                    if len(said := said[allowed[said]]):
                        replaced[row] = int(said[log.order(said, log.vectors.take(said) @ matches.probe)[0]])
        return replaced

    def _sought(self, item: Node) -> bool:
        """The query is a search for the item's own value, and no question."""
        value, query = words.terms(item.props.get("value", "")), self.scope.query
        return "keywords" in query.wants and bool(value) and value <= set(query.terms)


def _total(added: Mapping[str, Values]) -> Values:
    return np.asarray(np.sum(list(added.values()), axis=0))


def _reminder(found: Mapping[str, Values], logits: Values) -> Values:
    """What brings the most fitting standing instruction into the top ten. It is no answer, but says how to give one."""
    fit, lift = found["preferences.instruction"] * found["preferences.wish_match"], np.zeros(len(logits))
    if fit[best := fit.argmax()] > _BEARS_ON and len(logits) > _REMINDER_PLACE:
        lift[best] = max(np.sort(logits)[-_REMINDER_PLACE] + 0.01 - logits[best], 0)
    return lift


def _lift(rows: Rows, logits: Values, replaced: Mapping[int, int]) -> Values:
    """What puts each current message just above the ones it replaced."""
    place, lift = {row: i for i, row in enumerate(rows.tolist())}, np.zeros(len(rows))
    for old, new in replaced.items():
        if old != new and new in place:
            lift[place[new]] = max(lift[place[new]], logits[place[old]] + 0.1 - logits[place[new]])
    return lift
