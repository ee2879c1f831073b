"""Putting messages in."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterable, Mapping
from datetime import tzinfo
from typing import TYPE_CHECKING, Any

from hgmem import filters, readers
from hgmem.errors import InputError
from hgmem.memory.base import Base, Path, Progress
from hgmem.pipeline import arguments, cluster, edits, notes, sources
from hgmem.pipeline.arguments import When
from hgmem.pipeline.ingest import Ingest, Options
from hgmem.readers.values import listed
from hgmem.records import Message, Tally
from hgmem.results import Report

if TYPE_CHECKING:
    import pandas as pd

Value = str | Mapping[str, Any] | Message


class Ingestion(Base):
    def ingest(
        self,
        path: Path | pd.DataFrame,
        user_id: str,
        *,
        me: str | None = None,
        format: str | None = None,
        timezone: str | tzinfo = "UTC",
        date_order: str | None = None,
        columns: Mapping[str, str] | None = None,
        restore: bool = False,
        progress: Progress | None = None,
        metadata: Mapping[str, Any] | None = None,
        expires_at: When | None = None,
        encoding: str | None = None,
    ) -> Report:
        """Store what is new in a file, zip, folder or DataFrame.

        `me` names the speaker who is the owner, and `timezone` is where they were. `restore` brings forgotten
        messages back. `progress` is called with the number of messages dealt with since its last call.
        `metadata` and `expires_at` are as in `add`.
        """
        tally, options = Tally(), _options(me, timezone, restore, metadata, expires_at)
        messages = readers.read(
            path,
            format=format,
            date_order=date_order,
            columns=columns,
            encoding=encoding,
            zone=options.zone,
            tally=tally,
        )
        return self._store(messages, user_id, tally, options, progress)

    def ingest_many(
        self,
        path: Path | pd.DataFrame,
        *,
        format: str | None = None,
        timezone: str | tzinfo = "UTC",
        date_order: str | None = None,
        columns: Mapping[str, str] | None = None,
        restore: bool = False,
        scheduler: str | None = None,
        progress: Progress | None = None,
        metadata: Mapping[str, Any] | None = None,
        expires_at: When | None = None,
        encoding: str | None = None,
    ) -> dict[str, Report]:
        """Ingest a folder that has a folder for each user, or logs with a user column, on Dask if given a scheduler.

        Returns a report for each user, and under "" one of whatever could not be put down to a user.
        """
        options, tallies = _options(None, timezone, restore, metadata, expires_at), dict[str, Tally]()
        reader = functools.partial(
            readers.read, format=format, date_order=date_order, columns=columns, encoding=encoding, zone=options.zone
        )
        streams = sources.by_user(path, reader, tallies)
        if scheduler:
            reports = cluster.run(scheduler, self._address, self._engine, options, sources.grouped(streams), progress)
        else:
            reports = Ingest(self._engine, options, progress).run(itertools.chain.from_iterable(streams))
        return sources.with_tallies(reports, tallies)

    def add(
        self,
        messages: Value | Iterable[Value],
        user_id: str,
        *,
        at: When | None = None,
        restore: bool = False,
        conversation: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        expires_at: When | None = None,
        replace: bool = False,
        keep_tools: bool = False,
    ) -> Report:
        """Store a string, a dict or several.

        A dict has `content`, and may have `role`, `name`, `at`, `id`, `conversation`, `title`, `agent`, `metadata`
        and `expires_at`. The arguments of those names apply where a message has none; `at` is by default now.
        With `replace`, each message has an `id`, and takes the place of any stored message with that id.
        The role `document`, and with `keep_tools` the role `tool`, is searchable but is nobody's own words.
        """
        user_id, tally = arguments.user(user_id), Tally()
        options = _options(None, "UTC", restore, metadata, expires_at, list_ids=True)
        conversation = arguments.name(conversation, "conversation")
        read = functools.partial(
            readers.from_values,
            at=arguments.now(at),
            tally=tally,
            conversation=conversation,
            keep_tools=arguments.flag(keep_tools, "keep_tools"),
        )
        if not arguments.flag(replace, "replace"):
            checked = [options.applied(message) for message in read(messages)]  # all, before any is stored
            return self._store(checked, user_id, tally, options, None)
        shared = {"at": at, "metadata": metadata, "expires_at": expires_at}
        changes = [
            edits.Edit(options.applied(message), edits.stated(value, shared))
            for value in listed(messages)
            for message in read([value])
        ]
        return sources.with_tally(edits.run(self._engine, user_id, changes, restore=restore), tally)

    def remember(
        self,
        text: str,
        user_id: str,
        key: str | None = None,
        pinned: bool = False,
        metadata: Mapping[str, Any] | None = None,
        *,
        agent: str | None = None,
        at: When | None = None,
        expires_at: When | None = None,
    ) -> str:
        """Store a note as a fact, word for word, and return the fact's id.

        It supersedes the last note with the same `key`. A `pinned` note is in every context.
        """
        words = arguments.text(text, "text").strip()
        if not 0 < len(words) <= notes.MAX_LENGTH:
            raise InputError(f"A note has 1 to {notes.MAX_LENGTH:,} characters, not {len(words):,}.")
        note = Message(words, at=arguments.now(at), agent=arguments.name(agent, "agent") or "")
        note = _options(None, "UTC", False, metadata, expires_at).applied(note)
        key, pinned = arguments.name(key, "key"), arguments.flag(pinned, "pinned")
        return notes.remember(self._engine, arguments.user(user_id), note, key, pinned=pinned)

    def _store(
        self, messages: Iterable[Message], user_id: str, tally: Tally, options: Options, progress: Progress | None
    ) -> Report:
        reports = Ingest(self._engine, options, progress).run(
            sources.for_user(messages, arguments.user(user_id), tally)
        )
        return sources.with_tally(reports.get(user_id, Report()), tally)


def _options(
    me: str | None,
    timezone: str | tzinfo,
    restore: bool,
    metadata: Mapping[str, Any] | None,
    expires_at: When | None,
    *,
    list_ids: bool = False,
) -> Options:
    return Options(
        me=arguments.name(me, "me"),
        zone=arguments.zone(timezone),
        restore=arguments.flag(restore, "restore"),
        metadata=filters.metadata(metadata),
        expires_at=None if expires_at is None else readers.parse_time(expires_at),
        list_ids=list_ids,
    )
