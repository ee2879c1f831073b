"""Deriving a whole graph again from its messages, a batch at a time, and comparing two graphs."""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial

import msgspec

from hgmem import schema
from hgmem.consolidate import log, written
from hgmem.consolidate.draft import Draft, advance
from hgmem.consolidate.marks import anchored
from hgmem.consolidate.reviser import Reviser, ledger_of
from hgmem.consolidate.turns import Prepared, Turn
from hgmem.graph import META, Change, Node, View, pages
from hgmem.ontology import Ontology

BATCH = 1000
SOURCES = ("User", "Conversation", "Message", "Feedback", "Forgotten")
"""The labels that all the others are derived from."""

Write = Callable[[Callable[[View], Change | None]], None]

_MESSAGE_PROPERTIES = (*schema.LABELS["Message"]["properties"], META)


def derive(
    user_id: str,
    view: View,
    write: Write,
    renew: Callable[[Turn], Turn] | None = None,
    ontology: Ontology | None = None,
) -> None:
    """Write to an empty graph all that the view's messages imply, once `renew` has had each. No model runs."""

    def revise(job: Callable[[Reviser], None], target: View) -> Change | None:
        reviser = Reviser(Draft(user_id, target), ontology)
        job(reviser)
        return reviser.draft.change("")

    write(lambda target: Change(advance(target.head, ""), [_user(user_id, view)]))
    for label in ("Conversation", "Feedback", "Forgotten"):
        for page in pages(view, label):
            write(partial(putting, [_seed(node) for node in page]))
    for ids in arrivals(view):
        turns = sorted(map(_bare, view.get(ids).values()), key=lambda turn: (turn.notes.order[1], turn.id))
        write(partial(revise, partial(Reviser.revise, added=list(map(renew, turns)) if renew else turns)))
    for label in written.LABELS:
        for page in pages(view, label):
            write(partial(_carrying, page))


def _carrying(stored: list[Node], view: View) -> Change | None:
    """The change that keeps what a summariser or an LLM wrote, where that still holds."""
    overlaid = {node.id: node for node in stored if _overlaid(node)}
    nodes = [written.carry(node, overlaid[id_]) for id_, node in view.get(overlaid).items()]
    return putting(nodes, view) if nodes else None


def _overlaid(node: Node) -> bool:
    try:
        return written.overlay_of(node) is not None
    except msgspec.MsgspecError:  # it is of format 1, or damaged
        return False


def putting(nodes: Collection[Node], view: View) -> Change:
    """The change that stores these nodes as they are."""
    return Change(advance(view.head, view.head.model), nodes)


def arrivals(view: View, start: int = 0) -> Iterator[list[str]]:
    """The messages' ids in order of arrival, from a place in that order, in batches. The view is read at once."""
    numbered = ((Turn.of(node).notes.order[1], node.id) for node in view.scan("Message"))
    # As bytes, a million take 70 MB.
    keys = sorted(number.to_bytes(8) + id_.encode() for number, id_ in numbered if number >= start)
    return ([key[8:].decode() for key in keys[at : at + BATCH]] for at in range(0, len(keys), BATCH))


def _user(user_id: str, view: View) -> Node:
    """The User node, with what they have said of their memory and nothing that was counted."""
    draft = Draft(user_id, view)
    ledger = msgspec.structs.replace(ledger_of(draft), targets={}, extractors={}, expiring=0, rebuilding=None)
    return Node(draft.id("User"), "User", {}, data=msgspec.json.encode(ledger))


def _seed(node: Node) -> Node:
    if node.label != "Conversation":
        return node
    return node._replace(data=msgspec.json.encode(log.Thread(untitled=log.thread_of(node.data).untitled)))


def _bare(node: Node) -> Turn:
    props = {name: value for name, value in node.props.items() if name.startswith(_MESSAGE_PROPERTIES)}
    return Turn.of(node._replace(props=props, links=()))


def reanalysed(turn: Turn, prepared: Prepared) -> Turn:
    """The turn with what the models now make of it. Every change of a stored analysis comes through here."""
    node = turn.node._replace(vector=prepared.vector or turn.node.vector, index=prepared.entry or turn.node.index)
    return anchored(Turn(node, turn.notes)).noting(analysis=prepared.analysis, staged=b"")


def everything(view: View, labels: Sequence[str] = tuple(schema.LABELS)) -> Iterator[Node]:
    """The nodes in order of id. Other calls on the view may come in between."""
    for label in sorted(labels, key=lambda label: schema.LABELS[label]["prefix"]):
        yield from itertools.chain.from_iterable(pages(view, label))


def differences(stored: View, wanted: View) -> Iterator[tuple[Node | None, Node | None]]:
    """Each node that is not the same in two graphs, as it is in each."""
    sides = (zip(everything(view), itertools.repeat(side)) for side, view in enumerate((stored, wanted)))
    for _, found in itertools.groupby(heapq.merge(*sides, key=_id), key=_id):
        nodes = {side: node for node, side in found}
        if nodes.get(0) != nodes.get(1):
            yield nodes.get(0), nodes.get(1)


def _id(pair: tuple[Node, int]) -> str:
    return pair[0].id


class Fetched(Collection[Node]):
    """Some of a graph's nodes, which are read only as they are needed."""

    def __init__(self, view: View, ids: Sequence[str]) -> None:
        self._view, self.ids = view, ids

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[Node]:
        for at in range(0, len(self.ids), BATCH):
            yield from self._view.get(self.ids[at : at + BATCH]).values()

    def __contains__(self, node: object) -> bool:
        return any(node == own for own in self)


def replacement(stored: View, wanted: View, model: str) -> Change:
    """The change that turns one graph into another, which must stay open until it is committed."""
    put, delete = [], []
    for old, new in differences(stored, wanted):
        if new:
            put.append(new.id)
        elif old:
            delete.append(old.id)
    return Change(advance(stored.head, model, drop_caches=True), Fetched(wanted, put), delete)
