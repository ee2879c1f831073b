"""Fitting the ranker's weights to labelled questions."""

from __future__ import annotations

import json
import random
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hgmem.errors import InputError
from hgmem.evaluation import optimisation
from hgmem.evaluation.baselines import stored
from hgmem.evaluation.sets import History, Question
from hgmem.evaluation.trial import Rankers, Trial
from hgmem.recall import Index
from hgmem.recall.features.signals import Features
from hgmem.recall.index.encoding import Values
from hgmem.recall.ranker import Ranker, with_peers
from hgmem.text import words

FOLDS = 5

_LOOKUPS = 60
# Written questions avoid the words of their evidence more than people do, so evidence counts for more if it has them.
_UNWORDED = 0.35
_FIRST_UNITS, _UNITS, _MEMBERS = 16, 16, 3


@dataclass(frozen=True, slots=True)
class Example:
    """One question's candidates."""

    user_id: str
    features: Features
    wanted: Values
    """Each candidate's share in the loss: zero unless it is evidence."""
    stray_clues: Mapping[str, float] | None
    """The clues for a question from another history, which this one cannot answer."""


def cross_fit(trial: Trial, sets: Sequence[Sequence[History]]) -> tuple[Rankers, dict[str, Rankers]]:
    """The rankers fitted on everything, and for each history those fitted without its fold."""
    folds = {history.user_id: place % FOLDS for histories in sets for place, history in enumerate(histories)}
    if len(set(folds.values())) < 2:
        raise InputError("Fitting needs a set with at least two histories, so that each can be scored unseen.")
    whole, by_fold = {}, {fold: dict[str, Ranker]() for fold in set(folds.values())}
    for kind, examples in by_kind(trial, sets):
        whole[kind] = fit(examples)
        for fold, rankers in by_fold.items():
            rankers[kind] = fit([example for example in examples if folds[example.user_id] != fold])
    return whole, {user_id: by_fold[fold] for user_id, fold in folds.items()}


def by_kind(trial: Trial, sets: Sequence[Sequence[History]]) -> Iterator[tuple[str, list[Example]]]:
    """The examples for each kind of ranker."""
    for kind, without in (("words", trial.without), ("plain", trial.without | {"words"})):
        yield kind, list(_examples(replace(trial, without=without), sets))


def dump(rankers: Rankers, sets: Mapping[str, Sequence[History]]) -> str:
    """A weights file, with a note of what it was fitted on."""
    data = {
        "fitted_on": {
            name: {"histories": len(histories), "questions": sum(len(history.questions) for history in histories)}
            for name, histories in sets.items()
        },
        "rankers": {kind: ranker.to_json() for kind, ranker in rankers.items()},
    }
    text = json.dumps(data, indent=1)
    return re.sub(r"\[[^\[\]]*\]", lambda row: json.dumps(json.loads(row[0]), separators=(",", ":")), text) + "\n"


def fit(examples: Sequence[Example]) -> Ranker:
    """The first network, then the final one on the first's leaders."""
    features, wanted = [example.features for example in examples], [example.wanted for example in examples]
    gates = [one.gates for one in features]
    first = optimisation.network([one.signals for one in features], gates, wanted, _FIRST_UNITS, 1)
    final = optimisation.network([with_peers(first, one) for one in features], gates, wanted, _UNITS, _MEMBERS)
    strays = [example.stray_clues for example in examples if example.stray_clues]
    return Ranker(first, final, optimisation.logistic([one.clues for one in features], strays))


def _examples(trial: Trial, sets: Sequence[Sequence[History]]) -> Iterator[Example]:
    sizes = [sum(len(history.questions) for history in histories) for histories in sets]
    chance = random.Random(0)
    for histories, size in zip(sets, sizes, strict=True):
        # A small set counts for more than its size, but for less than a large one.
        weight = (max(sizes) / size) ** 0.3
        elsewhere = [other for other in sets if other is not histories] or sets
        for history in histories:
            strays = [q for other in elsewhere for one in other if one is not history for q in one.questions]
            with trial.index(history) as index:
                asked = [(question, weight) for question in history.questions]
                asked += [(question, 1.0) for question in _lookups(index, -(-_LOOKUPS // len(histories)))]
                for number, (question, worth) in enumerate(asked):
                    features, sources = _read(trial, index, question)
                    wanted = np.array([source in question.evidence for source in sources]) / len(question.evidence)
                    wanted *= _UNWORDED + features.signals.get("keywords.bm25", 0)
                    clues = None if number % 3 else _read(trial, index, chance.choice(strays))[0].clues
                    yield Example(history.user_id, features, worth * wanted, clues)


def _lookups(index: Index, count: int) -> list[Question]:
    """Searches for a rare word or two. People make them all the time, and no labelled set has any."""
    messages, chance, found = stored(index), random.Random(0), list[Question]()
    for row in chance.sample(list(messages), min(len(messages), 5 * count)):
        said = [word for word, _, _ in words.split(messages[row]["text"]) if word not in words.STOP and len(word) > 3]
        start = chance.randrange(len(said) or 1)
        phrase = said[start : start + chance.choice((1, 2))]
        holders = [set(index.log.postings.find(words.term(word))[0].tolist()) for word in phrase]
        if holders and 0 < len(both := set.intersection(*holders)) <= 3 and len(found) < count:
            found.append(Question(" ".join(phrase), frozenset(messages[one].get("source_id", "") for one in both)))
    return found


def _read(trial: Trial, index: Index, question: Question) -> tuple[Features, list[str]]:
    scorer = index.scorer(trial.request(question))
    rows, features = scorer.read(scorer.scope.allowed, scorer.scope.visible)
    return features, [index.log.props[row].get("source_id", "") for row in rows.tolist()]
