"""What somebody cannot or will not have: allergies, things avoided, and "I only ..."."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import takewhile
from typing import TYPE_CHECKING

from hgmem.extract.clauses import Clause
from hgmem.extract.keys import key
from hgmem.extract.lexicon import FACTS, TASTES
from hgmem.extract.stance import as_a_whole, preference, stated
from hgmem.extract.targets import Target, targets
from hgmem.extract.timing import when
from hgmem.extract.tree import (
    child,
    children,
    conjuncts,
    has_child,
    is_plural,
    lemma,
    object_of,
    word_at,
)
from hgmem.records import Claim

if TYPE_CHECKING:
    from spacy.tokens import Token


def allergy(clause: Clause) -> Iterator[Claim]:
    if clause.lemma not in ("be", "have", "develop", "become", "suffer"):
        return
    parts = [item for part in children(clause.verb, "acomp", "attr", "dobj") for item in conjuncts(part)]
    for word in (part for part in parts if lemma(part) in TASTES.allergies | TASTES.allergic):
        first = object_of(word, "to") or object_of(clause.verb, "to")
        # A missed allergen matters, and the parser often drops the end of a list, so go by word order first.
        listed = takewhile(_is_listed, word.doc[word.i + 2 : word.sent.end]) if word_at(word, 1) == "to" else ()
        found = _named_in(clause, listed)
        if not found:
            found = list(targets(clause, first, liked=False)) if first is not None else _named_before(clause, word)
        be = "is" if clause.by_speaker or not is_plural(clause.subject) else "are"
        state = {"al": "allergic", "in": "intolerant", "se": "sensitive"}[word.lower_[:2]]
        severely = "severely " if any(t.lower_.startswith(("severe", "deadly", "deathly")) for t in word.lefts) else ""
        for target in found:
            claim = preference(clause, f"{be} {severely}{state} to {target.text}", target, -1.0, 0.95, "constraint")
            claim = replace(claim, slot=f"allergy:{target.key}")
            if clause.negated or clause.used_to or has_child(word, "no"):
                gone = "no longer" if clause.ended or clause.used_to else "not"
                claim = replace(claim, layer="fact", predicate="no_longer", ends=True, polarity="", kind="", strength=0)
                yield replace(claim, text=f"{be} {gone} {state} to {target.text}")
            else:
                yield claim


def _named_before(clause: Clause, noun: Token) -> list[Target]:
    """The two allergens of "a severe peanut and tree nut allergy"."""
    return _named_in(clause, clause.reading.doc[clause.verb.i + 1 : noun.i])


def _is_listed(token: Token) -> bool:
    return token.lower_ in ("and", "or", ",", "most", "all") or not (
        token.is_stop or token.is_punct or token.pos_ == "ADV" or _has_object(token)
    )


def _has_object(token: Token) -> bool:
    if token.lower_ in TASTES.scores("verbs"):
        return True
    return token.pos_ == "VERB" and token.dep_ == "conj" and child(token, "dobj", "xcomp", "prep") is not None


def _named_in(clause: Clause, words: Iterable[Token]) -> list[Target]:
    groups: list[list[Token]] = [[]]
    for token in words:
        if token.pos_ == "CCONJ" or token.text == ",":
            groups.append([])
        elif token.is_alpha and not token.is_stop and token.pos_ != "ADV" and token.lower_ not in TASTES.severities:
            groups[-1].append(token)
    names = [(" ".join(token.lower_ for token in group), group) for group in groups if group]
    return [Target(name, name, key(group), clause.reading.about(group)) for name, group in names]


def constraint(clause: Clause) -> Iterator[Claim]:
    verb, word = clause.verb, clause.lemma
    first = child(verb, "dobj", "xcomp")
    if word in ("try", "tend", "need", "have") and first is not None and not clause.negated:
        inner = child(first, "dobj", "xcomp") if lemma(first) in TASTES.avoids else None
        once = when(clause).span
        if inner is not None and clause.tense == "present" and not (once and (once.end - once.start).days < 7):
            yield from stated(clause, inner, -0.7, 0.8, "constraint")
            return
    stopped = first if word in FACTS.stops else first if word == "give" and has_child(verb, "up") else None
    if stopped is not None and lemma(stopped) in ("eat", "drink") and not clause.negated and clause.tense != "future":
        for target in targets(clause, stopped, liked=False) if child(stopped, "dobj") else ():
            yield preference(clause, f"has stopped {target.text}", target, -0.7, 0.85, "constraint")
    given_up = stopped is not None and stopped.pos_ == "NOUN" and lemma(stopped) in TASTES.vices
    if stopped is not None and given_up and not clause.negated and clause.tense != "future" and not clause.progressive:
        for target in targets(clause, stopped, liked=False):
            yield preference(clause, f"has given up {target.text}", target, -0.7, 0.85, "constraint")
    if clause.ended and word not in ("eat", "drink", "wear"):
        return  # the end of a habit
    if clause.tense == "past" or (clause.perfect and not clause.progressive):
        return
    if word in TASTES.avoids and first is not None and not clause.negated:
        if lemma(first) != "give":
            yield from stated(clause, first, -0.8, 0.85, "constraint")
    elif word in TASTES.consumes and not clause.progressive and (clause.tense == "present" or clause.negated):
        first = child(verb, "dobj") or object_of(verb, "to", "at", "in")
        only = has_child(verb, "only", "exclusively") or (first is not None and word_at(first.left_edge, 0) == "only")
        if clause.negated and not only and first is not None:
            firm = word in ("eat", "drink", "consume", "wear") or has_child(verb, "never")
            if not any(token.lower_ in ("enough", "much", "many", "often") for token in verb.subtree):
                yield from stated(clause, first, -0.7, 0.85 if firm else 0.55, "constraint")
        elif only and not clause.negated and not (first is not None and child(first, "nummod")):
            yield from as_a_whole(clause, 0.9, 0.85, "constraint")
    elif word in ("need", "require") and first is not None and first.pos_ == "NOUN" and not clause.negated:
        if (child(first, "relcl") or object_of(first, "with", "without")) and lemma(first) != "help":
            yield from stated(clause, first, 0.7, 0.55, "constraint")
    elif word == "want" and has_child(verb, "only") and first is not None and lemma(first) in TASTES.consumes:
        yield from stated(clause, first, 0.8, 0.7, "constraint")
    elif word == "want" and clause.negated and first is not None and clause.by_speaker:
        yield from stated(clause, first, -0.5, 0.55) if lemma(first) in TASTES.consumes else ()
