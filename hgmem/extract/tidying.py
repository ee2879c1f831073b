"""Cleans a clause of chat's spellings, noise and lead-ins, before it is parsed or quoted."""

from __future__ import annotations

import re

# Chat's spellings of the few words that grammar turns on.
_SPELLINGS = [
    (re.compile(rf"(?<![\w'./-])(?:{pattern})(?![\w'/-])", re.I), spelling)
    for pattern, spelling in (
        (r"i[' ]?m|iam", "I am"),
        (r"i[' ]?ve", "I have"),
        (r"i'll", "I will"),
        (r"i'd(?= (?:been|\w+ed)\b)", "I had"),
        (r"i'?d(?= (?:love|like|rather|prefer|say))|i'd", "I would"),
        (r"i(?!\.\w)", "I"),
        (r"(we|they|you)'re", r"\1 are"),
        (r"we( are| have| were)? (?:all|both)", r"we\1"),
        (r"(we|they|you)'ve", r"\1 have"),
        (r"(we|they|you|he|she)'ll", r"\1 will"),
        (r"can'?t", "cannot"),
        (r"won'?t", "will not"),
        (r"(do|does|did|is|are|was|were|has|have|had|would|could|should)n[' ]?t", r"\1 not"),
        (r"gonna", "going to"),
        (r"wanna", "want to"),
        (r"(?-i:u)", "you"),
        (r"ur", "your"),
        (r"(?:bc|cuz|coz)", "because"),
    )
]
_NOISE = re.compile(
    r"\b(?:lol|lmao|haha+|btw|by the way|tbh|imo|in my opinion|ngl|so yeah?|(?<=\bis )i think)\b"
    r"|[\U0001F000-\U0001FAFF☀-➿\ufe0f]|(?<!\w)\*+|\*+(?!\w)",
    re.I,
)
_DRAWN_OUT = re.compile(r"([a-z])\1\1+(?!\.\w)")
_LEAD_IN = re.compile(
    r"^(?:(?:and|but|so|also|plus|well|yeah|oh|please|because|since|although|though|then"
    r"|that(?= (?:i|we|my|our|the)\b))\b,? )+",
    re.I,
)
_TRAILING_OFF = re.compile(r",? (?:and|but|or|because)(?: maybe)?$")
KEPT_WORDS = re.compile("\0([^\0]*)\0")


def is_noise(word: str) -> bool:
    return _NOISE.fullmatch(word) is not None


def kept(words: str) -> str:
    """Words that are to stay as they are, such as a title with "I" in it."""
    return f"\0{words}\0"


def tidied(clause: str) -> str:
    parts = KEPT_WORDS.split(clause)
    for place in range(0, len(parts), 2):
        part = _DRAWN_OUT.sub(r"\1", _NOISE.sub("", parts[place]))
        for pattern, spelling in _SPELLINGS:
            part = pattern.sub(lambda match, spelling=spelling: match.expand(spelling), part)  # type: ignore[misc]
        parts[place] = part
    text = re.sub(r" (?=[,.;!?](?: |$))|,(?= ?,)", "", " ".join("\0".join(parts).split()))
    text = re.sub(r"\bthe (\0?the )", r"\1", text, flags=re.I)
    text = re.sub(r"^(?:because|since) ([^,]+), (?=I )", r"\1, so ", text, flags=re.I)
    text = re.sub(r"^(?:al|even )?though ([^,]+), (?=I )", r"\1, but ", text, flags=re.I)
    return _balanced(_LEAD_IN.sub("", _TRAILING_OFF.sub("", text.strip(" ,;:.!?-–—"))))


def _balanced(text: str) -> str:
    if text.count('"') % 2:
        text = text + '"' if re.search(r'(?:^| )"[^"]+$', text) else text.replace('"', "")
    text += "`" * (text.count("`") % 2)
    return text + ")" if text.count("(") > text.count(")") else text if "(" in text else text.replace(")", "")
