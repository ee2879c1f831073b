"""Fit `hgmem/recall/features/expectation.npz` to `answers.txt`, before the ranker that reads it.

A group in `answers.txt` is a line of three wordings of a question, and a line of ten sentences that answer it.
"""

from __future__ import annotations

from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from hgmem.models import embedders
from hgmem.recall.features import expectation
from hgmem.recall.index.encoding import Floats, Values, quantised

SHARPNESS, PULL = 20, 0.01


def fit_map(questions: Floats, answers: Floats) -> Values:
    """The affine change to a question's vector that best tells its group's answers from all the others."""
    groups, wordings, size = questions.shape
    asked, said = questions.reshape(-1, size), answers.reshape(-1, size)
    inputs = np.column_stack([asked, np.ones(len(asked), np.float32)])
    wanted = np.repeat(answers.mean(axis=1), wordings, axis=0)

    def objective(flat: Values) -> tuple[float, Values]:
        moved = SHARPNESS * (asked + inputs @ flat.reshape(-1, size).astype(np.float32))
        chances = log_softmax(moved @ said.T, axis=1)
        own = chances.reshape(groups, wordings, groups, -1)[np.arange(groups), :, np.arange(groups)]
        slope = SHARPNESS * inputs.T @ (np.exp(chances) @ said - wanted) / len(asked)
        return -own.mean() + PULL * flat @ flat, slope.ravel() + 2 * PULL * flat

    start = np.zeros((size + 1) * size)
    return minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": 20}).x.reshape(-1, size)


def main() -> None:
    lines, model = Path(__file__).with_name("answers.txt").read_text(encoding="utf-8").splitlines(), embedders.load()
    questions, answers = (
        np.array([model.embed(line.removeprefix(mark).split(" | ")) for line in lines if line.startswith(mark)])
        for mark in ("Q: ", "A: ")
    )
    change = fit_map(questions, answers).astype(np.float16)
    np.savez_compressed(
        expectation.FILE,
        questions=quantised(np.concatenate(questions)).astype(np.int8),
        answers=(answers.mean(axis=1) - answers.mean(axis=(0, 1))).astype(np.float16),
        matrix=change[:-1],
        bias=change[-1],
    )
    print(f"Wrote {expectation.FILE.name} from {len(questions)} groups.")


if __name__ == "__main__":
    main()
