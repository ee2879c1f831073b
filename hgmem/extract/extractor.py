"""The default extractor: a trained tagger decides what a message says, and grammar words it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from hgmem.extract import anaphora, parser, syntax, ties, timing, wording
from hgmem.extract.claims import ClaimBuilder
from hgmem.extract.clauses import ClauseView, Passage
from hgmem.extract.inference import implied
from hgmem.extract.mentions import Referent, referents, salient
from hgmem.extract.patterns import Patterns
from hgmem.extract.prose import acting, own_words
from hgmem.extract.tags import KEPT, NOT_OWN, Mark, Tags
from hgmem.models.fetching import spacy_pipeline
from hgmem.ontology import DEFAULT, Ontology
from hgmem.records import Analysis, Claim, Mention, Message
from hgmem.text.sentences import sentences

Turn = tuple[Message, Message | None]

LONGEST_READ = 200_000  # characters
_PREVIOUS_READ = 600
_TOGETHER = 32  # messages
_PUBLIC = ("place", "org", "work", "product", "thing")  # kinds that are real even in a daydream


class _Tagged(NamedTuple):
    message: Message
    previous: Message | None
    text: str
    """The speaker's own words."""
    before: str
    tags: Tags


class SpacyExtractor:
    """Cheap to make and to pickle: its models load on first use."""

    name = "hgmem/2"

    def __init__(self, model: str | None = None, ontology: Ontology | None = None) -> None:
        """`model` is an English pipeline's name or folder. The default is HGMEM_SPACY_MODEL, else en_core_web_sm."""
        self.model, self.ontology = model, ontology or DEFAULT

    def prepare(self) -> None:
        """Fetch the pipeline if it is not on disk, without loading it."""
        spacy_pipeline(self.model)

    def extract(self, turns: Sequence[Turn]) -> Iterable[Analysis]:
        """One analysis for each (message, the message before it)."""
        grammar, analyses = parser.load(spacy_pipeline(self.model)), []
        for first in range(0, len(turns), _TOGETHER):
            tagged = [_tagged(*turn) for turn in turns[first : first + _TOGETHER]]
            with grammar.batch():
                grammar.prepare(words for one in tagged for words in syntax.needed(one.tags, one.text, KEPT))
                for one in tagged:
                    analysis = self._patterns.apply(one.text, self._analyse(self._passage(one, grammar)))
                    claims = tuple(_in_sentence(claim, one.text) for claim in analysis.claims)
                    analyses.append(replace(analysis, claims=claims))
        return analyses

    @cached_property
    def _patterns(self) -> Patterns:
        return Patterns(self.ontology)

    def _passage(self, tagged: _Tagged, grammar: parser.Parser) -> Passage:
        message, previous, text, before, tags = tagged
        clauses, marks = syntax.fitted(tags, text, grammar, KEPT)
        marks = salient(Tags(clauses, marks), text)
        found, found_before, antecedents = referents(text, marks, self.ontology), dict[Mark, Referent](), {}
        if previous and any(mark.borrowed for mark in marks):
            earlier = _tag(before).marks
            if (previous.speaker, previous.role) != (message.speaker, message.role):
                before = anaphora.from_the_other_side(before)
            found_before = referents(before, earlier, self.ontology)
        for mark in marks:
            if meant := anaphora.antecedent(
                mark, text[mark.start : mark.end], *((before, found_before) if mark.borrowed else (text, found))
            ):
                antecedents[mark], found[mark] = meant
        question = before[slice(*sentences(before.rstrip())[-1])] if before.rstrip().endswith("?") else ""
        dates, voices = timing.find(text, message.at), _voices(message, previous)
        return Passage(
            message, text, question, clauses, marks, found, antecedents, dates, voices, self.ontology, grammar
        )

    def _analyse(self, passage: Passage) -> Analysis:
        claims, view = list[Claim](), None
        for clause in passage.clauses:
            if clause.confidence >= KEPT:
                view = ClauseView(passage, clause, view)
                claims += ClaimBuilder(view).claims()
        found = [referent for mark, referent in passage.referents.items() if mark.kind != "pronoun"]
        claims += [*ties.in_passing(found, claims, self.ontology), *implied(passage, claims)]
        distinct = {(claim.layer, claim.subject, claim.text, claim.value): claim for claim in claims}.values()
        areas = Counter(clause.area for clause in passage.clauses)
        return Analysis(
            _mentions(found, claims),
            tuple(distinct),
            area=max(areas, key=areas.__getitem__, default=""),
        )


def _tagged(message: Message, previous: Message | None) -> _Tagged:
    own = message.role in ("user", "person") and not message.forwarded and not (previous and acting(previous.text))
    text = own_words(message.text[:LONGEST_READ]) if own else ""
    before = own_words(previous.text[-_PREVIOUS_READ:]) if previous and text else ""
    return _Tagged(message, previous, text, before, _own(_tag(text, before), text) if text.strip() else Tags([], []))


def _tag(text: str, before: str = "") -> Tags:
    from hgmem.extract import tagger  # with NumPy and onnxruntime, which importing hgmem should not wait for

    return tagger.load().tag(text, before)


def _mentions(found: list[Referent], claims: list[Claim]) -> tuple[Mention, ...]:
    """A claim may know a mention better, as the pet of "I have a parrot"."""
    known = {claim.object.span: claim.object for claim in claims if claim.object and claim.object.span[1]}
    mentions = [one.mention for one in found if one.identified]
    known |= {one.span: one for one in mentions if not any(start <= one.span[0] < end for start, end in known)}
    return tuple(known[span] for span in sorted(known))


def _own(tags: Tags, text: str) -> Tags:
    """Without what is only imagined, and without all that follows the start of somebody else's words."""
    stop = next((clause.start for clause in tags.clauses if clause.stance == "other"), len(text))
    unreal = [clause for clause in tags.clauses if clause.stance in NOT_OWN]
    imagined = {mark for mark in tags.marks for one in unreal if one.start <= mark.start < one.end}
    marks = [mark for mark in tags.marks if mark.start < stop and (mark.kind in _PUBLIC or mark not in imagined)]
    return Tags([clause for clause in tags.clauses if clause.start < stop and clause not in unreal], marks)


def _voices(message: Message, previous: Message | None) -> wording.Voices:
    if message.role == "user":  # whose name, if they have one, only the whole memory knows
        alone = previous is None or previous.role != "user" or previous.speaker == message.speaker
        return wording.Voices("the user", "the assistant" if alone else "")
    return wording.Voices(message.speaker, previous.speaker if previous and previous.speaker != message.speaker else "")


def _in_sentence(claim: Claim, text: str) -> Claim:
    """With its span widened to the whole sentence, which is what is shown as its evidence."""
    start, end = claim.span
    offset = max(start - 200, 0)
    near = [(offset + a, offset + b) for a, b in sentences(text[offset : end + 200])]
    first, last = (next(span for span in near if span[1] > at) for at in (start, end - 1))
    start = first[0] if first[0] > offset or not offset else start
    end = last[1] if last[1] < end + 200 else end
    return replace(
        claim,
        span=(start + len(text[start:end]) - len(text[start:end].lstrip()), start + len(text[start:end].rstrip())),
    )
