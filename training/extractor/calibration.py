"""Fits the logistic function that turns what the tagger says of a clause into its confidence."""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from hgmem.extract.tagger import Tagger
from hgmem.extract.tags import NOT_OWN, Clause
from training.extractor.examples import HEADS, messages
from training.extractor.markup import Label

WORTH = {1: 0.4, 2: 1.0, 3: 1.0}
"""By importance. What is true but fleeting should be found, and stay just short of being confident."""


def worth(clause: Clause, memories: list[Label]) -> float:
    """That of the labelled memory that shares at least half of the longer one's characters with it."""

    def matches(memory: Label) -> bool:
        shared = min(clause.end, memory["end"]) - max(clause.start, memory["start"])
        return bool(2 * shared >= max(clause.end - clause.start, memory["end"] - memory["start"]))

    return max(
        (WORTH[one["importance"]] for one in memories if matches(one) and one["stance"] not in NOT_OWN), default=0
    )


def fit(tagger: Tagger, labelled: Iterable[Label]) -> list[float]:
    found = [(clause, one) for one in labelled for clause in tagger.tag(one["text"], one["previous"]).clauses]
    features = np.array([clause.features for clause, _ in found])
    wanted = np.array([worth(clause, message["memories"]) for clause, message in found])

    def loss(weights: np.ndarray) -> float:
        odds = features @ weights
        return float((np.logaddexp(0, odds) - wanted * odds).sum() + weights @ weights / 2)

    return [round(float(weight), 4) for weight in minimize(loss, np.zeros(features.shape[1])).x]


def calibrate(folder: Path) -> None:
    def write(weights: list[float]) -> None:
        (folder / "tagger.json").write_text(json.dumps({"heads": HEADS, "calibration": weights}) + "\n")

    write([0.0] * 8)
    write(fit(Tagger(folder), messages("calibration")))
