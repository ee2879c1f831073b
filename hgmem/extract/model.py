"""Find, fetch and load the spaCy pipeline."""

from __future__ import annotations

import logging
import os
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from hgmem.errors import ModelError
from hgmem.extract import hints
from hgmem.extract.lexicon import ENTITIES, PROSE
from hgmem.extract.tree import word_at

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc, Token

DEFAULT = "en_core_web_sm"
VERSION = "3.8.0"
_REMEDY = f"Run `python -m spacy download {DEFAULT}`, or set HGMEM_SPACY_MODEL to an English pipeline's name or folder."
_skip_torch = False


def locate(model: str | None) -> str:
    """The name or folder to give spaCy, after fetching the default pipeline if there is no other."""
    if named := model or os.environ.get("HGMEM_SPACY_MODEL"):
        return named
    if find_spec(DEFAULT):
        return DEFAULT
    from platformdirs import user_cache_path

    folder = Path(os.environ.get("HGMEM_CACHE") or user_cache_path("hgmem")) / f"{DEFAULT}-{VERSION}"
    if not folder.is_dir():
        logging.getLogger("hgmem").warning("Fetching spaCy's %s (15 MB) into %s. This happens once.", DEFAULT, folder)
        try:
            _fetch(folder)
        except Exception as error:  # rattler's errors share no base class
            raise ModelError(f"Cannot fetch {DEFAULT} from conda-forge into {folder}: {error}. {_REMEDY}") from error
    return str(folder)


def _fetch(folder: Path) -> None:
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch, ThreadPoolExecutor(1) as thread:
        # In a thread, since a notebook already runs an event loop in this one.
        pipeline = thread.submit(asyncio.run, _download(Path(scratch))).result()
        try:
            pipeline.rename(folder)
        except OSError:
            if not folder.is_dir():  # otherwise another process got there first
                raise


async def _download(scratch: Path) -> Path:
    from rattler import Client, Gateway
    from rattler.package_streaming import download_and_extract

    spec = f"spacy-model-{DEFAULT} =={VERSION}"
    [records] = await Gateway(scratch / "index").query(["conda-forge"], ["noarch"], [spec], recursive=False)
    record = max(records, key=lambda record: record.build_number)
    await download_and_extract(Client(), record.url, scratch / "package", record.sha256)
    return scratch / "package" / "site-packages" / DEFAULT / f"{DEFAULT}-{VERSION}"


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
    """A spaCy pipeline, run so that it does no needless work and remembers nobody's words."""

    def __init__(self, nlp: Language) -> None:
        self._nlp = nlp
        self._lock = threading.Lock()
        self._lemmatizer = cast(Any, nlp.get_pipe("lemmatizer"))
        index = self._lemmatizer.lookups.get_table("lemma_index", {})
        for part_of_speech in list(index):
            index[part_of_speech] = frozenset(index[part_of_speech])  # shipped as lists, and searched for each word
        irregular = self._lemmatizer.lookups.get_table("lemma_exc", {})
        self.dictionary: frozenset[str] = frozenset().union(*index.values(), *irregular.values())

    @contextmanager
    def batch(self) -> Iterator[None]:
        """Parse inside this, and keep no token beyond it."""
        with self._lock, self._nlp.memory_zone():
            try:
                yield
            finally:
                getattr(self._lemmatizer, "cache", {}).clear()

    def parse(self, texts: Iterable[str]) -> list[Doc]:
        docs = [self._nlp.make_doc(text) for text in texts]
        parsed = self._nlp.pipe((hints.stand_in(doc, self.dictionary) for doc in docs), disable=["ner"], batch_size=64)
        docs = [hints.restore(doc, stand_in) for doc, stand_in in zip(docs, parsed, strict=True)]
        if self._nlp.has_pipe("ner"):
            # The recogniser is two fifths of the cost, and has nothing to add to most messages.
            recogniser: Any = self._nlp.get_pipe("ner")
            list(recogniser.pipe([doc for doc in docs if any(map(_needs_a_kind, doc))], batch_size=64))
        return docs


def _needs_a_kind(token: Token) -> bool:
    """Whether this is a proper noun, other than the plain "Mel" of "Thanks, Mel!"."""
    if token.pos_ != "PROPN":
        return False
    greeted = word_at(token, -1) in ENTITIES.greetings or word_at(token, -2) in PROSE.pleasantries
    return not (greeted and word_at(token, 1) in (",", "!", "."))


@cache
def load(location: str) -> Parser:
    """The pipeline, loaded once in each process."""
    if _skip_torch and DEFAULT in location:
        _import_thinc_alone()
    import spacy

    try:
        nlp = spacy.load(location, exclude=["senter"])
    except (OSError, ValueError) as error:
        remedy = f"If it is damaged, delete that folder. {_REMEDY}" if Path(location).is_dir() else _REMEDY
        raise ModelError(f"Cannot load the spaCy pipeline {location!r}. {remedy}") from error
    if nlp.lang != "en" or not {"tagger", "parser", "lemmatizer"} <= set(nlp.pipe_names):
        raise ModelError(f"The spaCy pipeline {location!r} is not an English tagger, parser and lemmatizer. {_REMEDY}")
    return Parser(nlp)
