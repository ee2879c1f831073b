"""Embedding and reranking models. Each is cheap to construct and to pickle, and loads on first use."""

from __future__ import annotations

import logging
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hgmem import forks
from hgmem.errors import ModelError
from hgmem.models import fetching, sessions
from hgmem.models.fetching import first_line
from hgmem.text import language
from hgmem.text.unicode import encodable

DEFAULT = fetching.EMBEDDER

_MAX_TOKENS = 256
# No word piece is near this long on average, so the cut spares the tokeniser and loses nothing.
_MAX_CHARACTERS = 16 * _MAX_TOKENS


class Tokens(NamedTuple):
    """A text's embedding, with the vector of each word piece in its context."""

    vector: NDArray[np.float32]
    pieces: NDArray[np.float32]
    starts: NDArray[np.int64]
    """The character at which each piece begins."""


class _Lazy:
    """A named model that is loaded once per process, by whichever thread needs it first."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._lock = threading.Lock()
        self._loaded: Any = None
        forks.watch(self)

    def after_fork(self) -> None:
        self._lock = threading.Lock()

    @property
    def name(self) -> str:
        return self._name

    def prepare(self) -> None:
        """Make sure that the model's files are on disk."""
        self._model()

    def __reduce__(self) -> tuple[type[_Lazy], tuple[str]]:
        return type(self), (self._name,)

    def _model(self) -> Any:
        with self._lock:
            if self._loaded is None:
                self._loaded = self._load()
            return self._loaded

    def _load(self) -> Any:
        raise NotImplementedError


class MiniLM(_Lazy):
    """all-MiniLM-L6-v2 as int8 ONNX, on one thread."""

    def prepare(self) -> None:
        fetching.embedder()

    def embed(self, texts: Sequence[str], *, query: bool = False) -> NDArray[np.float32]:
        # One at a time: int8 scales are taken over a batch, so a text's vector would depend on its neighbours.
        return np.array([self.tokens(text).vector for text in texts], np.float32).reshape(len(texts), 384)

    def tokens(self, text: str) -> Tokens:
        """Embed one text, and keep what the model made of each of its word pieces."""
        tokenizer, session = self._model()
        encoded = tokenizer.encode(encodable(text[:_MAX_CHARACTERS]))
        ids = np.array([encoded.ids], np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states = session.run(None, feed)[0][0]
        mean = states.mean(axis=0)
        starts = np.array([start for start, _ in encoded.offsets[1:-1]], np.int64)
        return Tokens(mean / np.linalg.norm(mean), states[1:-1], starts)

    def _load(self) -> Any:
        from tokenizers import Tokenizer

        folder = fetching.embedder()
        try:
            tokenizer = Tokenizer.from_file(str(folder / fetching.TOKENIZER_FILE))
            session = sessions.session(folder / fetching.ONNX_FILE)
        except Exception as error:
            whole = folder.parents[1] if folder.parent.name == "snapshots" else folder  # the hub keeps files beside it
            raise ModelError(
                f"Cannot load the embedding model ({first_line(error)}). Delete {whole} to have it fetched again."
            ) from error
        tokenizer.no_padding()
        tokenizer.enable_truncation(_MAX_TOKENS)
        return tokenizer, session


class Transformer(_Lazy):
    """Any sentence-transformers model, on a GPU if there is one."""

    def embed(self, texts: Sequence[str], *, query: bool = False) -> NDArray[np.float32]:
        model = self._model()
        prefix = self._prefix(model.prompts, query)
        with self._lock:  # its tokeniser is reconfigured on every call
            vectors = model.encode(
                [encodable(text) for text in texts], prompt=prefix, normalize_embeddings=True, show_progress_bar=False
            )
        return np.asarray(vectors, np.float32)

    def _prefix(self, prompts: dict[str, str], query: bool) -> str | None:
        for key in ("query",) if query else ("document", "passage", "corpus"):
            if prompts.get(key):
                return prompts[key]
        # The E5 family needs its prefixes, but names them only in its model cards.
        words = Path(self.name).name.lower().split("-")
        if "e5" in words and "instruct" not in words:
            return "query: " if query else "passage: "
        return None

    def _load(self) -> Any:
        return _from_hub("SentenceTransformer", self.name)


class CrossEncoder(_Lazy):
    """A sentence-transformers cross-encoder."""

    def score(self, query: str, texts: Sequence[str]) -> NDArray[np.float32]:
        """How well each text answers the query. Only differences between the scores mean anything."""
        model = self._model()
        pairs = [(encodable(query), encodable(text[:_MAX_CHARACTERS])) for text in texts]
        with self._lock:
            scores = model.predict(pairs, activation_fn=lambda logits: logits, show_progress_bar=False)
        return np.asarray(scores, np.float32)

    def _load(self) -> Any:
        return _from_hub("CrossEncoder", self.name)


def load(name: str | None = None) -> MiniLM | Transformer:
    """The default embedder, or the sentence-transformers model with this name or in this folder."""
    return MiniLM(DEFAULT) if name in (None, DEFAULT) else Transformer(str(name))


def reads(model: str, text: str) -> bool:
    """False where the named model is known to make nothing of a text: to the default, all Russian is much alike."""
    return model != DEFAULT or language.mostly_latin(text[:_MAX_CHARACTERS])


def reranker(name: str) -> CrossEncoder:
    """The cross-encoder with this name or in this folder."""
    return CrossEncoder(str(name))


def _from_hub(kind: str, name: str) -> Any:
    fetching.disable_telemetry()
    try:
        import sentence_transformers
        from transformers.utils.logging import disable_progress_bar
    except ImportError as error:
        raise ModelError(f"The model {name} needs an extra: pip install 'hgmem[transformers]'") from error
    disable_progress_bar()  # type: ignore[no-untyped-call,unused-ignore]
    build = getattr(sentence_transformers, kind)
    try:
        try:
            return build(name, local_files_only=True)
        except OSError:
            logging.getLogger("hgmem").warning("Fetching the model %s (once)", name)
            return build(name)
    except Exception as error:
        raise ModelError(
            f"Cannot load the model {name} ({first_line(error)}). "
            "Give the name of a sentence-transformers model on huggingface.co, or a folder that holds one."
        ) from error
