"""One thing given up for another: "I switched from coffee to matcha"."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from hgmem.extract.clauses import Clause
from hgmem.extract.keys import key
from hgmem.extract.lexicon import FACTS
from hgmem.extract.stance import preference
from hgmem.extract.stating import objects
from hgmem.extract.targets import Target
from hgmem.extract.tree import child, children, has_child, is_concrete, lemma
from hgmem.extract.wording import noun_phrase
from hgmem.records import Claim


def switch(clause: Clause) -> Iterator[Claim]:
    """A mild liking for the new thing, and the end of any for the old."""
    verb = clause.verb
    done = (clause.tense == "past" or clause.perfect) and not (clause.negated or clause.progressive or clause.used_to)
    if not done or clause.lemma not in ("switch", "swap", "ditch", "trade"):
        return
    old = child(verb, "dobj") if clause.lemma != "switch" else next(iter(objects(verb, "from")), None)
    link = "to" if clause.lemma == "switch" else "for"
    new = next((noun for head in filter(None, (verb, old)) for noun in objects(head, link)), None)
    if new is None or (old is None and (clause.lemma != "switch" or child(verb, "dobj"))):
        return
    found = []
    for noun in filter(None, (new, old)):
        phrase = noun_phrase(clause.reading, noun, without=children(noun, "prep", "relcl", "det", "poss"), alone=True)
        particular = has_child(noun, "the", "this", "that", "another") or child(noun, "nummod") is not None
        particular |= noun.i in clause.reading.dated or has_child(verb, "with")
        if phrase is None or particular or not is_concrete(noun) or lemma(noun) in FACTS.diets | FACTS.jobs | {"diet"}:
            return
        text = "".join(f"{word.lower_} " for word in children(noun, "det")) + phrase.text
        found.append(Target(text, phrase.text, key(phrase.tokens), clause.reading.about(phrase.tokens)))
    yield preference(clause, f"has switched to {found[0].text}", found[0], 0.5, 0.7)
    for target in found[1:]:
        ended = preference(clause, f"has switched from {target.text}", target, 0.5, 0.55)
        yield replace(ended, layer="fact", predicate="no_longer", ends=True, polarity="", kind="", strength=0.0)
