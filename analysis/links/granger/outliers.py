"""Stage: outliers, such as glitches, marks for missing values, or the tail of a heavy-tailed noise.

Least squares gives a few of them more weight than all other samples together. They then hide a real link, and
two that happen to follow each other make a false one. So each channel is winsorised.
"""

import numpy as np

from analysis.signals.sampling import Array

_TAIL = 0.025
"""The share of the samples at either end that has no say in a channel's range."""
_MEASURED_SAMPLES = 2000
"""Enough for 50 in each tail."""


def winsorised(x: Array) -> Array:
    """Return `x` held within one more width of its usual range, which for normal noise is 5.9 sigma."""
    # At random, since a fixed stride could keep step with an oscillation.
    some = x[np.random.default_rng(0).integers(len(x), size=_MEASURED_SAMPLES)]
    low, high = np.quantile(some, (_TAIL, 1 - _TAIL), axis=0)
    # Rare events in a channel that otherwise rests are the signal, and so are spikes that rise smoothly.
    abrupt = np.array([np.abs(np.diff(channel)).max(initial=0) for channel in x.T]) > high - low
    width = np.where(abrupt & (high > low), high - low, np.inf)
    return np.clip(x, low - width, high + width) if abrupt.any() else x
