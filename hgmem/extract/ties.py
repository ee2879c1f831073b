"""Claims that somebody has a relative, friend or pet."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from hgmem.extract import trust
from hgmem.extract.mentions import TIES, Referent, singular
from hgmem.extract.wording import article
from hgmem.ontology import Ontology
from hgmem.records import CONFIDENT, Claim

_EVERYBODY_HAS = re.compile("mother|father|parent|family")
_CLOSE = ("relative_of", "partner_of", "has_pet")


def general_role(predicate: str) -> str:
    return {"knows": "acquaintance", "has_pet": "pet"}.get(predicate, predicate.removesuffix("_of"))


def worded(ontology: Ontology, predicate: str, role: str, name: str) -> str:
    role = role or general_role(predicate)
    if name:
        text = ontology.worded(predicate, name, singular(role))
        return re.sub(r"\ba (?=[aeiou])", "an ", text, count=1)
    return f"has {article(role) * (singular(role) == role)}{role}"


def in_passing(found: Iterable[Referent], claims: list[Claim], ontology: Ontology) -> Iterator[Claim]:
    """What "my sister Odile" says, whatever the sentence is about."""
    firm = (claim for claim in claims if claim.ends or claim.confidence >= CONFIDENT)
    stated = {(c.object.name, c.object.relation) for c in firm if c.object and c.predicate in TIES.values()}
    told_of = {claim.subject for claim in claims if claim.confidence >= CONFIDENT}
    for referent in dict.fromkeys(found):
        mention, close = referent.mention, referent.tie in _CLOSE
        new = mention.relation and mention.span[1] and (mention.name, mention.relation) not in stated
        if new and (mention.name or close):
            yield Claim(
                "fact",
                worded(ontology, referent.tie, referent.role, mention.name),
                about=(mention,),
                predicate=referent.tie,
                value=mention.name or mention.relation,
                object=mention,
                confidence=_confidence(referent, mention in told_of),
                span=mention.span,
                importance=_importance(referent),
                area="pets" if mention.kind == "pet" else "people",
            )


def _importance(referent: Referent) -> float:
    if referent.mention.name:
        return 0.9 if referent.tie in _CLOSE else 0.6
    return 0.2 if _EVERYBODY_HAS.search(referent.role) else 0.5


def _confidence(referent: Referent, told_of: bool) -> float:
    if referent.mention.name:
        return trust.NAMED
    return trust.UNCLEARLY_IMPLIED if _EVERYBODY_HAS.search(referent.role) and not told_of else trust.IMPLIED
