"""Choosing messages to forget, and taking them out with all that came of them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from datetime import datetime

from hgmem.consolidate import corrections, log, lookup
from hgmem.consolidate.draft import Draft
from hgmem.consolidate.phrasing import gist
from hgmem.consolidate.reviser import Reviser
from hgmem.consolidate.turns import Turn
from hgmem.errors import InputError
from hgmem.graph import Node, View, label_of, node_id

_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7af]")  # scripts in which a name has no space round it


def tombstone(keeper: str, id_: str) -> Node:
    """The mark that a user keeps of an erased message, or that their shadow keeps of such a mark."""
    return Node(node_id("Forgotten", keeper, id_), "Forgotten", {})


def names_of(view: View, entity: str) -> tuple[set[str], re.Pattern[str]]:
    """The entities that a name or id means, and a pattern for every name that they go by."""
    nodes = lookup.find_entities(view, entity)
    names = {name for node in nodes for name in (node.props["name"], *node.props["aliases"])}
    # "My friend" may be anybody. Where it does mean this one, the message is linked to them.
    names = {name for name in names if not name.startswith("my ")} | {entity.strip()}
    edge = "" if _UNSPACED.search(entity) else r"[^\W_]"
    choices = "|".join(r"\s+".join(map(re.escape, name.split())) for name in sorted(names) if name.strip())
    pattern = rf"(?<!{edge})(?:{choices})(?:e?s)?(?!{edge})" if edge else choices
    return {node.id for node in nodes}, re.compile(pattern, re.IGNORECASE)


def select(
    view: View,
    user_id: str,
    message: str | None,
    conversation: str | None,
    entity: tuple[set[str], re.Pattern[str]] | None,
    before: datetime | None,
) -> list[Node]:
    """The messages that meet every condition given, in order."""
    candidates: Iterable[Node]
    if message is not None and label_of(message) == "Message" and (found := view.get([message])):
        candidates, message = found.values(), None
    elif conversation is not None:
        episodes = view.group(["Episode"], [conversation, node_id("Conversation", user_id, conversation)])
        candidates, conversation = view.holders("Message", [node.id for node in episodes]), None
    else:
        candidates = view.scan("Message")

    def chosen(node: Node) -> bool:
        props = node.props
        return (
            message in (None, props["source_id"])
            and conversation in (None, props["conversation"])
            and (before is None or ("at" in props and props["at"] < before))
            and (entity is None or _concerns(node, *entity))
        )

    nodes = sorted(filter(chosen, candidates), key=lambda node: (node.props["conversation"], node.props["position"]))
    if message is not None and len(homes := {node.props["conversation"] for node in nodes}) > 1:
        raise InputError(
            f"Message id {message!r} occurs in {len(homes)} conversations. "
            "Name the conversation too, or give the id of a search hit."
        )
    return nodes


def _concerns(node: Node, ids: set[str], pattern: re.Pattern[str]) -> bool:
    # By its words too: assistants' replies and other languages are not parsed for mentions.
    return any(link.other in ids for link in node.links) or bool(pattern.search(node.props["text"]))


def erase(reviser: Reviser, nodes: Sequence[Node], names: re.Pattern[str] | None) -> None:
    draft, gone = reviser.draft, {node.id for node in nodes}
    draft.get(gone)
    corrections.drop_feedback(reviser, draft.holders("Feedback", gone))
    removed = [Turn.of(node) for node in draft.get(gone).values()]
    changed = {turn.id: turn.alone() for turn in _followers(draft, removed) if turn.id not in gone}
    for first in _untitle(draft, removed, names):
        if first.id not in gone:
            changed.setdefault(first.id, first)
    for turn in removed:
        draft.put(tombstone(draft.user_id, turn.id))
    reviser.revise(removed=removed, changed=list(changed.values()))
    if names:
        corrections.set_owners(reviser, [name for name in reviser.ledger.owners if not names.search(name)])
    reviser.settle(always=True)


def _followers(draft: Draft, removed: list[Turn]) -> list[Turn]:
    """The messages that were analysed in the light of a removed one."""
    gone = {turn.id for turn in removed}
    homes = {log.conversation_id(draft, turn.node.props["conversation"]) for turn in removed}
    members = draft.holders("Message", [node.id for node in draft.group(["Episode"], homes)])
    return [turn for turn in map(Turn.of, members) if turn.notes.after in gone]


def _untitle(draft: Draft, removed: list[Turn], names: re.Pattern[str] | None) -> list[Turn]:
    """Drop titles that echo the erased words. Returns those conversations' first messages, to retitle episodes."""
    words: dict[str, set[str]] = {}
    for turn in removed:
        words.setdefault(turn.node.props["conversation"], set()).update(gist(turn.node.props["text"]))
    homes = (
        draft.scan("Conversation") if names else draft.get(log.conversation_id(draft, id_) for id_ in words).values()
    )
    echoing = []
    for node in homes:
        title, erased = node.props.get("title", ""), words.get(node.props["source_id"], set())
        if (names and names.search(title)) or any(len(word) > 2 and word in erased for word in gist(title)):
            log.untitle(draft, node)
            echoing.append(node.id)
    members = draft.holders("Message", [node.id for node in draft.group(["Episode"], echoing)])
    return [Turn.of(node) for node in members if node.props["position"] == 0]
