"""A summary of each calendar month."""

from __future__ import annotations

import calendar
from collections.abc import Iterable
from datetime import UTC, datetime

from hgmem.consolidate.draft import Draft, properties
from hgmem.consolidate.episodes import contents_of, month_id
from hgmem.consolidate.highlights import choose, write
from hgmem.consolidate.phrasing import month_name
from hgmem.graph import Node
from hgmem.records import Summariser

EPISODES_READ, LINES = 30, 10


def update(draft: Draft, months: Iterable[str], summariser: Summariser) -> None:
    ids = {month_id(draft, month): month for month in months if month}
    draft.get(ids)
    for id_, month in ids.items():
        episodes = draft.shelf(["Episode"], id_, EPISODES_READ)
        if not episodes:
            draft.delete(id_)
            continue
        chosen = choose((one for node in episodes for one in contents_of(node.data).highlights), LINES)
        text, links = write(summariser, chosen, "month")
        year, number = map(int, month.split("-"))
        start = datetime(year, number, 1, tzinfo=UTC)
        end = datetime(year, number, calendar.monthrange(year, number)[1], 23, 59, 59, 999999, tzinfo=UTC)
        props = properties(kind="month", title=month_name(start), text=text, start_at=start, end_at=end)
        draft.put(Node(id_, "Summary", props, tuple(links)))
