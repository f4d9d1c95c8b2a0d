"""Mutual information of symbol series, for every ordered pair of channels at every lag.

Mark the times at which channel j shows the symbol b. The joint counts of a in channel i with b in channel j,
at all lags at once, are then a sum of slices of that row of marks: one slice for each time at which i shows
a. Such sums compile to vector adds. Two rows share each byte, a nibble each, and the counts of each channel's
commonest symbol follow from the totals.
"""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numba import njit
from numpy.typing import NDArray

from analysis.functional.symbols import Symbols
from analysis.signals import Array, Progress

Counts = NDArray[np.uint32]
Offsets = NDArray[np.uint64]

# A nibble holds the sum of 15 marks, and a byte the sum of 17 such nibbles.
_SLICES_A_PASS = 15
_PASSES_A_BYTE = 17
# Whole vectors leave the compiled loops no scalar remainder.
_VECTOR_BYTES = 64


def mean_information(
    windows: Sequence[Symbols], max_lag: int, threads: int | None, progress: Progress
) -> Array:
    """Return the plug-in mutual information in nats, averaged over windows of channels x samples.

    With M = samples - max_lag, entry [i, j, lag] compares `window[i, :M]` with `window[j, lag : lag + M]`.
    Where i = j it is zero.
    """
    channels, samples = windows[0].shape
    compared = samples - max_lag
    counts = np.arange(compared + 1)
    n_log_n = counts * np.log(np.maximum(counts, 1))
    information = np.zeros((channels, channels, max_lag + 1))

    def compare_with(j: int) -> None:
        rows, totals = _marks(window[j], compared)
        second_sums = n_log_n[totals].sum(axis=0) - n_log_n[compared]
        for i, (offsets, bounds, sizes) in enumerate(passes):
            if i != j:
                information[i, j] += _joint_less_first_sums(rows, totals, offsets, bounds, sizes, n_log_n)
                information[i, j] -= second_sums

    with ThreadPoolExecutor(threads or os.cpu_count()) as pool:
        for k, window in enumerate(windows):
            passes = [_passes(series[:compared], samples) for series in window]
            for done, _ in enumerate(pool.map(compare_with, range(channels)), 1):
                progress((k + done / channels) / len(windows))
    return np.maximum(information / (compared * len(windows)), 0)


@njit(cache=True, nogil=True)
def _tally(series: Symbols) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Number the symbols that occur from 0, the commonest first. Return the numbers and the counts."""
    counts = np.zeros(256, np.int64)
    for symbol in series:
        counts[symbol] += 1
    commonest = 0
    for symbol in range(256):
        if counts[symbol] > counts[commonest]:
            commonest = symbol
    numbers, sizes, kinds = np.zeros(256, np.int64), np.zeros(256, np.int64), 1
    sizes[0] = counts[commonest]
    for symbol in range(256):
        if counts[symbol] and symbol != commonest:
            numbers[symbol], sizes[kinds] = kinds, counts[symbol]
            kinds += 1
    return numbers, sizes[:kinds]


@njit(cache=True, nogil=True)
def _passes(series: Symbols, blank: int) -> tuple[Offsets, NDArray[np.int64], NDArray[np.int64]]:
    """Group the times by symbol, as offsets into a row of marks, a pass to a line.

    Symbol a has the lines `bounds[a] : bounds[a + 1]`, filled up with the offset of a `blank` slice.
    """
    numbers, sizes = _tally(series)
    bounds, filled = np.zeros(len(sizes) + 1, np.int64), np.zeros(len(sizes), np.int64)
    for a in range(1, len(sizes)):
        filled[a] = bounds[a] * _SLICES_A_PASS
        bounds[a + 1] = bounds[a] + (sizes[a] + _SLICES_A_PASS - 1) // _SLICES_A_PASS
    offsets = np.full(bounds[-1] * _SLICES_A_PASS, blank, np.uint64)
    for time in range(len(series)):
        a = numbers[series[time]]
        if a:
            offsets[filled[a]] = time
            filled[a] += 1
    return offsets.reshape(-1, _SLICES_A_PASS), bounds, sizes


@njit(cache=True, nogil=True)
def _marks(series: Symbols, compared: int) -> tuple[NDArray[np.uint8], Counts]:
    """Return the rows of marks, of symbols 1 and 2, 3 and 4 and so on, and the counts at each lag."""
    numbers, sizes = _tally(series)
    width = len(series) - compared + 1
    rows = np.zeros((len(sizes) // 2, len(series) + width + _VECTOR_BYTES), np.uint8)
    totals = np.zeros((2 * len(rows) + 1, width), np.uint32)
    for k in range(len(series)):
        b = numbers[series[k]]
        if b:
            rows[(b - 1) // 2, k] = 1 if b % 2 else 16
    for k in range(compared):
        totals[numbers[series[k]], 0] += 1
    for k in range(len(series) - compared):
        for b in range(len(totals)):
            totals[b, k + 1] = totals[b, k]
        totals[numbers[series[k]], k + 1] -= 1
        totals[numbers[series[k + compared]], k + 1] += 1
    return rows, totals


@njit(cache=True, nogil=True)
def _joint_less_first_sums(
    rows: NDArray[np.uint8],
    totals: Counts,
    offsets: Offsets,
    bounds: NDArray[np.int64],
    sizes: NDArray[np.int64],
    n_log_n: Array,
) -> Array:
    """Return, at each lag, the sum of n log n over the joint counts less that over the first series'."""
    width = totals.shape[1]
    sums = np.zeros(width)
    rest = np.zeros((len(sizes), width), np.uint32)
    low, high = np.zeros(width, np.uint32), np.zeros(width, np.uint32)
    padded = (width + _VECTOR_BYTES - 1) // _VECTOR_BYTES * _VECTOR_BYTES
    low_bytes, high_bytes = np.zeros(padded, np.uint8), np.zeros(padded, np.uint8)
    for r in range(len(rows)):
        row, low_left, high_left = rows[r], totals[2 * r + 1].copy(), totals[2 * r + 2].copy()
        for a in range(len(sizes) - 1, -1, -1):
            for start in range(bounds[a], bounds[a + 1], _PASSES_A_BYTE):
                _add_slices(
                    row, offsets, start, min(start + _PASSES_A_BYTE, bounds[a + 1]), low_bytes, high_bytes
                )
                for k in range(width):
                    low[k] += low_bytes[k]
                    high[k] += high_bytes[k]
                    low_bytes[k] = high_bytes[k] = 0
            if a == 0:
                for k in range(width):
                    low[k], high[k] = low_left[k], high_left[k]
            for k in range(width):
                sums[k] += n_log_n[low[k]] + n_log_n[high[k]]
            for k in range(width):
                rest[a, k] += low[k] + high[k]
                low_left[k] -= low[k]
                high_left[k] -= high[k]
                low[k] = high[k] = 0
    for a in range(len(sizes)):
        size = np.uint32(sizes[a])
        for k in range(width):
            sums[k] += n_log_n[size - rest[a, k]] - n_log_n[size]
    return sums


@njit(cache=True, nogil=True)
def _add_slices(
    row: NDArray[np.uint8],
    offsets: Offsets,
    start: int,
    stop: int,
    low: NDArray[np.uint8],
    high: NDArray[np.uint8],
) -> None:
    # Spelt out, and with unsigned indices, because the compiler vectorises no other form of this loop.
    for line in range(start, stop):
        a, b, c, d, e, f, g, h, i, j, m, n, o, p, q = offsets[line]
        for k in range(np.uint64(len(low))):
            both = row[a + k] + row[b + k] + row[c + k] + row[d + k] + row[e + k]
            both += row[f + k] + row[g + k] + row[h + k] + row[i + k] + row[j + k]
            both += row[m + k] + row[n + k] + row[o + k] + row[p + k] + row[q + k]
            low[k] += np.uint8(both) & 15
            high[k] += np.uint8(both) >> 4
