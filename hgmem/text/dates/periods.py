"""Calendar arithmetic. A period is its first and last day."""

from __future__ import annotations

from datetime import date, timedelta

Period = tuple[date, date]

DAYS = {"day": 1, "night": 1, "week": 7, "weekend": 7, "fortnight": 14}
MONTHS = {"month": 1, "quarter": 3, "year": 12, "decade": 120}


def months(year: int, month: int, count: int = 1) -> Period:
    """`count` whole months. `month` may lie outside 1 to 12."""
    first = year * 12 + month - 1
    after = first + count
    return date(first // 12, first % 12 + 1, 1), date(after // 12, after % 12 + 1, 1) - timedelta(1)


def shift(day: date, unit: str, count: int) -> date:
    if unit in DAYS:
        return day + timedelta(DAYS[unit] * count)
    first, last = months(day.year, day.month + MONTHS[unit] * count)
    return first.replace(day=min(day.day, last.day))


def around(day: date, unit: str) -> Period:
    """The calendar unit that holds `day`. Weeks begin on Monday."""
    if unit in MONTHS:
        size = min(MONTHS[unit], 12)
        return months(day.year, (day.month - 1) // size * size + 1, size)
    if DAYS[unit] == 1:
        return day, day
    monday = day - timedelta(day.weekday())
    return monday + timedelta(5 if unit == "weekend" else 0), monday + timedelta(6)


def choose(periods: list[Period], today: date, which: str) -> Period:
    """One of a recurring period's turns, given in order: `last`, `next`, `past`, `future` or the `nearest`."""
    if which == "last":
        return [p for p in periods if p[1] < today][-1]
    if which == "past":
        return [p for p in periods if p[0] <= today][-1]
    if which == "next":
        return next(p for p in periods if p[0] > today)
    if which == "future":
        return next(p for p in periods if p[1] >= today)
    return min(periods, key=lambda p: max(p[0] - today, today - p[1]))


def part(period: Period, which: str) -> Period:
    """The `early`, `mid` or `late` third of a period, or one of its halves, weeks or weekends."""
    first, last = period
    length = (last - first).days + 1
    order, _, unit = which.partition(" ")
    if not unit:
        third = ("early", "mid", "late").index(order)
        return first + timedelta(length * third // 3), first + timedelta(max(length * (third + 1) - 1, 0) // 3)
    if unit == "half":
        middle = first + timedelta(length // 2)
        return (first, middle) if order == "first" else (middle, last)
    if order == "last":
        if unit == "week":
            return last - timedelta(6), last
        return around(last - timedelta((last.weekday() - 5) % 7), "weekend")
    start = first + timedelta(7 * ("first", "second", "third", "fourth").index(order))
    return (start, start + timedelta(6)) if unit == "week" else around(start, "weekend")
