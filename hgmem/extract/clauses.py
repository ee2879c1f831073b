"""Find the clauses that a speaker asserts, with their subject, tense and negation."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from hgmem.extract.lexicon import GRAMMAR, any_of
from hgmem.extract.reading import Reading
from hgmem.extract.tree import VERBS, child, children, conjuncts, has_child, lemma, word_at
from hgmem.records import Claim, Mention

if TYPE_CHECKING:
    from spacy.tokens import Token

MAX_TOKENS = 120
"""A longer sentence is a list or a run-on, and its parse is not to be trusted."""

_SUBJECTS = ("nsubj", "nsubjpass", "csubj", "expl")
_UNREAL = ("would", "could", "might", "may", "should", "'d")
_SAME_IN_THE_PAST = ("read", "quit", "put", "cut", "set", "hit", "hurt", "split", "beat")
_JOKE = re.compile(any_of(GRAMMAR.jokes), re.I)


@dataclass(frozen=True)
class Clause:
    """A verb with what surrounds it."""

    reading: Reading
    verb: Token
    subject: Token
    auxiliaries: tuple[Token, ...]
    """With any negation, and including those shared with an earlier verb: "I don't smoke or drink"."""
    who: Mention | None
    """The person or pet that the subject is, unless it is the speaker."""
    by_speaker: bool
    from_previous: bool = False
    """`who` is named in the message before."""

    @property
    def lemma(self) -> str:
        return "have" if self.has_got else lemma(self.verb)

    @property
    def personal(self) -> bool:
        return self.by_speaker or self.who is not None

    @property
    def negated(self) -> bool:
        if word_at(self.subject, -1) == "nor" or any(t.lower_ == "nor" for t in self.subject.subtree):
            return True  # "neither my wife nor I eat pork"
        return self.no_longer or any(token.lower_ in GRAMMAR.negators for token in self.auxiliaries)

    @property
    def no_longer(self) -> bool:
        # By position too: after "be", the parser may hang the words on whatever follows.
        following = self.verb.doc[self.verb.i + 2 : self.verb.i + 4] if lemma(self.verb) == "be" else ()
        return any(t.lower_ == "longer" and word_at(t, -1) == "no" for t in (*self.verb.children, *following))

    @property
    def ended(self) -> bool:
        """Says "no longer" or "not any more"."""
        return self.no_longer or (self.negated and any(t.lower_ == "anymore" for t in self.verb.subtree))

    @property
    def unreal(self) -> bool:
        return any(token.lower_ in _UNREAL for token in self.auxiliaries) or has_child(self.verb, *GRAMMAR.hedges)

    @property
    def perfect(self) -> bool:
        return self._after_have and not self.has_got

    @property
    def has_got(self) -> bool:
        """ "I've got a cat" is the present tense of having."""
        return self.verb.lower_ == "got" and self._after_have and not child(self.verb, "prt", "advmod", "acomp")

    @property
    def _after_have(self) -> bool:
        return any(lemma(token) == "have" or token.lower_ == "'ve" for token in self.auxiliaries)

    @property
    def progressive(self) -> bool:
        return self.verb.tag_ == "VBG"

    @property
    def used_to(self) -> bool:
        return self.verb.dep_ == "xcomp" and self.verb.head.lower_ == "used"

    @property
    def tense(self) -> Literal["past", "present", "future"]:
        """The present perfect counts as present."""
        if any(token.lower_ in ("will", "'ll", "wo", "shall") for token in self.auxiliaries):
            return "future"
        finite = next((token for token in self.auxiliaries if token.pos_ == "AUX"), self.verb)
        if finite.lower_ in _SAME_IN_THE_PAST and self.by_speaker:
            dated = any(token.i in self.reading.dated for token in finite.subtree)
            if dated or finite.lower_ == "quit" or any(other.tag_ == "VBD" for other in conjuncts(finite)):
                return "past"
        return "past" if finite.tag_ in ("VBD", "VBN") or self.used_to else "present"

    def claim(self, layer: Literal["fact", "preference", "event"], text: str, confidence: float, **rest: Any) -> Claim:
        """A claim on this clause's subject, resting on its sentence."""
        rest.setdefault("subject", self.who)
        rest["about"] = tuple(mention for mention in rest.get("about", ()) if mention != rest["subject"])
        if self.subject.lower_ in ("he", "she"):
            confidence -= 0.1
        rest["from_previous"] = rest.get("from_previous", False) or self.from_previous
        return Claim(layer, text, confidence=round(confidence, 2), span=self.reading.offsets(self.verb.sent), **rest)


def clauses(reading: Reading) -> Iterator[Clause]:
    for verb in reading.doc:
        if verb.pos_ not in VERBS or verb.dep_ in ("aux", "auxpass", "amod", "compound") or len(verb.sent) > MAX_TOKENS:
            continue
        subject = _subject(verb)
        if subject is None or not is_asserted(verb):
            continue
        auxiliaries = _auxiliaries(verb)
        if verb.lower_ == "used" and (habit := child(verb, "xcomp")) is not None:
            if child(verb, "auxpass"):
                continue  # "I'm used to it"
            verb = habit
        if subject.tag_ in ("WP", "WDT") and verb.head.dep_ == "attr" and has_child(verb.head.head, "i"):
            subject = children(verb.head.head, *_SUBJECTS)[-1]  # "I'm a nurse who loves jazz"
        by_speaker = any(token.lower_ in ("i", "we", "me") for token in conjuncts(subject))
        by_speaker |= subject.right_edge.lower_ == "i" and word_at(subject.right_edge, -1) == "and"
        who = None if by_speaker else _who(reading, subject)
        earlier = reading.person_in_previous(subject) if not who and subject.lower_ in ("he", "she") else None
        yield Clause(reading, verb, subject, auxiliaries, who or earlier, by_speaker, earlier is not None)


def _who(reading: Reading, subject: Token) -> Mention | None:
    token = reading.person_before(subject) if subject.lower_ in ("he", "she") else subject
    mention = reading.mentions.at.get(token.i) if token is not None else None
    return mention if mention and mention.kind in ("person", "pet") else None


def _subject(verb: Token) -> Token | None:
    own = children(verb, *_SUBJECTS)
    if own:
        return own[-1]
    if lemma(verb) == "be" and child(verb, "attr") and verb.i and verb.nbor(-1).dep_ == "npadvmod":
        return verb.nbor(-1)  # "Monday was my first day"
    return _subject(verb.head) if verb.dep_ == "conj" and verb.head.pos_ in VERBS else None


def _auxiliaries(verb: Token) -> tuple[Token, ...]:
    own = [t for t in verb.children if t.dep_ in ("aux", "auxpass", "neg") or t.lower_ in GRAMMAR.negators]
    if lemma(verb) == "be":  # "I'm not a fan" may hang its "not" on the noun
        own += [t for part in children(verb, "attr", "acomp", "prep") for t in part.lefts if t.dep_ == "neg"]
    own = [token for token in own if word_at(token, 1) != "only" and (token.i < verb.i or lemma(verb) == "be")]
    if verb.dep_ != "conj" or child(verb, *_SUBJECTS) or any(token.pos_ == "AUX" for token in own):
        return tuple(own)
    shared = _auxiliaries(verb.head)
    alternative = has_child(verb.head, "or", "nor")
    if not alternative and (verb.tag_ != verb.head.tag_ or has_child(verb.head, "but")):
        return tuple(own)
    return (*shared, *own)


def is_asserted(verb: Token) -> bool:
    """Whether the speaker vouches for a clause, rather than asks, supposes or reports it."""
    if _is_asked(verb) or _is_conditional(verb) or is_unmeant(verb):
        return False
    head, dep = verb.head, verb.dep_
    if dep == "advcl" and not child(verb, *_SUBJECTS):
        return False
    if dep == "conj" and has_child(verb, "when", "whenever") and verb.tag_ != "VBD":
        return False
    if dep == "ROOT":
        return True
    if dep == "conj":
        fresh = child(verb, *_SUBJECTS) is not None and not _is_conditional(head)
        turns = verb.tag_ == "VBD" and (word_at(verb.left_edge, -2), word_at(verb.left_edge, -1)) == (",", "but")
        fresh = fresh and (head.dep_ == "ROOT" or (turns and has_child(verb.sent.root, "i")))
        return fresh or is_asserted(head)
    if dep in ("advcl", "pcomp"):
        opener = verb.left_edge.lower_
        if opener in ("when", "whenever", "once", "until", "before", "after", "while", "where", "as"):
            return verb.tag_ == "VBD" and opener != "until" and (dep == "pcomp" or is_asserted(head))
        if dep == "pcomp":
            return False
        return opener not in ("so", "to", "like", "how") or not children(verb, "aux")
    if dep == "relcl":
        governor = next((token for token in verb.ancestors if token.pos_ in VERBS), None)
        invented = verb.left_edge.lower_ in ("where", "in") and lemma(head) in GRAMMAR.fictions
        return not invented and (governor is None or not _is_conditional(governor))
    if dep in ("ccomp", "parataxis", "dep"):
        return _is_vouched(verb)
    return False


def _is_vouched(verb: Token) -> bool:
    head = verb.head
    subject = _subject(head)
    own_voice = subject is None or subject.lower_ in ("i", "we")
    if verb.i < head.i:  # a comma splice, unless it is "I love it, she said"
        return (
            own_voice
            or has_child(head, "so", "will")
            or lemma(head) not in ("say", "write", "tell", "claim", "ask", "reply")
        )
    if has_child(verb, "because"):
        return True
    if verb.left_edge.tag_ in ("WRB", "WP", "WDT") and verb.left_edge.lower_ != "that":
        return False
    negated = any(token.lower_ in GRAMMAR.negators for token in _auxiliaries(head))
    if lemma(head) == "believe" or lemma(head) == "forget":
        return own_voice and (negated or lemma(head) == "forget") and not has_child(head, "do")
    if (
        negated
        and own_voice
        and lemma(head) in ("tell", "mention")
        and verb.tag_ == "VBD"
        and has_child(verb, "i", "we")
    ):
        return (
            word_at(verb.left_edge, -1) in (",", "you", "mention") or verb.left_edge.text == ","
        )  # "I never told you I ..."
    if _breaks_news(head):
        return has_child(verb, "i", "we") and verb.left_edge.tag_ not in ("WRB", "WP")
    if lemma(head) == "let" and has_child(verb, "i", "we") and word_at(head, 2) == "know":
        return word_at(head, 1) == "you"
    if head.lower_ in GRAMMAR.glad or has_child(head, *GRAMMAR.glad) or word_at(verb.left_edge, -1) == ",":
        return (own_voice or lemma(head) == "be") and is_asserted(head)
    if head.lower_ in ("thought", "said", "told") or negated:
        return False
    return own_voice and lemma(head) in GRAMMAR.vouching and (head.dep_ == "xcomp" or is_asserted(head))


def _breaks_news(verb: Token) -> bool:
    """ "Did I tell you ...?" asks nothing."""
    return lemma(verb) in ("tell", "mention") and (word_at(verb, -2), word_at(verb, -1)) == ("did", "i")


def _is_inverted(verb: Token) -> bool:
    subject = child(verb, "nsubj", "nsubjpass")
    if subject is None or word_at(verb.left_edge, 0) in ("neither", "nor", "so", "here", "there"):
        return False
    first = min([*children(verb, "aux", "auxpass"), verb], key=lambda token: token.i)
    return first.i < subject.i and (first.pos_ == "AUX" or lemma(first) in ("do", "have"))


def _is_asked(verb: Token) -> bool:
    if _is_inverted(verb):
        return True
    sentence = verb.sent
    if not any("?" in token.text for token in sentence[-2:]):
        return False
    # "I love dogs, do you?" and "Since I live in Oslo, what should I wear?" ask only in their other half.
    if verb.dep_ in ("relcl", "advcl") or _breaks_news(verb.head):
        return False
    if lemma(verb) == "know" and word_at(verb, -1) == "you":
        return True
    rest = sentence.doc[verb.i + 1 : sentence.end]
    asks_later = any(
        token.lower_ in ("you", "any", "anything", "what", "how", "yours")
        or (token.pos_ in VERBS and _is_inverted(token))
        for token in rest
    )
    return not asks_later or sentence[0].tag_ in ("WRB", "WP", "WDT", "MD")


def _is_conditional(verb: Token) -> bool:
    for clause in (verb, *children(verb, "advcl")):
        if clause.i > verb.i and (word_at(clause.left_edge, -1) in ("and", "but") or clause.left_edge.dep_ == "cc"):
            continue  # "I moved, and if you like ..." qualifies what follows
        opening = [token.lower_ for token in clause.doc[clause.left_edge.i : clause.i][:4]]
        if (
            has_child(clause, *GRAMMAR.conditions)
            or opening[:3] == ["as", "long", "as"]
            or opening[:2] == ["in", "case"]
        ):
            return clause is verb or "even" not in opening
    return False


def is_unmeant(verb: Token) -> bool:
    sentence = verb.sent
    return bool(_JOKE.search(verb.doc[sentence.start : sentence.end + 3].text))
