"""Bringing the index entry of format 1 up to date, with no model.

It had no `area` or `language` in its header and no offsets in its parts, and an int8 vector for every part.
"""

from __future__ import annotations

import json

import numpy as np

from hgmem.errors import StoreError
from hgmem.graph import Node
from hgmem.recall.index.blobs import DAMAGED
from hgmem.recall.index.encoding import HEADER, PART, POSTING, VERSION, packed, postings_of, wishes_first
from hgmem.recall.passages import parts
from hgmem.text import language, words

_HEADER_BYTES = 55
_PART = np.dtype([("mood", "u1"), ("words", "<u2")])


def upgrade(node: Node) -> Node:
    """A Message node as format 1 stored it, with its `index` in today's layout. Any other node is returned as it is."""
    if node.index[:1] != b"\x01":
        return node
    entry, text, dimension = node.index, node.props["text"], len(node.vector) // 2
    header = np.frombuffer(bytearray(entry[:_HEADER_BYTES].ljust(HEADER.itemsize, b"\0")), HEADER)
    count = int(header["parts"][0])
    cuts = np.cumsum(
        [_HEADER_BYTES, POSTING.itemsize * int(header["terms"][0]), dimension * count, _PART.itemsize * count]
    )
    if not count or not dimension or cuts[3] > len(entry):
        raise StoreError(DAMAGED)

    found = list(words.split(text))
    spoken = words.language_of(text, found)
    # The old terms stay, since some came from the wording of claims.
    postings = np.concatenate([postings_of(text, found, spoken, ()), np.frombuffer(entry[cuts[0] : cuts[1]], POSTING)])
    _, firsts, where = np.unique(postings["term"] >> 4, return_index=True, return_inverse=True)
    merged = postings[firsts]
    np.bitwise_or.at(merged["sections"], where, postings["sections"])
    header["version"], header["terms"], header["language"] = VERSION, len(merged), language.DETECTED.index(spoken)
    header["length"] = sum(word not in words.STOP for word, _, _ in found)

    vectors = np.frombuffer(entry[cuts[1] : cuts[2]], np.int8).reshape(count, -1).astype(np.float32)
    old = np.frombuffer(entry[cuts[2] : cuts[3]], _PART).tolist()
    table = np.array([(*part, *span) for part, span in zip(old, _spans(node, count), strict=True)], PART)
    sections = (header, merged, packed(vectors), table)
    return node._replace(index=b"".join(section.tobytes() for section in sections) + entry[cuts[3] :])


def _spans(node: Node, count: int) -> list[tuple[int, int]]:
    """Where the parts lie. Each is given the whole text if today's rules would cut it otherwise."""
    text, claims = node.props["text"], json.loads(node.data or b"{}").get("analysis", {}).get("claims", ())
    stated = [claim["span"] for claim in claims if claim["layer"] == "preference" and not claim.get("from_previous")]
    pieces, _ = wishes_first(parts(text, assistant=node.props.get("role") == "assistant"), stated)
    spans = [(part.start, min(part.stop, len(text))) for part in pieces]
    return spans if len(spans) == count else [(0, len(text))] * count
