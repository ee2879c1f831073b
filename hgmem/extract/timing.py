"""Which of a message's dates belongs to a clause, and in which year it lies."""

from __future__ import annotations

import re
from datetime import datetime, timedelta
from typing import NamedTuple

from hgmem.extract.tags import Clause
from hgmem.text import dates
from hgmem.text.dates.names import MONTH

_NEAR = timedelta(days=60)
_AHEAD = re.compile(r"\b(?:for|by|until|till|to|due|next|coming) (?:the )?$", re.I)
_ARRANGED = re.compile(r"\b(?:booked|reserved|scheduled)\b[^.!?]*$", re.I)
_RELATIVE = re.compile(
    r"\b(?:ago|back|last|past|next|this|coming|yesterday|to(?:day|night|morrow)|\w+day|weekend)\b", re.I
)
_REFERS_BACK = re.compile(r"(?:that|this|it)(?:'s| was| is| happened)\b", re.I)
_MONTH_NAMES = [max((name for name in MONTH if MONTH[name] == number), key=len).title() for number in range(1, 13)]


class When(NamedTuple):
    """A date phrase, read as lying behind and as lying ahead."""

    past: dates.DateSpan
    future: dates.DateSpan


def find(text: str, now: datetime | None) -> list[When]:
    past = dates.find(text, now)
    future = {span.stop: span for span in dates.find(text, now, prefer="future")} if past else {}
    return [When(span, future.get(span.stop, span)) for span in past]


def date_of(
    clause: Clause, clauses: list[Clause], found: list[When], text: str, spans: list[tuple[int, int]]
) -> When | None:
    """Its own date; or, for an event or a plan, one nearby that no other clause has. `spans` are the sentences."""
    own = [when for when in found if clause.start < when.past.stop and when.past.begin < clause.end]
    if own or clause.layer not in ("event", "plan") or not found:
        exact = [when for when in own if not when.past.bound] or own
        if len(exact) > 1 and text[: exact[-1].past.stop].endswith(" ago"):  # "one winter three years ago"
            return exact[-1]
        return exact[-1 if clause.stance == "moved" else 0] if own else None
    start, end = next(span for span in spans if span[1] > clause.start)
    if _REFERS_BACK.match(text, end):  # "I sold the van. That was on Monday."
        end = next(span[1] for span in spans if span[0] == end)
    taken = [
        other for other in clauses if other.layer in ("event", "plan") and not _REFERS_BACK.match(text, other.start)
    ]
    nearby = [when for when in found if start <= when.past.begin < end and not when.past.bound]
    free = [when for when in nearby if not any(other.start <= when.past.begin < other.end for other in taken)]
    # "Yesterday I went to Ghent and bought a hat."
    shared = [when for when in nearby if when.past.stop <= clause.start and clause.layer == "event"]
    shared = shared if re.search(r"\b(?:and|where|then) (?:i |we )?$", text[: clause.start], re.I) else []
    return min(free or shared, key=lambda when: abs(when.past.begin - clause.start), default=None)


def settle(when: When, text: str, now: datetime | None, *, ahead: bool, past_tense: bool) -> dates.DateSpan:
    """Choose between the two readings of "on Friday" or "March 21"."""
    if now is None or when.past == when.future:
        return when.past
    if _AHEAD.search(text, max(when.past.begin - 20, 0), when.past.begin) and when.future.start - now < 3 * _NEAR:
        return when.future
    if (
        re.match(r"this \w+day\b", text[when.past.begin : when.past.stop], re.I)
        and when.future.start.weekday() >= now.weekday()
    ):
        return when.future
    yearly = when.future.start - when.past.start > timedelta(days=300)
    if yearly and now - when.past.end < _NEAR:
        return when.past
    arranged = _ARRANGED.search(text, max(when.past.begin - 60, 0), when.past.begin)
    if yearly and when.future.start - now < _NEAR and (arranged or not past_tense):
        return when.future
    return when.future if ahead else when.past


def is_relative(phrase: str) -> bool:
    """Whether the words would mean another date if read on another day."""
    return bool(_RELATIVE.search(phrase)) or phrase.lower().startswith("in a")


def absolute(span: dates.DateSpan) -> tuple[str, str]:
    """A preposition and a name for the span, no more exact than it is."""
    start, days = span.start, (span.end - span.start).days
    month = f"{_MONTH_NAMES[start.month - 1]} {start.year}"
    if days == 6 and not start.weekday():
        return "in", f"the week of {start.day} {month}"
    if days < 14:
        return "around" if days else "on", f"{start.day} {month}"
    middle = start + (span.end - start) / 2
    if days < 130:
        return "in" if days < 32 else "around", f"{_MONTH_NAMES[middle.month - 1]} {middle.year}"
    return "in" if days < 366 else "around", str(middle.year)
