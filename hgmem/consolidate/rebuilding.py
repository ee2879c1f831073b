"""Deriving a whole graph again from its messages."""

from __future__ import annotations

from collections.abc import Mapping

import msgspec

from hgmem import schema
from hgmem.consolidate.draft import Draft, advance
from hgmem.consolidate.reviser import Reviser, ledger_of
from hgmem.consolidate.turns import Prepared, Turn
from hgmem.graph import Change, Node, View
from hgmem.records import Summariser


def derive(user_id: str, view: View, prepared: Mapping[str, Prepared], summariser: Summariser) -> dict[str, Node]:
    """Every node that the stored messages imply, with new analyses for those in `prepared`."""
    draft = Draft(user_id, None)
    for label in ("Feedback", "Forgotten"):
        for node in view.scan(label):
            draft.put(node)
    for node in view.scan("Conversation"):
        draft.put(node._replace(data=_without_tail(node.data)))
    ledger = msgspec.structs.replace(ledger_of(Draft(user_id, view)), refs=[], extractors={}, expiring=0)
    draft.put(Node(draft.id("User"), "User", {}, data=msgspec.json.encode(ledger)))

    reviser = Reviser(draft, summariser)
    reviser.revise(added=[_bare(node, prepared.get(node.id)) for node in view.scan("Message")])
    reviser.settle(always=True)
    return draft.nodes()


def _without_tail(data: bytes) -> bytes:
    return msgspec.json.encode({"untitled": msgspec.json.decode(data)["untitled"]})


def _bare(node: Node, prepared: Prepared | None) -> Turn:
    turn = Turn.of(node._replace(links=()))
    if prepared is None:
        return turn
    node = turn.node._replace(vector=prepared.vector, index=prepared.entry)
    turn = Turn(node, turn.notes).noting(analysis=prepared.analysis)
    # The message before may have been erased since this one was analysed.
    return turn if turn.notes.after else turn.alone()


def replacement(view: View, nodes: Mapping[str, Node], model: str) -> Change:
    """The change that turns the stored graph into exactly these nodes."""
    put, delete = dict(nodes), []
    for label in schema.LABELS:
        for stored in view.scan(label):
            if stored.id not in nodes:
                delete.append(stored.id)
            elif stored == nodes[stored.id]:
                del put[stored.id]
    return Change(advance(view.head, model, drop_caches=True), list(put.values()), delete)
