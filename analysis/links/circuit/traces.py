"""The signals as the fit wants them: centred, a row for each channel, and at most 25 samples a cycle."""

from dataclasses import dataclass, replace

import numpy as np

from analysis.signals.measurements import MAINS_HZ, Spectra
from analysis.signals.sampling import Array, Signals
from analysis.signals.skew import remove_skew

_SAMPLES_PER_CYCLE = 12.5
"""Averaging neighbouring samples down to this loses nothing: the equation's solutions keep their form."""
_RESOLVED_CYCLES = 50


@dataclass(frozen=True, kw_only=True)
class Traces:
    """Arrays are channels x samples. Inside the fit, time is counted in these samples."""

    x: Array
    means: Array
    """What was taken off each channel to centre it."""
    reach: Array
    """The highest level that x reaches between each sample and the next."""
    tops: Array
    """The level of each channel's highest peaks."""
    omegas: Array
    """Each channel's main frequency, in radians a sample."""
    rate_hz: float
    averaged: int
    """How many of the card's samples make one of these."""
    stated_delays: Array | None
    positions: Array
    polarity: float
    """-1 if the signals were turned over, else 1."""

    def middle(self, samples: int) -> "Traces":
        """Return at most so many samples from the middle."""
        start = max(0, (self.x.shape[1] - samples) // 2)
        return replace(
            self, x=self.x[:, start : start + samples], reach=self.reach[:, start : start + samples]
        )


def make_traces(signals: Signals) -> Traces:
    """Prepare `signals`, turned over if need be so that the diodes conduct at the peaks."""
    values, delays_s = signals.x, signals.delays_s
    if delays_s is not None and np.ptp(delays_s) * signals.rate_hz > 1:
        values, delays_s = remove_skew(values, signals.rate_hz, delays_s), np.zeros_like(delays_s)
    frequencies_hz = _frequencies_hz(values, signals.rate_hz)
    main_hz = float(np.median(frequencies_hz))
    averaged = max(1, int(min(signals.rate_hz / main_hz / _SAMPLES_PER_CYCLE, len(values) / 256)))
    rate_hz = signals.rate_hz / averaged
    # A strong second harmonic or a slow drift can outweigh one channel's own rhythm.
    omegas = 2 * np.pi * np.where(abs(frequencies_hz / main_hz - 1) < 0.4, frequencies_hz, main_hz) / rate_hz
    omegas = np.clip(omegas, np.pi / _SAMPLES_PER_CYCLE / 2, 2.5)
    polarity = _polarity(values[: 4096 * averaged : averaged])
    x = np.empty((values.shape[1], len(values) // averaged))
    reach, (means, spreads) = np.empty_like(x), np.empty((2, len(x)))
    for k, omega in enumerate(omegas):
        series = values[: x.shape[1] * averaged, k] * polarity
        means[k], spreads[k] = series.mean(), series.std()
        series -= means[k]
        turns = [series[turn::averaged] for turn in range(averaged)]
        x[k], highest = np.mean(turns, axis=0), np.max(turns, axis=0)
        _mend_glitches(x[k])
        wander = _wander(x[k], rate_hz, main_hz)
        x[k] -= wander
        highest -= wander
        halfway = (x[k, :-1] + x[k, 1:]) / (2 * np.cos(omega / 2))
        reach[k] = np.append(np.maximum(np.maximum(highest[:-1], highest[1:]), halfway), np.inf)
    return Traces(
        x=x,
        means=means,
        reach=reach,
        tops=np.maximum(np.quantile(x[:, :: 1 + x.shape[1] // 8192], 0.997, axis=1), spreads),
        omegas=omegas,
        rate_hz=rate_hz,
        averaged=averaged,
        stated_delays=None if delays_s is None else delays_s * rate_hz,
        positions=signals.positions.astype(float),
        polarity=polarity,
    )


def _frequencies_hz(values: Array, rate_hz: float) -> Array:
    length = 8192
    while True:
        rows = values[:length].T - values[:length].mean(axis=0)[:, None]
        rows /= np.maximum(abs(rows).max(axis=1, keepdims=True), 1e-300)
        frequencies_hz = Spectra(rows.astype(np.float32), rate_hz).main_peak()[0]
        if np.median(frequencies_hz) * length / rate_hz > _RESOLVED_CYCLES or length >= len(values):
            return np.maximum(frequencies_hz, rate_hz / len(values))
        length *= 8


def _mend_glitches(series: Array) -> None:
    """Put single samples that lie far off the curve through their neighbours back on it."""
    off = np.convolve(series, np.array([1, -4, 6, -4, 1]) / 6, "same")
    size = np.pad(abs(off[2:-2]), 2)
    far = np.flatnonzero(size > 0.3 * series.std())
    if far.size:
        far = far[
            (size[far] > 3 * np.quantile(size, 0.99)) & (size[far] > np.maximum(size[far - 1], size[far + 1]))
        ]
        series[far] -= off[far]


def _wander(series: Array, rate_hz: float, main_hz: float) -> Array | float:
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


def _polarity(values: Array) -> float:
    """The diode cuts a swing short, so the sharpest bends of x are on its side."""
    bends = np.diff(values, 2, axis=0)
    bends = np.clip(bends / np.maximum(np.quantile(abs(bends), 0.99, axis=0), 1e-300), -1.5, 1.5)
    return -1.0 if np.median((bends * bends * bends).mean(axis=0)) > 0 else 1.0
