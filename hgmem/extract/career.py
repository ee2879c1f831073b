"""Facts about work and study."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from hgmem.extract.clauses import Clause
from hgmem.extract.keys import key
from hgmem.extract.lexicon import ENTITIES, FACTS
from hgmem.extract.mentions import is_place
from hgmem.extract.stating import bare, beside, ending, fact, has_happened, is_named, is_reminiscence, objects, short
from hgmem.extract.timing import when
from hgmem.extract.tree import (
    child,
    children,
    has_child,
    is_concrete,
    lemma,
    object_of,
    word_at,
)
from hgmem.extract.wording import Phrase
from hgmem.records import Claim

if TYPE_CHECKING:
    from spacy.tokens import Token


def _is_occupation(noun: Token) -> bool:
    return lemma(noun) in FACTS.occupations or lemma(noun).endswith(tuple(FACTS.occupation_endings))


def _may_be_pastime(clause: Clause, role: Token) -> bool:
    """ "I'm a terrible cook" and "I'm a gardener" tell of no new job."""
    if clause.negated or has_child(clause.verb, "now") or has_child(role, "now", "professional", "at"):
        return False
    return lemma(role) in FACTS.pastime_roles or has_child(role, *ENTITIES.judging - {"new"})


def work(clause: Clause) -> Iterator[Claim]:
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
    elif done and (
        verb.lower_ in ("hired", "promoted")
        or (word in ("start", "join") and (thing is None or is_named(clause, thing)))
    ):
        change = 1
    elif word in ("be", "become") and thing is not None and _is_occupation(thing):
        heads, change = [verb, thing], -1 if has_child(thing, "former", "retired") else int(word == "become" and done)
    elif word == "be" and (firm_name := object_of(verb, "at")) is not None and is_named(clause, firm_name):
        if not (clause.no_longer or (firm_name.lower_ in FACTS.firms and word_at(firm_name, 1) == "now")):
            return  # only visiting
    elif word not in ("work", "intern", "teach") or has_child(verb, "out"):
        return
    roles = [noun for head in heads for noun in objects(head, "as", *["to"] * (word == "promote"))]
    if word in ("be", "become"):
        roles = heads[1:]
    employers = [noun for head in heads for noun in objects(head, "at", "for")]
    if word == "join" and thing is not None:
        # "I joined Riverside Runners" is no new job, so it takes a role, a firm's name or a job just left to tell.
        firm = any(token.lower_ in FACTS.firms for token in clause.reading.mentions.name_at(thing) or ())
        after_leaving = verb.dep_ == "conj" and lemma(verb.head) in ("quit", "leave", "resign")
        employers = [thing] if roles or firm or after_leaving else []
    for role in roles[:1]:
        praise = clause.who is not None and has_child(role, "such", *ENTITIES.judging)
        if not praise and (title := short(clause, role, "of")) and (is_concrete(role) or _is_occupation(role)):
            title.tokens = [token for token in title.tokens if token.lower_ not in ("former", "retired")]
            aged = {t.i for old in children(role, "amod") if old.lower_ == "old" for t in old.subtree}
            if aged:  # the age is a fact of its own
                title.tokens = [token for token in title.tokens if token.i > max(aged)]
            article = "" if title.tokens[0].pos_ in ("DET", "PRON") else "an " if title.text[0] in "aeio" else "a "
            slot = "studying" if lemma(role) == "student" else beside(clause, role, "occupation")
            if slot == "occupation" and word == "be" and not change and _may_be_pastime(clause, role):
                slot = "+occupation"
            yield from fact(clause, "occupation", "be", article + title.text, title, slot, change=change)
    for noun in employers:
        workplace = is_concrete(noun) and noun.pos_ == "NOUN" and has_child(noun, "a", "an", "the") and word != "start"
        if (is_named(clause, noun) or workplace) and (employer := short(clause, noun)):
            if roles and lemma(roles[0]) == "student":
                yield from fact(clause, "studies", "study", f"at {employer.text}", employer, "school", change=change)
            else:
                slot = "employer" if is_named(clause, noun) or change else "workplace"
                slot = beside(clause, noun, slot)
                rest = f"{'for' if noun.head.lower_ == 'for' else 'at'} {employer.text}"
                yield from fact(clause, "works_at", "work", rest, employer, slot, change=change)
            return


def _leaving(clause: Clause, thing: Token | None, job: Token | None) -> Iterator[Claim]:
    word = clause.lemma
    known = clause.reading.mentions.at.get(thing.i) if thing is not None else None
    left = known and known.kind != "person" and is_named(clause, thing) and word in ("quit", "leave")
    named = [thing] if thing is not None and left else []
    if named and is_place(named[0].text):
        return
    if word == "retire" and any(token.lower_ in ("night", "bed", "evening", "race") for token in clause.verb.subtree):
        return
    dismissed = clause.verb.lower_ in ("fired", "laid") and child(clause.verb, "auxpass") is not None
    if not (named or job is not None or dismissed or (thing is None and word in ("quit", "resign", "retire"))):
        return
    named += [noun for head in (clause.verb, job) if head is not None for noun in objects(head, "at", "from", "for")]
    for role in (noun for head in (clause.verb, job) if head is not None for noun in objects(head, "as")):
        if title := short(clause, role):
            yield from fact(clause, "", "be", title.text, title, "occupation", change=-1)
    if word == "retire" and not clause.negated and not any(objects(clause.verb, "as", "from", "to")):
        yield ending(clause, "no longer has their former occupation", "occupation")
    employer = next((short(clause, noun) for noun in named if is_named(clause, noun)), None)
    if employer:
        yield from fact(clause, "", "work", f"at {employer.text}", employer, "employer", change=-1)
    else:
        sure = 0.8 if job is not None or word != "quit" else 0.6
        yield from fact(
            clause, "", "have", "their former job", Phrase(clause.reading), "employer", change=-1, sure=sure
        )


def study(clause: Clause) -> Iterator[Claim]:
    verb, word = clause.verb, clause.lemma
    subject = child(verb, "dobj") if word == "study" else object_of(verb, "in") if word == "major" else None
    if subject is not None and is_concrete(subject) and (field := short(clause, subject)):
        if clause.tense == "past" and not clause.negated and not clause.used_to and not when(clause).span:
            about = clause.reading.about(field.tokens)
            yield clause.claim(
                "fact", f"studied {field.text}", 0.8, predicate="studied", value=bare(field), about=about
            )
        else:
            family = "studies" if subject.lower_ in FACTS.languages else "course"  # a language outlasts a degree
            yield from fact(clause, "studies", "study", field.text, field, f"{family}:{key(field.tokens)}")
    degree = (
        child(verb, "dobj") if word in ("do", "get", "pursue", "finish") else object_of(verb, "on", "for", "towards")
    )
    if (
        degree is not None
        and clause.progressive
        and lemma(degree) in FACTS.degrees
        and (course := short(clause, degree, "in"))
    ):
        yield from fact(clause, "studies", "be", f"studying for {course.text}", course, f"course:{lemma(degree)}")
    places = [*objects(verb, "at"), *(objects(subject, "at") if subject is not None else ())] if word == "study" else []
    if word in ("attend", "go"):
        places = [t for t in (child(verb, "dobj"), object_of(verb, "to")) if t is not None and not clause.progressive]
        places = [t for t in places if any(lemma(part) in FACTS.schools for part in t.subtree)]
    if places and is_named(clause, places[0]) and (school := short(clause, places[0])):
        yield from fact(clause, "studies", "study", f"at {school.text}", school, "school")


def end_of_study(clause: Clause) -> Iterator[Claim]:
    verb, word = clause.verb, clause.lemma
    left = word == "graduate" or (word == "drop" and word_at(verb, 1) == "out")
    noun = next(iter(objects(verb, "from", "of")), None) if left else child(verb, "dobj")
    academic = noun is not None and lemma(noun) in FACTS.schools | FACTS.degrees | {"study"}
    if not has_happened(clause) or object_of(verb, "to") is not None:
        return
    if not left and not (word in ("finish", "complete") and noun is not None and academic and lemma(noun) != "school"):
        return
    school = short(clause, noun) if left and is_named(clause, noun) else None
    if school and (word == "graduate" or academic):
        yield from fact(clause, "", "study", f"at {school.text}", school, "school", change=-1, sure=0.5)
    # "I graduated from Leeds" may be a line from a CV, and says nothing of what is studied now.
    news = when(clause).span or clause.perfect or has_child(verb, "just", "finally", "recently")
    news = news or (left and not child(verb, "prep", "dobj"))
    if not news and not left and noun is not None and lemma(noun) in FACTS.degrees:
        yield ending(clause, f"has finished their {noun.text}", f"course:{lemma(noun)}")
    fits = noun is None or academic or (school and word == "graduate")
    if news and fits and not is_reminiscence(clause) and (word != "drop" or noun is not None):
        yield ending(clause, "is no longer a student", "studying")
        yield ending(clause, "has ended their studies", "course:")
        if not school:
            yield ending(clause, "no longer studies at their former school", "school")
