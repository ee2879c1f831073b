"""Bringing a user's nodes from an older format to this one, by deriving them again from the stored analyses."""

from __future__ import annotations

import itertools
import logging
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import TypeVar

import msgspec

from hgmem import recall, schema
from hgmem.consolidate import rebuilding, written
from hgmem.consolidate.draft import Draft, advance
from hgmem.consolidate.turns import Turn
from hgmem.errors import StoreError
from hgmem.graph import Change, Node, Store, View, is_shadow, label_of, pages
from hgmem.pipeline import whatsapp_overlap
from hgmem.stores.sqlite import scratch
from hgmem.stores.sqlite.scratch import Scratch

T = TypeVar("T")

BATCH = 2000  # nodes in a commit; a whole user's can outgrow a small server
_WORTH_SAYING = 5000  # messages


def upgrade_store(store: Store) -> None:
    """Upgrade every user who needs it. After a kill it goes on, and several processes may run it at once."""
    for user_id in store.outdated():
        if is_shadow(user_id):
            store.write(user_id, partial(_step, [], [], True))
        else:
            _upgrade_user(store, user_id)


def upgraded(user_id: str, old: View, room: Scratch) -> View:
    """The user's graph in today's format."""
    name = f"\0upgraded {user_id}"
    try:
        rebuilding.derive(user_id, old, partial(room.write, name), _renewed)
    except (KeyError, msgspec.MsgspecError) as error:
        raise StoreError(
            f"The memory of {user_id!r} is damaged, so it cannot be upgraded ({error!r}). Restore it from a backup."
        ) from error
    for label in ("Episode", "Summary"):
        for page in pages(old, label):
            room.write(name, partial(_keeping_written, user_id, page))
    room.write(name, partial(rebuilding.putting, whatsapp_overlap.older_chats(user_id, old)))
    return room.view(name)


def _keeping_written(user_id: str, old: list[Node], view: View) -> Change | None:
    """Keep what a user's own summariser wrote in format 1, where erasing any of its sources would still remove it."""
    draft = Draft(user_id, view)
    for node in filter(_was_written, old):
        if fresh := draft.one(node.id):
            brief = written.brief(fresh)
            if set(node.others("QUOTES")) <= {*brief.members, *(one.message_id for one in brief.statements)}:
                written.apply(draft, brief, node.props["text"], read=True)
    return draft.change("")


def _was_written(node: Node) -> bool:
    """Whether a node is of format 1, and its text is not the extractive one, which listed its statements."""
    if node.label == "Summary":
        return not node.data and not node.props.get("text", "- ").startswith("- ")
    first = next(iter(msgspec.json.decode(node.data or b"{}").get("highlights", ())), None)
    return bool(first and isinstance(first[-1], bool) and len(first) == 7 and first[0] not in node.props["text"])


def _renewed(turn: Turn) -> Turn:
    return Turn(recall.upgrade(turn.node), turn.notes)


def _upgrade_user(store: Store, user_id: str) -> None:
    """Until the last commit the head keeps its format. What is derived from a half-upgraded graph is the same."""
    if (count := store.read(user_id, lambda view: view.counts().get("Message", 0))) >= _WORTH_SAYING:
        logging.getLogger("hgmem").warning(
            "Upgrading the memory of %r (%d messages). This is done once.", user_id, count
        )
    with scratch.beside(store) as room:

        def plan(view: View) -> Change | None:
            if view.head.format == schema.FORMAT_VERSION:
                return None
            room.drop_all()
            return rebuilding.replacement(view, upgraded(user_id, view, room), view.head.model)

        if (change := store.read(user_id, plan)) is None:
            return
        if len(change.put) + len(change.delete) <= BATCH:
            store.write(user_id, partial(_step, change.put, change.delete, True))
            return
        for ids in _batched(node.id for node in change.put):
            store.write(user_id, partial(_placeholders, ids))
        for nodes in _batched(change.put):
            store.write(user_id, partial(_step, nodes, [], False))
        for ids in _batched(change.delete):
            store.write(user_id, partial(_step, [], ids, False))
        store.write(user_id, partial(_step, [], [], True))


def _placeholders(ids: list[str], view: View) -> Change | None:
    """Bare nodes for those that are new, so that every link finds its far end."""
    new = sorted(set(ids) - view.known(ids))
    return _step([Node(id_, label_of(id_), {}) for id_ in new], [], False, view) if new else None


def _step(put: Collection[Node], delete: Collection[str], last: bool, view: View) -> Change | None:
    if view.head.format == schema.FORMAT_VERSION:  # another process has finished, and may have gone on to write
        return None
    head = advance(view.head, view.head.model, drop_caches=True)
    return Change(head if last else replace(head, format=view.head.format), put, delete)


def _batched(values: Iterable[T]) -> Iterator[list[T]]:
    rest = iter(values)
    while batch := list(itertools.islice(rest, BATCH)):
        yield batch
