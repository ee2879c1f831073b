"""Find English date phrases and resolve each to a span as wide as its words allow."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Literal

from hgmem.text.dates import phrases
from hgmem.text.dates.names import MONTH, NUMBER, WEEKDAY, number
from hgmem.text.dates.periods import Period, part

__all__ = ["DateSpan", "find"]

# The far ends of "before ..." and "after ...": within what pandas and every store can hold.
EARLIEST, LATEST = date(1800, 1, 1), date(2200, 12, 31)

_WORD = re.compile(r"[a-z]+|\d")
_FOLD = {code: code + 32 for code in range(ord("A"), ord("Z") + 1)} | {ord("’"): ord("'"), 0xA0: ord(" ")}
_PART = re.compile(
    r"\b(?:the )?(?:(early|mid|late)[ -]|(beginning|start|middle|end) of "
    r"|((?:first|second|third|fourth|last) (?:week|weekend|half)) (?:of|in) )$"
)
_THIRD = {"beginning": "early", "start": "early", "middle": "mid", "end": "late"}
_BOUND = re.compile(
    r"\b(?:(?:the|a) (day|weekend|week|month) )?(before|after|since|until|till|prior to|between|from) $"
)
_STEP = re.compile(
    rf"\b(?:(?:the |last )?({'|'.join(WEEKDAY)})|(\d\d?|{'|'.join(NUMBER)}) (day|week)s?) (before|after) $"
)
_JOIN = re.compile(r" ?(?:and|to|until|till|through|-|–) ?")
_FIRST_OF_RANGE = re.compile(rf"\b(?:between|from) ((?:the )?({'|'.join(MONTH)}|\d\d?))(?:st|nd|rd|th)? (?:and|to) $")


@dataclass(frozen=True, slots=True)
class DateSpan:
    """A stretch of time, and where the text names it."""

    start: datetime
    end: datetime
    """The last instant."""
    begin: int
    stop: int
    bound: str = ""
    """`before`, `until`, `after` or `since`, when the words give only one end."""


def find(text: str, now: datetime | None, *, prefer: Literal["past", "future"] = "past") -> list[DateSpan]:
    """The dates in `text`, in order and in the zone of `now`. With no `now`, only absolute dates, in UTC.

    `prefer` settles phrases that could lie either way, such as "on Friday" or "in March".

    >>> [span] = find("We met last May.", datetime(2024, 2, 1, tzinfo=UTC))
    >>> str(span.start.date()), str(span.end.date())
    ('2023-05-01', '2023-05-31')
    """
    text = text.translate(_FOLD)  # unlike lower(), keeps every offset
    words = frozenset("0" if word.isdigit() else word for word in _WORD.findall(text))
    if words.isdisjoint(phrases.TRIGGERS):
        return []
    today, zone = (now.date(), now.tzinfo) if now else (None, UTC)
    found = [item for item in phrases.read(text, words, today, prefer) if EARLIEST < item[2][0] <= item[2][1] < LATEST]
    spans: list[DateSpan] = []
    for begin, stop, period in _join_ranges(text, [_narrow(text, *item) for item in found]):
        bound = ""
        if period[0] == period[1] and (match := _before(_STEP, text, begin)):
            begin, period = match.start(), _stepped(period[0], match)
            spans = [span for span in spans if span.stop <= begin]  # the weekday is no date of its own
        elif (match := _before(_BOUND, text, begin)) and not text.startswith("'s ", stop):  # "after Friday's storm"
            begin, (period, bound) = match.start(), _bounded(period, match[2], match[1], today)
        first, last = datetime.combine(period[0], time.min, zone), datetime.combine(period[1], time.max, zone)
        spans.append(DateSpan(first, last, begin, stop, bound))
    return spans


def _before(pattern: re.Pattern[str], text: str, position: int) -> re.Match[str] | None:
    return pattern.search(text, max(position - 40, 0), position)


def _narrow(text: str, begin: int, stop: int, period: Period) -> tuple[int, int, Period]:
    """Apply "early", "the end of" or "the first week of"."""
    match = _before(_PART, text, begin)
    if not match or period[0] == period[1]:
        return begin, stop, period
    return match.start(), stop, part(period, match[1] or match[3] or _THIRD[match[2]])


def _join_ranges(text: str, found: list[tuple[int, int, Period]]) -> list[tuple[int, int, Period]]:
    joined: list[tuple[int, int, Period]] = []
    for begin, stop, (first, last) in found:
        opener = joined and _JOIN.fullmatch(text, joined[-1][1], begin) and _before(_BOUND, text, joined[-1][0])
        if opener and opener[2] in ("between", "from"):
            begin, earlier_stop, (first, _) = joined.pop()
            if not re.search(r"\d{4}|last|next|this|ago|day", text[begin:earlier_stop]):
                first = _latest_before(last, first.month, first.day)  # the year is given once, at the end
        elif match := _before(_FIRST_OF_RANGE, text, begin):
            begin, month = match.start(1), MONTH.get(match[2])
            if month:
                first = _latest_before(last, month, 1)
            elif 0 < int(match[2]) < first.day:
                first = first.replace(day=int(match[2]))
        joined.append((begin, stop, (min(first, last), max(first, last))))
    return joined


def _latest_before(limit: date, month: int, day: int) -> date:
    year = limit.year - ((month, day) > (limit.month, limit.day))
    return date(year, month, 1) + timedelta(day - 1)


def _stepped(day: date, step: re.Match[str]) -> Period:
    """ "The Friday before" a day, or "two weeks after" it."""
    weekday, count, unit, side = step.groups()
    sign = 1 if side == "after" else -1
    if weekday:
        days = (sign * (WEEKDAY[weekday] - day.weekday()) - 1) % 7 + 1
    else:
        days = number(count) * (7 if unit == "week" else 1)
    return day + timedelta(sign * days), day + timedelta(sign * days)


def _bounded(period: Period, word: str, unit: str | None, today: date | None) -> tuple[Period, str]:
    first, last = period
    reach = timedelta({"day": 1, "month": 31}.get(unit or "", 7))
    if word in ("before", "prior to"):
        return ((first - reach if unit else EARLIEST), first - timedelta(1)), "" if unit else "before"
    if word == "after":
        return (last + timedelta(1), (last + reach if unit else LATEST)), "" if unit else "after"
    if word == "since":
        return (first, max(today or LATEST, last)), "since"
    if word in ("until", "till"):
        return (EARLIEST, last), "until"
    return period, ""
