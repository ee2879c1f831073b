"""What a message takes for granted or implies, beyond the clauses that state something."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from hgmem.extract import timing, wording
from hgmem.extract.clauses import Passage
from hgmem.records import Claim
from hgmem.text.sentences import sentences

_MINE = re.compile(r"\b(?:my|our) (?:own |new |old |current |[\d.]+ )?$", re.I)
_SERVICE = re.compile(r" (?:account|app|subscription|server|cluster|config|setup|instance)\b", re.I)
_NOT_TOLD = re.compile(r"\?|n't\b|\bnever\b")
_PLAYING = re.compile(r"\b(?:play|playing|doing) (?:some |the )?$", re.I)


def implied(passage: Passage, claims: list[Claim]) -> list[Claim]:
    return [*_belongings(passage, claims), *_pastimes(passage, claims), *_dated_remarks(passage, claims)]


def _belongings(passage: Passage, claims: list[Claim]) -> Iterator[Claim]:
    """What "my Kindle" and "our billing service" say, whatever the sentence is about."""
    text = passage.text
    stated = {
        claim.object
        for claim in claims
        if claim.predicate in passage.ontology.predicates
        and claim.predicate not in ("other", "decided", "attribute")
        and claim.confidence >= 0.5
    }
    for mark, referent in passage.referents.items():
        mention = referent.mention
        if mark.kind not in ("product", "project") or mention in stated:
            continue
        modifies = mark.kind == "project" and any(other.start == mark.end + 1 for other in passage.marks)
        if modifies or not _MINE.search(text, max(mark.start - 20, 0), mark.start):
            continue
        if mark.kind == "project":
            predicate, name = "works_on", mention.name if mention.name[0].isupper() else f"their {mention.name}"
        elif _SERVICE.match(text, mark.end):
            predicate, name = "uses", mention.name
        else:
            predicate, name = "owns", mention.name
        worded = passage.ontology.worded(predicate, name)
        yield Claim(
            "fact",
            worded,
            None,
            (mention,),
            predicate,
            mention.name,
            object=mention,
            confidence=0.65,
            span=mention.span,
        )


def _pastimes(passage: Passage, claims: list[Claim]) -> Iterator[Claim]:
    """People do the sport that they love. They mostly like what they do for a hobby, but have not said so."""
    for claim in claims:
        if claim.ends or not claim.object:
            continue
        if claim.predicate == "does":
            liking = replace(claim, layer="preference", predicate="likes", polarity="like", kind="taste", strength=0.3)
            if not any(other.layer == "preference" and other.object == claim.object for other in claims):
                yield replace(liking, confidence=min(claim.confidence, 0.4))
        elif claim.predicate == "likes" and claim.area in ("sport", "arts", "games", "leisure"):
            start, name = claim.object.span[0], claim.value.lower()
            played = _PLAYING.search(passage.text, max(start - 20, 0), start)
            if played or (
                name.endswith("ing") and " " not in name and name != "going" and claim.object.kind == "concept"
            ):
                text = f"plays {claim.value}" if played else passage.ontology.worded("does", name)
                yield replace(
                    claim,
                    layer="fact",
                    text=text,
                    standalone=False,
                    predicate="does",
                    polarity="",
                    kind="",
                    strength=0,
                    attribute="",
                )


def _dated_remarks(passage: Passage, claims: list[Claim]) -> Iterator[Claim]:
    """Quote a sentence that has a date and gave no event, so that a question about that day can find it."""
    dated = {claim.start_at for claim in claims if claim.layer == "event"}
    message, text = passage.message, passage.text
    cuts = sentences(text)
    for when in passage.dates:
        if when.past.bound not in ("", "since") or not dated.isdisjoint((when.past.start, when.future.start)):
            continue
        start, end = next(span for span in cuts if span[1] > when.past.begin)
        sentence = " ".join(text[start:end].split())
        if len(sentence) < 300 and not _NOT_TOLD.search(sentence):
            date = timing.settle(when, text, message.at, ahead=False, past_tense=False)
            status = "planned" if message.at and date.start > message.at else "happened"
            quote = wording.quoted(sentence).text
            yield Claim(
                "event",
                quote,
                start_at=date.start,
                end_at=date.end,
                status=status,
                confidence=0.3,
                span=(start, end),
                importance=0.1,
            )
