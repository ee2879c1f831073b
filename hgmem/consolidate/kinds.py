"""Deciding a name's kind from all of its mentions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from hgmem.consolidate.references import BEINGS, HUMANS, Ref

_ORDER = ("pet", "person", "product", "project", "organisation", "work", "place", "concept")  # settles a tie
# The kinds that a tagger often takes for each other. It may take anything for a person or a pet.
_CONFUSED = (
    {"product", "project", "organisation", "work"},
    {"product", "organisation", "work", "concept"},
    {"place", "organisation"},
    {"place", "concept"},
)
_FIRM, _SPEAKER = 3, 1_000_000


def kind_of(ref: Ref) -> str:
    return "person" if ref.kind in ("speaker", "self") else ref.kind


def vote(refs: Mapping[Ref, int]) -> dict[str, str]:
    """For each kind that a name has been given, the kind that it has.

    A name can have several: Mercury the project is no place, and Florence the niece is not the town one lives in.
    """
    weights: Counter[str] = Counter()
    firm = set()
    for ref, count in refs.items():
        if ref.kind == "speaker" and ref.role not in HUMANS:
            continue
        sure = bool(ref.relation) or ref.note in ("firm", "theirs") or ref.kind in ("speaker", "self")
        # A pet's name looks like anybody's, so the mentions that show it to be a pet count for more.
        weight = _SPEAKER if ref.kind == "speaker" or ref.kind not in (*_ORDER, "self") else _FIRM if sure else 1
        weights[kind_of(ref)] += count * weight * (2 if ref.kind == "pet" else 1)
        firm |= {kind_of(ref)} if sure or ref.kind not in _ORDER else set()
    decided: dict[str, str] = {}
    for kind in sorted(weights, key=lambda kind: (-weights[kind], rank(kind))):
        decided[kind] = next((kept for kept in decided.values() if _absorbs(kept, kind, kind in firm, weights)), kind)
    return decided


def rank(kind: str) -> tuple[int, str]:
    return _ORDER.index(kind) if kind in _ORDER else -1, kind


def _absorbs(kept: str, kind: str, firm: bool, weights: Counter[str]) -> bool:
    if kept in BEINGS and kind in BEINGS:
        return True
    if kept in BEINGS or kind in BEINGS or kept not in _ORDER:
        slip = weights[kept] >= _SPEAKER and weights[kind] <= _FIRM
        return not firm or slip or (kept not in _ORDER and kind in _ORDER and kind not in BEINGS)
    # A single odd mention is a mistake, except that projects are so often named after something else.
    stray = weights[kind] == 1 and kept != "project"
    return stray or (kept, kind) == ("concept", "project") or any({kept, kind} <= kinds for kinds in _CONFUSED)
