"""Put a speaker's words into the third person, leaving out what would not stand on its own."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from hgmem.extract.clauses import Clause
from hgmem.extract.lexicon import GRAMMAR, PROSE
from hgmem.extract.reading import Reading
from hgmem.extract.tree import (
    NOUNS,
    VERBS,
    child,
    children,
    conjuncts,
    has_child,
    is_concrete,
    is_plural,
    lemma,
    word_at,
)

if TYPE_CHECKING:
    from spacy.tokens import Token

MAX_WORDS = 28
_THIRD, _EXPANDED, _SINGULAR = (GRAMMAR.table(name) for name in ("third_person", "expanded", "singular"))
_OPTIONAL = ("prep", "advcl", "relcl", "acl", "advmod", "appos", "npadvmod", "conj", "agent")
_ASIDES = ("intj", "parataxis", "dep", "meta", "preconj")
_POINTING = ("this", "that", "these", "those")
_AT_MY = (("at", "my"), ("to", "my"))  # "at my mum's"
_TIMES = ("day", "week", "month", "year", "weekend", "morning", "night", "while", "time", "moment", "evening")


@dataclass
class Phrase:
    """Chosen tokens, and the words that replace some of them."""

    reading: Reading
    tokens: list[Token] = field(default_factory=list)
    replaced: dict[int, str] = field(default_factory=dict)
    referents: list[Token] = field(default_factory=list)
    """What its pronouns were found to mean."""
    reach: bool = False
    """Look for what "it" means in earlier sentences too."""

    @property
    def concrete(self) -> bool:
        return any(is_concrete(token) for token in (*self.tokens, *self.referents))

    @property
    def text(self) -> str:
        pieces: list[str] = []
        last = None
        for token in self.tokens:
            word = self.replaced.get(token.i) or _reworded(token)
            if token.is_sent_start and word.istitle() and token.i not in self.replaced:
                word = word if self.reading.mentions.name_at(token) else word.lower()
            joined = last is not None and last.i + 1 == token.i and not last.whitespace_
            joined = joined and token.lower_ not in _EXPANDED and word[0].isalnum() == token.text[0].isalnum()
            if joined or word == ",":
                pieces[-1:] = ["".join(pieces[-1:]) + word]
            else:
                pieces.append(word)
            last = token
        text = " ".join(pieces).replace("can not", "cannot")
        text = re.sub(r",(?=,)|\( ?\)", "", text)
        text = re.sub(r'"[ ,]*"|(?<!\S)"(?!\S)', "", text).strip()
        if text.count('"') % 2:
            text = text.replace('"', "")
        if text.count("(") != text.count(")"):
            text = text.partition("(")[0].replace(")", "")
        return re.sub(r"^[ ,-]+|(?:[ ,-]|\b(?:and|or|but)$)+$", "", text).rstrip(" ,")


def _reworded(token: Token) -> str:
    word = token.lower_
    in_title = token.text[0].isupper() and word != "i" and word_at(token, -1).isalpha() and not token.is_sent_start
    if word in _THIRD and not in_title and (token.pos_ == "PRON" or word != "mine"):
        return str(_THIRD[word])
    word = _EXPANDED.get(word, word)
    if word == "'d":
        return "had" if token.head.tag_ == "VBN" else "would"
    if word == "'s" and token.pos_ in VERBS and (word_at(token, -3), word_at(token, -2)) not in _AT_MY:
        active = token.dep_ == "aux" or child(token.head, "dobj") is not None
        perfect = word_at(token, 1) in ("been", "got") or (active and token.head.tag_ == "VBN")
        return "has" if perfect else "is"
    if word in ("am", "was") and token.pos_ in VERBS:
        subject = child(token.head if token.dep_.startswith("aux") else token, "nsubj", "nsubjpass")
        if subject is not None and subject.lower_ == "i":
            return "are" if word == "am" else "were"
    if word != token.lower_ or (token.is_sent_start and token.pos_ != "PROPN"):
        return str(word)
    return token.text


def third_person(verb: str) -> str:
    """ "like" becomes "likes"."""
    if verb in _SINGULAR:
        return str(_SINGULAR[verb])
    if re.search(r"[^aeiou]y$", verb):
        return verb[:-1] + "ies"
    return verb + ("es" if verb.endswith(("s", "sh", "ch", "x", "z")) else "s")


def gerund(verb: str) -> str:
    doubled = re.fullmatch(r"[^aeiou]+[aeiou][gmnpt]", verb)
    return (verb + verb[-1] if doubled else verb.removesuffix("e")) + "ing"


def noun_phrase(
    reading: Reading, head: Token, *, without: Collection[Token] = (), alone: bool = False
) -> Phrase | None:
    """The words under `head`; with `alone`, not those listed after it. None if they cannot stand on their own."""
    skipped = {token.i for token in without}
    if alone:
        skipped |= {token.i for token in children(head, "conj", "cc")}
    phrase = Phrase(reading)
    return phrase if _gather(phrase, head, skipped, head) and phrase.text else None


def predicate(clause: Clause, *, without: Collection[Token] = (), reach: bool = False) -> Phrase | None:
    """All that a clause says of its subject, agreeing with a name: "went camping with their kids"."""
    verb, reading = clause.verb, clause.reading
    skipped = {token.i for token in (*without, clause.subject, *children(verb, "nsubj"))}
    for part in verb.children:
        joins_clause = part.dep_ in ("conj", "cc", "mark") or (part.dep_ == "advcl" and not _belongs(part))
        fronted = part.i < verb.i and (
            part.i < clause.subject.i or part.dep_ not in ("advmod", "neg", "aux", "auxpass")
        )
        spliced = part.dep_ == "ccomp" and (word_at(part.left_edge, -1) == "," or child(verb, "dobj") is not None)
        spliced |= part.dep_ == "dep"
        if joins_clause or fronted or spliced or (part.is_punct and part.text != '"'):
            skipped.add(part.i)
    phrase = Phrase(reading, reach=reach)
    if not _gather(phrase, verb, skipped, verb, clause):
        return None
    if len(phrase.tokens) > MAX_WORDS:
        extras = [t for t in phrase.tokens if t.dep_ in ("advcl", "relcl", "acl", "appos") and t.i not in skipped]
        return predicate(clause, without=[*without, extras[-1]]) if extras and extras[-1].i != verb.i else None
    shared = [token for token in clause.auxiliaries if token not in phrase.tokens and token not in without]
    phrase.tokens = sorted(shared + phrase.tokens, key=lambda token: token.i)
    if clause.used_to:
        phrase.tokens.insert(0, verb.head)
    elif clause.by_speaker:
        _agree(
            phrase, next((token for token in clause.auxiliaries if token.pos_ == "AUX"), verb), clause.tense == "past"
        )
    if verb.dep_ == "relcl" and not _restore_head(phrase, clause):
        return None
    return phrase


def companions(clause: Clause) -> str:
    """The " with their sister" of "my sister and I went"."""
    others = [token for token in conjuncts(clause.subject) if token.lower_ not in ("i", "me", "we")]
    if not clause.by_speaker:
        others = others[1:]
    last = clause.subject.right_edge
    speaker = [last, last.nbor(-1)] if last.lower_ == "i" and others else []
    phrases = [noun_phrase(clause.reading, token, alone=True, without=speaker) for token in others]
    names = [phrase.text for phrase in phrases if phrase]
    return f" with {' and '.join(names)}" if names else ""


def _agree(phrase: Phrase, finite: Token, past: bool) -> None:
    word = _EXPANDED.get(finite.lower_, finite.lower_)
    if word in ("was", "were"):
        phrase.replaced[finite.i] = "was"
    elif past:
        return
    elif finite.tag_ in ("VBP", "VB") or word in _SINGULAR:
        phrase.replaced[finite.i] = third_person(word)


def _restore_head(phrase: Phrase, clause: Clause) -> bool:
    """Turn "the book I read" into "read the book"."""
    verb = clause.verb
    stranded = [token for token in children(verb, "prep") if not child(token, "pobj", "pcomp")]
    if any(t.tag_ in ("WP", "WDT") for t in children(verb, "nsubj")) or (
        not stranded and any(t.i > verb.i for t in children(verb, "dobj"))
    ):
        return True
    if (inner := child(verb, "xcomp", "ccomp")) is not None:
        return child(inner, "dobj") is not None  # no gap: a run-on sentence, not a relative clause
    head = noun_phrase(clause.reading, verb.head, without=[verb], alone=True)
    stranded = stranded or [t for t in children(verb, "prep") if t.i == verb.i + 1 and t.i + 1 in clause.reading.dated]
    gap = stranded[0] if stranded else verb
    if head is None or has_child(verb, "where", "when") or not is_concrete(verb.head) or gap not in phrase.tokens:
        return False
    phrase.replaced[gap.i] = f"{phrase.replaced.get(gap.i) or _reworded(gap)} {head.text}"
    phrase.referents += head.tokens
    return True


def _belongs(clause: Token) -> bool:
    """Whether an adverbial clause completes the verb ("went to buy milk") rather than comments on it."""
    subjectless = not child(clause, "nsubj", "nsubjpass", "mark")
    return subjectless and clause.i > clause.head.i and word_at(clause.left_edge, -1) != ","


def _has_gap(verb: Token) -> bool:
    action = child(verb, "xcomp")
    return action is not None and not child(action, "dobj") and not child(verb, "dobj")


def _is_run_on(verb: Token) -> bool:
    """Whether a supposed relative clause is a sentence of its own: "we fish for trout i love the lake"."""
    return (
        verb.left_edge.lower_ in ("i", "it", "we")
        and child(verb, "dobj", "attr", "acomp", "xcomp") is not None
        and (verb.left_edge.lower_ == "it" or not _has_gap(verb))
    )


def _is_dispensable(reading: Reading, token: Token) -> bool:
    glued = token.text == "-" and not token.whitespace_ and token.i > 0 and not token.nbor(-1).whitespace_
    in_title = token.is_title and len(token) == 1 and token.lower_ != "i"
    if token.lower_ in GRAMMAR.negators or glued or in_title:
        return False
    if token.dep_ in _ASIDES or token.is_space or (token.is_punct and token.text not in ',-/"()&%#'):
        return True
    if token.lower_ in GRAMMAR.fillers and token.dep_ in ("advmod", "npadvmod") and token.head.tag_ != "RB":
        if token.lower_ == "so" and token.head.lower_ in ("much", "many") and token.head.dep_ == "amod":
            return False
        return token.lower_ != "too" or token.head.pos_ != "ADJ"
    if token.lower_ == "much" and token.dep_ == "advmod" and word_at(token, -1) in ("so", "very"):
        return token.head.pos_ == "VERB" and not any(word.dep_ == "neg" for word in token.sent)
    if token.dep_ == "advcl" and has_child(token, "since", "because", "so", "as", "although", "though", "while"):
        return True
    if token.dep_ in ("relcl", "acl") and token.head.dep_ != "ROOT" and len(reading.dates) > 1:
        return any(inner.i in reading.dated for inner in token.subtree)  # it would lose its own date
    if token.dep_ == "relcl" and (_is_run_on(token) or (lemma(token) == "be" and child(token, "ccomp"))):
        return True
    if token.dep_ == "conj" and token.pos_ in VERBS and child(token, "nsubj") and token.head.dep_ != "relcl":
        return True
    if token.lower_ in PROSE.pleasantries and (token.pos_ in ("INTJ", "X", "PROPN") or token.lower_ in ("lol", "haha")):
        return True
    mention = reading.mentions.at.get(token.i)
    addressed = token.dep_ in ("appos", "dep") and len(token) > 2 and reading.addressee.startswith(token.text)
    if addressed or (token.dep_ == "npadvmod" and mention and mention.kind == "person"):
        return True
    inner = child(token, "pobj") if token.dep_ == "prep" else token
    if inner is None:
        return token.i in reading.dated
    if inner.i in reading.dated:
        return token.dep_ not in ("dobj", "attr", "pobj")
    # Times that could not be resolved would mislead later: "a while ago", "these days".
    relative = inner.lower_ in ("ago", "back") and child(inner, "npadvmod") is not None
    relative |= lemma(inner) in _TIMES and any(t.lower_ in (*_POINTING, "last", "next", "past") for t in inner.lefts)
    return relative and token.dep_ in _OPTIONAL


def _gather(
    phrase: Phrase,
    token: Token,
    skipped: set[int],
    top: Token,
    clause: Clause | None = None,
) -> bool:
    """Add `token` and what hangs on it, in order. False if it leans on something outside the phrase."""
    for part in sorted([*token.children, token], key=lambda part: part.i):
        if part.i == token.i:
            if not _stands(phrase, token, top, clause):
                return False
            if not (
                token.i in phrase.reading.dated
                and any(t.i not in phrase.reading.dated for t in children(token, "compound"))
            ):
                phrase.tokens.append(token)
        elif part.i not in skipped and _is_dispensable(phrase.reading, part):
            if part.dep_ == "advmod" and has_child(part, "not", "never"):
                return False  # what is left would say the opposite
        elif part.i not in skipped:
            mark, referents = len(phrase.tokens), len(phrase.referents)
            if not _gather(phrase, part, skipped, top, clause):
                if part.dep_ not in _OPTIONAL or _is_needed(part):
                    return False
                del phrase.tokens[mark:], phrase.referents[referents:]
                while phrase.tokens and (phrase.tokens[-1].dep_ == "cc" or phrase.tokens[-1].text == ","):
                    phrase.tokens.pop()
    return True


def _is_needed(part: Token) -> bool:
    """Whether a verb would be left hanging without this preposition: "went to", "thought about"."""
    verb = part.head
    follows = part.i == verb.i + 1 or (part.i == verb.i + 2 and verb.nbor().dep_ == "prt")
    return (part.dep_ == "prep" and follows and verb.pos_ != "NOUN") or verb.dep_ == "prep"


def _stands(phrase: Phrase, token: Token, top: Token, clause: Clause | None) -> bool:
    """Whether a word makes sense in the phrase, once any pronoun is replaced by what it means."""
    word, reading = token.lower_, phrase.reading
    if word == "me" and clause is not None and not clause.by_speaker:
        phrase.replaced[token.i] = reading.message.speaker if reading.message.speaker != "user" else "the user"
    if word == "i" and clause is not None and not clause.by_speaker:
        return False  # "they" would seem to be the subject
    if word in ("you", "your", "yours", "yourself", "y'all"):
        phrase.replaced[token.i] = reading.addressee + ("'s" if word.startswith("your") else "")
        return bool(reading.addressee) and token.dep_ in ("dobj", "pobj", "poss", "dative")
    if word in _POINTING and token.dep_ == "det":
        phrase.replaced[token.i] = "the"
        if word == "this":  # "I met this guy" introduces him
            phrase.replaced[token.i] = "an" if word_at(token, 1)[:1] in "aeiou" else "a"
        if not is_concrete(token.head) and token.head.dep_ != "dobj":
            return False
        said_before = any(lemma(other) == lemma(token.head) for other in reading.doc[: token.sent.start])
        return (
            word in ("this", "these")
            or said_before
            or token.head.pos_ == "PROPN"
            or child(token.head, "relcl") is not None
            or (phrase.reach and child(token.head, "amod", "compound", "prep") is not None)
        )
    if word in _POINTING:
        return token.dep_ == "mark" or token.tag_ == "WDT" or token.head.dep_ == "relcl"
    if word in ("he", "she", "him", "her", "his"):
        named = any(
            reading.mentions.at[t.i].kind in ("person", "pet") for t in phrase.tokens if t.i in reading.mentions.at
        )
        return (
            named
            or (clause is not None and clause.who is not None)
            or _replace(phrase, token, reading.person_before(token))
        )
    if word in ("it", "its", "they", "them", "their"):
        plural = word.startswith("th")
        if word == "it" and lemma(token.head) in ("rain", "snow"):
            return True
        if any(t.pos_ in NOUNS and is_plural(t) == plural for t in phrase.tokens) and (plural or token.dep_ != "pobj"):
            return True
        found = reading.thing_before(token) if token.dep_ == "dobj" and token.head.i == top.i else None
        near = found is not None and found[0] is reading and (found[1].sent == token.sent or phrase.reach)
        return found is not None and near and _replace(phrase, token, found[1])
    if word == "other" and word_at(token, -1) == "each":
        return False
    return not (word in ("one", "ones") and token.pos_ != "NUM" and not phrase.concrete)


def _replace(phrase: Phrase, pronoun: Token, referent: Token | None) -> bool:
    if referent is None or referent.is_ancestor(pronoun):
        return False
    extras = children(referent, "relcl", "acl", "prep", "appos")
    pointing = [token for token in children(referent, "det") if token.lower_ in ("that", "those")]
    meant = noun_phrase(phrase.reading, referent, without=extras + pointing, alone=True)
    if meant is None:
        return False
    phrase.replaced[pronoun.i] = "the " * len(pointing) + meant.text + ("'s" if pronoun.dep_ == "poss" else "")
    phrase.referents.append(referent)
    return True
