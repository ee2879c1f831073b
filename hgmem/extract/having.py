"""Facts about what somebody has: relatives, pets, conditions, degrees and possessions."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from hgmem.extract.clauses import Clause
from hgmem.extract.keys import key
from hgmem.extract.lexicon import FACTS
from hgmem.extract.mentions import relation_of
from hgmem.extract.stating import bare, beside, fact, is_reminiscence, objects, short
from hgmem.extract.ties import tie_kind, tie_slot
from hgmem.extract.tree import (
    NOUNS,
    child,
    children,
    conjuncts,
    has_child,
    is_mine,
    is_plural,
    lemma,
    object_of,
    word_at,
)
from hgmem.extract.wording import Phrase
from hgmem.records import Claim

if TYPE_CHECKING:
    from spacy.tokens import Token


def having(clause: Clause) -> Iterator[Claim]:
    verb, word = clause.verb, clause.lemma
    if verb.lower_ == "diagnosed" or word == "suffer":
        for noun in objects(verb, "with", "from"):
            if illness := short(clause, noun):
                slot = f"health:{key([noun])}"
                yield from fact(clause, "health", "have", illness.text, illness, slot, change=word != "suffer")
        return
    if word == "be" and word_at(verb, 1) in ("on", "not", "no", "currently", "also", "still"):
        for noun in objects(verb, "on"):
            if lemma(noun) in FACTS.medicines and (thing := short(clause, noun)):
                yield from fact(clause, "health", "take", thing.text, thing, f"medicine:{key(thing.tokens)}")
    done = clause.tense == "past" or clause.perfect
    traded = word == "trade" and word_at(verb, 1) == "in"
    parts = word in FACTS.parts_with or traded or (word == "give" and has_child(verb, "away"))
    change = (word in FACTS.acquires) - parts if done and not clause.progressive else 0
    lasts = clause.used_to or (clause.perfect and any(t.lower_ in ("since", "years") for t in verb.subtree))
    holds = word in ("own", "have") and not clause.progressive and (lasts or not done)
    first = child(verb, "dobj") or (object_of(verb, "in") if traded else None)
    if not (change or holds or word in ("drive", "take")) or first is None:
        return
    if (
        any(token.lower_ == "for" and word_at(token, 1) in ("you", "my", "her", "him") for token in verb.subtree)
        and change
    ):
        return  # a gift
    for noun in conjuncts(first):
        thing = short(clause, noun, "of", "named", "called")
        if thing is None or noun.pos_ not in NOUNS or (has_child(noun, "no") and clause.negated):
            continue
        relation, kind = relation_of(noun)
        if holds and lemma(noun) in ("boy", "girl") and not child(noun, "acl", "prep") and not child(verb, "prep"):
            relation, kind = "child", "person"
        if word == "take":
            if lemma(noun) in FACTS.medicines:
                yield from fact(clause, "health", "take", thing.text, thing, f"medicine:{key(thing.tokens)}")
        elif relation and word != "drive":
            if (
                change >= 0
                and not is_mine(noun)
                and (kind == "pet" or not change)
                and not child(noun, "relcl", "ccomp")
            ):
                name = "has_pet" if kind == "pet" else "has_relation"
                yield from fact(clause, name, "have", thing.text, thing, _tie(clause, noun, relation), change=change)
        elif lemma(noun) in FACTS.conditions or noun.lower_ in FACTS.conditions:
            specified = lemma(noun) == "allergy" and (child(noun, "compound", "prep") or word_at(noun, 1) == "to")
            if (
                not change
                and not specified
                and (lemma(noun) not in FACTS.qualified_conditions or child(noun, "amod", "compound"))
            ):
                yield from fact(clause, "health", "have", thing.text, thing, f"health:{key([noun])}")
        elif lemma(noun) in FACTS.degrees:
            if degree := short(clause, noun, "in", "from"):
                yield from fact(clause, "studied", "have", degree.text, degree, change=change)
        elif word == "drive":
            if (not done or clause.used_to) and has_child(noun, "a", "an"):
                yield from fact(clause, "owns", "drive", thing.text, thing, beside(clause, noun, "owns:car"))
        elif _is_car(noun):
            yield from _car(clause, noun, thing, change)
        elif _is_possession(clause, noun) and not has_child(noun, "no"):
            if clause.negated and not clause.ended and child(noun, "amod"):
                continue  # "I don't have a big garden" may mean a small one
            rest = thing.text if change >= 0 else f"their {bare(thing)}"
            kind_of = Phrase(clause.reading, [*children(noun, "compound"), noun])
            # A new phone replaces the old one, but a second guitar stands beside the first.
            single = lemma(noun) in FACTS.one_at_a_time and not is_plural(noun)
            value = thing if single and change >= 0 and not clause.negated else kind_of
            slot = f"owns:{lemma(noun) if single else key(kind_of.tokens)}"
            if change < 0 and (has_child(noun, "old", "first", "previous", "other") or is_reminiscence(clause)):
                slot = f"owned:{key(kind_of.tokens)}"  # not the one that they have now
            elif single and change >= 0:
                slot = beside(clause, noun, slot)
            yield from fact(clause, "owns", "have", rest, value, slot, change=change, sure=0.75)


def _tie(clause: Clause, noun: Token, relation: str) -> str:
    """The slot for having a relative or pet."""
    # "I used to have a dog" and "I don't have a big dog" leave room for the one that is known.
    narrowed = child(noun, "amod", "compound", "acl", "nummod", "prep") or child(clause.verb, "prep")
    if clause.used_to or (clause.negated and (narrowed or tie_kind(relation) != lemma(noun))):
        return f"has:{relation}"
    return tie_slot(relation, several=clause.negated or is_plural(noun) or has_child(noun, "another", "second"))


def _is_car(noun: Token) -> bool:
    modelled = noun.is_title and (noun.lower_ in FACTS.car_models or word_at(noun, -1) in FACTS.cars)
    return (noun.lower_ in FACTS.cars or modelled) and (is_mine(noun) or has_child(noun, "a", "an", "the"))


def _car(clause: Clause, noun: Token, thing: Phrase, change: int) -> Iterator[Claim]:
    """A car known by its make. Only a "new" one is taken to replace the last."""
    if change < 0 or clause.negated or clause.used_to:
        make = replace(thing, tokens=[t for t in thing.tokens if t.pos_ == "PROPN" or t.i == noun.i])
        yield from fact(clause, "owns", "have", f"their {bare(thing)}", make, "owns:car", change=change, sure=0.75)
    elif has_child(noun, "a", "an"):
        slot = beside(clause, noun, "owns:car") if has_child(noun, "new") else "+owns:car"
        yield from fact(clause, "owns", "have", thing.text, thing, slot, change=change, sure=0.75)


def _is_possession(clause: Clause, noun: Token) -> bool:
    if clause.lemma == "sell" and noun.pos_ == "PROPN" and is_mine(noun):
        return True
    if lemma(noun) in FACTS.belongings:
        return clause.lemma != "have" or not has_child(noun, "the")
    return clause.lemma == "own" or (
        clause.lemma in ("have", "buy") and noun.pos_ == "PROPN" and has_child(noun, "a", "an")
    )
