"""Entity nodes, kept as tallies of how each is referred to, so that a message can be added or taken away."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from hgmem.consolidate import names
from hgmem.consolidate.draft import Draft, properties
from hgmem.consolidate.entity_resolution import EntityResolver, ResolvedEntity
from hgmem.consolidate.references import speaker_ref
from hgmem.consolidate.resolved_claims import ResolvedClaim
from hgmem.consolidate.turns import Turn, relinked
from hgmem.graph import Link, Node, View, digest, node_id
from hgmem.records import Mention
from hgmem.text.unicode import fold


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
_entity_in = msgspec.json.Decoder(str).decode


def _form(how: str, who: ResolvedEntity, alias: str = "") -> tuple[str, Form]:
    return who.id, Form(how, who.name, who.kind, who.owner, who.merged, alias)


def mentions_of(turn: Turn) -> list[Mention]:
    """Those that are of an entity."""
    return [mention for mention in turn.notes.analysis.mentions if not names.is_vague(mention)]


def _forms(turn: Turn, resolver: EntityResolver) -> Iterator[tuple[str, Form]]:
    ref = speaker_ref(turn)
    speaker = resolver.who(None, ref)
    yield _form("said", speaker, "" if ref.key in names.NAMELESS_SPEAKERS else ref.speaker)
    for mention in mentions_of(turn):
        who = resolver.who(mention, ref)
        yield _form("mentioned", who, mention.name)
        if role := names.role(mention):
            qualifier = names.qualifier(mention)
            role = f"{qualifier} {role}" if qualifier in ("other", "former") else role
            yield _form("about", who, f"{speaker.name}'s {role}")
            if speaker.owner:
                yield _form("about", who, f"my {role}")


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
    links = [Link("MENTIONS", resolver.who(mention, ref).id, mention.text) for mention in mentions_of(turn)]
    links.append(Link("SAID", resolver.who(None, ref).id))
    return Turn(relinked(turn.node, ("SAID", "MENTIONS"), links), turn.notes)


def update(draft: Draft, before: Counter[tuple[str, Form]], after: Counter[tuple[str, Form]]) -> None:
    """Swap one tally for another."""
    changes: defaultdict[str, dict[Form, int]] = defaultdict(dict)
    for id_, form in before.keys() | after.keys():
        if difference := after[id_, form] - before[id_, form]:
            changes[id_][form] = difference
    stored, user = draft.get(changes), draft.id("User")
    before_aliases = {one.id: one for node in stored.values() for one in _aliases(user, node)}
    after_aliases: dict[str, Node] = {}
    for id_, change in changes.items():
        forms = Counter(dict(forms_in(stored[id_].data)) if id_ in stored else {})
        forms.update(change)
        if forms := +forms:
            node = _node(user, id_, forms)
            draft.put(node)
            after_aliases |= {one.id: one for one in _aliases(user, node)}
        else:
            draft.delete(id_)
    for id_ in draft.get(before_aliases.keys() - after_aliases.keys()):
        draft.delete(id_)
    for id_ in after_aliases.keys() - before_aliases.keys():
        draft.put(after_aliases[id_])


def called(view: View, name: str) -> list[Node]:
    """The entities with this name or alias, in any case."""
    found = view.group(["Entity", "Posting"], [_key(user.id, name) for user in list(view.scan("User"))])
    return list(view.get(_entity_in(node.data) if node.label == "Posting" else node.id for node in found).values())


def _key(user_node: str, name: str) -> str:
    """The group of the entities with a name, and of a posting for each that has it as an alias."""
    return digest(user_node, "called", fold(name))


def _aliases(user_node: str, entity: Node) -> Iterator[Node]:
    for key in (_key(user_node, alias) for alias in entity.props["aliases"]):
        yield Node(node_id("Posting", key, entity.id), "Posting", {}, group=key, data=msgspec.json.encode(entity.id))


def times(node: Node, how: str) -> int:
    """How often an entity has spoken, been mentioned, or been the subject of a claim."""
    return sum(count for form, count in forms_in(node.data) if form.how == how)


def merge_targets(draft: Draft, resolver: EntityResolver) -> dict[str, ResolvedEntity]:
    """Each entity that another was merged into, as far as it has references of its own."""
    targets = {}
    for id_, node in sorted(draft.get(set(resolver.settings.merges.values())).items()):
        if own := [form for form, _ in forms_in(node.data) if not form.merged]:
            targets[id_] = ResolvedEntity(id_, node.props["name"], node.props["kind"], any(form.owner for form in own))
    return targets


def _node(user_node: str, id_: str, forms: Counter[Form]) -> Node:
    spellings: Counter[str] = Counter()
    kinds: Counter[str] = Counter()
    for form, count in [pair for pair in forms.items() if not pair[0].merged] or forms.items():
        spellings[form.name] += count
        kinds[form.kind] += count
    name = max(spellings, key=lambda name: (spellings[name], name))
    aliases = {text.casefold(): text for form in sorted(forms, reverse=True) for text in (form.name, form.alias)}
    props = properties(
        name=name,
        kind=max(kinds, key=lambda kind: (kinds[kind], kind)),
        aliases=sorted(text for folded, text in aliases.items() if folded not in ("", name.casefold())),
        owner=any(form.owner for form in forms),
        mentions=sum(count for form, count in forms.items() if form.how == "mentioned"),
        messages=sum(count for form, count in forms.items() if form.how == "said") or None,
    )
    return Node(id_, "Entity", props, group=_key(user_node, name), data=msgspec.json.encode(sorted(forms.items())))
