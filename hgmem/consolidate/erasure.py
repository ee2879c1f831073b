"""Taking messages out, with all that came of them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

import msgspec

from hgmem.consolidate import corrections, log, message_keys, tombstones
from hgmem.consolidate.draft import Draft
from hgmem.consolidate.erased_names import Names, telling_words
from hgmem.consolidate.reviser import Reviser
from hgmem.consolidate.selection import Found
from hgmem.consolidate.speakers import OWNER
from hgmem.consolidate.turns import Turn
from hgmem.graph import Node
from hgmem.text.unicode import fold


def erase(reviser: Reviser, found: Found) -> None:
    """Erase for good: tombstones keep all of it from being ingested again."""
    draft, words = reviser.draft, defaultdict[str, set[str]](set)
    for turn in found.turns:
        words[turn.node.props["conversation"]] |= telling_words(turn.node.props["text"])
    homes = draft.get(log.conversation_id(draft, key) for key in words)
    untitled = {node.id: node for node in (*found.titled, *echoing(draft, words))}
    stones = tombstones.of_messages(draft, found.turns)
    stones += [tombstones.of_title(draft.user_id, node, any_title=True) for node in untitled.values()]

    take_out(reviser, found.turns, untitled)
    if found.names and found.corrected:
        turns = map(Turn.of, draft.get(turn.id for turn in found.corrected).values())
        reviser.revise(changed=[_without_entered(turn, found.names) for turn in turns])
    emptied = homes.keys() - draft.get(homes).keys() - untitled.keys()
    stones += [tombstones.of_title(draft.user_id, homes[id_]) for id_ in emptied if "title" in homes[id_].props]
    stones += [tombstones.of_conversation_id(draft.user_id, node.props["source_id"]) for node in found.named]
    for node in draft.get(node.id for node in found.named).values():
        _rename(reviser, node)
    draft.get(stone.id for stone in stones)
    for stone in stones:
        draft.put(stone)
    corrections.set_owners(reviser, _owners_left(reviser, found))


def take_out(reviser: Reviser, turns: Sequence[Turn], untitled: Iterable[str]) -> None:
    """Remove messages with their feedback and whatever replies borrowed from them, and some conversations' titles."""
    draft, gone = reviser.draft, {turn.id for turn in turns}
    draft.get(gone)
    corrections.drop_feedback(reviser, draft.holders("Feedback", gone))
    changed = {turn.id: turn.alone() for id_ in gone for turn in message_keys.borrowers(draft, id_)}
    for node in draft.get(untitled).values():
        log.untitle(draft, node)
    removed = [Turn.of(node) for node in draft.get(gone).values()]
    reviser.revise(removed=removed, changed=[turn for id_, turn in changed.items() if id_ not in gone])


def echoing(draft: Draft, words: Mapping[str, Collection[str]]) -> list[Node]:
    """Those of the conversations whose titles share a word with what is erased from them."""
    homes = draft.get(log.conversation_id(draft, key) for key in words).values()
    return [
        one for one in homes if not telling_words(one.props.get("title", "")).isdisjoint(words[one.props["source_id"]])
    ]


def _without_entered(turn: Turn, names: Names) -> Turn:
    """A correction that entered the name now only says that the claim was wrong."""
    marks, void = [], set[str]()
    for mark in turn.notes.marks:
        if names.occur_in(mark.value):
            void.add(mark.claim)
            marks.append(msgspec.structs.replace(mark, action="retracted", value="", polarity=""))
        elif mark.claim not in void or mark.value:  # a later pin was of the name, and not of what it had replaced
            void.discard(mark.claim)
            marks.append(mark)
    return turn.noting(marks=tuple(marks))


def _rename(reviser: Reviser, conversation: Node) -> None:
    """Move a conversation to its pseudonym. Its messages keep their ids, by which an ingest knows them."""
    draft = reviser.draft
    key = tombstones.pseudonym(draft.user_id, conversation.props["source_id"])
    episodes = draft.group(["Episode"], [conversation.id])
    turns = [Turn.of(node) for node in draft.holders("Message", [node.id for node in episodes])]
    reviser.revise(removed=turns)
    title, source = conversation.props.get("title", ""), conversation.props.get("source", "")
    log.describe(draft, draft.one(log.conversation_id(draft, key)), key, title, source)
    moved = [turn.node._replace(props={**turn.node.props, "conversation": key}, links=()) for turn in turns]
    reviser.revise(added=[Turn.of(node) for node in moved])


def _owners_left(reviser: Reviser, found: Found) -> list[str]:
    """The owner's names, but for those that were erased or whose last message was."""
    draft, owners = reviser.draft, reviser.ledger.owners
    spoke = {(turn.node.props["speaker"], *turn.node.others("SAID")) for turn in found.turns} if owners else set()
    left = draft.get(id_ for _, id_ in spoke)
    silenced = set(map(fold, found.owners))
    for speaker, id_ in spoke:
        if id_ in left:
            silenced |= {fold(speaker)} - set(map(fold, (left[id_].props["name"], *left[id_].props["aliases"])))
        elif id_ == draft.id("Entity", OWNER):
            return []
    return [name for name in owners if fold(name) not in silenced]
