"""The English names of months, days, numbers and holidays."""

from __future__ import annotations

from datetime import date, timedelta

_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_NUMBERS = """one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
eighteen nineteen twenty"""
_ORDINALS = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth
fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"""

MONTH = {form: n for n, name in enumerate(_MONTHS.split(), 1) for form in (name, name[:3])} | {"sept": 9}
WEEKDAY = {form: n for n, name in enumerate(_WEEKDAYS.split()) for form in (name, name[:3])}
WEEKDAY |= {"tues": 1, "weds": 2, "thur": 3, "thurs": 3}
NUMBER = {name: n for n, name in enumerate(_NUMBERS.split(), 1)} | {"thirty": 30, "forty": 40, "fifty": 50}
ORDINAL = {name: n for n, name in enumerate(_ORDINALS.split(), 1)} | {"thirtieth": 30}
VAGUE = {"couple": (2, 3), "few": (2, 5), "several": (3, 7), "some": (2, 7)}
SEASON = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
SINGLE_DAY = {"the day before yesterday": -2, "the day after tomorrow": 2, "yesterday": -1, "last night": -1}
SINGLE_DAY |= {"last evening": -1, "tomorrow": 1, "tmrw": 1, "today": 0, "tonight": 0}
SINGLE_DAY |= {"this morning": 0, "this afternoon": 0, "this evening": 0}

_FIXED = {
    "christmas eve": (12, 24),
    "christmas day": (12, 25),
    "christmas": (12, 25),
    "xmas": (12, 25),
    "boxing day": (12, 26),
    "new year's eve": (12, 31),
    "new years eve": (12, 31),
    "nye": (12, 31),
    "new year's day": (1, 1),
    "new years day": (1, 1),
    "valentine's day": (2, 14),
    "valentines day": (2, 14),
    "st patrick's day": (3, 17),
    "st. patrick's day": (3, 17),
    "halloween": (10, 31),
}
# As in the United States: the month, its earliest possible day, and the weekday.
_FLOATING = {"memorial day": (5, 25, 0), "labor day": (9, 1, 0), "thanksgiving": (11, 22, 3)}
_FROM_EASTER = {"good friday": -2, "easter sunday": 0, "easter monday": 1, "easter": 0}
HOLIDAYS = (*_FIXED, *_FLOATING, *_FROM_EASTER)


def number(words: str) -> int:
    """The value of "21", "21st", "twenty-one", "twenty first" or "a"."""
    if words[0].isdigit():
        return int(words.rstrip("stndrh"))
    return sum(NUMBER.get(word) or ORDINAL.get(word, 1) for word in words.replace("-", " ").split())


def holiday(name: str, year: int) -> date:
    if name in _FIXED:
        return date(year, *_FIXED[name])
    if name in _FROM_EASTER:
        return _easter(year) + timedelta(_FROM_EASTER[name])
    month, day, weekday = _FLOATING[name]
    earliest = date(year, month, day)
    return earliest + timedelta((weekday - earliest.weekday()) % 7)


def _easter(year: int) -> date:
    """Western Easter: the Sunday after the church's first full moon of spring."""
    cycle, century = year % 19, year // 100
    moon = (century - century // 4 - (8 * century + 13) // 25 + 19 * cycle + 15) % 30
    full = date(year, 3, 21) + timedelta(moon - (moon == 29 or (moon == 28 and cycle > 10)))
    return full + timedelta(7 - full.isoweekday() % 7)
