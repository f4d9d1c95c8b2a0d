"""How fast nearby trajectories of the circuits' equations part (Benettin et al., Meccanica 15, 9)."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.sparse import csgraph, csr_array

from analysis.models.circuit import (
    KNEE,
    OMEGA,
    RUNAWAY,
    STATES,
    Coupled,
    Laplacian,
    X,
    advance,
    couple,
    laplacian_matrix,
    longest_step_s,
    parameter_columns,
    sparse,
)
from analysis.signals.sampling import Array

_APART = 3e-8
"""The separation, as a share of the knee voltage."""
_BLOCKS = 16
"""The error comes from the scatter between these. One more, before them, lets the separation find its way."""
_STEP_RAD = 0.035
"""The step times omega. At 0.1, the errors of crossing the knee give a periodic circuit 50 /s."""
_LEAST_ERROR = 5e-4
"""Over omega. Periodic circuits come out this far from 0, however well their blocks agree."""
_STEPS_A_TURN = 32


def drivers(strengths: Array) -> NDArray[np.bool_]:
    """Entry [i][j] is true if j is i, or drives it however indirectly."""
    return np.asarray(np.isfinite(csgraph.shortest_path(csr_array(strengths != 0), unweighted=True)))


def exponents_along(
    circuits: Array, junction: bool, strengths: Array, coupled: Coupled, paths: Array, rate_hz: float
) -> tuple[Array, Array]:
    """Return each circuit's largest exponent and its error in 1/s, along `paths` (samples x 3 x circuits).

    A disturbance reaches a circuit from all that drive it, however indirectly, so it has the largest exponent
    of any of them. Circuits that drive each other share one.
    """
    parameters, matrix = parameter_columns(circuits), laplacian_matrix(strengths)
    _, groups = csgraph.connected_components(strengths != 0, connection="strong")
    steps = math.ceil(1 / (rate_hz * longest_step_s(parameters, matrix, _STEP_RAD)))
    within = sparse(matrix * (groups[:, None] == groups), coupled)
    states = np.zeros((STATES, len(circuits)))
    growth = _separate(
        states,
        parameters,
        junction,
        paths,
        sparse(matrix, coupled),
        within,
        groups,
        len(paths),
        steps,
        1 / rate_hz,
    )
    exponents, errors = (each[groups] for each in _mean_and_error(growth))
    errors = np.hypot(errors, _LEAST_ERROR * parameters[OMEGA])
    fastest = np.where(drivers(strengths), exponents, -np.inf).argmax(axis=1)
    return exponents[fastest], errors[fastest]


def free_exponents(
    circuits: Array, cycles: float, damping: NDArray[np.complex128] | None = None, coupled: Coupled = "x"
) -> tuple[Array, Array]:
    """Return the largest exponent and its error in 1/s of each circuit running alone, or NaN if it runs away.

    With `damping`, one number in 1/s for each, the separation also shrinks at that rate in the variable
    `coupled`: that is the master stability function.
    """
    count = len(circuits)
    matrix, groups = np.diag(np.zeros(count) if damping is None else damping.real), np.arange(count)
    parameters = parameter_columns(circuits)
    # Equal circuits start alike, so that a curve against the damping is smooth.
    states = np.zeros((STATES, count))
    states[X] = parameters[KNEE] / 2
    if damping is not None and damping.imag.any():
        # A complex separation is two real ones, beside the same trajectory.
        turning = np.diag(damping.imag)
        matrix = np.block([[matrix, -turning], [turning, matrix]])
        parameters, states, groups = np.tile(parameters, 2), np.tile(states, 2), np.tile(groups, 2)
    turn_s = _STEPS_A_TURN * longest_step_s(parameters, matrix, _STEP_RAD)
    turns = math.ceil(cycles * 2 * np.pi / np.median(parameters[OMEGA]) / turn_s)
    unlinked, no_path = sparse(np.zeros((0, 0)), coupled), np.empty((0, 3, 0))
    growth = _separate(
        states,
        parameters,
        False,
        no_path,
        unlinked,
        sparse(matrix, coupled),
        groups,
        turns,
        _STEPS_A_TURN,
        turn_s,
    )
    return _mean_and_error(growth)


def _mean_and_error(growth: Array) -> tuple[Array, Array]:
    return growth[1:].mean(axis=0), growth[1:].std(axis=0, ddof=1) / math.sqrt(_BLOCKS)


@njit(cache=True, nogil=True, error_model="numpy")
def _separate(
    states: Array,
    parameters: Array,
    junction: bool,
    paths: Array,
    links: Laplacian,
    separation_links: Laplacian,
    groups: NDArray[np.integer],
    turns: int,
    steps: int,
    turn_s: float,
) -> Array:
    """Return the rate at which each group's separation grows, in each block of time.

    Each turn starts from the next row of `paths`, if there is one, and ends by scaling the separation back.
    """
    count, row, step_s = len(groups), links.row, turn_s / steps
    others, scratch, gap = states.copy(), np.empty(count), np.empty(count)
    apart_v = _APART * parameters[KNEE].max()
    separation = apart_v * np.cos(np.arange(3.0 * count) ** 2).reshape(3, count)
    growth, squares = np.zeros((_BLOCKS + 1, groups.max() + 1)), np.empty(groups.max() + 1)
    block = turns // len(growth)
    for turn in range(block * len(growth)):
        for r in range(3):
            for i in range(count):
                if len(paths):
                    states[r, i] = paths[turn, r, i]
                others[r, i] = states[r, i] + separation[r, i]
        for _ in range(steps):
            advance(states, parameters, step_s, junction)
            advance(others, parameters, step_s, junction)
            for i in range(count):
                gap[i] = others[row, i] - states[row, i]
            couple(states[row], links, step_s, scratch)
            couple(gap, separation_links, step_s, scratch)
            for i in range(count):
                others[row, i] = states[row, i] + gap[i]
        squares[:] = 0.0
        for r in range(3):
            for i in range(count):
                separation[r, i] = others[r, i] - states[r, i]
                squares[groups[i]] += (separation[r, i] / apart_v) ** 2
        for i in range(count):
            scale = 1 / math.sqrt(squares[groups[i]])
            for r in range(3):
                separation[r, i] *= scale
            if abs(states[X, i]) > RUNAWAY * parameters[KNEE, i]:
                states[X, i], growth[-1, groups[i]] = 0.0, np.nan
        for group in range(len(squares)):
            growth[turn // block, group] += math.log(squares[group]) / (2 * block * turn_s)
    return growth
