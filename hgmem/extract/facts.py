"""Facts with a predicate of their own: name, age, home, work, study, family, pets, possessions, health and diet."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from hgmem.extract.clauses import Clause
from hgmem.extract.events import when
from hgmem.extract.lexicon import ENTITIES, FACTS
from hgmem.extract.mentions import relation_of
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
from hgmem.extract.wording import Phrase, key, noun_phrase, predicate, third_person
from hgmem.records import Claim

if TYPE_CHECKING:
    from spacy.tokens import Token

_REGIONS = ENTITIES.regions | ENTITIES.capitalised_regions


def facts(clause: Clause) -> list[Claim]:
    if clause.unreal or clause.tense == "future" or when(clause).planned:
        return []
    if not clause.personal:
        return list(_attribute(clause))
    rules = (_home, _work, _study, _being, _having, _diet, _language)
    return [claim for rule in rules for claim in rule(clause)]


def fact(
    clause: Clause, name: str, verb: str, rest: str, value: Phrase, slot: str = "", *, change: int = 0, sure: float = 0.9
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
    began = date.start if date and (change or date.bound == "since") and date.bound in ("", "since") else None
    yield clause.claim(
        "fact",
        text.strip(),
        sure if not clause.negated or clause.ended else min(sure, 0.55),
        about=clause.reading.about(value.tokens),
        predicate="no_longer" if ends else name,
        value=bare(value),
        slot=slot,
        ends=ends,
        start_at=began,
    )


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
    return noun_phrase(clause.reading, noun, without=extras, alone=not any(t.dep_ == "cc" for t in name))


def _named(clause: Clause, noun: Token | None) -> bool:
    return noun is not None and (clause.reading.mentions.name_at(noun) is not None or noun.pos_ == "PROPN")


def _objects(head: Token, *prepositions: str) -> Iterable[Token]:
    """Objects of these prepositions, however the parser has chained them: "work as a nurse at Acme"."""
    for preposition in children(head, "prep", "advmod", "prt"):
        for noun in children(preposition, "pobj"):
            if preposition.lower_ in prepositions:
                yield noun
            yield from _objects(noun, *prepositions)
        yield from _objects(preposition, *prepositions)


def _home(clause: Clause) -> Iterator[Claim]:
    verb, word = clause.verb, clause.lemma
    moved = word in ("move", "relocate", "emigrate") and not child(verb, "dobj") and not clause.progressive
    moved = moved and (clause.tense == "past" or clause.perfect) and not has_child(verb, "on")
    if moved or word in ("live", "reside", "settle") or verb.lower_ in ("based", "located"):
        for noun in _objects(verb, *(("to", "into") if moved else ("in", "near", "on"))):
            if (place := short(clause, noun)) is None:
                continue
            rest = f"{noun.head.lower_ if not moved else 'in'} {place.text}"
            if _named(clause, noun):
                slot = "region" if bare(place).lower() in _REGIONS else "home"
                yield from fact(clause, "lives_in", "live", rest, place, slot, change=moved or word == "settle")
                if moved and slot == "region":  # a new country does end the old town
                    for claim in fact(clause, "", "live", "in their former town", place, "home", change=-1, sure=0.5):
                        yield replace(claim, value="", about=())
                return
            if lemma(noun) in FACTS.homes:
                yield from fact(clause, "lives_in", "live", rest, place, "dwelling", change=moved, sure=0.75)
    origin = object_of(verb, "from") if word in ("be", "come") and clause.tense == "present" else None
    if _named(clause, origin) and not clause.progressive and (place := short(clause, origin)):
        yield from fact(clause, "comes_from", "be", f"from {place.text}", place)
    origin = object_of(verb, "in") if verb.lower_ in ("born", "raised", "grew") and not clause.negated else None
    if _named(clause, origin) and (place := short(clause, origin)):
        text = f"{'grew up' if word == 'grow' else 'was ' + verb.lower_} in {place.text}"
        about = clause.reading.about(place.tokens)
        yield clause.claim("fact", text, 0.9, predicate="comes_from", value=bare(place), about=about)


def _is_occupation(noun: Token) -> bool:
    return lemma(noun) in FACTS.occupations or lemma(noun).endswith(tuple(FACTS.occupation_endings))


def _work(clause: Clause) -> Iterator[Claim]:
    verb, word = clause.verb, clause.lemma
    thing = child(verb, "dobj", "xcomp", "attr")
    job = thing if thing is not None and (lemma(thing) in FACTS.jobs or thing.lower_ == "working") else None
    done = clause.tense == "past" or clause.perfect
    heads, change = [verb], 0
    if done and (word in ("quit", "leave", "resign", "lose", "stop", "retire") or verb.lower_ in ("fired", "laid")):
        yield from _leaving(clause, thing, job)
        return
    if word == "quit" and (job is not None or thing is None):
        yield from _leaving(clause, thing, job)
        return
    if job is not None and word in ("get", "start", "land", "accept", "take", "begin", "have", "find"):
        heads, change = [verb, job], int(done and word != "have")
    elif done and (verb.lower_ in ("hired", "promoted") or (word in ("start", "join") and (thing is None or _named(clause, thing)))):
        change = 1
    elif word in ("be", "become") and thing is not None and _is_occupation(thing):
        heads, change = [verb, thing], int(word == "become" and done)
    elif word not in ("work", "intern", "teach") or has_child(verb, "out"):
        return
    roles = [noun for head in heads for noun in _objects(head, "as", *["to"] * (word == "promote"))]
    if word in ("be", "become"):
        roles = heads[1:]
    employers = [noun for head in heads for noun in _objects(head, "at", "for")]
    if word == "join" and thing is not None:
        known = clause.reading.mentions.at.get(thing.i)
        employers = [thing] if roles or (known and known.kind == "organisation" and not child(thing, "det")) else []
    for role in roles[:1]:
        if (title := short(clause, role, "of")) and (is_concrete(role) or _is_occupation(role)):
            article = "" if title.tokens[0].pos_ in ("DET", "PRON") else "a "
            slot = "studying" if lemma(role) == "student" else "occupation"
            yield from fact(clause, "occupation", "be", article + title.text, title, slot, change=change)
    for noun in employers:
        workplace = is_concrete(noun) and noun.pos_ == "NOUN" and has_child(noun, "a", "an", "the") and word != "start"
        if (_named(clause, noun) or workplace) and (employer := short(clause, noun)):
            if roles and lemma(roles[0]) == "student":
                yield from fact(clause, "studies", "study", f"at {employer.text}", employer, "school", change=change)
            else:
                slot = "employer" if _named(clause, noun) or change else "workplace"
                rest = f"{noun.head.lower_} {employer.text}"
                yield from fact(clause, "works_at", "work", rest, employer, slot, change=change)
            return


def _leaving(clause: Clause, thing: Token | None, job: Token | None) -> Iterator[Claim]:
    word = clause.lemma
    known = clause.reading.mentions.at.get(thing.i) if thing is not None else None
    named = [thing] if known and known.kind != "person" and _named(clause, thing) and word in ("quit", "leave") else []
    if known and known.kind == "place" and named and (place := short(clause, thing)):
        return
    dismissed = clause.verb.lower_ in ("fired", "laid") and child(clause.verb, "auxpass") is not None
    if not (named or job is not None or dismissed or (thing is None and word in ("quit", "resign", "retire"))):
        return
    named += [noun for head in (clause.verb, job) if head is not None for noun in _objects(head, "at", "from", "for")]
    employer = next((short(clause, noun) for noun in named if _named(clause, noun)), None)
    if employer:
        yield from fact(clause, "", "work", f"at {employer.text}", employer, "employer", change=-1)
    else:
        sure = 0.8 if job is not None or word != "quit" else 0.6
        yield from fact(clause, "", "have", "their former job", Phrase(clause.reading), "employer", change=-1, sure=sure)


def _study(clause: Clause) -> Iterator[Claim]:
    verb, word = clause.verb, clause.lemma
    subject = child(verb, "dobj") if word == "study" else object_of(verb, "in") if word == "major" else None
    if subject is not None and is_concrete(subject) and (field := short(clause, subject)):
        if clause.tense == "past" and not clause.negated and not clause.used_to and not when(clause).span:
            about = clause.reading.about(field.tokens)
            yield clause.claim("fact", f"studied {field.text}", 0.8, predicate="studied", value=bare(field), about=about)
        else:
            yield from fact(clause, "studies", "study", field.text, field, f"studies:{key(field.tokens)}")
    places = [*_objects(verb, "at"), *(_objects(subject, "at") if subject is not None else ())] if word == "study" else []
    if word in ("attend", "go"):
        places = [t for t in (child(verb, "dobj"), object_of(verb, "to")) if t is not None and not clause.progressive]
        places = [t for t in places if any(lemma(part) in FACTS.schools for part in t.subtree)]
    if places and _named(clause, places[0]) and (school := short(clause, places[0])):
        yield from fact(clause, "studies", "study", f"at {school.text}", school, "school")
    if word == "graduate" and clause.tense == "past" and _named(clause, noun := object_of(verb, "from")):
        if school := short(clause, noun):
            yield from fact(clause, "", "study", f"at {school.text}", school, "school", change=-1, sure=0.5)


def _being(clause: Clause) -> Iterator[Claim]:
    """ "I'm Ana", "I'm 34", "I'm married", "I'm a vegan"."""
    verb, word, reading = clause.verb, clause.lemma, clause.reading
    if verb.lower_ in FACTS.statuses and child(verb, "auxpass"):
        parts, change = [verb], int(has_child(verb, "got"))
    elif word in ("be", "become", "turn", "go"):
        parts = [item for part in children(verb, "attr", "acomp", "npadvmod", "dobj", "advmod") for item in conjuncts(part)]
        change = int(word != "be" and (clause.tense == "past" or clause.perfect))
    else:
        return
    for part in parts:
        alone = Phrase(reading, [part])
        phrase = short(clause, part, "of", "with") if part.i != verb.i else alone
        if phrase is None or child(part, "nsubj"):
            continue
        if diet := [t for t in (part, *children(part, "compound", "amod")) if lemma(t) in FACTS.diets]:
            slot = "diet" if lemma(diet[0]).endswith(("an", "ian")) else f"diet:{lemma(diet[0])}"
            yield from fact(clause, "diet", "be", lemma(diet[0]), Phrase(reading, diet[:1]), slot, change=change)
        elif word == "go":
            continue
        elif (age := _age(part)) is not None and not clause.negated:
            yield from fact(clause, "age", "be", f"{age.text} years old", Phrase(reading, [age]), "age", change=change)
        elif part.lower_ in FACTS.statuses:
            partner = short(clause, object_of(part, "to"))
            rest = part.lower_ + (f" to {partner.text}" if partner else "")
            yield from fact(clause, "marital_status", "be", rest, alone, "marital status", change=change)
        elif part.lower_ in FACTS.conditions - FACTS.qualified_conditions and word == "be":
            yield from fact(clause, "health", "be", phrase.text, alone, f"health:{key([part])}")
        elif lemma(part) in FACTS.identities or part.lower_ in FACTS.identities:
            if not is_mine(part) and not child(part, "poss"):
                yield from fact(clause, "is", "be", phrase.text, phrase, f"is:{key(phrase.tokens)}", change=change, sure=0.8)
        elif clause.subject.lower_ == "i" and word == "be" and part.i == verb.i + 1 and _is_given_name(clause, part):
            yield from _name(clause, part)


def _is_given_name(clause: Clause, token: Token) -> bool:
    mention = clause.reading.mentions.at.get(token.i)
    if mention is None or not _named(clause, token) or token.lower_ in FACTS.languages or token.is_upper:
        return False
    return token.pos_ != "ADJ" and mention.kind != "place" and (token.is_title or mention.kind == "person")


def _name(clause: Clause, token: Token) -> Iterator[Claim]:
    span = clause.reading.mentions.name_at(token)
    name = span.text if span is not None else token.text
    name = name.title() if name.islower() else name
    if clause.tense == "present" and not clause.negated:
        yield clause.claim("fact", f"is called {name}", 0.95, predicate="name", value=name, slot="name", subject=None)


def _age(part: Token) -> Token | None:
    if part.lower_ == "old" and word_at(part, -1) == "years" and part.nbor(-2).like_num:
        return part.nbor(-2)
    plain = part.is_digit and 2 <= len(part) <= 2 and not child(part, "prep", "quantmod", "det")
    after = part.nbor() if word_at(part, 1) else None
    ends = after is None or after.text in ".,!" or after.lower_ in ("and", "now", "last", "this", "today", "yesterday")
    return part if plain and ends else None


def _having(clause: Clause) -> Iterator[Claim]:
    verb, word = clause.verb, clause.lemma
    if verb.lower_ == "diagnosed" or word == "suffer":
        for noun in _objects(verb, "with", "from"):
            if illness := short(clause, noun):
                slot = f"health:{key([noun])}"
                yield from fact(clause, "health", "have", illness.text, illness, slot, change=word != "suffer")
        return
    has_got = verb.lower_ == "got" and clause.perfect
    done = clause.tense == "past" or (clause.perfect and not has_got)
    change = (word in FACTS.acquires) - (word in FACTS.parts_with) if done and not clause.progressive else 0
    holds = word in ("own", "have") and not clause.progressive and not (done and not clause.used_to)
    if not (change or holds or has_got or word in ("drive", "take")) or (first := child(verb, "dobj")) is None:
        return
    for noun in conjuncts(first):
        thing = short(clause, noun, "of", "named", "called")
        if thing is None or noun.pos_ not in NOUNS or (has_child(noun, "no") and clause.negated):
            continue
        relation, kind = relation_of(noun)
        if word == "take":
            if lemma(noun) in FACTS.medicines:
                yield from fact(clause, "health", "take", thing.text, thing, f"medicine:{key(thing.tokens)}")
        elif relation and word != "drive":
            if change >= 0 and not is_mine(noun) and (kind == "pet" or not change) and not child(noun, "relcl", "ccomp"):
                slot = f"has:{relation}" if clause.negated or clause.used_to else ""
                name = "has_pet" if kind == "pet" else "has_relation"
                yield from fact(clause, name, "have", thing.text, thing, slot, change=change)
        elif lemma(noun) in FACTS.conditions:
            if not change and (lemma(noun) not in FACTS.qualified_conditions or child(noun, "amod", "compound")):
                yield from fact(clause, "health", "have", thing.text, thing, f"health:{key([noun])}")
        elif lemma(noun) in FACTS.degrees:
            if degree := short(clause, noun, "in", "from"):
                yield from fact(clause, "studied", "have", degree.text, degree, change=change)
        elif word == "drive":
            if not done or clause.used_to:
                if has_child(noun, "a", "an"):
                    yield from fact(clause, "owns", "drive", thing.text, thing, "owns:car")
        elif _is_possession(clause, noun) and not has_child(noun, "no"):
            rest = thing.text if change >= 0 else f"their {bare(thing)}"
            value = thing if change >= 0 and not clause.negated else Phrase(clause.reading, [noun])
            yield from fact(clause, "owns", "have", rest, value, _possession_slot(noun, thing), change=change, sure=0.75)


def _possession_slot(noun: Token, thing: Phrase) -> str:
    return f"owns:{lemma(noun)}"


def _is_possession(clause: Clause, noun: Token) -> bool:
    if lemma(noun) in FACTS.belongings:
        return True
    return clause.lemma == "own" or (clause.lemma in ("have", "buy") and noun.pos_ == "PROPN" and has_child(noun, "a", "an"))


def _diet(clause: Clause) -> Iterator[Claim]:
    noun = child(clause.verb, "dobj") or object_of(clause.verb, "on", "to")
    if noun is None or noun.lower_ != "diet" or clause.lemma not in ("follow", "be", "eat", "keep", "switch", "maintain"):
        return
    if (diet := short(clause, noun)) and child(noun, "amod", "compound", "nmod"):
        named = [token for token in diet.tokens if token.lower_ in FACTS.diets and token.lower_.endswith("an")]
        value = Phrase(clause.reading, named[:1]) if named else diet
        slot = "diet" if named else f"diet:{key(diet.tokens)}"
        yield from fact(clause, "diet", "follow", diet.text, value, slot, change=clause.verb.lower_ == "switched")


def _language(clause: Clause) -> Iterator[Claim]:
    if clause.lemma == "speak" and not clause.progressive:
        for token in clause.reading.doc[clause.verb.i : clause.verb.right_edge.i + 1]:
            if token.lower_ in FACTS.languages and next(t for t in token.ancestors if t.pos_ in ("VERB", "AUX")) == clause.verb:
                value = Phrase(clause.reading, [token], {token.i: token.text.title()})
                yield from fact(clause, "speaks", "speak", value.text, value, f"speaks:{token.lower_}")


def _attribute(clause: Clause) -> Iterator[Claim]:
    """ "My name is Ana", "my birthday is on 3 May", "my car is a Fiat"."""
    noun, verb = clause.subject, clause.verb
    if clause.lemma != "be" or not is_mine(noun) or clause.tense != "present" or clause.negated:
        return
    value = child(verb, "attr", "acomp")
    if noun.lower_ == "name" and not child(noun, "compound") and not has_child(noun, "last", "middle", "maiden"):
        if word_at(verb, 1).isalpha() and verb.nbor().pos_ in (*NOUNS, "ADJ", "X", "VERB") and not verb.nbor().is_stop:
            yield from _name(clause, verb.nbor())
    elif noun.lower_ == "birthday" and (date := when(clause).span) and date.start.date() == date.end.date():
        day = f"{date.start.day} {date.start:%B}"
        yield clause.claim("fact", f"'s birthday is on {day}", 0.9, predicate="birthday", value=day, slot="birthday")
    elif value is not None and lemma(noun) in FACTS.attributes and (phrase := predicate(clause)):
        label, said = short(clause, noun), noun_phrase(clause.reading, value)
        if label and said and (value.pos_ in (*NOUNS, "NUM") or value.like_email):
            about = clause.reading.about(phrase.tokens)
            text, slot = f"'s {bare(label)} {phrase.text}", f"attribute:{bare(label).lower()}"
            yield clause.claim("fact", text, 0.8, predicate="other", value=bare(said), slot=slot, about=about)
