"""Editing stored messages: the old words go, with all that came of them, in the commit that stores the new."""

from __future__ import annotations

import itertools
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import fields, replace
from typing import NamedTuple

import msgspec

from hgmem.consolidate import erasure, log, message_keys
from hgmem.consolidate.draft import Draft
from hgmem.consolidate.erased_names import telling_words
from hgmem.consolidate.reviser import Reviser
from hgmem.consolidate.tombstones import tombstone
from hgmem.consolidate.turns import Arrival, Turn, message_id
from hgmem.errors import InputError
from hgmem.graph import Change, View
from hgmem.pipeline.engine import Engine
from hgmem.pipeline.forgetting import unscrubbed
from hgmem.pipeline.ingest import Ingest, Options, replies
from hgmem.pipeline.models import NOTE, choose_embedder
from hgmem.records import Message
from hgmem.results import Report

_ID = re.compile(r"msg_[0-9a-f]{20}")  # ours, and not the like of OpenAI's, which are longer
_WHO = ("role", "type", "name", "speaker")
_KEYS = {
    "role": _WHO,
    "speaker": _WHO,
    "at": ("at", "timestamp", "created_at"),
    **{name: (name,) for name in ("agent", "metadata", "expires_at", "forwarded")},
}
"""The fields that an edit leaves as they are, unless it has one of their keys."""

Key = tuple[str, str]
"""A message's conversation and source id."""


class Edit(NamedTuple):
    message: Message
    stated: Collection[str]
    """The fields that the caller gave. The others stay as they are stored."""


def stated(value: object, shared: Mapping[str, object]) -> set[str]:
    """The fields of a message that the caller gave, in the message or beside it."""
    if isinstance(value, Message):
        value = {field.name: getattr(value, field.name) or None for field in fields(value)}
    keys = {key for key, given in value.items() if given is not None} if isinstance(value, Mapping) else set()
    if "id" not in keys:
        raise InputError("With `replace`, each message needs an `id`: its own, or the one in a report or a hit.")
    keys |= {key for key, given in shared.items() if given is not None}
    return {name for name, spellings in _KEYS.items() if not keys.isdisjoint(spellings)}


def run(engine: Engine, user_id: str, edits: Sequence[Edit], *, restore: bool) -> Report:
    """Replace the messages that are stored, and add the others."""
    resolved = _resolve(engine, user_id, edits)
    olds = [(message, old) for message, old in resolved if old]
    changed = _apply(engine, user_id, olds) if olds else 0
    # To an ingest, the edited ones are now known.
    messages = [replace(message, user_id=user_id) for message, _ in resolved]
    report = Ingest(engine, Options(restore=restore, list_ids=True)).run(messages).get(user_id, Report())
    return replace(report, added=report.added + changed, known=max(report.known - changed, 0))


def _resolve(engine: Engine, user_id: str, edits: Sequence[Edit]) -> list[tuple[Message, Turn | None]]:
    """Each message as it is to be stored, and the stored one that it replaces, if any."""

    def look(view: View) -> list[tuple[Message, Turn | None]]:
        named = view.get(edit.message.id for edit in edits if _ID.fullmatch(edit.message.id))
        if missing := [
            one.message.id for one in edits if _ID.fullmatch(one.message.id) and one.message.id not in named
        ]:
            raise InputError(f"There is no message {missing[0]} to replace. An edit gives a message a new id.")
        keys = [
            _key(Turn.of(named[edit.message.id]).message if edit.message.id in named else edit.message)
            for edit in edits
        ]
        if len(set(keys)) < len(keys):
            raise InputError("Two of these messages have the same id, so it is unclear which is the new wording.")
        stored = _versions(view, user_id, keys)
        olds = [stored[key][-1] if key in stored else None for key in keys]
        return [
            (_merged(edit, old.message) if old else edit.message, old) for edit, old in zip(edits, olds, strict=True)
        ]

    return engine.store.read(user_id, look)


def _apply(engine: Engine, user_id: str, edits: Sequence[tuple[Message, Turn]]) -> int:
    """Put each message in the place of its stored version. Returns how many differed."""
    models = engine.models(user_id)
    afters = [next(iter(old.node.others("NEXT")), "") for _, old in edits]
    before = {id_: Turn.of(node).message for id_, node in engine.store.read(user_id, lambda v: v.get(afters)).items()}
    pairs = [
        (message, before[after] if replies(message, before.get(after)) else None)
        for (message, _), after in zip(edits, afters, strict=True)
    ]
    prepared = itertools.chain.from_iterable(engine.workers.start(models, pairs))
    arrivals = [
        Arrival(message_id(user_id, message), message, after, previous is not None, next(prepared))
        for (message, previous), after in zip(pairs, afters, strict=True)
    ]
    changed: list[Arrival] = []

    def work(view: View) -> Change | None:
        choose_embedder(models.embedder, view.head.model)
        # Another writer may have edited or forgotten them meanwhile. What was forgotten stays so.
        stored = _versions(view, user_id, [_key(one.message) for one in arrivals])
        changed[:] = [one for one in arrivals if _differs(one.message, stored.get(_key(one.message), ()))]
        if not changed:
            return None
        reviser = engine.reviser(user_id, view)
        _swap(reviser, [(one, stored[_key(one.message)]) for one in changed])
        change = reviser.draft.change(view.head.model)
        return change and unscrubbed(change)

    engine.write(user_id, work)
    return len(changed)


def _take_out(reviser: Reviser, swaps: list[tuple[Arrival, list[Turn]]]) -> None:
    """Remove the old versions. A conversation keeps its title, unless that echoes words which the edit drops."""
    draft = reviser.draft
    homes = {key: draft.one(log.conversation_id(draft, key)) for key in {one.message.conversation for one, _ in swaps}}
    words = defaultdict[str, set[str]](set)
    for arrival, olds in swaps:
        said = telling_words(" ".join(old.message.text for old in olds))
        words[arrival.message.conversation] |= said - telling_words(arrival.message.text)
    untitled = {node.id for node in erasure.echoing(draft, words)}
    erasure.take_out(reviser, [old for _, olds in swaps for old in olds], untitled)
    for home in homes.values():
        if home and not draft.one(home.id):  # it had no other message
            draft.put(home._replace(data=msgspec.json.encode(log.Thread(untitled=log.thread_of(home.data).untitled))))
            if home.id in untitled:
                log.untitle(draft, draft.get([home.id])[home.id])


def _swap(reviser: Reviser, swaps: list[tuple[Arrival, list[Turn]]]) -> None:
    draft, gone = reviser.draft, [old for _, olds in swaps for old in olds]
    _take_out(reviser, swaps)
    # The old wording alone is kept from coming back, since the message itself lives on.
    stones = {id_: tombstone(draft.user_id, id_) for id_ in (*(old.id for old in gone), *(new.id for new, _ in swaps))}
    draft.get(stone.id for stone in stones.values())
    for old in gone:
        draft.put(stones[old.id])
    turns = []
    for arrival, olds in swaps:
        old = olds[-1]
        draft.delete(stones[arrival.id].id)
        [turn] = log.admit(draft, [arrival], old.notes.order[1])
        kept = {"order": old.notes.order} if old.at == turn.at else {}
        # Corrections are of the words, so they outlast only an edit that leaves the words alone.
        turns.append(turn.noting(**kept, marks=old.notes.marks if old.id == turn.id else ()))
    reviser.revise(added=turns)


def _key(message: Message) -> Key:
    return message.conversation, message.id


def _versions(view: View, user_id: str, keys: Iterable[Key]) -> dict[Key, list[Turn]]:
    """The stored messages with each key, in order of arrival. Adding an id again without `replace` makes several."""
    keys = set(keys)
    nodes = message_keys.by_source(Draft(user_id, view), {source_id for _, source_id in keys})
    turns = [Turn.of(node) for node in nodes if (node.props["conversation"], node.props["source_id"]) in keys]
    found: dict[Key, list[Turn]] = {}
    for turn in sorted(turns, key=lambda turn: turn.notes.order[1]):
        if turn.notes.analysis.extractor == NOTE:
            raise InputError("A note cannot be edited with `replace`. Remember it again under the same key.")
        found.setdefault(_key(turn.message), []).append(turn)
    return found


def _merged(edit: Edit, old: Message) -> Message:
    kept = _KEYS.keys() - edit.stated
    return replace(
        edit.message, conversation=old.conversation, id=old.id, **{name: getattr(old, name) for name in kept}
    )


def _differs(message: Message, versions: Sequence[Turn]) -> bool:
    bare = replace(message, title="", source="", user_id="")
    return bool(versions) and [turn.message for turn in versions] != [bare]
