"""Undo the delay between channels that one multiplexed converter reads in turn."""

import math

import numpy as np
from numpy.typing import ArrayLike

from analysis.errors import AnalysisError
from analysis.signals.sampling import Array

EDGE_SAMPLES = 16
"""Half the interpolator's length. So many samples at each end of a shifted series are less exact."""

# With 32 taps, this Kaiser window keeps the error under 2e-4 up to 0.4 of the sample rate.
_KAISER_BETA = 9.0


def shift(x: Array, delay_samples: ArrayLike) -> Array:
    """Return x(t - delay), by band-limited interpolation, in the shape of `x`.

    `x` is one series or samples x channels, and the delay is one number or one for each channel.
    """
    columns = x.reshape(len(x), -1).T
    delays = np.broadcast_to(np.asarray(delay_samples, float), len(columns))
    shifted = np.empty(columns.shape)
    for k, delay in enumerate(delays):
        shifted[k] = _delayed(columns[k], float(delay))
    return shifted.T.reshape(x.shape)


def remove_skew(x: Array, rate_hz: float, delays_s: ArrayLike | None) -> Array:
    """Return the signals at the sample clock, given how long after it each channel was read.

    With no delays known, return `x` itself.
    """
    if delays_s is None:
        return x
    return shift(x, checked_delays_s(x, rate_hz, delays_s) * rate_hz)


def checked_delays_s(x: Array, rate_hz: float, delays_s: ArrayLike) -> Array:
    delays = np.asarray(delays_s, float)
    if delays.shape != x.shape[1:] or not (np.abs(delays) * rate_hz < len(x)).all():
        raise AnalysisError(
            f"delays_s must hold one delay for each of the {x.shape[1]} channels, in seconds and shorter "
            f"than the recording, but it is {delays.tolist()}."
        )
    return delays


def _delayed(series: Array, delay: float) -> Array:
    if delay == 0:
        return series
    whole = math.floor(delay)
    offsets = np.arange(1 - EDGE_SAMPLES, EDGE_SAMPLES + 1) - (delay - whole)
    taps = np.sinc(offsets) * np.i0(_KAISER_BETA * np.sqrt(1 - (offsets / EDGE_SAMPLES) ** 2))
    margin = EDGE_SAMPLES + abs(whole)
    # An odd reflection continues both the value and the slope past each end.
    padded = np.pad(series.astype(float), margin, mode="reflect", reflect_type="odd")
    first = abs(whole) - whole
    return np.convolve(padded, taps / taps.sum(), "valid")[first : first + len(series)]
