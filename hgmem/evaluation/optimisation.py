"""The numerical side of fitting, in NumPy alone so that `hgmem eval --fit` needs no extra."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hgmem.recall.index.encoding import Floats, Values
from hgmem.recall.ranker import NEAR_ENOUGH, PATIENCE, Network

_EPOCHS, _FEWEST_STEPS, _BATCH, _RATE = 10, 200, 32, 0.01
_PULL = 0.003
_SMALLEST_SCALE = 0.02


class _Queries(NamedTuple):
    """Padded to the same number of candidates."""

    signals: Floats
    gates: Floats
    wanted: Floats
    present: Floats


def network(
    signals: Sequence[Mapping[str, Values]],
    gates: Sequence[Mapping[str, float]],
    wanted: Sequence[Values],
    units: int,
    members: int,
) -> Network:
    """The mean of some networks, each fitted from its own random start. All arguments have an entry for each query."""
    names, gate_names = tuple(signals[0]), tuple(gates[0])
    values = np.zeros((len(wanted), max(map(len, wanted)), len(names)), np.float32)
    shares, present = np.zeros((2, *values.shape[:2]), np.float32)
    for i, (columns, own) in enumerate(zip(signals, wanted, strict=True)):
        values[i, : len(own)] = np.column_stack([columns[name] for name in names])
        shares[i, : len(own)], present[i, : len(own)] = own, 1
    means = values.sum(axis=(0, 1), dtype=float) / present.sum()
    values -= means
    values *= present[..., None]
    scales = np.sqrt(np.einsum("qcs,qcs->qs", values, values).sum(axis=0) / present.sum()) + _SMALLEST_SCALE
    values /= scales
    gate_values = np.array([[one[name] for name in gate_names] for one in gates], np.float32)
    queries = _Queries(values, gate_values, shares / max(shares.sum(axis=1).mean(), 1e-6), present)
    linear, hidden, shifts, output = zip(*(_descend(queries, units, seed) for seed in range(members)), strict=True)
    by_gate = dict(zip(gate_names, np.hstack(shifts).astype(float), strict=True))
    return Network(
        names,
        means,
        scales.astype(float),
        np.mean(linear, axis=0, dtype=float),
        np.hstack(hidden).astype(float),
        by_gate,
        np.hstack(output).astype(float) / members,
    )


def logistic(yes: Sequence[Mapping[str, float]], no: Sequence[Mapping[str, float]]) -> dict[str, float]:
    """Logistic regression with a small pull toward zero, by Newton's method."""
    names = tuple(yes[0])
    signed = np.array([[sign * one[name] for name in names] for sign, some in ((1, yes), (-1, no)) for one in some])
    weights = np.zeros(len(names))
    for _ in range(12):
        wrong = 1 / (1 + np.exp(signed @ weights))
        curvature = (signed.T * wrong * (1 - wrong)) @ signed + np.eye(len(names)) / 2
        weights += np.linalg.solve(curvature, wrong @ signed - weights / 2)
    return dict(zip(names, weights.tolist(), strict=True))


def slopes(logits: Floats, wanted: Floats) -> Floats:
    """The gradient of the loss: each piece of evidence against the other candidates, but not against other evidence."""
    odds = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -30))
    others = np.where(wanted > 0, 0, odds)
    rest = others.sum(axis=1, keepdims=True)
    total = NEAR_ENOUGH * odds + rest
    pressure = wanted * (NEAR_ENOUGH * odds / total) ** PATIENCE / total
    return np.asarray(others * pressure.sum(axis=1, keepdims=True) - pressure * rest, np.float32)


def _descend(queries: _Queries, units: int, seed: int) -> list[Floats]:
    """Adam, at a rate that rises and then falls."""
    chance, (count, _, width) = np.random.default_rng(seed), queries.signals.shape
    starts = ((0, width), (0.06, (width, units)), (0.15, (queries.gates.shape[1], units)), (0, units))
    weights = [chance.normal(0, spread, shape).astype(np.float32) for spread, shape in starts]
    means, squares = ([np.zeros_like(one) for one in weights] for _ in range(2))
    steps = max(_EPOCHS * count // _BATCH, _FEWEST_STEPS)
    order = np.concatenate([chance.permutation(count) for _ in range(steps * _BATCH // count + 1)])
    for step in range(1, steps + 1):
        batch = order[(step - 1) * _BATCH : step * _BATCH]
        gradients = _gradients(weights, _Queries(*(array[batch] for array in queries)))
        rate = _RATE * min(10 * step / steps, 1 - step / (steps + 1)) * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
        for one, gradient, mean, square in zip(weights, gradients, means, squares, strict=True):
            gradient += _PULL * one
            mean += 0.1 * (gradient - mean)
            square += 0.001 * (gradient**2 - square)
            one -= rate * mean / (np.sqrt(square) + 1e-8)
            one[np.abs(one) < 1e-6] = 0  # or a dead unit's weights shrink to denormals, which are very slow
    return weights


def _gradients(weights: Sequence[Floats], batch: _Queries) -> list[Floats]:
    linear, hidden, shifts, output = weights
    flat = batch.signals.reshape(-1, len(linear))
    active = np.maximum((flat @ hidden).reshape(*batch.wanted.shape, -1) + (batch.gates @ shifts)[:, None], 0)
    logits = (flat @ linear).reshape(batch.wanted.shape) + active @ output - 1e4 * (1 - batch.present)
    slope = slopes(logits, batch.wanted) * batch.present / len(logits)
    inner = slope[..., None] * output * (active > 0)
    units = len(output)
    return [
        slope.ravel() @ flat,
        flat.T @ inner.reshape(-1, units),
        batch.gates.T @ inner.sum(axis=1),
        slope.ravel() @ active.reshape(-1, units),
    ]
