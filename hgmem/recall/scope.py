"""What one request may be shown: its layers and filters, and what is true at the time it looks at."""

from __future__ import annotations

from datetime import datetime

import numpy as np

from hgmem.graph import Node
from hgmem.recall import validity
from hgmem.recall.candidates import Matches
from hgmem.recall.index.arrays import Rows
from hgmem.recall.request import LAYERS, Request
from hgmem.recall.visibility import Visibility


class Scope:
    """A request, set against one user's memory."""

    def __init__(self, request: Request, matches: Matches, visibility: Visibility) -> None:
        self.request, self.matches, self.visibility = request, matches, visibility
        self.log, self.knowledge, self.query = matches.log, matches.knowledge, matches.query
        self.layers = frozenset(request.layers or LAYERS)
        self.visible = request.visible(self.log)
        self.placed = request.placed(self.log, self.knowledge)
        if visibility.messages is not None:
            self.visible &= visibility.messages
            self.placed &= visibility.messages
        self.allowed = self.placed & request.timely(self.log)
        self.owners = [owner.id for owner in self.knowledge.tagged("owner")]
        self.people = self.query.who.people
        self._current: dict[str, Node | None] = {}
        """The successors found so far, so that a long history of one fact is walked once."""

    def evidence(self, node: Node) -> Rows:
        """The messages that a node rests on, oldest first."""
        log = self.log
        drawn = [item for item in self.knowledge.linked(node, "DRAWS_ON") if item.label != "Summary"]
        ids = {link.other for one in (node, *drawn) for link in one.links if link.type in ("EVIDENCE", "QUOTES")}
        rows = np.array([log.row[id_] for id_ in ids if id_ in log.row], np.intp)
        return rows[log.order(rows, np.zeros(len(rows)))[::-1]] if len(rows) > 1 else rows

    def over(self, item: Node) -> bool:
        """It has stopped holding. Where messages have no times, only the link from its successor says so."""
        if self.visibility.messages is not None and self._replaced_unseen(item):
            return False
        if "invalid_at" in item.props:
            return bool(item.props["invalid_at"] <= (self.request.as_of or self.request.now))
        return bool(self.knowledge.holders("SUPERSEDES", item.id))

    def holds(self, item: Node) -> bool:
        """It is true at the time that the request looks at."""
        standing = not validity.withdrawn(item) and validity.begun(item, self.request.as_of)
        return standing and self.visibility.shows(item) and not self.over(item)

    def successor(self, item: Node) -> Node | None:
        """What holds in the place of an item that no longer does."""
        chain: set[str] = set()
        last: Node | None = item
        while last and last.id not in self._current and not self.holds(last):
            chain.add(last.id)
            later = [node for node in self.knowledge.holders("SUPERSEDES", last.id) if node.id not in chain]
            last = min(later, key=validity.withdrawn, default=None)
        self._current |= dict.fromkeys(chain, last and self._current.get(last.id, last))
        return self._current.get(item.id)

    def admits(self, item: Node) -> bool:
        """An item is of a layer that was asked for, passes the filters, and is true or else asked for as past."""
        request, query, start = self.request, self.query, validity.began(item)
        if item.label.lower() not in self.layers or validity.withdrawn(item) or not validity.begun(item, request.as_of):
            return False
        if not self.visibility.shows(item):
            return False
        if self.over(item) and (request.as_of or not (query.wants & {"past", "former"} or query.days)):
            return False
        if item.label != "Event" and query.days and not self._held_then(item):
            return False
        if (request.speaker is not None or request.conversation is not None) and not self.placed[
            self.evidence(item)
        ].any():
            return False
        return self._between(start, item.props.get("end_at", start))

    def shows(self, digest: Node) -> bool:
        """An episode or summary is of a layer that was asked for, and quotes nothing that the filters hide."""
        request, rows = self.request, self.evidence(digest)
        start, end = digest.props.get("start_at"), digest.props.get("end_at")
        return (
            digest.label.lower() in self.layers
            and not (
                request.as_of and ((end and end > request.as_of and not len(rows)) or not self.visible[rows].all())
            )
            and (request.conversation is None or bool(len(rows) and self.placed[rows].all()))
            and (request.speaker is None or bool(self.placed[rows].any()))
            and self._between(start, end)
            and self.visibility.shows(digest)
        )

    def within(self, node: Node) -> bool:
        """Most of its span lies in one of the query's dates."""
        start = validity.began(node)
        if start is None:
            return False
        begin, end = start.toordinal(), (validity.local(node.props, "end_at") or start).toordinal()
        return any(2 * (min(end, last) - max(begin, first) + 1) > end - begin + 1 for first, last in self.query.days)

    def _replaced_unseen(self, item: Node) -> bool:
        """Only hidden items have replaced it, and to show that it has ended would give them away."""
        seen, later = {item.id}, self.knowledge.holders("SUPERSEDES", item.id)
        while later:
            if self.visibility.shows(node := later.pop()):
                return False
            seen.add(node.id)
            later += [one for one in self.knowledge.holders("SUPERSEDES", node.id) if one.id not in seen]
        return len(seen) > 1

    def _between(self, start: datetime | None, end: datetime | None) -> bool:
        since, until = self.request.since, self.request.until
        return not (since and (end is None or end < since)) and not (until and (start is None or start > until))

    def _held_then(self, item: Node) -> bool:
        start, end = validity.began(item), validity.local(item.props, "invalid_at")
        return any(
            (start is None or start.toordinal() <= last) and (end is None or end.toordinal() >= first)
            for first, last in self.query.days
        )
