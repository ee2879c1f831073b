"""Training data from what holds now: questions with their answers, and queries with their evidence."""

from __future__ import annotations

import json
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import Any, BinaryIO

from hgmem import schema
from hgmem.errors import InputError
from hgmem.graph import Node, View

ANSWER_LENGTH = 12  # items; the most salient answer a question that has more

_QUESTIONS = tomllib.loads(Path(__file__).with_name("questions.toml").read_text(encoding="utf-8"))
_FIRST_PERSON = {"who": "I", "whom": "me", "whose": "my", "does": "do", "is": "am", "has": "have"}


@dataclass(frozen=True, slots=True)
class _Item:
    node: Node
    subject: Node
    thing: str
    """The name of what it is about, if anything."""
    evidence: tuple[str, ...]


def write_chat(view: View, user_id: str, file: BinaryIO) -> None:
    """One exchange for each question, so that no two examples answer the same question differently."""
    answers: defaultdict[str, list[Node]] = defaultdict(list)
    for item in _items(view):
        for question in _questions(item, _third_person(item.subject)):
            answers[question].append(item.node)
    exchanges = (
        [
            {"role": "user", "content": question},
            {"role": "assistant", "content": " ".join(dict.fromkeys(map(_sentence, nodes[:ANSWER_LENGTH])))},
        ]
        for question, nodes in answers.items()
    )
    _write(file, [{"messages": exchange} for exchange in exchanges], user_id)


def write_pairs(view: View, user_id: str, file: BinaryIO) -> None:
    """Each item's narrowest question, as the owner would put it to a search, beside each sentence that states it."""
    pairs = dict.fromkeys(
        (next(_questions(item, _FIRST_PERSON if item.subject.props["owner"] else _third_person(item.subject))), words)
        for item in _items(view)
        for words in item.evidence
    )
    _write(file, [{"query": query, "evidence": words} for query, words in pairs], user_id)


def _items(view: View) -> Iterator[_Item]:
    """The items that are current and trusted, most salient first."""
    nodes = [node._replace(data=b"") for label in schema.ITEMS for node in view.scan(label)]
    # An export would outlive them.
    expiring = {node.id for node in view.scan("Message") if "expires_at" in node.props}
    lasting = (node for node in nodes if node.shelf and not expiring.issuperset(node.others("EVIDENCE")))
    held = sorted(lasting, key=lambda node: (-node.rank, node.id))
    # One sentence can state several things. If one of them is over or was wrong, it is no example to learn from.
    stale = {place for node in nodes for place in _evidence(node) if "invalid_at" in node.props or place[0] in expiring}
    denied = {
        place
        for node in nodes
        if node.props.get("correction") in ("retracted", "corrected")
        for place in _evidence(node)
    }
    entities = view.get({id_ for node in held for id_ in (*node.others("SUBJECT"), *node.others("ABOUT"))})
    for node in held:
        places, subject = _evidence(node), entities.get(node.others("SUBJECT")[0])
        # An event falls with a fact that its sentence also stated.
        if subject is None or (node.label == "Event" and denied.issuperset(places)):
            continue
        things = [entities[id_].props for id_ in node.others("ABOUT") if id_ in entities and id_ != subject.id]
        if node.label == "Fact" and node.props["predicate"] in _QUESTIONS["facts"]:
            things = [thing for thing in things if thing["kind"] != "concept"]  # its own question says it better
        things.sort(key=lambda thing: (thing["kind"] == "concept", -thing["mentions"], thing["name"]))
        evidence = tuple(words for message, words in places if words and (message, words) not in stale)
        yield _Item(node, subject, things[0]["name"] if things else "", evidence)


def _evidence(node: Node) -> list[tuple[str, str]]:
    return [(link.other, link.text) for link in node.links if link.type == "EVIDENCE"]


def _third_person(subject: Node) -> dict[str, str]:
    name = "the user" if subject.props["name"].casefold() == "user" else subject.props["name"]
    return {"who": name, "whom": name, "whose": f"{name}'s", "does": "does", "is": "is", "has": "has"}


def _questions(item: _Item, person: Mapping[str, str]) -> Iterator[str]:
    """The questions that an item answers, narrowest first. There is at least one."""
    props, thing, month = item.node.props, item.thing, ""
    about = _QUESTIONS["other"]["about"] if thing else None
    if item.node.label == "Fact":
        templates = [_QUESTIONS["facts"].get(props["predicate"]), about]
    elif item.node.label == "Preference" and props["kind"] == "taste":
        thing = props["target"]
        templates = [_QUESTIONS["preferences"]["taste"], _QUESTIONS["preferences"].get(props["polarity"])]
    elif item.node.label == "Preference":
        templates = [_QUESTIONS["preferences"].get(props["kind"])]
    else:
        days = _days(props)
        if days and days[0].replace(day=1) == days[-1].replace(day=1):
            month = f"{days[0]:%B %Y}"
        templates = [about, _QUESTIONS["events"].get(props["status"]) if month else None]
    for template in list(filter(None, templates)) or [_QUESTIONS["other"]["anything"]]:
        question = template.format(**person, thing=thing, month=month)
        yield question[:1].upper() + question[1:]


def _days(event: Mapping[str, Any]) -> list[date]:
    """An event's first and last local day, or the one day, or none."""
    offset = timedelta(minutes=event.get("utc_offset", 0))
    return sorted({(event[time] + offset).date() for time in ("start_at", "end_at") if time in event})


def _sentence(node: Node) -> str:
    text = node.props["text"].rstrip(".")
    if node.label == "Event" and (days := _days(node.props)):
        # A plan is only known to have been made, however long ago its date.
        plan = "planned for " if node.props["status"] == "planned" else ""
        text += f" ({plan}{' to '.join(map(str, days))})"
    return f"{text}."


def _write(file: BinaryIO, rows: Sequence[Mapping[str, Any]], user_id: str) -> None:
    if not rows:
        raise InputError(f"There is nothing to train on: {user_id!r} has no current fact, preference or event.")
    file.writelines(f"{json.dumps(row)}\n".encode() for row in rows)
