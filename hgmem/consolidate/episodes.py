"""Episode nodes: a title, a digest, and what the summaries need to know."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Sequence
from datetime import timedelta

import msgspec
import numpy as np

from hgmem.consolidate.draft import Draft, properties
from hgmem.consolidate.entity_resolution import EntityResolver, speaker_ref
from hgmem.consolidate.highlights import Highlight, choose, write
from hgmem.consolidate.phrasing import CORE, WORDS, clipped, gist, listed, sentence, span_name
from hgmem.consolidate.resolved_claims import ResolvedClaim, statements_of
from hgmem.consolidate.segmentation import vectors_of
from hgmem.consolidate.turns import Order, Turn
from hgmem.graph import Link, Node
from hgmem.records import Summariser
from hgmem.text.sentences import sentences as sentence_spans

DIGEST_LENGTH, HIGHLIGHTS, TERMS = 3, 6, 12
TITLE_WIDTH, QUOTE_WIDTH = 80, 160
TITLE_WEIGHT = 1.8  # below it, a statement is an aside rather than what the episode was about
NEWS = timedelta(days=62)
_FIRST_PERSON = re.compile(r"\b(?:i|my|we|our)\b", re.IGNORECASE)
_VAGUE = frozenset(WORDS["vague"])


class Contents(msgspec.Struct, frozen=True):
    """The private data of an Episode node."""

    members: tuple[str, ...]
    position: int
    last: Order
    month: str
    """Such as `2025-03`, in local time. Empty if undated."""
    centre: bytes
    """The mean of its messages' vectors, as float16."""
    terms: tuple[tuple[str, str, int], ...]
    """(entity, name, mentions) of what it is mostly about."""
    highlights: tuple[Highlight, ...]


contents_of = msgspec.json.Decoder(Contents).decode


def month_id(draft: Draft, month: str) -> str:
    return draft.id("Summary", "month", month)


def episode(
    draft: Draft, turns: Sequence[Turn], conversation: Node, resolver: EntityResolver, summariser: Summariser
) -> Node:
    vectors = vectors_of(turns)
    centre = vectors.mean(axis=0)
    centre /= max(float(np.linalg.norm(centre)), 1e-9)
    typical = (vectors @ centre).tolist()
    terms = _terms(turns, resolver)
    offered = [
        _highlight(said, closeness, terms)
        for turn, closeness in zip(turns, typical, strict=True)
        for said in statements_of(turn, resolver)
        if said.trusted and said.claim.predicate != "name"
    ]
    highlights = choose(offered, HIGHLIGHTS)
    title = _title(turns, conversation, highlights, terms)
    if len(highlights) < 2:
        highlights += _quotation(turns, typical, resolver, {one.message for one in highlights})
    text, links = write(summariser, highlights[:DIGEST_LENGTH], "episode")

    times = [turn.at for turn in turns if turn.at]
    month = f"{times[0].year:04}-{times[0].month:02}" if times else ""
    links += [Link("PART_OF", conversation.id), *([Link("SUMMARIZES", month_id(draft, month))] if month else [])]
    contents = Contents(
        members=tuple(turn.id for turn in turns),
        position=turns[0].node.props["position"],
        last=turns[-1].notes.order,
        month=month,
        centre=centre.astype("<f2").tobytes(),
        terms=terms,
        highlights=tuple(highlights),
    )
    return Node(
        draft.id("Episode", turns[0].id),
        "Episode",
        properties(title=title, text=text, start_at=min(times, default=None), end_at=max(times, default=None)),
        tuple(sorted(links)),
        group=conversation.id,
        shelf=month_id(draft, month) if month else "",
        rank=round(sum(one.weight for one in highlights[:DIGEST_LENGTH]), 4),
        data=msgspec.json.encode(contents),
    )


def _terms(turns: Sequence[Turn], resolver: EntityResolver) -> tuple[tuple[str, str, int], ...]:
    speakers = {resolver.people[speaker_ref(turn)].id for turn in turns}
    counts: Counter[str] = Counter()
    names: dict[str, tuple[bool, str]] = {}
    for turn in turns:
        for mention in turn.notes.analysis.mentions:
            who = resolver.who(mention, speaker_ref(turn))
            if who.id not in speakers and mention.name and who.name.casefold() not in _VAGUE:
                counts[who.id] += 1
                names.setdefault(who.id, (who.kind != "concept", who.name))
    ranked = sorted(counts, key=lambda id_: (-counts[id_] - 0.5 * names[id_][0], -len(names[id_][1]), id_))
    return tuple((id_, names[id_][1], counts[id_]) for id_ in ranked[:TERMS])


def _highlight(said: ResolvedClaim, closeness: float, terms: tuple[tuple[str, str, int], ...]) -> Highlight:
    """News counts most: dated events, changes and the main facts of a life, above all on the episode's subject."""
    claim, about = said.claim, {who.id for who in said.about}
    weight = 1.0 + closeness + 0.3 * math.log1p(sum(count for id_, _, count in terms if id_ in about))
    in_passing = claim.predicate in ("has_relation", "has_pet")  # every "my sister Odile" gives one
    weight += 0.8 * ((claim.predicate in CORE and not in_passing) or claim.kind == "constraint" or claim.ends)
    weight += 0.4 * any(who.kind != "concept" for who in said.about) + 0.3 * (claim.status == "happened")
    weight += 0.08 * min(len(gist(claim.text)), 7)  # "read a book" tells less than which book
    at, when = said.at, ""
    if claim.layer == "event" and claim.start_at and claim.end_at:
        at, when = claim.start_at, span_name(claim.start_at, claim.end_at)
        weight += 0.7 if said.at is None or abs(said.at - at) < NEWS else 0.0
    return Highlight(said.text, at, when, round(weight * claim.confidence, 3), said.message, tuple(sorted(about)))


def _quotation(
    turns: Sequence[Turn], typical: list[float], resolver: EntityResolver, used: set[str]
) -> list[Highlight]:
    """Where little was extracted: what was first asked of an assistant, or the most typical thing a person said."""

    def merit(pair: tuple[Turn, float]) -> tuple[bool, float]:
        props, closeness = pair[0].node.props, pair[1]
        bonus = 0.6 * (props["role"] == "user" and pair[0] is turns[0])
        bonus += 0.2 * bool(_FIRST_PERSON.search(_opening(pair[0], QUOTE_WIDTH)))
        return props["role"] != "assistant", round((closeness + bonus) * min(len(props["text"]), 60), 2)

    turn, closeness = max(zip(turns, typical, strict=True), key=merit)
    if turn.id in used or (used and turn.node.props["role"] != "user"):
        return []
    words = _opening(turn, QUOTE_WIDTH)
    verb = "forwarded" if turn.notes.forwarded else "asked" if words.endswith("?") else "said"
    text = sentence(resolver.people[speaker_ref(turn)].name, f"{verb}: “{words}”")
    return [Highlight(text, turn.at, "", round(0.5 * closeness * min(len(words), 60) / 60, 3), turn.id, quoted=True)]


def _opening(turn: Turn, width: int) -> str:
    """The start of a message, past any greeting."""
    head = turn.node.props["text"][: width * 8]
    sentences = [part for span in sentence_spans(head) if (part := head[slice(*span)].strip())]
    start = next((at for at, part in enumerate(sentences) if len(part) >= 25), 0)
    text = ""
    for part in sentences[start:]:
        if text and len(text) + len(part) >= width:
            break
        text += " " + part
    return clipped(text, width)


def _title(
    turns: Sequence[Turn], conversation: Node, highlights: list[Highlight], terms: tuple[tuple[str, str, int], ...]
) -> str:
    # An assistant's chat is titled after its opening. A human chat's title only names its members.
    opens_ai_chat = turns[0].node.props["position"] == 0 and turns[0].node.props["role"] != "person"
    if opens_ai_chat and "title" in conversation.props:
        return clipped(conversation.props["title"], TITLE_WIDTH)
    recurring = [name for _, name, count in terms[:3] if count > 1]
    if highlights and (highlights[0].weight >= TITLE_WEIGHT or len(recurring) < 2):
        return clipped(highlights[0].text, TITLE_WIDTH)
    if len(recurring) > 1:
        return clipped(sentence(listed(recurring), "").strip(), TITLE_WIDTH)
    return _opening(next((turn for turn in turns if len(turn.node.props["text"]) >= 25), turns[0]), TITLE_WIDTH)
