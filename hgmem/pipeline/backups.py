"""The backup file, in JSON Lines. docs/storage.md describes it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import msgspec

from hgmem import schema, store_files
from hgmem.errors import InputError
from hgmem.graph import Link, Node, label_of

_BATCH = 1000


class User(NamedTuple):
    id: str
    model: str
    format: int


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


def _line(file: BinaryIO, record: msgspec.Struct) -> None:
    file.write(msgspec.json.encode(record) + b"\n")


def write_header(file: BinaryIO) -> None:
    _line(file, _Header(schema.FORMAT_VERSION))


def write_user(file: BinaryIO, user_id: str, model: str, nodes: Iterable[Node]) -> int:
    """Returns the number of nodes."""
    _line(file, _User(user_id, model))
    count = 0
    for node in nodes:
        fields: dict[str, Any] = {"props": dict(sorted(node.props.items())), "data": node.data.decode()}
        _line(file, _Node(**node._asdict() | fields))
        count += 1
    return count


def write_end(file: BinaryIO, nodes: int) -> None:
    _line(file, _End(nodes))


def read(path: Path) -> Iterator[tuple[User, list[Node]]]:
    """Each user's nodes, in batches. That the file is cut off shows only at its end."""
    store_files.refuse(path)
    try:
        yield from _batches(path)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def _batches(path: Path) -> Iterator[tuple[User, list[Node]]]:
    user, version, total = None, 0, 0
    batch: list[Node] = []
    for record in _records(path):
        if user and (len(batch) == _BATCH or not isinstance(record, Node)):
            yield user, batch
            total, batch = total + len(batch), []
        if isinstance(record, _Header):
            version = record.format_version
        elif isinstance(record, _User):
            user = User(record.user_id, record.model, version)
        elif isinstance(record, Node) and user:
            batch.append(record)
        elif record == _End(total):
            return
        else:
            break
    raise InputError(f"{path} is cut off, or has lost lines. Export it again.")


def _records(path: Path) -> Iterator[_Header | _User | Node | _End]:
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
            if isinstance(parsed, _Header) and parsed.format_version > schema.FORMAT_VERSION:
                raise InputError(f"{path} is from a newer hgmem. Upgrade hgmem to import it.")
            begun = begun or isinstance(parsed, _Header)
            if not begun:
                break
            yield parsed
    if not begun:
        raise InputError(not_ours)


def _node(record: _Node) -> Node:
    if record.label not in schema.LABELS or label_of(record.id) != record.label or "_" not in record.id:
        raise ValueError("an unknown label, or an id of another label")
    times = schema.TIMES[record.label]
    props = {name: datetime.fromisoformat(value) if name in times else value for name, value in record.props.items()}
    fields: dict[str, Any] = {**msgspec.structs.asdict(record), "props": props, "data": record.data.encode()}
    return Node(**fields)
