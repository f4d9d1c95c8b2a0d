"""The route to synchrony that a twin predicts, and the measured steps that leave it."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from analysis.dynamics.synchrony import order_parameter
from analysis.dynamics.twin.fitted import Twin
from analysis.errors import AnalysisError
from analysis.models.circuit import (
    KNEE,
    RUNAWAY,
    STATES,
    laplacian_matrix,
    longest_step_s,
    parameter_columns,
    run_network,
    sparse,
)
from analysis.signals.observables import hilbert_phases
from analysis.signals.sampling import Array, Progress, no_progress

SYNCHRONISED = 0.9
"""The order parameter whose first crossing is quoted."""
_BAND = 3.5
"""Standard deviations. As these come from a few runs, about 1 true step in 200 leaves the band."""
_LEAST_BAND = 0.015
"""What the fit's errors leave out, such as the diode's true shape, as seen on the ngspice bench."""
_SETTLING_CYCLES = 100
_SAMPLES_A_CYCLE = 8
_STEP_RAD = 0.1
_STRONGEST = 100.0
"""The links of one circuit, over omega. Circuits run to their rails at a twentieth of this."""
_MOST_VALUES = 2 * 10**9


@dataclass(frozen=True, kw_only=True)
class SynchronyRoute:
    """The order parameter against K. It is NaN where the circuits run to their rails."""

    couplings: Array
    order_parameter: Array
    low: Array
    high: Array
    """The band for one measured step: the fit's errors, and the scatter of a run of `seconds`."""
    seconds: float

    def onset(self, curve: Array | None = None) -> float | None:
        """Return the K at which the order parameter, or another curve such as `low`, first passes 0.9."""
        values = self.order_parameter if curve is None else curve
        above = np.flatnonzero(values >= SYNCHRONISED)
        if not above.size:
            return None
        around = slice(max(above[0] - 1, 0), above[0] + 1)
        return float(np.interp(SYNCHRONISED, values[around], self.couplings[around]))

    def at(self, couplings: ArrayLike) -> tuple[Array, Array, Array]:
        """Return the order parameter and the band's two edges, or NaN outside the predicted range."""
        wanted = np.asarray(couplings, float)
        middle, low, high = (
            np.interp(wanted, self.couplings, curve, np.nan, np.nan)
            for curve in (self.order_parameter, self.low, self.high)
        )
        return middle, low, high

    def outside(self, couplings: ArrayLike, order_parameters: ArrayLike) -> NDArray[np.bool_]:
        """Return which measured steps leave the band. One outside the predicted range does not."""
        _, low, high = self.at(couplings)
        measured = np.asarray(order_parameters, float)
        return (measured < low) | (measured > high)


def predict_route(
    twin: Twin,
    couplings: ArrayLike,
    *,
    seconds: float = 0.5,
    runs: int = 8,
    seed: int = 0,
    progress: Progress = no_progress,
) -> SynchronyRoute:
    """Run the twin `runs` times at each K, each time drawn anew from its errors and started elsewhere."""
    levels, count = np.unique(np.asarray(couplings, float)), len(twin.names)
    omega = twin.omega_per_s
    if count < 2:
        raise AnalysisError("Synchrony needs two circuits, but this twin has one.")
    if not levels.size or not (levels >= 0).all():
        raise AnalysisError("Give one or more couplings K, each 0 or more.")
    if not twin.strengths_per_s(levels[-1]).sum(axis=1).max() <= _STRONGEST * omega:
        raise AnalysisError(f"K = {levels[-1]:g} is far past what these circuits can bear. Give a lower one.")
    cycles = seconds * omega / (2 * np.pi)
    if runs < 3 or not _SETTLING_CYCLES <= cycles <= _MOST_VALUES / (
        _SAMPLES_A_CYCLE * count * runs * len(levels)
    ):
        raise AnalysisError(
            f"A prediction takes 3 or more runs of {_SETTLING_CYCLES} or more cycles, and at most "
            f"{_MOST_VALUES:,} values, not {runs} runs of {cycles:.0f} cycles at {len(levels)} couplings."
        )
    orders = np.empty((len(levels), runs))
    for k, run in np.ndindex(orders.shape):
        progress((k * runs + run) / orders.size)
        random = np.random.default_rng([seed, k, run])
        orders[k, run] = _order_parameter(twin.drawn(random), levels[k], cycles, random)
    mean, variance = orders.mean(axis=1), orders.var(axis=1, ddof=1)
    # A few runs can agree by chance, so no K's scatter is taken for less than it shares with its neighbours.
    shared = np.convolve(np.pad(np.nan_to_num(variance), 1, "edge"), [0.25, 0.5, 0.25], "valid")
    half = np.hypot(_BAND * np.sqrt(np.maximum(variance, shared) * (1 + 1 / runs)), _LEAST_BAND)
    return SynchronyRoute(
        couplings=levels,
        order_parameter=mean,
        low=np.maximum(mean - half, 0),
        high=np.minimum(mean + half, 1),
        seconds=seconds,
    )


def _order_parameter(twin: Twin, coupling: float, cycles: float, random: np.random.Generator) -> float:
    parameters, matrix = parameter_columns(twin.parameters), laplacian_matrix(twin.strengths_per_s(coupling))
    sample_s = 2 * np.pi / twin.omega_per_s / _SAMPLES_A_CYCLE
    steps, settling = (
        math.ceil(sample_s / longest_step_s(parameters, matrix, _STEP_RAD)),
        _SETTLING_CYCLES * _SAMPLES_A_CYCLE,
    )
    shape = settling + round(cycles * _SAMPLES_A_CYCLE), len(twin.names)
    kicks = random.normal(0, twin.noise_v_per_sqrt_s * math.sqrt(sample_s), shape)
    states, links = np.zeros((STATES, shape[1])), sparse(matrix, twin.coupled)
    states[:2] = random.uniform(-0.3, 0.3, (2, shape[1])) * parameters[KNEE]
    x = run_network(states, parameters, links, sample_s / steps, steps, kicks)[settling:]
    if not (abs(np.vstack([x, states[:2]])) < RUNAWAY / 2 * parameters[KNEE]).all():
        return np.nan
    return order_parameter(hilbert_phases(x, 1 / sample_s))
