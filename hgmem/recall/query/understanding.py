"""Understanding a query without a parser: who and when it is about, and what it wants."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from hgmem.models import embedders
from hgmem.recall.features import domains
from hgmem.recall.features.expectation import Expectation, expect
from hgmem.recall.index.encoding import Floats, unit, word_vectors
from hgmem.recall.index.knowledge import Knowledge
from hgmem.recall.index.log import Log
from hgmem.recall.query import days, intent, people, relations, terms
from hgmem.recall.visibility import Visibility
from hgmem.records import Embedder
from hgmem.text import words
from hgmem.text.words import Word

_LONGEST = 4000
_MOST_TERMS = 48


@dataclass(frozen=True, slots=True)
class Query:
    """What was made of a query's text."""

    text: str
    wants: frozenset[str]
    who: people.Named
    relations: tuple[relations.Relation, ...]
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
    """One for each term, if the model shows them. Zero for a number, or a term that the query only implies."""
    expected: Expectation | None
    """What an answer sounds like, with the default model."""


def understand(
    text: str, now: datetime, log: Log, knowledge: Knowledge, embedder: Embedder, visibility: Visibility
) -> Query:
    """Read a query against one user's memory."""
    text = " ".join(text[:_LONGEST].replace("’", "'").split())
    wants = intent.wants(text)
    who = people.named(text, log, knowledge, visibility, personal="advice" in wants)
    spans = days.named(text, now)
    if "advice" in wants:  # "tonight" is when the advice is for, not when the memory is from
        spans = [span for span in spans if span.end < now]

    topic = intent.unframed(people.restated(text, who.names))
    dated = {word for span in spans for word, _, _ in words.split(text[span.begin : span.stop])}
    content = terms.content(topic, log, dated) or ({} if spans or wants else terms.content(text, log))
    for entity in who.entities:  # "my sister" also asks for Odile
        if entity.props.get("kind") in people.BEINGS:
            for term, (word, _, _) in terms.content(entity.props["name"], log).items():
                content.setdefault(term, (word, 0, 0))
    if any(word.endswith("s") and not word.endswith(("ss", "us", "is")) for word, _, _ in list(content.values())[:2]):
        wants.add("plural")
    chosen = list(content.values())[:_MOST_TERMS]
    vector, by_word = _embed(topic if topic.strip(" ?.!") else text, chosen, embedder)
    areas = domains.vectors(embedder, len(vector)) if by_word is None or "advice" in wants else np.empty(0, np.float32)
    return Query(
        text=text,
        wants=frozenset(wants),
        who=who,
        relations=relations.asked(text),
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
    # To the model 12,500 is much like 15,200, so a number is matched only by its term.
    spans = [(start, stop) if word.isalpha() else (0, 0) for word, start, stop in content]
    return tokens.vector, unit(word_vectors(tokens, spans))
