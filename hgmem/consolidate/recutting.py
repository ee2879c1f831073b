"""Putting a conversation back in order, and into episodes, near the messages that came or went."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from hgmem.consolidate import log, segmentation
from hgmem.consolidate.draft import Draft
from hgmem.consolidate.episodes import Stretch, contents_of
from hgmem.consolidate.turns import Order, Turn, relinked
from hgmem.graph import Link, Node

PUSHED = 100  # a backdated message pushes up the positions of about this many at most
_DAYS_SEARCHED = (0, 16, 400)  # either side of a backdated message, for an episode to start from
_STEPS = 24  # past this many episodes, one read of them all is cheaper than a read of each

_start_in = msgspec.json.Decoder(tuple[Order, str]).decode


class Recut(NamedTuple):
    outdated: list[Node]
    """Episodes."""
    stretches: list[Stretch]
    """What takes their place."""


def update(draft: Draft, added: Sequence[Turn], removed: Sequence[Turn]) -> Recut:
    changes: defaultdict[str, tuple[list[Turn], list[Turn]]] = defaultdict(lambda: ([], []))
    for side, turns in enumerate((added, removed)):
        for turn in turns:
            changes[log.conversation_id(draft, turn.node.props["conversation"])][side].append(turn)
    conversations = draft.get(changes)
    ends = draft.get(log.thread_of(node.data).last for node in conversations.values())
    draft.get(id_ for node in ends.values() for id_ in node.others("PART_OF"))  # one read for all conversations
    recuts = [_Conversation(draft, conversations[id_], *sides).recut() for id_, sides in changes.items()]
    return Recut([node for one in recuts for node in one.outdated], [part for one in recuts for part in one.stretches])


class _Conversation:
    """Reads from a little before the first change until the new cuts fall in with the old ones."""

    def __init__(self, draft: Draft, node: Node, added: list[Turn], removed: list[Turn]) -> None:
        self._draft, self._node, self._thread = draft, node, log.thread_of(node.data)
        self._added, self._gone = added, {turn.id: turn for turn in removed}
        self._gone_after = {id_: turn for turn in removed for id_ in turn.node.others("NEXT")}
        orders = [turn.notes.order for turn in (*added, *removed)]
        self._first, self._last = min(orders), max(orders)

    def recut(self) -> Recut:
        read, parts, to_the_end = self._read()
        previous = contents_of(read[0].data).previous if read else ""
        parts = self._placed(parts, self._last_of(previous), to_the_end=to_the_end)
        ids = [self._draft.id("Episode", part[0].id) for part in parts]
        self._close(parts, from_the_start=not previous, to_the_end=to_the_end)

        outdated, stretches = {node.id: node for node in read}, []
        for id_, part, before in zip(ids, parts, [previous, *ids], strict=False):
            old = contents_of(outdated[id_].data) if id_ in outdated else None
            if old and (old.previous, old.members) == (before, tuple(turn.id for turn in part)):
                del outdated[id_]
            else:
                stretches.append(Stretch(part, before))
        self._post({node.id for node in read}, dict(zip(ids, parts, strict=True)))
        return Recut(list(outdated.values()), stretches)

    def _post(self, old: set[str], new: dict[str, Sequence[Turn]]) -> None:
        """Keep each episode's start filed under its day, where a backdated message can find it."""
        for id_ in self._draft.get(self._draft.id("Posting", "start", id_) for id_ in old - new.keys()):
            self._draft.delete(id_)
        for id_ in new.keys() - old:
            order = new[id_][0].notes.order
            posting = Node(self._draft.id("Posting", "start", id_), "Posting", {}, group=self._day_key(order))
            self._draft.put(posting._replace(data=msgspec.json.encode((order, id_))))

    def _read(self) -> tuple[list[Node], list[Sequence[Turn]], bool]:
        """The episodes that may change, their messages as now cut, and whether they end the conversation."""
        read: list[Node] = []
        turns, later = list(self._added), 0
        enough = PUSHED if self._added else 2 * segmentation.LOOKAHEAD
        for episode in self._onward(self._start()):
            if later >= enough:
                if settled := self._settled(read, turns):
                    return *settled, False
                enough = 2 * later
            members = self._members(episode)
            read.append(episode)
            turns += members
            later += sum(turn.notes.order > self._last for turn in members)
        return read, segmentation.split(_in_order(turns)), True

    def _settled(self, read: list[Node], turns: list[Turn]) -> tuple[list[Node], list[Sequence[Turn]]] | None:
        """All up to the first episode past the changes that starts where it did, if that cut is certain."""
        place = {node.id: at for at, node in enumerate(read)}
        parts, left = segmentation.split(_in_order(turns)), len(turns)
        for number, part in enumerate(parts):
            at = place.get(self._draft.id("Episode", part[0].id))
            if at is not None and part[0].notes.order > self._last and left > segmentation.LOOKAHEAD:
                return read[: at + 1], [*parts[:number], self._members(read[at])]
            left -= len(part)
        return None

    def _start(self) -> Node | None:
        """The last episode whose start was decided without looking as far ahead as the first change."""
        episode, clear = self._near(), 0
        while episode:
            clear += sum(turn.notes.order < self._first for turn in self._members(episode))
            if clear >= segmentation.LOOKAHEAD or not (previous := contents_of(episode.data).previous):
                break
            episode = self._draft.one(previous)
        return episode

    def _near(self) -> Node | None:
        """The episode in which the first change falls, or one close to it."""
        if gone := next((turn for turn in self._gone.values() if turn.notes.order == self._first), None):
            return self._episode_of(gone)
        last = self._message(self._thread.last)
        if last is None or last.notes.order < self._first:
            return self._episode_of(last) if last else None
        if (first := self._message(self._thread.first)) and self._first < first.notes.order:
            return self._episode_of(first)
        for days in _DAYS_SEARCHED:
            keys = [self._day_key(self._first, shift) for shift in range(-days, days + 1)]
            if starts := sorted(_start_in(node.data) for node in self._draft.group(["Posting"], keys)):
                earlier = [start for start in starts if start[0] < self._first]
                return self._draft.one((earlier[-1] if earlier else starts[0])[1])
        return next(node for node in self._all() if contents_of(node.data).last > self._first)

    def _onward(self, episode: Node | None) -> Iterator[Node]:
        for step in itertools.count():
            if episode is None:
                return
            yield episode
            contents = contents_of(episode.data)
            if contents.members[-1] == self._thread.last:
                return
            if step == _STEPS:
                yield from (node for node in self._all() if contents_of(node.data).last > contents.last)
                return
            opener = self._gone_after.get(contents.members[-1]) or log.following(self._draft, contents.members[-1:])[0]
            episode = self._episode_of(opener)

    def _all(self) -> list[Node]:
        return sorted(self._draft.group(["Episode"], [self._node.id]), key=lambda node: contents_of(node.data).last)

    def _message(self, id_: str) -> Turn | None:
        node = self._draft.one(id_) if id_ else None
        return Turn.of(node) if node else self._gone.get(id_)

    def _episode_of(self, turn: Turn) -> Node | None:
        return self._draft.one(turn.node.others("PART_OF")[0])

    def _members(self, episode: Node) -> list[Turn]:
        return [Turn.of(node) for node in self._draft.get(contents_of(episode.data).members).values()]

    def _last_of(self, episode_id: str) -> Turn | None:
        episode = self._draft.one(episode_id) if episode_id else None
        return self._message(contents_of(episode.data).members[-1]) if episode else None

    def _day_key(self, order: Order, shift: int = 0) -> str:
        """The group of the postings of the episodes that start on one day."""
        return self._draft.key("starts", self._node.id, str(int(order[0] // 86400) + shift))

    def _placed(self, parts: list[Sequence[Turn]], previous: Turn | None, *, to_the_end: bool) -> list[Sequence[Turn]]:
        stored = [turn.node.props.get("position") for part in parts for turn in part]
        positions = iter(_positions(stored, previous.node.props["position"] if previous else -1, push=to_the_end))
        placed: list[Sequence[Turn]] = []
        for part in parts:
            episode, turns = Link("PART_OF", self._draft.id("Episode", part[0].id)), []
            for turn in part:
                links = [episode, Link("NEXT", previous.id)] if previous else [episode]
                node = relinked(turn.node, ("PART_OF", "NEXT"), links)
                node = node._replace(props={**node.props, "position": next(positions)})
                self._draft.put(node)
                turns.append(previous := Turn(node, turn.notes))
            placed.append(turns)
        return placed

    def _close(self, parts: list[Sequence[Turn]], *, from_the_start: bool, to_the_end: bool) -> None:
        if not parts:
            self._draft.delete(self._node.id)
            return
        thread = msgspec.structs.replace(
            self._thread,
            first=parts[0][0].id if from_the_start else self._thread.first,
            last=parts[-1][-1].id if to_the_end else self._thread.last,
        )
        self._draft.put(self._node._replace(data=msgspec.json.encode(thread)))


def _in_order(turns: list[Turn]) -> list[Turn]:
    return sorted(turns, key=lambda turn: turn.notes.order)


def _positions(stored: list[int | None], before: int, *, push: bool) -> Iterator[int]:
    """A new message takes the next number. If that is taken, it pushes up those after it, or else shares theirs."""
    ceilings = list(stored)  # the next position that is taken
    for at in reversed(range(len(stored) - 1)):
        ceilings[at] = ceilings[at + 1] if stored[at] is None else stored[at]
    pushing = False
    for own, ceiling in zip(stored, ceilings, strict=True):
        if own is None:
            before, pushing = before + 1 if push or ceiling is None else min(before + 1, ceiling), push
        else:
            before = max(own, before + 1) if pushing else own
        yield before
