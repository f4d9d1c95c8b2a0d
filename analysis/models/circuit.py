"""The piecewise Rössler circuit, in the seven numbers that one recorded voltage can tell.

    dx/dt = -a1 x - omega (y + z)
    dy/dt = omega x + b y
    dz/dt = a3 (slope g(x) - z)

g is 0 below the knee and x - knee above it, and a parabola joins the two within `width` of the knee. This is
Carroll's circuit (Am. J. Phys. 63, 377) with y and z rescaled. In his symbols, omega^2 = a1 a2 beta gamma,
b = a2 (delta - 1) and slope = a1 Gamma mu / omega. A link of strength k adds k (x_j - x_i) to dx_i/dt, or
k (y_j - y_i) to dy_i/dt.

A real `junction` diode behind a resistor straightens more slowly. For it, g becomes g^2 / (g + 1.5 width),
which with a width of 3.8 n V_T follows Shockley's law to 3 % of the final slope.

The kernels move many circuits at once: parameters and states have one column for each.
"""

import math
from typing import Literal, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from analysis.signals.sampling import Array

Variable = Literal["x", "y", "z"]
Coupled = Literal["x", "y"]
Drive = tuple[float, float, float]
"""A term of a slope, at the start, the middle and the end of a step."""


class Circuit(NamedTuple):
    """The defaults are the design of Sevilla-Escoboza et al., PRE 92, 032804."""

    a1_per_s: float = 500.0
    omega_per_s: float = math.sqrt(5e7)
    b_per_s: float = 1554.4
    a3_per_s: float = 10_000.0
    slope: float = 15 * math.sqrt(2)
    knee_v: float = 3.0
    width_v: float = 0.05


# Rows of the parameters: those of `Circuit`, and the corner in rad/s of a filter before the card.
A1, OMEGA, B, A3, SLOPE, KNEE, WIDTH, CORNER = range(8)
# Rows of the state. The filter is a third-order Butterworth, and its output's two derivatives follow.
X, Y, Z, FILTERED = range(4)
STATES = 6

VOLTS_PER_UNIT = {"x": 1.0, "y": math.sqrt(2), "z": 1 / math.sqrt(2)}
"""The voltage on a bench of that design, for 1 of each variable here."""
STRENGTH_PER_COUPLING = {"x": 10_000.0, "y": 2_000.0}
"""A link's strength in 1/s at K = 1: a1 psi through x, and that of Vera-Avila et al. through y."""
RUNAWAY = 10.0
"""A state is held within this many knee voltages, as an op-amp's rails would hold it."""
_JUNCTION_TAIL = 1.5
_STIFFEST = 0.25
"""The longest step times the links' greatest rate. The midpoint rule is then right to 1 %."""


class Laplacian(NamedTuple):
    """The non-zero entries of a matrix L in 1/s. It adds -L v to the slope of the state's row v."""

    row: int
    targets: NDArray[np.intp]
    sources: NDArray[np.intp]
    rates: Array


def parameter_columns(circuits: Array) -> Array:
    """Return the kernels' parameters for circuits with no filter."""
    return np.ascontiguousarray(np.pad(circuits, ((0, 0), (0, 1))).T)


def laplacian_matrix(strengths: Array) -> Array:
    return np.asarray(np.diag(strengths.sum(axis=1)) - strengths)


def sparse(matrix: Array, coupled: Coupled) -> Laplacian:
    targets, sources = np.nonzero(matrix)
    return Laplacian("xy".index(coupled), targets.copy(), sources.copy(), matrix[targets, sources])


def longest_step_s(parameters: Array, laplacian: Array, step_rad: float) -> float:
    """Return a step in which no circuit turns by more than `step_rad`, and that the links allow."""
    fastest_link = np.abs(laplacian).sum(axis=1).max()
    return float(1 / max(parameters[OMEGA].max() / step_rad, fastest_link / _STIFFEST))


@njit(cache=True, fastmath=True, inline="always")
def _slopes(
    x: float, y: float, z: float, p: tuple[float, ...], junction: bool, into_x: float, into_y: float
) -> tuple[float, float, float]:
    a1, omega, b, a3, slope, knee, width, bend = p
    rounded = min(max(x - knee + width, 0.0), 2 * width)
    diode = bend * rounded * rounded + max(x - knee - width, 0.0)
    if junction:
        diode *= diode / (diode + _JUNCTION_TAIL * width)
    return into_x - a1 * x - omega * (y + z), into_y + omega * x + b * y, a3 * (slope * diode - z)


@njit(cache=True, fastmath=True, inline="always")
def _filter_slopes(v: float, f: float, g: float, h: float, corner: float) -> tuple[float, float, float]:
    return corner * g, corner * h, corner * (v - f - 2 * g - 2 * h)


@njit(cache=True, fastmath=True, nogil=True, error_model="numpy", forceinline=True)
def advance(
    states: Array,
    parameters: Array,
    step_s: float,
    junction: bool = False,
    filtered: int = -1,
    into_x: Drive = (0.0, 0.0, 0.0),
    into_y: Drive = (0.0, 0.0, 0.0),
) -> None:
    """Take one Runge-Kutta step of each circuit. `filtered` is the row that feeds the filter, if any.

    Inlined into its callers, the loop is vectorised with few checks for overlap, and is three times as fast.
    """
    half, sixth = step_s / 2, step_s / 6
    for i in range(states.shape[1]):
        width = parameters[WIDTH, i]
        rates = parameters[A1, i], parameters[OMEGA, i], parameters[B, i], parameters[A3, i]
        p = (*rates, parameters[SLOPE, i], parameters[KNEE, i], width, 0.25 / width)
        x, y, z = states[X, i], states[Y, i], states[Z, i]
        x1, y1, z1 = _slopes(x, y, z, p, junction, into_x[0], into_y[0])
        x2, y2, z2 = _slopes(x + half * x1, y + half * y1, z + half * z1, p, junction, into_x[1], into_y[1])
        x3, y3, z3 = _slopes(x + half * x2, y + half * y2, z + half * z2, p, junction, into_x[1], into_y[1])
        x4, y4, z4 = _slopes(
            x + step_s * x3, y + step_s * y3, z + step_s * z3, p, junction, into_x[2], into_y[2]
        )
        states[X, i] = x + sixth * (x1 + 2 * (x2 + x3) + x4)
        states[Y, i] = y + sixth * (y1 + 2 * (y2 + y3) + y4)
        states[Z, i] = z + sixth * (z1 + 2 * (z2 + z3) + z4)
        if filtered >= 0:
            v, v1, v2, v3 = (x, x1, x2, x3) if filtered == X else (y, y1, y2, y3)
            f, g, h, corner = states[3, i], states[4, i], states[5, i], parameters[CORNER, i]
            f1, g1, h1 = _filter_slopes(v, f, g, h, corner)
            f2, g2, h2 = _filter_slopes(v + half * v1, f + half * f1, g + half * g1, h + half * h1, corner)
            f3, g3, h3 = _filter_slopes(v + half * v2, f + half * f2, g + half * g2, h + half * h2, corner)
            f4, g4, h4 = _filter_slopes(
                v + step_s * v3, f + step_s * f3, g + step_s * g3, h + step_s * h3, corner
            )
            states[3, i] = f + sixth * (f1 + 2 * (f2 + f3) + f4)
            states[4, i] = g + sixth * (g1 + 2 * (g2 + g3) + g4)
            states[5, i] = h + sixth * (h1 + 2 * (h2 + h3) + h4)


@njit(cache=True, fastmath=True, nogil=True, inline="always")
def couple(values: Array, links: Laplacian, step_s: float, midway: Array) -> None:
    """Move one variable of every circuit by the links alone, by the midpoint rule. `midway` is scratch."""
    for i in range(len(values)):
        midway[i] = values[i]
    for k in range(len(links.rates)):
        midway[links.targets[k]] -= step_s / 2 * links.rates[k] * values[links.sources[k]]
    for k in range(len(links.rates)):
        values[links.targets[k]] -= step_s * links.rates[k] * midway[links.sources[k]]


@njit(cache=True, fastmath=True, nogil=True)
def run_network(
    states: Array, parameters: Array, links: Laplacian, step_s: float, steps: int, kicks: Array
) -> Array:
    """Return x after each of `steps` steps (samples x circuits). x takes a row of `kicks` at each sample."""
    recorded, scratch = np.empty(kicks.shape), np.empty(kicks.shape[1])
    coupled = states[links.row]
    for sample in range(len(kicks)):
        for _ in range(steps):
            advance(states, parameters, step_s)
            couple(coupled, links, step_s, scratch)
        for i in range(len(scratch)):
            rail = RUNAWAY * parameters[KNEE, i]
            states[X, i] += kicks[sample, i]
            for row in range(3):
                states[row, i] = min(max(states[row, i], -rail), rail)
            recorded[sample, i] = states[X, i]
    return recorded
