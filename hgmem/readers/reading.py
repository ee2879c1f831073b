"""What a format's reader is given, and how it is described."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime, tzinfo
from typing import Any, TypeVar

from hgmem.errors import InputError
from hgmem.readers.io import times, zones
from hgmem.readers.io.files import File
from hgmem.records import Message, Problem, Tally
from hgmem.text.unicode import encodable

T = TypeVar("T")


class BadRecord(ValueError):
    """One record cannot be read. The rest of its file still can."""


@dataclass
class Reading:
    """One file being read: the caller's options, and where to report what is passed over."""

    file: File
    tally: Tally
    date_order: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    alone: bool = True
    """The caller named this very file, rather than a folder or zip with others."""
    unread: dict[str, File] = field(default_factory=dict)
    """The files of the same folder that are still to come, by name. A reader removes any that it reads too."""
    shared: dict[str, Any] = field(default_factory=dict)
    """Lasts for all the files of the source."""
    position: str = ""
    zone: tzinfo | None = None
    """Where the owner was, which settles an abbreviation such as IST."""

    def skip(self, reason: str, count: int = 1) -> None:
        if count:
            self.tally.skipped[reason] += count

    def problem(self, message: str, position: str | None = None) -> None:
        where = self.position if position is None else position
        self.tally.problems.append(Problem(self.file.name, encodable(where), encodable(message)))

    def note(self, message: str) -> None:
        if (note := f"{self.file.name}: {message}") not in self.tally.notes:
            self.tally.notes.append(note)

    def failure(self, message: str) -> InputError:
        return InputError(encodable(f"{self.file.name}: {message}"))

    def quiet(self) -> Reading:
        """For a first pass, whose findings the second will report."""
        return replace(self, tally=Tally())

    def once(self, key: str, make: Callable[[], T]) -> T:
        """What `make` gave the first time that any file asked for `key`."""
        if key not in self.shared:
            self.shared[key] = make()
        return self.shared[key]  # type: ignore[no-any-return]

    def repeats(self, *identity: str) -> bool:
        """Whether this or an earlier file already held the same thing."""
        seen: set[int] = self.once("seen", set)
        size = len(seen)
        seen.add(hash(identity))
        return len(seen) == size

    def give_up(self, error: InputError) -> None:
        """Reports that the whole file failed, where others are still to be read."""
        message = str(error).removeprefix(f"{self.file.name}: ")
        self.tally.problems.append(Problem(self.file.name, "", message, fatal=True))

    @contextmanager
    def record(self, position: str) -> Iterator[None]:
        """Reports a record that does not have its format's shape, and goes on."""
        self.position = position
        try:
            yield
        except BadRecord as error:
            self.problem(str(error))
        except KeyError as error:
            self.problem(f"the record has no {error}")
        except (AttributeError, TypeError, IndexError, RecursionError) as error:
            self.problem(f"the record has an unexpected shape ({error})")

    def time(self, value: object) -> datetime | None:
        """The time that a value stands for. One that cannot be read is reported, and the message keeps none."""
        try:
            if isinstance(value, str) and len(value) <= 100 and (name := zones.AMBIGUOUS.search(value)):
                return self._in_zone(times.moment(value.replace(name[0], ""), self.date_order), name[1])
            return times.moment(value, self.date_order)
        except (ValueError, OverflowError) as error:
            self.problem(f"{error}; the message is kept without a time")
            return None

    def _in_zone(self, at: datetime | None, name: str) -> datetime | None:
        if at is None or at.tzinfo:
            return at
        if (found := zones.settled(at, name, self.zone)) is None:
            self.note(
                f"{name} names several time zones, so its messages keep no time. "
                "Pass the one that it means here as --timezone (in Python, timezone=)."
            )
        return found

    def settle(self, dates: times.DateOrder) -> None:
        """Fixes `date_order` for this file from all its dates, or fails if they leave it open."""
        if self.date_order in dates.possible():
            return
        if self.date_order:
            misfit = f"the date {dates.example([self.date_order])} does not fit --date-order {self.date_order}"
            if self.alone:
                raise self.failure(f"{misfit}. Leave the option out, or pass {dates.possible()[0]}.")
            self.note(f"{misfit}, so the file's own order is used")
        if len(orders := dates.likely()) > 1:
            raise self.failure(
                f"the day/month order cannot be determined from dates such as {dates.example(orders)}. "
                f"Pass --date-order {' or '.join(orders)} (in Python, date_order={orders[0]!r})."
            )
        self.date_order = orders[0]
        if len(rivals := [order for order in dates.possible() if order != "ymd"]) > 1 and dates.example(rivals):
            self.note(f"dates are read as {orders[0]}, the only order that keeps them in sequence (see --date-order)")


@dataclass(frozen=True)
class Format:
    """A kind of chat log. Another package adds one through the `hgmem.readers` entry point group."""

    name: str
    recognise: Callable[[File], bool]
    read: Callable[[Reading], Iterator[Message]]
    """Yields each conversation oldest first. A missing `id` or `conversation` is derived from the content."""
    many_files: bool = False
    """An export is spread over files, so one of them may well hold no message."""
    opt_in: bool = False
    """It is read only when asked for by name."""
