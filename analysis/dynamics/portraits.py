"""The oscilloscope's ways of looking at one signal: trigger, spectrum, delay portrait and return map."""

from itertools import pairwise

import numpy as np

from analysis.signals.sampling import Array

_SPECTRUM_SAMPLES = 2048
_FLOOR = 1e-20


def last_rise(series: Array, level: float) -> float | None:
    """Return where the series last rises through `level`, in samples and between them."""
    rises = np.flatnonzero((series[:-1] < level) & (series[1:] >= level))
    if not rises.size:
        return None
    before = rises[-1]
    return float(before + (level - series[before]) / (series[before + 1] - series[before]))


def spectrum_db(series: Array, rate_hz: float, least_window: int = 0) -> tuple[Array, Array]:
    """Return frequencies, and Welch's one-sided power density in dB above 1 V^2/Hz."""
    length = min(len(series), max(_SPECTRUM_SAMPLES, least_window))
    window = np.hanning(length)
    pieces = np.lib.stride_tricks.sliding_window_view(series - series.mean(), length)[:: length // 2]
    power = (np.abs(np.fft.rfft(pieces * window)) ** 2).mean(axis=0) * 2 / (rate_hz * (window @ window))
    floor = _FLOOR * (power.max() or 1)
    return np.fft.rfftfreq(length, 1 / rate_hz).astype(float), 10 * np.log10(power + floor)


def delay_portrait(series: Array) -> tuple[Array, Array, int]:
    """Return x(t), x(t - delay) and the delay in samples: a quarter of a cycle, which opens the orbit."""
    cycles = len(_rises(series))
    delay = max(1, round(len(series) / cycles / 4)) if cycles > 1 else 1
    return series[delay:], series[:-delay], delay


def cycle_peaks(series: Array) -> Array:
    """Return the maximum of each cycle, from a parabola through its three highest samples."""
    rises = _rises(series)
    tops = np.array([a + series[a:b].argmax() for a, b in pairwise(rises)], int)
    before, top, after = series[tops - 1], series[tops], series[tops + 1]
    curvature = np.maximum(2 * top - before - after, _FLOOR)
    return np.asarray(top + (after - before) ** 2 / (8 * curvature), float)


def _rises(series: Array) -> list[int]:
    """The first sample of each cycle. A band about the mean keeps noise from beginning one."""
    centred = series - series.mean()
    outside = np.flatnonzero(np.abs(centred) > 0.2 * centred.std())
    high = centred[outside] > 0
    return [int(sample) for sample in outside[1:][high[1:] & ~high[:-1]]]
