"""Correcting what was remembered."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from hgmem.consolidate import corrections, lookup
from hgmem.errors import InputError
from hgmem.memory.base import Base
from hgmem.pipeline import arguments

if TYPE_CHECKING:
    pass


class Curation(Base):
    def retract(self, item: str, user_id: str) -> None:
        """Say that a fact or preference, given by id, was never true. Its messages stay."""
        self._revise(user_id, corrections.mark, arguments.text(item, "item"), "retracted", arguments.now())

    def correct(self, item: str, user_id: str, *, value: str | None = None, polarity: str | None = None) -> str:
        """Put right a fact's value, or a preference's target or polarity. Returns the id of the new item."""
        if value is None and polarity is None:
            raise InputError("Give the right `value`, or for a preference the right `polarity`.")
        change = (arguments.name(value, "value") or "").strip(), polarity or ""
        return self._revise(
            user_id, corrections.mark, arguments.text(item, "item"), "corrected", arguments.now(), *change
        )

    def pin(self, item: str, user_id: str, *, pinned: bool = True) -> None:
        """Keep a fact or preference from fading. With `pinned=False`, undo a pin or a retraction."""
        action = "pinned" if pinned else "released"
        self._revise(user_id, corrections.mark, arguments.text(item, "item"), action, arguments.now())

    def merge(self, entity: str, into: str, user_id: str) -> None:
        """Say that two entities, each given by name, alias or id, are one. It keeps the name of `into`."""
        names = arguments.text(entity, "entity"), arguments.text(into, "into")
        ids = self._read(user_id, lambda view: [lookup.find_entity(view, name).id for name in names])
        self._revise(user_id, corrections.merge, *ids, arguments.now())

    def set_owner(self, speaker: str | Sequence[str], user_id: str) -> None:
        """Say which speaker is the owner, or list their names in different chats. It replaces any named before."""
        names = [arguments.text(name, "speaker") for name in ([speaker] if isinstance(speaker, str) else speaker)]
        self._revise(user_id, corrections.choose_owners, names)
