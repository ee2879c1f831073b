"""Rows of a table as messages, whether they come from a file or a DataFrame."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time, timedelta
from typing import Any

from hgmem.readers import columns, doubts, turns
from hgmem.readers.identity import composed, label, one_conversation
from hgmem.readers.io import times
from hgmem.readers.ordering import Direction, oldest_first
from hgmem.readers.reading import Reading
from hgmem.records import Message

Rows = Callable[[], Iterator[tuple[str, Sequence[Any]]]]
"""Starts a pass over the rows below the header, giving each one's position and cells."""

_SERIAL_DAYS = (25569, 73051)  # 1970 to 2099, as spreadsheets count days
_SERIAL_ZERO = datetime(1899, 12, 30)
_COPILOT = {"Conversation", "Time", "Author", "Message"}
"""Microsoft Copilot's headers. It lists the newest first, and gives a reply its prompt's time."""


@dataclass
class _Survey:
    """What only the whole table can tell."""

    dates: times.DateOrder = field(default_factory=times.DateOrder)
    owners: columns.Owners = field(default_factory=columns.Owners)
    sizes: Counter[tuple[str, str]] = field(default_factory=Counter)
    serials: bool = True
    direction: Direction = field(default_factory=Direction)


def read_rows(reading: Reading, headers: list[str], rows: Rows) -> Iterator[Message]:
    places = _places(reading, headers)
    survey, unread = _Survey(), doubts.Unread()
    spare = {header: index for index, header in enumerate(headers) if index not in places.values()}
    for position, cells in rows():
        row = _row(cells, places)
        if spare:
            unread.see(_cells(cells, spare), str(row.get("text", "")))
        survey.dates.see(row.get("at"), position, str(row.get("conversation")))
        survey.owners.see(str(row.get("user", "")), str(row.get("speaker", "")), str(row.get("role", "")))
        survey.direction.see(str(row.get("conversation")), row.get("at"), str(row.get("role") or row.get("speaker")))
        survey.sizes[str(row.get("conversation", "")), str(row.get("user", ""))] += 1
        if (count := times.number(row.get("at"))) is not None and not _SERIAL_DAYS[0] <= count < _SERIAL_DAYS[1]:
            survey.serials = False
    reading.settle(survey.dates)
    unread.report(reading)
    owned = "user" in reading.columns or survey.owners.are_owners()
    left: Counter[tuple[str, str]] = Counter()
    for (conversation, user), size in survey.sizes.items():
        left[conversation, user if owned and not conversation else ""] += size

    # Conversations can interleave, so each is held until its last row.
    held: dict[tuple[str, str], list[Message]] = {}
    waiting = iter(list(left))
    first = next(waiting, None)
    newest_first = survey.direction.is_newest_first(reading.quiet().time, assumed=set(headers) == _COPILOT)
    for position, cells in rows():
        row = _row(cells, places)
        conversation = str(row.get("conversation", ""))
        key = (conversation, str(row.get("user", "")) if owned and not conversation else "")
        with reading.record(position):
            if message := _message(reading, row, survey.serials, owned):
                held.setdefault(key, []).append(message)
        left[key] -= 1
        while first and not left[first]:
            yield from _conversation(held.pop(first, []), newest_first)
            first = next(waiting, None)


def _places(reading: Reading, headers: list[str]) -> dict[str, int]:
    found = columns.candidates(headers, reading.columns)
    trouble = [f"there is no column {header!r}" for name, header in reading.columns.items() if name not in found]
    for name in ("text", "speaker"):
        if len(found.get(name, ())) > 1:
            trouble.append(f"the {name} could be in {' or '.join(map(repr, found[name]))}")
        elif name not in found and (name == "text" or "role" not in found):
            trouble.append(f"no column clearly holds the {name}")
    if set(reading.columns) == {"text"} and trouble == ["no column clearly holds the speaker"]:
        reading.note("no column holds the speaker, so every row is taken to be the user's")
    elif trouble:
        raise reading.failure(
            f"{trouble[0]}. The columns are: {', '.join(filter(None, headers))[:1000]}. Say which is which, as in "
            "--columns text=HEADER,speaker=HEADER (in Python, columns={'text': ..., 'speaker': ...})."
        )
    chosen = {name: min(tied, key=columns.plain) for name, tied in found.items()}
    for name, tied in found.items():
        if len(tied) > 1:
            reading.note(f"of the columns {', '.join(tied)}, {chosen[name]!r} is read as {name} (see --columns)")
    spare = [header for header in headers if header not in chosen.values()]
    if "at" in chosen and (second := columns.candidates(spare, {}).get("at")):
        chosen["second time"] = second[0]
    if "at" not in chosen and (timely := [header for header in spare if re.search("(?i)time|date", header)]):
        reading.note(f"no column is read as the time; if {timely[0]!r} is, pass --columns at={timely[0]}")
    return {name: headers.index(header) for name, header in chosen.items()}


def _cells(cells: Sequence[Any], places: dict[str, int]) -> dict[str, Any]:
    return {name: cells[index] for name, index in places.items() if index < len(cells) and cells[index] is not None}


def _row(cells: Sequence[Any], places: dict[str, int]) -> dict[str, Any]:
    row = _cells(cells, places)
    row |= {name: composed(row[name]) for name in ("conversation", "user") if isinstance(row.get(name), str)}
    # Date and time of day may each have a column.
    pair = [row.get("at"), row.pop("second time", None)]
    for day, clock in (pair, pair[::-1]):
        if day is not None and _is_clock(clock) and not _is_clock(day):
            whole = str(day.date() if isinstance(day, datetime) and day.time() == time() else day)
            if ":" not in whole and times.number(whole) is None:
                return row | {"at": f"{whole} {clock}"}
            return row | {"at": day}
    if ":" in str(pair[1]) and ":" not in str(pair[0]) and times.number(pair[0]) is None:
        return row | {"at": pair[1]}
    return row


def _is_clock(value: object) -> bool:
    return isinstance(value, time) or (
        isinstance(value, str) and ":" in value and bool(times.clock(times.tidy(value[:40])))
    )


def _message(reading: Reading, row: dict[str, Any], serials: bool, owned: bool) -> Message | None:
    name, given = label(row.get("speaker")), label(row.get("role"))
    role = turns.stated_role(given) if given else turns.role_of_speaker(name)
    if not turns.is_kept(role):
        reading.skip(role)
        return None
    if not (text := turns.visible(row.get("text"))).strip():
        reading.skip(turns.EMPTY)
        return None
    if not name and not given and set(reading.columns) == {"text"}:
        role = "user"
    elif not name and not given:
        reading.note("some rows have no speaker, and are kept under the name Unknown")
    return Message(
        text=text,
        speaker=name or (given if role == "person" else role),
        role=role,
        at=_time(reading, row.get("at"), serials),
        conversation=label(row.get("conversation")),
        id=label(row.get("id")),
        title=label(row.get("title")),
        user_id=label(row.get("user")) if owned else "",
    )


def _time(reading: Reading, value: object, serials: bool) -> datetime | None:
    count = None if isinstance(value, date) else times.number(value)
    if count is not None and serials:
        reading.note("the times are numbers, read as a spreadsheet's serial dates")
        return _SERIAL_ZERO + timedelta(seconds=round(count * 86400))
    if _is_clock(value) or (count is not None and count < 1e8 and not re.fullmatch(r"\d{8}", label(value))):
        reading.note("the time column holds counters or times of day with no date, so messages keep no time")
        return None
    return reading.time(value)


def _conversation(messages: list[Message], newest_first: bool) -> Iterator[Message]:
    owners = {message.user_id for message in messages} - {""}
    ids: set[tuple[str, str]] = set()
    ordered = []
    for message in oldest_first(messages, newest_first=newest_first and any(message.at for message in messages)):
        if (
            message.id and (message.user_id, message.id) in ids
        ):  # Then the column counts something else, and an id is derived.
            message = replace(message, id="")
        if len(owners) == 1 and not message.user_id:  # Replies often leave the user blank.
            message = replace(message, user_id=min(owners))
        ids.add((message.user_id, message.id))
        ordered.append(message)
    return iter(ordered) if ordered and ordered[0].conversation else one_conversation(ordered)
