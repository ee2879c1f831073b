"""Which statements may bear on each other, so that adding one replays only those.

Each has a `home`, and meets all that share it. It may also be `listed` under other keys, where it is met only by
the few statements that `seek` such a key: endings, corrections and changes of plan.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import UTC, datetime

import msgspec

from hgmem.consolidate import cues, names
from hgmem.consolidate.phrasing import MONTHS, gist, stems
from hgmem.consolidate.references import BEINGS
from hgmem.consolidate.resolved_claims import ResolvedClaim
from hgmem.graph import digest
from hgmem.ontology import Ontology, Predicate

Key = tuple[str, ...]

POOLED = ("has_pet", "partner_of")
"""These ties of a subject share a home, since an ending need not say which it means: "my dog died"."""
UNKNOWN = Predicate()
_ONE_OF = re.compile(r"\b(?:(?:one|some) of|another|among)\b", re.IGNORECASE)
_OF_TIME = frozenset(stems(" ".join([*MONTHS, "pm"])))
_QUARTERS_SOUGHT = range(-1, 5)  # round the time of saying, for the plan that was moved or called off


def keyed(said: ResolvedClaim, ontology: Ontology) -> ResolvedClaim:
    predicate = ontology.predicates.get(said.claim.predicate, UNKNOWN)
    if said.claim.layer == "event":
        home, listed, seeks = _of_event(said)
    else:
        home, listed, seeks = (
            _home(said, predicate),
            [*_listed(said, predicate, ontology)],
            [*_sought(said, predicate, ontology)],
        )
    if said.claim.slot or (said.former_id and said.claim.predicate not in POOLED):
        # Format 1's claims keep their own keys, and also meet those that the ontology files.
        bridge = [home, *seeks] if said.former_id and said.claim.layer != "event" else []
        rival = [slot_key(said.claim.rival_slot)] if said.claim.rival_slot else []
        home, seeks = slot_key(said.claim.slot) if said.claim.slot else said.former_id, [*bridge, *rival]
    own = digest(said.subject.id, *home)
    sought = {digest(said.subject.id, *key) for key in seeks}
    if not (said.claim.ends or said.claim.corrects):  # only these look for what is listed at their own home
        sought.discard(own)
    also = {digest(said.subject.id, *key) for key in listed} - {own}
    # A correction may not name what it corrects, but it follows soon.
    sitting = int(said.at.timestamp()) // 3600 if said.at else -1 - said.arrival // 32
    if said.claim.corrects:
        sought |= {digest(said.speaker, str(sitting + step)) for step in (0, -1 if said.at else 1)}
    if said.claim.value and said.claim.predicate != "note" and not said.former_id:
        also.add(digest(said.speaker, str(sitting)))
    return msgspec.structs.replace(said, home=own, listed=tuple(sorted(also - sought)), seeks=tuple(sorted(sought)))


def slot_key(slot: str) -> Key:
    family, _, topic = slot.partition(":")
    return ("slot", slot) if family == "note" else ("slot", family.removeprefix("+"), *gist(topic))


def attribute_of(said: ResolvedClaim) -> tuple[str, ...]:
    return stems(said.claim.attribute) or gist(said.claim.attribute)


def is_count(said: ResolvedClaim) -> bool:
    return said.claim.attribute.startswith("number of ")


def common_noun(said: ResolvedClaim) -> tuple[str, ...]:
    """What a named belonging is: "car", of a Honda Civic."""
    return names.noun(said.claim.attribute) if said.claim.predicate == "owns" and not is_count(said) else ()


def is_favourite(said: ResolvedClaim) -> bool:
    """The one favourite of its category, which "one of my favourite songs" is not."""
    claim = said.claim
    return claim.layer == "preference" and bool(claim.attribute) and not _ONE_OF.search(claim.text)


def is_post(said: ResolvedClaim, ontology: Ontology) -> bool:
    """A role, such as a doctor's, that can pass from one person to another."""
    rules = ontology.role_rules
    return bool(said.role) and said.claim.predicate not in POOLED and said.role not in (*rules.many, *rules.kin)


def is_dose(said: ResolvedClaim) -> bool:
    """Perhaps of a medicine that is known: "my lisinopril dose is 20 mg"."""
    claim = said.claim
    return claim.predicate == "attribute" and claim.area == "health" and " " in claim.attribute and not claim.ends


def restates_figure(said: ResolvedClaim) -> bool:
    """A loose remark that may give an attribute's new value: "they put the rent up, it's 1075 now"."""
    if said.claim.predicate != "other" or said.claim.ends or len(cues.figures(said)) != 1:
        return False
    return len(cues.frame(said)) <= (6 if cues.says_now(said) else 2)


def _home(said: ResolvedClaim, predicate: Predicate) -> Key:
    claim = said.claim
    if predicate.is_tie:
        if claim.predicate in POOLED:
            return (claim.predicate,)
        return ("tie", said.object.id) if said.object and not is_count(said) else ("role", names.singular(said.role))
    if is_favourite(said):
        return "favourite", *attribute_of(said)
    if claim.predicate == "attribute":
        return "attribute", *attribute_of(said)[-1:]
    if predicate.cardinality == "one" or any(word in predicate.exclusive for word in said.value):
        return (claim.predicate,)
    if said.value:
        return "value", *said.value
    return ("frame", *sorted(cues.frame(said))) if cues.figures(said) else ("text", *gist(claim.text))


def _listed(said: ResolvedClaim, predicate: Predicate, ontology: Ontology) -> Iterator[Key]:
    if said.claim.ends or not said.value:
        return
    if predicate.moves:
        yield (said.claim.predicate,)
    if predicate.per_purpose and (purpose := cues.purpose(said)):
        yield said.claim.predicate, *sorted(purpose)
    if predicate.is_tie and is_post(said, ontology):
        yield "role", said.role
    if predicate.is_tie or predicate.cardinality == "one":
        yield ("value", *said.value)
    elif predicate.relationship and said.claim.layer == "fact" and len(said.value) <= 3:
        named = said.object is not None and said.object.kind != "concept"
        words = (*said.value[0 if named else -1 :], *common_noun(said)[-1:])
        yield from (("value", word) for word in words if word.isalpha())


def _sought(said: ResolvedClaim, predicate: Predicate, ontology: Ontology) -> Iterator[Key]:
    claim = said.claim
    if claim.corrects:
        yield "value", *names.noun(claim.corrects)
    if said.value and (is_favourite(said) or claim.ends):
        yield "value", *said.value
    if predicate.is_tie or claim.corrects:
        yield from _sought_by_tie(said, ontology)
    elif claim.ends and len(said.value) <= 3:
        yield from (("value", form) for word in said.value for form in _plain_forms(word))
    if predicate.moves and (cues.moves_on(said) or (claim.ends and not said.value)):
        yield (claim.predicate,)
    if predicate.per_purpose and not claim.ends and cues.says_now(said) and cues.purpose(said):
        yield claim.predicate, *sorted(cues.purpose(said))
    if claim.kind == "instruction" and said.value and said.details and not claim.ends:
        yield "instruction", *sorted(said.details)
    if is_dose(said):
        yield "value", *names.noun(claim.attribute)[:-1]
    if restates_figure(said):
        yield from (("attribute", word) for word in cues.topic(said))


def _sought_by_tie(said: ResolvedClaim, ontology: Ontology) -> Iterator[Key]:
    if is_post(said, ontology) and (said.role in ontology.role_rules.sole or cues.is_new(said)):
        yield "role", said.role
    if said.object and said.object.kind == "person" and (is_count(said) or said.claim.corrects):
        yield "tie", said.object.id


def _plain_forms(word: str) -> set[str]:
    """Giving up smoking ends "smokes"."""
    root = word.removesuffix("ing")
    return {word, root, root + "e", root[:-1]} if root != word and len(root) > 2 else {word}


def _nouns(said: ResolvedClaim) -> list[str]:
    """What an event may be called by, the likeliest first. People come last, since they are in so many."""
    ranked = sorted(said.about, key=lambda who: (who.kind in BEINGS, who.name))
    places = [who.name for who in ranked if who.kind == "place"]
    others = [who.name for who in ranked if who.kind not in (*BEINGS, "place")]
    phrases = [*places[:1], said.claim.attribute, *others] if places or others or said.claim.attribute else []
    heads = [words[-1] for phrase in phrases or [who.name for who in ranked] if (words := _lettered(phrase))]
    return list(dict.fromkeys(heads)) or _lettered(said.claim.text)[-1:] or [""]


def _lettered(phrase: str) -> list[str]:
    return [word for word in stems(phrase) if word.isalpha() and word not in _OF_TIME]


def _of_event(said: ResolvedClaim) -> tuple[Key, list[Key], list[Key]]:
    """Few of these keys are sought, or a busy season's events would all be joined, and be replayed as one."""
    claim, called = said.claim, _nouns(said)[:3]
    start = claim.start_at or said.at
    if start is None:  # with no time to bound it, only its words can
        return ("event", *(called[:1] if claim.status != "happened" else gist(claim.text))), [], []
    home = ("event", called[0], str(_quarter(start)))
    if claim.status == "happened":
        return home, [], []
    listed: list[Key] = [
        ("plan", noun, str(_quarter(start))) for noun in called[:2] if claim.start_at or claim.attribute
    ]
    seeks: list[Key] = [("day", noun, str(start.date())) for noun in called if claim.start_at]
    if claim.status != "planned":
        quarters = [str(_quarter(said.at or start) + step) for step in _QUARTERS_SOUGHT]
        seeks += [("plan", noun, quarter) for noun in called[:2] for quarter in quarters]
    return home, listed, seeks


def _quarter(at: datetime) -> int:
    at = at.astimezone(UTC)
    return at.year * 4 + (at.month - 1) // 3
