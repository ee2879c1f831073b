"""A summary of each area of life, project, person and pet that keeps coming up.

An episode has a posting on the shelf of each of its topics, so a topic reads only its weightiest episodes.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import msgspec

from hgmem.consolidate import months, written
from hgmem.consolidate.draft import Draft
from hgmem.consolidate.episodes import Contents, contents_of
from hgmem.consolidate.highlights import Highlight
from hgmem.graph import Link, Node

MIN_EPISODES, EPISODES_READ, LINES = 3, 16, 8

_episode_in = msgspec.json.Decoder(str).decode


def update(draft: Draft, before: Mapping[str, Contents], after: Mapping[str, Contents]) -> None:
    """Follow a change from some episodes to others, which the draft holds, and link those to their topics."""
    old, new = _shares(before), _shares(after)
    changed = {place for place in old.keys() | new.keys() if old.get(place) != new.get(place)}
    draft.get(draft.id("Posting", "topic", *place) for place in changed if place in old)
    growth: Counter[str] = Counter()
    for key, episode in changed:
        growth[key] += ((key, episode) in new) - ((key, episode) in old)
        id_ = draft.id("Posting", "topic", key, episode)
        if (key, episode) in new:
            rank, data = new[key, episode][1][0].weight, msgspec.json.encode(episode)
            draft.put(Node(id_, "Posting", {}, shelf=draft.key("topic", key), rank=rank, data=data))
        else:
            draft.delete(id_)

    draft.get(_id(draft, key) for key, _ in (*old, *new))
    relink = set(after)
    for key, gained in growth.items():
        relink.update(_revise(draft, key, gained))
    for node in draft.get(relink).values():
        contents = contents_of(node.data)
        summaries = [*draft.get(_id(draft, key) for key in contents.topics), *([node.shelf] if node.shelf else [])]
        links = [link for link in node.links if link.type != "SUMMARIZES"]
        draft.put(node._replace(links=tuple(sorted([*links, *(Link("SUMMARIZES", id_) for id_ in summaries)]))))


def _id(draft: Draft, key: str) -> str:
    return draft.id("Summary", "topic", key)


def _on(key: str, offered: Iterable[Highlight]) -> list[Highlight]:
    return [one for one in offered if key == one.area or key in one.about]


def _shares(episodes: Mapping[str, Contents]) -> dict[tuple[str, str], tuple[str, list[Highlight]]]:
    """The name that each episode gives each of its topics, and the statements that it offers."""
    return {
        (key, id_): (name, _on(key, contents.offered))
        for id_, contents in episodes.items()
        for key, name in contents.topics.items()
    }


def _revise(draft: Draft, key: str, gained: int) -> Sequence[str]:
    """Returns the topic's episodes if it has come or gone."""
    stored = draft.one(_id(draft, key))
    # Without a node it had too few episodes to count, so all of them can be read.
    limit = EPISODES_READ if stored else max(gained, 0) + MIN_EPISODES
    episodes = [_episode_in(node.data) for node in draft.shelf(["Posting"], draft.key("topic", key), limit)]
    if len(episodes) < MIN_EPISODES:
        draft.delete(_id(draft, key))
        return episodes if stored else ()
    read = [contents_of(node.data) for node in draft.get(episodes[:EPISODES_READ]).values()]
    offered = [one for contents in read for one in _on(key, contents.offered)]
    times = [one.at for one in offered if one.at]
    node = months.summary(
        _id(draft, key),
        offered,
        LINES,
        kind="topic",
        title=read[0].topics[key],
        start_at=min(times, default=None),
        end_at=max(times, default=None),
    )
    node = node._replace(rank=stored.rank + gained if stored else float(len(episodes)))
    draft.put(written.carry(node, stored))
    return () if stored else episodes
