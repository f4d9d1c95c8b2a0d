"""Mutual information of symbol series, for every ordered pair of channels at every lag.

Write channel j out time by time, with a mark in the column of the symbol that it shows. The joint counts of
the symbol a in channel i with all symbols of channel j, at all lags at once, are then a sum of slices of
those marks: one slice for each time at which i shows a. Such sums compile to vector adds. Two columns share
each byte, a nibble each.
"""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numba import njit
from numpy.typing import NDArray

from analysis.links.similarity.symbols import MOST_BINS, Symbols
from analysis.signals.sampling import Array, Progress

Bytes = NDArray[np.uint8]
Counts = NDArray[np.uint32]
Indices = NDArray[np.intp]

# A nibble holds the sum of 15 marks, and a byte the sum of 17 such nibbles.
_SLICES_A_PASS = 15
_SLICES_A_BYTE = 255
# Whole vectors leave the compiled loops no scalar remainder.
_VECTOR_BYTES = 64
# More symbols than this are marked in turns, so that the marks stay in the processor's first cache.
_SYMBOLS_A_TURN = 24
# Not 256, which would put the table's rows on the same few cache lines.
_PAIR_STRIDE = 264


def _n_log_n(most: int) -> Array:
    counts = np.arange(most + 1.0)
    table: Array = counts * np.log(np.maximum(counts, 1))
    return table


# Two counts that each fit a byte cost one look-up.
_PAIR_TABLE = np.add.outer(_n_log_n(_SLICES_A_BYTE), _n_log_n(_PAIR_STRIDE - 1)).ravel()


def mean_information(
    windows: Sequence[Symbols], max_lag: int, threads: int | None, progress: Progress
) -> Array:
    """Return the plug-in mutual information in nats, averaged over windows of channels x samples.

    With M = samples - max_lag, entry [i, j, lag] compares `window[i, :M]` with `window[j, lag : lag + M]`.
    Where i = j it is zero.
    """
    channels, samples = windows[0].shape
    compared = samples - max_lag
    n_log_n = _n_log_n(compared)
    # M MI = the sum of n log n over the joint counts, less that over each series' own counts, plus M log M.
    sums = np.zeros((channels, channels, max_lag + 1))

    def compare_with(j: int) -> None:
        # 1 log 1 is zero, so a symbol that comes only once adds nothing.
        present = np.flatnonzero(np.bincount(window[j]) > 1)
        pairs, turns = -(-len(present) // 2), -(-len(present) // _SYMBOLS_A_TURN)
        step = 2 * -(-pairs // turns) if turns else 1
        for start in range(0, len(present), step):
            _add_sums(
                sums[j], j, window[j], present[start : start + step], times, sizes, n_log_n, _PAIR_TABLE
            )
        sums[j] += first_sums

    with ThreadPoolExecutor(threads or os.cpu_count()) as pool:
        for k, window in enumerate(windows):
            times = np.argsort(window[:, :compared], kind="stable")
            sizes = np.array([np.bincount(series[:compared], minlength=MOST_BINS) for series in window])
            first_sums = n_log_n[compared] - n_log_n[sizes].sum(axis=1, keepdims=True)
            for done, _ in enumerate((map if threads == 1 else pool.map)(compare_with, range(channels)), 1):
                progress((k + done / channels) / len(windows))
    sums[np.diag_indices(channels)] = 0
    information: Array = np.maximum(sums.swapaxes(0, 1) / (compared * len(windows)), 0)
    return information


@njit(cache=True, nogil=True)
def _add_sums(
    sums: Array,
    j: int,
    series: Symbols,
    symbols: Indices,
    times: Indices,
    sizes: Indices,
    n_log_n: Array,
    pair_table: Array,
) -> None:
    """Add to `sums[i, lag]` the terms of channel j's `symbols`: the joint ones less j's own.

    `times[i]` lists channel i's times by symbol, and `sizes[i]` how many each symbol has.
    """
    lags, compared, width = sums.shape[1], times.shape[1], (len(symbols) + 1) // 2
    padded = ((lags + 3) * width + _VECTOR_BYTES - 1) // _VECTOR_BYTES * _VECTOR_BYTES
    marks = np.zeros(len(series) * width + padded, np.uint8)
    columns, totals = np.zeros(MOST_BINS, np.intp), np.zeros(len(symbols) + 1, np.intp)
    for b in range(len(symbols)):
        columns[symbols[b]] = b + 1
    for t in range(len(series)):
        b = columns[series[t]]
        if b:
            marks[t * width + (b - 1) // 2] = 1 if b % 2 else 16
        totals[b] += t < compared
    own = np.zeros(lags + 3)
    for lag in range(lags):
        if lag:
            totals[columns[series[lag - 1]]] -= 1
            totals[columns[series[lag - 1 + compared]]] += 1
        for b in range(1, len(totals)):
            own[lag] += n_log_n[totals[b]]

    joint, offsets = np.zeros(lags + 3), np.zeros(compared + _SLICES_A_PASS, np.intp)
    low_bytes, high_bytes = np.zeros(padded, np.uint8), np.zeros(padded, np.uint8)
    low, high = np.zeros(padded, np.uint32), np.zeros(padded, np.uint32)
    for i in range(len(times)):
        first = 0
        for a in range(MOST_BINS if i != j else 0):
            size = sizes[i, a]
            if size < 2:
                first += size
                continue
            for k in range(size + _SLICES_A_PASS):
                # Past the end of the series the marks are blank, which fills up the last pass.
                offsets[k] = width * (times[i, first + k] if k < size else len(series))
            first += size
            for start in range(0, size, _SLICES_A_BYTE):
                _sum_slices(marks, offsets, start, min(start + _SLICES_A_BYTE, size), low_bytes, high_bytes)
                if size <= _SLICES_A_BYTE:
                    for k in range(padded):
                        low[k] = low_bytes[k] + _PAIR_STRIDE * high_bytes[k]
                elif start == 0:
                    for k in range(padded):
                        low[k], high[k] = low_bytes[k], high_bytes[k]
                else:
                    for k in range(padded):
                        low[k] += low_bytes[k]
                        high[k] += high_bytes[k]
            if size <= _SLICES_A_BYTE:
                _look_up(joint, pair_table, low, width)
            else:
                _look_up(joint, n_log_n, low, width)
                _look_up(joint, n_log_n, high, width)
        for lag in range(lags):
            sums[i, lag] += joint[lag] - own[lag]
            joint[lag] = 0


@njit(cache=True, nogil=True)
def _sum_slices(marks: Bytes, offsets: Indices, start: int, stop: int, low: Bytes, high: Bytes) -> None:
    """Set `low` and `high` to the sums of the two nibbles, over the slices at `offsets[start:stop]`."""
    for k in range(len(low)):
        low[k] = high[k] = 0
    # Spelt out, and with unsigned indices, because the compiler vectorises no other form of this loop.
    unsigned = offsets.view(np.uint64)
    for first in range(start, stop, _SLICES_A_PASS):
        a, b, c, d, e, f, g, h, i, j, m, n, o, p, q = unsigned[first : first + _SLICES_A_PASS]
        for k in range(np.uint64(len(low))):
            both = marks[a + k] + marks[b + k] + marks[c + k] + marks[d + k] + marks[e + k]
            both += marks[f + k] + marks[g + k] + marks[h + k] + marks[i + k] + marks[j + k]
            both += marks[m + k] + marks[n + k] + marks[o + k] + marks[p + k] + marks[q + k]
            low[k] += np.uint8(both) & 15
            high[k] += np.uint8(both) >> 4


@njit(cache=True, nogil=True)
def _look_up(sums: Array, table: Array, counts: Counts, width: int) -> None:
    """Add to each lag the table's entries for its `width` counts. Four lags at once keep the adders busy."""
    step = np.uint64(width)
    for lag in range(0, len(sums) - 3, 4):
        a, b, c, d = sums[lag], sums[lag + 1], sums[lag + 2], sums[lag + 3]
        for k in range(np.uint64(lag * width), np.uint64((lag + 1) * width)):
            a += table[counts[k]]
            b += table[counts[k + step]]
            c += table[counts[k + step + step]]
            d += table[counts[k + step + step + step]]
        sums[lag], sums[lag + 1], sums[lag + 2], sums[lag + 3] = a, b, c, d
