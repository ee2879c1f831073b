"""spaCy's tagger and parser, which only the sentences of kept clauses need."""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from hgmem import forks
from hgmem.errors import ModelError

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

_DEFAULT = "en_core_web_sm"
_REMEDY = (
    f"Run `python -m spacy download {_DEFAULT}`, or set HGMEM_SPACY_MODEL to an English pipeline's name or folder."
)
_skip_torch = False


def skip_torch() -> None:
    """Keep spaCy from importing PyTorch, which takes seconds and which the default pipeline does not use.

    spaCy then cannot use PyTorch in this process, so this is for programs, not libraries, to call.
    """
    global _skip_torch
    _skip_torch = True


def _import_thinc_alone() -> None:
    if "torch" in sys.modules:
        return
    sys.modules["torch"] = None  # type: ignore[assignment]  # makes `import torch` fail, which thinc allows for
    try:
        import_module("thinc.compat")
    finally:
        del sys.modules["torch"]


class Parser:
    """A spaCy pipeline that remembers nobody's words."""

    def __init__(self, nlp: Language) -> None:
        self._nlp = nlp
        self._lock = threading.Lock()
        self._parsed: dict[str, Doc] = {}
        forks.watch(self)

    def after_fork(self) -> None:
        self._lock = threading.Lock()

    @contextmanager
    def batch(self) -> Iterator[None]:
        """Parse inside this, and keep no token beyond it."""
        with self._lock, self._nlp.memory_zone():
            try:
                yield
            finally:
                self._parsed.clear()

    def parse(self, sentence: str) -> Doc:
        self.prepare([sentence])
        return self._parsed[sentence]

    def prepare(self, sentences: Iterable[str]) -> None:
        """Parse these together, which is several times as fast as one by one."""
        new = {sentence: self._nlp.make_doc(sentence) for sentence in sentences if sentence not in self._parsed}
        for doc in new.values():
            for token in doc[1:]:
                token.is_sent_start = False
        if new:
            self._parsed.update(zip(new, self._nlp.pipe(new.values()), strict=True))


@cache
def load(location: str) -> Parser:
    """The pipeline, loaded once in each process."""
    if _skip_torch and _DEFAULT in location:
        _import_thinc_alone()
    import spacy

    try:
        nlp = spacy.load(location, exclude=["senter", "ner", "lemmatizer"])
    except (OSError, ValueError) as error:
        remedy = f"If it is damaged, delete that folder. {_REMEDY}" if Path(location).is_dir() else _REMEDY
        raise ModelError(f"Cannot load the spaCy pipeline {location!r}. {remedy}") from error
    if nlp.lang != "en" or not {"tagger", "parser"} <= set(nlp.pipe_names):
        raise ModelError(f"The spaCy pipeline {location!r} is not an English tagger and parser. {_REMEDY}")
    return Parser(nlp)
