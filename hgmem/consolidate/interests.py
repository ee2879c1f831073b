"""How many of each speaker's messages mention each entity, in postings that a profile reads from the top."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import msgspec

from hgmem.consolidate.draft import Draft
from hgmem.consolidate.turns import Turn
from hgmem.graph import Node

OFTEN = 2


class Interest(NamedTuple):
    entity: str
    messages: int
    message: str
    """The one of them with the least id."""
    name: str
    """As that message has it."""


_decode = msgspec.json.Decoder(Interest).decode
_Names = dict[str, str]  # by message


def top(draft: Draft, speaker_id: str, limit: int) -> list[Interest]:
    return [_decode(node.data) for node in draft.shelf(["Posting"], draft.key("interests", speaker_id), limit)]


def update(draft: Draft, before: Sequence[Turn], after: Sequence[Turn]) -> set[str]:
    """Swap some linked messages for others. Returns the speakers whose top interests may have changed."""
    old, new = _by_pair(before), _by_pair(after)
    pairs = {draft.id("Posting", "interest", *pair): pair for pair in {*old, *new} if old[pair] != new[pair]}
    stored, speakers = draft.get(pairs), set()
    for id_, pair in pairs.items():
        was = _decode(stored[id_].data) if id_ in stored else Interest(pair[1], 0, "", "")
        count, names = was.messages + len(new[pair]) - len(old[pair]), dict(new[pair])
        speakers |= {pair[0]} if max(count, was.messages) >= OFTEN else set()
        if count <= 0:
            draft.delete(id_)
            continue
        if was.message and was.message not in old[pair]:
            names[was.message] = was.name
        elif was.message and was.message not in names:  # this reads them all, but happens once in `count` times
            names |= _by_pair(map(Turn.of, draft.holders("Message", [pair[1]])))[pair]
        data = msgspec.json.encode(Interest(pair[1], count, *min(names.items())))
        shelf = draft.key("interests", pair[0]) if count >= OFTEN else ""
        draft.put(Node(id_, "Posting", {}, shelf=shelf, rank=float(count), data=data))
    return speakers


def _by_pair(turns: Iterable[Turn]) -> defaultdict[tuple[str, str], _Names]:
    found: defaultdict[tuple[str, str], _Names] = defaultdict(dict)
    for turn in turns:
        for speaker in turn.node.others("SAID"):
            for entity, name in _mentioned(turn):
                if entity != speaker:
                    found[speaker, entity].setdefault(turn.id, name)
    return found


def _mentioned(turn: Turn) -> Iterator[tuple[str, str]]:
    props = turn.node.props
    if props["role"] not in ("user", "person") or turn.notes.forwarded or "expires_at" in props:
        return
    # Among people, a bare name is mostly that of whoever is addressed.
    names = {
        one.text: one.name or f"their {one.relation}"
        for one in turn.notes.analysis.mentions
        if one.relation or (one.name and (one.kind != "person" or props["role"] == "user"))
    }
    yield from (
        (link.other, names[link.text]) for link in turn.node.links if link.type == "MENTIONS" and link.text in names
    )
