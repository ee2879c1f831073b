"""Finding the pretrained models on disk, and fetching those that are missing."""

from __future__ import annotations

import logging
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from hgmem.errors import ModelError

SPACY, SPACY_VERSION = "en_core_web_sm", "3.8.0"
SPACY_CHANNEL = "conda-forge"
SPACY_SECONDS = 300.0

EMBEDDER = "Xenova/all-MiniLM-L6-v2"
# Pinned, since stored vectors must keep matching the model that embeds the queries.
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
ONNX_FILE, TOKENIZER_FILE = _FILES = ("onnx/model_quantized.onnx", "tokenizer.json")

_SPACY_FOLDER = f"{SPACY}-{SPACY_VERSION}"
_EMBEDDER_FOLDER = f"all-MiniLM-L6-v2-{_REVISION[:7]}"
_OFFLINE = (
    "Connect once, or run `hgmem fetch-models FOLDER` on a machine that can, copy that folder here and set "
    "HGMEM_CACHE to it."
)


def spacy_pipeline(model: str | None) -> str:
    """The name or folder to give spaCy, after fetching the default pipeline if there is no other."""
    if named := model or os.environ.get("HGMEM_SPACY_MODEL"):
        return named
    return SPACY if find_spec(SPACY) else str(_cached_spacy())


def embedder() -> Path:
    """The folder of the default embedding model, which is fetched if it is missing."""
    if (copied := _cache() / _EMBEDDER_FOLDER).is_dir():
        return copied
    disable_telemetry()
    from huggingface_hub.constants import HF_HUB_CACHE

    # The hub's documented cache layout, read directly: importing its client takes longer than a search.
    folder = Path(HF_HUB_CACHE, "models--" + EMBEDDER.replace("/", "--"), "snapshots", _REVISION)
    if not all((folder / file).is_file() for file in _FILES):
        from huggingface_hub import hf_hub_download

        logging.getLogger("hgmem").warning("Fetching the embedding model %s (23 MB, once)", EMBEDDER)
        try:
            for file in _FILES:
                hf_hub_download(EMBEDDER, file, revision=_REVISION)
        except Exception as error:
            raise ModelError(
                f"Cannot fetch the embedding model {EMBEDDER} from huggingface.co ({first_line(error)}). {_OFFLINE}"
            ) from error
    return folder


def fetch_all(folder: Path) -> None:
    """Put the default models in a folder as plain files, for `HGMEM_CACHE` to name on any machine."""
    try:
        _place(folder / _SPACY_FOLDER, lambda scratch: shutil.copytree(_spacy_files(), scratch / "copy"))
        _place(folder / _EMBEDDER_FOLDER, _copy_embedder)
    except OSError as error:
        raise ModelError(f"Cannot write the models into {folder}: {error}. Choose another folder.") from error


def disable_telemetry() -> None:
    """Call this before any use of huggingface_hub, which reads the variable only when it is first imported."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    if constants := sys.modules.get("huggingface_hub.constants"):
        vars(constants)["HF_HUB_DISABLE_TELEMETRY"] = True


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__


def _cache() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("HGMEM_CACHE") or user_cache_path("hgmem")).expanduser()


def _place(folder: Path, make: Callable[[Path], Path]) -> None:
    """Have `make` fill a scratch folder, and move what it made into place, so that none is ever seen half made."""
    if folder.is_dir():
        return
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, ignore_cleanup_errors=True) as scratch:
        made = make(Path(scratch))
        try:
            made.rename(folder)
        except OSError:
            if not folder.is_dir():  # otherwise another process got there first
                raise


def _copy_embedder(scratch: Path) -> Path:
    source, copy = embedder(), scratch / "copy"
    for file in _FILES:
        (copy / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / file, copy / file)  # the hub's cache holds links
    return copy


def _spacy_files() -> Path:
    spec = find_spec(SPACY)
    if spec and spec.origin and (installed := Path(spec.origin).with_name(_SPACY_FOLDER)).is_dir():
        return installed
    return _cached_spacy()


def _cached_spacy() -> Path:
    folder = _cache() / _SPACY_FOLDER
    try:
        _place(folder, partial(_fetch_spacy, folder))
    except Exception as error:  # rattler's errors share no base class
        cause = f"it took over {SPACY_SECONDS:g} s" if isinstance(error, TimeoutError) else first_line(error)
        raise ModelError(
            f"Cannot fetch {SPACY} from conda-forge into {folder}: {cause}. {_OFFLINE} "
            f"`python -m spacy download {SPACY}` also works, or HGMEM_SPACY_MODEL may name another English pipeline."
        ) from error
    return folder


def _fetch_spacy(folder: Path, scratch: Path) -> Path:
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    logging.getLogger("hgmem").warning("Fetching spaCy's %s (15 MB) into %s. This happens once.", SPACY, folder)
    with ThreadPoolExecutor(1) as thread:  # a notebook already runs an event loop in this one
        return thread.submit(asyncio.run, asyncio.wait_for(_download_spacy(scratch), SPACY_SECONDS)).result()


async def _download_spacy(scratch: Path) -> Path:
    from rattler import Client, Gateway
    from rattler.package_streaming import download_and_extract

    spec = f"spacy-model-{SPACY} =={SPACY_VERSION}"
    [records] = await Gateway(scratch / "index").query([SPACY_CHANNEL], ["noarch"], [spec], recursive=False)
    record = max(records, key=lambda record: record.build_number)
    await download_and_extract(Client(), record.url, scratch / "package", record.sha256)
    return scratch / "package" / "site-packages" / SPACY / _SPACY_FOLDER
