"""When one statement of a relative, partner, colleague or pet repeats or replaces another."""

from __future__ import annotations

from hgmem.consolidate import cues, names
from hgmem.consolidate.conflict_keys import is_count, is_post
from hgmem.consolidate.phrasing import gist, same_value
from hgmem.consolidate.resolved_claims import ResolvedClaim
from hgmem.consolidate.versions import Verdict, Version, only
from hgmem.ontology import Ontology, RoleRules


def judge(said: ResolvedClaim, near: list[Version], ontology: Ontology) -> Verdict:
    rules = ontology.role_rules
    ties = [old for old in near if old.best.claim.predicate == said.claim.predicate]
    held = [old for old in ties if not old.best.claim.ends]
    endings = [old for old in ties if old.best.claim.ends]
    if said.claim.ends:
        repeated = next((old for old in endings if _same_being(said, old.best)), None)
        return Verdict(repeated, tuple(_meant(said, held)))
    if is_count(said):
        return _recounted(said, held)
    same = [old for old in held if _same_being(said, old.best)]
    outgrown = [old for old in same if _advances(said.role, old.best.role, rules)]
    repeated = next((old for old in same if old not in outgrown and _repeats(said, old.best, rules)), None)
    # A couple may get back together, and a new dog ends having none.
    resumed = [
        old for old in endings if _same_being(said, old.best) or (not _name(old.best) and _alike(said, old.best))
    ]
    resumed = [old for old in resumed if old.best.message != said.message and not is_former(said.role)]
    return Verdict(repeated, (*outgrown, *resumed, *_predecessors(said, held, ontology)))


def _recounted(said: ResolvedClaim, held: list[Version]) -> Verdict:
    """Of the ties that name nobody, a count repeats those with its number or none, and replaces the rest."""
    alike = [old for old in held if _roles(old.best) == _roles(said) and (is_count(old.best) or not _name(old.best))]
    same = [old for old in alike if old.best.object == said.object and not _other_count(said, old.best)]
    others = [old for old in alike if old not in same and old.best.message != said.message]
    return Verdict(next(iter(same), None), tuple(old for old in others if is_count(old.best) or cues.figures(old.best)))


def _other_count(said: ResolvedClaim, other: ResolvedClaim) -> bool:
    if not is_count(other):
        return bool(cues.figures(other)) and cues.figures(other).isdisjoint(cues.figures(said))
    numbers = cues.figures(said) & cues.figures(other)
    return not numbers and gist(other.claim.value) != gist(said.claim.value)


def is_former(role: str) -> bool:
    return role == "ex" or role.startswith(("former ", "ex-"))


def remembered(said: ResolvedClaim, near: list[Version]) -> Version | None:
    """The ending after which a mention brings nobody back: "I miss my dog Rex"."""
    if said.claim.ends or said.entered:
        return None
    for ending in near:
        last = ending.best
        if last.claim.ends and last.claim.predicate == said.claim.predicate and _same_being(said, last):
            # Only an ending that names the pet is sure enough to outweigh what is said later.
            gone = (
                said.claim.predicate == "has_pet" and said.claim.value[:1].isupper() and last.claim.value[:1].isupper()
            )
            if (gone and (ending.supersedes or last.trusted)) or last.message == said.message:
                return ending
    return None


def _roles(said: ResolvedClaim) -> set[str]:
    return {names.singular(word) for word in said.role.split()} - {"pet", "former"}


def _name(said: ResolvedClaim) -> tuple[str, ...]:
    """Empty for somebody known only by their role."""
    if said.object:
        return () if "'s " in said.object.name else gist(said.object.name)
    return gist(said.claim.value) if said.claim.value[:1].isupper() else ()


def _alike(one: ResolvedClaim, other: ResolvedClaim) -> bool:
    return not _roles(one) or not _roles(other) or bool(_roles(one) & _roles(other))


def _same_being(one: ResolvedClaim, other: ResolvedClaim) -> bool:
    if one.object and other.object:
        return one.object.id == other.object.id
    return same_value(_name(one), _name(other)) and (bool(_name(one)) or _roles(one) == _roles(other))


def _repeats(said: ResolvedClaim, other: ResolvedClaim, rules: RoleRules) -> bool:
    if said.former_id and other.former_id:
        return said.former_id == other.former_id
    sole = said.role in rules.sole or other.role in rules.sole
    return said.role == other.role or not (sole or is_former(said.role) or is_former(other.role))


def _advances(new: str, old: str, rules: RoleRules) -> bool:
    """A girlfriend becomes a wife, and a manager a former one."""
    if is_former(new):
        return not is_former(old) and (bool(rules.stage(old)) or new.endswith(old))
    return rules.stage(new) > rules.stage(old) > 0


def _predecessors(said: ResolvedClaim, held: list[Version], ontology: Ontology) -> list[Version]:
    sole = said.role in ontology.role_rules.sole
    if not (sole or (is_post(said, ontology) and cues.is_new(said))) or not _name(said) or said.claim.additional:
        return []
    others = [old for old in held if old.best.role == said.role and old.best.message != said.message]
    others = [old for old in others if _name(old.best) and not _same_being(said, old.best)]
    return others if sole else only(others)


def _meant(ending: ResolvedClaim, held: list[Version]) -> list[Version]:
    """The ties that an ending is about. If it could be either of two, it closes neither."""
    if found := [old for old in held if _same_being(ending, old.best) and not is_former(old.best.role)]:
        return found
    alike = [old for old in held if _alike(ending, old.best) and not is_former(old.best.role)]
    if not _name(ending) and (is_count(ending) or names.is_plural(ending.role)):
        return alike
    if _name(ending):  # "Rex died" may be the dog with no name, but only if Rex is said to be a dog
        alike = alike if len(_roles(ending)) == 1 and not any(_name(old.best) for old in alike) else []
    several = any(is_count(old.best) or names.is_plural(old.best.role) for old in alike)
    another = ending.object is not None and any(f"'s {word} " in ending.object.name for word in ("other", "former"))
    return alike if len({_name(old.best) for old in alike}) == 1 and not several and not another else []
