"""What an episode is about: its main terms, its area of life and its title."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from hgmem.consolidate.entities import mentions_of
from hgmem.consolidate.entity_resolution import EntityResolver, ResolvedEntity
from hgmem.consolidate.highlights import Highlight
from hgmem.consolidate.phrasing import clipped, gist, listed
from hgmem.consolidate.references import speaker_ref
from hgmem.consolidate.turns import Turn

WIDTH, TERMS = 80, 3
_AREA_NAMES = {"people": "Family and friends", "self": "Personal", "tech": "Technology", "arts": "Arts and culture"}


@dataclass(slots=True)
class Term:
    who: ResolvedEntity
    merit: float = 0.0
    messages: list[str] = field(default_factory=list)


def area_name(area: str) -> str:
    return _AREA_NAMES.get(area) or capitalised(area.replace("_", " "))


def capitalised(text: str) -> str:
    """A name with capitals of its own, such as iPhone, stays as it is."""
    return text[:1].upper() + text[1:] if text.partition(" ")[0].islower() else text


def terms(
    turns: Sequence[Turn], typical: Sequence[float], highlights: Sequence[Highlight], resolver: EntityResolver
) -> list[Term]:
    """The things spoken of, best first: those that return, in typical messages and in claims that matter."""
    speakers = {resolver.who(None, speaker_ref(turn)).id for turn in turns}
    found: dict[str, Term] = {}
    for turn, closeness in zip(turns, typical, strict=True):
        mentioned = (resolver.who(mention, speaker_ref(turn)) for mention in mentions_of(turn))
        for who in dict.fromkeys(mentioned):
            if who.id not in speakers:
                term = found.setdefault(who.id, Term(who))
                term.merit += 0.5 + closeness
                term.messages.append(turn.id)
    for id_, term in found.items():
        term.merit += 0.4 * max((one.weight for one in highlights if id_ in one.about), default=0)
        term.merit *= 1.2 if term.who.kind != "concept" else 1.1 if " " in term.who.name else 1
    return sorted(found.values(), key=lambda term: (-round(term.merit, 3), term.who.id))


def area(turns: Sequence[Turn], highlights: Sequence[Highlight]) -> str:
    votes: Counter[str] = Counter()
    for turn in turns:
        votes[turn.notes.analysis.area] += min(len(turn.node.props["text"]), 100)
    for one in highlights:
        votes[one.area] += round(50 * one.weight)
    del votes[""]
    return max(sorted(votes), key=votes.__getitem__, default="")


def of_terms(ranked: Sequence[Term], area_: str) -> tuple[str, list[str]]:
    """A title, and the messages that its words come from. Empty if nothing stands out."""
    main: list[Term] = []
    for term in ranked:
        words = set(gist(term.who.name))
        if term.merit >= 0.4 * ranked[0].merit and not any(words & set(gist(one.who.name)) for one in main):
            main.append(term)
        if len(main) == TERMS:
            break
    if not main or len(main[0].messages) < 2:
        return "", []
    names = listed([term.who.name for term in main])
    title = f"{area_name(area_)}: {names}" if area_ else capitalised(names)
    return clipped(title, WIDTH), [term.messages[0] for term in main]
