"""Edits that turn chat into the edited English that the parser was trained on."""

from __future__ import annotations

import re
from collections.abc import Iterator

from hgmem.extract.lexicon import ENTITIES, PROSE, any_of

Edit = tuple[int, int, str]

DRAWN_OUT = re.compile(r"(.)\1\1+")
_RESPELL = PROSE.table("respell")
_NAMES = ENTITIES.regions | ENTITIES.cities | ENTITIES.given_names
_TOKEN = re.compile(r"(?<![\w'./@-])[A-Za-z]+(?:'[a-z]+)?(?![\w/@-]|\.\w)")
_LAUGH = re.compile(r"(?<=\w),? (?:lol|lmao|haha+|hehe|btw|by the way|to be honest|tbh|imo|ngl|tho)\b([.!?,])?", re.I)
_STRESSED = re.compile(r"\b(?:lo{3,}ve+|love{3,}|ha{3,}te|so{3,})\b", re.I)
_AGE_AND_SEX = re.compile(r"(?:(?<=\bi'm )|(?<=\bim )|(?<=\bi am ))([1-9]\d)[fm]\b", re.I)

_WITHOUT_I = (
    rf"(?:{any_of(PROSE.before_subjectless)} )?(?:(?:{any_of(PROSE.subjectless)}|\w{{3,}}[^e\W]ed(?= (?:out|up|an?) )) "
    r"(?!(?:is|was|you|it|that|to hear|by|me)\b)\w"
    r"|hate (?:it|them)\b|(?:don'?t|do not|can'?t|cannot) (?:really )?(?:like|stand|get enough) )"
)
_WITHOUT_HAVE = r"been \w+ing |(?:never|always) (?:really )?(?:been|liked|loved|hated) "
_WITHOUT_AM = (
    r"gonna |just (?:watch|read|play|listen|eat|drink)ing "
    rf"|(?:(?:so|just|really|totally|currently|kinda|not) )*{any_of(PROSE.without_am)} "
    r"(?![^.!?\n,]{0,80}\b(?:is|are|was|were|has|can|will|would|sounds?|makes?|helps?|must)\b)"
)
_WITHOUT_A = r"(?:big|huge|massive) (?:\w+ )?fan\b(?! of (?:you|your|it|that|this)\b)"
_SUBJECTLESS = re.compile(
    r"(?:^|(?<=[.!?:-] )|(?<=, )(?=just \w+ing |went |got back ))(?![^.!?\n]{0,200}\?)"
    rf"(?:{any_of(PROSE.reactions)},? )?"
    rf"(?={_WITHOUT_I}|(?P<have>{_WITHOUT_HAVE})|(?P<am>{_WITHOUT_AM})|(?P<a>{_WITHOUT_A}))",
    re.I | re.M,
)


def flourishes(text: str) -> Iterator[Edit]:
    """Take out a closing "lol", the extra letters of "loooove" and the "f" of "I'm 29f"."""
    yield from ((*laugh.span(), laugh[1] or ".") for laugh in _LAUGH.finditer(text))
    yield from ((*word.span(), DRAWN_OUT.sub(r"\1", word[0])) for word in _STRESSED.finditer(text))
    yield from ((*age.span(), age[1]) for age in _AGE_AND_SEX.finditer(text))


def subjects(text: str) -> Iterator[Edit]:
    """Put back the "I" of "went fishing", or the "I'm" of "off to Rome"."""
    for match in _SUBJECTLESS.finditer(text):
        subject = "I've" if match["have"] else "I'm" if match["am"] else "I'm a" if match["a"] else "I"
        yield match.end(), match.end() + 1, f"{subject} {text[match.end()].lower()}"


def respellings(text: str) -> Iterator[Edit]:
    tokens = list(_TOKEN.finditer(text))
    taken = 0
    for token, following in zip(tokens, [*tokens[1:], *tokens[-1:]], strict=True):
        for stop in (following.end(), token.end()):
            written = text[token.start() : stop]
            if token.start() < taken or (written == "U" and token.start()):
                continue
            better = _RESPELL.get(written.lower()) or (written.title() if written in _NAMES else written)
            if written == "use to" and not text.endswith(("I ", "i "), 0, token.start()):
                continue
            if better != written:
                taken = stop
                yield token.start(), stop, better
