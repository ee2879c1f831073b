"""Scoring an extractor on messages that are labelled with what should be remembered of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from statistics import fmean
from typing import Any

import msgspec

from hgmem.errors import InputError
from hgmem.records import CONFIDENT, Claim, Extractor, Message
from hgmem.text.words import terms

LONGEST = 25
"""A claim of more words matches nothing, or else quoting whole messages would score well."""
_LAYERS = {
    **dict.fromkeys(("preference", "taste", "like", "dislike", "rule", "instruction"), ("preference",)),
    **dict.fromkeys(("plan", "decision"), ("event", "fact")),
}


class _Wanted(msgspec.Struct):
    keys: list[str]
    """Words that a claim must hold. A slash divides alternatives."""
    layer: str = ""
    must: bool = True
    """Otherwise it is right to keep it, and no miss to leave it."""

    def stated_by(self, claim: Claim) -> bool:
        subject = claim.subject.text if claim.subject else ""
        said = terms(f"{subject} {claim.text}")
        held = all(any(terms(choice) <= said for choice in key.split("/")) for key in self.keys)
        return held and len(claim.text.split()) <= LONGEST


class _Labelled(msgspec.Struct):
    content: str
    name: str = ""
    role: str = ""
    at: datetime | None = None
    memories: list[_Wanted] | None = None
    """None: the message is only context."""

    def message(self) -> Message:
        role, at = self.role or ("person" if self.name else "user"), self.at
        return Message(self.content, self.name or role, role, at and at.replace(tzinfo=at.tzinfo or UTC))


class _Chat(msgspec.Struct):
    messages: list[_Labelled]


@dataclass(frozen=True, slots=True)
class ExtractionScore:
    memories: int
    coverage: float
    """The share of the memories that must be kept which a confident claim states."""
    precision: float
    """The share of confident claims that state a labelled memory."""
    right_layer: float


def is_labelled(records: Sequence[Any]) -> bool:
    """Whether these are chats labelled with memories, rather than with questions."""
    chats = [record.get("messages") for record in records if isinstance(record, dict)]
    return any(isinstance(one, dict) and "memories" in one for chat in chats if isinstance(chat, list) for one in chat)


def score(extractor: Extractor, records: Sequence[Any]) -> ExtractionScore:
    try:
        chats = msgspec.convert(records, list[_Chat])
    except msgspec.ValidationError as error:
        raise InputError(f"These labelled chats cannot be used: {error}.") from error
    covered, right, layered = list[bool](), list[bool](), list[bool]()
    for chat in chats:
        for previous, one in zip([None, *chat.messages], chat.messages, strict=False):
            if one.memories is None:
                continue
            [analysis] = extractor.extract([(one.message(), previous.message() if previous else None)])
            claims = [claim for claim in analysis.claims if claim.confidence >= CONFIDENT]
            right += [any(wanted.stated_by(claim) for wanted in one.memories) for claim in claims]
            for wanted in one.memories:
                layers = {claim.layer for claim in claims if wanted.stated_by(claim)}
                covered += [bool(layers)] if wanted.must else []
                if layers and wanted.layer:
                    layered.append(not layers.isdisjoint(_LAYERS.get(wanted.layer, (wanted.layer,))))
    return ExtractionScore(len(covered), *(fmean(marks or [0]) for marks in (covered, right, layered)))
