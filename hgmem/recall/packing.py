"""Choosing the sentences and items that are worth a context's tokens."""

from __future__ import annotations

import heapq
import math
import re
import zlib
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from hgmem.graph import Node
from hgmem.recall import validity
from hgmem.recall.explain import text_of
from hgmem.recall.index.log import NOBODY
from hgmem.recall.page import EVIDENCE, PROFILE, Line
from hgmem.recall.passages import stretches
from hgmem.recall.ranking import Ranking
from hgmem.recall.scope import Scope
from hgmem.text import words

P = dict(
    floor=0.03,
    power=3.0,
    sharp=2.0,
    ask=0.5,
    gist=0.7,
    over=30,
    mass=0.5,
    carry=0.7,
    lex=1.0,
    short=40,
    idf=1,
    item=1.0,
    name=1.0,
    novel=0.0,
    longest=280,
)
_LONGEST = 280
_MOST_SENTENCES = 12
_NAMED = re.compile(r"[a-z] [\"(]?[A-Z][a-z]|\d")
_CODE = re.compile(r"```.*?(?:```|$)", re.DOTALL)


class Sentence(NamedTuple):
    start: int
    stop: int
    terms: set[int]
    share: float
    """From 0 to 1: how likely it is to be what makes its message relevant."""


def relevance(scope: Scope, ranking: Ranking) -> dict[int, float]:
    """The messages that may bear on the query, best first, each with its odds as a share of the best one's."""
    scores = ranking.scores[: min(scope.request.top_k, len(ranking.order))].tolist()
    floor = P["floor"] if scope.request.min_score is None else scope.request.min_score
    pairs = zip(ranking.rows.tolist(), scores, strict=False)
    return {row: (score / scores[0]) ** P["power"] for row, score in pairs if score >= max(floor, 1e-9)}


def offers(
    scope: Scope, ranking: Ranking, relevance: Mapping[int, float], stated: Collection[str]
) -> Iterator[list[Line]]:
    """Lines, the most worth their length first, each with any that it needs. The `stated` items are in already."""
    found = []
    for rank, (row, odds) in enumerate(relevance.items()):
        message = _Message(row, scope)
        for sentence in message.sentences(ranking.passages(rank)):
            if lines := message.lines(sentence, stated):
                length = sum(len(line.text) for line in lines) + P["over"]
                found.append((odds * sentence.share / length, sentence.terms, lines))
    news = _rarities({term for _, terms, _ in found for term in terms}, scope)

    def worth(offer):
        return offer[0] * (0.5 + sum(news[term] for term in offer[1])) ** P["mass"]

    heap = [(-worth(offer), place) for place, offer in enumerate(found)]
    heapq.heapify(heap)
    while heap:
        _, place = heapq.heappop(heap)
        if heap and (now := -worth(found[place])) > heap[0][0]:
            heapq.heappush(heap, (now, place))
            continue
        yield found[place][2]
        for term in found[place][1]:
            news[term] *= 1 - P["novel"]


def _rarities(terms: set[int], scope: Scope) -> dict[int, float]:
    """From 0 to 1, how seldom each term is used."""
    log, listed = scope.log, sorted(terms)
    counts = np.maximum(log.postings.count(np.array(listed, np.uint32)), 1)
    return dict(zip(listed, ((1 - np.log(counts) / np.log(log.count + 20)) ** P["idf"]).tolist(), strict=True))


def item_line(item: Node, scope: Scope) -> Line:
    """A fact or preference in the profile, or an event under its date."""
    return _worded(item, scope)._replace(rows=tuple(scope.evidence(item).tolist()))


def _worded(item: Node, scope: Scope) -> Line:
    text, start, end = text_of(item, scope), validity.began(item), validity.local(item.props, "end_at")
    if item.label != "Event":
        timely = scope.query.days or scope.query.wants & {"when", "duration", "order", "former"}
        return Line(PROFILE, f"{text} [{start.date()}]" if start and timely else text)
    if start is None:
        return Line(EVIDENCE, text)
    if end and end.date() != start.date():
        text += f" (between then and {end.date()})"
    return Line(EVIDENCE, text, str(start.date()), order=(start.toordinal(), start.timestamp()))


class _Message:
    def __init__(self, row: int, scope: Scope) -> None:
        self._row, self._scope, self._props = row, scope, scope.log.props[row]
        self._text: str = self._props["text"]
        id_ = scope.log.ids[row]
        self._items = [
            (item, link.text)
            for item in scope.knowledge.holders("EVIDENCE", id_)
            for link in item.links
            if link.other == id_ and link.text and scope.visibility.shows(item)
        ]

    def sentences(self, passages: list[tuple[int, int, float]]) -> list[Sentence]:
        """Its best sentences, given how well each of its embedded parts matches."""
        text, importance = self._text, self._scope.matches.importance
        code = [match.span() for match in _CODE.finditer(text)]
        spans, scores, held, last = stretches(text, P["longest"]), list[float](), [], -math.inf
        for start, stop in spans:
            held.append(terms := words.terms(text[start:stop]))
            meant = max((match for first, end, match in passages if first < stop and start < end), default=0.0)
            own = P["sharp"] * (meant + P["lex"] * sum(weight for term, weight in importance.items() if term in terms))
            score = max(own, P["carry"] * last + (1 - P["carry"]) * own)
            if text[start:stop].rstrip().endswith("?") or any(first <= start < end for first, end in code):
                score += math.log(P["ask"])
            said = text[start:stop].strip()
            score += math.log(P["item"]) * any(evidence in said or said in evidence for _, evidence in self._items)
            score += math.log(P["name"]) * bool(_NAMED.search(said))
            scores.append(score if terms or len(spans) == 1 else -math.inf)
            last = own
        if not (best := sorted((i for i in range(len(spans)) if scores[i] > -math.inf), key=lambda i: -scores[i])):
            return []
        odds = {i: math.exp(scores[i] - scores[best[0]]) for i in best[:_MOST_SENTENCES]}
        total = sum(odds.values()) ** P.get("norm", 0.5)
        return [Sentence(*spans[i], held[i], odds[i] / total) for i in odds]

    def lines(self, sentence: Sentence, stated: Collection[str]) -> list[Line]:
        """A sentence, or its items if they say as much. None if the user has said that it is wrong."""
        scope, said = self._scope, self._text[sentence.start : sentence.stop].strip()
        items = [item for item, evidence in self._items if evidence in said or said in evidence]
        if any(map(validity.withdrawn, items)):
            return []
        if over := [item for item in items if scope.over(item)]:
            current = [new for item in over if (new := scope.successor(item)) and new.id not in stated]
            line = self._quote(sentence.start, sentence.stop)
            return [line._replace(text=f"{line.text} (since changed)"), *(item_line(new, scope) for new in current)]
        sure = [item for item in items if item.label != "Event" and not validity.weak(item) and scope.holds(item)]
        kept = words.terms(" ".join(item.props["text"] for item in sure))
        if sure and len(sentence.terms & kept) >= P["gist"] * len(sentence.terms):
            return [item_line(item, scope) for item in sure if item.id not in stated]
        return [self._quote(sentence.start, sentence.stop), *self._prompt()]

    def _quote(self, start: int, stop: int) -> Line:
        props = self._props
        at, conversation = validity.local(props, "at"), zlib.crc32(props.get("conversation", "").encode())
        order = (*((at.toordinal(), at.timestamp()) if at else (0, 0)), conversation, props.get("position", 0), start)
        speaker = props.get("speaker") or props.get("role", "user")
        return Line(EVIDENCE, self._text[start:stop], str(at.date()) if at else "", speaker, order, stop, (self._row,))

    def _prompt(self) -> list[Line]:
        """Somebody else's question, if this is a short answer to it."""
        previous = int(self._scope.log.before[self._row])
        if len(self._text) > P["short"] or previous == NOBODY or not self._scope.visible[previous]:
            return []
        asking = _Message(previous, self._scope)
        if asking._props.get("speaker") == self._props.get("speaker") or not asking._text.rstrip().endswith("?"):
            return []
        return [asking._quote(*span) for span in stretches(asking._text, _LONGEST)[-1:] if span[1] == len(asking._text)]
