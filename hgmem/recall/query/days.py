"""The days that a query asks about."""

from __future__ import annotations

import re
from dataclasses import replace
from datetime import date, datetime, timedelta

from hgmem.recall.index.log import Log
from hgmem.text import dates

_MONTH = re.compile(r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|spring|summer|autumn|fall|winter)", re.I)
_SLASHED = re.compile(r"\b(0?[1-9]|1[0-2])/(?!\1/)(0?[1-9]|1[0-2])/(\d{4})\b")
_ANCHORED = re.compile(r"\d{4}|\b(?:last|this|next|ago)\b", re.I)


def named(text: str, now: datetime) -> list[dates.DateSpan]:
    """The dates in a query."""
    ahead = re.search(r"\b(?:will|going to|plans?)\b", text)
    return dates.find(text, now, prefer="future" if ahead else "past") + _either_way(text, now)


def meant(span: dates.DateSpan, text: str, log: Log) -> tuple[int, int]:
    """The days that a date means. "In March" is the latest March that memory knows anything of."""
    first, last = span.start.toordinal(), span.end.toordinal()
    phrase = text[span.begin : span.stop]
    if not span.bound and _MONTH.search(phrase) and not _ANCHORED.search(phrase):
        for years in range(30):
            shifted = _years_before(span.start.date(), years), _years_before(span.end.date(), years)
            if log.knows(*shifted):
                return shifted
    return first, last


def _either_way(text: str, now: datetime) -> list[dates.DateSpan]:
    """Both readings of a date such as 03/04/2024. In a query a date is only a hint, so a wrong one does little harm."""
    return [
        replace(span, begin=match.start(), stop=match.end())
        for match in _SLASHED.finditer(text)
        for form in (r"\1.\2.\3", r"\2.\1.\3")
        for span in dates.find(match.expand(form), now)
    ]


def _years_before(day: date, years: int) -> int:
    return (day.replace(year=day.year - years, day=1) + timedelta(day.day - 1)).toordinal()
