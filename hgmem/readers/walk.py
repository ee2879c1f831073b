"""Reads a source from end to end: finds its files, hands each to its format, and finishes the messages."""

from __future__ import annotations

import csv
import lzma
import os
import warnings
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

from hgmem.errors import InputError
from hgmem.readers import limits, refusals, registry, sidefiles
from hgmem.readers.columns import checked
from hgmem.readers.finishing import finished
from hgmem.readers.io import encodings, sources, times
from hgmem.readers.io.files import File
from hgmem.readers.reading import Format, Reading
from hgmem.records import Message, Problem, Tally
from hgmem.text.unicode import encodable

if TYPE_CHECKING:
    import pandas as pd


def read(
    source: str | os.PathLike[str] | pd.DataFrame,
    *,
    format: str | None = None,
    date_order: str | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    zone: tzinfo | None = None,
    tally: Tally | None = None,
) -> Iterator[Message]:
    """The messages in a file, zip, folder or DataFrame, each conversation oldest first.

    What is skipped or cannot be read goes into `tally`; without one, each problem is a warning. A file that
    fails as a whole does so before its first message: alone it raises InputError, and among others it is a
    fatal problem.
    """
    order = None if date_order is None else str(date_order).strip().lower()
    if order is not None and order not in times.ORDERS:
        raise InputError(f"There is no date order {date_order!r}. Pass dmy, mdy or ymd.")
    forced = registry.named(format) if format else None
    walk = _Walk(tally or Tally(), forced, order, checked(columns), encodings.checked(encoding), zone)
    messages = walk.source(source)
    return messages if tally else _warning(messages, walk.tally)


@dataclass
class _Walk:
    tally: Tally
    forced: Format | None
    date_order: str | None
    columns: Mapping[str, str]
    encoding: str | None
    zone: tzinfo | None
    shared: dict[str, Any] = field(default_factory=dict)
    passed_over: list[str] = field(default_factory=list)
    refusal: str = ""
    """Why one of the files that were passed over is not read, to be told if nothing else is."""

    def source(self, source: object) -> Iterator[Message]:
        start = len(self.tally.problems)
        name = str(source) if isinstance(source, str | os.PathLike) else type(source).__name__
        messages = self._messages(source)
        if (first := next(messages, None)) is None:
            raise self._nothing_in(name, self.tally.problems[start:])
        yield first
        yield from messages
        if self.passed_over:
            self.tally.notes.append(f"Other files were passed over: {_some(self.passed_over)}")

    def _messages(self, source: object) -> Iterator[Message]:
        if not isinstance(source, str | os.PathLike):
            from hgmem.readers import frames

            reading = self._reading(frames.as_file(source))
            yield from finished(frames.read(source, reading), reading, "dataframe")
            return
        if not (given := os.fspath(source)):
            raise InputError("The path is empty. Pass a chat export: a file, zip or folder.")
        path = Path(os.path.expanduser(given))
        file = replace(sources.on_disk(path), given_encoding=self.encoding)
        if os.path.isdir(path):
            yield from self._many(sources.in_folder(path, self._unreadable), file.path, None, 0)
        elif not os.path.isfile(path):
            cause = "not a regular file. Save it to one first" if os.path.exists(path) else "no such file or folder"
            raise InputError(f"{file.name[:300]}: {cause}.")
        else:
            with _readable(file):
                if sources.is_zip(file) and file.path.suffix.lower() not in (".xlsx", ".docx", ".ods"):
                    yield from self._zip(file, None, 1)
                else:
                    yield from self._file(self._reading(file), self.forced or self._format(file))

    def _zip(self, file: File, budget: sources.Budget | None, depth: int) -> Iterator[Message]:
        if depth > limits.ZIP_DEPTH:
            raise InputError(f"{file.name}: zips are nested past the limit of {limits.ZIP_DEPTH}. Unpack it first.")
        with sources.in_zip(file, budget) as (files, left):
            yield from self._many(files, file.path, left, depth)

    def _many(
        self, files: list[File], root: PurePosixPath, budget: sources.Budget | None, depth: int
    ) -> Iterator[Message]:
        around = sidefiles.Surroundings(files, root)
        folders: dict[PurePosixPath, dict[str, File]] = defaultdict(dict)
        for file in files:
            if sidefiles.may_be_chat(file.path.relative_to(root)):
                folders[file.path.parent][file.path.name] = replace(file, given_encoding=self.encoding)
        for unread in folders.values():
            for name in list(unread):
                if name not in unread:
                    continue
                file = replace(unread.pop(name))  # A copy, so that its cached head goes when it has been read.
                try:
                    with _readable(file):
                        if file.path.suffix.lower() == ".zip":
                            yield from self._zip(file, budget, depth + 1)
                        elif chosen := self._format_among_others(file, around):
                            yield from self._file(replace(self._reading(file), alone=False, unread=unread), chosen)
                except InputError as error:
                    self._reading(file).give_up(error)

    def _file(self, reading: Reading, chosen: Format) -> Iterator[Message]:
        if not reading.file.head.strip():
            raise reading.failure("the file is empty. Download or export it again.")
        encodings.check(reading)
        start, skipped, found = len(self.tally.problems), self.tally.skipped.copy(), False
        for message in finished(chosen.read(reading), reading, chosen.name):
            found = True
            yield message
        problems = self.tally.problems[start:]
        if not found and (reading.alone or not chosen.many_files):
            causes = [f"{problem.position}: {problem.message}" for problem in problems[:1]]
            causes += [f"{count} skipped as {reason}" for reason, count in (self.tally.skipped - skipped).items()]
            cause = f" ({'; '.join(causes)})" if causes else ""
            other = registry.recognised(reading.file) if self.forced else None
            advice = (
                f"It looks like {other.name}: leave out --format" if other and other != chosen else "Check the export"
            )
            raise reading.failure(f"read as {chosen.name}, it holds no messages{cause}. {advice}.")

    def _format(self, file: File) -> Format:
        if found := registry.recognised(file):
            return found
        if named := refusals.by_name(file):
            raise InputError(f"{file.name}: {named}.")
        if self.columns:
            return registry.named("messages" if file.is_json else "csv")
        cause = refusals.cause(self._reading(file))
        listed = f" The formats are {', '.join(registry.formats())}." if "known chat format" in cause else ""
        raise InputError(f"{file.name}: {cause}.{listed}")

    def _format_among_others(self, file: File, around: sidefiles.Surroundings) -> Format | None:
        found = self.forced if self.forced and self.forced.recognise(file) else registry.recognised(file)
        particular = found is not None and found.name not in registry.GENERAL
        if not found and not self.refusal and (named := refusals.by_name(file)):
            self.refusal = f"{file.name}: {named}."
        if not particular and sidefiles.is_side_file(file):
            return None
        if found and (found is self.forced if self.forced else particular or not around.is_inside_export(file)):
            return found
        if found or around.is_expected(file) or (self.forced and self.forced.opt_in):
            self.passed_over.append(file.path.name)
            return None
        return self.forced or self._format(file)

    def _reading(self, file: File) -> Reading:
        return Reading(file, self.tally, self.date_order, self.columns, shared=self.shared, zone=self.zone)

    def _unreadable(self, error: OSError) -> None:
        self.tally.problems.append(Problem(encodable(str(error.filename)), "", str(error.strerror), fatal=True))

    def _nothing_in(self, name: str, problems: list[Problem]) -> InputError:
        if fatal := [str(problem) for problem in problems if problem.fatal]:
            more = [f"... and {len(fatal) - 5} more"] if len(fatal) > 5 else []
            return InputError("\n".join([f"{name}: nothing could be read."] * (len(fatal) > 1) + fatal[:5] + more))
        if self.refusal:
            return InputError(self.refusal)
        others = f" (passed over: {_some(self.passed_over)})" if self.passed_over else ""
        if any(passed.endswith(".md") for passed in self.passed_over) and not self.forced:
            return InputError(f"{name}: no chats were found{others}. To store notes, pass --format markdown.")
        return InputError(
            f"{name}: no messages were found{others}. The formats are {', '.join(registry.formats())}; "
            "where a service offers HTML or JSON, export JSON."
        )


@contextmanager
def _readable(file: File) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError) as error:
        raise InputError(f"{file.name}: the zip is damaged ({error}). Download it again.") from None
    except NotImplementedError as error:
        raise InputError(f"{file.name}: {error}. Unpack the zip and pass the folder.") from None
    except (OSError, UnicodeError, csv.Error) as error:
        raise InputError(f"{file.name}: cannot be read ({getattr(error, 'strerror', None) or error}).") from None


def _warning(messages: Iterator[Message], tally: Tally) -> Iterator[Message]:
    def warn() -> None:
        for problem in tally.problems[warned:]:
            warnings.warn(str(problem), stacklevel=3)

    warned = 0
    for message in messages:
        warn()
        warned = len(tally.problems)
        yield message
    warn()


def _some(names: list[str]) -> str:
    return encodable(", ".join(names[:5])) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
