"""The model work on each message, and the choice of embedding model."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec

from hgmem import recall
from hgmem.consolidate.turns import Prepared
from hgmem.errors import ModelError
from hgmem.extract import SpacyExtractor
from hgmem.models import embedders
from hgmem.records import Analysis, Claim, Embedder, Extractor, Message

BUILT_IN, LLM, NOTE = "hgmem/", "llm:", "note"
"""How `Analysis.extractor` starts for hgmem's own extractor and for an LLM, and what it is for a note."""


class Stored(NamedTuple):
    """What is to be done again for a message that has an analysis already."""

    analysis: Analysis
    previous: Message | None
    extract: bool
    embed: bool
    """Otherwise it is encoded only if its analysis changes, and the result has no vector."""


Pair = tuple[Message, Message | Stored | None]
"""A new message with the one before it, or a stored one."""

embedder_named = functools.cache(embedders.load)


def name_of(extractor: Extractor) -> str:
    """Its `name`, which should change with its version, or else its class's."""
    name, kind = getattr(extractor, "name", None), type(extractor)
    return name if name and isinstance(name, str) else f"{kind.__module__}.{kind.__qualname__}"


def is_older(extractor: str) -> bool:
    """Whether a name is that of an earlier version of hgmem's own extractor. Format 1 recorded none."""
    return (not extractor or extractor.startswith(BUILT_IN)) and extractor != name_of(SpacyExtractor())


def choose_embedder(chosen: Embedder | None, recorded: str) -> Embedder:
    """The caller's model if it is the one that the memory was built with, else that one."""
    if chosen is None:
        return embedder_named(recorded or embedders.DEFAULT)
    if recorded and recorded != chosen.name:
        raise ModelError(
            f"This memory was embedded with {recorded}, not {chosen.name}. Leave the model out, or embed it "
            f"again with `hgmem rebuild --model {chosen.name}` (in Python, `Memory.rebuild`)."
        )
    return chosen


@dataclass(frozen=True)
class Models:
    """All that a worker needs to prepare messages."""

    extractor: Extractor
    embedder: Embedder

    @property
    def portable(self) -> bool:
        """Whether to use workers unasked. Other models may hold a GPU, a connection or their own threads."""
        return type(self.extractor) is SpacyExtractor and type(self.embedder) is type(embedders.load())

    def fetch(self) -> None:
        """Get any missing model now, once, rather than in each worker."""
        for model in (self.extractor, self.embedder):
            getattr(model, "prepare", lambda: None)()

    def prepare(self, pairs: Sequence[Pair]) -> list[Prepared]:
        jobs = [(one, job if isinstance(job, Stored) else Stored(Analysis(), job, True, True)) for one, job in pairs]
        analyses = iter(self._analyse([(message, job.previous) for message, job in jobs if job.extract]))
        return [self._encode(message, next(analyses) if job.extract else job.analysis, job) for message, job in jobs]

    def _analyse(self, pairs: Sequence[tuple[Message, Message | None]]) -> list[Analysis]:
        analyses, name = list(self.extractor.extract(pairs)) if pairs else [], name_of(self.extractor)
        if len(analyses) != len(pairs):
            raise ModelError(f"The extractor gave {len(analyses)} analyses for {len(pairs)} messages. Give one each.")
        return [
            replace(checked(one, message), extractor=name) for (message, _), one in zip(pairs, analyses, strict=True)
        ]

    def _encode(self, message: Message, analysis: Analysis, job: Stored) -> Prepared:
        if not job.embed and (analysis, analysis.area) == (job.analysis, job.analysis.area):
            return Prepared(analysis, b"", b"")
        vector, entry = recall.encode(message, analysis, self.embedder)
        return Prepared(analysis, vector if job.embed else b"", entry)


def checked(analysis: Analysis, message: Message) -> Analysis:
    """The analysis as it will read back from the store. A user's own extractor may return anything."""

    def zoned(at: datetime | None) -> datetime | None:
        return at and (at if at.tzinfo else at.replace(tzinfo=message.at.tzinfo if message.at else UTC))

    def complete(claim: Claim) -> Claim:
        span = claim.span if claim.span[1] else (0, len(message.text))
        return replace(claim, start_at=zoned(claim.start_at), end_at=zoned(claim.end_at or claim.start_at), span=span)

    try:
        whole = replace(analysis, claims=tuple(map(complete, analysis.claims)))
        return msgspec.json.decode(msgspec.json.encode(whole, enc_hook=float), type=Analysis)
    except (msgspec.MsgspecError, TypeError, AttributeError) as error:
        raise ModelError(f"The extractor's analysis of message {message.id!r} is not valid: {error}") from error
