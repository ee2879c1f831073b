"""Moving users' graphs between stores and to and from JSON Lines, with no model work. See docs/storage.md."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import msgspec

from hgmem import schema
from hgmem.consolidate import rebuilding
from hgmem.errors import InputError
from hgmem.graph import Change, Link, Node, Store, View, is_shadow, shadow_of
from hgmem.pipeline.engine import Engine
from hgmem.pipeline.integrity import all_nodes, malformed, steadily


class Snapshot(NamedTuple):
    user_id: str
    model: str
    nodes: dict[str, Node]


class _Header(msgspec.Struct, tag="hgmem"):
    format_version: int


class _User(msgspec.Struct, tag="user"):
    user_id: str
    model: str


class _Node(msgspec.Struct, tag="node", omit_defaults=True):
    id: str
    label: str
    props: dict[str, Any]
    links: tuple[Link, ...] = ()
    group: str = ""
    shelf: str = ""
    rank: float = 0.0
    data: str = ""
    vector: bytes = b""
    index: bytes = b""


class _End(msgspec.Struct, tag="end"):
    nodes: int


_decode = msgspec.json.Decoder(_Header | _User | _Node | _End).decode


def snapshots(store: Store, user_id: str | None) -> Iterator[Snapshot]:
    """One user or all, each as of one moment."""
    stored = store.users()
    for name in stored if user_id is None else [name for name in (user_id, shadow_of(user_id)) if name in stored]:
        yield Snapshot(name, *steadily(store, name, lambda view: (view.head.model, all_nodes(view))))


def load(engine: Engine, users: Iterable[Snapshot], *, replace: bool) -> dict[str, int]:
    """Commit each user whole. Returns their numbers of messages."""
    counts = {}
    for snapshot in users:
        engine.store.write(snapshot.user_id, functools.partial(_loading, snapshot, replace))
        if not is_shadow(snapshot.user_id):
            counts[snapshot.user_id] = sum(node.label == "Message" for node in snapshot.nodes.values())
    if replace:  # what was overwritten may be what the source has since forgotten
        engine.wipe()
    return counts


def _loading(snapshot: Snapshot, replace: bool, view: View) -> Change | None:
    change = rebuilding.replacement(view, snapshot.nodes, snapshot.model)
    if is_shadow(snapshot.user_id):
        return Change(change.head, change.put)
    if not change.put and not change.delete:
        return None
    if view.head.revision and not replace:
        raise InputError(
            f"The target already holds a different memory of {snapshot.user_id!r}. "
            "Pass `replace` (--replace) to overwrite it."
        )
    return change


def write(users: Iterable[Snapshot], file: BinaryIO) -> None:
    def line(record: msgspec.Struct) -> None:
        file.write(msgspec.json.encode(record) + b"\n")

    line(_Header(schema.FORMAT_VERSION))
    total = 0
    for user_id, model, nodes in users:
        line(_User(user_id, model))
        for id_ in sorted(nodes):
            fields: dict[str, Any] = nodes[id_]._asdict()
            fields |= {"props": dict(sorted(fields["props"].items())), "data": fields["data"].decode()}
            line(_Node(**fields))
        total += len(nodes)
    line(_End(total))


def read(path: str | os.PathLike[str]) -> Iterator[Snapshot]:
    """The users of an export. The whole file is checked before the first is given out."""
    path = Path(path).expanduser()
    try:
        for snapshot in _parse(path):
            if fault := next(malformed(snapshot.user_id, snapshot.nodes), None):
                raise InputError(f"{path}: user {snapshot.user_id!r} is damaged: {fault}. Export it again.")
        yield from _parse(path)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def _parse(path: Path) -> Iterator[Snapshot]:
    current, total = None, 0
    for record in _records(path):
        if isinstance(record, Node) and current:
            current.nodes[record.id] = record
            total += 1
        elif isinstance(record, _User | _End):
            if current:
                yield current
            if isinstance(record, _End):
                if record.nodes == total:
                    return
                break
            current = Snapshot(record.user_id, record.model, {})
    raise InputError(f"{path} is cut off, or has lost lines. Export it again.")


def _records(path: Path) -> Iterator[_User | Node | _End]:
    not_ours = f"{path} is not a file from `hgmem export`. For a chat log, use `hgmem ingest`."
    begun = False
    with path.open(encoding="utf-8-sig", errors="replace", newline="\n") as file:
        for number, line in enumerate(file, 1):
            if not line.strip():
                continue
            try:
                record = _decode(line)
                parsed = _node(record) if isinstance(record, _Node) else record
            except (msgspec.MsgspecError, ValueError, TypeError, RecursionError) as error:
                damaged = f"{path}: line {number} is damaged or cut off ({error}). Export it again."
                raise InputError(damaged if begun else not_ours) from None
            if isinstance(parsed, _Header):
                if parsed.format_version > schema.FORMAT_VERSION:
                    raise InputError(f"{path} is from a newer hgmem. Upgrade hgmem to import it.")
                begun = True
            elif not begun:
                break
            else:
                yield parsed
    if not begun:
        raise InputError(not_ours)


def _node(record: _Node) -> Node:
    times = schema.TIMES.get(record.label, ())
    props = {name: datetime.fromisoformat(value) if name in times else value for name, value in record.props.items()}
    fields: dict[str, Any] = {**msgspec.structs.asdict(record), "props": props, "data": record.data.encode()}
    return Node(**fields)
