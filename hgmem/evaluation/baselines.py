"""The rankings that hgmem is measured against."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from hgmem.recall import Index
from hgmem.recall.index.encoding import Values, unit


def stored(index: Index) -> dict[int, dict[str, Any]]:
    """The properties of every stored message, by row, newest first."""
    log = index.log
    rows = np.flatnonzero(log["alive"])
    return {row: dict(log.props[row]) for row in rows[log.order(rows, np.zeros(len(rows)))].tolist()}


class Baselines:
    """BM25, embeddings alone and their fusion, over the messages of one index. Each gives source ids, best first."""

    def __init__(self, index: Index) -> None:
        import bm25s
        import Stemmer

        found = stored(index)
        self._embedder, self._stemmer = index.embedder, Stemmer.Stemmer("english")
        self._ids: list[str] = [props.get("source_id", "") for props in found.values()]
        self._vectors = index.log.vectors.take(np.array(list(found), np.intp))
        self._bm25s = bm25s.BM25()
        texts = (f"{props.get('speaker', '')} {props['text']}" for props in found.values())
        self._bm25s.index(self._tokens(texts), show_progress=False)

    def bm25(self, query: str, count: int) -> list[str]:
        """bm25s with its defaults, on the stems of the speaker's name and the text, less its English stop words."""
        return self._sources(self._bm25(query), count)

    def embeddings(self, query: str, count: int) -> list[str]:
        """The cosine of the query with each message's stored vector."""
        return self._sources(self._cosines(query), count)

    def fusion(self, query: str, count: int) -> list[str]:
        """Reciprocal rank fusion of the two (k 60)."""
        ranks = [np.argsort(np.argsort(-scores, kind="stable")) for scores in (self._bm25(query), self._cosines(query))]
        return self._sources(1 / (61 + ranks[0]) + 1 / (61 + ranks[1]), count)

    def _tokens(self, texts: Iterable[str]) -> list[list[str]]:
        import bm25s

        found: list[list[str]] = bm25s.tokenize(
            list(texts), stemmer=self._stemmer, return_ids=False, show_progress=False
        )
        return found

    def _bm25(self, query: str) -> Values:
        [tokens] = self._tokens([query])
        return np.asarray(self._bm25s.get_scores(tokens), float) if tokens else np.zeros(len(self._ids))

    def _cosines(self, query: str) -> Values:
        vector = unit(np.asarray(self._embedder.embed([query], query=True), np.float32))[0]
        return np.asarray(self._vectors @ vector, float)

    def _sources(self, scores: Values, count: int) -> list[str]:
        return [self._ids[place] for place in np.argsort(-scores, kind="stable")[:count]]
