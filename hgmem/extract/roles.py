"""Where the grammar round a mark bears out the role that the tagger gave it, or rules that role out."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from hgmem.extract.tags import Clause, Mark

if TYPE_CHECKING:
    from spacy.tokens import Span, Token

_STATES = ("lives_in", "works_at", "occupation", "studies_at")
_OF_JOBS = ("work", "study", "people", "self", "money")  # areas
_YEAR_OF_STUDY = re.compile(r"fresh(?:m[ae]n|er)|sophomore|undergrad\w*", re.I)
_FOR_A_WHILE = re.compile(r"\b(?:for|over) (?:\S+ ){1,3}?(?:week|month|year|summer|winter|term|semester)s?\b", re.I)
_BORNE_OUT = 0.8
# The words that govern each role's object. None of these roles replaces an earlier value.
_GOVERNORS = {
    "does": ("play", "playing"),
    "uses": ("use", "using"),
    "studies": ("learn", "learning", "studying"),
    "colleague_of": ("with",),
    "comes_from": ("from",),
    "visited": ("to", "in"),
}
_KINDS = {"colleague_of": "person", "comes_from": "place", "visited": "place"}  # a preposition alone says too little


def checked(mark: Mark, span: Span, clause: Clause) -> Mark:
    """`span` is the mark's own words."""
    word = span.root
    if clause.layer == "rule" and mark.role in ("likes", "dislikes") and word.dep_ in ("acomp", "attr"):
        return replace(mark, role="diet", sureness=1.0)  # what somebody is, not what they want
    if mark.role == "occupation" and word.dep_ in ("attr", "pobj") and not _is_job(word, clause):
        return replace(mark, role="is")
    if mark.role == "occupation" and word.head.dep_ == "conj" and word.head.lower_ in ("do", "play"):
        return replace(mark, role="does")  # "I work at Acme and do yoga"
    if mark.role == "likes" and not mark.sign and _formerly(word):
        return replace(mark, sign="-")
    if mark.role == "likes" and word.head.lower_ == "of" and word.head.head.lower_ in ("bored", "sick", "tired"):
        return replace(mark, role="dislikes")
    if mark.role == "dislikes" and mark.kind == "thing" and _narrowed(word):
        return replace(mark, kind="-")
    if _ruled_out(mark, word, clause):
        return replace(mark, role="")
    role = mark.role or mark.hint
    if word.head.lower_ in _GOVERNORS.get(role, ()) and mark.kind == _KINDS.get(role, mark.kind):
        return replace(mark, role=role, sureness=max(mark.sureness * bool(mark.role), _BORNE_OUT))
    return mark


def _ruled_out(mark: Mark, word: Token, clause: Clause) -> bool:
    if mark.role == "comes_from":
        return mark.kind == "thing"
    if mark.role == "age":  # "Ida and Max, who are 7 and 9" does not say which is which
        return any(verb.lower_ == "are" and verb.dep_ == "relcl" for verb in word.ancestors)
    if mark.role == "occupation" and word.dep_ == "dobj" and not word.head.lower_.startswith("bec"):
        return any(child.lower_ in ("a", "an") for child in word.lefts)  # "hired a lawyer", unlike "teach yoga"
    if mark.role not in _STATES or mark.sign == "-":
        return False
    verb = next((one for one in word.ancestors if one.pos_ in ("VERB", "AUX")), None)
    if verb is not None and any(child.lower_ == "while" for child in verb.lefts):  # "while I'm in Porto"
        return True
    return verb is not None and (_unrealised(verb) or (clause.layer == "event" and _is_over(word, verb)))


def _narrowed(word: Token) -> bool:
    """To dislike "films that end badly" is not to dislike films."""
    return any(child.dep_ in ("relcl", "acl") and child.left_edge.i == word.i + 1 for child in word.rights)


def _is_job(word: Token, clause: Clause) -> bool:
    return clause.area in _OF_JOBS and not _YEAR_OF_STUDY.fullmatch(word.text)


def _formerly(word: Token) -> bool:
    """Under "used to", as opposed to "am used to"."""
    verbs = (one.head for one in word.ancestors if one.dep_ == "xcomp" and one.tag_ == "VB")
    return any(verb.lower_ == "used" and verb.tag_ == "VBD" and not any(verb.conjuncts) for verb in verbs)


def _is_over(word: Token, verb: Token) -> bool:
    """Told of as a stretch of the past, and not as begun: "I had a spell at Acme", "my Acme internship went well"."""
    if verb.tag_ != "VBD" or any(token.lower_ in ("first", "new", "since") for token in verb.subtree):
        return False
    if word.dep_ in ("compound", "nmod"):
        return word.head.dep_ == "nsubj"
    spell = verb.lower_ in ("had", "did", "was", "were") or _FOR_A_WHILE.search(
        " ".join(token.text for token in verb.subtree)
    )
    return word.head.lower_ in ("at", "in") and bool(spell)


def _unrealised(verb: Token) -> bool:
    """Under an infinitive that looks ahead: "I'm trying to get a job at Acme"."""
    return verb.dep_ == "xcomp" and verb.tag_ == "VB" and verb.head.tag_ in ("VBG", "VBP", "VBZ")
