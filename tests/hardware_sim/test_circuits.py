import numpy as np
import pytest
from scipy.integrate import solve_ivp

from hardware_sim import CircuitSettings, make_wiring, simulate
from hardware_sim.circuits import Circuits


def slopes(_, flat, parts, laplacian, strength):
    a1, a2, a3, beta, big_gamma, gamma, delta, mu, knee, _ = parts
    x, y, z = flat.reshape(3, -1)
    return np.concatenate(
        [
            -a1 * (x + beta * y + big_gamma * z) - strength * laplacian @ x,
            -a2 * (-gamma * x + (1 - delta) * y),
            -a3 * (z - mu * np.maximum(x - knee, 0)),
        ]
    )


def distance_from_solve_ivp_v():
    """The largest error of 12 coupled circuits over two cycles, each read at its own delay."""
    bench = Circuits(CircuitSettings(noise_v_per_sqrt_s=0, knee_width_v=0), seed=1)
    links = bench.links = make_wiring(seed=1)
    bench.coupling[:] = 0.01
    adjacency = np.zeros((12, 12))
    adjacency[tuple(np.transpose(links))] = 1
    adjacency += adjacency.T
    laplacian = np.diag(adjacency.sum(1)) - adjacency
    start, delays_s = bench.state.ravel().copy(), np.arange(12) / 240_000
    exact = solve_ivp(
        slopes, (0, 0.002), start, args=(bench.parts, laplacian, 100), rtol=1e-9, atol=1e-9, dense_output=True
    ).sol
    expected = np.transpose([exact(np.arange(36) / 20_000 + delays_s[k])[k] for k in range(12)])
    return np.abs(bench.advance(36, 20_000, delays_s) - expected).max()


def test_coupled_circuits_follow_solve_ivp():
    assert distance_from_solve_ivp_v() < 0.03


def test_nominal_circuits_oscillate_near_1100_hz_within_4_volts():
    x = simulate([], 0, samples=8000)
    peak_hz = np.abs(np.fft.rfft(x - x.mean(0), axis=0)).argmax(0) * 20_000 / len(x)
    assert peak_hz == pytest.approx(1110, rel=0.03)
    assert 3.2 < np.abs(x).max() < 4.2


@pytest.mark.parametrize("topology", ["random", "ring", "small-world", "scale-free"])
def test_every_topology_links_every_circuit(topology):
    links = make_wiring(topology, circuits=20, seed=3)
    assert set(np.ravel(links)) == set(range(20))
    assert all(i < j for i, j in links)
