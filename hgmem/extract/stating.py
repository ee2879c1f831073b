"""Build the claim that a fact holds, has begun or has ended."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from hgmem.extract.clauses import Clause
from hgmem.extract.lexicon import FACTS
from hgmem.extract.timing import when
from hgmem.extract.tree import (
    children,
    has_child,
    is_plural,
    word_at,
)
from hgmem.extract.wording import Phrase, noun_phrase, third_person
from hgmem.records import Claim

if TYPE_CHECKING:
    from spacy.tokens import Token


def fact(
    clause: Clause,
    name: str,
    verb: str,
    rest: str,
    value: Phrase,
    slot: str = "",
    *,
    change: int = 0,
    sure: float = 0.9,
) -> Iterator[Claim]:
    """State that the subject does `verb` `rest`, or no longer does, as the clause's tense and negation allow.

    `change` is 1 if the clause tells of the fact's beginning ("I moved to"), and -1 if of its end ("I left").
    """
    if change and (clause.negated or clause.used_to):
        return
    plural = not clause.by_speaker and is_plural(clause.subject)
    present = ("are" if verb == "be" else verb) if plural else "is" if verb == "be" else third_person(verb)
    ends = change < 0 or clause.negated or clause.used_to
    if clause.tense == "past" and not change and not clause.used_to:
        return
    if clause.negated and (clause.perfect or clause.tense == "past"):
        return
    if clause.used_to:
        text = f"used to {verb} {rest}"
    elif clause.ended or change < 0:
        text = f"{present} no longer {rest}" if verb == "be" else f"no longer {present} {rest}"
    elif clause.negated:
        text = f"{present} not {rest}" if verb == "be" else f"{'do' if plural else 'does'} not {verb} {rest}"
    else:
        text = f"{present} {rest}"
    date = when(clause).span
    began = date if date and (change or date.bound == "since") and date.bound in ("", "since") else None
    yield clause.claim(
        "fact",
        text.strip(),
        sure if not clause.negated or clause.ended else min(sure, 0.55),
        about=clause.reading.about(value.tokens),
        predicate="no_longer" if ends else name,
        value=bare(value),
        slot=slot,
        ends=ends,
        start_at=began.start if began else None,
        end_at=began.end if began and not began.bound else None,
    )


def ending(clause: Clause, text: str, slot: str, value: str = "", sure: float = 0.5, **rest: Any) -> Claim:
    """Close a fact that the clause does not deny in so many words, as "I graduated" closes a school."""
    date = when(clause).span
    if date and not date.bound:
        rest |= {"start_at": date.start, "end_at": date.end}
    return clause.claim("fact", text, sure, predicate="no_longer", value=value, slot=slot, ends=True, **rest)


def has_happened(clause: Clause) -> bool:
    done = clause.tense == "past" or clause.perfect
    nearly = has_child(clause.verb, "almost", "nearly", "practically", "basically")
    return done and not (clause.negated or clause.progressive or clause.used_to or nearly)


def is_reminiscence(clause: Clause) -> bool:
    """Whether a deed is set in an earlier part of life by words that give no date: "when I was ten"."""
    words = {token.lower_ for token in clause.verb.sent}
    pluperfect = any(token.lower_ in ("had", "'d") for token in clause.auxiliaries)
    backdrop = has_child(clause.verb, "after", "since") and clause.verb.dep_ in ("advcl", "pcomp")
    return pluperfect or (not when(clause).span and (backdrop or not words.isdisjoint(FACTS.long_ago)))


def beside(clause: Clause, noun: Token, slot: str) -> str:
    """Mark a slot with "+" if the value joins any that is there ("I also work at ...") rather than replaces it."""
    words = [t for t in (*clause.verb.children, *noun.subtree) if t.dep_ != "conj"]
    words += [t for part in children(clause.verb, "prep", "advmod", "npadvmod") for t in part.subtree]
    added = any(token.lower_ in FACTS.sidelines for token in words)
    return "+" * (added and not clause.negated and not clause.used_to) + slot


def bare(phrase: Phrase) -> str:
    tokens = phrase.tokens
    while len(tokens) > 1 and tokens[0].lower_ in ("a", "an", "the", "my", "our"):
        tokens = tokens[1:]
    return replace(phrase, tokens=tokens).text


def short(clause: Clause, noun: Token | None, *keep: str) -> Phrase | None:
    """A noun with its own modifiers, and of its prepositions only those in `keep`."""
    if noun is None or noun.pos_ == "PRON" or noun.i in clause.reading.dated:
        return None
    name = clause.reading.mentions.name_at(noun) or ()
    extras = [t for t in children(noun, "relcl", "acl", "prep", "advcl") if t.lower_ not in keep and t not in name]
    extras += [t for t in children(noun, "appos", "neg") if "not" in (t.left_edge.lower_, word_at(t.left_edge, -1))]
    return noun_phrase(clause.reading, noun, without=extras, alone=not any(t.dep_ == "cc" for t in name))


def is_named(clause: Clause, noun: Token | None) -> bool:
    return noun is not None and (clause.reading.mentions.name_at(noun) is not None or noun.pos_ == "PROPN")


def objects(head: Token, *prepositions: str) -> Iterable[Token]:
    """Objects of these prepositions, however the parser has chained them: "work as a nurse at Acme"."""
    for preposition in children(head, "prep", "advmod", "prt"):
        for noun in children(preposition, "pobj"):
            if preposition.lower_ in prepositions:
                yield noun
            yield from objects(noun, *prepositions)
        yield from objects(preposition, *prepositions)
