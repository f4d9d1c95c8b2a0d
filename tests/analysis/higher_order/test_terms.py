"""The compiled sums against the formulas written out."""

import numpy as np
import pytest

from analysis.higher_order.motion import Motion, make_uniform, unwrap
from analysis.higher_order.terms import families_of, regress, residuals, summed_gradients, terms_on

TARGET = 2
TERMS = terms_on(TARGET, 5, families_of(5, 3, True))


@pytest.fixture(scope="module")
def phases():
    return np.random.default_rng(0).normal(0.1, 0.2, (5, 1300)).cumsum(axis=1)


def plain_columns(at):
    columns = []
    for j, k, m, cosine in TERMS:
        angles = [at[j]] if k < 0 else [2 * at[j] - at[k], 2 * at[k] - at[j]]
        columns.append(sum((np.cos if cosine else np.sin)(m * (angle - at[TARGET])) for angle in angles))
    return np.array(columns)


@pytest.mark.parametrize("trends", [1, 4])
def test_the_regression_and_residuals_are_those_of_the_design_matrix(phases, trends):
    def detrended(series):
        time = np.linspace(-1, 1, series.shape[-1])
        fitted = np.polynomial.polynomial.polyfit(time, series.T, trends - 1)
        return series - np.polynomial.polynomial.polyval(time, fitted)

    motion = Motion.of(phases, trends=trends)
    columns, steps = detrended(plain_columns(phases[:, :-1])), detrended(np.diff(phases[TARGET]))
    regression = regress(motion, TARGET, TERMS)
    assert regression.gram == pytest.approx(columns @ columns.T, abs=1e-8)
    assert regression.moments == pytest.approx(columns @ steps, abs=1e-8)
    weights = np.linspace(-1, 1, len(TERMS))
    assert residuals(motion, TARGET, TERMS, weights) == pytest.approx(steps - weights @ columns, abs=1e-8)


def test_gradients_equal_finite_differences(phases):
    at = phases[:, :-1]
    nudges = 1e-6 * np.eye(5)[:, :, None]
    expected = (
        np.array([(plain_columns(at + by) - plain_columns(at - by)).sum(axis=1) for by in nudges]) / 2e-6
    )
    assert summed_gradients(Motion.of(phases), TARGET, TERMS) == pytest.approx(expected.T, abs=1e-4)


@pytest.mark.parametrize("step", [0.02, 3.0, -2.9])
def test_unwrapping_follows_steps_near_half_a_turn(step):
    true = np.random.default_rng(1).normal(step, 0.3, (500, 2)).cumsum(axis=0)
    assert np.diff(unwrap(true % (2 * np.pi))) == pytest.approx(np.diff(true.T))


def test_a_phase_that_hurries_within_each_cycle_is_made_uniform():
    true = np.arange(20_000) * 0.0731
    assert (make_uniform((true + 0.3 * np.sin(true))[None])[0] - true).std() < 0.01
