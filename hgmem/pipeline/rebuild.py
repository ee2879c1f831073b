"""Rebuilding a memory from its messages: the models run in batches that outlast a kill, and then the layers follow."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import msgspec

from hgmem.consolidate import message_keys, rebuilding
from hgmem.consolidate.draft import Draft
from hgmem.consolidate.reviser import ledger_of
from hgmem.consolidate.turns import Prepared, Turn
from hgmem.graph import Change, View
from hgmem.models import embedders
from hgmem.pipeline import integrity, reanalysis, summarising
from hgmem.pipeline.engine import Engine
from hgmem.pipeline.models import BUILT_IN, LLM, NOTE, Models, Stored, choose_embedder, embedder_named, name_of
from hgmem.pipeline.reanalysis import Batch
from hgmem.stores.sqlite import scratch

STAGES = ("extract", "embed", "derive")

_decode_staged = msgspec.msgpack.Decoder(tuple[str, Prepared]).decode


@dataclass(frozen=True)
class _Job:
    models: Models
    stage: str | None
    overwrite: bool

    @property
    def name(self) -> str:
        """A run goes on from where one of the same name was cut off."""
        return f"{self.stage} {self.overwrite} {name_of(self.models.extractor)} {self.models.embedder.name}"

    def reads(self, turn: Turn) -> bool:
        """Whether to replace the stored analysis. One that this extractor could not make again is kept."""
        maker, own = turn.notes.analysis.extractor, name_of(self.models.extractor)
        if self.stage == "embed" or maker == NOTE:
            return False
        if self.overwrite or maker in ("", own) or maker.startswith(BUILT_IN):
            return True
        return not maker.startswith(LLM) and not own.startswith(BUILT_IN)

    def run(self, engine: Engine, batch: Batch) -> list[Prepared]:
        jobs = [
            (turn.message, Stored(turn.notes.analysis, previous, self.reads(turn), self.stage != "extract"))
            for turn, previous in batch
        ]
        return reanalysis.prepare(engine, self.models, jobs)

    def staged(self, turn: Turn) -> Prepared | None:
        name, prepared = _decode_staged(turn.notes.staged) if turn.notes.staged else ("", None)
        return prepared if name == self.name else None


def rebuild(
    engine: Engine, user_id: str, stage: str | None, *, overwrite: bool, progress: Callable[[int], None]
) -> None:
    recorded, count = engine.store.read(user_id, lambda view: (view.head.model, view.counts().get("Message", 0)))
    if stage == "derive":
        _derive(engine, user_id, None)
        progress(count)
        return
    embedder = engine.embedder or embedder_named(recorded or embedders.DEFAULT)
    if stage == "extract":
        choose_embedder(embedder, recorded)
    job = _Job(Models(engine.extractor_for(user_id), embedder), stage, overwrite)
    # Two models' vectors cannot be mixed, and a damaged graph cannot be revised. Then the results wait on one side.
    if embedder.name != recorded or engine.store.read(user_id, lambda view: any(integrity.malformed(user_id, view))):
        _stage(engine, user_id, job, progress)
        while not _derive(engine, user_id, job):
            _stage(engine, user_id, job, lambda _: None)
    else:
        _revise(engine, user_id, job, progress)
        _derive(engine, user_id, None)


def _revise(engine: Engine, user_id: str, job: _Job, progress: Callable[[int], None]) -> None:
    """Put each batch's results in force, and note how far the job has come."""

    def work(batch: Batch, results: list[Prepared], view: View) -> Change | None:
        if not view.head.revision:
            return None
        choose_embedder(job.models.embedder, view.head.model)
        reviser = engine.reviser(user_id, view)
        reviser.ledger.rebuilding = job.name, batch[-1][0].notes.order[1] + 1
        reviser.revise(changed=[new for old, new in reanalysis.renewed(view, batch, results) if new.node != old.node])
        return reviser.draft.change(view.head.model)

    name, start = engine.store.read(user_id, lambda view: ledger_of(Draft(user_id, view))).rebuilding or ("", 0)
    for batch in reanalysis.batches(engine, user_id, start=start if name == job.name else 0):
        engine.store.write(user_id, partial(work, batch, job.run(engine, batch)))
        progress(len(batch))


def _stage(engine: Engine, user_id: str, job: _Job, progress: Callable[[int], None]) -> None:
    """Store each result with its message, where erasure reaches it, and leave the graph as it is."""

    def work(batch: Batch, results: list[Prepared], view: View) -> Change | None:
        draft = Draft(user_id, view)
        for old, new in reanalysis.renewed(view, batch, results):
            staged = msgspec.msgpack.encode((job.name, Prepared(new.notes.analysis, new.node.vector, new.node.index)))
            draft.put(message_keys.filed(draft, old.noting(staged=staged)).node)
        return draft.change(view.head.model)

    for batch in reanalysis.batches(engine, user_id, lambda turn: job.staged(turn) is None):
        engine.store.write(user_id, partial(work, batch, job.run(engine, batch)))
        progress(len(batch))


def _derive(engine: Engine, user_id: str, job: _Job | None) -> bool:
    """Replace the graph in one commit, with the job's staged results if any. False if a message has none yet."""

    def renew(turn: Turn) -> Turn:
        if prepared := job and job.staged(turn):
            return rebuilding.reanalysed(turn, prepared)
        return turn.noting(staged=b"") if turn.notes.staged else turn

    def plan(view: View) -> Change | None:
        if job and not all(job.staged(Turn.of(node)) for node in view.scan("Message")):
            return None
        room.drop_all()
        rebuilding.derive(user_id, view, partial(room.write, user_id), renew, engine.ontology)
        return rebuilding.replacement(view, room.view(user_id), job.models.embedder.name if job else view.head.model)

    def commit(view: View) -> Change | None:
        # Only if another writer got in meanwhile are the others kept waiting.
        change = None if not view.head.revision else planned if view.head == head else plan(view)
        done.append(change is not None or not view.head.revision)
        return change

    done: list[bool] = []
    with scratch.beside(engine.store) as room:
        head, planned = engine.store.read(user_id, lambda view: (view.head, plan(view)))
        engine.store.write(user_id, commit)
    if done[-1]:
        summarising.everything(engine, user_id)
    return done[-1]
