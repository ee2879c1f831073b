"""The trained tagger: which stretches of a message are worth keeping, and what each of their words is."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, replace
from functools import cache
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hgmem.extract.tags import NOT_OWN, TASTES, Clause, Mark, Tags
from hgmem.extract.windows import WEIGHTS, Window, windows
from hgmem.models.sessions import session

Floats = NDArray[np.float64]

LONGEST = 40  # words and punctuation marks in one memory
# Neighbouring words share their doubts, so each counts for less than its odds say. The bias lets in doubtful
# stretches, which the calibrated confidence then sorts out.
_WORD_WEIGHT, _BIAS = 0.6, 1.2
_SURE_OF_AN_END = 0.75  # since a wrong closing is worse than a missed one
_SURE_OF_A_PRONOUN = 0.6
_OUTSIDE = 0.65
_HINTED = 0.15
_PIECE = 0.2  # clarity
_LONG_NAMES = ("work", "place", "org")
_IN_A_NAME = re.compile(r" (?:o[fn] (?:the )?)?")
_JOINING = ("and", "or", "of", "the", "with", "&", "on", "in", "to", "for")
_COMPOUND = re.compile(
    r"(?<!\w)[$£€]?\w++(?:(?:[-_]|(?<=\d)[.,:](?=\d)|\.(?=[a-z]{2,3}\b(?<!\.[aeiou]..)))\w++)*+[#+%]*"
)


class Tagger:
    def __init__(self, folder: Path) -> None:
        settings = json.loads((folder / "tagger.json").read_text(encoding="utf-8"))
        self._classes: dict[str, list[str]] = settings["heads"]
        self._calibration = np.array(settings["calibration"])
        self._cuts = list(accumulate(map(len, self._classes.values())))
        self._session = session(folder / "tagger.onnx")

    def tag(self, text: str, previous: str = "") -> Tags:
        tags = Tags([], [])
        # One window at a time: int8 scales are taken over a batch, so a result would depend on its neighbours.
        for window in windows(text, previous):
            ids, shapes, firsts = window.encoded()
            [[scores]] = self._session.run(None, {"ids": np.array([ids]), "shapes": np.array([shapes])})
            *heads, pointers = np.split(scores[[0, *firsts]].astype(np.float64), self._cuts, axis=1)
            own = slice(1 + len(window.context), None)
            logs = {name: _log_softmax(head[own]) for name, head in zip(self._classes, heads, strict=True)}
            found = _Decoder(text, window, self._classes, logs, pointers).tags(self._calibration)
            tags.clauses.extend(found.clauses)
            tags.marks.extend(found.marks)
        return tags


@cache
def load(folder: Path = WEIGHTS) -> Tagger:
    return Tagger(folder)


@dataclass
class _Decoder:
    """Turns one window's scores for each word into whole clauses and marks."""

    text: str
    window: Window
    classes: dict[str, list[str]]
    logs: dict[str, Floats]
    pointers: Floats

    def tags(self, calibration: Floats) -> Tags:
        runs = self._runs()
        marks, clauses = {run: self._mark(run) for run in runs}, []
        for span in self._spans(runs):
            clause = self._clause(span, calibration)
            clauses.append(clause)
            marks |= self._with_roles(clause, {run: marks[run] for run in runs if run.start in span})
        return Tags(clauses, list(marks.values()))

    def _shares(self, head: str, words: range) -> Floats:
        shares: Floats = np.exp(self.logs[head][words.start : words.stop]).mean(axis=0)
        return shares

    def _best(self, head: str, words: range) -> str:
        return self.classes[head][int(self._shares(head, words).argmax())]

    def _runs(self) -> list[range]:
        runs: list[range] = []
        for word in self._compounds():
            outside, first, further = np.exp(self.logs["mark"][word.start : word.stop]).T
            if outside.mean() > _OUTSIDE:
                continue
            if further[0] > first[0] and runs and runs[-1].stop == word.start:
                runs[-1] = range(runs[-1].start, word.stop)
            else:
                runs.append(word)
        return self._rejoined([trimmed for run in runs if (trimmed := self._trimmed(run))])

    def _rejoined(self, runs: list[range]) -> list[range]:
        """A long name may come in unclear pieces, as "Guardians" and "Galaxy" do."""
        whole = runs[:1]
        for run in runs[1:]:
            gap = self.text[self._offsets(whole[-1])[1] : self._offsets(run)[0]]
            first, second = (self._mark(one) for one in (whole[-1], run)) if _IN_A_NAME.fullmatch(gap) else (None, None)
            if first and second and first.kind == second.kind in _LONG_NAMES and first.clarity < _PIECE:
                whole[-1] = range(whole[-1].start, run.stop)
            else:
                whole.append(run)
        return whole

    def _trimmed(self, run: range) -> range:
        """Without punctuation or a stray letter at its start, and without those or a joining word at its end."""
        words = {place: self.text[slice(*self._offsets(range(place, place + 1)))] for place in run}
        kept = [place for place, word in words.items() if word[0] not in ",.;:!?\"'()-/"]
        while kept and len(words[kept[0]]) == 1 and words[kept[0]].islower() and words.get(kept[0] + 1) != "-":
            del kept[0]
        while kept and words[kept[-1]] in _JOINING:
            del kept[-1]
        return range(kept[0], kept[-1] + 1) if kept else range(0)

    def _compounds(self) -> list[range]:
        """The window's words, with the parts of "non-stick", "3.2.1" or "C#" together."""
        words = self.window.words
        offset = words[0].start
        joints = {
            offset + at
            for found in _COMPOUND.finditer(self.text[offset : words[-1].end])
            for at in range(*found.span())[1:]
        }
        firsts = [place for place, word in enumerate(words) if word.start not in joints]
        return [range(first, stop) for first, stop in pairwise([*firsts, len(words)])]

    def _spans(self, runs: list[range]) -> list[range]:
        """The likeliest way to cut the words into clauses and rest, by semi-Markov Viterbi. No cut divides a mark."""
        inside, start, end = (self.logs[head] for head in ("inside", "start", "end"))
        gain = _WORD_WEIGHT * (inside[:, 1] - inside[:, 0] + _BIAS)
        if gain.max() <= 0:
            return []
        total = np.concatenate([[0], np.cumsum(gain + start[:, 0] + end[:, 0])])
        opens, closes = start[:, 1] - start[:, 0] - total[:-1], end[:, 1] - end[:, 0] + total[1:]
        for run in runs:
            opens[run.start + 1 : run.stop] = closes[run.start : run.stop - 1] = -np.inf
        best, began = np.zeros(len(gain) + 1), [-1] * (len(gain) + 1)
        for stop in range(1, len(best)):
            first = max(stop - LONGEST, 0)
            options = best[first:stop] + opens[first:stop] + closes[stop - 1]
            best[stop] = max(best[stop - 1], options.max())
            began[stop] = first + int(options.argmax()) if best[stop] > best[stop - 1] else -1
        spans, stop = [], len(gain)
        while stop:
            spans += [range(began[stop], stop)] if began[stop] >= 0 else []
            stop = began[stop] if began[stop] >= 0 else stop - 1
        return spans[::-1]

    def _clause(self, span: range, calibration: Floats) -> Clause:
        fleeting, middling, core = self._shares("importance", span).tolist()
        stances = dict(zip(self.classes["stance"], self._shares("stance", span).tolist(), strict=True))
        inside = float(self._shares("inside", span)[1])
        keep = inside * (1 - sum(stances[name] for name in NOT_OWN))
        edges = self.logs["start"][span[0], 1] + self.logs["end"][span[-1], 1]
        marked = 1 - np.exp(self.logs["mark"][span.start : span.stop, 0])
        with_role = marked * (1 - np.exp(self.logs["role"][span.start : span.stop, 0]))
        lasting = _logit(keep * (1 - fleeting))
        features = (1.0, _logit(keep), lasting, core, edges, np.log(len(span)), marked.max(), with_role.max())
        if stances["past"] < _SURE_OF_AN_END:
            del stances["past"]
        return Clause(
            *self._offsets(span),
            layer=self._best("layer", span),
            stance=max(stances, key=stances.__getitem__),
            area=self._best("area", span),
            importance=round(middling / 2 + core, 2),
            features=features,
            confidence=round(float(1 / (1 + np.exp(-calibration @ features))), 2),
        )

    def _offsets(self, words: range) -> tuple[int, int]:
        return self.window.words[words[0]].start, self.window.words[words[-1]].end

    def _mark(self, run: range) -> Mark:
        tags = np.exp(self.logs["mark"])
        ends = 1 - tags[run.stop, 2] if run.stop < len(tags) else 1
        clarity = (
            tags[run.start, 1] * (1 - tags[run.start : run.stop, 0]).min() * ends * self._shares("kind", run).max()
        )
        mark = Mark(*self._offsets(run), self._best("kind", run), clarity=float(clarity))
        return self._resolved(mark, len(self.window.context) + run.start) if mark.kind == "pronoun" else mark

    def _resolved(self, pronoun: Mark, place: int) -> Mark:
        """Row 0 of the pointers stands for having no antecedent in sight."""
        query, firsts, lasts = np.split(self.pointers[: place + 2], 3, axis=1)
        starts, ends = (keys[:-1] @ query[-1] for keys in (firsts, lasts))
        context, words = len(self.window.context), [*self.window.context, *self.window.words]
        pairs = [(a, b) for a in range(place) for b in range(a, min(a + 8, context if a < context else place))]
        first, last = max([(-1, -1), *pairs], key=lambda pair: starts[pair[0] + 1] + ends[pair[1] + 1])
        [shares] = np.exp(_log_softmax(ends[None] / len(query[-1]) ** 0.5))
        if first < 0 or shares[first + 1 : last + 2].sum() < _SURE_OF_A_PRONOUN:
            return pronoun
        borrowed = first < context and self.window.replying
        return replace(pronoun, refers=(words[first].start, words[last].end), borrowed=borrowed)

    def _with_roles(self, clause: Clause, marks: dict[range, Mark]) -> dict[range, Mark]:
        roles, shares = self.classes["role"], {run: self._shares("role", run) for run in marks}
        chosen = {run: int(share.argmax()) for run, share in shares.items()}
        targets = [roles.index("likes"), roles.index("dislikes")]
        # Every taste has a target, though a diet or an allergy may stand for it.
        if (
            clause.layer in TASTES
            and shares
            and not {*targets, roles.index("diet"), roles.index("health")} & {*chosen.values()}
        ):
            run, role = max(
                ((run, role) for run in shares for role in targets), key=lambda pair: shares[pair[0]][pair[1]]
            )
            chosen[run] = role
        found = {}
        for run, role in chosen.items():
            mark, share = marks[run], shares[run]
            if role:
                found[run] = replace(mark, role=roles[role], sign=self._best("sign", run), sureness=float(share[role]))
            elif share[1:].max() >= _HINTED:
                found[run] = replace(mark, hint=roles[1 + int(share[1:].argmax())])
        return found


def _log_softmax(scores: Floats) -> Floats:
    shifted = scores - scores.max(axis=1, keepdims=True)
    logs: Floats = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
    return logs


def _logit(share: float) -> float:
    share = min(max(share, 1e-3), 1 - 1e-3)
    return float(np.log(share / (1 - share)))
