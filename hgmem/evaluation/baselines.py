"""The rankings that hgmem is measured against."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from hgmem.recall import Index
from hgmem.recall.index.encoding import Values, unit
from hgmem.text import words


class Baselines:
    """BM25, embeddings alone and their fusion, over the messages of one index. Each gives source ids, best first."""

    def __init__(self, index: Index) -> None:
        self._log, self._embedder = index.log, index.embedder
        counts = [Counter(_terms(f"{props.get('speaker', '')} {props['text']}")) for props in self._log.props]
        lengths = np.array([count.total() for count in counts])
        found = defaultdict(list)
        for row, count in enumerate(counts):
            for term, times in count.items():
                found[term].append((row, times))
        self._postings = {term: np.array(pairs).T for term, pairs in found.items()}
        self._norms = 1.5 * (0.25 + 0.75 * lengths / max(lengths.mean(), 1))

    def bm25(self, query: str, count: int) -> list[str]:
        """Okapi BM25 (k1 1.5, b 0.75) on the stems of the speaker's name and the text, less stop words."""
        return self._sources(self._bm25(query), count)

    def embeddings(self, query: str, count: int) -> list[str]:
        """The cosine of the query with each message's stored vector."""
        return self._sources(self._cosines(query), count)

    def fusion(self, query: str, count: int) -> list[str]:
        """Reciprocal rank fusion of the two (k 60)."""
        fused = np.zeros(len(self._log))
        for scores in (self._bm25(query), self._cosines(query)):
            rows = self._log.best(scores, 1000)
            fused[rows] += 1 / (61 + np.arange(len(rows)))
        return self._sources(fused, count)

    def _bm25(self, query: str) -> Values:
        scores = np.zeros(len(self._log))
        for term in _terms(query):
            if term in self._postings:
                rows, times = self._postings[term]
                rarity = np.log(1 + (len(scores) - len(rows) + 0.5) / (len(rows) + 0.5))
                scores[rows] += rarity * times * 2.5 / (times + self._norms[rows])
        return scores

    def _cosines(self, query: str) -> Values:
        vector = unit(np.asarray(self._embedder.embed([query], query=True), np.float32))[0]
        return self._log.vectors.similarity(vector).astype(np.float64)

    def _sources(self, scores: Values, count: int) -> list[str]:
        return [self._log.props[row].get("source_id", "") for row in self._log.best(scores, count)]


def _terms(text: str) -> Sequence[int]:
    return [words.term(word) for word, _, _ in words.split(text) if word not in words.STOP]
