from types import SimpleNamespace

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import analysis
from analysis.higher_order import spike_and_slab
from analysis.higher_order.equations import Equation
from analysis.higher_order.motion import Motion


def kuramoto(seed, *, coupling, spread, dt, samples, trials=1, nodes=10, degree=3):
    """Noise-free pairwise transients, joined end to end, and their directed links."""
    random = np.random.default_rng(seed)
    weights = np.zeros((nodes, nodes))
    for i in range(nodes):
        sources = (i + 1 + random.permutation(nodes - 1)[:degree]) % nodes
        weights[i, sources] = coupling * random.uniform(0.5, 1, degree) / degree
    omegas = random.uniform(-spread, spread, nodes) + 2
    times = dt * np.arange(samples)

    def velocity(_, phases):
        return omegas + (weights * np.sin(phases - phases[:, None])).sum(axis=1)

    starts = random.uniform(-np.pi, np.pi, (trials, nodes))
    runs = [
        solve_ivp(velocity, times[[0, -1]], each, t_eval=times, rtol=1e-8, atol=1e-8).y.T for each in starts
    ]
    return np.vstack(runs), {(i, j) for i, j in np.argwhere(weights).tolist()}


def test_coarse_transients_joined_end_to_end_are_pairwise_and_exact():
    phases, truth = kuramoto(1, coupling=1, spread=2, dt=1, samples=8, trials=40)
    found = analysis.interactions(phases, 1.0)
    assert (found.type, found.parameters["trials"]) == ("pairwise", 40)
    assert {pair[:2] for pair in found.pairwise} == truth


def test_no_type_is_given_where_the_expected_errors_rival_the_terms():
    data = analysis.simulate_phases("mixture", duration=150, seed=1)
    found = analysis.interactions(data.phases, data.dt)
    assert (found.type, found.pairwise) == ("undetermined", [])
    assert "errors" in found.reason


@pytest.mark.parametrize("seed", range(3))
def test_noise_of_measurement_on_clean_phases_hides_nothing(seed):
    phases, truth = kuramoto(seed, coupling=0.3, spread=1, dt=0.05, samples=3000)
    found = analysis.interactions(phases + np.random.default_rng(seed).normal(0, 0.01, phases.shape), 0.05)
    assert found.type == "pairwise"
    assert len({pair[:2] for pair in found.pairwise} ^ truth) <= 1


def test_one_term_makes_a_kind_only_if_it_is_far_past_chance(monkeypatch):
    data = analysis.simulate_phases(
        "mixture", oscillators=6, q2=0.3, q3=0.02, k3=0.06, mixture_share=1, seed=0
    )
    assert len(data.three_body) == 1
    assert analysis.interactions(data.phases, data.dt).type == "mixture"
    monkeypatch.setattr(spike_and_slab, "_LONE_T", 100)
    assert analysis.interactions(data.phases, data.dt).type == "pairwise"


def test_the_published_transients_give_their_wiring(outside_data):
    phases, truth = (
        np.loadtxt(outside_data / "outside/arni" / name) for name in ("data.dat", "connectivity.dat")
    )
    found = analysis.interactions(phases, 1.0)
    assert found.type == "pairwise"
    assert [list(pair[:2]) for pair in found.pairwise] == np.argwhere(truth).tolist()


@pytest.mark.parametrize(
    ("k2", "seed", "reason"), [(0.8, 34, "where it expects"), (1.2, 1025, "two sources")]
)
def test_pairs_that_nearly_lock_do_not_pass_for_three_body_terms(k2, seed, reason):
    settings = {"oscillators": 8, "q2": 0.2, "dt": 0.2, "duration": 1200.0, "frequency_spread": 0.3}
    data = analysis.simulate_phases("pairwise", k2=k2, seed=seed, **settings)
    assert reason in analysis.interactions(data.phases, data.dt).reason


def test_a_lone_term_that_hardly_varies_makes_no_kind():
    locked = np.arange(3000) + np.random.default_rng(0).normal(0, 0.05, (3, 3000))
    first = SimpleNamespace(motion=Motion.of(locked), noise=SimpleNamespace(variances=np.full(3, 0.01)))
    none = Equation(np.empty((0, 4), np.intp), np.empty(0))
    triple = Equation(np.array([[1, 2, 1, 0]]), np.array([0.03]), np.ones(1))
    assert not spike_and_slab._more_than_a_stray(first, [triple, none, none])[1]
