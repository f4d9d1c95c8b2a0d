"""The fast regression against plain least squares."""

import numpy as np
import pytest

from analysis.links.granger.embedding import WIDTHS, Trials, cut, time_scale
from analysis.links.granger.own_model import OwnModel, Polynomial, choose_polynomial
from analysis.links.granger.regression import Coupling, Regression, Sources, chi_squares
from analysis.links.granger.tones import find_tones


def white(*shape):
    return np.random.default_rng(0).standard_normal(shape)


def rows_of(x, joins=(), *, spacing=1, delays, horizon=1, most):
    trials = Trials(x, joins)
    usable = trials.instants(spacing * sum(WIDTHS[:delays]), spacing * horizon)
    return cut(trials, usable, spacing=spacing, delays=delays, horizons=(horizon,), most=most)


def test_no_row_crosses_a_join():
    instants = rows_of(white(60, 2), (20, 24), delays=3, horizon=2, most=100).instants
    assert instants.ravel().tolist() == [*range(3, 19), *range(27, 59)]


def test_rows_are_means_before_and_after_each_instant():
    x = 5 + white(4000, 2) * [1, 30]
    rows = rows_of(x, spacing=3, delays=8, horizon=2, most=500)
    at, reach = rows.instants.ravel(), 3 * np.cumsum((0, *WIDTHS))
    expected = [[x[t - reach[k + 1] : t - reach[k], 1].mean() for t in at] for k in range(8)]
    expected = np.array([*expected, [x[t + 3 : t + 6, 1].mean() for t in at]])
    expected -= expected.mean(axis=1, keepdims=True)
    np.testing.assert_allclose(rows.values[1], expected / expected[0].std(), atol=1e-3)
    assert np.corrcoef(rows.values[-1, 0], [x[t - 4 : t - 1, 1].mean() for t in at])[0, 1] > 0.99999
    assert at.min() < 100
    assert at.max() > 3900


def test_fit_equals_least_squares_on_the_whole_design(systems):
    x = systems.autoregression(systems.random_wiring(4, 0.6, 0), 0, samples=2000)
    rows = rows_of(x, delays=3, most=2000)
    sources = Sources(rows, Polynomial(2, 2, 3), Coupling(2))
    regression = Regression(sources, 0)
    design = np.vstack([sources.columns[2:], regression.own.columns]).T.astype(float)
    weights = np.linalg.lstsq(design, rows.future[0, 0], rcond=1e-5)[0]
    fit = regression.fit(rows.future[0])
    np.testing.assert_allclose(fit.coefficients[0, 1:].ravel(), weights[:6], atol=1e-4)
    np.testing.assert_allclose(fit.residuals[0], rows.future[0, 0] - design @ weights, atol=1e-3)


@pytest.mark.parametrize("memory", [1, 12])
def test_errors_hold_for_independent_channels_whatever_their_memory(memory):
    x = np.apply_along_axis(np.convolve, 0, white(6000, 16), np.ones(memory), "valid")
    rows = rows_of(x, delays=2, horizon=6, most=6000)
    sources = Sources(rows, Polynomial(1, 1, 1), Coupling(1))
    statistics = []
    for target in range(16):
        regression = Regression(sources, target)
        fit = regression.fit(rows.future[target])
        precisions = np.linalg.inv(
            regression.covariances(fit.residuals[0], regression.pulls(fit.residuals[0]))
        )
        statistics += list(np.delete(chi_squares(fit.coefficients[0], precisions), target))
    assert 0.7 < np.mean(statistics) < 1.25


def test_slopes_are_the_derivatives_of_the_fitted_function():
    past = white(3, 500).astype(np.float32)
    own = OwnModel(past, Polynomial(2, 2, 3))
    slopes = own.slopes(own.weights((past[0] ** 2 * past[1] + 4 * past[2])[None])[0])
    np.testing.assert_allclose(slopes, [2 * past[0] * past[1], past[0] ** 2, np.full(500, 4)], atol=0.02)


@pytest.mark.parametrize(("family", "noise", "window"), [("logistic", 0.01, 1), ("henon", 0.003, 2)])
def test_the_polynomial_is_that_of_the_map(systems, family, noise, window):
    x = systems.maps(np.zeros((3, 3)), 0, family=family, noise=noise, samples=500)
    shape = choose_polynomial(rows_of(x, delays=4, most=500))
    assert (shape.window, shape.degree) == (window, 2)


def test_time_scale_follows_the_period():
    wave = np.sin(2 * np.pi * np.arange(20_000)[:, None] / [170, 172]) + 0.1 * white(20_000, 2)
    assert time_scale(wave) == 64
    assert time_scale(white(250, 8)) == 1


def test_tones_are_a_channels_own_line_and_the_hum_of_all():
    times = np.arange(8000)
    x = white(8000, 4) + 0.5 * np.sin(0.2 * times)[:, None]
    x[:, 0] += 3 * np.sin(0.9 * times)
    tones = find_tones(x, 2)
    assert tones[0] == pytest.approx([0.9, 0.2], abs=1e-3)
    assert tones[3] == pytest.approx([0.2], abs=1e-3)
    assert find_tones(white(8000, 4), 2) == [[]] * 4
