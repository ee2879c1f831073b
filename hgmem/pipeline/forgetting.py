"""Erasing messages or whole users, and then wiping their words from the caches and the files."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from hgmem import schema
from hgmem.consolidate import erasure, rebuilding, tombstones
from hgmem.consolidate.draft import Draft, advance
from hgmem.consolidate.reviser import ledger_of
from hgmem.consolidate.selection import Selection
from hgmem.errors import StoreError
from hgmem.graph import Change, Head, Node, View, is_shadow, label_of, node_id, shadow_of
from hgmem.pipeline.engine import Engine
from hgmem.results import Erasure

_BATCH = 5000
_NOTHING = Erasure([], {})


def forget(engine: Engine, user_id: str, selection: Selection, *, dry_run: bool) -> Erasure:
    """Erase what is selected in one commit, with no model. Where nothing is, no lock is taken."""
    head, found = engine.store.read(user_id, lambda view: (view.head, selection.find(view, user_id)))
    outcome = [_NOTHING]

    def work(view: View) -> Change | None:
        reviser = engine.reviser(user_id, view)
        current = found if view.head == head else selection.find(view, user_id)
        if current:
            erasure.erase(reviser, current)
        change = reviser.draft.change(view.head.model)
        outcome.append(Erasure([turn.message for turn in current.turns], _removed(view, change), current.edited))
        return change and unscrubbed(change)

    if found:
        (engine.store.read if dry_run else engine.store.write)(user_id, work)
    return outcome[-1]


def _removed(view: View, change: Change | None) -> dict[str, int]:
    if change is None:
        return {}
    put = {node.id for node in change.put}
    return _public(Counter(map(label_of, change.delete)) - Counter(map(label_of, put - view.known(put))))


def _public(counts: Counter[str]) -> dict[str, int]:
    return {label: count for label, count in counts.most_common() if not schema.LABELS[label].get("private")}


def forget_user(engine: Engine, user_id: str, *, dry_run: bool) -> Erasure:
    def listing(view: View) -> tuple[Erasure, list[Node]]:
        draft = Draft(user_id, view)
        turns = Selection().find(view, user_id).turns
        stones = [*view.scan("Forgotten"), *tombstones.of_messages(draft, turns)]
        stones += [tombstones.of_title(user_id, node) for node in view.scan("Conversation") if "title" in node.props]
        return Erasure([turn.message for turn in turns], _public(Counter(view.counts()))), stones

    def keep(stones: list[Node], view: View) -> Change:
        kept = [Node(node_id("User", shadow), "User", {}), *(tombstones.in_shadow(user_id, stone) for stone in stones)]
        return unscrubbed(rebuilding.putting(kept, view))

    shadow = shadow_of(user_id)
    outcome, stones = engine.store.read(user_id, listing)
    if not dry_run:
        for at in range(0, len(stones), _BATCH):  # first, so that a crash in between cannot lose them
            engine.store.write(shadow, partial(keep, stones[at : at + _BATCH]))
        engine.indexes.scrub(user_id)  # a later scrub could not tell whose it was
        engine.store.drop(user_id)
        engine.indexes.scrub(user_id)  # a search may have got in between
    return outcome


def unscrubbed(change: Change) -> Change:
    """An erasure, noted in the head so that a wipe that is put off or cut off is not forgotten."""
    return replace(change, head=replace(change.head, unscrubbed=change.head.revision))


def scrub(engine: Engine) -> dict[str, int]:
    """Erase what has expired, and wipe all that was ever erased. Returns how many messages each user lost."""
    users, expired, lost = engine.store.users(), Selection(expired_by=datetime.now(UTC)), {}
    for user_id in users:
        if not is_shadow(user_id) and engine.store.read(user_id, partial(_expiring, user_id)):
            lost[user_id] = len(forget(engine, user_id, expired, dry_run=False).messages)
    pending = _pending(engine, users)
    with engine.indexes.saved_again(pending):
        _wipe(engine, pending)
    return {user_id: count for user_id, count in lost.items() if count}


def _expiring(user_id: str, view: View) -> int:
    return ledger_of(Draft(user_id, view)).expiring


def finish(engine: Engine, user_ids: Iterable[str]) -> None:
    """Wipe, if anything of these users' has been erased and not yet wiped."""
    if pending := _pending(engine, user_ids):
        _wipe(engine, pending)


def _pending(engine: Engine, user_ids: Iterable[str]) -> dict[str, int]:
    marks = ((user_id, engine.store.read(user_id, lambda view: view.head.unscrubbed)) for user_id in user_ids)
    return {user_id: revision for user_id, revision in marks if revision}


def _wipe(engine: Engine, pending: dict[str, int]) -> None:
    try:
        for user_id in pending:
            engine.store.write(user_id, _new_epoch)  # other processes drop their caches too
            engine.indexes.scrub(user_id)
        engine.wipe()
        for user_id, revision in pending.items():
            engine.store.write(user_id, partial(_wiped, revision))
    except StoreError as error:
        if "hgmem scrub" in str(error):
            raise
        raise StoreError(
            f"The memories are erased, but old bytes may remain: {error.__cause__ or error}. "
            "Check the store and its disk's free space, then run `hgmem scrub`."
        ) from error


def _new_epoch(view: View) -> Change | None:
    return Change(advance(view.head, view.head.model, drop_caches=True)) if view.head != Head() else None


def _wiped(revision: int, view: View) -> Change | None:
    if view.head.unscrubbed != revision:  # more has been erased since
        return None
    return Change(replace(advance(view.head, view.head.model), unscrubbed=0))
