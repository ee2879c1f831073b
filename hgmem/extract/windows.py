"""What the tagger is shown: a few sentences at a time as word pieces, after the end of what came before."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from hgmem.text.sentences import sentences

WEIGHTS = Path(__file__).with_name("weights")
WINDOW, CONTEXT = 112, 32  # word pieces
SHAPES = 32
CLS, SEP = 101, 102
_PIECES_OF_A_WORD = 6
_CONTEXT_CHARACTERS = 12 * CONTEXT


class Word(NamedTuple):
    start: int
    end: int
    pieces: list[int]
    shape: int
    """What the uncased pieces lose: capitals, and whether a line break or no space at all comes before."""


class Window(NamedTuple):
    context: list[Word]
    words: list[Word]
    replying: bool
    """The context is the message before, and its offsets are into that."""

    def encoded(self) -> tuple[list[int], list[int], list[int]]:
        """The ids and shapes of all pieces, and the place of the first piece of each word, context first."""
        ids, shapes, firsts = [CLS], [0], []
        for words, side in ((self.context, SHAPES // 2), (self.words, 0)):
            for word in words:
                firsts.append(len(ids))
                ids += word.pieces
                shapes += [word.shape + side] * len(word.pieces)
            ids.append(SEP)
            shapes.append(0)
        return ids, shapes, firsts


@cache
def _tokenizer() -> Any:
    from tokenizers import BertWordPieceTokenizer

    return BertWordPieceTokenizer(str(WEIGHTS / "vocab.txt"))


def words_of(text: str, start: int = 0) -> list[Word]:
    encoding = _tokenizer().encode(text[start:], add_special_tokens=False)
    grouped: dict[int, list[int]] = {}
    for place, word in enumerate(encoding.word_ids):
        grouped.setdefault(word, []).append(place)
    ids, offsets, words, last = encoding.ids, encoding.offsets, list[Word](), start
    for places in grouped.values():
        first, end = start + offsets[places[0]][0], start + offsets[places[-1]][1]
        word, gap = text[first:end], text[last:first]
        case = 0 if word == word.lower() else 1 if word.istitle() else 2 if word.isupper() else 3
        spacing = 1 if "\n" in gap else 2 if words and not gap else 0
        words.append(Word(first, end, [ids[place] for place in places[:_PIECES_OF_A_WORD]], case + 4 * spacing))
        last = end
    return words


def windows(text: str, previous: str) -> Iterator[Window]:
    """Cover the text, cutting between sentences where it can."""
    words, openings = words_of(text), {start for start, _ in sentences(text)}
    before, at = words_of(previous, max(len(previous) - _CONTEXT_CHARACTERS, 0)), 0
    while at < len(words):
        stop = at + _fitting(words[at : at + WINDOW], WINDOW)
        if stop < len(words):
            stop = next((cut for cut in range(stop, at, -1) if words[cut].start in openings), stop)
        yield Window(before[len(before) - _fitting(before[::-1], CONTEXT) :], words[at:stop], not at)
        before, at = words[max(stop - CONTEXT, 0) : stop], stop


def _fitting(words: list[Word], room: int) -> int:
    for count, word in enumerate(words):
        if (room := room - len(word.pieces)) < 0:
            return count
    return len(words)
