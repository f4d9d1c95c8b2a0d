"""The compiled equations of the coupled piecewise Rössler circuits.

    dx/dt = -a1 (x + beta y + Gamma z) + coupling
    dy/dt = -a2 (-gamma x + (1 - delta) y)
    dz/dt = -a3 (z - g(x)),    g(x) = 0 up to the knee, mu (x - knee) above it

Carroll, Am. J. Phys. 63, 377 (1995), with the values of Sevilla-Escoboza et al., PRE 92, 032804 (2015).
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

Array = NDArray[np.float64]

# Rows of `Model.parts`.
A1, A2, A3, BETA, BIG_GAMMA, GAMMA, DELTA, MU, KNEE = range(9)
# Rows of the state: x, y, z, then the filter's output and its two derivatives over powers of its corner.
X, Y, Z, FILTERED, SLOPE, CURVATURE = range(6)


class Model(NamedTuple):
    """Everything that the equations need. The arrays have one column for each circuit."""

    parts: Array
    rails_v: Array
    links: NDArray[np.uint32]
    triangles: NDArray[np.uint32]
    link_strength: Array
    triangle_strength: Array
    coupled: int
    recorded: int
    knee_width_v: float
    filter_rad_s: float


@njit(cache=True, fastmath=True, inline="always")
def _slopes(state: Array, model: Model, out: Array) -> None:
    parts, width = model.parts, max(model.knee_width_v, 1e-12)
    bend = 0.25 / width
    for i in range(state.shape[1]):
        x, y, z = state[X, i], state[Y, i], state[Z, i]
        # A parabola joins the diode's two straight branches within `width` of the knee.
        over = x - parts[KNEE, i]
        rounded = min(max(over + width, 0.0), 2 * width)
        diode = parts[MU, i] * (bend * rounded * rounded + max(over - width, 0.0))
        out[X, i] = -parts[A1, i] * (x + parts[BETA, i] * y + parts[BIG_GAMMA, i] * z)
        out[Y, i] = parts[A2, i] * (parts[GAMMA, i] * x + (parts[DELTA, i] - 1) * y)
        out[Z, i] = parts[A3, i] * (diode - z)
    row = np.uint32(model.coupled)
    for k in range(len(model.links)):
        a, b = model.links[k, 0], model.links[k, 1]
        difference = state[row, b] - state[row, a]
        out[row, a] += model.link_strength[a] * difference
        out[row, b] -= model.link_strength[b] * difference
    for k in range(len(model.triangles)):
        for turn in range(3):
            a = model.triangles[k, turn]
            u, v = state[X, model.triangles[k, (turn + 1) % 3]], state[X, model.triangles[k, (turn + 2) % 3]]
            out[X, a] += model.triangle_strength[a] * (u * v * (u + v) - 2 * state[X, a] ** 3)
    # Third-order Butterworth: s^3 + 2 s^2 + 2 s + 1.
    for i in range(state.shape[1] if model.filter_rad_s else 0):
        error = state[model.recorded, i] - state[FILTERED, i]
        out[FILTERED, i] = model.filter_rad_s * state[SLOPE, i]
        out[SLOPE, i] = model.filter_rad_s * state[CURVATURE, i]
        out[CURVATURE, i] = model.filter_rad_s * (error - 2 * state[SLOPE, i] - 2 * state[CURVATURE, i])


@njit(cache=True, fastmath=True, nogil=True)
def integrate(
    state: Array, model: Model, step_s: float, substeps: int, delays_s: Array, kicks: Array, out: Array
) -> None:
    """Advance `state` by Runge-Kutta steps, and fill `out` with each circuit read at its own delay.

    `kicks` (samples x 2 x circuits) is the noise that x and y receive after each sample.
    """
    rows, circuits = state.shape
    output = FILTERED if model.filter_rad_s else model.recorded
    k = np.empty((4, rows, circuits))
    trial = np.empty_like(state)
    flat_k, flat_state, flat_trial = k.reshape(4, -1), state.reshape(-1), trial.reshape(-1)
    read_in = np.minimum((delays_s / step_s).astype(np.int64), substeps - 1)
    t = delays_s / step_s - read_in
    # Weights of the classical method's dense output.
    first, middle, last = t - 1.5 * t**2 + t**3 / 1.5, t**2 - t**3 / 1.5, t**3 / 1.5 - 0.5 * t**2
    for sample in range(len(out)):
        for substep in range(substeps):
            for stage in range(4):
                if stage == 0:
                    for q in range(flat_state.size):
                        flat_trial[q] = flat_state[q]
                else:
                    reach = step_s if stage == 3 else 0.5 * step_s
                    for q in range(flat_state.size):
                        flat_trial[q] = flat_state[q] + reach * flat_k[stage - 1, q]
                _slopes(trial, model, k[stage])
            for i in range(circuits):
                if read_in[i] == substep:
                    slope = first[i] * k[0, output, i] + last[i] * k[3, output, i]
                    slope += middle[i] * (k[1, output, i] + k[2, output, i])
                    rail = model.rails_v[i]
                    out[sample, i] = min(max(state[output, i] + step_s * slope, -rail), rail)
            for q in range(flat_state.size):
                flat_state[q] += (
                    step_s / 6 * (flat_k[0, q] + 2 * (flat_k[1, q] + flat_k[2, q]) + flat_k[3, q])
                )
            for row in range(3):
                for i in range(circuits):
                    state[row, i] = min(max(state[row, i], -model.rails_v[i]), model.rails_v[i])
        for row in range(2):
            for i in range(circuits):
                state[row, i] += kicks[sample, row, i]
