"""What a query asks for by its form alone: "Where do I live?", "What do I like?", "What happened in March?"."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from hgmem.graph import Node
from hgmem.recall import validity
from hgmem.recall.scope import Scope
from hgmem.text import words

_FORM = words.terms("""
    like love enjoy prefer preference favourite dislike hate avoid stand thing stuff go know remember describe
    profile talk discuss give still days used previously
""")
# For each predicate: how it is asked for, and the words that such a question may hold.
_QUESTIONS = {
    "lives_in": (
        r"\bwhere\b.*\b(?:liv(?:e|ed|ing)|based|home)\b|\b(?:city|town)\b.*\blive\b",
        "live based home city town",
    ),
    "comes_from": (r"\bwhere\b.*\b(?:from|grow up|born)\b|\bhometown\b", "come grow born hometown originally"),
    "works_at": (r"\b(?:work|worked|employer|job)\b", "work employer company job"),
    "occupation": (r"\b(?:job|occupation|profession|for (?:a living|work))\b", "job occupation profession living work"),
    "age": (r"\bhow old\b|\bage\b", "old age"),
    "birthday": (r"\bbirthday\b|\bwhen\b.*\bborn\b", "birthday born"),
    "name": (r"\bname\b|\bcalled\b", "name called"),
    "speaks": (r"\b(?:speak|languages?)\b", "speak language"),
    "has_pet": (r"\bpets?\b", "pet name"),
}


def has_no_topic(scope: Scope) -> bool:
    """The query names no subject matter: "What do I like?", but not "What music do I like?"."""
    return not _topic(scope)


def polarity_fits(preference: Node, scope: Scope) -> bool:
    """It is not a dislike where likes were asked for, nor the reverse."""
    wants = scope.query.wants
    wanted = "dislike" if "dislikes" in wants else "like" if "likes" in wants else None
    return wanted is None or "preferences" in scope.query.words or preference.props.get("polarity") == wanted


def answers(scope: Scope) -> Iterator[tuple[Node, str]]:
    """The nodes that the query asks for, best first, each with how."""
    knowledge, wants, topic = scope.knowledge, scope.query.wants, _topic(scope)
    items: list[Node] = []
    for predicate, (pattern, allowed) in _QUESTIONS.items():
        if topic <= words.terms(allowed) and re.search(pattern, scope.query.text.lower()):
            items += [fact for person in scope.people for fact in knowledge.of(person, predicate)]
    how = "a fact of its subject"
    if not items and not topic and scope.query.days:
        months = [one for one in knowledge.tagged("month") if scope.within(one) and scope.shows(one)]
        yield from ((month, "its month") for month in sorted(months, key=lambda month: month.props["start_at"])[-3:])
        anybody, people = not (scope.query.subjects or scope.named_people), set(scope.people)
        events = [event for days in scope.query.days for event in knowledge.during(*days) if scope.within(event)]
        items, how = [event for event in events if anybody or people & set(event.others("SUBJECT"))], "its date"
    elif not items and not topic and wants & {"likes", "dislikes"}:
        stated = [one for person in scope.people for one in knowledge.of(person, "Preference")]
        stated = stated if scope.people else knowledge.tagged("Preference")
        items = [one for one in stated if one.props.get("kind") != "instruction" and polarity_fits(one, scope)]
        how = "its subject's preferences"
    elif not topic and "portrait" in wants and shows_profiles(scope):
        yield from ((one, "its subject") for person in scope.people for one in knowledge.holders("DESCRIBES", person))
    items.sort(key=lambda item: (scope.over(item) != ("former" in wants), validity.by_salience(item)))
    yield from ((item, how) for item in islice(filter(scope.admits, items), 2 * scope.request.top_k))


def shows_profiles(scope: Scope) -> bool:
    """A profile describes the present, from all conversations, so no filter lets one through."""
    request = scope.request
    filters = (request.as_of, request.since, request.until, request.speaker, request.conversation)
    return "profile" in scope.layers and all(value is None for value in filters)


def _topic(scope: Scope) -> set[int]:
    names = [name for person in scope.named_people for name in (person.props["name"], *person.props.get("aliases", ()))]
    return set(scope.query.terms) - _FORM - words.terms(" ".join(names))
