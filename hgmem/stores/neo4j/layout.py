"""How a node is laid out in Neo4j.

Beside the schema's properties it has private ones:

    _hgmem         its id, unique within the label. Only hgmem's nodes have it.
    _hgmem_put     its user and the revision that last wrote it
    _hgmem_group   its user and group
    _hgmem_shelf   its user, shelf, rank and id
    _hgmem_links   the links it holds, in order. Reading follows no relationship, and a replacement knows which
                   relationships are hgmem's.
    _hgmem_vector  the embedding as it was given
    _hgmem_rest    all else, with a copy of its metadata that tells those properties from any that a user added

The three keys are strings that sort as they are to be read, so each needs only a plain index. They begin with a hash
of the user, so no lookup can cross to another.
"""

from __future__ import annotations

import struct
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import msgspec

from hgmem import schema
from hgmem.graph import META, Link, Node, digest

KEY = "_hgmem"


class _Rest(msgspec.Struct, array_like=True):
    group: str
    shelf: str
    rank: float
    data: bytes
    index: bytes
    metadata: dict[str, Any] = {}


_pack = msgspec.msgpack.encode
unpack_links = msgspec.msgpack.Decoder(tuple[Link, ...]).decode
unpack_rest = msgspec.msgpack.Decoder(_Rest).decode
_PUBLIC = {label: tuple(spec["properties"]) for label, spec in schema.LABELS.items()}
_WRITTEN = (KEY, "_hgmem_put", "_hgmem_group", "_hgmem_shelf", "_hgmem_links", "_hgmem_vector", "_hgmem_rest")


def put_key(user_id: str, revision: int) -> str:
    return f"{digest(user_id)}{revision:016x}"


def group_key(user_id: str, group: str) -> str:
    return digest(user_id, group)


def shelf_prefix(user_id: str, shelf: str) -> str:
    return digest(user_id, shelf)


def _descending(rank: float) -> str:
    """Hex digits that sort in the opposite order to the numbers."""
    (bits,) = struct.unpack(">Q", struct.pack(">d", rank + 0.0))  # adding zero turns -0.0 into 0.0
    return f"{bits if bits >> 63 else bits ^ (2**63 - 1):016x}"


# Times travel as ISO strings, which cost the driver a fraction of what its own datetimes do.


def assignments(label: str) -> dict[str, str]:
    """The Cypher expression of each property, given `row` from `to_row` and `$user_id`."""
    names = enumerate((*_WRITTEN, *_PUBLIC[label]))
    cells = {name: f"datetime(row[{i}])" if name in schema.TIMES[label] else f"row[{i}]" for i, name in names}
    return {"id": "row[0]", "user_id": "$user_id", **cells}


def metadata(node: Node) -> dict[str, Any]:
    return {name: value for name, value in node.props.items() if name.startswith(META)}


def to_row(node: Node, user_id: str, put: str) -> list[Any]:
    return [
        node.id,
        put,
        group_key(user_id, node.group) if node.group else None,
        shelf_prefix(user_id, node.shelf) + _descending(node.rank) + node.id if node.shelf else None,
        _pack(node.links),
        node.vector or None,
        _pack(_Rest(node.group, node.shelf, float(node.rank), node.data, node.index, metadata(node))),
        *(
            value.isoformat() if isinstance(value, datetime) else value
            for value in map(node.props.get, _PUBLIC[node.label])
        ),
    ]


def columns(label: str) -> str:
    """The Cypher list that `from_row` takes, of a node `n`."""
    cells = [f"toString(n.{name})" if name in schema.TIMES[label] else f"n.{name}" for name in _PUBLIC[label]]
    return f"[{', '.join([*cells, 'n._hgmem', 'n._hgmem_links', 'n._hgmem_vector', 'n._hgmem_rest'])}]"


def from_row(label: str, row: Sequence[Any]) -> Node:
    *public, id_, links, vector, packed = row
    props = {name: value for name, value in zip(_PUBLIC[label], public, strict=True) if value is not None}
    for name in schema.TIMES[label]:
        if name in props:
            props[name] = datetime.fromisoformat(props[name])
    group, shelf, rank, data, index, given = msgspec.structs.astuple(unpack_rest(packed))
    return Node(id_, label, props | given, unpack_links(links), group, shelf, rank, data, vector or b"", index)
