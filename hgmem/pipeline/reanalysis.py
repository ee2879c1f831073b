"""Running a model again on stored messages, outside the lock, and putting what it makes of them in force."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

from hgmem.consolidate import rebuilding
from hgmem.consolidate.turns import Prepared, Turn
from hgmem.graph import Change, View
from hgmem.pipeline.engine import Engine
from hgmem.pipeline.ingest import replies
from hgmem.pipeline.models import NOTE, Models, Stored, checked, choose_embedder
from hgmem.records import Analysis, Message

Batch = list[tuple[Turn, Message | None]]
"""Stored messages, each with the one in whose light it may be read."""


def batches(
    engine: Engine, user_id: str, wanted: Callable[[Turn], bool] = lambda _: True, start: int = 0
) -> Iterator[Batch]:
    """The wanted messages in order of arrival, from a place in that order. No transaction is open between batches."""
    for ids in engine.store.read(user_id, partial(rebuilding.arrivals, start=start)):
        if batch := engine.store.read(user_id, partial(_batch, ids, wanted)):
            yield batch


def _batch(ids: Sequence[str], wanted: Callable[[Turn], bool], view: View) -> Batch:
    turns = sorted(filter(wanted, map(Turn.of, view.get(ids).values())), key=lambda turn: turn.notes.order[1])
    before = {id_: Turn.of(node).message for id_, node in view.get({turn.notes.after for turn in turns}).items()}
    pairs = ((turn, before.get(turn.notes.after)) for turn in turns)
    return [(turn, previous if replies(turn.message, previous) else None) for turn, previous in pairs]


def prepare(engine: Engine, models: Models, jobs: Sequence[tuple[Message, Stored]]) -> list[Prepared]:
    return list(itertools.chain.from_iterable(engine.workers.start(models, jobs)))


def renewed(view: View, batch: Batch, results: Sequence[Prepared]) -> Iterator[tuple[Turn, Turn]]:
    """Each message as it is stored now and with its result, but for those erased or analysed anew since the batch."""
    stored = view.get(turn.id for turn, _ in batch)
    lenders = view.known(turn.notes.after for turn, _ in batch)
    for (read, _), prepared in zip(batch, results, strict=True):
        if read.id in stored and (now := Turn.of(stored[read.id])).notes.analysis.extractor == _maker(read):
            turn = rebuilding.reanalysed(now, prepared)
            # What was borrowed from an erased message must not come back.
            orphaned = read.notes.after and now.notes.after not in lenders
            yield now, turn.alone().noting(after=now.notes.after) if orphaned else turn


def _maker(turn: Turn) -> str:
    return turn.notes.analysis.extractor


def replace(engine: Engine, user_id: str, analyses: Mapping[str, Analysis]) -> int:
    """Put analyses, by message id, in the place of the stored ones. Each names its `extractor`. Returns how many."""
    models = engine.models(user_id)
    batch = engine.store.read(user_id, partial(_batch, list(analyses), lambda turn: _maker(turn) != NOTE))
    jobs = [(turn.message, Stored(checked(analyses[turn.id], turn.message), None, False, True)) for turn, _ in batch]
    results = [prepared._replace(vector=b"") for prepared in prepare(engine, models, jobs)]
    turns: list[Turn] = []

    def work(view: View) -> Change | None:
        choose_embedder(models.embedder, view.head.model)
        turns[:] = [turn if turn.notes.after else turn.alone() for _, turn in renewed(view, batch, results)]
        if not turns:
            return None
        reviser = engine.reviser(user_id, view)
        reviser.revise(changed=turns)
        return reviser.draft.change(view.head.model)

    engine.write(user_id, work)
    return len(turns)
