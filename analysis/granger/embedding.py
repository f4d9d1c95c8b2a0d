"""Signals cut into rows of a past and a future, and the columns that a prediction is built from."""

from dataclasses import dataclass

import numpy as np

from analysis.signals import Array

# Each delayed value is a mean over this many spacings. Means damp measurement noise, and widening them
# reaches far back with few columns.
WIDTHS = (1, 1, 1, 1, 2, 2, 4, 4)
# Where a whitened coordinate starts to saturate, so that a glitch is not raised to a high power.
_SATURATION = 4.0


@dataclass(frozen=True)
class Rows:
    """Values around some instants, scaled to unit variance. The instants run along the last axis."""

    past: Array
    """Channels x delays x instants, the latest first."""
    future: Array
    """Channels x instants."""


def instants(samples: int, spacing: int, delays: int, horizon: int, most: int) -> np.ndarray:
    """Return up to `most` evenly spread sample numbers that have room for a past and a future."""
    first, last = spacing * sum(WIDTHS[:delays]), samples - spacing * horizon
    count = min(most, (last - first) // max(1, spacing // 2) + 1)
    return np.linspace(first, last, max(count, 0)).round().astype(np.intp)


def running_sum(signal: Array) -> Array:
    """Return the sums of the first 0, 1, 2... samples of the centred signal."""
    sums = np.zeros(len(signal) + 1)
    sums[1:] = signal
    sums[1:] -= sums[1:].mean()
    return np.cumsum(sums, out=sums)


def cut(sums, at: np.ndarray, spacing: int, delays: int, horizon: int) -> Rows:
    """Cut rows from each channel's `running_sum`. The future is the mean over the `horizon`-th spacing."""
    edges = at - spacing * np.cumsum((0, *WIDTHS[:delays]))[:, None]
    end = at + spacing * horizon
    pasts, futures = [], []
    for channel in sums:
        pasts.append(_standardise(-np.diff(channel[edges], axis=0)))
        futures.append(_standardise(channel[end] - channel[end - spacing]))
    return Rows(np.array(pasts), np.array(futures))


def _standardise(values: Array) -> Array:
    centred = values - values.mean(axis=-1, keepdims=True)
    scale = centred.std(axis=-1, keepdims=True)
    return centred / np.where(scale > 0, scale, 1.0)


def whitening(past: Array) -> Array:
    """Return the matrix that turns delayed values into uncorrelated ones of unit variance."""
    variances, axes = np.linalg.eigh(past @ past.T / past.shape[1])
    return (axes / np.sqrt(np.maximum(variances, 1e-8))).T


def monomials(coordinates: Array, degree: int) -> Array:
    """Return every product of up to `degree` softly bounded coordinates, lowest degree first."""
    from math import comb

    bounded = np.tanh(coordinates / _SATURATION) * (_SATURATION / 2)
    count = len(bounded)
    columns = np.empty((comb(count + degree, count), bounded.shape[1]))
    columns[0] = 1.0
    # The products of the last degree that start with coordinate k or a later one begin at starts[k].
    starts, filled = [0] * count, 1
    for _ in range(degree):
        end = filled
        for k in range(count):
            lower = columns[starts[k] : end]
            starts[k] = filled
            np.multiply(lower, bounded[k], out=columns[filled : filled + len(lower)])
            filled += len(lower)
    return columns
