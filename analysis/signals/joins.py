"""Where one array holds several trials end to end, or a glitch: samples that do not follow from the last."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from analysis.signals.sampling import Array

_ORDER = 3
"""Of the autoregression that predicts each sample: enough for an oscillation and a decay."""
_FITTED_SAMPLES = 2000
_WILD = 10.0
"""A squared prediction error of this many times its 95th percentile is 6 sigma even for a single channel."""
_MOST_WILD = 0.01
"""Jumps in a greater share of the samples are the signal, as in a train of spikes."""
_REGULAR = 4.0
"""Trials of one length show by less: three joins in four must have this many times the median error."""


def elapsed(instants: NDArray[np.intp], joins: ArrayLike) -> NDArray[np.intp]:
    """Return how many samples of its own trial lie before each of the `instants`. `joins` are sorted."""
    starts = np.append(0, joins).astype(np.intp)
    return instants - starts[np.searchsorted(starts, instants, "right") - 1]


def find_joins(x: Array) -> tuple[int, ...]:
    """Return each sample of `x` (samples x channels) at which the signals start afresh.

    >>> ramps = np.tile(np.arange(6.0), 20)[:, None] + np.arange(120)[:, None] // 6 % 3 * [1, -1]
    >>> find_joins(ramps)[:3]
    (6, 12, 18)
    """
    samples = len(x)
    if samples < 10 * _ORDER:
        return ()
    errors = np.zeros(samples)
    for channel in x.T:
        errors[_ORDER:] += _squared_errors(channel) / x.shape[1]
    usual = np.median(errors)
    lengths = np.arange(_ORDER, samples // 3 + 1)
    for length in lengths[samples % lengths == 0]:
        if np.quantile(errors[length::length], 0.25) > _REGULAR * usual > 0:
            return tuple(range(length, samples, length))
    wild = errors > _WILD
    # A jump also spoils the next predictions, which hold it among their inputs.
    first = wild & ~np.roll(wild, 1)
    return tuple(np.flatnonzero(wild).tolist()) if first.mean() < _MOST_WILD else ()


def _squared_errors(channel: Array) -> Array:
    """Return the squared errors of a linear prediction, in units of their 95th percentile."""
    centred = channel.copy()
    centred -= centred.mean()
    centred /= np.abs(centred).max() or 1.0
    windows = np.lib.stride_tricks.sliding_window_view(centred, _ORDER + 1)
    some = windows[:: 1 + len(windows) // _FITTED_SAMPLES]
    weights = np.append(-np.linalg.lstsq(some[:, :-1], some[:, -1])[0], 1)
    errors: Array = np.correlate(centred, weights) ** 2
    usual = np.quantile((some @ weights) ** 2, 0.95)
    # A channel that rests but for rare events has no usual error to measure them by.
    return errors / usual if np.ptp(np.quantile(some[:, 0], (0.05, 0.95))) and usual else 0 * errors
