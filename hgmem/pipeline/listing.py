"""Reading memories by id and page by page, with no query and no model."""

from __future__ import annotations

import bisect
import threading
from collections import OrderedDict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from hgmem import filters, schema
from hgmem.consolidate.draft import Draft
from hgmem.consolidate.reviser import ledger_of
from hgmem.consolidate.turns import Turn, local, timestamp
from hgmem.errors import InputError
from hgmem.filters import Where
from hgmem.graph import Head, Node, View, label_of
from hgmem.recall import LAYERS
from hgmem.results import Hit, Page, Why

MAX_LIMIT = 10_000
_LABELS = tuple(layer.title() for layer in LAYERS)
_ORDERS_KEPT = 16
_READ_AT_ONCE = 200
_QUOTED = 3

Place = tuple[float, int, str]
"""Where a memory stands in a listing: its time, a message's number in the order of arrival, and its id."""


@dataclass(frozen=True)
class _Order:
    head: Head
    places: list[Place]


class Listings:
    """Keeps the order of the users who were listed last, so that a page costs no scan. It holds no text."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._orders: OrderedDict[tuple[str, frozenset[str]], _Order] = OrderedDict()

    def page(
        self, view: View, user_id: str, layers: Collection[str], sieve: Sieve, limit: int, after: str | None
    ) -> Page:
        places = self._places(view, user_id, frozenset(layer.title() for layer in layers))
        start = 0 if after is None else bisect.bisect_right(places, _parsed(after))
        page, last = Page(), None
        for place, hit in _hits(view, places, start, min(limit + 1, _READ_AT_ONCE), sieve):
            if len(page) == limit:
                page.next = last
                break
            page.append(hit)
            last = "~".join(map(str, place))
        return page

    def _places(self, view: View, user_id: str, labels: frozenset[str]) -> list[Place]:
        """It may list what has since been deleted, which reading then passes over."""
        head = view.head
        with self._lock:
            order = self._orders.get((user_id, labels))
        if order is None or order.head.epoch != head.epoch or order.head.revision > head.revision:
            order = _Order(Head(), [])
        if order.head.revision != head.revision:
            fresh = {node.id: _place(node) for label in labels for node in view.scan(label, order.head.revision)}
            order = _Order(head, sorted([*(place for place in order.places if place[2] not in fresh), *fresh.values()]))
        with self._lock:
            self._orders[user_id, labels] = order
            self._orders.move_to_end((user_id, labels))
            if len(self._orders) > _ORDERS_KEPT:
                self._orders.popitem(last=False)
        return order.places


@dataclass(frozen=True)
class Sieve:
    """Which messages may be shown, or anything that was derived from them."""

    now: datetime
    where: Where | None = None

    def passes(self, messages: Collection[Node]) -> bool:
        if self.where and not (messages and all(self.where.matches(node.props) for node in messages)):
            return False
        return not any(filters.expired(node.props, self.now) for node in messages)


def get(view: View, id_: str, sieve: Sieve) -> Hit | None:
    nodes = view.get([id_] if label_of(id_) in _LABELS else [])
    return _shown(view, list(nodes.values()), sieve).get(id_)


def unexpired(view: View, user_id: str, rows: list[dict[str, Any]], now: datetime) -> list[dict[str, Any]]:
    """The rows of a timeline or a history, less those of items that rest on an expired message."""
    if not ledger_of(Draft(user_id, view)).expiring:
        return rows
    items = view.get({row["id"] for row in rows if label_of(row["id"]) in schema.ITEMS})
    hidden = items.keys() - _shown(view, list(items.values()), Sieve(now)).keys()
    return [row for row in rows if row["id"] not in hidden]


def _hits(view: View, places: Sequence[Place], start: int, step: int, sieve: Sieve) -> Iterator[tuple[Place, Hit]]:
    while chunk := places[start : start + step]:
        nodes = view.get(id_ for _, _, id_ in chunk).values()
        hits = _shown(view, [node for node in nodes if "invalid_at" not in node.props], sieve)
        yield from ((place, hits[place[2]]) for place in chunk if place[2] in hits)
        start, step = start + step, _READ_AT_ONCE


def _shown(view: View, nodes: list[Node], sieve: Sieve) -> dict[str, Hit]:
    cited = view.get({id_ for node in nodes for id_ in _cited(node)})
    hits = {}
    for node in nodes:
        evidence = [node] if node.label == "Message" else [cited[id_] for id_ in _cited(node) if id_ in cited]
        if sieve.passes(evidence if node.label in ("Message", *schema.ITEMS) else _grounds(view, node)):
            hits[node.id] = _hit(node, sorted(evidence, key=_place))
    return hits


def _cited(node: Node) -> list[str]:
    return [link.other for link in node.links if link.type in ("EVIDENCE", "QUOTES")]


def _grounds(view: View, node: Node) -> list[Node]:
    """Every message that an episode, summary or profile may have taken a word from. A title quotes without a link."""
    parts = [node, *view.get(node.others("DRAWS_ON")).values()]
    episodes = [one.id for one in parts if one.label == "Episode"]
    episodes += [one.id for one in _holders(view, "Episode", (one.id for one in parts if one.label == "Summary"))]
    return [*_holders(view, "Message", episodes), *view.get({id_ for one in parts for id_ in _cited(one)}).values()]


def _holders(view: View, label: str, ids: Iterable[str]) -> list[Node]:
    return view.holders(label, wanted) if (wanted := list(ids)) else []


def _hit(node: Node, evidence: list[Node]) -> Hit:
    props, text = node.props, node.props.get("text") or node.props.get("title", "")
    if props.get("correction") in ("retracted", "corrected"):
        text += f" ({props['correction']})"
    elif "invalid_at" in props:
        text += f" (until {props['invalid_at']:%Y-%m-%d})"
    at = next((props[name] for name in ("at", "valid_at", "start_at", "recorded_at") if name in props), None)
    speakers = {one.props["speaker"] for one in evidence}
    said = {link.other: link.text for link in node.links if link.type == "EVIDENCE"}
    return Hit(
        id=node.id,
        layer=node.label.lower(),
        text=text,
        score=1.0,
        at=local(at, props.get("utc_offset")),
        speaker=speakers.pop() if len(speakers) == 1 else None,
        sources=tuple(one.props["source_id"] for one in evidence),
        why=Why(evidence=tuple(dict.fromkeys(said[one.id] for one in evidence[-_QUOTED:] if one.id in said))),
        metadata=filters.shared_metadata(one.props for one in evidence),
    )


def _place(node: Node) -> Place:
    if node.label == "Message":
        return *Turn.of(node).notes.order, node.id
    return timestamp(node.props.get("recorded_at") or node.props.get("start_at")), -1, node.id


def _parsed(cursor: str) -> Place:
    try:
        time, number, id_ = cursor.split("~")
        return float(time), int(number), id_
    except ValueError:
        raise InputError(f"`after` must be the `next` of the page before, not {cursor[:60]!r}.") from None
