"""Who the speakers are, and which of them is the owner."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from hgmem.consolidate import names
from hgmem.consolidate.postings import Postings
from hgmem.consolidate.references import HUMANS, USERS, Ref, Sense, name_key, self_key

OWNER, NAMELESS = "owner", "User"


class Owner(NamedTuple):
    sense: Sense
    speaks_as: frozenset[str]
    known_as: frozenset[str]
    """The keys of their names, which others may use."""


class Speakers:
    def __init__(self, postings: Postings[Ref], owners: tuple[str, ...]) -> None:
        self._postings, self._owners = postings, owners
        self._senses: dict[Ref, Sense] = {}

    @cached_property
    def owner(self) -> Owner:
        users = {
            ref.key: ref.speaker for ref in sorted(self._postings[USERS]) if ref.key not in names.NAMELESS_SPEAKERS
        }
        # Several names that all speak as `user` are a group, and none of them is the owner unless named so.
        given = [*self._owners, *(users.values() if len(users) == 1 else ())]
        keys = frozenset(map(names.key, given))
        own = self._own_name(keys | names.NAMELESS_SPEAKERS, given[0] if given else "")
        name = own or NAMELESS
        if given and not (own and not self._owners):
            spoken = (ref.speaker for ref in self._postings[name_key(names.key(given[0]))] if ref.kind == "speaker")
            name = max(spoken, default=given[0])  # the chat's own capitals
        return Owner(Sense(OWNER, name, "person"), keys | names.NAMELESS_SPEAKERS, keys | {names.key(own)} - {""})

    def _own_name(self, speakers: Iterable[str], handle: str) -> str:
        """The name that a speaker has most often given as their own, unless it adds nothing or is another's."""
        keys = [self_key(speaker) for speaker in speakers]
        self._postings.load(keys)
        votes: Counter[str] = Counter()
        for ref, count in (pair for key in keys for pair in self._postings[key].items()):
            if ref.role == "user" or names.key(ref.speaker) not in names.NAMELESS_SPEAKERS:
                votes[ref.name] += count * (100 if ref.note else 1)  # a correction outweighs what it corrects
        name = max(votes, key=lambda name: (votes[name], name), default="")
        key, handle = names.key(name), names.key(handle)
        if not name or key == handle or key in names.short_forms(handle):
            return ""
        return "" if any(ref.kind == "speaker" for ref in self._postings[name_key(key)]) else name

    def key(self, ref: Ref) -> str:
        key, speaks_as = names.key(ref.speaker), self.owner.speaks_as
        if ref.role not in HUMANS:
            return "assistant:" + names.fold(ref.speaker)
        is_owner = key in (speaks_as if ref.role == "user" else self.owner.known_as & speaks_as)
        return OWNER if is_owner else "name:" + names.fold(ref.speaker)

    def sense(self, ref: Ref) -> Sense:
        ref = Ref("speaker", "", "", ref.speaker, ref.role)
        if ref not in self._senses:
            key = self.key(ref)
            if key == OWNER:
                self._senses[ref] = self.owner.sense
            elif ref.role not in HUMANS:
                self._senses[ref] = Sense(key, ref.speaker, "assistant")
            else:
                spellings = (one.speaker for one in self._postings[name_key(ref.key)] if one.kind == "speaker")
                spellings = (one for one in spellings if names.fold(one) == names.fold(ref.speaker))
                name = self._own_name([ref.key], ref.speaker) or min(spellings, default=ref.speaker)
                self._senses[ref] = Sense(key, name, "person")
        return self._senses[ref]

    def called(self, key: str, refs: Iterable[Ref]) -> Sense | None:
        speakers = {self.sense(ref) for ref in refs if ref.kind == "speaker" and ref.role in HUMANS}
        if speakers and key not in names.NAMELESS_SPEAKERS:
            return min(speakers)
        if key in self.owner.known_as:
            return self.owner.sense
        introduced = {self.sense(ref) for ref in refs if ref.kind == "self"}
        introduced = {sense for sense in introduced if names.key(sense.name) == key}
        return introduced.pop() if len(introduced) == 1 else None
