"""Glitches, hum and drift: what a circuit's signal picks up, and no fit of its equations should see."""

import numpy as np

from analysis.signals.measurements import MAINS_HZ
from analysis.signals.sampling import Array

_FEWEST_MAINS_CYCLES = 15
_PADDING = 4


def mend_glitches(series: Array) -> None:
    """Put single samples that lie far off the curve through their neighbours back on it."""
    off = np.convolve(series, np.array([1, -4, 6, -4, 1]) / 6, "same")
    size = abs(off)
    size[:2] = size[-2:] = 0
    far = np.flatnonzero(size > 0.3 * series.std())
    if far.size:
        far = far[
            (size[far] > 3 * np.quantile(size, 0.99)) & (size[far] > np.maximum(size[far - 1], size[far + 1]))
        ]
        series[far] -= off[far]


def wander(series: Array, rate_hz: float, main_hz: float) -> Array | float:
    """Return the mains hum and the drift in `series`, which would move it against the diode's knee."""
    spectrum = np.fft.rfft(series)
    hz = np.fft.rfftfreq(len(series), 1 / rate_hz)
    slow = hz < 0.25 * main_hz
    size, hz = abs(spectrum[slow]), hz[slow]
    # Higher up, a line may be the circuit's own: one that repeats every few cycles has subharmonics.
    alien = (size > 6 * np.median(size)) & ((hz < 0.07 * main_hz) | (abs(hz - np.mean(MAINS_HZ)) < 15))
    if np.linalg.norm(size[alien]) < 0.01 * series.std() * len(series):
        return 0.0
    return np.fft.irfft(spectrum[slow] * alien, len(series))


def mains_lines(series: Array, rate_hz: float, main_hz: float) -> Array | float:
    """Return the mains hum with its harmonics, by least squares at the frequency that it really has.

    Unlike `wander`, it leaves nothing of a line that falls between two bins of the spectrum.
    """
    if not max(MAINS_HZ) < 0.25 * main_hz or len(series) < _FEWEST_MAINS_CYCLES * rate_hz / min(MAINS_HZ):
        return 0.0
    tapered, turns = (series - series.mean()) * np.hanning(len(series)), 2j * np.pi * np.arange(len(series))
    padded = _PADDING * len(series)
    tried_hz = np.fft.rfftfreq(padded, 1 / rate_hz)
    near = abs(tried_hz - np.mean(MAINS_HZ)) < 25
    sizes = abs(np.fft.rfft(tapered, padded)[near])
    if sizes.max() < 6 * np.median(sizes):
        return 0.0
    lines_hz = np.average(tried_hz[near], weights=np.maximum(sizes - 0.5 * sizes.max(), 0)) * np.arange(1, 6)
    waves = np.exp(np.outer(lines_hz[lines_hz < 0.25 * main_hz], turns / rate_hz))
    return np.asarray((waves.conj() @ tapered * 4 / len(series) @ waves).real)
