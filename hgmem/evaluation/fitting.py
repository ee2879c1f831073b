"""Fitting the ranker's weights to labelled questions."""

from __future__ import annotations

import json
import random
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hgmem.errors import InputError
from hgmem.evaluation.sets import History, Question
from hgmem.evaluation.trial import Rankers, Trial
from hgmem.recall import Index
from hgmem.recall.features import signals
from hgmem.recall.index.encoding import unit
from hgmem.recall.ranker import NEAR_ENOUGH, PATIENCE, Ranker
from hgmem.recall.ranking import CANDIDATES
from hgmem.text import words

FOLDS = 5

_PULL, _LEANING_PULL = 30.0, 300.0
_GROUP_FREEDOM = 3.0
_LOOKUPS, _LOOKUP_WEIGHT = 40, 1.0
_SMALLEST_SCALE = 0.02


@dataclass(frozen=True, slots=True)
class Example:
    """One question's candidates."""

    fold: int
    signals: Mapping[str, NDArray[Any]]
    gates: Mapping[str, float]
    wanted: NDArray[np.float64]
    """Each candidate's share in the loss: zero unless it is evidence."""
    clues: Mapping[str, float]
    stray_clues: Mapping[str, float] | None
    """The clues for a question from another history, which this one cannot answer."""


def cross_fit(trial: Trial, sets: Sequence[Sequence[History]]) -> tuple[Rankers, dict[str, Rankers]]:
    """The rankers fitted on everything, and for each history those fitted without its fold."""
    folds = {history.user_id: place % FOLDS for histories in sets for place, history in enumerate(histories)}
    if len(set(folds.values())) < 2:
        raise InputError("Fitting needs a set with at least two histories, so that each can be scored unseen.")
    whole, by_fold = {}, {fold: dict[str, Ranker]() for fold in set(folds.values())}
    for kind, without in (("words", trial.without), ("plain", trial.without | {"words"})):
        examples = _examples(replace(trial, without=without), sets, folds)
        whole[kind] = fit(examples)
        for fold, rankers in by_fold.items():
            rankers[kind] = fit([example for example in examples if example.fold != fold])
    return whole, {user_id: by_fold[fold] for user_id, fold in folds.items()}


def dump(rankers: Rankers, sets: Mapping[str, Sequence[History]]) -> str:
    """A weights file, with a note of what it was fitted on."""
    data = {
        "fitted_on": {
            name: {"histories": len(histories), "questions": sum(len(history.questions) for history in histories)}
            for name, histories in sets.items()
        },
        "rankers": {kind: ranker.to_json() for kind, ranker in rankers.items()},
    }
    return re.sub(r"\[[^\[\]]*\]", lambda row: json.dumps(json.loads(row[0])), json.dumps(data, indent=1)) + "\n"


def fit(examples: Sequence[Example]) -> Ranker:
    """Minimise the softmax loss of each piece of evidence against the other candidates, with a pull toward zero."""
    names, leanings = tuple(examples[0].signals), tuple(examples[0].gates)
    values = np.zeros((len(examples), CANDIDATES, len(names)), np.float32)
    wanted, absent = np.zeros(values.shape[:2], np.float32), np.full(values.shape[:2], -1e4, np.float32)
    for i, example in enumerate(examples):
        columns = np.column_stack([example.signals[name] for name in names])
        values[i, : len(columns)] = columns - columns.mean(axis=0)
        wanted[i, : len(columns)], absent[i, : len(columns)] = example.wanted, 0
    scales = np.sqrt(np.square(values).mean(axis=(0, 1))) + _SMALLEST_SCALE
    values /= scales
    gates = np.array([[example.gates[name] for name in leanings] for example in examples], np.float32)
    pull = np.array([[_PULL if name == "always" else _LEANING_PULL] for name in leanings])

    def solve(gates: NDArray[Any], pull: NDArray[Any], directions: NDArray[Any]) -> NDArray[Any]:
        """The best weights for each leaning, as sums of the directions."""

        def objective(flat: NDArray[Any]) -> tuple[float, NDArray[Any]]:
            amounts = flat.reshape(len(pull), -1)
            weights = (gates @ amounts @ directions).astype(np.float32)
            loss, slope = _softmax_loss((values @ weights[..., None])[..., 0] + absent, wanted)
            gradient = gates.T @ (slope[:, None] @ values)[:, 0] @ directions.T + pull * amounts
            return loss + (pull * amounts**2).sum() / 2, gradient.ravel()

        return np.asarray(_minimise(objective, len(pull) * len(directions)).reshape(len(pull), -1) @ directions)

    # There are too few questions to learn every weight for every leaning, so a leaning mostly scales whole groups.
    single = np.eye(len(names))
    [overall] = solve(np.ones((len(examples), 1)), np.array([[_PULL]]), single)
    groups = np.array([name.partition(".")[0] for name in names])
    by_group = unit(np.array([overall * (groups == group) for group in np.unique(groups)]))
    weights = solve(gates, pull, np.concatenate([single, _GROUP_FREEDOM * by_group]))
    return Ranker(names, scales.astype(float), dict(zip(leanings, weights, strict=True)), _fit_relevance(examples))


def _softmax_loss(scores: NDArray[Any], wanted: NDArray[Any]) -> tuple[float, NDArray[Any]]:
    """Each piece of evidence against the other candidates, but not against other evidence."""
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    others, (queries, places) = np.where(wanted > 0, 0, odds), np.nonzero(wanted)
    own, rest = NEAR_ENOUGH * odds[queries, places] + 1e-20, others.sum(axis=1)[queries]
    kept = wanted[queries, places] * (own / (own + rest)) ** PATIENCE
    slope = others * np.bincount(queries, kept / (own + rest), len(scores)).astype(np.float32)[:, None]
    slope[queries, places] = -kept * rest / (own + rest)
    return float((wanted.sum() - kept.sum()) / PATIENCE), slope


def _fit_relevance(examples: Sequence[Example]) -> dict[str, float]:
    """Logistic regression of a history's own questions against stray ones."""
    names = tuple(examples[0].clues)
    own = [[example.clues[name] for name in names] for example in examples]
    stray = [[-example.stray_clues[name] for name in names] for example in examples if example.stray_clues]
    signed = np.array(own + stray)

    def objective(weights: NDArray[Any]) -> tuple[float, NDArray[Any]]:
        margins = signed @ weights
        return np.logaddexp(0, -margins).sum() + weights @ weights / 4, -(
            1 / (1 + np.exp(margins))
        ) @ signed + weights / 2

    return dict(zip(names, _minimise(objective, len(names)).tolist(), strict=True))


def _minimise(objective: Callable[[NDArray[Any]], tuple[float, NDArray[Any]]], size: int) -> NDArray[np.float64]:
    try:
        from scipy.optimize import minimize
    except ImportError as error:
        raise InputError("Fitting needs SciPy: pip install scipy") from error
    best: NDArray[np.float64] = minimize(
        objective, np.zeros(size), jac=True, method="L-BFGS-B", options={"maxiter": 60, "ftol": 1e-6}
    ).x
    return best


def _examples(trial: Trial, sets: Sequence[Sequence[History]], folds: Mapping[str, int]) -> list[Example]:
    examples: list[Example] = []
    largest = max(sum(len(history.questions) for history in histories) for histories in sets)
    for histories in sets:
        # A small set counts for more than its size, but for less than a large one.
        weight = (largest / sum(len(history.questions) for history in histories)) ** 0.4
        elsewhere = [other for other in sets if other is not histories] or sets
        for history in histories:
            strays = [q for other in elsewhere for one in other if one is not history for q in one.questions]
            with trial.index(history) as index:
                asked = [(question, weight) for question in history.questions]
                asked += [(question, _LOOKUP_WEIGHT) for question in _lookups(index, -(-_LOOKUPS // len(histories)))]
                for question, worth in asked:
                    reading, sources = _read(trial, index, question)
                    wanted = np.array([source in question.evidence for source in sources]) / len(question.evidence)
                    stray = strays[7 * len(examples) % len(strays)] if len(examples) % 3 == 0 else None
                    clues = _read(trial, index, stray)[0].clues if stray else None
                    fold = folds[history.user_id]
                    examples.append(Example(fold, reading.signals, reading.gates, worth * wanted, reading.clues, clues))
    return examples


def _lookups(index: Index, count: int) -> list[Question]:
    """Searches for a rare word or two. People make them all the time, and no labelled set has any."""
    log, chance, found = index.log, random.Random(0), list[Question]()
    rows = log.best(np.zeros(len(log)), len(log)).tolist()
    for row in chance.sample(rows, min(len(rows), 5 * count)):
        said = [word for word, _, _ in words.split(log.props[row]["text"]) if word not in words.STOP and len(word) > 3]
        start = chance.randrange(len(said) or 1)
        phrase = said[start : start + chance.choice((1, 2))]
        holders = [set(log.postings.find(words.term(word))[0].tolist()) for word in phrase]
        if holders and len(both := set.intersection(*holders)) <= 3 and len(found) < count:
            found.append(Question(" ".join(phrase), frozenset(log.props[one].get("source_id", "") for one in both)))
    return found


def _read(trial: Trial, index: Index, question: Question) -> tuple[signals.Features, list[str]]:
    matches, everything = index.scorer(trial.request(question)).scope.matches, np.ones(len(index.log), bool)
    rows = matches.candidates(everything, CANDIDATES)
    return signals.read(matches, rows, everything), [index.log.props[row].get("source_id", "") for row in rows]
