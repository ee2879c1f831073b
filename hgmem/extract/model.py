"""Find, fetch and load the spaCy pipeline."""

from __future__ import annotations

import logging
import os
import tempfile
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from hgmem.errors import ModelError

if TYPE_CHECKING:
    from spacy.language import Language

DEFAULT = "en_core_web_sm"
VERSION = "3.8.0"
_REMEDY = f"Run `python -m spacy download {DEFAULT}`, or set HGMEM_SPACY_MODEL to an English pipeline's name or folder."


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


@cache
def load(location: str) -> Language:
    """The pipeline, loaded once in each process."""
    import spacy

    try:
        nlp = spacy.load(location, exclude=["senter"])
    except (OSError, ValueError) as error:
        remedy = f"If it is damaged, delete that folder. {_REMEDY}" if Path(location).is_dir() else _REMEDY
        raise ModelError(f"Cannot load the spaCy pipeline {location!r}. {remedy}") from error
    if nlp.lang != "en" or not {"tagger", "parser", "lemmatizer"} <= set(nlp.pipe_names):
        raise ModelError(f"The spaCy pipeline {location!r} is not an English tagger, parser and lemmatizer. {_REMEDY}")
    return nlp
