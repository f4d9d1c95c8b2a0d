"""The largest Lyapunov exponent of one signal, free of any model.

Where each cycle's extreme decides the next, it is the mean logarithm of that return map's slope, over the
period.

Otherwise it is the slope of the mean logarithm of the distance between nearest neighbours in a delay
embedding, against the time since they were neighbours (Rosenstein, Collins and De Luca, Physica D 65, 117).
In a flow, distance is taken across the orbit only, since an offset along it neither grows nor shrinks.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft
from scipy.spatial import KDTree

from analysis.dynamics.portraits import cycle_peaks
from analysis.signals.sampling import Array

_MOST_LAG = 4
"""A signal that is sampled faster is averaged down to this many samples between coordinates."""
_MOST_SAMPLES = 100_000
_FEWEST_LAGS = 500
_GROUPS = 8
"""Of cycles or of pairs, in order of time. The error comes from their scatter."""
_TINY = 1e-12
"""The square of a distance, in standard deviations, that is only rounding."""

_FEWEST_CYCLES = 200
"""With fewer, the points that give one slope reach round the map's fold."""
_THICKEST = 0.1
"""The return map's scatter over its height. A thicker one has more dimensions, or is mostly noise."""
_SLOPE_POINTS = 4.0
_SLOPE_SCATTERS = 3.0
"""A slope comes from so many times the root of the number of points, and from at least so many scatters to
each side. Over less, noise flattens it."""
_FINEST = 0.02
"""Of the map's height. In a periodic signal free of noise, finer detail is the error of interpolation."""
_MAP_BIAS = 0.03
"""For each cycle. Noise blurs the fold, on which the exponent of narrow bands of chaos depends."""

_DIMENSIONS = (2, 4, 7)
"""Each is tried, and the one with the longest exponential stretch is used."""
_PAIRS = 1500
_HORIZON_LAGS = 240
"""About 40 cycles."""
_FITTED_SHARE = 0.5
"""Of the rise in ln distance up to its plateau. Past it, the attractor's size shows."""
_LEAST_RISE = 1.4
"""A resonance driven by noise rises by less."""
_MOST_TIES = 0.01
_BIAS = 0.2
"""Noise and the attractor's size both flatten the curve, by about this on systems whose exponent is known."""
_MOST_BEND = 0.5
"""The slopes of the fit's two halves may differ by this share of their mean. Diffusion bends more."""
_FLAT = 0.35
_RECURRENT = 1.5
"""A signal is regular if neighbours part by less than `_FLAT`, and stay this far under unrelated pairs."""
_PERIODIC = 0.075
"""Narrow bands of chaos can pass for regular, but their neighbours part by more than this."""


@dataclass(frozen=True)
class Exponent:
    per_s: float
    error_per_s: float
    method: Literal["equations", "return map", "rosenstein"]


def model_free_exponent(series: Array, rate_hz: float) -> Exponent | None:
    """Return None where the signal has no return map, and neighbours neither stay together nor part."""
    kept, lag, kept_hz = _averaged(series, rate_hz)
    return _from_return_map(kept, lag, kept_hz) or _from_neighbours(kept, lag, kept_hz)[1]


def regular_exponent(series: Array, rate_hz: float) -> Exponent | None:
    """Return the exponent only if neighbours stay together as closely as on a periodic orbit."""
    rise, exponent = _from_neighbours(*_averaged(series, rate_hz))
    return exponent if rise < _PERIODIC else None


def _averaged(series: Array, rate_hz: float) -> tuple[Array, int, float]:
    """Also return the samples in which the autocorrelation halves, which is 1 for a map, and the new rate."""
    power = np.abs(fft.rfft(series - series.mean(), 2 * fft.next_fast_len(len(series), real=True))) ** 2
    correlation = fft.irfft(power)[: len(series)]
    lag = max(1, int(np.argmax(correlation < correlation[0] / 2)))
    averaged = max(1, lag // _MOST_LAG)
    kept = series[: min(len(series) // averaged, _MOST_SAMPLES) * averaged].reshape(-1, averaged).mean(axis=1)
    return (kept - series.mean()) / series.std(), round(lag / averaged), rate_hz / averaged


def _from_return_map(series: Array, lag: int, rate_hz: float) -> Exponent | None:
    """Both maxima and minima are tried, since a diode or a rail can make either all alike."""
    smoothed = np.convolve(series, np.hanning(2 * lag + 3), "valid")
    sections = cycle_peaks(smoothed), cycle_peaks(-smoothed)
    maps = [_log_slopes(each) for each in sections if len(each) >= _FEWEST_CYCLES and np.ptp(each)]
    thickness, logs = min(maps, key=lambda each: each[0], default=(np.inf, series))
    if not thickness < _THICKEST:
        return None
    cycles_per_s = len(logs) * rate_hz / len(series)
    scatter = np.std([each.mean() for each in np.array_split(logs, _GROUPS)], ddof=1) / np.sqrt(_GROUPS)
    # A flow's largest exponent is never below the 0 along its orbit.
    per_cycle, error = max(float(logs.mean()), 0.0), float(np.hypot(scatter, _MAP_BIAS))
    return Exponent(per_cycle * cycles_per_s, error * cycles_per_s, "return map")


def _log_slopes(peaks: Array) -> tuple[float, Array]:
    """Return the map's thickness, and ln |slope| at each cycle.

    The slope is the spread of nearby points' images, less the scatter, over their own spread. Unlike that of
    a fitted line, it does not vanish where they straddle a sharp fold.
    """
    order = np.argsort(peaks[:-1])
    before, after = peaks[:-1][order] - peaks.mean(), peaks[1:][order] - peaks.mean()
    scatters = np.diff(after) ** 2 / 2
    distances, _ = KDTree(before[:, None]).query(before[:, None], [round(_SLOPE_POINTS * len(before) ** 0.5)])
    # The median square of a normal variable is 0.455 of its variance.
    least = max(_SLOPE_SCATTERS * np.sqrt(np.median(scatters) / 0.455), _FINEST * before.std())
    reach = np.maximum(distances[:, 0], least)
    starts, stops = np.searchsorted(before, before - reach), np.searchsorted(before, before + reach, "right")

    def nearby_mean(values: Array, less: int = 0) -> Array:
        sums = np.append(0, values.cumsum())
        return np.asarray((sums[stops - less] - sums[starts]) / (stops - less - starts))

    spreads, images = (nearby_mean(each**2) - nearby_mean(each) ** 2 for each in (before, after))
    scatter = nearby_mean(scatters, less=1)
    images = np.maximum(images - scatter, scatter / (stops - starts))
    logs = np.log((images + _TINY) / (abs(spreads) + _TINY))[np.argsort(order)] / 2
    # The largest steps are those from one band of the attractor to the next.
    return float(np.sqrt(np.sort(scatters)[: -len(scatters) // 50].mean()) / after.std()), logs


def _from_neighbours(series: Array, lag: int, rate_hz: float) -> tuple[float, Exponent | None]:
    """Also return by how much ln distance rises over the fitted stretch."""
    if len(series) < _FEWEST_LAGS * lag:
        return np.inf, None
    tried = (_rosenstein(series, lag, dimension + (lag > 1), rate_hz) for dimension in _DIMENSIONS)
    return max(filter(None, tried), key=lambda each: each[0], default=(np.inf, None))


def _rosenstein(series: Array, lag: int, dimension: int, rate_hz: float) -> tuple[float, Exponent] | None:
    span = (dimension - 1) * lag + 1
    points = sliding_window_view(series, span)[:, ::lag]
    times = np.arange(0, min(_HORIZON_LAGS * lag, len(points) // 5), lag)
    ones, others = _neighbours(points[: len(points) - times[-1] - 2], apart=span + 6 * lag)
    later = np.arange(0, times[-1] + span, lag)
    ones, others = ones[:, None] + later, others[:, None] + later
    logs = _log_distances(series, ones, others, dimension, across=lag > 1)
    curve = logs.mean(axis=0)
    # Neighbours were chosen partly for their noise, which has left the coordinates after `dimension` lags.
    first, plateau = dimension, curve[len(curve) // 2 :].mean()
    if plateau - curve[first] < _FLAT:
        strangers = np.random.default_rng(0).permutation(others)
        if _log_distances(series, ones, strangers, dimension, across=False).mean() - plateau < _RECURRENT:
            return None
        fitted = slice(first, len(curve))
    else:
        ceiling = curve[first] + _FITTED_SHARE * (plateau - curve[first])
        fitted = slice(first, first + int(np.argmax(curve[first:] > ceiling)) + 1)
        if fitted.stop - first < 3 or plateau - curve[first] < _LEAST_RISE:
            return None
        # Points that clipping or coarse steps have made equal would seem to part infinitely fast.
        if np.mean(logs[:, first] < np.log(_TINY) / 2 + 1) > _MOST_TIES:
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
    if rise < _FLAT:
        slope, error = 0.0, np.hypot(error, slope)
    return rise, Exponent(slope, float(error), "rosenstein")


def _neighbours(points: Array, apart: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return points spread through the record, and the nearest to each that is `apart` from it in time."""
    ones = np.unique(np.linspace(0, len(points) - 1, _PAIRS).astype(np.intp))
    # Of 2 apart + 2 points, one at least is far enough in time.
    _, nearest = KDTree(points).query(points[ones], min(2 * apart + 2, 16))
    far = abs(nearest - ones[:, None]) > apart
    return ones[far.any(axis=1)], nearest[np.arange(len(ones)), far.argmax(axis=1)][far.any(axis=1)]


def _log_distances(
    series: Array, ones: NDArray[np.intp], others: NDArray[np.intp], dimension: int, *, across: bool
) -> Array:
    """Each row of `ones` and `others` holds samples a lag apart, so `dimension` in a row make a point."""

    def dot(a: Array, b: Array) -> Array:
        return np.asarray(np.einsum("ptk->pt", sliding_window_view(a * b, dimension, axis=1)))

    gaps = series[ones] - series[others]
    squares = dot(gaps, gaps)
    if across:
        slopes = np.gradient(series)
        headings = slopes[ones] + slopes[others]
        squares -= dot(gaps, headings) ** 2 / (dot(headings, headings) + _TINY)
    return np.asarray(np.log(np.maximum(squares, _TINY)) / 2)
