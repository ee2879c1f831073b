"""How a query is put: what kind of answer it wants, and which of its words are only the asking."""

from __future__ import annotations

import re

from hgmem.text import words

_WANTS = {
    "when": r"\bwhen (?:did|was|were|is|are|will|does|do|has|have|am)\b"
    r"|\b(?:what|which) (?:date|day|month|year|time)\b",
    "duration": r"\bhow (?:long|old)\b|\bhow many (?:minutes|hours|days|weeks|months|years)\b",
    "number": r"\bhow (?:many|much|often)\b|\btotal\b",
    "place": r"^where\b|\b(?:what|which) (?:\w+ )?(?:cit(?:y|ies)|countr(?:y|ies)|states?|places?|locations?|towns?)\b",
    "name": r"^who\b|\b(?:names?|called|titles?)\b|^which\b",
    "all": r"\b(?:all|both|list|every|in common)\b|\bhow many\b|^(?:what|which) (?:\w+ ){0,3}(?:has|have|are|do)\b"
    r"|^(?:what|which) (?:\w+ ){0,2}(?!does|was|has|is)\w+s (?:did|does)\b",
    "past": r"\b(?:did|was|were|had|ever)\b|\b(?:has|have) (?:\w+ ){1,2}\w+ed\b",
    "former": r"\b(?:used? to|before|previous(?:ly)?|former(?:ly)?|originally|initially|first|my old)\b",
    "advice": r"(?:^|\byou (?:\w+ )?|\byou'd |\bplease |[.!?] )(?:recommend|suggest|advise)\b"
    r"|\b(?:any|some|me|need|want|for) (?:\w+ ){0,2}(?:recommendations?|suggestions?|advice|tips|ideas)\b"
    r"|\b(?:should|shall|can|could) (?:i|we)\b|\b(?:i|we) (?:should|could)\b|\bhelp me\b|\bwould i (?:like|enjoy)\b"
    r"|\bwhat(?: are|'s| is) (?:some|a good|the best)\b|^(?:plan|find|book|order|pick|give) (?:me|us|a|an|some)\b",
    "reply": r"\byou (?:had |have |previously |once )?(?:said|told|gave|wrote|made|\w{3,}ed)\b|\bdid you\b"
    r"|\byour (?:\w+ )?(?:answer|advice|suggestion|recommendation)|\bthe assistant\b"
    r"|^(?!.*\bi (?:said|told|mentioned|asked|brought|raised)\b).*"
    r"\b(?:previous|earlier|last) (?:chat|conversation)\b",
    "likes": r"\b(?:do|does|did) (?:\w+ ){1,2}(?:like|love|enjoy|prefer)\b"
    r"|\b(?:favou?rites?|preferences)\b",
    "dislikes": r"\b(?:dislikes?|hates?|avoids?|allerg\w+|not like|can't stand)\b"
    r"|\b(?:don't|doesn't) (?:\w+ ){1,2}like\b",
    "task": r"\bhow (?:do|can|should|would|could) (?:i|we)\b"
    r"|\b(?:can|could|would) you (?!remind|tell|recap|summar|list|walk|give me an? (?:\w+ )?(?:summary|overview|recap))"
    r"|^(?:please )?(?:write|draft|explain|show|design|make|create|fix|help)\b",
    "overview": r"\bwhat(?:'s| has)? happened\b|\bwhat (?:did|was|were|have|has) (?:\w+ ){1,2}(?:do|doing|done|up to)\b"
    r"|\b(?:summar\w+|overview|recap)\b"
    r"|\bwhat (?:\w+ )?(?:did|have|do) (?:i|we) (?:been )?(?:talk|discuss|ask)",
    "order": r"\b(?:in|what|which|the) (?:order|sequence)\b(?! to\b)|\b(?:timeline|chronolog\w+)\b",
    "portrait": r"\bwho (?:is|am)\b|\b(?:know|remember|tell me) about\b|\b(?:describe|profile)\b",
}
_PATTERNS = {name: re.compile(pattern) for name, pattern in _WANTS.items()}
# Words that say how something is asked, not what about.
FRAMING = words.vocabulary("""
    kind kinds type types sort please remind tell mention mentioned recommend recommendations suggest suggestions
    happen happened likely summary summarise summarize overview recap now currently nowadays
""")
_FRAME = re.compile(
    r"\b(?:(?:can|could) you |please )*(?:(?:remind|tell) me(?: of| about)?|(?:walk|talk|take) me through"
    r"|summari[sz]e|recap|list(?= the| all)|give me an? (?:\w+ )?(?:summary|overview|recap) of)\b"
    r"|\b(?:(?:did|have) )?i(?:'ve| have)? (?:mention(?:ed)?|bring up|brought up|(?:tell|told) you(?: about)?)\b"
    r"|\bin (?:(?:what|which|chronological) )?(?:order|sequence)\b(?! to\b)|\bthe (?:order|sequence) (?:of|in which)\b"
    r"|\b(?:in|from|across|throughout|during|over|about|on|to) (?:all )?(?:our|my) (?:\w+ )?"
    r"(?:conversations?|chats?|discussions?)\b",
    re.IGNORECASE,
)
_GRAMMAR = words.STOP - words.vocabulary("a an the my our of in at on for with and to")


def wants(text: str) -> set[str]:
    """The kinds of answer that a query asks for."""
    found = {name for name, pattern in _PATTERNS.items() if pattern.search(text.lower())}
    if not found.isdisjoint(("reply", "overview")):
        found.discard("advice")
    if "?" not in text and not any(word in _GRAMMAR for word, _, _ in words.split(text)):
        found.add("keywords")
    return found


def unframed(text: str) -> str:
    """A query less phrases such as "can you remind me" and "in our last chat"."""
    return " ".join(_FRAME.sub(" ", text).split())
