"""LINE's chat history: a line for each day, and rows of time, name and words parted by tabs."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from hgmem.readers import turns
from hgmem.readers.blocks import first_lines
from hgmem.readers.identity import composed, one_conversation
from hgmem.readers.io import times
from hgmem.readers.io.files import File
from hgmem.readers.reading import Format, Reading
from hgmem.records import Message

_DAY = re.compile(
    r"(?:[^\W\d]{1,12}\.?,? )?(?P<date>\d{1,4} ?[-/.年년] ?\d\d? ?[-/.月월] ?\d{1,4})[日일.]?(?: BE)?"
    r",? ?(?:[(（][^()（）]{1,12}[)）]|[^\W\d]{1,12})?\s*"
)
_ROW = re.compile(r"([^\t\d]{0,4}\d\d?[:.]\d\d[^\t\d]{0,6})\t(?:([^\t]*)\t)?(.*)")
_TITLE = re.compile(r"\[LINE\] ?(?:Chat history (?:with|in) )?(.*?)(?:と?のトーク履歴)?")
_MEDIA = re.compile(r"\[[^\[\]\d]{1,20}\]")
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_QUOTED_LINES = 500


def recognise(file: File) -> bool:
    lines = [composed(line) for line in first_lines(file, 6)]
    return any(_DAY.fullmatch(day) and _ROW.fullmatch(row) for day, row in pairwise(lines))


def read(reading: Reading) -> Iterator[Message]:
    lines = [composed(line).rstrip("\n") for line in reading.file.lines()]
    rows = list(_rows(lines))
    _settle(reading, {day: number for number, day, *_ in reversed(rows)})
    named = _TITLE.fullmatch(lines[0].strip())
    return one_conversation(_messages(reading, rows, named[1] if named else ""))


def _messages(reading: Reading, rows: list[tuple[int, str, re.Match[str], str]], title: str) -> Iterator[Message]:
    for number, day, row, text in rows:
        reading.position = f"line {number}"
        if not (row[2] or "").strip() or text.startswith("☎"):
            reading.skip(turns.NOTICE)
        elif _MEDIA.fullmatch(text):
            reading.skip(turns.MEDIA)
        else:
            at = reading.time(f"{found['date']} {row[1]}") if (found := _DAY.fullmatch(day)) else None
            yield Message(text, row[2], "person", at, title=title)


def _rows(lines: list[str]) -> Iterator[tuple[int, str, re.Match[str], str]]:
    """Each row's line number, day, cells and words."""
    day, index = "", 0
    while index < len(lines):
        start, index = index, index + 1
        if _DAY.fullmatch(lines[start]):
            day = lines[start]
        elif row := _ROW.fullmatch(lines[start]):
            index = _quote_end(lines, start, row[3]) or index
            while index < len(lines) and not _DAY.fullmatch(lines[index]) and not _ROW.fullmatch(lines[index]):
                index += 1
            text = "\n".join([row[3].rstrip(), *(line.rstrip() for line in lines[start + 1 : index])]).strip()
            quoted = "\n" in text and text[0] == text[-1] == '"'
            yield start + 1, day, row, text[1:-1].replace('""', '"') if quoted else text


def _quote_end(lines: list[str], start: int, words: str) -> int | None:
    """The line after words in quotes, inside which a date is only words."""
    if not words.startswith('"') or words.count('"') % 2 == 0:
        return None
    for index, line in enumerate(lines[start + 1 : start + _QUOTED_LINES], start + 1):
        if line.count('"') % 2:
            return index + 1 if line.rstrip().endswith('"') and not _ROW.fullmatch(line) else None
    return None


def _settle(reading: Reading, days: dict[str, int]) -> None:
    """Fixes the order of day and month. An English weekday beside the date may decide it."""
    dates, fitting = times.DateOrder(), set(times.ORDERS[:2])
    for day, number in sorted(days.items(), key=lambda pair: pair[1]):
        dates.see(day, f"line {number - 1}")
        named = [index for index, name in enumerate(_WEEKDAYS) if name in day.lower()]
        if named and (numeric := times.numeric_date(day)):
            fitting = {order for order in fitting if (on := times.day(numeric[0], order)) and on.weekday() in named}
    if len(fitting) == 1 and not reading.date_order:
        reading.date_order = fitting.pop()
    reading.settle(dates)


FORMAT = Format("line", recognise, read)
