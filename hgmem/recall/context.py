"""An agent's working memory: what must always be honoured, then what bears on the query, within a budget."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from itertools import islice

from hgmem.graph import Node
from hgmem.recall import direct_lookup, packing, validity
from hgmem.recall.explain import text_of
from hgmem.recall.page import CONSTRAINTS, EVIDENCE, PROFILE, Line, Page
from hgmem.recall.passages import excerpt
from hgmem.recall.ranking import Scorer
from hgmem.recall.scope import Scope

_ALWAYS = 5
_MOST_BINDING = 200
_DIGEST_LENGTH = 200
_SHORTEST_LINE = 5


def compose(scorer: Scorer, max_tokens: int, count: Callable[[str], int]) -> Page:
    """The context for a request."""
    scope, page = scorer.scope, Page(max_tokens, count)
    ranking = scorer.rank(scope.allowed, scope.visible) if scope.allowed.any() else None
    relevance = packing.relevance(scope, ranking) if ranking else {}
    lookup = direct_lookup.look_up(scope)
    # Neither a long list of constraints nor one of items may leave no room for what was said.
    half = page.left // 2 if relevance or lookup.nodes else 0
    stated = {item.id for line, item, always in _standing(scope, relevance) if page.add(line, 0 if always else half)}
    spare = page.left // (4 if lookup.outright else 2) if relevance else 0
    if lookup.nodes and lookup.nodes[0].label == "Episode":  # with no subject to go by, no message is any better
        ranking, spare = None, 0
    for node in _looked_up(scope, lookup, relevance):
        if node.id not in stated and page.add(_line(node, scope, page), spare):
            stated.add(node.id)
    if ranking and scope.query.wants & {"overview", "order"}:
        spare = 2 * page.left // 3
        for episode in _episodes(scope, relevance):
            page.add(_line(episode, scope, page), spare)
    for lines in packing.offers(scope, ranking, relevance, stated) if ranking else ():
        # What only explains a line goes in after it.
        if not all(map(page.add, lines)) and page.left < _SHORTEST_LINE:
            break
    page.settle()
    return page


def _standing(scope: Scope, relevance: Mapping[int, float]) -> Iterator[tuple[Line, Node, bool]]:
    """What goes in whatever the query, each with whether it may take the room of an answer."""
    knowledge, people = scope.knowledge, {*scope.people, *scope.query.who.subjects, *scope.owners}

    def applies(item: Node) -> bool:
        theirs = not people or not people.isdisjoint(item.others("SUBJECT"))
        return theirs and not validity.weak(item) and scope.holds(item)

    pinned = [item for item in knowledge.tagged("pinned") if scope.holds(item)]
    binding = sorted(
        knowledge.tagged("binding"),
        key=lambda item: (
            -_best(item, scope, relevance),
            item.props["kind"] != "constraint",
            validity.by_salience(item),
        ),
    )
    binding = list(islice(filter(applies, binding), _MOST_BINDING))
    limits = []
    if "advice" in scope.query.wants:  # these limit advice as a constraint does
        limits = [fact for person in scope.people for what in ("diet", "health") for fact in knowledge.of(person, what)]
    first = [*sorted(pinned, key=validity.by_salience), *binding[:_ALWAYS]]
    later = [*sorted(filter(applies, limits), key=validity.by_salience)[:_ALWAYS], *binding[_ALWAYS:]]
    for place, item in enumerate([*first, *later]):
        heading = CONSTRAINTS if item.props.get("kind") in ("constraint", "instruction") else PROFILE
        yield Line(heading, text_of(item, scope), rows=tuple(scope.evidence(item).tolist())), item, place < len(first)


def _looked_up(scope: Scope, lookup: direct_lookup.Lookup, relevance: Mapping[int, float]) -> list[Node]:
    if lookup.outright:
        return [*filter(scope.admits, scope.query.who.ties), *lookup.nodes]
    if "all" not in scope.query.wants:
        return []
    sure = [item for item in lookup.nodes if not validity.weak(item)]
    return sorted(sure, key=lambda item: -_best(item, scope, relevance))


def _episodes(scope: Scope, relevance: Mapping[int, float]) -> Iterator[Node]:
    """Those of the best messages."""
    ids = [link.other for row in relevance for link in scope.log.links[row] if link.type == "PART_OF"]
    known = (scope.knowledge.nodes[id_] for id_ in dict.fromkeys(ids) if id_ in scope.knowledge.nodes)
    return filter(scope.shows, known)


def _best(item: Node, scope: Scope, relevance: Mapping[int, float]) -> float:
    return max((relevance.get(scope.log.row.get(id_, -1), 0.0) for id_ in item.others("EVIDENCE")), default=0.0)


def _line(node: Node, scope: Scope, page: Page) -> Line:
    if node.label in ("Fact", "Preference", "Event"):
        return packing.item_line(node, scope)
    if node.label == "Episode":
        text = _outline(node, scope, min(page.budget // 8, _DIGEST_LENGTH))
    else:
        text = excerpt(text_of(node, scope), scope.matches.importance, max(_DIGEST_LENGTH, 2 * page.left))
    start = validity.began(node)
    day, order = (str(start.date()), (start.toordinal(), start.timestamp())) if start else ("", ())
    return Line(PROFILE if node.label == "Profile" else EVIDENCE, text, day, order=order)


def _outline(episode: Node, scope: Scope, length: int) -> str:
    """Its title and, where the budget allows every episode that much, some of its digest."""
    title, text = scope.visibility.text(episode, "title"), text_of(episode, scope)
    if length < _DIGEST_LENGTH // 2:
        return title
    digest = excerpt(text, scope.matches.importance, length)
    return digest if title.rstrip("… ") in digest else f"{title}: {digest}"
