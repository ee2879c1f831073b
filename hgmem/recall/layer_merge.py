"""From ranked messages to memories of every layer. Each is scored through the messages that it rests on."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from hgmem.graph import Node
from hgmem.recall import direct_lookup, validity
from hgmem.recall.index.encoding import TRAITS
from hgmem.recall.ranking import Ranking, Scorer
from hgmem.recall.scope import Scope

_ITEM_TRAITS = {
    "fact": ["facts"],
    "event": ["events"],
    "preference": ["likes", "dislikes", "constraints", "instructions"],
}
_ASKED = 0.98
_ABOVE = 1.02
_WEAK, _LESSER = 0.7, 0.4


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


def find(scorer: Scorer) -> Iterator[Found]:
    """Everything that answers a request, best first, with no piece of evidence twice."""
    scope, favour = scorer.scope, None
    if scope.layers <= _ITEM_TRAITS.keys():
        traits = [TRAITS.index(trait) for layer in scope.layers for trait in _ITEM_TRAITS[layer]]
        favour = np.logical_or.reduce([scope.log["traits"][:, trait] for trait in traits])
    ranking = scorer.rank(scope.allowed, scope.visible, favour=favour) if scope.allowed.any() else None
    found = list(_messages(scope, ranking)) if ranking and "message" in scope.layers else []
    if scope.layers == {"message"}:
        return iter(found)
    if not scope.layers.isdisjoint(_ITEM_TRAITS) and scope.placed.any():
        # What held at one date may have been said at another.
        dated = any((scope.request.as_of, scope.request.since, scope.request.until))
        found += _items(
            scope, ranking if ranking and not dated else scorer.rank(scope.placed, scope.placed, favour=favour)
        )
    found += [*(_digests(scope, ranking) if ranking else ()), *_profiles(scope)]
    lookup = direct_lookup.look_up(scope)
    answers = lookup.nodes if lookup.outright else ()
    asked = [
        Found(_ASKED * (0.7 + 0.3 * 0.95**place) * _WEAK ** validity.weak(node), node, asked=lookup.how)
        for place, node in enumerate(answers)
    ]
    found = [replace(one, score=one.score * 0.68) for one in found] if asked else found
    return _distinct(scope, sorted(asked + found, key=lambda one: -one.score))


def _messages(scope: Scope, ranking: Ranking) -> Iterator[Found]:
    """In a mix, a message does not bring back what the user has said is wrong."""
    wrong = scope.knowledge.tagged("withdrawn") if len(scope.layers) > 1 else ()
    disowned = {row: item for item in wrong for row in scope.evidence(item).tolist()}
    for rank, (row, score) in enumerate(zip(ranking.rows.tolist(), ranking.scores.tolist(), strict=True)):
        if row not in disowned or scope.matches.fit(disowned[row], row) < 0.5:
            yield Found(score, None, ranking, rank)


def _items(scope: Scope, ranking: Ranking) -> Iterator[Found]:
    top_k = scope.request.top_k
    left = 2 * top_k + 5
    # Beside messages, an item can do no more than take the place of one that would have been a hit.
    for rank, row in enumerate(ranking.rows[: top_k + 2 if "message" in scope.layers else None].tolist()):
        if left <= 0:
            break
        items = scope.knowledge.holders("EVIDENCE", scope.log.ids[row])
        lesser = _lesser_tastes(scope, items, ranking, rank)
        for item in items:
            for shown in (scope.successor(item), item):
                if shown and scope.admits(shown):
                    score = float(ranking.scores[rank]) * _standing(scope, item, row) * _fitness(scope, shown)
                    score *= _LESSER ** (item.id in lesser)
                    yield Found(min(score, 1.0), shown, ranking, rank, instead_of=None if shown is item else item)
                    left -= 1
    for item in scope.knowledge.tagged("corrected"):  # the user's own wording is in no message
        if scope.admits(item) and (cover := scope.matches.cover(item.props["text"])):
            yield Found(_ASKED * cover * min(_fitness(scope, item), 1.0), item, asked="its words")


def _lesser_tastes(scope: Scope, items: list[Node], ranking: Ranking, rank: int) -> set[str]:
    """Where advice is wanted, the preferences that a message states outside its best-matching sentence."""
    tastes = [item for item in items if item.label == "Preference"]
    if len(tastes) < 2 or "advice" not in scope.query.wants or rank >= len(ranking.order):
        return set()
    row, passages = int(ranking.rows[rank]), ranking.passages(rank)
    text, id_ = scope.log.props[row]["text"], scope.log.ids[row]
    matches = {}
    for item in tastes:
        at = max(text.find(link.text) for link in item.links if link.other == id_)
        matches[item.id] = max((match for start, stop, match in passages if start <= at < stop), default=0.0)
    best = max(matches.values())
    return {item.id for item in tastes if matches[item.id] < best and item.props.get("kind") != "constraint"}


def _standing(scope: Scope, item: Node, row: int) -> float:
    """An item's score as a share of its message's: just over 1 where it says all that the query wants of it."""
    matches = scope.matches
    cover = matches.cover_of(row)
    if item.label == "Preference" and scope.query.wants & {"advice", "likes", "dislikes"}:
        return _ABOVE if not cover or matches.fit(item, row) >= 0.5 else 0.9
    if item.label != "Event" and matches.cover(item.props["text"]) >= max(cover, 0.5) - 1e-6:
        return _ABOVE
    return 0.5 if "message" in scope.layers and not scope.query.days else 0.3 + 0.65 * matches.fit(item, row)


def _fitness(scope: Scope, item: Node) -> float:
    """What speaks for or against an item, whichever message led to it."""
    query, props = scope.query, item.props
    about = {*query.who.subjects, *(entity.id for entity in query.who.entities)}
    factors = (
        (_WEAK, validity.weak(item)),
        (1.5, props.get("correction") == "pinned"),
        (1.3, props.get("kind") == "constraint" and "advice" in query.wants),
        (0.9, item.label != "Event" and not query.days and scope.over(item) != ("former" in query.wants)),
        (0.6, item.label == "Preference" and not direct_lookup.polarity_fits(item, scope)),
        (0.7, bool(query.who.subjects) and about.isdisjoint(item.others("SUBJECT"))),
        (1.1, item.label == "Event" and scope.within(item)),
    )
    return math.prod(factor for factor, applies in factors if applies)


def _digests(scope: Scope, ranking: Ranking) -> Iterator[Found]:
    """Episodes and summaries. In the default mix they come forward only when an overview is wanted."""
    knowledge, overview = scope.knowledge, "overview" in scope.query.wants
    if scope.layers.isdisjoint(("episode", "summary")) or (scope.request.layers is None and not overview):
        return
    seen: set[str] = set()
    for rank, row in enumerate(ranking.rows.tolist()):
        episodes = [
            link.other for link in scope.log.links[row] if link.type == "PART_OF" and link.other in knowledge.nodes
        ]
        for episode in map(knowledge.nodes.__getitem__, episodes):
            for node in (episode, *knowledge.linked(episode, "SUMMARIZES")):
                if node.id not in seen and node.label.lower() in scope.layers and len(seen) < 3 * scope.request.top_k:
                    seen.add(node.id)
                    cover = scope.matches.cover(f"{node.props.get('title', '')} {node.props.get('text', '')}")
                    share = 0.6 + (0.5 if overview else 0.3) * cover
                    if scope.shows(node):
                        yield Found(min(float(ranking.scores[rank]) * share, 1.0), node, ranking, rank)


def _profiles(scope: Scope) -> Iterator[Found]:
    """Profiles, where they were chosen as a layer."""
    for profile in (
        scope.knowledge.tagged("Profile") if scope.request.layers and direct_lookup.shows_profiles(scope) else ()
    ):
        described = not set(scope.people).isdisjoint(profile.others("DESCRIBES"))
        score = 0.3 * described + 0.3 * scope.matches.cover(profile.props.get("text", ""))
        if score and scope.visibility.shows(profile):
            yield Found(score, profile, asked="its subject" if described else "its words")


def _distinct(scope: Scope, found: list[Found]) -> Iterator[Found]:
    # One message may name two likes, and a list of them should have both.
    listing = direct_lookup.has_no_topic(scope) or not scope.query.wants.isdisjoint(("likes", "dislikes", "advice"))
    nodes: set[str] = set()
    quoted: set[int] = set()
    listed: set[int] = set()
    for one in found:
        node = one.node
        if node and node.id in nodes:
            continue
        nodes.add(node.id if node else "")
        rows = set(scope.evidence(node).tolist()) if node else {one.row}
        entry = listing and node is not None and (node.label == "Preference" or bool(one.asked))
        if len(scope.layers) == 1 or (node and node.label == "Summary" and one.asked):
            yield one
        elif quoted.isdisjoint(rows - listed if entry else rows):
            quoted |= rows
            listed |= rows if entry else set()
            yield one
