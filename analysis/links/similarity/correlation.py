"""Absolute Pearson correlation, for every ordered pair of channels at every lag."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from analysis.signals.sampling import Array

# A stretch with less than this share of its window's variance is constant but for rounding.
_CONSTANT = 1e-12
_SHORTEST_PIECE = 64


def lagged_correlation(series: Array, max_lag: int) -> Array:
    """Return |r| from an array of channels x samples.

    With M = samples - max_lag, entry [i, j, lag] compares `series[i, :M]` with `series[j, lag : lag + M]`.
    It is zero where i = j, and where either stretch is constant.
    """
    compared = series.shape[1] - max_lag
    first, second = _unit(series[:, :compared]), _unit(series)
    spreads = _sliding_sums(second**2, compared) - _sliding_sums(second, compared) ** 2 / compared
    correlation = np.abs(_lagged_products(first, second, max_lag))
    correlation *= 1 / np.sqrt(np.where(spreads > _CONSTANT, spreads, np.inf))
    correlation[np.diag_indices(len(series))] = 0
    return np.minimum(correlation, 1, out=correlation)


def _unit(series: Array) -> Array:
    """Centre each row and scale it to length 1. A constant row becomes exactly zero."""
    centred = series - series[:, :1]
    centred -= centred.mean(axis=1, keepdims=True)
    lengths = np.sqrt(np.vecdot(centred, centred))[:, None]
    centred /= np.where(lengths > 0, lengths, 1)
    return centred


def _sliding_sums(series: Array, length: int) -> Array:
    steps = series[:, length:] - series[:, :-length]
    return np.cumsum(np.hstack([series[:, :length].sum(axis=1, keepdims=True), steps]), axis=1)


def _lagged_products(first: Array, second: Array, max_lag: int) -> Array:
    """Return the sum over t of first[i, t] second[j, t + lag].

    The series are cut into pieces about as long as the lags, whose cross-spectra add up in one matrix
    product. The inverse transform, which each pair needs, is then short however long the series are.
    """
    compared = first.shape[1]
    pieces = -(-compared // max(max_lag, _SHORTEST_PIECE))
    piece = -(-compared // pieces)
    length = fft.next_fast_len(piece + max_lag, real=True)

    def spectra(series: Array, extent: int) -> Array:
        padded = np.hstack([series, np.zeros((len(series), pieces * piece - compared))])
        transformed: Array = fft.rfft(sliding_window_view(padded, extent, axis=1)[:, ::piece], length)
        return np.ascontiguousarray(transformed.T)

    cross = spectra(first, piece).conj().swapaxes(1, 2) @ spectra(second, piece + max_lag)
    products: Array = fft.irfft(np.moveaxis(cross, 0, -1), length)[..., : max_lag + 1]
    return products
