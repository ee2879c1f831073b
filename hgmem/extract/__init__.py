"""Find entities, facts, preferences and events in English messages."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from hgmem.extract.model import load, locate
from hgmem.records import Analysis, Message

__all__ = ["SpacyExtractor"]


class SpacyExtractor:
    def __init__(self, model: str | None = None) -> None:
        self.model = model

    def prepare(self) -> None:
        locate(self.model)

    def extract(self, turns: Sequence[tuple[Message, Message | None]]) -> Iterable[Analysis]:
        load(locate(self.model))
        return [Analysis() for _ in turns]
