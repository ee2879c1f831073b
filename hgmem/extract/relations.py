"""Facts that are given away in passing: "my sister Odile", "our dog Rex", "as a nurse, ..."."""

from __future__ import annotations

from collections.abc import Iterator

from hgmem.extract.clauses import is_asserted
from hgmem.extract.lexicon import FACTS
from hgmem.extract.reading import Reading
from hgmem.extract.ties import tie_slot
from hgmem.extract.tree import VERBS, lemma
from hgmem.records import Claim


def relations(reading: Reading) -> Iterator[Claim]:
    seen = set()
    for index, mention in sorted(reading.mentions.at.items()):
        token = reading.doc[index]
        if not (mention.name and mention.relation) or mention.name in seen:
            continue
        verb = next((above for above in token.ancestors if above.pos_ in VERBS), None)
        presupposed = mention.text.lower().startswith(("my ", "our "))
        if presupposed or verb is None or verb.dep_ == "acl" or is_asserted(verb):
            seen.add(mention.name)
            article = "an" if mention.relation[0] in "aeiou" else "a"
            yield Claim(
                "fact",
                f"has {article} {mention.relation} called {mention.name}",
                about=(mention,),
                predicate="has_pet" if mention.kind == "pet" else "has_relation",
                value=mention.name,
                slot=tie_slot(mention.relation, named=True),
                confidence=0.9,
                span=reading.offsets(token.sent),
            )


def roles(reading: Reading) -> Iterator[Claim]:
    for sentence in reading.doc.sents:
        words = [token.lower_ for token in sentence]
        comma = words.index(",") if "," in words[:6] else 0
        if words[:2] not in (["as", "a"], ["as", "an"]) or not comma or "i" not in words[comma : comma + 5]:
            continue
        if any(token.tag_ == "VBD" or token.lower_ in ("would", "'d") for token in sentence[comma : comma + 4]):
            continue
        role, span = sentence[2:comma], reading.offsets(sentence)
        if (diet := lemma(role[-1])) in FACTS.diets:
            yield Claim("fact", f"is {diet}", predicate="diet", value=diet, slot="diet", confidence=0.8, span=span)
        elif lemma(role[-1]) in FACTS.occupations - {"student"}:
            text, value = f"is {sentence[1:comma].text}", role.text
            yield Claim("fact", text, predicate="occupation", value=value, slot="occupation", confidence=0.8, span=span)
