import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.linalg import toeplitz

from analysis.links.circuit.equation import MARGIN, Equation
from analysis.links.circuit.readout import Readout
from analysis.links.circuit.stretches import regress
from analysis.links.circuit.traces import Traces

GROWTH, OMEGA, B, A3 = 0.025, 0.35, 0.08, 0.5
EQUATION = Equation(
    omega=OMEGA,
    resonance=np.array([1, -2 * np.exp(GROWTH) * np.cos(OMEGA), np.exp(2 * GROWTH)]),
    decay=np.exp(-A3),
    link_phase=np.arctan(B / OMEGA),
    linear_below=1.2,
    noise=np.array([1e-2, 1e-3, 1e-4, 1e-5]),
    ghost_source=1,
)


@pytest.mark.parametrize("delay", [0, 0.4, -0.9])
def test_the_filters_turn_a_drive_into_what_it_adds_to_the_recurrence(delay):
    def drive(t):
        return np.sin(0.33 * t) + 0.3 * np.cos(0.7 * t)

    a1 = B - 2 * GROWTH

    def slopes(t, state):
        x, y, z = state
        return [-a1 * x - y - z + drive(t), (GROWTH**2 + OMEGA**2 + a1 * B) * x + B * y, -A3 * z]

    t = np.arange(40.0)
    x = solve_ivp(slopes, (0, 39), [1, 0.5, 2], t_eval=t, rtol=1e-10, atol=1e-12).y[0]
    left = np.correlate(x, EQUATION.recurrence)
    right = np.correlate(drive(t + delay), EQUATION.forces(np.array([-delay]))[0, 0])
    assert abs(left - right).max() < 0.005 * abs(right).max()


def test_the_regression_equals_generalised_least_squares_on_each_stretch():
    random = np.random.default_rng(0)
    x = 0.1 * random.standard_normal((3, 600))
    peaks = np.cumsum(random.integers(12, 40, 18))
    reach = np.where(np.arange(600) < peaks[-1], 0.0, 9.0)
    reach[: peaks[0]] = reach[peaks] = 9
    traces = Traces(
        signals=x,
        readout=Readout(),
        inputs=x[:0],
        means=np.zeros(3),
        highest=np.tile(reach, (3, 1)),
        tops=np.ones(3),
        omegas=np.full(3, OMEGA),
        rate_hz=1.0,
        averaged=1,
        stated_delays=None,
        positions=np.arange(3.0),
    )
    delays = np.array([0, 0.3, 0.6])
    found = regress(traces, 0, np.arange(3), EQUATION, delays, None)

    forces = EQUATION.forces(-delays)
    filters = [*forces[0], *forces[1], *[EQUATION.recurrence] * 3]
    expected, count = np.zeros((9, 9)), 0
    for start, stop in zip(peaks[:-1] + 1, peaks[1:] + 1, strict=True):
        rows = stop - start - EQUATION.order
        window = x[:, start - MARGIN : start - MARGIN + rows + EQUATION.taps - 1]
        design = np.array([np.correlate(window[k % 3], taps) for k, taps in enumerate(filters)])
        covariance = toeplitz(EQUATION.noise @ EQUATION.noise_shapes(48)[:, 0, :rows])
        expected += design @ np.linalg.solve(covariance, design.T)
        count += rows
    assert found.rows == count
    np.testing.assert_allclose(found.gram[:9, :9], expected, rtol=1e-5)
