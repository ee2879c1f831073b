"""The keys under which a message is filed, so that finding it never takes a scan of the log."""

from __future__ import annotations

from collections.abc import Iterable

from hgmem.consolidate.draft import Draft
from hgmem.consolidate.turns import Turn
from hgmem.graph import Node

_ALL = 2**31 - 1


def source_key(draft: Draft, source_id: str) -> str:
    return draft.key("source", source_id)


def filed(draft: Draft, turn: Turn) -> Turn:
    """The turn in the group of its source id and, if it borrowed words, on the shelf of the message that lent them."""
    shelf = draft.key("after", turn.notes.after) if turn.notes.after and _borrows(turn) else ""
    return Turn(turn.node._replace(group=source_key(draft, turn.node.props["source_id"]), shelf=shelf), turn.notes)


def by_source(draft: Draft, source_ids: Iterable[str]) -> list[Node]:
    """The messages with any of these source ids, in whichever conversation."""
    return draft.group(["Message"], [source_key(draft, id_) for id_ in source_ids])


def borrowers(draft: Draft, message_id: str) -> list[Turn]:
    """The messages whose analyses hold words from this one."""
    return [Turn.of(node) for node in draft.shelf(["Message"], draft.key("after", message_id), _ALL)]


def _borrows(turn: Turn) -> bool:
    """Whether `Turn.alone` would take anything away."""
    analysis, text = turn.notes.analysis, turn.node.props["text"].casefold()
    return (
        bool(turn.notes.staged)
        or any(claim.from_previous for claim in analysis.claims)
        or any(mark.anchor and mark.anchor.from_previous for mark in turn.notes.marks)
        or any(mention.text.casefold() not in text for mention in analysis.mentions)
    )
