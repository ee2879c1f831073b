"""Erasing, rebuilding, verifying and moving a memory."""

from __future__ import annotations

from typing import TYPE_CHECKING

from hgmem.errors import InputError
from hgmem.memory.base import Base, Path, Progress
from hgmem.pipeline import arguments, exporting, integrity, maintenance, transfer
from hgmem.pipeline.arguments import When
from hgmem.results import Erasure

if TYPE_CHECKING:
    from hgmem.memory import Memory


class Maintenance(Base):
    def forget(
        self,
        user_id: str,
        *,
        message: str | None = None,
        conversation: str | None = None,
        entity: str | None = None,
        before: When | None = None,
        everything: bool = False,
        dry_run: bool = False,
    ) -> Erasure:
        """Erase the messages that meet all of the conditions given, and all that was derived from them.

        `message` is a hit's id or a source id. `entity` takes whatever mentions, or was said by, that name.
        """
        conditions = (
            arguments.name(message, "message"),
            arguments.name(conversation, "conversation"),
            arguments.name(entity, "entity"),
            arguments.time(before),
        )
        if everything == any(conditions):
            raise InputError("Say what to forget: a message, conversation, entity or before date, or else everything.")
        if everything:
            return maintenance.forget_user(self._engine, arguments.user(user_id), dry_run=dry_run)
        return maintenance.forget(self._engine, arguments.user(user_id), *conditions, dry_run=dry_run)

    def rebuild(self, user_id: str | None = None, *, progress: Progress | None = None) -> None:
        """Derive everything again from the stored messages, with this Memory's models, for one user or all."""
        for name in self._users(user_id):
            maintenance.rebuild(self._engine, name, progress)

    def check(self, user_id: str | None = None) -> list[str]:
        """Verify the invariants of one user or all. Returns the faults found."""
        return [
            f"{name}: {fault}" for name in self._users(user_id) for fault in integrity.check(self._engine.store, name)
        ]

    def copy(self, target: Memory, user_id: str | None = None, *, replace: bool = False) -> dict[str, int]:
        """Copy one user or all to another store, running no model. Returns each user's number of messages."""
        self._users(user_id)
        return transfer.load(target._engine, transfer.snapshots(self._engine.store, user_id), replace=replace)

    def export(self, path: Path, user_id: str | None = None, *, format: str | None = None) -> None:
        """Write a file in one of these formats, by default the one that a .graphml or .html name implies, else `jsonl`.

        `jsonl` is a complete backup of one user or all. The others are of one user: `graphml` for Gephi, `html` for
        the explorer, `chat` for fine-tuning a language model, and `pairs` for training an embedding model.
        """
        exporting.export(self._engine.store, path, user_id, self._users(user_id), format)

    def import_(self, path: Path, *, replace: bool = False) -> dict[str, int]:
        """Load a `jsonl` export. Returns each user's number of messages."""
        return transfer.load(self._engine, transfer.read(path), replace=replace)
