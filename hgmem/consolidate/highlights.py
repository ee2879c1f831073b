"""The statements that digests and summaries are made of: weighing them, choosing them and writing them down."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

import msgspec

from hgmem.consolidate.phrasing import day_name, gist, span_name, stems
from hgmem.consolidate.resolved_claims import ResolvedClaim
from hgmem.consolidate.turns import timestamp
from hgmem.graph import Link
from hgmem.records import Statement

NEWS = timedelta(days=62)  # an event this close to its telling is news, and not a reminiscence
_OVERLAP = 0.6  # share of the shorter statement's words that makes two of them one


class Highlight(msgspec.Struct, frozen=True, array_like=True):
    """An attributed sentence that an episode offers to the summaries above it."""

    text: str
    at: datetime | None
    when: str
    weight: float
    message: str
    about: tuple[str, ...] = ()
    area: str = ""
    quoted: bool = False
    """Somebody's own words, and not a claim."""

    @property
    def statement(self) -> Statement:
        return Statement(self.text, self.at, self.when, self.weight, self.message)


def of_claim(said: ResolvedClaim, speaker_id: str) -> Highlight:
    """Its weight depends on the claim alone, so it stays as it is while the episode grows."""
    claim, at, when = said.claim, said.at, ""
    weight = 0.3 + 2 * claim.importance + 0.3 * claim.ends
    weight += 0.2 * any(who.kind != "concept" for who in said.about)
    weight += 0.05 * min(len(gist(claim.text)), 8)  # "read a book" tells less than which book
    if claim.layer == "event":
        if claim.start_at and claim.end_at:
            at, when = claim.start_at, span_name(claim.start_at, claim.end_at)
        weight += 0.4 * (not at or not said.at or abs(said.at - at) < NEWS)
    about = tuple(sorted({who.id for who in (said.subject, *said.about)} - {speaker_id}))
    return Highlight(said.text, at, when, round(weight * claim.confidence, 3), said.message, about, claim.area)


def content_words(text: str) -> frozenset[str]:
    return frozenset(stems(text))


def alike(one: frozenset[str], other: frozenset[str]) -> bool:
    """Whether two statements with these content words say much the same."""
    return len(one & other) >= _OVERLAP * max(1, min(len(one), len(other)))


def choose(highlights: Iterable[Highlight], limit: int) -> list[Highlight]:
    """The weightiest, without repeats. A matter that returns weighs more, but each line on it halves that gain."""
    offered = sorted(highlights, key=lambda one: (-one.weight, timestamp(one.at), one.text, one.message))
    returns = Counter(id_ for id_, _ in {(id_, one.message) for one in offered for id_ in one.about})
    # Past the name, which statements share however unlike they are.
    left = [(one, content_words(one.text.partition(" ")[2])) for one in offered[: 8 * limit]]
    covered: Counter[str] = Counter()

    def merit(one: Highlight) -> float:
        gain = max((math.log(returns[id_]) / 2 ** covered[id_] for id_ in one.about), default=0)
        return one.weight + 0.3 * gain - 0.3 * max((covered[id_] for id_ in one.about), default=0)

    chosen: list[Highlight] = []
    while left and len(chosen) < limit:
        best, words = max(left, key=lambda pair: merit(pair[0]))
        chosen.append(best)
        covered.update(best.about)
        left = [pair for pair in left if pair[0].text != best.text and not alike(words, pair[1])]
    return chosen


def quotes(message_ids: Iterable[str]) -> list[Link]:
    return [Link("QUOTES", id_) for id_ in sorted(set(message_ids))]


def paragraph(chosen: Sequence[Highlight]) -> str:
    """An episode's text. It has a date of its own."""
    return " ".join(_sentence(one.text, one.when) for one in chosen)


def dated_list(chosen: Sequence[Highlight]) -> str:
    """A summary's text, in order of time."""
    ordered = sorted(chosen, key=lambda one: timestamp(one.at))
    return "\n".join(f"- {_sentence(one.text, one.when or _said(one))}" for one in ordered)


def _said(one: Highlight) -> str:
    if one.at is None:
        return ""
    return day_name(one.at) if one.quoted else f"said {day_name(one.at)}"


def _sentence(text: str, date: str) -> str:
    if date:
        return f"{text} ({date})."
    return text if text.endswith((".", "”", "!", "?")) else text + "."
