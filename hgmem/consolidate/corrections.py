"""What a user tells the memory about itself: corrections, merges, the owner's name and feedback."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from hgmem.consolidate.draft import properties
from hgmem.consolidate.items import statements_in
from hgmem.consolidate.reviser import Merge, Reviser
from hgmem.consolidate.turns import Mark, Turn
from hgmem.errors import InputError
from hgmem.graph import Link, Node


def mark(reviser: Reviser, item_id: str, action: str, at: datetime, value: str = "", polarity: str = "") -> str:
    """Note a correction on every statement of an item. Returns the id of the item that results."""
    draft = reviser.draft
    item = draft.one(item_id)
    if item is None or item.label not in ("Fact", "Preference"):
        raise InputError(
            f"{item_id!r} is not a fact or preference of this user. Take the id from a profile or a search."
        )
    if item.props.get("correction") == "corrected":
        raise InputError(f"{item_id} has been corrected already. Use the id of the item that replaced it.")
    if polarity and (item.label != "Preference" or polarity not in ("like", "dislike")):
        raise InputError("Only a preference has a polarity, and it is 'like' or 'dislike'.")
    claims = {(said.message, said.fingerprint) for said in statements_in(item.data)}
    turns = []
    for turn in map(Turn.of, draft.get({message for message, _ in claims}).values()):
        marks = [Mark(claim, action, at, value, polarity) for message, claim in sorted(claims) if message == turn.id]
        turns.append(turn.noting(marks=(*turn.notes.marks, *marks)))
    reviser.revise(changed=turns)
    reviser.settle(always=True)
    return min(
        node.id
        for node in draft.holders(item.label, [turns[0].id])
        for said in statements_in(node.data)
        if (said.message, said.fingerprint) in claims and said.correction != "corrected"
    )


def merge(reviser: Reviser, entity_id: str, into_id: str, at: datetime) -> None:
    if entity_id == into_id:
        raise InputError("Those are one entity already.")
    merges = {
        id_: Merge(into_id, old.at) if old.into == entity_id else old for id_, old in reviser.ledger.merges.items()
    }
    reviser.ledger.merges = merges | {entity_id: Merge(into_id, at)}
    reviser.revise()
    reviser.settle(always=True)


def set_owners(reviser: Reviser, names: Sequence[str]) -> None:
    """Say which speakers are the owner. There may be several, since each export has its own spelling."""
    owners = tuple({name.casefold(): name for name in names}.values())
    if [name.casefold() for name in owners] != [name.casefold() for name in reviser.ledger.owners]:
        reviser.ledger.owners = owners
        reviser.revise()
        reviser.settle(always=True)


def choose_owners(reviser: Reviser, names: Sequence[str]) -> None:
    """As `set_owners`, but only for names that speak, or as the name of an assistant's nameless user."""
    refs = [ref for ref, _ in reviser.ledger.refs if ref.kind == "speaker" and ref.role != "assistant"]
    speakers = {ref.speaker.casefold(): ref.speaker for ref in refs}
    for name in names:
        if name.casefold() not in speakers and (speakers.keys() != {"user"} or not name.strip()):
            raise InputError(f"Nobody called {name!r} speaks here. The speakers are {', '.join(speakers.values())}.")
    set_owners(reviser, names)


def add_feedback(reviser: Reviser, data: bytes, message_ids: Sequence[str], at: datetime) -> None:
    draft = reviser.draft
    useful = draft.get(message_ids)  # some may have been erased since the search
    if useful:
        links = tuple(Link("FOUND_USEFUL", id_) for id_ in sorted(useful))
        id_ = draft.id("Feedback", at.isoformat(), data.decode())
        draft.put(Node(id_, "Feedback", properties(at=at), links, data=data))
        _count_uses(reviser, Counter(list(useful)))


def reset_feedback(reviser: Reviser) -> None:
    drop_feedback(reviser, reviser.draft.scan("Feedback"))


def drop_feedback(reviser: Reviser, nodes: Sequence[Node]) -> None:
    uses: Counter[str] = Counter()
    for node in nodes:
        uses.subtract(node.others("FOUND_USEFUL"))
        reviser.draft.delete(node.id)
    if uses:
        _count_uses(reviser, uses)


def _count_uses(reviser: Reviser, uses: Counter[str]) -> None:
    turns = map(Turn.of, reviser.draft.get(uses).values())
    reviser.revise(changed=[turn.noting(uses=turn.notes.uses + uses[turn.id]) for turn in turns])
