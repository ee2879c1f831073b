"""Whose messages are whose, and what reading them passed over."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from hgmem import store_files
from hgmem.errors import InputError
from hgmem.records import Message, Problem, Tally
from hgmem.results import Preview, Report

Read = Callable[..., Iterator[Message]]


def for_user(messages: Iterable[Message], user_id: str, tally: Tally) -> Iterator[Message]:
    """All of the messages as one user's."""
    named = set()
    for message in messages:
        named.add(message.user_id)
        yield replace(message, user_id=user_id)
    if len(named - {""}) > 1:
        tally.notes.append(
            f"The log names {len(named - {''})} users, and all went into the memory of {user_id!r}. "
            "For a memory each, use `ingest_many` (--per-user)."
        )


def by_user(source: Any, read: Read, tallies: dict[str, Tally]) -> Iterator[Iterator[Message]]:
    """A stream for each user's folder, and one for all logs with a user column, whose tally is under ""."""
    root = Path(source).expanduser() if isinstance(source, str | os.PathLike) else None
    shared = tallies.setdefault("", Tally())
    if root is None or not root.is_dir():
        yield _with_column(read(source, tally=shared), shared)
        return
    entries = [entry for entry in sorted(root.iterdir()) if not entry.name.startswith((".", "__MACOSX"))]
    entries = [entry for entry in entries if not store_files.in_use(entry)]
    if not entries:
        raise InputError(f"{root} is empty. It should hold a folder for each user, or logs with a user column.")
    for folder in filter(Path.is_dir, entries):
        yield _entry(folder, folder.name, read, tallies.setdefault(folder.name, Tally()))
    yield (message for file in filter(Path.is_file, entries) for message in _entry(file, "", read, shared))


def _entry(path: Path, user_id: str, read: Read, tally: Tally) -> Iterator[Message]:
    """One bad file or folder must not stop the other users."""
    try:
        messages = read(path, tally=tally)
        yield from for_user(messages, user_id, tally) if user_id else _with_column(messages, tally)
    except InputError as error:
        tally.problems.append(Problem("" if path.name in str(error) else str(path), "", str(error), fatal=True))


def grouped(streams: Iterable[Iterator[Message]]) -> Iterator[tuple[str, list[Message]]]:
    """Each user's messages together, holding one stream in memory at a time."""
    for stream in streams:
        users: dict[str, list[Message]] = {}
        for message in stream:
            users.setdefault(message.user_id, []).append(message)
        yield from users.items()


def _with_column(messages: Iterator[Message], tally: Tally) -> Iterator[Message]:
    found, lacking = 0, 0
    for message in messages:
        if message.user_id:
            found += 1
            yield message
        else:
            lacking += 1
    if not found:
        raise InputError(
            "No message says whose it is. Give a folder with a folder for each user, or name the user column "
            "with `columns` (--columns user=HEADER)."
        )
    if lacking:
        tally.skipped["with no user"] += lacking


def with_tally(report: Report, tally: Tally) -> Report:
    return replace(
        report,
        skipped=dict((tally.skipped + Counter(report.skipped)).most_common()),
        problems=[*tally.problems, *report.problems],
        notes=[*tally.notes, *report.notes],
    )


def with_tallies(reports: dict[str, Report], tallies: dict[str, Tally]) -> dict[str, Report]:
    user_ids = {*reports, *(user_id for user_id, tally in tallies.items() if tally != Tally())}
    return {id_: with_tally(reports.get(id_, Report()), tallies.get(id_, Tally())) for id_ in sorted(user_ids)}


def preview(messages: Iterable[Message], tally: Tally) -> Preview:
    formats: Counter[str] = Counter()
    speakers: Counter[str] = Counter()
    conversations, undated = set(), 0
    span: list[datetime] = []
    for message in messages:
        formats[message.source] += 1
        speakers[message.speaker] += 1
        conversations.add(message.conversation)
        if message.at is None:
            undated += 1
        else:
            times = sorted([*span, message.at], key=lambda at: at.replace(tzinfo=None))  # only some have a zone
            span = [times[0], times[-1]]
    return Preview(
        formats=dict(formats.most_common()),
        messages=formats.total(),
        conversations=len(conversations),
        speakers=dict(speakers.most_common()),
        first=span[0] if span else None,
        last=span[1] if span else None,
        undated=undated,
        skipped=dict(tally.skipped.most_common()),
        problems=tally.problems,
        notes=tally.notes,
    )
