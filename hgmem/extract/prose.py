"""Reduce a message to the speaker's own English, spelt as the parser expects it."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

from hgmem.extract.lexicon import PROSE, any_of
from hgmem.extract.spelling import DRAWN_OUT, Edit, flourishes, respellings, subjects

SCANNED = 20_000
"""Characters of a message that are looked at."""
PARSED = 2_000
"""Characters of the speaker's own prose that are parsed."""

_STRAIGHT = str.maketrans("’‘“”„«»\u00a0\t\r", '\'\'"""""   ')
_WORD = re.compile(r"[^\W\d_]+")
_SENTENCE = re.compile(r"(?:[^.!?\n。]|\.(?=\w))+[.!?。]*")
_MARKUP = re.compile(
    r"```.*?(?:```|\Z)|\"\"\".*?(?:\"\"\"|\Z)|\[[^\[\]\n]{0,400}\]|<[^<>\n]{1,200}>|[\U0001F000-\U0001FAFF☀-➿\ufe0f]+",
    re.S,
)
_INLINE = re.compile(r"`[^`\n]+`|https?://\S+|www\.\S+")
_QUOTED = re.compile(r"\"([^\"]{1,2000})\"|(?<![\w'])'((?:[^'\n]|(?<=\w)'(?=\w)){1,400})'(?!\w)")
_PERSONAL = re.compile(r"\b(?:i|my|me|we|our)\b", re.I)
_NOT_PROSE = re.compile(
    r"^(?: *(?:>|#|//|\$ |\||--)| {4}| *(?:def|class|import|from \S+ import|return|const|var|SELECT) ).*"
    r"|^.*(?:[{};] *$|\w\(.*\) *$| [=!+]?= |=>|\\[a-z]+\{).*",
    re.M,
)
_SPEAKER_LINE = re.compile(r"^[A-Z][\w .]{0,20}: .*", re.M)
_LETTER = re.compile(r"^(?:Dear [\w .]{1,40},|(?:From|Subject): |-+ ?(?:Forwarded|Original) [Mm]essage)", re.M)
_SIGNED = re.compile(
    rf"^(?:Hi|Hello|Hey)\b[\w ]{{0,30}},\n.{{1,4000}}?\n{any_of(PROSE.sign_offs)},? *\n[\w .]{{1,40}}$",
    re.M | re.S | re.I,
)
_IN_CHARACTER = re.compile(r"\b(?:(?:stay|remain) in|break) character\b", re.I)
_MOVE = re.compile(rf"\bI {any_of(PROSE.game_moves)} (?:my|the|an?|at|into|for|fireball)\b", re.I)
_PROP = re.compile(any_of(PROSE.game_props), re.I)
_ACTED_OUT = re.compile(r"\b(?:he|she|they)(?:'s|'re| was| were| is) (?:all )?like,? (?=I\b|I'|my )[^.!?\n]*", re.I)
_EDITING = re.compile(
    rf"\b(?:{any_of(PROSE.editing)} (?:this|that|the above)(?= ?[.?!,]| (?:in|into|to|for|so|please)\b|$)"
    r"|(?:make|does) (?:this|that) sound (?:more|less|better|natural|professional)|is this grammatical)[^.!?\n]*[.!?]*",
    re.I,
)
_LEAD_IN = re.compile(r":(?=\s)|\n")
_TASK = re.compile(r"\b(?:this|these|following|below|here's|here is)\b", re.I)
_ROLE_PLAY = re.compile(rf"{any_of(PROSE.role_play)}|(?:^|(?<=[.!?] )){any_of(PROSE.role_play_openers)}", re.I | re.M)
_STAGE_DIRECTION = re.compile(r"(?<![*\w])\*(?:I \w+|[a-z]+s) [^*\n]{3,200}\*(?!\*)")
_PERSONA = re.compile(r"\A(?:You are|You're) (?:an?|my) ", re.I)
_SPACE = re.compile(r"\s*\n\s*| {2,}| (?=[,.!?](?:\s|$))")


@dataclass(frozen=True, slots=True)
class Prose:
    """Text for the parser, and the way back to the message's own offsets."""

    text: str
    passes: tuple[list[tuple[int, int, int]], ...] = ()
    """For each round of edits: where every replacement ends now, where it ended before, and where it began."""

    def original(self, offset: int) -> int:
        for anchors in reversed(self.passes):
            index = bisect_right(anchors, offset, key=lambda anchor: anchor[0])
            new, old, _ = anchors[index - 1] if index else (0, 0, 0)
            offset = old + offset - new
            if index < len(anchors):
                offset = min(offset, anchors[index][2])
        return offset

    def edited(self, edits: list[Edit]) -> Prose:
        pieces, anchors, done, length = [], [], 0, 0
        for start, stop, replacement in sorted(edits, key=lambda edit: (edit[0], -edit[1])):
            if stop < done or (start < done == stop):
                continue
            start = max(start, done)
            pieces += [self.text[done:start], replacement]
            length += start - done + len(replacement)
            anchors.append((length, stop, start))
            done = stop
        return Prose("".join(pieces) + self.text[done:], (*self.passes, anchors)) if anchors else self


def own_words(text: str, dictionary: frozenset[str]) -> Prose:
    """`text` without code, quotations, pasted passages, role play and other languages."""
    prose = Prose(text[:SCANNED].translate(_STRAIGHT))
    prose = prose.edited(list(_borrowed(prose.text)))
    prose = prose.edited(_excess(prose.text))
    prose = prose.edited([(*s.span(), "\n") for s in _SENTENCE.finditer(prose.text) if _foreign(s[0], dictionary)])
    if all(map(is_pleasantry, _WORD.findall(prose.text.lower()))):
        return Prose("")
    prose = prose.edited([(*m.span(), _tidy(m, len(prose.text))) for m in _SPACE.finditer(prose.text)])
    for mend in (flourishes, subjects, respellings):
        prose = prose.edited(list(mend(prose.text)))
    return prose


def is_pleasantry(word: str) -> bool:
    """Whether a lower-case word is a greeting, a laugh or the like, however drawn out: "awww"."""
    return word in PROSE.pleasantries or DRAWN_OUT.sub(r"\1", word) in PROSE.pleasantries


def sets_persona(text: str) -> bool:
    """Whether a message to an assistant opens by casting it in a part: "You are a pirate."."""
    return bool(_PERSONA.match(text))


def is_role_play(text: str) -> bool:
    """Whether a message has stage directions, such as `*draws his sword*`."""
    return bool(_STAGE_DIRECTION.search(text, 0, SCANNED))


def _borrowed(text: str) -> Iterator[Edit]:
    for pattern in (_MARKUP, _NOT_PROSE):
        yield from ((*match.span(), "\n") for match in pattern.finditer(text))
    yield from ((*match.span(), "something") for match in _INLINE.finditer(text))
    for match in _QUOTED.finditer(text):
        words = (match[1] or match[2]).split()
        is_title = len(words) <= 8 and sum(w[0].isupper() and w != "I" for w in words) > max(len(words) / 2, 1)
        if not is_title and (len(words) > 4 or _PERSONAL.search(match[0])):
            yield *match.span(), "something." if match[0][-2] in ".!?" else "something"
    if len(lines := list(_SPEAKER_LINE.finditer(text))) > 1:
        yield from ((*line.span(), "\n") for line in lines)
    if letter := _LETTER.search(text):
        yield letter.start(), len(text), ""
    if (letter := _SIGNED.search(text)) and len(text.strip()) > len(letter[0]) + 8:
        yield *letter.span(), "\n"  # a letter with other words around it is being shown, not written
    yield from ((*match.span(), "") for match in _ACTED_OUT.finditer(text))
    if _IN_CHARACTER.search(text) or (_MOVE.search(text) and _PROP.search(text)):
        yield 0, len(text), ""
    if request := _EDITING.search(text):
        follows = len(text[request.end() :].split()) > 5
        yield (request.end(), len(text), "") if follows else (0, request.start(), "")
    if cue := _ROLE_PLAY.search(text):
        yield max(text.rfind(mark, 0, cue.start()) for mark in ".!?\n") + 1, len(text), ""
    for match in _LEAD_IN.finditer(text):
        lead_in = re.split(r"[.!?\n]\s", text[max(match.start() - 120, 0) : match.start()].rstrip())[-1]
        points_ahead = match[0] == ":" or (_TASK.search(lead_in) and not re.search(r"\bI\b", lead_in))
        if points_ahead and not PROSE.introduces.isdisjoint(_WORD.findall(lead_in.lower())):
            yield match.start(), len(text), ""
            break


def _excess(text: str) -> list[Edit]:
    """Cut at the end of a sentence, since half of one may say the opposite of the whole."""
    if len(text) <= PARSED:
        return []
    return [(max(text.rfind(mark, 0, PARSED) for mark in ".!?\n") + 1, len(text), "")]


def _foreign(sentence: str, dictionary: frozenset[str]) -> bool:
    words = _WORD.findall(sentence)
    english = sum(word.lower() in PROSE.english for word in words)
    if english * 2 > len(words):
        return False
    plain = [word.lower() for index, word in enumerate(words) if not index or not word[0].isupper()]
    if sum(word in PROSE.foreign for word in plain) > english:
        return True
    unknown = [word for word in plain if word not in PROSE.english and not in_dictionary(word, dictionary)]
    if not english and any(max(word) > "\u024f" for word in words):  # another script
        return True
    return len(unknown) > max(len(words) / 2, 1) and len(unknown) > 2 * english


def in_dictionary(word: str, dictionary: frozenset[str]) -> bool:
    """Whether a lower-case word is an English one, allowing for regular endings."""
    if word in dictionary or not dictionary:
        return True
    for ending in ("s", "es", "ed", "ing", "er", "est", "ies", "ied"):
        if word.endswith(ending):
            stem = word.removesuffix(ending)
            if not dictionary.isdisjoint((stem, stem + "e", stem + "y", stem[:-1])):
                return True
    return False


def _tidy(space: re.Match[str], length: int) -> str:
    if space[0] == " " or space.start() == 0 or space.end() == length:
        return ""
    return "\n" if "\n" in space[0] else " "
