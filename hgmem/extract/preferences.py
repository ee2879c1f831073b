"""Likes and dislikes said outright, and the order in which the rules for preferences are tried."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from hgmem.extract.clauses import Clause
from hgmem.extract.constraints import allergy, constraint
from hgmem.extract.favourites import favourite, pastime
from hgmem.extract.fragments import is_undone
from hgmem.extract.keys import key
from hgmem.extract.lexicon import TASTES
from hgmem.extract.stance import as_a_whole, preference, signed, stated
from hgmem.extract.switches import switch
from hgmem.extract.targets import Target, is_pair, targets
from hgmem.extract.tree import (
    NOUNS,
    child,
    children,
    conjuncts,
    has_child,
    lemma,
    object_of,
    word_at,
)
from hgmem.extract.verdicts import effect, finding, verdict_on
from hgmem.extract.wording import noun_phrase, predicate
from hgmem.records import Claim

if TYPE_CHECKING:
    from spacy.tokens import Token

_VERBS, _STATES, _FEELINGS = (TASTES.scores(name) for name in ("verbs", "states", "feelings"))


def preferences(clause: Clause) -> list[Claim]:
    if clause.tense == "present" and clause.progressive and not clause.auxiliaries and clause.verb.dep_ != "ROOT":
        return []
    rules = (favourite, verdict_on, effect)
    if clause.personal:
        rules = (allergy, _verb, _state, _devotee, _feeling, finding, constraint, switch, pastime, *rules)  # type: ignore[assignment]
    if clause.unreal and not (has_child(clause.verb, "rather") or (clause.lemma == "prefer" and not clause.negated)):
        return []
    return next((claims for rule in rules if (claims := list(rule(clause)))), [])


def _verb(clause: Clause) -> Iterator[Claim]:
    verb, word = clause.verb, clause.lemma
    first = child(verb, "dobj", "xcomp")
    if is_undone(verb) and _VERBS.get(word, 0) > 0:
        return
    if not clause.negated and any(token.lower_ == "can" for token in clause.auxiliaries):
        return  # "now I can enjoy my evenings"
    if first is None and word in _VERBS:
        first = next((t for t in verb.rights if t.i == verb.i + 1 and t.pos_ in (*NOUNS, "VERB", "ADJ")), None)
    if first is None and word in _VERBS and (misread := child(verb, "ccomp")) is not None and misread.i > verb.i:
        plain = all(t.pos_ not in ("PRON", "AUX", "SCONJ") for t in verb.doc[verb.i + 1 : misread.i + 1])
        first = misread if plain and misread.i - verb.i <= 3 else None
    if word in _VERBS and (first is None or first.lower_ == "it") and word_at(first or verb, 1) == "when":
        first = child(verb, "advcl", "ccomp")
    if child(verb, "auxpass") or (clause.tense == "future" and not clause.negated):
        return
    gapped = first is None or first.i < verb.i or (lemma(first) == "do" and not child(first, "dobj"))
    if verb.dep_ == "relcl" and word in _VERBS and gapped:
        yield from _relative(clause)
    elif word == "dig" and not has_child(verb, "really", "totally"):
        return
    elif first is not None and word in _VERBS and (score := signed(clause, _VERBS[word])):
        inner = child(first, "dobj", "xcomp") if lemma(first) in TASTES.avoids else None
        if first.dep_ == "xcomp" and (
            inner is not None or has_child(first, "not", "never") or word_at(verb, 1) == "not"
        ):
            if score > 0:
                yield from stated(clause, inner, -score) if inner is not None else _declined(clause, first)
        elif not (clause.progressive and clause.tense == "past"):
            yield from stated(clause, first, score, 0.65 if clause.progressive else 0.9)
    elif first is not None and word in TASTES.endures and clause.negated:
        yield from stated(clause, first, -0.9)
    elif first is not None and word == "resist" and clause.negated:
        yield from stated(clause, first, 0.8)
    elif word == "live" and clause.negated and (first := object_of(verb, "without")) is not None:
        yield from stated(clause, first, 1.0)
    elif word == "believe" and (first := object_of(verb, "in")) is not None and first.tag_ == "VBG":
        yield from stated(clause, first, signed(clause, 0.6), 0.7)
    elif word == "care" and clause.negated and (first := object_of(verb, "for")) is not None:
        yield from stated(clause, first, -0.5)
    elif word == "get" and clause.negated and first is not None and first.lower_ == "enough":
        if (first := object_of(first, "of")) is not None:
            yield from stated(clause, first, 0.9)
    elif has_child(verb, "rather") or (has_child(verb, "best") and word in ("learn", "work", "study", "sleep")):
        yield from as_a_whole(clause, -0.5 if clause.negated else 0.5, 0.65, "taste")


def _declined(clause: Clause, action: Token) -> Iterator[Claim]:
    """ "I prefer not to fly"."""
    for target in targets(clause, action, liked=False):
        verb = "would prefer" if clause.unreal else "prefers" if clause.by_speaker else clause.verb.lower_
        yield preference(clause, f"{verb} not to {target.text.removeprefix('to ')}", target, -0.6, 0.85)


def _relative(clause: Clause) -> Iterator[Claim]:
    """ "... tacos, which I hate", "cheesecake is the food I love"."""
    noun = clause.verb.head
    score = signed(clause, _VERBS[clause.lemma])
    if noun.dep_ == "attr":
        noun = child(noun.head, "nsubj", "csubj") or noun
        noun = meant[1] if noun.pos_ == "PRON" and (meant := clause.reading.thing_before(noun)) else noun
    elif (
        noun.dep_ == "pobj"
        and (noun.head.head.pos_ in NOUNS or noun.head.head.dep_ == "acl")
        and noun.head.lower_ != "of"
    ):
        return  # it could be either noun
    elif clause.verb.left_edge.lower_ != "which" and (
        child(noun, "det", "amod") or clause.negated or noun.dep_ == "ROOT"
    ):
        return  # "the films I like" does not say which
    if (
        score
        and noun.pos_ in (*NOUNS, "ADJ")
        and noun.dep_ != "attr"
        and noun.doc is clause.verb.doc
        and clause.tense == "present"
        and clause.by_speaker
    ):
        phrase = noun_phrase(clause.reading, noun, without=children(noun, "relcl"), alone=not is_pair(noun))
        if phrase and (phrase.concrete or noun.lower_ in TASTES.colours):
            target = Target(phrase.text, phrase.text, key(phrase.tokens), clause.reading.about(phrase.tokens))
            yield preference(clause, f"{'likes' if score > 0 else 'dislikes'} {target.text}", target, score, 0.7)


def _state(clause: Clause) -> Iterator[Claim]:
    """ "I'm into jazz", "I'm afraid of heights"."""
    verb = clause.verb
    if clause.lemma == "be" and not clause.negated and (first := object_of(verb, "against")) is not None:
        yield from stated(clause, first, -0.7, 0.8)
    if clause.lemma in ("be", "get") and (first := object_of(verb, "into")) is not None:
        if clause.lemma == "be" or clause.progressive:
            yield from stated(clause, first, signed(clause, 0.7), 0.8)
        return
    states = [verb, *children(verb, "acomp", "attr"), object_of(verb, "in")]
    for state in states if clause.lemma in ("be", "get", "feel", "become", "fall") or child(verb, "auxpass") else ():
        if state is None:
            continue
        for preposition in (
            t for head in (state, verb, *children(state, "advmod")) for t in children(head, "prep", "agent")
        ):
            score = _STATES.get(f"{state.lower_}_{preposition.lower_}")
            first = child(preposition, "pobj", "pcomp")
            if score and first is not None and (score := signed(clause, score)):
                passing = state.lower_ in ("interested", "tired", "comfortable") and not clause.negated
                # To an assistant, "I'm interested in the second one" steers the conversation.
                steers = child(first, "det", "poss") or first.pos_ != "NOUN" or len(conjuncts(first)) > 2
                if not (passing and steers and not clause.reading.among_people):
                    yield from stated(clause, first, score, 0.55 if passing else 0.85)
                return


def _devotee(clause: Clause) -> Iterator[Claim]:
    """ "I'm a fan of jazz", "I'm not a morning person"."""
    noun = child(clause.verb, "attr")
    if (
        clause.lemma == "be"
        and (degree := child(clause.verb, "attr", "acomp")) is not None
        and degree.lower_ in ("more", "much")
    ):
        noun = object_of(degree, "of")  # "not much of a fan of"
    if clause.lemma != "be" or noun is None or lemma(noun) not in TASTES.devotees:
        return
    score = -0.6 if has_child(noun, "no") else signed(clause, 0.8)
    inner = object_of(noun, "of")
    if inner is not None and lemma(noun) != "person":
        yield from stated(clause, inner, score)
    elif (words := [t for t in noun.subtree if t.dep_ == "compound" and t.i < noun.i]) and (
        phrase := predicate(clause)
    ):
        value = " ".join(token.text for token in words)
        if clause.tense == "present":
            yield preference(
                clause, phrase.text, Target(value, value, key(words), clause.reading.about(words)), score, 0.85
            )


def _feeling(clause: Clause) -> Iterator[Claim]:
    """ "I have a strong aversion to seafood"."""
    noun = child(clause.verb, "dobj")
    if clause.lemma not in ("have", "develop") or noun is None or lemma(noun) not in _FEELINGS:
        return
    prepositions = ("for", "to", "of", "over", "about", "in", "towards", "toward", "against")
    first = object_of(noun, *prepositions) or object_of(clause.verb, *prepositions) or child(noun, "acl", "relcl")
    score = _FEELINGS[lemma(noun)]
    if clause.negated or has_child(noun, "no", "zero", "little"):
        score = -0.5 if score > 0 and lemma(noun) != "preference" else 0
    if first is not None and score and (lemma(noun) != "spot" or has_child(noun, "soft")):
        yield from stated(clause, first, score, 1.0 if clause.tense == "past" else 0.9)
