"""What is computed once for each message, and how it is laid out in `Node.index`.

An entry is a `HEADER`, a `POSTING` for each term, a vector and then a `PART` for each part, and a sketch for each of
the parts' content words: the signs of its vector in context. A part's vector has four bits for each dimension. A
message of one part stores none, since `Node.vector` is that vector.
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

from hgmem import ontology
from hgmem.recall.passages import Part, parts
from hgmem.records import Analysis, Claim, Embedder, Message
from hgmem.text import dates, language, words
from hgmem.text.sentences import sentences

if TYPE_CHECKING:
    from hgmem.models.embedders import Tokens

Floats = NDArray[np.float32]
Values = NDArray[np.float64]

VERSION = 2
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
        ("scanned", "u1"),  # how many of the parts, from the first, every query is compared with
        ("wishes", "u1"),  # how many of those, from the first, state a preference
        ("terms", "<u4"),
        ("length", "<u4"),
        ("digest", "<u8"),  # settles ties
        ("days", "<i4", (2, 2)),  # first and last day, as ordinals, of two dates that it names
        ("traits", "u1", (len(TRAITS),)),
        ("area", "u1"),  # from 1, its place among the default ontology's areas
        ("language", "u1"),  # its place in `language.DETECTED`
    ]
)
# `term` is the hash above four bits of count; `sections` has a bit for each eighth of the message that holds it.
POSTING = np.dtype([("term", "<u4"), ("sections", "u1")])

PART = np.dtype([("mood", "u1"), ("words", "<u2"), ("start", "<u4"), ("stop", "<u4")])
MOODS = ("asks", "of_self", "of_other", "plain")

_LONG = 300
_STEP = 0.335  # in standard deviations: what quantises a normal distribution to 16 levels with the least error
_MOST_DATED = 4000
_NUMBERS = words.vocabulary(
    "two three four five six seven eight nine ten eleven twelve twenty hundred twice second third"
)
_DURATION = re.compile(r"\b(?:minute|hour|day|week|month|year)s\b|\b(?:an?|one) (?:hour|week|month|year)\b|\bsince\b")


def encode(message: Message, analysis: Analysis, embedder: Embedder) -> tuple[bytes, bytes]:
    """A message's `Node.vector` and `Node.index`."""
    text, claims = message.text, [claim for claim in analysis.claims if not claim.from_previous]
    stated = [claim.span for claim in claims if claim.layer == "preference"]
    pieces, wishes = wishes_first(parts(text, assistant=message.role in ("assistant", "tool")), stated)
    vectors, sketches = _read(pieces, embedder)
    whole = unit(np.array([len(part.text) + 1 for part in pieces], np.float32) @ vectors)
    scanned = len(pieces) if len(text) > _LONG and len(pieces) > 1 else wishes

    spans, found = sentences(text), list(words.split(text))
    spoken = words.language_of(text, found)
    postings = postings_of(text, found, spoken, claims)
    named = [] if message.role == "assistant" else dates.find(text[:_MOST_DATED], message.at)
    days = [(span.start.toordinal(), span.end.toordinal()) for span in named if not span.bound]
    traits = _traits(text, found, spans, analysis, claims) + Counter(dates=len(named))
    identity = "\0".join((text, message.conversation, message.id)).encode("utf-8", "replace")
    areas = ontology.DEFAULT.areas
    header = (
        *(VERSION, len(pieces), scanned, wishes, len(postings), sum(word not in words.STOP for word, _, _ in found)),
        int.from_bytes(hashlib.blake2b(identity, digest_size=8).digest()),
        [*days, (0, 0), (0, 0)][:2],
        [min(traits[name], 255) for name in TRAITS],
        areas.index(analysis.area) + 1 if analysis.area in areas else 0,
        language.DETECTED.index(spoken),
    )
    table = [
        (_mood(part.text), len(signs), part.start, min(part.stop, len(text)))
        for part, signs in zip(pieces, sketches, strict=True)
    ]
    sections = (np.array([header], HEADER), postings, packed(vectors), np.array(table, PART), *sketches)
    return whole.astype("<f2").tobytes(), b"".join(section.tobytes() for section in sections)


def wishes_first(pieces: list[Part], stated: Sequence[tuple[int, int]]) -> tuple[list[Part], int]:
    """The parts in their stored order, and how many of them overlap a stated preference."""
    wishes = [part for part in pieces if any(start < part.stop and part.start < stop for start, stop in stated)]
    return sorted(pieces, key=lambda part: part not in wishes), len(wishes)


def packed(vectors: Floats) -> NDArray[np.uint8]:
    """A message's part vectors as stored: the first half of each in low nibbles, and the second in high ones."""
    dimension, half = vectors.shape[1], (vectors.shape[1] + 1) // 2
    levels = np.zeros((len(vectors), 2 * half), np.uint8)
    levels[:, :dimension] = np.clip(np.floor(unit(vectors) * (dimension**0.5 / _STEP)) + 8, 0, 15)
    return np.asarray(levels[:, :half] | levels[:, half:] << 4)[: len(vectors) if len(vectors) > 1 else 0]


def unpacked(nibbles: NDArray[np.uint8], dimension: int) -> NDArray[np.int8]:
    """Packed vectors as the odd numbers from -15 to 15."""
    levels = np.concatenate([nibbles & 15, nibbles >> 4], axis=1).view(np.int8)[:, :dimension]
    return np.asarray(levels + levels - np.int8(15))


def unit(vectors: Floats) -> Floats:
    """Scaled to length 1 along the last axis. Zero stays zero."""
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return scaled


def quantised(vectors: Floats) -> Floats:
    """Each row scaled to whole numbers from -127 to 127."""
    return np.asarray(np.rint(vectors * (127 / np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-9))))


def word_vectors(tokens: Tokens, spans: Sequence[tuple[int, int]]) -> Floats:
    """For each stretch of characters, the sum of its word pieces' vectors."""
    bounds = np.array(spans, np.int64).reshape(-1, 2)
    inside = (tokens.starts >= bounds[:, :1]) & (tokens.starts < bounds[:, 1:])
    summed: Floats = inside.astype(np.float32) @ tokens.pieces
    return summed


def _read(pieces: list[Part], embedder: Embedder) -> tuple[Floats, list[NDArray[np.uint8]]]:
    """Each part's vector and, if the model shows its word vectors, the sketches of the part's words.

    This is the only place where a message meets the embedder.
    """
    if not hasattr(embedder, "tokens"):
        vectors = np.asarray(embedder.embed([part.text for part in pieces]), np.float32)
        return unit(vectors), [np.empty(0, np.uint8)] * len(pieces)
    read, sketches = [embedder.tokens(part.text) for part in pieces], []
    for part, tokens in zip(pieces, read, strict=True):
        spans = {word: (start, stop) for word, start, stop in words.split(part.text) if word not in words.STOP}
        summed = word_vectors(tokens, list(spans.values()))
        sketches.append(np.packbits(summed[summed.any(axis=1)] > 0, axis=1))
    return np.array([tokens.vector for tokens in read], np.float32), sketches


def _mood(text: str) -> int:
    said = {word for word, _, _ in words.split(text)}
    return [text.endswith(("?", "？")), bool(said & words.FIRST_PERSON), bool(said & words.SECOND_PERSON), True].index(
        True
    )


def postings_of(text: str, found: list[words.Word], spoken: str, claims: Sequence[Claim]) -> NDArray[np.void]:
    """A `POSTING` for each term that should find a text, given its words and its language."""
    starts = [start for start, _ in sentences(text)]
    counts: Counter[int] = Counter()
    sections: Counter[int] = Counter()

    def section(offset: int) -> int:
        return 1 << (max(bisect_right(starts, offset) - 1, 0) * SECTIONS // max(len(starts), SECTIONS))

    for word, start, stop in found:
        if word not in words.STOP:
            for term in {words.term(word, spoken), *map(words.term, (word, *words.keys(word, text[start:stop])))}:
                counts[term] += 1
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
    traits["durations"] = len(_DURATION.findall(text[:_MOST_DATED].lower()))
    traits["places"] = sum(mention.kind == "place" for mention in analysis.mentions)
    traits["people"] = sum(bool(mention.relation) for mention in analysis.mentions)
    for claim in claims:
        kind = claim.polarity if claim.kind == "taste" else claim.kind
        traits[f"{kind if claim.layer == 'preference' else claim.layer}s"] += 1
    return traits
