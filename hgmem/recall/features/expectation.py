"""What an answer to a question sounds like: "What are my hobbies?" is answered by "went bouldering last night".

The default model knows that two texts share a subject, but seldom that one names an instance of what the other asks
for. `training/ranker/` learns that from examples, in the model's own space.
"""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hgmem.recall.index.encoding import Floats, unit

FILE = Path(__file__).with_name("expectation.npz")

_SHARPNESS = 25
_GAIN = 3


class Expectation(NamedTuple):
    """Vectors whose product with a sentence's is high if the sentence answers the question."""

    mapped: Floats
    """By one linear map for all questions, which carries over to new subjects."""
    recalled: Floats
    """From the answers to the most similar known questions. It is short if none is close."""
    familiarity: float
    """From 0 to 1: how close the closest known question is."""


def expect(question: Floats) -> Expectation:
    """For the default model's vector of a question."""
    questions, answers, _, _ = _tables()
    likeness = questions @ question
    closest = max(float(likeness.max()), 0.0)
    shares = np.exp(_SHARPNESS * (likeness - closest)).reshape(len(answers), -1).sum(axis=1)
    recalled = shares @ answers * (_GAIN * closest**2 / shares.sum())
    return Expectation(mapped(question), recalled, max(closest - 0.4, 0) / 0.6)


def mapped(vectors: Floats) -> Floats:
    """The vector of a question, or those of its words, moved toward their answers'."""
    _, _, matrix, bias = _tables()
    return vectors + vectors @ matrix + bias


@cache
def _tables() -> tuple[Floats, Floats, Floats, Floats]:
    with np.load(FILE) as file:
        questions, answers, matrix, bias = (
            file[name].astype(np.float32) for name in ("questions", "answers", "matrix", "bias")
        )
    return unit(questions), answers, matrix, bias
