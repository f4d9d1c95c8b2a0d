"""How strong the noise in the residuals is, and whether it is white.

Terms change at the beat frequencies, far below the sample rate, and only the power there can pass for a
coupling. So ever narrower bands from zero are compared with the whole spectrum.
"""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from analysis.higher_order.motion import Motion
from analysis.higher_order.validity import noise_floor
from analysis.signals.sampling import Array

_FEWEST_BINS = 12
_WHITE_WITHIN = np.log(1.25)
_UNCORRELATED = 0.05
"""Far below the correlation that a waveform or a chaotic amplitude leaves in Hilbert phases."""


@dataclass(frozen=True)
class Noise:
    variances: Array
    """For each oscillator, the variance of a step in the white noise that would mislead as much."""
    covariance: Array
    """Of the steps, over the whole spectrum."""
    colour: float = 1.0
    """The typical ratio of slow power to the mean power, and 1 where the noise passes for white."""
    slack: float = 1.0
    """By what factor the slow power may be out, whether or not that is more than chance."""
    of_measurement: bool = False
    """Whether the steps vary as they do when each sample has an error of its own. Such noise has little slow
    power, so it passes for no coupling, and `variances` err on the safe side."""


def measure_noise(motion: Motion, residuals: Array, fitted: Array, stride: int) -> Noise:
    """`fitted` counts each oscillator's terms, and `stride` the samples averaged into each position."""
    spectra = fft.rfft(residuals)[:, 1:]
    bins = spectra.shape[1]
    # Averaging a random walk in blocks takes this share off the power of its steps.
    roll_off = 1 - 2 / 3 * (1 - stride**-2) * np.sin(np.pi * np.arange(1, bins + 1) / motion.steps) ** 2
    spectra /= np.sqrt(roll_off * motion.steps)
    halvings = int(np.log2(max(bins / max(_FEWEST_BINS, 2 * np.median(fitted)), 1)))
    widths = bins >> np.arange(1 + halvings)
    freedom = np.maximum(widths - fitted[:, None] / 4 - (len(motion.trends) - 1) / 2, widths / 2)
    powers = np.cumsum(np.abs(spectra) ** 2, axis=1)[:, widths - 1] / freedom
    drifts = np.maximum(motion.surplus.var(axis=1) - residuals.var(axis=1), 0) * motion.steps
    floors = np.array([noise_floor(drift) for drift in drifts])
    logs = np.log(np.maximum(powers, floors[:, None]))
    excess, chance = logs - logs[:, :1], 1 / np.sqrt(widths)

    typical = np.median(excess, axis=0)
    coloured = np.abs(typical) > _WHITE_WITHIN + 4 * chance / np.sqrt(len(logs))
    colour = max(typical * coloured, key=abs)
    own = (excess * (excess > _WHITE_WITHIN + 3.5 * chance)).max(axis=1)
    variances = np.exp(logs[:, 0] + np.maximum(own, (typical * coloured).max()))
    covariance = (spectra @ spectra.conj().T).real / bins
    of_measurement = bool(colour < 0) and _is_of_measurement(residuals)
    if of_measurement:
        # Only noise of the dynamics is shared between a step and the phases half way through it.
        covariance *= np.exp(typical.min())
    slack = float(np.exp(np.abs(typical).max()))
    return Noise(variances, covariance, float(np.exp(colour)), slack, of_measurement)


def _is_of_measurement(residuals: Array) -> bool:
    """An error in one sample lengthens one step and shortens the next, and bears on no other."""
    steps, power = residuals.shape[1], (residuals**2).sum(axis=1) + 1e-300
    next_one, *later = (
        np.median((residuals[:, lag:] * residuals[:, :-lag]).sum(axis=1) / power) for lag in range(1, 7)
    )
    return bool(next_one < 0 and np.abs(later).max() < _UNCORRELATED + 2 / np.sqrt(steps))
