"""Moving users' graphs between stores, and from a backup, with no model work. Each passes through a working file."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO

from hgmem import schema
from hgmem.consolidate import rebuilding
from hgmem.errors import InputError
from hgmem.graph import Change, Head, Store, View, is_shadow, pages, shadow_of
from hgmem.pipeline import backups, forgetting, upgrade
from hgmem.pipeline.engine import Engine
from hgmem.pipeline.integrity import malformed, message_faults, steadily
from hgmem.stores.sqlite import scratch
from hgmem.stores.sqlite.scratch import Scratch


def copy(source: Store, target: Engine, user_id: str | None, *, replace: bool) -> dict[str, int]:
    """Copy one user or all, each as of one moment. Returns their numbers of messages."""

    def fetch(room: Scratch, view: View) -> str:
        room.drop_all()
        for label in schema.LABELS:
            for page in pages(view, label):
                room.write("", partial(rebuilding.putting, page))
        return view.head.model

    with scratch.beside(target.store) as room:
        models = ((name, steadily(source, name, partial(fetch, room))) for name in _chosen(source, user_id))
        return _load(target, ((name, model, room.view("")) for name, model in models), replace=replace)


def export(store: Store, user_id: str | None, file: BinaryIO) -> None:
    """Write a backup of one user or all, each as of one moment."""

    def write(name: str, start: int, view: View) -> int:
        file.seek(start)  # a read may be run again
        file.truncate()
        return backups.write_user(file, name, view.head.model, rebuilding.everything(view)) if view.head.revision else 0

    backups.write_header(file)
    counts = [steadily(store, name, partial(write, name, file.tell())) for name in _chosen(store, user_id)]
    backups.write_end(file, sum(counts))


def import_(engine: Engine, path: str | os.PathLike[str], *, replace: bool) -> dict[str, int]:
    """Load a backup, once all of it has been checked. Returns each user's number of messages."""
    path = Path(path).expanduser()
    with scratch.beside(engine.store) as room:
        users: dict[backups.User, None] = {}
        for user, nodes in backups.read(path):
            users[user] = None
            room.write(user.id, partial(rebuilding.putting, nodes))
        checked = [(user.id, user.model, _current(path, user, room)) for user in users]
        return _load(engine, iter(checked), replace=replace)


def _chosen(store: Store, user_id: str | None) -> list[str]:
    stored = store.users()
    return stored if user_id is None else [name for name in (user_id, shadow_of(user_id)) if name in stored]


def _current(path: Path, user: backups.User, room: Scratch) -> View:
    """A backup's user in today's format, if they are whole."""

    def refuse(faults: Iterator[str]) -> None:
        if fault := next(faults, None):
            raise InputError(f"{path}: user {user.id!r} is damaged: {fault}. Export it again.")

    view = room.view(user.id)
    if user.format < schema.FORMAT_VERSION and not is_shadow(user.id):
        messages = rebuilding.everything(view, ["Message"])
        refuse(f"Message {node.id} {fault}" for node in messages for fault in message_faults(user.id, node))
        view = upgrade.upgraded(user.id, view, room)
    refuse(malformed(user.id, view))
    return view


def _load(engine: Engine, users: Iterator[tuple[str, str, View]], *, replace: bool) -> dict[str, int]:
    """Commit each (user, model, graph) whole."""
    counts = {}
    for user_id, model, graph in users:
        if graph.counts():  # else they were erased since the users were listed
            engine.store.write(user_id, partial(_loading, user_id, model, graph, replace))
            counts[user_id] = graph.counts().get("Message", 0)
    if replace:
        forgetting.finish(engine, counts)
    return {user_id: count for user_id, count in counts.items() if not is_shadow(user_id)}


def _loading(user_id: str, model: str, graph: View, replace: bool, view: View) -> Change | None:
    change = rebuilding.replacement(view, graph, model)
    if is_shadow(user_id):
        return Change(change.head, change.put) if change.put else None
    if not change.put and not change.delete:
        return None
    if view.head == Head():
        return change
    if not replace:
        raise InputError(
            f"The target already holds a different memory of {user_id!r}. Pass `replace` (--replace) to overwrite it."
        )
    return forgetting.unscrubbed(change)  # what is overwritten may be what the source has since forgotten
