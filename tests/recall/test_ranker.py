import numpy as np
import pytest
from scipy.optimize import approx_fprime

from hgmem.evaluation import optimisation
from hgmem.recall.ranker import NEAR_ENOUGH, PATIENCE, Network, shipped


def test_the_shares_of_the_signals_add_up_to_the_score():
    network, gates = shipped()["words"].final, {"always": 1.0, "advice": 1.0}
    matrix = np.random.default_rng(0).normal(size=(30, len(network.names)))
    gaps = network.logits(matrix, gates) - network.shares(matrix, gates).sum(axis=1)
    assert np.ptp(gaps) < 1e-9


def test_the_slopes_are_those_of_the_loss():
    wanted = np.array([0.5, 0, 0, 0.5, 0])

    def loss(logits):
        own = NEAR_ENOUGH * np.exp(logits)
        return wanted @ (1 - (own / (own + np.exp(logits)[wanted == 0].sum())) ** PATIENCE) / PATIENCE

    logits = np.random.default_rng(0).normal(size=5)
    assert optimisation.slopes(logits[None], wanted[None])[0] == pytest.approx(approx_fprime(logits, loss), abs=1e-5)


def test_a_network_learns_what_a_gate_reverses_and_is_saved_whole():
    chance = np.random.default_rng(0)
    signals = [{"a.x": chance.normal(size=size), "a.noise": chance.normal(size=size)} for size in [6, 9] * 300]
    gates = [{"always": 1.0, "reversed": float(chance.integers(2))} for _ in signals]
    best = [(one["a.x"] * (1 - 2 * gate["reversed"])).argmax() for one, gate in zip(signals, gates, strict=True)]
    wanted = [np.eye(len(one["a.x"]))[place] for one, place in zip(signals, best, strict=True)]
    network = Network.from_json(optimisation.network(signals[:500], gates[:500], wanted[:500], 8, 2).to_json())
    unseen = zip(signals[500:], gates[500:], best[500:], strict=True)
    right = [network.logits(network.matrix(one, len(one["a.x"])), gate).argmax() == i for one, gate, i in unseen]
    assert np.mean(right) > 0.85
