"""A statement with its repeats, which is what becomes one item."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from hgmem.consolidate.conflict_keys import is_count, is_favourite
from hgmem.consolidate.resolved_claims import ResolvedClaim

_DETAILS_WORTH_HAVING, _WORTH_OF_A_DETAIL = 4, 0.06  # in confidence


@dataclass(eq=False)
class Version:
    statements: list[ResolvedClaim]
    best: ResolvedClaim
    """The statement that says most, which the item shows."""
    valid_at: datetime | None
    beside: bool = False
    """Joined another value of its slot ("I'm also a photographer"), so only an ending that names it closes it."""
    closed: bool = False
    invalid_at: datetime | None = None
    supersedes: list[Version] = field(default_factory=list)

    @property
    def first(self) -> ResolvedClaim:
        return self.statements[0]

    @property
    def trusted(self) -> bool:
        return self.best.trusted

    def add(self, said: ResolvedClaim) -> None:
        self.statements.append(said)
        self.best = max(self.best, said, key=_merit)


def _merit(said: ResolvedClaim) -> tuple[float, ...]:
    claim = said.claim
    if said.former_id:
        return said.trusted, said.entered, False, False, claim.confidence
    named = bool(said.role and said.object and claim.value and claim.value in said.object.name.split("'s ")[0])
    exact = claim.status == "happened" or is_count(said) or is_favourite(said) or named
    telling = min(len(said.details), _DETAILS_WORTH_HAVING)
    return (
        said.trusted,
        said.entered,
        exact,
        claim.kind == "constraint",
        claim.confidence + _WORTH_OF_A_DETAIL * telling,
    )


class Verdict(NamedTuple):
    """What one statement does to the versions that stand."""

    repeats: Version | None = None
    replaces: tuple[Version, ...] = ()


def only(versions: list[Version]) -> list[Version]:
    """These, if they all have one value. Where either of two could be meant, neither is."""
    return versions if len({version.best.value for version in versions}) == 1 else []
