"""The words, and the entity, that a pronoun stands for."""

from __future__ import annotations

import re
from dataclasses import replace

from hgmem.extract.mentions import Referent
from hgmem.extract.tags import Mark
from hgmem.records import Mention

_CALLING = re.compile(r"(?:,|\b(?:hi|hey|hello|thanks)) $", re.I)
_DETERMINER = re.compile(r"\b(?:(my|our)|an?|the|your|this) $", re.I)


def from_the_other_side(text: str) -> str:
    """The other speaker's "your sister" is this one's "my sister", and their "my sister" is not. Offsets stay."""
    return re.sub(r"\b(my|your)\b", lambda match: "  my" if len(match[0]) == 4 else "of", text, flags=re.I)


def antecedent(pronoun: Mark, word: str, text: str, found: dict[Mark, Referent]) -> tuple[str, Referent] | None:
    """`text` and `found` are those of the message that the pronoun points into."""
    start, end = pronoun.refers or (0, 0)
    mark = next((mark for mark in found if mark.kind != "pronoun" and mark.start < end and start < mark.end), None)
    if mark is None or not (found[mark].identified or found[mark].tie == "has_pet"):
        return None
    mention = found[mark].mention
    if not _agrees(word.lower(), mention) or _addressed(mention, text):
        return None
    if mention.kind in ("concept", "project"):
        determined = _DETERMINER.search(text, max(mark.start - 6, 0), mark.start)
        words = ("" if not determined else "my " if determined[1] else "the ") + found[mark].words
    else:
        words = mention.name or (f"my {mention.relation}" if mention.relation else f"the {mention.text}")
    return words, replace(found[mark], mention=replace(mention, span=(0, 0)) if pronoun.borrowed else mention)


def _addressed(mention: Mention, text: str) -> bool:
    """Whoever is spoken to, as in "Thanks, Ida!", is never the "she" of what follows."""
    start, end = mention.span
    called = _CALLING.search(text, max(start - 12, 0), start) and re.match(r"[!?.,]|$", text[end : end + 1])
    return mention.kind == "person" and not mention.relation and bool(called)


def _agrees(pronoun: str, mention: Mention) -> bool:
    if pronoun in ("he", "him", "his", "she", "her", "hes", "shes"):
        return mention.kind in ("person", "pet")
    if pronoun in ("they", "them", "their", "those", "these"):
        plural = mention.text.endswith(("s", "en")) and mention.kind != "place"
        return plural or mention.kind in ("organisation", "work")
    return mention.kind != "person"
