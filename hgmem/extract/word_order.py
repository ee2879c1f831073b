"""Preferences read from word order alone, for the fragments and run-on sentences where the parse fails."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from hgmem.extract.fragments import Found, after, before, is_content, is_stated
from hgmem.extract.hints import subject_before
from hgmem.extract.idioms import idioms
from hgmem.extract.keys import key
from hgmem.extract.lexicon import GRAMMAR, TASTES
from hgmem.extract.reading import Reading
from hgmem.extract.tree import NOUNS, lemma, word_at
from hgmem.extract.wording import Phrase, third_person
from hgmem.records import Claim

if TYPE_CHECKING:
    from spacy.tokens import Token

_VERBS, _FEELINGS, _STATES = (TASTES.scores(name) for name in ("verbs", "feelings", "states"))
_EFFECTS = TASTES.scores("effects")
_ARTICLES = ("a", "an", "the", "any", "some", "to", "my", "all", "probably", "definitely", "actually")
_CONSTRAINING = ("avoids", "cannot", "insists", "is cutting", "is only")
# Each rule starts from one of these words.
_CUES = {*_VERBS, *_FEELINGS, *(state.partition("_")[0] for state in _STATES), *TASTES.favourites, *TASTES.pastimes}
_CUES |= {"mine", "make", "drive", "sucks", "rocks", "besides", "aside", "apart"}
_CUES |= {"not", "but", "than", "especially", "or", "as", "except"}


def by_word_order(reading: Reading, known: list[Claim]) -> Iterator[Claim]:
    """Preferences whose targets the `known` claims do not cover."""
    covered = " ".join(claim.text.lower() for claim in known if claim.layer == "preference" or claim.ends)
    values = " ".join(claim.value.lower() for claim in known if claim.layer == "preference")
    for rule, token, (words, text, score, slot) in _candidates(reading):
        nouns = [word for word in words if is_content(word)]
        if not nouns or (rule is not _echo and not is_stated(token)):
            continue
        if nouns[0].lower_ in covered and (rule not in (_exception, idioms) or nouns[0].lower_ in values):
            continue
        target = Phrase(reading, words).text
        while len(words) > 1 and (words[0].lower_ in _ARTICLES or lemma(words[0]) in ("eat", "drink")):
            words = words[1:]
        covered, values = f"{covered} {target.lower()}", f"{values} {target.lower()}"
        yield Claim(
            "preference",
            text.replace("{}", target),
            about=reading.about(words),
            value=Phrase(reading, words).text,
            slot=slot or f"taste:{key(words)}",
            rival_slot=f"taste:{key(words)}" if slot and score > 0 else "",
            polarity="like" if score > 0 else "dislike",
            kind="constraint" if text.startswith(_CONSTRAINING) else "taste",
            strength=abs(score),
            confidence=0.7 if abs(score) >= 0.5 else 0.5,
            span=reading.offsets(token.sent),
        )


def _candidates(reading: Reading) -> Iterator[tuple[object, Token, Found]]:
    """What each rule finds, with the word that it started from."""
    for token in (token for token in reading.doc if token.lower_ in _CUES or lemma(token) in _CUES):
        for rule in (_verb, _favourite, _mine, _feeling, _effect, _listed, _echo, _exception):
            yield from ((rule, token, found) for found in rule(reading, token))
    yield from ((idioms, token, found) for token, found in idioms(reading))


def _verb(reading: Reading, token: Token) -> Iterator[Found]:
    """ "i hate clowns", "what I don't like is broccoli"."""
    subject = subject_before(token) if token.lower_ in _VERBS and token.lower_ != "dig" else None
    if subject is None or (subject.lower_ != "i" and not _shares_subject(subject)):
        return
    negated = any(word.lower_ in GRAMMAR.negators or word.lower_ == "no" for word in token.doc[subject.i : token.i])
    score, text = _VERBS[token.lower_], f"{third_person(token.lower_)} {{}}"
    if negated:
        score, text = -0.6 * (score > 0), f"does not {token.lower_} {{}}"
    if word_at(subject, -1) == "which":
        return
    cleft = next((word for word in token.doc[token.i + 1 : token.i + 4] if word.lower_ == "is"), None)
    if cleft is not None and {w.lower_ for w in token.doc[token.i + 1 : cleft.i]} <= {"the", "most", "best"}:
        token = cleft
    elif token.i and word_at(subject, -1) == "what" and word_at(token, 1) == "?":  # "You know what I hate? Queues."
        token = token.nbor()
    elif word_at(token, 1) in ("not", "no", "neither") or (
        negated and word_at(token, -1) in ("just", "only", "always")
    ):
        return
    for item in after(token) if score else ():
        remark = score > 0 and reading.previous is not None and word_at(token, 1) == "the"
        remark |= any(word.lower_ in TASTES.unspecific for word in item) or _is_bare_definite(item)
        if not remark and not any(word.lower_ in TASTES.avoids or word.lower_ == "not" for word in item):
            yield item, text, score, ""


def _shares_subject(link: Token) -> bool:
    """Whether "..., can't stand" or "... but hate" carries on a sentence that began with "I"."""
    subjects = [word.lower_ for word in link.doc[link.sent.start : link.i] if word.dep_ == "nsubj"]
    verb_follows = word_at(link, 1) in ("do", "hate", "dislike", "really") and word_at(link, 2) != "you"
    return link.lower_ in (",", "but", "and") and subjects[-1:] == ["i"] and verb_follows


def _is_bare_definite(item: list[Token]) -> bool:
    """ "The film" does not say which."""
    return len(item) == 2 and item[0].lower_ == "the" and lemma(item[1]) in TASTES.titled


def _category(favourite: Token) -> list[Token]:
    words: list[Token] = []
    for word in favourite.doc[favourite.i + 1 : min(favourite.i + 5, favourite.sent.end)]:
        if word.pos_ != "NOUN" and word.lower_ != "of":
            break
        words.append(word)
    return words


def _as_favourite(items: list[list[Token]], category: list[Token], least: bool = False) -> Iterator[Found]:
    named = " ".join(word.lower_ for word in category)
    kind = key(word for word in category if word.pos_ == "NOUN" and lemma(word) not in ("kind", "type"))
    if kind.startswith(("part", "memor", "moment")):
        return
    for item in items:
        if kind and len(items) == 1 and category[-1].tag_ == "NN":
            slot = f"{'least ' * least}favourite:{kind.replace('colour', 'color')}"
            yield item, f"'s {'least ' * least}favourite {named} is {{}}", -0.7 if least else 1.0, slot
        else:
            yield item, "dislikes {}" if least else "loves {}", -0.7 if least else 0.9, ""


def _favourite(reading: Reading, token: Token) -> Iterator[Found]:
    """ "my hobby is gardening", "purple, my favourite colour", "my favourite film, which is Alien"."""
    least = word_at(token, -1) == "least"
    offset = -2 if least or word_at(token, -1) in ("absolute", "real", "new", "main") else -1
    if not (lemma(token) in TASTES.favourites or lemma(token) in TASTES.pastimes) or word_at(token, offset) != "my":
        return
    category, first = _category(token), token.nbor(offset)
    last = category[-1] if category else token
    if lemma(last) in ("color", "colour"):  # whatever the wording, the colour named nearby is the one
        near = token.doc[max(token.i - 12, 0) : token.sent.end]
        named = [[word] for word in near if word.lower_ in TASTES.colours]
        if len(named) == 1 or last.tag_ == "NNS":
            yield from _as_favourite(named, category, least)
        return
    following = [word_at(last, n) for n in (1, 2, 3)]
    link = next((n for n, word in enumerate(following, 1) if word in ("is", "are")), 0)
    if link and set(following[: link - 1]) <= {",", "which"}:
        yield from _as_favourite(after(last.nbor(link)), category, least)
        return
    if word_at(first, -1) == "of" and word_at(first, -2) == "one":
        first, category = first.nbor(-2), []
    if word_at(first, -1) in ("is", "are", "'s", "its"):
        first = first.nbor(-1)
        first = first.nbor(-1) if word_at(first, -1) in ("it", "that", "which", "they") else first
    elif category and following[0] == "," and reading.mentions.at.get(last.i + 2):  # "my favourite band, Muse"
        yield from _as_favourite(
            [item for item in after(last.nbor()) if all(w.pos_ != "VERB" for w in item)], category, least
        )
        return
    elif (
        word_at(last, 1) == "-"
        or not (first.i and (first.nbor(-1).is_punct or first.nbor(-1).pos_ in NOUNS))
        or (following[0] and not last.nbor().is_punct)
    ):
        return
    yield from _as_favourite(before(first), category, least)


def _mine(reading: Reading, token: Token) -> Iterator[Found]:
    """ "Do you have a favourite colour? Mine is blue."."""
    if token.lower_ == "mine" and word_at(token, 1) in ("is", "are"):
        asked = [word for word in token.doc[max(token.i - 15, 0) : token.i] if lemma(word) in TASTES.favourites]
        if asked and "my" not in (word_at(asked[-1], -1), word_at(asked[-1], -2)):
            yield from _as_favourite(after(token.nbor()), _category(asked[-1]), word_at(asked[-1], -1) == "least")


def _feeling(reading: Reading, token: Token) -> Iterator[Found]:
    """ "my love of animals",  "I am fond of cats"."""
    link, word = word_at(token, 1), token.lower_
    score, text = 0.0, ""
    if link in ("for", "of") and word_at(token, -1) in ("my", "our") and word in _FEELINGS:
        score, text = _FEELINGS[word], f"has a {word} {link} {{}}".replace("a a", "an a").replace("a i", "an i")
    elif (subject := subject_before(token)) is not None and _is_of_speaker(subject):
        negated = any(other.lower_ in GRAMMAR.negators | {"no"} for other in token.doc[subject.i : token.i])
        score, text = _STATES.get(f"{word}_{link}", 0) * (not negated), f"is {word} {link} {{}}"
    for item in after(token.nbor()) if abs(score) > 0.5 else ():
        if item[0].lower_ != "the":
            yield item, text, score, ""


def _is_of_speaker(link: Token) -> bool:
    if link.lower_ in ("am", "'m"):
        return word_at(link, -1) == "i"
    return link.lower_ == "but" and [w.lower_ for w in link.doc[link.sent.start : link.i] if w.dep_ == "nsubj"] == ["i"]


def _effect(reading: Reading, token: Token) -> Iterator[Found]:
    """ "my commute really makes me angry", "opera sucks"."""
    word = token.lower_
    effect = word if word in ("sucks", "rocks") and not word_at(token, 1).isalpha() else ""
    if word in ("make", "makes", "drive", "drives") and word_at(token, 1) == "me":
        effect = word_at(token, 3 if word_at(token, 2) in ("feel", "so", "really") else 2)
    score = _EFFECTS.get(effect) or _EFFECTS.get(effect.removesuffix("s"), 0)
    start = token.nbor(-1) if word_at(token, -1) in ("really", "always") else token
    items = before(start) if score and start.i and not start.nbor(-1).is_punct else []
    opening = items[0][0] if items else token
    if (
        items
        and (opening.is_sent_start or word_at(opening, -1) in ("my", "but", "because", ","))
        and opening.lower_ != "the"
    ):
        owner = "their " * (word_at(opening, -1) == "my")
        yield from ((item, f"{'likes' if score > 0 else 'dislikes'} {owner}{{}}", score, "") for item in items)


def _listed(reading: Reading, token: Token) -> Iterator[Found]:
    """ "I have hobbies like chess", "besides hiking, I also enjoy ..."."""
    word, link = token.lower_, word_at(token, 1)
    if word == "hobbies" and link in ("like", "include", "including") and token.sent[0].lower_ != "you":
        mine = any(other.lower_ in ("i", "my") for other in token.doc[token.sent.start : token.i])
        yield from ((item, "enjoys {}", 0.7, "") for item in after(token.nbor()) if mine)
    elif word == "besides" or (word in ("aside", "apart") and link == "from"):
        also = [other for other in token.doc[token.i : token.sent.end] if other.lower_ == "also"]
        if also and word_at(also[0], -1) == "i" and _VERBS.get(word_at(also[0], 1), 0) > 0:
            yield from ((item, "likes {}", 0.6, "") for item in after(token if word == "besides" else token.nbor()))


def _echo(reading: Reading, token: Token) -> Iterator[Found]:
    """Answering one's own question: "Do you like jazz? I do."."""
    if token.lower_ not in ("like", "love", "enjoy", "hate") or word_at(token, -1) != "you":
        return
    if "as much as i" in token.doc[token.i : token.sent.end].text.lower():
        yield from ((item, f"{token.lower_}s {{}}", _VERBS[token.lower_], "") for item in after(token))
    if token.lower_ == "hate":
        return
    answer = [word.lower_ for word in token.doc[token.sent.end : token.sent.end + 4] if not word.is_punct]
    if answer[:2] == ["i", "do"] and token.doc[token.sent.end].sent[-1].i < token.sent.end + 4:
        negated = not GRAMMAR.negators.isdisjoint(answer)
        for item in after(token):
            yield item, "does not like {}" if negated else "likes {}", -0.6 if negated else 0.6, ""


def _exception(reading: Reading, token: Token) -> Iterator[Found]:
    """ "I love cooking but not baking", "I like all music. Except country."."""
    contrasts = token.lower_ == "not" and (token.is_sent_start or word_at(token, -1) in ("but", "just"))
    contrasts |= token.lower_ == "but" and word_at(token, -1) in ("all", "everything", "anything")
    contrasts |= token.lower_ == "besides" and not token.is_sent_start
    contrasts |= token.lower_ == "than" and word_at(token, -1) == "other"
    # These carry the last verb's own feeling on to something more: "I hate bugs, especially wasps".
    extends = token.lower_ == "especially" or (token.lower_ == "or" and bool(token.is_sent_start))
    extends |= token.lower_ == "as" and word_at(token, -1) == "much" and word_at(token, -2) == "as"
    if not (contrasts or extends or token.lower_ == "except"):
        return
    earlier = token.doc[max(token.i - 10, 0) : token.i]
    verb = next((w for w in reversed(earlier) if w.tag_ in ("VBP", "VBZ", "VBD") or w.lower_ in _VERBS), None)
    subject = subject_before(verb) if verb is not None and verb.lower_ in _VERBS else None
    if verb is None or subject is None or subject.lower_ != "i":
        return
    negated = any(word.lower_ in GRAMMAR.negators | {"no"} for word in token.doc[subject.i : verb.i])
    liked = _VERBS[verb.lower_] > 0 and not negated
    if (not extends and not liked) or (negated and (_VERBS[verb.lower_] < 0 or token.lower_ == "as")):
        return
    for item in after(token.nbor() if word_at(token, 1) == "for" and not extends else token):
        if item[0].pos_ not in ("ADP", "ADV", "SCONJ") and len(item) <= 3:
            yield (item, "likes {}", 0.6, "") if liked and extends else (item, "does not like {}", -0.5, "")
