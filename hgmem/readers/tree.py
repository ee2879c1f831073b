"""Exports whose conversations are trees of edits, of which the owner last saw one branch."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from hgmem.readers import turns
from hgmem.readers.identity import label, one_conversation
from hgmem.readers.io import jsonstream
from hgmem.readers.ordering import instant
from hgmem.readers.reading import BadRecord, Reading
from hgmem.records import Message

_NO_PARENT = "00000000-"
"""How the id begins that some services give as a first message's parent."""


@dataclass(frozen=True)
class Keys:
    """Where an export keeps an entry's place in the tree."""

    id: str
    parent: str
    at: str


def conversations(
    reading: Reading,
    read_one: Callable[[Reading, dict[str, Any], str, str], Iterator[Message]],
    wrapper: str = "conversations",
    key_of: Callable[[Any], object] = lambda chat: chat.get("conversation_id") or chat.get("uuid") or chat.get("id"),
) -> Iterator[Message]:
    """The messages that `read_one` finds in each record, given the record, its id and its position."""
    for position, chat in jsonstream.records(reading, wrapper):
        with reading.record(position):
            key = label(key_of(chat))
            messages = read_one(reading, chat, key, position)
            yield from messages if key else one_conversation(messages)


def shown(
    reading: Reading,
    entries: Sequence[Any],
    keys: Keys,
    read_one: Callable[[dict[str, Any]], Iterator[Message]],
    current: object = None,
) -> Iterator[Message]:
    """What `read_one` finds in each entry from the root to `current`, or else to the newest leaf."""
    position, kept = reading.position, _branch(reading.quiet(), entries, keys, current)
    reading.skip(turns.BRANCH, len(entries) - len(kept))
    for index in kept:
        with reading.record(f"{position}, message {index + 1}"):
            if not isinstance(entries[index], dict):
                raise BadRecord("the message is not an object")
            yield from read_one(entries[index])


def _branch(quiet: Reading, entries: Sequence[Any], keys: Keys, current: object) -> list[int]:
    records = {index: entry for index, entry in enumerate(entries) if isinstance(entry, dict)}
    indexes = {str(record.get(keys.id) or index): index for index, record in records.items()}
    given = {name: records[index].get(keys.parent, "unrecorded") for name, index in indexes.items()}
    if not any(str(parent) in indexes for parent in given.values()):
        return list(range(len(entries)))
    # An entry whose parent was not recorded, or is gone, follows the one above it.
    roots = {str(next(iter(given.values()))), "None", ""} - {"unrecorded"}
    parents: dict[str, str | None] = {}
    for name, above in zip(indexes, [None, *indexes], strict=False):
        parent = str(given[name])
        parents[name] = parent if parent in indexes or parent in roots or parent.startswith(_NO_PARENT) else above

    def age(name: str) -> float:
        at = quiet.time(records[indexes[name]].get(keys.at))
        return instant(at).timestamp() if at else 0

    branch = [indexes[name] for name in active_branch(parents, current, age)]
    return branch + [index for index in range(len(entries)) if index not in records]


def active_branch(parents: Mapping[str, str | None], current: object, age: Callable[[str], float]) -> list[str]:
    """The nodes from the root to `current`, or to the newest leaf if that is missing. A cycle ends the walk."""
    node = current if isinstance(current, str) and current in parents else None
    if node is None and parents:
        inner = set(parents.values())
        leaves = [key for key in parents if key not in inner] or list(parents)
        node = max(reversed(leaves), key=age)
    branch: dict[str, None] = {}
    while node is not None and node in parents and node not in branch:
        branch[node] = None
        node = parents[node]
    return list(reversed(branch))
