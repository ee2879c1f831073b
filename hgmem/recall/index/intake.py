"""Bringing a log in step with the Message nodes that have come, changed or gone."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from datetime import date
from itertools import islice

import numpy as np

from hgmem.errors import StoreError
from hgmem.graph import Node
from hgmem.recall.index.arrays import Rows
from hgmem.recall.index.blobs import DAMAGED, Blobs
from hgmem.recall.index.encoding import HEADER, TRAITS
from hgmem.recall.index.facets import facet
from hgmem.recall.index.log import NOBODY, Log
from hgmem.recall.index.postings import MOST_ROWS
from hgmem.recall.index.upgrading import upgrade

_EPOCH_DAY = date(1970, 1, 1).toordinal()
_BATCH = 1000  # few enough nodes to stay in the processor's cache
_UNSETTLED = 100_000
_DEAD = {"alive": False, "day": np.nan, "days": 0, "position": 2**31 - 1, "after": NOBODY, "episode": NOBODY}


def put(log: Log, nodes: Iterable[Node]) -> int:
    """Take in new messages, and new versions of known ones. Returns how many there were."""
    stream, taken = map(upgrade, nodes), 0
    while batch := list({node.id: node for node in islice(stream, _BATCH)}.values()):
        _put(log, batch)
        taken += len(batch)
        if taken % _UNSETTLED < len(batch):  # dicts take twenty times the memory of columns
            for table in (log.row, log.mentioning, log.sittings, log.episodes, log.facets):
                table.settle()
    log.postings.sort()
    unlinked = log.totals.unlinked
    rows = np.fromiter(unlinked, np.intp)
    previous = np.fromiter(map(log.row.get, unlinked.values()), np.intp)
    known = previous != NOBODY
    log.before[rows[known]], log.after[previous[known]] = previous[known], rows[known]
    log.totals.unlinked = {row: unlinked[row] for row in rows[~known].tolist()}
    return taken


def delete(log: Log, ids: Iterable[str]) -> None:
    """Those that are unknown are passed over."""
    found = {id_: row for id_ in ids if (row := log.row.get(id_)) != NOBODY}
    if not found:
        return
    rows = np.array(list(found.values()))
    log.tally(rows, -1)
    owners, postings = log.blobs(rows).postings()
    log.postings.remove(rows[owners], postings)
    for id_, row in found.items():
        _detach(log, row)
        if (following := int(log.after[row])) != NOBODY and log.before[following] == row:
            log.before[following], log.totals.unlinked[following] = NOBODY, id_
        log.props[row], log.links[row] = {}, ()
        del log.row[id_]
    for name, value in _DEAD.items():
        log[name][rows] = value


def _put(log: Log, nodes: Sequence[Node]) -> None:
    known = {node.id: (row, node) for node in nodes if (row := log.row.get(node.id)) != NOBODY}
    outdated = {id_ for id_, (row, node) in known.items() if node.index != log.entries[row]}
    delete(log, outdated)
    kept = {row: node for id_, (row, node) in known.items() if id_ not in outdated}
    log.tally(np.fromiter(kept, np.intp), -1)
    for row, node in kept.items():
        _detach(log, row)
        log.props[row], log.links[row] = node.props, node.links
    new = [node for node in nodes if node.id not in known or node.id in outdated]
    rows = np.array([*kept, *range(len(log), len(log) + len(new))], np.intp)
    if new:
        _append(log, new)
    _place(log, rows, [*kept.values(), *new])
    log.tally(rows, 1)


def _append(log: Log, nodes: Sequence[Node]) -> None:
    first, count, entries = len(log), len(nodes), [node.index for node in nodes]
    if first + count > MOST_ROWS:
        raise StoreError(f"One user's search index holds up to {MOST_ROWS:,} messages. Divide them among users.")
    if not first:
        log.shape(len(nodes[0].vector) // 2)
    vectors = b"".join([node.vector for node in nodes])
    if not vectors or len(vectors) != 2 * log.dimension * count:
        raise StoreError(DAMAGED)
    log.vectors.extend(np.frombuffer(vectors, "<f2").reshape(count, -1))
    blobs = Blobs(entries, log.vectors.rows.values[first:])
    owners, postings = blobs.postings()
    log.postings.extend(first + owners, postings)

    headers, scanned = blobs.headers, blobs.headers["scanned"].astype(np.intp)
    values = {name: headers[name] for name in HEADER.names or ()} | {
        "first_part": len(log.parts) + scanned.cumsum() - scanned,
        "personal": (headers["wishes"] > 0) | (headers["traits"][:, TRAITS.index("constraints")] > 0),
        "alive": True,
    }
    for name, column in log.fields.items():
        column.extend(values.get(name, NOBODY), count)
    log.parts.extend(blobs.vectors("scanned"))
    log.part_owners.extend(np.repeat(np.arange(first, first + count), scanned), int(scanned.sum()))

    for row, node in enumerate(nodes, first):
        log.row[node.id] = row
    log.ids.extend(node.id for node in nodes)
    log.props.extend(node.props for node in nodes)
    log.links.extend(node.links for node in nodes)
    log.entries.extend(entries)


def _place(log: Log, rows: Rows, nodes: Sequence[Node]) -> None:
    props = [node.props for node in nodes]
    speakers = [log.speakers.setdefault(one.get("speaker", ""), len(log.speakers)) for one in props]
    episodes = [_attach(log, *one) for one in zip(rows.tolist(), nodes, speakers, strict=True)]
    at = np.array([one["at"].timestamp() if "at" in one else np.nan for one in props])
    day = (at + 60 * np.array([one.get("utc_offset", 0) for one in props])) // 86400 + _EPOCH_DAY
    position = np.array([one.get("position", 0) for one in props])
    conversation = log.conversations.codes([one.get("conversation", "") for one in props])
    sittings = conversation << 32 | np.where(np.isnan(day), 2**31 + position // 32, day).astype(int)
    expires = [one["expires_at"].timestamp() if "expires_at" in one else np.inf for one in props]
    log.totals.first_expiry = min(log.totals.first_expiry, *expires)
    columns = {
        "at": at,
        "expires": expires,
        "day": day,
        "position": position,
        "assistant": [one.get("role") == "assistant" for one in props],
        "speaker": speakers,
        "conversation": conversation,
        "facet": log.facets.facets.codes(list(map(facet, props))),
        "sitting": log.sittings.codes(list(map(str, sittings.tolist()))),
        "episode": log.episodes.codes(episodes),
    }
    for name, values in columns.items():
        log[name][rows] = values


def _attach(log: Log, row: int, node: Node, speaker: int) -> str:
    """File a message's links. Returns its episode: one with none is its own."""
    episode, mentioned = node.id, set()
    for type_, other, _ in node.links:
        if type_ == "MENTIONS":
            mentioned.add(other)
        elif type_ == "SAID":
            log.voices[other, speaker] += 1
        elif type_ == "NEXT":
            log.totals.unlinked[row] = other
        elif type_ == "PART_OF":
            episode = other
    for entity in mentioned:
        log.mentioning.add(entity, row)
    return episode


def _detach(log: Log, row: int) -> None:
    for type_, other in {link[:2] for link in log.links[row]}:
        if type_ == "MENTIONS":
            log.mentioning.remove(other, row)
        elif type_ == "SAID":
            log.voices[other, int(log["speaker"][row])] -= 1
    log.totals.unlinked.pop(row, None)
    if (previous := log.before[row]) != NOBODY and log.after[previous] == row:
        log.after[previous] = NOBODY
    log.before[row] = NOBODY
