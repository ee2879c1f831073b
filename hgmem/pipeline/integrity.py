"""The invariants of a user's graph."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial
from typing import TypeVar

import msgspec

from hgmem import schema
from hgmem.consolidate import entities, rebuilding, tombstones
from hgmem.consolidate.resolved_claims import statements_in
from hgmem.consolidate.turns import Turn, message_id
from hgmem.graph import META, Node, Store, View, label_of, node_id, pages
from hgmem.stores.sqlite import scratch

T = TypeVar("T")

_TYPES: dict[str, type] = {
    "string": str, "integer": int, "float": float, "boolean": bool, "datetime": datetime, "list": list,
}  # fmt: skip
_PAIRS = {(start, name, end) for name, spec in schema.RELATIONSHIPS.items() for start, end in spec["pairs"]}
_REQUIRED = {
    "Conversation": ("HAS",),
    "Message": ("SAID", "PART_OF"),
    "Episode": ("PART_OF",),
    "Profile": ("HAS", "DESCRIBES"),
    **dict.fromkeys(schema.ITEMS, ("SUBJECT", "EVIDENCE")),
}
# The other layers' wording depends on the summariser.
_EXACT: dict[str, Callable[[bytes], object]] = {
    "Message": bytes,
    "Posting": bytes,
    "Entity": entities.forms_in,
    **dict.fromkeys(schema.ITEMS, statements_in),
}
"""How to read the private data of each label that must be just what the messages imply."""


def malformed(user_id: str, view: View) -> Iterator[str]:
    """Where the nodes break the schema, lead nowhere, or are not this user's."""
    if not view.known([node_id("User", user_id)]):
        yield "its User node is missing, or belongs to another user"
    for label in schema.LABELS:
        for page in pages(view, label):
            known = view.known({link.other for node in page for link in node.links})
            for node in page:
                found = [*_property_faults(node), *_link_faults(node, known)] or message_faults(user_id, node)
                yield from (f"{node.label} {node.id} {fault}" for fault in found)


def _property_faults(node: Node) -> Iterator[str]:
    known = schema.LABELS[node.label]["properties"]
    for name, value in node.props.items():
        if name.startswith(META) and node.label == "Message":
            continue
        if name not in known or not isinstance(value, _TYPES[known[name]["type"]]):
            yield f"has a property {name!r} that the schema does not allow"


def _link_faults(node: Node, known: set[str]) -> Iterator[str]:
    for link, (start, type_, end, _) in zip(node.links, node.edges(), strict=True):
        if link.other not in known:
            yield f"has a {type_} relationship to a missing node"
        elif (label_of(start), type_, label_of(end)) not in _PAIRS:
            yield f"has a {type_} relationship that the schema does not allow"
    yield from (f"has no {type_} relationship" for type_ in _REQUIRED.get(node.label, ()) if not node.others(type_))


def message_faults(user_id: str, node: Node) -> Iterator[str]:
    """What is wrong with a Message node in itself."""
    if node.label != "Message":
        return
    try:
        message = Turn.of(node).message
        # Its id rests on its conversation's, which may since have been erased.
        if message_id(user_id, message) != node.id and not tombstones.is_pseudonym(message.conversation):
            yield "has been altered: its id does not match its text"
    except (KeyError, TypeError, AttributeError, msgspec.MsgspecError):
        yield "lacks a property, or its analysis is damaged"
    if not node.vector:
        yield "has no embedding"


def check(store: Store, user_id: str) -> list[str]:
    """Every broken invariant. A sound graph must also be the one that its messages imply."""
    return steadily(store, user_id, lambda view: list(malformed(user_id, view)) or _implied(store, user_id, view))


def steadily(store: Store, user_id: str, work: Callable[[View], T]) -> T:
    """Read one moment of a graph. On a server a writer can get in between two reads; then go again, locked."""
    head, results = store.read(user_id, lambda view: (view.head, [work(view)]))
    if not store.files() and head != store.read(user_id, lambda view: view.head):
        store.write(user_id, lambda view: results.append(work(view)))
    return results[-1]


def _implied(store: Store, user_id: str, view: View) -> list[str]:
    faults = []
    with scratch.beside(store) as room:
        rebuilding.derive(user_id, view, partial(room.write, user_id))
        for stored, expected in rebuilding.differences(view, room.view(user_id)):
            either = stored or expected
            if either is None:
                continue
            if stored is None or expected is None:
                faults.append(f"{either.label} {either.id} {'rests on no message' if stored else 'is missing'}")
            elif either.label in _EXACT and not _same(stored, expected):
                faults.append(f"{either.label} {either.id} is not what the messages imply")
    return faults


def _same(stored: Node, expected: Node) -> bool:
    """By what the data says and not by its bytes, which change whenever a record gains a field."""
    read = _EXACT[stored.label]
    try:
        return stored._replace(data=expected.data) == expected and read(stored.data) == read(expected.data)
    except msgspec.MsgspecError:
        return False
