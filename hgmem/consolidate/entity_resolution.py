"""Who is who. The answer depends on the set of references in a memory, never on their order."""

from __future__ import annotations

import functools
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from hgmem.consolidate.phrasing import WORDS, gist
from hgmem.consolidate.turns import Turn
from hgmem.graph import node_id
from hgmem.records import Mention

OWNER, NAMELESS = "owner", "User"
_MIN_CLIPPED = 3  # letters that a name must lose to be a short form: Dan is not Dana


class Ref(NamedTuple):
    """One way in which a person or pet turns up."""

    kind: str
    """`speaker`, `person`, `pet`, or `self` for a name that the speaker gave as their own."""
    name: str
    relation: str = ""
    speaker: str = ""
    role: str = ""


class ResolvedEntity(NamedTuple):
    """The entity that a reference resolves to."""

    id: str
    name: str
    kind: str
    owner: bool = False
    merged: bool = False
    """Reached through a user's merge, so its name yields to the target's."""


def speaker_ref(turn: Turn) -> Ref:
    return Ref("speaker", "", "", turn.node.props["speaker"], turn.node.props["role"])


def mention_ref(mention: Mention, speaker: Ref) -> Ref | None:
    """None for a thing, which needs no resolving."""
    if mention.kind not in ("person", "pet"):
        return None
    if mention.relation:
        return Ref(mention.kind, mention.name, mention.relation, speaker.speaker, speaker.role)
    return Ref(mention.kind, mention.name or mention.text)


def refs_of(turn: Turn) -> Iterator[Ref]:
    speaker, analysis = speaker_ref(turn), turn.notes.analysis
    yield speaker
    mentions = list(analysis.mentions)
    for claim in analysis.claims:
        mentions += [*claim.about, claim.subject] if claim.subject else claim.about
        if claim.predicate == "name" and claim.subject is None and claim.value and speaker.role == "user":
            yield speaker._replace(kind="self", name=claim.value)
    yield from filter(None, (mention_ref(mention, speaker) for mention in mentions))


def _fold(name: str) -> str:
    return " ".join(name.casefold().replace("’", "'").split())


def _thing_key(name: str, kind: str) -> str:
    return "concept:" + (" ".join(gist(name)) or name) if kind == "concept" else "name:" + _fold(name)


def _clash(one: Ref, other: Ref) -> bool:
    """Whether two references with one name must be different beings."""
    if not one.relation or not other.relation:
        return False
    if one.kind != other.kind:
        return True
    relations = {one.relation, other.relation}
    if one.kind == "pet" or one.speaker != other.speaker or len(relations) == 1:
        return False
    if any(relation.endswith("friend") and relation not in WORDS["overlapping"][0] for relation in relations):
        return not relations.isdisjoint(WORDS["kin"])
    return not any(relations <= set(family) for family in WORDS["overlapping"])


class EntityResolver:
    """Resolves every reference in one memory."""

    def __init__(
        self, user_id: str, refs: frozenset[Ref], owners: tuple[str, ...], own_name: str, merges: Mapping[str, str]
    ) -> None:
        self._user_id = user_id
        self._merges = merges
        self._names: dict[str, str] = {}
        self._kinds: dict[str, str] = {}
        self._keys: dict[Ref, str] = {}
        self._known: dict[str, str] = {}  # a speaker's folded name -> key
        ordered = sorted(refs)
        self._place_speakers([ref for ref in ordered if ref.kind == "speaker"], owners, own_name)
        mentioned = [ref for ref in ordered if ref.kind in ("person", "pet")]
        self._place_named([ref for ref in mentioned if ref.name])
        self._place_unnamed([ref for ref in mentioned if not ref.name])
        self._by_id = {self._id(key): key for key in self._names}
        self.people = {ref: self._who(key, self._names[key], self._kinds[key]) for ref, key in self._keys.items()}
        # Once Biscuit is known to be the cat, "Biscuit" is the cat whatever the tagger took it for.
        bearers: defaultdict[str, set[ResolvedEntity]] = defaultdict(set)
        for ref, who in self.people.items():
            if ref.relation or ref.role == "person":
                bearers[_fold(ref.speaker if ref.kind == "speaker" else ref.name)].add(who)
        self._familiar = {name: min(found) for name, found in bearers.items() if name and len(found) == 1}

    def who(self, mention: Mention | None, speaker: Ref) -> ResolvedEntity:
        """The entity that a mention means, or the speaker's own for None."""
        if mention is None:
            return self.people[speaker]
        if ref := mention_ref(mention, speaker):
            return self.people[ref]
        if mention.kind != "place" and mention.text[:1].isupper() and _fold(mention.text) in self._familiar:
            return self._familiar[_fold(mention.text)]
        name = mention.name or mention.text
        return self._who(_thing_key(name, mention.kind), name, mention.kind)

    def moved(self, other: EntityResolver) -> set[str]:
        """The entities of this cast to which some reference no longer leads in the other."""
        ids = {who.id for ref, who in self.people.items() if other.people.get(ref, who) != who}
        for name, _ in self._familiar.items() ^ other._familiar.items():
            things = [self._who(_thing_key(name, kind), name, kind) for kind in ("concept", "work")]
            ids |= {who.id for who in (*things, self._familiar.get(name)) if who}
        if self._merges != other._merges:
            ids |= {*self._merges, *self._merges.values(), *other._merges}
        return ids

    def _id(self, key: str) -> str:
        return node_id("Entity", self._user_id, key)

    def _who(self, key: str, name: str, kind: str) -> ResolvedEntity:
        id_ = self._id(key)
        if id_ not in self._merges:
            return ResolvedEntity(id_, name, kind, key == OWNER)
        id_ = self._merges[id_]
        if (target := self._by_id.get(id_)) is None:
            return ResolvedEntity(id_, name, kind, key == OWNER, merged=True)
        return ResolvedEntity(id_, self._names[target], self._kinds[target], OWNER in (key, target), merged=True)

    def _assign(self, ref: Ref, key: str, name: str, kind: str) -> None:
        self._keys[ref] = key
        self._names.setdefault(key, name)
        if kind == "pet" or key not in self._kinds:
            self._kinds[key] = kind

    def _speaker_key(self, ref: Ref) -> str:
        return self._keys[Ref("speaker", "", "", ref.speaker, ref.role)]

    def _place_speakers(self, speakers: list[Ref], owners: tuple[str, ...], own_name: str) -> None:
        named_users = {_fold(ref.speaker): ref.speaker for ref in speakers if ref.role == "user"}
        for word in WORDS["nameless"]:
            named_users.pop(word, None)
        # Several names that all speak as `user` are a group, and none of them is the owner unless named so.
        owner_names = [*owners, *(named_users.values() if len(named_users) == 1 else ())]
        folded = {_fold(name) for name in owner_names}
        self._names[OWNER], self._kinds[OWNER] = next(filter(None, [*owner_names, own_name]), NAMELESS), "person"
        for ref in speakers:
            name = _fold(ref.speaker)
            if name in folded or (ref.role == "user" and name in WORDS["nameless"]):
                self._assign(ref, OWNER, ref.speaker, "person")
                if name in folded and name == _fold(self._names[OWNER]):
                    self._names[OWNER] = ref.speaker  # the chat's own capitals
            elif ref.role == "assistant":
                self._assign(ref, "assistant:" + name, ref.speaker, "assistant")
            else:
                self._assign(ref, "name:" + name, ref.speaker, "person")
                self._known[name] = "name:" + name
        for name in filter(None, [*folded, _fold(own_name)]):
            self._known.setdefault(name, OWNER)

    def _place_named(self, refs: list[Ref]) -> None:
        by_name: defaultdict[str, list[Ref]] = defaultdict(list)
        for ref in refs:
            by_name[_fold(ref.name)].append(ref)
        by_start: defaultdict[str, list[str]] = defaultdict(list)
        for name in sorted({*by_name, *self._known}):
            by_start[name[:3]].append(name)

        bearers: defaultdict[str, list[Ref]] = defaultdict(list)
        full: dict[str, str] = {}
        for name in sorted(by_name, key=lambda name: (-len(name), name)):  # long forms first, so that chains end
            longer = {full.get(other, other) for other in self._longer(name, by_start, by_name)}
            full[name] = longer.pop() if len(longer) == 1 else name
            bearers[full[name]] += by_name[name]
        for name, group in bearers.items():
            self._place_bearers(name, group)

    def _longer(self, name: str, by_start: Mapping[str, list[str]], by_name: Mapping[str, list[Ref]]) -> list[str]:
        """The fuller names that a short one may stand for: speakers, failing that anybody."""
        own = by_name[name]
        if name in self._known or " " in name or any(ref.kind == "pet" for ref in own):
            return []
        formal = WORDS["nicknames"].get(name, [])
        same, short = [], []
        for other in {other for start in (name, name + " ", *formal) for other in by_start.get(start[:3], ())}:
            theirs, first = by_name.get(other, []), other.split(" ")[0]
            if other == name or any(b.kind == "pet" or _clash(a, b) for a in own for b in theirs):
                continue
            if first == name:
                same.append(other)
            elif first in formal or (first.startswith(name) and len(first) - len(name) >= _MIN_CLIPPED):
                short.append(other)
        found = same or short
        return [other for other in found if other in self._known] or found

    def _place_bearers(self, name: str, refs: list[Ref]) -> None:
        """Give one entity to all who bear a name, but for those whom their relations keep apart."""
        shown = max((ref.name for ref in refs), key=lambda text: (_fold(text) == name, text != text.lower(), text))
        speaker = self._known.get(name)
        related = [ref for ref in refs if ref.relation]
        groups: list[list[Ref]] = []
        for ref in related:
            fits = next((group for group in groups if not any(_clash(ref, other) for other in group)), None)
            if fits is None:
                groups.append([ref])
            else:
                fits.append(ref)
        for group in groups:
            first = group[0]
            # A speaker is neither a pet nor their own sister.
            not_speaker = speaker and (first.kind == "pet" or self._speaker_key(first) == speaker)
            if len(groups) > 1 or not_speaker:
                for ref in group:
                    self._assign(ref, f"name:{name}|{self._speaker_key(first)}|{first.relation}", shown, ref.kind)
        for ref in refs:
            if ref not in self._keys:
                self._assign(ref, speaker or "name:" + name, shown, "person" if speaker else ref.kind)

    def _place_unnamed(self, refs: list[Ref]) -> None:
        named: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        for ref, key in self._keys.items():
            if ref.relation:
                named[self._speaker_key(ref), ref.relation].add(key)
        for ref in refs:
            speaker = self._speaker_key(ref)
            keys = named[speaker, ref.relation]
            if len(keys) == 1 and ref.relation not in WORDS["many"]:
                self._keys[ref] = min(keys)
            else:
                name = f"{self._names[speaker]}'s {ref.relation}"
                self._assign(ref, f"relation:{speaker}|{ref.relation}", name, ref.kind)


@functools.lru_cache(maxsize=8)
def _resolver(
    user_id: str, refs: frozenset[Ref], owners: tuple[str, ...], own_name: str, merges: tuple[tuple[str, str], ...]
) -> EntityResolver:
    return EntityResolver(user_id, refs, owners, own_name, dict(merges))


def resolve(user_id: str, refs: Counter[Ref], owners: tuple[str, ...], merges: Mapping[str, str]) -> EntityResolver:
    """The cast, which is only worked out again when a new kind of reference has turned up."""
    own_name = max(((count, ref.name) for ref, count in refs.items() if ref.kind == "self"), default=(0, ""))[1]
    return _resolver(user_id, frozenset(refs), owners, own_name, tuple(sorted(merges.items())))


clear_cache = _resolver.cache_clear
