"""One parsed message with all that the rules need to know about it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from hgmem.extract.lexicon import ENTITIES
from hgmem.extract.mentions import Mentions, relation_of
from hgmem.extract.prose import Prose
from hgmem.extract.tree import NOUNS, child, has_child, is_concrete, is_plural, lemma, word_at
from hgmem.records import Mention, Message
from hgmem.text import dates

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span, Token

_PROMINENCE = {
    "dobj": 0,
    "advmod": 0,
    "ccomp": 0,
    "attr": 0,
    "nsubj": 0,
    "ROOT": 0,
    "xcomp": 0,
    "conj": 1,
    "pobj": 1,
    "appos": 1,
}


class Reading:
    """A message's parse, dates and mentions, and the antecedents of its pronouns."""

    def __init__(
        self,
        message: Message,
        previous: Message | None,
        prose: Prose,
        doc: Doc,
        dictionary: frozenset[str],
        read_previous: Callable[[], Reading | None] = lambda: None,
    ) -> None:
        self.message, self.previous, self.prose, self.doc = message, previous, prose, doc
        self._read_previous = read_previous
        self.dates = self._find_dates("past")
        self.dated = {token.i for span, _ in self.dates + self.future_dates for token in span}
        self.mentions = Mentions(doc, self.written, self.dated, dictionary)

    @cached_property
    def future_dates(self) -> list[tuple[Span, dates.DateSpan]]:
        """The dates as they read in a plan, where "on Friday" is the coming one."""
        return self._find_dates("future")

    @cached_property
    def before(self) -> Reading | None:
        """The end of the message before, parsed only when a pronoun needs it."""
        return self._read_previous()

    @property
    def addressee(self) -> str:
        """Who "you" is, if that is a known person."""
        previous = self.previous
        if previous is None or previous.role == "assistant" or previous.speaker in (self.message.speaker, "user"):
            return ""
        return previous.speaker

    @property
    def among_people(self) -> bool:
        return self.message.role == "person" or bool(self.addressee)

    def _find_dates(self, prefer: Literal["past", "future"]) -> list[tuple[Span, dates.DateSpan]]:
        found = dates.find(self.prose.text, self.message.at, prefer=prefer)
        spans = ((self.doc.char_span(date.begin, date.stop, alignment_mode="expand"), date) for date in found)
        return [(span, date) for span, date in spans if span is not None and word_at(span[0], -1) not in ("as", "than")]

    def offsets(self, span: Span) -> tuple[int, int]:
        last = span[-2] if span[-1].is_space and len(span) > 1 else span[-1]
        return self.prose.original(span.start_char), self.prose.original(last.idx + len(last))

    def written(self, span: Span) -> str:
        start, stop = self.offsets(span)
        return self.message.text[start:stop].strip() or span.text

    def about(self, tokens: Iterable[Token]) -> tuple[Mention, ...]:
        found = (self.mentions.at.get(token.i) for token in tokens if token.doc is self.doc)
        return tuple(dict.fromkeys(mention for mention in found if mention))

    def person_before(self, pronoun: Token) -> Token | None:
        """Who "he" or "she" is, if the message has lately spoken of just one person or pet that fits."""
        found = self._people(self.doc[max(pronoun.i - 40, 0) : pronoun.i], pronoun)
        return next(iter(found.values())) if len(found) == 1 else None

    def person_in_previous(self, pronoun: Token) -> Mention | None:
        """Who a "he" or "she" that opens the message is, if the message before speaks of just one who fits."""
        opens = pronoun.i <= 12 and not any(t.pos_ in NOUNS and t.i not in self.dated for t in self.doc[: pronoun.i])
        if not opens or not self.before:
            return None
        found = self.before._people(self.before.doc[:], pronoun)
        if self.before.message.speaker != self.message.speaker:
            if any(mention.relation for mention in found):
                return None  # the other's "my sister" is not the speaker's, though their "your sister" is
            for token in self.before.doc:
                relation, kind = relation_of(token)
                if relation and has_child(token, "your") and not is_plural(token) and relation not in _unfit(pronoun):
                    found[Mention(f"my {token.text}", "", kind, relation)] = token
        return next(iter(found)) if len(found) == 1 else None

    def _people(self, span: Span, pronoun: Token) -> dict[Mention, Token]:
        found: dict[Mention, Token] = {}
        for token in span:
            mention = self.mentions.at.get(token.i)
            if not mention or mention.kind not in ("person", "pet") or mention.relation in _unfit(pronoun):
                continue
            if token.pos_ in NOUNS and not is_plural(token) and token.dep_ in _PROMINENCE:
                addressed = not mention.relation and token.dep_ in ("ROOT", "appos")
                if not addressed and not (mention.name and self.addressee.startswith(mention.name)):
                    found.setdefault(mention, token)
        return found

    def thing_before(self, pronoun: Token) -> tuple[Reading, Token] | None:
        """What "it" or "them" is: the most prominent fitting noun of the nearest sentence that has one."""
        plural = pronoun.lower_ in ("them", "they", "those", "these")
        stop, start = pronoun.i, pronoun.sent.start
        for _ in range(3):
            if found := self._prominent(self.doc[start:stop], plural):
                return self, found
            if start == 0:
                break
            stop, start = start, self.doc[start - 1].sent.start
        if any(map(is_concrete, self.doc[: pronoun.i])) or pronoun.i > 12 or not self.before:
            return None
        if self.among_people and not (self.previous and self.previous.text.rstrip().endswith("?")):
            return None  # most likely praise for what the other has just shown
        found = self.before._prominent(self.before.doc[:], plural)
        return (self.before, found) if found is not None and not child(found, "poss") else None

    def _prominent(self, span: Span, plural: bool) -> Token | None:
        fitting = []
        for token in span:
            mention = self.mentions.at.get(token.i)
            if (
                token.dep_ not in _PROMINENCE
                or token.i in self.dated
                or (mention and mention.kind == "person" and not plural)
            ):
                continue
            activity = token.tag_ == "VBG" and token.dep_ == "xcomp" and lemma(token) not in ("do", "be", "have")
            idiom = (
                token.dep_ == "pobj"
                and token.head.lower_ in ("in", "on", "at")
                and not token.n_lefts
                and token.tag_ == "NN"
            )
            contained = idiom or (token.dep_ != "pobj" and lemma(token) in ENTITIES.containers and child(token, "prep"))
            subject = child(token.head, "nsubj") if token.dep_ == "attr" and has_child(token, "a", "an") else None
            if subject is not None and is_concrete(subject):
                continue  # "cooking is a chore" is about cooking
            if (is_concrete(token) or activity) and is_plural(token) == plural and not contained:
                fitting.append(token)
        return min(fitting, key=lambda token: (_PROMINENCE[token.dep_], -token.i), default=None)


def _unfit(pronoun: Token) -> set[str]:
    return {"family", *(_FEMALE if pronoun.lower_ in ("he", "him", "his") else _MALE)}


_MALE = {"father", "brother", "son", "husband", "boyfriend", "grandfather", "grandson", "uncle", "nephew"}
_FEMALE = {"mother", "sister", "daughter", "wife", "girlfriend", "grandmother", "granddaughter", "aunt", "niece"}
