"""Spell out a short answer with the words of the question before it: "Where do you live?" "Oslo." """

from __future__ import annotations

import re

from hgmem.extract.lexicon import PROSE, any_of
from hgmem.records import Message

MAX_WORDS = 8
_FILLER = (
    rf"(?:{any_of({'oh', 'well', 'hmm', 'um', 'so', 'and', 'ok', 'btw', 'probably', 'definitely', 'mostly'})},? )*"
)
_AUXILIARY = r"(?P<aux>do|did|are|were|have)"
_POLAR = re.compile(rf"{_FILLER}{_AUXILIARY} (?:you|u) (?P<rest>.+)", re.I)
_OPEN = re.compile(
    rf"{_FILLER}(?P<wh>what|which|where|who|when|how old|how many)(?: (?P<noun>[a-z ]+?))? {_AUXILIARY} (?:you|u)"
    r"(?: (?P<rest>.+))?",
    re.I,
)
_WHAT_IS = re.compile(rf"{_FILLER}(?:what|who|which|when)(?:'?s| (?P<be>is|are)) (?:your|ur) (?P<rest>.+)", re.I)
_YES = re.compile(
    r"(?:oh,? )?(?:yes|yeah|yep|yup|sure|absolutely|definitely|of course|I (?:do|am|have|did)(?=[.!,]|$))\b", re.I
)
_NO = re.compile(r"(?:no|nope|nah|not really|not at all|never|I don'?t|I'm not)(?=[.!,]|$| I\b)", re.I)
_BARE_YES_OR_NO = {*PROSE.pleasantries, "i", "do", "am", "have", "did", "don't", "dont", "not", "really", "at", "all"}
_BARE_YES_OR_NO |= {"absolutely", "definitely", "of", "course", "never", "i'm", "a", "lot"}
_NO_ANSWER = re.compile(
    r"\b(?:i|you|we|my|your|not|no|none|nothing|nowhere|nobody|why|what|idk|dunno|secret|guess|pass|skip|depends|never"
    r"|is|are|was|please|thanks|help|tell|later|sorry|maybe|whatever|hard|question|anything|everything)\b|\?",
    re.I,
)
_SWAP = {"your": "my", "yours": "mine", "yourself": "myself", "you": "I", "any": "", "ever": ""}


def closing_question(previous: Message) -> str:
    """The question that a message ends on, without its question mark."""
    ending = previous.text[-300:].replace("’", "'").replace("*", "")
    match = re.search(r"([^.!?\n:]+)\?[^\w?]*$", ending)
    return match[1].strip() if match else ""


def spelt_out(message: Message, previous: Message | None) -> str:
    """The statement that a short reply makes, or nothing if it is no such reply."""
    if previous is None or previous.speaker == message.speaker or len(message.text) > 80:
        return ""
    reply = re.sub(r"\s+", " ", message.text.replace("’", "'")).strip()
    question = re.sub(r", \w+$", "", closing_question(previous))
    question = re.sub(r"^[^,]{1,30}, (?=\w+ (?:you|is|are|do)\b|what's)", "", question)
    if not question or len(reply.split()) > MAX_WORDS:
        return ""
    if match := _POLAR.fullmatch(question):
        return _yes_or_no(match["aux"].lower(), _swapped(match["rest"]), reply)
    reply = re.sub(rf"^{_FILLER}(?:it'?s |it is |that would be |mine is |mine's )?", "", reply, flags=re.I)
    reply = re.split(r"[.!]|, (?:you|and you|how about)\b", reply)[0].strip()
    if not reply or _NO_ANSWER.search(reply) or all(w in PROSE.pleasantries for w in re.findall(r"\w+", reply.lower())):
        return ""
    if match := _WHAT_IS.fullmatch(question):
        named = match["rest"].lower().endswith("name")
        return f"My {_swapped(match['rest'])} {match['be'] or 'is'} {reply.title() if named else _in_sentence(reply)}."
    if match := _OPEN.fullmatch(question):
        return _open(match, reply)
    return ""


def _swapped(words: str) -> str:
    return " ".join(filter(None, (_SWAP.get(word.lower(), word) for word in words.split())))


def _in_sentence(reply: str) -> str:
    first, _, rest = reply.partition(" ")
    return reply if first.istitle() and rest[:1].isupper() else reply[0].lower() + reply[1:]


def _opening(auxiliary: str, rest: str, *, negated: bool = False) -> str:
    auxiliary = {"are": "am", "were": "was"}.get(auxiliary, auxiliary)
    if negated:
        return f"I {auxiliary} not {rest}"
    return f"I {rest}" if auxiliary == "do" else f"I {auxiliary} {rest}"


def _yes_or_no(auxiliary: str, rest: str, reply: str) -> str:
    if " or " in rest:
        chosen = re.sub(rf"^{_FILLER}", "", reply.lower()).strip(".! ")
        verb, _, options = rest.partition(" ")
        return f"{_opening(auxiliary, verb)} {chosen}." if chosen in re.split(r",? or |, ", options.lower()) else ""
    asked = re.fullmatch(r"have (\w+)", rest) if auxiliary == "do" else None
    named = re.sub(r"^(?:yes|yeah|yep|yup)\b[,.! ]*", "", reply, flags=re.I).strip(".! ")
    if (
        asked
        and named
        and not _NO_ANSWER.search(named)
        and not _BARE_YES_OR_NO.issuperset(named.lower().split())
        and not _NO.match(named)
    ):
        return (
            f"I am allergic to {_in_sentence(named)}." if asked[1] == "allergies" else f"I have {_in_sentence(named)}."
        )
    if rest.startswith(("want", "need", "mean", "think")) or not _BARE_YES_OR_NO.issuperset(
        re.findall(r"[\w']+", reply.lower())
    ):
        return ""  # an offer, or an answer that goes on to speak for itself
    if _NO.match(reply):
        still = rest.startswith("still ")
        return f"{_opening(auxiliary, rest.removeprefix('still '), negated=True)}{' anymore' * still}."
    doubtful = re.search(r"\b(?:no|not|never|don'?t|right)\b", reply, re.I)
    return f"{_opening(auxiliary, rest)}." if _YES.match(reply) and not doubtful else ""


def _open(question: re.Match[str], reply: str) -> str:
    wh, auxiliary, rest = question["wh"].lower(), question["aux"].lower(), _swapped(question["rest"] or "")
    if wh == "how old":
        return f"I am {reply}."
    if re.fullmatch(r"do(?: for (?:work|a living))?", rest) and auxiliary == "do":
        return f"I am {'' if re.match(r'an? ', reply, re.I) else 'a '}{_in_sentence(reply)}."
    if wh == "where":
        place = re.sub(r"^(?:in|at|from|to) ", "", reply, flags=re.I)
        place = (
            place.title()
            if place.islower() and len(place.split()) == 1
            else re.sub(r"^An? ", lambda a: a[0].lower(), place)
        )
        link = "" if rest.endswith((" to", "from")) else "at " if rest.startswith(("work", "study")) else "in "
        link = "to " if re.match(r"go|mov|travel", rest) and link else link
        return f"{_opening(auxiliary, re.sub(' (?:now|these days)$', '', rest))} {link}{place}."
    noun = re.sub(r"^(?:kinds?|types?|sorts?) of ", "", question["noun"] or "")
    rest = re.sub(r" (?:most|best|the most)$", "", rest)
    return f"{_opening(auxiliary, rest)} {_in_sentence(reply)}{f' {noun}' * (wh == 'how many')}."
