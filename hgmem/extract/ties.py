"""Pets and partners, and the deaths and partings that end having them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from hgmem.extract.clauses import Clause
from hgmem.extract.lexicon import ENTITIES, FACTS
from hgmem.extract.stating import ending, has_happened, is_reminiscence, objects
from hgmem.extract.timing import when
from hgmem.extract.tree import child, children, conjuncts, has_child, is_plural, word_at
from hgmem.records import Claim

if TYPE_CHECKING:
    from spacy.tokens import Token

_PARTNERS = ENTITIES.sweethearts | ENTITIES.spouses
_EARLIER = ("first", "last", "previous", "former", "childhood", "other")
_NEWS_DAYS = 730  # a death longer ago, of somebody known only by name, is history


def tie_kind(relation: str) -> str:
    """The species of a pet or the standing of a partner. Other relatives have none, since they stay what they are."""
    word = relation if relation in ENTITIES.pets else relation.removesuffix("s")
    if word == "ex" or (word.startswith("ex-") and word[3:] in _PARTNERS):
        return "ex"
    if word in ENTITIES.dogs | ENTITIES.cats:
        return "dog" if word in ENTITIES.dogs else "cat"
    return word if word in ENTITIES.pets | _PARTNERS else ""


def tie_slot(relation: str, *, named: bool = False, several: bool = False) -> str:
    kind = tie_kind(relation)
    family = "pet" if kind in ENTITIES.pets else "partner"
    return f"{family}:{kind}{' named' * named}{' several' * several}" if kind else ""


def partings(clause: Clause) -> Iterator[Claim]:
    am = clause.by_speaker and clause.lemma == "be" and clause.tense == "present" and not clause.negated
    if am and not when(clause).span and any(word.lower_ == "single" for word in children(clause.verb, "acomp")):
        yield ending(clause, "has no partner", f"partner:{' '.join(sorted(_PARTNERS))} several")
    if has_happened(clause) and not is_reminiscence(clause):
        yield from _loss(clause)
        yield from _break_up(clause)


def _lost(clause: Clause) -> tuple[Token | None, str]:
    """Who has died or been given away, and which."""
    verb, word = clause.verb, clause.lemma
    if word == "die" or (word == "pass" and word_at(verb, 1) == "away"):
        figurative = word_at(verb, 1) in ("laughing", "inside", "down", "out", "a")
        figurative |= any(t.lower_ in FACTS.unreal_deaths for t in verb.sent)
        return (None if figurative or clause.by_speaker else clause.subject), "died"
    if word == "have" and (deed := child(verb, "xcomp")) is not None:  # "we had to put Rex down"
        verb, word = deed, deed.lemma_
    passive = child(verb, "auxpass") is not None
    thing = clause.subject if passive else child(verb, "dobj") if clause.by_speaker else None
    known = clause.reading.mentions.at.get(thing.i) if thing is not None else None
    if word == "put" and (has_child(verb, "down") or word_at(verb.right_edge, 0) == "sleep"):
        # "I put Rex down" may be a nap or the floor.
        forced = passive or verb.i != clause.verb.i
        return (thing if forced and not any(objects(verb, "for", "on")) else None), "was put down"
    if known and known.kind == "pet" and (word in ("rehome", "sell") or (word == "give" and has_child(verb, "away"))):
        return thing, "has gone to another home"
    return None, ""


def _loss(clause: Clause) -> Iterator[Claim]:
    noun, fate = _lost(clause)
    reading = clause.reading
    if noun is not None and noun.lower_ in ("he", "she"):
        noun = reading.person_before(noun)
    who = reading.mentions.at.get(noun.i) if noun is not None else None
    if noun is None or who is None or has_child(noun, *_EARLIER):
        return
    if slot := tie_slot(who.relation, named=bool(who.name), several=is_plural(noun) and not who.name):
        if tie_kind(who.relation) != "ex" and (slot.startswith("pet") or fate == "died"):
            text = f"'s {who.relation} {who.name} {fate}".replace("  ", " ")
            yield ending(clause, text, slot, who.name, 0.8, subject=None, about=(who,))
            if who.relation in ENTITIES.spouses:
                yield ending(clause, "is no longer married", "marital status", "married", subject=None)
    elif not who.relation and noun.is_title and not child(noun, "poss", "det", "compound", "amod", "nummod"):
        date, now = when(clause).span, reading.message.at
        common = is_plural(noun) and noun.lower_.endswith("s") and who.kind == "concept"
        if not common and not (date and now and (now - date.end).days > _NEWS_DAYS):
            yield ending(clause, f"said that {noun.text} {fate}", "pet:named", noun.text, subject=None)


def _break_up(clause: Clause) -> Iterator[Claim]:
    verb, word = clause.verb, clause.lemma
    divorced = verb.lower_ == "divorced"
    split = word in ("break", "split") and word_at(verb, 1) == "up" and not child(verb, "dobj")
    split = split and not any(objects(verb, "into", "for", "to")) and not child(verb, "advcl", "xcomp")
    dumped = word == "dump" and not any(t.i + 1 not in clause.reading.dated for t in children(verb, "prep"))
    if not (divorced or split or dumped):
        return
    others = [*objects(verb, "with", "from"), *children(verb, "dobj")]
    if clause.by_speaker:
        pair = conjuncts(clause.subject)
        if len(pair) == 1 and word_at(clause.subject, -1) == "and" and clause.subject.i - verb.sent.start in (2, 3, 4):
            pair += [token for token in [clause.subject.nbor(-2)] if token.dep_ == "ROOT"]  # a common misparse
        others += [token for token in pair if token.lower_ not in ("i", "me", "we")]
    elif [token.lower_ for token in others] == ["me"]:
        others = [clause.subject]
    else:
        return
    who = clause.reading.mentions.at.get(others[0].i) if len(others) == 1 else None
    if others and (who is None or (who.relation not in _PARTNERS if who.relation else who.kind != "person")):
        return
    if any(has_child(other, *_EARLIER) for other in others):
        return
    recounted = not when(clause).span and child(verb, "prep", "advcl")  # "we broke up after a year"
    if not others and (recounted or not (divorced or (word == "break" and clause.subject.lower_ == "we"))):
        return
    if any(token.lower_ in ("band", "group", "team", "back") for token in verb.sent):
        return
    name, relation = (who.name, who.relation) if who else ("", "")
    kinds = [relation] if relation else ENTITIES.spouses if divorced else _PARTNERS if name else ENTITIES.sweethearts
    text = f"{'is divorced from' if divorced else 'has broken up with'} {name or 'their ' + (relation or 'partner')}"
    slot = f"partner:{' '.join(sorted(kinds))}{' named' * bool(name)}"
    yield ending(clause, text, slot, name, 0.8 if who else 0.5, subject=None, about=(who,) if who else ())
    if divorced and not child(verb, "auxpass"):
        yield ending(clause, "is no longer married", "marital status", "married", subject=None)
