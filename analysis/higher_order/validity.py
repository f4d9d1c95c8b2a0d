"""Whether phases meet the paper's assumptions: smooth from sample to sample, and driven by white noise."""

import math

import numpy as np

from analysis.higher_order.motion import Motion
from analysis.signals import Array

RESOLUTION = 0.002
"""No standard error is taken to be under this share of an oscillator's whole drift. Below it, the error of
a finite difference would pass for couplings in data that have little noise."""

_WHITE_WITHIN = 1.25
_LEAST_STEP_COHERENCE = 0.5


def why_not_phases(motion: Motion) -> str | None:
    """Say why no phase model can be fitted to these columns, if that is so."""
    some = motion.surplus[:, :: 1 + motion.steps // 1000]
    if (jumpy := np.flatnonzero(np.abs(np.exp(1j * some).mean(axis=1)) < _LEAST_STEP_COHERENCE)).size:
        return (
            f"The phase of oscillator {jumpy[0]} (from 0) jumps at random from sample to sample. Check that "
            "it is in radians and comes from a clean oscillation, or sample faster."
        )
    if (still := np.flatnonzero(~motion.surplus.any(axis=1) & (motion.mean_step == 0))).size:
        return f"The phase of oscillator {still[0]} (from 0) never changes. Leave that channel out."
    return None


def noise_floor(drift_squares: float) -> float:
    """The least noise variance assumed of a step, given the sum of squares that the couplings explain."""
    return RESOLUTION**2 * drift_squares + 1e-18


def residual_colour(motion: Motion, residuals: Array) -> float:
    """How many times the variance of summed residuals is that of white noise, or 1 if they pass for white.

    Sums stay within half a cycle, because over longer times couplings too weak to find add their own share.
    """
    variances = residuals.var(axis=1)
    drifts = np.maximum(motion.surplus.var(axis=1) - variances, 0) * motion.steps
    floors = np.array([noise_floor(drift) for drift in drifts]) / 100
    worst = 0.0
    for length in (2, 8, 32):
        sums = motion.steps // length
        if length > 2 and (length * 2 * motion.cycles > motion.steps or sums < 30):
            break
        summed = residuals[:, : sums * length].reshape(-1, sums, length) @ np.ones(length)
        logs = np.log((summed.var(axis=1) / length + floors) / (variances + floors))
        typical = logs[np.argsort(np.abs(logs))[3 * len(logs) // 4]]
        if abs(typical) > max(abs(worst), math.log(_WHITE_WITHIN) + 3 * math.sqrt(2 / sums)):
            worst = typical
    return math.exp(worst)
