"""Text exports, in which a line of a known shape opens each message."""

from __future__ import annotations

import re
from collections.abc import Iterator

from hgmem.readers.identity import composed
from hgmem.readers.io import times
from hgmem.readers.io.files import File
from hgmem.readers.reading import Reading


def first_lines(file: File, count: int) -> list[str]:
    """The first lines that are not blank."""
    return [line.rstrip() for line in file.head[:20_000].split("\n") if line.strip()][:count]


def blocks(reading: Reading, header: re.Pattern[str]) -> Iterator[tuple[re.Match[str], list[str]]]:
    """Each line that `header` matches, and the lines up to the next. `reading.position` follows them."""
    found, start = None, 0
    lines: list[str] = []
    for number, line in enumerate(reading.file.lines(), 1):
        if following := header.match(line := composed(line).rstrip()):
            if found:
                reading.position = f"line {start}"
                yield found, lines
            found, start, lines = following, number, []
        elif found:
            lines.append(line)
        elif line:
            reading.skip("line before the first speaker")
    if found:
        reading.position = f"line {start}"
        yield found, lines


def settle_dates(reading: Reading, header: re.Pattern[str]) -> None:
    """Fixes the order of day and month from the `stamp` of every header."""
    dates, quiet = times.DateOrder(), reading.quiet()
    for found, _ in blocks(quiet, header):
        dates.see(found["stamp"], quiet.position)
    reading.settle(dates)
