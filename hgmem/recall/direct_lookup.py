"""What a query asks of the graph: "Where does my sister work?", "What do I like?", "What happened in March?"."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from hgmem.graph import Node
from hgmem.recall import validity
from hgmem.recall.query.people import BEINGS
from hgmem.recall.scope import Scope
from hgmem.text import words

MOST = 100
"""How many items one relationship of one person may bring."""

_FORM = words.terms("""
    like love enjoy prefer preference favourite dislike hate avoid stand thing stuff go know remember describe
    profile talk discuss ask give still days used previously list ever far lately recently common number order
""")
_RECENT_MONTHS = 3
_LEADS = 30


@dataclass(frozen=True, slots=True)
class Lookup:
    """The nodes that a query leads to, best first."""

    nodes: tuple[Node, ...] = ()
    how: str = ""
    outright: bool = False
    """They are the answer. If not, the answer is among them: "Which libraries do I use?" leads to all that I use."""


def look_up(scope: Scope) -> Lookup:
    """Follow a query's people and relationships, or else its dates, or else its form."""
    query, topic = scope.query, _topic(scope)
    if items := _related(scope, topic, outright=True):
        return Lookup(_ordered(scope, items), "a fact of its subject", True)
    if topic:
        return _reverse(scope, topic) or Lookup(
            _ordered(scope, _related(scope, topic, outright=False)), "a relationship"
        )
    if query.days:
        return Lookup((*_months(scope), *_ordered(scope, _events(scope))), "its date", True)
    if query.wants & {"likes", "dislikes"}:
        return Lookup(_ordered(scope, _tastes(scope)), "its subject's preferences", True)
    if "portrait" in query.wants and shows_profiles(scope):
        profiles = [one for person in scope.people for one in scope.knowledge.holders("DESCRIBES", person)]
        return Lookup(tuple(filter(scope.visibility.shows, profiles)), "its subject", True)
    if query.wants & {"overview", "order"}:
        return Lookup(tuple(islice(_latest(scope), MOST)), "the latest episodes", True)
    return Lookup(_ordered(scope, list(query.who.ties)), "a fact of its subject", True)


def leads(scope: Scope) -> list[int]:
    """The messages behind the relationships that a query asks about, which may share no word with it."""
    items = sorted(_related(scope, set(), outright=False), key=validity.by_salience)
    rows = [row for item in [*scope.query.who.ties, *items[:_LEADS]] for row in scope.evidence(item)[-2:].tolist()]
    return list(dict.fromkeys(rows))[:_LEADS]


def has_no_topic(scope: Scope) -> bool:
    """The query names no subject matter: "What do I like?", but not "What music do I like?"."""
    return not _topic(scope)


def polarity_fits(preference: Node, scope: Scope) -> bool:
    """It is not a dislike where likes were asked for, nor the reverse."""
    wants = scope.query.wants
    wanted = "dislike" if "dislikes" in wants else "like" if "likes" in wants else None
    return wanted is None or "preferences" in scope.query.words or preference.props.get("polarity") == wanted


def shows_profiles(scope: Scope) -> bool:
    """A profile describes the present, from all conversations, so no filter lets one through."""
    request = scope.request
    filters = (request.as_of, request.since, request.until, request.speaker, request.conversation, request.where)
    return "profile" in scope.layers and all(value is None for value in filters)


def _related(scope: Scope, topic: set[int], *, outright: bool) -> list[Node]:
    relations = [one for one in scope.query.relations if topic <= one.terms or not outright]
    keys = dict.fromkeys(key for relation in relations for key in relation.keys)
    return [item for key in keys for person in scope.people for item in scope.knowledge.of(person, key, MOST)]


def _reverse(scope: Scope, topic: set[int]) -> Lookup | None:
    """From a thing to its people: "Who lives in Lyon?"."""
    if not scope.query.text.lower().startswith("who"):
        return None
    items = [
        item
        for relation in scope.query.relations
        for entity in scope.query.who.entities
        if topic <= relation.terms | words.terms(entity.props["name"])
        for key in relation.keys
        for item in scope.knowledge.related(entity.id, key.upper(), MOST)
    ]
    return Lookup(_ordered(scope, items), "a fact of what it names", True) if items else None


def _months(scope: Scope) -> list[Node]:
    months = [one for one in scope.knowledge.tagged("month") if scope.within(one) and scope.shows(one)]
    return sorted(months, key=lambda month: month.props["start_at"])[-_RECENT_MONTHS:]


def _events(scope: Scope) -> list[Node]:
    who, people = scope.query.who, set(scope.people)
    anybody = not who.subjects and not any(entity.props.get("kind") in BEINGS for entity in who.entities)
    events = [event for days in scope.query.days for event in scope.knowledge.during(*days) if scope.within(event)]
    return [event for event in events if anybody or people & set(event.others("SUBJECT"))]


def _tastes(scope: Scope) -> list[Node]:
    stated = [one for person in scope.people for one in scope.knowledge.of(person, "Preference")]
    stated = stated if scope.people else scope.knowledge.tagged("Preference")
    return [one for one in stated if one.props.get("kind") != "instruction" and polarity_fits(one, scope)]


def _latest(scope: Scope) -> Iterator[Node]:
    """Episodes, from the last one back. Where messages have no times there are no months, and any will do."""
    knowledge = scope.knowledge
    months = sorted(knowledge.tagged("month"), key=lambda month: month.props["start_at"], reverse=True)
    for month in [*months[:12], None]:
        episodes = (
            knowledge.holders("SUMMARIZES", month.id) if month else knowledge.tagged("Episode", MOST * (not months))
        )
        yield from filter(scope.shows, sorted(episodes, key=lambda one: str(one.props.get("start_at")), reverse=True))


def _ordered(scope: Scope, items: list[Node]) -> tuple[Node, ...]:
    former = "former" in scope.query.wants
    admitted = {item.id: item for item in items if scope.admits(item)}.values()
    return tuple(sorted(admitted, key=lambda item: (scope.over(item) != former, validity.by_salience(item))))[:MOST]


def _topic(scope: Scope) -> set[int]:
    """The query's terms, but for those that only say whom it is about and how it asks."""
    who = scope.query.who
    beings = [entity.props for entity in who.entities if entity.props.get("kind") in BEINGS]
    names = [name for props in beings for name in (props["name"], *props.get("aliases", ()))]
    return set(scope.query.terms) - _FORM - words.terms(" ".join([*names, *who.roles]))
