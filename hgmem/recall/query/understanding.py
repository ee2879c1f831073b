"""Understanding a query without a parser: who and when it is about, and what it wants."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from difflib import SequenceMatcher

import numpy as np

from hgmem.graph import Node
from hgmem.models import embedders
from hgmem.recall.features import domains
from hgmem.recall.features.expectation import Expectation, expect
from hgmem.recall.index.encoding import Floats, unit, word_vectors
from hgmem.recall.index.knowledge import Knowledge
from hgmem.recall.index.log import Log
from hgmem.recall.query import days, intent
from hgmem.records import Embedder
from hgmem.text import words

Word = tuple[str, int, int]

_LONGEST = 4000
_MOST_TERMS = 48
_AGREEMENT = (
    *(("I(?: I)+", "I"), ("I and you", "we"), ("I my|his|her|their", "my")),
    *(("does I", "do I"), ("has I", "have I"), ("is I", "am I")),
)
_ROLES = words.vocabulary("user assistant person system")


@dataclass(frozen=True, slots=True)
class Query:
    """What was made of a query's text."""

    text: str
    wants: frozenset[str]
    subjects: tuple[str, ...]
    """The entities of the speakers that it asks about."""
    speakers: tuple[int, ...]
    """Their codes in the log, the first one named first."""
    entities: tuple[Node, ...]
    """Everybody and everything else that it names."""
    days: tuple[tuple[int, int], ...]
    """The first and last day of each date, as ordinals."""
    words: tuple[str, ...]
    terms: tuple[int, ...]
    vector: Floats
    unrelated: float
    """The cosine that the model gives it with text on other subjects."""
    areas: Floats | None
    """The vectors of the areas of life, if it asks for advice."""
    word_vectors: Floats | None
    """One for each term, if the model shows them. Zero for a term that the query only implies."""
    expected: Expectation | None
    """What an answer sounds like, with the default model."""


def understand(text: str, now: datetime, log: Log, knowledge: Knowledge, embedder: Embedder) -> Query:
    """Read a query against one user's memory."""
    text = " ".join(text[:_LONGEST].replace("’", "'").split())
    found = list(words.split(text))
    wants = intent.wants(text)
    voices = sorted(voice for voice, count in log.voices.items() if count)
    names = _speakers_named(text, found, log, knowledge, voices)
    subjects = [entity for entities in names.values() for entity in entities]
    if "advice" in wants or any(word in words.FIRST_PERSON for word, _, _ in found):
        subjects += [owner.id for owner in knowledge.tagged("owner")]
    subjects = list(dict.fromkeys(subjects))
    entities = [entity for entity in _entities_named(found, knowledge) if entity.id not in subjects]
    spans = days.named(text, now)
    if "advice" in wants:  # "tonight" is when the advice is for, not when the memory is from
        spans = [span for span in spans if span.end < now]

    topic = intent.unframed(_restate(text, names))
    dated = {word for span in spans for word, _, _ in words.split(text[span.begin : span.stop])}
    content = _content(list(words.split(topic)), dated) or ({} if spans or wants else _content(found, set()))
    for entity in entities:  # "my sister" also asks for Odile
        if entity.props.get("kind") in ("person", "pet"):
            for term, (word, _, _) in _content(list(words.split(entity.props["name"])), set()).items():
                content.setdefault(term, (word, 0, 0))
    if any(word.endswith("s") and not word.endswith(("ss", "us", "is")) for word, _, _ in list(content.values())[:2]):
        wants.add("plural")
    chosen = list(content.values())[:_MOST_TERMS]
    vector, by_word = _embed(topic if topic.strip(" ?.!") else text, chosen, embedder)
    areas = domains.vectors(embedder, len(vector)) if by_word is None or "advice" in wants else np.empty(0, np.float32)
    return Query(
        text=text,
        wants=frozenset(wants),
        subjects=tuple(subjects),
        speakers=tuple(code for subject in subjects for entity, code in voices if entity == subject),
        entities=tuple(entities),
        days=tuple(days.meant(span, text, log) for span in spans),
        words=tuple(word for word, _, _ in chosen),
        terms=tuple(content)[:_MOST_TERMS],
        vector=vector,
        unrelated=0.0 if by_word is not None else min(float(np.quantile(areas @ vector, 0.25)), 0.95),
        areas=areas if "advice" in wants else None,
        word_vectors=by_word,
        expected=expect(vector) if embedder.name == embedders.DEFAULT else None,
    )


def _embed(text: str, content: Sequence[Word], embedder: Embedder) -> tuple[Floats, Floats | None]:
    if not hasattr(embedder, "tokens"):
        return unit(np.asarray(embedder.embed([text], query=True), np.float32))[0], None
    tokens = embedder.tokens(text)
    return tokens.vector, unit(word_vectors(tokens, [(start, stop) for _, start, stop in content]))


def _content(found: Sequence[Word], dated: set[str]) -> dict[int, Word]:
    content: dict[int, Word] = {}
    for word in found:
        if word[0] not in words.STOP and word[0] not in intent.FRAMING and word[0] not in dated:
            content.setdefault(words.term(word[0]), word)
    return content


def _restate(text: str, names: Mapping[Word, list[str]]) -> str:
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
    text: str, found: Sequence[Word], log: Log, knowledge: Knowledge, voices: Sequence[tuple[str, int]]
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
        elif capital and word not in words.STOP and (name := _nearest(word, known, knowledge)):
            named[word, start, stop] = known[name]
    return named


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
    return list(named.values())[:_MOST_TERMS]
