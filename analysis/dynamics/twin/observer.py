"""An extended Kalman filter that runs one circuit's equations beside its recorded voltages.

It predicts each reading from the readings before it, and carries the derivative of that prediction by every
coefficient, which is what a prediction-error fit needs (Ljung, System Identification).
A circuit with several leads has one reading of each a sample, each at its own time.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from analysis.models.circuit import CORNER, KNEE, OMEGA, RUNAWAY, STATES, WIDTH, Drive, X, Y, advance
from analysis.signals.sampling import Array

# The coefficients are the circuit's parameters, the logarithm of the dynamical noise's variance, a gain, an
# offset and two pickups for each of up to three leads, and then one for each source.
PARAMETERS = CORNER + 1
NOISE = PARAMETERS
GAINS, OFFSETS, PICKUPS = NOISE + 1, NOISE + 4, NOISE + 7
SOURCES = NOISE + 13

_NUDGE = 1e-7
"""The step of the finite differences, as a share of each quantity's size."""
_MORE_NOISE = 0.2
"""A second filter assumes this much more of the logarithm, which gives the derivative by it."""
_LINEAR_STEP_RAD = 0.4
_KNEE_STEP_RAD = 0.06
"""The step times omega where the diode may conduct. x crosses the rounded knee in about 0.07."""
_LANES = 16
"""The estimate, a nudged copy for each state and parameter, and one spare to fill the vector registers."""


class Model(NamedTuple):
    coefficients: Array
    parameters: Array
    """The circuit's, with its links' pull on itself counted in a1 or b."""
    junction: bool
    filtered: int
    """The row of the state that feeds the filter, or -1."""
    rows: NDArray[np.intp]
    """The row of the state that each lead reads, in the order of their times."""
    times_s: Array
    """Of each lead's reading after the first one's, and then of the next sample."""
    card_variances: Array
    into_x: int
    """So many of the sources are terms of dx/dt, and the rest of dy/dt."""


class Memory(NamedTuple):
    """What the filter carries from one stretch of samples to the next."""

    state: Array
    covariances: Array
    derivatives: Array
    """States x coefficients."""


class Tracked(NamedTuple):
    errors: Array
    """Each reading less its prediction, samples x leads."""
    variances: Array
    """What the filter expected of their squares."""
    jacobian: Array
    """The derivatives of the predictions, over their standard deviations: readings x coefficients."""
    path: Array
    """The state just after the first lead's reading."""


def blank_memory(model: Model) -> Memory:
    size = STATES if model.filtered >= 0 else 3
    covariance = np.eye(size) * model.parameters[KNEE] ** 2 / 4
    return Memory(np.zeros(size), np.array([covariance] * 2), np.zeros((size, len(model.coefficients))))


@njit(cache=True, fastmath=True, nogil=True, error_model="numpy")
def track(
    model: Model, memory: Memory, readings: Array, pickups: Array, sources: Array, heeded: NDArray[np.bool_]
) -> Tracked:
    """Follow `readings` (samples x leads), and run free through the samples that are not `heeded`.

    `pickups` are as in `Leads`. `sources` are at the times of the first lead, with one more sample before and
    two after.
    """
    (samples, leads), (state, covariances, derivatives) = readings.shape, memory
    coefficients, size = model.coefficients, len(state)
    errors, variances = np.empty((samples, leads)), np.empty((samples, leads))
    jacobian, path = np.empty((samples * leads, len(coefficients))), np.empty((samples, size))
    gains, slopes = np.empty((2, size)), np.empty(len(coefficients))
    lanes, nudged = np.zeros((STATES, _LANES)), np.empty((PARAMETERS, _LANES))
    nudges = np.full(_LANES, _NUDGE * model.parameters[KNEE])
    for p in range(PARAMETERS):
        nudges[1 + STATES + p] = _NUDGE * model.parameters[KNEE if KNEE <= p <= WIDTH else OMEGA]
        nudged[p] = model.parameters[p]
        nudged[p, 1 + STATES + p] += nudges[1 + STATES + p]
    moved, product = np.empty(derivatives.shape), np.empty((size, size))
    noises = np.exp(coefficients[NOISE] + np.array([0.0, _MORE_NOISE]))
    drives = _drives(model, sources)

    for t in range(samples):
        for lead in range(leads):
            row, gain = model.rows[lead], coefficients[GAINS + lead]
            error = readings[t, lead] - gain * state[row] - coefficients[OFFSETS + lead]
            for q in range(len(slopes)):
                slopes[q] = gain * derivatives[row, q]
            slopes[GAINS + lead] += state[row]
            slopes[OFFSETS + lead] += 1.0
            for k in range(2):
                error -= coefficients[PICKUPS + 2 * lead + k] * pickups[t, lead, k]
                slopes[PICKUPS + 2 * lead + k] += pickups[t, lead, k]
            variance = gain * gain * covariances[0, row, row] + model.card_variances[lead]
            errors[t, lead], variances[t, lead] = error, variance
            weight = 1 / math.sqrt(variance)
            for q in range(len(slopes)):
                jacobian[t * leads + lead, q] = weight * slopes[q]

            if heeded[t]:
                _narrow(covariances, row, gain, model.card_variances[lead], gains)
                rail = RUNAWAY * model.parameters[KNEE]
                for r in range(size):
                    state[r] = min(max(state[r] + gains[0, r] * error, -rail), rail)
                    for q in range(len(slopes)):
                        derivatives[r, q] -= gains[0, r] * slopes[q]
                    derivatives[r, NOISE] += (gains[1, r] - gains[0, r]) * error / _MORE_NOISE
            if lead == 0:
                for r in range(size):
                    path[t, r] = state[r]

            start_s, gap_s = model.times_s[lead], model.times_s[lead + 1] - model.times_s[lead]
            _add_sources(model, derivatives, sources, t + 1, gap_s / 2)
            _blur_knee(model.parameters[WIDTH], heeded[t] * covariances[0, X, X], nudged, nudges)
            _linearise(model, state, lanes, nudged, nudges, drives, t, start_s, gap_s)
            _propagate(lanes, derivatives, covariances, moved, product)
            _add_sources(model, derivatives, sources, t + 2, gap_s / 2)
            for c in range(2):
                covariances[c, X, X] += noises[c] * gap_s
                covariances[c, Y, Y] += noises[c] * gap_s / 2
    return Tracked(errors, variances, jacobian, path)


@njit(cache=True, fastmath=True, inline="always")
def _drives(model: Model, sources: Array) -> Array:
    """Return the sources' sum in dx/dt and in dy/dt, 2 x samples."""
    weights = np.zeros((2, sources.shape[1]))
    weights[X, : model.into_x] = model.coefficients[SOURCES:][: model.into_x]
    weights[Y, model.into_x :] = model.coefficients[SOURCES:][model.into_x :]
    return weights @ sources.T if weights.size else np.zeros((2, len(sources)))


@njit(cache=True, fastmath=True, inline="always")
def _cubic(drives: Array, row: int, t: int, u: float) -> float:
    """Lagrange's interpolation, `u` of the way from sample t + 1 to the next."""
    outer = (u + 1) * drives[row, t + 3] - (u - 2) * drives[row, t]
    inner = (u - 1) * drives[row, t + 1] - u * drives[row, t + 2]
    return float(u * (u - 1) * outer / 6 + (u + 1) * (u - 2) * inner / 2)


@njit(cache=True, fastmath=True, inline="always")
def _drive(drives: Array, row: int, t: int, u: float, du: float) -> Drive:
    return _cubic(drives, row, t, u), _cubic(drives, row, t, u + du / 2), _cubic(drives, row, t, u + du)


@njit(cache=True, fastmath=True, inline="always")
def _add_sources(model: Model, derivatives: Array, sources: Array, t: int, seconds: float) -> None:
    """Half of the trapezoid rule, for the derivatives by the sources' coefficients."""
    for row, first, last in ((X, 0, model.into_x), (Y, model.into_x, sources.shape[1])):
        # Unsigned indices spare numba the test for negative ones, which would keep the loop from vectorising.
        for m in range(np.uint64(first), np.uint64(last)):
            derivatives[row, np.uint64(SOURCES) + m] += seconds * sources[t, m]


@njit(cache=True, fastmath=True, inline="always")
def _narrow(covariances: Array, row: int, gain: float, card_variance: float, gains: Array) -> None:
    """Kalman's update of each covariance by one reading. It leaves Kalman's gains in `gains`."""
    size = gains.shape[1]
    for c in range(2):
        variance = gain * gain * covariances[c, row, row] + card_variance
        for r in range(size):
            gains[c, r] = gain * covariances[c, r, row] / variance
        for r in range(size):
            for s in range(size):
                covariances[c, r, s] -= variance * gains[c, r] * gains[c, s]


@njit(cache=True, fastmath=True, inline="always")
def _blur_knee(width: float, variance: float, nudged: Array, nudges: Array) -> None:
    """The diode's mean current, for an x that is only known to `variance`, is that of a rounder knee.

    Else the card's noise passes for rounding. The parabola rounds by a variance of width^2 / 3.
    """
    blurred = math.sqrt(width * width + 3 * variance)
    for lane in range(_LANES):
        nudged[WIDTH, lane] = blurred
    nudged[WIDTH, 1 + STATES + WIDTH] += nudges[1 + STATES + WIDTH] * width / blurred


@njit(cache=True, fastmath=True, inline="always")
def _linearise(
    model: Model,
    state: Array,
    lanes: Array,
    nudged: Array,
    nudges: Array,
    drives: Array,
    t: int,
    start_s: float,
    seconds: float,
) -> None:
    """Move the state on, and leave in `lanes` its derivatives by the old state and by the parameters."""
    for r in range(len(state)):
        for lane in range(_LANES):
            lanes[r, lane] = state[r]
        lanes[r, 1 + r] += nudges[1 + r]
    turn = model.parameters[OMEGA] * seconds
    highest = state[X] + 1.5 * turn * max(-state[Y], 0.0)
    shut = highest < model.parameters[KNEE] - nudged[WIDTH, 0]
    steps = math.ceil(turn / (_LINEAR_STEP_RAD if shut else _KNEE_STEP_RAD))
    for step in range(steps):
        du = seconds / steps / model.times_s[-1]
        u = start_s / model.times_s[-1] + step * du
        into_x, into_y = _drive(drives, X, t, u, du), _drive(drives, Y, t, u, du)
        advance(lanes, nudged, seconds / steps, model.junction, model.filtered, into_x, into_y)
    for r in range(len(state)):
        state[r] = reached = lanes[r, 0]
        for lane in range(_LANES):
            lanes[r, lane] = (lanes[r, lane] - reached) / nudges[lane]


@njit(cache=True, fastmath=True, inline="always")
def _propagate(lanes: Array, derivatives: Array, covariances: Array, moved: Array, product: Array) -> None:
    size, count = derivatives.shape
    for r in range(size):
        for q in range(count):
            moved[r, q] = lanes[r, 1] * derivatives[0, q]
        for s in range(1, size):
            for q in range(count):
                moved[r, q] += lanes[r, 1 + s] * derivatives[s, q]
        for p in range(PARAMETERS):
            moved[r, p] += lanes[r, 1 + STATES + p]
    for r in range(size):
        for q in range(count):
            derivatives[r, q] = moved[r, q]
    for c in range(2):
        for r in range(size):
            for s in range(size):
                total = 0.0
                for k in range(size):
                    total += lanes[r, 1 + k] * covariances[c, s, k]
                product[r, s] = total
        for r in range(size):
            for s in range(r + 1):
                total = 0.0
                for k in range(size):
                    total += product[r, k] * lanes[s, 1 + k]
                covariances[c, r, s] = covariances[c, s, r] = total
