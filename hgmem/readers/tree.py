"""Exports whose conversations are trees of edits, of which the owner last saw one branch."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from hgmem.readers.identity import label, one_conversation
from hgmem.readers.io import jsonstream
from hgmem.readers.reading import Reading
from hgmem.records import Message


def conversations(
    reading: Reading, read_one: Callable[[Reading, dict[str, Any], str, str], Iterator[Message]]
) -> Iterator[Message]:
    """The messages that `read_one` finds in each record, given the record, its id and its position."""
    for position, chat in jsonstream.records(reading, "conversations"):
        with reading.record(position):
            key = label(chat.get("conversation_id") or chat.get("uuid") or chat.get("id"))
            messages = read_one(reading, chat, key, position)
            yield from messages if key else one_conversation(messages)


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
