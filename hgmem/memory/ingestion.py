"""Putting messages in."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterable, Mapping
from datetime import tzinfo
from typing import TYPE_CHECKING, Any

from hgmem import readers
from hgmem.memory.base import Base, Path, Progress
from hgmem.pipeline import arguments, cluster, sources
from hgmem.pipeline.arguments import When
from hgmem.pipeline.ingest import Ingest, Options
from hgmem.records import Message, Tally
from hgmem.results import Report

if TYPE_CHECKING:
    import pandas as pd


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
    ) -> Report:
        """Store what is new in a file, zip, folder or DataFrame.

        `me` names the speaker who is the owner, and `timezone` is where they were. `restore` brings forgotten
        messages back. `progress` is called with the number of messages dealt with since its last call.
        """
        tally, options = Tally(), Options(arguments.name(me, "me"), arguments.zone(timezone), restore)
        messages = readers.read(path, format=format, date_order=date_order, columns=columns, tally=tally)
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
    ) -> dict[str, Report]:
        """Ingest a folder that has a folder for each user, or logs with a user column, on Dask if given a scheduler.

        Returns a report for each user, and under "" one of whatever could not be put down to a user.
        """
        options, tallies = Options(None, arguments.zone(timezone), restore), dict[str, Tally]()
        reader = functools.partial(readers.read, format=format, date_order=date_order, columns=columns)
        streams = sources.by_user(path, reader, tallies)
        if scheduler:
            reports = cluster.run(scheduler, self._address, self._engine, options, sources.grouped(streams), progress)
        else:
            reports = Ingest(self._engine, options, progress).run(itertools.chain.from_iterable(streams))
        return sources.with_tallies(reports, tallies)

    def add(
        self,
        messages: str | Mapping[str, Any] | Message | Iterable[str | Mapping[str, Any] | Message],
        user_id: str,
        *,
        at: When | None = None,
        restore: bool = False,
    ) -> Report:
        """Store a string, a dict or several. `at` is the time of those with none, by default now.

        A dict has `content`, and may have `role`, `name`, `at`, `id`, `conversation`, `title` and `agent`.
        """
        tally = Tally()
        checked = list(readers.from_values(messages, at=arguments.now(at), tally=tally))  # all, before any is stored
        return self._store(checked, user_id, tally, Options(restore=restore), None)

    def _store(
        self, messages: Iterable[Message], user_id: str, tally: Tally, options: Options, progress: Progress | None
    ) -> Report:
        reports = Ingest(self._engine, options, progress).run(
            sources.for_user(messages, arguments.user(user_id), tally)
        )
        return sources.with_tally(reports.get(user_id, Report()), tally)
