import numpy as np
import pytest

from analysis import AnalysisError, simulate_phases


def test_each_step_follows_equations_1_to_3():
    data = simulate_phases(oscillators=6, q2=0.5, q3=0.5, lognormal=True, noise=0, duration=2, transient=0)
    at = data.phases[:-1].T
    drift = data.frequencies[:, None] + np.zeros(at.shape)
    for i, j, w in data.pairwise:
        drift[i] += w * np.sin(at[j] - at[i])
    for i, j, k, w in data.three_body:
        assert i != j < k != i
        drift[i] += w * (np.sin(2 * at[j] - at[k] - at[i]) + np.sin(2 * at[k] - at[j] - at[i]))
    assert data.type == "mixture"
    assert np.diff(data.phases.T) / data.dt == pytest.approx(drift)


def test_densities_weights_and_noise_are_the_papers():
    data = simulate_phases("mixture", oscillators=40, duration=20, transient=0)
    assert len(data.three_body) / (40 * 39 * 19) == pytest.approx(0.05, rel=0.1)
    assert data.pairwise[0][-1] / data.paper_units[0] == pytest.approx(0.1)
    assert data.three_body[0][-1] == pytest.approx(0.6 / (0.1 * 40**2))
    assert np.diff(data.phases, axis=0).std() / np.sqrt(data.dt) == pytest.approx(0.2, rel=0.02)
    assert np.array_equal(data.phases, simulate_phases(oscillators=40, duration=20, transient=0).phases)


@pytest.mark.parametrize("settings", [{"kind": "ring"}, {"q2": 0}, {"dt": -1}, {"duration": 1e12}])
def test_bad_settings_are_refused(settings):
    with pytest.raises(AnalysisError):
        simulate_phases(**settings)
