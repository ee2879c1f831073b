"""Words an object's claim from the ontology, where the clause's own words cannot be used."""

from __future__ import annotations

from hgmem.extract import ties, wording
from hgmem.extract.clauses import ClauseView
from hgmem.extract.mentions import TIES
from hgmem.extract.tags import Mark
from hgmem.extract.wording import article
from hgmem.records import Claim

LITERAL = ("name", "age", "birthday", "marital_status")  # their objects are no entities


def worded(view: ClauseView, claim: Claim, mark: Mark) -> str:
    referent, ontology = view.referent(mark), view.passage.ontology
    if mark.role in TIES.values():
        role, name = (referent.role, referent.mention.name) if referent else ("", view.words(mark))
        return ties.worded(ontology, mark.role, role, name)
    if mark.role in LITERAL:
        return ontology.worded(mark.role, claim.value)
    name = claim.object.name if claim.object and claim.object.kind != "concept" else view.words(mark)
    name = referent.words if referent and mark.kind == "thing" else name or view.words(mark)
    if mark.role == "does":
        return wording.of_pastime(name, played=claim.area == "games" or view.played(mark))
    if mark.role == "health" and not claim.ends and view.after("my", mark) and view.clause.layer == "event":
        return f"has had trouble with their {name}"
    name = _determiner(view, mark, name) + name
    if claim.ends and not claim.value:
        return f"has {name}"
    if claim.attribute.startswith("favourite"):
        return f"'s {claim.attribute} is {name}"
    if claim.kind == "constraint" and claim.polarity == "dislike":
        allergy = "allerg" in (view.passage.question + view.text[view.clause.start : view.clause.end]).lower()
        return f"is allergic to {name}" if allergy else f"avoids {name}"
    return ontology.worded(claim.predicate, name)


def _determiner(view: ClauseView, mark: Mark, name: str) -> str:
    if mark.role in ("occupation", "is") or view.after(r"an?(?: [\w-]+)?", mark):
        return "" if wording.is_plural(name) else article(name)
    if mark.kind in ("thing", "project") and mark.role != "health":
        owned = view.after("my|our|(the)", mark)
        return "" if not owned else "the " if owned[1] else "their "
    return ""
