"""Puts a clause into the third person. It changes pronouns and the verbs that agree with them, and nothing else."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from hgmem.extract.tidying import KEPT_WORDS
from hgmem.text.words import IRREGULAR

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

    from hgmem.extract.parser import Parser

_THEY = {
    **dict.fromkeys(("i", "we"), "they"),
    **dict.fromkeys(("me", "us"), "them"),
    **dict.fromkeys(("my", "our"), "their"),
    **dict.fromkeys(("mine", "ours"), "theirs"),
    **dict.fromkeys(("myself", "ourselves"), "themselves"),
}
_THIRD_PERSON = ("he", "him", "his", "she", "her", "it", "they", "them", "this", "that", "these", "those")
_YOU = ("you", "your", "yours", "yourself")
_SINGULAR = {"am": "is", "are": "is", "were": "was", "have": "has", "do": "does", "gotta": "has to"}
_PLURAL = {"am": "are", "was": "were"}
_MODALS = ("can", "cannot", "could", "will", "would", "shall", "should", "may", "might", "must", "had", "was", "did")
_SAME_IN_THE_PAST = ("read", "put", "quit", "hit", "cut", "set", "let", "hurt", "beat", "cost", "split", "shut")
_BEFORE_A_VERB = ("kinda", "sorta", "just", "both", "all", "so", "still", "also", "even", "first", "no", "longer")
_FILLER = re.compile(
    r"^((?:is|was|has) )?(?:(?:also|actually|personally|honestly|definitely|kinda) )+(?=\w)|,? (?:as well|too|though)$"
)
_PREPOSITIONS = ("with", "to", "for", "at", "from", "of", "on", "by", "about")


class Wording(NamedTuple):
    text: str
    standalone: bool = False
    personal: bool = True
    """It says whose it is."""
    of_subject: bool = False
    """It follows the name of its claim's subject, and not the speaker's."""
    vague: bool = False
    """It leans on words that it does not hold."""


class Voices(NamedTuple):
    """What to call the speaker, and whoever they are talking to if that is known."""

    speaker: str
    listener: str


def article(noun: str) -> str:
    return "an " if re.match(r"[aeio]|u(?!ni|s[eu]|k)", noun, re.I) else "a "


def quoted(clause: str) -> Wording:
    return Wording(f"said “{KEPT_WORDS.sub(lambda match: match[1], clause)}”")


def is_plural(noun: str) -> bool:
    return noun.endswith("s") and not noun.endswith(("ss", "us", "is")) and noun[-2:-1].islower()


def of_pastime(name: str, *, played: bool) -> str:
    return f"plays {name}" if played else f"is into {name}"


class Sentence:
    """A parsed clause whose words can be replaced."""

    def __init__(self, clause: str, parser: Parser, voices: Voices, *, past: bool) -> None:
        fixed = [
            (match.start() - 2 * n, match.end() - 2 * n - 2) for n, match in enumerate(KEPT_WORDS.finditer(clause))
        ]
        self.doc: Doc = parser.parse(clause.replace("\0", ""))
        self._free = [t for t in self.doc if not any(a <= t.idx < b for a, b in fixed) and t.text != "US"]
        self._words = [token.text for token in self.doc]
        self._voices, self._past = voices, past
        self.past_tense = any(token.tag_ == "VBD" for token in self.doc)

    def has(self, *words: str) -> bool:
        return any(token.lower_ in words for token in self._free)

    def opens_with(self, *words: str) -> bool:
        return bool(self._free) and self._free[0].i == 0 and self.doc[0].lower_ in words

    def verb_after(self, place: int) -> Token | None:
        """The verb of a subject that ends here. The tagger's own choice is often wrong in chat: "I like", "I run"."""
        for token in self.doc[place + 1 :]:
            if not (
                token.tag_ == "RB" or token.lower_ in _BEFORE_A_VERB or token.lower_.endswith("lly") or token.is_punct
            ):
                return token if token.is_alpha and token.pos_ not in ("CCONJ", "DET", "PRON") else None
        return None

    def text(self, start: int = 0, stop: int | None = None) -> str:
        pieces = zip(self._words[start:stop], self.doc[start:stop], strict=True)
        return "".join(word + token.whitespace_ for word, token in pieces if word).strip(" ,")

    @property
    def _demonym(self) -> bool:
        return self.doc[0].tag_ == "JJ" and self.doc[0].lower_.endswith(("an", "ese", "ish", "ch", "i"))

    def lower_first(self) -> None:
        if (
            self._free
            and self._free[0].i == 0
            and self.doc[0].pos_ != "PROPN"
            and not self._demonym
            and self._words[0].istitle()
        ):
            self._words[0] = self._words[0].lower()

    def without_emphasis(self, verb: Token) -> Token:
        """The verb that is left when "I do like it" has lost its "do"."""
        negated = any(child.dep_ == "neg" for child in verb.head.children)
        if verb.lower_ != "do" or verb.dep_ != "aux" or negated or self.verb_after(verb.i) != verb.head:
            return verb
        self._words[verb.i] = ""
        return verb.head

    def agree(self, verb: Token) -> None:
        """Make a verb, and those joined to it, agree with a name."""
        self._words[verb.i] = self._singular(verb)
        for other in verb.conjuncts:
            shares_subject = not any(child.dep_ in ("nsubj", "nsubjpass", "aux") for child in other.children)
            if other.i > verb.i and shares_subject and (other.tag_ == "VBP" or other.tag_ == "VB" != verb.tag_):
                self._words[other.i] = self._singular(other) if self._words[verb.i] != verb.lower_ else other.text

    def _singular(self, verb: Token) -> str:
        word = verb.lower_
        if word in _SINGULAR:
            return _SINGULAR[word]
        is_past = (
            word.removeprefix("re") in IRREGULAR
            or word in IRREGULAR
            or (word.endswith("ed") and not word.endswith("eed"))
            or verb.tag_ == "VBD"
        )
        if (
            word in _MODALS
            or (self._past if word in _SAME_IN_THE_PAST else is_past)
            or re.search(r"[^s]s$|..ing$", word)
        ):
            return word
        if re.search(r"[^aeiou]y$", word):
            return word[:-1] + "ies"
        return word + ("es" if word.endswith(("s", "sh", "ch", "x", "z", "o")) else "s")

    def depersonalise(self, start: int = 0, *, named: bool, always: bool = False) -> None:
        """Replace the first person by "they", or at first by the speaker's name if that has not come yet."""
        for token in self._free:
            if token.i < start or (token.lower_ == "mine" and token.pos_ == "NOUN" and token.lefts):
                continue
            if token.text == "I" and token.i > start and token.dep_ == "conj":  # "their sister and they" reads badly
                self._words[token.i] = self._voices.speaker
            elif token.lower_ in _THEY:
                self._replace(token, "" if named or token.lower_.endswith(("self", "selves")) else self._voices.speaker)
                named = not always
            elif token.lower_ in _YOU and self._voices.listener:
                self._replace(token, self._voices.listener)

    def _replace(self, pronoun: Token, name: str) -> None:
        possessive = pronoun.lower_ in ("my", "our", "mine", "ours", "your", "yours")
        self._words[pronoun.i] = name + "'s" * possessive if name else _THEY[pronoun.lower_]
        is_subject = pronoun.lower_ in ("i", "we") or (
            pronoun.lower_ == "you" and pronoun.dep_ == "nsubj" and pronoun.head.tag_ != "VB"
        )
        joined = pronoun.i > 0 and pronoun.nbor(-1).lower_ == "and" and pronoun.dep_ == "conj"
        if is_subject and not joined and (verb := self.verb_after(pronoun.i)) is not None:
            if name:
                self.agree(verb)
            else:
                self._words[verb.i] = _PLURAL.get(verb.lower_, verb.text)


def dangles(sentence: Sentence) -> bool:
    """Whether it has a "she", an "it" or a "that class" before any noun that this could stand for."""
    for token in sentence.doc:
        if token.pos_ in ("NOUN", "PROPN"):
            # "Ida suggested it": an object cannot stand for its own subject.
            if _in_subject(token) and _has_pronoun_object(sentence.doc):
                return True
            return [child.lower_ for child in token.children] in (["that"], ["those"])
        # "It's my birthday", "they've moved the meeting"
        arguments = {"it": ("ccomp", "xcomp", "attr"), "they": ("dobj",)}.get(token.lower_, ())
        empty = token.dep_ == "nsubj" and any(one.dep_ in arguments for one in token.head.rights)
        empty |= token.lower_ == "it" and token.head.dep_ == "ccomp"
        if (
            token.lower_ in _THIRD_PERSON
            and token.pos_ == "PRON"
            and token.tag_ != "WDT"
            and token.head.dep_ != "relcl"
            and not empty
        ):
            return True
    return False


def _in_subject(token: Token) -> bool:
    return any(one.dep_ == "nsubj" and one.head.dep_ == "ROOT" for one in (token, *token.ancestors))


def _has_pronoun_object(doc: Doc) -> bool:
    return any(one.lower_ in _THIRD_PERSON and one.dep_ == "dobj" and one.head.dep_ == "ROOT" for one in doc)


def of_speaker(sentence: Sentence) -> Wording | None:
    """A clause whose subject is "I", "we", "my ..." or "... and I", worded to follow the speaker's name."""
    doc = sentence.doc
    if sentence.opens_with("my", "our") and not _with_companion(doc):
        if not any(token.pos_ in ("VERB", "AUX") and token.dep_ not in ("amod", "acl", "relcl") for token in doc[2:]):
            return None
        sentence.depersonalise(1, named=True)
        return Wording("'s " + sentence.text(1))
    if companion := _with_companion(doc):
        others, rest = companion
        sentence.depersonalise(named=True)
        return Wording(f"and {sentence.text(*others)} {_rest(doc, sentence, rest)}")
    subject = next((token for token in doc if token.text == "I" or token.lower_ == "we"), None)
    if subject is None or not sentence.has("i", "we") or not _only_sets_the_scene(doc, subject.i):
        return None
    if (verb := sentence.verb_after(subject.i)) is None:
        return None
    sentence.lower_first()
    sentence.depersonalise(named=True)
    sentence.agree(sentence.without_emphasis(verb))
    scene, said = sentence.text(0, subject.i), sentence.text(subject.i + 1)
    if subject.i == 1 and doc[0].pos_ == "ADV":
        scene = scene if scene in ("now", "lately", "recently", "currently", "sometimes", "usually") else ""
    said = _FILLER.sub(r"\1", said)
    return Wording(f"{said} {scene}".strip())


def _rest(doc: Doc, sentence: Sentence, start: int) -> str:
    return re.sub(r"^was\b", "were", sentence.text(start))


def _with_companion(doc: Doc) -> tuple[tuple[int, int], int] | None:
    """In "Ida and I went" or "me and Ida went": where the others are, and where the rest begins."""
    words = [token.lower_ for token in doc[:9]]
    verb = next((token.i for token in doc[:9] if token.pos_ in ("VERB", "AUX") and token.i > 1), 0)
    if words[:2] in (["me", "and"], ["i", "and"]):
        return ((2, verb), verb) if verb > 2 else None
    for place in range(1, len(words) - 2):
        if (
            words[place : place + 2] in (["and", "i"], ["and", "me"])
            and not any(token.tag_ == "VBD" for token in doc[1:place])
            and not 0 < verb < place
            and "i" not in words[:place]
        ):
            return (0, place), place + 2
    return None


def _only_sets_the_scene(doc: Doc, subject: int) -> bool:
    """Whether what comes before the subject can move to the end: "Last year", "At Acme", "When I was ten"."""
    if not subject:
        return True
    before = doc[:subject]
    opens = doc[0].pos_ in ("ADP", "ADV") or doc[0].lower_ in (
        "last",
        "this",
        "next",
        "every",
        "yesterday",
        "today",
        "as",
    )
    return (
        opens
        and not any(t.pos_ in ("VERB", "AUX", "SCONJ") and t.lower_ != "as" for t in before)
        and (before[-1].lower_ not in (*_PREPOSITIONS, "when", "where", "that"))
    )


def of_anything(sentence: Sentence, *, about_another: bool) -> Wording | None:
    """A whole sentence as it stands, with the speaker's name for the first person. None if it is not a sentence."""
    finite = [
        t
        for t in sentence.doc[1:]
        if t.tag_ in ("VBZ", "VBD", "VBP", "MD", "VBN") and t.dep_ not in ("relcl", "acl", "amod")
    ]
    if not finite and not about_another:
        return None
    personal = sentence.has(*_THEY)
    sentence.lower_first()
    sentence.depersonalise(named=False, always=about_another)
    return Wording(sentence.text(), standalone=True, personal=personal)


def of_noun_phrase(sentence: Sentence) -> Wording | None:
    """A clause with no verb of its own, such as "my enrolment in the course"."""
    if not sentence.opens_with("my", "our", "the", "a", "an") or sentence.has(*_YOU):
        return None
    sentence.lower_first()
    sentence.depersonalise(named=True)
    return Wording("mentioned " + sentence.text())


def of_order(sentence: Sentence) -> Wording | None:
    """An imperative, as what the speaker wants of the assistant."""
    doc = sentence.doc
    if _has_own_verb(doc) and not sentence.opens_with("always", "never"):
        return None
    verb = next((t for t in doc[:8] if t.tag_ == "VB" or t.lower_ in ("always", "never")), None)
    if verb is None or any(t.dep_ in ("nsubj", "nsubjpass") and t.head.dep_ == "ROOT" and t.i < verb.i for t in doc):
        return None
    sentence.lower_first()
    sentence.depersonalise(named=True)
    order = re.sub(r"^(?:from now on|going forward|in future),? |\bplease ", "", sentence.text(), flags=re.I)
    if order.startswith(("when", "if ", "for ", "in ")):
        return Wording(f"told the assistant: {order}")
    order = re.sub(r"^(?:do not|(never)) ", lambda match: f"{match[1] or 'not'} to ", order, flags=re.I)
    return Wording("wants the assistant " + (order if order.startswith(("not to", "never to")) else "to " + order))


def _has_own_verb(words: Iterable[Token]) -> bool:
    """Whether a finite verb comes before anything that opens another clause."""
    for token in words:
        if token.tag_ in ("WDT", "WP", "WRB") or token.pos_ == "SCONJ" or token.lower_ in ("i", "we"):
            return False
        if token.tag_ in ("VBZ", "VBD", "VBP", "MD"):
            return True
    return False


def with_subject(clause: str, parser: Parser) -> str | None:
    """The clause with the "I", "I am" or "I have" that chat leaves out, if it reads as lacking one."""
    clause = clause[0].lower() + clause[1:]
    doc = parser.parse("I " + clause.replace("\0", ""))
    first = next((t for t in doc[1:] if t.tag_ != "RB" and t.lower_ not in _BEFORE_A_VERB), None)
    if first is None or any(t.dep_ in ("nsubj", "nsubjpass") and t.head.dep_ == "ROOT" for t in doc[1:]):
        return None
    if first.lower_.endswith("ing") and _has_own_verb(doc[first.i + 1 :]):  # "Sailing is my life"
        return None
    if first.lower_ == "having" and first.i + 1 < len(doc) and first.nbor().tag_ == "VBN":
        return "I " + clause.replace("having", "have", 1)
    if first.lower_ == "been":
        return "I have " + clause
    if first.tag_ in ("VBG", "JJ") or first.lower_.endswith("ing") or doc[1].lower_ == "not":
        return "I am " + clause
    if first.pos_ in ("VERB", "AUX") and first.tag_ != "VBZ":
        # "Allergic to nuts" and "obsessed with tea" are states, while "moved to Oslo" is a deed.
        state = first.tag_ == "VBN" and first.lower_ in ("born", "raised", "based", "obsessed", "hooked", "scared")
        return ("I was " if first.lower_ in ("born", "raised") else "I am " if state else "I ") + clause
    return "I " + clause if first.lower_ in ("love", "like", "hate") else None
