"""The invariants of a user's graph."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from typing import TypeVar

import msgspec

from hgmem import schema
from hgmem.consolidate import rebuilding
from hgmem.consolidate.highlights import Extractive
from hgmem.consolidate.turns import Turn, message_id
from hgmem.graph import META, Node, Store, View, label_of, node_id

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
# The other layers' wording depends on the summariser, and topics lag a little behind the log.
_EXACT = ("Message", "Entity", *schema.ITEMS)


def all_nodes(view: View) -> dict[str, Node]:
    return {node.id: node for label in schema.LABELS for node in view.scan(label)}


def malformed(user_id: str, nodes: Mapping[str, Node]) -> Iterator[str]:
    """Where the nodes break the schema, lead nowhere, or are not this user's."""
    if node_id("User", user_id) not in nodes:
        yield "its User node is missing, or belongs to another user"
    for node in nodes.values():
        faults = list(_faults(node, nodes))
        if not faults and node.label == "Message":
            faults += _message_faults(user_id, node)
        yield from (f"{node.label} {node.id} {fault}" for fault in faults)


def _faults(node: Node, nodes: Mapping[str, Node]) -> Iterator[str]:
    if node.label not in schema.LABELS or label_of(node.id) != node.label:
        yield "has an unknown label, or an id of another label"
        return
    known = schema.LABELS[node.label]["properties"]
    for name, value in node.props.items():
        if name.startswith(META) and node.label == "Message":
            continue
        if name not in known or not isinstance(value, _TYPES[known[name]["type"]]):
            yield f"has a property {name!r} that the schema does not allow"
    for start, type_, end, _ in node.edges():
        if start not in nodes or end not in nodes:
            yield f"has a {type_} relationship to a missing node"
        elif (label_of(start), type_, label_of(end)) not in _PAIRS:
            yield f"has a {type_} relationship that the schema does not allow"
    yield from (f"has no {type_} relationship" for type_ in _REQUIRED.get(node.label, ()) if not node.others(type_))


def _message_faults(user_id: str, node: Node) -> Iterator[str]:
    try:
        if message_id(user_id, Turn.of(node).message) != node.id:
            yield "has been altered: its id does not match its text"
    except (KeyError, msgspec.MsgspecError):
        yield "lacks a property, or its analysis is damaged"
    if not node.vector:
        yield "has no embedding"


def check(store: Store, user_id: str) -> list[str]:
    """Every broken invariant. A sound graph must also be the one that its messages imply."""
    return steadily(store, user_id, lambda view: _check(view, user_id))


def steadily(store: Store, user_id: str, work: Callable[[View], T]) -> T:
    """Read one moment of a graph. On a server a writer can get in between two reads; then go again, locked."""
    head, results = store.read(user_id, lambda view: (view.head, [work(view)]))
    if head != store.read(user_id, lambda view: view.head):
        store.write(user_id, lambda view: results.append(work(view)))
    return results[-1]


def _check(view: View, user_id: str) -> list[str]:
    nodes = all_nodes(view)
    faults = list(malformed(user_id, nodes))
    if faults:
        return faults
    implied = rebuilding.derive(user_id, view, {}, Extractive())
    for id_ in sorted(nodes.keys() | implied.keys()):
        stored, expected = nodes.get(id_), implied.get(id_)
        either = stored or expected
        if either is None or either.props.get("kind") == "topic":
            continue
        if stored is None or expected is None:
            faults.append(f"{either.label} {id_} {'rests on no message' if stored else 'is missing'}")
        elif either.label in _EXACT and stored != expected:
            faults.append(f"{either.label} {id_} is not what the messages imply")
    return faults
