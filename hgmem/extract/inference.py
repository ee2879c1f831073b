"""What a message takes for granted or implies, beyond the clauses that state something."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from hgmem.extract import timing, trust, wording
from hgmem.extract.clauses import Passage
from hgmem.extract.tags import Mark
from hgmem.records import CONFIDENT, Claim

_MINE = re.compile(r"\b(?:my|our) (?:own |new |old |current |[$\d.,]+ )?$", re.I)
_SERVICE = re.compile(r"(?: and \w+)? (?:account|app|subscription|server|cluster|config|setup|instance)s?\b", re.I)
_NOT_TOLD = re.compile(r"\?|n't\b|\bnever\b")
_PLAYING = re.compile(r"\bplay(?:ing)? (?:some |the )?$", re.I)
_CLEAR = 0.4
_OF_PASTIMES = ("sport", "arts", "games", "leisure")


def implied(passage: Passage, claims: list[Claim]) -> list[Claim]:
    return [*_belongings(passage, claims), *_pastimes(passage, claims), *_dated_remarks(passage, claims)]


def _belongings(passage: Passage, claims: list[Claim]) -> Iterator[Claim]:
    """What "my Kindle" and "our billing service" say, whatever the sentence is about."""
    stated = {
        claim.object
        for claim in claims
        if claim.predicate in passage.ontology.predicates
        and claim.predicate not in ("other", "decided", "attribute")
        and (claim.confidence >= CONFIDENT or claim.ends)
    }
    for mark, referent in passage.referents.items():
        mention = referent.mention
        if mention in stated or not _MINE.search(passage.text, max(mark.start - 20, 0), mark.start):
            continue
        if predicate := _held_as(mark, passage):
            common = mention.kind in ("project", "concept") and not mention.name[0].isupper()
            name = mention.name
            if common and predicate != "owns":
                name = f"their {name}"
            elif common and not wording.is_plural(name):
                name = wording.article(name) + name
            yield Claim(
                "fact",
                passage.ontology.worded(predicate, name),
                about=(mention,),
                predicate=predicate,
                value=mention.name,
                object=mention,
                confidence=trust.IMPLIED if mark.clarity >= _CLEAR or predicate == "uses" else trust.UNCLEARLY_IMPLIED,
                span=mention.span,
                importance=0.2 if mention.kind == "concept" and common else 0.5,
            )


def _held_as(mark: Mark, passage: Passage) -> str:
    """Not all that is "mine" belongs to me, so a common noun needs the tagger's support too."""
    service = _SERVICE.match(passage.text, mark.end) or _SERVICE.search(passage.text, mark.start, mark.end)
    if mark.kind == "product" or (mark.kind == "org" and service):
        return "uses" if service or "uses" in (mark.role, mark.hint) else "owns"
    if any(other.start == mark.end + 1 for other in passage.marks):  # it only describes the next noun
        return ""
    if mark.kind == "project":
        return "works_on"
    if mark.kind != "thing" or mark.sign == "-":
        return ""
    return "uses" if service and "uses" in (mark.role, mark.hint) else "owns" * (mark.role == "owns")


def _pastimes(passage: Passage, claims: list[Claim]) -> Iterator[Claim]:
    """People do the sport that they love. They mostly like what they do for a hobby, but have not said so."""
    done = {claim.object for claim in claims if claim.predicate == "does" and claim.confidence >= CONFIDENT}
    liked = {claim.object for claim in claims if claim.layer == "preference"}
    for claim in claims:
        if claim.ends or not claim.object:
            continue
        if claim.predicate == "does" and claim.object not in liked:
            liking = replace(claim, layer="preference", predicate="likes", polarity="like", kind="taste", strength=0.3)
            yield replace(liking, confidence=min(claim.confidence, trust.VAGUE))
        elif claim.predicate == "likes" and claim.area in _OF_PASTIMES and claim.object not in done:
            start, name = claim.object.span[0], claim.value
            played = bool(_PLAYING.search(passage.text, max(start - 20, 0), start))
            if played or (re.fullmatch(r"\w{3,}ing", name) and claim.object.kind == "concept"):
                text = wording.of_pastime(name if played else name.lower(), played=played)
                fact = replace(claim, layer="fact", text=text, standalone=False, predicate="does", attribute="")
                yield replace(fact, polarity="", kind="", strength=0)


def _dated_remarks(passage: Passage, claims: list[Claim]) -> Iterator[Claim]:
    """Quote a sentence that has a date and gave no event, so that a question about that day can find it."""
    dated = {claim.start_at for claim in claims if claim.layer == "event"}
    message, text = passage.message, passage.text
    for when in passage.dates:
        if when.past.bound not in ("", "since") or not dated.isdisjoint((when.past.start, when.future.start)):
            continue
        start, end = next(span for span in passage.sentences if span[1] > when.past.begin)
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
