"""Times as files write them: ISO, epoch numbers, and the dates and clocks of many locales."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache
from numbers import Real

from hgmem.errors import InputError

ORDERS = ("dmy", "mdy", "ymd")
Fields = tuple[int, int, int]
"""A numeric date's three numbers, in the order written."""

# Words for the part of the day, without dots or spaces. Each maps to the first of the twelve hours that it can
# mean, so "1:30" with a word for midday is 13:30, and with a word for night it is 01:30.
_PERIODS = {
    word: start
    for start, words in {
        0: "am vorm fm ap dop de pg sa öö πμ дп ص قظ 上午 凌晨 清晨 早上 午前 오전 새벽 morgens nachts pagi "
        "सुबह पूर्वाह्न damanhã damadrugada delamañana delamadrugada inthemorning לפנהצ ก่อนเที่ยง",
        6: "vormittags",
        10: "中午 mittags meiodia delmediodía noon siang दोपहर",
        12: "pm nachm em ip odp du ptg ch ös μμ пп م بظ 下午 傍晚 午後 오후 저녁 nachmittags abends sore शाम अपराह्न "
        "datarde delatarde intheafternoon intheevening אחהצ หลังเที่ยง",
        17: "晚上 밤 malam रात danoite delanoche atnight",
        18: "半夜 午夜 midnight meianoite",
    }.items()
    for word in words.split()
}
_ZONE_HOURS = {"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "cet": 1, "cest": 2, "mez": 1, "mesz": 2, "eet": 2}
_ZONE_HOURS |= {"eest": 3, "msk": 3, "jst": 9, "kst": 9, "hkt": 8, "sgt": 8, "wib": 7, "brt": -3, "hst": -10}
_ZONE_HOURS |= {"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_ZONE_HOURS |= {"aest": 10, "aedt": 11, "awst": 8, "nzst": 12, "nzdt": 13, "sast": 2, "bst": 1}
_FILLERS = re.compile(r"\b(?:at|kl|klo|um|uhr|à|às|a las?|alle|om|h|ч|г|р|น|hod|pukul)\b")
_MARKS = re.compile("[\u200e\u200f\u061c\u202a-\u202e\u2066-\u2069\ufeff]")

_DATE = re.compile(r"(?<![\d:])(\d{1,4}) ?[-/.年년] ?(\d{1,2}) ?[-/.月월] ?(\d{4}|\d{1,2})(?![\d:])[日일]?")
_CLOCK = re.compile(
    r"(\D*)(\d{1,2})(?:[:.]| ?h ?)(\d\d)(?:[:.](\d\d)(?:[.,](\d+))?)?(\D*?)(?:([-+])(\d\d?):?(\d\d)?(?: \(.*\))?)?"
)
_ODD_CLOCK = re.compile(r"[ ,.]*(?:[^\x00-\x7f]{1,10} ?)?\d\d?[:.]\d\d(?:[:.]\d\d)?(?: ?[^\d\s,;]{1,5})?\s*")
_NAMED_STAMP = re.compile(
    r"(?:\d\d?\.? [^\W\d]{3,10}\.?|[^\W\d]{3,10} \d\d?),? \d{4},? \d\d?:\d\d(?::\d\d)?(?: [AaPp][Mm])?"
)
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:|$)|\d{8}T\d")
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)|\d[- ][^\W\d]{3,10}[- ]\d\d(?![\d:])")
_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?")
_UNITS = re.compile(r"(\d\d?) ?[時时点시] ?(\d\d?) ?[分분](?: ?(\d\d?) ?[秒초])?")
_DAY_THEN_CLOCK = re.compile(r"([^:]* \d{4})([ ,].*)")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def parse_time(value: object) -> datetime:
    """A time given as an argument: a datetime, a date or an ISO 8601 string. Zoneless stays zoneless."""
    if isinstance(value, datetime) and value == value:  # pandas' NaT is a datetime that is unequal to itself.
        return datetime.combine(value.date(), value.timetz())
    if isinstance(value, date) and not isinstance(value, datetime):
        return datetime.combine(value, time())
    if isinstance(value, str):
        try:
            return datetime.fromisoformat(value.strip().upper())
        except ValueError:
            pass
    raise InputError(f"{value!r:.60} is not a time. Write it in ISO 8601, like 2025-03-14 or 2025-03-14T09:30:00Z.")


def moment(value: object, order: str | None = None) -> datetime | None:
    """The time that a value in a file stands for. None for nothing and for a mere counter; else ValueError."""
    if value is None or value != value:
        return None
    if isinstance(value, date):
        return parse_time(value)
    if (count := number(value)) is not None:
        return _from_number(count)
    if not isinstance(value, str) or len(value) > 100:
        raise ValueError(f"{value!r:.60} is not a time")
    if not (text := tidy(value)):
        return None
    try:
        found = datetime.fromisoformat(text) if _ISO.match(text) else None
    except ValueError:
        found = None
    found = found or _from_words(text, order)
    if not 1000 < found.year < 9000:  # Programs write year 1 or 9999 for "unknown".
        raise ValueError(f"{text!r} is not a real time")
    return found


def number(value: object) -> float | None:
    if isinstance(value, str):
        return float(value.replace(",", ".")) if _NUMBER.fullmatch(value.strip()) else None
    return float(value) if isinstance(value, Real) and not isinstance(value, bool) else None


def tidy(text: str) -> str:
    """Without direction marks, and with ordinary spaces and punctuation."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", _MARKS.sub("", text)).replace("،", ",").replace("٫", ".")
    return text.strip()


def is_stamp(text: str) -> bool:
    """Whether the text is a date and a time of day, and little else."""
    if found := numeric_date(text):
        return bool(clock(found[1]) or _ODD_CLOCK.fullmatch(found[1]))
    return bool(_NAMED_STAMP.fullmatch(text))


def numeric_date(text: str) -> tuple[Fields, str] | None:
    """The numbers of a date such as 14/03/2025, and the text around it."""
    if not (found := _DATE.search(text)):
        return None
    return (int(found[1]), int(found[2]), int(found[3])), f"{text[: found.start()]} {text[found.end() :]}"


@lru_cache(maxsize=4096)
def clock(text: str) -> time | None:
    """The time of day in text such as `9:05 p. m.` or `下午9:05`, if that is all the text holds."""
    if not (found := _CLOCK.fullmatch(text.strip(" ,"))):
        return None
    before, hours, minutes, seconds, fraction, after, sign, zone_hours, zone_minutes = found.groups()
    words = re.sub(r"[-.,\"״]", " ", _FILLERS.sub("", f"{before.removesuffix('T')} {after}".lower())).split()
    zone: tzinfo | None = None
    if words and words[-1] in _ZONE_HOURS:
        zone = timezone(timedelta(hours=_ZONE_HOURS[words.pop()]))
    hour = int(hours)
    if words and (start := _PERIODS.get("".join(words))) is None:
        return None
    if words and start is not None and hour <= 12:
        hour = (start + (hour - start) % 12) % 24
    try:
        if sign:
            zone = timezone(int(sign + "1") * timedelta(hours=int(zone_hours), minutes=int(zone_minutes or 0)))
        micros = int((fraction or "")[:6].ljust(6, "0"))
        return time(0 if hour == 24 else hour, int(minutes), int(seconds or 0), micros, zone)
    except ValueError:
        return None


@lru_cache(maxsize=4096)
def day(fields: Fields, order: str) -> date | None:
    """The date that the numbers give in this order, if there is one. A four-digit year first settles the order."""
    parts = dict(zip("ymd" if fields[0] > 99 else order, fields, strict=True))
    year = parts["y"]
    if year < 100:
        year += 2000 if year < 70 else 1900
    elif 2500 < year < 2700:  # Thai phones count from the Buddhist era.
        year -= 543
    try:
        return date(year, parts["m"], parts["d"]) if year > 1900 else None
    except ValueError:
        return None


@dataclass
class DateOrder:
    """Works out one file's day/month order from all its dates."""

    _seen: Counter[Fields] = field(default_factory=Counter)
    _steps: set[tuple[Fields, Fields]] = field(default_factory=set)
    _last: dict[Hashable, Fields] = field(default_factory=dict)
    _examples: dict[Fields, str] = field(default_factory=dict)

    def see(self, value: object, position: str, conversation: Hashable = None) -> None:
        if not isinstance(value, str) or not (found := _DATE.search(tidy(value[:100]))) or len(found[1]) > 2:
            return
        fields = (int(found[1]), int(found[2]), int(found[3]))
        self._seen[fields] += 1
        self._examples.setdefault(fields, f"{found[0]} ({position})")
        self._steps.add((self._last.get(conversation, fields), fields))
        self._last[conversation] = fields

    def possible(self) -> list[str]:
        """The orders in which the most dates exist."""
        misfits = {order: sum(n for fields, n in self._seen.items() if not day(fields, order)) for order in ORDERS}
        return [order for order in ORDERS if misfits[order] == min(misfits.values())]

    def likely(self) -> list[str]:
        """The orders that remain credible. One, unless they give different dates."""
        orders = self.possible()
        if "ymd" in orders[1:] and not self._suggests_year_first(orders[:-1]):
            orders.remove("ymd")
        if len({tuple(day(fields, order) for fields in self._seen) for order in orders}) == 1:
            return orders[:1]
        return [order for order in orders if self._ascends(order)] or orders

    def example(self, orders: list[str]) -> str:
        """A date that these orders disagree on or cannot read, with its position."""
        days = {fields: {day(fields, order) for order in orders} for fields in self._seen}
        return next((self._examples[fields] for fields in days if len(days[fields]) > 1 or None in days[fields]), "")

    def _suggests_year_first(self, others: list[str]) -> bool:
        """14/03/25 could always be in 2014, so it takes the other orders scattering the dates, or jumbling many."""
        scattered = len(self._seen) >= 3 and self._span("ymd") * 12 < min(map(self._span, others))
        return scattered or (len(self._seen) >= 10 and self._ascends("ymd") and not any(map(self._ascends, others)))

    def _span(self, order: str) -> int:
        days = [found.toordinal() for fields in self._seen if (found := day(fields, order))]
        return max(days, default=0) - min(days, default=0)

    def _ascends(self, order: str) -> bool:
        pairs = ((day(earlier, order), day(later, order)) for earlier, later in self._steps)
        # A step back of one day is a late delivery or a change of time zone.
        return all((later - earlier).days >= -1 for earlier, later in pairs if earlier and later)


def _from_number(count: float) -> datetime | None:
    if re.fullmatch(r"(19|20)\d\d[01]\d[0-3]\d(\d{4}|\d{6})?\.0", digits := repr(count)):
        return datetime.strptime(digits[:-2].ljust(14, "0"), "%Y%m%d%H%M%S")
    if count < 1e8:
        return None
    for per_second in (1, 1e3, 1e6, 1e9):
        if 1e8 <= count / per_second < 1e10:
            return _EPOCH + timedelta(microseconds=round(count * (1e6 / per_second)))
    raise ValueError(f"{count:.0f} is not a time")


def _from_words(text: str, order: str | None) -> datetime:
    text = text if text.isascii() else _without_units(text)
    parts = _DAY_THEN_CLOCK.fullmatch(text)  # After a month's name and a year, 21.00.05 is a clock.
    if (not parts or numeric_date(parts[1])) and (numeric := numeric_date(text)):
        fields, rest = numeric
        days = {found for each in ([order] if order else ORDERS[:2]) if (found := day(fields, each))}
        if len(days) > 1:
            raise ValueError(f"{text!r} could be day first or month first: pass --date-order dmy or mdy")
        rest = re.sub(r"(?i)\(\w+\)|\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*", "", rest).strip(" ,.")
        if days and (of_day := clock(rest) if rest else time()) is not None:
            return datetime.combine(days.pop(), of_day)
    elif found := _with_month_name(text):
        return found
    raise ValueError(f"{text!r} is not a date and time that can be read")


def _without_units(text: str) -> str:
    """A Chinese, Japanese or Korean time with no weekday, colons in its clock, and its zone last."""
    text = re.sub(r".曜日|(?:星期|週|周).|.요일", " ", text)
    text = _UNITS.sub(lambda found: f"{found[1]}:{found[2]:0>2}:{found[3] or 0:0>2}", text)
    return re.sub(r"(?<=[日일]) +(UTC|GMT) ?([^-+\d ]*\d.*)|\[(UTC|GMT)\]", r" \2 \1\3", text)


def _with_month_name(text: str) -> datetime | None:
    # Failing means trying every language, which is slow, so text must first have a word and a year.
    if not re.search(r"[^\W\d]{3}", text) or not _YEAR.search(text):
        return None
    # A file has few days and many times, so the day alone is parsed where it can be.
    parts = _DAY_THEN_CLOCK.fullmatch(text)
    if parts and (of_day := clock(parts[2])) is not None and (on := _parsed(parts[1].replace(" den ", " "))):
        return datetime.combine(on, of_day)
    text = re.sub(r"(:\d\d) ([-+]\d{4}|[A-Z]{3,4}) (\d{4})$", r"\1 \3 \2", text)  # Unix puts the zone before the year.
    return _parsed(text)


@lru_cache(maxsize=4096)
def _parsed(text: str) -> datetime | None:
    import dateparser

    found: datetime | None = dateparser.parse(text, settings={"STRICT_PARSING": True, "PARSERS": ["absolute-time"]})
    if found is None or (offset := found.utcoffset()) is None:
        return found
    return found.replace(tzinfo=timezone(offset))
