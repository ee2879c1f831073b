"""From ranked messages to hits of every layer.

An item, episode or summary is scored through the messages it rests on, and by what the query asks for outright.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import numpy as np

from hgmem.graph import Node
from hgmem.recall import validity, words
from hgmem.recall.arrays import Rows
from hgmem.recall.encoding import TRAITS
from hgmem.recall.ranking import Judge, Ranking
from hgmem.recall.request import LAYERS

_ITEM_TRAITS = {"fact": ["facts"], "event": ["events"], "preference": ["likes", "dislikes", "constraints", "instructions"]}
_ASKED = 0.95
"""The score of what the query asks for by its form, such as a month's summary."""
_ASKING = {words.term(word) for word in words.vocabulary("""
    like love enjoy prefer preference favorite dislike hate avoid stand thing things stuff go summary summarise
    summarize overview recap talk discuss
""")}  # fmt: skip


@dataclass(frozen=True, slots=True)
class Found:
    """A memory on its way to being a hit."""

    score: float
    node: Node | None
    """None for a message."""
    ranking: Ranking | None = None
    rank: int = -1
    """Its message, or the one that led to it."""
    asked: str = ""
    """How the query asked for it outright."""
    instead_of: Node | None = None

    @property
    def row(self) -> int:
        return int(self.ranking.rows[self.rank]) if self.ranking else -1


class Mixer:
    """Answers one request."""

    def __init__(self, judge: Judge) -> None:
        self.judge, self.request, self.matches = judge, judge.request, judge.matches
        self.log, self.knowledge, self.query = self.matches.log, self.matches.knowledge, self.matches.query
        self.layers = frozenset(self.request.layers or LAYERS)
        self.placed = self.request.placed(self.log, self.knowledge)
        self.allowed = self.placed & self.request.timely(self.log)
        self._open = set(self.query.terms) <= _ASKING
        """The query names no subject matter: "What do I like?", not "What music do I like?"."""

    def found(self) -> Iterator[Found]:
        """Everything that answers, best first, with no piece of evidence twice."""
        ranking = self._rank(self.allowed, self.request.visible(self.log))
        found = list(self._messages(ranking))
        if self.layers != {"message"}:
            # What held at some date may have been said at another.
            wider = ranking if (self.allowed == self.placed).all() else self._rank(self.placed, np.ones_like(self.placed))
            items = [*self._items(wider), *self._listed()]
            found += [*items, *self._digests(ranking), *self._profiles(items)]
        found.sort(key=lambda one: -one.score)
        return self._distinct(found)

    def evidence(self, node: Node) -> Rows:
        """The messages that a node rests on, oldest first."""
        log = self.log
        ids = {link.other for link in node.links if link.type in ("EVIDENCE", "QUOTES")}
        rows = np.array([log.row[id_] for id_ in ids if id_ in log.row], np.intp)
        return rows[log.order(rows, np.zeros(len(rows)))[::-1]]

    def holds(self, item: Node) -> bool:
        """It is true at the time that the request looks at."""
        return not validity.withdrawn(item) and validity.begun(item, self.request.as_of) and not self.over(item)

    def over(self, item: Node) -> bool:
        return validity.superseded(item, self.knowledge, self.request.as_of, self.request.now)

    def people(self) -> list[str]:
        """Whom the query is about: those it names, else the owner."""
        named = [entity.id for entity in self.query.entities if entity.props.get("kind") in ("person", "pet")]
        return named or list(self.query.subjects) or [owner.id for owner in self.knowledge.tagged("owner")]

    def _rank(self, allowed: np.ndarray, visible: np.ndarray) -> Ranking | None:
        favour = None
        if self.layers <= _ITEM_TRAITS.keys():
            traits = [TRAITS.index(trait) for layer in self.layers for trait in _ITEM_TRAITS[layer]]
            favour = self.log["traits"][:, traits].any(axis=1)
        return self.judge.rank(allowed, visible, favour=favour) if allowed.any() else None

    def _messages(self, ranking: Ranking | None) -> Iterator[Found]:
        if ranking is None or "message" not in self.layers:
            return
        mixed = len(self.layers) > 1
        wrong = self.knowledge.tagged("corrected") if mixed else ()
        disowned = {int(row): item for item in wrong if validity.withdrawn(item) for row in self.evidence(item)}
        for rank, (row, score) in enumerate(zip(ranking.rows.tolist(), ranking.scores.tolist(), strict=True)):
            if row not in disowned or self.matches.fit(disowned[row], row) < 0.5:
                yield Found(score, None, ranking, rank)

    def _items(self, ranking: Ranking | None) -> Iterator[Found]:
        if self.layers.isdisjoint(_ITEM_TRAITS):
            return
        request, wanted, seen = self.request, max(3 * self.request.top_k, 30), 0
        for rank, row in enumerate(ranking.rows.tolist() if ranking else ()):
            assert ranking
            for item in self.knowledge.holders("EVIDENCE", self.log.ids[row]):
                new = None if self.holds(item) else validity.successor(item, self.knowledge, request.as_of, request.now)
                shown = [one for one in (new, item) if one and self._admits(one)]
                score = float(ranking.scores[rank]) * self._standing(item, row) if shown else 0.0
                for one in shown:
                    yield Found(min(score * self._fitness(one), 1.0), one, ranking, rank, "", None if one is item else item)
                seen += bool(shown)
            if seen >= wanted:
                break
        for item in self.knowledge.tagged("corrected"):  # the user's own words are in no message
            if self._admits(item) and (cover := self.matches.cover(item.props["text"])):
                yield Found(_ASKED * cover * min(self._fitness(item), 1.0), item, asked="its words")

    def _standing(self, item: Node, row: int) -> float:
        """An item's score as a share of its message's: just over 1 where it says all that the message does."""
        fit = self.matches.fit(item, row)
        if item.label == "Preference" and self.query.wants & {"advice", "likes", "dislikes"}:
            return 1.02 if fit >= 0.5 or not self.matches.cover_of(row) else 0.9
        complete = fit >= 1 and self.matches.cover(item.props["text"]) >= max(self.matches.cover_of(row), 0.5) - 1e-6
        return 1.02 if complete and item.label != "Event" else 0.3 + 0.65 * fit

    def _fitness(self, item: Node) -> float:
        """What speaks for or against an item, whichever message led to it."""
        wants, fitness = self.query.wants, 1.0
        if validity.weak(item):
            fitness *= 0.7
        if item.props.get("correction") == "pinned":
            fitness *= 1.5
        if self.over(item) != ("former" in wants) and item.label != "Event" and not self.query.days:
            fitness *= 0.9
        if item.label == "Preference" and not self._polarity_fits(item):
            fitness *= 0.6
        about = {*self.query.subjects, *(entity.id for entity in self.query.entities)}
        if self.query.subjects and about.isdisjoint(link.other for link in item.links if link.type == "SUBJECT"):
            fitness *= 0.7
        if item.label == "Event" and self._within(item):
            fitness *= 1.1
        return fitness

    def _polarity_fits(self, preference: Node) -> bool:
        wanted = "dislike" if "dislikes" in self.query.wants else "like" if "likes" in self.query.wants else None
        return wanted is None or "preferences" in self.query.words or preference.props.get("polarity") == wanted

    def _admits(self, item: Node) -> bool:
        """It is of a layer that was asked for, passes the filters, and is true or else asked for as past."""
        request, query = self.request, self.query
        if item.label.lower() not in self.layers or validity.withdrawn(item) or not validity.begun(item, request.as_of):
            return False
        if self.over(item) and (request.as_of or not (query.wants & {"past", "former"} or query.days)):
            return False
        if item.label != "Event" and query.days and not self._held_then(item):
            return False
        rows = self.evidence(item)
        if (request.speaker is not None or request.conversation is not None) and not self.placed[rows].any():
            return False
        start = validity.began(item)
        return self._between(start, item.props.get("end_at", start))

    def _between(self, start: datetime | None, end: datetime | None) -> bool:
        since, until = self.request.since, self.request.until
        return not (since and (end is None or end < since)) and not (until and (start is None or start > until))

    def _held_then(self, item: Node) -> bool:
        start, end = validity.began(item), item.props.get("invalid_at")
        return any(
            (start is None or start.toordinal() <= last) and (end is None or end.toordinal() >= first)
            for first, last in self.query.days
        )

    def _within(self, node: Node) -> bool:
        """Most of its span lies in one of the query's dates, or it is the month of one."""
        start = node.props.get("start_at") or node.props.get("recorded_at")
        if start is None:
            return False
        shift = timedelta(minutes=node.props.get("utc_offset", 0))
        begin, end = (start + shift).toordinal(), (node.props.get("end_at", start) + shift).toordinal()
        return any(2 * (min(end, last) - max(begin, first) + 1) > end - begin + 1 for first, last in self.query.days)

    def _listed(self) -> Iterator[Found]:
        """What a query asks for by its form alone, the most salient first."""
        knowledge, wants = self.knowledge, self.query.wants
        listed: Iterable[Node] = ()
        if self._open and self.query.days:
            asked = "its date"
            people = set(self.people()) if self.query.subjects or self.query.entities else None
            listed = [e for e in knowledge.tagged("Event") if self._within(e) and (not people or people & set(e.others("SUBJECT")))]
        elif self._open and wants & {"likes", "dislikes"}:
            asked, people_ = "its subject's preferences", self.people()
            items = [item for person in people_ for item in knowledge.holders("SUBJECT", person)]
            listed = [i for i in (items if people_ else knowledge.tagged("Preference")) if i.label == "Preference" and self._polarity_fits(i)]
        place = 0
        for item in sorted(listed, key=by_salience):
            if place >= 2 * self.request.top_k:
                break
            if self._admits(item) and not self.over(item):
                place += 1
                yield Found(0.5 + 0.4 * 0.97**place, item, asked=asked)

    def _digests(self, ranking: Ranking | None) -> Iterator[Found]:
        """Episodes and summaries. In a mix they come forward only when an overview is wanted."""
        if self.layers.isdisjoint(("episode", "summary")):
            return
        knowledge, overview = self.knowledge, "overview" in self.query.wants or (self._open and bool(self.query.days))
        if self.request.layers is None and not overview:
            return
        best: dict[str, Found] = {}
        for rank, row in enumerate(ranking.rows.tolist() if ranking else ()):
            assert ranking
            for link in self.log.links[row]:
                if link.type == "PART_OF" and link.other not in best and (episode := knowledge.nodes.get(link.other)):
                    for node in (episode, *knowledge.linked(episode, "SUMMARIZES")):
                        best.setdefault(node.id, Found(float(ranking.scores[rank]), node, ranking, rank))
        if self._open and self.query.days:
            months = [s for s in knowledge.tagged("Summary") if s.props.get("kind") == "month" and self._within(s)]
            best |= {month.id: Found(_ASKED, month, asked="its month") for month in months}
        for found in best.values():
            assert found.node
            if self._shows(found.node):
                cover = self.matches.cover(f"{found.node.props.get('title', '')} {found.node.props.get('text', '')}")
                yield found if found.asked else replace(found, score=min(found.score * (0.6 + (0.3 + 0.2 * overview) * cover), 1.0))

    def _shows(self, digest: Node) -> bool:
        request, start, end = self.request, digest.props.get("start_at"), digest.props.get("end_at")
        rows = self.evidence(digest)
        return (
            digest.label.lower() in self.layers
            and bool(request.visible(self.log)[rows].all() if request.as_of else True)
            and bool(self.placed[rows].all() if request.conversation is not None else True)
            and bool(self.placed[rows].any() if request.speaker is not None else True)
            and self._between(start, end)
        )

    def _profiles(self, items: list[Found]) -> Iterator[Found]:
        """A profile describes the present, from all conversations, so no filter lets one through."""
        request, portrait = self.request, "portrait" in self.query.wants
        filtered = request.as_of or request.since or request.until or request.speaker or request.conversation
        if "profile" not in self.layers or filtered or (request.layers is None and not portrait):
            return
        query, people = self.query, self.people()
        named = {entity.id for entity in query.entities} | set(query.subjects)
        for profile in self.knowledge.tagged("Profile") if request.layers else ():
            yield Found(0.4 * self.matches.cover(profile.props["text"]), profile, asked="its words")
        for person in people:
            for profile in self.knowledge.holders("DESCRIBES", person) if person in named else ():
                yield Found(_ASKED if portrait and self._only_names() else 0.5, profile, asked="its subject")

    def _only_names(self) -> bool:
        """Every word of the query that matters is part of a name."""
        names = [name for e in self.query.entities if e.props.get("kind") in ("person", "pet") for name in (e.props["name"], *e.props.get("aliases", ()))]
        return set(self.query.terms) <= words.terms(" ".join([*names, "know remember describe profile"]))

    def _distinct(self, found: list[Found]) -> Iterator[Found]:
        nodes: set[str] = set()
        quoted: set[int] = set()
        listed: set[int] = set()
        for one in found:
            if one.node is None:
                rows = {one.row}
            elif one.node.id in nodes:
                continue
            else:
                nodes.add(one.node.id)
                rows = set(self.evidence(one.node).tolist())
            digest = one.node is not None and one.node.label in ("Episode", "Summary")
            # One sentence may name two likes, and a list of them should have both.
            sibling = one.node is not None and (one.node.label == "Preference" or bool(one.asked))
            if len(self.layers) == 1 or (digest and one.asked):
                yield one
            elif quoted.isdisjoint(rows - listed if sibling and self._lists() else rows):
                quoted |= rows
                listed |= rows if sibling else set()
                yield one

    def _lists(self) -> bool:
        return self._open or not self.query.wants.isdisjoint(("likes", "dislikes", "advice"))


def by_salience(item: Node) -> tuple[bool, bool, float, str]:
    """A sort key: pinned items first and weak ones last."""
    props = item.props
    return props.get("correction") != "pinned", validity.weak(item), -props.get("salience", 0.0), props["text"]
