"""Favourites and pastimes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from hgmem.extract.clauses import Clause
from hgmem.extract.keys import habit_slot, key
from hgmem.extract.lexicon import TASTES
from hgmem.extract.stance import preference
from hgmem.extract.targets import Target, targets
from hgmem.extract.timing import when
from hgmem.extract.tree import (
    NOUNS,
    child,
    children,
    conjuncts,
    has_child,
    is_concrete,
    is_mine,
    is_plural,
    lemma,
    object_of,
    word_at,
)
from hgmem.extract.wording import gerund, noun_phrase, predicate
from hgmem.records import Claim

if TYPE_CHECKING:
    from spacy.tokens import Token


def favourite(clause: Clause) -> Iterator[Claim]:
    verb, reading = clause.verb, clause.reading
    if clause.lemma == "have" and (inner := child(verb, "xcomp")) is not None:  # "has to be"
        verb = inner
    other = child(verb, "attr", "acomp", "xcomp", "dobj") or next(
        (t for t in verb.rights if t.pos_ in (*NOUNS, "VERB")), None
    )
    if child(verb, "auxpass") and word_at(verb, -1) in ("is", "are"):  # "my favourite food is salad", misread
        other = verb
    elif lemma(verb) not in ("be", "include"):
        return
    if other is None or clause.tense != "present":
        return
    for label, first in ((clause.subject, other), (other, clause.subject)):
        noun = _favourite_noun(label)
        if label.lower_ == "mine" and label.i < verb.i:  # "What's your favourite film? Mine is Alien."
            asked = (t.head for t in reading.doc[max(label.i - 20, 0) : label.i] if lemma(t) in TASTES.favourites)
            noun = next((t for t in asked if t.pos_ == "NOUN" and has_child(t, "your")), None)
        if noun is None:
            continue
        owner = children(noun, "poss")[0]
        own = is_mine(noun) or label.lower_ == "mine"
        who = None if own else reading.mentions.at.get(owner.i)
        if not own and (who is None or who.kind not in ("person", "pet")):
            continue
        named = noun_phrase(reading, noun, without=[owner, *children(noun, "relcl", "acl", "appos")], alone=True)
        if named is None:
            continue
        least = word_at(owner, 1) == "least"
        category = [t for t in named.tokens if lemma(t) not in TASTES.favourites and t.pos_ in NOUNS]
        category = category if lemma(noun) not in TASTES.favourites else []
        category = [t for t in category if lemma(t) not in ("kind", "type", "time")]
        if category and lemma(category[0]) in ("part", "memory", "moment"):
            continue
        found = list(targets(clause, first, liked=False))
        if first.i == clause.verb.i:
            found = [Target(first.text, first.text, key([first]), reading.about([first]))]
        several = (
            label.lower_ in ("one", "some") or is_plural(noun) or len(found) > 1 or has_child(noun, "other", "second")
        )
        for target in found:
            if clause.negated:
                text = f"does not count {target.text} as a favourite"
            elif not category:
                text = f"{'dislikes' if least else 'loves'} {target.text}"
            elif several:
                text = f"counts {target.text} among their {named.text}"
            else:
                text = f"'s {named.text} is {target.text}"
            if clause.negated and least:
                continue
            claim = replace(
                preference(clause, text, target, -0.7 if least or clause.negated else 1.0, 0.9), subject=who
            )
            if category and not (several or clause.negated or lemma(noun) in TASTES.pastimes):
                slot = f"{'least ' * least}favourite:{key(category).replace('colour', 'color')}"
                claim = replace(claim, slot=slot, rival_slot="" if least else claim.slot)
            yield claim
        return


def _favourite_noun(token: Token) -> Token | None:
    """The "colour" of "my favourite colour", or of "one of my favourite colours"."""
    noun = object_of(token, "of") if token.lower_ in ("one", "some") else token
    if noun is None or not child(noun, "poss"):
        return None
    words = [noun, *(t for t in noun.doc[noun.left_edge.i : noun.i])]
    return noun if lemma(noun) in TASTES.pastimes or any(lemma(t) in TASTES.favourites for t in words) else None


def pastime(clause: Clause) -> Iterator[Claim]:
    """What somebody does for pleasure, they mildly like: "I play chess", "I'm reading romance novels"."""
    verb, word = clause.verb, clause.lemma
    if word == "go" and (outing := child(verb, "xcomp", "dobj", "advcl")) is not None and outing.i == verb.i + 1:
        word = "hike" if outing.lower_.endswith("ing") else word
    habitual_read = verb.lower_ == "read" and not clause.auxiliaries and any(t.lower_ == "lot" for t in verb.subtree)
    if (
        word not in TASTES.leisure
        or clause.negated
        or (clause.tense != "present" and not habitual_read)
        or verb.dep_ in ("relcl", "advcl")
    ):
        return
    if any(token.tag_ == "MD" for token in clause.auxiliaries) or (clause.perfect and not clause.progressive):
        return
    thing = child(verb, "dobj") or (object_of(verb, "to") if word == "listen" else None)
    if (
        (thing is None and word in ("play", "do", "eat", "drink", "watch", "listen", "practice", "practise"))
        or child(verb, "prt")
        or when(clause).span
    ):
        return
    if (thing is not None and thing.i in clause.reading.dated) or (phrase := predicate(clause)) is None:
        return
    if thing is not None and (has_child(thing, "this", "that", "these") or (word == "do" and child(thing, "compound"))):
        return
    if any(token.lower_ == "then" for token in verb.subtree):
        return  # one step in a story
    if thing is None and word == "read" and clause.progressive:
        return
    if thing is not None and thing.lower_ in ("lot", "lots", "tons"):
        thing = object_of(thing, "of")
    if verb.lower_ == "read" and not habitual_read and thing is not None and child(thing, "det", "nummod"):
        return  # probably the past tense
    if thing is not None and not child(thing, "nummod"):
        if not is_concrete(thing) or (word in ("run", "walk", "draw", "do") and child(thing, "det", "poss")):
            return  # "I run a bakery"
        value = [
            t
            for t in phrase.tokens
            if thing.left_edge.i <= t.i <= conjuncts(thing)[-1].i and t.pos_ not in ("DET", "PRON")
        ]
    elif word in ("eat", "drink", "read", "watch", "play") and thing is not None:
        return  # "I drink four cups a day" does not say of what
    else:
        value = [verb.nbor() if clause.lemma == "go" else verb]
    passing = clause.progressive and not clause.perfect
    if value and not (
        passing
        and (
            word in ("do", "run", "walk")
            or (thing is None and word in ("eat", "cook"))
            or (thing is not None and has_child(thing, "a", "an", "the"))
        )
    ):
        named = gerund(word) if value == [verb] else " ".join(token.text for token in value)
        target = Target(named, named, "", clause.reading.about(phrase.tokens))
        claim = preference(clause, phrase.text, target, 0.3, 0.45 if passing else 0.7)
        diet = word in ("eat", "drink")  # shares its slot with "I don't drink coffee"
        yield replace(claim, slot=f"taste:{key(value)}" if diet else habit_slot(verb))
