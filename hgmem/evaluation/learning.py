"""How recall changes as a memory is used: with feedback, and as it grows."""

from __future__ import annotations

import random
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from hgmem.errors import InputError
from hgmem.evaluation.baselines import Baselines, stored
from hgmem.evaluation.sets import History, Question
from hgmem.evaluation.trial import Trial, recall
from hgmem.pipeline import arguments
from hgmem.recall.index.encoding import Values

STAGES = 5
_NOISE = 0.2


def with_feedback(trial: Trial, histories: Sequence[History]) -> dict[str, float]:
    """Recall on each half of a history's questions after feedback on the other half: none, right, or a fifth wrong."""
    results: dict[str, list[float]] = {"none": [], "right": [], "a fifth wrong": []}
    for history in histories:
        chance = random.Random(0)
        questions = chance.sample(history.questions, len(history.questions))
        halves = questions[::2], questions[1::2]
        for taught, asked in (halves, halves[::-1]) if halves[1] else ():
            for name, scores in results.items():
                for question in taught if name != "none" else ():
                    _teach(trial, history, question, chance if name != "right" and chance.random() < _NOISE else None)
                with trial.index(history) as index:
                    scores += [recall(trial.ask(index, question), question) for question in asked]
                trial.memory.reset_feedback(history.user_id)
    if not results["none"]:
        raise InputError("Measuring feedback needs a history with at least two questions.")
    return {name: fmean(scores) for name, scores in results.items()}


def _teach(trial: Trial, history: History, question: Question, slip: random.Random | None) -> None:
    """Mark the evidence as useful or, in a slip, one of the other hits."""
    with trial.index(history) as index:
        useful = [
            index.log.ids[row] for row, props in stored(index).items() if props.get("source_id") in question.evidence
        ]
        if slip:
            wrong = [hit.id for hit in index.search(trial.request(question)) if hit.id not in useful]
            useful = slip.sample(wrong, min(1, len(wrong)))
    if useful:
        trial.memory.feedback(question.text, history.user_id, useful=useful, now=question.now)


@dataclass(frozen=True, slots=True)
class Lifelong:
    """One system's measures, from J(t, i): its recall on the questions of stage i, asked after stage t."""

    performance: list[float]
    """After each stage t, the mean of J(t, i) over i <= t."""
    forgetting: list[float]
    """After each stage t, the mean over i < t of the best earlier J(j, i) less J(t, i)."""
    average: float
    """The mean of `performance`."""
    backward: float
    """After the last stage t, the mean over i < t of J(t, i) - J(i, i)."""
    forward: float
    """The mean over i > 0 of J(i, i) less the score of a store that holds stage i alone."""

    @classmethod
    def of(cls, scores: Values, alone: Values) -> Lifelong:
        """From J, as scores[t, i], and the score of each stage alone."""
        stages, fresh = range(len(scores)), scores.diagonal()
        performance = [fmean(scores[t, : t + 1]) for t in stages]
        forgetting = [fmean(scores[i:t, i].max() - scores[t, i] for i in range(t)) if t else 0.0 for t in stages]
        return cls(
            performance, forgetting, fmean(performance), fmean((scores[-1] - fresh)[:-1]), fmean((fresh - alone)[1:])
        )


def lifelong(trial: Trial, histories: Sequence[History]) -> dict[str, Lifelong]:
    """Store each history in time order, in stages. A question belongs to the stage that completes its evidence."""
    totals = {
        system: np.zeros((STAGES + 1, STAGES)) for system in ("hgmem", "BM25")
    }  # the last row is each stage alone
    counts = np.zeros(STAGES)
    for history in histories:
        messages = sorted(history.messages, key=lambda message: arguments.now(message.get("at") or "1970-01-01"))
        if len(messages) < STAGES:
            raise InputError(f"Lifelong measures need at least {STAGES} messages in each history.")
        stage_of = {str(message.get("id")): place * STAGES // len(messages) for place, message in enumerate(messages)}
        asked: list[list[Question]] = [[] for _ in range(STAGES)]
        for question in history.questions:
            asked[max(stage_of.get(id_, 0) for id_ in question.evidence)].append(question)
        counts += [len(questions) for questions in asked]
        run = secrets.token_hex(4)  # new users, in case the store is kept from an earlier run
        for stage in range(STAGES):
            batch = [message for place, message in enumerate(messages) if place * STAGES // len(messages) == stage]
            for user_id, row, stages in ((run, stage, range(stage + 1)), (f"{run}-{stage}", STAGES, [stage])):
                trial.memory.add(batch, user_id)
                with trial.index(history, user_id) as index:
                    baselines = Baselines(index)
                    for i, question in [(earlier, one) for earlier in stages for one in asked[earlier]]:
                        totals["hgmem"][row, i] += recall(trial.ask(index, question), question)
                        totals["BM25"][row, i] += recall(baselines.bm25(question.text, trial.k), question)
    used = np.flatnonzero(counts)
    if len(used) < 2:
        raise InputError("Lifelong measures need questions about both early and late messages.")
    means = {system: total[:, used] / counts[used] for system, total in totals.items()}
    return {system: Lifelong.of(mean[used], mean[-1]) for system, mean in means.items()}
