"""Choosing what to erase."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from hgmem import filters, schema
from hgmem.consolidate import log, lookup, message_keys, tombstones
from hgmem.consolidate.draft import Draft
from hgmem.consolidate.erased_names import Names
from hgmem.consolidate.reviser import ledger_of
from hgmem.consolidate.turns import Turn
from hgmem.errors import InputError
from hgmem.graph import Node, View, label_of

_INSTEAD = {"Entity": "`entity`", "Conversation": "`conversation`"}


@dataclass
class Found:
    """The messages to erase and, for an entity, wherever else its name stands."""

    turns: list[Turn]
    names: Names | None = None
    corrected: list[Turn] = field(default_factory=list)
    """Other messages, with a correction that entered the name."""
    titled: list[Node] = field(default_factory=list)
    named: list[Node] = field(default_factory=list)
    """The conversations that have it in their title, and those that have it in their id."""
    owners: list[str] = field(default_factory=list)

    @property
    def edited(self) -> int:
        return len(self.corrected) + len(self.titled) + len(self.named) + len(self.owners)

    def __bool__(self) -> bool:
        return bool(self.turns or self.edited)


@dataclass(frozen=True)
class Selection:
    """Conditions that a message must all meet."""

    message: str | None = None
    conversation: str | None = None
    entity: str | None = None
    before: datetime | None = None
    where: filters.Where | None = None
    expired_by: datetime | None = None

    def find(self, view: View, user_id: str) -> Found:
        draft = Draft(user_id, view)
        nodes = filter(self._admits, self._candidates(view, draft))
        if self.entity is None:
            found = Found(list(map(Turn.of, nodes)))
        else:
            found = _concerning(view, draft, self.entity, map(Turn.of, nodes))
        found.turns.sort(key=lambda turn: (turn.node.props["conversation"], turn.notes.order))
        return found

    def _admits(self, node: Node) -> bool:
        props = node.props
        return (
            (self.before is None or ("at" in props and props["at"] < self.before))
            and (self.where is None or self.where.matches(props))
            and (self.expired_by is None or filters.expired(props, self.expired_by))
        )

    def _candidates(self, view: View, draft: Draft) -> Iterable[Node]:
        homes = None
        if (given := self.conversation) is not None:
            keys = given, tombstones.pseudonym(draft.user_id, given)
            homes = {given, *(log.conversation_id(draft, key) for key in keys)}
        if self.message is not None:
            return _by_id(draft, self.message, homes)
        if homes is None:
            return view.scan("Message")
        return view.holders("Message", [node.id for node in view.group(["Episode"], homes)])


def _by_id(draft: Draft, id_: str, homes: set[str] | None) -> list[Node]:
    """The messages that an id means: a message's own, an item's, or one from the source."""

    def at_home(nodes: Iterable[Node]) -> list[Node]:
        return [one for one in nodes if homes is None or log.conversation_id(draft, one.props["conversation"]) in homes]

    node = draft.one(id_) if label_of(id_) else None
    if node is None:
        nodes = at_home(message_keys.by_source(draft, [id_]))
        if len(conversations := {one.props["conversation"] for one in nodes}) > 1:
            raise InputError(
                f"Message id {id_!r} occurs in {len(conversations)} conversations. "
                "Name the conversation too, or give the id of a search hit."
            )
        return nodes
    if node.label not in ("Message", *schema.ITEMS):
        remedy = f"Give it as {_INSTEAD[node.label]}" if node.label in _INSTEAD else "Forget one of its sources"
        raise InputError(f"{id_} is not a message, fact, preference or event, but of the {node.label} layer. {remedy}.")
    meant = [node] if node.label == "Message" else draft.get(node.others("EVIDENCE")).values()
    # An export that words a message differently has stored it once more.
    places = set(map(_place, meant))
    return at_home(one for one in message_keys.by_source(draft, {id_ for id_, *_ in places}) if _place(one) in places)


def _place(node: Node) -> tuple[str, str, datetime | None]:
    return node.props["source_id"], node.props["conversation"], node.props.get("at")


def _concerning(view: View, draft: Draft, entity: str, turns: Iterable[Turn]) -> Found:
    entities = lookup.find_entities(view, entity)
    ids = {node.id for node in entities}
    # "My friend" may be anybody. Where it does mean this one, the message is linked to them.
    known = [name for node in entities for name in (node.props["name"], *node.props["aliases"])]
    names, asked = Names([entity, *(name for name in known if not name.startswith("my "))]), Names([entity])
    found = Found([], names)
    for turn in turns:
        props = turn.node.props
        # By its words too: assistants' replies and other languages are not parsed for mentions.
        linked = any(link.other in ids for link in turn.node.links)
        if linked or names.occur_in(props["text"]) or asked.occur_in(props["speaker"]):
            found.turns.append(turn)
        elif any(names.occur_in(mark.value) for mark in turn.notes.marks):
            found.corrected.append(turn)
    somebody = any(node.props["kind"] in ("person", "pet") for node in entities)
    for node in view.scan("Conversation"):
        key, titled = node.props["source_id"], names.occur_in(node.props.get("title", ""))
        # Meta makes an id of the title, in its own spelling. A caller's id is given up only for somebody's name.
        if node.props.get("source") == "meta":
            named = titled or names.occur_in_id(key.removeprefix("meta-"), run_together=True)
        else:
            named = somebody and names.occur_in_id(key, run_together=False)
        found.titled += [node] * titled
        found.named += [node] * (named and not tombstones.is_pseudonym(key))
    found.owners = [name for name in ledger_of(draft).owners if names.occur_in(name)]
    return found
