"""Claims whose own words show that they replace more, or less, than their fields say."""

from __future__ import annotations

import re
from dataclasses import replace

from hgmem.ontology import Ontology
from hgmem.records import Claim

_DOUBTFUL = 0.5
_FOR_A_WHILE = re.compile(
    r"\b(?:for|over) (?:[\w-]+ ){1,4}?(?:day|night|week|weekend|fortnight|month|summer|winter|term|semester)s?\b"
    r"(?! (?:now|already|so far))|\btemporarily\b",
    re.IGNORECASE,
)
_NEW_DATE = re.compile(r"\b(?:(?:is|are) now|rescheduled|postponed|pushed (?:back|to)|brought forward)\b")
_SO_FAR = re.compile(r"\b(?:has|have|had|been)\b")


def checked(claim: Claim, ontology: Ontology) -> Claim:
    if claim.status == "planned" and claim.start_at and _NEW_DATE.search(claim.text):
        return replace(claim, status="moved")
    predicate = ontology.predicates.get(claim.predicate)
    if predicate is None or claim.slot or claim.ends or predicate.cardinality != "one" or not predicate.objects:
        return claim
    if _FOR_A_WHILE.search(claim.text) and not _SO_FAR.search(claim.text):
        # A summer job is a job, but a short stay is not a home.
        return replace(claim, predicate="other") if predicate.objects == ("place",) else replace(claim, additional=True)
    if claim.object and claim.object.kind not in (*predicate.objects, "concept"):  # "I moved to Linux"
        return replace(claim, confidence=min(claim.confidence, _DOUBTFUL))
    return claim
