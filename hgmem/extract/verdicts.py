"""Tastes shown by a judgement: "opera is boring", "spiders scare me"."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from hgmem.extract.clauses import Clause
from hgmem.extract.lexicon import GRAMMAR, PROSE, TASTES
from hgmem.extract.stance import preference
from hgmem.extract.targets import targets
from hgmem.extract.tree import (
    child,
    children,
    conjuncts,
    has_child,
    is_mine,
    lemma,
    word_at,
)
from hgmem.records import Claim

if TYPE_CHECKING:
    from spacy.tokens import Token

_VERDICTS, _EFFECTS = TASTES.scores("verdicts"), TASTES.scores("effects")
_FOR_NOW = ("now", "lately", "here", "currently")


def finding(clause: Clause) -> Iterator[Claim]:
    """ "I find opera boring"."""
    if clause.lemma != "find" or clause.negated or clause.tense != "present":
        return
    for part in children(clause.verb, "ccomp", "oprd", "acomp", "xcomp"):
        verdict = next((t for t in conjuncts(child(part, "acomp") or part) if t.lower_ in _VERDICTS), None)
        score = _VERDICTS[verdict.lower_] if verdict is not None else -0.5 if has_child(part, "too") else 0
        first = child(part, "nsubj") or child(clause.verb, "dobj")
        if first is not None and first.lower_ == "it":
            first = child(part, "xcomp", "advcl")
        if (
            score
            and first is not None
            and first.pos_ != "PRON"
            and lemma(first) not in ("resist", "believe")
            and not child(part, "neg")
        ):
            said = " ".join(
                t.lower_
                for t in (*children(part, "advmod"), verdict or part)
                if t.lower_ not in GRAMMAR.fillers - {"too"}
            )
            find = "finds" if clause.by_speaker else clause.verb.lower_
            for target in targets(clause, first, liked=score > 0):
                text = f"{find} it {said} {target.text}" if first.tag_ == "VB" else f"{find} {target.text} {said}"
                yield preference(clause, text, target, score, 0.7)


def _is_generic(subject: Token) -> bool:
    """ "Opera is boring" is about opera; "the opera is boring" is about tonight."""
    plain = subject.pos_ == "NOUN" or (subject.tag_ == "VBG" and len(list(subject.subtree)) <= 3)
    own_work = is_mine(subject) and lemma(subject) in ("job", "commute")
    return own_work or (plain and not child(subject, "det", "poss", "nummod", "prep", "relcl"))


def _means_a_kind(clause: Clause, verdict: Token) -> bool:
    """ "My kids eat olives but I think they are gross"."""
    if clause.subject.lower_ not in ("it", "they") or verdict.lower_ not in TASTES.of_the_senses:
        return False
    meant = clause.reading.thing_before(clause.subject)
    return meant is not None and _is_generic(meant[1])


def verdict_on(clause: Clause) -> Iterator[Claim]:
    """ "Cilantro is disgusting", "opera isn't my thing"."""
    verdict = child(clause.verb, "acomp", "attr")
    if verdict is not None and verdict.lower_ == "good" and not has_child(verdict, "so", "really"):
        return
    if clause.lemma != "be" or verdict is None or clause.tense != "present" or clause.personal:
        return
    if is_mine(verdict) and lemma(verdict) in ("thing", "cup", "jam"):
        score, confidence = (-0.5 if clause.negated else 0.7), 0.8
    elif verdict.lower_ in _VERDICTS and (_is_generic(clause.subject) or _means_a_kind(clause, verdict)):
        score = _VERDICTS[verdict.lower_]
        if clause.negated:
            score = -0.5 if verdict.lower_ in ("fun", "enjoyable", "appealing", "tasty") else 0
        confidence = 0.6 if abs(score) >= 0.7 else 0.5
        qualifiers = children(verdict, "prep", "xcomp") + children(clause.verb, "prep", "xcomp", "advcl")
        qualifiers = [token for token in qualifiers if token.lower_ not in PROSE.pleasantries]
        if any(token.i in clause.reading.dated or token.lower_ in _FOR_NOW for token in clause.verb.subtree):
            return
        if any(word_at(token, 1) != "me" for token in qualifiers) or abs(score) < 0.5:
            return
        if score > 0 and clause.reading.among_people and verdict.lower_ != "delicious":
            return  # most often politeness
    else:
        return
    for target in targets(clause, clause.subject, liked=score > 0):
        said = f"{'likes' if score > 0 else 'does not like'} {target.text}"
        if verdict.tag_ == "JJ" and not clause.negated:
            said = f"finds {target.text} {verdict.lower_}"
        if not target.doubt or is_mine(verdict) or clause.subject.pos_ == "PRON":
            yield preference(clause, said, target, score, confidence)


def effect(clause: Clause) -> Iterator[Claim]:
    """ "Spiders scare me", "clutter drives me nuts"."""
    verb = clause.verb
    if clause.negated or clause.tense != "present" or clause.subject.pos_ == "PRON":
        return
    if word_at(verb, 1) != "me" and not (clause.lemma in ("suck", "stink", "rock") and _is_generic(clause.subject)):
        return
    score = _EFFECTS.get(word_at(verb, 2) if clause.lemma in ("drive", "make") else clause.lemma)
    if score and not clause.progressive and not clause.personal:
        for target in targets(clause, clause.subject, liked=score > 0):
            yield preference(clause, f"{'likes' if score > 0 else 'dislikes'} {target.text}", target, score, 0.7)
