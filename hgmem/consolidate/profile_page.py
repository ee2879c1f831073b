"""One page on a person, in Markdown that can go straight into a prompt."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from hgmem.consolidate import items
from hgmem.consolidate.highlights import alike, content_words
from hgmem.consolidate.phrasing import clipped, day_name, span_name
from hgmem.consolidate.titles import capitalised
from hgmem.consolidate.turns import local, timestamp
from hgmem.graph import Node
from hgmem.ontology import Ontology

WORDS_ON_PAGE = 420  # constraints, instructions and pinned items are never cut to fit
FLEETING = 0.25  # the importance below which an item is left out even if there is room
_WIDTH = 300

_EVENTS, _ALSO, _PROJECTS = "Recent events and plans", "Also", "Projects"
_PREFERENCE_SECTIONS = {"constraint": "Constraints", "instruction": "Instructions"}
_FIRST = ("Identity", "People", "Health", "Constraints", "Instructions", _PROJECTS, "Decisions")
_LAST = (_ALSO, _EVENTS)


class Page(NamedTuple):
    text: str
    used: list[Node]
    """The items and topics that it draws on, weightiest first."""


@dataclass(slots=True)
class _Line:
    node: Node
    section: str
    text: str
    words: frozenset[str]
    matters: frozenset[str]
    """The entities that it is about."""
    weight: float = 0.0
    repeats: list[Node] = field(default_factory=list)

    @property
    def fixed(self) -> bool:
        return self.node.rank > items.UNFADING / 2


def write(
    name: str, held: Iterable[Node], ontology: Ontology, details: Iterable[Node] = (), topics: Sequence[Node] = ()
) -> Page:
    """`held` are the person's own items, and `details` those of their projects."""
    sections = sections_of(ontology)
    lines = [_line(name, node, section(node, sections)) for node in held if not _is_heading(name, node)]
    lines += [_line(name, node, _PROJECTS) for node in details]
    _weigh(lines)
    chosen = _choose(_merged(lines))

    by_section: defaultdict[str, list[_Line]] = defaultdict(list)
    for line in chosen:
        by_section[line.section].append(line)
    place = {one.stored_as or key: at for at, (key, one) in enumerate(ontology.predicates.items())}
    by_section["Identity"].sort(key=lambda line: place.get(line.node.props["predicate"], len(place)))
    by_section[_EVENTS].sort(key=lambda line: -_time(line.node))
    text = [f"# {clipped(name, 100)}"]
    for heading in headings(ontology):
        if by_section[heading]:
            text += ["", f"## {heading}", *(f"- {line.text}" for line in by_section[heading])]
    if topics:
        text += ["", "## Often talks about", "- " + "; ".join(clipped(node.props["title"], 60) for node in topics)]
    if len(text) == 1:
        text += ["", "Nothing is known yet."]
    return Page("\n".join(text), [*(line.node for line in chosen), *topics])


def _is_heading(name: str, node: Node) -> bool:
    return node.props.get("predicate") == "name" and node.props["value"] == name


def sections_of(ontology: Ontology) -> dict[str, str]:
    """The section of each stored predicate."""
    return {one.stored_as or key: one.section for key, one in reversed(ontology.predicates.items())}


def headings(ontology: Ontology) -> list[str]:
    middle = [one.section for one in ontology.predicates.values() if one.section not in _LAST]
    return list(dict.fromkeys([*_FIRST, *middle, "Likes", "Dislikes", *_LAST]))


def section(node: Node, sections: dict[str, str]) -> str:
    if node.label == "Fact":
        return sections.get(node.props["predicate"], _ALSO)
    if node.label == "Preference":
        return _PREFERENCE_SECTIONS.get(node.props["kind"], "Likes" if node.props["polarity"] == "like" else "Dislikes")
    return _EVENTS


def _line(name: str, node: Node, section: str) -> _Line:
    text = node.props["text"]
    if len(text) > _WIDTH or not text.isprintable():
        text = clipped(text, _WIDTH)
    if text[: len(name)].casefold() == name.casefold() and not text[len(name) : len(name) + 1].isalnum():
        text = text[len(name) :].removeprefix("'s").removeprefix("’s").strip()  # the heading has said who
    words = content_words(text)
    date = when(node) if node.label == "Event" else "set by the user" * (node.props.get("correction") == "entered")
    text = capitalised(text)
    return _Line(node, section, f"{text} ({date})" if date else text, words, frozenset(node.others("ABOUT")))


def _weigh(lines: list[_Line]) -> None:
    """In doublings: an item's salience, and more for a matter that other messages return to."""
    messages: defaultdict[str, set[str]] = defaultdict(set)
    for line in lines:
        for matter in line.matters:
            messages[matter].update(line.node.others("EVIDENCE"))
    for line in lines:
        returns = max((len(messages[matter]) for matter in line.matters), default=0.5)
        line.weight = line.node.rank + math.log2(returns)
    lines.sort(key=lambda line: (-line.weight, line.node.id))


def _merged(lines: list[_Line]) -> list[_Line]:
    return [line for line in lines if line.fixed or line.node.props.get("importance", 1) >= FLEETING]


def _choose(lines: list[_Line]) -> list[_Line]:
    chosen: list[_Line] = []
    room = WORDS_ON_PAGE
    for line in lines:
        cost = len(line.text.split()) + 1
        if line.fixed or (cost <= room and not any(alike(line.words, one.words) for one in chosen)):
            chosen.append(line)
            room -= cost
    return chosen


def _time(event: Node) -> float:
    return timestamp(event.props.get("start_at") or event.props.get("recorded_at"))


def when(item: Node) -> str:
    """An event's span in words, in the local time of its message."""
    if item.label != "Event":
        return ""
    start, end, said = (
        local(item.props.get(time), item.props.get("utc_offset")) for time in ("start_at", "end_at", "recorded_at")
    )
    if start and end:
        return span_name(start, end)
    return f"said {day_name(said)}" if said else ""
