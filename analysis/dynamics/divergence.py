"""The largest Lyapunov exponent of one signal, free of any model.

It is the slope of the mean logarithm of the distance between nearest neighbours in a delay embedding, against
the time since they were neighbours (Rosenstein, Collins and De Luca, Physica D 65, 117). In a flow, distance
is taken across the orbit only, since an offset along it neither grows nor shrinks.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import fft
from scipy.spatial import KDTree

from analysis.signals.sampling import Array

_DIMENSIONS = (2, 4, 7)
"""Each is tried, and the one with the longest exponential stretch is used."""
_MOST_LAG = 4
"""A signal that is sampled faster is averaged down to this many samples between coordinates."""
_MOST_SAMPLES = 100_000
_FEWEST_LAGS = 500
_PAIRS = 1500
_HORIZON_LAGS = 240
"""About 40 cycles."""
_GROUPS = 8
"""Of pairs, in order of time. The error comes from the scatter of their slopes."""
_FITTED_SHARE = 0.5
"""Of the rise in ln distance up to its plateau. Past it, the attractor's size shows."""
_LEAST_RISE = 1.4
"""A resonance driven by noise rises by less."""
_BIAS = 0.2
"""Noise and the attractor's size both flatten the curve, by about this on systems whose exponent is known."""
_MOST_BEND = 0.5
"""The slopes of the fit's two halves may differ by this share of their mean. Diffusion bends more."""
_FLAT = 0.35
_RECURRENT = 1.5
"""A signal is regular if neighbours part by less than `_FLAT`, and stay this far under unrelated pairs."""


@dataclass(frozen=True, kw_only=True)
class Divergence:
    exponent_per_s: float
    error_per_s: float
    rise: float
    """In ln distance, over the fitted stretch."""

    @property
    def regular(self) -> bool:
        """Whether neighbours stay together, as on a periodic orbit."""
        return self.rise < _FLAT


def divergence(series: Array, rate_hz: float) -> Divergence | None:
    """Return the exponent, or None where neighbours neither stay together nor part exponentially."""
    lag, smooth = _lag(series)
    averaged = max(1, lag // _MOST_LAG)
    kept = series[: min(len(series) // averaged, _MOST_SAMPLES) * averaged].reshape(-1, averaged).mean(axis=1)
    lag = round(lag / averaged)
    if not lag or len(kept) < _FEWEST_LAGS * lag:
        return None
    tried = (_estimate(kept, lag, smooth, d + smooth, rate_hz / averaged) for d in _DIMENSIONS)
    return max(filter(None, tried), key=lambda each: each.rise, default=None)


def _lag(series: Array) -> tuple[int, bool]:
    """Return the samples in which the autocorrelation halves, or 0, and whether this is a sampled flow."""
    power = np.abs(fft.rfft(series - series.mean(), 2 * fft.next_fast_len(len(series), real=True))) ** 2
    correlation = fft.irfft(power)[: len(series)]
    lag = int(np.argmax(correlation < correlation[0] / 2))
    return lag, lag > 1


def _estimate(series: Array, lag: int, smooth: bool, dimension: int, rate_hz: float) -> Divergence | None:
    span = (dimension - 1) * lag + 1
    points = np.lib.stride_tricks.sliding_window_view(series, span)[:, ::lag]
    times = np.arange(0, min(_HORIZON_LAGS * lag, len(points) // 5), lag)
    ones, others = _neighbours(points[: len(points) - times[-1] - 2], apart=span + 6 * lag)
    logs = _log_distances(points, ones[:, None] + times, others[:, None] + times, smooth)
    curve = logs.mean(axis=0)
    # Neighbours were chosen partly for their noise, which has left the coordinates after `dimension` lags.
    first, plateau = dimension, curve[len(curve) // 2 :].mean()
    if plateau - curve[first] < _FLAT:
        unrelated = _log_distances(points, ones, np.random.default_rng(0).permutation(others), smooth).mean()
        if unrelated - plateau < _RECURRENT:
            return None
        fitted = slice(first, len(curve))
    else:
        ceiling = curve[first] + _FITTED_SHARE * (plateau - curve[first])
        fitted = slice(first, first + int(np.argmax(curve[first:] > ceiling)) + 1)
        if fitted.stop - first < 3 or plateau - curve[first] < _LEAST_RISE:
            return None
    seconds, logs = times[fitted] / rate_hz, logs[:, fitted]
    slopes = np.polyfit(
        seconds, np.array([each.mean(axis=0) for each in np.array_split(logs, _GROUPS)]).T, 1
    )[0]
    middle, slope = len(seconds) // 2, float(slopes.mean())
    early, late = (
        np.polyfit(seconds[h], curve[fitted][h], 1)[0] for h in (slice(middle + 1), slice(middle, None))
    )
    rise = slope * float(np.ptp(seconds))
    if rise > _FLAT and abs(early - late) > _MOST_BEND * slope:
        return None
    error = np.linalg.norm([slopes.std(ddof=1) / np.sqrt(_GROUPS), (early - late) / 2, _BIAS * slope])
    return Divergence(exponent_per_s=slope, error_per_s=float(error), rise=rise)


def _neighbours(points: Array, apart: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return points spread through the record, and the nearest to each that is `apart` from it in time."""
    ones = np.unique(np.linspace(0, len(points) - 1, _PAIRS).astype(np.intp))
    # Of 2 apart + 2 points, one at least is far enough in time.
    _, nearest = KDTree(points).query(points[ones], min(2 * apart + 2, 16))
    far = abs(nearest - ones[:, None]) > apart
    return ones[far.any(axis=1)], nearest[np.arange(len(ones)), far.argmax(axis=1)][far.any(axis=1)]


def _log_distances(points: Array, ones: NDArray[np.intp], others: NDArray[np.intp], smooth: bool) -> Array:
    gaps = points[ones] - points[others]
    if smooth:
        heading = points[ones + 1] - points[ones - 1] + points[others + 1] - points[others - 1]
        heading /= np.linalg.norm(heading, axis=-1, keepdims=True) + np.finfo(float).tiny
        gaps -= heading * np.sum(gaps * heading, axis=-1, keepdims=True)
    return np.asarray(np.log(np.linalg.norm(gaps, axis=-1) + 1e-9 * points[:, 0].std()))
