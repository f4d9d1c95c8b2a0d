"""The compiled equations of the coupled piecewise Rössler circuits.

    dx/dt = -a1 (x + beta y + Gamma z - x_offset) + links + triangles + drives
    dy/dt = -a2 (-gamma x + (1 - delta) y - y_offset)
    dz/dt = -a3 (z - g(x)),    g(x) = 0 up to the knee, mu (x - knee) above it

Carroll, Am. J. Phys. 63, 377 (1995), with the values of Sevilla-Escoboza et al., PRE 92, 032804 (2015).
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from hardware_sim.waveform import Array

Indices = NDArray[np.uint32]

# Rows of `Model.parts`.
A1, A2, A3, BETA, BIG_GAMMA, GAMMA, DELTA, MU, KNEE, KNEE_WIDTH, BEND = range(11)
# Rows of the state. Each filter adds three: its output, and two derivatives over powers of its corner.
X, Y, Z = range(3)


class Model(NamedTuple):
    """Everything that the equations need. Strengths are in 1/s."""

    parts: Array
    """One column for each circuit. BEND is 1 / (4 KNEE_WIDTH)."""
    rails_v: Array
    links: Indices
    """Circuits a and b, and the variable."""
    link_strengths: Array
    """Into a, and into b."""
    triangles: Indices
    triangle_strength: Array
    sources: Indices
    """A circuit, its variable v, and the column u of the source voltages. An offset is a steady source."""
    source_strengths: Array
    """The factors on u and on -v."""
    filtered: Indices
    """The variables that pass through a filter."""
    filter_rad_s: float


@njit(cache=True, fastmath=True, inline="always")
def _slopes(state: Array, model: Model, out: Array) -> None:
    parts = model.parts
    for i in range(state.shape[1]):
        x, y, z = state[X, i], state[Y, i], state[Z, i]
        # A parabola joins the diode's two straight branches within `width` of the knee.
        over, width, bend = x - parts[KNEE, i], parts[KNEE_WIDTH, i], parts[BEND, i]
        rounded = min(max(over + width, 0.0), 2 * width)
        diode = parts[MU, i] * (bend * rounded * rounded + max(over - width, 0.0))
        out[X, i] = -parts[A1, i] * (x + parts[BETA, i] * y + parts[BIG_GAMMA, i] * z)
        out[Y, i] = parts[A2, i] * (parts[GAMMA, i] * x + (parts[DELTA, i] - 1) * y)
        out[Z, i] = parts[A3, i] * (diode - z)
    for k in range(len(model.links)):
        a, b, row = model.links[k, 0], model.links[k, 1], model.links[k, 2]
        difference = state[row, b] - state[row, a]
        out[row, a] += model.link_strengths[k, 0] * difference
        out[row, b] -= model.link_strengths[k, 1] * difference


@njit(cache=True, fastmath=True, inline="always")
def _further_slopes(state: Array, model: Model, sources_v: Array, step: int, out: Array) -> None:
    """The terms that a plain bench does not have."""
    for k in range(len(model.sources)):
        a, row, volts = model.sources[k, 0], model.sources[k, 1], sources_v[step, model.sources[k, 2]]
        out[row, a] += model.source_strengths[k, 0] * volts - model.source_strengths[k, 1] * state[row, a]
    for k in range(len(model.triangles)):
        for turn in range(3):
            a = model.triangles[k, turn]
            u, v = state[X, model.triangles[k, (turn + 1) % 3]], state[X, model.triangles[k, (turn + 2) % 3]]
            out[X, a] += model.triangle_strength[a] * (u * v * (u + v) - 2 * state[X, a] ** 3)
    # Third-order Butterworth: s^3 + 2 s^2 + 2 s + 1.
    for k in range(len(model.filtered)):
        output, slope, curvature = 3 * k + 3, 3 * k + 4, 3 * k + 5
        for i in range(state.shape[1]):
            error = state[model.filtered[k], i] - state[output, i]
            out[output, i] = model.filter_rad_s * state[slope, i]
            out[slope, i] = model.filter_rad_s * state[curvature, i]
            out[curvature, i] = model.filter_rad_s * (error - 2 * state[slope, i] - 2 * state[curvature, i])


@njit(cache=True, fastmath=True, nogil=True)
def integrate(
    state: Array,
    model: Model,
    step_s: float,
    substeps: int,
    probes: Indices,
    delays_s: Array,
    kicks: Array,
    sources_v: Array,
    out: Array,
) -> None:
    """Advance `state` by Runge-Kutta steps, and fill `out` with each probe read at its own delay.

    A probe is a row and a circuit. `kicks` (samples x 2 x circuits) is the noise that x and y receive after
    each sample. `sources_v` has a row for each step.
    """
    rows, circuits = state.shape
    k = np.empty((4, rows, circuits))
    trial = np.empty_like(state)
    flat_k, flat_state, flat_trial = k.reshape(4, -1), state.reshape(-1), trial.reshape(-1)
    read_in = np.minimum((delays_s / step_s).astype(np.int64), substeps - 1)
    t = delays_s / step_s - read_in
    # Weights of the classical method's dense output.
    first, middle, last = t - 1.5 * t**2 + t**3 / 1.5, t**2 - t**3 / 1.5, t**3 / 1.5 - 0.5 * t**2
    plain = not (len(model.sources) or len(model.triangles) or len(model.filtered))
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
                if not plain:
                    _further_slopes(trial, model, sources_v, sample * substeps + substep, k[stage])
            for p in range(len(probes)):
                if read_in[p] == substep:
                    output, circuit = probes[p, 0], probes[p, 1]
                    slope = first[p] * k[0, output, circuit] + last[p] * k[3, output, circuit]
                    slope += middle[p] * (k[1, output, circuit] + k[2, output, circuit])
                    rail = model.rails_v[circuit]
                    out[sample, p] = min(max(state[output, circuit] + step_s * slope, -rail), rail)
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
