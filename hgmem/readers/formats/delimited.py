"""CSV and TSV files, as programs and spreadsheets save them."""

from __future__ import annotations

import csv
import io
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any, Literal

from hgmem.readers import columns, limits, table
from hgmem.readers.identity import composed
from hgmem.readers.io.files import File
from hgmem.readers.reading import Format, Reading
from hgmem.records import Message

_HEADER_ROWS = 30
_END = "\uffffend"


@dataclass(frozen=True)
class _Layout:
    delimiter: str
    skip: int
    """The rows down to the header, which may have a title above it."""
    headers: list[str]
    known: int
    """How many of text and speaker the headers name."""
    quoted: bool = True

    def reader(self, lines: Iterable[str], *, strict: bool = False) -> Any:
        quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE
        return csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, quoting=quoting, strict=strict)


def recognise(file: File) -> bool:
    if file.is_json or not (layout := _layout(file, {})):
        return False
    # A table with unclear columns is claimed too, so that its headers can be listed.
    half_clear = layout.known == 1 and layout.skip == 1 and all(len(h) < 30 and ":" not in h for h in layout.headers)
    return layout.known == 2 or half_clear or file.path.suffix.lower() in (".csv", ".tsv")


def read(reading: Reading) -> Iterator[Message]:
    if not (layout := _layout(reading.file, reading.columns)):
        raise reading.failure("no header row was found. A table needs one, with columns for speaker and text.")
    if layout.delimiter == "\t":
        try:
            deque(layout.reader(reading.file.lines(), strict=True), maxlen=0)
        except csv.Error:  # Many programs write TSV with no quoting, and then a quote is only a character.
            layout = replace(layout, quoted=False)
    passes = iter((reading.quiet(), reading))
    yield from table.read_rows(reading, layout.headers, lambda: _rows(next(passes), layout))


def _layout(file: File, given: Mapping[str, str]) -> _Layout | None:
    """The separator and row that make the best header."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.RECORD_CHARS))
    best, best_score = None, (0, 0, 0)
    for delimiter in ",;\t|":
        rows = _Layout(delimiter, 0, [], 0).reader(io.StringIO(file.head))
        for number, cells in enumerate(islice(rows, _HEADER_ROWS), 1):
            headers = [composed(cell).strip() for cell in cells[:2000]]
            found = columns.candidates(headers, given)
            known = ("text" in found) + ("speaker" in found or "role" in found)
            width = sum(map(bool, headers))
            # Without both, a known word may be chance, and the first of the widest rows is the likelier header.
            score = (2, len(found), 0) if known == 2 else (1, width, 0)
            if score > best_score and (width > 1 or ("text" in given and "text" in found)):
                best, best_score = _Layout(delimiter, number, headers, known), score
    return best


def _rows(reading: Reading, layout: _Layout) -> Iterator[tuple[str, Sequence[str | None]]]:
    # A line after the last shows whether the file ends inside quotes, which the lenient parser lets pass.
    rows = layout.reader(chain(reading.file.lines(), [_END]))
    deque(islice(rows, layout.skip), maxlen=0)
    width = len(layout.headers)
    text = layout.headers.index(columns.candidates(layout.headers, reading.columns)["text"][0])
    start = rows.line_num + 1
    for row in rows:
        position, start = f"line {start}", rows.line_num + 1
        cells = [cell.strip() for cell in row]
        if not any(cells) or cells in ([_END], ["```"], layout.headers):
            continue
        if cells[-1].endswith(_END):
            raise reading.failure(
                f"the file is cut off, or a quote opened on {position} is never closed. Mend it or export it again."
            )
        if any(cells[width:]) or len(cells) <= text:
            reading.problem(f"the row has {len(cells)} cells, but the header has {width}; check its quotes", position)
        else:
            yield position, [cell or None for cell in cells]


FORMAT = Format("csv", recognise, read)
