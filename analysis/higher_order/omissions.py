"""Two things that the model lacks, and that would make the type wrong. Both are sought in the residuals."""

import math

import numpy as np

from analysis.higher_order.equations import all_residuals
from analysis.higher_order.motion import TURN
from analysis.higher_order.search import GreedyFit
from analysis.signals.sampling import Array, Progress

_BEYOND_CHANCE = 12.0
"""By which a squared sum must pass the log of the number of sums. It leaves room for noise a third up."""
_HELD_T = 5.0
"""Standard errors. As in Dickey and Fuller's test with a trend, a free phase gives about 2, and seldom 4."""
_LAG = 3
"""In steps. An error of measurement is in a phase and in the steps next to it, but not in later ones."""


def why_incomplete(fit: GreedyFit, least_weight: float, step_s: float, progress: Progress) -> str | None:
    """Name the drive or the three-body form that the fit has left out, if either shows."""
    residuals = all_residuals(fit.motion, fit.equations)
    driven = _why_driven(fit, residuals, least_weight, step_s)
    return driven or _why_other_form(fit, residuals, least_weight, progress)


def _why_other_form(fit: GreedyFit, residuals: Array, least_weight: float, progress: Progress) -> str | None:
    """Seek sin(phi_j + phi_l - 2 phi_i) of more than `least_weight`, which would pass for no coupling.

    The sum S of the residual times exp(i angle) finds it with any lag. Without it, |S|^2 over variance times
    steps is exponential with mean 1. The Ito-Stratonovich part is taken off, as in `search`.
    """
    motion, count = fit.motion, fit.motion.oscillators
    z = (motion.cos + 1j * motion.sin).astype(np.complex64)
    by_chance = (3 * math.log(count) + _BEYOND_CHANCE) * fit.noise.variances * motion.steps
    for i, residual in enumerate(residuals):
        progress(i / count)
        pull = (residual + 1j * fit.noise.covariance[i, i]) * z[i].conj() ** 2
        sizes = np.triu(np.abs(z * pull.astype(np.complex64) @ z.T), 1)
        sizes[i] = sizes[:, i] = 0
        if sizes.max() > max(math.sqrt(by_chance[i]), least_weight * motion.steps / 2):
            j, k = divmod(int(sizes.argmax()), count)
            return (
                "There is three-body coupling of the form sin(phi_j + phi_l - 2 phi_i), as from oscillators "
                f"{j} and {k} on {i} (from 0). The model has only sin(2 phi_j - phi_l - phi_i)."
            )
    return None


def _why_driven(fit: GreedyFit, residuals: Array, least_weight: float, step_s: float) -> str | None:
    """Seek a periodic drive, whose followers would pass for coupled to each other.

    Couplings act on differences, so they leave a locked group's common phase free. A drive pulls it back.
    """
    motion = fit.motion
    time = np.linspace(-1, 1, motion.steps - _LAG)
    locked = np.abs(np.subtract.outer(motion.mean_step, motion.mean_step)) * motion.steps < np.pi
    for group in np.unique(locked[locked.sum(axis=1) > 1], axis=0):
        ahead = motion.surplus[group].mean(axis=0).cumsum()[:-_LAG]
        ahead -= np.polyval(np.polyfit(time, ahead, 1), time)
        pull, squares = -residuals[group, _LAG:].mean(axis=0) @ ahead, ahead @ ahead
        variance = fit.noise.variances[group].mean() / group.sum()
        if pull > max(_HELD_T * math.sqrt(variance * squares), least_weight * squares):
            first, second = np.flatnonzero(group)[:2]
            drive_hz = abs(motion.mean_step[first]) / step_s / TURN
            return (
                f"Oscillators {first} and {second} (from 0) follow a drive at {drive_hz:.4g} Hz that was "
                "not recorded, which can pass for couplings. Switch it off, or add it as a channel."
            )
    return None
