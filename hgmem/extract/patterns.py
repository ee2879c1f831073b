"""What a user's ontology says to recognise by name or by pattern."""

from __future__ import annotations

import re
from dataclasses import replace

from hgmem.ontology import Ontology
from hgmem.records import Analysis, Claim, Mention


class Patterns:
    def __init__(self, ontology: Ontology) -> None:
        self._ontology = ontology
        self._spellings = {name.casefold(): name for kind in ontology.kinds.values() for name in kind.names}
        self._kinds = [(name, re.compile(one)) for name, kind in ontology.kinds.items() for one in kind.patterns]
        for name, kind in ontology.kinds.items():
            if kind.names:
                choices = "|".join(map(re.escape, sorted(kind.names, key=len, reverse=True)))
                self._kinds.append((name, re.compile(rf"(?<!\w)(?:{choices})(?!\w)", re.I)))
        self._predicates = [
            (name, re.compile(one)) for name, predicate in ontology.predicates.items() for one in predicate.patterns
        ]

    def apply(self, text: str, analysis: Analysis) -> Analysis:
        """Add what the patterns find. It takes the place of what the tagger made of the same words."""
        named = [
            Mention(found[0], self._spellings.get(found[0].casefold(), found[0]), kind, span=found.span())
            for kind, pattern in self._kinds
            for found in pattern.finditer(text)
            if found[0]
        ]
        claims = [
            self._claim(predicate, found, [*named, *analysis.mentions])
            for predicate, pattern in self._predicates
            for found in pattern.finditer(text)
            if found["object"]
        ]
        if not named and not claims:
            return analysis
        named += [mention for claim in claims for mention in (claim.subject, claim.object) if mention]

        def own(mention: Mention) -> Mention:
            return next((other for other in named if _overlap(other.span, mention.span)), mention)

        kept = [
            replace(
                claim,
                subject=claim.subject and own(claim.subject),
                object=claim.object and own(claim.object),
                about=tuple(dict.fromkeys(map(own, claim.about))),
            )
            for claim in analysis.claims
            if claim.layer == "event" or not any(_overlap(claim.span, other.span) for other in claims)
        ]
        mentions = {mention.span: mention for mention in (*map(own, analysis.mentions), *named)}
        return replace(analysis, mentions=tuple(mentions[span] for span in sorted(mentions)), claims=(*kept, *claims))

    def _claim(self, name: str, found: re.Match[str], known: list[Mention]) -> Claim:
        predicate = self._ontology.predicates[name]

        def mention(group: str, kinds: tuple[str, ...]) -> Mention:
            fitting = (one for one in known if one.span == found.span(group) and (not kinds or one.kind in kinds))
            kind = kinds[0] if kinds else "concept"
            return next(fitting, Mention(found[group], found[group], kind, span=found.span(group)))

        subject = mention("subject", predicate.subjects) if found.groupdict().get("subject") else None
        object_ = mention("object", predicate.objects)
        text = self._ontology.worded(name, object_.name)
        return Claim(
            "fact", text, subject, (object_,), name, object_.name, span=found.span(), object=object_, importance=0.8
        )


def _overlap(one: tuple[int, int], other: tuple[int, int]) -> bool:
    return one[0] < other[1] and other[0] < one[1]
