"""Episode nodes: a title, a digest, and what the summaries need to know."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import NamedTuple

import msgspec
import numpy as np

from hgmem.consolidate import highlights, log, quoting, titles
from hgmem.consolidate.draft import Draft, properties
from hgmem.consolidate.entity_resolution import EntityResolver
from hgmem.consolidate.highlights import Highlight
from hgmem.consolidate.phrasing import clipped, sentence
from hgmem.consolidate.references import speaker_ref
from hgmem.consolidate.resolved_claims import ResolvedClaim, statements_of
from hgmem.consolidate.segmentation import vectors_of
from hgmem.consolidate.turns import Order, Turn
from hgmem.graph import Link, Node

DIGEST_LENGTH, HIGHLIGHTS = 3, 8
TOPIC_KINDS = ("person", "pet", "project")
TITLE_WEIGHT = 1.2  # below it, a statement is an aside rather than what the episode was about


class Stretch(NamedTuple):
    """The makings of an episode."""

    turns: Sequence[Turn]
    previous: str
    """The episode before it."""


class Contents(msgspec.Struct, frozen=True, omit_defaults=True):
    """The private data of an Episode node."""

    members: tuple[str, ...]
    last: Order
    previous: str = ""
    month: str = ""
    """Such as `2025-03`, in local time. Empty if undated."""
    highlights: tuple[Highlight, ...] = ()
    """Weightiest first."""
    topics: dict[str, str] = {}
    """The name of each area, person, pet and project that its highlights are about."""
    retracted: tuple[str, ...] = ()
    """The members that state something that was never true."""
    expiring: bool = False
    """All its messages have an expiry, so it offers nothing to a summary, which would be hidden along with them."""

    @property
    def offered(self) -> tuple[Highlight, ...]:
        return () if self.expiring else self.highlights


contents_of = msgspec.json.Decoder(Contents).decode


def month_id(draft: Draft, month: str) -> str:
    return draft.id("Summary", "month", month)


def episode(draft: Draft, stretch: Stretch, resolver: EntityResolver, untrue: Collection[tuple[str, str]]) -> Node:
    """`untrue` holds (message, words) of the evidence of items that were retracted or corrected."""
    turns = stretch.turns
    conversation = draft.one(log.conversation_id(draft, turns[0].node.props["conversation"]))
    assert conversation is not None
    lasting = [turn for turn in turns if "expires_at" not in turn.node.props]
    digest = _Digest(lasting or turns, resolver, untrue)

    # An assistant's chat is titled after its opening. A human chat's title only names its members.
    if not stretch.previous and turns[0].node.props["role"] != "person" and "title" in conversation.props:
        title, sources = clipped(conversation.props["title"], titles.WIDTH), [turns[0].id]
    else:
        title, sources = digest.title()
    times = [turn.at for turn in turns if turn.at]
    month = f"{times[0].year:04}-{times[0].month:02}" if times else ""
    kept = sorted({*digest.claims, *digest.lines}, key=lambda one: (-one.weight, one.text, one.message))
    contents = Contents(
        members=tuple(turn.id for turn in turns),
        last=turns[-1].notes.order,
        previous=stretch.previous,
        month=month,
        highlights=tuple(kept),
        topics=digest.topics(kept) if lasting else {},
        retracted=tuple(sorted({turn.id for turn in turns} & {message for message, _ in untrue})),
        expiring=not lasting,
    )
    links = [Link("PART_OF", conversation.id), *([Link("SUMMARIZES", month_id(draft, month))] if month else [])]
    links += highlights.quotes([*sources, *(one.message for one in digest.lines)])
    props = properties(
        title=title,
        text=highlights.paragraph(digest.lines),
        start_at=min(times, default=None),
        end_at=max(times, default=None),
        area=digest.area or None,
    )
    return Node(
        draft.id("Episode", turns[0].id),
        "Episode",
        props,
        tuple(sorted(links)),
        group=conversation.id,
        shelf=month_id(draft, month) if month else "",
        rank=round(sum(one.weight / 4**at for at, one in enumerate(contents.offered)), 4),
        data=msgspec.json.encode(contents),
    )


class _Digest:
    """What a stretch of messages comes to."""

    def __init__(self, turns: Sequence[Turn], resolver: EntityResolver, untrue: Collection[tuple[str, str]]) -> None:
        self._resolver = resolver
        self._said: list[ResolvedClaim] = []
        offered, wrong = [], {message for message, _ in untrue}
        for turn in turns:
            speaker = resolver.who(None, speaker_ref(turn)).id
            for said in statements_of(turn, resolver):
                if said.trusted and ((said.message, said.quote) not in untrue or said.marks):
                    self._said.append(said)
                    offered += [highlights.of_claim(said, speaker)] if said.claim.predicate != "name" else []
        self.claims = highlights.choose(offered, HIGHLIGHTS)

        # A reply repeats what it was told, so it is no more to be quoted than the mistake.
        wrong |= {
            reply.id for turn, reply in itertools.pairwise(turns) if turn.id in wrong and _role(reply) == "assistant"
        }
        self._turns = [turn for turn in turns if turn.id not in wrong]
        self._place = {turn.id: at for at, turn in enumerate(turns)}
        vectors = vectors_of(turns)
        centre = vectors.mean(axis=0)
        closeness = (vectors @ centre / max(float(np.linalg.norm(centre)), 1e-9)).round(3).tolist()
        self._typical: dict[str, float] = dict(zip(self._place, closeness, strict=True))
        self._terms = titles.terms(self._turns, [self._typical[turn.id] for turn in self._turns], offered, resolver)
        self.area, self._clear = titles.area(self._turns, offered)

    @cached_property
    def lines(self) -> list[Highlight]:
        """What its text says, in order."""
        exchange = self._exchange()
        main = {term.entity for term in self._terms[: titles.TERMS]}
        asked = highlights.content_words(exchange[0].text) if exchange else frozenset()
        claims = [one for one in self.claims if not highlights.alike(asked, highlights.content_words(one.text))]
        claims.sort(key=lambda one: -(one.weight + 1.5 * self._typical[one.message] + bool(main & set(one.about))))
        chosen = claims[: DIGEST_LENGTH - bool(exchange)]
        if not exchange and (len(chosen) < 2 or (len(self._turns) > 2 and not self._on_subject(chosen))):
            chosen += self._quotation({one.message for one in chosen})
        return exchange + sorted(chosen, key=lambda one: self._place[one.message])

    def title(self) -> tuple[str, list[str]]:
        """With the messages that its words come from."""
        question = quoting.opening(self._turns[0].node.props["text"]) if self._asked and len(self._turns) == 2 else ""
        if question and len(question) <= titles.WIDTH:
            return question, [self._turns[0].id]
        title, sources = titles.of_terms(self._terms, self.area * self._clear)
        if title:
            return title, sources
        if self._asked:
            return quoting.opening(self._asked[0].node.props["text"], titles.WIDTH), [self._asked[0].id]
        best = max(self.lines, key=lambda one: one.weight, default=None)
        if best and not best.quoted and best.weight >= TITLE_WEIGHT:
            return clipped(best.text, titles.WIDTH), [best.message]
        if turn := self._most_typical():
            return quoting.opening(_text(turn), titles.WIDTH), [turn.id]
        return clipped(best.text, titles.WIDTH) if best else "Retracted", []

    def topics(self, kept: Sequence[Highlight]) -> dict[str, str]:
        named = {who.id: who for said in self._said for who in (said.subject, *said.about)}
        found = {one.area: titles.area_name(one.area) for one in kept if one.area}
        for who in (named[id_] for one in kept for id_ in one.about if id_ in named):
            if who.kind in TOPIC_KINDS and not who.owner:
                found[who.id] = titles.capitalised(who.name)
        return dict(sorted(found.items()))

    @cached_property
    def _asked(self) -> tuple[Turn, Turn] | None:
        """The request that is most typical of a chat with an assistant, and the reply. The first is preferred."""
        pairs = [
            (turn, reply)
            for turn, reply in itertools.pairwise(self._turns)
            if _role(turn) in ("user", "person") and _role(reply) == "assistant"
        ]
        return max(
            pairs,
            key=lambda pair: self._fitness(pair[0]) + 0.15 * (pair is pairs[0]) + 0.2 * quoting.asks(_text(pair[0])),
            default=None,
        )

    def _exchange(self) -> list[Highlight]:
        if not self._asked:
            return []
        turn, reply = self._asked
        words, answer = quoting.request(_text(turn)), _text(reply)
        steps = quoting.steps(answer)
        advice = f"advised: “{'; '.join(steps)}.”" if steps else f"replied: “{quoting.opening(answer)}”"
        name = self._name(reply)
        name = "the assistant" if name.casefold() == "assistant" else name
        return [
            self._quoted(turn, words, 1.0),
            Highlight(sentence(name, advice), reply.at, "", 0.1, reply.id, quoted=True),
        ]

    def _on_subject(self, chosen: Sequence[Highlight]) -> bool:
        return not self._terms or any(one.message in self._terms[0].messages for one in chosen)

    def _quotation(self, used: set[str]) -> list[Highlight]:
        """Where little was extracted, the most typical thing that somebody said."""
        turn = self._most_typical()
        if turn is None or turn.id in used:
            return []
        return [self._quoted(turn, quoting.opening(_text(turn)), 0.4)]

    def _quoted(self, turn: Turn, words: str, weight: float) -> Highlight:
        verb = "forwarded" if turn.notes.forwarded else "asked" if quoting.asks(words) else "said"
        text, weight = sentence(self._name(turn), f"{verb}: “{words}”"), round(weight * min(len(words), 60) / 60, 3)
        return Highlight(text, turn.at, "", weight, turn.id, area=turn.notes.analysis.area, quoted=True)

    def _most_typical(self) -> Turn | None:
        return max(self._turns, key=lambda turn: (_role(turn) != "assistant", self._fitness(turn)), default=None)

    def _fitness(self, turn: Turn) -> float:
        """To stand for the episode."""
        named = sum(turn.id in term.messages for term in self._terms[: titles.TERMS])
        return (self._typical[turn.id] + 0.1 * named) * min(len(_text(turn)), 60) / 60

    def _name(self, turn: Turn) -> str:
        return self._resolver.who(None, speaker_ref(turn)).name


def _text(turn: Turn) -> str:
    return str(turn.node.props["text"])


def _role(turn: Turn) -> str:
    return str(turn.node.props["role"])
