"""A summary of each calendar month."""

from __future__ import annotations

import calendar
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

import msgspec

from hgmem.consolidate import highlights, written
from hgmem.consolidate.draft import Draft, properties
from hgmem.consolidate.episodes import Contents, contents_of, month_id
from hgmem.consolidate.phrasing import month_name
from hgmem.graph import Node

EPISODES_READ, LINES = 40, 10
_SLIGHT = 0.9  # a lighter statement is used only for want of others


def update(draft: Draft, before: Sequence[Contents], after: Sequence[Contents]) -> None:
    """Follow a change from some episodes to others."""
    old, new = ({(one.month, one.members[0], one.offered) for one in side} for side in (before, after))
    ids = {month_id(draft, month): month for month, _, _ in old ^ new if month}
    stored = draft.get(ids)
    for id_, month in ids.items():
        episodes = draft.shelf(["Episode"], id_, EPISODES_READ)
        if not episodes:
            draft.delete(id_)
            continue
        year, number = map(int, month.split("-"))
        start = datetime(year, number, 1, tzinfo=UTC)
        end = datetime(year, number, calendar.monthrange(year, number)[1], 23, 59, 59, 999999, tzinfo=UTC)
        offered = [one for node in episodes for one in contents_of(node.data).offered]
        node = summary(id_, offered, LINES, kind="month", title=month_name(start), start_at=start, end_at=end)
        draft.put(written.carry(node, stored.get(id_)))


def summary(id_: str, offered: Iterable[highlights.Highlight], lines: int, **props: object) -> Node:
    """A Summary node with the best of these statements."""
    chosen = highlights.choose(offered, lines)
    chosen = [one for at, one in enumerate(chosen) if at < 2 or one.weight >= _SLIGHT]
    return Node(
        id_,
        "Summary",
        properties(text=highlights.dated_list(chosen), **props),
        tuple(highlights.quotes(one.message for one in chosen)),
        data=msgspec.json.encode({"highlights": chosen}),
    )
