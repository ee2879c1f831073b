"""The English phrases that name a period, and what each means."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, timedelta
from functools import cache

from hgmem.text.dates.names import HOLIDAYS, MONTH, NUMBER, ORDINAL, SEASON, SINGLE_DAY, VAGUE, WEEKDAY, holiday, number
from hgmem.text.dates.periods import Period, around, choose, months, shift

_TENS = r"(?:(?:twenty|thirty|forty)[ -])?"
_NUMBER = rf"(?:\d{{1,3}}|{_TENS}(?:{'|'.join(NUMBER)}))"
_ORDINAL = rf"{_TENS}(?:{'|'.join(ORDINAL)})"
_PARTS = {
    "MONTH": rf"(?P<month>{'|'.join(sorted(MONTH, key=len, reverse=True))})\b",
    "DAY": r"(?P<day>\d{1,2})(?:st|nd|rd|th)?\b(?!:\d)",
    "NTH": rf"(?P<day>\d\d?(?:st|nd|rd|th)|{_ORDINAL})\b",
    "WEEKDAY": rf"(?P<weekday>{'|'.join(WEEKDAY)})",
    "SEASON": rf"(?P<season>{'|'.join(SEASON)})",
    "HOLIDAY": rf"(?P<holiday>{'|'.join(map(re.escape, HOLIDAYS))})\b(?P<weekend> weekend)?",
    "YEAR": r"(?P<year>(?:19|20)\d\d)\b",
    "OFYEAR": r"(?:,? (?:of )?(?:(?P<year>(?:19|20)\d\d)|(?P<relative>last|this|next) year)\b)?",
    "WHICH": r"(?P<which>this past|this coming|last|next|this)",
    "COUNT": rf"(?<!\d\.)(?:(?P<halved>half )|a )?(?P<count>{_NUMBER}|an?|{'|'.join(VAGUE)})"
    rf"(?:(?: or | to |-)(?P<most>{_NUMBER})|(?P<half> and a half|\.5)| of)?",
    "MORE": r"(?:(?P<and_half> and a half)|(?P<or_two> or two)| or so)?",
    "ROUGHLY": r"(?:(?:just )?(?:about|around|almost|nearly|over|under|roughly|exactly|like|maybe) )?",
    "UNIT": r"(?P<unit>day|night|weekend|week|fortnight|month|quarter|year|decade)s?\b",
    "LED": r"(?:(?P<led>in|on|during|since|until|till|by|before|after|from|between|and|to|of|for|over|at|through"
    r"|early|late|mid|around)[ -](?:the )?)",
}
_TIME_OF_DAY = r"(?: (?:morning|afternoon|evening|night))?"
_TURN = {"this past": "last", "this coming": "future", "last": "last", "next": "next"}
_STEP = {"this past": -1, "last": -1, "this": 0, "this coming": 1, "next": 1}
_HALVES = {"year": ("month", 6), "month": ("week", 2), "decade": ("year", 5)}

Fields = dict[str, str]
Reader = Callable[[Fields, date | None, str], Period | None]


def _recurring(fields: Fields, today: date | None, prefer: str, in_year: Callable[[int], Period]) -> Period | None:
    if "year" in fields:
        return in_year(int(fields["year"]))
    if today is None:
        return None
    if "relative" in fields:
        return in_year(today.year + _STEP[fields["relative"]])
    turns = []
    for year in range(today.year - 4, today.year + 5):
        with suppress(ValueError):  # 29 February
            turns.append(in_year(year))
    which = fields.get("which", "")
    return choose(turns, today, "nearest" if which == "this" else _TURN.get(which, prefer))


def _day(fields: Fields, today: date | None, prefer: str) -> Period | None:
    month, day = MONTH.get(fields["month"]) or int(fields["month"]), number(fields["day"])
    until = max(int(fields.get("until", day)), day)
    return _recurring(fields, today, prefer, lambda year: (date(year, month, day), date(year, month, until)))


def _holiday(fields: Fields, today: date | None, prefer: str) -> Period | None:
    def in_year(year: int) -> Period:
        day = holiday(fields["holiday"], year)
        if "weekend" not in fields:
            return day, day
        saturday, sunday = around(day - timedelta(1), "weekend")
        return min(day, saturday), max(day, sunday)

    return _recurring(fields, today, prefer, in_year)


def _numeric(fields: Fields, today: date | None, prefer: str) -> Period | None:
    day, month = int(fields["a"]), int(fields["b"])
    if fields["mark"] == "/" and day <= 12 and month != day:
        if month <= 12:
            return None  # 03/04/2023 could be either, and a wrong date is worse than none
        day, month = month, day
    if len(fields.get("year", "")) == 2:
        fields = {**fields, "year": str(_full_year(fields["year"], today))}
    return _recurring(fields, today, prefer, lambda year: around(date(year, month, day), "day"))


def _full_year(digits: str, today: date | None) -> int:
    """Two digits are a year no more than ten years ahead."""
    if len(digits) == 4:
        return int(digits)
    if today is None:
        raise ValueError("the century is unknown")
    return today.year + 10 - (today.year + 10 - int(digits)) % 100


def _month(fields: Fields, today: date | None, prefer: str) -> Period | None:
    name = fields["month"]
    also_a_word_or_name = len(name) < 5 or name in ("march", "april", "august")
    anchored = fields.keys() & {"year", "relative"} or fields.get("which", "this") != "this"
    if also_a_word_or_name and not anchored:
        if fields.get("led", "") in ("", "at", "on") and (name == "may" or "which" not in fields):
            return None
        if name in ("may", "jan", "mar", "march") and fields.get("led") in ("and", "to", "for", "from"):
            return None
    return _recurring(fields, today, prefer, lambda year: months(year, MONTH[name]))


def _season(fields: Fields, today: date | None, prefer: str) -> Period | None:
    if not fields.keys() & {"year", "relative", "which"} and fields.get("led") not in ("in", "during", "over", "since"):
        return None
    return _recurring(fields, today, prefer, lambda year: months(year, SEASON[fields["season"]], 3))


def _year(fields: Fields, today: date | None, prefer: str) -> Period | None:
    return months(_full_year(fields["year"], today), 1, 120 if "decade" in fields else 12)


def _single_day(fields: Fields, today: date | None, prefer: str) -> Period | None:
    return around(today + timedelta(SINGLE_DAY[fields["name"]]), "day") if today else None


def _weekday(fields: Fields, today: date | None, prefer: str) -> Period | None:
    name, which = fields["weekday"], fields.get("which", "")
    if today is None or (not name.endswith("day") and which in ("", "this") and fields.get("led") != "on"):
        return None
    day = today + timedelta(WEEKDAY[name] - today.weekday())
    if "relative" in fields:
        return around(shift(day, "week", _STEP[fields["relative"]]), "day")
    return choose([around(shift(day, "week", n), "day") for n in (-1, 0, 1)], today, _TURN.get(which, prefer))


def _adjacent(fields: Fields, today: date | None, prefer: str) -> Period | None:
    if today is None:
        return None
    unit, which = fields["unit"], fields.get("which", "this")
    if "twice" in fields:
        return around(shift(today, unit, -2 if fields["twice"] == "before last" else 2), unit)
    if unit == "weekend" and which != "next":
        turns = [around(shift(today, unit, n), unit) for n in (-1, 0, 1)]
        return choose(turns, today, _TURN.get(which, prefer))
    return around(shift(today, unit, _STEP[which]), unit)


def _counts(fields: Fields) -> tuple[int, int]:
    """The least and the most that a count may mean."""
    if (word := fields.get("count", "1")) in VAGUE:
        return VAGUE[word]
    return number(word), number(fields.get("most", word)) + ("or_two" in fields)


def _offset(fields: Fields, today: date | None, prefer: str) -> Period | None:
    if today is None or ("ahead" in fields and prefer == "past"):
        return None  # "I read it in two days" is a duration
    unit, counts, sign = fields["unit"], _counts(fields), -1 if "ago" in fields else 1
    if unit in ("hour", "minute"):
        return today, today
    if "weekday" in fields:  # "a week on Monday"
        today += timedelta((WEEKDAY[fields["weekday"]] - today.weekday()) % 7)
    if fields.keys() & {"halved", "half", "and_half"} and unit in _HALVES:
        unit, half = _HALVES[unit]
        counts = (half * (1 if "halved" in fields else 2 * counts[0] + 1),) * 2
    near, far = sorted(shift(today, unit, sign * count) for count in counts)
    if fields.keys() & {"exact", "weekday"}:
        return near, far
    if unit in ("week", "fortnight"):
        return near - timedelta(3), far + timedelta(3)
    return around(near, unit)[0], around(far, unit)[1]


def _turns_ago(fields: Fields, today: date | None, prefer: str) -> Period | None:
    """ "Two Fridays ago", "the summer before last"."""
    last = (_season if "season" in fields else _weekday)({**fields, "which": "last"}, today, prefer)
    if last is None:
        return None
    least, most = _counts(fields) if "count" in fields else (2, 2)
    unit = "year" if "season" in fields else "week"
    return shift(last[0], unit, 1 - max(least, most)), shift(last[1], unit, 1 - least)


def _stretch(fields: Fields, today: date | None, prefer: str) -> Period | None:
    if today is None:
        return None
    count = _counts(fields)[1]
    if fields["way"] in ("next", "coming"):
        return today, shift(today, fields["unit"], count)
    return shift(today, fields["unit"], -count), today


def _day_of_month(fields: Fields, today: date | None, prefer: str) -> Period | None:
    if today is None:
        return None
    turns = (months(today.year, today.month + n) for n in range(-2, 3))
    day = number(fields["day"])
    if "relative" in fields:
        first = months(today.year, today.month + _STEP[fields["relative"]])[0]
        return around(first.replace(day=day), "day")
    return choose([around(first.replace(day=day), "day") for first, last in turns if day <= last.day], today, prefer)


def _other_day(fields: Fields, today: date | None, prefer: str) -> Period | None:
    return (today - timedelta(7), today - timedelta(1)) if today else None


# Each rule is tried only on text that holds one of its trigger words ("0" stands for any number).
_UNITS = {f"{unit}{s}" for unit in ("day", "night", "weekend", "week", "fortnight", "month") for s in ("", "s")}
_UNITS |= {"quarter", "year", "years", "decade", "decades"}
_RULES: list[tuple[set[str], str, Reader]] = [
    ({"0"}, r"{YEAR}[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)(?!\d)", _day),
    ({"0"}, r"(?P<a>\d\d?)(?P<mark>[/.])(?P<b>\d\d?)[/.]{YEAR}", _numeric),
    ({"0"}, r"(?P<led>on|since|until) (?P<a>\d\d?)(?P<mark>/)(?P<b>\d\d?)(?:/(?P<year>\d\d))?\b(?!/| of)", _numeric),
    ({"0"}, r"(?P<led>in|since|of) '(?P<year>\d\d)\b(?!')", _year),
    ({"0"}, r"{LED}{YEAR}(?![-/.,]\d| (?:dollars|euros|pounds|words|steps|calories|miles|people))", _year),
    (
        {"0"},
        r"(?P<led>on|by|until|since) the (?P<day>\d\d?)(?:st|nd|rd|th)"
        r"(?= ?(?:[.,!?]|$|(?:and|at|after|to|for|with|but|so|i|we|in|about|when|because|which|from)\b))",
        _day_of_month,
    ),
    ({"month"}, r"the {NTH} of (?P<relative>last|this|next) month\b", _day_of_month),
    ({"0"}, r"the (?P<year>(?:19|20)\d0)(?P<decade>s)\b", _year),
    (set(MONTH), r"(?:the )?{DAY} (?:of )?{MONTH}(?! (?:be|have|not)\b){OFYEAR}", _day),
    (set(MONTH), r"{MONTH}\.? (?:the )?{DAY}(?:[-–](?P<until>\d\d?)(?:st|nd|rd|th)?\b)?{OFYEAR}", _day),
    (set(MONTH), r"(?:the )?{NTH} of {MONTH}{OFYEAR}", _day),
    (set(MONTH), r"{MONTH} (?:the )?{NTH}(?= ?(?:[.,!?]|$|(?:and|at|to|for|with|i|we)\b)){OFYEAR}", _day),
    (set(MONTH), r"{LED}?(?:{WHICH} )?{MONTH}(?!'s){OFYEAR}", _month),
    (set(SEASON), r"{LED}?(?:{WHICH} )?{SEASON}\b(?! months){OFYEAR}", _season),
    ({name.split()[-1] for name in HOLIDAYS}, r"(?:{LED}|{WHICH} ){HOLIDAY}{OFYEAR}", _holiday),
    (
        {name.split()[-1] for name in SINGLE_DAY},
        rf"(?:earlier |later )?(?P<name>{'|'.join(SINGLE_DAY)})\b{_TIME_OF_DAY}",
        _single_day,
    ),
    (
        set(WEEKDAY),
        rf"(?<!every )(?<!each )(?<!\ba )(?<!black )(?<!good )(?<!cyber )"
        rf"{{LED}}?(?:{{WHICH}} )?{{WEEKDAY}}\b{_TIME_OF_DAY}"
        r"(?: (?:of )?(?P<relative>last|this|next) week\b)?",
        _weekday,
    ),
    (_UNITS, r"(?<!the )(?<!my )(?<!our )(?:earlier |later )?{WHICH} {UNIT}", _adjacent),
    (_UNITS, r"the {UNIT} (?P<twice>before last|after next)\b", _adjacent),
    ({"earlier", "later"}, r"(?:earlier|later) in the (?P<unit>week|month|year)\b", _adjacent),
    (_UNITS, r"(?:(?<=end of )|(?<=start of )|(?<=beginning of ))the (?P<unit>week|month|year)\b", _adjacent),
    ({"ago", "back"}, r"{COUNT} (?:{WEEKDAY}|{SEASON})s (?:ago|back)\b", _turns_ago),
    ({"before"}, r"the (?:{WEEKDAY}|{SEASON}) before last\b(?! (?:week|month|year))", _turns_ago),
    ({"weekend"}, r"(?P<led>over|at|on|during|for) the (?P<unit>weekend)\b", _adjacent),
    (_UNITS, r"the (?P<way>past|last|next|coming) (?:{COUNT} )?{UNIT}(?! of\b)", _stretch),
    (_UNITS, r"(?P<way>past|last|next) {COUNT} {UNIT}", _stretch),
    ({"ago", "back"}, r"{ROUGHLY}{COUNT} {UNIT}{MORE} (?P<ago>ago|back)\b(?P<exact> today\b)?", _offset),
    ({"since"}, r"(?<=been ){ROUGHLY}{COUNT} {UNIT}{MORE}(?: now| already)?(?= (?P<ago>since)\b)", _offset),
    ({"ago"}, r"{COUNT} (?P<unit>hour|minute)s? (?P<ago>ago)\b", _offset),
    (_UNITS, r"(?P<ahead>in) {ROUGHLY}{COUNT} {UNIT}{MORE}(?:'?s? time\b)?", _offset),
    (_UNITS, r"{COUNT} {UNIT} (?:from now|(?P<exact>from today))\b", _offset),
    (
        set(WEEKDAY),
        r"(?<!once )(?<!twice )(?<!times )(?P<count>a|one|two) (?P<unit>week)s? (?:from|on) {WEEKDAY}\b(?<=day)",
        _offset,
    ),
    ({"away"}, r"(?:(?<=is )|(?<='s )|(?<=only )|(?<=just )){ROUGHLY}{COUNT} {UNIT} away\b", _offset),
    ({"other"}, r"the other (?:day|night|evening|morning)\b", _other_day),
]
TRIGGERS = frozenset().union(*(triggers for triggers, _, _ in _RULES))


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(r"\b" + re.sub(r"\{([A-Z]+)\}", lambda name: _PARTS[name[1]], pattern))


def read(text: str, words: frozenset[str], today: date | None, prefer: str) -> list[tuple[int, int, Period]]:
    """The periods named in lower-case `text`, in order, with their offsets. Of two that overlap, the longer stands."""
    found: list[tuple[int, int, Period | None]] = []
    for triggers, pattern, reader in _RULES:
        if triggers.isdisjoint(words):
            continue
        for match in _compiled(pattern).finditer(text):
            fields = {name: value for name, value in match.groupdict().items() if value}
            begin = match.end("led") + 1 if "led" in fields else match.start()
            try:
                if period := reader(fields, today, prefer):
                    found.append((begin, match.end(), period))
            except (ValueError, OverflowError, IndexError, StopIteration):
                found.append((begin, match.end(), None))  # "30 February" is no date, and not February either
    dated = [(begin, stop, period) for begin, stop, period in _longest(found) if period]
    for index in range(len(dated) - 1, 0, -1):
        (begin, stop, _), (following, end, period) = dated[index - 1 : index + 1]
        if text[begin:stop] in WEEKDAY and text[stop:following] in (" ", ", ") and period[0] == period[1]:
            dated[index - 1 : index + 1] = [(begin, end, period)]  # "Saturday, 12 March" is one date
    return dated


def _longest(found: list[tuple[int, int, Period | None]]) -> list[tuple[int, int, Period | None]]:
    kept: list[tuple[int, int, Period | None]] = []
    for item in sorted(found, key=lambda item: (item[0], -item[1])):
        if not kept or item[0] >= kept[-1][1]:
            kept.append(item)
        elif item[1] - item[0] > kept[-1][1] - kept[-1][0]:
            kept[-1] = item
    return kept
