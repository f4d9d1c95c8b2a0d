import copy
from dataclasses import replace

import numpy as np
import pytest
from scipy.integrate import odeint
from scipy.signal import lfilter
from scipy.special import wrightomega

from analysis import Edge, Wiring, describe_dynamics, lyapunov
from analysis.dynamics.twin import network
from analysis.dynamics.twin.fit import fit_equations
from analysis.links.decision import decide
from analysis.models.circuit import WIDTH
from analysis.signals.sampling import no_progress
from hardware_sim.circuits import Circuits
from hardware_sim.offline import simulate
from hardware_sim.settings import CircuitSettings, OwnParts

RATE_HZ = 20_000.0
CIRCUITS = CircuitSettings(
    count=3, tolerance=0, own=tuple(OwnParts(circuit=k + 1, delta=d) for k, d in enumerate((9.2, 7.5, 9.2)))
)


def two_trajectories(circuit):
    one = Circuits(CIRCUITS, 0)
    other, growth = copy.deepcopy(one), []
    other.state += 1e-9
    for _ in range(60):
        one.advance(4000, 200_000.0), other.advance(4000, 200_000.0)
        gap = other.state - one.state
        other.state = one.state + 1e-9 * gap / np.linalg.norm(gap, axis=0)
        growth.append(np.log(np.linalg.norm(gap[:, circuit]) / 1e-9) / 0.02)
    return np.mean(growth[1:])


def test_the_equations_give_each_circuit_the_largest_exponent_of_what_drives_it():
    x = simulate(Wiring(edges=[Edge(1, 2)]), 0.002, circuits=CIRCUITS, samples=15_000)
    periodic, chaotic, driven = lyapunov(x, RATE_HZ, delays_s=np.arange(3) / (3 * RATE_HZ))
    assert {periodic.method, chaotic.method, driven.method} == {"equations"}
    assert abs(periodic.per_s) < 30
    assert chaotic.per_s == pytest.approx(two_trajectories(1), rel=0.08)
    assert 3 < chaotic.error_per_s < 30
    assert driven == chaotic


def with_a_shockley_diode(b):
    def slopes(state, _):
        x, y, z = state
        diode = 0.05 * float(wrightomega((x - 2.9) / 0.05))
        return -500 * x - 7071 * (y + z), 7071 * x + b * y, 1e4 * (21 * diode - z)

    x = odeint(slopes, [1, 0, 0], np.arange(4500) / RATE_HZ, rtol=1e-7, atol=1e-7)[500:, :1]
    return np.random.default_rng(0).normal(x, 0.01)


def test_the_data_tell_a_diode_that_follows_shockleys_law():
    def fitted(x):
        return fit_equations(x, RATE_HZ, None, [("x", 0)], no_progress, any_diode=True)

    fit, readout, _ = fitted(with_a_shockley_diode(1500))
    assert readout.junction
    assert fit.coefficients[0, WIDTH] == pytest.approx(3.8 * 0.05, rel=0.1)
    assert not fitted(simulate((), 0.0, circuits=CIRCUITS, samples=3000)[:, 1:2])[1].junction


def test_a_periodic_circuit_gets_no_negative_exponent():
    assert abs(lyapunov(with_a_shockley_diode(1550), RATE_HZ)[0].per_s) < 30


def test_a_loop_that_grazes_the_diode_is_not_called_chaotic():
    own = tuple(OwnParts(circuit=k + 1, delta=delta) for k, delta in enumerate((3.7, 3.7, 7.5, 7.5)))
    circuits = CircuitSettings(count=4, tolerance=0, own=own, speeds=(1, 1.002, 0.97, 1.04))
    x = simulate((), 0.0, seed=2, circuits=circuits, samples=3000)
    found = [each.per_s for each in lyapunov(x, RATE_HZ, delays_s=np.arange(4) / (4 * RATE_HZ))]
    assert max(found[:2]) < 30 < 300 < min(found[2:])


def test_an_open_pair_does_not_give_every_circuit_one_exponent(monkeypatch):
    x = simulate((), 0.0, circuits=CIRCUITS, samples=4000)
    monkeypatch.setattr(network, "decide", lambda *given: replace(decide(*given), open_pairs=[(0, 2)]))
    periodic, chaotic, _ = lyapunov(x, RATE_HZ, delays_s=np.arange(3) / (3 * RATE_HZ))
    assert (chaotic.method, chaotic.per_s > 300) == ("equations", True)
    assert periodic.per_s < 30


def test_the_unit_of_the_signal_does_not_matter():
    x = simulate((), 0.0, circuits=CIRCUITS, samples=3000)[:, 1:2]
    (volts,), (tiny,) = lyapunov(x, RATE_HZ), lyapunov(1e-9 * x, RATE_HZ)
    assert (tiny.method, tiny.per_s) == ("equations", pytest.approx(volts.per_s, rel=1e-3))


def test_a_signal_that_is_seen_to_repeat_is_not_called_weakly_chaotic():
    own = tuple(
        OwnParts(circuit=k + 1, delta=delta) for k, delta in enumerate((3.65, 3.7, 3.8, 3.9, 3.95, 4.0))
    )
    x = simulate((), 0.0, seed=1, circuits=CircuitSettings(count=6, own=own), samples=20_000)
    found = lyapunov(x, RATE_HZ, delays_s=np.arange(6) / (6 * RATE_HZ))[4]
    assert (found.method, abs(found.per_s) < 10) == ("rosenstein", True)


@pytest.mark.parametrize(
    ("c", "noise", "sign", "expected"), [(5.7, 0.05, 1, 0.0714), (5.7, 0.05, -1, 0.0714), (3.5, 0, 1, 0)]
)
def test_a_return_map_gives_the_exponent_from_the_side_that_is_not_clipped(c, noise, sign, expected):
    def slopes(state, _):
        x, y, z = state
        return -y - z, x + 0.2 * y, 0.2 + z * (x - c)

    x = odeint(slopes, [1, 1, 0], 0.25 * np.arange(14_000), rtol=1e-8)[2000:, :1]
    x = sign * np.minimum(x, 7 if expected else 99) + np.random.default_rng(0).normal(0, noise, x.shape)
    (found,) = lyapunov(x, 4.0, model_free=True)
    assert (found.method, found.per_s) == ("return map", pytest.approx(expected, abs=0.007))


def test_a_signal_that_is_clipped_square_gets_no_exponent():
    x = simulate((), 0.0, circuits=CIRCUITS, samples=10_000)[:, 1:2].clip(-0.01, 0.01)
    assert lyapunov(x, RATE_HZ, model_free=True) == [None]


def test_a_frequency_needs_cycles_but_no_particular_unit_or_rate():
    time = np.arange(40_000)
    x = np.column_stack([time > 15_000, time, 1e-12 * np.sin(0.3 * time), np.sin(2 * np.pi * time / 5000)])
    step, ramp, faint, slow = describe_dynamics(x, 1e4, exponents="none")
    assert (step.frequency_hz, ramp.frequency_hz) == (None, None)
    assert faint.frequency_hz == pytest.approx(3000 / (2 * np.pi), rel=0.001)
    assert slow.spectrum_hz[slow.spectrum_db.argmax()] == pytest.approx(2, rel=0.1)


def test_other_signals_get_a_model_free_exponent_or_none():
    random, time, logistic = np.random.default_rng(0), np.arange(6000), [0.3]
    for _ in time[1:]:
        logistic.append(4 * logistic[-1] * (1 - logistic[-1]))
    noise = random.normal(size=len(time))
    torus = np.sin(0.5 * time) + 0.6 * np.sin(0.809 * time) + 0.01 * noise
    resonance = lfilter([1], [1, -2 * 0.995 * np.cos(0.5), 0.995**2], noise)
    x = np.column_stack([logistic, torus, np.sin(0.3 * time), resonance, noise, 0 * noise])
    chaos, regular, sine, *untold = describe_dynamics(x, 10.0)
    assert chaos.exponent.method == "rosenstein"
    assert chaos.exponent.per_s == pytest.approx(10 * np.log(2), rel=0.1)
    assert [regular.exponent.per_s, sine.exponent.per_s] == [0, 0]
    assert regular.frequency_hz == pytest.approx(5 / (2 * np.pi), rel=0.01)
    assert [each.exponent for each in untold] == [None] * 3
    assert [each.frequency_hz for each in untold[1:]] == [None] * 2
