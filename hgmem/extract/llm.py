"""Extraction by an LLM: the analyses that its reply can be trusted for."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, time
from typing import Annotated, TypeVar

import msgspec

from hgmem.extract.grounding import Grounds, locate
from hgmem.extract.llm_prompt import Change, Layer, Passage, Shown
from hgmem.ontology import Ontology
from hgmem.records import Analysis, Claim, Mention
from hgmem.text import dates

_T = TypeVar("_T")

CONFIDENCE = 0.9
_IMPORTANCE = {1: 0.15, 2: 0.5, 3: 0.95}
_KINDS = ("taste", "constraint", "instruction")
_POLARITIES = {"likes": "like", "dislikes": "dislike"}

_Words = Annotated[str, msgspec.Meta(max_length=400)]


class _Entity(msgspec.Struct, frozen=True):
    name: _Words | None = ""
    kind: str = "concept"
    role: _Words | None = ""


class _Claim(msgspec.Struct):
    message: int
    quote: str
    text: _Words
    layer: Layer
    subject: _Entity | None = None
    predicate: str | None = ""
    object: _Entity | None = None
    value: _Words | int | float | None = ""
    attribute: _Words | None = ""
    change: Change | None = ""
    corrects: _Words | None = ""
    start: str | None = ""
    end: str | None = ""
    importance: int | None = 2
    area: str | None = ""


class Summary(msgspec.Struct):
    episode: int
    title: str = ""
    summary: str = ""


class Reply(msgspec.Struct):
    claims: list[msgspec.Raw]
    """Each is decoded alone, so that one bad claim does not cost the rest."""
    entities: list[msgspec.Raw] = []
    episodes: list[Summary] = []


@dataclass
class Findings:
    analyses: list[Analysis] = field(default_factory=list)
    """For each message shown, in order."""
    dropped: Counter[str] = field(default_factory=Counter)


def findings(passages: Sequence[Passage], reply: Reply, ontology: Ontology) -> Findings:
    shown = [one for passage in passages for one in passage.messages]
    grounds = Grounds([one.text for one in shown], {one.speaker for one in shown})
    entities = [entity for raw in reply.entities if (entity := _decoded(raw, _Entity))]
    readers = [_Reader(one, entities, grounds, ontology) for one in shown]
    found, doubted = Findings(), set()
    for raw in reply.claims:
        claim = _decoded(raw, _Claim)
        if claim is None or not claim.text.strip():
            found.dropped["malformed"] += 1
        elif not 1 <= claim.message <= len(shown) or not shown[claim.message - 1].read:
            found.dropped["about a message that was not to be read"] += 1
        elif reason := readers[claim.message - 1].take(claim):
            found.dropped[reason] += 1
            doubted.add(claim.message)
    for number, reader in enumerate(readers, 1):
        analysis = reader.analysis()
        # Where it found something and none of it could be trusted, the local result is the better one.
        found.analyses.append(shown[number - 1].local if number in doubted and not analysis.claims else analysis)
    return found


def _decoded(raw: msgspec.Raw, shape: type[_T]) -> _T | None:
    try:
        return msgspec.json.decode(raw, type=shape, strict=False)
    except msgspec.MsgspecError:
        return None


class _Reader:
    """Gathers one message's analysis."""

    def __init__(self, shown: Shown, entities: Sequence[_Entity], grounds: Grounds, ontology: Ontology) -> None:
        self._shown, self._text, self._grounds, self._ontology = shown, shown.message.text, grounds, ontology
        self._claims: dict[tuple[str, ...], Claim] = {}
        named = ((entity, locate(entity.name or "", self._text, whole=True)) for entity in entities if shown.read)
        self._named = [self._mention(_Entity(entity.name, entity.kind), span) for entity, span in named if span]

    def take(self, given: _Claim) -> str:
        """Returns the reason if the claim is dropped."""
        span = locate(given.quote, self._text)
        if span is None:
            return "its quotation is not in the message"
        subject, object_ = (self._entity(entity, span) for entity in (given.subject, given.object))
        subject = None if subject and subject.name.casefold() == self._shown.speaker.casefold() else subject
        value = " ".join(str(given.value or "").split()) or (object_.name or object_.relation if object_ else "")
        object_ = object_ or self._thing(given.predicate or "", value)
        said = " ".join([given.text, value, *(one.name for one in (subject, object_) if one)])
        previous = self._shown.previous.text if self._shown.previous else ""
        attribute = (given.attribute or "").lower()
        borrows = self._grounds.borrows(f"{said} {attribute}", self._text, previous)
        if borrows is None:  # perhaps only the attribute's name is from further back
            attribute, borrows = "", self._grounds.borrows(said, self._text, previous)
        if borrows is None:
            return "its words are not from the message"
        others = [one for one in self._named if locate(one.name, given.text, whole=True)]
        taken = {one.name.casefold() for one in (subject, object_) if one}
        about = [*filter(None, [object_]), *(one for one in others if one.name.casefold() not in taken)]
        claim = Claim(
            "fact",
            "",
            subject,
            tuple(about),
            given.predicate if given.predicate in self._ontology.predicates else "other",
            value,
            object=object_,
            attribute=attribute,
            corrects=self._mistake(given.corrects or ""),
            additional=given.change == "additional",
            confidence=CONFIDENCE,
            span=span,
            from_previous=borrows,
            importance=_IMPORTANCE.get(given.importance or 2, 0.5),
            area=given.area if given.area in self._ontology.areas else "",
        )
        claim = self._layered(self._worded(claim, " ".join(given.text.split()).rstrip(".。")), given)
        self._claims.setdefault((claim.layer, claim.predicate, claim.value, claim.text), claim)
        return ""

    def analysis(self) -> Analysis:
        claims = tuple(self._claims.values())
        mentions = list(dict.fromkeys(one for claim in claims for one in (claim.subject, *claim.about) if one))
        for one in (*self._named, *self._shown.local.mentions):
            begin, end = one.span
            clash = any(other.name == one.name or (begin < other.span[1] and other.span[0] < end) for other in mentions)
            mentions += [one] if end and not clash else []
        areas = Counter(claim.area for claim in claims if claim.area).most_common(1)
        return Analysis(tuple(mentions), claims, areas[0][0] if areas else "")

    def _thing(self, predicate: str, value: str) -> Mention | None:
        """The entity that a short value names, where the LLM gave a relationship no object."""
        known = self._ontology.predicates.get(predicate)
        if not known or not known.relationship or (known.objects and "concept" not in known.objects):
            return None
        span = locate(value, self._text, whole=True) if len(value.split()) <= 3 else None
        named = (one for one in self._named if one.name.casefold() == value.casefold())
        return next(named, self._mention(_Entity(value), span)) if span else None

    def _mistake(self, words: str) -> str:
        """Words that only the mistaken message has would outlive its erasure."""
        return words if not words or locate(words, self._text) else "?"

    def _entity(self, entity: _Entity | None, quoted: tuple[int, int]) -> Mention | None:
        words = entity and ((entity.name or "").strip() or (entity.role or "").strip())
        if not entity or not words:
            return None
        if span := locate(words, self._text):
            return self._mention(entity, span)
        # A role in another language stands in the quotation. A name that is not here is borrowed.
        return replace(self._mention(entity, (0, 0)), text=words) if entity.name else self._mention(entity, quoted)

    def _mention(self, entity: _Entity, span: tuple[int, int]) -> Mention:
        kind = entity.kind if entity.kind in self._ontology.kinds and entity.kind != "assistant" else "concept"
        role = self._ontology.role((entity.role or "").strip()) if kind in ("person", "pet") else ""
        return Mention(self._text[slice(*span)], " ".join((entity.name or "").split()), kind, role, span)

    def _worded(self, claim: Claim, text: str) -> Claim:
        """Without the subject's name, so that the text follows them through a merge or a new name."""
        subject, speaker = claim.subject, re.escape(self._shown.speaker)
        name = (
            speaker if subject is None else re.escape(subject.name) or f"{speaker}['’]s {re.escape(subject.relation)}"
        )
        if start := re.match(rf"(?:the )?(?:{name})(?: |(?=['’]s |[\u3040-\u9fff]))(?=.)", text, re.IGNORECASE):
            return replace(claim, text=text[start.end() :])
        return replace(claim, text=text, standalone=True)

    def _layered(self, claim: Claim, given: _Claim) -> Claim:
        start = self._instant(given.start, time.min)
        end = self._instant(given.end or given.start, time.max)
        if given.layer in ("event", "plan"):
            status = "planned" if given.layer == "plan" else "happened"
            status = given.change if given.change in ("moved", "cancelled") else status
            predicate = "visited" if claim.predicate == "visited" and status == "happened" else ""
            claim = replace(claim, layer="event", status=status or "", predicate=predicate)
            return replace(claim, start_at=start, end_at=end) if start and end and start <= end else claim
        claim = replace(claim, start_at=start, ends=given.change == "ends")
        if given.layer not in _KINDS and claim.predicate not in _POLARITIES:
            return replace(claim, predicate="attribute") if claim.attribute and claim.predicate == "other" else claim
        if given.layer == "constraint" and claim.predicate not in (*_POLARITIES, "other"):
            return claim  # a diet or a condition, which limits advice as it is
        polarity = _POLARITIES.get(claim.predicate, "dislike" if given.layer == "constraint" else "like")
        return replace(
            claim,
            layer="preference",
            kind=given.layer if given.layer in _KINDS else "taste",
            predicate=polarity + "s",
            polarity=polarity,
            value=claim.value or claim.text,
            strength=round(0.4 + 0.6 * claim.importance, 1),
        )

    def _instant(self, day: str | None, clock: time) -> datetime | None:
        try:
            parsed = date.fromisoformat((day or "")[:10])
        except ValueError:
            return None
        at = self._shown.message.at
        return (
            datetime.combine(parsed, clock, at.tzinfo if at else UTC)
            if dates.EARLIEST < parsed < dates.LATEST
            else None
        )
