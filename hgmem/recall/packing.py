"""Choosing the sentences and items that are worth a context's tokens."""

from __future__ import annotations

import math
import re
import zlib
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from hgmem.graph import Node
from hgmem.recall import validity
from hgmem.recall.explain import text_of
from hgmem.recall.index.log import NOBODY
from hgmem.recall.page import EVIDENCE, PROFILE, Line
from hgmem.recall.passages import stretches
from hgmem.recall.ranking import SOFTNESS, Ranking
from hgmem.recall.scope import Scope
from hgmem.text import words

_RELEVANT = 0.03
_LONGEST, _MOST_SENTENCES = 280, 12
_SHORT_ANSWER = 40
_OVERHEAD = 30  # in characters, about what a line's date and speaker add
_SHARPNESS = 4.0
_CARRIED = 0.7  # an answer often follows the sentence that leads up to it
_GIST = 0.7  # the share of a sentence's terms that its items must keep, to stand in for it
_REPEATED = 0.5  # and the share from which it only repeats items that are in already
_NAME_OR_NUMBER = re.compile(r"[a-z] [\"(]?[A-Z][a-z]|\d")
_CODE = re.compile(r"```.*?(?:```|$)", re.DOTALL)


class Sentence(NamedTuple):
    start: int
    stop: int
    terms: set[int]
    odds: float
    """That it is what makes its message relevant, as a share of the best sentence's."""


def relevance(scope: Scope, ranking: Ranking) -> dict[int, float]:
    """The messages that may bear on the query, best first, each with its odds as a share of the best one's."""
    scores = ranking.scores[: min(scope.request.top_k, len(ranking.order))].tolist()
    pairs = zip(ranking.rows.tolist(), scores, strict=False)
    return {row: (score / scores[0]) ** SOFTNESS for row, score in pairs if score >= _RELEVANT}


def offers(scope: Scope, ranking: Ranking, relevance: Mapping[int, float], stated: Collection[str]) -> list[list[Line]]:
    """Lines, the most worth their length first, each with any that it needs. The `stated` items are in already."""
    found = []
    for rank, (row, odds) in enumerate(relevance.items()):
        message = _Message(row, scope)
        for sentence in message.sentences(ranking.passages(rank)):
            if lines := message.lines(sentence, stated):
                length = sum(len(line.text) for line in lines) + _OVERHEAD
                found.append((odds * sentence.odds / length, sorted(sentence.terms), lines))
    rarity = _rarities({term for _, terms, _ in found for term in terms}, scope)
    found.sort(key=lambda offer: -offer[0] * math.sqrt(0.5 + sum(rarity[term] for term in offer[1])))
    return [lines for _, _, lines in found]


def _rarities(terms: set[int], scope: Scope) -> dict[int, float]:
    """From 0 to 1, how seldom each term is used."""
    log, listed = scope.log, sorted(terms)
    counts = np.maximum(log.postings.count(np.array(listed, np.uint32)), 1)
    return dict(zip(listed, (1 - np.log(counts) / np.log(log.count + 20)).tolist(), strict=True))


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


def _kept(sentence: Sentence, items: list[Node]) -> float:
    """The share of a sentence's terms that some items hold."""
    kept = words.terms(" ".join(item.props["text"] for item in items))
    return len(sentence.terms & kept) / len(sentence.terms) if sentence.terms else float(bool(items))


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
        """Its best sentences, given how well each of its embedded parts matches. Code counts only if it matches."""
        text, matches = self._text, self._scope.matches
        code, spans = [match.span() for match in _CODE.finditer(text)], stretches(text, _LONGEST)
        found, last = list[Sentence](), 0.0
        for start, stop in spans:
            said = text[start:stop].strip()
            terms, specific = words.terms(said), bool(_NAME_OR_NUMBER.search(said))
            cover = matches.share(terms)
            match = cover + max((match for first, end, match in passages if first < stop and start < end), default=0)
            odds, last = math.exp(_SHARPNESS * (match + _CARRIED * max(last - match, 0))), match
            odds *= 2.0 ** (specific + bool(self._stated_in(said)) - said.endswith("?"))
            telling = (specific or len(terms) > 1) and not any(first <= start < end for first, end in code)
            if cover or telling or len(spans) == 1:
                found.append(Sentence(start, stop, terms, odds))
        found.sort(key=lambda sentence: -sentence.odds)
        return [sentence._replace(odds=sentence.odds / found[0].odds) for sentence in found[:_MOST_SENTENCES]]

    def lines(self, sentence: Sentence, stated: Collection[str]) -> list[Line]:
        """A sentence, or its items if they say as much. Nothing if the user has said that it is wrong."""
        scope, items = self._scope, self._stated_in(self._text[sentence.start : sentence.stop].strip())
        if any(map(validity.withdrawn, items)):
            return []
        if over := [item for item in items if scope.over(item)]:
            current = [new for item in over if (new := scope.successor(item)) and new.id not in stated]
            line = self._quote(sentence.start, sentence.stop)
            return [line._replace(text=f"{line.text} (since changed)"), *(item_line(new, scope) for new in current)]
        if _kept(sentence, [item for item in items if item.id in stated]) >= _REPEATED:
            return []
        sure = [item for item in items if item.label != "Event" and not validity.weak(item) and scope.holds(item)]
        if sure and _kept(sentence, sure) >= _GIST:
            return [item_line(item, scope) for item in sure if item.id not in stated]
        return [self._quote(sentence.start, sentence.stop), *self._prompt()]

    def _stated_in(self, sentence: str) -> list[Node]:
        return [item for item, evidence in self._items if evidence in sentence or sentence in evidence]

    def _quote(self, start: int, stop: int) -> Line:
        props = self._props
        at, conversation = validity.local(props, "at"), zlib.crc32(props.get("conversation", "").encode())
        order = (*((at.toordinal(), at.timestamp()) if at else (0, 0)), conversation, props.get("position", 0), start)
        speaker = props.get("speaker") or props.get("role", "user")
        return Line(EVIDENCE, self._text[start:stop], str(at.date()) if at else "", speaker, order, stop, (self._row,))

    def _prompt(self) -> list[Line]:
        """Somebody else's question, if this is a short answer to it."""
        previous = int(self._scope.log.before[self._row])
        if len(self._text) > _SHORT_ANSWER or previous == NOBODY or not self._scope.visible[previous]:
            return []
        asking = _Message(previous, self._scope)
        if asking._props.get("speaker") == self._props.get("speaker") or not asking._text.rstrip().endswith("?"):
            return []
        return [asking._quote(*span) for span in stretches(asking._text, _LONGEST)[-1:] if span[1] == len(asking._text)]
