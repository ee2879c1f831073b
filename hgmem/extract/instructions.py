"""Standing instructions to an assistant: "always use metric", "from now on, keep it short"."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from hgmem.extract.keys import key
from hgmem.extract.lexicon import FACTS, GRAMMAR, TASTES, any_of
from hgmem.extract.reading import Reading
from hgmem.extract.wording import third_person
from hgmem.records import Claim

if TYPE_CHECKING:
    from spacy.tokens import Span, Token

# Imperatives are where the parser is weakest ("answer", "use" and "reply" are read as nouns), so this goes by position.
_STANDING = re.compile(any_of(TASTES.standing), re.I)
_ORDER = re.compile(
    rf"(?:(?:also|and|but|ok|okay|oh|so|btw|please|just|remember(?: to)?|make sure to"
    rf"|{any_of(TASTES.standing)})[,:]? )*"
    r"(?P<when>(?:when|whenever|if|every time) [^,]{3,80}, )?"
    r"(?:(?:can|could|would|will) you |I(?: want|'d like| would like| need|'d prefer| prefer) (?:that )?you (?:to )?"
    r"|you (?:should|must) )?(?:please )?"
    r"(?P<how>always |never |(?:don't|do not)(?: ever)? |stop |only )?"
    r"(?P<order>(?P<verb>[a-z]+) .+?)(?:,? please)?[\s.!?]*",
    re.I,
)
_PERSON = GRAMMAR.table("third_person") | {"i'm": "they are", "you": "the assistant", "your": "its"}
_PERSONAL = re.compile(any_of(_PERSON.keys() - {"us", "mine"}), re.I)
_REASON = re.compile(r"(?<=\w{3}), (?=I (?!want|need|prefer|would|'d)|I'm )|,? (?:because|since) ")
_THIS_TASK = re.compile(r"\b(?:this|these|that one|above|yet|for now)\b", re.I)


def instructions(reading: Reading) -> Iterator[Claim]:
    if reading.among_people:
        return  # "never give up!" is encouragement
    for sentence in reading.doc.sents:
        match = _ORDER.fullmatch(_REASON.split(sentence.text.strip())[0]) if len(sentence) < 45 else None
        if not match or _THIS_TASK.search(match["order"]):
            continue
        how, verb = (match["how"] or "").lower().strip(), match["verb"].lower()
        stem = verb.removesuffix("ing") if how == "stop" else verb
        if TASTES.assistant_verbs.isdisjoint((stem, stem + "e", stem[:-1])) or match["order"].startswith("give up"):
            continue
        order = _STANDING.sub("", verb + match["order"][len(verb) :], count=not match["when"]).strip(" ,")
        order = order if "whenever" not in match["order"] else verb + match["order"][len(verb) :]
        naming = order.startswith(("call me ", "address me as ")) and len(order.split()) <= 5
        about_replies = any(token.lower_ in TASTES.reply_words for token in sentence if token.lower_ != verb)
        standing = how in ("always", "never") or how.endswith("ever") or bool(_STANDING.search(sentence.text))
        if not (standing or naming or (about_replies and (how or verb in ("keep", "use", "avoid")))):
            continue
        refuses = how not in ("", "always", "only")
        lead = {"": "to", "always": "to always", "never": "never to", "only": "to only", "stop": "to stop"}
        when = f" {match['when'][0].lower()}{match['when'][1:-2]}" if match["when"] else ""
        when = re.sub(r"\byou (\w+)", lambda words: f"it {third_person(words[1])}", when)
        order = _PERSONAL.sub(lambda word: str(_PERSON[word[0].lower()]), order + when)
        text = f"wants the assistant {lead.get(how, 'not to')} {order}"
        yield Claim(
            "preference",
            text.replace("they am", "they are"),
            about=reading.about(sentence),
            value=order,
            slot=(not refuses and shared_slot(order)) or f"instruction:{key(_after(verb, sentence))}",
            polarity="dislike" if refuses else "like",
            kind="instruction",
            strength=0.9 if standing else 0.7,
            confidence=0.9 if standing or naming else 0.7,
            span=reading.offsets(sentence),
        )


def _after(verb: str, sentence: Span) -> list[Token]:
    start = next((token.i for token in sentence if token.lower_ == verb), sentence.start)
    return [token for token in sentence.doc[start : sentence.end] if token.pos_ in ("NOUN", "PROPN", "ADJ", "VERB")]


def shared_slot(order: str) -> str:
    """Instructions that cannot both be followed share a slot."""
    words = set(order.lower().split())
    if order.startswith(("call them ", "address them ")):
        return "instruction:form of address"
    if "when" in words or "if" in words:
        return ""
    for name, choices in TASTES.table("exclusive").items():
        if not words.isdisjoint(choices.split()):
            return f"instruction:{name}"
    speaks = not words.isdisjoint(("answer", "reply", "respond", "speak")) and not words.isdisjoint(FACTS.languages)
    return "instruction:language" if speaks else ""
