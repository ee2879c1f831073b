"""Printing. Stored text reaches the terminal or a spreadsheet only through here, and only as text."""

from __future__ import annotations

import contextlib
import csv
import dataclasses
import json
import math
import re
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime, time
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    import pandas as pd

    from hgmem.results import Hit

# Control characters but for tab and newline, the marks that reorder text, and lone surrogates.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
HIT_LENGTH = 400


def safe(text: str) -> str:
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def say(text: object = "", *, err: bool = False, **style: Any) -> None:
    click.secho(safe(str(text)), err=err, **style)


def line(text: str, length: int) -> str:
    """The text on one line, cut to a length."""
    flat = " ".join(text.split())
    return flat if len(flat) <= length else flat[: length - 1] + "…"


def wrapped(text: str, indent: str) -> str:
    width = min(shutil.get_terminal_size((100, 24)).columns, 120)
    parts = (textwrap.fill(part, width, initial_indent=indent, subsequent_indent=indent) for part in text.split("\n"))
    return "\n".join(filter(None, parts))


def plain(value: Any) -> Any:
    """A result in the types that JSON has."""
    if dataclasses.is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {str(key): plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [plain(part) for part in value]
    if type(value).__name__ in ("NaTType", "NAType") or (isinstance(value, float) and not math.isfinite(value)):
        return None
    if isinstance(value, date | time):
        return value.isoformat()
    return value if value is None or isinstance(value, str | int | float) else str(value)


def say_json(value: Any) -> None:
    text = json.dumps(plain(value), ensure_ascii=False, indent=2)
    utf8 = (sys.stdout.encoding or "").lower().startswith("utf")
    click.echo((_UNSAFE if utf8 else re.compile("[^\n -~]")).sub(lambda found: json.dumps(found[0])[1:-1], text))


def say_hits(hits: Sequence[Hit], *, explain: bool = False, scores: bool = True) -> None:
    for number, hit in enumerate(hits, 1):
        about = (hit.layer, hit.at.date().isoformat() if hit.at else "", line(hit.speaker or "", 40))
        say(f"{number:2}. {'  '.join(filter(None, about))}", bold=True, nl=False)
        say(f"  score {hit.score:.2f}  {hit.id}" if scores else f"  {hit.id}", dim=True)
        say(wrapped(line(hit.text, HIT_LENGTH) if hit.layer == "message" else hit.text, "    "))
        if explain:
            signals = ", ".join(f"{name} {value:+.2f}" for name, value in hit.why.signals.items())
            reasons = [("signals", signals), ("path", " → ".join(hit.why.path))]
            reasons += [("evidence", f"“{line(words, 200)}”") for words in hit.why.evidence]
            for name, reason in [*reasons, ("sources", line(", ".join(hit.sources), 200))]:
                if reason:
                    say(wrapped(f"{name}: {reason}", "      "), fg="cyan")


def _cell(value: Any) -> str:
    if isinstance(value, datetime) and plain(value):
        return value.strftime("%Y-%m-%d %H:%M").removesuffix(" 00:00")
    value = plain(value)
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        return ", ".join(value)
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None else str(round(value, 4) if isinstance(value, float) else value)


def say_table(headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for header in headers:
        table.add_column(Text(safe(header)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(safe(_cell(value))) for value in row))
    console = Console(width=None if sys.stdout.isatty() else 200)
    with console.capture() as captured:
        console.print(table)
    click.echo("\n".join(part.rstrip() for part in captured.get().split("\n")), nl=False)


def _spreadsheet_cell(value: Any) -> Any:
    value = plain(value)
    if isinstance(value, list | dict):
        value = json.dumps(value, ensure_ascii=False)
    if not isinstance(value, str):
        return value
    return safe("'" + value if _FORMULA.match(value) else value)


def say_frame(frame: pd.DataFrame, as_json: bool, as_csv: bool, shown: Sequence[str] | None = None) -> None:
    """A table as JSON or CSV, or else its `shown` columns for reading."""
    if as_json and as_csv:
        raise click.UsageError("Choose --json or --csv, not both.")
    if as_json:
        say_json(frame.to_dict("records"))
    elif as_csv:
        rows: list[Iterable[Any]] = [frame.columns, *frame.itertuples(index=False)]
        # Text is always quoted, or a spreadsheet that splits at semicolons could find a formula inside a cell.
        writer = csv.writer(sys.stdout, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows(map(_spreadsheet_cell, row) for row in rows)
    elif frame.empty:
        say("No rows.")
    else:
        frame = frame[list(shown)] if shown else frame
        say_table(list(frame.columns), frame.itertuples(index=False))


@contextlib.contextmanager
def progress(description: str, total: int | None = None, unit: str = "messages") -> Iterator[Callable[[int], None]]:
    """A bar on standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich import progress as bars
    from rich.console import Console

    count = bars.TextColumn("{task.completed:,} " + unit)
    columns = ("{task.description}", bars.BarColumn(), count, bars.TimeElapsedColumn())
    with bars.Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4) as bar:
        task = bar.add_task(description, total=total)
        yield lambda done: bar.advance(task, done)
