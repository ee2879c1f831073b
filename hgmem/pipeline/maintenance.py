"""Jobs on a whole memory: forgetting and rebuilding."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from datetime import datetime

from hgmem.consolidate import erasure, rebuilding
from hgmem.consolidate.draft import Draft, advance
from hgmem.consolidate.reviser import Reviser
from hgmem.consolidate.turns import Prepared, Turn
from hgmem.graph import Change, Node, View, label_of, shadow_of
from hgmem.models import embedders
from hgmem.pipeline.engine import Engine
from hgmem.pipeline.ingest import BATCH_MESSAGES
from hgmem.pipeline.models import Models, Pair, embedder_named
from hgmem.records import Message
from hgmem.results import Erasure


def _messages(nodes: list[Node]) -> list[Message]:
    return [Turn.of(node).message for node in nodes]


def forget(
    engine: Engine,
    user_id: str,
    message: str | None,
    conversation: str | None,
    entity: str | None,
    before: datetime | None,
    *,
    dry_run: bool,
) -> Erasure:
    outcome = [Erasure([], {})]

    def work(view: View) -> Change | None:
        names = erasure.names_of(view, entity) if entity else None
        nodes = erasure.select(view, user_id, message, conversation, names, before)
        if not nodes and not (names and view.head.revision):
            return None
        reviser = Reviser(Draft(user_id, view), engine.summariser)
        erasure.erase(reviser, nodes, names[1] if names else None)
        change = reviser.draft.change(view.head.model, drop_caches=True)
        if change:
            put = {node.id for node in change.put}
            removed = Counter(map(label_of, change.delete)) - Counter(map(label_of, put - view.known(put)))
            outcome.append(Erasure(_messages(nodes), dict(removed.most_common())))
        return change

    if dry_run:
        engine.store.read(user_id, work)
    else:
        engine.store.write(user_id, work)
        engine.wipe()  # even if nothing matched: an earlier run may have been cut off between the two steps
    return outcome[-1]


def forget_user(engine: Engine, user_id: str, *, dry_run: bool) -> Erasure:
    def listing(view: View) -> tuple[list[Node], list[str], dict[str, int]]:
        nodes = erasure.select(view, user_id, None, None, None, None)
        return nodes, [node.id for node in view.scan("Forgotten")], view.counts()

    nodes, stones, counts = engine.store.read(user_id, listing)
    if not dry_run:
        stones += [erasure.tombstone(user_id, node.id).id for node in nodes]
        shadow = shadow_of(user_id)

        def keep(view: View) -> Change:
            draft = Draft(shadow, view)
            kept = [Node(draft.id("User"), "User", {}), *(erasure.tombstone(shadow, id_) for id_ in stones)]
            return Change(advance(view.head, ""), kept)

        if stones:  # first, so that a crash in between cannot lose them
            engine.store.write(shadow, keep)
        engine.store.drop(user_id)
        engine.wipe()
    counts.pop("Forgotten", None)
    return Erasure(_messages(nodes), counts)


def rebuild(engine: Engine, user_id: str, progress: Callable[[int], None] | None) -> None:
    """The models run with the store unlocked, and the new graph then replaces the old in one commit."""
    recorded = engine.store.read(user_id, lambda view: view.head.model)
    models = Models(engine.extractor, engine.embedder or embedder_named(recorded or embedders.DEFAULT))
    prepared: dict[str, Prepared] = {}

    def unprepared(view: View) -> dict[str, Pair]:
        turns = {turn.id: (turn.message, turn.notes.after) for turn in map(Turn.of, view.scan("Message"))}
        return {
            id_: (message, turns[after][0] if after in turns else None)
            for id_, (message, after) in turns.items()
            if id_ not in prepared
        }

    def prepare(pairs: dict[str, Pair]) -> None:
        ids = list(pairs)
        for at in range(0, len(ids), 5 * BATCH_MESSAGES):
            batch, results = ids[at : at + 5 * BATCH_MESSAGES], []
            for chunk in engine.workers.start(models, [pairs[id_] for id_ in batch]):
                results += chunk
                if progress:
                    progress(len(chunk))
            prepared.update(zip(batch, results, strict=True))

    def work(view: View) -> Change | None:
        if not view.head.revision:
            return None
        prepare(unprepared(view))  # whatever arrived meanwhile
        nodes = rebuilding.derive(user_id, view, prepared, engine.summariser)
        return rebuilding.replacement(view, nodes, models.embedder.name)

    prepare(engine.store.read(user_id, unprepared))
    engine.store.write(user_id, work)
