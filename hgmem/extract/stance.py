"""Build the claim for a like or dislike, in the speaker's own words."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from typing import TYPE_CHECKING

from hgmem.extract.clauses import Clause
from hgmem.extract.instructions import shared_slot
from hgmem.extract.keys import key
from hgmem.extract.lexicon import FACTS, TASTES
from hgmem.extract.targets import Target, targets
from hgmem.extract.tree import (
    children,
    has_child,
    lemma,
    word_at,
)
from hgmem.extract.wording import predicate
from hgmem.records import Claim

if TYPE_CHECKING:
    from spacy.tokens import Token


def preference(
    clause: Clause, text: str, target: Target, score: float, confidence: float, kind: str = "taste"
) -> Claim:
    if any(token.lower_ in TASTES.intensifiers for token in clause.reading.doc[clause.subject.i : clause.verb.i + 4]):
        score *= 1.2
    slot = f"taste:{target.key}"
    words = target.value.lower().split()
    if words and words[-1] in TASTES.reply_words - {"celsius", "metric"} and not clause.reading.among_people:
        kind, slot = "instruction", shared_slot(target.value) if score > 0 and shared_slot(target.value) else slot
    return clause.claim(
        "preference",
        text,
        confidence - target.doubt,
        about=target.about,
        value=target.value,
        slot=slot,
        polarity="like" if score > 0 else "dislike",
        kind=kind,
        strength=round(min(abs(score), 1.0), 2),
        from_previous=target.from_previous,
    )


def stated(clause: Clause, first: Token, score: float, confidence: float = 0.9, kind: str = "taste") -> Iterator[Claim]:
    """A claim for each item listed from `first`, in the speaker's own words."""
    reasons = [token for token in children(clause.verb, "prep") if token.lower_ in ("due", "because", "except")]
    reasons += [token for token in clause.verb.rights if token.i > first.i and word_at(token.left_edge, -1) == ","]
    second = [token for token in children(clause.verb, "dobj") if first.dep_ == "dobj" and token.i > first.i]
    if second and lemma(first) in ("color", "colour"):
        reasons, first = [*reasons, first], second[0]
    frame = predicate(clause, without=[first, *reasons])
    if frame is None:
        return
    found = list(targets(clause, first, liked=score > 0))
    if clause.tense == "past" and not clause.used_to:  # one good meal, or a childhood taste
        confidence -= 0.35
    if score > 0 and first.left_edge.lower_ in ("no", "neither"):
        found = [replace(target, text=target.value.removeprefix("neither "), excepted=True) for target in found]
        found = [replace(target, value=target.text, key=target.key.removeprefix("neither ")) for target in found]
    frame.tokens = sorted([*frame.tokens, first], key=lambda token: token.i)
    for target in found:
        frame.replaced[first.i] = target.text
        if target.excepted:
            if score > 0:
                yield preference(clause, f"does not like {target.text}", target, -0.5, confidence)
        elif clause.used_to:
            ended = preference(clause, frame.text, target, score, confidence)
            yield replace(ended, layer="fact", predicate="no_longer", ends=True, polarity="", kind="", strength=0.0)
        else:
            yield preference(
                clause,
                frame.text + " any more" * (clause.ended and not clause.no_longer),
                target,
                score,
                confidence,
                kind,
            )


def as_a_whole(clause: Clause, score: float, confidence: float, kind: str) -> Iterator[Claim]:
    """A claim whose target is all that follows the verb."""
    phrase = predicate(clause)
    start = clause.verb.i + (not has_child(clause.verb, "rather"))
    if phrase and (phrase.concrete or (start == clause.verb.i and clause.lemma not in FACTS.stative)):
        rest = replace(phrase, tokens=[t for t in phrase.tokens if t.i >= start and t.lower_ not in ("only", "best")])
        rest.tokens = list(takewhile(lambda token: token.lower_ != "than", rest.tokens))
        if rest.text:
            target = Target(phrase.text, rest.text, key(rest.tokens), clause.reading.about(phrase.tokens))
            yield preference(clause, phrase.text, target, score, confidence, kind)


def signed(clause: Clause, score: float) -> float:
    """Not liking is disliking, but not hating says nothing; nor does "I've never loved it more"."""
    if not clause.negated:
        return score
    heightened = any(t.lower_ in ("more", "enough", "only", "always") for t in clause.verb.children)
    heightened |= word_at(clause.verb, -1) == "just" or word_at(clause.verb.right_edge, -1) in ("more", "enough")
    return 0.0 if score < 0 or heightened else -0.6
