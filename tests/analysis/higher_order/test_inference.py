from functools import cache
from itertools import combinations

import numpy as np
import pytest
from sklearn.linear_model import LassoLarsIC, LinearRegression

from analysis import AnalysisError, hilbert_phases, interactions, signal_interactions, simulate_phases
from analysis.fitting.lars import adaptive_lasso_by_bic, lasso_by_bic
from analysis.higher_order.statistics import CouplingScore, score_couplings, weights_side_by_side
from hardware_sim.offline import simulate

PAPER_METHODS = ["adaptive-lasso", "lasso", "ols", "ols-naive"]


@cache
def network(kind="mixture", **changes):
    settings = {"oscillators": 6, "q2": 0.2, "q3": 0.1, "k2": 0.12, "k3": 0.3, "frequency_spread": 0.2}
    return simulate_phases(kind, **settings | {"dt": 0.1, "duration": 800.0, "seed": 4} | changes)


def wrong(found, data):
    return sum(score_couplings(found, data), CouplingScore()).wrong


def weights(found, data):
    return np.array(
        weights_side_by_side(found.pairwise + found.three_body, data.pairwise + data.three_body)
    ).T


@pytest.mark.parametrize("method", ["adaptive-lasso", "lasso"])
def test_the_lasso_methods_give_scikit_learns_couplings(method):
    data = network()
    expected = {}
    for i, at in enumerate([data.phases[:-1].T] * 6):
        others = [j for j in range(6) if j != i]
        columns = {(i, j): np.sin(at[j] - at[i]) for j in others} | {
            (i, j, k): np.sin(2 * at[j] - at[k] - at[i]) + np.sin(2 * at[k] - at[j] - at[i])
            for j, k in combinations(others, 2)
        }
        x, y = np.column_stack(list(columns.values())), np.diff(data.phases[:, i]) / data.dt
        scale = np.abs(LinearRegression().fit(x, y).coef_) if method == "adaptive-lasso" else 1
        fitted = LassoLarsIC("bic").fit(x * scale, y).coef_ * scale
        expected |= {nodes: w for nodes, w in zip(columns, fitted, strict=True) if w}
    found = interactions(data.phases, data.dt, method)
    assert {row[:-1]: row[-1] for row in found.pairwise + found.three_body} == pytest.approx(expected)


def test_the_lasso_path_does_not_stop_at_500_terms():
    true = np.linspace(1, 2, 600)
    assert np.count_nonzero(adaptive_lasso_by_bic(np.eye(600), true, true, true @ true, 1e-3)) == 600
    assert np.count_nonzero(lasso_by_bic(np.eye(600), 1e-9 * true, 1e-24)) == 600


@pytest.mark.parametrize("kind", ["pairwise", "three-body", "mixture", "none"])
@pytest.mark.parametrize("method", ["auto", *PAPER_METHODS])
def test_every_method_tells_the_type(kind, method):
    data = network(kind)
    found = interactions(data.phases, data.dt, method)
    assert found.type == data.type == kind
    if method == "auto":
        assert wrong(found, data) == 0
        assert all(0.5 < p <= 1 for p in found.pairwise_confidence + found.three_body_confidence)
        assert len(found.three_body_confidence) == len(found.three_body)


@pytest.mark.parametrize("method", ["auto", "adaptive-lasso"])
def test_neither_the_unit_of_time_nor_wrapping_matters(method):
    data = network()
    wrapped = np.angle(np.exp(1j * data.phases))
    slow, fast = weights(
        interactions(wrapped, data.dt * 1e5, method), interactions(data.phases, data.dt, method)
    )
    assert fast * 1e5 == pytest.approx(slow, rel=1e-4)


def noisily_measured(phases):
    return phases + np.random.default_rng(0).normal(0, 0.15, phases.shape)


def through_a_waveform(phases):
    turning = phases + 0.5 * np.arange(len(phases))[:, None]
    return hilbert_phases(np.cos(turning) + 0.2 * np.cos(2 * turning), 10.0)


@pytest.mark.parametrize("observe", [noisily_measured, through_a_waveform])
def test_auto_allows_for_coloured_residuals_where_the_papers_method_gives_up(observe):
    data = network()
    phases = observe(data.phases)
    found, published = (interactions(phases, data.dt, method) for method in ("auto", "adaptive-lasso"))
    assert found.type == "mixture"
    assert wrong(found, data) <= 1
    assert (published.type, published.dominant, published.pairwise) == ("undetermined", "undetermined", [])
    assert "white" in published.reason


@pytest.mark.parametrize(("noise", "every"), [(0.02, 5), (0.2, 10)])
def test_coarse_sampling_leaves_the_weights_right(noise, every):
    data = network(noise=noise)
    true, found = weights(interactions(data.phases[::every], data.dt * every), data)
    assert found == pytest.approx(true, rel=noise)


def test_lags_and_harmonics_are_found_unasked_and_fitted_on_request():
    data = network("pairwise", lag_rad=0.6, second_harmonic=0.5, noise=0.1)
    for found in (
        interactions(data.phases, data.dt),
        interactions(data.phases, data.dt, "adaptive-lasso", harmonics=2, phase_lags=True),
    ):
        assert found.type == "pairwise"
        parts = [each for each in found.harmonics if each.nodes in {row[:2] for row in data.pairwise}]
        assert np.median([each.lag_rad for each in parts if each.order == 1]) == pytest.approx(0.6, abs=0.1)
        assert np.median([each.amplitude for each in parts if each.order == 2]) == pytest.approx(
            0.05, rel=0.25
        )


def test_a_network_too_large_for_all_terms_is_screened():
    data = network(oscillators=24, q2=0.02, q3=0.002, k2=0.1, k3=0.25, dt=0.2, duration=400.0)
    assert len(data.three_body) > 3
    assert wrong(interactions(data.phases, data.dt), data) <= 1


def test_a_synchronised_network_of_the_paper_keeps_its_type():
    data = simulate_phases("three-body", seed=7)
    assert np.abs(np.exp(1j * data.phases).mean(axis=1)).mean() > 0.9
    for method in ("auto", "adaptive-lasso"):
        assert interactions(data.phases, data.dt, method).type == "three-body"


def test_two_oscillators_can_only_be_pairwise():
    data = network("pairwise", oscillators=2, q2=1.0)
    assert wrong(interactions(data.phases, data.dt), data) == 0


@pytest.mark.parametrize("method", ["auto", "adaptive-lasso"])
@pytest.mark.parametrize(
    ("phases", "why"),
    [
        (0.1 * np.arange(2000)[:, None] + np.arange(4), "locked"),
        (np.random.default_rng(0).uniform(0, 6, (2000, 4)), "jumps"),
        (0.1 * np.arange(2000)[:, None] * np.arange(4), "never changes"),
        (np.random.default_rng(0).normal(0.02, 0.03, (200, 4)).cumsum(axis=0), "times as long"),
    ],
)
def test_phases_that_show_nothing_are_undetermined(method, phases, why):
    found = interactions(phases, 0.1, method)
    assert found.type == "undetermined"
    assert why in found.reason


def test_a_pairwise_bench_shows_no_three_body_term_by_any_route():
    ring = [(k, k + 1) for k in range(11)]
    x = simulate(ring, 0.01, samples=12_000, seed=1)
    fitted = signal_interactions(x, 20e3)
    assert (fitted.method, fitted.type) == ("circuit", "pairwise")
    assert {(i, j) for i, j, _ in fitted.pairwise if i < j} == set(ring)
    assert interactions(hilbert_phases(x, 20e3), 5e-5).type in ("pairwise", "undetermined")
    published = signal_interactions(x, 20e3, "adaptive-lasso")
    assert (published.type, published.three_body) == ("undetermined", [])
    assert published.raw_three_body


def test_other_signals_go_through_their_phases():
    data = network()
    x = np.cos(data.phases + 0.5 * np.arange(len(data.phases))[:, None])
    found = signal_interactions(x, 10.0)
    assert (found.method, found.type) == ("spike-and-slab", "mixture")
    assert signal_interactions(x, 10.0, "circuit").type == "undetermined"
    assert "--phases" in signal_interactions(data.phases, 10.0).reason


@pytest.mark.parametrize(
    ("shape", "arguments", "message"),
    [
        ((150, 20), {"method": "ols"}, "193 samples, but there are 150"),
        ((400, 200), {"method": "adaptive-lasso"}, r"19,900 terms each.*8\.9 GiB"),
        ((400, 301), {}, "limit is 300"),
        ((20, 3), {}, "at least 100 samples"),
        ((100, 3), {"method": "circuit"}, "signals, not phases"),
        ((100, 3), {"method": "ridge"}, "no method 'ridge'"),
        ((100, 3), {"harmonics": 0}, "from 1 to 6"),
        ((100, 3), {"dt": 0}, "dt must be above 0"),
    ],
)
def test_impossible_problems_are_refused_with_the_numbers(shape, arguments, message):
    with pytest.raises(AnalysisError, match=message):
        interactions(np.zeros(shape), **{"dt": 1.0} | arguments)
