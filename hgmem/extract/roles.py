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
_BORNE_OUT = 0.8
# The words that govern each role's object. None of these roles replaces an earlier value.
_GOVERNORS = {"does": ("play", "playing"), "comes_from": ("from",), "visited": ("to", "in")}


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
    if mark.role in _STATES and mark.sign != "-" and _unrealised(word):
        return replace(mark, role="")
    role = mark.role or mark.hint
    if word.head.lower_ in _GOVERNORS.get(role, ()) and (role == "does" or mark.kind == "place"):
        return replace(mark, role=role, sureness=max(mark.sureness * bool(mark.role), _BORNE_OUT))
    return mark


def _is_job(word: Token, clause: Clause) -> bool:
    return clause.area in _OF_JOBS and not _YEAR_OF_STUDY.fullmatch(word.text)


def _formerly(word: Token) -> bool:
    """Under "used to", as opposed to "am used to"."""
    verbs = (one.head for one in word.ancestors if one.dep_ == "xcomp" and one.tag_ == "VB")
    return any(verb.lower_ == "used" and verb.tag_ == "VBD" and not any(verb.conjuncts) for verb in verbs)


def _unrealised(word: Token) -> bool:
    """Under an infinitive that looks ahead: "I'm trying to get a job at Acme"."""
    verb = next((one for one in word.ancestors if one.pos_ in ("VERB", "AUX")), None)
    if verb is None or verb.dep_ != "xcomp" or verb.tag_ != "VB":
        return False
    return verb.head.pos_ == "VERB" and verb.head.tag_ in ("VBG", "VBP", "VBZ")
