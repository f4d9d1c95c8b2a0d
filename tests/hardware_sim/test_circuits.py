import numpy as np
import pytest
from scipy.integrate import solve_ivp

from analysis.models import wiring
from hardware_sim import (
    CircuitSettings,
    ConverterSettings,
    Drive,
    Edge,
    Layer,
    Lead,
    OwnParts,
    Parts,
    Waveform,
    make_wiring,
    simulate,
)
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


def test_own_parts_one_way_layers_speeds_and_drives_follow_solve_ivp():
    own = OwnParts(circuit=2, a1=520, delta=8.0, x_offset_v=0.4, y_offset_v=-2)
    speeds = np.array([1.3, 1, 1])
    settings = CircuitSettings(
        count=3, tolerance=0, noise_v_per_sqrt_s=0, knee_width_v=0, own=(own,), speeds=tuple(speeds)
    )
    leads = [Lead(0, k, variable) for variable in "xyz" for k in range(3)] + [Lead(0, output="ao0")]
    drives = [
        Drive(channel="ao0", circuits=(0,)),
        Drive(channel="ao0", circuits=(2,), through="y", pinning=True),
    ]
    bench = Circuits(settings, 1, leads=leads, layers=[Layer("slow", "y")], drives=drives)
    bench.links, bench.coupling[:] = [Edge(1, 0, 3.0), Edge(0, 2, 20.0, "slow")], 0.01
    bench.outputs = {"ao0": Waveform(np.sin(2 * np.pi * np.arange(1000) / 1000), 1e6)}
    parts = np.array([[*vars(Parts()).values(), 0]] * 3).T
    parts[[0, 6], 1] = 520, 8.0

    def driven(t, flat):
        (x, y, _), u = flat.reshape(3, 3), np.sin(2000 * np.pi * t)
        rates = slopes(t, flat, parts, np.zeros((3, 3)), 0).reshape(3, 3)
        rates[0] += 300 * (x[1] - x[0]) + 1000 * u, 520 * 0.4, 0
        rates[1] += 0, 200 * -2, 400 * (y[0] - y[2]) + 1000 * (u - y[2])
        return (rates * speeds).ravel()

    times_s = np.arange(36) / 20_000
    exact = solve_ivp(driven, (0, 0.002), bench.state.ravel().copy(), t_eval=times_s, rtol=1e-8, atol=1e-8).y
    expected = np.column_stack([*exact, np.sin(2000 * np.pi * times_s)])
    assert np.abs(bench.advance(36, 20_000) - expected).max() < 0.03


def test_a_twin_of_exact_parts_gains_and_offsets_has_no_tolerance_or_noise_added():
    own = tuple(OwnParts(circuit=k, **vars(Parts()), noise_v_per_sqrt_s=0) for k in (1, 2))
    circuits = CircuitSettings(count=2, tolerance=0.3, noise_v_per_sqrt_s=5, own=own)
    converter = ConverterSettings(noise_v=0, ghosting=0, gains=(1, 0.5), offsets_v=(0, 1))
    # Only identical circuits with no noise synchronise completely.
    x = simulate([(0, 1)], 0.12, samples=500, settle_s=0.1, circuits=circuits, converter=converter, skew_s=0)
    assert x[:, 0].std() > 1
    assert x[:, 1] == pytest.approx(0.5 * x[:, 0] + 1, abs=1e-3)


def test_a_link_far_too_strong_latches_the_circuits_and_not_the_integrator():
    # y runs to opposite rails, and a1 (x + beta y) balances the link: x = 500 * 10 * 13.5 / (2 * 200,000).
    x = simulate([(0, 1)], 20, samples=200, settle_s=0.02, circuits=CircuitSettings(count=2))
    assert np.abs(x).mean() == pytest.approx(0.17, abs=0.02)


def test_an_output_that_drives_no_circuit_changes_nothing():
    idle = {"drives": [Drive(channel="ao0", circuits=())], "outputs": {"ao0": Waveform(np.ones(1))}}
    assert (simulate([], 0, samples=50, settle_s=0, **idle) == simulate([], 0, samples=50, settle_s=0)).all()


def test_offline_each_layer_of_a_wiring_has_its_own_coupling():
    links = wiring.Wiring([(0, 1)], edges=[wiring.Edge(1, 2, 2.0, "between")])
    shape = {"samples": 2000, "settle_s": 0.05, "circuits": CircuitSettings(count=3), "skew_s": 0}
    for coupling, in_step in (
        ({"coupling": 0.1, "between": 0}, [True, False]),
        ({"between": 0.1}, [False, True]),
    ):
        assert (np.diag(np.corrcoef(simulate(links, coupling, **shape).T), 1) > 0.95).tolist() == in_step
    with pytest.raises(ValueError, match="layer between"):
        simulate(links, {"coupling": 0.1}, **shape)


def test_each_recorded_variable_passes_through_a_filter_of_its_own():
    shape = {
        "samples": 300,
        "settle_s": 0,
        "skew_s": 0,
        "converter": ConverterSettings(noise_v=0, gain_error=0, offset_v=0, ghosting=0),
    }
    both = simulate(
        [],
        0,
        circuits=CircuitSettings(count=1, filter_hz=900),
        leads=[Lead(0, 0, "z"), Lead(1, 0, "y")],
        **shape,
    )
    for column, variable in enumerate("zy"):
        alone = simulate([], 0, circuits=CircuitSettings(count=1, filter_hz=900, recorded=variable), **shape)
        assert both[:, column] == pytest.approx(alone[:, 0], abs=1e-3)


@pytest.mark.parametrize(
    "wrong",
    [
        {"links": [(0, 12)]},
        {"links": [(-1, 0)]},
        {"leads": [Lead(0, 12)]},
        {"drives": [Drive(channel="ao0", circuits=(12,))]},
    ],
)
def test_a_circuit_that_is_not_there_never_reaches_the_compiled_code(wrong):
    with pytest.raises(ValueError, match="not among the 12"):
        simulate(**{"links": [], **wrong}, coupling=0, samples=1)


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
