"""For each stage, a case whose selected links are right with it, and wrong without."""

import numpy as np
import pytest
from scipy.signal import lfilter

from analysis import infer
from analysis.models.wiring import links_of

NONE = np.zeros((5, 5), bool)
CHAIN = np.eye(5, k=-1, dtype=bool)


def noise(*shape):
    return np.random.default_rng(0).standard_normal(shape)


def joined_transients(systems):
    phases = [2 * np.pi * np.random.default_rng(0).random((60, 5))]
    for _ in range(59):
        pull = (CHAIN * np.sin(phases[-1][:, None] - phases[-1][..., None])).sum(axis=2)
        phases.append(phases[-1] + 0.03 * (np.linspace(-1, 1, 5) + 0.2 * pull))
    return np.stack(phases[::10], axis=1).reshape(-1, 5), CHAIN


def long_lags(systems):
    x = noise(2000, 5)
    for k in range(4):
        x[40:, k + 1] += 0.5 * x[:-40, k]
    return x, CHAIN


def steady_oscillators(systems):
    phases = np.arange(20_000)[:, None] * (0.3 + 2e-5 * np.arange(5)) + np.arange(5)
    return systems.measured(np.sin(phases), 0.05, 0), NONE


def ghosting(systems):
    return systems.rig(NONE, 3, 0, filtered_y=True, ghosting=0.01), NONE


def hidden_drive(systems):
    wiring = systems.sparse_wiring(8, 3)
    return systems.autoregression(wiring, 1, drive=0.8, samples=8000), wiring


def noisy_chain(systems):
    x = noise(6000, 5)
    for k in range(4):
        x[1:, k + 1] += x[:-1, k]
    return systems.measured(x, 0.3, 0), CHAIN


def weak_oscillators(systems):
    wiring = systems.sparse_wiring(8, 3)
    return systems.measured(systems.van_der_pol(wiring, 3, strength=0.01, samples=3000), 0.01, 3), wiring


def one_faint_pair(systems):
    wiring = systems.sparse_wiring(10, 3)
    return systems.measured(systems.lorenz(wiring, 3), 0.01, 3), wiring


def slowly_sampled(systems):
    fast = noise(400, 5) @ np.linalg.inv(np.eye(5) - 0.5 * CHAIN).T
    return lfilter([1], [1, -0.4], fast, axis=0), CHAIN


CASES = {
    "joins": joined_transients,
    "rate equation": lambda systems: systems.lorenz96(0, forcing=40, samples=250),
    "library": long_lags,
    "tones": steady_oscillators,
    "crosstalk": ghosting,
    "jumps": lambda systems: (systems.wrapped_maps(CHAIN | CHAIN.T, 0), CHAIN | CHAIN.T),
    "outliers": lambda systems: (systems.with_gaps(systems.autoregression(CHAIN, 0), 0), CHAIN),
    "hidden drive": hidden_drive,
    "indirect paths": noisy_chain,
    "common filter": weak_oscillators,
    "own units": one_faint_pair,
    "within one sample": slowly_sampled,
}


def selected(x):
    result = infer(x, 1, "granger")
    return links_of(result.scores > result.threshold)


@pytest.mark.parametrize("stage", CASES)
def test_a_stage_is_needed(systems, without, stage):
    x, wiring = CASES[stage](systems)
    assert selected(x) == links_of(wiring)
    with without(stage):
        assert selected(x) != links_of(wiring)
