"""Whether phases can be fitted: smooth from sample to sample, not locked, and driven by white noise."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csgraph

from analysis.higher_order.motion import TURN, Motion
from analysis.higher_order.results import Interactions
from analysis.signals.sampling import Array

RESOLUTION = 0.002
"""No standard error is taken to be under this share of an oscillator's whole drift. Below it, the error of
a finite difference would pass for couplings in data that have little noise."""

FEWEST_SAMPLES = 100
"""With fewer, no test of the residuals can fail."""

_WHITE_WITHIN = 1.25
_LEAST_STEP_COHERENCE = 0.5
_FEWEST_CYCLES = 5
_SHOWING_T = 4.5
_LOCKED, _FROZEN = 0.995, 0.999995
"""The phase-locking values of a difference that varies by 0.1 rad, and by 0.003."""
_AS_ONE = 0.95
"""The same by 0.3 rad. With phi_j so near phi_l, sin(2 phi_j - phi_l - phi_i) is all but a pair's term."""
_UNLOCK = "Record at weaker coupling, with more noise, or while the phases are still settling."


def why_no_oscillation(phases: Array, names: Sequence[str] | None) -> str | None:
    """Say so if a Hilbert phase (samples x channels) turns too few times to mean anything."""
    cycles = np.abs(phases[-1] - phases[0]) / TURN
    if cycles.min() >= _FEWEST_CYCLES:
        return None
    k = int(cycles.argmin())
    return (
        f"{names[k] if names else f'Column {k}'} makes {cycles[k]:.1f} cycles, and a phase needs "
        f"{_FEWEST_CYCLES}. If the columns are phases already, say so with --phases. Otherwise leave that "
        "channel out, or record for longer."
    )


def why_not_phases(unwrapped: Array) -> str | None:
    """Say why no phase model can be fitted to these rows, if that is so."""
    starts = np.arange(0, unwrapped.shape[1] - 1, 1 + unwrapped.shape[1] // 1000)
    coherence = np.abs(np.exp(1j * (unwrapped[:, starts + 1] - unwrapped[:, starts])).mean(axis=1))
    if (jumpy := np.flatnonzero(coherence < _LEAST_STEP_COHERENCE)).size:
        return (
            f"The phase of oscillator {jumpy[0]} (from 0) jumps at random from sample to sample. Check that "
            "it is in radians and comes from a clean oscillation, or sample faster."
        )
    if (still := np.flatnonzero(np.ptp(unwrapped, axis=1) == 0)).size:
        return f"The phase of oscillator {still[0]} (from 0) never changes. Leave that channel out."
    return None


def why_undecided(motion: Motion, found: Interactions) -> str | None:
    """Say why these phases could not have shown more than `found`, if that is so."""
    return _why_too_locked(motion, found) or (_why_too_short(motion) if found.type == "none" else None)


def _why_too_short(motion: Motion) -> str | None:
    """A coupling matters once it is as strong as the detuning and the noise, so it must show by then."""
    variance = float(np.median(motion.surplus.var(axis=1)))
    showing = _SHOWING_T * math.sqrt(2 * variance / motion.steps)
    mattering = max(2 * float(motion.mean_step.std()), 3 * variance)
    if showing <= mattering:
        return None
    return (
        f"No coupling shows, but in {motion.cycles:.2g} cycles even one that locks two oscillators could be "
        f"missed. Record at least {math.ceil((showing / mattering) ** 2)} times as long."
    )


def why_like_pairs(motion: Motion, found: Interactions) -> str | None:
    """For a fit that dropped its pairs because three-body terms did as well: they may only have stood in."""
    locking = _locking(motion)
    if found.three_body and np.median([locking[j, k] for _, j, k, _ in found.three_body]) > _AS_ONE:
        return f"The two sources of most three-body terms are locked, so pairs would act alike. {_UNLOCK}"
    return None


def _locking(motion: Motion) -> Array:
    """The phase-locking value of each pair i < j."""
    some = slice(None, None, 1 + motion.steps // 2000)
    z = motion.cos[:, some] + 1j * motion.sin[:, some]
    return np.asarray(np.triu(np.abs(z @ z.conj().T) / z.shape[1], 1))


def _why_too_locked(motion: Motion, found: Interactions) -> str | None:
    locking = _locking(motion)
    locked = locking > _LOCKED
    if motion.oscillators > 2 and locked.sum() > math.comb(motion.oscillators, 2) / 2:
        return f"Most phases are locked within 0.1 rad, where the two kinds of coupling act alike. {_UNLOCK}"
    joined = np.zeros(locked.shape, bool)
    for target, *sources, _ in (*found.pairwise, *found.three_body):
        joined[int(target), np.array(sources)] = True
    groups = csgraph.connected_components(joined, directed=False)[1]
    if (unexplained := np.argwhere((locking > _FROZEN) | locked & (groups[:, None] != groups))).size:
        i, j = unexplained[0]
        return f"Oscillators {i} and {j} (from 0) keep in step too closely to show what joins them. {_UNLOCK}"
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
