import numpy as np
import pytest
from scipy.integrate import odeint

from analysis import AnalysisError, Circuit, Edge, Wiring, fit_twin
from hardware_sim.cabling import Layer, Lead
from hardware_sim.offline import simulate
from hardware_sim.settings import CircuitSettings, ConverterSettings, OwnParts

RATE_HZ = 20_000.0
CHAIN = [(0, 1), (1, 2), (2, 3)]
DELAYS_S = np.arange(4) / (4 * RATE_HZ)


def signals(links=CHAIN, coupling=0.005, *, count=4, samples=8000, leads=None, noise_v=0.01, **design):
    """Circuits as designed but for the second, whose x stage is 4 % fast and whose knee is at 2.8 V."""
    own = (OwnParts(circuit=2, a1=520.0, knee_v=2.8),)
    circuits = CircuitSettings(count=count, tolerance=0, own=own, **design)
    card = ConverterSettings(gain_error=0, noise_v=noise_v)
    return simulate(links, coupling, samples=samples, circuits=circuits, converter=card, leads=leads, seed=5)


def true_parameters(count=4):
    rows = np.array([Circuit()] * count)
    rows[1] *= [1.04, 1.04**0.5, 1, 1, 1.04**0.5, 2.8 / 3, 1]
    return rows


def test_parameters_and_directed_weights_are_found_within_their_errors():
    wiring = Wiring([(0, 1)], edges=[Edge(1, 2, 2.0), Edge(2, 1, 0.5), Edge(2, 3, 1.0)])
    fit = fit_twin(signals(wiring), RATE_HZ, 0.005, delays_s=DELAYS_S)
    twin, misses = fit.twin, fit.twin.parameters - true_parameters()
    assert abs(misses / true_parameters())[:, :6].max() < 0.03
    assert (abs(misses) < 3.5 * np.array(twin.errors)).all()
    assert twin.weights == pytest.approx(wiring.matrix(4), abs=0.06)
    assert twin.wiring.one_way == [(2, 3)]
    assert twin.noise_v_per_sqrt_s == pytest.approx(0.2, rel=0.4)
    assert not fit.strays
    for forecast in fit.forecasts:
        assert forecast.card_noise_v == pytest.approx(0.01, rel=0.1)
        assert 0.01 < forecast.next_sample_error_v < forecast.cycle_error_v < 0.04


def test_the_cards_noise_is_not_taken_for_a_rounder_knee():
    """The simulator is made to take short steps, since its usual ones round the knee too."""
    circuits, card = CircuitSettings(count=8, tolerance=0, knee_width_v=0.03), ConverterSettings(noise_v=0.03)
    x = simulate((), 0.0, samples=100_000, rate_hz=10 * RATE_HZ, circuits=circuits, converter=card)[::10]
    widths_v = [each.width_v for each in fit_twin(x, RATE_HZ, 0.0).twin.circuits]
    assert np.mean(widths_v) == pytest.approx(0.03, rel=0.1)


def test_the_data_tell_inverted_filtered_y_coupled_through_y_and_the_skew():
    x = -signals(coupling=0.025, coupled="y", recorded="y", filter_hz=1500.0)
    fit = fit_twin(x, RATE_HZ, 0.025)
    assert (fit.readout.variables, fit.readout.inverted, fit.twin.coupled) == (("y",), True, "y")
    assert fit.filter_hz == pytest.approx(1500, rel=0.01)
    assert fit.twin.weights == pytest.approx(Wiring(CHAIN).matrix(4), abs=0.08)
    assert not fit.strays


def test_y_and_z_beside_x_narrow_the_errors():
    leads = [Lead(k, k % 2, "yxz"[k // 2]) for k in range(6)]
    x, delays_s = signals([(0, 1)], count=2, leads=leads, noise_v=0.03), np.arange(6) / (6 * RATE_HZ)
    channels = [(lead.variable, lead.circuit) for lead in leads]
    together = fit_twin(x, RATE_HZ, 0.005, delays_s=delays_s, channels=channels).twin
    alone = fit_twin(x[:, 2:4], RATE_HZ, 0.005, delays_s=delays_s[2:4]).twin
    assert together.parameters[:, :6] == pytest.approx(true_parameters(2)[:, :6], rel=0.02)
    assert together.errors[0].b_per_s < alone.errors[0].b_per_s / 2


def test_coupling_a_quarter_cycle_off_is_a_stray_capacitance_and_no_link():
    def slopes(state, _):
        (x, y, z), rate = state.reshape(3, 2), np.array([1.0, 1.03])
        dx = rate * (-500 * x - 5000 * y - 1e4 * z)
        dx[1] -= 0.003 * dx[0]
        return np.concatenate([dx, rate * (1e4 * x + 1554 * y), 1e4 * (15 * np.maximum(x - 3, 0) - z)])

    x = odeint(slopes, [1, -1, 0, 0, 0, 0], np.arange(5000) / RATE_HZ, rtol=1e-6)[500:, :2]
    fit = fit_twin(x + np.random.default_rng(0).normal(0, 0.01, x.shape), RATE_HZ, 0.0, delays_s=[0, 0])
    assert [(each.source, each.target) for each in fit.strays] == [(0, 1)]
    assert fit.strays[0].share == pytest.approx(0.003, rel=0.1)
    assert not fit.twin.wiring


def test_hum_and_a_glitch_do_not_move_the_parameters():
    x = signals()
    time_s = np.arange(len(x))[:, None] / RATE_HZ
    x += 0.05 * np.sin(2 * np.pi * 50.9 * time_s) + 0.02 * np.sin(6 * np.pi * 50.9 * time_s)
    x[3000, 1] = 9.0
    twin = fit_twin(x, RATE_HZ, 0.005, delays_s=DELAYS_S).twin
    assert twin.parameters[:, :6] == pytest.approx(true_parameters()[:, :6], rel=0.03)


def test_the_beat_of_two_linked_circuits_is_not_taken_for_hum():
    circuits = CircuitSettings(count=3, tolerance=0, speeds=(1, 1.06, 0.8), recorded="y")
    fit = fit_twin(simulate([(0, 1)], 0.005, samples=14_000, circuits=circuits), RATE_HZ, 0.005)
    assert max(each.noise_v_per_sqrt_s for each in fit.forecasts) < 0.3


def rossler():
    def slopes(state, _):
        x, y, z = state
        return -y - z, x + 0.2 * y, 0.2 + z * (x - 5.7)

    return odeint(slopes, [1, 1, 0], np.arange(3000) * 0.35, rtol=1e-5)[300:, :1]


def with_four_nearly_in_step():
    """The strengths among them come out as low as half, at nine times the errors that noise alone gives."""
    links = [(0, 2), (1, 3), (1, 4), (1, 5), (2, 3), (2, 4), (2, 5), (3, 5), (4, 5)]
    return simulate(links, 0.05, samples=6000, seed=4, circuits=CircuitSettings(count=6))


def through_both_x_and_y(weight=5.0):
    edges = [Edge(0, 1), Edge(1, 0), Edge(1, 2), Edge(2, 1), Edge(2, 3, weight, "y"), Edge(3, 2, weight, "y")]
    circuits = CircuitSettings(count=4)
    return simulate(Wiring(edges=edges), 0.005, samples=6000, circuits=circuits, layers=[Layer("y", "y")])


def with_a_dead_channel():
    x = signals(coupling=0.0, samples=4000)
    x[:, 2] = np.random.default_rng(0).normal(0, 0.01, len(x))
    return x


@pytest.mark.parametrize(
    ("x", "coupling", "message"),
    [
        (rossler, 0.0, "equations do not fit this recording.*miss"),
        (
            lambda: np.random.default_rng(0).normal(np.sin(0.35 * np.arange(3000)), 0.003)[:, None],
            0,
            "diode",
        ),
        (with_a_dead_channel, 0.0, "column 2.*every channel"),
        (
            lambda: signals([*CHAIN, (3, 4)], 0.005, count=5, samples=4000)[:, :4],
            0.005,
            "do not fit column 3\\.",
        ),
        (lambda: signals(samples=4000), 0.0, "coupled, though K is said to be 0"),
        (lambda: signals(coupling=0.25, samples=3000), 0.25, "nearly in step"),
        (with_four_nearly_in_step, 0.05, "does not decide.*nearly in step"),
        (lambda: signals(samples=3000) * [1, -1, 1, 1], 0.005, "repel"),
        (
            lambda: simulate([(0, 1)], 0.1, samples=4000, seed=1, circuits=CircuitSettings(count=2)),
            0.1,
            "in step",
        ),
        (through_both_x_and_y, 0.005, "both x and y"),
        (lambda: signals(samples=1000), 0.005, "Record at least 100"),
        (lambda: signals(samples=4000)[::4], 0.005, "samples a cycle"),
        (lambda: np.ones((3000, 1)), 0.0, "column 0: "),
        (lambda: signals(samples=4000).clip(-3.3, 3.3), 0.005, "Clipped"),
    ],
    ids=[
        *("other", "sine", "dead", "hidden", "wrong K", "in step", "cluster", "upside", "pair"),
        *("mixed", "short", "slow", "constant", "clipped"),
    ],
)
def test_a_recording_that_gives_no_twin_is_refused(x, coupling, message):
    with pytest.raises(AnalysisError, match=message):
        fit_twin(x(), RATE_HZ, coupling)
