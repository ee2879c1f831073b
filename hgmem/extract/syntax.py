"""Fits the tagger's clauses and marks to the parse of their sentence, so that none ends in mid-phrase."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, pairwise
from typing import TYPE_CHECKING

from hgmem.extract import roles
from hgmem.extract.mentions import NAMES, TIES
from hgmem.extract.parser import Parser
from hgmem.extract.tags import TASTES, Clause, Mark, Tags
from hgmem.extract.tidying import is_noise, tidied
from hgmem.extract.weighing import ARGUMENTS, FINITE, SUBJECTS, weighed
from hgmem.text.sentences import sentences

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span, Token

_MARGIN = 160  # characters of a run-on sentence that are parsed on each side of a clause
_LONGEST = 24  # words
_CLEAR = 0.9  # the clarity at which the tagger outweighs the parser on what is a noun
_DETAILS = ("relcl", "acl", "appos", "advcl", "npadvmod", "prep")
_MODIFIERS = ("compound", "amod", "nmod", "nummod", "poss", "det", "punct")
_FUNCTION_WORDS = ("DET", "ADP", "CCONJ", "SCONJ", "PRON", "PART", "AUX", "PUNCT", "SPACE")
_NOUNS = ("NOUN", "PROPN", "NUM")
_COMMON = ("thing", "-")


def needed(tags: Tags, text: str, least: float) -> Iterator[str]:
    """What `fitted` will parse, and what wording its clauses most likely will."""
    cuts = sentences(text)
    for clause in tags.clauses:
        if clause.confidence >= least:
            yield text[slice(*_surroundings(clause, cuts))].replace("\n", " ")
            yield tidied(text[clause.start : clause.end])


def fitted(tags: Tags, text: str, parser: Parser, least: float) -> Tags:
    """Only clauses with at least that confidence are parsed, and only the marks in them are changed."""
    kept = [clause for clause in tags.clauses if clause.confidence >= least]
    clauses, marks, cuts = [clause for clause in tags.clauses if clause not in kept], tags.marks, sentences(text)
    starts = {clause: after.start for clause, after in pairwise(kept)}
    floor = 0
    for (start, end), group in groupby(kept, key=lambda clause: _surroundings(clause, cuts)):
        parse = _Parse(parser.parse(text[start:end].replace("\n", " ")), start)
        for clause in group:
            whole = parse.completed(parse.main_part(clause, marks), floor, starts.get(clause, end))
            inside = [mark for mark in marks if whole.start <= mark.start < whole.end]
            marks = sorted({*marks} - {*inside} | {*parse.whole_marks(inside, whole)}, key=lambda mark: mark.start)
            clauses.append(weighed(whole, parse.span(whole.start, whole.end), inside))
            floor = whole.end
    return Tags(sorted(clauses, key=lambda clause: clause.start), marks)


def _surroundings(clause: Clause, cuts: list[tuple[int, int]]) -> tuple[int, int]:
    start = next(start for start, end in cuts if end > clause.start)
    end = next(end for _, end in cuts if end >= clause.end)
    return (
        (start, end)
        if end - start <= 3 * _MARGIN
        else (max(start, clause.start - _MARGIN), min(end, clause.end + _MARGIN))
    )


def _broken_off(span: Span) -> bool:
    """As speech often is: "I like the", "A book that I love"."""
    last, root = span[-1], span.root
    stranded = last.pos_ == "ADP" and any(token.dep_ in ("relcl", "ccomp", "csubj") for token in span)
    if last.tag_ in ("DT", "CC", "IN") and not stranded and all(token.is_punct for token in span.doc[span.end :]):
        return last.lower_ not in ("that", "this", "those", "these", "both", "all", "though")
    verbless = root.dep_ == "ROOT" and root.pos_ == "NOUN"
    return verbless and (span[0].lower_ == "my" or any(child.dep_ == "relcl" for child in root.rights))


def _withheld(span: Span) -> bool:
    """A taste under a negation that does not simply reverse it: "I'm not sure I like it", "I don't hate it"."""

    def negated(token: Token) -> bool:
        return any(child.dep_ == "neg" for child in token.children)

    for token in span:
        embedded = token.dep_ == "ccomp" and token.head.i < token.i and any(t.lower_ == "i" for t in token.lefts)
        if embedded and (negated(token.head) or (token.head.dep_ == "acomp" and negated(token.head.head))):
            return True
    return span.root.lower_ in ("hate", "dislike", "mind") and negated(span.root)


def _describes(token: Token, last: Token) -> bool:
    """Whether a phrase that follows a clause is a detail of it, and not the next remark of a run-on sentence."""
    opener = token.left_edge
    if opener.lower_ in ("so", "its") or any(one.lower_ in ("you", "?") for one in token.subtree):
        return False
    if opener.tag_ in ("WDT", "WP", "WRB", "IN") or token.pos_ not in ("VERB", "AUX"):
        return True
    own_subject = any(child.dep_ in SUBJECTS for child in token.lefts)
    complete = any(child.dep_ in ("dobj", "attr", "acomp") for child in token.rights) or opener.lower_ == "it"
    return opener.i == last.i + 1 and not (own_subject and complete)


def _opens_remark(token: Token) -> bool:
    """Whether another sentence runs on here: "... so I left", "..., it was fun", "... teams I am a fan"."""
    subject = token.nbor() if token.lower_ in ("so", ",") and token.i + 1 < len(token.doc) else token
    if subject.tag_ != "PRP" or subject.dep_ not in SUBJECTS:
        return False
    copula = subject.head.pos_ == "AUX" and any(child.dep_ in ("attr", "acomp") for child in subject.head.rights)
    return subject is not token or (copula and token.nbor(-1).pos_ in _NOUNS)


class _Parse:
    def __init__(self, doc: Doc, offset: int) -> None:
        self._doc, self._offset = doc, offset

    def span(self, start: int, end: int) -> Span | None:
        return self._doc.char_span(start - self._offset, end - self._offset, alignment_mode="expand")

    def _start(self, token: Token) -> int:
        return self._offset + token.idx

    def _end(self, token: Token) -> int:
        return self._start(token) + len(token)

    def main_part(self, clause: Clause, marks: list[Mark]) -> Clause:
        """Of two sentences that run on as one clause, the one that has all its roles."""
        span = self.span(clause.start, clause.end)
        if not span or span[0].pos_ == "SCONJ" or clause.layer in ("decision", "instruction"):
            return clause
        places = [mark.start for mark in marks if mark.role and clause.start <= mark.start < clause.end]
        for token in span[3:-2]:
            if _opens_remark(token) and any(one.tag_ in FINITE for one in self._doc[span.start : token.i]):
                if places and min(places) > self._start(token):
                    return replace(clause, start=self._start(token if token.tag_ == "PRP" else token.nbor()))
                if places and max(places) < self._start(token):
                    return replace(clause, end=self._end(token.nbor(-1)))
        return clause

    def completed(self, clause: Clause, floor: int, ceiling: int) -> Clause:
        """With the arguments of its words, and the noun of which it is a relative clause, as far as there is room."""
        if not (span := self.span(clause.start, clause.end)):
            return clause
        while (
            len(span) > 2
            and span[0].pos_ in ("INTJ", "CCONJ", "PUNCT")
            and span[0].tag_ != "``"
            and not span[0].is_title
        ):
            span = span[1:]
        last = span[-1]
        while (further := self._needed_after(span[0], last)) is not None:
            if (
                self._end(further) > ceiling
                or sum(not t.is_punct for t in self._doc[span.start : further.i + 1]) > _LONGEST
            ):
                break
            last = further
        clause = replace(
            clause, start=max(clause.start, self._start(span[0])), end=max(clause.end, min(self._end(last), ceiling))
        )
        if clause.layer in TASTES and (_broken_off(self._doc[span.start : last.i + 1]) or _withheld(span)):
            return replace(clause, confidence=0)
        while last.i > span.start + 2 and last.tag_ in ("IN", "CC", "DT", ",") and any(last.rights):
            last = last.nbor(-1)
            clause = replace(clause, end=self._end(last))
        return self._with_antecedent(self._with_subject(clause, span.root), self._doc[span.start : last.i + 1], floor)

    def _with_subject(self, clause: Clause, verb: Token) -> Clause:
        while verb.dep_ in ("conj", "attr") and not any(child.dep_ in SUBJECTS for child in verb.lefts):
            verb = verb.head
        subjects = (child for child in verb.lefts if child.dep_ in SUBJECTS)
        subject = next((child for child in subjects if child.pos_ in _NOUNS or child.lower_ in ("he", "she")), None)
        return clause if subject is None else replace(clause, subject_at=self._start(subject))

    def _needed_after(self, first: Token, last: Token) -> Token | None:
        if last.dep_ in _MODIFIERS and last.head.i > last.i:
            return last.head
        for token in self._doc[last.i + 1 : last.i + 9]:
            listed = token.dep_ == "conj" and token.pos_ in _NOUNS
            follows = all(one.is_punct or one.dep_ == "cc" for one in self._doc[last.i + 1 : token.left_edge.i])
            adjacent = token.left_edge.i == last.i + 1
            if not first.i <= token.head.i <= last.i:
                continue
            if (token.dep_ in ARGUMENTS and adjacent) or (listed and follows):
                return token
            if token.dep_ in _DETAILS and follows and _describes(token, last):
                return token.right_edge
        return None

    def _with_antecedent(self, clause: Clause, span: Span, floor: int) -> Clause:
        """ "The kayak that I bought" is to read "I bought the kayak", and "Ida, who won" is to read "Ida won"."""
        root = span.root
        verb = next((child for child in root.rights if child.dep_ == "relcl" and child.i < span.end), root)
        noun = verb.head
        if verb.dep_ != "relcl" or noun.pos_ not in _NOUNS:
            return clause
        phrase = self._doc[noun.left_edge.i : verb.left_edge.i]
        while phrase and phrase[-1].is_punct and not phrase[-1].is_quote:
            phrase = phrase[:-1]
        pronoun = verb.left_edge if verb.left_edge.tag_ in ("WDT", "WP") or verb.left_edge.lower_ == "that" else None
        if not 0 < len(phrase) <= 10 or self._start(phrase[0]) < floor or verb.left_edge.tag_ in ("WRB", "WP$", "IN"):
            return clause
        if pronoun is None and noun.dep_ == "attr" and noun.i < span.start:  # "It was a good day I went to Ghent"
            return clause
        noun_at = self._start(phrase[0]), self._end(phrase[-1])
        rest = self._start(pronoun.nbor() if pronoun is not None else verb.left_edge)
        if pronoun is not None and pronoun.dep_ in SUBJECTS:
            return replace(clause, start=noun_at[0], moved=(*noun_at, rest, rest))
        gap = self._gap(verb, span.end)
        return clause if gap is None else replace(clause, start=noun_at[0], moved=(*noun_at, rest, self._end(gap)))

    def _gap(self, verb: Token, stop: int) -> Token | None:
        """The word after which the missing object belongs."""
        for token in self._doc[verb.i : stop]:
            if token.dep_ == "prep" and not any(token.rights):
                return token
        while (inner := next((t for t in verb.rights if t.dep_ in ("xcomp", "prt") and t.i < stop), None)) is not None:
            verb = inner
        return None if any(child.dep_ == "dobj" for child in verb.rights) else verb

    def whole_marks(self, marks: list[Mark], clause: Clause) -> list[Mark]:
        """Neither beginning nor ending with a function word, and one for each noun phrase that has a role."""
        whole: list[Mark] = []
        for mark in filter(None, (self._trimmed(mark, marks, clause) for mark in marks)):
            last = whole[-1] if whole else None
            if last and mark.start < last.end:
                continue
            gap = self._doc.text[last.end - self._offset : mark.start - self._offset] if last else ""
            if last and last.role == mark.role != "" and not gap.strip('" '):
                if (mark.kind in _COMMON) == (last.kind in _COMMON) and gap == " " and last.kind not in TIES:
                    mark = replace(whole.pop(), end=mark.end)
                elif last.kind in _COMMON:
                    whole[-1] = replace(last, role="")
                else:
                    mark = replace(mark, role="")
            whole.append(mark)
        return whole

    def _trimmed(self, mark: Mark, marks: list[Mark], clause: Clause) -> Mark | None:
        span = self.span(mark.start, mark.end)
        if span and mark.kind == "pronoun" and span[-1].lower_ in ("the", "a", "an"):
            return None
        if not span or mark.kind == "pronoun" or mark.role in ("value", "wrong", "right"):
            return mark
        mark = roles.checked(mark, span, clause)
        words = [token for token in span if not (token.pos_ in _FUNCTION_WORDS and (token.is_stop or token.is_punct))]
        if mark.kind not in _COMMON:  # a title may be all function words, or begin with one
            trails = span[-1].is_lower or (mark.kind in NAMES and span[-1].tag_ == "PRP")
            return replace(mark, end=min(mark.end, self._end(words[-1]))) if words and trails else mark
        if not words:
            return None
        end = (
            self._end(self._head_noun(words[-1], marks, clause.end))
            if mark.role
            else min(mark.end, self._end(words[-1]))
        )
        mark = replace(mark, start=max(mark.start, self._start(words[0])), end=end if end <= clause.end else mark.end)
        alone = mark.end <= self._end(words[0])
        no_noun = words[0].tag_ in ("JJ", "RB", "UH", "VB") and mark.clarity < _CLEAR and not mark.role
        return replace(mark, kind="-") if alone and (no_noun or words[0].is_stop) else mark

    def _head_noun(self, word: Token, marks: list[Mark], end: int) -> Token:
        head = word
        while head.dep_ in ("compound", "amod", "nmod") and head.head.i > head.i:
            head = head.head
        plain = head.i - word.i <= 3 and not any(t.dep_ == "cc" or t.text == "," for t in self._doc[word.i : head.i])
        wanted = (word.tag_ == "JJ" and self._end(head) <= end and not is_noise(head.text)) or any(
            mark.start <= self._start(head) < mark.end for mark in marks
        )
        return head if plain and wanted and head.pos_ == "NOUN" and not head.is_stop else word
