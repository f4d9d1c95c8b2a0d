import numpy as np
import pytest
from scipy.integrate import solve_ivp

from analysis import AnalysisError, simulate_kuramoto
from analysis.models.wiring import adjacency


def test_without_noise_it_follows_the_equation():
    data = simulate_kuramoto(3, oscillators=5, density=0.6, noise=0, samples=300, dt=0.01, transient=0)
    wired = adjacency(data.links, 5)

    def drift(_, theta):
        return data.frequencies + 3 / 5 * (wired * np.sin(theta - theta[:, None])).sum(axis=1)

    times = np.arange(300) * 0.01
    exact = solve_ivp(drift, times[[0, -1]], data.phases[0], t_eval=times, rtol=1e-9).y.T
    assert data.links
    assert data.phases == pytest.approx(exact, abs=1e-3)
    assert data.drifts == pytest.approx(np.array([drift(0, theta) for theta in data.phases]))


def test_uncoupled_phases_diffuse_at_their_natural_frequencies():
    data = simulate_kuramoto(0)
    steps = np.diff(data.phases, axis=0)
    assert steps.mean(axis=0) / data.dt == pytest.approx(data.frequencies, abs=1e-3)
    assert steps.std(axis=0) == pytest.approx(0.05 * np.sqrt(data.dt), rel=0.03)


def test_a_locked_pair_has_the_variance_of_the_linear_theory():
    data = simulate_kuramoto(10, oscillators=2, links=[(0, 1)], frequency_range=0, transient=10)
    assert np.diff(data.phases).var() == pytest.approx(0.05**2 / 10, rel=0.1)


@pytest.mark.parametrize(
    "options", [{"oscillators": 1}, {"samples": 10**9}, {"dt": 0}, {"noise": -1}, {"coupling": 1e12}]
)
def test_impossible_settings_are_refused(options):
    with pytest.raises(AnalysisError, match=next(iter(options))):
        simulate_kuramoto(**options)
