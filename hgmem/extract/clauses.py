"""One tagged clause in its message: its marks, its subject and its words."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import cached_property

from hgmem.extract import ties, timing
from hgmem.extract.mentions import NAMES, TIES, Referent, joined
from hgmem.extract.parser import Parser
from hgmem.extract.tags import TASTES, Clause, Mark
from hgmem.extract.tidying import kept, tidied
from hgmem.extract.wording import Sentence, Voices
from hgmem.ontology import Ontology
from hgmem.records import Mention, Message
from hgmem.text.dates import DateSpan
from hgmem.text.sentences import sentences

Edit = tuple[int, int, str]

_NAMED = ("work", "product", "org", "place", *NAMES)
_OF_PEOPLE = ("lives_in", "comes_from", "works_at", "occupation", "age", "name", "does")
_WITH_SPEAKER = re.compile(r"\b(?:and (?:i|me)|me and|me|us)\b", re.I)
_APPOSED = re.compile(r"(?:,| \() ?(?:\d+, )?(?:who is |who's )?(?:(?:an?|the|my|our) (?:[\w-]+ ){0,3})?", re.I)
_GOES_ON = re.compile(r",? (?:and|but) |, ")
_FIRST_PERSON = re.compile(r"\b(?:i|im|ive|we|my|our|me|us|mine)\b", re.I)
_PLAYS = re.compile(r"\bplay(?:s|ed|ing)?\b", re.I)
_SOMEBODY = re.compile(r"s?he\b", re.I)
_WHO = re.compile(r",? who\b", re.I)
_CONTRACTED = re.compile(r"'?(s|re|ll|ve)\b( (?:been|got|had)\b)?")
_CONTRACTIONS = {"s": "is", "re": "are", "ll": "will", "ve": "have"}


@dataclass(frozen=True)
class Passage:
    """A message with all that was found in it before any claim is made."""

    message: Message
    text: str
    question: str
    """The last question of the message before, if it ends with one."""
    clauses: list[Clause]
    marks: list[Mark]
    referents: dict[Mark, Referent]
    """Pronouns are among these, where their antecedent is an entity."""
    antecedents: dict[Mark, str]
    dates: list[timing.When]
    voices: Voices
    ontology: Ontology
    parser: Parser

    @cached_property
    def sentences(self) -> list[tuple[int, int]]:
        return sentences(self.text)


class ClauseView:
    def __init__(self, passage: Passage, clause: Clause, before: ClauseView | None) -> None:
        self.passage, self.clause, self.text = passage, clause, passage.text
        self.marks = [mark for mark in passage.marks if clause.start <= mark.start < clause.end]
        # In "My son is ten and plays chess", the second clause goes on from the first.
        self._before = before if before and _GOES_ON.fullmatch(self.text, before.clause.end, clause.start) else None

    @cached_property
    def objects(self) -> list[Mark]:
        """In "The office is in Basel" nobody is said to live anywhere."""
        predicates = self.passage.ontology.predicates
        marks = [mark for mark in self.marks if mark.role in predicates and not self._addresses(mark)]
        if self.clause.layer in TASTES:
            return marks
        impersonal = self.clause.subject_at is not None and not (self.personal or self.with_role("subj"))
        if (
            impersonal
            and self._subject_mark not in marks
            and not (self._subject_mark and self._subject_mark.kind in NAMES)
        ):
            marks = [mark for mark in marks if mark.role not in _OF_PEOPLE]
        return [mark for mark in marks if mark.sureness >= 0.5]

    def _addresses(self, mark: Mark) -> bool:
        """Whether it is the listener's name, tacked on at the end: "I study law Ida"."""
        listener, before = self.passage.voices.listener.casefold().split()[:1], self.text[: mark.start]
        apart = before.endswith(", ") or any(
            other.end + 1 == mark.start for other in self.marks if other.kind == "thing"
        )
        return apart and mark.end == self.clause.end and [self.words(mark).casefold()] == listener

    @cached_property
    def personal(self) -> bool:
        return bool(_FIRST_PERSON.search(self.text, self.clause.start, self.clause.end))

    @property
    def _with_speaker(self) -> bool:
        return bool(_WITH_SPEAKER.search(self.text, self.clause.start, self.clause.end))

    @cached_property
    def _subject_mark(self) -> Mark | None:
        at = self.clause.subject_at
        return next((mark for mark in self.passage.marks if at is not None and mark.start <= at < mark.end), None)

    def with_role(self, role: str) -> Mark | None:
        marks = [mark for mark in self.marks if mark.role == role]
        return max(marks, key=lambda mark: (mark.sign != "-", mark.sureness), default=None)

    def words(self, mark: Mark | None) -> str:
        return self.passage.antecedents.get(mark, " ".join(self.text[mark.start : mark.end].split())) if mark else ""

    def reaches_out(self, mark: Mark) -> bool:
        """Whether it is a pronoun for something outside the clause."""
        return mark.refers is not None and (mark.borrowed or mark.refers[0] < self.clause.start)

    def after(self, pattern: str, mark: Mark) -> re.Match[str] | None:
        """Whether the mark comes straight after these words."""
        return re.compile(rf"\b(?:{pattern}) $", re.I).search(self.text, max(mark.start - 40, 0), mark.start)

    def played(self, mark: Mark) -> bool:
        return bool(_PLAYS.search(self.text, self.clause.start, mark.start))

    @property
    def self_contained(self) -> bool:
        """It is known whom it is about, and what each pronoun that it needs stands for."""
        if self.subject and self.subject.tie and not self.subject.identified:
            return False  # a friend's brother, or the listener's
        at = self.clause.subject_at
        if at is not None and self.subject is None and not self.personal and _SOMEBODY.match(self.text, at):
            return False
        return all(mark in self.passage.antecedents for mark in self.marks if mark.kind == "pronoun")

    @property
    def bare(self) -> bool:
        """It is nothing but its objects, as the answer to a question may be."""
        edges = [self.clause.start, *(at for mark in self.objects for at in (mark.start, mark.end)), self.clause.end]
        rest = " ".join(self.text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
        return bool(self.objects) and not re.sub(r"\b(?:and|or|an?|the|in|at|no|not)\b|\W", "", rest, flags=re.I)

    @property
    def borrows(self) -> bool:
        """It rests on the message before."""
        answers = self.bare and bool(self.passage.question)
        return answers or any(mark.borrowed for mark in self.marks) or bool(self._before and self._before.borrows)

    @property
    def lacks_subject(self) -> bool:
        """It is about somebody else, whom only the clause before names."""
        named_here = self.with_role("subj") or self._subject_mark in self.marks
        return self.subject is not None and not named_here

    @cached_property
    def subject(self) -> Referent | None:
        """None is the speaker."""
        found, start = self.passage.referents, self.clause.start
        # In "My sister is called Ida" or "Ida is my sister", the tie is the speaker's.
        others = [found.get(other) for other in self.objects if other.role != "name"]
        if mark := self.with_role("subj"):
            tied = (found.get(other) for other in self.objects if other.role in TIES.values())
            own_tie = any(one and one.mention.relation for one in tied)  # "my parents, Ida and Max"
            return None if own_tie or found.get(mark) in others else found.get(mark)
        of_a_tie = any(one.role in (*TIES.values(), "right") for one in self.marks)
        if (mark := self._subject_mark) and mark.kind in (*NAMES, *TIES) and not (self._with_speaker or of_a_tie):
            return None if found.get(mark) in others else found.get(mark)
        has_own = _FIRST_PERSON.search(self.text, start, start + 12) or any(
            mark.start < start + 5 and mark.kind != "thing" for mark in self.marks
        )
        return self._before.subject if self._before and not has_own else None

    def holder(self, mark: Mark) -> Mention | None:
        """In "Ida, my boss, is a vet", the tie is the speaker's and the job is Ida's."""
        for name in self.marks if mark.role in ("occupation", "age") else ():
            if name.kind == "person" and name.role != "name" and _APPOSED.fullmatch(self.text, name.end, mark.start):
                return self.passage.referents[name].mention
        found = self.passage.referents
        for name in self.marks if mark.role not in TIES.values() else ():
            relative = name.kind == "person" and name in found and _WHO.match(self.text, name.end, mark.start)
            if relative and not _FIRST_PERSON.search(self.text, name.end, mark.start):
                return found[name].mention
        subject = found.get(self._subject_mark) if self._subject_mark and mark.role not in TIES.values() else None
        tie = next(
            (one for one in self.objects if one.role in TIES.values() and subject and found.get(one) == subject), None
        )
        referent = self.referent(tie) if tie else None
        return referent.mention if referent and referent.identified else None

    def referent(self, mark: Mark) -> Referent | None:
        """Where a clause states a tie, its one role word and its name are the same being."""
        found = self.passage.referents
        referent = found.get(mark)
        if referent is None or mark.role not in TIES.values():
            return referent
        words = {found[other] for other in self.marks if other.kind in TIES and other.role != "subj"} - {self.subject}
        if mark.kind in NAMES and not referent.role and len(words) == 1:
            referent = joined(self.text, words.pop(), referent)
        own = self.subject is None and not self.text[self.clause.start :].lower().startswith(("you", "ur "))
        relation = (referent.role or ties.general_role(mark.role)) if own else ""
        kind = "pet" if mark.role == "has_pet" else "person"
        return replace(referent, mention=replace(referent.mention, relation=relation, kind=kind))

    @cached_property
    def date(self) -> DateSpan | None:
        passage, clause = self.passage, self.clause
        if (when := timing.date_of(clause, passage.clauses, passage.dates, self.text, passage.sentences)) is None:
            return None
        happened = clause.layer == "event"
        past_tense = happened and when.past != when.future and self.parsed(self.source()).past_tense
        return timing.settle(when, self.text, passage.message.at, ahead=not happened, past_tense=past_tense)

    def parsed(self, words: str) -> Sentence:
        past = self.clause.layer in ("event", "decision") or self.clause.stance == "past"
        return Sentence(words, self.passage.parser, self.passage.voices, past=past)

    def source(self, *edits: Edit) -> str:
        """The clause's words, with pronouns spelt out and names protected."""
        clause, ordered = self.clause, sorted([*edits, *map(self._spelt_out, self.marks)], key=lambda e: (e[0], -e[1]))
        if not clause.moved:
            return tidied(self._edited(clause.start, clause.end, ordered))
        noun_start, noun_end, rest, gap = clause.moved
        noun = re.sub(
            r"^(?:The|An?|My|Our|This|That)\b", lambda m: m[0].lower(), self._edited(noun_start, noun_end, ordered)
        )
        return tidied(f"{self._edited(rest, gap, ordered)} {noun} {self._edited(gap, clause.end, ordered)}")

    def _edited(self, at: int, stop: int, edits: list[Edit]) -> str:
        pieces = []
        for start, end, words in edits:
            if at <= start and end <= stop:
                pieces += [self.text[at:start], words]
                at = end
        return "".join([*pieces, self.text[at:stop]])

    def _spelt_out(self, mark: Mark) -> Edit:
        words = self.text[mark.start : mark.end]
        if self._addresses(mark):
            return mark.start, mark.end, ""
        if mark.kind != "pronoun" or not self.reaches_out(mark):
            return mark.start, mark.end, kept(words) if mark.kind in _NAMED else words
        name, word = self.passage.antecedents[mark], words.lower()
        if word in ("his", "its", "their") or (word == "her" and mark.role == "subj"):
            name += "'s"
        elif word == "there":
            going = self.after(r"go|goes|going|went|gone|been|mov\w+|travel\w*|get|back", mark)
            referent = self.passage.referents.get(mark)
            name = ("to " if going else "in " if referent and referent.mention.kind == "place" else "at ") + name
        if ending := _CONTRACTED.match(self.text, mark.end):
            verb = "has" if ending[1] == "s" and ending[2] else _CONTRACTIONS[ending[1]]
            return mark.start, ending.end(1), f"{name} {verb}"
        return mark.start, mark.end, name
