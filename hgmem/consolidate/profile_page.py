"""One page on a person, in Markdown that can go straight into a prompt."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from hgmem.consolidate import profile_lines
from hgmem.consolidate.highlights import content_words
from hgmem.consolidate.interests import Interest
from hgmem.consolidate.phrasing import MONTHS, clipped, day_name, listed, span_name
from hgmem.consolidate.profile_lines import Line
from hgmem.consolidate.titles import capitalised
from hgmem.consolidate.turns import local, timestamp
from hgmem.graph import Node
from hgmem.ontology import Ontology

WORDS_ON_PAGE = 440
INTEREST_WORDS = 60  # of those, kept for what else they often talk about
_WIDTH, _JOINED = 300, 6
_PARTICLES = ("been", "to", "into", "on", "in", "at")

_EVENTS, _ALSO, _PROJECTS = "Recent events and plans", "Also", "Projects"
_PREFERENCE_SECTIONS = {"constraint": "Constraints", "instruction": "Instructions"}
_FIRST = ("Identity", "People", "Health", "Constraints", "Instructions", _PROJECTS, "Decisions")
_CORE = ("Identity", "People", "Health", _PROJECTS)
_LAST = (_ALSO, _EVENTS)


class Page(NamedTuple):
    text: str
    used: list[Node]
    """The items that it draws on, weightiest first."""
    quoted: list[str]
    """The messages that its other words come from."""


def write(
    name: str,
    held: Iterable[Node],
    ontology: Ontology,
    details: Iterable[Node] = (),
    interests: Sequence[Interest] = (),
) -> Page:
    """`held` are the person's own items, and `details` those of their projects."""
    sections = sections_of(ontology)
    lines = [_line(name, node, section(node, sections)) for node in held if not _is_heading(name, node)]
    lines = [_plainly(line, ontology) if line.section == "Identity" else line for line in lines]
    lines += [_line(name, node, _PROJECTS) for node in details]
    room = WORDS_ON_PAGE - sum(len(heading.split()) + 1 for heading in {line.section for line in lines})
    room -= min(2 * len(interests), INTEREST_WORDS)
    chosen = profile_lines.choose(lines, {one.entity: one.messages for one in interests}, room)

    by_section: defaultdict[str, list[Line]] = defaultdict(list)
    for line in chosen:
        by_section[line.section].append(line)
    place = {one.stored_as or key: at for at, (key, one) in enumerate(ontology.predicates.items())}
    by_section["Identity"].sort(key=lambda line: place.get(line.node.props["predicate"], len(place)))
    by_section[_EVENTS].sort(key=lambda line: -_time(line.node))
    text = [f"# {clipped(name, 100)}"]
    for heading in headings(ontology):
        if by_section[heading]:
            text += ["", f"## {heading}", *(f"- {capitalised(line)}" for line in _joined(by_section[heading]))]
    others = list(_others(interests, chosen, WORDS_ON_PAGE - len(" ".join(text).split()) - 5))
    if others:
        text += ["", "## Often talks about", "- " + ", ".join(clipped(one.name, 60) for one in others)]
    if len(text) == 1:
        text += ["", "Nothing is known yet."]
    return Page("\n".join(text), [line.node for line in chosen], sorted({one.message for one in others}))


def _joined(lines: Sequence[Line]) -> Iterator[str]:
    """Short lines with the same verb become one: "likes tea, chess and Bach"."""
    groups: defaultdict[object, list[Line]] = defaultdict(list)
    for line in lines:
        verb = line.text.split()[0] if line.joinable and line.section != "Identity" else ""
        plain = verb and not line.text.removeprefix(verb).startswith((" not ", " no ", " never ", " been ", " got "))
        plain = plain or (verb and line.text.startswith("has been to "))
        groups[(verb, line.node.props.get("predicate")) if plain else line.node.id].append(line)
    for group in groups.values():
        for at in range(0, len(group), _JOINED):
            first, *rest = group[at : at + _JOINED]
            shared = _shared_opening([line.text.split() for line in (first, *rest)])
            words = listed([first.text, *(line.text.split(" ", shared)[-1] for line in rest)])
            yield f"{words} ({first.date})" if first.date else words


def _shared_opening(lines: Sequence[list[str]]) -> int:
    """The number of words in their verb and its particles: two, in "is into chess" and "is into jazz"."""
    following = zip(*(words[1:-1] for words in lines), strict=False)
    alike = (len(set(words)) == 1 and words[0] in _PARTICLES for words in following)
    return 1 + sum(takewhile(bool, alike))


def _others(interests: Sequence[Interest], chosen: Sequence[Line], room: int) -> Iterator[Interest]:
    """Those that no line speaks of."""
    matters, words = {id_ for line in chosen for id_ in line.matters}, {word for line in chosen for word in line.words}
    for one in interests:
        own = content_words(one.name)
        if one.entity not in matters and not own <= words and len(one.name.split()) <= room:
            room -= len(one.name.split())
            words |= own
            yield one


def _is_heading(name: str, node: Node) -> bool:
    return node.props.get("predicate") == "name" and node.props["value"] == name


def sections_of(ontology: Ontology) -> dict[str, str]:
    """The section of each stored predicate."""
    predicates = reversed(ontology.predicates.items())
    return {one.stored_as or key: _EVENTS if one.section == "Events" else one.section for key, one in predicates}


def headings(ontology: Ontology) -> list[str]:
    middle = [one.section for one in ontology.predicates.values() if one.section not in _LAST]
    return list(dict.fromkeys([*_FIRST, *middle, "Likes", "Dislikes", *_LAST]))


def section(node: Node, sections: dict[str, str]) -> str:
    if node.label == "Fact":
        return sections.get(node.props["predicate"], _ALSO)
    if node.label == "Preference":
        return _PREFERENCE_SECTIONS.get(node.props["kind"], "Likes" if node.props["polarity"] == "like" else "Dislikes")
    return _EVENTS


def _line(name: str, node: Node, section_: str) -> Line:
    text = node.props["text"]
    if len(text) > _WIDTH or not text.isprintable():
        text = clipped(text, _WIDTH)
    if text[: len(name)].casefold() == name.casefold() and text[len(name) :].startswith((" ", "'s ", "’s ")):
        rest = text[len(name) :]  # the heading has said who
        text = text if rest.startswith(" and ") else rest.strip() if rest[0] == " " else capitalised(rest[3:])
    if section_ == "Instructions":
        text = text.removeprefix("wants the assistant to ")
    date = "set by the user" * (node.props.get("correction") == "entered")
    if node.label == "Event":
        said = local(node.props.get("recorded_at"), node.props.get("utc_offset"))
        date = f"said {MONTHS[said.month - 1][:3]} {said.year}" if said and "start_at" not in node.props else when(node)
    return Line(node, section_, text, date, section_ in _CORE)


def _plainly(line: Line, ontology: Ontology) -> Line:
    """A home or an employer that was named in passing, as in "loves the tacos here in Austin", is said outright."""
    props = line.node.props
    if line.fixed or line.date or "relationship" not in props or not props["value"][:1].isupper():
        return line
    for key, predicate in ontology.predicates.items():
        if predicate.relationship == props["relationship"] and predicate.objects != ("concept",):
            plain = ontology.worded(key, props["value"])
            return line if line.text.split()[0] in (plain.split()[0], "is") else replace(line, text=plain)
    return line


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
