"""Help a parser trained on edited text with chat: mark its sentence breaks, and swap the words it misreads."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

from hgmem.extract.lexicon import ENTITIES, FACTS, GRAMMAR, PROSE
from hgmem.extract.prose import in_dictionary, is_pleasantry
from hgmem.extract.tree import word_at

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

_ANNOTATIONS: list[int | str] = ["TAG", "POS", "HEAD", "DEP", "LEMMA"]
_TASTE_VERBS = ("like", "dislike", "love", "hate", "despise", "fancy", "adore", "loathe", "detest", "dread")
_THIRD_PERSON = {"lives": "resides", "works": "resides", "loves": "enjoys", "likes": "enjoys", "hates": "enjoys"}
_NEVER_AUXILIARY = {*_TASTE_VERBS, *_THIRD_PERSON, "enjoy", "prefer", "tried", "started", "went"}
_MISREAD = {*_TASTE_VERBS, *_THIRD_PERSON, *ENTITIES.kin, "type"}
_BEFORE_VERB = (
    GRAMMAR.fillers - {"like", "so", "then", "too"}
    | GRAMMAR.negators
    | {"do", "strongly", "usually", "always", "particularly", "firmly", "secretly", "no", "longer"}
)
_QUESTIONS = ("do you", "what about", "how about", "are you", "have you", "did you")
_ASKING = {question.split()[0] for question in _QUESTIONS}


def stand_in(doc: Doc, dictionary: frozenset[str]) -> Doc:
    """The document to parse in place of `doc`. "Enjoy" is always a verb, while "like" and "love" often are not."""
    words = [token.text for token in doc]
    for token, last_word in zip(doc, ["", *words], strict=False):
        if token.lower_ in _MISREAD or last_word in ("eat", "drink", "type"):
            words[token.i] = _plainer(token)
        elif (
            last_word == "to" and word_at(token, -2) in ("listen", "listening") and token.is_lower and not token.is_stop
        ):
            words[token.i] = "jazz" if token.is_alpha and _is_plain(token, 1) else token.text  # "listen to indie rock"
        elif _is_odd_name(token, dictionary):
            words[token.i] = "Anna"
    if any(word != token.text for word, token in zip(words, doc, strict=True)):
        doc = type(doc)(doc.vocab, words=words, spaces=[bool(token.whitespace_) for token in doc])
    for before, token in pairwise(doc):
        if not token.is_space and _breaks(before, token):
            token.is_sent_start = True
    return doc


def restore(doc: Doc, parsed: Doc) -> Doc:
    """`doc` with the annotations of its stand-in."""
    if parsed is not doc:
        doc.from_array(_ANNOTATIONS, parsed.to_array(_ANNOTATIONS))  # type: ignore[arg-type]
        for token, other in zip(doc, parsed, strict=True):
            if token.orth != other.orth:
                token.lemma_ = token.lower_.removesuffix("s") if other.tag_ == "VBZ" else token.lower_
    for token in doc:
        if token.dep_ == "aux" and token.lower_ in _NEVER_AUXILIARY and token.head.i > token.i:
            _promote(token)
    return doc


def _promote(verb: Token) -> None:
    """Mend "I enjoy running" where it was parsed like "I am running"."""
    action = verb.head
    above, dep, fronted = action.head, action.dep_, [token for token in action.lefts if token.i < verb.i]
    verb.head, verb.dep_, verb.pos_ = verb if above == action else above, dep, "VERB"
    action.head, action.dep_ = verb, "xcomp"
    for token in fronted:
        token.head = verb


def _is_plain(token: Token, offset: int) -> bool:
    return word_at(token, offset).isalpha() and not token.nbor(offset).is_stop


def _is_odd_name(token: Token, dictionary: frozenset[str]) -> bool:
    """Whether this is a name that the tagger may not know: "my sister odile", "Ines lives in Porto"."""
    word = token.lower_
    if not token.is_alpha or token.is_stop or word in dictionary or is_pleasantry(word) or word in PROSE.english:
        return False
    if word_at(token, -2) == "my" and word_at(token, -1) in ENTITIES.kin | ENTITIES.pets:
        return token.is_title or not in_dictionary(word, dictionary)
    verb = word_at(token, 1)
    singular = verb in ("is", "has", "was") or (verb.endswith("s") and verb[:-1] in ENTITIES.human_verbs)
    return token.is_title and singular and word_at(token, -1) in ("", ".", "!", "?") and not word.endswith("ing")


def _plainer(token: Token) -> str:
    if token.lower_ in ENTITIES.kin and word_at(token, -1) == "my" and word_at(token, 1) and token.nbor().is_title:
        return "friend"
    if (token.lower_, word_at(token, 2)) == ("type", "diabetes") or (
        token.is_digit and word_at(token, 1) == "diabetes"
    ):
        return "chronic"
    if token.lower_ in _TASTE_VERBS and _is_verb(token):
        return "enjoy"
    if token.i and token.lower_ in _THIRD_PERSON and token.is_lower:
        before = token.nbor(-1)
        if (before.is_title and not before.is_stop) or before.lower_ in ENTITIES.kin | ENTITIES.given_names:
            return _THIRD_PERSON[token.lower_]
    # Many foods look like other parts of speech to the tagger: "can't eat gluten".
    is_last = not word_at(token, 1).isalpha() and token.is_lower and token.is_alpha and not token.is_stop
    if is_last and token.lower_ not in GRAMMAR.fillers | FACTS.frequencies and not token.lower_.endswith(("ly", "s")):
        follows_verb = word_at(token, -1) in ("eat", "drink") and token.lower_ not in GRAMMAR.manners
        return "food" if follows_verb else token.text
    return token.text


def subject_before(verb: Token) -> Token | None:
    """The word before a verb and its adverbs: the "I" of "I don't really like"."""
    offset = -1
    while word_at(verb, offset) in _BEFORE_VERB:
        offset -= 1
    return verb.nbor(offset) if word_at(verb, offset) else None


def _is_verb(token: Token) -> bool:
    subject = subject_before(token)
    before, after = subject.lower_ if subject is not None else "", word_at(token, 1)
    if before in ("and", "but") and token.lower_ != "like":
        return after == "to" or after.endswith("ing") or token.lower_ != "love"
    return before in ("i", "we")


def _only_reacts(comma: Token) -> bool:
    """Whether all that leads up to a comma is "oh no", "not really" or the like."""
    for offset in range(-1, -6, -1):
        word = word_at(comma, offset)
        if word in ("", ".", "!", "?"):
            return offset < -1
        if not (is_pleasantry(word) or word in ("not", "really", "me", "neither", "well", ",")):
            break
    return False


def _ends_a_reaction(word: Token) -> bool:
    """Whether this closes "that is nice" or "sorry to hear that", which chat runs on into the next sentence."""
    earlier = [word_at(word, -n) for n in (3, 2, 1)]
    if word.lower_ == "that":
        return earlier == ["sorry", "to", "hear"]
    if earlier[-1] in ("so", "very", "really", "too", "pretty"):
        earlier.pop()
    return word.lower_ in ENTITIES.judging and earlier[-2] == "that" and earlier[-1] in ("is", "'s", "sounds")


def _breaks(before: Token, token: Token) -> bool:
    mark = before.text
    if "\n" in mark or (before.whitespace_ and (not mark.strip(".!?;") or mark in ("-", "–", "—", "--"))):
        return True
    if (
        mark == ","
        and (token.is_lower or token.text == "I")
        and token.lower_ not in ("and", "but")
        and _only_reacts(before)
    ):
        return True
    if token.lower_ in ("i", "my") and _ends_a_reaction(before):
        return True
    if token.lower_ == "i" and before.is_alpha and not before.is_stop and word_at(token, 1) == "enjoy":
        # With an object of its own, this is no relative clause: "i am amy i hate clowns".
        has_object = bool(word_at(token, 2)) and token.nbor(2).is_alpha and not token.nbor(2).is_stop
        governs = GRAMMAR.reporting | GRAMMAR.conditions | GRAMMAR.negators
        return (
            has_object
            and before.lower_ not in GRAMMAR.vouching
            and all(word_at(token, -n) not in governs for n in range(1, 9))
        )
    # A question run on to a statement: "i love jazz do you play"
    run_on = (
        token.lower_ in _ASKING
        and f"{token.lower_} {word_at(token, 1)}" in _QUESTIONS
        and before.is_alpha
        and not before.is_stop
    )
    return run_on and not any(word_at(token, -n) in ("what", "which", "how", "whose") for n in range(1, 6))
