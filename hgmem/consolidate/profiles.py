"""A profile of the owner and of each significant person, in Markdown that can go straight into a prompt."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from hgmem import schema
from hgmem.consolidate import entities, items, topics
from hgmem.consolidate.draft import Draft
from hgmem.consolidate.phrasing import WORDS, clipped, day_name, span_name
from hgmem.consolidate.turns import local, timestamp
from hgmem.graph import Link, Node

ITEMS_READ = {"Fact": 80, "Preference": 120, "Event": 8}
LINES = 10  # in a section; constraints, instructions and pinned items are never cut to fit
MIN_STATEMENTS = 2  # about somebody who never speaks, before they get a profile
TOPICS = 5

_SECTION_OF: dict[str, str] = {
    predicate: name for name, predicates in WORDS["sections"].items() for predicate in predicates
}
_PREFERENCE_SECTIONS = {"constraint": "Constraints", "instruction": "Instructions"}
_ORDER = (
    "Identity", "People", "Health", "Constraints", "Instructions", "Likes", "Dislikes", "Goals", "Also",
    "Recent events and plans",
)  # fmt: skip


def update(draft: Draft, entity_ids: Iterable[str]) -> None:
    ids = {draft.id("Profile", id_): id_ for id_ in entity_ids}
    people = draft.get(ids.values())
    draft.get(ids)
    for profile_id, entity_id in ids.items():
        person = people.get(entity_id)
        drawn = _shelved(draft, person) if person and _significant(person) else []
        if not person or not (drawn or person.props["owner"]):
            draft.delete(profile_id)
            continue
        text, used = render(person.props["name"], drawn, topics.current(draft, TOPICS) if person.props["owner"] else [])
        links = [Link("HAS", draft.id("User")), Link("DESCRIBES", entity_id), *(Link("DRAWS_ON", id_) for id_ in used)]
        draft.put(Node(profile_id, "Profile", {"text": text}, tuple(sorted(links))))


def _significant(entity: Node) -> bool:
    if entity.props["kind"] not in ("person", "pet"):
        return False
    needed = 1 if entities.times(entity, "said") else MIN_STATEMENTS
    return entities.times(entity, "subject") >= needed


def _shelved(draft: Draft, person: Node) -> list[Node]:
    keys = {label: items.shelf_key(draft, person.id, label) for label in schema.ITEMS}
    return [node for label, key in keys.items() for node in draft.shelf([label], key, ITEMS_READ[label])]


def render(name: str, held: Iterable[Node], summaries: Sequence[Node]) -> tuple[str, list[str]]:
    """The most salient of the items, by section, and the ids of all that the text draws on."""
    sections: defaultdict[str, list[Node]] = defaultdict(list)
    read = dict.fromkeys(ITEMS_READ, 0)
    for node in sorted(held, key=lambda node: (-node.rank, node.id)):
        read[node.label] += 1
        if node.props.get("predicate") == "name" and node.props["value"] == name:
            continue  # the heading says so
        section = sections[_section(node)]
        if read[node.label] <= ITEMS_READ[node.label] and (len(section) < LINES or node.rank > items.UNFADING / 2):
            section.append(node)
    sections["Identity"].sort(key=lambda node: WORDS["sections"]["Identity"].index(node.props["predicate"]))
    sections[_ORDER[-1]].sort(key=lambda node: -timestamp(node.props.get("start_at") or node.props.get("recorded_at")))

    lines = [f"# {clipped(name, 100)}"]
    for heading in _ORDER:
        if sections[heading]:
            lines += ["", f"## {heading}", *(f"- {_line(name, node)}" for node in sections[heading])]
    if summaries:
        lines += ["", "## Often talks about", *(f"- {clipped(node.props['title'], 100)}" for node in summaries)]
    if len(lines) == 1:
        lines += ["", "Nothing is known yet."]
    return "\n".join(lines), [node.id for nodes in (*sections.values(), summaries) for node in nodes]


def _section(node: Node) -> str:
    if node.label == "Fact":
        return _SECTION_OF.get(node.props["predicate"], "Also")
    if node.label == "Preference":
        return _PREFERENCE_SECTIONS.get(node.props["kind"], "Likes" if node.props["polarity"] == "like" else "Dislikes")
    return _ORDER[-1]


def _line(name: str, node: Node) -> str:
    text = clipped(node.props["text"], 300)
    if text[: len(name)].casefold() == name.casefold():  # the heading has said who
        text = text[len(name) :].removeprefix("'s").removeprefix("’s").strip()
    text = text[:1].upper() + text[1:]
    date = when(node) if node.label == "Event" else ""
    return f"{text} ({date})" if date else text


def when(event: Node) -> str:
    """An event's span in words, in the local time of its message."""
    start, end, said = (
        local(event.props.get(time), event.props.get("utc_offset")) for time in ("start_at", "end_at", "recorded_at")
    )
    if start and end:
        return span_name(start, end)
    return f"said {day_name(said)}" if said else ""
