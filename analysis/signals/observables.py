"""What can be read off an oscillator's signal: its main frequency, its phase and its phase's speed."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft

from analysis.errors import AnalysisError
from analysis.signals.sampling import Array, as_samples_by_channels, check_rate
from analysis.signals.skew import remove_skew

# The Hilbert transform's error falls as one over the distance from an end, to about 0.01 rad at ten cycles.
_DISTORTED_CYCLES = 10
_FEWEST_SAMPLES = 16
_SPECTRUM_SAMPLES = 4096
_MOST_SPECTRA = 16
_RESOLVED_BIN = 16


def main_frequencies_hz(x: Array, rate_hz: float) -> Array:
    """Return the frequency of each channel's highest spectral peak, or 0 for a constant channel."""
    varies = np.ptp(x, axis=0) > 0
    frequencies = np.zeros(x.shape[1])
    pending, length = np.flatnonzero(varies), _SPECTRUM_SAMPLES
    # A peak in the first few bins may be a slower oscillation in disguise, so look again at a longer stretch.
    while pending.size and len(x) >= _FEWEST_SAMPLES:
        length = min(length, len(x))
        peaks = np.array([_peak_bin(x[:, k], length) for k in pending])
        frequencies[pending] = peaks * rate_hz / length
        if length == len(x):
            break
        pending, length = pending[peaks < _RESOLVED_BIN], 8 * length
    return frequencies


def _peak_bin(series: Array, length: int) -> float:
    count = min(math.ceil(2 * len(series) / length) - 1, _MOST_SPECTRA)
    starts = np.linspace(0, len(series) - length, count).astype(int)
    stretches = np.array([series[start : start + length] for start in starts], float)
    stretches -= stretches.mean(axis=1, keepdims=True)
    power = (np.abs(fft.rfft(stretches * np.hanning(length))) ** 2).sum(axis=0)
    peak = 1 + int(power[1:].argmax())
    around = np.arange(max(peak - 2, 1), min(peak + 3, len(power)))
    return float(np.average(around, weights=power[around])) if power[peak] > 0 else 0.0


def hilbert_phases(x: ArrayLike, rate_hz: float, delays_s: ArrayLike | None = None) -> Array:
    """Return the unwrapped Hilbert phase of each channel less its mean, in radians.

    Skew is removed first where `delays_s` gives it. The same number of samples is dropped from each end,
    where the transform is distorted: ten cycles, but at most a tenth of the recording.
    """
    values = as_samples_by_channels(x, min_channels=1)
    samples = len(values)
    if samples < _FEWEST_SAMPLES:
        raise AnalysisError(f"A phase needs at least {_FEWEST_SAMPLES} samples, but there are {samples}.")
    check_rate(rate_hz)
    cycles_per_sample = main_frequencies_hz(values, 1.0)
    oscillating = np.flatnonzero(cycles_per_sample)
    typical = np.median(cycles_per_sample[oscillating]) if oscillating.size else 1.0
    edge = min(math.ceil(_DISTORTED_CYCLES / typical), samples // 10)
    aligned = remove_skew(values, rate_hz, delays_s)
    length = fft.next_fast_len(samples, real=True)
    phases = np.zeros((values.shape[1], samples - 2 * edge))
    for k in oscillating:
        centred = aligned[:, k] - aligned[:, k].mean()
        quadrature = fft.irfft(-1j * fft.rfft(centred, length), length)
        phases[k] = np.arctan2(quadrature[edge : samples - edge], centred[edge : samples - edge])
        phases[k, 1:] -= 2 * np.pi * np.cumsum(np.rint(np.diff(phases[k]) / (2 * np.pi)))
    return phases.T


def instantaneous_frequencies_hz(phases: Array, rate_hz: float) -> Array:
    """Return the speed of unwrapped phases from each sample to the next, which is one row fewer."""
    return np.diff(phases, axis=0) * (rate_hz / (2 * np.pi))
