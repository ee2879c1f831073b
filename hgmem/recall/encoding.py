"""What is computed once for each message, and how it is laid out in `Node.index`.

Version 1 is a `HEADER`, then the terms (`POSTING` each), the vectors of parts (float16) and the words' sketches.
"""

from __future__ import annotations

import hashlib
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from hgmem import dates
from hgmem.recall import words
from hgmem.recall.passages import passages, sentences
from hgmem.records import Analysis, Claim, Embedder, Message

if TYPE_CHECKING:
    from hgmem.embed import Tokens

Floats = NDArray[np.float32]

VERSION = 1
SECTIONS = 8
SKETCH_BYTES = 48
TRAITS = (
    *("words", "sentences", "questions", "ends_asking", "first_person", "second_person", "past", "numbers", "names"),
    *("dates", "durations", "places", "people", "facts", "events", "likes", "dislikes", "constraints", "instructions"),
)
HEADER = np.dtype(
    [
        ("version", "u1"),
        ("parts", "u1"),
        ("wishes", "u1"),  # how many of the parts, from the first, state a preference
        ("terms", "<u4"),
        ("length", "<u4"),
        ("digest", "<u8"),  # settles ties
        ("days", "<i4", (2, 2)),  # first and last day, as ordinals, of two dates that it names
        ("traits", "u1", (len(TRAITS),)),
    ]
)
# `term` is the hash above four bits of count; `sections` has a bit for each eighth of the message that holds it.
POSTING = np.dtype([("term", "<u4"), ("sections", "u1")])

_MOST_WISHES = 3
_SCANNED = 4000
_NUMBERS = words.vocabulary("two three four five six seven eight nine ten eleven twelve twenty hundred twice second third")
_DURATION = re.compile(r"\b(?:minute|hour|day|week|month|year)s\b|\b(?:an?|one) (?:hour|week|month|year)\b|\bsince\b")


def encode(message: Message, analysis: Analysis, embedder: Embedder) -> tuple[bytes, bytes]:
    """A message's `Node.vector` and `Node.index`."""
    text, claims = message.text, [claim for claim in analysis.claims if not claim.from_previous]
    texts = passages(text, assistant=message.role == "assistant")
    vectors, sketches = _read(texts, embedder)
    whole = unit(vectors.mean(axis=0))
    wishes = _wishes(text, claims, whole, embedder)
    parts = [*wishes, *(vectors if len(texts) > 1 else ())]

    spans, found = sentences(text), list(words.split(text))
    postings = _postings(found, spans, claims)
    named = [] if message.role == "assistant" else dates.find(text[:_SCANNED], message.at)
    days = [(span.start.toordinal(), span.end.toordinal()) for span in named if not span.bound]
    traits = _traits(text, found, spans, analysis, claims) + Counter(dates=len(named))
    identity = "\0".join((text, message.conversation, message.id)).encode("utf-8", "replace")
    header = (
        *(VERSION, len(parts), len(wishes), len(postings), sum(word not in words.STOP for word, _, _ in found)),
        int.from_bytes(hashlib.blake2b(identity, digest_size=8).digest()),
        [*days, (0, 0), (0, 0)][:2],
        [min(traits[name], 255) for name in TRAITS],
    )
    blob = np.array([header], HEADER).tobytes() + postings.tobytes() + np.array(parts, "<f2").tobytes() + sketches
    return whole.astype("<f2").tobytes(), blob


def unit(vectors: Floats) -> Floats:
    """Scaled to length 1 along the last axis. Zero stays zero."""
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return scaled


def word_vectors(tokens: Tokens, spans: Sequence[tuple[int, int]]) -> Floats:
    """For each stretch of characters, the sum of its word pieces' vectors."""
    bounds = np.array(spans, np.int64).reshape(-1, 2)
    inside = (tokens.starts >= bounds[:, :1]) & (tokens.starts < bounds[:, 1:])
    summed: Floats = inside.astype(np.float32) @ tokens.pieces
    return summed


def _read(texts: list[str], embedder: Embedder) -> tuple[Floats, bytes]:
    """The texts' vectors and, if the model shows them, the signs of each content word's vector in its context."""
    if not hasattr(embedder, "tokens"):
        return unit(np.asarray(embedder.embed(texts), np.float32)), b""
    vectors, sketches, seen = [], [], set()
    for text in texts:
        tokens, spans = embedder.tokens(text), []
        for word, start, stop in words.split(text):
            if word not in words.STOP and word not in seen:
                seen.add(word)
                spans.append((start, stop))
        summed = word_vectors(tokens, spans)
        vectors.append(tokens.vector)
        sketches.append(np.packbits(summed[summed.any(axis=1)] > 0, axis=1).tobytes())
    return np.array(vectors, np.float32), b"".join(sketches)


def _wishes(text: str, claims: list[Claim], whole: Floats, embedder: Embedder) -> list[Floats]:
    """A vector for each sentence that states a preference: said in passing, it is lost in the whole."""
    stated = {text[slice(*claim.span)].strip(): None for claim in claims if claim.layer == "preference"}
    return [
        unit(np.asarray(embedder.embed([sentence]), np.float32))[0] if 0 < len(sentence) < 0.8 * len(text) else whole
        for sentence in list(stated)[:_MOST_WISHES]
    ]


def _postings(found: list[tuple[str, int, int]], spans: list[tuple[int, int]], claims: list[Claim]) -> NDArray[np.void]:
    starts = [start for start, _ in spans]
    counts: Counter[int] = Counter()
    sections: Counter[int] = Counter()

    def section(offset: int) -> int:
        return 1 << (max(bisect_right(starts, offset) - 1, 0) * SECTIONS // max(len(starts), SECTIONS))

    for word, start, _ in found:
        if word not in words.STOP:
            counts[term := words.term(word)] += 1
            sections[term] |= section(start)
    # A claim's own wording is one more key to its message: "lives in Oslo" for "I moved to Oslo".
    for claim in claims:
        for term in words.terms(f"{claim.text} {claim.predicate}"):
            counts[term] = counts[term] or 1
            sections[term] |= section(claim.span[0])
    return np.array([(term << 4 | min(counts[term], 15), sections[term]) for term in sorted(counts)], POSTING)


def _traits(
    text: str, found: list[tuple[str, int, int]], spans: list[tuple[int, int]], analysis: Analysis, claims: list[Claim]
) -> Counter[str]:
    """Counts of what a message holds, whatever is asked of it."""
    asking = [text[start:stop].rstrip().endswith(("?", "？")) for start, stop in spans]
    openings = {start for start, _ in spans}
    traits = Counter(words=len(found), sentences=len(spans), questions=sum(asking), ends_asking=int(any(asking[-1:])))
    for word, start, _ in found[:1000]:
        traits["first_person"] += word in words.FIRST_PERSON
        traits["second_person"] += word in words.SECOND_PERSON
        traits["past"] += word in words.IRREGULAR or word.endswith("ed")
        traits["numbers"] += word[0].isdigit() or word in _NUMBERS
        traits["names"] += text[start].isupper() and start not in openings and word not in words.STOP
    traits["durations"] = len(_DURATION.findall(text[:_SCANNED].lower()))
    traits["places"] = sum(mention.kind == "place" for mention in analysis.mentions)
    traits["people"] = sum(bool(mention.relation) for mention in analysis.mentions)
    for claim in claims:
        kind = claim.polarity if claim.kind == "taste" else claim.kind
        traits[f"{kind if claim.layer == 'preference' else claim.layer}s"] += 1
    return traits
