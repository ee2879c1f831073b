"""Profile nodes, for the owner and each significant person."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from datetime import UTC, datetime

import msgspec

from hgmem import filters, schema
from hgmem.consolidate import entities, highlights, interests, item_nodes, profile_page, written
from hgmem.consolidate.draft import Draft
from hgmem.consolidate.highlights import Highlight
from hgmem.consolidate.profile_page import Page
from hgmem.graph import Link, Node
from hgmem.ontology import Ontology

ITEMS_READ = {"Fact": 100, "Preference": 80, "Event": 50}
PROJECTS, DETAILS = 3, 4
MIN_STATEMENTS = 2  # about somebody who never speaks, before they get a profile
INTERESTS_READ = 80
_NEVER = datetime.max.replace(tzinfo=UTC)


def owner_id(draft: Draft) -> str | None:
    found = draft.shelf(["Profile"], draft.key("owner's profile"), 1)
    return found[0].others("DESCRIBES")[0] if found else None


def update(draft: Draft, ontology: Ontology, speakers: Collection[str], talkers: set[str], *, expiring: bool) -> None:
    """Rewrite the profiles that the draft's changes bear on, and those of `talkers`, whose interests have changed."""
    people = _concerned(draft, speakers) | talkers
    stored = draft.get(draft.id("Profile", id_) for id_ in people)
    found = draft.get(people)
    now = _NEVER if expiring else None  # or the whole profile would be hidden when one of its messages expired
    for entity_id in people:
        id_, person = draft.id("Profile", entity_id), found.get(entity_id)
        drawn = page(draft, ontology, person, now) if person and _significant(person) else None
        if person and drawn and (drawn.used or person.props["owner"]):
            draft.put(written.carry(node(draft, person, drawn), stored.get(id_)))
        else:
            draft.delete(id_)


def _concerned(draft: Draft, speakers: Collection[str]) -> set[str]:
    people, gone = set[str](), set[str]()
    for old, new in draft.differences():
        for one in filter(None, (old, new)):
            if one.label in schema.ITEMS:
                people.update(one.others("SUBJECT"), speakers)  # a speaker's profile has their projects' facts too
            people.update(one.others("DESCRIBES"))  # an earlier revision of this draft may have been undone
            if one.label == "Entity" and _standing(old) != _standing(new):
                people.add(one.id)
        if old and old.label in schema.ITEMS:
            gone.add(old.id)
    people.update(id_ for profile in draft.holders("Profile", gone) for id_ in profile.others("DESCRIBES"))
    return people


def _standing(entity: Node | None) -> tuple[str, bool] | None:
    return (entity.props["name"], entity.props["owner"]) if entity and _significant(entity) else None


def _significant(entity: Node) -> bool:
    if entity.props["owner"] or entity.props["kind"] not in ("person", "pet"):
        return bool(entity.props["owner"])
    needed = 1 if entities.times(entity, "said") else MIN_STATEMENTS
    return entities.times(entity, "subject") >= needed


def unexpired(draft: Draft, nodes: Iterable[Node], now: datetime | None) -> list[Node]:
    """Without the items whose every message has expired by then."""
    nodes = list(nodes)
    if now is None:
        return nodes
    messages = draft.get(id_ for one in nodes for id_ in one.others("EVIDENCE"))
    shown = {id_ for id_, message in messages.items() if not filters.expired(message.props, now)}
    return [one for one in nodes if shown.intersection(one.others("EVIDENCE"))]


def page(draft: Draft, ontology: Ontology, person: Node, now: datetime | None) -> Page:
    """From the top of the person's shelves, and of their projects'. `now` is None if no message has an expiry."""
    shelved = (one for label, limit in ITEMS_READ.items() for one in _shelved(draft, person.id, label, limit))
    held = unexpired(draft, shelved, now)
    projects = [id_ for one in held if one.props.get("predicate") == "works_on" for id_ in one.others("OBJECT")]
    details = (one for id_ in list(dict.fromkeys(projects))[:PROJECTS] for one in _shelved(draft, id_, "Fact", DETAILS))
    recurring = interests.top(draft, person.id, INTERESTS_READ)
    return profile_page.write(person.props["name"], held, ontology, unexpired(draft, details, now), recurring)


def _shelved(draft: Draft, subject_id: str, label: str, limit: int) -> list[Node]:
    return draft.shelf([label], item_nodes.shelf_key(draft, subject_id, label), limit)


def node(draft: Draft, person: Node, drawn: Page) -> Node:
    """With its extractive text."""
    links = [Link("HAS", draft.id("User")), Link("DESCRIBES", person.id)]
    links += [Link("DRAWS_ON", one.id) for one in drawn.used] + highlights.quotes(drawn.quoted)
    statements = [
        Highlight(one.props["text"], None, profile_page.when(one), one.props.get("importance", 0.5), min(evidence))
        for one in drawn.used
        if (evidence := one.others("EVIDENCE"))
    ]
    return Node(
        draft.id("Profile", person.id),
        "Profile",
        {"text": drawn.text},
        tuple(sorted(links)),
        shelf=draft.key("owner's profile") if person.props["owner"] else "",
        data=msgspec.json.encode({"highlights": statements}),
    )
