"""Find the people, pets, places, organisations, works and concepts in a parsed message."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING

from hgmem.extract.lexicon import ENTITIES, FACTS, PROSE, TASTES
from hgmem.extract.prose import in_dictionary, is_pleasantry
from hgmem.extract.tree import NOUNS, child, children, conjuncts, has_child, is_mine, is_plural, lemma, word_at
from hgmem.records import Mention
from hgmem.text.dates.names import MONTH, WEEKDAY

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span, Token

_KINDS = {"PERSON": "person", "GPE": "place", "LOC": "place", "FAC": "place", "ORG": "organisation"}
_KINDS |= {"WORK_OF_ART": "work", "PRODUCT": "concept", "EVENT": "concept"}
_CANONICAL = ENTITIES.table("canonical")
_PLACES = ENTITIES.regions | ENTITIES.cities
_CLASSIFYING_ENDINGS = ("ical", "ese", "ian", "can", "ish")
_NAMING = ("named", "called")


def relation_of(noun: Token) -> tuple[str, str]:
    """The canonical relation that a noun names and the kind of its bearer, or two empty strings."""
    word = lemma(noun)
    if word == "pig" and word_at(noun, -1) == "guinea":
        word = "guinea pig"
    word = _CANONICAL.get(word, word)
    if word == "law" and noun.i >= 4 and word_at(noun, -2) == "in":
        return f"{relation_of(noun.doc[noun.i - 4])[0] or 'relative'}-in-law", "person"
    kind = "person" if word in ENTITIES.kin else "pet" if word in ENTITIES.pets else ""
    if not kind or noun.pos_ not in NOUNS:
        return "", ""
    if word_at(noun, 1) == "-" and word_at(noun, 2) == "in":
        return f"{word}-in-law", kind
    if word != "ex" and "ex" in (word_at(noun, -1), word_at(noun, -2)):
        word = f"ex-{word}"
    if is_plural(noun):
        word += "ren" if word.endswith("child") else "s"
    return word.replace("babys", "babies"), kind


def is_place(name: str) -> bool:
    return name.lower() in _PLACES


class Mentions:
    """The mentions of one message, and the mention that each token is part of."""

    def __init__(self, doc: Doc, written: Callable[[Span], str], dated: set[int], dictionary: frozenset[str]) -> None:
        self._doc, self._written, self._dated, self._dictionary = doc, written, dated, dictionary
        self.at: dict[int, Mention] = {}
        self._names: dict[int, Span] = {}
        for span, kind in self._find_names():
            self._names |= {token.i: span for token in span}
            name = span.text.title() if span.text.islower() and kind != "concept" else span.text
            self._put(span, Mention(written(span), name, kind))
        for token in doc:
            if token.pos_ in NOUNS and (token.dep_ != "compound" or token.head.i in self._names):
                self._add_relation(token)
        for token in reversed(doc):
            self._add_concept(token)

    def all(self) -> tuple[Mention, ...]:
        return tuple(dict.fromkeys(self.at[index] for index in sorted(self.at)))

    def name_at(self, token: Token) -> Span | None:
        return self._names.get(token.i)

    def _put(self, span: Span, mention: Mention) -> None:
        self.at |= {token.i: mention for token in span}

    def _could_be_name(self, token: Token) -> bool:
        word = token.lower_
        if word in PROSE.english or token.i in self._dated or is_pleasantry(word) or word in WEEKDAY:
            return word == "us" and token.text == "US"
        if (word in MONTH and len(word) > 5) or (token.is_stop and token.is_lower and word not in ENTITIES.given_names):
            return False
        return (
            token.text[0].isalpha()
            and word not in _CANONICAL
            and (word not in ENTITIES.vague or word_at(token, -1) == "of")
        )

    def _looks_like_name(self, token: Token) -> bool:
        if not self._could_be_name(token):
            return False
        if token.text[0].isupper() and not token.is_sent_start:
            return token.pos_ in NOUNS or token.lower_ not in self._dictionary
        if token.lower_ in ENTITIES.given_names or token.lower_ in _PLACES:
            return True
        if (
            word_at(token, -1) == "at"
            and word_at(token, -2) in ("work", "works")
            and token.lower_ not in ("home", "night")
        ):
            return token.dep_ == "pobj" and not token.n_lefts and token.pos_ in NOUNS and not is_plural(token)
        if (
            token.is_title
            and token.dep_ == "nsubj"
            and token.pos_ in NOUNS
            and token.head.tag_ == "VBZ"
            and is_plural(token)
        ):
            return True  # "Ines is" is no plural
        if token.pos_ == "PROPN" and token.is_title and token.dep_ in ("nsubj", "compound", "poss"):
            ordinary = in_dictionary(token.lower_, self._dictionary) and token.dep_ == "nsubj"
            return not relation_of(token)[0] and not (
                ordinary and lemma(token.head) == "be" and not _of_person(token.head)
            )
        unknown = not in_dictionary(token.lower_, self._dictionary)
        return unknown and (token.pos_ == "PROPN" or word_at(token, -1) in _NAMING or self._follows_relation(token))

    def _follows_relation(self, token: Token) -> bool:
        return token.i > 1 and word_at(token, -2) == "my" and bool(relation_of(token.nbor(-1))[0])

    def _find_names(self) -> Iterator[tuple[Span, str]]:
        doc, labels = self._doc, dict[int, str]()
        for entity in doc.ents:
            inner = [token.i for token in entity if self._could_be_name(token) and lemma(token) not in TASTES.devotees]
            if entity.label_ in _KINDS and inner and any(map(self._looks_like_name, entity)):
                span = doc[inner[0] : inner[-1] + 1]
                if not any(token.is_space or token.text in ",!" or token.tag_ == "VBZ" for token in span):
                    labels |= dict.fromkeys(range(span.start, span.end), _KINDS[entity.label_])
        named = labels.keys() | {token.i for token in doc if self._looks_like_name(token)}
        named |= {token.i for token in doc if self._joins_names(token, named)}
        named -= {
            i for i in named if doc[i].lower_ == "and" and labels.get(i) not in ("work", "concept") and _is_list(doc[i])
        }
        for start in sorted(index for index in named if index - 1 not in named):
            span = doc[start : next(index for index in count(start) if index not in named)]
            yield span, self._kind(span, labels.get(span.root.i, ""))

    def _joins_names(self, token: Token, named: set[int]) -> bool:
        """The small words of "Game of Thrones" and "Papa Murphy's", and capitalised ones such as "Game Boy"."""
        if token.lower_ in ("the", "our") and word_at(token, -1) == "of" and token.i - 2 in named:
            return bool(word_at(token, 1)) and token.nbor().is_title
        if token.is_title and not token.is_sent_start and token.lower_ != "i" and token.i not in self._dated:
            return token.i - 1 in named or (token.i + 1 in named and not token.is_stop)
        if token.i - 1 not in named:
            return False
        if token.lower_ == "'s":
            owns = word_at(token, 1).isalpha() and not token.nbor().is_stop  # "Emily's wedding"
            return token.tag_ == "POS" and token.head.dep_ != "poss" and not owns
        if token.lower_ == "of" and word_at(token, 1) in ("the", "our") and word_at(token, 2):
            return token.nbor(2).is_title  # "Lord of the Rings"
        joins = token.lower_ in ("of", "&") or (token.text == "-" and not token.whitespace_)
        return joins and bool(word_at(token, 1)) and token.nbor().is_title and token.i + 1 not in self._dated

    def _kind(self, span: Span, recognised: str) -> str:
        """The words around a name say more than the small recogniser does."""
        root, text = span.root, span.text.lower()
        before, after = word_at(span[0], -1), word_at(span[-1], 1)
        governor = lemma(root.head.head if root.dep_ == "pobj" else root.head)
        if text in _PLACES or (governor in ("live", "move", "relocate") and before in ("in", "to", "from")):
            return "place"
        if text in FACTS.languages:
            return "concept"
        employs = root.dep_ == "dobj" and (
            governor == "quit" or (governor in ("join", "leave") and text not in ENTITIES.given_names)
        )
        if employs or (governor in _EMPLOYMENT and before in ("at", "for")):
            return "organisation"
        titled = root.dep_ == "attr" and any(
            lemma(t) in ("film", "movie", "book", "song", "show", "game", "album") for t in children(root.head, "nsubj")
        )
        if titled or before == after == '"' or (root.dep_ == "dobj" and governor in ENTITIES.work_verbs):
            return "work"
        set_off = after in ("", ",", "!", ".", "?", "-") and len(span) == 1
        addressed = before in ENTITIES.greetings or (before == "," and root.dep_ not in ("conj", "appos"))
        addressed |= before == "," and word_at(span[0], -2) in PROSE.pleasantries
        addressed |= bool(span[0].is_sent_start) and after == "," and root.dep_ != "nsubj"
        if span.text.isupper() and len(span.text) > 1:
            return "concept" if recognised in ("", "person") else recognised
        if (set_off and addressed) or before in ("hey", "hi") or text in ENTITIES.given_names:
            return "person"
        if root.dep_ == "nsubj" and governor == "be" and _of_person(root.head):
            return "person"
        if root.dep_ == "nsubj" and len(span) == 1 and (governor in TASTES.scores("verbs") or governor in _HUMAN_VERBS):
            return "person"
        if (
            len(span) == 1
            and span.text.istitle()
            and recognised in ("", "organisation")
            and _is_treated_as_person(root)
        ):
            return "person"
        return recognised or "concept"

    def _add_relation(self, noun: Token) -> None:
        relation, kind = relation_of(noun)
        if not relation or len(self._names.get(noun.i) or "") > 1 or noun.i in self.at.keys() - self._names.keys():
            return
        names = self._names_of(noun) if relation != "family" else []
        head = noun.head if noun.dep_ == "compound" else noun
        owner = child(noun, "poss") or child(head, "poss")
        mine = is_mine(noun) or is_mine(head) or (owner is None and _speaker_has(head))
        mine |= (
            noun.dep_ == "nsubj" and not noun.n_lefts and relation.endswith(("mother", "father"))
        )  # "Mum is visiting"
        start = min(noun.i, owner.left_edge.i if owner else noun.i)
        phrase = self._doc[start : noun.i + (5 if word_at(noun, 2) == "in" and "-in-" in relation else 1)]
        for name in names:
            whole = self._doc[start : name.end] if name.start == noun.i + 1 else name
            single = relation.removesuffix("ren").removesuffix("s") if is_plural(noun) else relation
            named = replace(self.at[name.start], text=self._written(whole), kind=kind, relation=single if mine else "")
            self._put(name, replace(named, name=named.name.title() if named.name.islower() else named.name))
        if names and not is_plural(noun):
            self.at[noun.i] = self.at[names[0].start]
        elif mine and noun.dep_ != "compound":
            self._put(phrase[-1:] if owner is None else phrase, Mention(self._written(phrase), "", kind, relation))
        elif owner is not None and (known := self.at.get(owner.i)) and known.kind == "person":
            self.at[noun.i] = Mention(self._written(phrase), f"{known.name or known.relation}'s {relation}", kind)

    def _names_of(self, noun: Token) -> list[Span]:
        """The names given to a relative or pet: next to the noun, by "named", or across "is"."""
        doc, verb = self._doc, noun.head
        found = [
            name
            for name in children(noun, "appos")
            if not has_child(name, "not") and word_at(name.left_edge, -1) != "not"
        ]
        if noun.i + 1 in self._names and noun.whitespace_:
            found.insert(0, doc[noun.i + 1])
        for offset in (1, 2):
            if word_at(noun, offset) in _NAMING and word_at(noun, offset + 1):
                found.append(doc[noun.i + offset + 1])
        if noun.dep_ == "appos" and is_mine(noun) and word_at(noun.left_edge, -1) == ",":
            addressed = noun.head.dep_ in ("ROOT", "npadvmod", "intj") or word_at(noun.right_edge, 1) not in (
                ",",
                ".",
                "!",
                "",
            )
            found += [] if addressed else [noun.head]
        if noun.dep_ == "poss" and lemma(verb) == "name":
            noun, verb = verb, verb.head
        if lemma(verb) == "be" and not child(verb, "neg") and noun.dep_ in ("attr", "nsubj"):
            found += [other for other in children(verb, "nsubj", "attr", "acomp") if other.pos_ != "ADJ"]
        later = doc[noun.i + 1 : noun.i + 14]
        nearer = next((t.i for t in later if relation_of(t)[0]), len(doc))
        for token in later:  # "We got a puppy. His name is Biscuit."
            introduces = token.lower_ in ("his", "her", "its") and (word_at(token, 1), word_at(token, 2)) == (
                "name",
                "is",
            )
            if introduces and token.i < nearer and token.i + 3 in self._names:
                found.append(token.nbor(3))
        if is_plural(noun):
            found = [item for token in found for item in conjuncts(token)]
        spans = {span.start: span for token in found if token.i != noun.i and (span := self._names.get(token.i))}
        return [span for span in spans.values() if span.text.lower() not in _PLACES | FACTS.languages]

    def _add_concept(self, token: Token) -> None:
        if token.i in self.at or token.i in self._dated or not token.text[0].isalpha() or len(token) < 2:
            return
        activity = token.tag_ == "VBG" and token.dep_ in ("xcomp", "nsubj", "dobj") and not child(token, "dobj")
        activity = activity and (lemma(token.head) in TASTES.scores("verbs") or lemma(token.head) in ("go", "be"))
        colour = token.lower_ in TASTES.colours and token.dep_ != "amod"
        if not (token.pos_ in NOUNS or colour or (activity and lemma(token) not in FACTS.stative | FACTS.steering)):
            return
        if is_pleasantry(token.lower_) or token.lower_ in PROSE.english or token.lower_ in WEEKDAY or token.is_stop:
            return
        start = token.i
        while start and start - 1 not in self.at and _classifies(self._doc[start - 1], start, token.i):
            start -= 1
        word = token.lower_ if activity or not is_plural(token) else lemma(token)
        if start == token.i and (word in ENTITIES.airy or _only_describes(token)):
            return
        if word in ENTITIES.vague or lemma(token) in TASTES.devotees:
            return
        own = span = self._doc[start : token.i + 1]
        name = self._names.get(start - 1)
        if name is not None and name.root.head.i == token.i and name.root.dep_ in ("compound", "amod"):
            span = self._doc[name.start : token.i + 1]  # "Mediterranean diet", with "Mediterranean" a mention too
        lead = span.text.removesuffix(own.text) + own.text.lower().removesuffix(token.lower_)
        self._put(own, Mention(self._written(span), lead + word))


_EMPLOYMENT = {"work", "intern", "hire", *FACTS.jobs, *FACTS.occupations}
_BUSINESS = {"interview", "job", "account", "contract", "be", "work", "build", "fly", "book", "go"}
_HUMAN_VERBS = ENTITIES.human_verbs


def _classifies(modifier: Token, first: int, last: int) -> bool:
    """Whether a word belongs in the name of the concept that follows it: "ice cream", "historical fiction"."""
    if not first <= modifier.head.i <= last or modifier.lower_ in ENTITIES.judging or not modifier.is_alpha:
        return False
    if modifier.dep_ == "amod" and first == last:
        word = modifier.lower_
        return word in ENTITIES.classifying or modifier.tag_ == "NN" or word.endswith(_CLASSIFYING_ENDINGS)
    return modifier.dep_ == "compound" and last - first < 2 and modifier.tag_ != "NNS"


def _is_treated_as_person(name: Token) -> bool:
    head = name.head
    if name.dep_ == "pobj":
        return (head.lower_ == "with" and lemma(head.head) not in _BUSINESS) or (
            head.lower_ == "to" and lemma(head.head) in ("give", "talk", "speak")
        )
    if name.dep_ == "poss":
        return bool(relation_of(head)[0]) or head.lower_ in ("birthday", "wedding")
    feelings = {state.partition("_")[0] for state in TASTES.scores("states")}
    return name.dep_ == "nsubj" and (has_child(head, *feelings, *TASTES.allergic) or head.lower_ in feelings)


def _of_person(be: Token) -> bool:
    """Whether "is" leads to a relative, a pet or a trade, so that its subject is a name: "Rose is my aunt"."""
    return any(relation_of(noun)[0] or lemma(noun) in FACTS.occupations for noun in children(be, "attr"))


def _is_list(conjunction: Token) -> bool:
    """Whether "and" stands between two one-word names, which the recogniser likes to run together."""
    return not any(
        word_at(conjunction, n) and conjunction.nbor(n).is_title and conjunction.nbor(n).pos_ == "PROPN"
        for n in (-2, 2)
    )


def _only_describes(noun: Token) -> bool:
    """In "he is a legend" and "that show", the noun describes something else rather than brings up a new thing."""
    if noun.dep_ == "attr" and has_child(noun, "a", "an") and not child(noun.head, "expl"):
        return not has_child(noun.head, "i")
    return has_child(noun, "that", "this") and noun.tag_ == "NN"


def _speaker_has(noun: Token) -> bool:
    """Whether this is the "a sister" of "I have a sister"."""
    while noun.dep_ == "conj":
        noun = noun.head
    verb = noun.head
    subject = child(verb, "nsubj")
    if noun.dep_ != "dobj" or subject is None or subject.lower_ not in ("i", "we") or child(verb, "neg"):
        return False
    if any(word.lower_ == "no" for word in noun.lefts) or any(aux.tag_ == "MD" for aux in verb.lefts):
        return False
    return lemma(verb) in ("have", "own", "adopt", "rescue", "get") and not child(verb, "mark")
