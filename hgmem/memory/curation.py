"""Correcting what was remembered."""

from __future__ import annotations

from collections.abc import Sequence

from hgmem.consolidate import corrections, lookup
from hgmem.errors import InputError
from hgmem.memory.base import Base
from hgmem.pipeline import arguments
from hgmem.pipeline.arguments import When


class Curation(Base):
    def retract(self, item: str, user_id: str) -> None:
        """Say that a fact, preference or event, given by id, was never true. Its messages stay."""
        self._revise(user_id, corrections.mark, arguments.text(item, "item"), "retracted", arguments.now())

    def correct(
        self, item: str, user_id: str, *, value: str | None = None, polarity: str | None = None, on: When | None = None
    ) -> str:
        """Put right a fact's value, a preference's target or polarity, or an event's text (`value`) or date (`on`).

        Returns the id of the new item, whose `correction` is `entered`.
        """
        if value is None and polarity is None and on is None:
            raise InputError("Give the right `value`, a preference's right `polarity`, or an event's right date `on`.")
        first, last = arguments.time(on), arguments.through(on)
        change = (arguments.name(value, "value") or "").strip(), polarity or "", first and last and (first, last)
        return self._revise(
            user_id, corrections.mark, arguments.text(item, "item"), "corrected", arguments.now(), *change
        )

    def pin(self, item: str, user_id: str, *, pinned: bool = True) -> None:
        """Keep an item from fading. With `pinned=False`, undo a pin or a retraction."""
        action = "pinned" if arguments.flag(pinned, "pinned") else "released"
        self._revise(user_id, corrections.mark, arguments.text(item, "item"), action, arguments.now())

    def merge(self, entity: str, into: str, user_id: str) -> None:
        """Say that two entities, each given by name, alias or id, are one. It keeps the name of `into`."""
        names = arguments.text(entity, "entity"), arguments.text(into, "into")
        ids = self._read(user_id, lambda view: [lookup.find_entity(view, name).id for name in names])
        self._revise(user_id, corrections.merge, *ids, arguments.now())

    def unmerge(self, entity: str, user_id: str) -> None:
        """Undo a merge, given the name that was merged. The name or id of the result undoes all merges into it."""
        name = arguments.text(entity, "entity")
        self._revise(user_id, corrections.unmerge, self._entity_id(name, user_id), name)

    def set_kind(self, entity: str, kind: str | None, user_id: str) -> None:
        """Say what an entity is, such as a `product` rather than a `person`. None leaves it to its mentions again."""
        id_ = self._entity_id(arguments.text(entity, "entity"), user_id)
        self._revise(user_id, corrections.set_kind, id_, arguments.name(kind, "kind"))

    def set_owner(self, speaker: str | Sequence[str], user_id: str) -> None:
        """Say which speaker is the owner, or list their names in different chats. It replaces any named before."""
        self._revise(user_id, corrections.choose_owners, list(arguments.texts(speaker, "speaker")))

    def _entity_id(self, name: str, user_id: str) -> str:
        return self._read(user_id, lambda view: lookup.find_entity(view, name).id)
