"""Storing a stream of messages in batches: each is committed whole, while the workers prepare the next."""

from __future__ import annotations

import functools
import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any, NamedTuple

from hgmem import filters
from hgmem.consolidate import corrections, log
from hgmem.consolidate.draft import Draft
from hgmem.consolidate.reviser import Reviser, ledger_of
from hgmem.consolidate.tombstones import WHATSAPP, Tombstones, tombstone
from hgmem.consolidate.turns import Arrival, Prepared, message_id
from hgmem.graph import Change, View, shadow_of
from hgmem.pipeline import arguments, whatsapp_overlap
from hgmem.pipeline.engine import Engine
from hgmem.pipeline.models import Models, choose_embedder
from hgmem.records import Message, Problem
from hgmem.results import Report

BATCH_MESSAGES, BATCH_CHARACTERS = 1000, 4_000_000
REPLY_WINDOW = timedelta(hours=24)  # a later message is not read as a reply to the one before
FORGOTTEN = "forgotten earlier"
_SPEAKERS_LISTED = 12


@dataclass(frozen=True)
class Options:
    me: str | None = None
    zone: tzinfo = UTC
    restore: bool = False
    """Bring back messages that were forgotten."""
    metadata: Mapping[str, Any] = field(default_factory=dict)
    """For every message, under its own."""
    expires_at: datetime | None = None
    """For the messages that have none of their own."""
    list_ids: bool = False

    def applied(self, message: Message) -> Message:
        """The message as it is to be stored."""
        expiry = message.expires_at or self.expires_at
        metadata = {**self.metadata, **message.metadata}
        return replace(
            message,
            at=message.at and arguments.localised(message.at, self.zone),
            metadata=filters.metadata(metadata) if metadata else {},
            expires_at=expiry and arguments.localised(expiry, self.zone),
        )


class _Waiting(NamedTuple):
    id: str
    message: Message
    after: str
    previous: Message | None


@dataclass
class _Account:
    """One user's share of the stream."""

    models: Models
    added: int = 0
    known: int = 0
    forgotten: int = 0
    ids: list[str] = field(default_factory=list)
    speakers: Counter[str] = field(default_factory=Counter)
    roles: set[str] = field(default_factory=set)
    last: dict[str, tuple[str, Message | None]] = field(default_factory=dict)
    """By conversation: the id to follow, and the message to reply to."""
    homes: dict[str, str] = field(default_factory=dict)
    """The stored conversation that each of the stream's continues, where that has to be looked for."""


class Ingest:
    """One run. Messages go to the user that `Message.user_id` names."""

    def __init__(self, engine: Engine, options: Options, progress: Callable[[int], None] | None = None) -> None:
        self._engine = engine
        self._options = options
        self._progress = progress or (lambda _: None)
        self._accounts: dict[str, _Account] = {}

    def run(self, messages: Iterable[Message]) -> dict[str, Report]:
        ahead: list[tuple[str, list[_Waiting], Iterator[Prepared]]] = []
        for batch in _batches(messages):
            started = self._start(batch)
            for share in ahead:
                self._commit(*share)
            ahead = started
        for share in ahead:
            self._commit(*share)
        return {user_id: self._finish(user_id) for user_id in self._accounts}

    def _start(self, batch: list[Message]) -> list[tuple[str, list[_Waiting], Iterator[Prepared]]]:
        by_user: defaultdict[str, list[Message]] = defaultdict(list)
        for message in batch:
            by_user[message.user_id].append(self._options.applied(message))
        shares = {user_id: waiting for user_id, own in by_user.items() if (waiting := self._sift(user_id, own))}
        self._progress(len(batch) - sum(map(len, shares.values())))

        # Many small users make one job for the workers, whose results are then dealt out in order.
        started = []
        for models, users in itertools.groupby(shares, key=lambda user_id: self._accounts[user_id].models):
            user_ids = list(users)
            pairs = [(one.message, one.previous) for user_id in user_ids for one in shares[user_id]]
            results = self._counted(self._engine.workers.start(models, pairs))
            started += [(user_id, shares[user_id], results) for user_id in user_ids]
        return started

    def _counted(self, chunks: Iterator[list[Prepared]]) -> Iterator[Prepared]:
        for chunk in chunks:
            self._progress(len(chunk))
            yield from chunk

    def _sift(self, user_id: str, messages: list[Message]) -> list[_Waiting]:
        """Count what needs no work, and pair each of the rest with the message before it."""
        if user_id not in self._accounts:
            self._accounts[user_id] = _Account(self._engine.models(arguments.user(user_id)))
        account, store = self._accounts[user_id], self._engine.store
        messages = self._rejoined(user_id, messages)
        ids = [message_id(user_id, message) for message in messages]
        forgotten: set[str] = set()
        for keeper in (user_id, shadow_of(user_id)):
            screen = functools.partial(self._screened, user_id, keeper, ids, messages, whole=True)
            erased, messages = store.read(keeper, screen)
            forgotten |= erased
        unseen = {message.conversation for message in messages} - account.last.keys()
        known, tails = store.read(
            user_id, lambda view: (view.known(ids), log.last_messages(Draft(user_id, view), unseen))
        )
        account.last |= {conversation: (turn.id, turn.message) for conversation, turn in tails.items()}

        waiting = []
        for id_, message in zip(ids, messages, strict=True):
            account.speakers[message.speaker] += 1
            account.roles.add(message.role)
            after, previous = account.last.get(message.conversation, ("", None))
            account.last[message.conversation] = id_, message
            if id_ in known:
                account.known += 1
            elif id_ in forgotten:
                account.forgotten += 1
                account.last[message.conversation] = after, None
            else:
                known.add(id_)
                waiting.append(_Waiting(id_, message, after, previous if replies(message, previous) else None))
        if self._options.list_ids:
            account.ids += [id_ for id_ in ids if id_ in known]
        return waiting

    def _rejoined(self, user_id: str, messages: list[Message]) -> list[Message]:
        homes, openings = self._accounts[user_id].homes, defaultdict(list)
        for message in messages:
            if message.source == WHATSAPP and message.conversation not in homes:
                openings[message.conversation].append(message)
        for key, opening in openings.items():
            homes[key] = whatsapp_overlap.stored_conversation(self._engine.store, user_id, opening)
        return [
            replace(one, conversation=homes[one.conversation]) if one.conversation in homes else one for one in messages
        ]

    def _screened(
        self, user_id: str, keeper: str, ids: list[str], messages: list[Message], view: View, *, whole: bool = False
    ) -> tuple[set[str], list[Message]]:
        """The ids of the forgotten messages, and all the messages less the titles and ids that were erased."""
        stones, restore = Tombstones(user_id, view, shadow=keeper != user_id), self._options.restore
        forgotten = set() if restore else stones.forgotten(dict(zip(ids, messages, strict=True)), whole=whole)
        return forgotten, stones.masked(messages, titles=not restore)

    def _commit(self, user_id: str, waiting: list[_Waiting], results: Iterator[Prepared]) -> None:
        account, ids = self._accounts[user_id], [one.id for one in waiting]
        arrivals = [Arrival(one.id, one.message, one.after, one.previous is not None, next(results)) for one in waiting]
        fresh: list[Arrival] = []

        def work(view: View) -> Change | None:
            # Another writer may have added, erased or embedded again since the batch was sifted.
            choose_embedder(account.models.embedder, view.head.model)
            forgotten, messages = self._screened(user_id, user_id, ids, [one.message for one in waiting], view)
            taken = view.known(ids) | forgotten
            pairs = zip(arrivals, messages, strict=True)
            fresh[:] = [arrival._replace(message=message) for arrival, message in pairs if arrival.id not in taken]
            if not fresh:
                return None
            reviser = self._engine.reviser(user_id, view)
            self._name_owner(reviser, account)
            if self._options.restore:
                for stone in reviser.draft.get(tombstone(user_id, id_).id for id_ in ids):
                    reviser.draft.delete(stone)
            reviser.add(fresh)
            return reviser.draft.change(account.models.embedder.name)

        self._engine.write(user_id, work)
        account.added += len(fresh)
        account.known += len(arrivals) - len(fresh)

    def _speaks(self, account: _Account) -> bool:
        """Whether `me` has turned up, by name or as an assistant's nameless user."""
        me = (self._options.me or "").casefold()
        return bool(me) and any(speaker.casefold() in (me, "user") for speaker in account.speakers)

    def _name_owner(self, reviser: Reviser, account: _Account) -> None:
        if self._options.me and self._speaks(account):
            corrections.set_owners(reviser, [*reviser.ledger.owners, self._options.me])

    def _finish(self, user_id: str) -> Report:
        """Runs even if nothing was added, since an earlier run may have been cut off just before this."""
        account, me = self._accounts[user_id], self._options.me

        def job(reviser: Reviser) -> bool:
            self._name_owner(reviser, account)
            return bool(reviser.ledger.owners)

        ledger = self._engine.store.read(user_id, lambda view: ledger_of(Draft(user_id, view)))
        owned = self._engine.revise(user_id, job) if ledger.arrived and me else bool(ledger.owners)
        self._engine.indexes.grown(user_id, account.added)
        names = [name for name, _ in account.speakers.most_common()]
        more = len(names[_SPEAKERS_LISTED:])
        speakers = ", ".join(names[:_SPEAKERS_LISTED]) + (f" and {more:,} more" if more else "")
        problems, notes = [], []
        if me and not self._speaks(account):
            message = f"Nobody called {me!r} speaks here. Run this again with `me` (--me) set to one of: {speakers}."
            problems.append(Problem("", "", message, fatal=True))
        elif "person" in account.roles and not owned:
            notes.append(f"The speakers are {speakers}. If one is you, say so with `hgmem owner NAME` (`set_owner`).")
        if account.forgotten:
            notes.append("To bring forgotten messages back, pass `restore` (--restore).")
        skipped = {FORGOTTEN: account.forgotten} if account.forgotten else {}
        spoken = dict(account.speakers.most_common())
        return Report(account.added, account.known, skipped, problems, notes, spoken, account.ids)


def replies(message: Message, previous: Message | None) -> bool:
    """Whether a message may be read in the light of the one before, and borrow its words."""
    if previous is None or not _shown_with(message, previous):
        return False
    if message.at is None or previous.at is None:
        return True
    return -timedelta(seconds=log.CLOCK_SKEW) <= message.at - previous.at <= REPLY_WINDOW


def _shown_with(message: Message, previous: Message) -> bool:
    """No filter on metadata, and no expiry, can hide the message before and show this one."""
    outlasts = previous.expires_at and (not message.expires_at or message.expires_at > previous.expires_at)
    strangers = message.agent and message.agent != previous.agent
    return not outlasts and not strangers and message.metadata.items() <= previous.metadata.items()


def _batches(messages: Iterable[Message]) -> Iterator[list[Message]]:
    batch: list[Message] = []
    size = 0
    for message in messages:
        batch.append(message)
        size += len(message.text)
        if len(batch) == BATCH_MESSAGES or size >= BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
