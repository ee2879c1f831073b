"""The facade: all that a program or a front end can do with a memory. docs/api.md is its manual."""

from __future__ import annotations

import functools
import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import tzinfo
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar

from hgmem import readers, schema
from hgmem.consolidate import corrections, portraits
from hgmem.errors import InputError
from hgmem.graph import View
from hgmem.pipeline import arguments, checking, cluster, exporting, maintenance, sources, tables, transfer
from hgmem.pipeline.arguments import When
from hgmem.pipeline.engine import Engine
from hgmem.pipeline.ingest import Ingest, Options
from hgmem.recall import Index, Request
from hgmem.records import Embedder, Extractor, Message, Summariser, Tally
from hgmem.results import Erasure, Hit, Hits, Preview, Profile, Report
from hgmem.stores import open_store

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd
    from matplotlib.figure import Figure

    from hgmem.stores.cypher import Recipe

T = TypeVar("T")
Path = str | os.PathLike[str]
Progress = Callable[[int], None]


def read(
    path: Path | pd.DataFrame,
    *,
    format: str | None = None,
    date_order: str | None = None,
    columns: Mapping[str, str] | None = None,
) -> Iterator[Message]:
    """Yield the messages of a file, zip, folder or DataFrame, storing nothing. Bad records become warnings."""
    return readers.read(path, format=format, date_order=date_order, columns=columns)


def preview(path: Path, **settings: Any) -> Preview:
    """What an ingest would read. It takes the settings of `read`."""
    tally = Tally()
    return sources.preview(readers.read(path, tally=tally, **settings), tally)


def cookbook() -> dict[str, Recipe]:
    """The ready-made Cypher queries by name, each with its `description`, `query` and parameters' `defaults`."""
    from hgmem.stores import cypher

    return cypher.cookbook()


class Memory:
    """The memories of any number of users, in a file or in Neo4j. Safe to share between threads.

    Args:
        db: A file, created if missing, or a `neo4j://` or `bolt://` URI. By default `NEO4J_URI`.
        auth: Neo4j's (name, password). By default `NEO4J_USERNAME` and `NEO4J_PASSWORD`.
        database: Neo4j's database. By default `NEO4J_DATABASE`.
        embedder: A model's name, or an `Embedder`. By default the one that the store was built with.
        extractor: A spaCy pipeline's name, or an `Extractor`.
        summariser: A `Summariser` to write episodes and summaries.
        reranker: The name of a cross-encoder to refine searches.
        workers: Processes for a large ingest. By default one for each core, with the default models.
    """

    def __init__(
        self,
        db: Path | None = None,
        *,
        auth: tuple[str, str] | None = None,
        database: str | None = None,
        embedder: str | Embedder | None = None,
        extractor: str | Extractor | None = None,
        summariser: Summariser | None = None,
        reranker: str | None = None,
        workers: int | None = None,
    ) -> None:
        db = os.environ.get("NEO4J_URI") if db is None else db
        if not isinstance(db, str | os.PathLike):
            raise InputError("Name a store: a file such as 'chats.hgmem', or a neo4j:// URI (or set NEO4J_URI).")
        workers = None if workers is None else arguments.count(workers, "workers")
        self._address = db, auth, database
        self._engine = Engine(open_store(*self._address), embedder, extractor, summariser, reranker, workers)

    def close(self) -> None:
        """Release the store and stop any workers."""
        self._engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # Putting messages in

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

    # Recalling

    def search(
        self,
        query: str,
        user_id: str,
        *,
        top_k: int = 10,
        layers: Sequence[str] | None = None,
        as_of: When | None = None,
        now: When | None = None,
        since: When | None = None,
        until: When | None = None,
        speaker: str | None = None,
        conversation: str | None = None,
        min_score: float | None = None,
    ) -> list[Hit]:
        """The memories that best answer a query.

        `layers` picks from message, event, fact, preference, episode, summary and profile. `as_of` shows memory as
        it held then, and dates in the query are resolved against `now`.
        """
        request = Request(
            arguments.text(query, "query"),
            arguments.now(now),
            top_k=arguments.count(top_k, "top_k"),
            layers=None if layers is None else (layers,) if isinstance(layers, str) else tuple(layers),
            as_of=arguments.through(as_of),
            since=arguments.time(since),
            until=arguments.through(until),
            speaker=arguments.name(speaker, "speaker"),
            conversation=arguments.name(conversation, "conversation"),
            min_score=min_score,
        )
        with self._index(user_id) as index:
            return Hits(index.search(request))

    def context(
        self, query: str, user_id: str, *, max_tokens: int = 1000, as_of: When | None = None, now: When | None = None
    ) -> str:
        """Working memory for an agent's prompt: constraints, the relevant part of the profile, and dated evidence."""
        request = Request(arguments.text(query, "query"), arguments.now(now), as_of=arguments.through(as_of))
        with self._index(user_id) as index:
            return index.context(request, arguments.count(max_tokens, "max_tokens"))

    def _index(self, user_id: str) -> AbstractContextManager[Index]:
        return self._engine.index(arguments.user(user_id))

    def profile(self, user_id: str, *, person: str | None = None, as_of: When | None = None) -> Profile:
        """What is known of the owner, or of a person given by name, alias or id."""
        person, moment = arguments.name(person, "person"), arguments.through(as_of)
        return self._read(user_id, lambda view: portraits.profile(view, user_id, person, moment))

    def timeline(self, user_id: str, *, person: str | None = None) -> pd.DataFrame:
        """The events, oldest first: all of them, or those that concern one person."""
        person = arguments.name(person, "person")
        return tables.frame(self._read(user_id, lambda view: portraits.timeline(view, person)), tables.TIMELINE)

    def history(self, item: str, user_id: str) -> pd.DataFrame:
        """When an item, given by id, and its rivals were stated, repeated, superseded or corrected."""
        item = arguments.text(item, "item")
        return tables.frame(self._read(user_id, lambda view: portraits.history(view, user_id, item)), tables.HISTORY)

    def cypher(
        self,
        query: str,
        parameters: Mapping[str, Any] | None = None,
        user_id: str | None = None,
        *,
        timeout: float = 30.0,
        max_rows: int = 100_000,
    ) -> pd.DataFrame:
        """Run a read-only query. With `user_id` it sees that user alone, and `$user_id` is bound."""
        user_id = None if user_id is None else arguments.user(user_id)
        return self._engine.cypher.run(query, parameters, user_id=user_id, timeout=timeout, max_rows=max_rows)

    def graph(self, user_id: str) -> nx.MultiDiGraph[str]:
        """The user's graph. Nodes have `label` and their properties, and edges have `type`."""
        return self._read(user_id, lambda view: tables.network(view, user_id))

    def show(self, target: str | Hit | Sequence[Hit] | pd.DataFrame, user_id: str) -> Any:
        """In a notebook, draw the neighbourhood of an entity (by name), a node (by id), hits or a Cypher result."""
        from hgmem import explore

        return self._read(user_id, lambda view: explore.show(view, user_id, tables.ids_in(view, target)))

    def plot(self, what: Literal["timeline", "preferences"], user_id: str, *, person: str | None = None) -> Figure:
        """Plot the events, or the preferences over time, of the owner or another person."""
        from hgmem import explore

        person = arguments.name(person, "person")
        return self._read(
            user_id, lambda view: explore.plot(view, user_id, what, person and portraits.find_entity(view, person).id)
        )

    def users(self) -> list[str]:
        """The id of every user, sorted."""
        return self._engine.users()

    def stats(self, user_id: str) -> dict[str, int]:
        """The user's number of nodes of each label."""
        return dict.fromkeys(schema.LABELS, 0) | self._read(user_id, lambda view: view.counts())

    def _read(self, user_id: str, work: Callable[[View], T]) -> T:
        return self._engine.store.read(arguments.user(user_id), work)

    # Improving it

    def feedback(self, query: str, user_id: str, *, useful: Sequence[str], now: When | None = None) -> None:
        """Say which hits, by id, answered a query. It tunes this user's ranking and strengthens those memories."""
        ids = [arguments.text(id_, "a hit's id") for id_ in ([useful] if isinstance(useful, str) else useful)]
        if not ids:
            raise InputError("`useful` is empty. Give the id of at least one hit that helped.")
        with self._index(user_id) as index:
            lesson = index.lesson(Request(arguments.text(query, "query"), arguments.now(now)), ids)
        self._revise(user_id, corrections.add_feedback, lesson.data, lesson.messages, arguments.now())

    def reset_feedback(self, user_id: str) -> None:
        """Undo all of a user's feedback."""
        self._revise(user_id, corrections.reset_feedback)

    def retract(self, item: str, user_id: str) -> None:
        """Say that a fact or preference, given by id, was never true. Its messages stay."""
        self._revise(user_id, corrections.mark, arguments.text(item, "item"), "retracted", arguments.now())

    def correct(self, item: str, user_id: str, *, value: str | None = None, polarity: str | None = None) -> str:
        """Put right a fact's value, or a preference's target or polarity. Returns the id of the new item."""
        if value is None and polarity is None:
            raise InputError("Give the right `value`, or for a preference the right `polarity`.")
        change = (arguments.name(value, "value") or "").strip(), polarity or ""
        return self._revise(
            user_id, corrections.mark, arguments.text(item, "item"), "corrected", arguments.now(), *change
        )

    def pin(self, item: str, user_id: str, *, pinned: bool = True) -> None:
        """Keep a fact or preference from fading. With `pinned=False`, undo a pin or a retraction."""
        action = "pinned" if pinned else "released"
        self._revise(user_id, corrections.mark, arguments.text(item, "item"), action, arguments.now())

    def merge(self, entity: str, into: str, user_id: str) -> None:
        """Say that two entities, each given by name, alias or id, are one. It keeps the name of `into`."""
        names = arguments.text(entity, "entity"), arguments.text(into, "into")
        ids = self._read(user_id, lambda view: [portraits.find_entity(view, name).id for name in names])
        self._revise(user_id, corrections.merge, *ids, arguments.now())

    def set_owner(self, speaker: str | Sequence[str], user_id: str) -> None:
        """Say which speaker is the owner, or list their names in different chats. It replaces any named before."""
        names = [arguments.text(name, "speaker") for name in ([speaker] if isinstance(speaker, str) else speaker)]
        self._revise(user_id, corrections.choose_owners, names)

    def _revise(self, user_id: str, job: Callable[..., T], *values: Any) -> T:
        return self._engine.revise(arguments.user(user_id), lambda reviser: job(reviser, *values))

    # Looking after it

    def forget(
        self,
        user_id: str,
        *,
        message: str | None = None,
        conversation: str | None = None,
        entity: str | None = None,
        before: When | None = None,
        everything: bool = False,
        dry_run: bool = False,
    ) -> Erasure:
        """Erase the messages that meet all of the conditions given, and all that was derived from them.

        `message` is a hit's id or a source id. `entity` takes whatever mentions, or was said by, that name.
        """
        conditions = (
            arguments.name(message, "message"),
            arguments.name(conversation, "conversation"),
            arguments.name(entity, "entity"),
            arguments.time(before),
        )
        if everything == any(conditions):
            raise InputError("Say what to forget: a message, conversation, entity or before date, or else everything.")
        if everything:
            return maintenance.forget_user(self._engine, arguments.user(user_id), dry_run=dry_run)
        return maintenance.forget(self._engine, arguments.user(user_id), *conditions, dry_run=dry_run)

    def rebuild(self, user_id: str | None = None, *, progress: Progress | None = None) -> None:
        """Derive everything again from the stored messages, with this Memory's models, for one user or all."""
        for name in self._users(user_id):
            maintenance.rebuild(self._engine, name, progress)

    def check(self, user_id: str | None = None) -> list[str]:
        """Verify the invariants of one user or all. Returns the faults found."""
        return [
            f"{name}: {fault}" for name in self._users(user_id) for fault in checking.check(self._engine.store, name)
        ]

    def copy(self, target: Memory, user_id: str | None = None, *, replace: bool = False) -> dict[str, int]:
        """Copy one user or all to another store, running no model. Returns each user's number of messages."""
        self._users(user_id)
        return transfer.load(target._engine, transfer.snapshots(self._engine.store, user_id), replace=replace)

    def export(self, path: Path, user_id: str | None = None, *, format: str | None = None) -> None:
        """Write a file in one of these formats, by default the one that a .graphml or .html name implies, else `jsonl`.

        `jsonl` is a complete backup of one user or all. The others are of one user: `graphml` for Gephi, `html` for
        the explorer, `chat` for fine-tuning a language model, and `pairs` for training an embedding model.
        """
        exporting.export(self._engine.store, path, user_id, self._users(user_id), format)

    def import_(self, path: Path, *, replace: bool = False) -> dict[str, int]:
        """Load a `jsonl` export. Returns each user's number of messages."""
        return transfer.load(self._engine, transfer.read(path), replace=replace)

    def _users(self, user_id: str | None) -> list[str]:
        if user_id is None:
            return self._engine.users()
        self._engine.require(arguments.user(user_id))
        return [user_id]
