"""What an episode is about: its main terms, its area of life and its title."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from hgmem.consolidate import keyphrases, names
from hgmem.consolidate.entities import mentions_of
from hgmem.consolidate.entity_resolution import EntityResolver
from hgmem.consolidate.highlights import Highlight
from hgmem.consolidate.phrasing import clipped, gist, listed, stems
from hgmem.consolidate.references import speaker_ref
from hgmem.consolidate.turns import Turn
from hgmem.records import Mention

WIDTH, TERMS = 80, 3
_READ = 700  # characters of each message; a reply names its subject at the start
_CONSIDERED = 30
_CLEAR = 0.55  # the share of the votes at which an area goes into a title
_AREA_NAMES = {"people": "Family and friends", "self": "Personal", "tech": "Technology", "arts": "Arts and culture"}
_KIND_WEIGHTS = {"concept": 1.0, "phrase": 0.9, "person": 0.6}  # by default 1.2


@dataclass(slots=True)
class Term:
    name: str
    kind: str
    source: str
    """The first message that has it."""
    entity: str = ""
    merit: float = 0.0
    messages: set[str] = field(default_factory=set)

    @property
    def words(self) -> frozenset[str]:
        return frozenset(stems(self.name))


def area_name(area: str) -> str:
    return _AREA_NAMES.get(area) or capitalised(area.replace("_", " "))


def capitalised(text: str) -> str:
    """A name with capitals of its own, such as iPhone, stays as it is."""
    first = text.partition(" ")[0]
    return text[:1].upper() + text[1:] if first == first.lower() else text


def terms(
    turns: Sequence[Turn], typical: Sequence[float], highlights: Sequence[Highlight], resolver: EntityResolver
) -> list[Term]:
    """The things spoken of, best first: those that return, in typical messages and in claims that matter."""
    found = _candidates(turns, resolver)
    weights = {}
    for turn, closeness in zip(turns, typical, strict=True):
        said = f" {' '.join(gist(turn.node.props['text'][:_READ]))} "
        weights[turn.id] = (0.5 + max(closeness, 0)) * (0.5 if turn.node.props["role"] == "assistant" else 1)
        for key, term in found.items():
            if f" {key} " in said:
                term.messages.add(turn.id)
    for key, term in found.items():
        claims = (one.weight for one in highlights if term.entity in one.about)
        term.merit = sum(weights[id_] for id_ in sorted(term.messages)) ** 0.8 + 0.3 * max(claims, default=0)
        term.merit *= _KIND_WEIGHTS.get(term.kind, 1.2) * (1.35 if " " in key else 1)
    kept = (term for term in found.values() if term.words and (term.entity or len(term.messages) > 1))
    return sorted(kept, key=lambda term: (-round(term.merit, 3), term.name))


def _candidates(turns: Sequence[Turn], resolver: EntityResolver) -> dict[str, Term]:
    """By their gist."""
    speakers = {resolver.who(None, speaker_ref(turn)).id for turn in turns}
    found: dict[str, Term] = {}
    for turn in turns:
        for mention in mentions_of(turn):
            who = resolver.who(mention, speaker_ref(turn))
            name = mention.text if who.kind == "concept" and gist(mention.text) == gist(who.name) else who.name
            if who.id not in speakers and (key := " ".join(gist(name))):
                found.setdefault(key, Term(name, who.kind, turn.id, who.id)).messages.add(turn.id)
    for turn in turns:
        for phrase in keyphrases.phrases(turn.node.props["text"][:_READ] * (turn.node.props["role"] != "assistant")):
            if not any(names.is_vague(Mention(word, word)) for word in phrase.split()[-2:]):
                found.setdefault(" ".join(gist(phrase)), Term(phrase, "phrase", turn.id))
    return found


def area(turns: Sequence[Turn], highlights: Sequence[Highlight]) -> tuple[str, bool]:
    """The main area of life, and whether it is clearly so."""
    votes: Counter[str] = Counter()
    for turn in turns:
        votes[turn.notes.analysis.area] += min(len(turn.node.props["text"]), 100)
    for one in highlights:
        votes[one.area] += round(50 * one.weight)
    del votes[""]
    main = max(sorted(votes), key=votes.__getitem__, default="")
    return main, bool(main) and votes[main] >= _CLEAR * votes.total()


def _extends(fuller: Term, term: Term) -> bool:
    common = 0.6 if fuller.entity else 0.8
    return term.words < fuller.words and fuller.merit >= common * term.merit


def of_terms(ranked: Sequence[Term], area_: str) -> tuple[str, list[str]]:
    """A title, and the messages that its words come from. Empty if nothing stands out."""
    main: list[Term] = []
    prefix, taken = f"{area_name(area_)}: " if area_ else "", set[str]()
    ranked = [term for term in ranked[:_CONSIDERED] if term.words != frozenset(stems(area_))]
    for term in itertools.takewhile(lambda term: len(main) < TERMS and term.merit >= 0.3 * ranked[0].merit, ranked):
        # "Italian cooking class" says more than "cooking".
        fuller = next((one for one in ranked if _extends(one, term)), term)
        if not fuller.words & taken and len(prefix + listed([one.name for one in (*main, fuller)])) <= WIDTH:
            main.append(fuller)
            taken |= fuller.words
    if not main or len(ranked[0].messages) < 2 or (len(taken) == 1 and not prefix):
        return "", []
    words = listed([term.name for term in sorted(main, key=lambda term: term.kind == "person")])
    return clipped(prefix + words if prefix else capitalised(words), WIDTH), [term.source for term in main]
