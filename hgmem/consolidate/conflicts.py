"""When a fact or preference repeats another, and when it replaces one. A wrong closing is worse than a missed one."""

from __future__ import annotations

import re
from dataclasses import replace
from datetime import timedelta

import msgspec

from hgmem.consolidate import cues, names
from hgmem.consolidate.conflict_keys import (
    UNKNOWN,
    attribute_of,
    common_noun,
    is_count,
    is_favourite,
    restates_figure,
    slot_key,
)
from hgmem.consolidate.phrasing import same_value, stems
from hgmem.consolidate.resolved_claims import ResolvedClaim
from hgmem.consolidate.versions import Verdict, Version, only
from hgmem.ontology import Ontology, Predicate

_LONG_AFTER = timedelta(days=180)


def judge(said: ResolvedClaim, near: list[Version], ontology: Ontology) -> Verdict:
    slotted = [old for old in near if said.claim.slot and old.first.claim.slot]
    others = [old for old in near if not (said.claim.slot and old.first.claim.slot)]
    predicate = ontology.predicates.get(said.claim.predicate, UNKNOWN)
    repeated = next((old for old in slotted if _repeats_in_slot(said, old.first)), None)
    if not said.former_id or not said.claim.slot:
        repeated = repeated or next((old for old in reversed(others) if _repeats(said, old.best, predicate)), None)
    replaced = [old for old in slotted if old is not repeated and _replaces_in_slot(said, repeated, old)]
    rivals = [old for old in others if old is not repeated]
    if said.former_id and (said.claim.slot or not said.claim.ends):  # between format 1's claims, slots decide
        rivals = [old for old in rivals if not old.first.former_id]
    if said.claim.ends:
        replaced += _ended(said, [old for old in rivals if not old.first.claim.ends], predicate)
    else:
        replaced += [old for old in rivals if _resumes(said, old.best)]
        held = [old for old in rivals if not old.first.claim.ends]
        replaced += [] if repeated and repeated.beside else _replaced(said, held, predicate)
    return Verdict(repeated, tuple(replaced))


def as_taking(said: ResolvedClaim, near: list[Version]) -> ResolvedClaim:
    """Read a new dose as a statement of taking that medicine, so that it replaces the old dose and keeps the tie."""
    medicine = names.noun(said.claim.attribute)[:-1]
    for old in (version.best for version in near):
        if is_count(old) and old.value == medicine and not old.claim.ends and cues.comparable(said, old):
            claim = replace(said.claim, predicate=old.claim.predicate, attribute=old.claim.attribute)
            return msgspec.structs.replace(said, claim=claim, object=old.object, original=said.original or said)
    return said


def _repeats_in_slot(said: ResolvedClaim, other: ResolvedClaim) -> bool:
    new, old = said.claim, other.claim
    if said.home != other.home or bool(new.rival_slot) != bool(old.rival_slot):
        return False
    if new.predicate == "note":
        return new.value == old.value
    # Where the slot names the target, as a taste's does, another wording of the target is the same target.
    same_sense = (new.layer, new.ends, new.polarity) == (old.layer, old.ends, old.polarity)
    return same_sense and (same_value(said.value, other.value) or new.slot.startswith("taste:"))


def _replaces_in_slot(said: ResolvedClaim, repeated: Version | None, version: Version) -> bool:
    new, old, value, held = said.claim, version.first.claim, said.value, version.first.value
    if said.home != version.first.home:
        rivals = slot_key(new.rival_slot) == slot_key(old.slot) or slot_key(old.rival_slot) == slot_key(new.slot)
        return rivals and (new.polarity, new.ends) != (old.polarity, old.ends)
    if not new.ends and not old.ends:
        return not (new.slot.startswith("+") or version.beside or (repeated and repeated.beside))
    if new.ends == old.ends or (version.beside and not (value and same_value(value, held))):
        return False
    # The slot says which thing is meant, unless the ending is more exact: "I sold my Fiat" spares a Honda.
    _, family, *topic = slot_key(new.slot)
    exact = family == "owns" and not set(topic) & set(value if new.ends else held)
    return not value or not held or same_value(value, held) or (":" in new.slot and not exact)


def _repeats(said: ResolvedClaim, other: ResolvedClaim, predicate: Predicate) -> bool:
    new, old = said.claim, other.claim
    if (new.layer, new.predicate, new.polarity, new.ends) != (old.layer, old.predicate, old.polarity, old.ends):
        return False
    if said.former_id and other.former_id:
        return said.former_id == other.former_id
    if not said.value and said.home != other.home:
        return False
    if new.predicate == "attribute":
        return _same_attribute(said, other) and said.value == other.value
    if predicate.cardinality == "one":
        return same_value(said.value, other.value)
    if said.value != other.value or _recounts(said, other) or _other_figures(said, other):
        return False
    if is_favourite(said) and is_favourite(other):
        return attribute_of(said) == attribute_of(other)
    # Two things told of one hobby are two memories.
    return min(len(said.details - other.details), len(other.details - said.details)) < 2


def _other_figures(said: ResolvedClaim, other: ResolvedClaim) -> bool:
    ours, theirs = cues.figures(said), cues.figures(other)
    return bool(ours - theirs and theirs - ours)


def _recounts(said: ResolvedClaim, other: ResolvedClaim) -> bool:
    """The same is said of the same thing, with another number: a dose, or how many there are."""
    if said.value != other.value:
        return False
    if is_count(said) and is_count(other):
        return stems(said.claim.value) != stems(other.claim.value)
    alike = _other_figures(said, other) and cues.frame(said) == cues.frame(other)
    return alike and (bool(said.value) or cues.says_now(said))


def _restates(said: ResolvedClaim, old: ResolvedClaim) -> bool:
    attribute = set(attribute_of(old))
    named = attribute <= said.words if cues.says_now(said) else attribute == cues.frame(said)
    return old.claim.predicate == "attribute" and named and cues.comparable(said, old) and _context(old) <= said.words


def _same_attribute(said: ResolvedClaim, other: ResolvedClaim) -> bool:
    """Of the same thing: the port of staging is not the port of production."""
    if not same_value(attribute_of(said), attribute_of(other)):
        return False
    ours, theirs = (_context(one) for one in (said, other))
    return not (ours - other.words and theirs - said.words)


def _context(said: ResolvedClaim) -> set[str]:
    things = {word for who in said.about if who != said.object for word in stems(who.name)}
    return things.difference(attribute_of(said), stems(said.claim.value))


def _replaced(said: ResolvedClaim, held: list[Version], predicate: Predicate) -> list[Version]:
    claim = said.claim
    if claim.layer == "preference":
        return [old for old in held if old.best.claim.layer == "preference" and _overrules(said, old.best)]
    alike = [old for old in held if old.best.claim.predicate == claim.predicate and old.best.message != said.message]
    if claim.predicate == "attribute":
        return _revalued(said, alike)
    recounted = [old for old in alike if _recounts(said, old.best)]
    others = [old for old in alike if not same_value(said.value, old.best.value) and not old.beside]
    if restates_figure(said):
        recounted += only([old for old in held if old.best.message != said.message and _restates(said, old.best)])
    if claim.additional or not said.value:
        return recounted
    if predicate.cardinality == "one":
        return [old for old in others if _competes(said, old.best, predicate) and not _only_describes(said, old)]
    if any(word in predicate.exclusive for word in said.value):
        return [old for old in others if any(word in predicate.exclusive for word in old.best.value)]
    if predicate.per_purpose and cues.says_now(said) and (purpose := cues.purpose(said)):
        recounted += only([old for old in others if cues.purpose(old.best) == purpose])
    return recounted + (only(others) if predicate.moves and cues.moves_on(said) and _fits(said, predicate) else [])


def _overrules(said: ResolvedClaim, other: ResolvedClaim) -> bool:
    new, old = said.claim, other.claim
    if said.value == other.value:
        # One can love what one must not eat.
        return new.polarity != old.polarity and not (old.kind == "constraint" and new.kind == "taste")
    if said.message == other.message or new.polarity != old.polarity:
        return False
    if is_favourite(said):
        return is_favourite(other) and attribute_of(said) == attribute_of(other) and not new.additional
    # "Reply in Catalan" after "reply in Portuguese"
    same_order = new.kind == old.kind == "instruction" and said.details == other.details and new.polarity == "like"
    manner = all(re.search(rf"\bin {re.escape(one.value)}", one.text) for one in (new, old))
    named = new.value[:1].isupper() and old.value[:1].isupper()
    return same_order and ((manner and named) or "instead" in said.quote.casefold())


def _revalued(said: ResolvedClaim, held: list[Version]) -> list[Version]:
    """The value that an attribute had. "The timeout" is the gateway timeout, if there is no other."""
    same = [old for old in held if _same_attribute(said, old.best)]
    exact = [old for old in same if attribute_of(old.best) == attribute_of(said)]
    fuller = [old for old in same if set(attribute_of(said)) <= old.best.words]
    return [old for old in only(exact or fuller) if old.best.value != said.value]


def _fits(said: ResolvedClaim, predicate: Predicate) -> bool:
    return not predicate.objects or said.object is None or said.object.kind in predicate.objects


def _level(said: ResolvedClaim, predicate: Predicate) -> int:
    """Values at different levels hold together: one lives in a flat, in Norway and in Oslo."""
    if not predicate.objects:
        return 0
    if said.claim.slot == "dwelling" or not _fits(said, predicate):
        return 0 if said.object and said.object.kind != "concept" else -1
    if "place" in predicate.objects and names.fold(said.claim.value).removeprefix("the ") in names.REGIONS:
        return 1
    named = said.object.kind != "concept" if said.object else said.claim.value[:1].isupper()
    return 2 if named or predicate.objects == ("concept",) else 1


def _competes(said: ResolvedClaim, other: ResolvedClaim, predicate: Predicate) -> bool:
    new, old = _level(said, predicate), _level(other, predicate)
    # A move to another country does leave the town.
    return new == old or (said.news and 0 < new < old)


def _only_describes(said: ResolvedClaim, old: Version) -> bool:
    """One is many things at once, so "I'm a runner" soon after "I'm a nurse" is no change of job."""
    last = old.statements[-1].at
    soon = said.at is None or last is None or said.at - last < _LONG_AFTER
    plain = said.claim.text.startswith(("is a ", "is an ")) and not said.news and not cues.says_now(said)
    return plain and soon and said.object is not None and said.object.kind == "concept"


def _resumes(said: ResolvedClaim, ending: ResolvedClaim) -> bool:
    new, old = said.claim, ending.claim
    if not old.ends or new.predicate != old.predicate or said.message == ending.message:
        return False
    return ending.value in (said.value, ())


def _ended(said: ResolvedClaim, held: list[Version], predicate: Predicate) -> list[Version]:
    claim = said.claim
    alike = [old for old in held if old.best.claim.predicate == claim.predicate]
    if claim.predicate == "attribute":
        return [old for old in alike if _same_attribute(said, old.best) and said.value in ((), old.best.value)]
    if not said.value:
        alike = [old for old in alike if not old.beside]
        return alike if predicate.cardinality == "one" or said.former_id else only(alike)
    # A liking outlasts the thing liked, unless it was only guessed from that.
    also = [old for old in held if old.best.claim.predicate in predicate.also_ends]
    alike += [old for old in also if old.best.claim.kind != "taste" or not old.trusted]
    if claim.kind == "instruction":  # "stop using tables" ends the order, whichever way either is put
        alike += [old for old in held if old.best.claim.kind == "instruction" and old.best.claim.polarity == "like"]
    exact = [old for old in alike if old.best.value == said.value or _same_doing(said, old.best)]
    # "The Civic" is the Honda Civic and "my egg allergy" is about eggs, but small dogs are not all dogs.
    partial = [old for old in alike if same_value(said.value, old.best.value) and old.best.claim.kind != "taste"]
    return exact or only(partial or [old for old in alike if common_noun(old.best) == said.value])


def _same_doing(ending: ResolvedClaim, other: ResolvedClaim) -> bool:
    """In a habit, to smoke is smoking, although fishing is not fish in a taste."""
    return (
        other.claim.layer == "fact" and bool(words := stems(ending.claim.value)) and words == stems(other.claim.value)
    )
