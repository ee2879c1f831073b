"""The default extractor: decide what to parse, parse it once, and run the rules."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from hgmem.extract import answers
from hgmem.extract.clauses import clauses
from hgmem.extract.events import events
from hgmem.extract.facts import facts
from hgmem.extract.general import general
from hgmem.extract.instructions import instructions
from hgmem.extract.model import Parser, load, locate
from hgmem.extract.preferences import preferences
from hgmem.extract.prose import Prose, is_role_play, own_words, sets_persona
from hgmem.extract.reading import Reading
from hgmem.extract.relations import relations, roles
from hgmem.extract.remarks import dated_remarks
from hgmem.extract.word_order import by_word_order
from hgmem.records import Analysis, Claim, Message

Turn = tuple[Message, Message | None]

_BATCH = 256


class SpacyExtractor:
    """Rules over spaCy's dependency parse. Cheap to make and to pickle: the pipeline loads on first use."""

    def __init__(self, model: str | None = None) -> None:
        """`model` is an English pipeline's name or folder. The default is HGMEM_SPACY_MODEL, else en_core_web_sm."""
        self.model = model

    def prepare(self) -> None:
        """Fetch the pipeline if it is not on disk, without loading it."""
        locate(self.model)

    def extract(self, turns: Sequence[Turn]) -> Iterable[Analysis]:
        """One analysis for each (message, the message before it)."""
        analyses = [Analysis()] * len(turns)
        own = [index for index, turn in enumerate(turns) if _speaks_for_itself(*turn)]
        for start in range(0, len(own), _BATCH):
            parser, indices = load(locate(self.model)), own[start : start + _BATCH]
            with parser.batch():
                for index, analysis in zip(indices, _analyse(parser, [turns[i] for i in indices]), strict=True):
                    analyses[index] = analysis
        return analyses


def _speaks_for_itself(message: Message, previous: Message | None) -> bool:
    if message.role not in ("user", "person") or message.forwarded or is_role_play(message.text):
        return False
    to_assistant = message.role == "user" and (previous is None or previous.role == "assistant")
    if to_assistant and sets_persona(message.text):
        return False
    return previous is None or previous.role != "assistant" or not is_role_play(previous.text)


def _analyse(parser: Parser, turns: list[Turn]) -> list[Analysis]:
    statements = [answers.spelt_out(*turn) for turn in turns]
    texts = [own_words(said or turn[0].text, parser.dictionary) for said, turn in zip(statements, turns, strict=True)]
    docs = iter(parser.parse(prose.text for prose in texts if prose.text))
    analyses = []
    for (message, previous), statement, prose in zip(turns, statements, texts, strict=True):
        if not prose.text:
            analyses.append(Analysis())
            continue
        read, doc = replace(message, text=statement) if statement else message, next(docs)
        try:
            reading = Reading(read, previous, prose, doc, parser.dictionary, partial(_ending, parser, previous))
            analysis = Analysis(reading.mentions.all(), _claims(reading))
        except (IndexError, RecursionError, StopIteration) as error:  # one freak parse must not stop a whole ingest
            logging.getLogger("hgmem").warning("Nothing extracted from message %r: %r", message.id, error)
            analysis = Analysis()
        analyses.append(_as_answer(analysis, message) if statement else analysis)
    return analyses


def _ending(parser: Parser, message: Message | None) -> Reading | None:
    """The part of a message that a pronoun in the reply may point to: its closing question, or all of a short one."""
    if message is None:
        return None
    short = len(message.text) <= (80 if message.role == "assistant" else 160)
    text = answers.closing_question(message) or (message.text if short else "")
    prose: Prose = own_words(text, parser.dictionary)
    if not prose.text:
        return None
    return Reading(replace(message, text=text), None, prose, parser.parse([prose.text])[0], parser.dictionary)


def _claims(reading: Reading) -> tuple[Claim, ...]:
    named = list(relations(reading))
    found = [*named, *roles(reading), *instructions(reading)]
    for clause in clauses(reading):
        tastes, stated = preferences(clause), facts(clause)
        happened = [event for event in events(clause) if not tastes or (event.start_at and event.status == "happened")]
        told = any(event.confidence > 0.5 for event in happened)
        rest = general(clause) if not (tastes or stated) else []
        found += [*tastes, *stated, *happened, *(claim for claim in rest if claim.ends or not told)]
    loose = list(by_word_order(reading, found))
    found = [claim for claim in found if not any(_only_restates(claim, taste) for taste in loose)] + loose
    found += list(dated_remarks(reading, found))
    # "has a dog called Rex" says all that "has a dog named Rex" does.
    found = [
        c for c in found if c in named or not any(c.predicate == n.predicate and n.about[0] in c.about for n in named)
    ]
    # "My dog Rex died" does not also say that they have him.
    parted = {(c.slot.partition(":")[0], c.value) for c in found if c.ends and c.subject is None}
    found = [c for c in found if c not in named or (c.slot.partition(":")[0], c.value) not in parted]
    return tuple({(claim.layer, claim.subject, claim.text): claim for claim in found}.values())


def _only_restates(claim: Claim, taste: Claim) -> bool:
    """Whether a general fact or an undated event is a turn of phrase taken literally: "went off coffee"."""
    bare_event = claim.layer == "event" and not claim.start_at and claim.text.count(" ") <= taste.text.count(" ") + 1
    general = claim.predicate in ("other", "habit", "activity") or bare_event
    return (
        general
        and claim.span == taste.span
        and taste.value in claim.text
        and taste.confidence >= claim.confidence - 0.1
    )


def _as_answer(analysis: Analysis, message: Message) -> Analysis:
    """Tie what was found in a spelt-out answer back to the reply itself."""
    reply, mentions = message.text.casefold(), []
    for mention in analysis.mentions:
        if (start := reply.find(mention.text.casefold())) >= 0:
            mentions.append(replace(mention, text=message.text[start : start + len(mention.text)]))
    as_written = {mention.name: mention for mention in mentions}
    claims = [
        replace(
            claim,
            about=tuple(as_written.get(mention.name, mention) for mention in claim.about),
            span=(0, len(message.text)),
            from_previous=True,
            confidence=round(claim.confidence - 0.05, 2),
        )
        for claim in analysis.claims
    ]
    return Analysis(tuple(mentions), tuple(claims))
