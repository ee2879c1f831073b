"""How a node is laid out in a row.

Its properties stay plain JSON, so that searching the file for a message's words shows whether the row is gone.
Its links and private data repeat those words and a few field names, so they are deflated with both as a dictionary.
"""

from __future__ import annotations

import zlib
from datetime import datetime
from typing import Any

import msgspec

from hgmem import schema
from hgmem.errors import StoreError
from hgmem.graph import Link, Node

COLUMNS = "id, label, props, body, grp, shelf, rank, vector, idx"

# Part of format 2: no stored row can be read if a byte of this changes.
_DICTIONARY = (
    b'{"members":["msg_"],"position":,"last":[],"month":"","centre":"","terms":[["QUOTES","msg_",""],'
    b'["SUMMARIZES","sum_",""],["PART_OF","con_",""],["DRAWS_ON","fct_",""],["SUPERSEDES","prf_"'
    b'[["ABOUT","ent_",""],["EVIDENCE","msg_"],["OBJECT","ent_",""],["SUBJECT","ent_",""]]\n[["msg_'
    b'"organisation","product","project","place","preference","like","taste","event","happened","planned"'
    b'[]\n[[["about","person",false,false,""],1],[["mentioned","concept",false,false,"'
    b'"claims":[{"layer":"fact","text":"","subject":null,"about":[],"predicate":"","value":"","slot":"",'
    b'"rival_slot":"","ends":false,"polarity":"","kind":"","strength":0.0,"start_at":null,"end_at":null,"status":"",'
    b'"confidence":0.5,"span":[0,0],"from_previous":false,"object":null,"attribute":"","corrects":"",'
    b'"additional":false,"standalone":false,"importance":0.5,"area":""}],"claims":[],"extractor":"","area":""}}'
    b'[["MENTIONS","ent_"],["NEXT","msg_",""],["PART_OF","epi_",""],["SAID","ent_",""]]\n{"order":[17,"analysis":'
    b'{"mentions":[{"text":"","name":"","kind":"concept","relation":"","span":[0,0]},{"text":"'
)
_WINDOW = -13  # raw deflate that looks back 8 kB. A larger window takes longer to set up than a row to compress.

_encode = msgspec.json.encode
_decode_props = msgspec.json.Decoder(dict[str, Any]).decode
_decode_links = msgspec.json.Decoder(tuple[Link, ...]).decode


def link_key(label: str, other: str) -> int:
    """Under which the nodes of one label that link to `other` are listed. Two may share a key."""
    return zlib.crc32(f"{label} {other}".encode(errors="surrogatepass")) - 2**31


def pack_body(props: bytes, links: bytes, data: bytes) -> bytes:
    deflater = zlib.compressobj(6, zlib.DEFLATED, _WINDOW, 5, zdict=_DICTIONARY + props)
    return deflater.compress(links + b"\n" + data) + deflater.flush()


def to_row(node: Node) -> tuple[Any, ...]:
    props = _encode(node.props)
    body = pack_body(props, _encode(node.links), node.data)
    return node.id, node.label, props, body, node.group, node.shelf, node.rank, node.vector, node.index


def from_row(row: tuple[Any, ...]) -> Node:
    id_, label, packed, body, group, shelf, rank, vector, index = row
    try:
        links, _, data = zlib.decompressobj(_WINDOW, _DICTIONARY + packed).decompress(body).partition(b"\n")
        props = _decode_props(packed)
        for name in schema.TIMES[label]:
            if name in props:
                props[name] = datetime.fromisoformat(props[name])
        return Node(id_, label, props, _decode_links(links), group, shelf, rank, data, vector, index)
    except (zlib.error, msgspec.DecodeError) as error:
        raise StoreError(f"The stored node {id_} is damaged ({error}). Restore the store from a backup.") from None
