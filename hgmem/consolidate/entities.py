"""Entity nodes, kept as tallies of how each is referred to, so that a message can be added or taken away."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from hgmem.consolidate.draft import Draft
from hgmem.consolidate.entity_resolution import EntityResolver, ResolvedEntity, speaker_ref
from hgmem.consolidate.phrasing import WORDS
from hgmem.consolidate.resolved_claims import ResolvedClaim
from hgmem.consolidate.turns import Turn, relinked
from hgmem.graph import Link, Node


class Form(NamedTuple):
    """One way of referring to an entity."""

    how: str
    """`said`, `mentioned`, `subject` or `about`."""
    name: str
    kind: str
    owner: bool
    merged: bool
    alias: str = ""


forms_in = msgspec.json.Decoder(list[tuple[Form, int]]).decode


def _form(how: str, who: ResolvedEntity, alias: str = "") -> tuple[str, Form]:
    return who.id, Form(how, who.name, who.kind, who.owner, who.merged, alias)


def _forms(turn: Turn, resolver: EntityResolver) -> Iterator[tuple[str, Form]]:
    ref = speaker_ref(turn)
    speaker = resolver.people[ref]
    yield _form("said", speaker, "" if ref.speaker.casefold() in WORDS["nameless"] else ref.speaker)
    for mention in turn.notes.analysis.mentions:
        who = resolver.who(mention, ref)
        yield _form("mentioned", who, mention.name)
        if mention.relation:
            yield _form("about", who, f"{speaker.name}'s {mention.relation}")
            if speaker.owner:
                yield _form("about", who, f"my {mention.relation}")


def tally(
    turns: Sequence[Turn], statements: Sequence[ResolvedClaim], resolver: EntityResolver
) -> Counter[tuple[str, Form]]:
    counts = Counter(form for turn in turns for form in _forms(turn, resolver))
    for said in statements:
        counts.update([_form("subject", said.subject), *(_form("about", who) for who in said.about)])
    return counts


def linked(turn: Turn, resolver: EntityResolver) -> Turn:
    """The turn with links to its speaker and to what it mentions."""
    ref = speaker_ref(turn)
    links = [Link("MENTIONS", resolver.who(mention, ref).id, mention.text) for mention in turn.notes.analysis.mentions]
    return Turn(relinked(turn.node, ("SAID", "MENTIONS"), [Link("SAID", resolver.people[ref].id), *links]), turn.notes)


def update(draft: Draft, before: Counter[tuple[str, Form]], after: Counter[tuple[str, Form]]) -> set[str]:
    """Swap one tally for another. Returns the entities that changed."""
    changes: defaultdict[str, dict[Form, int]] = defaultdict(dict)
    for id_, form in before.keys() | after.keys():
        if difference := after[id_, form] - before[id_, form]:
            changes[id_][form] = difference
    stored = draft.get(changes)
    for id_, change in changes.items():
        forms = Counter(dict(forms_in(stored[id_].data)) if id_ in stored else {})
        forms.update(change)
        if forms := +forms:
            draft.put(_node(id_, forms))
        else:
            draft.delete(id_)
    return set(changes)


def times(node: Node, how: str) -> int:
    """How often an entity has spoken, been mentioned, or been the subject of a claim."""
    return sum(count for form, count in forms_in(node.data) if form.how == how)


def _node(id_: str, forms: Counter[Form]) -> Node:
    names: Counter[str] = Counter()
    kinds: Counter[str] = Counter()
    for form, count in [pair for pair in forms.items() if not pair[0].merged] or forms.items():
        names[form.name] += count
        # The tagger takes people for firms far more often than firms for speakers.
        kinds[form.kind] += count * (1000 if form.how == "said" else 1)
    name = max(names, key=lambda name: (names[name], name))
    aliases = {text.casefold(): text for form in sorted(forms, reverse=True) for text in (form.name, form.alias)}
    props = {
        "name": name,
        "kind": max(kinds, key=lambda kind: (kinds[kind], kind)),
        "aliases": sorted(text for folded, text in aliases.items() if folded not in ("", name.casefold())),
        "owner": any(form.owner for form in forms),
        "mentions": sum(count for form, count in forms.items() if form.how == "mentioned"),
    }
    return Node(id_, "Entity", props, data=msgspec.json.encode(sorted(forms.items())))
