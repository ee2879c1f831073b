"""Finding a name or an erased message's words in other text, however it is composed and in whatever script."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

from hgmem.consolidate.phrasing import gist
from hgmem.text.unicode import fold

_UNSPACED = "\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7af"  # scripts in which a word has no space round it
_RUNS = re.compile(f"[{_UNSPACED}]+")
_LETTER = rf"[^\W_{_UNSPACED}]"
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\u2068\u2069\ufeff"))
_SHORTEST_RUN_IN = 3  # letters; a shorter name would turn up inside others by chance


def _folded(text: str) -> str:
    return fold(text.translate(_INVISIBLE))


class Names:
    """The names that one entity goes by."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = sorted({_folded(name) for name in names} - {""})
        self._pattern = re.compile("|".join(map(_as_word, self._names)) or "(?!)")

    def occur_in(self, text: str) -> bool:
        """As a whole word, or its plural."""
        return bool(self._pattern.search(_folded(text)))

    def occur_in_id(self, id_: str, *, run_together: bool) -> bool:
        """As in `call-with-ana2` or, if the id's words are run together, as in `anasilva_123`."""
        if run_together:
            return any(len(name) >= _SHORTEST_RUN_IN and name in _letters(id_) for name in map(_letters, self._names))
        return self.occur_in(id_) or self.occur_in(re.sub(r"[\W_]+|\d+$", " ", id_))


def _as_word(name: str) -> str:
    before = "" if _RUNS.match(name[0]) else f"(?<!{_LETTER})"
    after = "" if _RUNS.match(name[-1]) else f"(?:e?s)?(?!{_LETTER})"
    return before + re.escape(name) + after


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, unicodedata.normalize("NFKD", text.casefold())))


def telling_words(text: str) -> set[str]:
    """The words by which a title may echo a text. With no spaces to go by, each pair of characters is one."""
    folded = _folded(text)
    pairs = {run[at : at + 2] for run in _RUNS.findall(folded) for at in range(len(run) - 1)}
    return pairs | {word for word in gist(_RUNS.sub(" ", folded)) if len(word) > 2}
