"""Erasing, rebuilding, verifying and moving a memory."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from hgmem.consolidate.draft import Draft
from hgmem.consolidate.reviser import ledger_of
from hgmem.consolidate.selection import Selection
from hgmem.errors import InputError
from hgmem.filters import Where
from hgmem.graph import shadow_of
from hgmem.memory.base import Base, Path, Progress
from hgmem.pipeline import arguments, exporting, forgetting, integrity, rebuild, transfer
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
        where: Mapping[str, Any] | None = None,
        everything: bool = False,
        dry_run: bool = False,
        scrub: bool = True,
    ) -> Erasure:
        """Erase the messages that meet all of the conditions given, and all that was derived from them.

        `message` is a source id or a hit's id; that of a fact, preference or event means the messages behind it.
        `entity` takes whatever mentions, or was said by, that name. With `scrub=False` the erased words stay in the
        store's unused bytes until `scrub`.
        """
        user_id, dry_run = arguments.user(user_id), arguments.flag(dry_run, "dry_run")
        everything, scrub = arguments.flag(everything, "everything"), arguments.flag(scrub, "scrub")
        selection = Selection(
            arguments.name(message, "message"),
            arguments.name(conversation, "conversation"),
            arguments.name(entity, "entity"),
            arguments.time(before),
            Where.parse(where),
        )
        if where is not None and selection.where is None:
            raise InputError("where is empty. Give a condition, or leave it out.")
        if everything != (selection == Selection()):
            raise InputError(
                "Say what to forget: a message, conversation, entity, before date or where filter, or else everything."
            )
        if everything:
            erasure = forgetting.forget_user(self._engine, user_id, dry_run=dry_run)
        else:
            erasure = forgetting.forget(self._engine, user_id, selection, dry_run=dry_run)
        if scrub and not dry_run:  # even if nothing matched: an earlier call may have been cut off before its wipe
            forgetting.finish(self._engine, (user_id, shadow_of(user_id)))
        return erasure

    def scrub(self) -> dict[str, int]:
        """Erase expired messages, and wipe all erased words from the files. Returns each user's number expired."""
        return forgetting.scrub(self._engine)

    def rebuild(
        self,
        user_id: str | None = None,
        *,
        stage: str | None = None,
        overwrite: bool = False,
        progress: Progress | None = None,
    ) -> None:
        """Derive everything again from the stored messages, with this Memory's models, for one user or all.

        `stage` runs only one model (`extract` or `embed`), or none (`derive`). What an LLM found is kept unless
        `overwrite`, and so is what a custom extractor found if this Memory has none. A run that is cut off resumes.
        """
        if stage is not None and stage not in rebuild.STAGES:
            raise InputError(f"{repr(stage)[:60]} is not a stage. Choose from {', '.join(rebuild.STAGES)}.")
        overwrite = arguments.flag(overwrite, "overwrite")
        for name in self._users(user_id):
            rebuild.rebuild(self._engine, name, stage, overwrite=overwrite, progress=progress or (lambda _: None))

    def check(self, user_id: str | None = None) -> list[str]:
        """Verify the invariants of one user or all. Returns the faults found."""
        return [
            f"{name}: {fault}" for name in self._users(user_id) for fault in integrity.check(self._engine.store, name)
        ]

    def copy(self, target: Memory, user_id: str | None = None, *, replace: bool = False) -> dict[str, int]:
        """Copy one user or all to another store, running no model. Returns each user's number of messages."""
        if not isinstance(target, Base):
            raise InputError("target must be an open Memory, as in memory.copy(Memory('other.hgmem')).")
        self._users(user_id)
        return transfer.copy(self._engine.store, target._engine, user_id, replace=arguments.flag(replace, "replace"))

    def export(self, path: Path, user_id: str | None = None, *, format: str | None = None) -> None:
        """Write a file in one of these formats, by default the one that a .graphml or .html name implies, else `jsonl`.

        `jsonl` is a complete backup of one user or all. The others are of one user: `graphml` for Gephi, `html` for
        the explorer, `chat` for fine-tuning a language model, and `pairs` for training an embedding model.
        """
        exporting.export(self._engine.store, arguments.path(path), user_id, self._users(user_id), format)

    def import_(self, path: Path, *, replace: bool = False) -> dict[str, int]:
        """Load a `jsonl` export. Returns each user's number of messages."""
        return transfer.import_(self._engine, arguments.path(path), replace=arguments.flag(replace, "replace"))

    def _extractors(self, user_id: str) -> dict[str, int]:
        """How many of the user's messages each extractor read. Those of format 1 are under ""."""
        return self._read(user_id, lambda view: ledger_of(Draft(user_id, view)).extractors)
