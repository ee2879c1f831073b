"""Facts that a name gives away in passing: "my sister Odile", "our dog Rex"."""

from __future__ import annotations

from collections.abc import Iterator

from hgmem.extract.clauses import is_asserted
from hgmem.extract.reading import Reading
from hgmem.extract.tree import VERBS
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
                confidence=0.9,
                span=reading.offsets(token.sent),
            )
