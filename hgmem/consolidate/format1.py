"""Reading claims in the terms of format 1, which stored analyses and custom extractors still use.

Those have no object, name their predicates as facts store them, and say the rest in their slot.
"""

from __future__ import annotations

from dataclasses import replace

from hgmem.consolidate.phrasing import gist
from hgmem.ontology import Ontology
from hgmem.records import Claim, Mention

_PREDICATE_OF_SLOT = {
    "home": "lives_in", "region": "lives_in", "employer": "works_at", "workplace": "works_at", "school": "studies_at",
    "course": "studies", "medicine": "takes", "pet": "has_pet", "partner": "partner_of", "attribute": "attribute",
    "marital status": "marital_status",
}  # fmt: skip
_POOLS = ("pet", "partner", "course")  # their slots were never compared whole
_AREAS = {
    "work": ("works_at", "occupation", "colleague_of"),
    "study": ("studies", "studies_at", "studied"),
    "health": ("health", "takes"),
    "home": ("lives_in", "comes_from"),
    "people": ("relative_of", "partner_of", "friend_of", "knows", "marital_status"),
    "pets": ("has_pet",),
    "food": ("diet",),
    "self": ("name", "age", "birthday", "speaks", "is", "goal"),
}
_AREA_OF = {predicate: area for area, predicates in _AREAS.items() for predicate in predicates}


def translated(claim: Claim, ontology: Ontology) -> Claim:
    """With the ontology's predicate and an object, where those can be told. Any other claim stays as it is."""
    if claim.layer == "event" or claim.object:
        return claim
    family, _, topic = claim.slot.removeprefix("+").partition(":")
    predicate = _predicate(claim, family, ontology)
    if predicate not in ontology.predicates:
        return claim
    claim = replace(claim, predicate=predicate, object=_object(claim, predicate, ontology))
    if family in ("attribute", "favourite"):
        claim = replace(claim, attribute=topic if family == "attribute" else f"favourite {topic}")
    if family in _POOLS:
        roles = " ".join(word for word in topic.split() if word not in ("named", "several")) * (family != "course")
        several = "several" in topic.split() and claim.ends
        value = claim.value if not claim.ends or "named" in topic.split() or family == "course" else ""
        claim = replace(claim, slot="", attribute="number of " * several + roles, value=value)
    return claim


def weighed(claim: Claim) -> Claim:
    """With the importance and area that format 1 did not record."""
    area = _AREA_OF.get(claim.predicate, "")
    lasting = bool(area) or claim.kind in ("constraint", "instruction")
    return replace(claim, area=claim.area or area, importance=0.9 if lasting else claim.importance)


def _predicate(claim: Claim, family: str, ontology: Ontology) -> str:
    if claim.layer == "preference" and not claim.predicate:
        return claim.polarity + "s"
    if claim.predicate == "has_relation":
        return _tie(next((mention.relation for mention in claim.about if mention.relation), ""), family, ontology)
    if claim.predicate == "activity":
        return "does"
    if claim.predicate == "no_longer" or (claim.predicate in ("studies", "health", "other") and family):
        return _PREDICATE_OF_SLOT.get(family, family if claim.ends else claim.predicate)
    return claim.predicate


def _tie(role: str, family: str, ontology: Ontology) -> str:
    rules = ontology.role_rules
    if family == "partner" or rules.stage(role):
        return "partner_of"
    if role in rules.kin or role.removesuffix("s") in rules.kin or "law" in role:
        return "relative_of"
    if any(role in roles and "colleague" in roles for roles in rules.overlapping):
        return "colleague_of"
    return "friend_of" if role.endswith(("friend", "friends", "mate")) else "knows"


def _object(claim: Claim, predicate: str, ontology: Ontology) -> Mention | None:
    """The mention that the value names."""
    spec, value = ontology.predicates[predicate], set(gist(claim.value))
    if not spec.relationship:
        return None
    if spec.is_tie:
        beings = [mention for mention in claim.about if mention.kind in spec.objects]
        return beings[0] if len(beings) == 1 else None
    named = [one for one in claim.about if (words := set(gist(one.name or one.text))) and words <= value]
    # Of "the smell of coffee", neither noun is what is liked.
    return named[0] if len(named) == 1 and len(value) - len(gist(named[0].text)) <= 1 else None
