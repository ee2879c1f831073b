"""Whom and what a query names: speakers, other entities, and the people reached through them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

import numpy as np

from hgmem import ontology
from hgmem.graph import Node
from hgmem.recall import validity
from hgmem.recall.index.knowledge import Knowledge
from hgmem.recall.index.log import NOBODY, Log
from hgmem.recall.visibility import Visibility
from hgmem.text import words
from hgmem.text.words import Word

Step = tuple[str, list[Node]]

BEINGS = ("person", "pet")

_MOST = 48
_MOST_SPEAKERS = 6
_MOST_NAMINGS = 5000
_GREETING = "hi|hey|hello|morning|evening|night|bye|thanks|thank you"
_AGREEMENT = (
    *(("I(?: I)+", "I"), ("I and you", "we"), ("I my|his|her|their", "my")),
    *(("does I", "do I"), ("has I", "have I"), ("is I", "am I")),
)
_ROLES = words.vocabulary("user assistant person system")
_EVERYBODY = words.vocabulary("we our us both")


@dataclass(frozen=True, slots=True)
class Named:
    """Entities are given by id, but for `entities`."""

    names: Mapping[Word, list[str]]
    """The words that name a speaker."""
    subjects: tuple[str, ...]
    """The speakers that the query asks about."""
    speakers: tuple[int, ...]
    """Their codes in the log, the first one named first."""
    entities: tuple[Node, ...]
    """Everybody and everything else that it names or leads to."""
    people: tuple[str, ...]
    """Whom it is about in the end: the husband in "my sister's husband". By default, the owner."""
    ties: tuple[Node, ...]
    """The facts that lead to them."""
    roles: tuple[str, ...]
    """The query's words for those ties."""


def named(text: str, log: Log, knowledge: Knowledge, visibility: Visibility, *, personal: bool) -> Named:
    """`personal` says that the query is about the owner even if it has no "I"."""
    found = list(words.split(text))
    said = {word for word, _, _ in found}
    voices = sorted(voice for voice, count in log.voices.items() if count)
    names, owners = (
        _speakers_named(text, found, log, knowledge, voices, visibility),
        [one.id for one in knowledge.tagged("owner")],
    )
    subjects = [entity for entities in names.values() for entity in entities]
    subjects = list(dict.fromkeys(subjects + owners * (personal or not said.isdisjoint(words.FIRST_PERSON))))
    taken = {*subjects, *(word for word, _, _ in names)}
    others = _entities_named(found, knowledge)
    entities = {one.id: one for one in others if taken.isdisjoint((one.id, words.plain(one.props["name"])))}
    outright = {id_: one for id_, one in entities.items() if set(words.plain(one.props["name"]).split()) <= said}
    if visibility.messages is not None:  # an alias may come of a hidden message
        entities = outright
    start = [id_ for id_, one in outright.items() if one.props.get("kind") in BEINGS and not _is_role(one)]
    ties = _follow(found, start or subjects or owners, knowledge, visibility)
    reached = {one.id: one for tie in (ties[-1][1] if ties else ()) for one in knowledge.linked(tie, "OBJECT")}
    people = list(reached) or [id_ for id_, one in entities.items() if one.props.get("kind") in BEINGS]
    if not people and not names and (said & _EVERYBODY or not owners):
        humans = [id_ for id_, _ in voices[:_MOST] if id_ in knowledge.nodes]
        humans = [id_ for id_ in dict.fromkeys(humans) if knowledge.nodes[id_].props.get("kind") == "person"]
        people = humans if len(humans) <= _MOST_SPEAKERS else []
    return Named(
        names,
        tuple(subjects),
        tuple(code for subject in subjects for entity, code in voices if entity == subject),
        tuple((entities | reached).values()),
        tuple(people or subjects or owners),
        tuple(tie for _, step in ties for tie in step),
        tuple(word for word, _ in ties),
    )


def _is_role(entity: Node) -> bool:
    """It is known only as somebody's sister or dog."""
    return "'s " in entity.props["name"] or entity.props["name"].islower()


def _follow(found: Sequence[Word], people: list[str], knowledge: Knowledge, visibility: Visibility) -> list[Step]:
    """The ties at each step, as the query's words lead on from some people: "sister", then "husband"."""
    steps: list[Step] = []
    ties = None
    for word in [word for word, _, _ in found if word not in words.STOP][:_MOST]:
        if ties is None:
            ties = [
                tie
                for person in people[:_MOST_SPEAKERS]
                for tie in (*knowledge.of(person, "has_relation", _MOST), *knowledge.of(person, "has_pet", _MOST))
                if "role" in tie.props and "invalid_at" not in tie.props and not validity.withdrawn(tie)
            ]
        roles = {ontology.DEFAULT.role(word), ontology.DEFAULT.role(word.removesuffix("s"))}
        if step := [tie for tie in ties if tie.props["role"] in roles and visibility.shows(tie)]:
            steps.append((word, step))
            people, ties = [id_ for tie in step for id_ in tie.others("OBJECT")], None
    return steps


def restated(text: str, names: Mapping[Word, list[str]]) -> str:
    """The query as its subject might have put it: "What did Ana buy for her son?" is "What did I buy for my son?"

    Speakers seldom name themselves, so a name would only match other people's greetings.
    """
    if not names:
        return text
    first = next(iter(names.values()))
    for (_, start, stop), entities in reversed(list(names.items())):
        pronouns = ("I", "my") if entities == first else ("you", "your")
        text = text[:start] + pronouns[text[start:stop].endswith("'s")] + text[stop:]
    for pattern, replacement in _AGREEMENT:
        text = re.sub(rf"\b(?:{pattern})\b", replacement, text)
    return text


def _speakers_named(
    text: str,
    found: Sequence[Word],
    log: Log,
    knowledge: Knowledge,
    voices: Sequence[tuple[str, int]],
    visibility: Visibility,
) -> dict[Word, list[str]]:
    """The words that name a speaker, exactly or nearly, each with the speaker's entity."""
    labels = list(log.speakers)
    known: dict[str, list[str]] = {}
    for entity, code in voices:
        aliases = knowledge.nodes[entity].props.get("aliases", ()) if entity in knowledge.nodes else ()
        single = [alias for alias in map(words.plain, aliases) if " " not in alias]
        for name in {*words.plain(labels[code]).split(), *single} - _ROLES:
            known.setdefault(name, []).append(entity)
    named = {}
    for word, start, stop in found:
        capital = text[start].isupper() and (start > 0 or word not in words.STOP)
        if word in known and (capital or word not in words.STOP):
            named[word, start, stop] = known[word]
        elif capital and word not in words.STOP:
            if name := _nearest(word, known, knowledge):
                named[word, start, stop] = known[name]
            elif start and (called := _answers_to(text[start:stop].removesuffix("'s"), log, visibility)) is not None:
                named[word, start, stop] = [entity for entity, code in voices if code == called]
    return named


def _answers_to(name: str, log: Log, visibility: Visibility) -> int | None:
    """The speaker whom others address by a name that is not their label, as in "Thanks, Kate!"."""
    rows = log.postings.find(words.term(words.plain(name)))[0]
    if len(rows) > _MOST_NAMINGS:
        return None
    rows = rows[(log.before[rows] != NOBODY) & ~log["assistant"][rows] & ~log["assistant"][log.before[rows]]]
    rows = rows[log["speaker"][rows] != log["speaker"][log.before[rows]]]
    rows = rows if visibility.messages is None else rows[visibility.messages[rows]]
    rows = rows[log.order(rows, np.zeros(len(rows)))[:_MOST]]
    address = re.compile(rf"(?:\b(?i:{_GREETING}),? |, ){re.escape(name)}(?:[!.,?]|$)", re.MULTILINE)
    addressed = [
        int(log["speaker"][log.before[row]]) for row in rows.tolist() if address.search(log.props[row]["text"])
    ]
    [(code, count)] = Counter(addressed).most_common(1) or [(0, 0)]
    return code if count >= max(2, len(rows) / 4, 0.75 * len(addressed)) else None


def _nearest(word: str, names: dict[str, list[str]], knowledge: Knowledge) -> str:
    """The speaker's name that a word shortens, lengthens or misspells, unless it is somebody else's own name."""
    if len(word) < 3 or any(entity.props.get("kind") in ("person", "pet", "place") for entity in knowledge.named(word)):
        return ""
    close = [
        (0.8 if name.startswith(word) or word.startswith(name) else SequenceMatcher(None, word, name).ratio(), name)
        for name in names
        if name[0] == word[0] and len(name) >= 3
    ]
    likeness, name = max(close, default=(0.0, ""))
    return name if likeness >= 0.75 else ""


def _entities_named(found: Sequence[Word], knowledge: Knowledge) -> list[Node]:
    named, plain, start = {}, [word for word, _, _ in found], 0
    while start < len(plain):
        for stop in range(min(start + 4, len(plain)), start, -1):
            phrase = " ".join(plain[start:stop])
            if phrase not in words.STOP and (
                entities := knowledge.named(phrase) or knowledge.named(phrase.removesuffix("s"))
            ):
                named.update({entity.id: entity for entity in entities})
                start = stop - 1
                break
        start += 1
    return list(named.values())[:_MOST]
